"""A table as a student has it: finding the header, the rows and the numbers in it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from autograd.notation import counted
from nn.arrays import Array
from nn.data.cells import as_number, category, decimal_marks, is_date, is_gap, is_number
from nn.data.files import Line, cell_text, read_lines

MAX_COLUMNS = 10_000
_SAMPLE = 500  # rows that the header is judged on


@dataclass
class DataTable:
    """Columns of text. Without a header, they are named 1, 2, 3, …."""

    source: str
    names: list[str]
    columns: list[Sequence[str]]
    lines: list[int]  # where each row stands in the file
    has_header: bool
    decimal: str | None = None  # None: work it out from the cells
    notes: list[str] = field(default_factory=list)  # how the file was read

    def __len__(self) -> int:
        return len(self.lines)

    def index(self, column: str | int) -> int:
        """The place of a column given by its name, in any case, or by its number from 1."""
        name = str(column).strip()
        for names, key in ((self.names, name), (list(map(category, self.names)), category(name))):
            if key in names:
                return names.index(key)
        if name.isdecimal() and 1 <= int(name) <= len(self.names):
            return int(name) - 1
        close = get_close_matches(name, self.names, 1)
        known = (
            ", ".join(self.names[:30])
            if self.has_header
            else f"1 to {len(self.names)}, with no header"
        )
        hint = f"Did you mean {close[0]}?" if close else f"Its columns are {known}."
        raise ValueError(f"{self.source} has no column {name}. {hint}")

    def title(self, i: int) -> str:
        return self.names[i] if self.has_header else f"column {i + 1}"

    def where(self, i: int, cell: str) -> str:
        """The first place in column i that holds this cell, for a message."""
        return f"{self.source}, line {self.lines[self.columns[i].index(cell)]}, {self.title(i)}"

    @cached_property
    def distinct(self) -> list[Counter[str]]:
        return [Counter(column) for column in self.columns]

    @cached_property
    def _marks(self) -> list[set[str]]:
        return [decimal_marks(cells) for cells in self.distinct]

    def readings(self, i: int) -> dict[str, float | None]:
        """Each distinct cell of column i as a number: NaN for a gap, and None for text."""
        if i not in self._readings:
            self._readings[i] = self._read(i)
        return self._readings[i]

    @cached_property
    def _readings(self) -> dict[int, dict[str, float | None]]:
        return {}

    def _read(self, i: int) -> dict[str, float | None]:
        cells = self.distinct[i]
        marks = {self.decimal} if self.decimal else self._marks[i] or set().union(*self._marks)
        mark = "," if marks == {","} else "."
        if len(marks) != 1 and len(self._marks[i]) < 2:
            for cell in (cell for cell in cells if "," in cell and is_number(cell)):
                raise ValueError(
                    f"{self.where(i, cell)}: the comma in {cell} may mark decimals or thousands. "
                    "Say which mark is the decimal one, with --decimal , or --decimal . "
                    "(decimal= in Python)."
                )
        readings: dict[str, float | None] = {}
        for cell in cells:
            # A column typed by several hands may have both marks, each plain enough in its cell.
            both = len(marks) == 2 and "," in cell
            number = as_number(cell, "," if both and as_number(cell, ",") is not None else mark)
            readings[cell] = np.nan if number is None and is_gap(cell) else number
        return readings

    def numbers(self, i: int) -> Array:
        """Column i as floats, with NaN for each gap."""
        readings = self.readings(i)
        for cell, number in readings.items():
            if number is None or abs(number) > 1e150:
                raise ValueError(
                    f"{self.where(i, cell)}: {cell!r} is not a usable number, unlike the rest of "
                    "the "
                    "column. Correct it or leave the cell empty."
                )
        return np.array([readings[cell] for cell in self.columns[i]], dtype=float)


def read_table(source: Any, *, header: bool | None = None, decimal: str | None = None) -> DataTable:
    """Read delimited text, a spreadsheet or a data frame. The options overrule guesses."""
    if decimal not in (None, ".", ","):
        raise ValueError(f"The decimal mark is '.' or ',', not {decimal!r}.")
    if isinstance(source, DataTable):
        return source
    if hasattr(source, "columns"):
        names = list(source.columns)
        columns: list[Sequence[str]] = [
            [cell_text(cell) for cell in source[name]] for name in names
        ]
        lines = list(range(1, len(source) + 1))
        return DataTable(
            "the data frame", _unique(list(map(str, names))), columns, lines, True, decimal
        )
    if not isinstance(source, str | PathLike):
        raise TypeError(
            "A table is a file's name or a data frame. For arrays, use fit(model, X, y)."
        )

    rows, how = read_lines(Path(source))
    rows, notes = _body(rows, str(source))
    has_header = _has_header([cells for _, cells in rows[:_SAMPLE]]) if header is None else header
    heading = rows.pop(0)[1] if has_header else None
    if has_header and any(cells == heading for _, cells in rows):
        rows = [row for row in rows if row[1] != heading]
        notes.append("Left out a repeat of the header.")
    if not rows:
        raise ValueError(
            f"{source} has a header but no rows. Add some, or say that it has no header."
        )
    columns = list(zip(*(cells for _, cells in rows), strict=True))
    used = [i for i, column in enumerate(columns) if any(column) or (heading and heading[i])]
    # Only empty columns at the edges go, so that the others keep their numbers.
    kept = slice(used[0], used[-1] + 1)
    names = _unique((heading or [""] * len(columns))[kept])
    table = DataTable(str(source), names, columns[kept], [n for n, _ in rows], has_header, decimal)
    commas = ", decimal commas" * (set().union(*table._marks) == {","})
    summary = f"{counted(len(rows), 'row')} of {counted(len(names), 'column')}"
    table.notes = [
        f"Read {source}: {summary}, {how}, {'a' if has_header else 'no'} header{commas}.",
        *notes,
    ]
    return table


def _body(rows: list[Line], source: str) -> tuple[list[Line], list[str]]:
    """The rows of the table itself, all of one width, without the titles and comments around it."""
    if not rows:
        raise ValueError(f"{source} is empty. Give it one row per example.")

    def filled(cells: list[str]) -> int:
        return len(cells) - cells.count("")

    width = max(Counter(len(cells) for _, cells in rows).items(), key=lambda item: item[::-1])[0]
    if width > MAX_COLUMNS:
        raise ValueError(
            f"{source} has {width:,} columns, and the limit is {MAX_COLUMNS:,}. Keep fewer."
        )
    usual = max(
        filled(cells) for _, cells in rows[:_SAMPLE] if len(cells) == width or len(rows) > _SAMPLE
    )
    body: list[Line] = []
    skipped = []
    for number, cells in rows:
        if len(cells) == width and body and (cells[0][:1] != "#" or filled(cells) > 1):
            body.append((number, cells))
            continue
        words = not any(map(is_number, cells[1:])) or not is_number(cells[0])
        lone = filled(cells) == 1 < usual and not any(map(is_number, cells))
        sparse = (
            filled(cells) <= usual / 2
            and words
            and (len(cells) != width or filled(cells) == 2 < usual / 2)
        )
        if (cells[0].startswith("#") and (lone or len(cells) != width)) or (
            not body and (lone or sparse)
        ):
            skipped.append(number)
        elif not any(cells[width:]) and len(cells) >= width:
            body.append((number, cells[:width]))
        elif not body and len(cells) == width - 1 and not any(map(is_number, cells)):
            ends_empty = not any(other[-1] for _, other in rows[1:_SAMPLE] if len(other) == width)
            body.append(
                (number, [*cells, ""] if ends_empty else ["", *cells])
            )  # R names no row numbers
        else:
            raise ValueError(
                f"{source}, line {number}: this row has {counted(len(cells), 'cell')}, but the "
                f"others have {width}. Mend the row or remove it."
            )
    if not body:
        raise ValueError(f"{source} holds no table. Give it one row per example.")
    listed = ", ".join(map(str, skipped[:10])) + ", …" * (len(skipped) > 10)
    return body, [f"Skipped as a title or comment: line {listed}."] * bool(skipped)


def _has_header(rows: list[list[str]]) -> bool:
    """Each column votes on whether its first cell is unlike the rest."""
    first, votes = rows[0], 0
    if len(rows) == 1:
        return (
            not any(map(is_number, first))
            and len(set(first)) == len(first) > 2
            and min(map(len, first)) > 1
        )
    if len(first) > 2 and [cell for cell in first if cell] == [
        str(i) for i in range(len(first) - first.count(""))
    ]:
        return True  # as pandas numbers unnamed columns
    for top, *below in zip(*rows, strict=True):
        rest = [cell for cell in below if not is_gap(cell)]
        if is_gap(top) or not rest:
            continue
        labels = set(map(category, rest))
        if sum(is_number(cell) or is_date(cell) for cell in rest) >= 0.8 * len(rest):
            votes += -1 if is_number(top) or is_date(top) else 3
        elif category(top) in labels:
            votes -= 2
        elif len(labels) <= len(rest) / 2:
            votes += 2
    return votes > 0 or (votes == 0 and not any(map(is_number, first)))


def _unique(names: list[str]) -> list[str]:
    seen = Counter[str]()
    result = []
    for i, name in enumerate((" ".join(name.split()) for name in names), 1):
        seen[name] += 1
        result.append(str(i) if not name else name if seen[name] == 1 else f"{name} ({seen[name]})")
    return result
