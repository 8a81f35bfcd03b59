"""The printer that draws mathematics as shapes and wires, for slides with no browser or LaTeX."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, assert_never

from autograd.render.layout.boxes import shades
from autograd.render.scene import Label, Part, Point, Shape, Wire, stacked, width_of
from autograd.support.language import marks
from autograd.typeset.text import text
from autograd.typeset.tree import (
    COLOURS,
    Brackets,
    Call,
    Grid,
    Group,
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
    joined,
    row,
    written_out,
)

SMALLER, MOST_LISTED = 0.72, 12  # a script's size; the entries of a vector that are written out
_SPACE = dict.fromkeys("=←→", 0.3) | dict.fromkeys("+−⊙", 0.22) | {"·": 0.14}


class Block(NamedTuple):
    """Parts that run from x = 0 to `width`, and reach `up` and `down` from y = 0."""

    width: float
    up: float = 0
    down: float = 0
    parts: tuple[Part, ...] = ()

    @property
    def height(self) -> float:
        return self.up + self.down

    def at(self, x: float, y: float) -> tuple[Part, ...]:
        return tuple(part.moved(x, y) for part in self.parts)

    def lowered(self, dy: float) -> "Block":
        return Block(self.width, self.up - dy, self.down + dy, self.at(0, dy))


def beside(blocks: Sequence[Block]) -> Block:
    parts, x = list[Part](), 0.0
    for block in blocks:
        parts += block.at(x, 0)
        x += block.width
    return Block(x, max(b.up for b in blocks), max(b.down for b in blocks), tuple(parts))


def above(blocks: Sequence[Block], gap: float) -> Block:
    """Blocks from the top down, centred on each other."""
    width = max(block.width for block in blocks)
    half = (sum(block.height + gap for block in blocks) - gap) / 2
    parts, y = list[Part](), -half
    for block in blocks:
        parts += block.at((width - block.width) / 2, y + block.up)
        y += block.height + gap
    return Block(width, half, half, tuple(parts))


class Pen(NamedTuple):
    size: float
    colour: str = "ink"
    bold: bool = False

    def write(self, words: str, italic: bool = False) -> Block:
        width, half = width_of(words, self.bold, self.size), 0.6 * self.size
        label = Label(words.replace(" ", "\u00a0"), width=width, height=2 * half)
        label = label._replace(colour=self.colour, bold=self.bold, size=self.size, italic=italic)
        return Block(width, half, half, (Shape("", width, 0, (label,), width / 2, outline="none"),))

    def rule(self, *points: Point) -> Wire:
        return Wire("", "", "", points, arrow=False, colour=self.colour, thickness=self.size / 18)

    def draw(self, math: Math) -> Block:
        small = self._replace(size=SMALLER * self.size)
        match math:
            case Name(letter, subscript, rest):
                script = small.write(subscript).lowered(0.28 * self.size) if subscript else Block(0)
                return beside([self.write(letter, len(letter) == 1), script, self.write(rest)])
            case Symbol(","):
                return beside([self.write(marks().between.rstrip(" ")), Block(0.42 * self.size)])
            case Symbol(symbol):
                space = Block(_SPACE.get(symbol, 0) * self.size)
                return beside([space, self.write(symbol), space])
            case Number() | Word() | Minus():
                return self.write(text(math))
            case Row(parts):
                return beside([Block(0), *map(self.draw, parts)])
            case Quotient(top, bottom):
                return self._fraction(self.draw(top), self.draw(bottom))
            case Power(base, exponent):
                below = self.draw(base)
                raised = small.draw(exponent).lowered(0.25 * self.size - below.up)
                return beside([below, Block(1), raised])
            case Transpose(inner):
                return self.draw(Power(inner, Word("T")))
            case Subscript(base, index):
                before = self.draw(base)
                lowered = small.draw(index).lowered(before.down - 0.3 * self.size)
                return beside([before, Block(1), lowered])
            case Root(inner):
                return self._root(self.draw(inner))
            case Brackets(inner):
                return self._bracketed(self.draw(inner))
            case Call(function, arguments):
                return self.draw(row(function, Brackets(joined(",", arguments))))
            case Marked("answer", inner):
                return self._replace(bold=True).draw(inner)
            case Marked(mark, inner) if mark in COLOURS:
                return self._replace(colour=mark).draw(inner)
            case Marked(_, inner) | Group(inner):
                return self.draw(inner)
            case Matrix(rows):
                return self._matrix([list(map(small.draw, cells)) for cells in rows])
            case Grid(shape=shape) if min(shape) == 1 and max(shape) <= MOST_LISTED:
                return self.draw(written_out(math, MOST_LISTED))  # a slide cannot be clicked
            case Grid():
                return self._colours(math)
            case Table(rows):
                return self._columns([list(map(self.draw, cells)) for cells in rows], self.size)
        assert_never(math)

    def _fraction(self, top: Block, bottom: Block) -> Block:
        width = max(top.width, bottom.width) + 4
        parts = (
            *top.at((width - top.width) / 2, -top.down - 1),
            *bottom.at((width - bottom.width) / 2, bottom.up + 1),
            self.rule((1, 0), (width - 1, 0)),
        )
        return Block(width, top.height + 1, bottom.height + 1, parts)

    def _root(self, inner: Block) -> Block:
        hook, top = 0.55 * self.size, -inner.up - 1
        corners = [(0.0, 0.0), (hook / 2, inner.down - 2), (hook, top), (hook + inner.width, top)]
        sign = map(self.rule, corners, corners[1:])
        return Block(hook + inner.width, inner.up + 2, inner.down, (*sign, *inner.at(hook, 0)))

    def _bracketed(self, inner: Block) -> Block:
        if inner.height < 1.9 * self.size:
            return beside([self.write("("), inner, self.write(")")])
        top, bottom, w = -inner.up, inner.down, 0.4 * self.size
        left = self.rule((w, top), (0, top / 2), (0, bottom / 2), (w, bottom))
        right = replace(left, points=tuple((w - x, y) for x, y in left.points))
        return beside([Block(w, parts=(left,)), inner, Block(w, parts=(right,))])

    def _columns(self, rows: Sequence[Sequence[Block]], gap: float) -> Block:
        """Cells in columns, flush right."""
        widths = [max(cell.width for cell in column) + gap for column in zip(*rows, strict=True)]
        lines = [
            [
                b
                for cell, w in zip(cells, widths, strict=True)
                for b in (Block(w - cell.width), cell)
            ]
            for cells in rows
        ]
        return above([beside([*line, Block(gap)]) for line in lines], 0)

    def _matrix(self, rows: Sequence[Sequence[Block]]) -> Block:
        inner = self._columns(rows, 0.4 * self.size)
        sides: list[Part] = []
        for x, serif in ((1.0, 4), (inner.width - 1, -4)):
            corners = [
                (x + serif, -inner.up),
                (x, -inner.up),
                (x, inner.down),
                (x + serif, inner.down),
            ]
            sides += map(self.rule, corners, corners[1:])
        return inner._replace(parts=(*inner.parts, *sides))

    def _colours(self, grid: Grid) -> Block:
        numbers = [x for entries in grid.rows for x in entries]
        side = 0.55 * self.size
        labels, width, height = stacked([
            [Label("", width=side, height=side, shade=shade) for shade in each]
            for each in shades(numbers, len(grid.rows[0]))
        ])  # fmt: skip
        frame = Shape("", width + 4, height + 4, labels, width / 2 + 4, outline="box")
        return Block(width + 8, height / 2 + 2, height / 2 + 2, (frame,))
