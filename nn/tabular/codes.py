"""How one column becomes numbers for a network. Each code is fitted on the training rows alone."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

import numpy as np

from nn.data.arrays import Array
from nn.data.tables import DataTable
from nn.tabular.survey import labels_of


@dataclass
class Numbers:
    """(x − centre) / spread or, with knots, a ramp from 0 to 1 between each knot and the next."""

    column: str
    fill: float  # for gaps: the median
    centre: float
    spread: float
    knots: list[float]

    def __post_init__(self) -> None:
        if not np.isfinite([self.fill, self.centre, 1 / self.spread, *self.knots]).all():
            raise ValueError(f"the code for {self.column} is not finite")

    @classmethod
    def fit(cls, table: DataTable, i: int, rows: Array, ramps: int = 0, unit: bool = False) -> Self:
        """`unit` scales to between 0 and 1, and not by the mean and standard deviation."""
        x = table.numbers(i)[rows]
        x = x[~np.isnan(x)] if not np.isnan(x).all() else np.zeros(1)
        centre, spread = (x.min(), np.ptp(x)) if unit else (x.mean(), x.std())
        knots = np.quantile(x, np.linspace(0, 1, ramps + 1)).tolist() if ramps else []
        return cls(
            table.names[i],
            float(np.median(x)),
            float(centre),
            float(spread) if np.ptp(x) else 1.0,
            knots,
        )

    @property
    def width(self) -> int:
        return max(1, len(self.knots) - 1)

    def encode(self, table: DataTable, i: int, rows: Array) -> Array:
        x = np.nan_to_num(table.numbers(i)[rows, None], nan=self.fill)
        if not self.knots:
            return np.asarray((x - self.centre) / self.spread)
        low, rise = np.array(self.knots[:-1]), np.diff(self.knots)
        return np.where(rise > 0, np.clip((x - low) / np.where(rise > 0, rise, 1), 0, 1), x > low)


@dataclass
class Categories:
    """`labels` are sorted, with "?" for a gap, and `names` are how the file spells them."""

    column: str
    labels: list[str]
    names: list[str]
    code: str

    def __post_init__(self) -> None:
        if len(self.labels) != len(self.names) or not all(
            isinstance(x, str) for x in self.labels + self.names
        ):
            raise ValueError(f"the categories of {self.column} do not match their names")

    @classmethod
    def fit(cls, table: DataTable, i: int, rows: Array, code: str) -> Self:
        labels, cells = labels_of(table, i), table.columns[i]
        names: dict[str, str] = {}
        for (label, cell), _ in Counter(
            (labels[row], cells[row]) for row in rows.tolist()
        ).most_common():
            names.setdefault(label, " ".join(cell.split()))
        order = sorted(names, key=lambda label: (len(label) if label.isdecimal() else 0, label))
        return cls(table.names[i], order, [names[label] for label in order], code)

    @property
    def _patterns(self) -> Array:
        """A row of inputs for each label."""
        k = len(self.labels)
        if self.code == "binary":
            return np.arange(k)[:, None] >> np.arange(max(1, (k - 1).bit_length()))[::-1] & 1
        if self.code == "level":  # evenly from 0 to 1, with a gap halfway
            known = [label for label in self.labels if label != "?"]
            return np.array(
                [
                    [known.index(x) / max(1, len(known) - 1) if x in known else 0.5]
                    for x in self.labels
                ]
            )
        return np.eye(k)

    @property
    def width(self) -> int:
        return int(self._patterns.shape[1])

    def places(self, table: DataTable, i: int, rows: Array) -> Array:
        """Each row's place among the labels, or −1 for a gap where training had none."""
        place = {"?": -1} | {label: k for k, label in enumerate(self.labels)}
        found = np.array([place.get(label, -2) for label in labels_of(table, i)])[rows]
        if (found == -2).any():
            cell = table.columns[i][rows[np.argmax(found == -2)]]
            raise ValueError(
                f"{table.where(i, cell)}: {cell!r} was never seen in training. Use one of "
                f"{', '.join(self.names[:20])}, or leave the cell empty, or train again with such "
                "rows."
            )
        return found

    def encode(self, table: DataTable, i: int, rows: Array) -> Array:
        patterns = self._patterns
        return np.vstack([patterns, patterns.mean(0)])[self.places(table, i, rows)]
