"""Trying a claimed formula at other points, since a derivative must hold at all of them.

One that fails on the point's own smooth piece was right by luck, and is wrong. One that fails only
beyond a kink, a branch or a change of sign is the derivative of this piece: it holds only here.
"""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from itertools import chain, islice
from math import isclose, isfinite, isnan, nan

from autograd import ops
from autograd.check.claims import UserClaim
from autograd.check.directions import MOST_WORK, judge_all
from autograd.check.measurer import Measurer, VariesError
from autograd.check.precise import Replay, can_replay
from autograd.check.slopes import Slope
from autograd.check.verdicts import ZERO, Counterexample, Finding, Verdict
from autograd.formula.function_symbols import is_symbol
from autograd.support.faults import UndefinedError
from autograd.support.language import tr, tr_later
from autograd.support.notation import exact, listed, pretty, short
from autograd.support.other_points import (
    Point,
    far_points,
    near_points,
    points_past_kinks,
    scattered_points,
    sides_of_kinks,
)
from autograd.value import Value, topological_order

FEWEST_POINTS, MOST_POINTS = 2, 120  # the larger the function, the fewer
MOST_FOR_ARRAYS = 20  # in a formula, whose shapes are worked out again at each point

_LUCKY = tr_later(
    "the formula fails at other points: at {point} it gives {claimed}, and the slope is {slope}"
)
_FALSE = tr_later("at {point} the formula gives {claimed}, and the slope is {slope}")
_UNDEFINED = tr_later("at {point} the formula has no value, and the slope is {slope}")


def try_elsewhere(measurer: Measurer, claim: UserClaim, findings: list[Finding]) -> None:
    """Amend the findings on formulas that fail at another point."""
    weights = measurer.subject.given if measurer.subject.in_place else []
    gradients = [weight.grad for weight in weights]  # the claim may run a backward pass
    trial = _Trial(measurer, claim, findings)
    most = min(max(FEWEST_POINTS, 5 * MOST_WORK // measurer.work), MOST_POINTS)
    if (formula := measurer.subject.formula) and formula.has_arrays:
        most = min(most, MOST_FOR_ARRAYS)
    for point, distance in islice(trial.points(), most):
        trial.try_at(point, distance)
    for weight, gradient in zip(weights, gradients, strict=True):
        weight.grad = gradient


class _Distance(Enum):
    NEAR = auto()
    SAME_SIGNS = auto()
    ANYWHERE = auto()  # where a failure cannot show that the formula was right by luck


class _Trial:
    def __init__(self, measurer: Measurer, claim: UserClaim, findings: list[Finding]) -> None:
        self.measurer, self.claim, self.findings = measurer, claim, findings
        self.subject = subject = measurer.subject
        self.inputs = list(map(Value, measurer.point, subject.names))
        graphs = () if subject.in_place else claim.graphs(measurer, self.inputs) or ()
        self.graphs = {i: graph for i, graph in enumerate(graphs) if isinstance(graph, Value)}
        self.has_known_rules = can_replay([x for x in measurer.order if not is_symbol(x.op)])

    def points(self) -> Iterator[tuple[Point, _Distance]]:
        here = self.measurer.point
        if self.subject.in_place:
            # Weights keep their sizes, or the network would saturate. Its claim may be one that
            # was worked out from stored activations, which is right, but only here.
            if self.claim.at(here) == self.claim.at(here):  # or it adds to .grad at each call
                yield near_points(here)[0], _Distance.ANYWHERE
                yield [-x for x in here], _Distance.ANYWHERE
            return
        yield from ((point, _Distance.SAME_SIGNS) for point in far_points(here))
        yield from ((point, _Distance.NEAR) for point in near_points(here))
        past_kinks = chain(
            points_past_kinks([self.measurer.output], self.measurer.inputs),
            points_past_kinks(list(self.graphs.values()), self.inputs),
        )
        for point in chain(scattered_points(here), past_kinks):
            yield point, _Distance.ANYWHERE

    def try_at(self, point: Point, distance: _Distance) -> None:
        may_change = [Verdict.CORRECT]
        if distance is not _Distance.ANYWHERE:
            may_change += [Verdict.INCONCLUSIVE, Verdict.ONLY_HERE]
        pending = [i for i, finding in enumerate(self.findings) if finding.verdict in may_change]
        if not pending:
            return
        try:
            with self.subject.standing_at(point):
                there = Measurer(self.subject, self.measurer.k, point)
                failures = self._failures(there, pending) if isfinite(there.output.data) else {}
                if failures:
                    there.require_repeatable(4)
        except VariesError:
            raise
        except Exception:  # the user's code may refuse such a point in any way
            return
        if failures:
            where = dict(zip(self.subject.names, point, strict=True))
            is_luck = self._is_same_piece(there, distance)
            for i, (claimed, slope) in failures.items():
                _amend(self.findings[i], Counterexample(where, claimed, slope), is_luck)

    def _failures(self, there: Measurer, pending: list[int]) -> dict[int, tuple[float, float]]:
        """What is claimed and what is measured, for each formula that fails there."""
        try:
            numbers = self.claim.numbers(there)
        except (ArithmeticError, ValueError):
            slopes = {i: there.measure(i) for i in pending if self._has_no_value(i, there)}
            return {i: (nan, s.value) for i, s in slopes.items() if isinstance(s, Slope)}
        # A plain number is a claim about one point.
        pending = [i for i in pending if i in self.graphs or numbers[i] != self.findings[i].claimed]
        # In code, a use of .data would show as another graph than at the point itself.
        is_whole = not self.subject.is_code or there.outline == self.measurer.outline
        if is_whole and self.has_known_rules:  # so the engine can be trusted
            pending = [i for i in pending if not isclose(numbers[i], there.engine[i])]
        found = judge_all(there, self.claim, numbers)[0] if pending else []
        wrong = (i for i in pending if found[i].verdict is Verdict.WRONG)
        return {i: (numbers[i], found[i].measured) for i in wrong}

    def _has_no_value(self, i: int, there: Measurer) -> bool:
        """Whether the claim is outside its domain, and not merely too large for floats."""
        if self.subject.is_code or i not in self.graphs:  # code may take another branch there
            return False
        order = topological_order(self.graphs[i])
        move = {x: y - x.data for x, y in zip(self.inputs, there.point, strict=True)}
        try:
            if can_replay(order):
                Replay(order).along(move, 1)
        except UndefinedError:
            return True
        return False

    def _is_same_piece(self, there: Measurer, distance: _Distance) -> bool:
        if distance is _Distance.ANYWHERE:
            return False
        if self.subject.opaque:
            return distance is _Distance.NEAR
        return _piece(there) == _piece(self.measurer)


def _piece(measurer: Measurer) -> Sequence[object]:
    """What tells one smooth piece of a function from the next."""
    ties = [node.data for node in measurer.order if node.op is ops.equal]
    return [measurer.outline, sides_of_kinks(measurer.order), ties]


def _amend(finding: Finding, failure: Counterexample, is_luck: bool) -> None:
    negligible = ZERO * min(abs(finding.claimed) or 1, 1)  # far out, a right formula may underflow
    if is_luck and not isnan(failure.claimed):
        finding.verdict, sentence = Verdict.WRONG, _LUCKY
    elif finding.verdict is not Verdict.CORRECT:
        return
    elif isnan(failure.claimed):
        finding.verdict, sentence = Verdict.ONLY_HERE, _UNDEFINED
    elif abs(failure.claimed - failure.measured) > negligible:
        finding.verdict, sentence = Verdict.ONLY_HERE, _FALSE
    else:
        return
    where = listed([f"{pretty(name)} = {exact(x)}" for name, x in failure.point.items()], 6)
    claimed, slope = short(failure.claimed, 6), short(failure.measured, 6)
    finding.counterexample = failure
    finding.reason = tr(sentence, point=where, claimed=claimed, slope=slope)
