"""The quantities that an exercise asks for: each with its answer, and the ways to miss it."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import starmap
from math import isclose
from typing import Any

from autograd.exercises.mistakes.calculator import WrongKey
from autograd.exercises.mistakes.problem import Problem, backward_pass, sizes
from autograd.exercises.mistakes.table import (
    MISTAKES,
    Diagnosis,
    Rule,
    after_mistake,
    outcomes,
    pairs_of_mistakes,
    second_mistakes,
    wrong_answers,
)
from autograd.graph import find
from autograd.support.language import tr
from autograd.typeset.text import text
from autograd.typeset.tree import Math, Number, in_a_row, name, partial, row, tr_line
from autograd.value import Value

# The wrong answers that a draw keeps apart, by the mistake's rule and the place where it is made.
Steering = Iterator[tuple[tuple[str, Hashable], float]]


class Question:
    """`name` is how a program or a table asks for it, and `math` how a sheet prints it."""

    after_zeros = 0.0  # what the answer comes to if the answers before it are 0

    def __init__(self, name: str, math: Math, value: float) -> None:
        self.name, self.math, self.value = name, math, value
        self.traps = list[Diagnosis]()  # wrong answers that only its own kind of exercise knows

    @property
    def size(self) -> float:
        """What a gradient would be if none of its terms cancelled."""
        return 0.0

    @property
    def title(self) -> str:
        return text(self.math)

    @property
    def answer(self) -> Any:
        """As a student would type it."""
        return self.value

    @property
    def solved(self) -> Math:
        return row(self.math, "=", Number(self.value))

    def steering(self, rules: Iterable[Rule]) -> Steering:
        return iter(())

    def _wrong_answers(self) -> Iterator[Diagnosis]:
        return iter(self.traps)

    @cached_property
    def slips(self) -> list[Diagnosis]:
        """The wrong answers that marking can name, likeliest first."""
        return [s for s in self._wrong_answers() if not isclose(s.value, self.value, abs_tol=1e-14)]

    def slips_after(self, work: Mapping[str, float], made: Collection[str]) -> Iterator[Diagnosis]:
        """The wrong answers of someone with these earlier answers, and these mistakes by `id`."""
        return iter(())

    def double_slips(self, work: Mapping[str, float]) -> Iterator[tuple[Diagnosis, Diagnosis]]:
        """Two mistakes in this one answer. The second holds the number that they give."""
        return iter(())


class Quantity(Question):
    """A value of the forward pass."""

    def __init__(self, node: Value) -> None:
        self.node = node
        super().__init__(node.label, name(node.label), node.data)

    def _wrong_answers(self) -> Iterator[Diagnosis]:
        for mistake in MISTAKES:
            if isinstance(mistake.answers, WrongKey):
                yield from starmap(mistake.diagnosis, mistake.answers.values(self.node))


class Gradient(Question):
    """A derivative. Its `traps` steer the draw too."""

    def __init__(self, f: Value, x: Value | str, lr: float | None = None) -> None:
        # Most draws are thrown away at their first question, so nothing is worked out yet.
        self._f, self._x, self._lr = f, find(f, x), lr
        self.name, self.traps = gradient_name(f.label, self._x.label), list[Diagnosis]()

    @cached_property
    def problem(self) -> Problem:
        return Problem(self._f, self._x, self._lr)

    @cached_property
    def math(self) -> Math:  # type: ignore[override]
        return partial(self._f.label, self._x.label)

    @cached_property
    def value(self) -> float:  # type: ignore[override]
        return backward_pass(self._f).gradients.get(self._x, 0.0)

    @property
    def size(self) -> float:
        found = (whole := backward_pass(self._f)).sizes
        if whole.has_softmax and self.problem.has_softmax:  # whose parts nobody works out by hand
            found = sizes(self.problem.order, self.problem.named_edges)
        return found.get(self._x, 0.0)

    def steering(self, rules: Iterable[Rule]) -> Steering:
        for i, trap in enumerate(self.traps):
            yield (trap.id, i), trap.value
        for rule in rules:
            for where, x in outcomes(self.problem, rule):
                yield (rule.__name__, where), x

    def _wrong_answers(self) -> Iterator[Diagnosis]:
        yield from self.traps
        yield from wrong_answers(self.problem)

    def _going_on_from(self, work: Mapping[str, float]) -> Problem:
        names = {n: gradient_name(self.problem.f.label, n.label) for n in self.problem.nodes}
        return self.problem.holding({n: work[name] for n, name in names.items() if name in work})

    def slips_after(self, work: Mapping[str, float], made: Collection[str]) -> Iterator[Diagnosis]:
        problem = self._going_on_from(work)
        repeated = [x for m in MISTAKES if m.id in made for x in after_mistake(problem, m)]
        yield from (again for again, _ in repeated)
        for later in (problem, *(later for _, later in repeated)):
            yield from second_mistakes(later)

    def double_slips(self, work: Mapping[str, float]) -> Iterator[tuple[Diagnosis, Diagnosis]]:
        return pairs_of_mistakes(self._going_on_from(work))


class NewWeight(Question):
    """A weight after one step of descent."""

    def __init__(self, gradient: Gradient, lr: float) -> None:
        self.gradient, self.lr, w = gradient, lr, gradient.problem.x
        self.old = self.after_zeros = w.data
        super().__init__(f"new {w.label}", self.heading(w.label), self.old - lr * gradient.value)

    @staticmethod
    def heading(label: str) -> Math:
        return in_a_row(tr_line("new {weight}", weight=name(label)))

    def _stepped(self, slips: Iterable[Diagnosis]) -> Iterator[Diagnosis]:
        return (slip._replace(value=self.old - self.lr * slip.value) for slip in slips)

    def steering(self, rules: Iterable[Rule]) -> Steering:
        return ((key, self.old - self.lr * x) for key, x in self.gradient.steering(rules))

    def _wrong_answers(self) -> Iterator[Diagnosis]:
        # The gradient was asked already, so a fault in the step itself is the likeliest.
        slips = self.gradient.slips
        yield from self._stepped(slip for slip in slips if slip.id == "ascent")
        yield self._without_rate(self.gradient.value)
        yield from self._stepped(slip for slip in slips if slip.id != "ascent")

    def _without_rate(self, gradient: float) -> Diagnosis:
        return Diagnosis(
            tr("rate left out"),
            tr("The whole gradient was subtracted."),
            tr("How long is the step?"),
            self.old - gradient,
            "rate_left_out",
        )

    def _uphill(self, gradient: float) -> Iterator[Diagnosis]:
        ascents = (slip for slip in self.gradient.slips if slip.id == "ascent")
        return self._stepped(slip._replace(value=-gradient) for slip in ascents)

    def slips_after(self, work: Mapping[str, float], made: Collection[str]) -> Iterator[Diagnosis]:
        gradient = work.get(self.gradient.name, self.gradient.value)
        yield from self._uphill(gradient)
        yield self._without_rate(gradient)

    def double_slips(self, work: Mapping[str, float]) -> Iterator[tuple[Diagnosis, Diagnosis]]:
        gradient = work.get(self.gradient.name, self.gradient.value)
        return ((ascent, self._without_rate(-gradient)) for ascent in self._uphill(gradient))


def gradient_name(top: str, bottom: str) -> str:
    return f"∂{top}/∂{bottom}"
