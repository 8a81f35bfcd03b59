"""A view as boxes and arrows."""

import re
from collections.abc import Mapping, Sequence
from math import hypot
from typing import Any, NamedTuple

from autograd.explain.formulas import Formulas
from autograd.explain.views import Box, Link, View, choose_view
from autograd.formula.typeset import text
from autograd.graph import is_stale
from autograd.render.grid import Grid, is_dense
from autograd.render.picture import COLOURS, FAINT, INK, Picture, label_lines, label_text, new_graph
from autograd.support.faults import has_gradient
from autograd.support.notation import pretty, short, split_index
from autograd.value import Value

LISTED = 2  # a vector up to this size shows every number; a longer one shows its size and norm
LONGEST_TITLE = 30
MOST_EDGE_LABELS = 150
LONG = 500  # see View.length

# The corners differ as well as the colours, so that the roles can be told apart in grey.
_STYLES = {
    "input": {"fillcolor": "#e3effa", "color": "#7fa9cf", "style": "filled"},
    "target": {"fillcolor": "#fdf3d4", "color": "#cfb25a", "style": "filled"},
    "parameter": {"fillcolor": "#e2f3ea", "color": "#6db394", "style": "filled", "shape": "note"},
    "result": {"fillcolor": "#f7f8fa", "color": "#9aa5b1", "style": "filled,rounded"},
    "output": {"fillcolor": "#fbeadd", "color": "#d08a55", "style": "filled,rounded"},
}


class Face(NamedTuple):
    """What a box says."""

    title: list[str]
    values: list[str]
    gradient: list[str]

    def label(self, colour: str = COLOURS["upstream"], value_colour: str = INK) -> str:
        return label_lines(
            [label_text(line, bold=i == 0) for i, line in enumerate(self.title)]
            + [label_text(line, value_colour) for line in self.values]
            + [label_text(line, colour) for line in self.gradient]
        )


def draw(root: Any, view: str | None = None, *, digits: int = 4) -> Picture:
    """A picture of the graph behind a `Value`, or the wiring diagram of a network.

    `view` is "operations", "named", "neurons" or "layers". Left out, it is the most detailed one
    that can be read on a slide. A box shows its value and, after ∂, its gradient; an arrow shows
    the local derivative.
    """
    if hasattr(root, "diagram") and view in (None, "wires"):
        return root.diagram()  # type: ignore[no-any-return]
    if view == "wires":
        raise ValueError("The wires view shows a network, and not a result. Draw the model itself.")
    drawing = Drawing(choose_view(root, view, digits))
    computed = has_gradient(root)
    faces = {
        box: face._replace(gradient=_stored_gradient(box) if computed else [])
        for box, face in drawing.faces.items()
    }
    notes = [] if computed else ["Gradients not computed yet: call backward()."]
    if is_stale(drawing.view.order):
        notes.append("Some data has changed since this graph was computed.")
    graph = drawing.graph(faces)
    if notes:
        graph.graph_attr["label"] = label_lines([label_text(note, FAINT) for note in notes])
    return Picture(graph)


def blank(root: Value) -> Picture:
    """The graph with only its names and given numbers, for a student to fill in."""
    drawing = Drawing(choose_view(root))
    drawing.labels = dict.fromkeys(drawing.labels, " " * 8)
    gap = "_" * 7
    faces = {
        box: Face(
            face.title, [gap] if box.incoming else face.values, gradient_lines(box, None, gap)
        )
        for box, face in drawing.faces.items()
    }
    return Picture(drawing.graph(faces))


def gradient_lines(box: Box, gradient: Sequence[float] | None, missing: str = "?") -> list[str]:
    """The lines of a box that give its gradient. There are as many when it is missing."""
    if box.role == "target":
        return []
    if not _is_listed(box):
        return [f"‖∂‖ {short(hypot(*gradient))}" if gradient else f"∂ {missing}"]
    return [f"∂ {short(gradient[i]) if gradient else missing}" for i in range(len(box.members))]


def _is_listed(box: Box) -> bool:
    return len(box.members) <= LISTED and len(box.shape) < 2


def _stored_gradient(box: Box) -> list[str]:
    missing = not all(map(has_gradient, box.members))
    return gradient_lines(box, None if missing else [m.grad for m in box.members], "not computed")


class Drawing:
    """The parts of a view's picture that stay the same at every step."""

    def __init__(self, view: View) -> None:
        self.view, self.formulas = view, Formulas(view)
        self.faces = {box: self._face(box) for box in view.boxes if not box.hidden}
        links = [link for link in view.links if not link.source.hidden]
        self.ids: dict[Box | Link, str] = {box: f"box{i}" for i, box in enumerate(self.faces)}
        self.ids |= {link: f"link{i}" for i, link in enumerate(links)}
        self.grid = Grid(view) if is_dense(view) else None
        self.labels = {
            link: self._label(link) if len(links) <= MOST_EDGE_LABELS else "" for link in links
        }

    def _face(self, box: Box) -> Face:
        title = pretty(box.name)
        if self.view.kind in ("operations", "named") and (formula := self.formulas.of_box(box)):
            written = text(formula)
            node: Value = box.members[0]
            brief = f"{node.op.notation}(…)" if node.op and node.op.arity in (1, None) else "…"
            title += f" = {written if len(written) <= LONGEST_TITLE else brief}"
        size = [f"({' × '.join(map(str, box.shape))})"] if box.shape else []
        if not _is_listed(box):
            return Face([title], size, [])
        return Face([" ".join([title, *size])], [short(member.data) for member in box.members], [])

    def _label(self, link: Link) -> str:
        label = self.formulas.label(link)
        return text(label) if label else ""

    def graph(self, faces: Mapping[Box, Face]) -> Any:
        layers = self.view.kind == "layers"
        gap = "0.12" if self.view.kind in ("layers", "neurons") else "0.3"
        graph = new_graph(rankdir="LR", ranksep=gap, nodesep="0.3")
        if self.view.length > LONG:  # Graphviz would spend seconds on straightening the edges
            graph.graph_attr["nslimit"] = "2"
        if self.grid:
            graph.graph_attr.update(layout="neato", inputscale="72", splines="line")
        graph.node_attr.update(shape="box", margin="0.07,0.07", penwidth="1.3", width="0.6")
        graph.edge_attr.update(arrowsize="0.7", penwidth="1.3")
        chain = self.view.main_chain if layers else []
        for box, face in faces.items():
            role = "output" if box.members[0] is self.view.root else box.role
            style = _STYLES[role] | {"id": self.ids[box], "class": role}
            if line := "chain" if box in chain else split_index(box.name)[1]:
                style["group"] = line  # Graphviz keeps a group on one straight line
            if self.grid:
                style["pos"] = "{},{}!".format(*self.grid.places[box])
            graph.node(self.ids[box], face.label(), **style)
        for box in faces:
            sides = [
                link for link in box.incoming if box in chain and _feeds_from_the_side(link, chain)
            ]
            for link in box.incoming:
                if link in self.labels:
                    self._add_link(graph, link, sides[:2], chain)
        return graph

    def _add_link(self, graph: Any, link: Link, sides: list[Link], chain: list[Box]) -> None:
        ends = [self.ids[link.source], self.ids[link.target]]
        attributes = {"id": self.ids[link]}
        words = self.labels[link]
        if words and self.grid:
            attributes |= self.grid.on_the_wire(link, words)
        elif words:
            parts = re.split(r"(?<=\)) (?=−)", words)  # two short lines keep the picture narrow
            lines = [label_text(part, COLOURS["local"]) for part in parts]
            attributes["label"] = label_lines(lines, padding=2)
        if link in sides:  # one above its box and one below, so that they add nothing to the width
            graph.body.append(f"\t{{rank=same {ends[0]} {ends[1]}}}\n")
            if sides.index(link):
                ends.reverse()
                attributes["dir"] = "back"
        elif link.source in chain and link.target in chain:
            attributes["weight"] = "100"
        graph.edge(*ends, **attributes)


def _feeds_from_the_side(link: Link, chain: list[Box]) -> bool:
    return link.source not in chain and not link.source.incoming and len(link.source.outgoing) == 1
