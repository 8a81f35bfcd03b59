"""Messages that name options. They hold them as data, so that a command can show its flags."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self


class Option(NamedTuple):
    name: str
    value: object = None  # None stands for any value
    purpose: str = ""  # such as "to leave it out"

    def as_keyword(self) -> str:
        return f"the option {self.name}" if self.value is None else f"{self.name}={self.value!r}"


class Advice(str):
    """Text that ends in a choice of options. As a string, it is worded for a Python caller."""

    start: str
    options: tuple[Option, ...]

    def __new__(cls, start: str, *options: Option) -> Self:
        advice = super().__new__(cls, worded(start, options, Option.as_keyword))
        advice.start, advice.options = start, options
        return advice

    def __getnewargs__(self) -> tuple[str, *tuple[Option, ...]]:  # type: ignore[override]
        return self.start, *self.options


class OptionError(ValueError):
    """An error that one of its `options` would end. It takes the arguments of `Advice`."""

    def __init__(self, start: str, *options: Option) -> None:
        self.start, self.options = start, options

    def __str__(self) -> str:
        return worded(self.start, self.options, Option.as_keyword)


def worded(start: str, options: tuple[Option, ...], spell: Callable[[Option], str]) -> str:
    choices = (f"{spell(option)} {option.purpose}".strip() for option in options)
    return f"{start} {', or '.join(choices)}."


# ---- What a trained model already knows of the tables that it is given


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
