"""A table as a student has it: its columns, and the numbers in them."""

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
from nn.data.cells import as_number, category, decimal_marks, is_gap, is_number
from nn.data.files import cell_text, read_lines
from nn.data.layout import find_table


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
                    "the column. Correct it or leave the cell empty."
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
    heading, rows, notes = find_table(rows, str(source), header)
    has_header = heading is not None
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


def _unique(names: list[str]) -> list[str]:
    seen = Counter[str]()
    result = []
    for i, name in enumerate((" ".join(name.split()) for name in names), 1):
        seen[name] += 1
        result.append(str(i) if not name else name if seen[name] == 1 else f"{name} ({seen[name]})")
    return result
