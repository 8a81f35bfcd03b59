"""`exercise`: numbers are redrawn until no mistake can pass for the answer, or for another."""

from collections.abc import Iterable, Mapping
from functools import partial
from html import escape
from itertools import combinations
from math import isclose
from random import Random
from typing import Any

from autograd.exercises.answers import plain_name
from autograd.exercises.feedback import MOST_CANCELLED, Feedback, mark
from autograd.exercises.kinds import KINDS, Draft, from_formula
from autograd.exercises.mistakes import CHAIN_RULE
from autograd.exercises.questions import Question
from autograd.formula.tokens import FormulaError
from autograd.graph import rerun
from autograd.render import Picture, Steps, steps
from autograd.render.boxes import blank
from autograd.support.notation import exact
from autograd.value import topological_order

APART = 0.02  # answers this far apart stay apart when rounded to three digits
SMALLEST, LARGEST = 1e-3, 1e4  # what suits a pocket calculator
TRIES = 2000
TRIES_FOR_A_FORMULA = 120  # halfway, only the right answer still has to stand apart


class Exercise:
    """`solution` maps each asked name to its number, and `check` marks a student's answers."""

    def __init__(self, kind: str, seed: int, draft: Draft, questions: list[Question]) -> None:
        self.kind, self.seed, self.questions = kind, seed, questions
        self.prompt, self.f = draft.prompt, draft.f
        self.function, self.point, self._lr = draft.function, draft.point, draft.lr
        self.given = {n.label: n.data for n in topological_order(self.f) if not n.parents}
        self._words = draft.words
        self.solution = {question.name: question.value for question in questions}

    def name_of(self, heading: str) -> str | None:
        """The question meant by a name in any spelling, such as dl/dw1, or by its number."""
        if heading in self.solution:
            return heading
        for i, name in enumerate(self.solution, 1):
            if plain_name(heading) in (plain_name(name), f"{i}", f"q{i}", f"{i}{plain_name(name)}"):
                return name
        return None

    def check(self, answers: Any) -> Feedback:
        """Mark answers given as a dictionary by name, or as a list in the order asked."""
        asked = ", ".join(self.solution)
        if isinstance(answers, set):
            raise TypeError("A set has no order. Put the answers in square brackets: [a, b].")
        if not isinstance(answers, Mapping):
            listed = (
                list(answers)
                if isinstance(answers, Iterable) and not isinstance(answers, str)
                else [answers]
            )
            if len(listed) != len(self.solution):
                raise ValueError(
                    f"Give {len(self.solution)} answers in this order, or a dictionary: {asked}."
                )
            answers = dict(zip(self.solution, listed, strict=True))
        if unknown := [name for name in answers if not self.name_of(str(name))]:
            raise ValueError(f"This exercise does not ask for {unknown[0]}. It asks for {asked}.")
        return mark(
            self.questions,
            {str(self.name_of(str(k))): v for k, v in answers.items()},
            self._words | self.given,
        )

    def picture(self) -> Picture:
        """The graph, left blank to be filled in."""
        return blank(self.f)

    def steps(self) -> Steps:
        """The worked solution."""
        return steps(self.f, lr=self._lr)

    def _lines(self) -> list[str]:
        return [
            *self.prompt,
            f"Find {', '.join(q.title for q in self.questions)}, to three significant digits.",
        ]

    def __repr__(self) -> str:
        return "\n".join(self._lines())

    def _repr_html_(self) -> str:
        return "".join(f"<p>{escape(line)}</p>" for line in self._lines()).replace(
            " = ", "&nbsp;=&nbsp;"
        )


def exercise(kind: str, seed: int = 0, **fixed: float) -> Exercise:
    """A question of one of the kinds, or on a formula of your own. Each seed gives another.

    The kinds are chain, paths, gradient, jacobian, neuron, network, softmax, update and bug. In
    a formula, a letter is drawn at random unless you fix it, as in `exercise("(a - x)^3", a=5)`.

    >>> question = exercise("chain", seed=1)
    >>> question.check(question.solution).correct
    True
    """
    kind = str(kind).strip()
    own = kind.lower() not in KINDS
    if own and (
        kind.isalpha() or kind.isdecimal() or not kind or KINDS.keys() & kind.lower().split()
    ):
        raise ValueError(
            f"There is no kind {kind!r}. Choose from {', '.join(KINDS)}, or give a formula."
        )
    if fixed and not own:
        raise ValueError(f"The {kind} kind draws its own numbers. Fix numbers only in a formula.")
    kind = (
        "".join(f"{name} = {exact(x)}; " for name, x in fixed.items()) + kind
        if own
        else kind.lower()
    )
    make, tries = (
        (partial(from_formula, kind), TRIES_FOR_A_FORMULA) if own else (KINDS[kind], TRIES)
    )
    rng = Random(f"{'' if own else kind} {int(seed)}")
    fault: Exception | None = None
    for attempt in range(tries):
        try:
            draft = make(rng)
            if questions := _fair_questions(draft, strict=attempt < tries // 2):
                return Exercise(kind, seed, draft, questions)
            fault = ValueError(
                "At these numbers a common mistake gives the right answer, or nearly. Fix fewer "
                "of them, or change the formula's constants."
            )
        except (FormulaError, ArithmeticError) as error:  # undefined at this draw, or misspelt
            fault = fault or error
    assert fault
    raise fault


def _fair_questions(draft: Draft, strict: bool) -> list[Question] | None:
    questions = draft.ask(draft.f)
    if strict and not all(SMALLEST <= abs(q.value) <= LARGEST for q in questions):
        return None
    if strict and any(q.size > MOST_CANCELLED * abs(q.value) for q in questions):
        return None
    clashes = [_clashes(question, draft, strict) for question in questions]
    if any(not isclose(a, b, rel_tol=1e-9) for found in clashes for a, b in found.values()):
        return None

    # Answers that still agree at other numbers are the same thing, and no redraw will part them.
    leaves = [n for n in topological_order(draft.f) if not n.parents]
    moved = rerun(
        draft.f, {n: n.data * (1 + 0.011 * (i + 1) ** 0.5) + 0.003 for i, n in enumerate(leaves)}
    )
    for question, found, twin in zip(questions, clashes, draft.ask(moved[draft.f]), strict=True):
        there = _answers(twin)
        if not all(
            isclose(there.get(a, 0), there.get(b, 0), rel_tol=1e-9, abs_tol=1e-14) for a, b in found
        ):
            return None
        question.slips = [
            s for s in question.slips if not isclose(s.value, question.value, abs_tol=1e-14)
        ]
    return questions


_Key = tuple[str, str]


def _answers(question: Question) -> dict[_Key, float]:
    return {("", ""): question.value} | {(s.name, s.where): s.value for s in question.slips}


def _clashes(
    question: Question, draft: Draft, strict: bool
) -> dict[tuple[_Key, _Key], tuple[float, float]]:
    """The pairs of answers too close to tell apart."""
    # In a network the chain rule's slips only say less exactly what the network's own ones say.
    in_network = any(node.role == "parameter" for node in topological_order(draft.f))
    vague = {mistake.name for mistake in CHAIN_RULE} if in_network else set()
    return {
        (a, b): (x, y)
        for (a, x), (b, y) in combinations(_answers(question).items(), 2)
        if isclose(x, y, rel_tol=APART, abs_tol=1e-14)
        and (a == ("", "") or (strict and a[0] != b[0] and vague.isdisjoint((a[0], b[0]))))
    }
