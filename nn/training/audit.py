"""Comparing the tape with the eager engine on real rows, in case it has frozen a user's code."""

from contextlib import suppress
from copy import copy
from operator import attrgetter
from random import Random
from typing import Any

import numpy as np

from autograd import NotRecordableError, UndefinedError, Value, ops
from autograd.derivatives import sweep
from autograd.tape.trace import collector_paused
from nn.data.arrays import Array
from nn.optim import Optimizer
from nn.training.eager import Task, computed_nodes, numbers

SECONDS = 0.0005  # of eager work, roughly, in one comparison
MOST_ROWS = 32
EPOCHS = {8**k for k in range(8)}  # after which to compare, besides the start and the end
LONG_RUN = 64  # epochs; a shorter run compares an update only once, since that costs the most


def sample(rows: int, seconds_per_row: float, seed: int) -> Array:
    size = min(max(int(SECONDS / seconds_per_row), 1), MOST_ROWS, rows)
    return np.array(Random(seed).sample(range(rows), size))


@collector_paused()
def audit(trainer: Any, task: Task, rows: Array, with_update: bool, first_loss: Any = None) -> None:
    """Compare the loss on these rows, and the update that a batch of them would give.

    The first row's loss is not worked out again if it is given.
    """
    trainer.publish()
    X, Y, when = task.X[rows], task.Y[rows], f"after {task.optimizer.updates:,} updates"
    losses = [] if first_loss is None else [first_loss]
    with suppress(UndefinedError):  # the next update will meet it too, and report it
        losses += map(task.example_loss, X[len(losses) :].tolist(), Y[len(losses) :].tolist())
        require_same(trainer.mean_loss(X, Y), np.mean(numbers(losses)), f"the loss {when}")
        if with_update:
            batch = slice(task.batch_size)
            _compare_update(trainer, task, rows[batch], losses[batch], f"a new weight {when}")


def _compare_update(trainer: Any, task: Task, rows: Array, losses: list[Any], what: str) -> None:
    optimizer, total = task.optimizer, ops.total(*losses)
    factors = without_schedule(optimizer).factors(np.array([optimizer.updates]))
    taped = trainer.trial_update(rows, np.array(factors, float).T.copy())
    if taped is None or not isinstance(total, Value):
        return
    found = sweep(sorted(computed_nodes([total]), key=attrgetter("birth")))
    gradients = np.array([found.get(p, 0.0) for p in optimizer.parameters])
    if not np.isfinite(gradients).all():
        return  # as when the tape meets an undefined value
    gradients /= len(rows) if task.mean else 1
    # Where a gradient is nearly 0, a rule such as Adam's turns its rounding into a whole step.
    rounding = 1e-11 + 1e-9 * abs(gradients).max()
    weights = np.array([p.data for p in optimizer.parameters])
    with np.errstate(all="ignore"):
        eager, low, high = (
            np.array(optimizer.update(weights, gradients + shift, *optimizer.memory, *factors))
            for shift in (0, -rounding, rounding)
        )
        differs = abs(taped - eager) > abs(low - eager) + abs(high - eager)
    if differs.any():
        require_same(taped[differs], eager[differs], what)


def without_schedule(optimizer: Optimizer) -> Optimizer:
    """A copy with a constant rate, so that a trial does not call the user's schedule."""
    steady = copy(optimizer)
    if callable(steady.lr):
        steady.lr = 0.01
    return steady


def require_same(taped: Any, eager: Any, what: str) -> None:
    if not np.all(abs(taped - eager) <= 1e-11 + 1e-7 * abs(eager)):
        raise NotRecordableError(
            f"This code cannot be replayed: on the same rows, {what} is {np.mean(taped):.8g} on "
            f"the tape but {np.mean(eager):.8g} on the eager engine. Something in it changes from "
            'call to call, and the tape froze it. Start again with engine="eager".'
        )
