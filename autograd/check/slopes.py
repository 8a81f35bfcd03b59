"""Measuring one slope by centred differences, and judging a claim against it.

A small step drowns in rounding, and a large one sees the function bend. So we climb a ladder of
steps from the smallest there is, bound both errors on each rung, and stop once bending takes over.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import inf, isfinite, nan, ulp
from typing import NamedTuple

from autograd.check.probe import EPS, Probe
from autograd.support.notation import short

TOLERANCE = 1e-4  # the relative difference that still counts as agreement
COARSEST = 2e-3  # a measurement with a larger relative error confirms nothing
RUNG = 8.0  # the ratio of each step to the one before
USUAL_STEP = 2.0**-17  # about the cube root of the floats' precision

Line = Callable[[float], Probe | None]  # the function along one input; None where it is undefined


@dataclass
class Finding:
    """The verdict on one derivative. `error` is the check's estimate of its own."""

    claimed: float
    verdict: str = "inconclusive"
    reason: str = ""
    measured: float = nan
    error: float = nan
    step: float = nan
    left: float = nan  # the one-sided slopes, at a kink
    right: float = nan
    name: str = ""


class Rung(NamedTuple):
    step: float
    left: float
    right: float
    centred: float
    rounding: float
    bending: float
    jump: float  # between the engine's slopes on the two sides

    @property
    def gap(self) -> float:
        return abs(self.right - self.left)


def measure(line: Line, x: float, centre: Probe, step: float) -> Rung | None:
    step = (abs(x) + step) - abs(x)  # a step that floats can take exactly
    below, above = line(x - step), line(x + step)
    if not (step and below and above and isfinite(above.value - below.value)):
        return None
    bending = abs(above.slope + below.slope - 2 * centre.slope)  # six times Simpson's estimate
    return Rung(
        step,
        (centre.value - below.value) / step,
        (above.value - centre.value) / step,
        (above.value - below.value) / (2 * step),
        max(below.noise, centre.noise, above.noise) / step,
        bending if isfinite(bending) else 0.0,
        abs(above.slope - below.slope),
    )


def confirm(line: Line, x: float, centre: Probe, claimed: float) -> Finding | None:
    """The usual case, in two evaluations: the usual step agrees with the claim to six digits."""
    close = 1e-6 * abs(claimed)
    if not abs(centre.slope - claimed) <= close:
        return None
    for scale in dict.fromkeys((abs(x) or 1.0, max(abs(x), 1.0))):
        rung = measure(line, x, centre, USUAL_STEP * scale)
        sharp = rung and (rung.rounding <= 10 * close or not claimed)
        if rung and sharp and abs(rung.centred - claimed) <= close and rung.gap <= 1000 * close:
            error = rung.rounding + abs(rung.centred - claimed)
            return Finding(claimed, "correct", "", rung.centred, error, rung.step)
    return None


def judge(line: Line, x: float, claimed: float, by_engine: bool, opaque: bool) -> Finding:
    """`opaque` means that the function gave plain numbers, with no graph to bound rounding by."""
    centre = line(x)
    assert centre
    first = 2.0**-29 * (abs(x) or 1.0) if opaque else RUNG * ulp(x) if x else 2.0**-100
    rungs: list[Rung] = []
    best, error, bending = None, inf, 0.0
    for rung in _ladder(line, x, centre, first):
        if rungs:
            last = rungs[-1]
            bending = max(
                bending, last.bending, abs(rung.centred - last.centred) / 16 - last.rounding
            )
            if last.rounding + bending < error:
                best, error = last, last.rounding + bending
            if _is_kink(rungs, rung, opaque):
                return _kink(line, x, centre, rung, claimed)
            finished = bending > 64 * last.rounding or error < 1e-9 * abs(rung.centred)
            if finished and len(rungs) > 1:
                break
        rungs.append(rung)
    if len(rungs) < 2:
        return Finding(claimed, reason="the function is not defined on both sides of this point")
    if best is None:
        return Finding(claimed, reason="rounding swamps the slope")

    finding = Finding(claimed, "inconclusive", "", best.centred, error, best.step)
    size, difference = abs(best.centred), abs(claimed - best.centred)
    cancelled = 64 * EPS * centre.spread if isfinite(centre.spread) else 0.0
    zero = (
        (claimed == 0 or by_engine)
        and abs(claimed) <= cancelled
        and not abs(centre.slope) > cancelled
    )
    if not isfinite(claimed):
        finding.reason = "the engine finds no finite slope here"
    elif difference > 2 * error + TOLERANCE * size + cancelled:
        finding.verdict = "wrong"
    elif (zero and size <= 2 * error) or error + cancelled <= COARSEST * size:
        finding.verdict = "correct"
    else:
        finding.reason = (
            f"rounding swamps the slope, which can only be measured to ±{short(error, 1)}"
        )
    return finding


def _ladder(line: Line, x: float, centre: Probe, step: float) -> Iterator[Rung]:
    while step < 1e3 * max(abs(x), 1.0) and (rung := measure(line, x, centre, step)):
        yield rung
        step *= RUNG


def _is_kink(rungs: list[Rung], rung: Rung, opaque: bool) -> bool:
    """The two sides' slopes part in proportion to the step on a curve, but not at a kink."""
    last = rungs[-1]
    first_seen = last.gap > 16 * last.rounding and not any(
        r.gap > 16 * r.rounding for r in rungs[:-1]
    )
    right_here = opaque or len(rungs) == 1 or rungs[0].jump > last.gap / 4
    steady = not abs(rungs[0].jump - [*rungs, rung][1].jump) > last.gap / 100  # not a fast wave
    return first_seen and right_here and steady and rung.gap < 2 * last.gap


def _kink(line: Line, x: float, centre: Probe, rung: Rung, claimed: float) -> Finding:
    sharper = measure(line, x, centre, rung.step * RUNG**4)
    rung = sharper if sharper and abs(sharper.gap - rung.gap) < 4 * rung.rounding else rung
    left, right = short(rung.left, 4), short(rung.right, 4)
    reason = f"the slope is {left} from the left and {right} from the right"
    return Finding(claimed, "kink", reason, step=rung.step, left=rung.left, right=rung.right)
