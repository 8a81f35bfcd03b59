"""A picture as plain data: shapes, wires and labels, with their places.

SVG, DOT, TikZ, the slides and the player are all written from a `Scene`. Lengths are in points,
from the top left corner, with y growing downwards.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from math import hypot
from typing import Literal, NamedTuple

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
