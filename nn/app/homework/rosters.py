"""Telling a class's rows from the titles above them and the totals among them."""

import re
from collections.abc import Callable, Iterable

from nn.data.lines import Cells, Line

TOP = 30  # lines, among which the header stands

_NO_NAME = re.compile(
    r"(?i)((grand |sub-?|sous-)?tota(l|ls|ux)|effectif|points possibles?|manual posting|moyenne"
    r"|((class|overall) )?average)"
    r"(\W*|\W*\d.*|\s*[:(].*| (général|générale|points|(des |of )?(students|étudiants))\b.*)"
)


def _filled(cells: Cells) -> int:
    return sum(map(bool, cells))


def class_lines(lines: Iterable[Line], likeness: Callable[[Cells], int] = _filled) -> list[Line]:
    """The first line that is most like a header, and those below it that may be students."""
    lines = [line for line in lines if any(line[1])]
    start = max(range(len(lines[:TOP])), key=lambda i: likeness(lines[i][1]), default=0)
    below = (line for line in lines[start + 1 :] if line[1] != lines[start][1])
    return [*lines[start : start + 1], *(line for line in below if not _sums_up(line[1]))]


def _sums_up(cells: Cells) -> bool:
    """Not Sum, Mean or Max, which are also people's names."""
    return bool(_NO_NAME.fullmatch(next(filter(None, cells)))) and "@" not in "".join(cells)
