"""Rows at the foot of a table that sum it up. One is skipped only if its numbers prove it."""

import re
from collections.abc import Callable
from itertools import takewhile

import numpy as np

from nn.data.arrays import Array
from nn.data.cells import folded, is_gap, is_number, reading
from nn.data.expected import Expected
from nn.data.layout import Layout
from nn.data.lines import Cells, Line

_Statistic = Callable[[Array], object]

# A row that is labelled with one of these is probably no example.
_SUMMARIES: dict[str, _Statistic] = {
    "(sub)?totals?|sums?": np.sum,
    "means?|averages?|avg": np.mean,
    "sd|s\\.d|std|st\\.? ?dev|standard deviation": lambda x: [x.std(), x.std(ddof=1)],
    "median": np.median,
}
# These count only beside one of those, since Max may be a pupil who came top.
_COMPANIONS: dict[str, _Statistic] = {
    "min|minimum": np.min,
    "max|maximum": np.max,
    "count|n": len,
    "var|variance": lambda x: [x.var(), x.var(ddof=1)],
}
_MOST = 10  # rows in a footer
_SAMPLE = 500


def totals_in(layout: Layout, given: int | None, expected: Expected | None) -> list[Line]:
    """The rows that are no examples: the last so many if that is given, or else the proven ones."""
    rows = layout.rows
    if given is not None:
        if not 0 <= given < len(rows):
            raise ValueError(f"--footer counts rows, from 0 to {len(rows) - 1}, but it is {given}.")
        return rows[len(rows) - given :]
    totals = [row for block in layout.blocks() for row in block[len(block) - _size(block) :]]
    if not totals and (size := _size(rows)):  # of all the blocks together
        totals = rows[-size:]
    if not totals and not (expected and expected.every_row) and _ends_with_sums(rows):
        totals = rows[-1:]
    last = rows[: -_MOST - 1 : -1]
    proven = len(list(takewhile(totals.__contains__, last)))
    if not expected and (doubt := _doubtful_label(rows[: len(rows) - proven])):
        line, word = doubt
        raise ValueError(
            f"{layout.source}, line {line}: {word!r} may be an example, or may sum up the rows "
            f"above. Pass --footer {sum(number >= line for number, _ in rows)} to skip from there "
            f"on, or --footer {proven} to keep it."
        )
    return totals


def _size(rows: list[Line]) -> int:
    """How many of the last rows are labelled as summaries, and bear their labels out."""
    for size in range(_labelled(rows), 0, -1):
        footer, above = [cells for _, cells in rows[-size:]], rows[:-size]
        if any(_labels(cells, _SUMMARIES) for cells in footer) and all(
            _is_summary(cells, above) for cells in footer
        ):
            return size
    return 0


def _ends_with_sums(rows: list[Line]) -> bool:
    """Whether each number in the last row is its column's sum, whatever the row is called."""
    filled = {i: cell for i, cell in enumerate(rows[-1][1]) if is_number(cell)}
    has_words = sum(map(bool, rows[-1][1])) > len(filled)

    def stands_out(i: int, mark: str) -> bool:
        others = _numbers(rows[: min(_SAMPLE, len(rows) - 1)], i, mark)
        return len(others) >= 5 and abs(reading(filled[i], mark) or 0) > 2 * abs(others).max()

    return (
        len(filled) >= (2 if has_words else 1)
        and all(stands_out(i, ".") or stands_out(i, ",") for i in filled)
        and all(_agrees(cell, np.sum, rows[:-1], i) for i, cell in filled.items())
    )


def _doubtful_label(rows: list[Line]) -> tuple[int, str] | None:
    """The line and the word, if one of the last rows is labelled like a summary."""
    for size in range(_labelled(rows), 0, -1):
        number, cells = rows[-size]
        for i in _labels(cells, _SUMMARIES):
            if not _is_category(cells, i, rows[:-size]):
                return number, cells[i]
    return None


def _labelled(rows: list[Line]) -> int:
    """How many of the last rows have a word such as Total or Max. Two rows stay above them."""
    last = reversed(rows[max(2, len(rows) - _MOST) :])
    return len(list(takewhile(lambda line: _labels(line[1], _SUMMARIES | _COMPANIONS), last)))


def _labels(cells: Cells, statistics: dict[str, _Statistic]) -> dict[int, _Statistic]:
    """The places of cells such as "Total sales" or "Class mean", and what each promises."""
    return {
        i: statistic
        for i, cell in enumerate(cells)
        for words, statistic in statistics.items()
        if re.fullmatch(rf"({words})([ :(].*)?|\w+ ({words}):?", folded(cell))
    }


def _is_category(cells: Cells, i: int, above: list[Line]) -> bool:
    """Whether the word comes above too, or is a grade like "good" and "poor" in a full row."""
    others, word = set(map(folded, {row[i] for _, row in above})), folded(cells[i])
    return word in others or (word == "average" and all(cells) and 2 * len(others) <= len(above))


def _is_summary(cells: Cells, above: list[Line]) -> bool:
    i, statistic = next(iter(_labels(cells, _SUMMARIES | _COMPANIONS).items()))
    has_fractions = any((reading(cell) or 0) % 1 for cell in cells)
    if cells[i] in (row[i] for _, row in above) or (
        _is_category(cells, i, above) and not has_fractions
    ):
        return False
    column = [row[i] for _, row in above[:_SAMPLE] if not is_gap(row[i])]
    if column and all(map(is_number, column)):
        return True  # no example has a word there
    places = [k for k, cell in enumerate(cells) if is_number(cell)][:2]  # two are proof enough
    return bool(places) and all(_agrees(cells[k], statistic, above, k) for k in places)


def _agrees(cell: str, statistic: _Statistic, above: list[Line], i: int) -> bool:
    """To half a percent, or to the decimals that the cell shows, by either decimal mark."""
    decimals = re.search(r"[.,]([0-9]+)", cell)
    rounding = 0.51 / 10 ** len(decimals[1]) if decimals else 0
    return any(
        np.isclose(reading(cell, mark) or 0, np.array(statistic(x)), 0.005, rounding).any()
        for mark in ".,"
        if len(x := _numbers(above, i, mark)) > 1
    )


def _numbers(rows: list[Line], i: int, mark: str) -> Array:
    return np.array([x for _, cells in rows if (x := reading(cells[i], mark)) is not None])
