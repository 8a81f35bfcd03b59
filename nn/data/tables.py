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

from autograd.support.notation import counted
from nn.data.arrays import Array
from nn.data.cells import category, decimal_marks, is_gap, reading
from nn.data.layout import Header, find_table
from nn.data.lines import cell_text, read_lines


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
    usual_decimal: str | None = None  # for a table whose own cells leave it open

    def __len__(self) -> int:
        return len(self.lines)

    def named(self, name: str) -> int | None:
        """The place of the column with this name, or else with this name in another case."""
        return self._places.get(name, self._places.get(category(name)))

    @cached_property
    def _places(self) -> dict[str, int]:
        exact = {name: i for i, name in enumerate(self.names)}
        return {category(name): i for name, i in reversed(exact.items())} | exact

    def index(self, column: str | int) -> int:
        """The place of a column given by its name, in any case, or by its number from 1."""
        name = str(column).strip()
        if (place := self.named(name)) is not None:
            return place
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

    @cached_property
    def mark(self) -> str | None:
        """The decimal mark of the table as a whole, if it is known."""
        proven = set().union(*self._marks)
        return self.decimal or (proven.pop() if len(proven) == 1 else self.usual_decimal)

    def _read(self, i: int) -> dict[str, float | None]:
        cells, own = self.distinct[i], self._marks[i]
        mark = self.decimal or (self.mark if not own else min(own) if len(own) == 1 else None)
        suspects = () if mark else (cell for cell in cells if own or "," in cell)
        if cell := next((c for c in suspects if reading(c, ".") != reading(c, ",")), None):
            raise ValueError(
                f"{self.where(i, cell)}: {cell} may have decimals or thousands. Say which mark is "
                "the decimal one, with --decimal , or --decimal . (decimal= in Python)."
            )
        numbers = {cell: reading(cell, mark or ".") for cell in cells}
        return {cell: np.nan if x is None and is_gap(cell) else x for cell, x in numbers.items()}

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


def read_table(source: Any, *, header: Header = None, decimal: str | None = None) -> DataTable:
    """Read delimited text, a spreadsheet, a data frame or rows. Options overrule guesses."""
    if decimal not in (None, ".", ","):
        raise ValueError(f"The decimal mark is '.' or ',', not {decimal!r}.")
    if isinstance(source, DataTable):
        return source
    if not isinstance(source, str | PathLike):
        return _from_memory(source, decimal)

    rows, how = read_lines(Path(source))
    heading, rows, notes = find_table(rows, str(source), header)
    has_header = heading is not None
    columns: list[Sequence[str]] = list(zip(*(cells for _, cells in rows), strict=True))
    names = _unique(heading or [""] * len(columns))
    table = DataTable(str(source), names, columns, [n for n, _ in rows], has_header, decimal)
    commas = ", decimal commas" * (table.mark == ",")
    summary = f"{counted(len(rows), 'row')} of {counted(len(names), 'column')}"
    table.notes = [
        f"Read {source}: {summary}, {how}, {'a' if has_header else 'no'} header{commas}.",
        *notes,
    ]
    return table


def _from_memory(source: Any, decimal: str | None) -> DataTable:
    is_frame = hasattr(source, "columns")
    cells = np.array(source.astype(object) if hasattr(source, "iloc") else source, dtype=object)
    if cells.ndim != 2 or not cells.size:
        raise TypeError("A table is a file's name, a data frame, or a list of rows of one length.")
    has_header = is_frame and list(source.columns) != list(range(cells.shape[1]))
    names = list(map(str, source.columns)) if has_header else [""] * cells.shape[1]
    columns: list[Sequence[str]] = [list(map(cell_text, column)) for column in cells.T]
    lines = list(range(1, len(cells) + 1))
    return DataTable("the table", _unique(names), columns, lines, has_header, decimal)


def _unique(names: list[str]) -> list[str]:
    """A column with no name gets its number, and one whose name is taken gets that too."""
    given = [" ".join(name.split()) for name in names]
    reserved, result = set(given), dict[str, None]()
    for i, name in enumerate(given, 1):
        own = name or str(i)
        while own in result or (own != name and own in reserved):
            own = f"{own} ({i})" if name else f"column {own}"
        result[own] = None
    return list(result)
