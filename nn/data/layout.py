"""Finding the header and the rows among a file's titles, comments and units."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby, islice

from autograd.support.notation import counted, listed
from nn.data.cells import is_number
from nn.data.expected import Expected
from nn.data.header import starts_with_names, starts_with_units
from nn.data.lines import Cells, Line

MAX_COLUMNS = 10_000
_SAMPLE = 500  # rows that the layout is judged on


@dataclass
class Layout:
    heading: Cells | None
    rows: list[Line]
    skipped: dict[str, list[int]] = field(
        default_factory=dict
    )  # lines, by what they were taken for

    def notes(self) -> list[str]:
        return [
            f"Skipped as {what}: line {listed(sorted(lines), 10)}."
            for what, lines in self.skipped.items()
            if lines
        ]


def find_table(
    lines: list[Line], source: str, header: bool | None, expected: Expected | None
) -> Layout:
    rows = [line for line in lines if any(line[1])]
    shape = _Shape(rows, source)
    titles = [line for line in rows if line[1][0][:1] == "#" and shape.is_comment(line[1])]
    rows = _without(rows, titles)
    while rows and shape.is_title(rows[0][1]):
        titles.append(rows.pop(0))
    if not rows:
        raise ValueError(f"{source} holds no table. Give it one row per example.")

    top = rows[0]
    rows[0] = top[0], shape.with_missing_name(top[1])
    if not expected or shape.width not in expected.widths:
        shape.drop_margins(rows)
    sample = [shape.cut(cells) for _, cells in rows[:_SAMPLE] if len(cells) >= shape.width]
    if header is None and sample:
        header = expected.is_header(sample) if expected else starts_with_names(sample)

    heading, repeats, units = None, [], []
    if header:
        heading = shape.fitted([rows.pop(0)])[0][1]
        if rows and starts_with_units(sample[1:]):
            units = [line for line in rows if line[1] == rows[0][1]]
        for k in (k for k, (_, cells) in enumerate(rows) if cells == top[1]):
            repeats.append(rows[k])
            while (k := k - 1) >= 0 and shape.is_title(rows[k][1]):
                titles.append(rows[k])
        rows = _without(rows, titles + repeats + units)
    elif expected and expected.every_row:  # what looks like a title may be a row full of gaps
        sparse = [line for line in titles if len(line[1]) == shape.width and line[1][0][:1] != "#"]
        titles, rows = _without(titles, sparse), sorted(sparse + rows)
    if expected and expected.every_row:
        rows = _with_empty_rows(rows, lines, top[0] if header else 0, shape.width)
    if not rows:
        raise ValueError(f"{source} has a header but no rows. Add some, or pass --no-header.")
    skipped = {"a title or comment": titles, "a repeat of the header": repeats, "units": units}
    numbers = {what: [number for number, _ in found] for what, found in skipped.items()}
    return Layout(heading, shape.fitted(rows), numbers)


def _without(rows: list[Line], unwanted: list[Line]) -> list[Line]:
    numbers = {number for number, _ in unwanted}
    return [line for line in rows if line[0] not in numbers] if numbers else rows


def _with_empty_rows(rows: list[Line], lines: list[Line], header: int, width: int) -> list[Line]:
    """Put back each row like ",," unless it sets off a title, or pads the end of the sheet."""
    ours, empty = {number for number, _ in rows}, list[Line]()
    runs = [list(run) for _, run in groupby(lines, lambda line: any(line[1]))]
    for k, run in enumerate(runs):
        if any(run[0][1]):
            continue
        before = runs[k - 1][-1][0] if k else 0
        if k + 1 < len(runs):
            is_among_rows = runs[k + 1][0][0] in ours
            run = [(number, cells or ("",)) for number, cells in run]  # a gap, in one column
        else:
            run = [line for line in run if line[1]]
            is_among_rows = len(run) == 1
        if is_among_rows and (before in ours or before == header):
            empty += [line for line in run if len(line[1]) >= width]
    return sorted(rows + empty) if empty else rows


class _Shape:
    """How wide the rows of the table itself are, and how full."""

    def __init__(self, rows: list[Line], source: str) -> None:
        if not rows:
            raise ValueError(f"{source} is empty. Give it one row per example.")
        widths = Counter(len(cells) for _, cells in rows)
        self.source, self.width = source, max(widths, key=lambda width: (widths[width], width))
        if self.width > MAX_COLUMNS:
            raise ValueError(
                f"{source} has {self.width:,} columns; the limit is {MAX_COLUMNS:,}. Keep fewer."
            )
        self.sample = list(islice((row for row in rows if len(row[1]) == self.width), _SAMPLE))
        self.usual = max(_filled(cells) for _, cells in self.sample)
        self.used = slice(0, self.width)

    def is_comment(self, cells: Cells) -> bool:
        return len(cells) != self.width or self._is_lone(cells)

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

    def cut(self, cells: Cells) -> Cells:
        return cells[self.used]

    def fitted(self, rows: Iterable[Line]) -> list[Line]:
        """The rows, all of one width."""
        fitted, width, used = [], self.width, self.used
        for number, cells in rows:
            if len(cells) != width and (len(cells) < width or any(cells[width:])):
                raise ValueError(
                    f"{self.source}, line {number}: this row has {counted(len(cells), 'cell')}, "
                    f"but line {self.sample[0][0]} has {width}. Mend the one that is wrong."
                )
            fitted.append((number, cells[used]))
        return fitted


def _filled(cells: Cells) -> int:
    return len(cells) - cells.count("")
