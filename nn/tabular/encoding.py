"""How a whole table becomes a network's inputs and targets."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from autograd.support.notation import counted, listed
from nn.data.arrays import Array
from nn.data.builtin import open_table
from nn.data.cells import folded, is_gap, is_number
from nn.data.layout import is_numbered
from nn.data.options import Expected
from nn.data.tables import DataTable
from nn.losses import LOSSES
from nn.tabular.codes import RARE, Categories, Code, Numbers
from nn.tabular.recipe import Recipe
from nn.tabular.spellings import label
from nn.tabular.survey import Survey

MAX_CELLS = 250_000_000  # rows times inputs: 2 GB of floats


# ---- Finding a model's columns in another table: by name, or by position where there is no header


class Matching:
    def __init__(
        self, columns: list[str], has_header: bool, inputs: list[Code], targets: list[Code]
    ) -> None:
        self._columns, self._has_header, self._inputs = columns, has_header, inputs
        self.names = [code.column for code in inputs]
        counts = Counter(map(folded, columns))
        self._twins = {name for name in columns if counts[folded(name)] > 1}  # such as m and M

        # Where the columns are, by a table's width: it may lack the targets or unused ones.
        self.layouts: dict[int, dict[str, int]] = {}
        every, given, wanted = set(columns), set(self.names), {code.column for code in targets}
        for present in (every, every - wanted, given | wanted, given):
            names = [name for name in columns if name in present]
            self.layouts.setdefault(len(present), {name: i for i, name in enumerate(names)})

    def place(self, table: DataTable, name: str) -> int:
        if self._has_header and table.has_header:
            place = table.named(name)
            if place is None or (name in self._twins and table.names[place] != name):
                raise ValueError(
                    f"{table.source} has no column {name}, which the model needs. Add it."
                )
            return place
        layout = self.layouts.get(len(table.names), {})
        if any(layout.get(own, 0) < table.unnamed for own in self.names):  # an index came first
            rest = self.layouts.get(len(table.names) - table.unnamed, {})
            layout = {own: i + table.unnamed for own, i in rest.items()}
        if name not in layout:
            raise ValueError(
                f"{table.source} has {len(table.names)} columns, but the model was trained on "
                f"{len(self._columns)}, and needs column {name}. Give the same columns in the "
                "same order."
            )
        return layout[name]

    def is_example(self, cells: Sequence[str]) -> bool:
        return len(cells) in self.layouts and all(self._fitting(cells))

    def is_header(self, rows: Sequence[Sequence[str]]) -> bool | None:
        """Whether the first row has the columns' names, or is no such data. None is a doubt."""
        first = rows[0]
        if self._has_header and set(map(folded, self.names)) <= set(map(folded, first)):
            return True
        if len(rows) > 5 and is_numbered(rows) and not self._has_header:
            return None if first[0] else True
        fitting = self._fitting(first)
        is_indexed = not first[0] and all(first[1:]) and not any(map(is_number, first))
        is_unlike = 2 * (sum(fitting) - is_indexed) < len(fitting) - is_indexed and len(rows) > 1
        if self._has_header or not is_unlike or len(first) not in self.layouts:
            return is_unlike and self._has_header
        misfits = (code for code, fits in zip(self._inputs, fitting, strict=True) if not fits)
        return None if all(isinstance(code, Categories) for code in misfits) else True

    def _fitting(self, cells: Sequence[str]) -> list[bool]:
        """For each input, whether its cell is like those that it was trained on."""
        if len(cells) not in self.layouts:
            return list(map(is_number, cells))
        layout = self.layouts[len(cells)]
        return [_fits(cells[layout[code.column]], code) for code in self._inputs]


def _fits(cell: str, code: Code) -> bool:
    is_known = isinstance(code, Categories) and label(cell, code.exact) in code.labels
    return is_known or is_gap(cell) or is_number(cell)


@dataclass
class Encoding:
    columns: list[str]  # of the training table, in order
    has_header: bool
    inputs: list[Code]
    targets: list[Code]
    loss: str
    decimal: str | None = None
    whitening: list[list[float]] | None = None
    text_encoding: str | None = None  # of the training file, if it was named
    sheet: str | None = None  # of the training workbook, if it was named

    @classmethod
    def fit(cls, table: DataTable, found: Survey, rows: Array, recipe: Recipe) -> Self:
        output, loss = recipe.output_and_loss(found.classifies)
        ramps = list(recipe.ramps or [0])
        if len(ramps) == 1:
            ramps *= len(found.numbers)
        if len(ramps) != len(found.numbers):
            raise ValueError(
                f"There are {len(found.numbers)} number columns but {len(ramps)} ramp counts. "
                "Give one, or one for each."
            )
        codes: dict[int, Code] = {
            i: Categories.fit(table, i, rows, recipe.categories, found) for i in found.categories
        }
        codes |= {
            i: Numbers.fit(table, i, rows, n) for i, n in zip(found.numbers, ramps, strict=True)
        }
        targets = [
            Categories.fit(table, i, rows, "one-hot", found)
            if found.classifies
            else Numbers.fit(table, i, rows, unit=output != "linear")
            for i in found.targets
        ]
        encoding = cls(
            table.names,
            table.has_header,
            [codes[i] for i in sorted(codes)],
            targets,
            loss,
            table.mark,
            text_encoding=recipe.encoding,
            sheet=None if recipe.sheet is None else str(recipe.sheet),
        )
        if recipe.whiten:  # about 0 and not about the mean, which a network without biases needs
            X = encoding.X(table, rows)
            sizes, axes = np.linalg.eigh(X.T @ X / len(X))
            encoding.whitening = (
                axes / np.sqrt(np.maximum(sizes, 0) + 1e-6 * (sizes.max() or 1))
            ).tolist()
        return encoding

    @property
    def classes(self) -> list[str] | None:
        return self.targets[0].names if isinstance(self.targets[0], Categories) else None

    @property
    def widths(self) -> tuple[int, int]:
        """The network's inputs and outputs."""
        return sum(c.width for c in self.inputs), sum(c.width for c in self.targets)

    def title(self, code: Code) -> str:
        return code.column if self.has_header else f"column {code.column}"

    def input_scales(self) -> list[tuple[str, float, float]]:
        """For each input x, a title, and the centre and spread that make it centre + spread·x."""
        if self.whitening:  # every input then draws on every column
            return [(f"whitened mix {k + 1}", 0, 1) for k in range(self.widths[0])]
        return [
            (self.title(code) + part, code.centre, code.spread)
            if isinstance(code, Numbers) and not code.knots
            else (self.title(code) + part, 0, 1)
            for code in self.inputs
            for part in code.parts()
        ]

    def X(self, table: DataTable, rows: Array) -> Array:
        if len(rows) * self.widths[0] > MAX_CELLS:
            raise ValueError(
                f"Rows times inputs is over {MAX_CELLS:,}, the limit. Use fewer rows, or binary "
                "categories."
            )
        X = np.hstack(
            [code.encode(table, self.place(table, code), rows) for code in self.inputs], dtype=float
        )
        return X if self.whitening is None else X @ np.array(self.whitening)

    def Y(self, table: DataTable, rows: Array) -> Array:
        """Class numbers, or scaled quantities. NaN marks a row that has no target."""
        if isinstance(code := self.targets[0], Categories):
            i = self.place(table, code)
            if unseen := code.unseen(table, i, rows):
                raise ValueError(
                    f"{table.where(i, unseen[0])}: the class {unseen[0]!r} was never seen in "
                    f"training. Use one of {listed(code.names, 20)}, or train again with such rows."
                )
            places = code.places(table, i, rows)
            return np.where(places < 0, np.nan, places)[:, None]
        codes = (code for code in self.targets if isinstance(code, Numbers))
        raw = np.column_stack([code.read(table, self.place(table, code))[rows] for code in codes])
        return np.asarray((raw - self._scales[0]) / self._scales[1])

    def unscaled(self, Y: Array) -> Array:
        return np.asarray(Y * self._scales[1] + self._scales[0])

    @property
    def _scales(self) -> Array:
        return np.array(
            [(code.centre, code.spread) for code in self.targets if isinstance(code, Numbers)]
        ).T

    def place(self, table: DataTable, code: Code) -> int:
        return self._matching.place(table, code.column)

    @cached_property
    def _matching(self) -> Matching:
        return Matching(self.columns, self.has_header, self.inputs, self.targets)

    def gaps(self, table: DataTable, rows: Array) -> list[str]:
        """A note on the gaps that are filled in these rows, if there are any."""
        places = (self.place(table, code) for code in self.inputs if isinstance(code, Numbers))
        count = sum(int(np.isnan(table.numbers(i)[rows]).sum()) for i in places)
        return [f"Filled {counted(count, 'gap')} with the training rows' median."] if count else []

    def unseen(self, table: DataTable, rows: Array) -> list[str]:
        """A note on each column in which these rows have categories that the network has not."""
        notes = []
        for code in (code for code in self.inputs if isinstance(code, Categories)):
            i = self.place(table, code)
            if cells := code.unseen(table, i, rows):
                if RARE in code.labels:
                    what = "unseen or rare in training, so they share the input for rare ones"
                else:
                    what = "unseen in training, so they count as an even mix of those seen"
                examples = listed(list(dict.fromkeys(cells)), 4)
                rows_with = f"{counted(len(cells), 'row')} ({examples})"
                notes.append(f"{self.title(code)} has categories in {rows_with} that were {what}.")
        return notes

    def open(self, source: Any, *, every_row: bool = True, **options: Any) -> DataTable:
        """Another table for this model. The options are those of `read_table`."""
        matching = self._matching
        expected = Expected(
            matching.names,
            matching.layouts,
            {own for code in self.inputs if isinstance(code, Categories) for own in code.labels},
            matching.is_header,
            matching.is_example,
            self.decimal,
            self.text_encoding,
            self.sheet,
            every_row,
        )
        return open_table(source, expected, **options)

    def to_json(self) -> dict[str, Any]:
        """The optional keys are left out where they say nothing."""
        unsaid: list[tuple[str, object]] = [(key, False) for key in ("exact", "symbols", "percent")]
        unsaid += [("text_encoding", None), ("sheet", None)]
        return asdict(self, dict_factory=lambda pairs: dict(p for p in pairs if p not in unsaid))

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        codes: dict[str, Any] = {
            part: [(Categories if "labels" in code else Numbers)(**code) for code in saved[part]]
            for part in ("inputs", "targets")
        }
        encoding = cls(**saved | codes)
        width, whitening = encoding.widths[0], encoding.whitening
        square = whitening is None or np.array(whitening, float).shape == (width, width)
        if not (
            square
            and encoding.loss in LOSSES
            and isinstance(encoding.text_encoding, str | None)
            and isinstance(encoding.sheet, str | None)
            and encoding.decimal in (None, ".", ",")
            and {c.column for c in encoding.inputs + encoding.targets} <= set(encoding.columns)
        ):
            raise ValueError("its encoding does not hold together")
        return encoding
