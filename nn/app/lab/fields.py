"""What a page sends: the fields of its address, all of them text, and all untrusted."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache
from math import inf
from typing import Any

from autograd.exercises.marking.answers import typed_number
from autograd.formula.read.tokens import FormulaError
from autograd.support.language import tr
from autograd.support.notation import short, whole

MOST_CHARACTERS = 600  # in anything typed

_IN_FULL = re.compile(r"-?\d+\.\d{9,}(e[-+]?\d+)?")

Reply = dict[str, Any]


class FieldError(ValueError):
    """A mistake, with the field that it is in, and for a formula the character."""

    def __init__(self, problem: str, field: str, position: int | None = None) -> None:
        super().__init__(problem)
        self.field, self.position = field, position


@contextmanager
def blamed_on(field: str) -> Iterator[None]:
    """Any mistake found in this block is one in that field."""
    try:
        yield
    except FieldError:
        raise
    except FormulaError as error:
        raise FieldError(error.problem, field, error.position) from None
    except (ValueError, ArithmeticError) as error:
        raise FieldError(str(error), field) from None


_number = lru_cache(maxsize=256)(typed_number)  # training sends the same settings with every frame


class Fields:
    def __init__(self, given: Mapping[str, str]) -> None:
        self.given = given

    def text(self, field: str, default: str = "") -> str:
        text = self.given.get(field, default)
        if len(text) > MOST_CHARACTERS:
            problem = tr(
                "That is {count} characters, and the lab takes {most}. Shorten it, or use the "
                "retrograd command.",
                count=whole(len(text)),
                most=MOST_CHARACTERS,
            )
            raise FieldError(problem, field)
        return text

    def choice(self, field: str, options: Collection[str]) -> str:
        """One of the options, and the first of them by default."""
        chosen = self.text(field, next(iter(options)))
        if chosen not in options:
            problem = tr(
                "There is no {choice}. Choose from {options}.",
                choice=f"{chosen!r:.40}",
                options=", ".join(options),
            )
            raise FieldError(problem, field)
        return chosen

    def number(self, field: str, default: str = "") -> float:
        with blamed_on(field):
            return _number(self.text(field, default))

    def worded(self, field: str, default: str = "") -> str:
        """The text for a control: as typed, but cut short if it is a float written in full."""
        text = self.given.get(field, default)
        return short(float(text), 5) if _IN_FULL.fullmatch(text) else text

    def between(self, field: str, least: float, most: float, default: str = "") -> float:
        number = self.number(field, default)
        if not least <= number <= most:
            problem = tr("Choose a number from {a} to {b}.", a=short(least), b=short(most))
            raise FieldError(problem, field)
        return number

    def whole(self, field: str, least: int, most: int, default: str = "") -> int:
        with suppress(FieldError):
            number = self.number(field, default)
            if number % 1 == 0 and least <= number <= most:
                return int(number)
        problem = tr("Choose a whole number from {a} to {b}.", a=whole(least), b=whole(most))
        raise FieldError(problem, field)

    def numbers(self, field: str, count: int, below: float = inf) -> list[float]:
        """A list of numbers, with commas between them."""
        with suppress(ValueError):
            numbers = list(map(float, self.given[field].replace("−", "-").split(",")))
            if len(numbers) == count and all(abs(x) < below for x in numbers):
                return numbers
        problem = tr(
            "This network needs {count} numbers here, none huge. Mend them, or press Reset.",
            count=count,
        )
        raise FieldError(problem, field)
