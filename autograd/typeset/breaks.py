"""Where a line of mathematics may break. The player, the slides and Beamer all follow this."""

from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from autograd.typeset.tree import (
    Brackets,
    Mark,
    Marked,
    Math,
    Row,
    Symbol,
    Word,
    row,
)

LONG_BRACKETS = 14  # pieces; with more, a line may break between the brackets


class Break(IntEnum):
    """The places to break at, the best first."""

    AFTER_A_COMMA = 0
    BEFORE_A_RELATION = 1
    IN_A_SUM = 2
    IN_A_PRODUCT = 3
    NEVER = 4


_BEFORE = (
    dict.fromkeys("=←→", Break.BEFORE_A_RELATION)
    | dict.fromkeys("+−", Break.IN_A_SUM)
    | dict.fromkeys("·⊙", Break.IN_A_PRODUCT)
)


class Piece(NamedTuple):
    """A part that is never broken, the marks around it (outermost first), and the break before."""

    math: Math
    marks: tuple[Mark, ...]
    before: Break


def pieces(line: Math) -> list[Piece]:
    """The parts of a line, from left to right."""
    found: list[Piece] = []
    for math, marks in _opened(line, ()):
        if found and _ends_a_phrase(found[-1].math):
            before = Break.AFTER_A_COMMA
        else:
            before = _BEFORE.get(math.text, Break.NEVER) if type(math) is Symbol else Break.NEVER
        found.append(Piece(math, marks, before))
    return found


def _opened(math: Math, marks: tuple[Mark, ...]) -> Iterator[tuple[Math, tuple[Mark, ...]]]:
    match math:
        case Row(parts):
            for part in parts:
                yield from _opened(part, marks)
        case Marked(mark, inner):
            yield from _opened(inner, (*marks, mark))
        case Brackets(Row(parts) as inner) if len(parts) > LONG_BRACKETS:
            yield from _opened(row("(", inner, ")"), marks)
        case _:
            yield math, marks


def _ends_a_phrase(math: Math) -> bool:
    return isinstance(math, Symbol | Word) and math.text.rstrip().endswith((",", ":"))


def split(run: Sequence[Piece]) -> list[list[Piece]]:
    """The run, cut at every break of the best kind that it has. With none, it stays whole."""
    best = min((piece.before for piece in run[1:]), default=Break.NEVER)
    runs = [[run[0]]]
    for piece in run[1:]:
        if piece.before == best != Break.NEVER:
            runs.append([])
        runs[-1].append(piece)
    return runs


def wrapped(line: Math, width: float, measure: Callable[[Math], float]) -> list[Math]:
    """The line as rows that fit the width, as far as its breaks allow."""

    def length(run: Sequence[Piece]) -> float:
        return sum(measure(_rejoined([piece])) for piece in run)

    def fitting(run: list[Piece]) -> Iterator[tuple[list[Piece], float]]:
        whole, runs = length(run), split(run)
        if whole <= width or len(runs) == 1:
            yield run, whole
        else:
            yield from (fit for shorter in runs for fit in fitting(shorter))

    rows, used = list[list[Piece]](), 0.0
    for run, needed in fitting(pieces(line)):
        if rows and used + needed <= width:
            rows[-1] += run
            used += needed
        else:
            rows.append(run)
            used = needed
    return list(map(_rejoined, rows))


def _rejoined(run: Sequence[Piece]) -> Math:
    parts = []
    for marks, alike in groupby(run, key=attrgetter("marks")):
        math: Math = row(*(piece.math for piece in alike))
        for mark in reversed(marks):
            math = Marked(mark, math)
        parts.append(math)
    return row(*parts)
