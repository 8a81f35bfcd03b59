"""Finding the header and the rows among a file's titles, comments, units and totals."""

import re
from collections import Counter

from autograd.notation import counted
from nn.data.cells import category, is_date, is_gap, is_number
from nn.data.files import Line

MAX_COLUMNS = 10_000
_SAMPLE = 500  # rows that the layout is judged on
_TOTAL = re.compile(r"((grand )?totals?|sum|mean|average):?")


def find_table(
    lines: list[Line], source: str, header: bool | None
) -> tuple[list[str] | None, list[Line], list[str]]:
    """The header if there is one, the rows, and a note on whatever was left out."""
    rows, notes = _body(lines, source)
    has_header = _has_header([cells for _, cells in rows[:_SAMPLE]]) if header is None else header
    heading = rows.pop(0)[1] if has_header else None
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


def _starts_with_units(rows: list[list[str]]) -> bool:
    """A word such as cm stands over each column of numbers, and nothing over the others."""
    over_numbers = []
    for top, *below in zip(*rows, strict=True):
        if any(map(is_number, below)):
            over_numbers.append(top)
        elif top.strip("-") and top[0] not in "([":
            return False
    words = [top for top in over_numbers if category(top) != "?"]
    return len(words) > 1 and not any(re.match(r"\W*\d", top) for top in over_numbers)


def _ends_with_total(rows: list[Line]) -> bool:
    """The last row opens with a word such as Total, which is no category of that column."""
    i, word = next((i, cell.casefold()) for i, cell in enumerate(rows[-1][1]) if cell)
    if len(rows) < 3 or not _TOTAL.fullmatch(word):
        return False
    above = [cells[i].casefold() for _, cells in rows[:-1]]
    is_category = len(set(above)) <= len(above) / 2 and all(rows[-1][1]) and "total" not in word
    return word not in above and not is_category


def _body(rows: list[Line], source: str) -> tuple[list[Line], list[str]]:
    """The rows of the table itself, all of one width, without the titles and comments around it."""
    if not rows:
        raise ValueError(f"{source} is empty. Give it one row per example.")

    def filled(cells: list[str]) -> int:
        return len(cells) - cells.count("")

    width = max(Counter(len(cells) for _, cells in rows).items(), key=lambda item: item[::-1])[0]
    if width > MAX_COLUMNS:
        raise ValueError(
            f"{source} has {width:,} columns, and the limit is {MAX_COLUMNS:,}. Keep fewer."
        )
    usual = max(
        filled(cells) for _, cells in rows[:_SAMPLE] if len(cells) == width or len(rows) > _SAMPLE
    )
    body: list[Line] = []
    skipped = []
    for number, cells in rows:
        if len(cells) == width and body and (cells[0][:1] != "#" or filled(cells) > 1):
            body.append((number, cells))
            continue
        words = not any(map(is_number, cells[1:])) or not is_number(cells[0])
        lone = filled(cells) == 1 < usual and not any(map(is_number, cells))
        sparse = (
            filled(cells) <= usual / 2
            and words
            and (len(cells) != width or filled(cells) == 2 < usual / 2)
        )
        if (cells[0].startswith("#") and (lone or len(cells) != width)) or (
            not body and (lone or sparse)
        ):
            skipped.append(number)
        elif not any(cells[width:]) and len(cells) >= width:
            body.append((number, cells[:width]))
        elif not body and len(cells) == width - 1 and not any(map(is_number, cells)):
            ends_empty = not any(other[-1] for _, other in rows[1:_SAMPLE] if len(other) == width)
            # R writes no name above its row numbers.
            body.append((number, [*cells, ""] if ends_empty else ["", *cells]))
        else:
            raise ValueError(
                f"{source}, line {number}: this row has {counted(len(cells), 'cell')}, but the "
                f"others have {width}. Mend the row or remove it."
            )
    if not body:
        raise ValueError(f"{source} holds no table. Give it one row per example.")
    listed = ", ".join(map(str, skipped[:10])) + ", …" * (len(skipped) > 10)
    return body, [f"Skipped as a title or comment: line {listed}."] * bool(skipped)


def _has_header(rows: list[list[str]]) -> bool:
    """Each column votes on whether its first cell is unlike the rest."""
    first, votes = rows[0], 0
    if len(rows) == 1:
        return (
            not any(map(is_number, first))
            and len(set(first)) == len(first) > 2
            and min(map(len, first)) > 1
        )
    if len(first) > 2 and [cell for cell in first if cell] == [
        str(i) for i in range(len(first) - first.count(""))
    ]:
        return True  # as pandas numbers unnamed columns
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
