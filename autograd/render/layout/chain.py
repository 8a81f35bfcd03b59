"""The layers view in one straight line, with each layer's weights above it and biases below."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from autograd.explain.views import Box, Link
from autograd.render.layout.boxes import LONGEST_CAPTION, MOST_WHOLE
from autograd.render.layout.parts import PartMaker
from autograd.render.scene import ARROW, LINE, Part, Shape, shortened, words
from autograd.support.notation import pretty

SHORTEST, DROP, APART = 28, 24, 12  # a wire along the line; a wire to its side; two side boxes
LONG_LABEL, OVERHANG = 68, 26  # a longer one is lifted, to reach this far over each box
ABOVE, BELOW = -1, 1


class Stop(NamedTuple):
    """A box on the line, the link that comes along the line to it, and what is at its sides."""

    shape: Shape
    link: Link | None
    sides: dict[int, tuple[Shape, Link | None]]


def as_chain(maker: PartMaker) -> list[Part] | None:
    """None if the view is not a line of boxes, each fed from the side by two leaves at most."""
    if maker.view.kind != "layers" and not maker.view.is_in_letters:
        return None
    chain = maker.view.main_chain
    steps = set(pairwise(chain))
    feeds = {box: [x for x in box.incoming if (x.source, box) not in steps] for box in chain}
    leaves = [link.source for links in feeds.values() for link in links]
    is_chain = len(chain) + len(leaves) == len(maker.view.boxes) and set(chain).isdisjoint(leaves)
    if not is_chain or any(leaf.incoming for leaf in leaves) or max(map(len, feeds.values())) > 2:
        return None
    return list(_parts(maker, [_stop(maker, box, feeds[box]) for box in chain]))


def _stop(maker: PartMaker, box: Box, feeds: list[Link]) -> Stop:
    """At a box's sides stand its leaves, or else what its members are called in the data."""
    stop = Stop(maker.shape(box), next((x for x in box.incoming if x not in feeds), None), {})
    bias_last = sorted(feeds, key=lambda link: link.source.name.startswith("b"))
    for side, link in zip((ABOVE, BELOW), bias_last, strict=False):
        stop.sides[side] = maker.shape(link.source, "box" if link.source.shape else "tag"), link
    captions = [
        f"{pretty(maker.view.names[member])}: {shortened(caption, LONGEST_CAPTION)}"
        for member in box.members[:MOST_WHOLE]
        if (caption := maker.view.captions.get(member))
    ]
    if captions and box.shape and BELOW not in stop.sides:
        more = ["…"] if len(box.members) > MOST_WHOLE else []
        stop.sides[BELOW] = words(maker.new_id("words"), captions + more), None
    return stop


def _parts(maker: PartMaker, stops: list[Stop]) -> Iterator[Part]:
    tallest = max(stop.shape.height for stop in stops)
    taken: dict[int, float] = {}  # how far to the right each side is in use
    before: Stop | None = None
    for stop in stops:
        gap, lift = _room_for_label(maker, before, stop) if before else (0, 0)
        x = before.shape.east[0] + gap + stop.shape.width / 2 if before else 0
        for side in stop.sides.keys() & taken.keys():
            x = max(x, taken[side] + APART + stop.sides[side][0].width / 2)
        shape = stop.shape.at(x, 0)
        yield shape
        if stop.link and before:
            start, end = before.shape.east, shape.west
            wire = maker.wire(stop.link, before.shape, shape, start, end)
            middle = (start[0] + end[0] - ARROW / 2) / 2
            yield maker.labelled_wire(stop.link, wire, middle, -lift - LINE / 2 - 3)
        for side, (other, link) in stop.sides.items():
            overhangs = other.width > shape.width + 2 * SHORTEST
            yield from _hang(maker, shape, other, link, side, tallest / 2 + 6 if overhangs else 0)
            taken[side] = x + other.width / 2
        before = stop._replace(shape=shape)


def _room_for_label(maker: PartMaker, before: Stop, stop: Stop) -> tuple[float, float]:
    """The length of the wire between two boxes, and how far its label is lifted."""
    label = maker.label(stop.link) if stop.link else None
    width = label.width + ARROW + 2 if label else 0
    lift = max(before.shape.height, stop.shape.height) / 2
    is_clear = all(ABOVE not in s.sides or s.shape.height / 2 == lift for s in (before, stop))
    spares_its_label = ABOVE not in before.sides or before.shape.width / 2 > 2.2 * OVERHANG
    if width > LONG_LABEL + ARROW and is_clear and spares_its_label:
        return max(SHORTEST, width - 2 * OVERHANG), lift
    return max(SHORTEST, width), 0


def _hang(
    maker: PartMaker, shape: Shape, other: Shape, link: Link | None, side: int, clear: float
) -> list[Part]:
    """`other` on one side of `shape`, and at least `clear` from the line."""
    edge, drop = side * shape.height / 2, max(DROP if link else 6, clear - shape.height / 2)
    other = other.at(shape.x, edge + side * (drop + other.height / 2))
    if link is None:
        return [other]
    wire = maker.wire(link, other, shape, (shape.x, edge + side * drop), (shape.x, edge))
    label = maker.label(link)
    x = shape.x + 7 + (label.width / 2 if label else 0)
    return [other, maker.labelled_wire(link, wire, x, edge + side * drop / 2)]
