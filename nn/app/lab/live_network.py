"""The network that a page's fields describe, on the tape, ready to take any weights."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import ceil, sqrt
from typing import NamedTuple

import numpy as np

from autograd.tape.replay import Outputs
from autograd.value import Value
from nn.app.lab.data_sets import DataSet
from nn.data.arrays import Array
from nn.layers import MLP
from nn.losses import Loss, binary_cross_entropy, cross_entropy, hinge, squared_error
from nn.optim import SGD, AdaGrad, Adam, Optimizer, RMSprop
from nn.training.eager import Task
from nn.training.taped import TapeTrainer

GAUGED_ROWS = 25  # the first training rows, over which gradients are sized


class Objective(NamedTuple):
    """A loss, with the output and the two classes' targets that go with it."""

    loss: Loss
    output: str
    targets: tuple[float, float] | None = None


FOR_TWO_CLASSES = {
    "cross-entropy": Objective(binary_cross_entropy, "sigmoid", (0, 1)),
    "squared error": Objective(squared_error, "sigmoid", (0, 1)),
    "hinge": Objective(hinge, "linear", (-1, 1)),
}
FOR_MORE_CLASSES = {"cross-entropy": Objective(cross_entropy, "softmax")}
FOR_NUMBERS = {"squared error": Objective(squared_error, "linear")}

OPTIMISERS: dict[str, Callable[..., Optimizer]] = {
    "SGD": SGD,
    "momentum": lambda parameters, **options: SGD(parameters, momentum=0.9, **options),
    "AdaGrad": AdaGrad,
    "RMSprop": RMSprop,
    "Adam": Adam,
}


def objectives(data: DataSet) -> dict[str, Objective]:
    return {0: FOR_NUMBERS, 2: FOR_TWO_CLASSES}.get(data.classes, FOR_MORE_CLASSES)


class Progress(NamedTuple):
    """All that training changes."""

    weights: list[float]
    memory: list[float]  # the optimiser's
    updates: int
    seen: int  # rows

    def as_fields(self) -> dict[str, str]:
        return {
            name: ",".join(map(repr, x)) if isinstance(x, list) else str(x)
            for name, x in self._asdict().items()
        }


@dataclass(frozen=True)
class Design:
    """The settings that need a new recording when they change."""

    data: DataSet
    hidden: tuple[int, ...]
    activation: str
    loss: str
    optimiser: str
    weight_decay: float
    l1: float
    batch: int
    seed: int


class LiveNetwork:
    def __init__(self, design: Design) -> None:
        self.design, self.objective = design, objectives(design.data)[design.loss]
        self.data = data = design.data
        self.settings = repr({**vars(design), "data": data.source}).encode()
        self.batch = min(design.batch, len(data.training))
        self.updates_in_epoch = ceil(len(data.training) / self.batch)
        y, targets, width = data.targets, self.objective.targets, data.X.shape[1]
        self.Y: Array = (np.where(y, targets[1], targets[0]) if targets else y)[:, None] * 1.0
        self.model = MLP(
            width,
            [*design.hidden, data.classes if data.classes > 2 else 1],
            design.activation,
            self.objective.output,
            seed=design.seed,
        )
        self.parameters = self.model.parameters()
        self.first_weights = self.weights
        self.optimizer = OPTIMISERS[design.optimiser](
            self.parameters, weight_decay=design.weight_decay, l1=design.l1
        )
        # AdaGrad at a rate of 0 moves nothing, and adds up the square of each gradient.
        self._gauge = self._trainer(AdaGrad(self.parameters, lr=0), batch=1)
        self.every_neuron = Outputs(self._every_neuron, width)
        self._loss = Outputs(lambda *row: self.loss_of([*row[:-1]], [row[-1]]), width + 1)

    @cached_property
    def trainer(self) -> TapeTrainer:
        """It is made only when training starts, so that a new design is quick to show."""
        return self._trainer(self.optimizer, self.batch)

    @property
    def weights(self) -> list[float]:
        return [parameter.data for parameter in self.parameters]

    def loss_of(self, x: list[float], y: list[float]) -> Value:
        return self.objective.loss(self.model(x), y[0])

    def progress(self, seen: int) -> Progress:
        memory = self.optimizer.memory.ravel().tolist()
        return Progress(self.weights, memory, self.optimizer.updates, seen)

    def each_loss(self) -> Array:
        """The loss at every point."""
        return self._loss(np.hstack([self.data.X, self.Y]))[:, 0]

    def gradient_sizes(self) -> list[float]:
        """For each layer, the root mean square of the length of one point's gradient.

        The gradient of the mean loss would not do: its points cancel, and hide how it fades.
        """
        gauge, optimizer = self._gauge, self._gauge.task.optimizer
        optimizer.memory = np.zeros(optimizer.memory.shape)
        gauge.refresh()
        rows = min(GAUGED_ROWS, len(self.data.training))
        gauge.train(np.arange(rows))
        gauge.publish()
        ends = np.cumsum([len(layer.parameters()) for layer in self.model.layers])
        return [sqrt(s.sum() / rows) for s in np.split(optimizer.memory[0], ends[:-1])]

    def _trainer(self, optimizer: Optimizer, batch: int) -> TapeTrainer:
        rows = self.data.training
        X, Y, loss = self.data.X[rows], self.Y[rows], self.objective.loss
        task = Task(self.model, loss, self.loss_of, optimizer, X, Y, batch, mean=True, is_own=True)
        return TapeTrainer(task)

    def _every_neuron(self, *x: Value) -> list[Value]:
        layers = [list(x)]
        for layer in self.model.layers:
            layers.append(layer(layers[-1]))
        return [output for outputs in layers[1:] for output in outputs]


recorded = lru_cache(maxsize=8)(LiveNetwork)
