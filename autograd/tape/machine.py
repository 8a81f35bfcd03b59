"""What the back ends have in common: a program, its weights, and two ways to run it.

A machine reports no errors. It stops at the first number that is not finite, and leaves those
examples to the eager engine, which can say what went wrong.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autograd.tape.calculations import Procedure
from autograd.tape.program import Program

Array = NDArray[Any]
Eager = Callable[[int], Any]  # the outputs for the example with this number


class CompileError(RuntimeError):
    """Machine code could not be made here, so another back end must do the work."""


class Machine(ABC):
    """Tables are C-contiguous floats, with a row for each example. Y follows X as inputs."""

    speed: int  # roughly, the operations that it does in the time that Ctrl-C may have to wait

    def __init__(self, program: Program, lanes: int) -> None:
        self.program, self.lanes = program, lanes
        self.weights = aligned(len(program.weights))  # zeros, until they are read or copied in
        self.rows_per_call = max(1, self.speed // (program.work() + 500) // lanes) * lanes

    def read_weights(self) -> None:
        self.weights[:] = np.fromiter([weight.data for weight in self.program.weights], float)

    @abstractmethod
    def train_with(self, rule: Procedure, constants: list[float], memory: Array) -> None:
        """`rule` takes a weight, its gradient, its column of `memory`, factors and `constants`."""

    @abstractmethod
    def train(
        self, X: Array, Y: Array, rows: Array, factors: Array, batch: int, mean: bool
    ) -> tuple[int, float]:
        """Update after each batch of the rows, with the next row of `factors`.

        Gives how many rows ran before any trouble, and their summed loss. After trouble, the
        weights and the memory are not to be trusted.
        """

    @abstractmethod
    def fill(self, X: Array, Y: Array, results: Array) -> int:
        """Write each example's outputs, and say how many were done before any trouble."""

    def evaluate(self, X: Array, Y: Array, eager: Eager) -> Array:
        """A row of outputs for each example. Those near any trouble go to `eager`."""
        X, Y = np.ascontiguousarray(X, np.float64), np.ascontiguousarray(Y, np.float64)
        if X.shape[1] + Y.shape[1] != self.program.inputs or len(X) != len(Y):
            raise ValueError(f"Tables of shapes {X.shape} and {Y.shape} do not fit this tape.")
        results, start = np.empty((len(X), len(self.program.outputs))), 0
        while start < len(X):
            end = min(start + self.rows_per_call, len(X))
            start += self.fill(X[start:end], Y[start:end], results[start:end])
            if start < end:
                resume = min(start + self.lanes, end)
                results[start:resume] = list(map(eager, range(start, resume)))
                start = resume
        return results

    def evaluate_one(self, point: Array) -> Array | None:
        """The outputs at one point, or None if there was trouble."""
        results = np.empty((1, len(self.program.outputs)))
        return results[0] if self.fill(point[None], no_targets(1), results) else None


def count_factors(rule: Procedure, constants: list[float], memory: Array) -> int:
    """How many of the rule's inputs change from one update to the next, as a learning rate does."""
    return rule.inputs - 2 - len(memory) - len(constants)


def no_targets(rows: int) -> Array:
    return np.empty((rows, 0))


def aligned(size: int) -> Array:
    """Zeros that start on a cache line, and may be read a little past their end."""
    spare = np.zeros(size + 16)
    start = -spare.ctypes.data % 64 // 8
    return spare[start : start + size]
