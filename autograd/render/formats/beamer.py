"""Steps as a Beamer deck: a frame for each, with its picture in TikZ and its working in LaTeX."""

from collections.abc import Sequence
from itertools import starmap
from typing import NamedTuple

from autograd.explain.steps import Step
from autograd.render.documents import document
from autograd.render.formats.tikz import fitted
from autograd.render.scene import Scene
from autograd.typeset.breaks import wrapped
from autograd.typeset.latex import MOST_ENTRIES, latex
from autograd.typeset.text import text
from autograd.typeset.tree import Grid, Math, Matrix, Quotient, Table, parts_of, row, written_out

WIDTH, HEIGHT = 421, 246  # of a frame's text, in points
LARGEST_SCALE = 0.8  # at which a picture's letters are the size of the frame's own
COLUMNS, LINES = 85, 19  # of type at its full size, across a frame and down it
ROOM = 0.86  # the share of a frame's height that is beneath its title
SHARES = (0.66, 0.56, 0.46)  # of that height, for a picture that stands above its working
BESIDE = 0.46  # the share of the width for working that stands beside its picture
SHRINKINGS = (1, 1.2, 1.35, 1.5, 1.75, 2, 3)
GAP = "\u00a0" * 4


class Frame(NamedTuple):
    step: Step
    picture: str
    is_beside: bool  # whether the picture stands beside the working, or above it
    rows: list[str]  # of the working
    down: float  # the working's share of the frame's height
    shrinking: float  # how many times smaller than usual its letters are


def beamer(slides: Sequence[tuple[Step, Scene]]) -> str:
    """A whole file."""
    return document("slides.tex", frames=list(starmap(_frame, slides)))


def _frame(step: Step, scene: Scene) -> Frame:
    share = _share_above(step, scene)
    across, down = (1.0, ROOM - share) if share else (BESIDE, ROOM)
    shrinking = _shrinking(step, across, down)
    rows = [latex(each, coloured=True) for each in _rows(step.lines, across * COLUMNS * shrinking)]
    picture = fitted(scene, height=rf"{share or ROOM:.2f}\textheight")
    return Frame(step, picture, not share, rows, round(down, 2), shrinking)


def _share_above(step: Step, scene: Scene) -> float | None:
    """The picture's share of the height, or None if it does better beside the working.

    It keeps one size from frame to frame, until the working's letters would be the smaller.
    """
    has_long_table = any(isinstance(line, Table) and _height(line) > 8 for line in step.lines)
    if has_long_table or scene.height > 0.75 * scene.width:
        return None
    natural = scene.height * min(WIDTH / scene.width, LARGEST_SCALE) / HEIGHT
    for share in (min(natural, most) for most in SHARES):
        letters = share * HEIGHT / scene.height / LARGEST_SCALE
        if _shrinking(step, 1, ROOM - share) <= max(1.2, 1 / letters):
            return share
    return None


def _shrinking(step: Step, across: float, down: float) -> float:
    """How many times smaller the step's type must be, to fit these shares of the frame."""

    def fits(shrinking: float) -> bool:
        rows = _rows(step.lines, across * COLUMNS * shrinking)
        note = len(step.note) / (across * COLUMNS * shrinking)
        return sum(map(_height, rows)) + note <= down * LINES * shrinking

    return next(filter(fits, SHRINKINGS), SHRINKINGS[-1])


def _rows(lines: Sequence[Math], columns: float) -> list[Math]:
    """Long lines broken, and tall ones set side by side while there is room."""
    rows: list[Math] = []
    for line in lines:
        first, *rest = wrapped(line, columns, _width)
        both = row(*rows[-1:], GAP, first)
        if rows and min(_height(rows[-1]), _height(first)) > 2 and _width(both) <= columns:
            rows[-1] = both
        else:
            rows.append(first)
        rows += (row(GAP, part) for part in rest)
    return rows


def _width(math: Math) -> float:
    """Roughly, in characters."""
    match math:
        case Grid():
            return _width(written_out(math, MOST_ENTRIES))
        case Matrix(rows):
            return 2 + max(sum(_width(cell) + 1 for cell in cells) for cells in rows)
        case Quotient(top, bottom):
            return 3 + max(_width(top), _width(bottom))
    return sum(map(_width, parts_of(math))) or len(text(math))


def _height(math: Math) -> float:
    """Roughly, in lines."""
    match math:
        case Grid(shape=(height, _)):
            return min(height, MOST_ENTRIES + 1)
        case Matrix(rows) | Table(rows):
            return sum(max(map(_height, cells)) for cells in rows)
        case Quotient(top, bottom):
            return _height(top) + _height(bottom)
    return max(map(_height, parts_of(math)), default=1)
