"""`fit`: epochs of batches, until the loss is low enough or the epochs run out."""

from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from math import ceil
from numbers import Integral
from typing import Any

import numpy as np

from autograd import NotRecordableError, UndefinedError, Value, ops, topological_order
from autograd.derivatives import as_list
from autograd.functions import scores_behind
from autograd.value import NOT_COMPUTED
from nn import eager
from nn.arrays import Array, as_examples, as_rows
from nn.eager import EagerTrainer, Model, Task
from nn.layers import MLP, Layer
from nn.losses import (
    LOSSES,
    Loss,
    binary_cross_entropy,
    cross_entropy,
    for_labels,
    softmax_cross_entropy,
    squared_error,
)
from nn.optim import Adam, Optimizer
from nn.progress import Progress

DEFAULT_UPDATES, FEWEST_DEFAULT_EPOCHS = 2000, 20
TAPE_PAYS_AFTER = 0.3  # seconds of eager work; loading numba takes about as long


class History(list[float]):
    """The mean loss of each epoch, as met during that epoch."""

    def __init__(self) -> None:
        self.validation: list[float] = []  # the mean loss on the validation rows, after each epoch
        self.stopped = "epochs"  # or "threshold"
        self.engine = "eager"  # or "tape"


def fit(
    model: Any,
    X: Any,
    Y: Any,
    *,
    loss: Loss | None = None,
    optimizer: Optimizer | None = None,
    batch_size: int | None = 32,
    epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = 0,
    threshold: float | None = None,
    validation: tuple[Any, Any] | None = None,
    reduction: str = "mean",
    on_epoch: Callable[[History], object] | None = None,
    progress: bool | None = None,
    engine: str = "auto",
) -> History:
    """Train `model` on the rows of X and their targets Y.

    Args:
        loss: by default, the one that suits the model's output.
        optimizer: by default, Adam with a rate of 0.01.
        batch_size: rows per update, or None for all of them.
        epochs: by default, enough for 2,000 updates, and at least 20.
        threshold: stop once an epoch's mean loss is below this.
        validation: other rows (X, Y), whose loss is recorded after each epoch.
        reduction: "mean" or "sum" of the gradients in a batch.
        on_epoch: called after each epoch, with the model's weights up to date.
        engine: "eager", "tape", or "auto" for the tape whenever it is possible and pays.

    After Ctrl-C or an error, the model holds the weights of the last completed update.
    """
    X, Y = as_examples(X, Y)
    held_out = None if validation is None else _validation_rows(validation, X, Y)
    batch_size = min(_count("batch_size", len(X) if batch_size is None else batch_size, 1), len(X))
    epochs = default_epochs(len(X), batch_size) if epochs is None else _count("epochs", epochs, 0)
    if reduction not in ("mean", "sum"):
        raise ValueError(f"reduction is 'mean' or 'sum', not {reduction!r}.")
    optimizer = optimizer or Adam(model.parameters())
    if not isinstance(optimizer, Optimizer):
        raise TypeError("optimizer must be made first, as in SGD(model.parameters(), lr=0.1).")
    of_row, seconds = _rehearse(
        model, loss, optimizer, X, Y if held_out is None else np.vstack([Y, held_out[1]])
    )
    task = Task(of_row, optimizer, X, Y, batch_size, reduction == "mean", _is_builtin(model, loss))
    rows_seen = epochs * (len(X) + (len(held_out[0]) // 2 if held_out else 0))
    trainer = _on_engine(
        engine, seconds * rows_seen, lambda tape: tape.TapeTrainer(task), lambda: EagerTrainer(task)
    )

    history, bar, rng = History(), Progress(epochs * len(X), progress), np.random.default_rng(seed)
    history.engine = "eager" if isinstance(trainer, EagerTrainer) else "tape"
    try:
        for epoch in range(epochs):
            order, total = rng.permutation(len(X)) if shuffle else np.arange(len(X)), 0.0
            for start in range(0, len(X), trainer.rows_at_once):
                rows = order[start : start + trainer.rows_at_once]
                total += trainer.train(rows)
                bar.advance(len(rows))
            history.append(total / len(X))
            bar.note = f"epoch {epoch + 1}, loss {history[-1]:.4g}"
            if held_out:
                history.validation.append(trainer.mean_loss(*held_out))
            if on_epoch:
                trainer.publish()
                on_epoch(history)
                trainer.refresh()
            if threshold is not None and history[-1] < threshold:
                history.stopped = "threshold"
                break
    finally:
        trainer.publish()
        bar.close()
        for parameter in getattr(model, "parameters", lambda: optimizer.parameters)():
            parameter.grad = NOT_COMPUTED
    return history


def predict(model: Model, X: Any, *, engine: str = "auto") -> Array:
    """The output for each row of X as a plain number, or a row of them if there are several."""
    rows = _checked_width(model, as_rows(X, "X"))
    graph = topological_order(
        *(y for y in as_list(model(rows[0].tolist())) if isinstance(y, Value))
    )
    seconds = _eager_seconds(graph) * len(rows) / 2
    outputs: Array = _on_engine(
        engine,
        seconds,
        lambda tape: tape.predict(model, rows, _is_builtin(model)),
        lambda: eager.predict(model, rows),
    )
    return outputs[:, 0] if outputs.shape[1] == 1 else outputs


def default_epochs(rows: int, batch_size: int, updates: int = DEFAULT_UPDATES) -> int:
    return max(FEWEST_DEFAULT_EPOCHS, ceil(updates / ceil(rows / batch_size)))


def _on_engine(
    engine: str, eager_seconds: float, taped: Callable[[Any], Any], untaped: Callable[[], Any]
) -> Any:
    if engine not in ("auto", "eager", "tape"):
        raise ValueError(f"engine is 'auto', 'eager' or 'tape', not {engine!r}.")
    if engine == "tape" or (engine == "auto" and eager_seconds > TAPE_PAYS_AFTER):
        try:
            return taped(import_module("nn.taped"))
        except NotRecordableError:
            if engine == "tape":
                raise
    return untaped()


def _eager_seconds(nodes: list[Value]) -> float:
    """An estimate for one example. It is counted, not timed, so every run picks the same engine."""
    return 3e-5 + sum(2e-6 + 1.5e-7 * len(node.parents) for node in nodes if node.parents)


def _is_builtin(model: Model, loss: Loss | None = None) -> bool:
    layers = model.layers if type(model) is MLP else [None]
    plain = all(type(x) is Layer and isinstance(x.activation, str) for x in layers)
    return plain and loss in (None, *LOSSES.values())


def _suitable_loss(outputs: list[Any], Y: Array) -> Loss:
    if all(map(scores_behind, outputs)):
        return cross_entropy
    sigmoids = all(getattr(output, "op", None) is ops.sigmoid for output in outputs)
    if len(outputs) > Y.shape[1] == 1:
        return squared_error if sigmoids else softmax_cross_entropy
    if sigmoids:
        return binary_cross_entropy
    return squared_error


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


def example_loss(model: Model, loss: Loss | None, X: Array, Y: Array) -> Loss:
    """The loss that `fit` would use, as a function of one row of X and one of Y."""
    of_prediction = _row_loss(as_list(model(X[0].tolist())), loss, Y)
    return lambda x, y: of_prediction(model(x), y)


def _rehearse(
    model: Model, loss: Loss | None, optimizer: Optimizer, X: Array, Y: Array
) -> tuple[Loss, float]:
    """The loss of one example and its cost, tried out to find mistakes before any weight moves."""
    try:
        prediction = model(_checked_width(model, X)[0].tolist())
    except UndefinedError as error:
        raise optimizer.diverged(str(error)) from None
    results = as_list(prediction)
    of_prediction = _row_loss(results, loss, Y)
    for row in _telling_rows(Y):
        with suppress(UndefinedError):  # this prediction need not suit that target
            results.append(of_prediction(prediction, Y[row].tolist()))
    if any(isinstance(result, list | tuple) for result in results):
        raise TypeError("The loss must return one Value for an example. Add its parts up.")
    graph = topological_order(*(node for node in results if isinstance(node, Value)))
    if set(optimizer.parameters).isdisjoint([*graph, *getattr(model, "parameters", list)()]):
        raise ValueError(
            "The optimiser holds another model's parameters. Make it from this model's."
        )
    return lambda x, y: of_prediction(model(x), y), _eager_seconds(graph)


def _telling_rows(Y: Array) -> set[int]:
    """The rows most likely to hold a target that the loss will refuse."""
    measures = (Y, abs(Y), Y - Y.round(), Y.sum(1, keepdims=True))
    return {int(pick(m)) // m.shape[1] for m in measures for pick in (np.argmin, np.argmax)}


def _checked_width(model: Model, X: Array) -> Array:
    expected = getattr(model, "sizes", [X.shape[1]])[0]
    if X.shape[1] != expected:
        hint = " For one example, write [x]." * (X.shape == (expected, 1))
        raise ValueError(
            f"The network takes {expected} inputs, but each row of X has {X.shape[1]}.{hint}"
        )
    return X


def _validation_rows(validation: Any, X: Array, Y: Array) -> tuple[Array, Array]:
    if not isinstance(validation, tuple | list) or len(validation) != 2:
        raise TypeError("validation is a pair of other rows: validation=(X_test, Y_test).")
    inputs, targets = as_examples(*validation)
    if (inputs.shape[1], targets.shape[1]) != (X.shape[1], Y.shape[1]):
        raise ValueError(
            f"Validation rows have {inputs.shape[1]} inputs and {targets.shape[1]} targets, but "
            f"training rows have {X.shape[1]} and {Y.shape[1]}. Give them the same columns."
        )
    return inputs, targets


def _count(name: str, n: int, least: int) -> int:
    if not isinstance(n, Integral) or n < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, but it is {n!r}.")
    return int(n)
