"""The built-in sets, as tables like any other."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from nn.arrays import Array
from nn.data.files import cell_text
from nn.data.tables import DataTable, read_table

_POINTS = 400
_Set = tuple[Sequence[str], Array, Sequence[Any]]  # the columns' names, the inputs, the targets


def _plane(shape: Callable[[Array, Array], tuple[Array, Array]], noise: float) -> _Set:
    """Two classes in the plane. `shape` places a point by its class and by t, from 0 to 1."""
    rng, label = np.random.default_rng(0), np.arange(_POINTS) % 2
    points = np.column_stack(shape(label, rng.random(_POINTS))) + rng.normal(0, noise, (_POINTS, 2))
    return ["x1", "x2", "class"], points.round(3), label.tolist()


def _polar(radius: Array, turns: Array) -> tuple[Array, Array]:
    return radius * np.cos(2 * np.pi * turns), radius * np.sin(2 * np.pi * turns)


def _moons(label: Array, t: Array) -> tuple[Array, Array]:
    x, y = _polar(1 - 2 * label, t / 2)
    return x + label, y + label / 2


def _from_scikit_learn(name: str, **options: bool) -> _Set:
    from sklearn import datasets

    found = getattr(datasets, f"load_{name}")(**options)
    if "target_names" in found:
        return (
            [*found.feature_names, "class"],
            found.data,
            found.target_names[found.target].tolist(),
        )
    return [*found.feature_names, "progression"], found.data, found.target.tolist()


SETS: dict[str, Callable[[], _Set]] = {
    "xor": lambda: _plane(lambda label, t: (t.round(), abs(t.round() - label)), 0.12),
    "moons": lambda: _plane(_moons, 0.15),
    "circles": lambda: _plane(lambda label, t: _polar(1 - label / 2, t), 0.09),
    "spirals": lambda: _plane(lambda label, t: _polar(0.15 + t, 1.25 * t + label / 2), 0.035),
    "iris": lambda: _from_scikit_learn("iris"),
    "wine": lambda: _from_scikit_learn("wine"),
    "digits": lambda: _from_scikit_learn("digits"),
    "diabetes": lambda: _from_scikit_learn("diabetes", scaled=False),
}


def open_table(source: Any, header: bool | None = None, decimal: str | None = None) -> DataTable:
    """A file, a data frame, or the name of a built-in set. A file of that name comes first."""
    if not isinstance(source, str) or Path(source).is_file():
        return read_table(source, header=header, decimal=decimal)
    if source.lower() not in SETS:
        raise ValueError(
            f"There is no file {source}. Check the path, or name a built-in set: {', '.join(SETS)}."
        )
    names, X, y = SETS[source.lower()]()
    columns: list[Sequence[str]] = [list(map(cell_text, column)) for column in (*X.T.tolist(), y)]
    note = f"Read the built-in set {source}: {len(X):,} rows of {len(names)} columns."
    return DataTable(source, list(names), columns, list(range(1, len(X) + 1)), True, ".", [note])
