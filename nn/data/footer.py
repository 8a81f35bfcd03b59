"""Rows that sum a table up, at its foot or elsewhere. Only a plain total is skipped unasked."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from functools import partial
from itertools import chain, pairwise, takewhile
from math import isclose, prod
from operator import add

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
_LIKELY = 0.9999  # the chance of a match that shows nothing
_SUM_ROUNDING = 0.005  # the share by which a sum may be off


class Block:
    """Rows under one header. A column's numbers are read when first wanted, and only once."""

    def __init__(self, rows: list[Line]) -> None:
        self.rows = rows
        self._numbers: dict[tuple[int, str], Array] = {}

    def without(self, lines: list[Line]) -> "Block":
        skipped = {number for number, _ in lines}
        return Block([line for line in self.rows if line[0] not in skipped]) if lines else self

    def column(self, i: int) -> Column:
        return Column([cells[i] for _, cells in self.rows])

    def numbers(self, i: int, mark: str, among: slice | Array) -> Array:
        if (i, mark) not in self._numbers:
            self._numbers[i, mark] = self.column(i).read(mark).numbers
        numbers = self._numbers[i, mark][among]
        return np.asarray(numbers[np.isfinite(numbers)])

    def chance(self, k: int, others: slice | Array | None = None) -> float:
        """Roughly how likely an example is to match the others' sums or means as well as row k.

        It is 1 if row k does not match. The others are by default the rows above. A first cell
        that does not match may be a row number.
        """
        chance, among = 1.0, slice(k) if others is None else others
        for i, cell in reversed(list(enumerate(self.rows[k][1]))):
            marks = (
                ".," if reading(cell, ".") != reading(cell, ",") else "," if "," in cell else "."
            )
            if is_number(cell):
                match = min(_match(cell, mark, self.numbers(i, mark, among)) for mark in marks)
                if match == 1 and i > 0:
                    return 1
                chance *= match
        return chance

    def exceeds(self, k: int, i: int, times: int) -> bool:
        """Whether this cell is so many times as large as any above it."""
        return any(
            abs(reading(self.rows[k][1][i], mark) or 0) > times * abs(x).max()
            for mark in ".,"
            if len(x := Block(self.rows[:_SAMPLE]).numbers(i, mark, slice(k)))
        )


def totals_of(block: Block, expected: Expected | None) -> list[Line]:
    """The last rows that are plainly totals. A row to predict needs the label and the numbers."""
    rows, known = block.rows, expected.labels if expected else ()
    end = len(rows)
    while end > 2 and _is_total(block, end - 1, known):
        end -= 1
    if expected and expected.every_row:
        return rows[end:] if rows[end:] and block.chance(end) < 1 else []
    return rows[-1:] if end == len(rows) > 5 and _holds_sums(block, end - 1) else rows[end:]


def doubtful_total(block: Block) -> tuple[int, str] | None:
    """The line on which some other kind of footer may start, and the word that suggests it."""

    def may_belong(line: Line) -> bool:
        is_remark = sum(map(bool, line[1])) == 1 < len(line[1])
        return is_remark or bool(_places(f"{_SUMMARY}|{_COMPANION}", line[1]))

    rows = block.rows
    start = len(rows) - len(list(takewhile(may_belong, reversed(rows[2:][-_MOST:]))))
    for _, cells in rows[start:]:
        for i in _places(_SUMMARY, cells):
            labels = _labels(rows[:start], i)
            is_grade = all(cells) and _is_grade(cells[i], labels, start)
            if folded(cells[i]) not in labels and not is_grade:
                return rows[start][0], cells[i]
    for k in range(max(5, len(rows) - 3), len(rows)):  # means with no label, perhaps over an SD
        (line, cells), chance = rows[k], block.chance(k)
        if chance < (_UNLIKELY if all(cells) else 20 * _UNLIKELY) or (
            chance < 100 * _UNLIKELY and _stands_alone(cells, rows[:k])
        ):
            return line, ", ".join(cells[:6])
    return None


def _stands_alone(cells: Cells, above: list[Line]) -> bool:
    """Whether it has its column's only gap, or the only word there that does not repeat."""
    for i, cell in enumerate(cells):
        if not is_number(cell):
            counts = Counter(others[i] for _, others in above)
            if cell not in counts and (not cell or min(counts.values()) > 1):
                return True
    return False


def totals_among(block: Block) -> tuple[list[Line], list[Line]]:
    """The totals above or between the examples, and the rows that may be such."""
    rows = block.rows
    named = [line for line in rows if "total" in "".join(line[1]).lower()]  # a quick first look
    totals = [line for line in named if _places(r"(grand |sub-? ?)totals?:?", line[1])]
    lone = [line for line in named if _places("totals?:?", line[1])]
    sets = chain(_labelled_alike(block), _running_sums(rows)) if len(rows) > 3 else ()
    candidates = (places for places in sets if 1 < len(places) <= len(rows) / 2)
    for places in chain(candidates, [[0]] if len(rows) > 5 else []):
        if _sum_up_groups(block, places):
            found = [rows[k] for k in places]
            if all(_places(_SUMMARY, cells) for _, cells in found):
                return totals + found, []
            return totals, [line for line in found if line not in totals]
    return totals, lone if len(lone) == 1 else []


def _labelled_alike(block: Block) -> Iterator[list[int]]:
    """Sets of rows that may be subtotals, in any language: one of them would start or end a table.

    The rows of a set share the first or last word of a label, or all lack the label, or each ends
    or starts a run of rows with one label.
    """
    ends = [cells for _, cells in (block.rows[0], *block.rows[-2:])]
    for i in sorted({i for cells in ends for i, x in enumerate(cells) if not is_number(x)})[:2]:
        column = block.column(i)
        for cut, part in ((str.partition, 0), (str.rpartition, 2)):
            for word in dict.fromkeys(cut(cells[i], " ")[part] for cells in ends):
                is_alike = [word in x and cut(x, " ")[part] == word for x in column.distinct]
                yield np.flatnonzero(np.array(is_alike)[column.codes]).tolist()
        yield np.flatnonzero(np.diff(column.codes, append=-1)).tolist()
        yield np.flatnonzero(np.diff(column.codes, prepend=-1)).tolist()


def _running_sums(rows: list[Line]) -> Iterator[list[int]]:
    """Likewise, whatever their labels: the rows that add up all since the last one that did so."""
    for order in (range(len(rows)), range(len(rows))[::-1]):
        columns = [i for i, cell in enumerate(rows[order[-1]][1]) if is_number(cell)]
        columns = (columns[1:] if len(columns) > 1 and columns[0] == 0 else columns)[-2:]
        places, sums, size = [], [0.0] * len(columns), 0
        for k in order:
            numbers = [reading(rows[k][1][i]) or 0 for i in columns]
            if any(sums) and all(map(partial(isclose, rel_tol=_SUM_ROUNDING), numbers, sums)):
                places.append(k)
                sums, size = [0.0] * len(columns), 0
            elif (size := size + 1) > _SAMPLE:
                break
            else:
                sums = list(map(add, sums, numbers))
        if size < 2:  # one more row may be the grand total
            yield sorted(places + [order[-1]] * size)


def _sum_up_groups(block: Block, places: list[int]) -> bool:
    """Whether each of these rows sums up the group beside it, or else all the groups."""
    size, chances = len(block.rows), dict[Cells, float]()
    edges = [*places, size] if places[0] == 0 else [-1, *places]
    for k, (start, end) in zip(places, pairwise(edges), strict=True):
        is_grand = end == start + 1 and k in (0, places[-1])
        own = block.chance(
            k, np.delete(np.arange(size), places) if is_grand else slice(start + 1, end)
        )
        if own == 1:
            return False
        # The same numbers again are no further sign: trials 1, 2 and 3 may come in every group.
        chances[tuple(filter(is_number, block.rows[k][1]))] = own
    return prod(chances.values()) < _UNLIKELY


def _is_total(block: Block, k: int, known: Collection[str]) -> bool:
    """Whether row k has a word such as Total, which is no category and no company's name."""
    cells = block.rows[k][1]
    for i in _places(_PLAIN, cells):
        word, labels = folded(cells[i]), _labels(block.rows[:k], i)
        if word in labels or word in known:
            return False
        if _is_grade(word, labels, k):
            has_fractions = any((reading(cell) or 0) % 1 for cell in cells)
            return (has_fractions or not all(cells)) and block.chance(k) < 1
        if "total" not in word or not all(cells) or (labels and all(map(is_number, labels))):
            return True
        is_large = any(block.exceeds(k, j, 1) for j, cell in enumerate(cells) if is_number(cell))
        return is_large or block.chance(k) < 1
    return False


def _holds_sums(block: Block, k: int) -> bool:
    """Whether each number is its column's sum. Beside a label, one number is too little proof."""
    cells = block.rows[k][1]
    columns = [i for i, cell in enumerate(cells) if is_number(cell)]
    return (
        len(columns) >= min(2, sum(map(bool, cells)))
        and all(block.exceeds(k, i, 2) for i in columns)
        and block.chance(k) < 1
    )


def _places(pattern: str, cells: Cells) -> list[int]:
    return [i for i, cell in enumerate(cells) if re.fullmatch(pattern, folded(cell))]


def _labels(rows: list[Line], i: int) -> set[str]:
    return set(map(folded, {cells[i] for _, cells in rows}))


def _is_grade(word: str, labels: set[str], rows: int) -> bool:
    """As "average" may be, among "good" and "poor"."""
    return folded(word) == "average" and 2 * len(labels) <= rows


def _match(cell: str, mark: str, column: Array) -> float:
    """How likely an example's cell is to match the column's sum or mean so well. 1 if it fails."""
    number = reading(cell, mark) or 0
    if len(column) and np.isclose(number, column.sum(), rtol=_SUM_ROUNDING):
        # A sum says little unless it is larger than the numbers that it adds up.
        return float(np.clip(abs(column).max() / abs(number) if number else 1, 0.1, _LIKELY)) ** 4
    rounding = max(0.6 * _last_place(cell, mark), 1e-9 * abs(number))
    if len(column) and abs(number - column.mean()) <= rounding:
        return min(_LIKELY, rounding / max(float(column.std()), rounding))
    return 1


def _last_place(cell: str, mark: str) -> float:
    """What it may have been rounded to: 0.01 for 6.83, and 1000 for 52,000, to leave two digits."""
    whole, decimals = (re.sub(r"\D", "", part) for part in cell.partition(mark)[::2])
    zeros = len(whole[2:]) - len(whole[2:].rstrip("0"))
    return 10.0 ** (-len(decimals) or min(zeros, 100)) / (100 if "%" in cell else 1)
