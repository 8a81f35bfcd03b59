"""What an answer should be, given the student's own earlier ones, and how far rounding can move it.

A slip may lie in a step that the sheet does not ask for. So each unasked step behind a wrong answer
is solved for the number that would give that answer, and the later answers are tried with it.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import reduce
from itertools import cycle, islice, product
from math import floor, inf, isclose, isfinite, log10
from operator import attrgetter
from random import Random
from typing import NamedTuple

from autograd import ops
from autograd.derivatives import sweep
from autograd.exercises.marking.answers import TOLERANCE, agrees
from autograd.exercises.marking.working import Route
from autograd.graph import fold, region
from autograd.support.notation import rounded
from autograd.value import Value

MOST_DOUBT = 0.25  # an unasked step that an answer fixes less closely than this explains nothing
MOST_ITERATIONS = 12  # of Newton's method
NEAR = 0.01  # further off than this, an answer must be reached by real working to three digits
MOST_TERMS = 8  # of a sum or a product, that are put in another order
FEWEST_WORKINGS, WORKINGS = 16, 160  # how many of those are tried: the rest only if one came near
SPARE = 0.003  # of a result, for the workings that were not tried


class Estimate(NamedTuple):
    """A number, and how far from it someone may land who rounds every step to three digits."""

    value: float
    radius: float

    def admits(self, answer: float) -> bool:
        return abs(answer - self.value) <= max(self.radius, TOLERANCE * abs(self.value))


Work = Mapping[str, Estimate]  # a student's answers, by name
Held = dict[Value, Estimate]  # the numbers that they had at some steps of a route


def rounding(x: float) -> float:
    """The most that rounding to three digits moves a number of this size."""
    return 0.5 * 10.0 ** (floor(log10(abs(x))) - 2) if x and isfinite(x) else 0.0


def expected(route: Route, name: str, work: Work, slip: Held | None = None) -> Iterator[Estimate]:
    """The answer that follows from the work along this route, if it has a value there."""
    with suppress(ArithmeticError):
        yield _estimate(route[name].node, _held(route, work) | (slip or {}))[0]


def leads_to(route: Route, name: str, work: Work, answer: float, widest: float = inf) -> bool:
    """Whether working to three digits or more along this route gives the answer."""
    try:
        (value, radius), slopes = _estimate(route[name].node, _held(route, work))
    except ArithmeticError:
        return False
    if not Estimate(value, min(radius, widest)).admits(answer):
        return False
    if agrees(answer, value, NEAR):
        return True
    towards, nearest = {step: slope * (answer - value) for step, slope in slopes.items()}, inf
    for tried, found in enumerate(workings(route, [name], work, WORKINGS, towards), 1):
        if (gap := abs(answer - found[name])) <= leeway(found[name]):
            return True
        nearest = min(nearest, gap)
        if tried >= FEWEST_WORKINGS and nearest > max(NEAR * abs(answer), radius / 3):
            break
    return False


def leeway(result: float) -> float:
    """How far from the result of a working an answer may be, and still be that result."""
    return max(rounding(result), SPARE * abs(result))


def workings(
    route: Route,
    names: Sequence[str],
    work: Work,
    n: int,
    towards: Mapping[Value, float] | None = None,
) -> Iterator[dict[str, float]]:
    """The results of n people, who each round some steps, and add and multiply in their own order.

    They leave gaps within the radius of `expected`: one rounded 1 + e⁻ᵘ can move a result by 9%,
    and yet no rounding moves it by 5%. Few people round the same way at every step, so to meet
    those, some try each step several times, and keep the result that goes furthest `towards`.
    """
    held, rng = _held(route, work), Random(0)
    targets = {name: route[name].node for name in names}
    steps = sorted({x for y in targets.values() for x in region(y, held)}, key=attrgetter("birth"))
    given = dict.fromkeys(x for y in steps for x in y.parents if x in held or not x.parents)
    terms = {node: _terms(node, held) for node in steps}

    for often, tries in islice(cycle(product([1.0, 0.5, 0.9, 0.25], [1, 1, 2, 4])), n):
        working = _Working(rng, often, tries if towards else 1, towards or {}, terms)
        for node in given:
            working.start(node, held.get(node, Estimate(node.data, 0.0)))
        with suppress(ArithmeticError):
            fold(steps, working.step, working.numbers)
            yield {name: working.unrounded[node] for name, node in targets.items()}


@dataclass
class _Working:
    """One person's steps. They round each with the probability `often`."""

    rng: Random
    often: float
    tries: int
    towards: Mapping[Value, float]
    terms: Mapping[Value, list[Value | float]]
    numbers: dict[Value, float] = field(default_factory=dict)
    unrounded: dict[Value, float] = field(default_factory=dict)

    def start(self, node: Value, written: Estimate) -> None:
        x, radius = written
        has_more_digits = radius and self.rng.random() < 0.5
        self.numbers[node] = x + self.rng.uniform(-radius, radius) if has_more_digits else x

    def step(self, node: Value, operands: list[float]) -> float:
        tried = [(self._written(y := self._result(node, operands)), y) for _ in range(self.tries)]
        y, self.unrounded[node] = max(tried) if self.towards.get(node, 0) > 0 else min(tried)
        return y

    def _result(self, node: Value, operands: list[float]) -> float:
        op, write = node.op, self._written
        assert op
        if len(terms := self.terms[node]) > 2 and self.rng.random() < 0.5:
            operands = [self.numbers[x] if isinstance(x, Value) else x for x in terms]
            self.rng.shuffle(operands)
            return op.value(reduce(lambda a, b: write(op.value(a, b)), operands[1:]), operands[0])
        y: float = op(*operands)
        return 1 / write(1 + write(1 / y - 1)) if op is ops.sigmoid and y else y

    def _written(self, x: float) -> float:
        if (chance := self.rng.random()) > self.often:
            return x
        nudged = x * (1 + 1e-9 * (self.rng.random() - 0.5))  # a final 5 goes either way
        return rounded(nudged, 3 if self.often == 1 or chance < 0.75 * self.often else 4)


def _terms(step: Value, held: Held) -> list[Value | float]:
    """All the terms of a long sum, or all the factors of a long product."""
    found: list[Value | float] = []
    pending = [*step.operands] if step.op in (ops.add, ops.mul) else []
    while pending and len(found) < MOST_TERMS:
        x = pending.pop()
        if isinstance(x, Value) and x not in held and x.op in (step.op, ops.identity):
            pending += x.operands
        else:
            found.append(x)
    return found + pending


def slips_behind(route: Route, wrong: str, work: Work, name: str) -> Iterator[Held]:
    """Each unasked step that `wrong` shares with the next answer, and what `wrong` makes it."""
    held = _held(route, work)
    shared = _behind(route[name].node, held)
    for step in _behind(route[wrong].node, held):
        if step in shared:
            with suppress(ArithmeticError):
                yield from ({step: x} for x in _solve(step, route[wrong].node, held))


def _held(route: Route, work: Work) -> dict[Value, Estimate]:
    return {route[name].node: answer for name, answer in work.items() if name in route}


def _behind(target: Value, held: Held) -> dict[Value, None]:
    """The steps and given numbers between the student's answers and the target, in order."""
    parents = (parent for node in region(target, held) for parent in node.parents)
    return dict.fromkeys(parent for parent in parents if parent not in held)


def _estimate(target: Value, held: Held) -> tuple[Estimate, dict[Value, float]]:
    """The target worked out from the held numbers, and its derivative by each step on the way.

    Each step's rounding reaches the target multiplied by that derivative, so the radius is one
    more backward pass.
    """
    steps = region(target, held)
    given = {
        x: held.get(x, Estimate(x.data, 0.0))
        for y in steps
        for x in y.parents
        if x in held or not x.parents
    }
    radii = {x: start.radius for x, start in given.items()}
    inexact = {x for x, radius in radii.items() if radius}

    def redo(node: Value, operands: list[Value | float]) -> Value:
        assert node.op
        copy: Value = node.op(*operands)
        is_short = isclose(copy.data, rounded(copy.data, 3), rel_tol=1e-12)
        if not is_short or not inexact.isdisjoint(node.parents):
            inexact.add(node)
        is_copied = any(abs(copy.data) == abs(parent.data) for parent in copy.parents)
        radii[node] = _rounding_in(copy) if node in inexact and not is_copied else 0.0
        return copy

    copies = fold(steps, redo, {x: Value(start.value) for x, start in given.items()})
    found = sweep(list(copies.values()))
    slopes = {node: found.get(copy, 0.0) for node, copy in copies.items()}
    value, radius = copies[target].data, sum(abs(slopes[n]) * radii[n] for n in copies)
    if not isfinite(value + radius):
        raise OverflowError("This work leads to no finite answer.")
    # Someone who multiplies in another order rounds other numbers, so there is a little to spare.
    return Estimate(value, radius + (TOLERANCE / 2 * abs(value) if radius else 0.0)), slopes


def _rounding_in(step: Value) -> float:
    y = step.data
    if step.op is ops.sigmoid and y:  # by hand it is three steps: e⁻ᵘ, 1 + e⁻ᵘ, and 1 over that
        return y * y * (rounding(1 / y - 1) + rounding(1 / y)) + rounding(y)
    return rounding(y)


def _solve(step: Value, wrong: Value, held: Held) -> Iterator[Estimate]:
    """The numbers for `step` that give the wrong answer, by Newton's method from each side of 0."""
    answer = held[wrong]
    usual = _estimate(step, held)[0].value if step.parents else step.data
    longest = max(abs(usual), 1.0)  # a long stride would overshoot a sigmoid's bend
    for x in (usual, -usual):
        with suppress(ArithmeticError):
            for _ in range(MOST_ITERATIONS):
                found, slopes = _estimate(wrong, held | {step: Estimate(x, 0.0)})
                stride = (answer.value - found.value) / slopes[step]
                doubt = (found.radius / 2 + answer.radius) / abs(slopes[step])
                x += max(-longest, min(stride, longest))
                if abs(stride) <= doubt / 10:
                    if doubt <= MOST_DOUBT * max(abs(x), abs(usual), 0.1):
                        yield Estimate(x, doubt)
                    break
                longest = max(longest, abs(x) / 2)
