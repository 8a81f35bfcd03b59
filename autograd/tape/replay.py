"""A recorded function at new points."""

import os
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from threading import Lock
from typing import Any

import numpy as np

from autograd.derivatives import as_list, grad_along
from autograd.tape.back_ends import machine_for
from autograd.tape.lower import lower
from autograd.tape.machine import Array, Machine, no_targets
from autograd.tape.program import Program
from autograd.tape.trace import trace
from autograd.value import Value, data_of, topological_order

_FEW_ROWS, _MANY_ROWS = 4, 512


class Replay:
    """A program's outputs for each row of a table. `eager` gives them for one row of numbers.

    Any `Value`s that the function uses are read afresh at each call, as the function would.
    """

    def __init__(self, program: Program, eager: Callable[[list[float]], Any]) -> None:
        self.program, self._eager = program, eager
        self._machines = cache(partial(machine_for, program))  # by the number of rows
        # A machine has one memory. Each process has a lock, since a fork may copy one that is held.
        self._locks = defaultdict[int, Lock](Lock)

    def __call__(self, X: Array) -> Array:
        X = np.ascontiguousarray(X, dtype=np.float64)
        if X.ndim > 2 or X.shape[-1] != self.program.inputs:
            raise ValueError(
                f"A point has {self.program.inputs} number(s), but this has shape {X.shape}. Give "
                "one point, or one per row."
            )
        with self._locks[os.getpid()]:
            if X.ndim == 2:
                machine = self._machine(1 if len(X) < _FEW_ROWS else _MANY_ROWS)
                return machine.evaluate(X, no_targets(len(X)), lambda i: self._eager(X[i].tolist()))
            results = self._machine(1).evaluate_one(X)
            return np.array(self._eager(X.tolist())) if results is None else results

    def _machine(self, rows: int) -> Machine:
        machine = self._machines(rows)
        if self.program.weights:
            machine.read_weights()
        return machine


class Outputs(Replay):
    """All the outputs of a function of `n` arguments, with no gradient."""

    def __init__(self, f: Callable[..., Any], n: int) -> None:
        super().__init__(lower(trace(f, n)), lambda x: list(map(data_of, as_list(f(*x)))))


class Tape:
    """Call it on a point for (value, gradient), or on rows of points for one of each per row."""

    def __init__(self, f: Callable[..., Any], n: int) -> None:
        if not isinstance(n, int | np.integer) or n < 1:
            raise ValueError(
                f"record takes the number of f's arguments, as in record(f, 2), not {n!r}."
            )
        graph = trace(f, n)
        if len(graph.outputs) != 1:
            raise TypeError(
                f"record needs a function with one output, but this has {len(graph.outputs)}."
            )
        self._f, self._replay = f, Replay(lower(graph, slopes=True), self._eager)

    def __call__(self, points: Any) -> tuple[Any, Array]:
        results = self._replay(points)
        if results.ndim == 2:
            return results[:, 0], results[:, 1:]
        return results.item(0), results[1:]

    def _eager(self, point: list[float]) -> list[float]:
        inputs = [Value(x) for x in point]
        (y,) = as_list(self._f(*inputs))
        root = y if isinstance(y, Value) else Value(y)
        return [root.data, *grad_along(topological_order(root), inputs)]

    def __repr__(self) -> str:
        program = self._replay.program
        return f"<Tape of {program.inputs} input(s) and {len(program.instructions)} instructions>"
