"""`learn`: from a table to a trained network, with its training and test error."""

from dataclasses import replace
from typing import Any

import numpy as np

from autograd.support.notation import counted, listed
from nn.data.arrays import Array
from nn.data.builtin import open_table
from nn.data.tables import DataTable
from nn.tabular.encoding import Encoding
from nn.tabular.predictor import Predictor
from nn.tabular.recipe import Recipe, recipe_from
from nn.tabular.result import Result
from nn.tabular.runs import Examples, best_weight_decay, run
from nn.tabular.spellings import labels_of
from nn.tabular.survey import Survey, survey


def learn(
    source: Any, *extra: Any, test: Any = None, curves: bool = True, **options: Any
) -> Result:
    """Train on a file, a data frame or a built-in set. `options` are the fields of `Recipe`.

    `test` is another table to test on, in place of held-out rows. Without `curves`, the test
    rows' loss is not followed from epoch to epoch, which is quicker.

    >>> learn("xor", hidden=8).test_error
    0.0
    """
    if extra:
        raise TypeError(
            'learn takes one table that holds the target too: learn(frame, target="y"). For '
            "arrays X and y, write learn(np.column_stack([X, y])), or fit(model, X, y)."
        )
    recipe = recipe_from(options)
    if isinstance(test, float):
        raise TypeError(f"test is another table. To hold out a share, write test_share={test}.")
    table = open_table(source, **recipe.file_options())
    found = survey(table, recipe)
    rows, held_out = split(table, found, recipe.test_share if test is None else 0, recipe.seed)
    encoding = Encoding.fit(table, found, rows, recipe)
    notes = [*table.notes, *found.notes, *_describe(table, found, encoding, recipe)]
    train = _examples(encoding, table, rows)

    other = table if test is None else open_test(encoding, test, recipe)
    if test is not None:
        held_out = np.flatnonzero(np.isfinite(encoding.Y(other, np.arange(len(other)))).all(1))
        notes += other.notes + encoding.unseen(other, held_out)
        if lacking := len(other) - len(held_out):
            notes.append(f"Left out {counted(lacking, 'test row')} with no target.")
    testing = _examples(encoding, other, held_out) if len(held_out) else None
    if testing is None:
        notes.append("No rows are held out, so there is no test error.")
    size = len(table)
    del table, other  # a large table's text is many times the size of its numbers

    if recipe.weight_decay is None:
        recipe = replace(recipe, weight_decay=best_weight_decay(encoding, recipe, train))

    def attempt(seed: int) -> Result:
        network, history = run(encoding, recipe, seed, train, testing if curves else None)
        model = Predictor(network, encoding)
        return Result(model, history, recipe, seed, train, testing, size, notes)

    seeds = range(recipe.seed * recipe.restarts, (recipe.seed + 1) * recipe.restarts)
    return min(map(attempt, seeds), key=lambda result: (result.train_error, result.history[-1:]))


def open_test(encoding: Encoding, source: Any, recipe: Recipe) -> DataTable:
    return encoding.open(source, every_row=False, decimal=recipe.decimal)


def _examples(encoding: Encoding, table: DataTable, rows: Array) -> Examples:
    return Examples(encoding.X(table, rows), encoding.Y(table, rows))


def _describe(table: DataTable, found: Survey, encoding: Encoding, recipe: Recipe) -> list[str]:
    targets, classes = " and ".join(map(table.title, found.targets)), encoding.classes
    kind = f"{len(classes)} classes ({listed(classes, 12)})" if classes else "regression"
    parts = [
        counted(len(c), f"{name} column")
        for name, c in (("number", found.numbers), ("category", found.categories))
        if c
    ]
    notes = [
        f"Target: {targets}, {kind}.",
        f"Inputs: {encoding.widths[0]}, from {' and '.join(parts)}.",
        *encoding.gaps(table, found.rows),
    ]
    if recipe.ramps and not found.numbers:
        notes.append("No input is a number, so there are no ramps.")
    if recipe.categories != Recipe.categories and not found.categories:
        notes.append(f"No input is a category, so none gets the {recipe.categories} code.")
    return notes


# ---- Choosing the rows to hold out


def split(table: DataTable, found: Survey, share: float, seed: int) -> tuple[Array, Array]:
    """Training and test rows, with each class in proportion and none missing from training."""
    rng, target = np.random.default_rng(seed), found.targets[0]
    rows, classes = rng.permutation(found.rows), np.zeros(len(table), int)
    if found.classifies:
        _, classes = labels_of(table.data[target], target in found.exact)
        rows = rows[np.argsort(classes[rows], kind="stable")]
    # Every so many rows, from a random start, so that a small class gets its turn too.
    held = np.diff(np.floor(np.arange(len(rows) + 1) * share + rng.random())) > 0
    held &= len(rows) >= 10  # fewer cannot spare any
    for unseen in np.setdiff1d(classes[rows[held]], classes[rows[~held]]):
        held[np.argmax(classes[rows] == unseen)] = False
    return np.sort(rows[~held]), np.sort(rows[held])
