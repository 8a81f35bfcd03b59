"""A function's value and gradient at new points."""

from collections.abc import Callable
from threading import Lock
from typing import Any

import numpy as np

from autograd.derivatives import as_list, grad_along
from autograd.tape.lower import Lowered
from autograd.tape.native.machine import MOST_LANES, NOTHING, Array, Machine, frozen
from autograd.tape.program import Program
from autograd.tape.trace import trace
from autograd.value import Value, topological_order

_FIRST_ROW = np.zeros(1, np.int64)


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
        self._f, self._n, self._program = f, n, Program(Lowered(graph, slopes=True))
        self._machines: dict[int, Machine] = {}
        self._lock = Lock()  # a machine has one memory

    def __call__(self, points: Any) -> tuple[Any, Array]:
        X = np.ascontiguousarray(points, dtype=np.float64)
        if X.ndim > 2 or X.shape[-1] != self._n:
            raise ValueError(
                f"A point has {self._n} number(s), but this has shape {X.shape}. Give one point, "
                "or one per row."
            )
        with self._lock:
            machine = self._machine(1 if X.ndim == 1 or len(X) < 4 else MOST_LANES)
            if X.ndim == 2:
                results = machine.evaluate(X, NOTHING, lambda row: self._eager(X[row]))
                return results[:, 0], results[:, 1:]
            results = np.empty((1, self._n + 1))
            if not machine.replay(frozen(X[None]), NOTHING, _FIRST_ROW, results, 1)[0]:
                results[0] = self._eager(X)
            return results.item(0), results[0, 1:]

    def _machine(self, rows: int) -> Machine:
        if rows not in self._machines:
            self._machines[rows] = Machine(self._program, rows)
        elif self._program.weights:  # any Values that f uses are read afresh, as f would read them
            self._machines[rows].read_weights()
        return self._machines[rows]

    def _eager(self, point: Array) -> list[float]:
        inputs = [Value(x) for x in point.tolist()]
        (y,) = as_list(self._f(*inputs))
        root = y if isinstance(y, Value) else Value(y)
        return [root.data, *grad_along(topological_order(root), inputs)]

    def __repr__(self) -> str:
        return f"<Tape of {self._n} input(s) and {len(self._program.code)} instructions>"
