"""Keeping an update whole: if the numbers overflow or Ctrl-C comes, no weight is left halfway."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from autograd.support.faults import UndefinedError
from nn.data.arrays import Array


class DivergenceError(UndefinedError):
    """Training left the finite numbers. The model keeps its last finite weights."""


def diverged(optimizer: Any, cause: str) -> DivergenceError:
    rate = optimizer.rates(np.array([optimizer.updates]))[0]
    return DivergenceError(
        f"Training stopped at update {optimizer.updates + 1}: {cause} The last finite weights are "
        f"kept. Try a lower learning rate than {rate:g}, or inputs scaled to about ±1."
    )


@contextmanager
def all_or_nothing(optimizer: Any, weights: Array, memory: Array, updates: int) -> Iterator[None]:
    """Around a block that stores this state. It is refused if not finite, and finished if cut."""
    if not (np.isfinite(weights).all() and np.isfinite(memory).all()):
        raise diverged(optimizer, "a weight or its step became too large for a float.")
    try:
        yield
    except KeyboardInterrupt:
        store(optimizer, weights, memory, updates)
        raise


def store(optimizer: Any, weights: Array, memory: Array, updates: int) -> None:
    """Store a state that was worked out elsewhere, and reset each gradient to 0."""
    with all_or_nothing(optimizer, weights, memory, updates):
        optimizer.memory, optimizer.updates = memory, updates
        for p, weight in zip(optimizer.parameters, weights.tolist(), strict=True):
            p.data, p.grad, p.has_grad = weight, 0.0, False
