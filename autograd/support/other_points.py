"""Other points at which to try a formula that holds at one. They are the same on every run."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from math import copysign
from random import Random

from autograd import ops
from autograd.derivatives import sweep
from autograd.value import Value, data_of, topological_order

SIZES = (0.7, 1.9, 0.4, 1.3, 2.3, 0.6, 1.7)
NEAR = 0.02  # of each number
SCATTERED = 24

_OF_TWO = (ops.maximum, ops.minimum)
_AT_ZERO = (ops.abs, ops.relu, ops.leaky_relu, ops.step, ops.sign)

Point = list[float]


def far_points(point: Sequence[float]) -> list[Point]:
    """Two points of ordinary size, with the same signs."""
    return [[copysign(_size(i + turn), x) for i, x in enumerate(point)] for turn in (0, 1)]


def near_points(point: Sequence[float]) -> list[Point]:
    """One on each side."""
    return [
        _rounded(x + share * _size(i + turn) * (abs(x) or 1) for i, x in enumerate(point))
        for turn, share in enumerate((NEAR, -NEAR))
    ]


def scattered_points(point: Sequence[float]) -> Iterator[Point]:
    """One with every sign turned, and then some of any signs, with sizes from 0.03 to 30."""
    yield [-copysign(_size(i + 3), x) for i, x in enumerate(point)]
    yield from map(list, _scattered(len(point)))


@lru_cache(maxsize=16)
def _scattered(inputs: int) -> list[Point]:
    rng = Random(0)
    spreads = (1.5 * turn / SCATTERED for turn in range(1, SCATTERED + 1))
    return [  # the plainest first, since one will be shown
        _rounded((rng.choice((-1, 1)) * 10 ** rng.uniform(-s, s) for _ in range(inputs)), 3)
        for s in spreads
    ]


def points_past_kinks(roots: Sequence[Value], inputs: Sequence[Value]) -> Iterator[Point]:
    """For each kink in these graphs, points beyond it, by a step of Newton's method."""
    gaps = map(gap_to_kink, topological_order(*roots))
    for gap in (gap for gap in gaps if gap is not None):
        slopes = sweep(topological_order(gap))
        gradient = [slopes.get(x, 0.0) for x in inputs]
        if square := sum(g * g for g in gradient):
            for beyond in (gap.data / 2, gap.data / 500, copysign(0.1, gap.data)):
                step = (gap.data + beyond) / square
                yield _rounded(
                    (x.data - step * g for x, g in zip(inputs, gradient, strict=True)), 6
                )


def gap_to_kink(node: Value) -> Value | None:
    """The quantity whose sign says on which side of its kink an operation is, if it has one."""
    gap = None
    if node.op in _OF_TWO:
        gap = node.operands[0] - node.operands[1]
    elif node.op in _AT_ZERO:
        gap = node.operands[0]
    return gap if isinstance(gap, Value) else None


def sides_of_kinks(nodes: Iterable[Value]) -> list[int]:
    """For each of the nodes that has a kink: −1 before it, 0 on it and 1 beyond it."""
    gaps = (data_of(gap) for gap in map(gap_to_kink, nodes) if gap is not None)
    return [(gap > 0) - (gap < 0) for gap in gaps]


def _size(i: int) -> float:
    return round(SIZES[i % len(SIZES)] + i // len(SIZES) % 50 / 100, 2)


def _rounded(point: Iterable[float], digits: int = 4) -> Point:
    return [float(f"{x:.{digits}g}") for x in point]
