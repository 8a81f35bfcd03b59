"""A table as a student has it: its columns, and the numbers in them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property

import numpy as np

from autograd.support.language import tr
from nn.data.arrays import Array
from nn.data.cells import Column, Contents, folded, reading
from nn.data.options import Option, OptionError

LARGEST = 1e150  # its square must still be a float


@dataclass
class DataTable:
    """Without a header, the columns are named 1, 2, 3, …."""

    source: str
    names: list[str]
    data: list[Column] = field(repr=False)
    lines: list[int] = field(repr=False)  # where each row stands in the file
    has_header: bool
    decimal: str | None = None  # None: work it out from the cells
    usual_decimal: str | None = None  # for a table whose own cells leave it open
    separator: str | None = None
    notes: list[str] = field(default_factory=list)  # how the file was read
    unnamed: int = 0  # how many columns come before the first name in the header

    def __post_init__(self) -> None:
        self._contents: dict[int, Contents] = {}

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def columns(self) -> list[Sequence[str]]:
        """Every column as text."""
        return [column.cells for column in self.data]

    def named(self, name: str) -> int | None:
        """The place of the column with this name, or else of the only one so named in any case."""
        alike = self._alike.get(folded(name), [])
        found = [i for i in alike if self.names[i] == name] or alike
        return found[0] if len(found) == 1 else None

    @cached_property
    def _alike(self) -> dict[str, list[int]]:
        alike: dict[str, list[int]] = {}
        for i, name in enumerate(self.names):
            alike.setdefault(folded(name), []).append(i)
        return alike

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
        return self.names[i] if self.has_header else tr("column {n}", n=i + 1)

    def where(self, i: int, cell: str) -> str:
        """The first place in column i that holds this cell, for a message."""
        line = self.lines[self.data[i].cells.index(cell)]
        return tr(
            "{file}, line {line}, {column}", file=self.source, line=line, column=self.title(i)
        )

    @cached_property
    def mark(self) -> str | None:
        """The decimal mark of the table as a whole, if it is known."""
        if self.decimal:
            return self.decimal
        proven = {mark for column in self.data for mark in column.marks}
        return proven.pop() if len(proven) == 1 else self.usual_decimal

    def contents(self, i: int) -> Contents:
        """The numbers and the words of column i."""
        if i not in self._contents:
            self._contents[i] = self.data[i].read(self.decimal or self._mark_of(i))
        return self._contents[i]

    def numbers(self, i: int) -> Array:
        """Column i as floats, with NaN for each gap."""
        numbers, words = self.contents(i)
        too_large = np.flatnonzero(abs(numbers) > LARGEST)
        if words or len(too_large):
            cell = next(iter(words)) if words else self.data[i].cells[int(too_large[0])]
            raise ValueError(
                tr(
                    "{place}: {cell} is not a usable number, unlike the rest of the column. "
                    "Correct it or leave the cell empty.",
                    place=self.where(i, cell),
                    cell=repr(cell),
                )
            )
        units = self.data[i].units
        if len(units) > 1 and ("%" in units or len(units.keys() - {""}) > 1):
            first, *_, other = units.values()
            raise ValueError(
                tr(
                    "{place}: is {other} in the same unit as {first}? Write every number in the "
                    "column with the same sign, or all without one.",
                    place=self.where(i, other),
                    other=other,
                    first=first,
                )
            )
        return numbers

    def _mark_of(self, i: int) -> str:
        column = self.data[i]
        if len(column.marks) == 1:
            return min(column.marks)
        if not column.marks and self.mark:
            return self.mark
        two_ways = [c for c in column.marked() if reading(c, ".") != reading(c, ",")]
        if two_ways and (column.marks or self._may_group(column, two_ways)):
            doubt = f"{self.where(i, two_ways[0])}: {two_ways[0]} may have decimals or thousands."
            marks = Option("decimal", ",", "for a comma"), Option("decimal", ".", "for a point")
            raise OptionError(f"{doubt} Name the decimal mark:", *marks)
        return "."

    def _may_group(self, column: Column, two_ways: list[str]) -> bool:
        """2,281 is always in doubt. 2.281 is so beside semicolons or euros, or among hundreds."""
        if self.separator == ";" or any("," in cell or "€" in cell for cell in two_ways):
            return True
        return any(re.fullmatch(r"\D*\d{3}\D*", cell) for cell in column.distinct)
