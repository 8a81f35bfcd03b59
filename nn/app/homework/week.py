"""A week's sheet: reading the teacher's TOML file, and dealing each student their own numbers."""

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from itertools import cycle, islice
from math import floor, isfinite
from pathlib import Path
from random import Random
from typing import Any
from unicodedata import normalize

from autograd.exercises.draws.ahead import drawn_ahead
from autograd.exercises.exercise import Exercise
from autograd.exercises.marking.answers import plain_name
from autograd.exercises.questions import gradient_name
from autograd.exercises.setting import exercise, full_kind
from autograd.exercises.sheets.paper import Paper, Part
from autograd.support.catalogue import ENGLISH, catalogue_for
from autograd.support.language import tr

VERSION = 1
MOST_BYTES, MOST_EXERCISES = 100_000, 30
SMALLEST, LARGEST = 1e-99, 1e99  # a calculator's limits: a seed that goes past them is passed over
SPARE_SEEDS = 40  # how many in a row may be passed over, before we make do

Range = tuple[float, float, float]  # from, to, and step


@dataclass
class Task:
    """One exercise of the week, before any numbers are drawn."""

    kind: str
    text: str = ""
    ask: list[str] = field(default_factory=list)
    points: float | None = None
    fixed: Mapping[str, Any] = field(default_factory=dict)  # letters, whose gradients are asked
    constants: Mapping[str, Range] = field(default_factory=dict)  # whose gradients are not
    formulas: bool = False

    def draw(self, seed: int) -> Exercise:
        """The constants become part of the kind, so that a kind and a seed say everything."""
        rng, numbers = Random(f"constants {seed}"), dict(self.fixed)
        for letter, (low, high, step) in self.constants.items():
            numbers[letter] = round(
                low + step * rng.randint(0, floor((high - low) / step + 1e-9)), 9
            )
        sheet = exercise(full_kind(self.kind, numbers), seed, formulas=self.formulas)
        unasked = {sheet.name_of(gradient_name(sheet.f.label, x)) for x in self.constants}
        names = self.ask or [name for name in sheet.solution if name not in unasked]
        return sheet.asking(names) if self.ask or unasked else sheet

    def deal(self, count: int, first: int) -> tuple[list[Exercise], list[str]]:
        """On rising seeds. A repeated or unhandy sheet is used only if there are too few others."""
        fresh: dict[str, Exercise] = {}
        repeats, unhandy, errors = list[Exercise](), list[Exercise](), list[ValueError]()
        seed, last_new = first, first
        while len(fresh) < count and seed - last_new <= SPARE_SEEDS:
            try:
                sheet = self.draw(seed)
                if not _is_handy(sheet):
                    unhandy.append(sheet)
                elif fresh.setdefault(repr(sheet), sheet) is sheet:
                    last_new = seed
                else:
                    repeats.append(sheet)
            except ValueError as error:
                if not (self.constants or fresh):  # with other constants it may have a value
                    raise
                errors.append(error)
            seed += 1
        while fresh and len(fresh) + len(repeats) < count and seed < last_new + 20 * count:
            with suppress(ValueError):
                repeats += filter(_is_handy, [self.draw(seed)])
            seed += 1
        if not (found := [*fresh.values(), *repeats] or unhandy):
            raise errors[0]
        sheets = list(islice(cycle(found), count))
        return sheets, _notes(sheets)


def _is_handy(sheet: Exercise) -> bool:
    return not sheet.notes and _suits_a_calculator(sheet)


def _suits_a_calculator(sheet: Exercise) -> bool:
    numbers = (x for x in sheet.solution.values() if not isinstance(x, str))
    return all(x == 0 or SMALLEST <= abs(x) <= LARGEST for x in numbers)


def _notes(sheets: list[Exercise]) -> list[str]:
    notes = list(dict.fromkeys(note for sheet in sheets for note in sheet.notes))
    if not all(map(_suits_a_calculator, sheets)):
        notes.append(
            tr("Some answers are too large or too small for a calculator. Change the formula.")
        )
    if (different := len(set(map(repr, sheets)))) < len(sheets):
        notes.append(
            tr(
                "Only {n} of the {total} are different. Fix fewer letters, or add some.",
                n=different,
                total=len(sheets),
            )
        )
    return notes


@dataclass
class Week:
    tasks: list[Task]
    title: str = ""
    text: str = ""
    seed: int = 1
    lang: str | None = None

    def deal(
        self, students: Sequence[tuple[str, str]], first: int
    ) -> tuple[list[Paper], list[str]]:
        """A paper for each name and ID, and notes for the teacher. No seed is used twice."""
        papers = [Paper([], self.title, self.text, *student) for student in students]
        notes = []
        for number, task in enumerate(self.tasks, 1):
            with drawn_ahead(task.draw, range(first, first + len(papers))):
                sheets, own = task.deal(len(papers), first)
            first = max(sheet.seed for sheet in sheets) + 1
            notes += [f"({number}) {note}" if len(self.tasks) > 1 else note for note in own]
            for paper, sheet in zip(papers, sheets, strict=True):
                paper.parts.append(Part(sheet, task.text, task.points))
        return papers, notes


# ---- The file. Each key has its types, and an example for the message about a mistake in it

_Keys = dict[str, tuple[tuple[type, ...], str]]
_WEEK: _Keys = {
    "version": ((int,), str(VERSION)),
    "title": ((str,), '"Week 3"'),
    "text": ((str,), '"Show your working."'),
    "seed": ((int,), "300"),
    "lang": ((str,), '"en"'),
    "exercise": ((list,), ""),
}
_TASK: _Keys = {
    "kind": ((str,), '"paths"'),
    "text": ((str,), '"Show your working."'),
    "ask": ((list,), '["f", "df/dx"]'),
    "points": ((int, float), "4"),
    "constants": ((dict,), "{ a = [2, 5], b = 3 }"),
    "formulas": ((bool,), "true"),
}


def read_week(path: Path) -> Week:
    if path.stat().st_size > MOST_BYTES:
        raise ValueError(f"{path} is over {MOST_BYTES // 1000} kB, which is too long for a sheet.")
    try:
        text = normalize("NFC", path.read_text("utf-8-sig"))
        data = tomllib.loads(text)
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not in UTF-8. Save it in that encoding.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ValueError(
            f"{path}: {error}. Write each line as key = value, with text in straight quotes: "
            "single ones if it holds a backslash."
        ) from None
    place = _Place(path, text.splitlines())
    with place.of("version"):
        if (version := data.get("version")) != VERSION:
            is_newer = isinstance(version, int) and version > VERSION
            fix = "Upgrade Retrograd." if is_newer else f"Start the file with version = {VERSION}."
            raise ValueError(f"Only version {VERSION} is read here. {fix}")
    place.require(data, _WEEK)
    tables = data.pop("exercise", [])
    with place.of("exercise"):
        if not (0 < len(tables) <= MOST_EXERCISES and all(isinstance(t, dict) for t in tables)):
            raise ValueError(f"Give 1 to {MOST_EXERCISES} exercises, each under [[exercise]].")
    del data["version"]
    if data.get("lang", "").lower().endswith(".po"):
        data["lang"] = str(path.parent / data["lang"])
    with place.of("lang"):
        catalogue_for(data.get("lang", ENGLISH))
    data["title"] = data.get("title") or path.stem
    tasks = [_task(table, _Place(path, place.lines, n)) for n, table in enumerate(tables, 1)]
    return Week(tasks, **data)


@dataclass
class _Place:
    """The top of the file, or the exercise with this number."""

    path: Path
    lines: list[str]
    number: int = 0

    @contextmanager
    def of(self, key: str) -> Iterator[None]:
        """Say where this key stands, in any error. `tomllib` keeps no lines, so we look for it."""
        try:
            yield
        except ValueError as error:
            starts = [i for i, x in enumerate(self.lines) if re.match(r"\s*\[\[", x)]
            start = [0, *starts, 0][min(self.number, len(starts) + 1)]
            end = min((i for i in starts if i > start), default=len(self.lines))
            pattern = re.compile(rf"[\s\[]*(exercise\.)?{re.escape(key)}\b")
            line = next((i for i in range(start, end) if pattern.match(self.lines[i])), start)
            within = f", exercise {self.number}" if self.number else ""
            raise ValueError(f"{self.path}, line {line + 1}{within}: {error}") from None

    def require(self, table: dict[str, Any], keys: _Keys) -> None:
        for key, value in table.items():
            with self.of(key):
                if key not in keys:
                    known = " or ".join(get_close_matches(key, keys, 1)) or ", ".join(keys)
                    is_late = self.number and key in _WEEK
                    fix = "Move it above the first [[exercise]]." if is_late else f"Use {known}."
                    raise ValueError(f"There is no key {key} here. {fix}")
                types, example = keys[key]
                if type(value) not in types:
                    written = f"{key} = {example}" if example else f"[[{key}]]"
                    raise ValueError(f"{key} cannot be {value!r:.40}. Write it as {written}.")


def _task(table: dict[str, Any], place: _Place) -> Task:
    place.require(table, _TASK)
    with place.of("points"):
        if not 0 < table.get("points", 1) < 1e6:
            raise ValueError("Give a number of points above 0.")
    with place.of("constants"):
        constants = {x: _range(x, given) for x, given in table.get("constants", {}).items()}
    with place.of("kind"):
        if "kind" not in table:
            raise ValueError('There is no kind. Add kind = "paths", or a formula of your own.')
        task = replace(Task(**table), constants=constants, ask=[])
        (sheet,), _ = task.deal(1, 1)
    with place.of("constants"):
        if unused := [x for x in constants if plain_name(x) not in map(plain_name, sheet.given)]:
            raise ValueError(f"The formula has no letter {unused[0]}. Use it, or leave it out.")
    with place.of("ask"):
        if table.get("ask") == []:
            raise ValueError("ask is empty. Name some blanks, or leave it out to ask for all.")
        task.ask = list(map(str, table.get("ask", [])))
        task.draw(sheet.seed)
    return task


def _range(letter: str, given: Any) -> Range:
    """Between whole numbers the step is 1, and else 0.1, unless a third number gives it."""
    numbers = given if isinstance(given, list) else [given, given]
    if len(numbers) in (2, 3) and all(type(x) in (int, float) and isfinite(x) for x in numbers):
        low, high, step, *_ = *numbers, 1 if all(type(x) is int for x in numbers) else 0.1
        if low <= high and step > 0 and (high - low) / step < 1e9:
            return low, high, step
    raise ValueError(
        f"{letter} cannot be {given!r:.40}. Give a number, [lowest, highest], or "
        "[lowest, highest, step]."
    )
