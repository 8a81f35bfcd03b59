"""A program with its memory, ready for the kernel."""

import ctypes
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache, cached_property
from math import ceil, isfinite
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autograd.tape.native import compiler
from autograd.tape.native.matrices import WIDTH
from autograd.tape.program import Program
from autograd.tape.trace import Trace

Array = NDArray[Any]

CORES = min(os.cpu_count() or 1, 4)
MOST_LANES = 128
ROOM = 2**15  # floats of working memory that still fit a core's own cache
WORK_PER_CALL = 2**28  # multiplications, roughly; Python gets a turn for Ctrl-C after this many


class Machine:
    """Runs a program on up to `rows` examples at a time."""

    def __init__(self, program: Program, rows: int) -> None:
        self.program, self.lanes = program, _lanes(program, rows)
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
        outputs = self.memory[program.first_output :].ctypes.data
        # `replay` in kernel.py unpacks these. The last five are set by `train_with`.
        self._setup = np.array([self.lanes, *addresses, python, outputs, 0, 0, 0, 0, 0], np.int64)
        code = np.array(program.code, np.int64).reshape(-1, 9)
        spare = np.zeros(max(program.rows, self.lanes), np.int64)
        self._fixed = (code, np.array(program.lists, np.int64), spare, self._setup)
        self._kernel = compiler.kernel()

    def train_with(self, rule: Trace, memory: Array, mean: bool) -> None:
        """Update the weights after each batch. `memory` has a row for all that `rule` remembers."""
        update, constants = compiler.update_function(rule, len(memory))
        self._held = memory, np.array(constants)  # the kernel knows only their addresses
        self._setup[6:] = update, memory.shape[1], *(x.ctypes.data for x in self._held), mean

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
        X, Y, results = frozen(X), frozen(Y), np.empty((len(X), self.program.outputs))
        crew = [self]
        if len(X) > self.rows_per_call // 16 and not self.program.calls:
            crew += self._twins
            for twin in self._twins:
                twin.weights[:] = self.weights

        def work(machine: Machine, start: int, end: int) -> int:
            return (
                start + machine.replay(X, Y, np.arange(start, end), results[start:], self.lanes)[0]
            )

        rounds = ceil(len(X) / len(crew) / self.rows_per_call) or 1
        share = ceil(len(X) / len(crew) / rounds) or 1
        for first in range(0, len(X), share * len(crew)):
            spans = [
                (start, min(start + share, len(X)))
                for start in range(first, len(X), share)[: len(crew)]
            ]
            others = [
                _threads().submit(work, twin, *span)
                for twin, span in zip(crew[1:], spans[1:], strict=False)
            ]
            try:
                reached = [work(self, *spans[0])]
            finally:
                wait(others)
            for stop, (_, end) in zip(
                reached + [other.result() for other in others], spans, strict=True
            ):
                while stop < end:
                    resume = min(stop + self.lanes, end)
                    results[stop:resume] = list(map(eager, range(stop, resume)))
                    stop = work(self, resume, end)
        return results

    @cached_property
    def _twins(self) -> list["Machine"]:
        return [Machine(self.program, self.lanes) for _ in range(CORES - 1)]


def _threads() -> ThreadPoolExecutor:
    return _pool(os.getpid())  # a forked process has none of its parent's threads


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(CORES - 1)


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


def _lanes(program: Program, rows: int) -> int:
    """One, or whole registers: as many as fit the cache, dividing the rows evenly."""
    if rows == 1 or program.rows > 64 * ROOM:
        return 1
    most = min(MOST_LANES, max(ROOM // program.rows // WIDTH, 2) * WIDTH)
    return ceil(rows / ceil(rows / most) / WIDTH) * WIDTH
