"""Just enough matrix arithmetic, on lists of rows, to check a formula before it is shown."""

from collections.abc import Sequence
from math import isclose
from operator import mul

from autograd.explain.views import Box

Rows = list[list[float]]


def as_rows(box: Box, numbers: Sequence[float]) -> Rows:
    """One number for each member, in the box's shape. A vector is a column."""
    width = box.shape[1] if len(box.shape) == 2 else 1
    return [list(numbers[i : i + width]) for i in range(0, len(numbers), width)]


def turned(rows: Rows) -> Rows:
    return [list(column) for column in zip(*rows, strict=True)]


def product(a: Rows, b: Rows) -> Rows | None:
    if len(a[0]) != len(b):
        return None
    if len(b) == 1:  # a column times a row, as for every matrix of weights
        return [[x * y for y in b[0]] for (x,) in a]
    columns = turned(b)
    return [[sum(map(mul, entries, column)) for column in columns] for entries in a]


def agree(a: Rows | None, b: Rows) -> bool:
    """Whether two matrices have one shape and, but for rounding, the same numbers."""
    if a is None or (len(a), len(a[0])) != (len(b), len(b[0])):
        return False
    if a == b:
        return True
    slack = 1e-12 * max(abs(y) for entries in b for y in entries)
    pairs = (pair for r, s in zip(a, b, strict=True) for pair in zip(r, s, strict=True))
    return all(isclose(x, y, rel_tol=1e-9, abs_tol=slack) for x, y in pairs)
