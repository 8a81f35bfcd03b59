"""The layers view in one straight line, with each layer's weights above it and biases below."""

from itertools import pairwise

from autograd.explain.views import Box, Link
from autograd.render.faces import LONGEST_CAPTION, MOST_WHOLE
from autograd.render.kit import Kit
from autograd.render.lettering import shortened, words
from autograd.render.scene import ARROW, LINE, Part, Shape
from autograd.support.notation import pretty

SHORTEST, DROP, APART = 28, 24, 12  # a wire along the line, a wire to its side, two side boxes
ABOVE, BELOW = -1, 1


def as_chain(kit: Kit) -> list[Part] | None:
    """None if the view is not a line of boxes, each fed from the side by two leaves at most."""
    if kit.view.kind != "layers":
        return None
    chain = kit.view.main_chain
    steps = set(pairwise(chain))
    sides = {
        box: [link for link in box.incoming if (link.source, box) not in steps] for box in chain
    }
    leaves = [link.source for links in sides.values() for link in links]
    is_chain = len(chain) + len(leaves) == len(kit.view.boxes) and set(chain).isdisjoint(leaves)
    if not is_chain or any(leaf.incoming for leaf in leaves) or max(map(len, sides.values())) > 2:
        return None

    parts: list[Part] = []
    reached = {ABOVE: -1e9, BELOW: -1e9}  # how far to the right each side is taken
    before: Shape | None = None
    shapes = [kit.shape(box) for box in chain]
    for box, shape in zip(chain, shapes, strict=True):
        beside = _beside(kit, box, sides[box])
        link = next((link for link in box.incoming if link not in sides[box]), None)
        label = link and kit.label(link)
        gap = max(SHORTEST, label.width + ARROW + 2 if label else 0)
        x = before.east[0] + gap + shape.width / 2 if before else 0
        x = max([x, *(reached[side] + APART + s.width / 2 for side, (s, _) in beside.items())])
        shape = shape.at(x, 0)
        parts.append(shape)
        if link and before:
            wire = kit.wire(link, before, shape, before.east, shape.west)
            middle = (before.east[0] + shape.west[0] - ARROW / 2) / 2
            parts.append(kit.labelled_wire(link, wire, middle, -LINE / 2 - 3))
        for side, (other, feed) in beside.items():
            overhangs = other.width > shape.width + 2 * SHORTEST
            tallest = max(s.height for s in shapes) if overhangs else 0
            parts += _hang(kit, shape, other, feed, side, clear=tallest / 2 + 6)
            reached[side] = x + other.width / 2
        before = shape
    return parts


def _beside(kit: Kit, box: Box, links: list[Link]) -> dict[int, tuple[Shape, Link | None]]:
    """What stands above and below a box: its leaves, or what its members are called in the data."""
    beside: dict[int, tuple[Shape, Link | None]] = {
        side: (kit.shape(link.source, "box" if link.source.shape else "tag"), link)
        for side, link in zip((ABOVE, BELOW), links, strict=False)
    }
    captions = [
        f"{pretty(kit.view.names[member])}: {shortened(caption, LONGEST_CAPTION)}"
        for member in box.members[:MOST_WHOLE]
        if (caption := kit.view.captions.get(member))
    ]
    if captions and box.shape and BELOW not in beside:
        more = ["…"] if len(box.members) > MOST_WHOLE else []
        beside[BELOW] = words(kit.new_id("words"), captions + more), None
    return beside


def _hang(
    kit: Kit, shape: Shape, other: Shape, link: Link | None, side: int, clear: float
) -> list[Part]:
    """`other` on one side of `shape`, and at least `clear` from the line."""
    edge, drop = side * shape.height / 2, max(DROP if link else 6, clear - shape.height / 2)
    other = other.at(shape.x, edge + side * (drop + other.height / 2))
    if link is None:
        return [other]
    wire = kit.wire(link, other, shape, (shape.x, edge + side * drop), (shape.x, edge))
    label = kit.label(link)
    x = shape.x + 7 + (label.width / 2 if label else 0)
    return [other, kit.labelled_wire(link, wire, x, edge + side * drop / 2)]
