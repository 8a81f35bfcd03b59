"""`fit`: epochs of batches, until the loss is low enough or the epochs run out."""

from collections.abc import Callable
from contextlib import suppress
from math import ceil
from typing import Any

import numpy as np

from autograd import UndefinedError
from nn.data.arrays import Array, as_examples
from nn.losses import Loss
from nn.optim import Optimizer
from nn.support.updates import diverged
from nn.training import arguments, audit, engines
from nn.training.eager import Task
from nn.training.progress import Progress
from nn.training.trial_loss import require_matching, try_loss

DEFAULT_UPDATES, FEWEST_DEFAULT_EPOCHS = 2000, 20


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
    **unknown: Any,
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
        engine: "eager" builds a graph for every example. "tape" records one and replays it, which
            is far faster, and right only for code that does the same on every call. "auto" takes
            the tape when it pays, if the model, loss and optimiser are all the library's own.

    After Ctrl-C or an error, the model holds the weights of the last completed update.
    """
    arguments.refuse_unknown(unknown, fit)
    optimizer = arguments.optimizer_for(model, optimizer)
    columns, targets = arguments.input_columns(model, X), arguments.names_in(Y)
    X, Y = as_examples(arguments.inputs(model, X, columns), Y)
    held_out = None
    if validation is not None:
        held_out = arguments.validation_rows(validation, (columns, targets), (X, Y))
    size = (
        len(X) if batch_size is None else min(arguments.count("batch_size", batch_size, 1), len(X))
    )
    epochs = (
        default_epochs(len(X), size) if epochs is None else arguments.count("epochs", epochs, 0)
    )
    mean = arguments.choice("reduction", reduction, "mean", "sum") == "mean"
    try:
        trial = try_loss(model, loss, X, np.vstack([Y, held_out[1]]) if held_out else Y)
    except UndefinedError as error:
        raise diverged(optimizer, str(error)) from None
    require_matching(optimizer, model, trial.nodes)
    if columns:
        with suppress(AttributeError):  # a bound method, for one, has no room for them
            model.fitted_columns = columns

    task = Task(model, loss, trial.example_loss, optimizer, X, Y, size, mean)
    per_row = engines.eager_seconds(trial.nodes)
    seconds = per_row * epochs * (len(X) + (len(held_out[0]) // 2 if held_out else 0))
    trainer = engines.trainer_for(task, engine, seconds)
    engines.suggest_tape(engine, task.is_own, seconds)
    history, bar, rng = History(), Progress(epochs * len(X), progress), np.random.default_rng(seed)

    def is_audited() -> bool:
        return trainer.engine == "tape" and not task.is_own

    def check_the_tape(is_last: bool) -> None:
        if is_audited() and (is_last or len(history) in audit.EPOCHS):
            rows = audit.sample(len(X), per_row, len(history))
            audit.audit(trainer, task, rows, with_update=is_last or len(history) >= audit.LONG_RUN)

    try:
        if is_audited():
            rows = np.array([0, *audit.sample(len(X), per_row, seed=0)[1:]])
            audit.audit(trainer, task, rows, with_update=False, first_loss=trial.first_loss)
        del trial  # and its graph
        while len(history) < epochs and history.stopped != "threshold":
            if on_epoch and history:
                arguments.require_memory(optimizer)
                trainer = engines.trainer_for(task, engine, seconds, trainer)
            order = rng.permutation(len(X)) if shuffle else np.arange(len(X))
            history.append(_epoch(trainer, order, bar, history))
            if held_out:
                history.validation.append(trainer.mean_loss(*held_out))
            if threshold is not None and history[-1] < threshold:
                history.stopped = "threshold"
            check_the_tape(is_last=len(history) == epochs or history.stopped == "threshold")
            if on_epoch:
                trainer.publish()
                on_epoch(history)  # which may change anything: a weight, the rate, the model
    finally:
        trainer.publish()
        bar.close()
        history.engine = trainer.engine
        for parameter in [*optimizer.parameters, *arguments.weights_of(model)]:
            parameter.grad, parameter.has_grad = 0.0, False
    return history


def _epoch(trainer: Any, order: Array, bar: Progress, history: History) -> float:
    """Train on the rows in this order. Returns their mean loss."""
    total = 0.0
    for start in range(0, len(order), trainer.rows_at_once):
        rows = order[start : start + trainer.rows_at_once]
        total += trainer.train(rows)
        bar.advance(len(rows), history)
    return total / len(order)


def default_epochs(rows: int, batch_size: int, updates: int = DEFAULT_UPDATES) -> int:
    return max(FEWEST_DEFAULT_EPOCHS, ceil(updates / ceil(rows / batch_size)))
