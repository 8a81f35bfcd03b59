"""Finding the header and the rows among a file's titles, comments, units and totals."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice, pairwise, takewhile

from autograd.support.language import tr, tr_plural
from autograd.support.notation import listed, whole
from nn.data.cells import folded, is_date, is_gap, is_number, reading
from nn.data.footer import Block, doubtful_total, totals_among, totals_of
from nn.data.lines import Cells, Line
from nn.data.options import Expected, Option, OptionError

MAX_COLUMNS = 10_000
_SAMPLE = 500  # rows that the layout is judged on
_TITLE = "a title or comment"


class Layout:
    """The `heading` if there is one, and the `rows`, all of one width."""

    def __init__(
        self, lines: list[Line], source: str, header: bool | None, expected: Expected | None
    ) -> None:
        self.source, self.rows = source, [line for line in lines if any(line[1])]
        self.notes: list[str] = []  # on the lines that are skipped
        self._repeats: list[Line] = []  # of the header, each of which starts a block
        self._shape = shape = _Shape(self.rows, source)
        self._skip_titles(expected)
        start, top = self.rows[0]
        has_title = bool(self.notes)
        self.rows[0] = start, shape.with_missing_name(top)
        if not expected or shape.width not in expected.widths:
            shape.drop_margins(self.rows)
        sample = [row[shape.used] for _, row in self.rows[:_SAMPLE] if len(row) >= shape.width]
        if header is None and sample:
            header = expected.is_header(sample) if expected else starts_with_names(sample)
            if header is None:
                raise OptionError(
                    f"{source}, line {start}: {listed(sample[0], 6)} may be names or a row. Pass",
                    Option("header", True, "for names"),
                    Option("header", False, "for a row"),
                )

        self.heading = shape.fitted([self.rows.pop(0)])[0][1] if header else None
        if header:
            has_units = len(sample) > 1 and starts_with_units(sample[1:])
            if has_units and not (expected and expected.is_example(sample[1])):
                self.skip("units", [line for line in self.rows if line[1] == self.rows[0][1]])
            self._skip_repeats(top)
        if expected and expected.every_row:
            self._restore_empty_rows(lines, start if header or has_title else 0)
        if not self.rows:
            problem = f"{source} has a header but no rows. Add some, or pass"
            raise OptionError(problem, Option("header", False))
        self.rows = shape.fitted(self.rows)

    def _skip_titles(self, expected: Expected | None) -> None:
        shape = self._shape
        marked = (line for line in self.rows if line[1][0][:1] == "#" and not is_gap(line[1][0]))
        self.skip(_TITLE, [line for line in marked if shape.is_comment(line[1])])
        titles = list(takewhile(lambda line: shape.is_title(line[1]), self.rows))
        below = [cells for _, cells in self.rows[len(titles) : len(titles) + 2]]
        if expected and not (below and expected.is_header(below)):
            # What looks like a title may then be a row full of gaps, and the model can tell.
            titles = [line for line in titles if not expected.is_example(line[1])]
        self.skip(_TITLE, titles)
        if not self.rows:
            raise ValueError(
                tr("{file} holds no table. Give it one row per example.", file=self.source)
            )

    def _skip_repeats(self, header: Cells) -> None:
        """A further block starts with the header again, and perhaps with a title of its own."""
        rows = self.rows
        places = [k for k, (_, cells) in enumerate(rows) if cells == header]
        titles: list[Line] = []
        for k in places:
            above = (rows[j] for j in reversed(range(k)))
            titles += takewhile(lambda line: self._shape.is_title(line[1]), above)
        self.skip(_TITLE, titles)
        self._repeats = [rows[k] for k in places]
        self.skip("a repeat of the header", self._repeats)

    def _restore_empty_rows(self, lines: list[Line], start: int) -> None:
        """A row like ",," is an example full of gaps, but a run of them at the end is padding."""
        end = next(number for number, cells in reversed(lines) if any(cells))
        width = self._shape.width
        empty = [(number, cells) for number, cells in lines if number > start and not any(cells)]
        inside = [(number, cells or ("",)) for number, cells in empty if number < end]
        below = [(number, cells) for number, cells in empty if number > end and cells]
        self.rows = sorted(self.rows + [line for line in inside + below if len(line[1]) >= width])
        if len(below) > 1 and width > 1:
            self.skip("empty padding", below)

    def skip_footers(self, given: int | None, expected: Expected | None) -> None:
        """The last so many rows of each block if that is given, or else its plain totals."""
        cuts = [0, *(bisect(self.rows, repeat) for repeat in self._repeats), len(self.rows)]
        blocks = [self.rows[start:end] for start, end in pairwise(cuts) if start < end]
        if given is not None and not 0 <= given < (size := min(map(len, blocks))):
            raise ValueError(f"A footer has from 0 to {size - 1} rows here, not {given}.")
        footers = [
            self._totals(rows, expected) if given is None else rows[len(rows) - given :]
            for rows in blocks
        ]
        self.skip("a total", list(chain(*footers)))
        if given and not (expected and expected.every_row):
            self.skip("a total", totals_among(Block(self.rows))[0])

    def _totals(self, rows: list[Line], expected: Expected | None) -> list[Line]:
        block = Block(rows)
        totals = totals_of(block, expected)
        body = block.without(totals)
        inner, doubts = ([], []) if expected and expected.every_row else totals_among(body)
        doubt = doubtful_total(body.without(inner))
        if doubts and not expected and not (doubt and doubt[0] <= doubts[0][0]):
            raise OptionError(
                f"{self.source}, line {listed([n for n, _ in doubts], 10)}: "
                f"{listed(doubts[0][1], 6)} may be an example, or may sum up other rows. Delete "
                "such rows, or pass",
                Option("footer", len(totals), "to keep them"),
            )
        if doubt:
            line, word = doubt
            if not expected:
                raise OptionError(
                    f"{self.source}, line {line}: {word!r} may be an example, or may sum up the "
                    "rows above. Pass",
                    Option("footer", sum(n >= line for n, _ in rows), "to skip from there on"),
                    Option("footer", len(totals), "to keep it"),
                )
            self.notes.append(f"Kept line {line}, though {word!r} may sum up the rows above.")
        return inner + totals

    def skip(self, what: str, lines: list[Line]) -> None:
        if numbers := {number for number, _ in lines}:
            self.notes.append(f"Skipped as {what}: line {listed(sorted(numbers), 10)}.")
            self.rows = [line for line in self.rows if line[0] not in numbers]


class _Shape:
    """How wide the rows of the table itself are, and how full."""

    def __init__(self, rows: list[Line], source: str) -> None:
        if not rows:
            raise ValueError(tr("{file} is empty. Give it one row per example.", file=source))
        widths = Counter(len(cells) for _, cells in rows)
        self.source, self.width = source, max(widths, key=lambda width: (widths[width], width))
        if self.width > MAX_COLUMNS:
            raise ValueError(
                tr(
                    "{file} has {count} columns; the limit is {most}. Keep fewer.",
                    file=source,
                    count=whole(self.width),
                    most=whole(MAX_COLUMNS),
                )
            )
        self.sample = list(islice((row for row in rows if len(row[1]) == self.width), _SAMPLE))
        self.usual = max(_filled(cells) for _, cells in self.sample)
        self.used = slice(0, self.width)

    def is_comment(self, cells: Cells) -> bool:
        """Of a line that starts with #. A full row such as "#7,,," is an example with gaps."""
        return len(cells) != self.width or (self._is_lone(cells) and " " in cells[0])

    def _is_lone(self, cells: Cells) -> bool:
        return _filled(cells) == 1 < self.usual and not any(map(is_number, cells))

    def is_title(self, cells: Cells) -> bool:
        """A lone phrase, or a few words such as "Year,2024" that fill under half of a usual row."""
        if len(cells) == self.width:
            is_sparse = _filled(cells) == 2 < self.usual / 2
        else:
            is_sparse = _filled(cells) <= self.usual / 2
        all_numbers = is_number(cells[0]) and any(map(is_number, cells[1:]))
        return self._is_lone(cells) or (is_sparse and not all_numbers)

    def with_missing_name(self, cells: Cells) -> Cells:
        """A header is one short if the rows end in a separator or, as R's do, start with a name."""
        if len(cells) != self.width - 1 or any(map(is_number, cells)):
            return cells
        if not any(row[-1] for _, row in self.sample):
            return (*cells, "")
        is_named = len({row[0] for _, row in self.sample}) == len(self.sample) > 3
        return ("", *cells) if is_named else cells

    def drop_margins(self, rows: list[Line]) -> None:
        """Only empty columns at the edges go, so that the others keep their numbers."""

        def is_used(i: int) -> bool:
            return any(cells[i] for _, cells in rows if len(cells) >= self.width)

        first = next(filter(is_used, range(self.width)), 0)
        last = next(filter(is_used, reversed(range(self.width))), self.width - 1)
        self.used = slice(first, last + 1)

    def fitted(self, rows: list[Line]) -> list[Line]:
        """The rows, all of one width."""
        fitted, width, used = [], self.width, self.used
        if used == slice(0, width) and all(len(cells) == width for _, cells in rows):
            return rows
        for number, cells in rows:
            if len(cells) != width and (len(cells) < width or any(cells[width:])):
                raise ValueError(
                    tr_plural(
                        "{file}, line {line}: this row has {n} cell, but line {other} has "
                        "{width}. Mend the one that is wrong.",
                        "{file}, line {line}: this row has {n} cells, but line {other} has "
                        "{width}. Mend the one that is wrong.",
                        len(cells),
                        file=self.source,
                        line=number,
                        other=self.sample[0][0],
                        width=width,
                    )
                )
            fitted.append((number, cells[used]))
        return fitted


def _filled(cells: Cells) -> int:
    return len(cells) - cells.count("")


# ---- Telling names and units from a first row of data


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
