"""`fit`: epochs of batches, until the loss is low enough or the epochs run out."""

from collections.abc import Callable
from importlib import import_module
from math import ceil
from numbers import Integral
from typing import Any

import numpy as np

from autograd import NotRecordableError, UndefinedError, Value, topological_order
from autograd.derivatives import as_list
from autograd.value import NOT_COMPUTED
from nn.data.arrays import Array, as_examples, as_rows
from nn.layers import MLP, Layer, Module
from nn.losses import LOSSES, Loss
from nn.optim import Adam, Optimizer
from nn.training import eager
from nn.training.eager import EagerTrainer, Model, Task
from nn.training.progress import Progress
from nn.training.rehearsal import example_loss, require_matching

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
    X, Y = as_examples(_by_name(model, X, remember=True), Y)
    held_out = None if validation is None else _validation_rows(model, validation, X, Y)
    batch_size = min(_count("batch_size", len(X) if batch_size is None else batch_size, 1), len(X))
    epochs = default_epochs(len(X), batch_size) if epochs is None else _count("epochs", epochs, 0)
    if reduction not in ("mean", "sum"):
        raise ValueError(f"reduction is 'mean' or 'sum', not {reduction!r}.")
    optimizer = optimizer or Adam(model.parameters())
    if not isinstance(optimizer, Optimizer):
        raise TypeError("optimizer must be made first, as in SGD(model.parameters(), lr=0.1).")
    targets = Y if held_out is None else np.vstack([Y, held_out[1]])
    try:
        of_row, graph = example_loss(model, loss, _checked_width(model, X), targets)
    except UndefinedError as error:
        raise optimizer.diverged(str(error)) from None
    require_matching(optimizer, model, graph)
    task = Task(of_row, optimizer, X, Y, batch_size, reduction == "mean", _is_builtin(model, loss))
    seconds = _eager_seconds(graph) * epochs * (len(X) + (len(held_out[0]) // 2 if held_out else 0))

    def new_trainer() -> Any:
        return _on_engine(
            engine, seconds, lambda tape: tape.TapeTrainer(task), lambda: EagerTrainer(task)
        )

    trainer = new_trainer()
    history, bar, rng = History(), Progress(epochs * len(X), progress), np.random.default_rng(seed)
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
                if trainer.is_outdated():
                    trainer = new_trainer()
                else:
                    trainer.refresh()
            if threshold is not None and history[-1] < threshold:
                history.stopped = "threshold"
                break
    finally:
        trainer.publish()
        bar.close()
        history.engine = "eager" if isinstance(trainer, EagerTrainer) else "tape"
        for parameter in getattr(model, "parameters", lambda: optimizer.parameters)():
            parameter.grad = NOT_COMPUTED
    return history


def predict(model: Model, X: Any, *, engine: str = "auto") -> Array:
    """The output for each row of X as a plain number, or a row of them if there are several."""
    rows = _checked_width(model, as_rows(_by_name(model, X), "X"))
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
            return taped(import_module("nn.training.taped"))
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


def _by_name(model: Model, X: Any, remember: bool = False) -> Any:
    """A data frame with its columns in the order that the model was trained on."""
    if not (isinstance(model, Module) and hasattr(X, "columns")):
        return X
    known = vars(model).get("_columns", [])
    if len(known) == len(X.columns) and set(known) == set(X.columns) and list(X.columns) != known:
        return X[known]
    if remember:
        vars(model)["_columns"] = list(X.columns)
    return X


def _checked_width(model: Model, X: Array) -> Array:
    expected = getattr(model, "sizes", [X.shape[1]])[0]
    if X.shape[1] != expected:
        hint = " For one example, write [x]." * (X.shape == (expected, 1))
        raise ValueError(
            f"The network takes {expected} inputs, but each row of X has {X.shape[1]}.{hint}"
        )
    return X


def _validation_rows(model: Model, validation: Any, X: Array, Y: Array) -> tuple[Array, Array]:
    if not isinstance(validation, tuple | list) or len(validation) != 2:
        raise TypeError("validation is a pair of other rows: validation=(X_test, Y_test).")
    inputs, targets = as_examples(_by_name(model, validation[0]), validation[1])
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
