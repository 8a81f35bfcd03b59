"""A scene as TikZ that a teacher can edit: move a named place, and its box and wires follow."""

import re
import unicodedata
from collections.abc import Iterator

from autograd.render.documents import document
from autograd.render.scene import SIZE, Label, Point, Scene, Shape, Wire
from autograd.typeset.latex import escape, latex
from autograd.typeset.tree import Grid, Math, Matrix, walk

LARGEST = 14_000  # points along a side: a PDF page, and TeX's lengths, end soon after
MOST_PARTS = 4_000  # wires and labels; TeX's memory holds about twice as many
THICKNESS = 1.2  # of a line, as `definitions.tex` sets it


def tikz(scene: Scene) -> str:
    """A whole file, whose page is the size of the picture."""
    return document("picture.tex", scene=scene, picture=fitted(scene))


def fitted(scene: Scene, width: str = r"\linewidth", height: str = r"\textheight") -> str:
    """The picture alone, no larger than this. It needs what `definitions.tex` defines."""
    parts = len(scene.wires) + sum(len(shape.labels) + 1 for shape in scene.shapes)
    if max(scene.width, scene.height) > LARGEST or parts > MOST_PARTS:
        raise ValueError(
            "This picture is too large for LaTeX. Choose a view with fewer boxes, such as named "
            "or layers, or save it as .pdf and use \\includegraphics."
        )
    body = "".join(f"  {line}\n" for line in _Picture(scene).lines())
    picture = f"\\begin{{tikzpicture}}[retrograd]\n{body}\\end{{tikzpicture}}"
    return f"\\rgfit{{{width}}}{{{height}}}{{\\rgplain{{%\n{picture}}}}}"


class _Picture:
    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.shapes = {shape.id: shape for shape in scene.shapes}
        self.names: dict[str, str] = {}
        taken: set[str] = set()
        for i, shape in enumerate(scene.shapes, 1):
            name = _place_name(shape)
            self.names[shape.id] = name if name and name not in taken else f"{name or 'at'}-{i}"
            taken.add(name)

    def lines(self) -> Iterator[str]:
        scene = self.scene
        yield rf"\useasboundingbox (0,0) rectangle {_point((scene.width, scene.height))};"
        yield "% Places, in points from the top left"
        for shape in scene.shapes:
            yield rf"\coordinate ({self.names[shape.id]}) at {_point((shape.x, shape.y))};"
        yield "% Wires"
        for wire in scene.wires:
            yield from self.wire(wire)
        yield "% Boxes"
        for shape in scene.shapes:
            yield from self.shape(shape)

    def near(self, id: str, point: Point) -> str:
        """A point, measured from the place of a shape."""
        if id not in self.shapes:
            return _point(point)
        shift = point[0] - self.shapes[id].x, point[1] - self.shapes[id].y
        return f"([shift={{{_point(shift)}}}]{self.names[id]})"

    def wire(self, wire: Wire) -> Iterator[str]:
        half = len(wire.points) / 2
        start, *rest = (
            self.near(wire.source if i < half else wire.target, point)
            for i, point in enumerate(wire.points)
        )
        curves = zip(rest[::3], rest[1::3], rest[2::3], strict=False)
        route = "".join(f" .. controls {a} and {b} .. {end}" for a, b, end in curves)
        options = ["wire", "->"] if wire.arrow else ["wire"]
        options += _stroke(wire)
        if wire.opacity < 1:
            options.append(f"opacity={wire.opacity:g}")
        yield rf"\draw[{', '.join(options)}] {start}{route or ' -- ' + rest[0]};"
        if wire.label and wire.label.text:
            place = self.near(wire.target, (wire.label.x, wire.label.y))
            yield rf"\path {place} {_node(wire.label)};"

    def shape(self, shape: Shape) -> Iterator[str]:
        nodes = [
            f"+{_point((label.x, label.y))} {_node(label)}"
            for label in shape.labels
            if label.text or label.shade is not None
        ]
        if shape.outline != "none":
            style = "disc" if shape.outline == "circle" else shape.outline
            options = [style, f"fill=rg{shape.role}", *_stroke(shape), _size(shape)]
            nodes.insert(0, f"node[{', '.join(options)}] {{}}")
        if nodes:
            yield rf"\path ({self.names[shape.id]}) " + "\n    ".join(nodes) + ";"


def _place_name(shape: Shape) -> str:
    """The plain letters and digits of the name that a shape shows."""
    title = shape.labels[0].text.partition("=")[0] if shape.labels else ""
    plain = unicodedata.normalize("NFKD", title).replace("\u0302", "hat")
    name = re.sub("[^A-Za-z0-9]", "", plain)[:12]
    return name if name[:1].isalpha() else ""


def _stroke(part: Shape | Wire) -> list[str]:
    options = [] if part.colour == "wire" else [f"draw=rg{part.colour}"]
    if part.thickness != THICKNESS:
        options.append(f"line width={part.thickness:g}pt")
    return [*options, "dashed"] if part.dashed else options


def _node(label: Label) -> str:
    options = [] if label.colour == "ink" else [f"text=rg{label.colour}"]
    if label.shade is not None:
        colour = "positive" if label.shade >= 0 else "negative"
        options += [f"fill=rg{colour}!{100 * abs(label.shade):.0f}", _size(label)]
    if label.size != SIZE:
        options.append(f"scale={label.size / SIZE:.2f}")
    return f"node[{', '.join(options)}] {{{_words(label)}}}".replace("node[]", "node", 1)


def _words(label: Label) -> str:
    if label.math and not _has_matrix(label.math):  # a label has room for one line
        words = f"${latex(label.math, coloured=True)}$"
    else:
        words = rf"\textbf{{{escape(label.text)}}}" if label.bold else escape(label.text)
    # Room was left for Arial. Long lines, blanks, dots and letters shown as codes need much more.
    if label.width and (len(label.text) > 12 or re.search("[_…]", label.text) or "U+" in words):
        return rf"\rgfit{{{(label.width + 4) * SIZE / label.size:.0f}pt}}{{2em}}{{{words}}}"
    return words


def _has_matrix(math: Math) -> bool:
    return any(isinstance(part, Matrix | Grid) for part in walk(math))


def _size(area: Shape | Label) -> str:
    return f"minimum width={area.width:.0f}pt, minimum height={area.height:.0f}pt"


def _point(point: Point) -> str:
    return "({:g},{:g})".format(*(round(part, 1) + 0.0 for part in point))
