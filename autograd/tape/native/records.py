"""Turning a schedule into records: for each, a routine's address, and then the words it reads."""

from collections import defaultdict
from collections.abc import Callable, Generator, Hashable, Iterable, Sequence
from itertools import chain, pairwise, takewhile, zip_longest
from math import isfinite
from operator import itemgetter, sub

import numpy as np

from autograd import ops
from autograd.tape.machine import Array, aligned
from autograd.tape.native import compiler, loops
from autograd.tape.native.products import SUMS, Products
from autograd.tape.native.schedule import Fused, Schedule, Step
from autograd.tape.native.words import Words
from autograd.tape.program import (
    PADDING,
    Collect,
    Elementwise,
    Largest,
    Outer,
    Product,
    Spread,
    Sums,
)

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
