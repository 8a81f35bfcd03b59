"""Boxes gathered into neurons or layers, for steps that each take one of those whole."""

from collections.abc import Iterable

from autograd.explain.views import Box, View
from autograd.functions import scores_behind
from autograd.support.notation import listed, pretty


def stages(view: View) -> list[list[Box]]:
    """The computed boxes in order, with each activation beside the sum that it acts on."""
    found: dict[Box, list[Box]] = {}  # by the first box in each
    for box in (box for box in view.boxes if box.incoming):
        before = box.incoming[0].source
        follows = len(box.incoming) == len(before.outgoing) == 1 and box.shape == before.shape
        if follows and len(found.get(before, ())) == 1 and view.root not in box.members:
            found[before].append(box)
        elif first := _softmax_beside(box, found):
            found[first].append(box)
        else:
            found[box] = [box]
    return list(found.values())


def _softmax_beside(box: Box, earlier: Iterable[Box]) -> Box | None:
    """The first output of the same softmax, since none of them is a neuron by itself."""

    def scores(box: Box) -> set[Box]:
        return {link.source for link in box.incoming} if scores_behind(box.members[0]) else set()

    own = scores(box)
    return next((other for other in earlier if scores(other) == own), None) if own else None


def title_of(boxes: list[Box]) -> str:
    return listed([pretty(box.name) for box in boxes], 4)
