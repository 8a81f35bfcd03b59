"""The network that a page's fields describe, on the tape, ready to take any weights."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from math import sqrt
from typing import NamedTuple

import numpy as np

from autograd.tape.replay import Outputs
from autograd.value import Value
from nn.data.arrays import Array
from nn.data.builtin import arrays
from nn.layers import MLP
from nn.losses import Loss, binary_cross_entropy, hinge, squared_error
from nn.optim import SGD, AdaGrad, Adam, Optimizer, RMSprop
from nn.training.eager import Task
from nn.training.taped import TapeTrainer

SETS = ("circles", "xor", "moons", "spirals", "wave")
TRAINING_ROWS = 250  # the first of a set's 400; the rest are the test rows
GAUGED_ROWS = 25  # the first of those, over which gradients are sized


class Objective(NamedTuple):
    """A loss, with the output and the two classes' targets that go with it."""

    loss: Loss
    output: str
    targets: tuple[float, float] | None = None


FOR_CLASSES = {
    "cross-entropy": Objective(binary_cross_entropy, "sigmoid", (0, 1)),
    "squared error": Objective(squared_error, "sigmoid", (0, 1)),
    "hinge": Objective(hinge, "linear", (-1, 1)),
}
FOR_CURVES = {"squared error": Objective(squared_error, "linear")}

OPTIMISERS: dict[str, Callable[..., Optimizer]] = {
    "SGD": SGD,
    "momentum": lambda parameters, **options: SGD(parameters, momentum=0.9, **options),
    "AdaGrad": AdaGrad,
    "RMSprop": RMSprop,
    "Adam": Adam,
}

data_set = cache(arrays)


def objectives(data: str) -> dict[str, Objective]:
    return FOR_CURVES if data_set(data)[0].shape[1] == 1 else FOR_CLASSES


@dataclass(frozen=True)
class Design:
    """The settings that need a new recording when they change."""

    data: str
    hidden: tuple[int, ...]
    activation: str
    loss: str
    optimiser: str
    weight_decay: float
    batch: int
    seed: int


class LiveNetwork:
    def __init__(self, design: Design) -> None:
        self.design, self.objective = design, objectives(design.data)[design.loss]
        self.X, y = data_set(design.data)
        targets = self.objective.targets
        self.Y: Array = (np.where(y, targets[1], targets[0]) if targets else y)[:, None] * 1.0
        self.model = MLP(
            self.X.shape[1],
            [*design.hidden, 1],
            design.activation,
            self.objective.output,
            seed=design.seed,
        )
        self.parameters = self.model.parameters()
        self.first_weights = self.weights
        self.optimizer = OPTIMISERS[design.optimiser](
            self.parameters, weight_decay=design.weight_decay
        )
        self.trainer = self._trainer(self.optimizer, design.batch)
        # AdaGrad at a rate of 0 moves nothing, and adds up the square of each gradient.
        self._gauge = self._trainer(AdaGrad(self.parameters, lr=0), batch=1)
        self.every_neuron = Outputs(self._every_neuron, self.X.shape[1])
        self.first_loss = self.losses()[0]

    @property
    def weights(self) -> list[float]:
        return [parameter.data for parameter in self.parameters]

    def loss_of(self, x: list[float], y: list[float]) -> Value:
        return self.objective.loss(self.model(x), y[0])

    def losses(self) -> list[float]:
        """The mean loss on the training rows, and on the test rows."""
        parts = slice(TRAINING_ROWS), slice(TRAINING_ROWS, None)
        return [self.trainer.mean_loss(self.X[rows], self.Y[rows]) for rows in parts]

    def gradient_sizes(self) -> list[float]:
        """For each layer, the root mean square of the length of one point's gradient.

        The gradient of the mean loss would not do: its points cancel, and hide how it fades.
        """
        gauge, optimizer = self._gauge, self._gauge.task.optimizer
        optimizer.memory = np.zeros(optimizer.memory.shape)
        gauge.refresh()
        gauge.train(np.arange(GAUGED_ROWS))
        gauge.publish()
        ends = np.cumsum([len(layer.parameters()) for layer in self.model.layers])
        return [sqrt(s.sum() / GAUGED_ROWS) for s in np.split(optimizer.memory[0], ends[:-1])]

    def _trainer(self, optimizer: Optimizer, batch: int) -> TapeTrainer:
        X, Y, loss = self.X[:TRAINING_ROWS], self.Y[:TRAINING_ROWS], self.objective.loss
        task = Task(self.model, loss, self.loss_of, optimizer, X, Y, batch, mean=True, is_own=True)
        return TapeTrainer(task)

    def _every_neuron(self, *x: Value) -> list[Value]:
        layers = [list(x)]
        for layer in self.model.layers:
            layers.append(layer(layers[-1]))
        return [output for outputs in layers[1:] for output in outputs]


recorded = lru_cache(maxsize=8)(LiveNetwork)
