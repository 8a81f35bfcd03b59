"""The built-in sets, as tables like any other."""

from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from nn.data.arrays import Array
from nn.data.layout import Header
from nn.data.lines import cell_text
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


def _shipped(file: str, **options: Any) -> Array:
    """A data file of scikit-learn's. Importing its loaders would take longer than training does."""
    package = find_spec("sklearn")
    assert package and package.origin
    return np.loadtxt(Path(package.origin).parent / "datasets" / "data" / file, **options)


def _classes(file: str, columns: list[str], classes: Sequence[str], skiprows: int = 1) -> _Set:
    rows = _shipped(file, delimiter=",", skiprows=skiprows)
    return [*columns, "class"], rows[:, :-1], [classes[int(k)] for k in rows[:, -1]]


def _diabetes() -> _Set:
    columns = ["age", "sex", "bmi", "bp", *(f"s{i}" for i in range(1, 7)), "progression"]
    target = _shipped("diabetes_target.csv.gz").tolist()
    return columns, _shipped("diabetes_data_raw.csv.gz"), target


_IRIS = [f"{part} {side}" for part in ("sepal", "petal") for side in ("length", "width")]
_WINE = [
    "alcohol", "malic acid", "ash", "alkalinity", "magnesium", "phenols", "flavanoids",
    "other phenols", "proanthocyanins", "colour", "hue", "od280/od315", "proline",
]  # fmt: skip
_PIXELS = [f"pixel {row} {column}" for row in range(1, 9) for column in range(1, 9)]

SETS: dict[str, Callable[[], _Set]] = {
    "xor": lambda: _plane(lambda label, t: (t.round(), abs(t.round() - label)), 0.12),
    "moons": lambda: _plane(_moons, 0.15),
    "circles": lambda: _plane(lambda label, t: _polar(1 - label / 2, t), 0.09),
    "spirals": lambda: _plane(lambda label, t: _polar(0.15 + t, 1.25 * t + label / 2), 0.035),
    "iris": lambda: _classes("iris.csv", _IRIS, ["setosa", "versicolor", "virginica"]),
    "wine": lambda: _classes("wine_data.csv", _WINE, ["cultivar 1", "cultivar 2", "cultivar 3"]),
    "digits": lambda: _classes("digits.csv.gz", _PIXELS, "0123456789", skiprows=0),
    "diabetes": _diabetes,
}


def open_table(source: Any, header: Header = None, decimal: str | None = None) -> DataTable:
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
