"""What an answer should be, given the student's own earlier ones, and how far rounding can move it.

A slip may lie in a step that the sheet does not ask for. So each unasked step behind a wrong answer
is solved for the number that would give that answer, and the later answers are tried with it.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from math import floor, inf, isclose, isfinite, log10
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
WORKINGS = 40  # how many of those are tried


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
    """Whether working to three digits along this route gives the answer."""
    for value, radius in expected(route, name, work):
        if Estimate(value, min(radius, widest)).admits(answer):
            return agrees(answer, value, NEAR) or reach(route, name, work).admits(answer)
    return False


def reach(route: Route, name: str, work: Work) -> Estimate:
    """The span of the results of people who each round some of the steps to three digits.

    It is narrower than the radius of `expected`, where every step is as unlucky as can be.
    """
    held, target, rng = _held(route, work), route[name].node, Random(0)
    steps = region(target, held)
    given = dict.fromkeys(x for y in steps for x in y.parents if x in held or not x.parents)

    def start(node: Value) -> float:
        x, radius = held.get(node, Estimate(node.data, 0.0))
        is_rounded = abs(x - node.data) <= radius
        return rng.choice([x, node.data] if is_rounded else [x - radius, x, x + radius])

    def working(often: float) -> float:
        def written(x: float) -> float:
            nudged = x * rng.choice([1 - 1e-9, 1 + 1e-9])  # a final 5 goes either way
            return rounded(nudged, 3) if rng.random() < often else x

        def redo(node: Value, operands: list[float]) -> float:
            assert node.op
            y = node.op(*operands)
            if node.op is ops.sigmoid and y:
                y = 1 / written(1 + written(1 / y - 1))
            return written(y)

        return fold(steps, redo, {x: start(x) for x in given})[target]

    results = []
    for often in (0.0, 1.0, *[0.5, 0.8, 1.0] * (WORKINGS // 3)):
        with suppress(ArithmeticError):
            results.append(working(often))
    low, high = min(results, default=inf), max(results, default=inf)
    return Estimate((low + high) / 2, (high - low) / 2 + TOLERANCE * abs(low + high) / 2)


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
