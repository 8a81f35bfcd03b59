"""Steps as a Beamer deck: a frame for each, with its picture in TikZ and its working in LaTeX."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from autograd.explain.steps import Step
from autograd.formula.latex import MOST_ENTRIES, escape, latex
from autograd.formula.typeset import COLOURS, LEAVES, Math, cells, row, text
from autograd.render.scene import Scene
from autograd.render.tikz import COPY_FROM, COPY_TO, DEFINITIONS, PACKAGES, fitted

WIDTH, HEIGHT = 421, 246  # of a frame's text, in points
LARGEST_SCALE = 0.8  # at which a picture's letters are the size of the frame's own
COLUMNS, LINES = 85, 19  # of type at its full size, across a frame and down it
ROOM = 0.86  # the share of a frame's height that is beneath its title
SHARES = (0.66, 0.56, 0.46)  # of that height, for a picture that stands above its working
SHRINKINGS = (1, 1.2, 1.35, 1.5, 1.75, 2, 3)
GAP = "\u00a0" * 4
_ROWS = ("row", "slope", "answer", *COLOURS)
_COMMA = row(",", "\u00a0")
_BREAKS = {("symbol", sign) for sign in ("=", "+", "−", "←", "→")}


class Piece(NamedTuple):
    math: Math
    colour: str  # one of COLOURS, or "row" for none


def beamer(slides: Sequence[tuple[Step, Scene]]) -> str:
    """A whole file."""
    frames = "\n\n".join(_frame(step, scene) for step, scene in slides)
    return rf"""\documentclass[aspectratio=169]{{beamer}}
{PACKAGES}\usefonttheme[onlymath]{{serif}}
\setbeamertemplate{{navigation symbols}}{{}}
\setbeamertemplate{{footline}}{{\hfill\insertframenumber\quad\vskip 2mm}}
\setbeamersize{{text margin left=6mm, text margin right=6mm}}
\begin{{document}}
{COPY_FROM}
{DEFINITIONS}

{frames}
{COPY_TO}
\end{{document}}
"""


def _frame(step: Step, scene: Scene) -> str:
    if share := _share_above(step, scene):
        body = rf"""\centerline{{{fitted(scene, height=_share(share))}}}
\nointerlineskip
{_working(step, 1, ROOM - share)}"""
    else:
        body = rf"""\begin{{columns}}[onlytextwidth]
\column{{0.52\textwidth}}
\centering{fitted(scene, height=_share(ROOM))}
\column{{0.46\textwidth}}
{_working(step, 0.46, ROOM)}
\end{{columns}}"""
    return f"\\begin{{frame}}[t]{{{escape(step.title)}}}\n{body}\n\\end{{frame}}"


def _share_above(step: Step, scene: Scene) -> float | None:
    """The picture's share of the height, or None if it does better beside the working.

    It keeps one size from frame to frame, until the working's letters would be the smaller.
    """
    has_long_table = any(line[0] == "table" and _height(line) > 8 for line in step.lines)
    if has_long_table or scene.height > 0.75 * scene.width:
        return None
    natural = scene.height * min(WIDTH / scene.width, LARGEST_SCALE) / HEIGHT
    for share in (min(natural, most) for most in SHARES):
        letters = share * HEIGHT / scene.height / LARGEST_SCALE
        if _shrinking(step, 1, ROOM - share) <= max(1.2, 1 / letters):
            return share
    return None


def _share(of_the_height: float) -> str:
    return rf"{of_the_height:.2f}\textheight"


def _shrinking(step: Step, across: float, down: float) -> float:
    """How many times smaller the step's type must be, to fit these shares of the frame."""

    def fits(shrinking: float) -> bool:
        rows = _rows(step.lines, across * COLUMNS * shrinking)
        note = len(step.note) / (across * COLUMNS * shrinking)
        return sum(map(_height, rows)) + note <= down * LINES * shrinking

    return next(filter(fits, SHRINKINGS), SHRINKINGS[-1])


def _working(step: Step, across: float, down: float) -> str:
    """The step's lines and note, in the middle of these shares of the frame."""
    shrinking = _shrinking(step, across, down)
    lines = [
        rf"\rgfit{{\linewidth}}{{\maxdimen}}{{$\displaystyle {latex(line, coloured=True)}$}}"
        r"\par\smallskip"
        for line in _rows(step.lines, across * COLUMNS * shrinking)
    ]
    if step.note:
        lines.append(rf"{{\footnotesize\color{{rgfaint}}{escape(step.note)}\par}}")
    body = "".join(f"  {line}\n" for line in lines)
    box = f"\\parbox{{{shrinking:g}\\linewidth}}{{\\small\\centering\n{body}}}"
    fit = rf"\rgfit{{\linewidth}}{{{_share(down)}}}{{{box}}}"
    return rf"\parbox[c][{_share(down)}][c]{{\linewidth}}{{\centering{fit}}}"


def _rows(lines: Sequence[Math], columns: float) -> list[Math]:
    """Long lines broken before a sign, and tall ones set side by side while there is room."""
    rows: list[Math] = []
    for line in lines:
        first, *rest = _broken(line, columns)
        both = row(*rows[-1:], GAP, first)
        if rows and min(_height(rows[-1]), _height(first)) > 2 and _width(both) <= columns:
            rows[-1] = both
        else:
            rows.append(first)
        rows += (row(GAP, part) for part in rest)
    return rows


def _broken(line: Math, columns: float) -> Iterator[Math]:
    """A list of equations breaks after a comma, and one equation before a sign."""
    is_list = any(piece.math == _COMMA for piece in _pieces(line))
    runs: list[list[Piece]] = [[]]
    for piece in _pieces(line):
        if piece.math in _BREAKS and not is_list:
            runs.append([])
        runs[-1].append(piece)
        if piece.math == _COMMA:
            runs.append([])
    pieces: list[Piece] = []
    for run in runs:
        if pieces and sum(_width(piece.math) for piece in pieces + run) > columns:
            yield _joined(pieces)
            pieces = []
        pieces += run
    yield _joined(pieces)


def _pieces(math: Math, colour: str = "row") -> Iterator[Piece]:
    """The parts of a line, from left to right."""
    kind, *parts = math
    if kind in _ROWS:
        for part in parts:
            yield from _pieces(part, kind if kind in COLOURS else colour)
    else:
        yield Piece(_COMMA if math == ("symbol", ",") else math, colour)


def _joined(pieces: list[Piece]) -> Math:
    runs = groupby(pieces, key=attrgetter("colour"))
    return row(*((colour, *(piece.math for piece in run)) for colour, run in runs))


def _width(math: Math) -> float:
    """Roughly, in characters."""
    kind, *parts = math
    if kind == "heat":
        return 9 * min(len(cells(math)[0]), MOST_ENTRIES) + 2
    if kind in ("frac", "matrix"):
        return 2 + max(_width(part) + len(part) for part in parts)
    if kind in (*_ROWS, "brackets", "group"):
        return sum(map(_width, parts))
    return len(text(math))


def _height(math: Math) -> float:
    """Roughly, in lines."""
    kind, *parts = math
    if kind == "heat":
        return min(len(cells(math)), MOST_ENTRIES + 1)
    if kind in ("frac", "matrix", "table"):
        return sum(map(_height, parts))
    return 1 if kind in LEAVES else max(map(_height, parts), default=1)
