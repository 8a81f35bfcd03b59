"""An optimiser's state: looking ahead at the next update, taking it whole, and giving up."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from autograd import UndefinedError, Value
from nn.data.arrays import Array
from nn.support.habits import Habits
from nn.support.requirements import setting


class DivergenceError(UndefinedError):
    """Training left the finite numbers. The model keeps its last finite weights."""


class Bookkeeping(Habits):
    """The base class of `Optimizer`, which supplies `update`."""

    parameters: list[Value]
    lr: Any
    remembers: tuple[str, ...] = ()
    memory: Array  # a row for each thing that it remembers, and a column for each parameter
    updates: int  # made so far

    def update(self, w: Any, g: Any, *rest: Any) -> tuple[Any, ...]:
        raise NotImplementedError

    def rates(self, t: Array) -> Array:
        """The learning rate of each of the updates numbered in `t`."""
        if not callable(self.lr):
            return np.full(len(t), self.lr)
        if getattr(self.lr, "takes_arrays", False):
            return np.asarray(self.lr(t))
        return np.array([setting(f"lr({i})", self.lr(i)) for i in t.tolist()])

    def factors(self, t: Array) -> list[Array]:
        """The numbers in the rule that change from update to update, for each update in `t`."""
        return [self.rates(t)]

    def preview(self, gradients: Iterable[float]) -> dict[str, list[float]]:
        """What the next update would do with these gradients, as columns. Nothing is changed."""
        weights, *memory = self.next_state([p.data for p in self.parameters], gradients)
        columns = dict(zip(self.remembers, memory, strict=True))
        columns["rate"] = np.repeat(self.rates(np.array([self.updates])), len(weights))
        columns["new weight"] = weights
        return {name: column.tolist() for name, column in columns.items()}

    def next_state(self, weights: list[float], gradients: Iterable[float]) -> Array:
        """The new weights and then the new memory, from one run of the rule on whole arrays."""
        factors = self.factors(np.array([self.updates]))
        with np.errstate(all="ignore"):
            return np.array(
                self.update(
                    np.array(weights), np.fromiter(gradients, float), *self.memory, *factors
                )
            )

    def adopt(self, weights: Array, memory: Array, updates: int) -> None:
        """Take on a new state whole, even if Ctrl-C comes halfway, and use the gradients up."""
        if not (np.isfinite(weights).all() and np.isfinite(memory).all()):
            raise self.diverged("a weight or its step became too large for a float.")
        try:
            self.memory, self.updates = memory, updates
            for parameter, weight in zip(self.parameters, weights.tolist(), strict=True):
                parameter.data, parameter.grad = weight, 0
        except KeyboardInterrupt:
            self.adopt(weights, memory, updates)
            raise

    def diverged(self, cause: str) -> DivergenceError:
        rate = self.rates(np.array([self.updates]))[0]
        return DivergenceError(
            f"Training stopped at update {self.updates + 1}: {cause} The last finite weights are "
            f"kept. Try a lower learning rate than {rate:g}, or inputs scaled to about ±1."
        )
