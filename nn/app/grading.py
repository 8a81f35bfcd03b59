"""Marking a class's answers from a table.

The table has a student's name, a `seed`, a `kind`, and then either one column per question or the
two columns `question` and `answer`.
"""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import Any

from autograd import exercise
from autograd.exercises.answers import ascii_name, plain_name
from autograd.exercises.exercise import Exercise
from autograd.exercises.feedback import Feedback, Mark
from autograd.support.notation import listed
from autograd.support.text_table import Table
from nn.data.cells import as_number
from nn.data.csv_output import to_csv
from nn.data.reader import read_table
from nn.data.tables import DataTable

_HEADINGS = {
    "student": (
        "student",
        "name",
        "studentname",
        "yourname",
        "studentid",
        "email",
        "emailaddress",
        "id",
    ),
    "kind": ("kind", "exercise", "formula"),
    "seed": ("seed", "sheet"),
    "question": ("question", "quantity"),
    "answer": ("answer",),
}
_Sheet = tuple[str, str, int]  # student, kind and seed


class Grades:
    """`sheets` lists (student, exercise, feedback), and `mistakes` counts the sheets with each.

    An answer that several mistakes would give is counted once, under all their names.
    """

    def __init__(self, sheets: list[tuple[str, Exercise, Feedback]], notes: list[str]) -> None:
        self.sheets, self.notes = sheets, notes
        self.mistakes = Counter(
            names
            for *_, feedback in sheets
            for names in dict.fromkeys(_why(mark) for mark in feedback.marks if mark.mistakes)
        )

    def _rows(self) -> list[list[Any]]:
        rows = []
        for student, sheet, feedback in self.sheets:
            lost = [mark for mark in feedback.marks if mark.status not in ("correct", "follows")]
            reasons = "; ".join(f"{mark.question.title}: {_why(mark)}" for mark in lost)
            if all(mark.status == "missing" for mark in feedback.marks):
                reasons = "no answers"
            rows.append(
                [student, sheet.kind, sheet.seed, feedback.credited, len(feedback.marks), reasons]
            )
        return [["student", "kind", "seed", "mark", "out of", "marks lost"], *rows]

    def csv(self) -> str:
        return to_csv(self._rows())

    def _tables(self) -> list[Table]:
        header, *rows = ([str(cell) for cell in row] for row in self._rows())
        common = [[name, str(count)] for name, count in self.mistakes.most_common()]
        unreadable = [
            [student, mark.question.title, mark.problem]
            for student, _, feedback in self.sheets
            for mark in feedback.marks
            if mark.status == "unreadable"
        ]
        return [
            Table(header, rows, "\n".join(self.notes)),
            *[Table(["to mark by hand", "question", ""], unreadable)] * bool(unreadable),
            *[Table(["most common mistakes", "sheets"], common)] * bool(common),
        ]

    def __repr__(self) -> str:
        return "\n\n".join(map(repr, self._tables()))

    def _repr_html_(self) -> str:
        return "".join(table._repr_html_() for table in self._tables())


def _why(mark: Mark) -> str:
    return " or ".join(mistake.name for mistake in mark.mistakes) or mark.status


def answer_sheet(exercises: Iterable[Exercise]) -> str:
    """A CSV file with a blank row for each exercise, in the form that `grade` reads."""
    sheets = list(exercises)
    names = list(dict.fromkeys(name for sheet in sheets for name in sheet.solution))
    rows = [["", sheet.kind, sheet.seed, *[""] * len(names)] for sheet in sheets]
    return to_csv([["student", "kind", "seed", *map(ascii_name, names)], *rows])


def grade(answers: Any, kind: str | None = None, seed: int | None = None) -> Grades:
    """Mark every row of a file or data frame. `kind` and `seed` stand in for missing columns."""
    table = read_table(answers, header=True)
    plain = [plain_name(name) for name in table.names]
    places = {
        role: next((plain.index(n) for n in names if n in plain), None)
        for role, names in _HEADINGS.items()
    }
    for role, default in (("kind", kind), ("seed", seed)):
        if places[role] is None and default is None:
            raise ValueError(f"{table.source} has no {role} column. Add one, or give --{role}.")
    others = [i for i in range(len(plain)) if i not in places.values()]
    made, used = cache(exercise), set()
    sheets: dict[tuple[_Sheet, int], dict[str, str]] = {}
    for row, line in enumerate(table.lines):
        cells = {role: "" if i is None else table.columns[i][row] for role, i in places.items()}
        try:
            key = (
                cells["student"],
                cells["kind"].lstrip("'") or kind or "",
                _seed(cells["seed"], seed),
            )
            sheet = made(*key[1:])
            if places["question"] is None:
                given = {i: sheet.name_of(table.names[i]) for i in others}
                if places["answer"] is not None:
                    given[places["answer"]] = sheet.questions[-1].name
                used |= {i for i, name in given.items() if name}
                sheets[key, line] = {
                    name: table.columns[i][row] for i, name in given.items() if name
                }
            else:
                _add(sheets.setdefault((key, 0), {}), sheet, cells["question"], cells["answer"])
        except ValueError as error:
            raise ValueError(f"{table.source}, line {line}: {error}") from None
    return _graded(table, sheets, made, [i for i in others if i not in used])


def _graded(
    table: DataTable, sheets: dict[tuple[_Sheet, int], dict[str, str]], made: Any, unused: list[int]
) -> Grades:
    if not any(sheets.values()):
        asked = ", ".join(made(*next(iter(sheets))[0][1:]).solution)
        raise ValueError(f"{table.source} has no column of answers. Name them {asked}.")
    marked = [
        (student or f"line {line}", made(kind, seed), made(kind, seed).check(given))
        for ((student, kind, seed), line), given in sheets.items()
    ]
    notes = list(table.notes)
    if ignored := [table.names[i] for i in unused]:
        notes.append(f"Not marked, since no question has that name: {listed(ignored, 12)}.")
        names = {name for _, sheet, _ in marked for name in sheet.solution}
        if absent := sorted(names.difference(*sheets.values())):
            notes.append(f"No column is named {', '.join(map(ascii_name, absent))}. Rename it.")
    handed_in = Counter(key for key, _ in sheets if key[0])
    if twice := [key[0] for key, count in handed_in.items() if count > 1]:
        notes.append(f"Handed in more than once, and marked each time: {listed(twice, 12)}.")
    return Grades(marked, notes)


def _seed(cell: str, default: int | None) -> int:
    text = cell.casefold().removeprefix("seed").strip(" :#").replace(",", ".")
    number = as_number(text, ".") if cell else default
    if number is None or number % 1:
        raise ValueError(
            f"the seed is {cell!r}. Copy the whole number from the top of the worksheet."
        )
    return int(number)


def _add(given: dict[str, str], sheet: Exercise, question: str, answer: str) -> None:
    name = sheet.name_of(question)
    if name is None:
        raise ValueError(f"there is no question {question}. They are {', '.join(sheet.solution)}.")
    if name in given:
        raise ValueError(f"this student has answered {question} already. Keep one answer.")
    given[name] = answer
