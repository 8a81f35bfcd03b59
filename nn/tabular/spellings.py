"""Which cells of a column name the same category: yes and Yes do, but AA and Aa may not."""

import re
from collections import defaultdict
from itertools import combinations, groupby, starmap

import numpy as np

from autograd.support.notation import listed
from nn.data.arrays import Array
from nn.data.cells import GAPS, Column, folded, is_number, reading, tidy
from nn.data.options import Option, OptionError
from nn.data.tables import DataTable

GAP = "?"
_SHORT_WORDS = {"no", "ok", "on", "up", "ja", "si", "sí", "sì", "da", "да", "mr", "ms", "dr"}
_PAIRS = [
    set(pair.split()) for pair in ("y n", "m f", "t f", "yes no", "male female", "true false")
]


def label(cell: str, exact: bool) -> str:
    """The category that a cell stands for. Model files hold these, so they must not change."""
    if exact:
        return tidy(cell) or GAP
    if cell in GAPS:
        return GAP
    number = reading(cell) if re.fullmatch("[-+0-9.,]+", cell) else None
    return folded(cell) if number is None else f"{number:.15g}"


def labels_of(column: Column, exact: bool) -> tuple[list[str], Array]:
    """The sorted categories, and each row's place among them."""
    own = [label(cell, exact) for cell in column.distinct]
    places = {name: k for k, name in enumerate(sorted(set(own)))}
    return list(places), np.array([places[name] for name in own])[column.codes]


def merged_spellings(table: DataTable, i: int, trusted: bool) -> list[str]:
    """A note on what is merged. Unless `trusted`, a difference that may matter is an error."""
    groups = _groups(table.data[i])
    merged = [cells for cells in groups.values() if len(cells) > 1]
    if not trusted and groups.keys() not in _PAIRS:
        counts = table.data[i].counts
        for cells in merged:
            # A slip is rare. Two spellings that are both common may be meant: Polish and polish.
            often = max(5, sum(counts[cell] for cell in cells) / 10)
            common = {tidy(c).rstrip(".") for c in cells if counts[c] >= often and not is_number(c)}
            if len(common) > 1 or not all(_surely_same(cells[0], other) for other in cells[1:]):
                raise OptionError(
                    f"{table.where(i, cells[1])}: {listed(cells, 4)} may be one category or "
                    "several. Pass",
                    Option("exact", table.names[i], "to keep them apart"),
                    Option("merge", table.names[i]),
                )
    if not merged:
        return []
    return [f"Took as one in {table.title(i)}: {listed([' = '.join(c) for c in merged], 4)}."]


def has_symbols(column: Column) -> bool:
    """Whether it has a label such as Co, whose case may have a meaning, and never in two cases."""
    groups = _groups(column)
    if groups.keys() in _PAIRS:
        return False
    met = (pair for cells in groups.values() for pair in combinations(cells, 2))
    possible = ((x, other) for x, *_ in groups.values() for other in (x.lower(), x.upper()))
    return all(starmap(is_spelling_of, met)) and not all(starmap(is_spelling_of, possible))


def is_spelling_of(name: str, cell: str) -> bool:
    """For two cells with one label: whether they differ in no more than the case of a word."""
    return is_number(name) or name in GAPS or _surely_same(name, cell)


def _groups(column: Column) -> dict[str, list[str]]:
    """The spellings of each category."""
    groups = defaultdict[str, list[str]](list)
    for cell in column.distinct:
        groups[label(cell, exact=False)].append(cell)
    groups.pop(GAP, None)
    return groups


def _surely_same(a: str, b: str) -> bool:
    if is_number(a):  # 1 is 1.0, but 01 may be a code and 1.10 a version
        return len({re.sub(r"^\+|[.,]0*$", "", cell) for cell in (a, b)}) == 1
    first, second = (tidy(cell).rstrip(".").split() for cell in (a, b))
    different = [(x, y) for x, y in zip(first, second, strict=False) if x != y]
    return not different or any(_is_word(x) and _is_word(y) for x, y in different)


def _is_word(text: str) -> bool:
    """As against a symbol, whose case has a meaning: Co, mPa, or the genotype AaBb."""
    letters = "".join(filter(str.isalpha, text))
    if all(len(list(run)) > 1 for _, run in groupby(letters.casefold())):
        return False
    is_regular = letters in (letters.lower(), letters.upper(), letters.capitalize())
    return len(letters) >= (3 if is_regular else 5) or letters.casefold() in _SHORT_WORDS


def require_real_gaps(table: DataTable, i: int) -> None:
    """A row with no class is left out, so be sure that NA is not North America."""
    counts = table.data[i].counts
    classes = [cell for cell in counts if cell not in GAPS]
    if all(map(is_number, classes)):
        return
    are_codes = 2 * sum(len(cell) == 2 and cell.isupper() for cell in classes) > len(classes)
    are_capitals = all(map(str.isupper, classes)) and any(len(cell) > 1 for cell in classes)
    words = ("NA", "na", "null", "Null") if are_capitals else ("na", "null", "Null")
    for cell, count in counts.items():
        is_common = count > max(2, len(table) / 10)
        if (cell in words and is_common) or (cell == "NA" and are_codes):
            raise OptionError(
                f"{table.where(i, cell)}: {cell} may be a class or a gap. Pass",
                Option("exact", table.names[i], "to make it a class"),
                Option("merge", table.names[i], "to leave its rows out"),
            )
