"""The quantities that an exercise asks for: each with its answer, and the ways to miss it."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from math import isclose

from autograd.exercises.faulty_rules import WrongKey
from autograd.exercises.mistakes import MISTAKES, Diagnosis, Mistake, wrong_answers
from autograd.exercises.problem import Problem, Unworded
from autograd.formula.typeset import Math, name, partial, row, text
from autograd.graph import find
from autograd.value import Value


class Question:
    """`name` is how a program or a table asks for it, and `math` how a sheet prints it."""

    size = 0.0  # what a gradient would be if none of its terms cancelled
    after_zeros = 0.0  # what the answer comes to if the answers before it are 0

    def __init__(self, name: str, math: Math, value: float) -> None:
        self.name, self.math, self.value = name, math, value

    @property
    def title(self) -> str:
        return text(self.math)

    def steering(self, frozen: Iterable[Mistake]) -> Iterator[Diagnosis]:
        """The wrong answers that the draw keeps apart."""
        return iter(())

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
                for where, value in mistake.answers.values(self.node):
                    yield Diagnosis(mistake.name, where, mistake.hint, value)


class Gradient(Question):
    """A derivative. A kind may add wrong answers of its own to `traps`, which steer the draw."""

    def __init__(self, f: Value, label: str, lr: float | None = None) -> None:
        self.problem = Unworded(f, find(f, label), lr)
        self.size, self.traps = self.problem.size, list[Diagnosis]()
        self._steering: list[Diagnosis] | None = None
        super().__init__(gradient_name(f.label, label), partial(f.label, label), self.problem.right)

    def steering(self, frozen: Iterable[Mistake]) -> Iterator[Diagnosis]:
        if self._steering is None:  # a new weight asks for them again
            self._steering = [*wrong_answers(self.problem, frozen), *self.traps]
        return iter(self._steering)

    def _wrong_answers(self) -> Iterator[Diagnosis]:
        yield from self.traps
        yield from wrong_answers(Problem(self.problem.f, self.problem.x, self.problem.lr), MISTAKES)


class NewWeight(Question):
    """A weight after one step of descent."""

    def __init__(self, gradient: Gradient, lr: float) -> None:
        self.gradient, self.lr, w = gradient, lr, gradient.problem.x
        self.old = self.after_zeros = w.data
        super().__init__(f"new {w.label}", self.heading(w.label), self.old - lr * gradient.value)

    @staticmethod
    def heading(label: str) -> Math:
        return row(("word", "new "), name(label))

    def _stepped(self, slips: Iterable[Diagnosis]) -> Iterator[Diagnosis]:
        return (slip._replace(value=self.old - self.lr * slip.value) for slip in slips)

    def steering(self, frozen: Iterable[Mistake]) -> Iterator[Diagnosis]:
        return self._stepped(self.gradient.steering(frozen))

    def _wrong_answers(self) -> Iterator[Diagnosis]:
        # The gradient was asked already, so a fault in the step itself is the likeliest.
        slips = self.gradient.slips
        yield from self._stepped(slip for slip in slips if slip.name == "ascent")
        yield Diagnosis(
            "rate left out",
            "The whole gradient was subtracted.",
            "How long is the step?",
            self.old - self.gradient.value,
        )
        yield from self._stepped(slip for slip in slips if slip.name != "ascent")


def gradient_name(top: str, bottom: str) -> str:
    return f"∂{top}/∂{bottom}"
