"""The table of a class's answers: writing a blank one, and reading one that is filled in.

It has a student's name, a `seed`, a `kind`, and then either one column per question or the two
columns `question` and `answer`.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache

from autograd.exercises.exercise import Exercise, as_printed, exercise, full_kind
from autograd.exercises.marking.answers import ascii_name, is_blank, plain_name
from autograd.support.notation import listed
from nn.data.cells import as_number, to_csv
from nn.data.tables import DataTable

_HEADINGS = {
    "student": "student name studentname yourname fullname studentid email emailaddress id",
    "kind": "kind exercise formula",
    "seed": "seed sheet",
    "question": "question quantity",
    "answer": "answer",
}


@dataclass
class Script:
    """One student's answers to one sheet."""

    student: str
    sheet: Exercise
    answers: dict[str, str] = field(default_factory=dict)


def blank_table(sheets: Iterable[Exercise]) -> str:
    """A CSV file with an empty row for each sheet."""
    sheets = list(sheets)
    names = list(dict.fromkeys(name for sheet in sheets for name in sheet.solution))
    rows = [["", sheet.kind, sheet.seed, *[""] * len(names)] for sheet in sheets]
    return to_csv([["student", "kind", "seed", *map(ascii_name, names)], *rows])


class AnswerTable:
    """`kind`, `seed` and the fixed letters `at` stand in for what the table does not say."""

    def __init__(
        self,
        table: DataTable,
        kind: str | None = None,
        seed: int | None = None,
        at: Mapping[str, float] | None = None,
    ) -> None:
        if at and kind is None:
            raise ValueError("--at fixes letters of the formula in --kind. Give that too.")
        self.table, self.kind, self.seed = table, kind and full_kind(kind, at or {}), seed
        plain = [plain_name(name).casefold() for name in table.names]
        self.places = {
            role: plain.index(found[0])
            for role, names in _HEADINGS.items()
            if (found := [name for name in names.split() if name in plain])
        }
        self.others = [i for i in range(len(plain)) if i not in self.places.values()]
        self._used: set[int] = set()
        self._exercise, self._as_printed = cache(exercise), cache(as_printed)

    def cell(self, role: str, row: int) -> str:
        return self.table.columns[self.places[role]][row] if role in self.places else ""

    def kinds(self) -> set[str]:
        """The kinds that the table itself names."""
        return {self._own_kind(row) for row in range(len(self.table))} - {""}

    def _own_kind(self, row: int) -> str:
        return self.cell("kind", row).lstrip("'")

    def is_untouched(self) -> bool:
        """Whether it holds nothing but the kinds and seeds that it was written with."""
        ours = {self.places.get("kind"), self.places.get("seed")}
        typed = (column for i, column in enumerate(self.table.columns) if i not in ours)
        return None not in ours and not any(map(any, typed))

    def scripts(self) -> tuple[list[Script], list[list[str]]]:
        """What can be marked, and for each row that cannot: its student, its line and why."""
        for role, default in (("kind", self.kind), ("seed", self.seed)):
            if role not in self.places and default is None:
                raise ValueError(
                    f"{self.table.source} has no {role} column. Add one, or give --{role}."
                )
        scripts: dict[tuple[str, Exercise, int], Script] = {}
        unmarked = []
        for row, line in enumerate(self.table.lines):
            student = self.cell("student", row)
            try:
                kind, seed = self._own_kind(row), self._seed(self.cell("seed", row))
                sheet = (
                    self._as_printed(kind, seed) if kind else self._exercise(self.kind or "", seed)
                )
                script = Script(student or f"line {line}", sheet)
                if "question" in self.places:
                    self._add_one(scripts.setdefault((student, sheet, 0), script), row)
                else:
                    script.answers = self._across(sheet, row)
                    scripts[student, sheet, line] = script
            except ValueError as error:
                unmarked.append([student, str(line), str(error).splitlines()[0]])
        if not scripts:
            raise ValueError(f"{self.table.source}, line {unmarked[0][1]}: {unmarked[0][2]}")
        if not any(script.answers for script in scripts.values()):
            asked = ", ".join(map(ascii_name, next(iter(scripts.values())).sheet.solution))
            raise ValueError(f"{self.table.source} has no column of answers. Name them {asked}.")
        return list(scripts.values()), unmarked

    def _seed(self, cell: str) -> int:
        text = cell.casefold().removeprefix("seed").strip(" :#").replace(",", ".")
        number = self.seed if is_blank(cell) else as_number(text, ".")
        if number is None or number % 1:
            found = "There is no seed" if is_blank(cell) else f"The seed is {cell!r}"
            raise ValueError(f"{found}. Copy the whole number from the top of the worksheet.")
        return int(number)

    def _across(self, sheet: Exercise, row: int) -> dict[str, str]:
        """The answers of a row with a column for each question."""
        columns = {i: name for i in self.others if (name := sheet.name_of(self.table.names[i]))}
        if "answer" in self.places:
            columns[self.places["answer"]] = sheet.questions[-1].name
        self._used |= columns.keys()
        answers = dict.fromkeys(columns.values(), "")
        for i, name in columns.items():
            if not is_blank(cell := self.table.columns[i][row]):
                if answers[name] not in ("", cell):
                    raise ValueError(f"Two columns answer {name}. Keep one, or rename the other.")
                answers[name] = cell
        return answers

    def _add_one(self, script: Script, row: int) -> None:
        question = self.cell("question", row)
        name = script.sheet.name_of(question)
        if name is None:
            asked = ", ".join(script.sheet.solution)
            raise ValueError(f"There is no question {question}. They are {asked}.")
        if name in script.answers:
            raise ValueError(f"This student has answered {question} already. Keep one answer.")
        script.answers[name] = self.cell("answer", row)

    def notes(self, scripts: list[Script]) -> list[str]:
        """How the table was read, and what in it or in the options went unused."""
        notes = list(self.table.notes)
        if ignored := [self.table.names[i] for i in self.others if i not in self._used]:
            notes.append(f"Not marked, since no question has that name: {listed(ignored, 12)}.")
            asked = {name for script in scripts for name in script.sheet.solution}
            if absent := sorted(asked.difference(*(script.answers for script in scripts))):
                notes.append(f"No column is named {', '.join(map(ascii_name, absent))}. Rename it.")
        if self.kind and (own := sorted(self.kinds() - {self.kind})):
            notes.append(f"Rows that name their kind are marked by it, not by --kind: {own[0]}")
        return notes
