"""From whole vectors and matrices to single numbers: a matrix is many scalars with one name."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce
from itertools import count
from typing import Any

from autograd import ops
from autograd.formula import shapes
from autograd.formula.shapes import Shape, Size, Whole, shape_of
from autograd.functions import Scalar, dot, logsumexp, mean, softmax
from autograd.graph import fold
from autograd.ops import Op
from autograd.support.faults import UndefinedError, number
from autograd.support.language import marks, tr, tr_later
from autograd.support.matrices import transpose
from autograd.support.notation import exact, whole
from autograd.value import Value, data_of, topological_order

MOST_NUMBERS = 1_000_000  # entries and multiplications, in all that a formula works out

Entries = list[list[Any]]  # rows of Values or plain numbers. A single number is [[x]].
Sizes = Callable[[Size], int]


class NoValueError(UndefinedError):
    """Part of a formula has no value at these numbers."""

    def __init__(self, problem: str, position: int) -> None:
        super().__init__(problem)
        self.position = position


def expand(
    roots: Iterable[Value], given: Mapping[Value, Entries], sizes: Sizes
) -> dict[Value, Entries]:
    """The entries of every node behind the roots. Those of a named node are named after it."""
    order = topological_order(*roots)
    if (work := sum(_work(node, sizes) for node in order)) > MOST_NUMBERS:
        problem = tr_later("This takes {n} numbers, and the limit is {most}. Use smaller shapes.")
        raise ValueError(tr(problem, n=whole(work), most=whole(MOST_NUMBERS)))

    def entries(node: Value, operands: Sequence[Any]) -> Entries:
        if node.op is None:
            return [[node.data]]
        if node.op is shapes.ONES:
            return [[1.0] for _ in range(sizes(shape_of(node).rows))]
        try:
            if _is_a_squared_norm(node):  # with no root in between, so that 0 has its slope
                flat = _flat(found[node.parents[0].parents[0]])
                rows = [[ops.total(*(x**2 for x in flat))]]
            else:
                rows = of_entries(node.op, operands)
        except UndefinedError as error:
            raise NoValueError(str(error), getattr(node, "position", 0)) from None
        return labelled(node.label, rows, named) if node.label else rows

    found = dict(given)
    return fold(order, entries, found)


def _work(node: Value, sizes: Sizes) -> int:
    inner = sizes(shape_of(node.parents[0]).columns) if node.op is shapes.MATMUL else 1
    return inner * math.prod(map(sizes, shape_of(node)))


def _is_a_squared_norm(node: Value) -> bool:
    is_a_square = node.op is ops.pow and node.parents[1].data == 2
    return is_a_square and node.parents[0].op is shapes.NORM and not node.parents[0].label


def of_entries(op: Op, operands: Sequence[Entries]) -> Entries:
    """One operation on whole arrays, done with the table's operations on their entries."""
    a, xs = operands[0], _flat(operands[0])
    match op:
        case shapes.MATMUL | shapes.INNER:
            return reduce(_product, operands)
        case shapes.TRANSPOSE:
            return transpose(a)
        case shapes.SUM:
            return [[ops.total(*xs)]]
        case shapes.MEAN:
            return [[mean(xs)]]
        case shapes.NORM:
            return [[ops.sqrt(ops.total(*(x**2 for x in xs)))]]
        case shapes.LOGSUMEXP:
            return [[logsumexp(xs)]]
        case shapes.SOFTMAX:
            return [[p] for p in softmax(xs)] if len(a[0]) == 1 else list(map(softmax, a))
        case shapes.DIAG:
            return [[x if i == j else 0.0 for j in range(len(xs))] for i, x in enumerate(xs)]
        case shapes.ENTRY:
            i, j = (int(index[0][0]) - 1 for index in (*operands[1:], [[1]])[:2])
            return [[a[i][j]]]
        case shapes.LIST:
            cells, width = [cell[0][0] for cell in operands[1:]], int(xs[0])
            return [cells[i : i + width] for i in range(0, len(cells), width)]
    widest = max(operands, key=lambda rows: len(rows) * len(rows[0]))
    return [
        [_with_bias(op, [x[i % len(x)][j % len(x[0])] for x in operands]) for j in range(len(row))]
        for i, row in enumerate(widest)
    ]


def _flat(rows: Entries) -> list[Any]:
    return [x for row in rows for x in row]


def _product(a: Entries, b: Entries) -> Entries:
    def entry(row: list[Any], column: list[Any]) -> Any:
        for ones, terms in ((row, column), (column, row)):
            if all(type(x) is float and x == 1 for x in ones):
                return ops.total(*terms) if terms[1:] else terms[0]
        return dot(row, column) if row[1:] else row[0] * column[0]

    columns = transpose(b)
    return [[entry(row, column) for column in columns] for row in a]


def _with_bias(op: Op, xs: list[Any]) -> Any:
    """An entry of Wx + b is one node, as a neuron's activation level is."""
    if op is ops.add and getattr(total := xs[0], "op", None) is ops.dot and not total.label:
        weights, inputs, bias = ops.dot_parts(total.operands)
        if not bias and isinstance(xs[1], Value) and xs[1].label:
            return finite(dot(weights, inputs, xs[1]))
    return of_scalars(op, xs)


def of_scalars(op: Any, operands: Sequence[Any]) -> Any:
    """One operation on single numbers. A power is the row of the table that suits its constants."""
    if op is ops.pow:
        base, exponent = operands
        if base is math.e:
            op, operands = ops.exp, [exponent]
        elif not isinstance(exponent, Value):
            op = ops.power
        elif not isinstance(base, Value):
            op = ops.exponential
    return finite(op(*operands))


def finite(x: Any) -> Any:
    if math.isinf(x.data if isinstance(x, Value) else x):
        raise UndefinedError(tr("This is too large for a float. Use smaller numbers."))
    return x


def named(x: Scalar, label: str) -> Value:
    """The result under this name. One that has a name already gets a node of its own."""
    if not isinstance(x, Value):
        return Value(x, label)
    return Value.named(ops.identity(x) if x.label or not x.parents else x, label)


def labelled(label: str, rows: Entries, make: Callable[[Any, str], Any]) -> Entries:
    """`make(entry, its label)` for each entry: x, or x[i], or W[i,j]."""
    if len(rows[0]) > 1:
        return [
            [make(x, f"{label}[{i},{j}]") for j, x in enumerate(row, 1)]
            for i, row in enumerate(rows, 1)
        ]
    return [[make(x, f"{label}[{i}]" if rows[1:] else label)] for i, (x,) in enumerate(rows, 1)]


# ---- Arrays as users give and get them


def is_array(x: object) -> bool:
    return isinstance(x, list | tuple) or getattr(x, "ndim", 0) > 0


def as_entries(name: str, given: Any) -> Entries:
    """A number, a list, a list of rows or a NumPy array."""
    rows = [list(x) if is_array(x) else [x] for x in given] if is_array(given) else [[given]]
    if (
        len({len(row) for row in rows} - {0}) != 1
        or not all(rows)
        or any(map(is_array, _flat(rows)))
    ):
        problem = tr_later(
            "{name} must be a number, a list of numbers, or rows that are all of one length."
        )
        raise ValueError(tr(problem, name=name))
    return [[x if isinstance(x, Value) else number(x) for x in row] for row in rows]


def as_given(rows: Entries) -> Any:
    """One number, a list for a vector, or a list of rows."""
    if len(rows[0]) > 1:
        return rows
    return _flat(rows) if rows[1:] else rows[0][0]


def as_typed(given: Any) -> str:
    """A number, an array or a function, as a formula's text has it."""
    if is_array(given):
        return f"[{marks().between.join(map(as_typed, given))}]"
    return given.notation if isinstance(given, Op) else exact(data_of(given))


def numbers_in(rows: Entries) -> list[list[float]]:
    return [list(map(data_of, row)) for row in rows]


def leaf_for(label: str, rows: Entries) -> Whole:
    return Whole(Shape.of(len(rows), len(rows[0])), label)


def small_sizes(keep_known: bool) -> Sizes:
    """Sizes that are all different, where the formula lets them be. So Wᵀ cannot pass for W."""
    chosen: dict[Size, int] = {shapes.UNIT: 1}

    def size_of(size: Size) -> int:
        if (size := size.root) not in chosen:
            free = next(n for n in count(2) if n not in chosen.values())
            is_free = not (size.least or (keep_known and size.known))
            chosen[size] = free if is_free else size.known or max(size.least, 2)
        return chosen[size]

    return size_of
