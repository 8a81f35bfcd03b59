"""Options that several commands share, and the reading of points, numbers and sizes."""

import re
from typing import Annotated

from typer import Option

from autograd import FormulaError, Value, parse
from autograd.explain.views import MOST_DIGITS
from autograd.formula.parse import evaluate
from autograd.value import data_of

At = Annotated[
    list[str] | None, Option(metavar="x=1", help="The point. Repeat it, or write x=1,y=2.")
]
Digits = Annotated[
    int | None, Option(min=1, max=MOST_DIGITS, help="Significant digits to show. By default 4.")
]
Parameters = Annotated[
    list[str] | None,
    Option(metavar="w,b", help="For a formula: the letters that are weights, to be updated."),
]


def assignments(at: list[str] | None) -> dict[str, str]:
    """--at x=1,y=2 --at z=3, as names and the text of their values."""
    given = {}
    for entry in at or ():
        for part in re.split(r"[,;\s]+(?=[^\s,;=]+\s*=)", entry.strip()):
            name, sign, value = (piece.strip() for piece in part.partition("="))
            if not (name and sign and value):
                raise ValueError(
                    f"--at takes a name and a value, as in --at x=1, but got {part!r}."
                )
            if name in given:
                raise ValueError(f"--at gives {name} twice. Keep one of them.")
            given[name] = value
    return given


def point(at: list[str] | None) -> dict[str, float]:
    return {name: data_of(evaluate(text, {})) for name, text in assignments(at).items()}


def from_formula(formula: str, values: dict[str, float]) -> Value:
    try:
        return parse(formula, **values)
    except FormulaError as error:
        if not error.missing:
            raise
        raise ValueError(
            f"{error.missing} has no value. Give it one, as in --at {error.missing}=1."
        ) from None


def listed_in(*texts: str) -> list[str]:
    """The items of a list that is written with commas, semicolons or spaces."""
    return re.findall(r"[^,;\s]+", " ".join(texts))


def numbers(text: str, option: str) -> list[float]:
    try:
        return [data_of(evaluate(item, {})) for item in listed_in(text.strip("[]() "))]
    except FormulaError:
        raise ValueError(
            f"{option} takes numbers, as in {option} 0.1,-0.2, but got {text!r}."
        ) from None


def refuse(reason: str, **options: object) -> None:
    """Object to the first of these options that was given, since it would have no effect."""
    for name, value in options.items():
        if value is not None and value != []:
            raise ValueError(f"--{name} {reason}")


def sizes(text: str, option: str, example: str, fewest: int = 1) -> list[int]:
    parts = re.split(r"[-–,x×\s]+", text.strip())
    if len(parts) < fewest or not all(part.isdecimal() for part in parts):
        raise ValueError(f"{option} takes sizes, as in {option} {example}, but got {text!r}.")
    return list(map(int, parts))
