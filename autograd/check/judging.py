"""The verdict on one claimed derivative at one point."""

from collections.abc import Callable
from itertools import pairwise
from math import isfinite

from autograd.check.finding import NO_SLOPE, TOLERANCE, ZERO, Finding, Verdict
from autograd.check.gauge import Gauge
from autograd.check.precise import DIGITS, FINE
from autograd.check.probe import EPS
from autograd.check.slopes import Kink, Obstacle, Slope, bending
from autograd.support.notation import short

Judgement = tuple[Verdict, str]


def judge(gauge: Gauge, i: int, claimed: float, slack: Callable[[Gauge, int], float]) -> Finding:
    """`slack` gives how far rounding may have moved the claim, and is asked only when needed."""
    match found := gauge.measure(i):
        case Obstacle():
            return Finding(claimed, Verdict.INCONCLUSIVE, found.value)
        case Kink(left, right, step):
            reason = f"the slope is {_shown(left)} from the left and {_shown(right)} from the right"
            return Finding(claimed, Verdict.KINK, reason, step=step, left=left, right=right)
        case Slope():
            verdict, reason = _compare(gauge, i, found, claimed, slack)
            return Finding(claimed, verdict, reason, *found)


def _compare(
    gauge: Gauge, i: int, slope: Slope, claimed: float, slack: Callable[[Gauge, int], float]
) -> Judgement:
    if not isfinite(claimed):
        return Verdict.INCONCLUSIVE, NO_SLOPE
    in_floats = slope.step > FINE * (abs(gauge.point[i]) or 1)
    difference, allowed = abs(claimed - slope.value), TOLERANCE * abs(slope.value)
    if difference + slope.error <= allowed and (slope.value or not in_floats):
        return Verdict.CORRECT, "" if in_floats or not claimed else f"measured with {DIGITS} digits"

    rounding = slack(gauge, i)
    if max(abs(claimed), abs(slope.value)) <= ZERO or not claimed:
        residue = gauge.residue(i, slope)
        if residue and abs(claimed) <= min(residue, ZERO) + rounding:
            return Verdict.CORRECT, "the slope is 0, but for the rounding of the numbers given"
        if abs(claimed) <= rounding and _is_flat(gauge, i, slope, in_floats):
            return Verdict.CORRECT, f"the slope is 0 to within {short(max(slope.error, EPS), 1)}"
    if difference <= allowed + 2 * slope.error:
        return Verdict.INCONCLUSIVE, f"the slope can only be measured to ±{short(slope.error, 1)}"
    if difference <= allowed + 2 * slope.error + rounding:
        return Verdict.INCONCLUSIVE, "rounding swamps this derivative as floats work it out"
    if in_floats and _step_matters(gauge, i, slope, claimed):
        return Verdict.INCONCLUSIVE, "the measurement changes with the step, so it proves nothing"
    return Verdict.WRONG, ""


def _is_flat(gauge: Gauge, i: int, slope: Slope, in_floats: bool) -> bool:
    if not in_floats:
        return slope.value == 0
    if abs(gauge.engine[i]) > gauge.cancellation(i):
        return False  # a slope that is lost in rounding looks flat too, so the engine has a veto
    caution = 32 if gauge.subject.opaque else 1  # with no graph, the error bound is a wide guess
    return caution * abs(slope.value) <= slope.error <= ZERO


def _step_matters(gauge: Gauge, i: int, slope: Slope, claimed: float) -> bool:
    """Whether some other step bears the claim out, as when code that we cannot see rounds badly."""
    if abs(slope.value - gauge.engine[i]) <= TOLERANCE * abs(slope.value) and slope.is_sharp:
        return False
    close = abs(claimed - slope.value) / 8
    return any(
        abs(fine.centred - claimed) + bending(fine, coarse) + fine.rounding < close
        for fine, coarse in pairwise(gauge.rungs(i, top=2.0**-7))
    )


def _shown(slope: float) -> str:
    return short(slope, 4) if isfinite(slope) else "infinite"
