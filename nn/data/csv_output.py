"""Writing CSV that a spreadsheet will not mistake for formulas."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path

from autograd.support.notation import printable
from autograd.support.writing import write_whole
from nn.data.cells import is_number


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
