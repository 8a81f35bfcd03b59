"""Turning a schedule into records: for each, a routine's address, and then the words it reads."""

import ctypes
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import chain, pairwise, zip_longest
from math import isfinite
from operator import sub
from typing import Any

import numpy as np

from autograd import ops
from autograd.tape.machine import Array, aligned
from autograd.tape.native import compiler, loops, tiles
from autograd.tape.native.schedule import Fused, Schedule, Step
from autograd.tape.program import (
    PADDING,
    Collect,
    Elementwise,
    Largest,
    Matrix,
    Outer,
    Product,
    Rows,
    Spread,
    Sums,
    is_run,
)

NEAR = 2**14  # bytes that can be gone over again and again in the fastest cache
DEEPEST = 128  # terms of a product that are added in one go
SLOW = {ops.exp, ops.log, ops.log1p, ops.tanh, ops.sigmoid, ops.softplus}
SLOW |= {ops.one_minus_sigmoid, ops.one_minus_tanh_squared}


class Words:
    """Lists of words, and numbers, that stay at their addresses for as long as this lives."""

    def __init__(self) -> None:
        self._kept: list[Any] = []
        self._room, self._used, self._start = np.empty(0, np.int64), 0, 0

    def add(self, words: Sequence[int]) -> int:
        if self._used + len(words) > len(self._room):
            self._room, self._used = np.empty(max(len(words), 4096), np.int64), 0
            self._start = self._room.ctypes.data
            self._kept.append(self._room)
        self._room[self._used : self._used + len(words)] = words
        self._used += len(words)
        return self._start + 8 * (self._used - len(words))

    def span(self, words: Sequence[int]) -> tuple[int, int]:
        start = self.add(words)
        return start, start + 8 * len(words)

    def number(self, x: float) -> int:
        return self.add(np.array([x] * PADDING).view(np.int64).tolist())

    def mask(self, count: int, width: int = PADDING) -> int:
        """Set bits for those of `count` numbers that lie in the last `width`, then clear ones."""
        return self.add([-1] * ((count - 1) % width + 1) + [0] * PADDING)

    def callback(self, function: Callable[[int], int]) -> int:
        self._kept.append(compiler.ROUTINE(function))
        return ctypes.cast(self._kept[-1], ctypes.c_void_p).value or 0


class Records:
    """One thread's memory and gradients, and the `listed` records that run a schedule on them."""

    def __init__(self, schedule: Schedule, lanes: int, weights: Array) -> None:
        self.words, self.listed = Words(), list[int]()
        self.interrupts: list[BaseException] = []
        self._lanes, self._pitch = lanes, 8 * lanes
        self._width = compiler.WIDEST if lanes > 1 else PADDING
        self._memory = aligned(schedule.size * lanes).reshape(-1, lanes)
        self._places = np.array(schedule.place)
        self.address = (self._memory.ctypes.data + self._pitch * self._places).tolist()
        for row, number in schedule.constants.items():
            self._memory[schedule.place[row]] = number
        self.gradients = aligned(len(weights))
        self._weights, self._gradients = weights.ctypes.data, self.gradients.ctypes.data
        self._zero, self._all = self.words.number(0.0), self.words.add([-1] * 64)
        self.forward = 0  # how many records it takes to reach the outputs
        for i, step in enumerate(schedule.steps, 1):
            self._write(step)
            if i == schedule.forward:
                self.forward = len(self.listed)

    def _record(self, write: Callable[..., None], options: Iterable[Hashable], *words: int) -> None:
        self.listed.append(self.words.add([compiler.routine(write, *options), *words]))

    def _at(self, rows: Iterable[int]) -> list[int]:
        return list(map(self.address.__getitem__, rows))

    def _write(self, step: Step) -> None:
        out = self.address[step.out[0]] if not isinstance(step, Fused) and step.out else 0
        one_lane = self._lanes == 1
        match step:
            case Fused():
                self._fused(step)
            case Elementwise():
                call = _python_call(step, self._memory, self._places, self.interrupts)
                self.listed.append(self.words.add([self.words.callback(call)]))
            case Sums(_, terms) | Largest(_, terms):
                parts = (
                    [terms, step.factors] if isinstance(step, Sums) and step.factors else [terms]
                )
                addresses = [list(map(self._at, part)) for part in parts]
                write = self._sums_by_rows if one_lane else self._sums_by_lanes
                write(out, addresses, isinstance(step, Largest))
            case Spread(_, places) if one_lane:
                self._sums_by_rows(out, [[[self._weights + 8 * k] for k in places]], False)
            case Spread(_, places):
                listed = self.words.span([self._weights + 8 * k for k in places])
                self._record(loops.spread, [self._width], out, self._pitch, *listed)
            case Collect(rows, places):
                pairs = zip(self._at(rows), [self._gradients + 8 * k for k in places], strict=True)
                listed, width = self.words.span([*chain(*pairs)]), 1 if one_lane else self._width
                self._record(loops.collect, [width], self._pitch, *listed)
            case Product(_, matrix, vectors, transposed) if not one_lane:
                self._product_by_lanes(out, matrix, vectors, transposed)
            case Product(_, matrix, vectors, False):
                columns, numbers = self._columns(matrix), list(map(self._at, vectors))
                self._scaled(out, 8 * matrix.height, numbers, columns, matrix.height, False)
            case Product(_, matrix, vectors, True):
                signals, columns = self._at(rows[0] for rows in vectors), self._columns(matrix)
                self._inner(out, 8 * matrix.width, [signals], [columns], matrix.height, False)
            case Outer(matrix, signals, vectors):
                self._outer(matrix, signals, list(map(self._at, vectors)))

    def _fused(self, step: Fused) -> None:
        count, scalars, vectors, flags = len(step.results[0]), [], [], []
        for x in step.operands.values():
            if isinstance(x, tuple) and (len(x) > 1 or self._lanes > 1):
                vectors.append(x)
                flags.append(False)
            else:
                scalars.append(self.address[x[0]] if isinstance(x, tuple) else self.words.number(x))
                flags.append(True)
        columns = [self._at(rows) for rows in vectors + step.results]
        breaks = {0, count}
        for column in columns[: len(vectors)]:
            gaps = map(sub, column[1:], column)
            breaks.update(k for k, gap in enumerate(gaps, 1) if gap != self._pitch)
        runs: list[int] = []
        for start, end in pairwise(sorted(breaks)):
            runs += [(end - start) * self._pitch, *(column[start] for column in columns)]
        # A long formula waits on its own steps, unless it has several registers on the go.
        procedure, width = step.procedure(), self._width
        if any(op in SLOW for op, _ in procedure.steps):
            lengths = runs[:: 1 + len(columns)]
            if self._lanes == 1:
                lengths = [-(-count // PADDING) * 8 * PADDING]
            width *= max(k for k in (1, 2, 4) if not any(x % (8 * width * k) for x in lengths))
        mask = self.words.mask(count, width) if self._lanes == 1 else self._all
        options = procedure, tuple(flags), width, 0
        self._record(loops.elementwise, options, *self.words.span(runs), mask, *scalars)

    def _sums_by_lanes(self, out: int, parts: list[list[list[int]]], largest: bool) -> None:
        listed: list[int] = []
        for addresses in zip(*parts, strict=True):
            listed.append(8 * len(parts) * len(addresses[0]))
            listed += chain(*zip(*addresses, strict=True))
        registers = max(k for k in range(1, 9) if self._lanes // self._width % k == 0)
        options, end = (len(parts) == 2, largest, registers, self._width), len(parts[0])
        words = out, out + end * self._pitch, self._pitch, self.words.add(listed)
        self._record(loops.sums_by_lanes, options, *words)

    def _sums_by_rows(self, out: int, parts: list[list[list[int]]], largest: bool) -> None:
        count, blank = len(parts[0]), self.words.number(float("-inf")) if largest else self._zero
        blocks = [
            [
                [*zip_longest(*part[i : i + PADDING], fillvalue=blank)]
                for i in range(0, count, PADDING)
            ]
            for part in parts
        ]
        manners = [_manner(set(chain(*part))) for part in blocks]
        listed: list[int] = []
        for block in zip(*blocks, strict=True):
            entries = [
                [
                    (four + four[:1] * 3)[:PADDING] if manner == "apart" else four[:1]
                    for four in fours
                ]
                for fours, manner in zip(block, manners, strict=True)
            ]
            words = [*chain(*chain(*zip(*entries, strict=True)))]
            listed += [8 * len(words), *words]
        options = tuple(manners), largest
        self._record(loops.sums_by_rows, options, out, out + 8 * count, self.words.add(listed))

    def _columns(self, matrix: Matrix) -> range:
        first = self._weights + 8 * matrix.start
        return range(first, first + 8 * matrix.stride * matrix.width, 8 * matrix.stride)

    def _product_by_lanes(
        self, out: int, matrix: Matrix, vectors: Sequence[Rows], transposed: bool
    ) -> None:
        n, m, down, across = matrix.height, matrix.width, 8, 8 * matrix.stride
        if transposed:
            n, m, down, across = m, n, across, down
        listed, end = self.words.span(self._at(chain(*vectors)))
        pitch, size = self._pitch, 8 * self._width
        for k, inner, _ in _pieces(m, DEEPEST, singly=True):
            for j, registers, repeats in _pieces(
                self._lanes // self._width, 2 if n > 4 else 12 // n
            ):
                for i, height, count in _pieces(n, 12 // max(registers, 2)):
                    a = self._weights + 8 * matrix.start + i * down + k * across
                    self._record(
                        tiles.scaled_rows,
                        (height, registers, self._width, k > 0),
                        *(a, down, across, count, listed + 8 * k, inner, end, 8 * m),
                        *(out + i * pitch, pitch, n * pitch),
                        *(j * size, (j + registers * repeats) * size),
                    )

    def _scaled(
        self,
        out: int,
        pitch: int,
        numbers: Sequence[Sequence[int]],
        vectors: Sequence[int],
        length: int,
        is_gradient: bool,
    ) -> None:
        """With one lane: out[i] = Σₖ numbers[i][k]·vectors[k], for vectors of this length."""
        across = -(-length // PADDING)
        lists: dict[tuple[int, int, int], tuple[int, int]] = {}
        # The last columns go first, since they may run over into the start of the next row.
        for j, registers, _ in reversed([*_pieces(across, 3 if len(numbers) > 2 else 6, True)]):
            for i, height, count in _pieces(len(numbers), min(8, 12 // registers)):
                turns = 1 if len(vectors) < 8 else max(1, min(4, 8 // (height * registers)))
                extra = -len(vectors) % turns
                if (i, height, turns) not in lists:
                    padded = [*vectors, *vectors[:extra]]
                    rows = [[*row, *[self._zero] * extra] for row in numbers[i:]]
                    tops = range(0, height * count, height)
                    entries = (zip(padded, *rows[k : k + height], strict=True) for k in tops)
                    lists[i, height, turns] = self.words.span([*chain(*chain(*entries))])
                mask = self.words.mask(length) if j + registers == across else self._all
                self._record(
                    tiles.scaled_vectors,
                    (height, registers, turns, is_gradient),
                    *lists[i, height, turns],
                    *(8 * (1 + height) * (len(vectors) + extra), 32 * j),
                    *(out + i * pitch, pitch, mask),
                )

    def _inner(
        self,
        out: int,
        pitch: int,
        left: Sequence[Sequence[int]],
        right: Sequence[Sequence[int]],
        length: int,
        is_gradient: bool,
    ) -> None:
        """out[i, j] = Σₖ left[k][i]·right[k][j], for vectors of this length."""
        n, m, mask = len(left[0]), len(right[0]), self.words.mask(length, length)
        us, (vs, end) = self.words.add([*chain(*left)]), self.words.span([*chain(*right)])
        for j in reversed(range(0, m, PADDING)):  # the last may run over, as in `_scaled`
            columns = min(PADDING, m - j)
            for i, height, count in _pieces(n, min(12 // columns, 4)):
                self._record(
                    tiles.inner_products,
                    (height, columns, self._width, is_gradient),
                    *(us + 8 * i, count, 8 * n, vs + 8 * j, end, 8 * m, 8 * length),
                    *(out + i * pitch + 8 * j, pitch, mask),
                )

    def _outer(self, matrix: Matrix, signals: Sequence[Rows], inputs: list[list[int]]) -> None:
        out, pitch = self._gradients + 8 * matrix.start, 8 * matrix.stride
        if self._lanes == 1:
            numbers, starts = list(zip(*inputs, strict=True)), self._at(x[0] for x in signals)
            self._scaled(out, pitch, numbers, starts, matrix.height, True)
            return
        errors = list(map(self._at, signals))
        most = max(NEAR // self._pitch // (matrix.height + 3), -(-64 // self._lanes))
        for p, count, _ in _pieces(len(inputs), most, singly=True):
            depth = max(3, NEAR // self._pitch // count // 3 * 3) if matrix.height > 4 else 3 * NEAR
            for k in range(0, matrix.width, depth):
                part = [x[k : k + depth] for x in inputs[p : p + count]]
                self._inner(out + k * pitch, pitch, part, errors[p : p + count], self._lanes, True)


def _pieces(total: int, most: int, singly: bool = False) -> Iterator[tuple[int, int, int]]:
    """Cut a length into few pieces of nearly one size. Gives (start, size, how many like it)."""
    count = -(-total // most)
    size, longer = divmod(total, count)
    for start, length, repeats in (
        (0, size + 1, longer),
        (longer * (size + 1), size, count - longer),
    ):
        if singly:
            yield from ((start + k * length, length, 1) for k in range(repeats))
        elif repeats:
            yield start, length, repeats


def _manner(groups: set[tuple[int, ...]]) -> str:
    if all(len(set(addresses)) == 1 for addresses in groups):
        return "same"
    together = all(is_run([address // 8 for address in addresses]) for addresses in groups)
    return "together" if together else "apart"


def _python_call(
    step: Elementwise, memory: Array, places: Array, interrupts: list[BaseException]
) -> Callable[[int], int]:
    out, size = places[list(step.out)], len(step.out) * memory.shape[1]
    operands = [places[list(x)] if isinstance(x, tuple) else x for x in step.operands]

    def call(_: int) -> int:
        try:
            columns = [
                [x] * size if isinstance(x, float) else memory[x].ravel().tolist() for x in operands
            ]
            memory[out] = np.reshape(list(map(step.op.value, *columns)), (len(out), -1))
            return not isfinite(sum(map(sum, columns)))
        except Exception:  # the eager engine will meet it too, and report it properly
            return True
        except BaseException as interrupt:  # it cannot pass through the driver, so it waits here
            interrupts[:] = [interrupt]
            return True

    return call
