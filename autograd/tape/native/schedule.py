"""Fitting a program to the processor: fewer passes over memory, and less memory to pass over."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from autograd.ops import Op
from autograd.tape.calculations import Procedure
from autograd.tape.program import (
    PADDING,
    Elementwise,
    Instruction,
    Operand,
    Outer,
    Product,
    Program,
    Rows,
    Sums,
    is_run,
    rows_read,
)

# Each new mixture of operations has to be compiled, which is not worth it for single rows, nor in
# a program that would need very many.
FEWEST_FUSED_ROWS, MOST_MIXTURES = 2, 60
MOST_STEPS, MOST_OPERANDS = 24, 8


@dataclass
class Fused:
    """Elementwise instructions done in one pass. Only `results` are written to memory."""

    steps: list[Elementwise] = field(default_factory=list)
    operands: dict[Operand, Operand] = field(default_factory=dict)  # and where each is read from
    results: list[Rows] = field(default_factory=list)

    def add(self, step: Elementwise) -> None:
        inner = {x.out for x in self.steps}
        self.operands |= {x: x for x in step.operands if x not in inner}
        self.steps.append(step)

    @cached_property
    def procedure(self) -> Procedure:
        number = {x: i for i, x in enumerate([*self.operands, *(x.out for x in self.steps)])}
        steps = [(x.op, tuple(number[y] for y in x.operands)) for x in self.steps]
        results = tuple(number[x] for x in self.results)
        return Procedure(len(self.operands), tuple(steps), results)  # type: ignore[arg-type]


Step = Instruction | Fused


class Schedule:
    """`place` has each row's place in a memory of `size` rows, some of which are used again."""

    def __init__(self, program: Program, one_lane: bool) -> None:
        self._program, self._one_lane = program, one_lane
        self._block = [0] * program.size  # the first row of whatever wrote each row
        self.constants = dict(program.constants)
        for rows in (x.out for x in program.instructions if x.out):
            self._block[rows[0] : rows[-1] + 1] = [rows[0]] * len(rows)
        given = (*self.constants, program.share)
        self._fixed: list[Rows] = [(row,) for row in given if row is not None]
        for (row,) in self._fixed:
            self._block[row] = row
        self.steps = self._fuse(MOST_STEPS)
        if len({x.procedure for x in self.steps if isinstance(x, Fused)}) > MOST_MIXTURES:
            self.steps = self._fuse(most=1)
        if one_lane:
            self._gather()
        self._allocate()
        outputs, numbered = self._blocks(program.outputs), enumerate(self.steps, 1)
        writers = (i for i, step in numbered if any(x[0] in outputs for x in _writes(step)))
        self.forward = max(writers, default=0)  # how many steps it takes to reach the outputs

    def _blocks(self, rows: Iterable[int]) -> set[int]:
        return set(map(self._block.__getitem__, rows))

    def _fuse(self, most: int) -> list[Step]:
        steps: list[Step] = []
        written: dict[int, int] = {}  # by block: which step
        last_read: dict[Operand, int] = {}  # by operand: which fused step
        for instruction in self._program.instructions:
            at = len(steps)
            if isinstance(instruction, Elementwise) and isinstance(instruction.op, Op):
                vectors = [x for x in instruction.operands if isinstance(x, tuple)]
                ready = {x: max(written.get(b, -1) for b in self._blocks(x)) for x in vectors}
                host = max([*ready.values(), *(last_read.get(x, -1) for x in vectors)])
                inner = [x for x in vectors if ready[x] == host]
                if host >= 0 and _can_join(steps[host], instruction, inner, most):
                    at = host
                else:
                    steps.append(Fused())
                steps[at].add(instruction)  # type: ignore[union-attr]
                last_read |= dict.fromkeys(vectors, at)
            else:
                steps.append(instruction)
            if instruction.out:
                written[instruction.out[0]] = at
        used = self._blocks(chain(self._program.outputs, *map(_reads, steps)))
        for step in steps:
            if isinstance(step, Fused):
                step.results = [x.out for x in step.steps if x.out[0] in used]
        return steps

    def _gather(self) -> None:
        """With one lane, a register is loaded from neighbouring rows. Copy those that are not."""
        steps: list[Step] = []
        copies: dict[Rows, Rows] = {}

        def together(rows: Rows) -> Rows:
            if is_run(rows) and self._block[rows[0]] == self._block[rows[-1]]:
                return rows
            if rows not in copies:
                first = len(self._block)
                copies[rows] = out = tuple(range(first, first + len(rows)))
                self._block += [first] * len(rows)
                if all(row in self.constants for row in rows):
                    self.constants |= zip(out, [self.constants[row] for row in rows], strict=True)
                    self._fixed.append(out)
                else:
                    steps.append(Sums(out, [(row,) for row in rows]))
            return copies[rows]

        for step in self.steps:
            match step:
                case Fused(operands=operands):
                    for x in operands:
                        if isinstance(x, tuple):
                            operands[x] = x[:1] if len(set(x)) == 1 else together(x)
                case Product(vectors=vectors, transposed=True):
                    step = step._replace(vectors=list(map(together, vectors)))
                case Outer(signals=signals):
                    step = step._replace(signals=list(map(together, signals)))
            steps.append(step)
        self.steps = steps

    def _allocate(self) -> None:
        self.place, self.size = [0] * len(self._block), 0
        free = defaultdict[int, list[int]](list)  # by size
        held: dict[int, tuple[int, int]] = {}  # by block: its size and its place

        def reserve(rows: Rows) -> tuple[int, int]:
            # With one lane, a whole register may be written from the last row on.
            size = (
                -(-(len(rows) + PADDING - 1) // PADDING) * PADDING if self._one_lane else len(rows)
            )
            if not free[size]:
                free[size].append(self.size)
                self.size += size
            start = free[size].pop()
            self.place[rows[0] : rows[-1] + 1] = range(start, start + len(rows))
            return size, start

        for rows in (tuple(range(self._program.inputs)), *self._fixed):
            reserve(rows)
        last_use = {b: step for step in self.steps for b in self._blocks(_reads(step))}
        ending = defaultdict[int, list[int]](list)
        for block in last_use.keys() - self._blocks(self._program.outputs):
            ending[id(last_use[block])].append(block)
        for step in self.steps:
            for rows in _writes(step):
                held[rows[0]] = reserve(rows)
            for size, start in (held[block] for block in ending[id(step)] if block in held):
                free[size].append(start)


def _reads(step: Step) -> Iterable[int]:
    if isinstance(step, Fused):
        return chain(*(x for x in step.operands.values() if isinstance(x, tuple)))
    return rows_read(step)


def _writes(step: Step) -> Iterable[Rows]:
    return step.results if isinstance(step, Fused) else filter(None, [step.out])


def _can_join(host: Step, step: Elementwise, inner: list[Rows], most: int) -> bool:
    """`inner` are the operands that the host writes. Each must be one of its results, in order."""
    return (
        isinstance(host, Fused)
        and len(step.out) == len(host.steps[0].out) >= FEWEST_FUSED_ROWS
        and len(host.steps) < most
        and sum(isinstance(x, tuple) for x in host.operands) < MOST_OPERANDS
        and {x.out for x in host.steps}.issuperset(inner)
    )
