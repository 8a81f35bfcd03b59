"""Boxes gathered into neurons or layers, for steps that each take one of those whole."""

from autograd.explain.views import Box, View
from autograd.support.notation import pretty


def stages(view: View) -> list[list[Box]]:
    """The computed boxes in order, with each activation beside the sum that it acts on."""
    found: dict[Box, list[Box]] = {}  # by the first box in each
    for box in (box for box in view.boxes if box.incoming):
        before = box.incoming[0].source
        follows = len(box.incoming) == len(before.outgoing) == 1 and box.shape == before.shape
        if follows and len(found.get(before, ())) == 1 and view.root not in box.members:
            found[before].append(box)
        else:
            found[box] = [box]
    return list(found.values())


def title_of(boxes: list[Box]) -> str:
    return ", ".join(pretty(box.name) for box in boxes)
