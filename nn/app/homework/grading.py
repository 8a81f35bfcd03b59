"""Marking a class's answers from a table."""

from collections import Counter
from collections.abc import Mapping
from os import PathLike
from typing import Any

from autograd.exercises.draws.kinds import KINDS
from autograd.exercises.exercise import Exercise
from autograd.exercises.marking.marker import Feedback, Mark
from autograd.formula.parse import likely_letters
from autograd.support.notation import listed
from autograd.support.text_table import ShownAsTables, Table
from nn.app.homework.answer_table import AnswerTable
from nn.data.cells import to_csv
from nn.data.sources import read_table
from nn.data.tables import DataTable

COLUMNS = ["student", "kind", "seed", "mark", "out of", "marks lost", "follow-on"]
FEWEST_THAT_FIT = 0.2  # of a class, before we doubt that these are the sheets that they had

_Marked = tuple[str, Exercise, Feedback]


class Grades(ShownAsTables):
    """`sheets` lists (student, exercise, feedback), and `mistakes` counts the sheets with each.

    `unmarked` lists the student, line and reason of each row that could not be marked. An answer
    that several mistakes would give is counted under the likeliest.
    """

    def __init__(self, sheets: list[_Marked], unmarked: list[list[str]], notes: list[str]) -> None:
        self.sheets, self.unmarked, self.notes = sheets, unmarked, notes
        self.mistakes = Counter(
            name
            for *_, feedback in sheets
            for name in dict.fromkeys(m.mistakes[0].name for m in feedback.marks if m.mistakes)
        )

    def _rows(self) -> list[list[Any]]:
        return [
            [
                *(student, sheet.kind, sheet.seed, feedback.credited, len(feedback.marks)),
                _losses(feedback.marks),
                "; ".join(m.question.title for m in feedback.marks if m.status == "follows"),
            ]
            for student, sheet, feedback in self.sheets
        ]

    def csv(self) -> str:
        left = [
            [student, "", "", "", "", f"not marked, line {line}: {reason}", ""]
            for student, line, reason in self.unmarked
        ]
        return to_csv([COLUMNS, *self._rows(), *left])

    def _tables(self) -> list[Table]:
        unreadable = [
            [student, mark.question.title, mark.problem]
            for student, _, feedback in self.sheets
            for mark in feedback.marks
            if mark.status == "unreadable"
        ]
        common = [[name, str(count)] for name, count in self.mistakes.most_common()]
        below = [
            (["not marked", "line", ""], self.unmarked),
            (["to mark by hand", "question", ""], unreadable),
            (["most common mistakes", "sheets"], common),
        ]
        marks = Table(COLUMNS, (list(map(str, row)) for row in self._rows()), "\n".join(self.notes))
        return [marks, *(Table(header, rows) for header, rows in below if rows)]


def _losses(marks: list[Mark]) -> str:
    if all(mark.status == "missing" for mark in marks):
        return "no answers"
    if any(mark.status == "guessed" for mark in marks):
        return "one number in every blank"
    return "; ".join(f"{mark.question.title}: {_why(mark)}" for mark in marks if not mark.credited)


def _why(mark: Mark) -> str:
    if mark.is_close:
        return "close, perhaps rounded too far"
    return " or ".join(mistake.name for mistake in mark.mistakes[:2]) or mark.status


def grade(
    answers: Any,
    kind: str | None = None,
    seed: int | None = None,
    *,
    at: Mapping[str, float] | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
) -> Grades:
    """Mark every row of a file or data frame. `kind` and `seed` stand in for missing columns.

    `at` gives the letters of the formula `kind` that were fixed when the sheets were made.
    """
    table = AnswerTable(read_answers(answers, sheet, encoding), kind, seed, at)
    scripts, unmarked = table.scripts()
    marked = [(s.student, s.sheet, s.sheet.check(s.answers)) for s in scripts]
    if table.kind and table.kind not in KINDS and not table.kinds() and likely_letters(table.kind):
        _require_the_same_sheets(marked)
    notes = table.notes(scripts)
    handed_in = Counter((script.student, script.sheet) for script in scripts)
    if twice := [student for (student, _), count in handed_in.items() if count > 1]:
        notes.append(f"Handed in more than once, and marked each time: {listed(twice, 12)}.")
    return Grades(marked, unmarked, notes)


def read_answers(
    source: Any, sheet: str | int | None = None, encoding: str | None = None
) -> DataTable:
    """Every row of a file is a student's, even one that looks like a total."""
    footer = 0 if isinstance(source, str | PathLike) else None
    return read_table(source, header=True, sheet=sheet, encoding=encoding, footer=footer)


def _require_the_same_sheets(marked: list[_Marked]) -> None:
    """A formula draws other numbers when other letters are fixed, and then no result is right."""
    results = []
    for _, sheet, feedback in marked:
        answered = [mark for mark in feedback.marks if mark.answer is not None]
        own = [mark for mark in answered if mark.question.name == sheet.f.label] or answered[-1:]
        results += [mark.status == "correct" for mark in own]
    wrong = sum(mark.status == "wrong" for *_, feedback in marked for mark in feedback.marks)
    if wrong > 1 and sum(results) < FEWEST_THAT_FIT * len(results):
        sheet = marked[0][1]
        raise ValueError(
            f"Hardly anyone has the right result, so their sheets may differ from these: "
            f"{sheet.heading} is {sheet.prompt[1]}. If the sheets were made with --at, give the "
            "same --at here. If these are the numbers on them, put the formula in a kind column."
        )
