"""What the text of one cell means: a gap, a number, a date or a category."""

import re
from collections.abc import Iterable
from unicodedata import normalize

GAPS = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null", "<na>"})
# These are gaps only among numbers. Elsewhere they may be a category, as in "+" and "-".
NUMBER_GAPS = GAPS | {"-", "--", "–", "—", ".", "none", "missing", "unknown", "n.a.", "nd"}

_DECORATION = str.maketrans("−", "-", "$€£¥%\u00a0\u202f")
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


def category(cell: str) -> str:
    """One spelling for labels that differ in case, spaces or a full stop; "?" for any gap."""
    label = " ".join(normalize("NFKC", cell).split()).casefold()
    return "?" if label in GAPS else label.rstrip(".") or label


def is_gap(cell: str) -> bool:
    return cell.casefold() in NUMBER_GAPS


def as_number(cell: str, mark: str) -> float | None:
    """The number in a cell whose decimal mark is `mark`. The other mark may group thousands."""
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
    return bool(_DATE.fullmatch(cell)) and not is_number(cell)


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The marks that these cells prove to be decimal marks. 1,234 proves nothing."""
    marks = set()
    for cell in cells:
        if "," in cell or ("." in cell and "." not in marks):
            readable = [mark for mark in ".," if as_number(cell, mark) is not None]
            marks |= set(readable) if len(readable) == 1 else set()
    return marks
