"""What a box says: its name, its numbers and their gradients."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil, hypot, isfinite, prod
from typing import Literal, NamedTuple

from autograd.explain.views import Box, View
from autograd.formula.shapes import Whole
from autograd.render.scene import Label, Outline, Shape, line, shortened, stacked, width_of
from autograd.support.notation import listed, pretty, split_name
from autograd.typeset.text import text
from autograd.typeset.tree import Math, Word, name, row

MOST_WHOLE, MOST_ROWS = 12, 8  # numbers and rows in a box; a larger one is drawn as colours
MOST_CELLS = 16  # along each side of such a grid
CELL, LONGEST_CAPTION = 7, 24
UNKNOWN, TOO_LONG = "?", "✓"  # in place of a number not yet known; of a formula with no room
NARROWEST = 56  # so that a box seldom changes size when its number does

# box: name, value and gradient on a line each. tag: "name = value" on one.
# brief: only the name's letter. bare: no name.
Style = Literal["box", "tag", "brief", "bare"]
Numbers = Sequence[float] | str  # one for each member, or else what stands in their place
Rows = list[list[Label]]

# The corners differ as well as the colours, so that the roles can be told apart in grey.
_OUTLINES: dict[str, Outline] = {"result": "round", "output": "round"}


class Reading(NamedTuple):
    """A box's numbers at one moment. With no `gradient`, the box has no room for one."""

    values: Numbers
    gradient: Numbers | None = None
    state: Literal["", "partial", "final", "updated"] = ""
    sign: str = "∂"


def shown_in(box: Box) -> Numbers:
    """Its numbers. With no point there are none, but there may be a size to show."""
    if not isinstance(node := box.members[0], Whole):
        return box.values
    return str(node.shape) if node.shape.rank and all(size.known for size in node.shape) else ""


class BoxContent:
    """One way to draw a box, with room for each of `readings`, so that nothing ever moves."""

    def __init__(
        self, view: View, box: Box, style: Style, readings: Sequence[Reading], title: Math | None
    ) -> None:
        self.view, self.box, self.style = view, box, style
        self.title = title or name(box.name)
        self.role = "output" if box.members[0] in view.roots else box.role
        self.columns = prod(box.shape[1:])
        most_rows = 4 if self._is_bias_like else MOST_ROWS
        self.is_whole = len(box.members) <= min(MOST_WHOLE, most_rows * self.columns)
        self.cell = CELL if len(box.members) // self.columns <= MOST_CELLS / 2 else CELL - 2
        self.cell_widths = [
            self._cell_width([reading.values for reading in readings]),
            self._cell_width([reading.gradient or "" for reading in readings]),
        ]
        padding = 4 if box.shape and self.is_whole else 10
        stacks = [stacked(self._rows(reading)) for reading in readings]
        self._labels = [
            (reading, stack[0]) for reading, stack in zip(readings, stacks, strict=True)
        ]
        sizes = [stack[1:] for stack in stacks]
        self.width = 4 * ceil(max(NARROWEST, *(width + padding for width, _ in sizes)) / 4)
        self.height = sizes[0][1] + (8 if style == "box" else 2)

    @property
    def _is_bias_like(self) -> bool:
        """A long column of biases would make the whole picture tall."""
        return self.box.role in ("parameter", "target") and self.columns == 1

    def shape(self, id: str) -> Shape:
        """The empty box, which `showing` fills."""
        outline = _OUTLINES.get(self.role, "box")
        return Shape(id, self.width, self.height, (), role=self.role, outline=outline)

    def showing(self, shape: Shape, reading: Reading) -> Shape:
        """The box with one of its readings in it."""
        return replace(
            shape,
            labels=next(labels for own, labels in self._labels if own is reading),
            dashed=reading.state == "partial",
            colour="upstream" if reading.state == "partial" else "wire",
            tooltip=self._tooltip(reading),
        )

    def _rows(self, reading: Reading) -> Rows:
        if self.box.role == "target":  # it is given and never changed, so needs no gradient
            reading = reading._replace(gradient=None)
        return self._table(reading) if self.box.shape else [[x] for x in self._lines(reading)]

    def _lines(self, reading: Reading) -> list[Label]:
        value, colour = self._written(reading.values)[0], _value_colour(reading)
        if self.style == "tag":
            lines = [line(f"{pretty(self.box.name)} = {value}", colour)]
        elif self.style == "brief":
            lines = [line(f"{split_name(self.box.name)[0]} {value}", colour)]
        else:
            lines = [line(value, colour)]
        if self.style == "box":
            caption = self.view.captions.get(self.box.members[0])
            captions = [line(shortened(caption, LONGEST_CAPTION), "faint")] if caption else []
            lines = [self._title(), *captions, *(lines if value else [])]
        if reading.gradient is not None:
            gradient = self._written(reading.gradient)[0]
            if reading.state == "partial" and self.style == "box":
                gradient += " +…"
            lines.append(line(gradient and f"{reading.sign} {gradient}", _gradient_colour(reading)))
        return lines

    def _title(self) -> Label:
        return line(text(self.title), bold=True)._replace(math=self.title)

    def _table(self, reading: Reading) -> Rows:
        """Values beside gradients, or above them if they are written out and would be wide."""
        values = self._block(reading.values, _value_colour(reading), self.cell_widths[0])
        title, colour = self._title(), _gradient_colour(reading)
        size = line(f"({' × '.join(map(str, self.box.shape))})", "faint")
        if not self.is_whole or len(self.box.shape) > 2:
            title = line(f"{title.text} {size.text}", bold=True)
            title = title._replace(math=row(self.title, Word(f" {size.text}")))
        if reading.gradient is None:
            return [[title], *values]
        gradients = self._block(reading.gradient, colour, self.cell_widths[1])
        sign, pairs = line(reading.sign, colour), zip(values, gradients, strict=True)
        if not self.is_whole:
            known, gap = reading.gradient, Label("", width=CELL, height=self.cell)
            length = known if isinstance(known, str) else self.view.show(hypot(*known))
            norm = line(f"‖{reading.sign}‖ {length}", colour)
            return [[title], *([*left, gap, *right] for left, right in pairs), [norm]]
        if len(values) <= self.columns:
            return [[title], *values, [sign], *gradients]
        headings = [
            heading._replace(width=max(heading.width, self.columns * width))
            for heading, width in zip((title, sign), self.cell_widths, strict=True)
        ]
        return [headings, *(left + right for left, right in pairs)]

    def _block(self, numbers: Numbers, colour: str, width: float) -> Rows:
        if self.is_whole:
            cells = [Label(x, width=width, colour=colour) for x in self._written(numbers)]
            return [cells[i : i + self.columns] for i in range(0, len(cells), self.columns)]
        known = [0.0] * len(self.box.members) if isinstance(numbers, str) else numbers
        return [
            [Label("", width=width, height=self.cell, shade=shade) for shade in each]
            for each in shades(known, self.columns)
        ]

    def _cell_width(self, all_numbers: list[Numbers]) -> float:
        if not self.box.shape:
            return 0
        if not self.is_whole:
            return max(self.cell, 24 // self.columns)
        return 8 + max(width_of(x) for numbers in all_numbers for x in self._written(numbers))

    def _written(self, numbers: Numbers) -> list[str]:
        if isinstance(numbers, str):
            return [numbers] * len(self.box.members)
        return [self.view.show(x) for x in numbers]

    def _tooltip(self, reading: Reading) -> str:
        """The name, where the box has no room for it, and the numbers behind its colours."""
        if self.is_whole:
            return pretty(self.box.name) if self.style in ("brief", "bare") else ""
        named = ((pretty(self.box.name), reading.values), (reading.sign, reading.gradient or ""))
        return "\n".join(
            f"{title}: {listed(self._written(numbers[:65]), 64)}"
            for title, numbers in named
            if not isinstance(numbers, str)
        )


def _value_colour(reading: Reading) -> str:
    if isinstance(reading.values, str):
        return "faint"
    return "reused" if reading.state == "updated" else "ink"


def _gradient_colour(reading: Reading) -> str:
    is_unknown = isinstance(reading.gradient, str) and not reading.gradient.strip("?_")
    return "faint" if is_unknown else "upstream"


def shades(numbers: Sequence[float], columns: int, most: int = MOST_CELLS) -> list[list[float]]:
    """A table's numbers as shares of the largest. A large table is cut into blocks, and each
    shows the entry of its own that is furthest from 0.

    >>> shades([1, -4, 2, 0], columns=2)
    [[0.25, -1.0], [0.5, 0.0]]
    """
    rows = [numbers[i : i + columns] for i in range(0, len(numbers), columns)]
    across, down = ceil(columns / most), ceil(len(rows) / most)
    narrow = [[max(r[j : j + across], key=abs) for j in range(0, columns, across)] for r in rows]
    blocks = [
        [max(block, key=abs) for block in zip(*narrow[i : i + down], strict=True)]
        for i in range(0, len(rows), down)
    ]
    largest = max((abs(x) for r in blocks for x in r if isfinite(x)), default=0) or 1
    return [[round(x / largest, 2) if isfinite(x) else 1.0 for x in r] for r in blocks]
