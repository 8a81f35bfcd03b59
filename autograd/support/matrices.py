"""Just enough matrix arithmetic, on lists of rows, to check a formula before it is shown."""

from math import isclose
from operator import mul

Rows = list[list[float]]


def transpose(rows: Rows) -> Rows:
    return [list(column) for column in zip(*rows, strict=True)]


def can_multiply(a: Rows, b: Rows) -> bool:
    return len(a[0]) == len(b)


def product(a: Rows, b: Rows) -> Rows:
    if len(b) == 1:  # a column times a row, as for every matrix of weights
        return [[x * y for y in b[0]] for (x,) in a]
    columns = transpose(b)
    return [[sum(map(mul, entries, column)) for column in columns] for entries in a]


def agree(a: Rows, b: Rows, tolerance: float = 1e-9) -> bool:
    """Whether two matrices have one shape and, but for rounding, the same numbers."""
    if (len(a), len(a[0])) != (len(b), len(b[0])):
        return False
    if a == b:
        return True
    slack = tolerance / 1000 * max(abs(y) for entries in b for y in entries)
    pairs = (pair for r, s in zip(a, b, strict=True) for pair in zip(r, s, strict=True))
    return all(isclose(x, y, rel_tol=tolerance, abs_tol=slack) for x, y in pairs)
