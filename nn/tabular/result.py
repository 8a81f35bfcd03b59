"""What `learn` gives back: a run, with its errors and its summary."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from autograd.support.notation import counted, short
from autograd.support.text_table import ShownAsTable, Table
from autograd.support.writing import PathLike, write_whole
from nn.data.arrays import Array
from nn.tabular.runs import Examples, Run


@dataclass(repr=False)
class Result(ShownAsTable, Run):
    """An error is the share of rows classed wrongly, or for regression the root mean square."""

    rows: int
    notes: list[str]

    def __post_init__(self) -> None:
        self.errors = {
            name: self._errors(part)
            for name, part in (("training", self.train), ("test", self.test))
            if part
        }
        overall = {name: float(np.sqrt(np.mean(e**2))) for name, e in self.errors.items()}
        self.train_error, self.test_error = overall["training"], overall.get("test")

    def _errors(self, examples: Examples) -> Array:
        """One for each target column."""
        encoding = self.model.encoding
        engine = "tape" if self.history.engine == "tape" else "auto"  # it may be loaded already
        outputs = self.model.outputs(examples.X, engine)
        if encoding.classes:
            return np.array([np.mean(outputs.argmax(1) != examples.Y[:, 0])])
        return np.asarray(
            np.sqrt(np.mean((encoding.unscaled(outputs) - encoding.unscaled(examples.Y)) ** 2, 0))
        )

    def summary(self) -> dict[str, Any]:
        classes = self.model.encoding.classes
        return {
            "task": "classification" if classes else "regression",
            "rows": self.rows,
            "train_rows": len(self.train.X),
            "test_rows": len(self.test.X) if self.test else 0,
            "inputs": self.model.network.sizes[0],
            "classes": classes and len(classes),
            "class_names": classes,
            "targets": [code.column for code in self.model.encoding.targets],
            "layers": self.model.network.sizes,
            "epochs": len(self.history),
            "train_error": self.train_error,
            "test_error": self.test_error,
            "notes": self.notes,
        }

    def table(self) -> Table:
        parts, encoding = [p for p in (self.train, self.test) if p], self.model.encoding
        rows = [["rows", *(f"{len(part.X):,}" for part in parts)]]
        errors = np.array(list(self.errors.values())).T
        if encoding.classes:
            rows.append(
                ["wrong", *(f"{e * len(p.X):,.0f}" for e, p in zip(errors[0], parts, strict=True))]
            )
            rows.append(["error", *(f"{e:.2%}" for e in errors[0])])
        else:
            rows += [
                [f"RMS error of {encoding.title(c)}", *map(short, e)]
                for c, e in zip(encoding.targets, errors, strict=True)
            ]
        above = "\n".join([*self.notes, self._how_trained(), ""])
        return Table(["", *self.errors], rows, above)

    def _how_trained(self) -> str:
        network, recipe = self.model.network, self.recipe
        activations = ", ".join(dict.fromkeys(str(layer.activation) for layer in network.layers))
        text = f"Trained {'-'.join(map(str, network.sizes))} ({activations})"
        text += f" on {self.model.encoding.loss} with {recipe.optimizer}"
        if recipe.weight_decay:
            text += f" and a weight decay of {short(recipe.weight_decay, 2)}"
        text += f", for {counted(len(self.history), 'epoch')}"
        if self.history.stopped == "threshold":
            text += ", which reached the threshold"
        if recipe.restarts > 1:
            text += f"; the best of {recipe.restarts} restarts"
        return f"{text}."

    def save_report(self, path: PathLike) -> Path:
        """The summary and every picture that applies, as one page that needs no network."""
        from nn.tabular.report import page  # matplotlib is slow to load

        return write_whole(path, page(self, self._repr_html_()))
