"""A formula with one node for each whole vector or matrix, and the shapes that must fit in it.

Such a graph holds no numbers. `expansion` turns it into single `Value`s, and `algebra` into
formulas. A vector is a column, and a single number has one row and one column.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from math import nan
from typing import NamedTuple

from autograd import ops
from autograd.graph import downstream
from autograd.ops import Op
from autograd.support.language import tr, tr_later
from autograd.support.notation import spare_names
from autograd.value import Value, topological_order


def _operation(name: str) -> Op:
    """It has no rule of its own, since its entries are made of the table's operations."""
    return Op(name, name, lambda *_: nan, lambda *xs_and_y: (nan,) * (len(xs_and_y) - 1), None)


# What the grammar writes besides the table's operations. LIST is given its width, then its entries.
TRANSPOSE, ONES, LIST = map(_operation, ("transpose", "ones", "list"))
SUM, MEAN, NORM, SOFTMAX, DIAG = map(_operation, ("sum", "mean", "norm", "softmax", "diag"))
DOT, EACH, COUNTED = map(_operation, ("·", "⊙", "counted"))  # COUNTED is given the n of Σ to n
DOT_STAR = _operation(".*")  # as in MATLAB: ⊙, but no sign by itself that there are arrays
SERIES = _operation("Σ")  # the sum over an index: of a vector's entries, or of a matrix's rows
SINGLE = _operation("single")  # says that its operand must be one number
# What the shapes then turn those into. INNER is a product of matrices that comes to one number.
MATMUL, INNER, ENTRY, LOGSUMEXP = map(_operation, ("matmul", "inner", "entry", "logsumexp"))

TO_A_NUMBER = (SUM, MEAN, NORM, INNER, ENTRY, LOGSUMEXP)
_OF_A_SERIES = (SERIES, COUNTED, SINGLE)
ON_ARRAYS = (*TO_A_NUMBER, TRANSPOSE, ONES, LIST, SOFTMAX, DIAG, MATMUL, EACH, *_OF_A_SERIES)

UPSTREAM = "G"  # the letter for ∂L/∂Y, where a formula's result Y is not one number
ONE_NUMBER_EACH = tr_later(
    "Inside a Σ, each name stands for one number. Make vectors the rows of a matrix, as in "
    "‖Xw − y‖²."
)
_ALWAYS_NUMBERS = "αγεϵηλ"  # rates and penalties, which are never guessed to be vectors


class Size:
    """The number of rows or columns of something. Sizes that must be equal are joined into one."""

    def __init__(self, known: int | None = None) -> None:
        self.known = known
        self.least = 0  # if the formula counts on so many, as x₃ does
        self._joined_to: Size | None = None

    @property
    def root(self) -> Size:
        return self._joined_to.root if self._joined_to else self

    def join(self, other: Size) -> bool:
        """Make the two one, if they can be."""
        a, b = self.root, other.root
        if a is not b:
            known = a.known or b.known
            if (
                UNIT in (a, b)
                or known != (b.known or known)
                or (known and known < max(a.least, b.least))
            ):
                return False
            a.known, a.least, b._joined_to = known, max(a.least, b.least), a
        return True


UNIT = Size(1)


class Shape(NamedTuple):
    rows: Size
    columns: Size

    @classmethod
    def of(cls, *sizes: int | None) -> Shape:
        """From no size, a length, or rows and columns. None is a size that is not known."""
        return cls(*(UNIT if n == 1 else Size(n) for n in (*sizes, 1, 1)[:2]))

    @property
    def rank(self) -> int:
        return 2 if self.columns is not UNIT else 1 if self.rows is not UNIT else 0

    @property
    def transposed(self) -> Shape:
        return Shape(self.columns, self.rows)

    def __str__(self) -> str:
        rows, columns = (size.root.known or letter for size, letter in zip(self, "mn", strict=True))
        return f"{rows} × {columns}"


NUMBER = Shape(UNIT, UNIT)


class Whole(Value):
    """A node that stands for any number, vector or matrix of its shape."""

    __slots__ = ("position", "shape")

    def __init__(
        self, shape: Shape, label: str = "", op: Op | None = None, *operands: Value
    ) -> None:
        super().__init__(0.0, label, role="result" if op else "input")
        self.data, self.shape, self.position = nan, shape, 0
        self.op, self.operands, self.parents = op, operands, operands
        self.local_grads = (nan,) * len(operands)


def shape_of(x: Value | float) -> Shape:
    return x.shape if isinstance(x, Whole) else NUMBER


def constant(x: float) -> Value:
    """A number as it was typed, so that ln 2 does not become 0.693."""
    return Value(x, role="constant")


class ShapeError(ValueError):
    """Shapes that do not fit."""


class GuessError(Exception):
    """These letters, whose shapes nobody gave, must be vectors or matrices. Start again."""

    def __init__(self, ranks: Mapping[str, int]) -> None:
        self.ranks = ranks


class Shaper:
    """Makes each node with its shape. The letters that are `open` may turn out to be arrays.

    Those that are also `unlikely` to be do so only where a number makes no sense, as in xᵀ or Wx.
    """

    def __init__(self) -> None:
        self.open: set[Value] = set()
        self.unlikely: set[Value] = set()

    def apply(self, op: Op, xs: Sequence[Value]) -> Value:
        if op is ONES:
            ones = Whole(Shape.of(None), "", ONES)
            ones.role = "constant"
            return ones
        if op is LIST:
            return _listed(int(xs[0].data), xs[1:])
        if op is SERIES:
            if UNIT in shape_of(xs[0]):
                return self.apply(SUM, xs)
            return self._product(self.apply(TRANSPOSE, xs), self.apply(ONES, []), False)
        if op is DOT_STAR:
            is_by_a_number = any(x.role == "constant" and not shape_of(x).rank for x in xs)
            return self.apply(ops.mul if is_by_a_number else EACH, xs)
        if op is SINGLE:
            return self._single(xs[0])
        if op in (ops.mul, DOT):
            return self._product(xs[0], xs[1], is_dot=op is DOT)
        if op is ops.logsumexp and len(xs) == 1 and shape_of(xs[0]).rank:
            op = LOGSUMEXP
        if op not in ON_ARRAYS or op is EACH:
            return self._entry_by_entry(op, xs)
        self.expect_arrays(xs[:1], surely=op not in TO_A_NUMBER)
        x, shape = xs[0], shape_of(xs[0])
        if op is COUNTED:
            _fit(shape.rows, fixed(int(xs[1].data)), xs[0], Whole(Shape.of(int(xs[1].data))))
            return x
        if op is TRANSPOSE and x.op is TRANSPOSE and not x.label:
            return x.parents[0]
        if op is TRANSPOSE:
            return Whole(shape.transposed, "", op, x) if shape.rank else x
        if op is NORM and not shape.rank:
            return Whole(NUMBER, "", ops.abs, x)
        if op in TO_A_NUMBER:
            return Whole(NUMBER, "", op, x) if shape.rank else x
        if not shape.rank or (op is DIAG and shape.rank == 2):
            raise ShapeError(
                tr("{function} takes a vector, and this is {shape}.", function=op.name, shape=shape)
            )
        return Whole(Shape(shape.rows, shape.rows) if op is DIAG else shape, "", op, x)

    def _single(self, x: Value) -> Value:
        if shape_of(x).rank:
            raise ShapeError(tr(ONE_NUMBER_EACH))
        while letters := set(self._guesses(x, True)):
            self.open -= letters
        return x

    def _product(self, a: Value, b: Value, is_dot: bool) -> Value:
        left, right = shape_of(a), shape_of(b)
        if is_dot and 1 in (left.rank, right.rank):
            self.expect_arrays([x for x in (a, b) if x.label.isascii()])
        if left.rank == 2:
            self.expect_arrays([b], surely=True)
        if right.rows is not UNIT:
            self.expect_arrays(self._capitals(a))
        if left.rank:
            self.expect_arrays(self._capitals(b))
        if not (left.rank and right.rank):
            return Whole(left if left.rank else right, "", ops.mul, a, b)
        if is_dot and left.rank == right.rank == 1:
            return self._product(self.apply(TRANSPOSE, [a]), b, False)
        if not left.columns.join(right.rows):
            problem = tr("These cannot be multiplied: {left} and {right}.", left=left, right=right)
            if left.rank == right.rank == 1:
                problem += " " + tr(
                    "Write a^T b for the inner product. Entry by entry, write a ⊙ b or a .* b."
                )
            else:
                problem += " " + tr("The first needs a column for each row of the second.")
            raise ShapeError(problem)
        shape = Shape(left.rows, right.columns)
        return Whole(shape, "", MATMUL if shape.rank else INNER, a, b)

    def _entry_by_entry(self, op: Op, xs: Sequence[Value]) -> Value:
        shapes = [shape for shape in map(shape_of, xs) if shape.rank]
        if op is EACH or (shapes and op in (ops.add, ops.sub)):
            self.expect_arrays(xs)
        if op is ops.pow and shape_of(xs[0]).rank == 2 and xs[1].op is ops.neg:
            raise ShapeError(
                tr("A formula has no inverse of a matrix. For each entry's, write 1/A.")
            )
        widest = max(shapes, key=lambda s: sum(size is not UNIT for size in s), default=NUMBER)
        if op in (ops.add, ops.sub) and UNIT not in widest:
            xs = [self._for_each_row(x, widest) for x in xs]
        for x in xs:
            if (shape := shape_of(x)).rank:
                for own, wanted in zip(shape, widest, strict=True):
                    _fit(own, wanted, *(x for x in xs if shape_of(x).rank))
        return Whole(widest, "", ops.mul if op is EACH else op, *xs)

    def _for_each_row(self, x: Value, matrix: Shape) -> Value:
        """A vector that is added to a matrix goes to each row, as a bias does in a batch."""
        shape = shape_of(x)
        if not shape.rank or UNIT not in shape:
            return x
        row = self.apply(TRANSPOSE, [x]) if shape.rank == 1 else x
        if not shape_of(row).columns.join(matrix.columns):
            problem = tr_later("A vector is added to each row, but these are {left} and {right}.")
            raise ShapeError(tr(problem, left=matrix, right=shape))
        return self._product(self.apply(ONES, []), row, False)

    def expect_arrays(self, xs: Sequence[Value], surely: bool = False) -> None:
        letters = (x for each in xs for x in self._guesses(each, surely))
        if ranks := {x.label: 1 + x.label[0].isupper() for x in letters}:
            raise GuessError(ranks)

    def _capitals(self, x: Value) -> list[Value]:
        """The letters of a factor that is written as a matrix is: W, 2W or A − B, but not 1 − C."""
        found, terms, seen = [], [x] if self.open else [], set[Value]()
        while terms:
            if (term := terms.pop()) in seen:
                continue
            seen.add(term)
            if term.op in (ops.add, ops.sub, ops.mul, ops.neg):
                terms += term.parents if term.op in (ops.add, ops.sub) else term.parents[-1:]
            elif term in self.open and term.label[0].isupper():
                found.append(term)
            else:
                return []
        return found

    def _guesses(self, x: Value, surely: bool, seen: set[Value] | None = None) -> Iterator[Value]:
        """The letters that would make this an array, if it is a number now."""
        seen = set() if seen is None else seen
        if not self.open or x in seen or shape_of(x).rank or x.op in TO_A_NUMBER:
            return
        seen.add(x)
        if x in self.open and x.label[0] not in _ALWAYS_NUMBERS:
            if surely or x not in self.unlikely:
                yield x
        elif x.op is ops.mul:
            a, b = x.parents
            follows_a_matrix = not self.unlikely.issuperset(self._capitals(a))
            last = [*self._guesses(b, surely or follows_a_matrix, seen)]
            yield from last or self._guesses(a, surely, seen)
        else:
            for parent in (
                x.parents[:1]
                if x.op in (ops.div, ops.pow) and x.parents[0].role != "constant"
                else x.parents
            ):
                yield from self._guesses(parent, surely, seen)


def entry(array: Value, indices: Sequence[int]) -> Value:
    """One number of a vector or a matrix, counted from 1."""
    for size, i in zip(shape_of(array), indices, strict=False):
        if i > (size.root.known or i):
            problem = tr_later("{name} is {shape}, so it has no such entry.")
            raise ShapeError(tr(problem, name=array.label, shape=shape_of(array)))
        size.root.least = max(size.root.least, i)
    return Whole(NUMBER, "", ENTRY, array, *map(constant, indices))


def with_upstream(result: Value, upstream: Value) -> Value:
    """L = sum(G ⊙ Y): a loss whose gradient at the result is G, as that of the layers above is."""
    shaper, result.label = Shaper(), result.label or "Y"
    return shaper.apply(SUM, [shaper.apply(EACH, [upstream, result])]).named("L")


def name_the_parts(root: Value, taken: Iterable[str] = (), arrays_only: bool = False) -> Value:
    """Name what one would name on the board: the argument of each function.

    If the formula has names of its own, only an activation level is given one.
    """
    order = topological_order(root)
    has_names = any(node.label and node.parents for node in order[:-1])
    linear = (ops.add, ops.sub, ops.mul, ops.div, ops.neg, ops.identity, *ON_ARRAYS)
    functions = (x for x in order if x.op in (NORM, SOFTMAX, LOGSUMEXP) or x.op not in linear)
    inside = {x for node in functions for x in node.parents if x.parents and not x.label}
    letters = {label[:1] for label in (*taken, *(node.label for node in order))}
    free = chain((x for x in "uvzrst" if x not in letters), spare_names(x.label for x in order))
    for x in downstream(order, (node for node in order if node.label)):
        is_wanted = is_a_level(x) if has_names else shape_of(x).rank or not arrays_only
        if x in inside and is_wanted and x.op not in (ENTRY, TRANSPOSE, NORM):
            x.label = next(free)
    return root


def is_a_level(x: Value) -> bool:
    """Whether it is Wx, or that plus something."""
    terms = x.parents if x.op in (ops.add, ops.sub) else [x]
    return any(term.op in (MATMUL, INNER) for term in terms)


def _listed(width: int, cells: Sequence[Value]) -> Value:
    """A vector or matrix from its entries, or a matrix from its rows, each written as a list."""
    if width == 1 and all(x.op is LIST and shape_of(x).rank == 1 and not x.label for x in cells):
        for row in cells:
            _fit(shape_of(row).rows, shape_of(cells[0]).rows, cells[0], row)
        width, cells = len(cells[0].parents) - 1, [x for row in cells for x in row.parents[1:]]
    if any(shape_of(x).rank for x in cells):
        raise ShapeError(tr("Each entry in these brackets must be one number."))
    shape = Shape(fixed(len(cells) // width), fixed(width))
    return Whole(shape, "", LIST, constant(width), *cells) if shape.rank else cells[0]


def fixed(n: int) -> Size:
    """A size that the formula itself gives."""
    if n == 1:
        return UNIT
    size = Size(n)
    size.least = n
    return size


def _fit(a: Size, b: Size, *arrays: Value) -> None:
    if not a.join(b):
        left, right = shape_of(arrays[0]), shape_of(arrays[-1])
        raise ShapeError(
            tr("These must have one shape, but are {left} and {right}.", left=left, right=right)
        )
