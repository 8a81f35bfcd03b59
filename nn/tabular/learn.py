"""`learn`: from a table to a trained network, with its training and test error."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from autograd.support.notation import counted, listed, short
from autograd.support.text_table import ShownAsTable, Table
from autograd.support.writing import PathLike, write_whole
from nn.data.arrays import Array
from nn.data.builtin import open_table
from nn.data.tables import DataTable
from nn.layers import MLP
from nn.losses import LOSSES
from nn.tabular.encoding import Encoding
from nn.tabular.predictor import Predictor
from nn.tabular.recipe import Recipe, recipe_from
from nn.tabular.split import split
from nn.tabular.survey import Survey, survey
from nn.training.fit import History, default_epochs, fit

DEFAULT_UPDATES = 4000
DECAYS = (0.1, 1, 10)  # each over the number of rows, since more rows need less restraint
MOST_ROWS_FOR_TRIALS = 2000


class Examples(NamedTuple):
    X: Array
    Y: Array


@dataclass(repr=False)
class Result(ShownAsTable):
    """An error is the share of rows classed wrongly, or for regression the root mean square."""

    model: Predictor
    history: History
    recipe: Recipe
    seed: int  # of the restart that was kept
    rows: int
    train: Examples
    test: Examples | None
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
        outputs = self.model.outputs(examples.X, self.history.engine)  # it is loaded already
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
                [f"RMS error of {c.column}", *map(short, e)]
                for c, e in zip(encoding.targets, errors, strict=True)
            ]
        network, decay = self.model.network, self.recipe.weight_decay
        activations = ", ".join(dict.fromkeys(str(layer.activation) for layer in network.layers))
        training = (
            f"Trained {'-'.join(map(str, network.sizes))} ({activations}) on {encoding.loss} with "
            f"{self.recipe.optimizer}"
            + f" and a weight decay of {short(decay or 0, 2)}" * bool(decay)
            + f", for {counted(len(self.history), 'epoch')}"
            + ", which reached the threshold" * (self.history.stopped == "threshold")
            + f"; the best of {self.recipe.restarts} restarts" * (self.recipe.restarts > 1)
        )
        return Table(["", *self.errors], rows, "\n".join([*self.notes, f"{training}.\n"]))

    def replay(self, on_epoch: Callable[[MLP, History], object]) -> None:
        """Run the same training again, and call `on_epoch` with the network as it learns."""
        _train(self.model.encoding, self.recipe, self.seed, self.train, None, on_epoch)

    def save_report(self, path: PathLike) -> Path:
        """The summary and every picture that applies, as one page that needs no network."""
        from nn.tabular.report import page

        return write_whole(path, page(self))


def learn(source: Any, *, test: Any = None, curves: bool = True, **options: Any) -> Result:
    """Train on a file, a data frame or a built-in set. `options` are the fields of `Recipe`.

    `test` is another table to test on, in place of held-out rows. Without `curves`, the test
    rows' loss is not followed from epoch to epoch, which is quicker.

    >>> learn("xor", hidden=8).test_error
    0.0
    """
    recipe = recipe_from(options)
    if isinstance(test, float):
        raise TypeError(f"test is another table. To hold out a share, write test_share={test}.")
    table = open_table(source, recipe.header, recipe.decimal)
    found = survey(table, recipe)
    rows, held_out = split(table, found, recipe.test_share if test is None else 0, recipe.seed)
    encoding = Encoding.fit(table, found, rows, recipe)
    notes = [*table.notes, *found.notes, *_describe(table, found, encoding)]
    train = Examples(encoding.X(table, rows), encoding.Y(table, rows))
    other = table
    if test is not None:
        other = encoding.open(test, recipe.decimal)
        held_out = np.flatnonzero(np.isfinite(encoding.Y(other, np.arange(len(other)))).all(1))
        lacking = len(other) - len(held_out)
        notes += other.notes + [f"Left out {counted(lacking, 'test row')} with no target."] * bool(
            lacking
        )
    testing = (
        Examples(encoding.X(other, held_out), encoding.Y(other, held_out))
        if len(held_out)
        else None
    )
    notes += ["No rows are held out, so there is no test error."] * (testing is None)

    if recipe.weight_decay is None:
        recipe = replace(recipe, weight_decay=_weight_decay(encoding, recipe, train))

    def attempt(seed: int) -> Result:
        network, history = _train(encoding, recipe, seed, train, testing if curves else None)
        return Result(
            Predictor(network, encoding), history, recipe, seed, len(table), train, testing, notes
        )

    seeds = range(recipe.seed * recipe.restarts, (recipe.seed + 1) * recipe.restarts)
    return min(map(attempt, seeds), key=lambda result: (result.train_error, result.history[-1:]))


def _weight_decay(encoding: Encoding, recipe: Recipe, train: Examples) -> float:
    """The one that does best on a quarter of the training rows, when trained on the others."""
    rows = len(train.X)
    # Whoever sets the rate is following a recipe of their own.
    if recipe.lr is not None or recipe.epochs == 0:
        return 0.0
    if not 20 <= rows <= MOST_ROWS_FOR_TRIALS:
        return DECAYS[0] / max(rows, 100)
    spare = np.random.default_rng(recipe.seed).permutation(rows) % 4 == 0
    own, other = (Examples(train.X[part], train.Y[part]) for part in (~spare, spare))

    def loss(decay: float) -> float:
        trial = replace(recipe, weight_decay=decay, epochs=None, threshold=None)
        return _train(encoding, trial, recipe.seed, own, other)[1].validation[-1]

    return min((decay / rows for decay in DECAYS), key=loss)


def _train(
    encoding: Encoding,
    recipe: Recipe,
    seed: int,
    train: Examples,
    validation: Examples | None,
    on_epoch: Callable[[MLP, History], object] | None = None,
) -> tuple[MLP, History]:
    output, loss = recipe.output_and_loss(bool(encoding.classes))
    sizes = [*recipe.hidden, sum(code.width for code in encoding.targets)]
    network = MLP(train.X.shape[1], sizes, recipe.activation, output, bias=recipe.bias, seed=seed)
    rows = len(train.X)
    size = recipe.batch_size or rows
    epochs = default_epochs(rows, size, DEFAULT_UPDATES) if recipe.epochs is None else recipe.epochs
    history = fit(
        network,
        *train,
        loss=LOSSES[loss],
        optimizer=recipe.optimizer_for(network.parameters(), epochs * ceil(rows / size)),
        batch_size=size,
        epochs=epochs,
        seed=seed,
        threshold=recipe.threshold,
        validation=validation,
        reduction=recipe.reduction,
        on_epoch=on_epoch and (lambda history: on_epoch(network, history)),
    )
    return network, history


def _describe(table: DataTable, found: Survey, encoding: Encoding) -> list[str]:
    targets, classes = " and ".join(map(table.title, found.targets)), encoding.classes
    kind = f"{len(classes)} classes ({listed(classes, 12)})" if classes else "regression"
    parts = [
        counted(len(c), f"{name} column")
        for name, c in (("number", found.numbers), ("category", found.categories))
        if c
    ]
    return [
        f"Target: {targets}, {kind}.",
        f"Inputs: {sum(code.width for code in encoding.inputs)}, from {' and '.join(parts)}.",
        *encoding.gaps(table, found.rows),
    ]
