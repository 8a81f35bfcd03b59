"""What a graph is lowered to, and what every back end runs.

Memory is a table with a row for each quantity and a column, or lane, for each example. An
instruction does one thing to many rows, so the cost of starting it is shared by many numbers.
Each row is written once. The weights and their gradients lie apart, one number each.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, NamedTuple

from autograd.ops import Op
from autograd.value import Value

Rows = tuple[int, ...]
Operand = Rows | float

PADDING = 4  # a matrix's columns start at multiples of this, to suit vector registers
PADDING_WEIGHT = Value(0.0)


@dataclass(frozen=True)
class PythonCall:
    """A rule that only works on floats, so it has to be called for one example at a time."""

    function: Callable[..., Any]
    pick: int | None = None  # which of the partials

    def value(self, *numbers: float) -> Any:
        result = self.function(*numbers)
        return result if self.pick is None else result[self.pick]


class Matrix(NamedTuple):
    """Weights side by side: the one in row i and column k is at start + k·stride + i."""

    start: int
    height: int
    width: int
    stride: int


class Elementwise(NamedTuple):
    out: Rows
    op: Op | PythonCall
    operands: tuple[Operand, ...]


class Sums(NamedTuple):
    """Each row of `out` is the sum of its terms, each times its factor if there are factors."""

    out: Rows
    terms: Sequence[Rows]
    factors: Sequence[Rows] = ()


class Largest(NamedTuple):
    out: Rows
    terms: Sequence[Rows]


class Spread(NamedTuple):
    """Copy the weights at these places to every lane."""

    out: Rows
    places: Sequence[int]


class Product(NamedTuple):
    """The matrix, or its transpose, times each of the vectors. The results follow one another."""

    out: Rows
    matrix: Matrix
    vectors: Sequence[Rows]
    transposed: bool = False


class Outer(NamedTuple):
    """Add each signal times its vector's transpose, for every lane, to the matrix's gradient."""

    matrix: Matrix
    signals: Sequence[Rows]
    vectors: Sequence[Rows]
    out: Rows = ()


class Collect(NamedTuple):
    """Add each row, over all its lanes, to the gradient of the weight at its place."""

    rows: Rows
    places: Sequence[int]
    out: Rows = ()


Instruction = Elementwise | Sums | Largest | Spread | Product | Outer | Collect


def rows_read(instruction: Instruction) -> Iterable[int]:
    match instruction:
        case Elementwise(operands=operands):
            return chain(*(x for x in operands if isinstance(x, tuple)))
        case Sums(_, first, second) | Outer(_, first, second):
            return chain(*first, *second)
        case Largest(terms=groups) | Product(vectors=groups):
            return chain(*groups)
        case Collect(rows):
            return rows
    return ()


def is_run(rows: Sequence[int]) -> bool:
    """Whether the rows are consecutive."""
    return tuple(rows) == tuple(range(rows[0], rows[0] + len(rows)))


@dataclass
class Program:
    """The inputs are the first rows, and the weights that train are the first weights."""

    inputs: int
    size: int  # the number of rows
    instructions: list[Instruction] = field(default_factory=list)
    constants: dict[int, float] = field(default_factory=dict)  # by row
    outputs: Rows = ()
    weights: list[Value] = field(default_factory=list)
    places: list[int] = field(default_factory=list)  # in `weights`, of each one that trains
    trained: int = 0
    share: int | None = None  # the row that says how much each example counts in its batch

    def pruned(self) -> "Program":
        """Without the instructions whose results are never used."""
        wanted, kept = set(self.outputs), []
        for instruction in reversed(self.instructions):
            if not instruction.out or not wanted.isdisjoint(instruction.out):
                wanted.update(rows_read(instruction))
                kept.append(instruction)
        return replace(self, instructions=kept[::-1])

    def forward_length(self) -> int:
        """How many instructions it takes to reach the outputs. The rest gather gradients."""
        outputs, numbered = set(self.outputs), enumerate(self.instructions, 1)
        return max((i for i, x in numbered if not outputs.isdisjoint(x.out)), default=0)

    def without_gradients(self) -> "Program":
        return replace(self, instructions=self.instructions[: self.forward_length()]).pruned()

    def work(self) -> int:
        """Roughly, the arithmetic operations for one example."""
        return sum(map(_work, self.instructions)) + self.inputs


def _work(instruction: Instruction) -> int:
    match instruction:
        case Product(matrix=matrix, vectors=vectors) | Outer(matrix=matrix, vectors=vectors):
            return 2 * matrix.height * matrix.width * len(vectors)
        case Sums(terms=terms) | Largest(terms=terms):
            return 2 * sum(map(len, terms))
        case Elementwise(out, PythonCall()):
            return 5000 * len(out)
    return 4 * len(instruction.out)
