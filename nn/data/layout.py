"""Finding the header and the rows among a file's titles, comments, units and totals."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice, starmap
from math import isclose
from statistics import fmean

from autograd.support.notation import counted, listed
from nn.data.cells import category, is_date, is_gap, is_number, reading
from nn.data.lines import Line

MAX_COLUMNS = 10_000
_SAMPLE = 500  # rows that the layout is judged on
_TOTAL = re.compile(r"((grand )?totals?|sum|mean|average):?")


# Whether there is one, or a function that tells it from the first rows, or None to guess.
Header = bool | Callable[[list[list[str]]], bool] | None


def find_table(
    lines: list[Line], source: str, header: Header
) -> tuple[list[str] | None, list[Line], list[str]]:
    """The header if there is one, the rows, and a note on whatever was left out."""
    rows, notes = _body(lines, source)
    rows, judge = _without_margins(rows), _has_header if header is None else header
    has_header = judge([cells for _, cells in rows[:_SAMPLE]]) if callable(judge) else judge
    heading = rows.pop(0)[1] if has_header else None
    if heading and header is None and any(map(is_number, heading)):
        notes.append(f"Took {listed(heading, 6)} for names. If that is a row, pass --no-header.")
    if has_header and any(cells == heading for _, cells in rows):
        rows = [row for row in rows if row[1] != heading]
        notes.append("Left out a repeat of the header.")
    if not rows:
        raise ValueError(
            f"{source} has a header but no rows. Add some, or say that it has no header."
        )
    if has_header and _starts_with_units([cells for _, cells in rows[:_SAMPLE]]):
        notes.append(f"Skipped as units: line {rows.pop(0)[0]}.")
    while _ends_with_total(rows):
        notes.append(f"Skipped as a total: line {rows.pop()[0]}.")
    return heading, rows, notes


def _without_margins(rows: list[Line]) -> list[Line]:
    """Only empty columns at the edges go, so that the others keep their numbers."""
    width = len(rows[0][1])
    used = [i for i in range(width) if any(cells[i] for _, cells in rows)]
    if (used[0], used[-1]) == (0, width - 1):
        return rows
    return [(number, cells[used[0] : used[-1] + 1]) for number, cells in rows]


def _starts_with_units(rows: list[list[str]]) -> bool:
    """A word such as cm stands over each column of numbers, and nothing over the others."""
    over_numbers = []
    for top, *below in zip(*rows, strict=True):
        if any(map(is_number, below)):
            over_numbers.append(top)
        elif top.strip("-") and top[0] not in "([":
            return False
    words = [top for top in over_numbers if top == "-" or not is_gap(top)]
    return len(words) > 1 and not any(re.match(r"\W*\d", top) for top in over_numbers)


def _ends_with_total(rows: list[Line]) -> bool:
    """The last row has a word such as Total that is no category, or holds only column sums."""
    if len(rows) < 3:
        return False
    filled = {i: cell for i, cell in enumerate(rows[-1][1]) if cell}

    def above(i: int) -> Iterator[str]:
        return (cells[i] for _, cells in islice(rows, len(rows) - 1))

    def is_label(i: int, word: str) -> bool:
        others = {cell.casefold() for cell in above(i)}
        is_complete = len(filled) == len(rows[-1][1]) and len(others) <= len(rows) / 2
        return word not in others and ("total" in word or not is_complete or holds_means())

    def holds_means() -> bool:
        """In a full row, "average" may well be a category, unless its numbers bear it out."""
        numbers = {i: x for i, cell in filled.items() if (x := reading(cell)) is not None}
        means = {i: fmean(reading(cell) or 0 for cell in above(i)) for i in numbers}
        return bool(numbers) and all(
            isclose(x, means[i], rel_tol=0.005) for i, x in numbers.items()
        )

    def is_sum(i: int, mark: str) -> bool:
        total, numbers = reading(filled[i], mark), (reading(cell, mark) or 0 for cell in above(i))
        first = list(islice(numbers, _SAMPLE))
        stands_out = total and len(first) >= 5 and abs(total) > 2 * max(map(abs, first))
        return bool(
            total and stands_out and isclose(total, sum(first) + sum(numbers), rel_tol=1e-3)
        )

    words = {i: cell.casefold() for i, cell in filled.items() if _TOTAL.fullmatch(cell.casefold())}
    return any(starmap(is_label, words.items())) or all(
        is_sum(i, ".") or is_sum(i, ",") for i in filled
    )


def _body(rows: list[Line], source: str) -> tuple[list[Line], list[str]]:
    """The rows of the table itself, all of one width, without the titles and comments around it."""
    if not rows:
        raise ValueError(f"{source} is empty. Give it one row per example.")
    width = max(Counter(len(cells) for _, cells in rows).items(), key=lambda item: item[::-1])[0]
    if width > MAX_COLUMNS:
        raise ValueError(
            f"{source} has {width:,} columns, and the limit is {MAX_COLUMNS:,}. Keep fewer."
        )
    sample = list(islice((cells for _, cells in rows if len(cells) == width), _SAMPLE))
    usual = max(map(_filled, sample))
    body: list[Line] = []
    skipped = []
    for number, cells in rows:
        is_comment = cells[0][:1] == "#" and (len(cells) != width or _is_lone(cells, usual))
        if is_comment or (not body and _is_title(cells, width, usual)):
            skipped.append(number)
        elif len(cells) >= width and not any(cells[width:]):
            body.append((number, cells if len(cells) == width else cells[:width]))
        elif not body and (header := _short_header(cells, sample)):
            body.append((number, header))
        else:
            raise ValueError(
                f"{source}, line {number}: this row has {counted(len(cells), 'cell')}, but line "
                f"{next(n for n, other in rows if len(other) == width)} has {width}. Mend the one "
                "that is wrong."
            )
    if not body:
        raise ValueError(f"{source} holds no table. Give it one row per example.")
    return body, [f"Skipped as a title or comment: line {listed(skipped, 10)}."] * bool(skipped)


def _filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _is_lone(cells: list[str], usual: int) -> bool:
    return _filled(cells) == 1 < usual and not any(map(is_number, cells))


def _is_title(cells: list[str], width: int, usual: int) -> bool:
    """A lone phrase, or a few words such as "Year,2024" that fill under half of a usual row."""
    is_sparse = (
        _filled(cells) <= usual / 2 if len(cells) != width else _filled(cells) == 2 < usual / 2
    )
    all_numbers = is_number(cells[0]) and any(map(is_number, cells[1:]))
    return _is_lone(cells, usual) or (is_sparse and not all_numbers)


def _short_header(cells: list[str], sample: list[list[str]]) -> list[str] | None:
    """A header one cell short: the rows end in a separator or, as R's do, start with a name."""
    if len(cells) != len(sample[0]) - 1 or any(map(is_number, cells)):
        return None
    if not any(row[-1] for row in sample):
        return [*cells, ""]
    return ["", *cells] if len({row[0] for row in sample}) == len(sample) > 3 else None


def _has_header(rows: list[list[str]]) -> bool:
    """Each column votes on whether its first cell is unlike the rest."""
    first, votes = rows[0], 0
    if len(rows) == 1:
        return (
            not any(map(is_number, first))
            and len(set(first)) == len(first) > 2
            and min(map(len, first)) > 1
        )
    if _is_numbered(rows):
        return True
    for top, *below in zip(*rows, strict=True):
        rest = [cell for cell in below if not is_gap(cell)]
        if is_gap(top) or not rest:
            continue
        labels = set(map(category, rest))
        if sum(is_number(cell) or is_date(cell) for cell in rest) >= 0.8 * len(rest):
            votes += -1 if is_number(top) or is_date(top) else 3
        elif category(top) in labels:
            votes -= 2
        elif len(labels) <= len(rest) / 2:
            votes += 2
    return votes > 0 or (votes == 0 and not any(map(is_number, first)))


def _is_numbered(rows: list[list[str]]) -> bool:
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
