"""Marking: the first wrong quantity is explained, and work that follows from it is credited."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from autograd.exercises.answers import agrees, read_answer
from autograd.exercises.mistakes import Diagnosis, matching
from autograd.exercises.questions import Question
from autograd.formula.tokens import FormulaError
from autograd.notation import short
from autograd.table import ShownAsTable, Table


class Mark(NamedTuple):
    question: Question
    status: str  # "correct", "follows", "wrong", "missing" or "unreadable"
    answer: float | None = None
    mistakes: tuple[Diagnosis, ...] = ()
    problem: str = ""  # why an answer is unreadable

    @property
    def comment(self) -> str:
        if self.status == "wrong":
            return (
                "\nOr: ".join(map(repr, self.mistakes))
                or "This is no common mistake. Check the arithmetic."
            )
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
        self.mistakes = list({m.name: m for mark in marks[::-1] for m in mark.mistakes}.values())[
            ::-1
        ]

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
    try:
        follows = any(agrees(answer, number) for number in question.follows(work))
    except ArithmeticError:
        follows = False
    mistakes = tuple(matching(question.slips, answer))
    if follows and astray:
        return Mark(question, "follows", answer)
    # With every earlier answer right, what follows from them differs only by their rounding.
    return Mark(question, "correct" if follows and not mistakes else "wrong", answer, mistakes)
