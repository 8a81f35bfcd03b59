"""The verdict on one claimed derivative at one point."""

from collections.abc import Callable
from itertools import pairwise
from math import isfinite

from autograd.check.finding import NO_SLOPE, TOLERANCE, ZERO, Finding, Verdict
from autograd.check.flatness import is_flat, residue
from autograd.check.gauge import Measurer
from autograd.check.precise import DIGITS
from autograd.check.slopes import Kink, Obstacle, Slope, bending
from autograd.support.language import tr, tr_later
from autograd.support.notation import short

Judgement = tuple[Verdict, str]


def judge(
    measurer: Measurer, i: int, claimed: float, slack: Callable[[Measurer, int], float]
) -> Finding:
    """`slack` gives how far rounding may have moved the claim, and is asked only when needed."""
    match found := measurer.measure(i):
        case Obstacle():
            return Finding(claimed, Verdict.INCONCLUSIVE, tr(found.value))
        case Kink(left, right, step):
            reason = _both_slopes(left, right)
            return Finding(claimed, Verdict.KINK, reason, step=step, left=left, right=right)
        case Slope():
            verdict, reason = _compare(measurer, i, found, claimed, slack)
            return Finding(claimed, verdict, reason, found.value, found.error, found.step)


def _compare(
    measurer: Measurer,
    i: int,
    slope: Slope,
    claimed: float,
    slack: Callable[[Measurer, int], float],
) -> Judgement:
    if not isfinite(claimed):
        return Verdict.INCONCLUSIVE, tr(NO_SLOPE)
    difference, allowed = abs(claimed - slope.value), TOLERANCE * abs(slope.value)
    if slope.value and difference + slope.error <= allowed:
        precisely = tr("measured with {n} digits", n=DIGITS)
        return Verdict.CORRECT, "" if slope.in_floats else precisely
    if not claimed and is_flat(measurer, i, slope):
        return Verdict.CORRECT, _zero_within(slope)

    rounding = slack(measurer, i)
    if max(abs(claimed), abs(slope.value)) <= ZERO or not claimed:
        if 0 < abs(claimed) <= rounding and is_flat(measurer, i, slope):
            return Verdict.CORRECT, _zero_within(slope) or tr("0, but for rounding in the claim")
        if (left := residue(measurer, i, slope)) and abs(claimed) <= min(left, ZERO) + rounding:
            return Verdict.CORRECT, tr("the slope is 0, but for the rounding of the numbers given")
    if difference <= allowed + 2 * slope.error:
        return Verdict.INCONCLUSIVE, tr(
            "the slope can only be measured to ±{error}", error=short(slope.error, 1)
        )
    if difference <= allowed + 2 * slope.error + rounding:
        return Verdict.INCONCLUSIVE, tr("rounding swamps this derivative as floats work it out")
    if slope.in_floats and _step_matters(measurer, i, slope, claimed):
        return Verdict.INCONCLUSIVE, tr(
            "the measurement changes with the step, so it proves nothing"
        )
    return Verdict.WRONG, ""


def _zero_within(slope: Slope) -> str:
    within = tr("the slope is 0 to within {error}", error=short(slope.error, 1))
    return within if slope.in_floats else ""


def _step_matters(measurer: Measurer, i: int, slope: Slope, claimed: float) -> bool:
    """Whether some other step bears the claim out, as when code that we cannot see rounds badly."""
    if abs(slope.value - measurer.engine[i]) <= TOLERANCE * abs(slope.value) and slope.is_sharp:
        return False
    close = abs(claimed - slope.value) / 8
    return any(
        abs(fine.centred - claimed) + bending(fine, coarse) + fine.rounding < close
        for fine, coarse in pairwise(measurer.rungs(i, top=2.0**-7))
    )


def _both_slopes(left: float, right: float) -> str:
    """The slopes at a kink, with enough digits to show that they differ."""
    digits = next((n for n in range(4, 17) if short(left, n) != short(right, n)), 4)
    shown = [short(x, digits) if isfinite(x) else "−∞" if x < 0 else "∞" for x in (left, right)]
    sentence = tr_later("the slope is {left} from the left and {right} from the right")
    return tr(sentence, left=shown[0], right=shown[1])
