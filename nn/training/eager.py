"""Training and prediction on the ordinary engine: a new graph for every example."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf, isfinite
from typing import Any

import numpy as np

from autograd import UndefinedError, Value, ops, topological_order
from autograd.derivatives import as_list
from autograd.support.faults import first_fault, has_gradient
from autograd.value import data_of
from nn.data.arrays import Array
from nn.optim import Optimizer
from nn.support.updates import diverged

Model = Callable[[Any], Any]

GRAPH_ROWS = 16  # examples in one graph, so that memory does not grow with the batch


@dataclass
class Task:
    """What `fit` was asked to do."""

    model: Model
    loss: Callable[[Any, Any], Any] | None
    example_loss: Callable[[list[Any], list[Any]], Any]  # of one row of X and one of Y
    optimizer: Optimizer
    X: Array
    Y: Array
    batch_size: int
    mean: bool  # or else the sum over the batch
    is_own: bool = False  # whether the model, loss and optimiser are all the library's, unmodified


class EagerTrainer:
    engine = "eager"

    def __init__(self, task: Task) -> None:
        self.task = task
        self.rows_at_once = task.batch_size
        self._fruitless: float = 0  # rows with a loss, so long as no weight has had a gradient

    def train(self, rows: Array) -> float:
        """One update from this batch of rows. Returns the sum of their losses."""
        task, total = self.task, 0.0
        task.optimizer.zero_grad()
        for start in range(0, len(rows), GRAPH_ROWS):
            part = rows[start : start + GRAPH_ROWS]
            try:
                losses = list(map(task.example_loss, task.X[part].tolist(), task.Y[part].tolist()))
                summed = ops.total(*losses)
                if isinstance(summed, Value):
                    (summed / len(rows) if task.mean else summed).backward()
            except UndefinedError as error:
                raise diverged(task.optimizer, str(error)) from None
            total += data_of(summed)
        self._require_gradients(len(rows) if total else 0)
        for parameter in task.optimizer.parameters:
            parameter.has_grad = True  # a batch whose loss is a constant still counts as an update
        task.optimizer.step()
        return total

    def mean_loss(self, X: Array, Y: Array) -> float:
        losses = (self.task.example_loss(x.tolist(), y.tolist()) for x, y in zip(X, Y, strict=True))
        return sum(numbers(loss)[0] for loss in losses) / len(X)

    def publish(self) -> None:
        """Put the trained weights into the model's `Value`s. Here they are there already."""

    def _require_gradients(self, rows: int) -> None:
        """One batch may well reach no weight. A whole epoch that reaches none can never learn."""
        if any(map(has_gradient, self.task.optimizer.parameters)):
            self._fruitless = -inf
        self._fruitless += rows
        if self._fruitless >= len(self.task.X):
            raise ValueError(
                "No gradient reached any weight in a whole epoch. The model or the loss cuts the "
                "graph, most likely by using .data. Compute with the Values themselves."
            )


def numbers(outputs: Any) -> list[float]:
    """The data of one output or several, which must be finite."""
    nodes = as_list(outputs)
    data = [data_of(node) for node in nodes]
    if not all(map(isfinite, data)):
        raise first_fault(topological_order(*(n for n in nodes if isinstance(n, Value))), data_of)
    return data


def computed_nodes(outputs: list[Any]) -> list[Value]:
    """The outputs that are `Value`s, and the nodes behind them, without the many leaves."""
    nodes = list(dict.fromkeys(y for y in outputs if isinstance(y, Value)))
    seen = set(nodes)
    for node in nodes:
        for parent in node.parents:
            if parent.parents and parent not in seen:
                seen.add(parent)
                nodes.append(parent)
    return nodes


def predict(model: Model, X: Array) -> Array:
    return np.array([numbers(model(x.tolist())) for x in X])
