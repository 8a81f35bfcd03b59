"""Telling names and units from a first row of data."""

import re
from collections import Counter
from collections.abc import Sequence

from nn.data.cells import folded, is_date, is_gap, is_number, reading
from nn.data.lines import Cells


def starts_with_names(rows: Sequence[Cells]) -> bool | None:
    """Each column votes on whether its first cell is unlike the rest. None is a doubt."""
    first, votes = rows[0], 0
    if len(rows) == 1:
        return (
            not any(map(is_number, first))
            and len(set(first)) == len(first) > 2
            and min(map(len, first)) > 1
        )
    if is_numbered(rows):
        return True
    for top, *below in zip(*rows, strict=True):
        rest = [cell for cell in below if not is_gap(cell)]
        if is_gap(top) or not rest:
            continue
        labels = set(map(folded, rest))
        if sum(is_number(cell) or is_date(cell) for cell in rest) >= 0.8 * len(rest):
            votes += -1 if is_number(top) or is_date(top) else 3
        elif folded(top) in labels:
            votes -= 2
        elif len(labels) <= len(rest) / 2:
            votes += 2
    if votes > 0 or (votes == 0 and not any(map(is_number, first))):
        return True
    return None if len(rows) > 10 and _stands_out(rows) else False


def _stands_out(rows: Sequence[Cells]) -> bool:
    """Whether the first row has a word like none below it, or mostly numbers far from theirs."""
    far, new_word = [], False
    for top, *below in zip(*rows, strict=True):
        numbers = [x for x in map(reading, below) if x is not None]
        if is_number(top) and numbers:
            low, high = min(numbers), max(numbers)
            far.append(not 2 * low - high <= (reading(top) or 0) <= 2 * high - low)
        elif not is_gap(top):
            counts = Counter(map(folded, below))
            if folded(top) in counts:
                return False
            are_common = list(counts.values()).count(1) <= len(below) / 100
            new_word |= are_common or len(numbers) == len(below)
    return len(set(rows[0])) == len(rows[0]) and (new_word or 2 * sum(far) > len(far))


def is_numbered(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the columns are headed by years, or by 0, 1, 2, … as pandas leaves them."""
    columns = [(int(top), below) for top, *below in zip(*rows, strict=True) if top.isdecimal()]
    numbers = [top for top, _ in columns]
    if len(numbers) < max(2, len(rows[0]) - 2) or len(rows[0]) < 3:
        return False
    if len(numbers) == 2 and any(top and not top.isdecimal() for top in rows[0]):
        return False
    start = numbers[0] if 1800 < numbers[0] < 2200 else 0
    is_a_row = all(str(top) in below for top, below in columns)
    return numbers == list(range(start, start + len(numbers))) and not is_a_row


def starts_with_units(rows: Sequence[Cells]) -> bool:
    """A word such as cm stands over each column of numbers, and nothing over the others."""
    over_numbers = []
    for top, *below in zip(*rows, strict=True):
        if any(map(is_number, below)):
            over_numbers.append(top)
        elif top.strip("-") and top[0] not in "([":
            return False
    words = [top for top in over_numbers if top == "-" or not is_gap(top)]
    return len(words) > 1 and not any(re.match(r"\W*\d", top) for top in over_numbers)
