"""Lists, NumPy arrays and data frames, as one kind of table of floats."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def as_rows(data: Any, name: str) -> Array:
    """One row per example. A flat list is one number per example."""
    try:
        given = np.asarray(data)
        if given.dtype.kind in "cmM":
            raise TypeError(f"it holds {given.dtype}")
        rows = np.ascontiguousarray(given, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{name} must be numbers, in rows of equal length ({error}). For a table with text "
            "or gaps, nn.learn does the encoding."
        ) from None
    if given.ndim not in (1, 2) or not rows.size:
        raise ValueError(f"{name} must have one row per example, but its shape is {given.shape}.")
    rows = rows.reshape(len(rows), -1)
    with np.errstate(all="ignore"):
        suspect = not np.isfinite(rows.sum())
    if suspect and len(gaps := np.argwhere(~np.isfinite(rows))):
        i, j = gaps[0]
        raise ValueError(f"{name}[{i}][{j}] is {rows[i, j]}. Fill the gap, or leave that row out.")
    return rows


def as_examples(X: Any, Y: Any) -> tuple[Array, Array]:
    inputs, targets = as_rows(X, "X"), as_rows(Y, "Y")
    if len(inputs) != len(targets):
        raise ValueError(
            f"X has {len(inputs)} rows but Y has {len(targets)}. Give one target per row."
        )
    return inputs, targets
