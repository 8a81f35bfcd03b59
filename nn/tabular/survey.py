"""Deciding what each column of a table is for, and saying so."""

import re
from dataclasses import dataclass, field
from itertools import combinations, islice

import numpy as np

from autograd.support.notation import counted, listed
from nn.data.arrays import Array
from nn.data.cells import is_date, is_measure
from nn.data.options import Advice, Option, OptionError
from nn.data.tables import DataTable
from nn.tabular.recipe import COLUMN_OPTIONS, Columns, Recipe
from nn.tabular.spellings import GAP, labels_of, merged_spellings, require_real_gaps

MAX_CATEGORIES, MAX_CLASSES = 1000, 200
FEW = 20  # distinct values that a column may have and still be plainly one of categories
COMMON = 5  # rows that earn a value its own input, in a column whose values hardly repeat
YEARS = range(1500, 2200)  # they number the rows too, but are inputs

_IDENTIFIER = re.compile(
    r"(?i:(.*[ _.#-])?id|(s|sr|sl|serial|row)[ _.]*(no|nr)\.?|row ?(id|names?|number)?"
    r"|idx|index|#|unnamed.*)|[Nn][or]\.?|.*[a-z]I[dD]|\.\.\.1"
)
# These name an identifier only if the column does count the rows: NO may be a gas.
_COUNTER = re.compile(
    r"(?i)(.*[ _.#-])?(no|nr|num|number|index|#)\.?|.*id|nº|n°|(serial|obs|observation|record"
    r"|entry|item|line|case|sample|specimen|trial|run|subject|participant|respondent"
    r"|patient|person|student|pupil|customer|employee|user|player|instance|example)s?"
)
_DATE = re.compile(r"(.*[ _.-])?(?i:date|datum|fecha|datetime|timestamp)([ _.-].*)?|.*[a-z]Date")
_TARGET = Option("target")
_AT_ODDS = [
    *({"ignore", other} for other in ("target", "keep", "categorical", "exact", "merge")),
    {"exact", "merge"},
    {"target", "keep"},
]


@dataclass
class Survey:
    targets: list[int]
    exact: list[int]  # columns in which every spelling is a category of its own
    merged: list[int]  # and those in which none is
    classifies: bool = False
    rows: Array = field(default_factory=lambda: np.arange(0))  # those that have a target
    numbers: list[int] = field(default_factory=list)
    categories: list[int] = field(default_factory=list)
    pooled: list[int] = field(default_factory=list)  # whose rare values share one input
    notes: list[str] = field(default_factory=list)


def survey(table: DataTable, recipe: Recipe) -> Survey:
    if len(table.names) == 1:
        raise ValueError(
            f"{table.source} has only one column. Give the inputs and the target a column each, "
            "parted by commas, semicolons or tabs."
        )
    named = _named_by_options(table, recipe)
    found = Survey(named["target"], named["exact"], named["merge"])
    forced, kept = named["categorical"] + named["exact"], named["keep"]
    _survey_targets(table, found, recipe.task, forced)
    others = [i for i in range(len(table.names)) if i not in found.targets + named["ignore"]]
    for i in others:
        if i not in kept + forced and (reason := _useless(table, i, alone=len(others) == 1)):
            found.notes.append(f"Left out {table.title(i)}: {reason}.")
        elif i not in forced and _is_numeric(table, i, found.notes):
            found.numbers.append(i)
        else:
            _add_categories(table, i, found, may_pool=i not in kept)
    if not found.numbers + found.categories:
        problem = [f"{table.source} has no column to learn from besides the target.", *found.notes]
        raise OptionError(f"{' '.join(problem)} Name a column with", Option("keep"))

    few = (i for i in found.numbers if len(_values(table, i)) <= FEW)
    padded = [i for i in few if table.data[i].has_leading_zeros()]  # 1 and 01 may be two codes
    for i in padded + found.categories + (found.targets if found.classifies else []):
        if i not in found.exact + found.pooled:
            found.notes += merged_spellings(table, i, trusted=i in found.merged)
    if found.classifies and found.targets[0] not in found.exact + found.merged:
        require_real_gaps(table, found.targets[0])
    _find_rows(table, found)
    return found


def _named_by_options(table: DataTable, recipe: Recipe) -> dict[str, list[int]]:
    named = {option: _places(table, getattr(recipe, option)) for option in COLUMN_OPTIONS}
    named["target"] = named["target"] or [len(table.names) - 1]
    for a, b in combinations(COLUMN_OPTIONS, 2):
        if {a, b} in _AT_ODDS and (both := set(named[a]) & set(named[b])):
            title = table.title(min(both))
            if a == "target" and not recipe.target:
                raise OptionError(f"{title} is the target, being last. Name another with", _TARGET)
            raise OptionError(f"Two options name {title}. Leave out", Option(a), Option(b))
    return named


def _places(table: DataTable, names: Columns) -> list[int]:
    """One name may also be a list, as in Y1,Y2."""
    parts = [p for n in map(str, names) for p in ([n] if n in table.names else n.split(","))]
    return list(dict.fromkeys(map(table.index, parts)))


def _survey_targets(table: DataTable, found: Survey, task: str | None, forced: list[int]) -> None:
    first, *more = found.targets
    if set(found.targets) & set(forced):
        if task == "regression":
            raise OptionError("Categories cannot be a quantity. Leave out", Option("task"))
        task = "classification"
    if more and task == "classification":
        raise ValueError("Classification takes one target column. Name just one.")
    if task is not None or more:
        found.classifies = task == "classification"
    elif not _is_numeric(table, first, found.notes):
        found.classifies = True
    else:
        values = _values(table, first)
        found.classifies = len(values) <= max(2, min(FEW, len(table) / 3)) and not any(values % 1)
        if found.classifies and len(values) > 2:
            note = f"Took the numbers in {table.title(first)} for classes. For a quantity, use"
            found.notes.append(Advice(note, Option("task", "regression")))
    count = len(_counts(table, first, first in found.exact)) if found.classifies else 0
    if count > min(MAX_CLASSES, max(FEW, len(table) / 2)):
        raise _too_many(table, first, count, "Name the column of classes with", _TARGET)


def _find_rows(table: DataTable, found: Survey) -> None:
    first, titles = found.targets[0], " and ".join(map(table.title, found.targets))
    if found.classifies:
        labels, places = labels_of(table.data[first], first in found.exact)
        known = (np.array(labels) != GAP)[places]
        if len(set(labels) - {GAP}) < 2:
            raise OptionError(f"{titles} has fewer than two classes. Name another with", _TARGET)
    else:
        known = np.isfinite([table.numbers(i) for i in found.targets]).all(0)
    if not known.any():
        raise OptionError(f"No row has a value in {titles}. Name another column with", _TARGET)
    if gaps := [table.lines[row] for row in np.flatnonzero(~known)]:
        lines = listed(gaps, 8)
        found.notes.append(f"Left out {counted(len(gaps), 'row')} with no {titles}: line {lines}.")
    found.rows = np.flatnonzero(known)


def _add_categories(table: DataTable, i: int, found: Survey, may_pool: bool) -> None:
    counts = _counts(table, i, i in found.exact)
    if may_pool and _hardly_repeats(counts) and not _tells_nothing(table, counts):
        found.pooled.append(i)
        found.notes.append(
            f"The values of {table.title(i)} hardly repeat, so those in under {COMMON} training "
            "rows share one input."
        )
        counts = counts[counts >= COMMON]
    if len(counts) > MAX_CATEGORIES:
        raise _too_many(table, i, len(counts), "Leave it out with", Option("ignore"))
    found.categories.append(i)


def _is_numeric(table: DataTable, i: int, notes: list[str]) -> bool:
    """Whether the column holds numbers. A few words among many numbers are an error."""
    numbers, words = table.contents(i)
    in_numbers, in_words = int(np.isfinite(numbers).sum()), sum(words.values())
    if not words:
        return not np.isnan(numbers).all()
    word, title = next(iter(words)), table.title(i)
    if not in_numbers:
        if all(map(is_measure, words)):
            notes.append(f"Took {title} for categories, since {word!r} is no plain number.")
        return False
    values = _values(table, i)
    codes = sum(cell != cell.lower() and not is_measure(cell) for cell in words)  # as PC 17599
    are_codes = codes >= 3 and in_words >= in_numbers / 10 and not any(values % 1)
    is_a_slip = in_words == 1 or len(values) + len(words) > FEW // 2
    if in_words < in_numbers and is_a_slip and not are_codes:
        raise OptionError(
            f"{table.where(i, word)}: {word!r} is not a number, unlike most of the column. Correct "
            "it or leave the cell empty, or pass",
            Option("categorical", table.names[i]),
        )
    notes.append(f"Took {title} for categories, since it has {word!r} among its numbers.")
    return False


def _useless(table: DataTable, i: int, alone: bool) -> str:
    """Why nothing can be learned from a column, if that is so."""
    words, values, name = table.contents(i).words, _values(table, i), table.names[i]
    if not words and not len(values):
        return "it is empty"
    if i < table.unnamed:  # where pandas writes its index, and R its row names
        return "it has no name, so it labels the rows"
    if len(words) > len(values) and all(map(is_date, islice(words, 50))):
        return "it holds dates"
    if _DATE.fullmatch(name) and len(values) and values[0] > 10_000:  # 45292, 20240101 or seconds
        return "it holds dates"
    all_differ = len(words) + len(values) > 0.9 * len(table)
    if _IDENTIFIER.fullmatch(name) and all_differ and not any(values % 1):
        return "it is an identifier"
    if words and not _is_numeric(table, i, []):
        counts = _counts(table, i, exact=False)
        if all(map(is_measure, words)) and _hardly_repeats(counts):
            return f"{next(iter(words))!r} is no plain number. Write plain numbers to use it"
        if _hardly_repeats(counts) and _tells_nothing(table, counts):
            return "it is an identifier"
    if alone or len(values) < 6 or any(values % 1):
        return ""
    if _numbers_the_rows(values, len(table)):
        has_no_name = name in (str(i + 1), f"column {i + 1}")
        if _COUNTER.fullmatch(name) or (has_no_name and values[0] in (0, 1)):
            return "it is an identifier"
        if values[0] in YEARS and values[-1] in YEARS:
            return ""
    elif not (_IDENTIFIER.fullmatch(name) and len(values) > FEW):
        return ""
    raise OptionError(
        f"{table.source}: {table.title(i)} runs from {values[0]:g} to {values[-1]:g}, so it may "
        "be an input or only a row number. Pass",
        Option("keep", name, "to use it"),
        Option("ignore", name),
    )


def _values(table: DataTable, i: int) -> Array:
    """The distinct numbers, in order."""
    numbers = table.contents(i).numbers
    return np.unique(numbers[np.isfinite(numbers)])


def _counts(table: DataTable, i: int, exact: bool) -> Array:
    """How many rows each category has, gaps aside."""
    labels, places = labels_of(table.data[i], exact)
    return np.bincount(places).compress([own != GAP for own in labels])


def _numbers_the_rows(values: Array, rows: int) -> bool:
    """Whether no number repeats, though they lie so close that measurements would.

    Dropping, sampling and sorting the rows leave that true. Among n whole numbers drawn from a
    range of n²/10, five pairs would be equal. Even steps such as 5, 10, 15 are a planned input.
    """
    is_close = len(values) == rows and np.ptp(values) < max(rows, rows**2 / 10)
    return bool(is_close and np.diff(values).min() == 1)


def _hardly_repeats(counts: Array) -> bool:
    return len(counts) > max(FEW, counts.sum() / 2) or len(counts) == counts.sum() > 5


def _tells_nothing(table: DataTable, counts: Array) -> bool:
    """Whether no value is common, and neither is a gap."""
    return bool(max(counts.max(), len(table) - counts.sum()) < COMMON)


def _too_many(table: DataTable, i: int, count: int, fix: str, option: Option) -> OptionError:
    problem = f"{table.title(i)} has {count:,} different values, too many to be categories."
    return OptionError(f"{problem} {fix}", option)
