"""Deciding what each column of a table is for, and saying so."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from math import isnan

import numpy as np

from autograd.support.notation import counted, listed
from nn.data.arrays import Array
from nn.data.cells import category, is_date, is_measure, reading
from nn.data.tables import DataTable
from nn.tabular.recipe import Recipe

MAX_CATEGORIES = 1000
FEW = 20  # distinct whole numbers in a target that still mean classes
_IDENTIFIER = re.compile(r"(?i:(.*[ _.#-])?id|index|row|no\.?|nr\.?|#|unnamed.*)|.*[a-z]I[dD]")


@dataclass
class Survey:
    targets: list[int]
    classifies: bool
    rows: Array  # those that have a target
    numbers: list[int] = field(default_factory=list)
    categories: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def labels_of(table: DataTable, i: int) -> list[str]:
    """Column i as categories, with one spelling for each: 1.0 is 1, and "Setosa " is "setosa"."""
    spelled = {}
    for cell in table.distinct[i]:
        number = reading(cell)
        spelled[cell] = (
            category(cell)
            if number is None or not re.fullmatch(r"[-+0-9.,]+", cell)
            else f"{number:.15g}"
        )
    return [spelled[cell] for cell in table.columns[i]]


def columns_named(table: DataTable, names: tuple[str | int, ...]) -> list[int]:
    """Their places. One name may also be a list, as in Y1,Y2."""
    parts = [p for n in map(str, names) for p in ([n] if n in table.names else n.split(","))]
    return list(dict.fromkeys(map(table.index, parts)))


def survey(table: DataTable, recipe: Recipe) -> Survey:
    targets, ignored, kept, forced = (
        columns_named(table, tuple(names))
        for names in (recipe.target, recipe.ignore, recipe.keep, recipe.categorical)
    )
    if len(table.names) == 1:
        raise ValueError(
            f"{table.source} has only one column. Give the inputs and the target a column each, "
            "parted by commas, semicolons or tabs."
        )
    found = _survey_targets(table, targets or [len(table.names) - 1], recipe.task, forced)
    others = [i for i in range(len(table.names)) if i not in found.targets and i not in ignored]
    for i in others:
        reason = _useless(table, i, alone=len(others) == 1)
        if reason and i not in kept + forced:
            found.notes.append(f"Left out {table.title(i)}: {reason}.")
        elif i not in forced and _is_numeric(table, i, found.notes):
            found.numbers.append(i)
        else:
            _require_few(table, i, "Leave it out with --ignore.")
            found.categories.append(i)
    for i in found.categories + found.targets * found.classifies:
        found.notes += _merged_spellings(table, i)
    if not found.numbers + found.categories:
        raise ValueError(
            f"{table.source} has no column to learn from besides the target. Name "
            f"a column with --keep. {' '.join(found.notes)}"
        )
    return found


def _merged_spellings(table: DataTable, i: int) -> list[str]:
    spellings = defaultdict[str, list[str]](list)
    for cell in table.distinct[i]:
        spellings[category(cell)].append(cell)
    merged = [" = ".join(c) for label, c in spellings.items() if len(c) > 1 and label != "?"]
    return [f"Took as one in {table.title(i)}: {listed(merged, 4)}."] * bool(merged)


def _survey_targets(
    table: DataTable, targets: list[int], task: str | None, forced: list[int]
) -> Survey:
    first, notes = targets[0], list[str]()
    titles = " and ".join(map(table.title, targets))
    if len(targets) > 1 and task == "classification":
        raise ValueError("Classification takes one target column. Name just one.")
    if task is None and len(targets) == 1:
        is_numeric = first not in forced and _is_numeric(table, first, notes)
        values = {x for x in table.readings(first).values() if x is not None and not isnan(x)}
        few = len(values) <= max(2, min(FEW, len(table) / 3)) and all(x % 1 == 0 for x in values)
        task = "classification" if few or not is_numeric else "regression"
        if few and is_numeric and len(values) > 2:
            notes.append(
                f"Took the numbers in {titles} for classes. For a quantity, use --task regression."
            )
    if task == "classification":
        _require_few(table, first, "Name the column of classes with --target.", MAX_CATEGORIES // 5)
        labels = np.array(labels_of(table, first))
        known = labels != "?"
        if len(set(labels[known])) < 2:
            raise ValueError(
                f"{titles} has fewer than two classes. Name another column with --target."
            )
    else:
        known = np.isfinite([table.numbers(i) for i in targets]).all(0)
    if not known.any():
        raise ValueError(f"No row has a value in {titles}. Name another column with --target.")
    if gaps := [table.lines[row] for row in np.flatnonzero(~known)]:
        lines = listed(gaps, 8)
        notes.append(f"Left out {counted(len(gaps), 'row')} with no {titles}: line {lines}.")
    return Survey(targets, task == "classification", np.flatnonzero(known), notes=notes)


def _is_numeric(table: DataTable, i: int, notes: list[str]) -> bool:
    """Whether the column holds numbers. A few words among many numbers are an error."""
    readings, counts = table.readings(i), table.distinct[i]
    words = [cell for cell, x in readings.items() if x is None]
    numbers = [cell for cell, x in readings.items() if x is not None and not isnan(x)]
    if words and not numbers and all(map(is_measure, words)):
        notes.append(
            f"Took {table.title(i)} for categories, since {words[0]!r} is no plain number."
        )
    if not words or not numbers:
        return bool(numbers)
    in_words = sum(counts[cell] for cell in words)
    if in_words < sum(counts[cell] for cell in numbers) and (
        len(readings) > FEW // 2 or in_words == 1
    ):
        raise ValueError(
            f"{table.where(i, words[0])}: {words[0]!r} is not a number, unlike most of the column. "
            f"Correct it or leave the cell empty, or pass --categorical {table.names[i]}."
        )
    notes.append(
        f"Took {table.title(i)} for categories, since it has {words[0]!r} among its numbers."
    )
    return False


def _useless(table: DataTable, i: int, alone: bool) -> str:
    """Why a column should be left out, if it should."""
    readings, rows = table.readings(i), len(table)
    words = [cell for cell, x in readings.items() if x is None]
    values = {x for x in readings.values() if x is not None and not isnan(x)}
    if not words and not values:
        return "it is empty"
    if words and all(map(is_date, words[:50])) and len(words) > len(values):
        return "it holds dates"
    named = table.has_header and _IDENTIFIER.fullmatch(table.names[i])
    counts_rows = len(values) == rows > 5 and values in (set(range(rows)), set(range(1, rows + 1)))
    all_different = len(words) > max(len(values), rows / 2) and (
        len(words) > FEW or len(words) == rows > 5
    )
    if all_different and not named and all(map(is_measure, words)):
        return f"{words[0]!r} is no plain number. Write plain numbers to use it"
    if all_different or (named and len(readings) > 0.9 * rows) or (counts_rows and not alone):
        return "it is an identifier"
    return ""


def _require_few(table: DataTable, i: int, fix: str, most: int = MAX_CATEGORIES) -> None:
    count = len(set(map(category, table.distinct[i])))
    if count > most or (most < MAX_CATEGORIES and count > max(FEW, len(table) / 2)):
        raise ValueError(
            f"{table.title(i)} has {count:,} different values, too many to be categories. {fix}"
        )
