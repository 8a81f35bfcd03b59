"""The verdict on one claimed derivative at one point."""

from collections.abc import Callable
from itertools import pairwise
from math import inf, isfinite, ulp

from autograd.check.measurer import Measurer
from autograd.check.precise import DIGITS, FINE, Replay, nudged
from autograd.check.slopes import RUNG, Kink, Line, Obstacle, Slope, bending, rung_at
from autograd.check.verdicts import NO_SLOPE, TOLERANCE, ZERO, Finding, Verdict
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
            reason = both_slopes(left, right)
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


def both_slopes(left: float, right: float) -> str:
    """The slopes at a kink, with enough digits to show that they differ."""
    digits = next((n for n in range(4, 17) if short(left, n) != short(right, n)), 4)
    shown = [short(x, digits) if isfinite(x) else "−∞" if x < 0 else "∞" for x in (left, right)]
    sentence = tr_later("the slope is {left} from the left and {right} from the right")
    return tr(sentence, left=shown[0], right=shown[1])


# ---- Deciding that a slope is 0, which no count of agreeing digits can do

NUDGE, GROWTH = 1e-9, 1e6  # so a few roundings, of 1e-15 in all, would account for the slope


def residue(measurer: Measurer, i: int, slope: Slope) -> float:
    """If the slope is 0 but for rounded numbers, as sin's is at π/2: how much they can leave.

    Such a slope grows enormously when those numbers are moved in their ninth digit.
    """
    least = inf
    for share in (NUDGE, -NUDGE):
        least = min(least, abs(_nudged_slope(measurer, i, share)) / GROWTH)
        if not abs(slope.value) <= least:
            return 0.0
    return least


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
