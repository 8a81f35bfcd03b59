"""Messages that name options. They hold them as data, so that a command can show its flags."""

from collections.abc import Callable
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
