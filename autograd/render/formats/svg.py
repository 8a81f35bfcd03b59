"""A scene as SVG."""

from collections.abc import Mapping, Sequence
from html import escape

from autograd.render.scene import FONT, PALETTE, SIZE, Label, Part, Scene, Shape, Wire

Colours = Mapping[str, str]
ON_PAPER = PALETTE | {"page": "#ffffff"}
_BASELINE = 0.35  # of the letters' size, below their middle


def svg(scene: Scene, description: Sequence[str] = ()) -> str:
    """A whole file. A screen reader says the description in its place."""
    width, height = round(scene.width), round(scene.height)
    return "\n".join([
        '<?xml version="1.0" encoding="UTF-8"?>',
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}pt" height="{height}pt" '
        f'viewBox="0 0 {width} {height}" font-family="{FONT}" font-size="{SIZE}" '
        f'text-anchor="middle" role="img" aria-label="{escape(" ".join(description))}">',
        f'<rect width="{width}" height="{height}" fill="#ffffff"/>',
        *(f'<g id="{part.id}">{markup(part)}</g>' for part in scene.parts),
        "</svg>\n",
    ])  # fmt: skip


def markup(part: Part, colours: Colours = ON_PAPER) -> str:
    """The elements that draw one shape or wire."""
    tooltip = f"<title>{escape(part.tooltip)}</title>" if part.tooltip else ""
    return tooltip + (_shape(part, colours) if isinstance(part, Shape) else _wire(part, colours))


def _shape(shape: Shape, colours: Colours) -> str:
    labels = "".join(_label(label, colours, shape.x, shape.y) for label in shape.labels)
    if shape.outline == "none":
        return labels
    radius = {"box": 2, "round": 9, "circle": shape.height / 2}[shape.outline]
    return (
        f'<rect class="outline" {_area(shape.x, shape.y, shape.width, shape.height)} '
        f'rx="{radius:g}" fill="{colours[shape.role]}" {_stroke(shape, colours)}/>{labels}'
    )


def _wire(wire: Wire, colours: Colours) -> str:
    start, *rest = (f"{x:.1f},{y:.1f}" for x, y in wire.shaft)
    route = f"M{start}{'L' if len(rest) == 1 else 'C'}{' '.join(rest)}"
    opacity = f' opacity="{wire.opacity:g}"' if wire.opacity < 1 else ""
    drawn = f'<path d="{route}" fill="none" {_stroke(wire, colours)}{opacity}/>'
    if wire.arrow:
        (x, y), (tip_x, tip_y) = wire.shaft[-1], wire.points[-1]
        dx, dy = 0.42 * (tip_y - y), 0.42 * (x - tip_x)
        head = f"{tip_x:.1f},{tip_y:.1f} {x + dx:.1f},{y + dy:.1f} {x - dx:.1f},{y - dy:.1f}"
        drawn += f'<polygon points="{head}" fill="{colours[wire.colour]}"/>'
    return drawn + (_label(wire.label, colours) if wire.label else "")


def _label(label: Label, colours: Colours, x: float = 0, y: float = 0) -> str:
    x, y, drawn = x + label.x, y + label.y, ""
    if label.shade is not None:
        area = _area(x, y, label.width - 0.5, label.height - 0.5)
        drawn = f'<rect {area} fill="{colours["page"]}"/>'
        if label.shade:
            colour = colours["positive" if label.shade > 0 else "negative"]
            drawn += f'<rect {area} fill="{colour}" opacity="{abs(label.shade):g}"/>'
    if not label.text:
        return drawn
    style = f'fill="{colours[label.colour]}"'
    if label.bold:
        style += ' font-weight="bold"'
    if label.italic:
        style += ' font-style="italic"'
    if label.size != SIZE:
        style += f' font-size="{label.size:.1f}"'
    baseline = y + _BASELINE * label.size
    return f'{drawn}<text x="{x:.1f}" y="{baseline:.1f}" {style}>{escape(label.text)}</text>'


def _area(x: float, y: float, width: float, height: float) -> str:
    return f'x="{x - width / 2:.1f}" y="{y - height / 2:.1f}" width="{width:g}" height="{height:g}"'


def _stroke(part: Part, colours: Colours) -> str:
    dashes = ' stroke-dasharray="6 3"' if part.dashed else ""
    return f'stroke="{colours[part.colour]}" stroke-width="{part.thickness:g}"{dashes}'
