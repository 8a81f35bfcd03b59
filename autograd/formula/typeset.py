"""Mathematics as a small tree of plain tuples, and that tree as text.

A tree is `(kind, *parts)`. The kinds are:

    name, number, symbol, word    leaves, whose parts are strings
    heat                          a leaf for a large vector or matrix, to be shown as colours
    sign                          a minus in front of a term
    row, frac, sup, sub, sqrt     layout
    matrix, table                 rows of cells; a table's first row is its header
    brackets                      always shown
    group                         brackets that only one-line text needs
    upstream, local, reused       the three colours of a backward step
    slope, answer                 hidden when a class is asked to predict, and revealed in turn

The player turns the same tree into MathML, and `latex.py` into LaTeX.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from autograd.support.notation import SUBSCRIPTS, SUPERSCRIPTS, short, split_name

Math = tuple[Any, ...]
COLOURS = ("upstream", "local", "reused")
ONE: Math = ("number", "1")
LEAVES = ("name", "number", "symbol", "word", "heat")

WHOLE = 4  # the most rows and columns in a matrix that is written out
MOST_CELLS = 64  # the most rows and columns of colour
MOST_PRINTED = 40  # the most numbers that text gives in place of colour

_SPACED = {"+", "−", "=", "←", "→", "⊙"}
_READS_AS_ONE = re.compile(r"\\?[^\W\d][\w′'⁽⁾{}\u0300-\u036f]*(\[[\w,]+\])?")


def name(label: str) -> Math:
    return ("name", *split_name(label))


def operand(label: str) -> Math:
    """A name to calculate with: in brackets if, like `a + b`, it could be read as several."""
    return name(label) if _READS_AS_ONE.fullmatch(label) else ("brackets", name(label))


def number(x: float, digits: int = 4) -> Math:
    return ("number", short(x, digits))


def factor(x: float, digits: int = 4) -> Math:
    """A number, in brackets if its sign could be misread."""
    return ("brackets", number(x, digits)) if x < 0 else number(x, digits)


def row(*parts: Math | str) -> Math:
    """Parts side by side. A bare string is a symbol."""
    return ("row", *(("symbol", part) if isinstance(part, str) else part for part in parts))


def joined(symbol: str, parts: Sequence[Math]) -> Math:
    return row(*[piece for part in parts for piece in (symbol, part)][1:])


def equation(*sides: Math | None) -> Math:
    """a = b = c, passing over the sides that are missing or would say the same thing twice."""
    return joined("=", list({text(side): side for side in sides if side}.values()))


def call(function: str, *arguments: Math) -> Math:
    return row(("word", function), ("brackets", joined(",", arguments)))


def partial(top: str, bottom: str) -> Math:
    return ("frac", row("∂", operand(top)), row("∂", operand(bottom)))


def transposed(math: Math) -> Math:
    is_tall = math[0] == "frac" or (math[0] == "name" and "⁾" in math[3])
    return ("sup", ("brackets", math) if is_tall else math, ("word", "T"))


def matrix(rows: Sequence[Sequence[Math]]) -> Math:
    return ("matrix", *(row(*entries) for entries in rows))


def array(rows: Sequence[Sequence[float]], digits: int = 4) -> Math:
    """Numbers as a matrix if they are few, and otherwise as a strip or grid of colour."""
    if max(len(rows), len(rows[0])) <= WHOLE:
        return matrix([[number(x, digits) for x in entries] for entries in rows])
    kept = (" ".join(short(x, digits) for x in r[:MOST_CELLS]) for r in rows[:MOST_CELLS])
    return ("heat", str(len(rows)), str(len(rows[0])), ";".join(kept))


def cells(heat: Math) -> list[list[str]]:
    """The rows of numbers in a strip or grid."""
    return [entries.split(" ") for entries in heat[3].split(";")]


def table(header: Sequence[Math], rows: Sequence[Sequence[Math]]) -> Math:
    return ("table", row(*header), *(row(*entries) for entries in rows))


def walk(math: Math) -> Iterator[Math]:
    """The tree and every part of it."""
    yield math
    if math[0] not in LEAVES:
        for part in math[1:]:
            yield from walk(part)


def size(math: Math) -> int:
    """How many names, numbers and signs there are to read."""
    return sum(part[0] in LEAVES for part in walk(math))


def rewritten(math: Math, change: Callable[[Math], Math]) -> Math:
    """The tree with `change` applied to every part, from the leaves up."""
    if math[0] not in LEAVES:
        math = (math[0], *(rewritten(part, change) for part in math[1:]))
    return change(math)


def spans(math: Math, colour: str = "", hide: int = 0) -> Iterator[tuple[str, str]]:
    """Text, as (text, colour) pieces. Only a table takes several lines.

    With `hide=1` each answer is a question mark, and with `hide=2` each slope too.
    """
    kind, *parts = math

    def inner(*pieces: Math | str) -> Iterator[tuple[str, str]]:
        for piece in pieces:
            if isinstance(piece, str):
                yield piece, colour
            else:
                yield from spans(piece, kind if kind in COLOURS else colour, hide)

    match kind:
        case "name":
            return inner(parts[0] + parts[1].translate(SUBSCRIPTS) + parts[2])
        case "symbol":
            return inner(f" {parts[0]} " if parts[0] in _SPACED else parts[0].replace(",", ", "))
        case "sign":
            return inner("−")
        case "frac":
            return inner(parts[0], "/", parts[1])
        case "sup" if parts[1] == ("word", "T"):
            return inner(parts[0], "ᵀ")
        case "sup" if re.fullmatch(r"\(?−?[0-9]+\)?", power := text(parts[1])):
            return inner(parts[0], power.strip("()").translate(SUPERSCRIPTS))
        case "sup":
            return inner(parts[0], "^", parts[1])
        case "sub" if parts[0] == ("symbol", "Σ"):
            return inner(parts[0], text(parts[1]).translate(SUBSCRIPTS), " ")
        case "sub":
            return inner(parts[0], "_", parts[1])
        case "sqrt":
            return inner("√(", parts[0], ")")
        case "brackets" | "group":
            return inner("(", parts[0], ")")
        case "matrix":
            return inner(_in_square_brackets([[text(c, hide) for c in r[1:]] for r in parts]))
        case "heat":
            return inner(_in_square_brackets(_corner(cells(math))))
        case "table":
            return inner(*_aligned([r[1:] for r in parts], hide))
        case "answer" if hide >= 1:
            return inner("?")
        case "slope" if hide >= 2:
            return inner("?")
    return inner(*parts)


@lru_cache(maxsize=4096)
def text(math: Math, hide: int = 0) -> str:
    return "".join(piece for piece, _ in spans(math, hide=hide))


def _in_square_brackets(rows: list[list[str]]) -> str:
    between = ", " if any(" " in entry for entries in rows for entry in entries) else " "
    return "[" + "; ".join(between.join(entries) for entries in rows) + "]"


def _corner(rows: list[list[str]]) -> list[list[str]]:
    if len(rows) * len(rows[0]) <= MOST_PRINTED:
        return rows
    kept = [entries if len(entries) <= WHOLE else [*entries[:WHOLE], "…"] for entries in rows]
    return kept if len(kept) <= WHOLE else [*kept[:WHOLE], ["…"]]


def _aligned(rows: list[Math], hide: int) -> Iterator[Math | str]:
    """A table's cells, with the spaces that line them up: the first column left, the rest right."""
    widths = [max(len(text(cell, hide)) for cell in column) for column in zip(*rows, strict=True)]
    for i, entries in enumerate(rows):
        if i:
            yield "\n"
        for j, (cell, width) in enumerate(zip(entries, widths, strict=True)):
            gap = " " * (width - len(text(cell, hide)))
            yield from (f"   {gap}", cell) if j else (cell, gap)
