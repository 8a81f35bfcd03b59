"""Measuring one slope by centred differences, from the function's values and nothing else."""

import sys
from collections.abc import Callable, Iterator, Sequence
from enum import Enum
from itertools import pairwise
from math import inf, isfinite, ulp
from typing import NamedTuple

from autograd import ops
from autograd.check.verdicts import TOLERANCE
from autograd.support.language import tr_later
from autograd.value import Value, data_of, topological_order

EPS = sys.float_info.epsilon
_SUMS = (ops.add, ops.sub, ops.neg, ops.identity, ops.total, ops.dot)
BUILT_IN = frozenset(ops.TABLE)
CORNERED = (ops.abs, ops.relu, ops.leaky_relu, ops.maximum, ops.minimum)


class Probe(NamedTuple):
    value: float
    noise: float  # rounding may have moved the value by this much


def probe(output: Value, exact: Sequence[Value]) -> Probe:
    """Carry rounding error forward to the output, from inputs that have none."""
    noise = dict.fromkeys(exact, 0.0)
    for node in topological_order(output):
        if node not in noise:
            noise[node] = ulp(node.data) + _inherited(node, noise)
    return Probe(output.data, noise[output])


def _inherited(node: Value, noise: dict[Value, float]) -> float:
    """How far the parents' rounding errors can move this node."""
    if node.op is None:
        return 0.0
    if any(noise[parent] == inf for parent in node.parents):
        return inf
    if node.op in _SUMS:
        within = EPS if node.op.arity is None else 0.0  # a long sum rounds along the way too
        edges = zip(node.parents, node.local_grads, strict=True)
        return sum(abs(weight) * (noise[x] + within * abs(x.data)) for x, weight in edges)
    # Try it out, since the local derivative may be the very thing that is wrong.
    numbers, total = [data_of(x) for x in node.operands], 0.0
    if node.op not in BUILT_IN:
        total += 16 * ulp(node.data)  # a user's operation is several roundings in one
    for i, x in enumerate(node.operands):
        if isinstance(x, Value) and noise[x]:
            if node.op in ops.OF_AN_ANGLE and noise[x] > 0.01:
                return inf  # a wave may come back to where it was
            try:
                moved = [
                    node.op.value(*numbers[:i], x.data + shift, *numbers[i + 1 :])
                    for shift in (noise[x], -noise[x])
                ]
            except (ArithmeticError, ValueError):
                return inf
            total += max(abs(y - node.data) for y in moved)
    return total


# ---- The ladder
# A small step drowns in rounding, and a large one sees the function bend. So we climb a ladder of
# steps from the smallest there is, bound both errors on each rung, and stop once bending takes
# over.

RUNG = 8.0  # the ratio of each step to the one before
USUAL_STEP = 2.0**-17  # about the cube root of the floats' precision

Line = Callable[[float], Probe | None]  # the function along one input; None where it is undefined


class Slope(NamedTuple):
    value: float
    error: float
    step: float
    in_floats: bool = True

    @property
    def is_sharp(self) -> bool:
        """Whether it is known to a digit more than a claim is held to."""
        return self.error < TOLERANCE / 10 * abs(self.value)


class Kink(NamedTuple):
    left: float
    right: float
    step: float


class Obstacle(Enum):
    """Why there is no measurement."""

    EDGE = tr_later("the function is not defined on both sides of this point")
    ROUNDING = tr_later("rounding swamps the slope")
    STEEP = tr_later("the slope does not settle as the step shrinks")


Measurement = Slope | Kink | Obstacle


class Rung(NamedTuple):
    step: float
    left: float
    right: float
    rounding: float

    @property
    def centred(self) -> float:
        return (self.left + self.right) / 2

    @property
    def gap(self) -> float:
        return self.right - self.left


def rung_at(line: Line, x: float, centre: Probe, step: float) -> Rung | None:
    step = (abs(x) + step) - abs(x)  # a step that floats can take exactly
    below, above = line(x - step), line(x + step)
    if not (step and below and above and isfinite(above.value - below.value)):
        return None
    left, right = (centre.value - below.value) / step, (above.value - centre.value) / step
    return Rung(step, left, right, max(below.noise, centre.noise, above.noise) / step)


def ladder(line: Line, x: float, centre: Probe, step: float, top: float) -> Iterator[Rung]:
    while step <= top and (rung := rung_at(line, x, centre, step)):
        yield rung
        step *= RUNG


def bending(fine: Rung, coarse: Rung) -> float:
    """How far the finer rung may be from the slope because the function is not straight."""
    # On a curve the two sides part in proportion to the step. What would remain at 0 is a corner.
    corner = (fine.gap * coarse.step - coarse.gap * fine.step) / (coarse.step - fine.step)
    return abs(fine.centred - coarse.centred) + abs(corner) / 2


def glance(line: Line, x: float, centre: Probe, expected: float) -> Iterator[Slope]:
    """The usual case, in four evaluations: the usual step, for each likely scale of the input.

    A step is not tried if rounding alone would blur a slope of the `expected` size.
    """
    for scale in dict.fromkeys((abs(x) or 1.0, max(abs(x), 1.0))):
        step = USUAL_STEP * scale
        if centre.noise < TOLERANCE / 9 * abs(expected) * step:
            for fine, coarse in pairwise(ladder(line, x, centre, step, step * RUNG)):
                yield Slope(fine.centred, fine.rounding + bending(fine, coarse), fine.step)


def finest_step(x: float) -> float:
    return RUNG * ulp(x) if x else 2.0**-100


def climb(rungs: Iterator[Rung]) -> Measurement:
    """The best that a ladder has to offer."""
    best, bent = None, 0.0
    for fine, coarse in pairwise(rungs):
        if not bent and _is_kink(fine, coarse):
            sharper = next(rungs, coarse)
            return _kink(sharper if _is_steady(coarse, sharper) else fine)
        seen = bending(fine, coarse)
        # Bending that a small step saw still counts: to a large one, a fast wave looks flat.
        error = fine.rounding + max(seen, bent)
        if seen > 16 * fine.rounding:
            bent = max(bent, seen)
        if best is None or error < best.error:
            best = Slope(fine.centred, error, fine.step)
        if bent > 64 * fine.rounding or best.error < 1e-9 * abs(best.value):
            break
    if best is None:
        return Obstacle.EDGE
    return best if best.error < inf else Obstacle.ROUNDING


def _is_kink(fine: Rung, coarse: Rung) -> bool:
    """As the step grows, the sides of a corner stay as far apart, and a jump looks less steep."""
    corner = abs(fine.gap) > max(16 * fine.rounding, TOLERANCE * abs(fine.centred))
    steepness = [abs(rung.left) + abs(rung.right) for rung in (fine, coarse)]
    jump = steepness[0] > max(64 * fine.rounding, 2 * steepness[1])
    return jump or (corner and _is_steady(fine, coarse))


def is_rough(line: Line, x: float, kink: Kink) -> bool:
    """Whether there are such kinks all around, as when code that we cannot see rounds badly."""
    for steps in (-19.1, -7.3, 5.7, 13.9):
        beside = x + steps * kink.step
        rung = (centre := line(beside)) and rung_at(line, beside, centre, kink.step)
        if rung and abs(rung.gap) > max(16 * rung.rounding, abs(kink.right - kink.left) / 16):
            return True
    return False


def _is_steady(fine: Rung, coarse: Rung) -> bool:
    return abs(coarse.gap - fine.gap) < abs(fine.gap) / 2


def _kink(rung: Rung) -> Kink:
    left, right = (x if abs(x) > rung.rounding else 0.0 for x in (rung.left, rung.right))
    return Kink(left, right, rung.step)
