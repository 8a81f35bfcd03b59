"""A program with its memory, ready for the kernel."""

import ctypes
from collections.abc import Callable
from functools import cache
from math import ceil, isfinite
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autograd.tape import compiler
from autograd.tape.program import Program

Array = NDArray[Any]

MOST_LANES = 128
ROOM = 2**17  # floats of working memory that still fit a core's own cache
WORK_PER_CALL = 2**26  # multiplications, roughly; Python gets a turn for Ctrl-C after this many


class Machine:
    """Runs a program on up to `rows` examples at a time."""

    def __init__(self, program: Program, rows: int) -> None:
        most = max(
            1,
            min(MOST_LANES, max(ROOM // program.rows // 8 * 8, min(32, 64 * ROOM // program.rows))),
        )
        self.program, self.lanes = program, ceil(rows / ceil(rows / most))
        self.memory = aligned(program.rows * self.lanes).reshape(program.rows, self.lanes)
        for numbers, row in program.constants.items():
            self.memory[row : row + len(numbers)] = np.array(numbers)[:, None]
        self.weights, self.gradients = aligned(len(program.weights)), aligned(len(program.weights))
        self.read_weights()
        cost = len(program.weights) + 10 * program.rows + 5000 * len(program.calls)
        self.rows_per_call = max(1, WORK_PER_CALL // cost // self.lanes) * self.lanes

        self._failure: list[BaseException] = []
        self._python = _callback(program, self.memory, self._failure)
        addresses = [array.ctypes.data for array in (self.memory, self.weights, self.gradients)]
        python = ctypes.cast(self._python, ctypes.c_void_p).value
        # The last five are for training: see `replay` in kernel.py.
        self.setup = np.array([self.lanes, *addresses, _blas(), python, 0, 0, 0, 0, 0], np.int64)
        code = np.array(program.code, np.int64).reshape(-1, 7)
        lists, outputs = np.array(program.lists, np.int64), np.array(program.outputs, np.int64)
        self._fixed = (code, lists, np.zeros(10, np.int64), self.setup, outputs)
        self._kernel = compiler.kernel()

    def read_weights(self) -> None:
        self.weights[:] = [weight.data for weight in self.program.weights]

    def replay(
        self, X: Array, Y: Array, rows: Array, results: Array, batch: int
    ) -> tuple[int, float]:
        """X and Y come from `frozen`."""
        done: tuple[int, float] = self._kernel(*self._fixed, X, Y, rows, results, batch)
        if self._failure:
            raise self._failure.pop()
        return done

    def evaluate(self, X: Array, Y: Array, eager: Callable[[int], Any]) -> Array:
        """A row of outputs for each row. Rows near any trouble go to `eager`, which may raise."""
        X, Y, start = frozen(X), frozen(Y), 0
        results = np.empty((len(X), len(self.program.outputs)))
        while start < len(X):
            rows = np.arange(start, min(start + self.rows_per_call, len(X)))
            done, _ = self.replay(X, Y, rows, results[start:], self.lanes)
            for row in rows[done : done + self.lanes]:
                results[row] = eager(row)
            start += min(done + self.lanes, len(rows))
        return results


def frozen(table: Array) -> Array:
    """A read-only view. numba would compile the kernel again if only some tables were read-only."""
    view = table.view()
    view.flags.writeable = False
    return view


NOTHING = frozen(np.empty((0, 0)))


def aligned(size: int) -> Array:
    """Zeros that start on a cache line."""
    spare = np.zeros(size + 8)
    start = -spare.ctypes.data % 64 // 8
    return spare[start : start + size]


def _callback(program: Program, memory: Array, failure: list[BaseException]) -> Any:
    def python(index: int) -> bool:
        call, out, rows = program.calls[index]
        try:
            examples = memory[rows].T.tolist()
            results = [call.function(*xs) for xs in examples]
            memory[out] = (
                results if call.pick is None else [slopes[call.pick] for slopes in results]
            )
            return not isfinite(sum(map(sum, examples)))
        except Exception:  # the eager engine will meet it too, and report it properly
            return True
        except BaseException as interrupt:  # it cannot pass through the kernel, so it waits here
            failure[:] = [interrupt]
            return True

    return ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)(python)


@cache
def _blas() -> int:
    from numba.extending import get_cython_function_address

    return int(get_cython_function_address("scipy.linalg.cython_blas", "dgemm"))
