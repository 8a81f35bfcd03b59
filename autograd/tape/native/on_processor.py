"""A program with its memory, run by the driver."""

from contextlib import AbstractContextManager, nullcontext
from ctypes import addressof, c_char
from functools import partial
from math import ceil
from struct import Struct

import numpy as np

from autograd.tape.calculations import Procedure
from autograd.tape.machine import Array, CompileError, Machine, count_factors, no_targets
from autograd.tape.native import compiler, driver, loops, partner
from autograd.tape.native.records import Records, Words
from autograd.tape.native.schedule import Schedule
from autograd.tape.on_arrays import ArrayMachine
from autograd.tape.program import PADDING, Collect, Elementwise, Program

MOST_THREADS = 4
MOST_LANES = 64
ROOM = 2**15  # floats of working memory that still fit a core's own cache

# Two threads share a batch with this much work in all, and for each weight that they must pass.
SHARED_WORK, SHARED_WORK_PER_WEIGHT = 200_000, 128
SHARED_TABLE = 2**21  # the work of evaluating a table, from which waking other threads pays

_CALL = Struct(f"{len(driver.CALL)}q")


class _Worker:
    """One thread's memory, and its job: the words that the driver calls CALL and BATCH."""

    def __init__(self, program: Program, schedule: Schedule, lanes: int, weights: Array) -> None:
        self.records = records = Records(schedule, lanes, weights)
        self.job = np.zeros(len(driver.CALL + driver.BATCH), np.int64)
        words, self._one_lane = records.words, lanes == 1
        first, end = words.span(records.listed)
        self.loss = words.add([0] * 16) + 64  # on a cache line of its own
        self._fields = {
            "records": first,
            "forward_end": first + 8 * records.forward,
            "records_end": end,
            "lanes": lanes,
            "inputs": records.address[0],
            "shares": records.address[program.share] if program.share else words.add([0] * lanes),
            "outputs": words.add([records.address[row] for row in program.outputs]),
            "output_count": len(program.outputs),
            "spare": words.add([0] * 2 * lanes),
            "loss": self.loss,
        }
        self._alone = self.record(0, self.job, 0, 0)

    def record(self, routine: int, job: Array, skip: int, most: int) -> int:
        given = {"routine": routine, "job": job.ctypes.data, "skip": skip, "most": most}
        return self.records.words.add([(self._fields | given)[name] for name in driver.WORKER])

    def aim(self, X: Array, Y: Array, rows: Array, table: Array, batch: int, mean: bool) -> None:
        tables = _address(X), X.shape[1], _address(Y), Y.shape[1]
        _CALL.pack_into(
            self.job.data, 0, *tables, _address(rows), len(rows), _address(table), batch, mean
        )

    def run(self, routine: compiler.Routine, record: int) -> int:
        done = routine(record)
        if self.records.interrupts:
            raise self.records.interrupts.pop()
        return done

    def fill_as_aimed(self) -> int:
        return self.run(compiler.callable_routine(driver.fill, self._one_lane), self._alone)

    def fill(self, X: Array, Y: Array, results: Array) -> int:
        rows = np.arange(len(X), dtype=np.int64)
        self.aim(X, Y, rows, results, 0, False)
        return self.fill_as_aimed()


class NativeMachine(Machine):
    """A large batch is always added up in two halves, however many cores there are to do it."""

    speed = 2**30

    def __init__(self, program: Program, rows: int) -> None:
        self._schedule, self._work = Schedule(program, one_lane=rows == 1), program.work()
        self._calls_python = any(isinstance(x, Elementwise) for x in self._schedule.steps)
        least = max(SHARED_WORK, SHARED_WORK_PER_WEIGHT * program.trained)
        is_large = rows >= 4 * compiler.WIDEST and rows * self._work >= least
        self._parts = 2 if program.share and is_large and not self._calls_python else 1
        part = ceil(rows / self._parts)
        super().__init__(program, _lanes(self._schedule.size, len(program.weights), part))
        self._part = ceil(part / self.lanes) * self.lanes
        self._workers: list[_Worker] = []
        self._hire(self._parts)
        self._point: tuple[Array, ...] = ()
        self._spare: Machine | None = None  # fills tables if that routine cannot be compiled
        self._shares: list[int] = []  # each worker's record for its part of a batch
        self._partner: AbstractContextManager[None] = nullcontext()
        if self._parts == 2:
            self._partner = partner.Partner(rows * self._work // 2)

    def _hire(self, count: int) -> None:
        while len(self._workers) < count:
            self._workers.append(_Worker(self.program, self._schedule, self.lanes, self.weights))

    def train_with(self, rule: Procedure, constants: list[float], memory: Array) -> None:
        words, crew = Words(), self._workers[: self._parts]
        self._train = compiler.callable_routine(driver.train)
        if not self._shares:
            routine = compiler.routine(driver.accumulate, self.lanes == 1)
            job, part = crew[0].job, self._part
            self._shares = [x.record(routine, job, k * part, part) for k, x in enumerate(crew)]
        count = count_factors(rule, constants, memory)
        factors, self._total = words.add([0] * (count + 1)), np.zeros(1)
        scalars = [*range(factors, factors + 8 * count, 8), *map(words.number, constants)]
        flags = (False,) * (2 + len(memory)) + (True,) * len(scalars)
        # With one lane, a matrix's gradient is written afresh each time.
        clears = self.lanes > 1 or any(isinstance(x, Collect) for x in self._schedule.steps)
        routine = compiler.routine(loops.elementwise, rule, flags, PADDING, len(crew), clears)

        state = [x.ctypes.data for x in (self.weights, *memory)]
        gradients = [x.records.gradients.ctypes.data for x in crew]
        starts = [state[0], gradients[0], *state[1:], *state, *gradients[1:]]
        size, updates = 8 * self.program.trained, []
        ends = [size // 128 * 64, size] if len(crew) == 2 and size >= 128 else [size]
        for first, end in zip([0, *ends], ends, strict=False):
            run = words.span([end - first, *(start + first for start in starts)])
            updates.append(words.add([routine, *run, words.no_mask, *scalars]))

        def together(records: list[int]) -> int:
            if isinstance(self._partner, partner.Partner) and len(records) == 2:
                return words.record(partner.both, (), self._partner.board, *records)
            return records[0]

        losses = [*(x.loss for x in crew), words.zero][:2]
        steps = crew[0].job.ctypes.data, together(self._shares), together(updates)
        self._training = words.add([0, *steps, factors, count, self._total.ctypes.data, *losses])
        self._held = words, memory  # the driver knows only their addresses

    def train(
        self, X: Array, Y: Array, rows: Array, factors: Array, batch: int, mean: bool
    ) -> tuple[int, float]:
        if not len(rows):
            return 0, 0.0
        rows, first = np.ascontiguousarray(rows, np.int64), self._workers[0]
        first.aim(X, Y, rows, factors, batch, mean)
        with self._partner:
            done = first.run(self._train, self._training)
        return done, self._total.item()

    def fill(self, X: Array, Y: Array, results: Array) -> int:
        if self._spare is None:
            try:
                return self._fill(X, Y, results)
            except CompileError:
                self._spare = ArrayMachine(self.program, MOST_LANES)
        self._spare.weights[:] = self.weights
        return self._spare.fill(X, Y, results)

    def _fill(self, X: Array, Y: Array, results: Array) -> int:
        if len(X) * self._work < SHARED_TABLE or self._calls_python:
            return self._workers[0].fill(X, Y, results)
        size = ceil(len(X) / min(partner.CORES, MOST_THREADS) / self.lanes) * self.lanes
        spans = [slice(start, start + size) for start in range(0, len(X), size)]
        self._hire(len(spans))
        tasks = [
            partial(worker.fill, X[span], Y[span], results[span])
            for worker, span in zip(self._workers, spans, strict=False)
        ]
        done = 0
        for span, count in zip(spans, partner.side_by_side(tasks), strict=True):
            if done == span.start:
                done += count
        return done

    def evaluate_one(self, point: Array) -> Array | None:
        """Finding an array's address takes longer than the work, so these arrays are kept."""
        worker = self._workers[0]
        if not self._point:
            first = super().evaluate_one(point)  # which compiles the routine, if that can be done
            if self._spare is not None:
                return first
            X, results = np.empty((1, self.program.inputs)), np.empty(len(self.program.outputs))
            worker.aim(X, no_targets(1), rows := np.zeros(1, np.int64), results, 0, False)
            self._point = X, results, worker.job.copy(), rows
        X, results, job, _ = self._point
        X[0], worker.job[:] = point, job
        return results.copy() if worker.fill_as_aimed() else None


def _address(array: Array) -> int:
    """NumPy's own way is four times slower, and so much of a short epoch."""
    if array.flags.writeable and array.size:
        return addressof(c_char.from_buffer(array.data))
    return array.ctypes.data


def _lanes(size: int, weights: int, rows: int) -> int:
    """One, or whole registers: as many as fit the cache, dividing the rows evenly."""
    if rows == 1:
        return 1
    # Where there are many weights, it matters more that each pass over them serves many examples.
    fitting = max(min(ROOM // size, MOST_LANES), min(3 * weights // size, 2 * MOST_LANES))
    most = max(fitting // 8 * 8, 8)
    return ceil(rows / ceil(rows / most) / compiler.WIDEST) * compiler.WIDEST
