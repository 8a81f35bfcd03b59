"""The marks for one sheet, and what to tell the student."""

from typing import Literal, NamedTuple

from autograd.exercises.mistakes.table import Diagnosis
from autograd.exercises.questions import Question
from autograd.support.language import tr, tr_later
from autograd.support.notation import short
from autograd.support.text_table import ShownAsTable, Table

Status = Literal["correct", "follows", "wrong", "guessed", "missing", "unreadable"]

_WORDS: dict[Status, str] = {
    "correct": tr_later("correct"),
    "follows": tr_later("follows"),
    "wrong": tr_later("wrong"),
    "guessed": tr_later("guessed"),
    "missing": tr_later("missing"),
    "unreadable": tr_later("unreadable"),
}
_COMMENTS: dict[Status, str] = {
    "follows": tr_later("This follows from your earlier answer."),
    "guessed": tr_later("Every blank holds this same number, so it earns no mark."),
    "missing": tr_later("No answer yet."),
}


class Mark(NamedTuple):
    question: Question
    status: Status
    answer: float | None = None
    mistakes: tuple[Diagnosis, ...] = ()  # likeliest first
    problem: str = ""  # what to say where no mistake is named
    is_close: bool = False  # wrong, but perhaps only by rounding too far

    @property
    def credited(self) -> bool:
        return self.status in ("correct", "follows")

    @property
    def word(self) -> str:
        """The status, as a student reads it."""
        return tr(_WORDS[self.status])

    @property
    def comment(self) -> str:
        if self.mistakes:
            first, *others = self.mistakes
            return "\n".join([repr(first), *(tr("Or: {mistake}", mistake=x) for x in others)])
        return tr(_COMMENTS[self.status]) if self.status in _COMMENTS else self.problem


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
            [m.question.title, "" if m.answer is None else short(m.answer, 4), m.word]
            for m in self.marks
        ]
        advice = tr("All correct.")
        if first := self.first_wrong:
            advice = tr("Start at {quantity}.", quantity=first.question.title) + f" {first.comment}"
        header = [tr("quantity"), tr("your answer"), tr("mark")]
        return Table(header, rows, self.score, advice)

    @property
    def score(self) -> str:
        return tr("{mark} of {total}", mark=self.credited, total=len(self.marks))
