"""The table of a class's answers: writing a blank one, and reading one that is filled in.

It has a student's name, a `seed`, a `kind`, and then either one column per question or the two
columns `question` and `answer`. A week's sheet has a row for each `part`, with its `points`, the
blanks to `ask` for and the seed that was `dealt`, so that nothing else is needed to mark it.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import zip_longest
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

from autograd.exercises.draws.kinds import KINDS
from autograd.exercises.exercise import Exercise
from autograd.exercises.marking.answers import ascii_name, is_blank, plain_name
from autograd.exercises.setting import as_printed, exercise, full_kind
from autograd.exercises.sheets.paper import Paper
from autograd.support.language import tr, tr_later
from autograd.support.notation import listed
from nn.app.homework.rosters import TOP, class_lines
from nn.data.cells import as_number, to_csv
from nn.data.lines import SPREADSHEETS, Cells, decoded
from nn.data.sources import MAX_BYTES, read_table
from nn.data.tables import DataTable

_HEADINGS = {
    "student": "student name étudiant studentname yourname fullname nomcomplet "
    "nombrecompleto vollständigername",
    "first": "firstname givenname prénom vorname nombre nome имя",
    "last": "lastname surname familyname nomdefamille nom nachname apellidos apellido sobrenome "
    "cognome фамилия",
    "email": "email emailaddress adressedecourriel courriel emailadresse direccióndecorreo",
    "id": "id studentid idnumber studentnumber sisuserid username matrikelnummer "
    "numérodidentification",
    "kind": "kind exercise formula exercice formule",
    "seed": "seed sheet sujet",
    "question": "question quantity",
    "answer": "answer",
    **{name: name for name in ("part", "points", "ask", "dealt")},
}
_WEEK = ["student", "id", "part", "kind", "ask", "points", "dealt", "seed"]
_NO_CELL = "(no cell)"  # stands where a short row ends
_PART = re.compile(r"(?:^|; )[^\W\d]+ (\d+): ?")  # Moodle's "part 1: -1; part 2: 2.23"


@dataclass
class Script:
    """One student's answers to one exercise. Without `points`, each blank is worth 1."""

    student: str
    sheet: Exercise
    id: str = ""
    line: str = ""
    part: str = ""
    points: float | None = None
    dealt: str = ""
    answers: dict[str, str] = field(default_factory=dict)


class Unmarked(NamedTuple):
    student: str
    line: str
    reason: str
    id: str


def blank_table(papers: Sequence[Paper]) -> str:
    """A CSV file with an empty row for each exercise of each paper."""
    sheets = [part.sheet for paper in papers for part in paper.parts]
    if not (papers[0].title or papers[0].student):
        # Where the sheets ask for different things, as for another entry, a blank has its number.
        asked = enumerate(zip_longest(*(sheet.solution for sheet in sheets)), 1)
        names = [ascii_name(own[0]) if len(set(own)) == 1 else f"Q{i}" for i, own in asked]
        ours = ("student", "kind", "seed")
        header = [f"{i}. {x}" if x.casefold() in ours else x for i, x in enumerate(names, 1)]
        rows: list[list[object]] = [["", s.kind, s.seed, *[""] * len(names)] for s in sheets]
        return to_csv([[*ours, *header], *rows])
    blanks = [f"Q{i + 1}" for i in range(max(len(sheet.solution) for sheet in sheets))]
    rows = [
        [
            *(paper.student, paper.id, number, sheet.kind, _asked(sheet)),
            *(points or len(sheet.solution), sheet.seed, sheet.seed, *[""] * len(blanks)),
        ]
        for paper in papers
        for number, (sheet, _, points) in enumerate(paper.parts, 1)
    ]
    return to_csv([[*_WEEK, *blanks], *rows])


def _asked(sheet: Exercise) -> str:
    return "; ".join(map(ascii_name, sheet.solution))


def read_answers(
    source: Any, sheet: str | int | None = None, encoding: str | None = None
) -> DataTable:
    """Every row of a file is a student's, even one that looks like a total."""
    footer = 0 if isinstance(source, str | PathLike) else None
    return read_table(
        source, header=True, sheet=sheet, encoding=encoding, footer=footer, filler=_NO_CELL
    )


def _headings(cells: Cells) -> int:
    """How many head a column that tells who a student is. "Name:" starts a remark instead."""
    known = " ".join(_HEADINGS[role] for role in ("student", "first", "last", "email", "id"))
    return sum(plain_name(x).casefold() in known.split() and ":" not in x for x in cells)


def read_class(path: Path) -> list[tuple[str, str]]:
    """Each student's name, and their address or ID if the list has one."""
    is_text = path.suffix.lower() not in SPREADSHEETS and path.stat().st_size < MAX_BYTES
    lines = decoded(path, None, None)[0].strip().splitlines() if is_text else []
    whole = [(number, (line.strip(' "'),)) for number, line in enumerate(lines, 1)]
    parted = [tuple(re.split("[,;|\t]", line)) for line in lines[:TOP]]
    if lines[1:] and len(max(parted, key=_headings)) == 1:  # one column, whatever is in the names
        table = AnswerTable(read_answers([cells for _, cells in class_lines(whole, _headings)]))
    else:
        trim = partial(class_lines, likeness=_headings)
        table = AnswerTable(read_table(path, header=True, footer=0, filler=_NO_CELL, trim=trim))
    rows = range(len(table.table))
    students = [(table.full_name(row) or table.student(row), table.id(row)) for row in rows]
    for line, (name, _) in zip(table.table.lines, students, strict=True):
        if not name:
            raise ValueError(
                f"{path}, line {line}: there is no name. Head a column student, or two columns "
                "first name and last name, and fill them in."
            )
    if twice := [name for (name, _), count in Counter(students).items() if count > 1]:
        raise ValueError(f"{path} lists {twice[0]} twice. Tell them apart in a column headed id.")
    return students


class AnswerTable:
    """`kind`, `seed` and the fixed letters `at` stand in for what the table does not say.

    `student` names the column that names the students.
    """

    def __init__(
        self,
        table: DataTable,
        kind: str | None = None,
        seed: int | None = None,
        at: Mapping[str, float] | None = None,
        student: str | None = None,
    ) -> None:
        self.table, self.seed, self.at = table, seed, at or {}
        self.kind = kind and full_kind(kind, self.at)
        self.has_parts = False  # whether a cell held all of a Moodle question's answers
        self._used: set[int] = set()
        self._exercise, self._as_printed = cache(exercise), cache(as_printed)
        self.places = self._places(set())
        for row in range(len(table)):
            with suppress(ValueError):  # a quantity may have any name, such as answer or id
                self.places = self._places(set(self._sheet(row, whole=True).solution))
                break
        if student:
            if (place := table.named(student)) is None:
                names = listed(table.names, 12)
                raise ValueError(f"{table.source} has no column {student}. It has {names}.")
            self.places["student"] = place
        self.others = [i for i in range(len(table.names)) if i not in self.places.values()]

    def _places(self, quantities: set[str]) -> dict[str, int]:
        """The column that has each role, which is not one that is named after a quantity."""
        is_ours = self.table.names[: len(_WEEK)] == _WEEK
        plain = [
            "" if name in quantities and not is_ours else plain_name(name).casefold()
            for name in self.table.names
        ]
        places = {
            role: plain.index(found[0])
            for role, names in _HEADINGS.items()
            if (found := [name for name in names.split() if name in plain])
        }
        if self.table.names[:3] == ["student", "kind", "seed"]:
            places |= {"student": 0, "kind": 1, "seed": 2}
        if "dealt" not in places:  # a form's export may have points and parts of its own
            places = {r: i for r, i in places.items() if r not in ("points", "part", "ask")}
        addresses = (
            i for i, cells in enumerate(self.table.columns) if all("@" in c for c in cells)
        )
        return dict(zip(["email"], addresses, strict=False)) | places

    def cell(self, role: str, row: int) -> str:
        cell = self.table.columns[self.places[role]][row] if role in self.places else ""
        return "" if cell == _NO_CELL else normalize("NFC", cell.removeprefix("'"))

    def full_name(self, row: int) -> str:
        names = self.cell("first", row), self.cell("last", row)
        return self.cell("student", row) or " ".join(names).strip()

    def student(self, row: int) -> str:
        """An address comes before a name in two columns, since two students may share a name."""
        known = self.cell("student", row) or self.cell("email", row) or self.full_name(row)
        return known or self.cell("id", row)

    def id(self, row: int) -> str:
        return self.cell("email", row) or self.cell("id", row)

    def kinds(self) -> set[str]:
        """The kinds that the table itself names."""
        return {self.cell("kind", row) for row in range(len(self.table))} - {""}

    def is_untouched(self) -> bool:
        """Whether it holds nothing but what it was written with."""
        roles = _WEEK if "dealt" in self.places else ["kind", "seed"]
        ours = {self.places.get(role) for role in roles}
        typed = (column for i, column in enumerate(self.table.columns) if i not in ours)
        rows = range(len(self.table) if "dealt" in self.places else 0)
        is_same = all(self.cell("seed", row) == self.cell("dealt", row) for row in rows)
        return None not in ours and is_same and not any(map(any, typed))

    def is_for(self, papers: Sequence[Paper]) -> bool:
        """Whether the table would mark these papers. They may go on to further seeds."""
        if "dealt" not in self.places:
            return not papers[0].title and papers[0].parts[0].sheet.kind in self.kinds()
        roles = ["kind", "ask", "dealt", *(["student"] if papers[0].student else [])]
        rows = {tuple(self.cell(role, row) for role in roles) for row in range(len(self.table))}
        return rows <= {
            (sheet.kind, _asked(sheet), str(sheet.seed), paper.student)[: len(roles)]
            for paper in papers
            for sheet, *_ in paper.parts
        }

    def scripts(self) -> tuple[list[Script], list[Unmarked]]:
        """What can be marked, and for each row that cannot: its student, its line and why."""
        for role, default in (("kind", self.kind), ("seed", self.seed)):
            if role not in self.places and default is None:
                raise ValueError(
                    f"{self.table.source} has no {role} column. Add one, or give --{role}."
                )
        scripts: dict[tuple[str, Exercise, int], Script] = {}
        unmarked = []
        for row, line in enumerate(self.table.lines):
            student = self.student(row)
            try:
                sheet = self._sheet(row)
                script = Script(student or f"line {line}", sheet, self.id(row), str(line))
                script.part, script.dealt = self.cell("part", row), self.cell("dealt", row)
                script.points = self._points(row)
                if "question" in self.places:
                    self._add_one(scripts.setdefault((student, sheet, 0), script), row)
                else:
                    script.answers = self._across(sheet, row)
                    scripts[student, sheet, line] = script
            except ValueError as error:
                unmarked.append(
                    Unmarked(student, str(line), str(error).splitlines()[0], self.id(row))
                )
        if not scripts:
            raise ValueError(f"{self.table.source}, line {unmarked[0][1]}: {unmarked[0][2]}")
        if not any(script.answers for script in scripts.values()):
            asked = ", ".join(map(ascii_name, next(iter(scripts.values())).sheet.solution))
            raise ValueError(f"{self.table.source} has no column of answers. Name them {asked}.")
        return list(scripts.values()), unmarked

    def _sheet(self, row: int, whole: bool = False) -> Exercise:
        kind, seed = self.cell("kind", row), self._seed(self.cell("seed", row))
        if not kind:
            return self._exercise(self.kind or "", seed)
        if self.at and not (self.kind and kind in KINDS):
            fixed = full_kind("x + x", self.at).removesuffix("x + x")
            kind = kind if kind.startswith(fixed) else full_kind(kind, self.at)
        sheet, asked = self._as_printed(kind, seed), self.cell("ask", row)
        return sheet.asking(map(str.strip, asked.split(";"))) if asked and not whole else sheet

    def _points(self, row: int) -> float | None:
        if "points" not in self.places:
            return None
        cell = self.cell("points", row)
        if (points := as_number(cell.replace(",", "."), ".")) is None or points <= 0:
            raise ValueError(tr("The points are '{cell}'. Give a number above 0.", cell=cell))
        return points

    def _seed(self, cell: str) -> int:
        text = re.sub(r"^[^\W\d]{3,}(\sn°)?", "", cell).strip(" :#\u00a0").replace(",", ".")
        number = self.seed if is_blank(cell) else as_number(text, ".")
        if number is None or number % 1:
            found = (
                tr("There is no seed.")
                if is_blank(cell)
                else tr("The seed is '{cell}'.", cell=cell)
            )
            raise ValueError(
                f"{found} {tr('Copy the whole number from the top of the worksheet.')}"
            )
        return int(number)

    def _across(self, sheet: Exercise, row: int) -> dict[str, str]:
        """The answers of a row with a column for each question."""
        numbered = {f"Q{i}": x for i, x in enumerate(sheet.solution, 1) if "dealt" in self.places}
        headings = {i: self.table.names[i] for i in self.others}
        named = {i: numbered.get(x) or sheet.name_of(x) for i, x in headings.items()}
        columns = {i: name for i, name in named.items() if name}
        if "answer" in self.places:
            columns[self.places["answer"]] = sheet.questions[-1].name
        cells = [(name, self.table.columns[i][row]) for i, name in columns.items()]
        if lacking := [name for name, cell in cells if cell == _NO_CELL]:
            raise ValueError(
                tr("This row ends before {name}. Give it a cell for each column.", name=lacking[0])
            )
        if "dealt" in self.places:
            spare = [i for i in self.others if re.fullmatch(r"Q\d+", self.table.names[i])]
            self._used.update(spare)
            if any(self.table.columns[i][row] not in ("", _NO_CELL) for i in {*spare} - {*columns}):
                raise ValueError(tr("This part has only {n} blanks. Start at Q1.", n=len(columns)))
        self._used |= columns.keys()
        answers = dict.fromkeys(columns.values(), "")
        for whole, text in cells:
            for name, cell in self._parts(sheet, text) or [(whole, text)]:
                if not is_blank(cell):
                    if answers.get(name, "") not in ("", cell):
                        raise ValueError(
                            tr(
                                "Two columns answer {name}. Keep one, or rename the other.",
                                name=name,
                            )
                        )
                    answers[name] = cell
        return answers

    def _parts(self, sheet: Exercise, cell: str) -> list[tuple[str, str]]:
        """The answers in a cell of Moodle's Responses export, if this is one."""
        before, *pieces = _PART.split(cell)
        if before or not pieces:
            return []
        self.has_parts = True
        if len(answers := pieces[1::2]) != len(sheet.solution):
            raise ValueError(
                tr(
                    "This response has {n} parts, but the exercise has {asked}. Check the kind.",
                    n=len(answers),
                    asked=len(sheet.solution),
                )
            )
        return list(zip(sheet.solution, answers, strict=True))

    def _add_one(self, script: Script, row: int) -> None:
        question = self.cell("question", row)
        name = script.sheet.name_of(question)
        if name is None:
            asked = ", ".join(script.sheet.solution)
            raise ValueError(
                tr("There is no question {name}. They are {names}.", name=question, names=asked)
            )
        if name in script.answers:
            raise ValueError(
                tr("This student has answered {name} already. Keep one answer.", name=question)
            )
        script.answers[name] = self.cell("answer", row)

    def notes(self, scripts: list[Script]) -> list[str]:
        """How the table was read, and what in it or in the options went unused."""
        notes = list(self.table.notes)
        if ignored := [self.table.names[i] for i in self.others if i not in self._used]:
            note = tr_later("Not marked, since no question has that name: {names}.")
            notes.append(tr(note, names=listed(ignored, 12)))
            asked = {name for script in scripts for name in script.sheet.solution}
            if absent := sorted(asked.difference(*(script.answers for script in scripts))):
                names = ", ".join(map(ascii_name, absent))
                notes.append(tr("No column is named {names}. Rename it.", names=names))
        if self.kind and (own := sorted(self.kinds() - {self.kind})):
            note = tr_later("Rows that name their kind are marked by it, not by --kind: {kind}")
            notes.append(tr(note, kind=own[0]))
        return notes
