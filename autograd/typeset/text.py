"""Mathematics as one line of text, which `parse` can read back. Only a table takes several."""

import re
from collections.abc import Sequence
from typing import assert_never

from autograd.support.language import marks
from autograd.support.notation import SUBSCRIPTS, SUPERSCRIPTS, written
from autograd.typeset.tree import (
    WHOLE,
    Brackets,
    Call,
    Grid,
    Group,
    Line,
    Marked,
    Math,
    Matrix,
    Minus,
    Name,
    Number,
    Power,
    Quotient,
    Root,
    Row,
    Subscript,
    Symbol,
    Table,
    Transpose,
    Word,
    written_out,
)

MOST_PRINTED = 40  # numbers of a grid; of a larger one, text gives only a corner
_SPACED = {symbol: f" {symbol} " for symbol in "+−=←→⊙"}


def text(math: Math) -> str:
    """
    >>> text(Quotient(Name("x", "1"), Power(Name("y"), Number(2))))
    'x₁/y²'
    """
    match math:
        case Symbol():
            return marks().between if math.text == "," else _SPACED.get(math.text, math.text)
        case Name():
            return math.letter + math.subscript.translate(SUBSCRIPTS) + math.rest
        case Number():
            return written(math.value, math.digits)
        case Row():
            return "".join(map(text, math.parts))
        case Marked(_, inner):
            return text(inner)
        case Quotient(top, bottom):
            return f"{text(top)}/{text(bottom)}"
        case Brackets(inner) | Group(inner):
            return f"({text(inner)})"
        case Word(word):
            return word
        case Minus():
            return "−"
        case Call(function, arguments):
            return f"{text(function)}({marks().between.join(map(text, arguments))})"
        case Power(base, exponent):
            return text(base) + _raised(text(exponent))
        case Transpose(Matrix(rows)) if (
            marks().decimal == ","
        ):  # [a ; b]ᵀ would be read as a column
            return text(Matrix(tuple(zip(*rows, strict=True))))
        case Transpose(inner):
            return text(inner) + "ᵀ"
        case Subscript(Symbol("Σ"), index):
            return f"Σ{text(index).translate(SUBSCRIPTS)} "
        case Subscript(base, index):
            return f"{text(base)}_{text(index)}"
        case Root(inner):
            return f"√({text(inner)})"
        case Matrix(rows):
            cells = [list(map(text, entries)) for entries in rows]
            if (between := marks().between) != ", ":  # a semicolon cannot also part the rows
                lists = [between.join(each) for each in cells]
                return f"[{between.join(f'[{x}]' if cells[0][1:] else x for x in lists)}]"
            is_plain = all(
                isinstance(x, Symbol) or (isinstance(x, Number) and x.digits)
                for r in rows
                for x in r
            )
            between = " " if is_plain else ", "
            return "[" + "; ".join(map(between.join, cells)) + "]"
        case Grid(shape=(height, width)):
            return text(
                written_out(math, MOST_PRINTED if height * width <= MOST_PRINTED else WHOLE)
            )
        case Table(rows):
            return _aligned([list(map(text, cells)) for cells in rows])
    assert_never(math)


def text_line(words_and_math: Line) -> str:
    return "".join(part if isinstance(part, str) else text(part) for part in words_and_math)


def _raised(exponent: str) -> str:
    """Unicode can raise a whole number, but nothing else."""
    if re.fullmatch(r"\(?−?[0-9]+\)?", exponent):
        return exponent.strip("()").translate(SUPERSCRIPTS)
    return f"^{exponent}"


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    """The first column is flush left, and the others flush right."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ([label.ljust(first), *map(str.rjust, cells, widths)] for label, *cells in rows)
    return "\n".join(map("   ".join, lines))
