"""What a trained model already knows of the tables that it is given."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Expected:
    names: Sequence[str]  # of the columns that must be there
    widths: Collection[int]  # the numbers of columns that it can take without a header
    labels: Collection[str]  # of its inputs' categories
    is_header: Callable[[Sequence[Sequence[str]]], bool | None]  # of the first row, if sure
    is_example: Callable[[Sequence[str]], bool]
    decimal: str | None  # for a file whose own cells leave it open
    encoding: str | None  # for a file that is not in Unicode
    sheet: str | None  # for a workbook that has one of this name or number
    every_row: bool  # whether results must line up with the rows, empty ones included
