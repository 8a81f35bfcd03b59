"""What the text of one cell means: a gap, a number, a date or a word."""

import re
from typing import Self
from unicodedata import normalize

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
