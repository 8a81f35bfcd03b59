"""Equations that are true as printed: a calculator gets the result from the numbers on the line.

To four digits, 0.99997651 − 1 would read 1 − 1. So each side in numbers is worked out as it will
be printed. If that misses the result it gets more digits, and if no digits will do it is left out.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import pow, sqrt
from operator import add, mul, sub, truediv

from autograd.support.matrices import Rows, product, transpose
from autograd.support.notation import rounded
from autograd.typeset.text import MOST_PRINTED, text
from autograd.typeset.tree import (
    Brackets,
    Call,
    Grid,
    Group,
    Marked,
    Math,
    Matrix,
    Minus,
    Number,
    Power,
    Quotient,
    Root,
    Row,
    Symbol,
    Transpose,
    joined,
    rewritten,
    walk,
)

TOLERANCE = 0.005  # of the result
MOST_DIGITS = 10  # that a pocket calculator shows

_PLUS, _MINUS, _DOT, _EACH, _DOTS = map(Symbol, "+−·⊙…")


class _NotInNumbersError(Exception):
    """There is a letter or an unknown function on this side, so there is nothing to work out."""


def equation(*sides: Math | None) -> Math:
    """a = b = c, passing over the sides that are missing or would say the same thing twice.

    >>> from autograd.typeset.tree import row
    >>> text(equation(row(Number(0.99997651), "−", Number(1)), Number(-2.349e-5)))
    '0.9999765 − 1 = −2.349e−5'
    """
    *workings, result = filter(None, sides)
    true = (with_enough_digits(working, result) for working in workings)
    different = {text(_unbracketed(side)): side for side in (*true, result) if side}
    return joined("=", list(different.values()))


def _unbracketed(math: Math) -> Math:
    while isinstance(math, Marked | Brackets):
        math = math.inner
    return math


def with_enough_digits(working: Math, result: Math) -> Math | None:
    """The working, with the fewest digits that lead to the result. None if too many are needed."""
    try:
        if _gives(working, result):
            return working
    except _NotInNumbersError:
        return working
    longer = (with_digits(working, n) for n in range(_digits_in(working) + 1, MOST_DIGITS + 1))
    return next((each for each in longer if _gives(each, result)), None)


def with_digits(math: Math, digits: int) -> Math:
    """The same tree, with each rounded number printed to at least so many digits."""

    def longer(part: Math) -> Math:
        if isinstance(part, Number | Grid) and part.digits:
            return replace(part, digits=max(part.digits, digits))
        return part

    return rewritten(math, longer)


def _digits_in(math: Math) -> int:
    digits = (part.digits for part in walk(math) if isinstance(part, Number | Grid))
    return min(filter(None, digits), default=MOST_DIGITS)


def _gives(working: Math, result: Math) -> bool:
    try:
        found, right = _calculated(working), _calculated(result)
    except (ArithmeticError, ValueError):  # as for ln(1 − 1)
        return False
    if found == right:
        return True
    digits = _digits_in(result)
    # Nobody takes the 1 in (1 − 0)² for a rounded number, so such a line has to be exact.
    tolerance = 0.0 if _looks_exact(working) else TOLERANCE
    pairs = (pair for r, s in zip(found, right, strict=False) for pair in zip(r, s, strict=False))
    return all(abs(x - y) <= tolerance * abs(y) or rounded(x, digits) == y for x, y in pairs)


def _looks_exact(math: Math) -> bool:
    """Whether every number is printed with at most two digits."""
    numbers = (part for part in walk(math) if isinstance(part, Number | Grid))
    return all(x == rounded(x, 2) for part in numbers for r in _calculated(part) for x in r)


# ---- The calculator. A number is a matrix of one entry.


def _calculated(math: Math) -> Rows:
    match math:
        case Number(value, digits):
            return [[rounded(value, digits) if digits else value]]
        case Marked(_, inner) | Brackets(inner) | Group(inner):
            return _calculated(inner)
        case Row(parts):
            return _sum(parts)
        case Quotient(top, bottom):
            return _each(truediv, _calculated(top), _calculated(bottom))
        case Power(base, exponent):
            return _each(pow, _calculated(base), _calculated(exponent))
        case Root(inner):
            return _each(sqrt, _calculated(inner))
        case Call(_, arguments, compute) if compute:
            return _each(compute, *map(_calculated, arguments))
        case Transpose(inner):
            return transpose(_calculated(inner))
        case Matrix(rows):
            return [[_calculated(cell)[0][0] for cell in cells] for cells in rows]
        case Grid(numbers, (height, width), digits) if height * width <= MOST_PRINTED:
            return [[rounded(x, digits) for x in entries] for entries in numbers]
    raise _NotInNumbersError


def _sum(parts: Sequence[Math]) -> Rows:
    if parts[-2:] == (_PLUS, _DOTS):  # a sum that has more to come
        parts = parts[:-2]
    total, operation, start = [[0.0]], add, 0
    for i, part in enumerate((*parts, _PLUS)):
        if part in (_PLUS, _MINUS):
            total = _each(operation, total, _product(parts[start:i]))
            operation, start = (add if part == _PLUS else sub), i + 1
    return total


def _product(parts: Sequence[Math]) -> Rows:
    result, entry_by_entry = [[1.0]], False
    for part in parts:
        if part in (_DOT, _EACH):
            entry_by_entry = part == _EACH
        else:
            x = [[-1.0]] if isinstance(part, Minus) else _calculated(part)
            is_scaling = entry_by_entry or _is_number(result) or _is_number(x)
            result = _each(mul, result, x) if is_scaling else product(result, x)
    return result


def _is_number(x: Rows) -> bool:
    return len(x) == len(x[0]) == 1


def _each(function: Callable[..., float], *arguments: Rows) -> Rows:
    """The function, entry by entry. A single number goes with every entry."""
    widest = next((x for x in arguments if not _is_number(x)), arguments[0])
    return [
        [
            function(*(x[0][0] if _is_number(x) else x[i][j] for x in arguments))
            for j in range(len(r))
        ]
        for i, r in enumerate(widest)
    ]
