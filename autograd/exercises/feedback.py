"""Marking: the first wrong quantity is explained, and work that follows from it is credited."""

from collections.abc import Mapping
from math import isclose
from typing import Any, NamedTuple

from autograd.exercises.answers import agrees, read_answer
from autograd.exercises.mistakes import Diagnosis, matching
from autograd.exercises.questions import Question
from autograd.formula.tokens import FormulaError
from autograd.support.notation import short
from autograd.support.text_table import ShownAsTable, Table

MOST_CANCELLED = 3  # how many times its own size a gradient's terms may come to
ROUNDED_TWICE = 1.4  # two roundings in a row are off by about √2 times as much as one


class Mark(NamedTuple):
    question: Question
    status: str  # "correct", "follows", "wrong", "missing" or "unreadable"
    answer: float | None = None
    mistakes: tuple[Diagnosis, ...] = ()
    problem: str = ""  # why an answer is unreadable

    @property
    def comment(self) -> str:
        if self.status == "wrong":
            if self.mistakes:
                return "\nOr: ".join(map(repr, self.mistakes))
            if isclose(self.answer or 0, self.question.value, rel_tol=0.05):
                return "This is close. Keep at least three significant digits at every step."
            return "This is no common mistake. Check the arithmetic, and use radians and ln."
        return {
            "follows": "This follows from your earlier answer.",
            "missing": "No answer yet.",
        }.get(self.status, self.problem)


class Feedback(ShownAsTable):
    def __init__(self, marks: list[Mark]) -> None:
        self.marks = marks
        self.first_wrong = next((mark for mark in marks if mark.status != "correct"), None)
        self.correct = self.first_wrong is None
        self.credited = sum(mark.status in ("correct", "follows") for mark in marks)

    def __bool__(self) -> bool:
        return self.correct

    def table(self) -> Table:
        rows = [
            [m.question.title, "" if m.answer is None else short(m.answer, 4), m.status]
            for m in self.marks
        ]
        first = self.first_wrong
        advice = f"Start at {first.question.title}. {first.comment}" if first else "All correct."
        return Table(
            ["quantity", "your answer", "mark"],
            rows,
            f"{self.credited} of {len(self.marks)}",
            advice,
        )


def mark(
    questions: list[Question], answers: Mapping[str, Any], given: Mapping[str, float]
) -> Feedback:
    marks: list[Mark] = []
    work: dict[str, float] = {}
    for question in questions:
        answer = answers.get(question.name)
        if answer is None or answer is ... or str(answer).strip() == "":
            marks.append(Mark(question, "missing"))
            continue
        try:
            number = read_answer(answer, {**given, **work})
        except (ValueError, TypeError) as error:
            problem = error.problem if isinstance(error, FormulaError) else str(error)
            if word := getattr(error, "missing", ""):
                problem = f"{word} is not a number, nor a quantity that is known by now."
            marks.append(
                Mark(question, "unreadable", problem=f"Cannot read {answer!r:.40}. {problem}")
            )
            continue
        marks.append(_mark(question, number, work, any(m.status == "wrong" for m in marks)))
        work[question.name] = number
    return Feedback(marks)


def _mark(question: Question, answer: float, work: Mapping[str, float], astray: bool) -> Mark:
    if agrees(answer, question.value):
        return Mark(question, "correct", answer)
    mistakes = tuple(matching(question.slips, answer))
    try:
        sound = question.follows(work)
    except ArithmeticError:
        sound = []
    if astray and any(agrees(answer, x, 0 if mistakes else question.size) for x in sound):
        return Mark(question, "follows", answer)
    # Someone who works to three digits throughout ends a little further off.
    size = min(
        max(question.size, ROUNDED_TWICE * abs(question.value)),
        MOST_CANCELLED * abs(question.value),
    )
    if not mistakes and any(agrees(answer, x, size) for x in sound):
        return Mark(question, "follows" if astray else "correct", answer)
    return Mark(question, "wrong", answer, mistakes)
