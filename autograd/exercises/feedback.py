"""The marks for one sheet, and what to tell the student."""

from typing import NamedTuple

from autograd.exercises.mistakes import Diagnosis
from autograd.exercises.questions import Question
from autograd.support.notation import short
from autograd.support.text_table import ShownAsTable, Table

_COMMENTS = {
    "follows": "This follows from your earlier answer.",
    "guessed": "Every blank holds this same number, so it earns no mark.",
    "missing": "No answer yet.",
}


class Mark(NamedTuple):
    question: Question
    status: str  # "correct", "follows", "wrong", "guessed", "missing" or "unreadable"
    answer: float | None = None
    mistakes: tuple[Diagnosis, ...] = ()  # likeliest first
    problem: str = ""  # what to say where no mistake is named
    is_close: bool = False  # wrong, but perhaps only by rounding too far

    @property
    def credited(self) -> bool:
        return self.status in ("correct", "follows")

    @property
    def comment(self) -> str:
        return "\nOr: ".join(map(repr, self.mistakes)) or _COMMENTS.get(self.status, self.problem)


class Feedback(ShownAsTable):
    def __init__(self, marks: list[Mark]) -> None:
        self.marks = marks
        self.first_wrong = next((mark for mark in marks if mark.status != "correct"), None)
        self.correct = self.first_wrong is None
        self.credited = sum(mark.credited for mark in marks)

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
