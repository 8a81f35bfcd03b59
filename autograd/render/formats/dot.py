"""A scene as a `graphviz.Digraph`: to restyle, and for Graphviz to paint as PNG or PDF."""

from collections.abc import Sequence
from html import escape
from itertools import groupby
from typing import Any

from autograd.render.layout.drawing import settings
from autograd.render.scene import FONT, PALETTE, SIZE, Label, Point, Scene, Shape, Wire, line, tint

_TABLE = '<table border="0" cellspacing="0" cellpadding="0">{}</table>'


def digraph(scene: Scene, notes: Sequence[str] = ()) -> Any:
    """A scene that has places keeps them. Any other is left for `dot` to lay out."""
    import graphviz

    font = {"fontname": FONT, "fontsize": str(SIZE), "fontcolor": PALETTE["ink"]}
    graph = graphviz.Digraph(
        graph_attr=font | {"bgcolor": "white", "margin": "0", "outputorder": "edgesfirst"},
        node_attr=font | {"shape": "box", "margin": "0"},
        edge_attr=font | {"arrowsize": "0.7"},
    )
    if scene.width:
        graph.graph_attr.update(layout="nop2", pad="0")
        for i, corner in enumerate([(0, 0), (scene.width, scene.height)]):  # they fix the page
            unseen = {"shape": "point", "style": "invis", "width": "0"}
            graph.node(f"corner{i}", "", pos=_position(corner), **unseen)
    else:
        graph.graph_attr.update(settings(scene))
    if notes:
        rows = [line(note, "faint")._replace(y=i) for i, note in enumerate(notes)]
        graph.graph_attr["label"] = _table(rows)
    for shape in scene.shapes:
        place = {"pos": _position((shape.x, shape.y))} if scene.width else {}
        graph.node(shape.id, _table(shape.labels), **_node(shape), **place)
    for wire in scene.wires:
        graph.edge(wire.source, wire.target, **_edge(wire))
    return graph


def _node(shape: Shape) -> dict[str, str]:
    size = {"width": f"{shape.width / 72:.3f}", "height": f"{shape.height / 72:.3f}"}
    if shape.outline == "none":
        return {"shape": "plain"}
    styles = ["filled", "dashed" if shape.dashed else "solid"]
    if shape.outline == "round":
        styles.append("rounded")
    circle = {"shape": "circle", "fixedsize": "shape"} if shape.outline == "circle" else {}
    fill = {"style": ",".join(styles), "fillcolor": PALETTE[shape.role]}
    return size | circle | fill | {"color": PALETTE[shape.colour], "penwidth": f"{shape.thickness}"}


def _edge(wire: Wire) -> dict[str, str]:
    alpha = f"{round(255 * wire.opacity):02x}" if wire.opacity < 1 else ""
    attributes = {"color": PALETTE[wire.colour] + alpha, "penwidth": f"{wire.thickness}"}
    if wire.dashed:
        attributes["style"] = "dashed"
    if not wire.arrow:
        attributes["dir"] = "none"
    if wire.label:
        attributes["label"] = _table([wire.label])
    if wire.points:
        shaft = wire.shaft
        curve = (shaft[0], *shaft, shaft[1]) if len(shaft) == 2 else shaft
        tip = f"e,{_position(wire.points[-1])} " if wire.arrow else ""
        attributes["pos"] = tip + " ".join(map(_position, curve))
        if wire.label:
            attributes["lp"] = _position((wire.label.x, wire.label.y))
    return attributes


def _position(point: Point) -> str:
    return f"{point[0]:.1f},{-point[1]:.1f}"


def _table(labels: Sequence[Label]) -> str:
    """An HTML-like label. Each row is a table of its own, so that its cells keep their widths."""
    rows = [list(row) for _, row in groupby(labels, key=lambda label: label.y)]
    if not rows:
        return ""
    cells = (
        _cell(row[0])
        if len(row) == 1
        else f"<td>{_TABLE.format('<tr>' + ''.join(map(_cell, row)) + '</tr>')}</td>"
        for row in rows
    )
    return f"<{_TABLE.format(''.join(f'<tr>{cell}</tr>' for cell in cells))}>"


def _cell(label: Label) -> str:
    size = f'width="{label.width:.0f}" height="{label.height:.0f}"'
    if label.shade is not None:
        size += f' bgcolor="{tint(label.shade)}" fixedsize="true"'
    if not label.text:
        return f"<td {size}></td>"
    # Graphviz expands \N and its like even in an HTML-like label.
    text = escape(label.text).replace("\\", "\\\\")
    if label.bold:
        text = f"<b>{text}</b>"
    if label.italic:
        text = f"<i>{text}</i>"
    font = "" if label.size == SIZE else f' point-size="{label.size:.1f}"'
    return f'<td {size}><font color="{PALETTE[label.colour]}"{font}>{text}</font></td>'
