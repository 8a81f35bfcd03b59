"""One column of a table, as text and as numbers. Each distinct cell is read once."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nn.data.arrays import Array
from nn.data.cells import as_cell, is_gap, proves, reading

_UNIT = re.compile("[%$€£¥]")


class Contents(NamedTuple):
    numbers: Array  # one for each row, with NaN for a gap or a word
    words: dict[str, int]  # the cells that are neither numbers nor gaps, and how often each comes


class Column:
    """Cells of text."""

    def __init__(self, cells: Sequence[str]) -> None:
        self._cells = cells

    @property
    def cells(self) -> Sequence[str]:
        return self._cells

    @cached_property
    def distinct(self) -> list[str]:
        return list(dict.fromkeys(self.cells))

    @cached_property
    def codes(self) -> Array:
        """Each row's place in `distinct`."""
        place = {cell: k for k, cell in enumerate(self.distinct)}
        return np.fromiter(map(place.__getitem__, self.cells), np.int32)

    @cached_property
    def _plain_mark(self) -> str:
        return "," if "," in "".join(self.cells) else "."

    @cached_property
    def _plain(self) -> Array | None:
        """The numbers, if every cell is a plain one or empty. That is many times quicker."""
        if re.search(f"[^-+0-9eE{self._plain_mark}]", "".join(self.cells)):
            return None
        try:
            return np.array([cell.replace(",", ".") or "nan" for cell in self.cells], float)
        except ValueError:
            return None

    def marked(self) -> Iterator[str]:
        """The cells that hold a point or a comma."""
        cells = self.distinct if self._plain is None else self.cells
        return (cell for cell in cells if "." in cell or "," in cell)

    @cached_property
    def units(self) -> dict[str, str]:
        """A cell for each sign that the numbers carry, such as % or €, and under "" for none."""
        if self._plain is not None or not _UNIT.search("".join(self.distinct)):
            return {}
        numbers = filter(reading, self.distinct)  # 0 is the same in any unit
        return {"".join(_UNIT.findall(cell)): cell for cell in numbers}

    def has_leading_zeros(self) -> bool:
        return any(re.match("0[0-9]", cell) for cell in self.distinct)

    @cached_property
    def marks(self) -> set[str]:
        """The marks that some cell proves to be decimal marks."""
        possible = ".," if self._plain is None else self._plain_mark
        return {mark for mark in possible if any(proves(cell, mark) for cell in self.marked())}

    def read(self, mark: str) -> Contents:
        if self._plain is not None and (mark == self._plain_mark or not any(self.marked())):
            return Contents(self._plain, {})
        numbers = [reading(cell, mark) for cell in self.distinct]
        found = zip(self.distinct, numbers, np.bincount(self.codes).tolist(), strict=True)
        words = {cell: count for cell, x, count in found if x is None and not is_gap(cell)}
        return Contents(np.array(numbers, float)[self.codes], words)


class NumberColumn(Column):
    """Numbers that never were text. They are spelled out only to be shown, or to name classes."""

    def __init__(self, numbers: Array) -> None:
        self._numbers, self._plain, self._plain_mark = numbers, numbers.astype(float), "."

    @cached_property
    def cells(self) -> Sequence[str]:
        return tuple(map(as_cell, self._numbers.tolist()))

    def marked(self) -> Iterator[str]:
        return iter(())

    def has_leading_zeros(self) -> bool:
        return False


def column_of(contents: Array | Iterable[object]) -> Column:
    """A column of a data frame, or of rows in memory."""
    if isinstance(contents, np.ndarray) and contents.dtype.kind in "iuf":
        return NumberColumn(contents)
    return Column(tuple(map(as_cell, contents)))
