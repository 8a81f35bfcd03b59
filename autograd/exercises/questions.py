"""The quantities that an exercise asks for: each with its answer, and the ways to miss it."""

from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from itertools import starmap
from math import isclose

from autograd.exercises.mistakes.calculator import WrongKey
from autograd.exercises.mistakes.problem import Problem
from autograd.exercises.mistakes.table import MISTAKES, Diagnosis, Rule, outcomes, wrong_answers
from autograd.graph import find
from autograd.support.language import tr
from autograd.typeset.text import text
from autograd.typeset.tree import Math, Word, name, partial, row, tr_line
from autograd.value import Value

# The wrong answers that a draw keeps apart, by the mistake's rule and the place where it is made.
Steering = dict[tuple[str, Hashable], float]


class Question:
    """`name` is how a program or a table asks for it, and `math` how a sheet prints it."""

    size = 0.0  # what a gradient would be if none of its terms cancelled
    after_zeros = 0.0  # what the answer comes to if the answers before it are 0

    def __init__(self, name: str, math: Math, value: float) -> None:
        self.name, self.math, self.value = name, math, value

    @property
    def title(self) -> str:
        return text(self.math)

    def steering(self, rules: Iterable[Rule]) -> Steering:
        return {}

    def _wrong_answers(self) -> Iterator[Diagnosis]:
        return iter(())

    @cached_property
    def slips(self) -> list[Diagnosis]:
        """The wrong answers that marking can name, likeliest first."""
        return [s for s in self._wrong_answers() if not isclose(s.value, self.value, abs_tol=1e-14)]


class Quantity(Question):
    """A value of the forward pass."""

    def __init__(self, f: Value, label: str) -> None:
        self.node = find(f, label)
        super().__init__(label, name(label), self.node.data)

    def _wrong_answers(self) -> Iterator[Diagnosis]:
        for mistake in MISTAKES:
            if isinstance(mistake.answers, WrongKey):
                yield from starmap(mistake.diagnosis, mistake.answers.values(self.node))


class Gradient(Question):
    """A derivative. A kind may add wrong answers of its own to `traps`, which steer the draw."""

    def __init__(self, f: Value, label: str, lr: float | None = None) -> None:
        self.problem = Problem(f, find(f, label), lr)
        self.size, self.traps = self.problem.size, list[Diagnosis]()
        self._steering: Steering | None = None
        super().__init__(gradient_name(f.label, label), partial(f.label, label), self.problem.right)

    def steering(self, rules: Iterable[Rule]) -> Steering:
        if self._steering is None:  # a new weight asks for them again
            self._steering = {
                (rule.__name__, where): x
                for rule in rules
                for where, x in outcomes(self.problem, rule)
            }
            self._steering |= {(trap.id, i): trap.value for i, trap in enumerate(self.traps)}
        return self._steering

    def _wrong_answers(self) -> Iterator[Diagnosis]:
        yield from self.traps
        yield from wrong_answers(self.problem)


class NewWeight(Question):
    """A weight after one step of descent."""

    def __init__(self, gradient: Gradient, lr: float) -> None:
        self.gradient, self.lr, w = gradient, lr, gradient.problem.x
        self.old = self.after_zeros = w.data
        super().__init__(f"new {w.label}", self.heading(w.label), self.old - lr * gradient.value)

    @staticmethod
    def heading(label: str) -> Math:
        parts = tr_line("new {weight}", weight=name(label))
        return row(*(Word(part) if isinstance(part, str) else part for part in parts))

    def _stepped(self, slips: Iterable[Diagnosis]) -> Iterator[Diagnosis]:
        return (slip._replace(value=self.old - self.lr * slip.value) for slip in slips)

    def steering(self, rules: Iterable[Rule]) -> Steering:
        return {key: self.old - self.lr * x for key, x in self.gradient.steering(rules).items()}

    def _wrong_answers(self) -> Iterator[Diagnosis]:
        # The gradient was asked already, so a fault in the step itself is the likeliest.
        slips = self.gradient.slips
        yield from self._stepped(slip for slip in slips if slip.id == "ascent")
        yield Diagnosis(
            tr("rate left out"),
            tr("The whole gradient was subtracted."),
            tr("How long is the step?"),
            self.old - self.gradient.value,
            "rate_left_out",
        )
        yield from self._stepped(slip for slip in slips if slip.id != "ascent")


def gradient_name(top: str, bottom: str) -> str:
    return f"∂{top}/∂{bottom}"
