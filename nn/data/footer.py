"""Rows that sum a table up, at its foot or elsewhere. Only a plain total is skipped unasked."""

import re
from collections.abc import Collection, Iterator
from itertools import pairwise, product, takewhile

import numpy as np

from nn.data.arrays import Array
from nn.data.cells import Column, folded, is_number, reading
from nn.data.lines import Cells, Line
from nn.data.options import Expected

_PLAIN = r"((grand |sub)?totals?|sum|mean|average):?"
_WORD = r"((sub)?totals?|sums?|means?|averages?|avg|median|sd|std|st\.? ?dev|standard deviation)"
_SUMMARY = rf"{_WORD}([ :(].*)?|\w+ {_WORD}:?|overall|min|minimum"  # as in "Total sales"
_COMPANION = r"max|maximum|count|n|se|sem|var|variance|25%|50%|75%"  # alone, Max is a pupil
_MOST, _SAMPLE = 10, 500  # rows in a footer, and rows that show how large a column's numbers are
_UNLIKELY = 0.001  # a coincidence this rare is taken for none


def totals_of(rows: list[Line], expected: Expected | None) -> list[Line]:
    """The last rows that are plainly totals. A row to predict needs the label and the numbers."""
    end, known = len(rows), expected.labels if expected else ()
    while end > 2 and _is_total(rows[end - 1][1], rows[: end - 1], known):
        end -= 1
    if expected and expected.every_row:
        return rows[end:] if rows[end:] and _chance(rows[end][1], rows[:end]) < 1 else []
    return rows[-1:] if end == len(rows) > 5 and _holds_sums(rows[-1][1], rows[:-1]) else rows[end:]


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
    for k in range(max(5, len(rows) - 3), len(rows)):  # means with no label, perhaps over an SD
        if _chance(rows[k][1], rows[:k]) < (_UNLIKELY if all(rows[k][1]) else 20 * _UNLIKELY):
            return rows[k][0], ", ".join(rows[k][1][:6])
    return None


def totals_among(rows: list[Line]) -> tuple[list[Line], list[Line]]:
    """The totals above or between the examples, and the rows that may be such."""
    named = [line for line in rows if "total" in "".join(line[1]).lower()]  # a quick first look
    totals = [line for line in named if _places(r"(grand |sub-? ?)totals?:?", line[1])]
    lone = [line for line in named if _places("totals?:?", line[1])]
    for places in _alike(rows):
        if _sum_up_groups(rows, places):
            found = [rows[k] for k in places]
            if all(_places(_SUMMARY, cells) for _, cells in found):
                return totals + found, []
            return totals, [line for line in found if line not in totals]
    return totals, lone if len(lone) == 1 else []


def _alike(rows: list[Line]) -> Iterator[list[int]]:
    """Sets of rows that may be subtotals, in any language: one of them would start or end a table.

    The rows of a set share the first or last word of a label, or all lack the label.
    """
    ends = [cells for _, cells in (rows[0], *rows[-2:])] if len(rows) > 3 else []
    for i in sorted({i for cells in ends for i, x in enumerate(cells) if not is_number(x)})[:2]:
        column = Column([cells[i] for _, cells in rows])
        for part, cells in product((slice(1), slice(-1, None)), ends):
            is_same = np.array([x.split()[part] == cells[i].split()[part] for x in column.distinct])
            places = np.flatnonzero(is_same[column.codes])
            if 1 < len(places) <= len(rows) / 2:
                yield places.tolist()
    if len(rows) > 5:
        yield [0]


def _sum_up_groups(rows: list[Line], places: list[int]) -> bool:
    """Whether each of these rows sums up the group beside it, or the last one all the groups."""
    chance, edges = 1.0, [*places, len(rows)] if places[0] == 0 else [-1, *places]
    for k, (start, end) in zip(places, pairwise(edges), strict=True):
        group = rows[start + 1 : end]
        if k == places[-1] and not group:
            group = [rows[j] for j in sorted(set(range(k)) - set(places))]
        own = _chance(rows[k][1], group)
        if own == 1:
            return False
        chance *= own
    return chance < _UNLIKELY


def _is_total(cells: Cells, above: list[Line], known: Collection[str]) -> bool:
    """Whether the row has a word such as Total, which is no category and no company's name."""
    for i in _places(_PLAIN, cells):
        word, labels = folded(cells[i]), _labels(above, i)
        numbers = {k: cell for k, cell in enumerate(cells) if is_number(cell)}
        if word in labels or word in known:
            return False
        if _is_grade(word, labels, len(above)):
            has_fractions = any((reading(cell) or 0) % 1 for cell in cells)
            return (has_fractions or not all(cells)) and _chance(cells, above) < 1
        if "total" not in word or not all(cells) or (labels and all(map(is_number, labels))):
            return True
        is_large = any(_exceeds(cell, k, above, 1) for k, cell in numbers.items())
        return is_large or _chance(cells, above) < 1
    return False


def _holds_sums(cells: Cells, above: list[Line]) -> bool:
    """Whether each number is its column's sum. Beside a label, one number is too little proof."""
    numbers = {i: cell for i, cell in enumerate(cells) if is_number(cell)}
    return (
        len(numbers) >= min(2, sum(map(bool, cells)))
        and all(_exceeds(cell, i, above, 2) for i, cell in numbers.items())
        and _chance(cells, above) < 1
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


def _chance(cells: Cells, others: list[Line]) -> float:
    """Roughly how likely an example is to match the others' sums or means so well. 1 if it fails.

    A first cell that does not match may be a row number.
    """
    chance = 1.0
    for i, cell in reversed(list(enumerate(cells))):
        marks = ".," if reading(cell, ".") != reading(cell, ",") else "," if "," in cell else "."
        if is_number(cell):
            match = min(_match(cell, mark, _numbers(others, i, mark)) for mark in marks)
            if match == 1 and i > 0:
                return 1
            chance *= match
    return chance


def _match(cell: str, mark: str, column: Array) -> float:
    """The same chance, for one cell and its column."""
    number = reading(cell, mark) or 0
    if len(column) and np.isclose(number, column.sum(), rtol=0.005):
        # A sum says little unless it is larger than the numbers that it adds up.
        return float(np.clip(abs(column).max() / abs(number) if number else 1, 0.1, 0.99)) ** 4
    decimals = sum(map(str.isdigit, cell.partition(mark)[2])) + (2 if "%" in cell else 0)
    rounding = max(0.6 * 10.0**-decimals, 1e-9 * abs(number))
    if len(column) and abs(number - column.mean()) <= rounding:
        return min(0.99, rounding / max(float(column.std()), rounding))
    return 1


def _numbers(rows: list[Line], i: int, mark: str) -> Array:
    numbers = Column([cells[i] for _, cells in rows]).read(mark).numbers
    return np.asarray(numbers[np.isfinite(numbers)])
