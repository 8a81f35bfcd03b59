"""Choosing the rows to hold out."""

import numpy as np

from nn.data.arrays import Array
from nn.data.tables import DataTable
from nn.tabular.survey import Survey, labels_of


def split(table: DataTable, found: Survey, share: float, seed: int) -> tuple[Array, Array]:
    """Training and test rows, with each class in proportion and every category seen in training."""
    rng = np.random.default_rng(seed)
    rows = rng.permutation(found.rows)
    if found.classifies:
        rows = rows[np.argsort(np.array(labels_of(table, found.targets[0]))[rows], kind="stable")]
    # Every so many rows, from a random start, so that a small class gets its turn too.
    held = np.diff(np.floor(np.arange(len(rows) + 1) * share + rng.random())) > 0
    held &= len(rows) >= 10  # fewer cannot spare any
    for i in found.categories + found.targets * found.classifies:
        labels = np.unique(labels_of(table, i), return_inverse=True)[1][rows]
        for unseen in np.setdiff1d(labels[held], labels[~held]):
            held[np.argmax(labels == unseen)] = False
    return np.sort(rows[~held]), np.sort(rows[held])
