"""`read_table`: from a file, a data frame or a list of rows to a table."""

import re
from collections.abc import Callable, Sequence
from operator import itemgetter
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from autograd.support.notation import counted, listed
from nn.data.cells import Column, as_cell, column_of, folded, is_number
from nn.data.layout import Layout
from nn.data.lines import SEPARATORS, SPREADSHEETS, Cells, Line, decoded, read_sheet, split_text
from nn.data.options import Advice, Expected, Option, OptionError
from nn.data.tables import DataTable

MAX_BYTES = 200_000_000


def read_table(
    source: Any,
    *,
    header: bool | None = None,
    decimal: str | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    footer: int | None = None,
    expected: Expected | None = None,
    filler: str | None = None,
    trim: Callable[[list[Line]], list[Line]] = list,
) -> DataTable:
    """Read delimited text, a spreadsheet, a data frame or rows. The options settle any doubt.

    `footer` is the number of rows at the end that are no examples. A `filler` is put in each cell
    that a row lacks, which is otherwise an error. `trim` picks the table's lines from a file's.
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f"The decimal mark is '.' or ',', not {decimal!r}.")
    if isinstance(source, DataTable):
        return source
    usual_decimal = expected.decimal if expected else None
    if not isinstance(source, str | PathLike):
        refuse_options("a table in memory", sheet=sheet, encoding=encoding, footer=footer)
        table = _from_memory(source, header)
        table.decimal, table.usual_decimal = decimal, usual_decimal
        return table

    path, separator = Path(source), None
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(
            f"{path} is over {MAX_BYTES // 10**6} MB, the limit. Use a sample of its rows."
        )
    if path.suffix.lower() in SPREADSHEETS:
        refuse_options(f"{path}, which is a workbook", encoding=encoding)
        lines, how, notes = read_sheet(path, sheet, expected.sheet if expected else None)
    else:
        refuse_options(f"{path}, which is no workbook", sheet=sheet)
        text, notes = decoded(path, encoding, expected.encoding if expected else None)
        lines, separator = split_text(text, path, expected, ragged=filler is not None)
        how = f"separated by {SEPARATORS[separator]}"

    lines = trim(lines)
    layout = Layout(
        lines if filler is None else _filled_up(lines, filler), str(source), header, expected
    )
    layout.skip_footers(footer, expected)
    heading, rows = layout.heading, layout.rows
    if heading and header is None and _may_be_a_row(heading, expected):
        note = f"Took {listed(heading, 6)} for names. If that is a row, pass"
        notes.append(Advice(note, Option("header", False)))

    numbers, cells = (list(map(itemgetter(k), rows)) for k in (0, 1))
    columns = [Column(tuple(map(itemgetter(i), cells))) for i in range(len(cells[0]))]
    names = _unique(list(heading or [""] * len(columns)))
    table = DataTable(
        str(source), names, columns, numbers, bool(heading), decimal, usual_decimal, separator
    )
    table.unnamed = _unnamed(heading or ())
    facts = [f"{counted(len(rows), 'row')} of {counted(len(names), 'column')}"]
    if len(names) > 1 or not separator:
        facts.append(how)
    facts.append("a header" if heading else "no header")
    if table.mark == ",":
        facts.append("decimal commas")
    table.notes = [f"Read {source}: {', '.join(facts)}.", *notes, *layout.notes]
    return table


def _filled_up(lines: list[Line], filler: str) -> list[Line]:
    """Each row as long as the header, which is the first line that is too full for a title."""
    top, header = next((line for line in lines if sum(map(bool, line[1])) > 2), (0, ()))
    return [
        (n, cells + (filler,) * (len(header) - len(cells)) if n > top and any(cells) else cells)
        for n, cells in lines
    ]


def _may_be_a_row(heading: Cells, expected: Expected | None) -> bool:
    if expected:
        return not set(map(folded, expected.names)) <= set(map(folded, heading))
    return any(map(is_number, heading))


def refuse_options(subject: str, **options: object) -> None:
    """For options that could have no effect."""
    for name, given in options.items():
        if given is not None:
            raise OptionError(f"An option does not apply to {subject}. Leave out", Option(name))


def _from_memory(source: Any, header: bool | None) -> DataTable:
    if hasattr(source, "iloc") and source.ndim == 2:  # each column of a frame has its own type
        parts = [_from_series(source.iloc[:, i]) for i in range(source.shape[1])]
    else:
        cells = source if isinstance(source, np.ndarray) else np.array(source, dtype=object)
        parts = list(cells.T) if cells.ndim == 2 else []
    if not parts or not len(parts[0]):
        raise TypeError("A table is a file's name, a data frame, or a list of rows of one length.")
    names = list(getattr(source, "columns", []))
    if header and not names:
        names, parts = [as_cell(part[0]) for part in parts], [part[1:] for part in parts]
    has_header = bool(names) and names != list(range(len(parts))) if header is None else header
    names = list(map(str, names)) if has_header else [""] * len(parts)
    columns, lines = list(map(column_of, parts)), list(range(1, len(parts[0]) + 1))
    unnamed = _unnamed(names)
    return DataTable("the table", _unique(names), columns, lines, has_header, unnamed=unnamed)


def _unnamed(names: Sequence[str]) -> int:
    """How many names are missing at the start. pandas and readr read them back as these."""
    is_named = [not re.fullmatch(r"|Unnamed: [0-9.]+|level_\d|\.\.\.\d", name) for name in names]
    return is_named.index(True) if any(is_named) else 0


def _from_series(series: Any) -> Any:
    if series.dtype.kind in "iuf":
        return series.to_numpy()
    return np.where(series.isna(), None, series.astype(object))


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
