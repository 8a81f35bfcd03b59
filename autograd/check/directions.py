"""Checking thousands of derivatives at once, as a network needs.

Move many inputs together along a random direction v. The slope that way must be Σ gᵢ·vᵢ, and one
wrong gᵢ spoils the sum. On a mismatch, halve the inputs until one is left, and judge it alone.
"""

import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import pairwise
from math import fsum, inf, isfinite, log10

from autograd.check.claims import Claim
from autograd.check.judging import judge
from autograd.check.measurer import Measurer
from autograd.check.precise import FINE
from autograd.check.slopes import RUNG, USUAL_STEP, Line, Slope, bending, ladder
from autograd.check.verdicts import NO_SLOPE, TOGETHER, TOLERANCE, ZERO, Finding, Verdict
from autograd.support.language import tr, tr_later, tr_plural
from autograd.support.notation import short, whole

MOST_ALONE, MOST_WORK = 30, 50_000  # past both, derivatives are checked many at a time
FINEST, COARSEST = 2.0**-29, 2.0**-8
MOST_SETBACKS = 3  # after this many searches, a mismatch is left as it is
SHARPER = 32  # the error bound is cautious, and a search that finds nothing costs only time

UNSETTLED = tr_later("not settled by the check of many together")


class Direction:
    """One random direction, along which any of the inputs can be moved."""

    def __init__(self, measurer: Measurer, claims: Sequence[float]) -> None:
        self.measurer, self.claims = measurer, claims
        rng = random.Random(0)
        self.v = [rng.choice((-1, 1)) * rng.uniform(1, 2) * max(abs(x), 1) for x in measurer.point]

    def moved(self, group: Sequence[int], t: float) -> list[float]:
        point = self.measurer.point.copy()
        for i in group:
            point[i] += t * self.v[i]
        return point

    def line(self, group: Sequence[int]) -> Line:
        return lambda t: self.measurer.evaluate(self.moved(group, t), rough=True)

    def precisely(self, group: Sequence[int]) -> Slope | None:
        """A second opinion with many digits, where there can be one."""
        if replay := self.measurer.replay(self.moved(group, t) for t in (-USUAL_STEP, USUAL_STEP)):
            v = {self.measurer.inputs[i]: self.v[i] for i in group}
            with suppress(ArithmeticError, ValueError):
                left, right = replay.along(v, -FINE), replay.along(v, FINE)
                return Slope(right, abs(right - left), FINE, in_floats=False)
        return None

    def measure(self, group: Sequence[int], first: float, top: float) -> Slope:
        """The slope as the group moves, by the best of these steps."""
        best = Slope(0.0, inf, first)
        for fine, coarse in pairwise(
            ladder(self.line(group), 0.0, self.measurer.centre, first, top)
        ):
            error = fine.rounding + bending(fine, coarse)
            if error > best.error:
                break
            best = Slope(fine.centred, error, fine.step)
        return best

    def mismatch(self, group: Sequence[int], slope: Slope) -> float:
        return abs(slope.value - fsum(self.claims[i] * self.v[i] for i in group))

    def suspect(self, group: Sequence[int], whole: Slope) -> int:
        """The input that adds most to a mismatch, or to the error if it sits on a kink."""
        rounding = self.measurer.centre.noise / whole.step

        def trouble(part: Sequence[int], slope: Slope) -> float:
            return self.mismatch(part, slope) + slope.error - rounding

        known = trouble(group, whole)
        while len(group) > 1:
            first, second = group[: len(group) // 2], group[len(group) // 2 :]
            found = trouble(first, self.measure(first, whole.step, whole.step * RUNG))
            group, known = (first, found) if found >= known / 2 else (second, known - found)
        return group[0]


class Survey:
    """A finding for every input of a large function. `judge_one(i)` measures one alone."""

    def __init__(
        self, measurer: Measurer, claims: Sequence[float], judge_one: Callable[[int], Finding]
    ) -> None:
        self.claims, self.judge, self.direction = claims, judge_one, Direction(measurer, claims)
        unsettled, no_slope = tr(UNSETTLED), tr(NO_SLOPE)
        self.findings = [Finding(g, reason=unsettled if isfinite(g) else no_slope) for g in claims]
        self.directions = self.setbacks = self.alone = self.together = 0
        self.bound = 0.0  # the largest error that could have hidden among those checked together
        top = max(filter(isfinite, map(abs, claims)), default=0.0)
        self.loosest = max(TOLERANCE * top, ZERO)  # a looser bound than this confirms nothing
        for group in _by_size(claims, top):
            self._settle(group)

    def _settle(self, group: list[int]) -> None:
        while group:
            slope = self.direction.measure(group, FINEST, COARSEST)
            self.directions += 1
            mismatch = self.direction.mismatch(group, slope)
            bound = mismatch + slope.error
            close = bound <= self.loosest
            if close and mismatch <= slope.error / SHARPER:
                return self._pass(group, bound)
            if mismatch <= slope.error and not close and self._passes_precisely(group):
                return
            if self.setbacks == MOST_SETBACKS:
                return
            i = self.direction.suspect(group, slope)
            group.remove(i)
            self.findings[i] = self.judge(i)
            self.alone += 1
            if close and self.findings[i].verdict is Verdict.CORRECT:
                return self._pass(group, bound)  # the likeliest is right, so it was all rounding
            self.setbacks += 1

    def _passes_precisely(self, group: list[int]) -> bool:
        """For a group that may well be right, but that floats measure too loosely to say."""
        slope = self.direction.precisely(group)
        bound = self.direction.mismatch(group, slope) + slope.error if slope else inf
        passes = bound <= self.loosest * TOLERANCE
        if passes:
            self._pass(group, bound)
        return passes

    def _pass(self, group: list[int], bound: float) -> None:
        reason = tr(TOGETHER)
        for i in group:
            self.findings[i] = Finding(self.claims[i], Verdict.CORRECT, reason, error=bound)
        self.together += len(group)
        self.bound = max(self.bound, bound)

    def method(self) -> str:
        """What was checked, in words."""
        unsettled = len(self.claims) - self.alone - self.together
        sentences = [
            tr_plural(
                "Checked {count} derivatives along {n} random direction.",
                "Checked {count} derivatives along {n} random directions.",
                self.directions,
                count=whole(len(self.claims)),
            ),
            self.alone
            and tr_plural("{n} was measured alone.", "{n} were measured alone.", self.alone),
            self.together
            and tr_plural(
                "{n} agrees: an error above about {bound} would have shown.",
                "{n} agree: in any one, an error above about {bound} would have shown.",
                self.together,
                bound=short(self.bound, 1),
            ),
            unsettled
            and tr_plural(
                "{n} is not settled, and may hold another fault.",
                "{n} are not settled, and may hold more faults.",
                unsettled,
            ),
        ]
        return " ".join(sentence for sentence in sentences if sentence)


def judge_all(
    measurer: Measurer, claim: Claim, numbers: Sequence[float]
) -> tuple[list[Finding], str]:
    """A finding for each input, and a word on the method if they were checked many at a time."""

    def judge_one(i: int) -> Finding:
        return judge(measurer, i, numbers[i], claim.slack)

    if len(numbers) > MOST_ALONE and measurer.work > MOST_WORK:
        survey = Survey(measurer, numbers, judge_one)
        return survey.findings, survey.method()
    return list(map(judge_one, range(len(numbers)))), ""


def _by_size(claims: Sequence[float], top: float) -> list[list[int]]:
    """The inputs in groups, largest claims first, so that small ones are not lost among them."""
    groups = defaultdict(list)
    for i, g in enumerate(claims):
        if isfinite(g):
            groups[min(int(log10(top / abs(g)) / 2), 3) if abs(g) > 1e-300 * top else 3].append(i)
    return [groups[size] for size in sorted(groups)]
