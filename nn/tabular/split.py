"""Choosing the rows to hold out."""

import numpy as np

from nn.data.arrays import Array
from nn.data.tables import DataTable
from nn.tabular.spellings import labels_of
from nn.tabular.survey import Survey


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
