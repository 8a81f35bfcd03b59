"""Rows at the foot of a table that sum it up. Only a plain total is skipped without asking."""

import re
from collections.abc import Callable, Collection
from itertools import takewhile

import numpy as np

from nn.data.arrays import Array
from nn.data.cells import folded, is_number, reading
from nn.data.column import Column
from nn.data.expected import Expected
from nn.data.lines import Cells, Line

_PLAIN = r"((grand |sub)?totals?|sum|mean|average):?"
_WORD = r"((sub)?totals?|sums?|means?|averages?|avg|median|sd|std|st\.? ?dev|standard deviation)"
_SUMMARY = rf"{_WORD}([ :(].*)?|\w+ {_WORD}:?|overall|min|minimum"  # as in "Total sales"
_COMPANION = r"max|maximum|count|n|se|sem|var|variance"  # alone, Max is a pupil
_MOST, _SAMPLE = 10, 500  # rows in a footer, and rows that show how large a column's numbers are


def totals_of(rows: list[Line], expected: Expected | None) -> list[Line]:
    """The last rows that are plainly totals. In rows to predict, only a label can show that."""
    end, known = len(rows), expected.labels if expected else ()
    while end > 2 and _is_total(rows[end - 1][1], rows[: end - 1], known):
        end -= 1
    is_open = end == len(rows) > 5 and not (expected and expected.every_row)
    return rows[-1:] if is_open and _holds_sums(rows[-1][1], rows[:-1]) else rows[end:]


def doubtful_total(rows: list[Line]) -> tuple[int, str] | None:
    """The line on which some other kind of footer may start, and the word that suggests it."""

    def may_belong(line: Line) -> bool:
        is_remark = sum(map(bool, line[1])) == 1 < len(line[1])
        return is_remark or bool(_places(f"{_SUMMARY}|{_COMPANION}", line[1]))

    start = len(rows) - len(list(takewhile(may_belong, reversed(rows[2:][-_MOST:]))))
    for _, cells in rows[start:]:
        for i in _places(_SUMMARY, cells):
            labels = _labels(rows[:start], i)
            is_grade = all(cells) and _is_grade(cells[i], labels, start)
            if folded(cells[i]) not in labels and not is_grade:
                return rows[start][0], cells[i]
    return None


def _is_total(cells: Cells, above: list[Line], known: Collection[str]) -> bool:
    """Whether the row has a word such as Total, which is no category and no company's name."""
    for i in _places(_PLAIN, cells):
        word, labels = folded(cells[i]), _labels(above, i)
        numbers = {k: cell for k, cell in enumerate(cells) if is_number(cell)}
        if word in labels or word in known:
            return False
        if _is_grade(word, labels, len(above)):
            has_fractions = any((reading(cell) or 0) % 1 for cell in cells)
            return (has_fractions or not all(cells)) and _agree(numbers, np.mean, above)
        if "total" not in word or not all(cells) or (labels and all(map(is_number, labels))):
            return True
        is_large = any(_exceeds(cell, k, above, 1) for k, cell in numbers.items())
        return is_large or _agree(numbers, np.sum, above) or _agree(numbers, np.mean, above)
    return False


def _holds_sums(cells: Cells, above: list[Line]) -> bool:
    """Whether each number is its column's sum. Beside a label, one number is too little proof."""
    numbers = {i: cell for i, cell in enumerate(cells) if is_number(cell)}
    return (
        len(numbers) >= min(2, sum(map(bool, cells)))
        and all(_exceeds(cell, i, above, 2) for i, cell in numbers.items())
        and _agree(numbers, np.sum, above)
    )


def _places(pattern: str, cells: Cells) -> list[int]:
    return [i for i, cell in enumerate(cells) if re.fullmatch(pattern, folded(cell))]


def _labels(rows: list[Line], i: int) -> set[str]:
    return set(map(folded, {cells[i] for _, cells in rows}))


def _is_grade(word: str, labels: set[str], rows: int) -> bool:
    """As "average" may be, among "good" and "poor"."""
    return folded(word) == "average" and 2 * len(labels) <= rows


def _exceeds(cell: str, i: int, above: list[Line], times: int) -> bool:
    return any(
        abs(reading(cell, mark) or 0) > times * abs(x).max()
        for mark in ".,"
        if len(x := _numbers(above[:_SAMPLE], i, mark))
    )


def _agree(cells: dict[int, str], statistic: Callable[[Array], float], above: list[Line]) -> bool:
    """Whether each cell is that statistic of its column, to half a percent, by either mark."""
    return bool(cells) and all(
        any(
            np.isclose(reading(cell, mark) or 0, statistic(x), rtol=0.005)
            for mark in ".,"
            if len(x := _numbers(above, i, mark))
        )
        for i, cell in cells.items()
    )


def _numbers(rows: list[Line], i: int, mark: str) -> Array:
    numbers = Column([cells[i] for _, cells in rows]).read(mark).numbers
    return np.asarray(numbers[np.isfinite(numbers)])
