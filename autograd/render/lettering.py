"""How wide text is, and lines of it stacked into a shape.

The widths are Arial's. Knowing them here makes a layout the same on every machine, and spares
Graphviz from measuring.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from unicodedata import combining, east_asian_width

from autograd.render.scene import SIZE, Label, Shape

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
