"""`draw`, and the `Picture` that it gives, which can save itself and show itself in a notebook."""

from base64 import b64encode
from collections.abc import Sequence
from functools import cached_property
from html import escape
from pathlib import Path
from textwrap import wrap
from typing import Any

from autograd.explain.remarks import for_picture
from autograd.explain.views import as_a_graph, choose_view
from autograd.formula.in_letters import Shapes
from autograd.render.description import of_scene, of_view
from autograd.render.dot_engine import run
from autograd.render.formats.dot import digraph
from autograd.render.formats.svg import svg
from autograd.render.formats.tikz import tikz
from autograd.render.layout.boxes import Reading, shown_in
from autograd.render.layout.drawing import Drawing, laid_out
from autograd.render.layout.parts import PartMaker
from autograd.render.scene import Scene, framed, words
from autograd.support.language import tr
from autograd.support.writing import PathLike, write_whole
from autograd.value import Value

FORMATS = ("svg", "png", "pdf", "dot", "tex")
LONGEST_LINE = 90  # letters, in the notes beneath a picture
PIXELS, LEAST_DPI, MOST_DPI = 1600, 120, 160  # across a PNG, as far as these limits allow


class Picture:
    """`.graph` is a `graphviz.Digraph`, which you may restyle before saving.

    `.description` is the picture in words, with a line for each quantity.
    """

    def __init__(
        self, scene: Scene, notes: Sequence[str] = (), description: Sequence[str] = ()
    ) -> None:
        self.description = [*(description or of_scene(scene)), *notes]
        self._given = scene
        self._notes = [part for note in notes for part in wrap(note, LONGEST_LINE)]

    @cached_property
    def scene(self) -> Scene:
        """Every box, wire and label, with its place."""
        scene = laid_out(self._given)
        if not self._notes:
            return scene
        notes = words("notes", self._notes)
        return framed(
            [*scene.parts, notes.at(scene.width / 2, scene.height + 6 + notes.height / 2)]
        )

    @cached_property
    def graph(self) -> Any:
        return self._new_graph()

    def _new_graph(self) -> Any:
        return digraph(self.scene) if self._given.width else digraph(self._given, self._notes)

    @property
    def source(self) -> str:
        """The DOT text."""
        return str(self.graph.source)

    @property
    def _is_restyled(self) -> bool:
        return "graph" in vars(self) and self.source != self._new_graph().source

    def render(self, format: str) -> bytes:
        """The contents of an SVG, PNG, PDF, DOT or TikZ ("tex") file."""
        if format not in FORMATS:
            raise ValueError(
                f"Cannot save a picture as {format!r}. "
                "End the name in .svg, .png, .pdf, .dot or .tex."
            )
        if format == "dot":
            return self.source.encode()
        if format == "tex":
            return tikz(self.scene).encode()
        if format == "svg" and not self._is_restyled:
            return svg(self.scene, self.description).encode()
        return run(self._source_for_png if format == "png" else self.source, format)

    @property
    def _source_for_png(self) -> str:
        """A PNG's time goes on packing pixels, so a wide one has fewer to the inch."""
        dpi = 72 * PIXELS / self._given.width if self._given.width else MOST_DPI
        graph = self.graph.copy()
        graph.graph_attr.setdefault("dpi", f"{min(max(dpi, LEAST_DPI), MOST_DPI):.0f}")
        return str(graph.source)

    def save(self, path: PathLike) -> Path:
        """Write the picture in the format that the file's name ends in."""
        return write_whole(path, self.render(Path(path).suffix.lower().lstrip(".")))

    def _repr_svg_(self) -> str:
        return self.render("svg").decode()

    def _repr_html_(self) -> str:
        """JupyterLab cuts a wide SVG off, but shrinks an image to fit."""
        source = f"data:image/svg+xml;base64,{b64encode(self.render('svg')).decode()}"
        alt = escape(" ".join(self.description))
        return f'<img alt="{alt}" style="max-width:100%" src="{source}">'

    def __repr__(self) -> str:
        return "<Picture: .save('name.svg') writes it>"


# ---- `draw`: a graph as boxes and arrows

GAP, ROOM = "_" * 6, "_" * 8  # where an answer goes; the width kept for it, in any typeface


def draw(
    root: Any, view: str | None = None, *, digits: int = 4, shapes: Shapes | None = None
) -> Picture:
    """A picture of the graph behind a `Value` or a list of them, or a network's wiring diagram.

    `view` is "operations", "named", "neurons" or "layers". Left out, it is the most detailed one
    that can be read on a slide. A box shows its value and, after ∂, its gradient; an arrow shows
    the local derivative. A formula's text is drawn in letters, with these `shapes`.
    """
    if hasattr(root, "diagram") and view in (None, "wires"):
        picture: Picture = root.diagram(digits=digits)
        return picture
    if view == "wires":
        raise ValueError("The wires view shows a network, and not a result. Draw the model itself.")
    chosen = choose_view(as_a_graph(root, shapes), view, digits)
    gradients, notes = for_picture(chosen)
    readings = {
        box: Reading(shown_in(box), [gradients[m] for m in box.members] if gradients else None)
        for box in chosen.boxes
    }
    drawing = Drawing(PartMaker(chosen, lambda box: [readings[box]], "picture"))
    if drawing.maker.weighted:
        notes.append(tr("A blue wire has a positive weight, and a wider one a larger weight."))
    scene = drawing.scene(drawing.filled(readings, labelled=True))
    return Picture(scene, notes, of_view(drawing.maker.formulas, readings))


def blank(root: Value, view: str | None = None) -> Picture:
    """The graph with only its names and given numbers, for a student to fill in."""
    chosen = choose_view(root, view)
    asked = {box for box in chosen.boxes if box.incoming and not chosen.is_in_letters}
    readings = {box: Reading(GAP if box in asked else shown_in(box), GAP) for box in chosen.boxes}
    maker = PartMaker(chosen, lambda box: [readings[box], Reading(ROOM, ROOM)], "sheet")
    drawing = Drawing(maker)
    scene = drawing.scene(drawing.filled(readings, labelled=False))
    return Picture(scene, description=of_view(maker.formulas, readings))
