"""The built-in sets, as tables like any other."""

from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from nn.data.arrays import Array
from nn.data.cells import column_of
from nn.data.options import Expected
from nn.data.sources import read_table, refuse_options
from nn.data.tables import DataTable

_POINTS = 400
_Set = tuple[list[str], Array, Array]  # the columns' names, the inputs, the targets


def _plane(shape: Callable[[Array, Array], tuple[Array, Array]], noise: float) -> _Set:
    """Two classes in the plane. `shape` places a point by its class and by t, from 0 to 1."""
    rng, label = np.random.default_rng(0), np.arange(_POINTS) % 2
    points = np.column_stack(shape(label, rng.random(_POINTS))) + rng.normal(0, noise, (_POINTS, 2))
    return ["x1", "x2", "class"], points.round(3), label


def _polar(radius: Array, turns: Array) -> tuple[Array, Array]:
    return radius * np.cos(2 * np.pi * turns), radius * np.sin(2 * np.pi * turns)


def _moons(label: Array, t: Array) -> tuple[Array, Array]:
    x, y = _polar(1 - 2 * label, t / 2)
    return x + label, y + label / 2


def _wave() -> _Set:
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, _POINTS).round(3)
    y = np.sin(1.5 * np.pi * x) + rng.normal(0, 0.1, _POINTS)
    return ["x", "y"], x[:, None], y.round(3)


def _shipped(name: str, target: type) -> _Set:
    """A file in the folder `sets`, which also holds the credits."""
    lines = (files("nn.data") / "sets" / f"{name}.csv").read_text("utf-8").splitlines()
    names, *rows = (line.split(",") for line in lines)
    X = np.array([row[:-1] for row in rows], float)
    return names, X, np.array([target(row[-1]) for row in rows])


SETS: dict[str, Callable[[], _Set]] = {
    "xor": lambda: _plane(lambda label, t: (t.round(), abs(t.round() - label)), 0.12),
    "moons": lambda: _plane(_moons, 0.15),
    "circles": lambda: _plane(lambda label, t: _polar(1 - label / 2, t), 0.09),
    "spirals": lambda: _plane(lambda label, t: _polar(0.15 + t, 1.25 * t + label / 2), 0.035),
    "wave": _wave,
    "iris": lambda: _shipped("iris", str),
    "wine": lambda: _shipped("wine", str),
    "digits": lambda: _shipped("digits", int),
    "diabetes": lambda: _shipped("diabetes", float),
}


def arrays(name: str) -> tuple[Array, Array]:
    """A built-in set's inputs, with a row for each example, and its targets."""
    _, X, y = SETS[name]()
    return X, y


def open_table(source: Any, expected: Expected | None = None, **options: Any) -> DataTable:
    """What `read_table` takes, or the name of a built-in set. A file of that name comes first."""
    if not isinstance(source, str) or Path(source).is_file():
        return read_table(source, expected=expected, **options)
    if source.lower() not in SETS:
        raise ValueError(
            f"There is no file {source}. Check the path, or name a built-in set: {', '.join(SETS)}."
        )
    refuse_options("a built-in set", **options)
    names, X, y = SETS[source.lower()]()
    columns, lines = list(map(column_of, (*X.T, y))), list(range(1, len(X) + 1))
    note = f"Read the built-in set {source}: {len(X):,} rows of {len(names)} columns."
    return DataTable(source, names, columns, lines, True, ".", notes=[note])
