"""Questions whose answer is a formula. It is right if it equals the derivative on every example."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from math import isclose, nan
from typing import Any, NamedTuple

from autograd.derivatives import gradients_of
from autograd.exercises.marking.answers import is_blank
from autograd.exercises.marking.marker import Mark, unreadable
from autograd.exercises.mistakes.matrices import matrix_mistakes
from autograd.exercises.mistakes.problem import Problem, called_in_letters
from autograd.exercises.mistakes.table import Diagnosis, wrong_answers
from autograd.exercises.questions import NewWeight, Question, gradient_name
from autograd.formula.algebra import expressions as algebra
from autograd.formula.algebra.derivative import Answers
from autograd.formula.algebra.expressions import Letter
from autograd.formula.claimed import ClaimedFormula, known_at, size_of, without_label
from autograd.formula.expansion import numbers_in
from autograd.formula.in_letters import Example, class_targets, examples
from autograd.formula.read.tokens import FormulaError
from autograd.formula.shapes import shape_of
from autograd.graph import is_on_a_kink
from autograd.support.language import tr
from autograd.support.matrices import Rows, agree
from autograd.typeset.text import text
from autograd.typeset.tree import Math, partial, row
from autograd.value import Value, topological_order

EXAMPLES = 6
RATE, ANY_RATE = "η", 0.37  # the learning rate's letter, and its number in the examples
TOLERANCE = 1e-6


class Case(NamedTuple):
    """An example, with all that an answer may use."""

    example: Example
    known: dict[str, Any]


def cases_of(formula: str, root: Value) -> list[Case]:
    """Examples of the formula's graph in letters, at the sizes that the sheet gives."""
    drawn = examples(root, keep_sizes=True, one_hot=class_targets(root))
    smooth = (
        x for x in drawn if not any(map(is_on_a_kink, topological_order(x.entries[root][0][0])))
    )
    kept = list(islice(smooth, EXAMPLES))
    if not kept:
        raise ValueError(tr("No point was found at which this formula has a value. Give one."))
    constants = {RATE: ANY_RATE} | Answers(root).counts_in(kept[0])  # all have the same sizes
    return [Case(x, constants | known_at(formula, x.point(root))) for x in kept]


class FormulaQuestion(Question):
    """∂f/∂x as a formula, for two nodes of a graph in letters."""

    lr: float | None = None

    def __init__(self, f: Value, x: Value, cases: Sequence[Case]) -> None:
        super().__init__(gradient_name(f.label, x.label), partial(f.label, x.label), nan)
        self.f, self.x, self.cases = f, x, cases

    @cached_property
    def formula(self) -> Math:
        """The answer, in the sheet's own names alone."""
        answers = Answers(self.f)
        if (form := self._form(answers)) is None:
            return answers.by(self.x)[0]
        return answers.written(form)

    def _form(self, answers: Answers) -> algebra.Expression | None:
        form = None if answers.is_plain else answers.form(self.x)
        if form is not None:
            form = answers.opened(form)
            for target in class_targets(self.f):
                form = answers.for_one_hot(form, target)
        return form

    @property
    def answer(self) -> str:
        return text(self.formula)

    @property
    def solved(self) -> Math:
        return row(self.math, "=", self.formula)

    def right(self, case: Case) -> Rows:
        gradients = gradients_of(case.example.entries[self.f][0][0])
        return [[gradients.get(x, 0.0) for x in xs] for xs in case.example.entries[self.x]]

    def mark(self, answer: Any) -> Mark:
        if is_blank(answer):
            return Mark(self, "missing")
        typed = without_label(str(answer).strip().removeprefix("'"))[0]
        try:
            if all(agree(self._claimed(typed, c), self.right(c), TOLERANCE) for c in self.cases):
                return Mark(self, "correct", typed=typed)
            problem = self._advice(typed)
        except FormulaError as error:
            problem = error.problem
            if error.missing:
                problem = tr("The sheet has no {name}. Use its own letters.", name=error.missing)
            if not (error.mismatch or error.undefined):
                return unreadable(self, answer, problem)._replace(typed=typed)
        if all_made := self._matrix_mistakes(typed):
            return Mark(self, "wrong", None, all_made, typed=typed, together=len(all_made) > 1)
        return Mark(self, "wrong", None, self._mistakes(typed), problem, typed=typed)

    def _claim(self, typed: str, case: Case) -> ClaimedFormula:
        return ClaimedFormula(typed, case.known, size_of(case.example.entries[self.x]))

    def _claimed(self, typed: str, case: Case) -> Rows:
        return numbers_in(self._claim(typed, case).entries())

    def _advice(self, typed: str) -> str:
        first, *others = (self._claimed(typed, case) for case in self.cases)
        if others and all(other == first for other in others):
            return tr("This is a number. The answer is a formula, which holds at every point.")
        if agree([[-x for x in xs] for xs in first], self.right(self.cases[0]), TOLERANCE):
            return tr("The size is right, but not the sign. Look for a lost minus.")
        return tr("Not yet. Go through the chain rule one factor at a time.")

    def _matrix_mistakes(self, typed: str) -> tuple[Diagnosis, ...]:
        case = self.cases[0]
        if not any(shape_of(node).rank for node in case.example.entries):
            return ()
        return tuple(matrix_mistakes(self._claim(typed, case), self.right(case)))

    def _mistakes(self, typed: str) -> tuple[Diagnosis, ...]:
        """Those that give this formula on two examples, since one may do so by chance."""
        with suppress(ValueError):
            first, *others = (list(self._slips(typed, case)) for case in self.cases[:2])
            lasting = [
                slip
                for slip in first
                if all(any(slip[:2] == other[:2] for other in each) for each in others)
            ]
            return tuple({slip.id: slip for slip in reversed(lasting)}.values())[::-1]
        return ()

    def _slips(self, typed: str, case: Case) -> Iterator[Diagnosis]:
        """The mistakes that would give its worst entry, as they are named for numbers."""
        entries = case.example.entries
        pairs = zip(entries[self.x], self._claimed(typed, case), self.right(case), strict=True)
        cells = (cell for rows in pairs for cell in zip(*rows, strict=True))
        x, claimed, _ = max(cells, key=lambda cell: abs(cell[1] - cell[2]))
        problem = Problem(entries[self.f][0][0], x, self.lr, called_in_letters(entries, self.f))
        for slip in sorted(wrong_answers(problem), key=lambda slip: slip.id != "ascent"):
            if isclose(self._from_gradient(slip.value, x), claimed, rel_tol=TOLERANCE):
                yield slip

    def _from_gradient(self, gradient: float, x: Value) -> float:
        return gradient


class NewWeightFormula(FormulaQuestion):
    """A weight after one step of descent."""

    lr = ANY_RATE

    def __init__(self, f: Value, x: Value, cases: Sequence[Case]) -> None:
        super().__init__(f, x, cases)
        self.name, self.math = f"new {x.label}", NewWeight.heading(x.label)

    def _form(self, answers: Answers) -> algebra.Expression:
        gradient = super()._form(answers)
        assert gradient is not None
        step = algebra.multiply(algebra.alone(Letter(RATE)), gradient)
        return algebra.add([answers.gradients.expressions.of(self.x), algebra.scale(step, -1)])

    def right(self, case: Case) -> Rows:
        pairs = zip(super().right(case), case.example.entries[self.x], strict=True)
        return [list(map(self._from_gradient, *pair)) for pair in pairs]

    def _from_gradient(self, gradient: float, x: Value) -> float:
        return x.data - ANY_RATE * gradient
