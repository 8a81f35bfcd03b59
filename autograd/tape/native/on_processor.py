"""A program with its memory, run by the driver."""

import os
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache, cached_property
from math import ceil

import numpy as np

from autograd.tape.calculations import Procedure
from autograd.tape.machine import Array, Machine, no_targets
from autograd.tape.native import compiler, driver
from autograd.tape.native.records import ROUTINE, Records, Words
from autograd.tape.native.schedule import Schedule
from autograd.tape.program import Elementwise, Program

CORES = min(os.cpu_count() or 1, 4)
MOST_LANES = 64
ROOM = 2**15  # floats of working memory that still fit a core's own cache

_FIELD = {name: i for i, name in enumerate(driver.JOB)}
_PER_CALL = slice(_FIELD["X"], None)


class _Worker:
    """What one thread needs to run a schedule."""

    def __init__(self, program: Program, schedule: Schedule, lanes: int, weights: Array) -> None:
        self.records = records = Records(schedule, lanes, weights)
        self._one_lane, words = lanes == 1, records.words
        nothing = words.add([compiler.routine(driver.rest)])
        self.job = np.zeros(len(driver.JOB), np.int64)
        self._address = self.job.ctypes.data
        first, end = words.span(records.listed or [nothing])
        self.set(
            records=first,
            records_end=end,
            lanes=lanes,
            inputs=records.address[0],
            shares=records.address[program.share] if program.share else words.add([0] * lanes),
            outputs=words.add([records.address[row] for row in program.outputs]),
            output_count=len(program.outputs),
            spare=words.add([0] * lanes),
        )

    def set(self, **fields: int) -> None:
        for name, word in fields.items():
            self.job[_FIELD[name]] = word

    def aim(self, X: Array, Y: Array, rows: Array, table: Array, batch: int, mean: bool) -> None:
        tables = X.ctypes.data, X.shape[1], Y.ctypes.data, Y.shape[1]
        self.job[_PER_CALL] = (
            *tables,
            rows.ctypes.data,
            len(rows),
            table.ctypes.data,
            batch,
            mean,
            0,
        )

    def run(self, training: bool) -> int:
        done: int = _driver(training, self._one_lane)(self._address)
        if self.records.interrupts:
            raise self.records.interrupts.pop()
        return done

    def fill(self, X: Array, Y: Array, results: Array) -> int:
        rows = np.arange(len(X), dtype=np.int64)
        self.aim(X, Y, rows, results, 0, False)
        return self.run(training=False)


class NativeMachine(Machine):
    speed = 2**30

    def __init__(self, program: Program, rows: int) -> None:
        self._schedule = Schedule(program, one_lane=rows == 1)
        super().__init__(program, _lanes(self._schedule.size, rows))
        self._worker = self._new_worker()
        self._calls_python = any(isinstance(x, Elementwise) for x in self._schedule.steps)

    def _new_worker(self) -> _Worker:
        return _Worker(self.program, self._schedule, self.lanes, self.weights)

    def train_with(self, rule: Procedure, constants: list[float], memory: Array) -> None:
        self._held = words, _ = Words(), memory  # the driver knows only their addresses
        count = rule.inputs - 2 - len(memory) - len(constants)
        factors = words.add([0] * (count + 1))
        scalars = [*range(factors, factors + 8 * count, 8), *map(words.number, constants)]
        state = [self.weights[: self.program.trained], *memory]
        update = self._worker.records.update(rule, state, scalars, words)
        self._worker.set(update=update, factors=factors, factor_count=count)

    def train(
        self, X: Array, Y: Array, rows: Array, factors: Array, batch: int, mean: bool
    ) -> tuple[int, float]:
        if not len(rows):
            return 0, 0.0
        rows = np.ascontiguousarray(rows, np.int64)
        self._worker.aim(X, Y, rows, factors, batch, mean)
        done = self._worker.run(training=True)
        return done, self._worker.job.view(float).item(-1)

    def fill(self, X: Array, Y: Array, results: Array) -> int:
        if CORES == 1 or len(X) < self.rows_per_call // 512 + 2 * self.lanes or self._calls_python:
            return self._worker.fill(X, Y, results)
        size = ceil(len(X) / CORES / self.lanes) * self.lanes
        spans = [slice(start, start + size) for start in range(0, len(X), size)]
        first, *rest = [(X[span], Y[span], results[span]) for span in spans]
        others = [
            _pool(os.getpid()).submit(twin.fill, *tables)
            for twin, tables in zip(self._twins, rest, strict=False)
        ]
        try:
            done = self._worker.fill(*first)
        finally:
            wait(others)
        for span, other in zip(spans[1:], others, strict=True):
            if done == span.start:
                done += other.result()
        return done

    @cached_property
    def _twins(self) -> list[_Worker]:
        return [self._new_worker() for _ in range(CORES - 1)]

    @cached_property
    def _point(self) -> tuple[Array, Array, Array]:
        """Room for one point and its outputs, and the job that runs it."""
        X, results = np.empty((1, self.program.inputs)), np.empty(len(self.program.outputs))
        self._first_row = np.zeros(1, np.int64)
        self._worker.aim(X, no_targets(1), self._first_row, results, 0, False)
        return X, results, self._worker.job.copy()

    def evaluate_one(self, point: Array) -> Array | None:
        X, results, job = self._point
        X[0], self._worker.job[:] = point, job
        return results.copy() if self._worker.run(training=False) else None


@cache
def _driver(training: bool, one_lane: bool):  # type: ignore[no-untyped-def]
    return ROUTINE(compiler.routine(driver.train if training else driver.fill, one_lane))


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """A forked process has none of its parent's threads, so each has its own pool."""
    return ThreadPoolExecutor(CORES - 1)


def _lanes(size: int, rows: int) -> int:
    """One, or whole registers: as many as fit the cache, dividing the rows evenly."""
    if rows == 1:
        return 1
    width = compiler.WIDEST
    most = min(MOST_LANES, max(ROOM // size // 8 * 8, 8))
    return ceil(rows / ceil(rows / most) / width) * width
