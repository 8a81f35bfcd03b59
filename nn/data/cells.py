"""What the text of a cell means: a gap, a number, a date or a word."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self
from unicodedata import normalize

import numpy as np

from autograd.support.notation import printable
from autograd.support.writing import write_whole
from nn.data.arrays import Array

# As programs and people write them. Na is not here, since it is sodium.
GAPS = frozenset({
    "", "?", "NA", "na", "N/A", "N/a", "n/a", "#N/A", "<NA>", "NaN", "NAN", "nan", "NULL", "Null",
    "null",
})  # fmt: skip
# These are gaps only among numbers. Elsewhere they may be a category, as in "+" and "-".
_NUMBER_GAPS = {gap.casefold() for gap in GAPS} | {
    "-", "--", "–", "—", ".", "none", "missing", "unknown", "n.a.", "nd",
}  # fmt: skip

_DECORATION = str.maketrans("−－０１２３４５６７８９．", "--0123456789.", "$€£¥%\u00a0\u202f")
_GROUPED = re.compile(r"[-+]?[0-9]{1,3}([ '’][0-9]{3})+([.,][0-9]*)?")
_MEASURE = re.compile(r"""[-+]?[0-9][0-9.,]*( ?[a-zµ°][a-zA-Z²³/]{0,5}|([:/'][0-9.]+)+"?)""")
_NUMBER = {
    mark: re.compile(
        rf"[-+]?(([0-9]+|[1-9][0-9]{{0,2}}(\{other}[0-9]{{3}})+)(\{mark}[0-9]*)?|\{mark}[0-9]+)"
        r"([eE][-+]?[0-9]{1,3})?"
    )
    for mark, other in (".,", ",.")
}
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"([0-9]{{1,4}}([-/.])[0-9]{{1,2}}\2[0-9]{{1,4}}|[0-9]{{1,2}}[- ]{_MONTH}[- ][0-9]{{2,4}}"
    rf"|{_MONTH} [0-9]{{1,2}},? [0-9]{{4}})([ t][0-9].*)?",
    re.IGNORECASE,
)


class TypedNumber(str):
    """A cell that a spreadsheet or a data frame holds as a number, so that no mark is in doubt."""

    number: float

    @classmethod
    def of(cls, number: float) -> Self:
        cell = cls(int(number) if number % 1 == 0 else number)
        cell.number = float(number)
        return cell


def as_cell(content: object) -> str:
    """Anything that a spreadsheet or a data frame may hold."""
    if isinstance(content, int | float) and not isinstance(content, bool):
        return TypedNumber.of(content) if content == content else ""  # NaN equals nothing
    return "" if content is None else str(content).strip()


def tidy(cell: str) -> str:
    """One spelling for texts that look the same."""
    return " ".join(normalize("NFKC", cell).split())


def folded(cell: str) -> str:
    """One spelling for texts that differ in case, spaces or a final full stop."""
    text = tidy(cell).casefold()
    return text.rstrip(".") or text


def is_gap(cell: str) -> bool:
    return cell.casefold() in _NUMBER_GAPS


def as_number(cell: str, mark: str) -> float | None:
    """The number in a cell whose decimal mark is `mark`. The other mark may group thousands."""
    if isinstance(cell, TypedNumber):
        return cell.number
    text = cell.translate(_DECORATION).strip()
    if not _NUMBER[mark].fullmatch(text):
        text = re.sub("[ '’]", "", text) if _GROUPED.fullmatch(text) else ""
        if not _NUMBER[mark].fullmatch(text):
            return None
    number = float(
        text.replace(",", "") if mark == "." else text.replace(".", "").replace(",", ".")
    )
    return number / 100 if "%" in cell else number  # as a spreadsheet holds it


def reading(cell: str, mark: str = ".") -> float | None:
    """The number in a cell by either decimal mark. `mark` decides 1,234 and 1.234."""
    number = as_number(cell, mark)
    return as_number(cell, "," if mark == "." else ".") if number is None else number


def is_number(cell: str) -> bool:
    return reading(cell) is not None


def is_measure(cell: str) -> bool:
    """Whether it is a quantity written as text, such as 6.4 kg, 6:05 or 57/100."""
    return bool(_MEASURE.fullmatch(cell))


def is_date(cell: str) -> bool:
    return len(cell) > len("1.2.3") and bool(_DATE.fullmatch(cell)) and not is_number(cell)


def proves(cell: str, mark: str) -> bool:
    """Whether the cell is a number only if this is the decimal mark. 1,234 proves nothing."""
    return (
        as_number(cell, mark) is not None and as_number(cell, "," if mark == "." else ".") is None
    )


# ---- One column of a table, as text and as numbers. Each distinct cell is read once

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
    def counts(self) -> dict[str, int]:
        """How many rows hold each cell."""
        return dict(zip(self.distinct, np.bincount(self.codes).tolist(), strict=True))

    @cached_property
    def _plain(self) -> tuple[Array, str] | None:
        """The numbers and their mark, if every cell is a plain one or empty: many times quicker."""
        text = "".join(self.cells)
        mark = "," if "," in text else "."
        if re.search(f"[^-+0-9eE{mark}]", text):
            return None
        is_ready = mark == "." and all(self.cells)
        cells = self.cells if is_ready else [x.replace(",", ".") or "nan" for x in self.cells]
        try:
            return np.fromiter(map(float, cells), float), mark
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
        possible = ".," if self._plain is None else self._plain[1]
        return {mark for mark in possible if any(proves(cell, mark) for cell in self.marked())}

    def read(self, mark: str) -> Contents:
        if self._plain is not None and (mark == self._plain[1] or not any(self.marked())):
            return Contents(self._plain[0], {})
        numbers = [reading(cell, mark) for cell in self.distinct]
        found = zip(self.counts.items(), numbers, strict=True)
        words = {cell: count for (cell, count), x in found if x is None and not is_gap(cell)}
        return Contents(np.array(numbers, float)[self.codes], words)


class NumberColumn(Column):
    """Numbers that never were text. They are spelled out only to be shown, or to name classes."""

    def __init__(self, numbers: Array) -> None:
        self._numbers, self._plain = numbers, (numbers.astype(float), ".")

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


# ---- Writing CSV that a spreadsheet will not mistake for formulas


def to_csv(rows: Iterable[Iterable[object]]) -> str:
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(map(_as_text, row) for row in rows)
    return out.getvalue()


def save_csv(path: Path, text: str) -> Path:
    return write_whole(path, text.encode("utf-8-sig"))  # without the mark, Excel assumes ANSI


def _as_text(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    active = len(cell) > 1 and cell[0] in "=+-@" and not is_number(cell)
    return f"'{printable(cell)}" if active else printable(cell)
