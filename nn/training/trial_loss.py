"""One example's loss, tried out before any weight moves, so that mistakes show early."""

from collections.abc import Callable
from contextlib import suppress
from copy import copy
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from autograd import UndefinedError, Value
from autograd.derivatives import as_list
from autograd.functions import scores_behind
from autograd.graph import ancestors
from autograd.tape.trace import collector_paused
from autograd.value import data_of
from nn.activations import ELEMENTWISE
from nn.data.arrays import Array
from nn.optim import Optimizer
from nn.training.arguments import weights_of
from nn.training.choice_of_loss import default_loss, for_labels
from nn.training.eager import Model, computed_nodes

Loss = Callable[[Any, Any], Value]  # a user's own may take anything


class Trial(NamedTuple):
    """What a run of the model on the first row has shown."""

    example_loss: Loss  # of one row of X and one of Y
    first_loss: Any  # None if it is undefined
    nodes: list[Value]  # that were computed, and any leaf that is itself an output


@collector_paused()
def try_loss(model: Model, loss: Loss | None, X: Array, Y: Array) -> Trial:
    prediction = model(X[0].tolist())
    outputs = as_list(prediction)
    of_prediction, ends = _row_loss(outputs, loss, Y), _ends(outputs)
    results = {}
    for row in _telling_rows(Y):
        y = Y[row].tolist()
        with suppress(UndefinedError):  # this prediction need not suit that target
            results[row] = result = of_prediction(prediction, y)
            if isinstance(result, list | tuple):
                raise TypeError("The loss must return one Value for an example. Add its parts up.")
            if ends and not _reaches(result, ends):
                _require_flat(of_prediction, prediction, y, result)
    nodes = computed_nodes([*outputs, *results.values()])
    return Trial(lambda x, y: of_prediction(model(x), y), results.get(0), nodes)


def require_matching(optimizer: Optimizer, model: Model, nodes: list[Value]) -> None:
    used = chain(nodes, *(node.parents for node in nodes))
    trained = set(optimizer.parameters)
    if trained.isdisjoint(used) and trained.isdisjoint(weights_of(model)):
        raise ValueError(
            "The optimiser holds another model's parameters. Make it from this model's."
        )


def _require_flat(loss: Loss, prediction: Any, y: list[float], result: Any) -> None:
    """A loss that follows the prediction smoothly, but has no edge to it, has read its `.data`."""
    outputs = [output for output in as_list(prediction) if isinstance(output, Value)]

    def at(output: Value, shift: float) -> float:
        moved = copy(output)
        moved.data += shift
        others = [moved if other is output else other for other in as_list(prediction)]
        return data_of(loss(moved if isinstance(prediction, Value) else others, y))

    if any(at(output, 0) == data_of(result) != at(output, 1e-7) for output in outputs):
        raise ValueError(
            "The loss is worked out from the prediction's .data, so no gradient can reach the "
            "weights. Compute it from the Value itself, as in (p - y) ** 2."
        )


def _ends(outputs: list[Any]) -> set[Any]:
    """What a loss may be computed from: an output, or its level as a stable loss may be."""
    nodes = [y for y in outputs if isinstance(y, Value)]
    scores = [found[0] for y in nodes if (found := scores_behind(y))]
    return {*nodes, *scores, *(x for y in nodes for x in y.parents if x.parents)}


def _reaches(result: Any, ends: set[Any]) -> bool:
    if not isinstance(result, Value):
        return False
    between = ancestors(result, stops_at=ends.__contains__)
    return result in ends or any(not ends.isdisjoint(node.parents) for node in between)


def _last_activation(outputs: list[Any]) -> str:
    if all(map(scores_behind, outputs)):
        return "softmax"
    names = {str(getattr(output, "op", None)) for output in outputs}
    return names.pop() if len(names) == 1 and names <= ELEMENTWISE.keys() else "linear"


def _row_loss(outputs: list[Any], loss: Loss | None, Y: Array) -> Loss:
    """The loss as a function of a prediction and one row of Y."""
    last, labelled = _last_activation(outputs), len(outputs) > Y.shape[1] == 1
    chosen = loss or default_loss(last, classifies=labelled or last == "sigmoid")
    if not callable(chosen):
        raise TypeError(
            f"loss must be a function, such as squared_error without quotes, not {loss!r}."
        )
    if Y.shape[1] > 1:
        return chosen
    of_number = for_labels(chosen) if labelled and np.array_equal(Y, Y.round()) else chosen
    return lambda prediction, y: of_number(prediction, y[0])


def _telling_rows(Y: Array) -> list[int]:
    """The first row, and those most likely to hold a target that the loss will refuse."""
    measures = (Y, abs(Y), Y - Y.round(), Y.sum(1, keepdims=True))
    extremes = (int(k) // m.shape[1] for m in measures for k in (m.argmin(), m.argmax()))
    return sorted({0, *extremes})
