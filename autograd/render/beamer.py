"""Steps as a Beamer deck: a frame for each, with its picture in TikZ and its working in LaTeX."""

from collections.abc import Iterator, Sequence

from autograd.explain.steps import Step
from autograd.formula.latex import escape, latex
from autograd.formula.typeset import COLOURS, Math, row, text, walk
from autograd.render.scene import Scene
from autograd.render.tikz import COPY_FROM, COPY_TO, DEFINITIONS, PACKAGES, fitted

WIDE, NARROW = 85, 42  # characters on a line, beneath the picture and beside it
_BREAKS = {("symbol", sign) for sign in ("=", "+", "−", "←", "→")}


def beamer(slides: Sequence[tuple[Step, Scene]]) -> str:
    """A whole file."""
    frames = "\n\n".join(_frame(step, scene) for step, scene in slides)
    return rf"""\documentclass[aspectratio=169]{{beamer}}
{PACKAGES}\usefonttheme[onlymath]{{serif}}
\setbeamertemplate{{navigation symbols}}{{}}
\setbeamertemplate{{footline}}[frame number]
\setbeamersize{{text margin left=6mm, text margin right=6mm}}
\begin{{document}}
{COPY_FROM}
{DEFINITIONS}

{frames}
{COPY_TO}
\end{{document}}
"""


def _frame(step: Step, scene: Scene) -> str:
    """The picture keeps one size and place from frame to frame, unless a table needs the room."""
    has_table = any(line[0] == "table" for line in step.lines)
    if has_table or scene.height > 0.75 * scene.width:
        body = rf"""\begin{{columns}}[onlytextwidth]
\column{{0.52\textwidth}}
\centering{fitted(scene, height=_share(0.8))}
\column{{0.46\textwidth}}
{_working(step, NARROW, _share(0.8))}
\end{{columns}}"""
    else:
        body = rf"""\centerline{{{fitted(scene, height=_share(0.52))}}}
\smallskip
{_working(step, WIDE, _share(0.29))}"""
    return f"\\begin{{frame}}[t]{{{escape(step.title)}}}\n{body}\n\\end{{frame}}"


def _share(of_the_height: float) -> str:
    return rf"{of_the_height}\textheight"


def _working(step: Step, columns: int, height: str) -> str:
    lines = [
        rf"\rgfit{{\linewidth}}{{\textheight}}{{$\displaystyle {part}$}}\par\smallskip"
        for line in step.lines
        for part in _broken(line, columns)
    ]
    if step.note:
        lines.append(rf"{{\footnotesize\color{{rgfaint}}{escape(step.note)}\par}}")
    body = "".join(f"  {line}\n" for line in lines)
    box = f"\\parbox{{\\linewidth}}{{\\small\\raggedright\n{body}}}"
    return f"\\rgfit{{\\linewidth}}{{{height}}}{{{box}}}"


def _broken(line: Math, columns: int) -> Iterator[str]:
    """A line of working in lengths that fit, each new one starting at a sign."""
    runs: list[list[Math]] = [[]]
    for piece, is_break in _pieces(line):
        if is_break:
            runs.append([])
        runs[-1].append(piece)
    rows: list[list[Math]] = [[]]
    for run in runs:
        if rows[-1] and _length([*rows[-1], *run]) > columns:
            rows.append([])
        rows[-1] += run
    for i, pieces in enumerate(rows):
        yield (r"\quad{}" if i else "") + latex(row(*pieces), coloured=True)


def _pieces(math: Math) -> Iterator[tuple[Math, bool]]:
    """The parts of a line in order, each in its colour, and whether it may start a row."""
    kind, *parts = math
    if kind in ("row", "slope", "answer"):
        for part in parts:
            yield from _pieces(part)
    elif kind in COLOURS and not _BREAKS.isdisjoint(walk(math)):
        yield from (((kind, piece), is_break) for piece, is_break in _pieces(row(*parts)))
    else:
        yield math, math in _BREAKS


def _length(pieces: list[Math]) -> float:
    return sum(map(_width, pieces))


def _width(math: Math) -> float:
    """In characters. A fraction or a matrix is narrower on the page than in one line of text."""
    kind, *parts = math
    if kind in ("frac", "matrix"):
        return 2 + max(map(_width, parts))
    if kind in ("row", "brackets", "group", "slope", "answer", *COLOURS):
        return _length(parts) + (2 if kind == "brackets" else 0)
    return len(text(math))
