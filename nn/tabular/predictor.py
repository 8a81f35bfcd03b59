"""A trained network with the encoding of its table: what a model file holds."""

import warnings
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, Self

import numpy as np

from autograd import Value
from autograd.explain.example import Example
from autograd.support.notation import listed, pretty, short
from autograd.support.text_table import Table
from autograd.support.writing import PathLike
from nn import checkpoint
from nn.data.arrays import Array
from nn.data.tables import DataTable
from nn.layers import MLP
from nn.losses import LOSSES
from nn.tabular.codes import RARE, Categories, Code
from nn.tabular.encoding import Encoding
from nn.training.choice_of_loss import for_labels


class Predictions(dict[str, list[Any]]):
    notes: list[str]  # how the table was read, and what in it was missing or new


@dataclass
class Predictor:
    network: MLP
    encoding: Encoding

    def save(self, path: PathLike) -> Path:
        return checkpoint.save(path, self.network, self.encoding.to_json())

    @classmethod
    def load(cls, path: PathLike) -> Self:
        network, saved = checkpoint.load(path, MLP)
        if saved is None:
            raise ValueError(
                f"{path} holds a bare network, with no encoding for a table. Open it with "
                "MLP.load, or train on a table and save that model."
            )
        try:
            encoding = Encoding.from_json(saved)
            if encoding.widths != (network.sizes[0], network.sizes[-1]):
                raise ValueError("its encoding does not fit its network")
        except (ValueError, TypeError, LookupError, ArithmeticError) as error:
            raise checkpoint.damaged(path, error) from None
        return cls(network, encoding)

    def outputs(self, X: Array, engine: str = "auto") -> Array:
        return self.network.predict(X, engine=engine).reshape(len(X), -1)

    def predict(self, source: Any, **options: Any) -> Predictions:
        """Columns with one entry per row: the class and each one's probability, or the targets.

        The options are those of `read_table`.
        """
        table = self.encoding.open(source, **options)
        rows = np.arange(len(table))
        found = Predictions(self._columns(self.outputs(self.encoding.X(table, rows))))
        unseen = self.encoding.unseen(table, rows)
        found.notes = table.notes + self.encoding.gaps(table, rows) + unseen
        for note in unseen:
            warnings.warn(note, stacklevel=2)
        return found

    def _columns(self, outputs: Array) -> dict[str, list[Any]]:
        names = list(map(self.encoding.title, self.encoding.targets))
        if (classes := self.encoding.classes) is None:
            return dict(zip(names, self.encoding.unscaled(outputs).T.tolist(), strict=True))
        if self.network.layers[-1].activation in ("softmax", "sigmoid"):
            shares = np.maximum(outputs, 1e-300)
        else:
            shares = np.exp(outputs - outputs.max(1, keepdims=True))
        probabilities = (shares / shares.sum(1, keepdims=True)).T.tolist()
        predicted = {names[0]: [classes[k] for k in outputs.argmax(1)]}
        return predicted | {f"p({name})": p for name, p in zip(classes, probabilities, strict=True)}

    def key(self, source: Any, row: int = 1) -> Table:
        """Which of the network's inputs and outputs stand for which cells of a row."""
        table, rows = self._with_row(source, row), []
        for letter, codes in (("x", self.encoding.inputs), ("ŷ", self.encoding.targets)):
            numbers = count(1)
            for code in codes:
                names = [pretty(f"{letter}[{next(numbers)}]") for _ in range(code.width)]
                if isinstance(code, Categories) and code.code == "one-hot":
                    shown = ["rare" if name == RARE else name or "a gap" for name in code.names]
                    names = [f"{a} ({b})" for a, b in zip(names, shown, strict=True)]
                cell = self._cell(table, code, row)
                rows.append([self.encoding.title(code), cell, listed(names, 6)])
        scaled = "whitened" if self.encoding.whitening else "scaled"
        return Table(["column", f"row {row}", "in the network"], rows, "", f"Numbers are {scaled}.")

    def loss_on(self, source: Any, row: int = 1) -> Value:
        """The graph of the loss on one row of a table, counted from 1, to draw or step through."""
        table, rows = self._with_row(source, row), np.array([row - 1])
        X, y = self.encoding.X(table, rows), self.encoding.Y(table, rows)[0].tolist()
        if np.isnan(y).any():
            raise ValueError(f"Row {row} has no target, so it has no loss. Choose another.")
        outputs = self.network(self._example(table, row, X, y).values(X[0].tolist()))
        loss = LOSSES[self.encoding.loss]
        return for_labels(loss)(outputs, y[0]) if self.encoding.classes else loss(outputs, y)

    def _example(self, table: DataTable, row: int, X: Array, y: list[float]) -> Example:
        """The row in the table's own terms."""
        encoding, title = self.encoding, f"{Path(table.source).name}, row {row}"
        cells = [self._cell(table, c, row) or "a gap" for c in encoding.inputs for _ in c.parts()]
        shown = map(short, X[0].tolist()) if encoding.whitening else cells
        inputs = list(zip((name for name, *_ in encoding.input_scales()), shown, strict=True))
        found = self._columns(self.outputs(X, "eager"))
        if classes := encoding.classes:
            predicted = next(iter(found.values()))[0]
            return Example(title, inputs, classes, classes[int(y[0])], predicted)
        truth = ", ".join(self._cell(table, code, row) for code in encoding.targets)
        predicted = ", ".join(short(column[0], 4) for column in found.values())
        return Example(title, inputs, [f"{name}, scaled" for name in found], truth, predicted)

    def _with_row(self, source: Any, row: int) -> DataTable:
        table = self.encoding.open(source)
        if not 1 <= row <= len(table):
            raise ValueError(f"{table.source} has rows 1 to {len(table)}, but no row {row}.")
        return table

    def _cell(self, table: DataTable, code: Code, row: int) -> str:
        return table.data[self.encoding.place(table, code)].cells[row - 1]
