"""Turning a schedule into records: for each, a routine's address, and then the words it reads."""

import ctypes
from collections import defaultdict
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise, product, takewhile, zip_longest
from math import isfinite
from operator import itemgetter, sub
from struct import pack, unpack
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
    Spread,
    Sums,
)


class Words:
    """Lists of words, and numbers, that stay at their addresses for as long as this lives."""

    def __init__(self) -> None:
        self._kept: list[Any] = []
        self._masks: dict[int, int] = {}
        self._room, self._used, self._start = np.empty(0, np.int64), 0, 0
        self.zero, self.no_mask = self.number(0.0), self.mask(32, 32)

    def add(self, words: Sequence[int]) -> int:
        if self._used + len(words) > len(self._room):
            self._room, self._used = np.empty(max(len(words), 4096), np.int64), 0
            self._start = self._room.ctypes.data
            self._kept.append(self._room)
        self._room[self._used : self._used + len(words)] = words
        self._used += len(words)
        return self._start + 8 * (self._used - len(words))

    def record(self, write: Callable[..., None], options: Iterable[Hashable], *words: int) -> int:
        return self.add([compiler.routine(write, *options), *words])

    def span(self, words: Sequence[int]) -> tuple[int, int]:
        start = self.add(words)
        return start, start + 8 * len(words)

    def number(self, x: float) -> int:
        return self.add(unpack("q", pack("d", x)) * PADDING)

    def mask(self, count: int, width: int = PADDING) -> int:
        """Set bits for those of `count` numbers that lie in the last `width`, then clear ones."""
        if (kept := (count - 1) % width + 1) not in self._masks:
            self._masks[kept] = self.add([-1] * kept + [0] * PADDING)
        return self._masks[kept]

    def callback(self, function: Callable[[int], int]) -> int:
        self._kept.append(compiler.ROUTINE(function))
        return ctypes.cast(self._kept[-1], ctypes.c_void_p).value or 0


# ---- Cutting matrix products into tiles, and writing a record for each shape of tile

NEAR = 2**14  # bytes that can be gone over again and again in the fastest cache
DEEPEST = 128  # terms of a product that are added in one go
SUMS = 12  # registers that a tile may use for its sums

Addresses = Sequence[Sequence[int]]  # of each row of each vector


@dataclass
class Products:
    """Adds its records to `listed`. `weights` and `gradients` are addresses."""

    words: Words
    listed: list[int]
    lanes: int
    width: int
    weights: int
    gradients: int

    def product(self, out: int, matrix: Matrix, vectors: Addresses, transposed: bool) -> None:
        first, stride = self.weights + 8 * matrix.start, 8 * matrix.stride
        columns = range(first, first + stride * matrix.width, stride)
        if self.lanes > 1:
            self._by_lanes(out, matrix, vectors, transposed)
        elif transposed:
            starts = [vector[0] for vector in vectors]
            self._inner(out, 8 * matrix.width, [starts], [columns], matrix.height, False)
        else:
            self._scaled(out, 8 * matrix.height, vectors, columns, matrix.height, False)

    def outer(self, matrix: Matrix, signals: Addresses, inputs: Addresses) -> None:
        out, pitch = self.gradients + 8 * matrix.start, 8 * matrix.stride
        if self.lanes == 1:
            numbers, starts = list(zip(*inputs, strict=True)), [signal[0] for signal in signals]
            self._scaled(out, pitch, numbers, starts, matrix.height, True)
            return
        # The vectors are taken a few at a time, and their rows too, so as to stay in the cache.
        near = NEAR // (8 * self.lanes)
        for p, count, _ in _pieces(len(inputs), max(near // (matrix.height + 3), 4), singly=True):
            depth = max(3, near // count // 3 * 3) if matrix.height > PADDING else matrix.width
            for k in range(0, matrix.width, depth):
                part = [x[k : k + depth] for x in inputs[p : p + count]]
                self._inner(out + k * pitch, pitch, part, signals[p : p + count], self.lanes, True)

    def _record(self, write: Callable[..., None], options: Iterable[Hashable], *words: int) -> None:
        self.listed.append(self.words.record(write, options, *words))

    def _by_lanes(self, out: int, matrix: Matrix, vectors: Addresses, transposed: bool) -> None:
        n, m, down, across = matrix.height, matrix.width, 8, 8 * matrix.stride
        if transposed:
            n, m, down, across = m, n, across, down
        listed, end = self.words.span([*chain(*vectors)])
        pitch, size, most = 8 * self.lanes, 8 * self.width, max(3, SUMS // n)
        for (k, inner, _), (j, registers, repeats) in product(
            _pieces(m, DEEPEST, singly=True), _pieces(self.lanes // self.width, most)
        ):
            for i, height, count in _pieces(n, SUMS // max(registers, 2)):
                a = self.weights + 8 * matrix.start + i * down + k * across
                self._record(
                    tiles.scaled_rows,
                    (height, registers, self.width, k > 0),
                    *(a, down, across, count, listed + 8 * k, inner, end, 8 * m),
                    *(out + i * pitch, pitch, n * pitch),
                    *(j * size, (j + registers * repeats) * size),
                )

    def _scaled(
        self,
        out: int,
        pitch: int,
        numbers: Addresses,
        vectors: Sequence[int],
        length: int,
        is_gradient: bool,
    ) -> None:
        """With one lane: out[i] = Σₖ numbers[i][k]·vectors[k], for vectors of this length."""
        across = -(-length // PADDING)
        lists: dict[tuple[int, int, int], tuple[int, int]] = {}
        # The last columns go first, since they may run over into the start of the next row.
        for j, registers, _ in reversed([*_pieces(across, 3 if len(numbers) > 2 else 6, True)]):
            for i, height, count in _pieces(len(numbers), min(8, SUMS // registers)):
                turns = 1 if len(vectors) < 8 else max(1, min(4, 8 // (height * registers)))
                extra = -len(vectors) % turns
                if (i, height, turns) not in lists:
                    padded = [*vectors, *vectors[:extra]]
                    rows = [[*row, *[self.words.zero] * extra] for row in numbers[i:]]
                    tops = range(0, height * count, height)
                    entries = (zip(padded, *rows[k : k + height], strict=True) for k in tops)
                    lists[i, height, turns] = self.words.span([*chain(*chain(*entries))])
                mask = self.words.mask(length) if j + registers == across else self.words.no_mask
                self._record(
                    tiles.scaled_vectors,
                    (height, registers, turns, is_gradient),
                    *lists[i, height, turns],
                    *(8 * (1 + height) * (len(vectors) + extra), 32 * j),
                    *(out + i * pitch, pitch, mask),
                )

    def _inner(
        self, out: int, pitch: int, left: Addresses, right: Addresses, length: int, adds: bool
    ) -> None:
        """out[i, j] = Σₖ left[k][i]·right[k][j], for vectors of this length."""
        n, m, mask = len(left[0]), len(right[0]), self.words.mask(length, length)
        us, (vs, end) = self.words.add([*chain(*left)]), self.words.span([*chain(*right)])
        fours, rest = divmod(m, PADDING)
        # The odd columns go first, since they may run over into the start of the next row.
        for j, columns, groups in ((m - rest, rest, 1), (0, PADDING, fours)):
            for i, height, count in (
                _pieces(n, 3 if columns == 4 else 4) if columns * groups else ()
            ):
                self._record(
                    tiles.inner_products,
                    (height, columns, self.width, adds),
                    *(us + 8 * i, count, 8 * n, vs + 8 * j, groups, end, 8 * m, 8 * length),
                    *(out + i * pitch + 8 * j, pitch, mask),
                )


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


# ---- The records for a whole schedule

SLOW = {ops.exp, ops.log, ops.log1p, ops.tanh, ops.sigmoid, ops.softplus}
SLOW |= {ops.one_minus_sigmoid, ops.one_minus_tanh_squared}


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
        self._products = Products(
            self.words, self.listed, lanes, self._width, self._weights, self._gradients
        )
        self.forward = 0  # how many records it takes to reach the outputs
        for i, step in enumerate(schedule.steps, 1):
            self._write(step)
            if i == schedule.forward:
                self.forward = len(self.listed)

    def _record(self, write: Callable[..., None], options: Iterable[Hashable], *words: int) -> None:
        self.listed.append(self.words.record(write, options, *words))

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
            case Product(_, matrix, vectors, transposed):
                self._products.product(out, matrix, [*map(self._at, vectors)], transposed)
            case Outer(matrix, signals, vectors):
                self._products.outer(matrix, [*map(self._at, signals)], [*map(self._at, vectors)])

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
        procedure, width = step.procedure, self._width
        if any(op in SLOW for op, _ in procedure.steps):
            lengths = runs[:: 1 + len(columns)]
            if self._lanes == 1:
                lengths = [-(-count // PADDING) * 8 * PADDING]
            width *= max(k for k in (1, 2, 4) if not any(x % (8 * width * k) for x in lengths))
        mask = self.words.mask(count, width) if self._lanes == 1 else self.words.no_mask
        options = procedure, tuple(flags), width
        self._record(loops.elementwise, options, *self.words.span(runs), mask, *scalars)

    def _sums_by_lanes(self, out: int, parts: list[list[list[int]]], largest: bool) -> None:
        """Neighbours that share their factors go together, so that those are loaded once."""
        products, sums = len(parts) == 2, list(zip(*parts, strict=True))
        widest = 4 if products else 8
        registers = max(k for k in range(1, widest + 1) if self._lanes // self._width % k == 0)
        lists, i = defaultdict[int, list[int]](list), 0
        while i < len(sums):
            columns = _sharing(sums[i : i + min(4, SUMS // registers)]) if products else sums[i]
            words, height = [*chain(*zip(*columns, strict=True))], len(columns) - products
            lists[height] += [out + i * self._pitch, 8 * len(words), *words]
            i += height
        for height, listed in lists.items():
            options = products, largest, height, registers, self._width
            self._record(loops.sums_by_lanes, options, self._pitch, *self.words.span(listed))

    def _sums_by_rows(self, out: int, parts: list[list[list[int]]], largest: bool) -> None:
        """Sums go four at a time, with one record for all the fours that lie in the same manner."""
        blank = self.words.number(float("-inf")) if largest else self.words.zero
        lists = defaultdict[tuple[str, ...], list[int]](list)
        for i in range(0, len(parts[0]), PADDING):
            found = [_listed([*zip_longest(*x[i : i + PADDING], fillvalue=blank)]) for x in parts]
            manners, entries = zip(*sorted(found, key=itemgetter(0)), strict=True)
            words = [*chain(*chain(*zip(*entries, strict=True)))]
            lists[manners] += [out + 8 * i, 8 * len(words), *words]
        for manners, listed in lists.items():
            self._record(loops.sums_by_rows, (manners, largest), *self.words.span(listed))


def _sharing(sums: list[tuple[list[int], ...]]) -> Sequence[list[int]]:
    """A list that the first sums have in common, and then the other list of each of those."""
    shared, other = sums[0]
    if len(sums) > 1 and other in sums[1]:
        shared = other
    return [shared, *(b if a == shared else a for a, b in takewhile(lambda x: shared in x, sums))]


def _listed(fours: list[tuple[int, ...]]) -> tuple[str, list[tuple[int, ...]]]:
    """How these groups of addresses lie, and as much of each as it then takes to list it."""
    steps = {b - a for four in fours for a, b in pairwise(four)}
    if steps <= {0} or steps == {8}:
        return "together" if 8 in steps else "same", [four[:1] for four in fours]
    return "apart", [(four + four[:1] * 3)[:PADDING] for four in fours]


def _python_call(
    step: Elementwise, memory: Array, places: Array, interrupts: list[BaseException]
) -> Callable[[int], int]:
    out, size = places[list(step.out)], len(step.out) * memory.shape[1]
    operands = [places[list(x)] if isinstance(x, tuple) else x for x in step.operands]

    def calls() -> Generator[bool, int, None]:
        """Ctrl-C is raised as soon as Python next runs, and ctypes would throw it away.

        A function would be just outside its `try` at that moment. A generator wakes up inside.
        """
        trouble = False
        while True:
            try:
                while True:
                    yield trouble
                    columns = [
                        [x] * size if isinstance(x, float) else memory[x].ravel().tolist()
                        for x in operands
                    ]
                    memory[out] = np.reshape(list(map(step.op.value, *columns)), (len(out), -1))
                    trouble = not isfinite(sum(map(sum, columns)))
            except GeneratorExit:
                return
            except Exception:  # the eager engine will meet it too, and report it properly
                trouble = True
            except BaseException as interrupt:  # it cannot pass through the driver, so it waits
                interrupts[:], trouble = [interrupt], True

    next(waiting := calls())
    return waiting.send
