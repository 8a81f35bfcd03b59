"""The nodes of typeset mathematics, and short ways to build and walk a tree of them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from string import Formatter
from typing import Literal, get_args

from autograd.support.language import translated
from autograd.support.notation import reads_as_one_name, split_name

# The three colours of a backward step, and the two things that a class may be asked to predict.
Mark = Literal["upstream", "local", "reused", "slope", "answer"]
COLOURS: tuple[Mark, ...] = ("upstream", "local", "reused")

WHOLE = 4  # the most rows and columns in a matrix that is written out
MOST_CELLS = 64  # the most rows and columns that a grid keeps


@dataclass(frozen=True, slots=True)
class Name:
    """A quantity. `rest` follows the subscript: an index, or the ⁽²⁾ of a second use."""

    letter: str
    subscript: str = ""
    rest: str = ""


@dataclass(frozen=True, slots=True)
class Number:
    """It is printed to so many significant digits, or with all of them if that is None."""

    value: float
    digits: int | None = field(default=4, compare=False)


@dataclass(frozen=True, slots=True)
class Symbol:
    """An operator or a mark of punctuation, such as +, = or a comma."""

    text: str


@dataclass(frozen=True, slots=True)
class Word:
    """Upright text, such as a function's name or a column's heading."""

    text: str


@dataclass(frozen=True, slots=True)
class Minus:
    """The sign in front of a negative term. It has no space around it, as a subtraction has."""


@dataclass(frozen=True, slots=True)
class Grid:
    """The top left corner of a large vector or matrix, which is shown as colours where possible."""

    rows: tuple[tuple[float, ...], ...]
    shape: tuple[int, int]
    digits: int = 4


@dataclass(frozen=True, slots=True)
class Row:
    """Parts side by side."""

    parts: tuple[Math, ...]


@dataclass(frozen=True, slots=True)
class Quotient:
    top: Math
    bottom: Math


@dataclass(frozen=True, slots=True)
class Power:
    base: Math
    exponent: Math


@dataclass(frozen=True, slots=True)
class Subscript:
    base: Math
    index: Math


@dataclass(frozen=True, slots=True)
class Transpose:
    inner: Math


@dataclass(frozen=True, slots=True)
class Root:
    inner: Math


@dataclass(frozen=True, slots=True)
class Brackets:
    inner: Math


@dataclass(frozen=True, slots=True)
class Group:
    """Brackets that only one-line text needs, as around a numerator or an exponent."""

    inner: Math


@dataclass(frozen=True, slots=True)
class Call:
    """A function and its arguments. `compute` works it out from plain numbers, if it is known."""

    function: Math
    arguments: tuple[Math, ...]
    compute: Callable[..., float] | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Matrix:
    rows: tuple[tuple[Math, ...], ...]


@dataclass(frozen=True, slots=True)
class Table:
    """The first row is the header."""

    rows: tuple[tuple[Math, ...], ...]


@dataclass(frozen=True, slots=True)
class Marked:
    mark: Mark
    inner: Math


Leaf = Name | Number | Symbol | Word | Minus | Grid
Wrapper = Transpose | Root | Brackets | Group | Marked
Math = Leaf | Wrapper | Row | Quotient | Power | Subscript | Call | Matrix | Table

Line = list[str | Math]  # words and mathematics, side by side

ONE = Number(1.0)

_LEAVES = frozenset(get_args(Leaf))
_symbol = lru_cache(Symbol)  # a node never changes, so the common ones are made once

# ---- Building a tree


@lru_cache(maxsize=4096)
def name(label: str) -> Name:
    return Name(*split_name(label))


@lru_cache(maxsize=4096)
def operand(label: str) -> Math:
    """A name to calculate with: in brackets if, like `a + b`, it could be read as several."""
    return name(label) if reads_as_one_name(label) else Brackets(name(label))


def factor(x: float, digits: int = 4) -> Math:
    """A number, in brackets if its sign could be misread."""
    return Brackets(Number(x, digits)) if x < 0 else Number(x, digits)


def row(*parts: Math | str) -> Row:
    """Parts side by side. A bare string is a symbol, and a row within a row is opened out."""
    flat: list[Math] = []
    for part in parts:
        if isinstance(part, Row):
            flat += part.parts
        else:
            flat.append(_symbol(part) if isinstance(part, str) else part)
    return Row(tuple(flat))


def joined(symbol: str, parts: Sequence[Math]) -> Math:
    """The parts with the symbol between each and the next."""
    return parts[0] if len(parts) == 1 else row(*[x for part in parts for x in (symbol, part)][1:])


def between(separator: str, parts: Iterable[Math]) -> Line:
    return [x for part in parts for x in (separator, part)][1:]


def tr_line(sentence: str, /, **fields: str | Math | Line) -> Line:
    """Like `tr`, for a sentence that has mathematics in it.

    >>> tr_line("Find {x}.", x=Name("x"))
    ['Find ', Name(letter='x', subscript='', rest=''), '.']
    """
    line: Line = []
    for words, placeholder, *_ in Formatter().parse(translated(sentence)):
        filling = fields[placeholder] if placeholder else []
        line += [words, *(filling if isinstance(filling, list) else [filling])]
    return [part for part in line if part != ""]


def in_a_row(line: Line) -> Math:
    """Words and mathematics as one piece, such as the heading of a blank."""
    return row(*(Word(part) if isinstance(part, str) else part for part in line))


def call(function: str, *arguments: Math, compute: Callable[..., float] | None = None) -> Call:
    return Call(Word(function), arguments, compute)


@lru_cache(maxsize=4096)
def partial(top: str, bottom: str) -> Quotient:
    """∂top/∂bottom."""
    return Quotient(row("∂", operand(top)), row("∂", operand(bottom)))


def is_raised(math: Math) -> bool:
    """Whether it ends in a superscript of its own, as h⁽²⁾ does, so that another needs brackets."""
    return isinstance(math, Name) and "⁾" in math.rest


def transposed(math: Math) -> Transpose:
    return Transpose(Brackets(math) if isinstance(math, Quotient) or is_raised(math) else math)


def matrix(rows: Sequence[Sequence[Math]]) -> Matrix:
    return Matrix(tuple(map(tuple, rows)))


def array(rows: Sequence[Sequence[float]], digits: int = 4) -> Matrix | Grid:
    """Numbers as a matrix if they are few, and otherwise as a grid."""
    if max(len(rows), len(rows[0])) <= WHOLE:
        return matrix([[Number(x, digits) for x in entries] for entries in rows])
    corner = tuple(tuple(entries[:MOST_CELLS]) for entries in rows[:MOST_CELLS])
    return Grid(corner, (len(rows), len(rows[0])), digits)


def written_out(grid: Grid, most: int) -> Matrix:
    """At most so many of a grid's rows and columns, with dots for the rest."""
    rows: list[list[Math]] = [[Number(x, grid.digits) for x in r[:most]] for r in grid.rows[:most]]
    if grid.shape[0] > len(rows):
        rows.append([Symbol("⋮")] * len(rows[0]))
    return matrix([[*r, Symbol("…")] for r in rows] if grid.shape[1] > len(rows[0]) else rows)


def table(header: Sequence[Math], rows: Sequence[Sequence[Math]]) -> Table:
    return Table((tuple(header), *map(tuple, rows)))


# ---- Walking a tree


def parts_of(math: Math) -> Sequence[Math]:
    """The nodes directly below this one."""
    match math:
        case Row():
            return math.parts
        case Marked() | Brackets() | Group() | Transpose() | Root():
            return (math.inner,)
        case Quotient(a, b) | Power(a, b) | Subscript(a, b):
            return a, b
        case Call(function, arguments):
            return function, *arguments
        case Matrix(rows) | Table(rows):
            return [cell for cells in rows for cell in cells]
    return ()


def walk(math: Math) -> Iterator[Math]:
    """The tree and every part of it, in reading order."""
    pending = [math]
    while pending:
        yield (part := pending.pop())
        if type(part) not in _LEAVES:
            pending += reversed(parts_of(part))


def size(math: Math) -> int:
    """How many names, numbers and symbols there are to read."""
    return sum(type(part) in _LEAVES for part in walk(math))


def rewritten(math: Math, change: Callable[[Math], Math]) -> Math:
    """The tree with `change` applied to every part, from the leaves up."""

    def new(part: Math) -> Math:
        return rewritten(part, change)

    match math:
        case Row(parts):
            math = row(*map(new, parts))
        case Quotient(a, b) | Power(a, b) | Subscript(a, b):
            math = type(math)(new(a), new(b))
        case Transpose(inner) | Root(inner) | Brackets(inner) | Group(inner):
            math = type(math)(new(inner))
        case Marked(mark, inner):
            math = Marked(mark, new(inner))
        case Call(function, arguments, compute):
            math = Call(new(function), tuple(map(new, arguments)), compute)
        case Matrix(rows) | Table(rows):
            math = type(math)(tuple(tuple(map(new, cells)) for cells in rows))
    return change(math)


def hidden(math: Math, marks: Sequence[Mark]) -> Math:
    """The tree with a question mark for each part that has one of these marks."""
    return rewritten(math, lambda x: Word("?") if isinstance(x, Marked) and x.mark in marks else x)
