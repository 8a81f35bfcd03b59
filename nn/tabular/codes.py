"""How one column becomes numbers for a network. Each code is fitted on the training rows alone."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

import numpy as np

from autograd.support.notation import short
from nn.data.arrays import Array
from nn.data.cells import is_gap, reading
from nn.data.tables import DataTable
from nn.tabular.spellings import GAP, has_symbols, is_spelling_of, label
from nn.tabular.survey import COMMON, Survey

RARE = "(rare)"  # the category that stands for all those with too few rows
_NO_VALUE, _UNSEEN = -1, -2


@dataclass
class Numbers:
    """(x − centre) / spread or, with knots, a ramp from 0 to 1 between each knot and the next."""

    column: str
    fill: float  # for gaps: the median
    centre: float
    spread: float
    knots: list[float]
    percent: bool = False  # whether the training table wrote 80% for 0.8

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
            "%" in table.data[i].units,
        )

    @property
    def width(self) -> int:
        return max(1, len(self.knots) - 1)

    def parts(self) -> list[str]:
        """What to add to the column's name to tell its inputs apart."""
        return [f" (ramp {k})" for k in range(1, len(self.knots))] or [""]

    def read(self, table: DataTable, i: int) -> Array:
        """Column i, unless it seems to mean 80% by 80 where training did not, or the reverse."""
        x, size = table.numbers(i), abs(self.centre) + self.spread
        sizes = np.nan_to_num(abs(x))
        if not sizes.any():
            return x
        if "%" in table.data[i].units:
            is_doubtful = not self.percent and sizes.max() < size / (10 if size > 1 else 100)
        elif self.percent:
            is_doubtful = sizes.max() > size + 4 * self.spread
        else:  # a workbook holds 80% as a plain 0.8
            are_shares = self.spread < self.centre and size <= 1
            is_doubtful = are_shares and 10 * size < np.median(sizes[sizes > 0]) <= 100
        if is_doubtful:
            cell = table.data[i].cells[int(sizes.argmax())]
            raise ValueError(
                f"{table.where(i, cell)}: is {cell} in the unit that the model knows? A usual "
                f"number in training was {short(self.fill)}, which is {short(100 * self.fill)}%. "
                f"Write the column {'without' if '%' in cell else 'with'} % signs to settle it."
            )
        return x

    def encode(self, table: DataTable, i: int, rows: Array) -> Array:
        x = np.nan_to_num(self.read(table, i)[rows, None], nan=self.fill)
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
    exact: bool = False  # whether every spelling is a category of its own
    symbols: bool = False  # whether CO is new to a model that knows Co. Yes is yes all the same

    def __post_init__(self) -> None:
        if len(self.labels) != len(self.names) or not all(
            isinstance(x, str) for x in self.labels + self.names
        ):
            raise ValueError(f"the categories of {self.column} do not match their names")

    @classmethod
    def fit(cls, table: DataTable, i: int, rows: Array, code: str, found: Survey) -> Self:
        column, exact = table.data[i], i in found.exact
        fewest = COMMON if i in found.pooled else 1  # rows, for an input of its own
        counts = np.bincount(column.codes[rows])
        names, totals = dict[str, str](), Counter[str]()
        for k in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]:
            cell = column.distinct[k]
            names.setdefault(own := label(cell, exact), " ".join(cell.split()))
            totals[own] += counts[k]
        if rare := {own for own in names if totals[own] < fewest and own != GAP}:
            names = {own: name for own, name in names.items() if own not in rare} | {RARE: RARE}
        order = sorted(names, key=_rank)
        symbols = not exact and i not in found.merged and has_symbols(column)
        return cls(table.names[i], order, [names[own] for own in order], code, exact, symbols)

    @property
    def _patterns(self) -> Array:
        """A row of inputs for each label."""
        k = len(self.labels)
        if self.code == "binary":
            return np.arange(k)[:, None] >> np.arange(max(1, (k - 1).bit_length()))[::-1] & 1
        if self.code == "level":  # evenly from 0 to 1, with a gap halfway
            is_known = np.array(self.labels) != GAP
            levels = (is_known.cumsum() - 1) / max(1, is_known.sum() - 1)
            return np.where(is_known, levels, 0.5)[:, None]
        return np.eye(k)

    @property
    def width(self) -> int:
        return len(self.labels) if self.code == "one-hot" else int(self._patterns.shape[1])

    def parts(self) -> list[str]:
        if self.code == "one-hot":
            return [f" (is it {name or 'a gap'}?)" for name in self.names]
        return [f" (bit {k + 1})" for k in range(self.width)] if self.width > 1 else [""]

    def places(self, table: DataTable, i: int, rows: Array) -> Array:
        """Each row's place among the labels. It is negative if training had nothing like it."""
        known = {own: k for k, own in enumerate(self.labels)}

        def place(cell: str) -> int:
            if (k := known.get(label(cell, self.exact))) is None:
                return known.get(GAP, _NO_VALUE) if is_gap(cell) else _UNSEEN
            return _UNSEEN if self.symbols and not is_spelling_of(self.names[k], cell) else k

        found = list(map(place, table.data[i].distinct))
        return np.asarray(np.array(found)[table.data[i].codes[rows]])

    def unseen(self, table: DataTable, i: int, rows: Array) -> list[str]:
        """The cell of each row whose category has no place."""
        return [table.data[i].cells[row] for row in rows[self.places(table, i, rows) == _UNSEEN]]

    def encode(self, table: DataTable, i: int, rows: Array) -> Array:
        """An unseen category counts as a rare one, or else as the mean of them all."""
        patterns = self._patterns
        mean = patterns.mean(0)
        unseen = patterns[self.labels.index(RARE)] if RARE in self.labels else mean
        return np.vstack([patterns, unseen, mean])[self.places(table, i, rows)]


def _rank(own: str) -> tuple[bool, float, str]:
    """Words in the order of the alphabet, and then numbers in the order of their size."""
    number = reading(own)
    return number is not None, number or 0.0, own


Code = Numbers | Categories
