"""What a page sends: the fields of its address, all of them text, and all from a stranger."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache
from math import inf
from typing import Any

from autograd.exercises.marking.answers import readings
from autograd.formula.read.tokens import FormulaError
from autograd.support.notation import short

MOST_CHARACTERS = 600  # in anything typed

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


@lru_cache(maxsize=256)  # training sends the same settings with every frame
def _number(text: str) -> float:
    (number,) = set(readings(text, {}))  # 1,000 has two readings, and so is refused
    return number


class Fields:
    def __init__(self, given: Mapping[str, str]) -> None:
        self.given = given

    def text(self, field: str, default: str = "") -> str:
        text = self.given.get(field, default)
        if len(text) > MOST_CHARACTERS:
            raise FieldError(
                f"That is {len(text):,} characters, and the lab takes {MOST_CHARACTERS}. "
                "Shorten it, or use the retrograd command.",
                field,
            )
        return text

    def choice(self, field: str, options: Collection[str]) -> str:
        """One of the options, and the first of them by default."""
        chosen = self.text(field, next(iter(options)))
        if chosen not in options:
            raise FieldError(
                f"There is no {field} {chosen!r:.40}. Choose from {', '.join(options)}.", field
            )
        return chosen

    def number(self, field: str, default: str = "") -> float:
        """A number as a person types one: 0.25, 0,25, 1e-3, 1/4 or pi/2."""
        text = self.text(field, default)
        try:
            return _number(text)
        except ValueError:
            got = f"{text!r:.40} is not a number" if text.strip() else "A number is missing"
            raise FieldError(f"{got}. Type one such as 2, -0.5 or pi/2.", field) from None

    def between(self, field: str, least: float, most: float, default: str = "") -> float:
        number = self.number(field, default)
        if not least <= number <= most:
            raise FieldError(f"Choose a number from {short(least)} to {short(most)}.", field)
        return number

    def whole(self, field: str, least: int, most: int, default: str = "") -> int:
        number = self.number(field, default)
        if number % 1 or not least <= number <= most:
            raise FieldError(f"Choose a whole number from {least:,} to {most:,}.", field)
        return int(number)

    def numbers(self, field: str, count: int, below: float = inf) -> list[float]:
        """A list of numbers, with commas between them."""
        with suppress(ValueError):
            numbers = list(map(float, self.given[field].replace("−", "-").split(",")))
            if len(numbers) == count and all(abs(x) < below for x in numbers):
                return numbers
        limit = f", each within ±{short(below)}" if below < inf else ""
        raise FieldError(
            f"This network needs {count} numbers as its {field}{limit}. Mend them, or press Reset.",
            field,
        )
