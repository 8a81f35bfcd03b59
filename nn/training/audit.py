"""Comparing the tape with the eager engine on real rows, in case it has frozen a user's code."""

from contextlib import suppress
from copy import copy
from typing import Any

import numpy as np

from autograd import NotRecordableError, UndefinedError
from nn.data.arrays import Array
from nn.optim import Optimizer
from nn.training.eager import EagerTrainer, Task

SECONDS = 0.0005  # of eager work, roughly, in one comparison
MOST_ROWS = 32


def sample(rows: int, seconds_per_row: float, seed: int) -> Array:
    size = min(max(int(SECONDS / seconds_per_row), 1), MOST_ROWS, rows)
    return np.random.default_rng(seed).choice(rows, size, replace=False)


def is_due(epochs_done: int, is_last: bool) -> bool:
    """Before the first epoch, after epochs 1, 8, 64, …, and after the last."""
    return is_last or epochs_done in (0, *(8**k for k in range(8)))


def audit(trainer: Any, task: Task, rows: Array) -> None:
    trainer.publish()
    X, Y = task.X[rows], task.Y[rows]
    with suppress(UndefinedError):  # the next update will meet it too, and report it
        require_same(
            trainer.mean_loss(X, Y),
            EagerTrainer(task).mean_loss(X, Y),
            f"the loss after {task.optimizer.updates:,} updates",
        )


def without_schedule(optimizer: Optimizer) -> Optimizer:
    """A copy with a constant rate, so that a trial does not call the user's schedule."""
    steady = copy(optimizer)
    if callable(steady.lr):
        steady.lr = 0.01
    return steady


def require_same(taped: Any, eager: Any, what: str) -> None:
    if not np.allclose(taped, eager, rtol=1e-7, atol=1e-11):
        raise NotRecordableError(
            f"This code cannot be replayed: on the same rows, {what} is {np.mean(taped):.8g} on "
            f"the tape but {np.mean(eager):.8g} on the eager engine. Something in it changes from "
            'call to call, and the tape froze it. Start again with engine="eager".'
        )
