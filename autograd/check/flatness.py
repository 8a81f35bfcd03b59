"""Deciding that a slope is 0, which no count of agreeing digits can do."""

from math import ulp

from autograd.check.finding import ZERO
from autograd.check.gauge import Measurer
from autograd.check.precise import FINE, Replay, nudged
from autograd.check.slopes import RUNG, Line, Slope, rung_at

NUDGE, GROWTH = 1e-9, 1e6  # so a few roundings, of 1e-15 in all, would account for the slope


def residue(measurer: Measurer, i: int, slope: Slope) -> float:
    """If the slope is 0 but for rounded numbers, as sin's is at π/2: how much they can leave.

    Such a slope grows enormously when those numbers are moved in their ninth digit.
    """
    least = min(abs(_nudged_slope(measurer, i, share)) for share in (NUDGE, -NUDGE)) / GROWTH
    return least if abs(slope.value) <= least else 0.0


def _nudged_slope(measurer: Measurer, i: int, share: float) -> float:
    try:
        if measurer.replay_for(i):
            return Replay(measurer.order, share).quotient(measurer.inputs[i], FINE)
        found = Measurer(
            measurer.subject, measurer.k, [nudged(x, share) for x in measurer.point]
        ).measure(i)
    except (ArithmeticError, ValueError):
        return 0.0
    return found.value if isinstance(found, Slope) and found.is_sharp else 0.0


def is_flat(measurer: Measurer, i: int, slope: Slope) -> bool:
    """In floats a slope that is lost in rounding, as σ's is at 60, also looks like 0."""
    if not slope.in_floats:
        return slope.value == 0
    if not abs(slope.value) <= slope.error <= ZERO:
        return False
    if not measurer.subject.opaque:
        return not abs(measurer.engine[i]) > measurer.cancellation(i)  # the engine has a veto
    return _turns(measurer, i, slope) or _is_level(measurer, i)


def _turns(measurer: Measurer, i: int, slope: Slope) -> bool:
    """Whether both sides are far steeper a little way off, as for x² and x³ at 0."""
    rung = rung_at(measurer.line(i), measurer.point[i], measurer.centre, RUNG**2 * slope.step)
    if not rung or abs(slope.value) > slope.error / 32:  # with no graph, that bound is a wide guess
        return False
    gentler, steeper = sorted([abs(rung.left), abs(rung.right)])
    return gentler > max(1000 * abs(slope.value), rung.rounding, steeper / 2)


def _is_level(measurer: Measurer, i: int) -> bool:
    """Whether the function is constant up to a clean edge, as a dead ReLU is, on each side."""
    line, x, level = measurer.line(i, rough=True), measurer.point[i], measurer.centre.value
    rises = [_first_rise(line, x, level, side * max(abs(x), 1.0)) for side in (-1, 1)]
    return all(rise == 0 or rise > 64 * ulp(level) for rise in rises)


def _first_rise(line: Line, x: float, level: float, reach: float) -> float:
    """How far the function has moved, just past the place where it first does."""

    def rise(share: float) -> float:
        found = line(x + share * reach)
        return abs(found.value - level) if found else 0.0

    far = next((2.0**power for power in range(-16, 2) if rise(2.0**power)), 0.0)
    near = far / 2
    for _ in range(10):
        middle = (near + far) / 2
        near, far = (near, middle) if rise(middle) else (middle, far)
    return rise(2 * far - near)
