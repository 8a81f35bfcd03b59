"""`draw`: a graph as boxes and arrows."""

from typing import Any

from autograd.explain.remarks import for_picture
from autograd.explain.views import choose_view
from autograd.render.drawing import Drawing
from autograd.render.faces import Reading
from autograd.render.kit import Kit
from autograd.render.picture import Picture
from autograd.support.language import tr
from autograd.value import Value

GAP, ROOM = "_" * 6, "_" * 8  # where an answer goes; the width kept for it, in any typeface


def draw(root: Any, view: str | None = None, *, digits: int = 4) -> Picture:
    """A picture of the graph behind a `Value` or a list of them, or a network's wiring diagram.

    `view` is "operations", "named", "neurons" or "layers". Left out, it is the most detailed one
    that can be read on a slide. A box shows its value and, after ∂, its gradient; an arrow shows
    the local derivative.
    """
    if hasattr(root, "diagram") and view in (None, "wires"):
        picture: Picture = root.diagram(digits=digits)
        return picture
    if view == "wires":
        raise ValueError("The wires view shows a network, and not a result. Draw the model itself.")
    chosen = choose_view(root, view, digits)
    gradients, notes = for_picture(chosen)
    readings = {
        box: Reading(box.values, [gradients[m] for m in box.members] if gradients else None)
        for box in chosen.boxes
    }
    drawing = Drawing(Kit(chosen, lambda box: [readings[box]], "picture"))
    if drawing.kit.weighted:
        notes.append(tr("A blue wire has a positive weight, and a wider one a larger weight."))
    return Picture(drawing.scene(drawing.filled(readings, labelled=True)), notes)


def blank(root: Value, view: str | None = None) -> Picture:
    """The graph with only its names and given numbers, for a student to fill in."""
    chosen = choose_view(root, view)
    readings = {box: Reading(GAP if box.incoming else box.values, GAP) for box in chosen.boxes}
    kit = Kit(chosen, lambda box: [readings[box], Reading(ROOM, ROOM)], "sheet")
    drawing = Drawing(kit)
    return Picture(drawing.scene(drawing.filled(readings, labelled=False)))
