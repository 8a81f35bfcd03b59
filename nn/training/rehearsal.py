"""One example's loss, tried out before any weight moves, so that mistakes show early."""

from contextlib import suppress
from typing import Any

import numpy as np

from autograd import UndefinedError, Value, ops, topological_order
from autograd.derivatives import as_list
from autograd.functions import scores_behind
from nn.data.arrays import Array
from nn.losses import LOSS_FOR, Loss, for_labels, squared_error
from nn.optim import Optimizer
from nn.training.eager import Model


def example_loss(model: Model, loss: Loss | None, X: Array, Y: Array) -> tuple[Loss, list[Value]]:
    """The loss as a function of one row of X and one of Y, and the nodes of a trial of it."""
    prediction = model(X[0].tolist())
    results = as_list(prediction)
    of_prediction = _row_loss(results, loss, Y)
    for row in _telling_rows(Y):
        with suppress(UndefinedError):  # this prediction need not suit that target
            results.append(of_prediction(prediction, Y[row].tolist()))
    if any(isinstance(result, list | tuple) for result in results):
        raise TypeError("The loss must return one Value for an example. Add its parts up.")
    graph = topological_order(*(node for node in results if isinstance(node, Value)))
    return lambda x, y: of_prediction(model(x), y), graph


def require_matching(optimizer: Optimizer, model: Model, graph: list[Value]) -> None:
    if set(optimizer.parameters).isdisjoint([*graph, *getattr(model, "parameters", list)()]):
        raise ValueError(
            "The optimiser holds another model's parameters. Make it from this model's."
        )


def _suitable_loss(outputs: list[Any], Y: Array) -> Loss:
    if all(map(scores_behind, outputs)):
        return LOSS_FOR["softmax"]
    if all(getattr(output, "op", None) is ops.sigmoid for output in outputs):
        return LOSS_FOR["sigmoid"]
    return LOSS_FOR["linear"] if len(outputs) > Y.shape[1] == 1 else squared_error


def _row_loss(outputs: list[Any], loss: Loss | None, Y: Array) -> Loss:
    """The loss as a function of a prediction and one row of Y."""
    chosen = loss or _suitable_loss(outputs, Y)
    if not callable(chosen):
        raise TypeError(
            f"loss must be a function, such as squared_error without quotes, not {loss!r}."
        )
    if Y.shape[1] > 1:
        return chosen
    of_number = for_labels(chosen) if len(outputs) > 1 and np.array_equal(Y, Y.round()) else chosen
    return lambda prediction, y: of_number(prediction, y[0])


def _telling_rows(Y: Array) -> set[int]:
    """The rows most likely to hold a target that the loss will refuse."""
    measures = (Y, abs(Y), Y - Y.round(), Y.sum(1, keepdims=True))
    return {int(pick(m)) // m.shape[1] for m in measures for pick in (np.argmin, np.argmax)}
