"""A picture as plain data: shapes, wires and labels, with their places.

SVG, DOT, TikZ, the slides and the player are all written from a `Scene`. Lengths are in points,
from the top left corner, with y growing downwards.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from math import hypot
from typing import Literal, NamedTuple
from unicodedata import combining, east_asian_width

from autograd.typeset.tree import Math

Point = tuple[float, float]
Outline = Literal["box", "round", "circle", "none"]

FONT = "Arial,Liberation Sans,Helvetica,sans-serif"
SIZE, LINE = 14, 17  # of the letters, and from one line to the next
ARROW, MARGIN = 8, 4  # the length of an arrowhead, and the space around a scene

# Blue, orange and green from Okabe and Ito's colour-blind-safe set, darkened to read on white.
PALETTE = {
    "ink": "#1c2530",
    "faint": "#66717d",
    "wire": "#8a95a1",
    "upstream": "#0067a5",
    "local": "#b84e00",
    "reused": "#00795a",
    "positive": "#0067a5",
    "negative": "#b84e00",
    "fourth": "#a8477e",  # for a class, after orange, blue and green
    # What a shape is filled with, by its role.
    "input": "#e3effa",
    "target": "#fdf3d4",
    "parameter": "#e2f3ea",
    "result": "#f5f7f9",
    "output": "#fbeadd",
}


class Label(NamedTuple):
    """One line of text, centred on (x, y) in a cell `width` by `height`.

    `math` is the same line as a tree, where it is more than words or a number. A `shade`, from −1
    to 1, colours the whole cell: see `tint`.
    """

    text: str
    x: float = 0
    y: float = 0
    width: float = 0
    height: float = LINE
    colour: str = "ink"
    bold: bool = False
    math: Math | None = None
    shade: float | None = None
    size: float = SIZE
    italic: bool = False


@dataclass(frozen=True)
class Shape:
    """A box or a circle centred on (x, y). Its labels are placed from that centre.

    `role` names its fill. With the outline "none" it has no fill either, and is only its labels.
    """

    id: str
    width: float
    height: float
    labels: tuple[Label, ...]
    x: float = 0
    y: float = 0
    role: str = "result"
    outline: Outline = "round"
    colour: str = "wire"
    thickness: float = 1.2
    dashed: bool = False
    tooltip: str = ""

    def at(self, x: float, y: float) -> "Shape":
        return replace(self, x=x, y=y)

    def moved(self, dx: float, dy: float) -> "Shape":
        return self.at(self.x + dx, self.y + dy)

    @property
    def west(self) -> Point:
        return self.x - self.width / 2, self.y

    @property
    def east(self) -> Point:
        return self.x + self.width / 2, self.y

    @property
    def corners(self) -> list[Point]:
        return _corners(self)


@dataclass(frozen=True)
class Wire:
    """A line between the shapes with the ids `source` and `target`, drawn beneath every shape.

    Two `points` are a straight line, and more are cubic Bézier curves: a start, then two controls
    and an end for each. An arrow's tip is the last point. The label is placed on the page.
    """

    id: str
    source: str
    target: str
    points: tuple[Point, ...] = ()
    label: Label | None = None
    arrow: bool = True
    colour: str = "wire"
    thickness: float = 1.2
    dashed: bool = False
    opacity: float = 1
    tooltip: str = ""

    def moved(self, dx: float, dy: float) -> "Wire":
        label = self.label and self.label._replace(x=self.label.x + dx, y=self.label.y + dy)
        return replace(self, points=tuple((x + dx, y + dy) for x, y in self.points), label=label)

    @property
    def corners(self) -> list[Point]:
        return [*self.points, *(_corners(self.label) if self.label else ())]

    @property
    def shaft(self) -> tuple[Point, ...]:
        """The points, stopping where the arrowhead starts."""
        if not self.arrow:
            return self.points
        (x, y), (tip_x, tip_y) = self.points[-2:]
        share = min(ARROW / (hypot(tip_x - x, tip_y - y) or 1), 1)
        return (*self.points[:-1], (tip_x + share * (x - tip_x), tip_y + share * (y - tip_y)))


Part = Shape | Wire


@dataclass(frozen=True)
class Scene:
    """A scene of no size has not been laid out yet."""

    width: float
    height: float
    shapes: tuple[Shape, ...]
    wires: tuple[Wire, ...]

    @property
    def parts(self) -> tuple[Part, ...]:
        """In the order in which they are drawn."""
        return (*self.wires, *self.shapes)


def scene_of(parts: Iterable[Part], width: float = 0, height: float = 0) -> Scene:
    parts = list(parts)
    shapes = tuple(part for part in parts if isinstance(part, Shape))
    return Scene(width, height, shapes, tuple(part for part in parts if isinstance(part, Wire)))


def framed(parts: Sequence[Part]) -> Scene:
    """The smallest scene that holds these parts, wherever they lie."""
    xs, ys = zip(*(corner for part in parts for corner in part.corners), strict=True)
    dx, dy = MARGIN - min(xs), MARGIN - min(ys)
    moved = (part.moved(dx, dy) for part in parts)
    return scene_of(moved, max(xs) + dx + MARGIN, max(ys) + dy + MARGIN)


def _corners(area: Shape | Label) -> list[Point]:
    return [(area.x + side * area.width / 2, area.y + side * area.height / 2) for side in (-1, 1)]


def tint(shade: float) -> str:
    """The colour of a shaded cell: white for 0, up to full blue for 1 and full orange for −1.

    >>> tint(0), tint(1)
    ('#ffffff', '#0067a5')
    """
    full = bytes.fromhex(PALETTE["positive" if shade >= 0 else "negative"][1:])
    return "#" + bytes(round(255 + abs(shade) * (part - 255)) for part in full).hex()


# ---- How wide text is, and lines of it stacked into a shape
# The widths are Arial's. Knowing them here makes a layout the same on every machine, and spares
# Graphviz from measuring.

_GROUPS = {
    0.23: "ijl'′|",
    0.28: " \u00a0.,:;!/\\[]ftI·",
    0.34: "()r-{}ℓ⁽⁾",
    0.40: "₀₁₂₃₄₅₆₇₈₉⁰¹²³⁴⁵⁶⁷⁸⁹⁻*",
    0.50: "cksvxyzJ∂ŷ‖ᵀ^",
    0.56: "0123456789abdeghnopquL_?#$",
    0.59: "+−=×<>~FTZ",
    0.78: "CDGHNOQRUw&",
    1.00: "mMW%@…→←⊙",
}
_WIDTHS = {letter: width for width, letters in _GROUPS.items() for letter in letters}
_USUAL, _BOLD = 0.67, 1.08
SHORTEST_NAME = 6  # letters, of a column in a caption


@lru_cache(maxsize=4096)
def width_of(text: str, bold: bool = False, size: float = SIZE) -> float:
    """
    >>> round(width_of("0.25"), 1)
    27.4
    """
    return size * (_BOLD if bold else 1) * sum(_WIDTHS.get(c) or _rare(c) for c in text)


def _rare(letter: str) -> float:
    if combining(letter):
        return 0
    return 1 if east_asian_width(letter) in "WF" else _USUAL


def line(text: str, colour: str = "ink", bold: bool = False) -> Label:
    """A label just wide enough for its text."""
    return Label(text, width=width_of(text, bold), colour=colour, bold=bold)


def stacked(rows: Sequence[Sequence[Label]]) -> tuple[tuple[Label, ...], float, float]:
    """Rows of labels, each centred, placed from the middle of them all; their width and height."""
    widths = [sum(label.width for label in row) for row in rows]
    height = sum(row[0].height for row in rows)
    placed, top = [], -height / 2
    for row, width in zip(rows, widths, strict=True):
        left = -width / 2
        for label in row:
            placed.append(label._replace(x=left + label.width / 2, y=top + row[0].height / 2))
            left += label.width
        top += row[0].height
    return tuple(placed), max(widths), height


def words(id: str, lines: Sequence[str], colour: str = "faint", bold: bool = False) -> Shape:
    """Lines of text with no box around them."""
    labels, width, height = stacked([[line(text, colour, bold)] for text in lines])
    return Shape(id, width, height, labels, outline="none")


def shortened(caption: str, most: int) -> str:
    """A column's name gives way first, since what follows it tells one input from the next.

    >>> shortened("petal length = 4.8", 12), shortened("type of soil (is it clay?)", 21)
    ('pet…th = 4.8', 'type…il (is it clay?)')
    """
    ending = re.search(r"( \([^()]*\))?( = .*)?$", caption)
    start = ending.start() if ending else len(caption)
    name = _cut(caption[:start], max(SHORTEST_NAME, most - len(caption[start:])))
    return name + _cut(caption[start:], most + SHORTEST_NAME - len(name))


def _cut(text: str, most: int) -> str:
    """From the middle, since names often differ only at their ends."""
    tail = most // 3
    return text if len(text) <= most else f"{text[: most - tail - 1]}…{text[-tail:]}"
