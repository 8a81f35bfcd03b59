"""A text file, or a sheet of a workbook, as numbered rows of cells."""

import codecs
import csv
import io
import re
from collections import Counter
from itertools import islice
from pathlib import Path

from autograd.support.language import tr
from nn.data.cells import as_cell, folded, is_gap, is_number
from nn.data.options import Advice, Expected, Option, OptionError

SEPARATORS = {
    "\t": "tabs",
    ";": "semicolons",
    "|": "bars",
    ",": "commas",
    " ": "spaces",
    ":": "colons",
}
_SAMPLE = 200  # lines that the separator is chosen on
_MOST_SHARED = 200_000
_OTHER_FORMATS = {  # by how they start
    r"(?i)(\s*%.*\n)*\s*@relation\s": "ARFF",
    r'\s*(\[\s*[\[{]|\{\s*")': "JSON",
    r"(?i)\s*<(!doctype|html|table|\?xml)": "HTML/XML",
}

Cells = tuple[str, ...]
Line = tuple[int, Cells]  # its number in the file, and its cells


def decoded(path: Path, encoding: str | None, usual: str | None) -> tuple[str, list[str]]:
    """The file's text, and a note if its encoding is only an assumption."""
    from bs4 import UnicodeDammit

    try:
        named = [codecs.lookup(encoding).name] if encoding else []
    except LookupError:
        raise ValueError(f"There is no encoding {encoding}. Give one such as cp1251.") from None
    # It tries the named one, a byte-order mark, and then these. Any bytes pass for Latin-1, so it
    # never goes on to ask a detector, whose answer would depend on what is installed.
    assumed = usual or "windows-1252"
    if not (content := path.read_bytes()).removeprefix(codecs.BOM_UTF8):
        return "", []
    found = UnicodeDammit(content, named, user_encodings=["utf-8", assumed, "latin-1"])
    text, used = found.unicode_markup or "", found.original_encoding
    fix, option = "save it as CSV UTF-8, or name its encoding, as in", Option("encoding", "cp1251")
    if "\0" in text or used == "latin-1" or (named and used not in named):
        tried = encoding or f"UTF-8 or {assumed}"
        raise OptionError(f"{path} is not text in {tried}. If it is a table, {fix}", option)
    if named or used != assumed or not (word := re.search(r"[^\0-\x7f]\w{0,20}", text)):
        return text, []
    note = f"It is not UTF-8, so took it for {used}. If {word[0]!r} is garbled, {fix}"
    return text, [Advice(note, option)]


def split_text(
    text: str, path: Path, expected: Expected | None, ragged: bool = False
) -> tuple[list[Line], str]:
    """Every line, and the separator. A file of one column counts as separated by tabs.

    If its rows may be `ragged`, their evenness says nothing, and the commonest separator is taken.
    """
    for start, name in _OTHER_FORMATS.items():
        if re.match(start, text[:100_000]):
            raise ValueError(
                tr(
                    "{file} is in {format}, which is not read here. Save it as CSV.",
                    file=path,
                    format=name,
                )
            )
    lines = io.StringIO(text.rstrip("\x1a").replace("\r\r\n", "\n"), newline=None).readlines()
    sample = list(islice((line for line in lines if line.strip(" \t\n,;|")), _SAMPLE))
    if expected and _is_one_column(sample, expected):
        separator = "\t"
    else:
        separator = max(SEPARATORS, key=lambda separator: _fitness(sample, separator))
    if ragged and not all(separator in line for line in sample):
        cells = {s: sum(len(row) - 1 for _, row in _split(sample, s)) for s in "\t;|,"}
        separator = max(cells, key=cells.__getitem__) if any(cells.values()) else separator
    return _split(lines, separator, path), separator


def _is_one_column(sample: list[str], expected: Expected) -> bool:
    """Whether a line such as 1,5 or New York is the single cell that the model needs."""
    cells = [folded(line.strip('"\n')) for line in sample]
    if len(expected.names) > 1 or not cells:
        return False
    if folded(expected.names[0]) in cells[:-1] and not is_number(expected.names[0]):
        return True
    rows = cells if "," in cells[0] else cells[1:] or cells  # the first may be some other name
    return all(
        cell in expected.labels or is_gap(cell) or (expected.decimal == "," and is_number(cell))
        for cell in rows
    )


def _split(lines: list[str], separator: str, path: Path | None = None) -> list[Line]:
    """With `path`, a quote that is never closed is an error."""
    if separator == " ":
        lines = [line.replace("\t", " ").strip() + "\n" for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, start = [], 1
    shared: dict[str, str] = {}  # equal cells share one string, which saves most of the memory
    try:
        for cells in reader:
            end = reader.line_num
            if path and end > start and "".join(lines[start - 1 : end]).count('"') % 2:
                raise csv.Error
            stripped = list(map(str.strip, cells))
            rows.append((start, tuple(map(shared.setdefault, stripped, stripped))))
            if len(shared) > _MOST_SHARED:
                shared.clear()
            start = end + 1
    except csv.Error:
        if path:
            raise ValueError(
                tr(
                    "{file}, line {line}: a quotation mark is never closed. Close it or remove it.",
                    file=path,
                    line=start,
                )
            ) from None
    return rows


def _fitness(sample: list[str], separator: str) -> tuple[float, float]:
    """How evenly the separator cuts the lines, and then how few cells look as if run together."""
    rows = [cells for _, cells in _split(sample, separator) if any(cells) and cells[0][:1] != "#"]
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


# ---- A sheet of a workbook, as numbered rows of cells

SPREADSHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read_sheet(
    path: Path, wanted: str | int | None, usual: str | None
) -> tuple[list[Line], str, list[str]]:
    """The wanted sheet, or else the usual one, or else the largest visible; its name; any note."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        with CalamineWorkbook.from_path(path) as book:
            grids = [s for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
            names = [s.name for s in grids if s.visible == SheetVisibleEnum.Visible]
            # Numbers count the tabs that a person sees. A hidden sheet goes by its name.
            known = {str(k): name for k, name in enumerate(names, 1)}
            known |= {folded(s.name): s.name for s in grids}
            if (key := folded((usual or "") if wanted is None else str(wanted))) in known:
                names = [known[key]]
            elif wanted is not None:
                choices = ", ".join(s.name for s in grids)
                raise ValueError(f"{path} has no sheet {wanted}. Choose from {choices}.")
            sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    except CalamineError as error:
        raise ValueError(
            f"{path} cannot be opened as a spreadsheet ({error}). Save it again as .xlsx."
        ) from None
    if not sheets:
        raise OptionError(f"{path} has no visible sheet. Name one with", Option("sheet"))
    sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    first = (sheet.start or (0, 0))[0] + 1
    rows = list(enumerate((tuple(map(as_cell, row)) for row in sheet.to_python()), first))
    note = Advice("That is the largest sheet. Choose another with", Option("sheet"))
    return rows, f"sheet {sheet.name}", [note] if len(sheets) > 1 else []
