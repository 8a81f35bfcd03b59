"""A text or Excel file, as numbered rows of cells."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from pathlib import Path

from nn.data.cells import is_number

MAX_BYTES = 200_000_000
SEPARATORS = {
    "\t": "tabs",
    ";": "semicolons",
    "|": "bars",
    ",": "commas",
    " ": "spaces",
    ":": "colons",
}
_SPREADSHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_SAMPLE = 200  # lines that the separator is chosen on

Line = tuple[int, list[str]]  # its number in the file, and its cells


def read_lines(path: Path) -> tuple[list[Line], str]:
    """The lines that hold anything, and a few words on how they were read."""
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(
            f"{path} is over {MAX_BYTES // 10**6} MB, the limit. Use a sample of its rows."
        )
    if path.suffix.lower() in _SPREADSHEETS:
        return _spreadsheet(path)

    from bs4 import UnicodeDammit  # it reads a byte-order mark, then tries these in order

    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    if "\0" in text:
        raise ValueError(
            f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV or .xlsx."
        )
    lines = io.StringIO(text.rstrip("\x1a"), newline=None).readlines()
    sample = list(islice((line for line in lines if line.strip(" \t\n,;|")), _SAMPLE))
    separator = max(SEPARATORS, key=lambda separator: _fitness(sample, separator))
    return _split(lines, separator, path), f"separated by {SEPARATORS[separator]}"


def _split(lines: list[str], separator: str, path: Path | None = None) -> list[Line]:
    """With `path`, a quote that is never closed is an error."""
    if separator == " ":
        lines = [line.replace("\t", " ").strip() + "\n" for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, start = [], 1
    try:
        for cells in reader:
            if (
                path
                and reader.line_num > start
                and "".join(lines[start - 1 : reader.line_num]).count('"') % 2
            ):
                raise csv.Error
            if any(cells := [cell.strip() for cell in cells]):
                rows.append((start, cells))
            start = reader.line_num + 1
    except csv.Error:
        if path:
            raise ValueError(
                f"{path}, line {start}: a quotation mark is never closed. Close it or remove it."
            ) from None
    return rows


def _fitness(sample: list[str], separator: str) -> tuple[float, float]:
    """How evenly the separator cuts the lines, and then how few cells look as if run together."""
    rows = [cells for _, cells in _split(sample, separator) if not cells[0].startswith("#")]
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    share = max(widths.values(), default=0) / max(len(rows), 1)
    if share < 0.5:
        return 0.0, 0.0
    cells = [cell for row in rows[len(rows) // 2 :][:20] for cell in row]
    clean = sum(
        is_number(cell) or not re.search(r"[,;|\t]|^[-0-9.]+ +\S", cell) for cell in cells
    ) / len(cells)
    # A wrong separator may happen to cut evenly, but it leaves the right one inside the cells.
    return round(clean + share, 1), clean > 0.9


def _spreadsheet(path: Path) -> tuple[list[Line], str]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_path(path)
        sheets = {name: book.get_sheet_by_name(name) for name in book.sheet_names}
    except CalamineError as error:
        raise ValueError(
            f"{path} cannot be opened as a spreadsheet ({error}). Save it again as .xlsx."
        ) from None
    name = max(sheets, key=lambda name: sheets[name].height * sheets[name].width)
    first = (sheets[name].start or (0, 0))[0] + 1
    rows = ([cell_text(cell) for cell in row] for row in sheets[name].to_python())
    how = f"sheet {name}" + ", the largest" * (len(sheets) > 1)
    return [(number, cells) for number, cells in enumerate(rows, first) if any(cells)], how


def cell_text(cell: object) -> str:
    """A typed cell as the text that a CSV file would hold."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    text = "" if cell is None else str(cell).strip()
    # A further 0 keeps 1.125 from ever being read as thousands.
    return (
        text + "0" if isinstance(cell, float) and text[-4:-3] == "." and "e" not in text else text
    )
