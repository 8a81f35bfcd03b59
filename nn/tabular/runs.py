"""One run of training on a table that is already encoded."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import ceil
from typing import NamedTuple

import numpy as np

from nn.data.arrays import Array
from nn.layers import MLP
from nn.losses import LOSSES
from nn.tabular.encoding import Encoding
from nn.tabular.predictor import Predictor
from nn.tabular.recipe import Recipe
from nn.training.fit import History, default_epochs, fit

DEFAULT_UPDATES = 4000
DECAYS = (0.1, 1, 10)  # each over the number of rows, since more rows need less restraint
MOST_ROWS_FOR_TRIALS = 2000


class Examples(NamedTuple):
    X: Array
    Y: Array


@dataclass(repr=False)
class Run:
    model: Predictor
    history: History
    recipe: Recipe
    seed: int  # of the restart that was kept
    train: Examples
    test: Examples | None

    def replay(self, on_epoch: Callable[[MLP, History], object]) -> None:
        """Run the same training again, and call `on_epoch` with the network as it learns."""
        run(self.model.encoding, self.recipe, self.seed, self.train, None, on_epoch)


def new_network(encoding: Encoding, recipe: Recipe, seed: int) -> MLP:
    output, _ = recipe.output_and_loss(bool(encoding.classes))
    inputs, outputs = encoding.widths
    sizes = [*recipe.hidden, outputs]
    return MLP(inputs, sizes, recipe.activation, output, bias=recipe.bias, seed=seed)


def run(
    encoding: Encoding,
    recipe: Recipe,
    seed: int,
    train: Examples,
    validation: Examples | None,
    on_epoch: Callable[[MLP, History], object] | None = None,
) -> tuple[MLP, History]:
    network = new_network(encoding, recipe, seed)
    rows = len(train.X)
    size = recipe.batch_size or rows
    epochs = default_epochs(rows, size, DEFAULT_UPDATES) if recipe.epochs is None else recipe.epochs
    history = fit(
        network,
        *train,
        loss=LOSSES[encoding.loss],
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


def best_weight_decay(encoding: Encoding, recipe: Recipe, train: Examples) -> float:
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
        return run(encoding, trial, recipe.seed, own, other)[1].validation[-1]

    return min((decay / rows for decay in DECAYS), key=loss)
