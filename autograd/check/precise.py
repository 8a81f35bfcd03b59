"""A second opinion where floats leave doubt: the same differences, with far more digits."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from types import SimpleNamespace
from typing import Any

from autograd import ops
from autograd.check.slopes import BUILT_IN, CORNERED, EPS, Kink, Measurement, Obstacle, Slope
from autograd.check.verdicts import TOLERANCE
from autograd.graph import fold
from autograd.support.faults import UndefinedError
from autograd.support.retarget import retarget
from autograd.value import Value, data_of

DIGITS = 700
FINE, COARSE = 2.0**-700, 2.0**-600  # two steps, so that we can see the slope settle
NEARBY = 2.0**-42  # a kink well within this step is at the point, as far as floats can tell
MAX_EDGES = 250_000
_NOT_SMOOTH = {*CORNERED, ops.step, ops.sign, ops.equal, ops.sqrt, ops.pow, ops.asin, ops.acos}
_NOT_SMOOTH |= {ops.log, ops.log10, ops.log_base, ops.log1p}  # exp(ln(x²)/2) is a root too


def can_replay(order: Sequence[Value]) -> bool:
    """Whether the graph is small enough, and uses only operations whose code we know."""
    built_in = all(node.op in BUILT_IN for node in order if node.op)
    return built_in and sum(len(node.parents) for node in order) <= MAX_EDGES


def nudged(x: float, share: float) -> float:
    """`x` moved by a few times this share of itself, unless it is exact, as 3 and 0.5 are."""
    digits = math.frexp(x)[0]
    if (digits * 2**40).is_integer():
        return x
    return x * (1 + share * (1 + 3 * (abs(digits) * 2**20 % 1)))  # no two numbers move alike


class Replay:
    """A graph worked out again with many digits, with its leaves and constants `nudged`."""

    def __init__(self, order: Sequence[Value], nudge: float = 0.0) -> None:
        self.order, self.nudge = order, nudge
        self.numbers: dict[Value, Any] = fold(order, self._work_out)
        self.result = self.numbers[order[-1]]

    def _work_out(self, node: Value, given: Sequence[Any]) -> Any:
        if node.op is None:
            return self._constant(node.data)
        operands = [self._constant(x) if type(x) is float else x for x in given]
        try:
            return _context().mpf(_values()[node.op](*operands))
        except TypeError:  # mpmath answers log(−1) with a complex number
            raise UndefinedError(f"{node.op.name} has no real value here.") from None

    def _constant(self, x: float) -> Any:
        return _context().mpf(nudged(x, self.nudge) if self.nudge else x)

    def quotient(self, x: Value, step: float) -> float:
        """The one-sided difference in the input x. `step` is a share of x, with a sign."""
        return self.along({x: 1.0}, _context().mpf(step) * (abs(x.data) or 1))

    def along(self, direction: Mapping[Value, float], step: Any) -> float:
        """The one-sided difference as several inputs move together."""
        step, changed = _context().mpf(step), direction.keys() & self.numbers.keys()
        moved = {x: self.numbers[x] + step * direction[x] for x in changed}

        def redo(node: Value, operands: Sequence[Any]) -> Any:
            if changed.isdisjoint(node.parents):  # so the work stops at a dead ReLU
                return self.numbers[node]
            if (number := self._work_out(node, operands)) != self.numbers[node]:
                changed.add(node)
            return number

        numbers = fold(self.order, redo, moved)
        return float((numbers[self.order[-1]] - self.result) / step)

    def measure(self, x: Value) -> Measurement:
        step = FINE * (abs(x.data) or 1)
        try:
            right = self._side(x, 1)
            left = self._side(x, -1, other_side=right)
        except (ArithmeticError, ValueError):
            return Obstacle.EDGE
        if math.isnan(left + right) and not math.isinf(left):
            return Obstacle.STEEP
        if not math.isclose(left, right, rel_tol=1e-12):
            return Kink(left, right, step)
        if math.isinf(left):
            return Obstacle.STEEP
        return self._kink_nearby(x) or Slope(right, EPS * abs(right), step, in_floats=False)

    def _side(self, x: Value, sign: int, other_side: float = math.nan) -> float:
        """Where the one-sided difference is heading as the step shrinks, or NaN if unclear."""
        if math.isclose(fine := self.quotient(x, sign * FINE), other_side, rel_tol=1e-12):
            return fine
        coarse = self.quotient(x, sign * COARSE)
        if math.isclose(coarse, fine, rel_tol=1e-12, abs_tol=1e-300):
            return fine
        if abs(fine) < abs(coarse) / 100:
            return 0.0
        return math.copysign(math.inf, fine) if abs(fine) > abs(coarse) * 100 else math.nan

    def _kink_nearby(self, x: Value) -> Kink | None:
        """|3x − 1| has its kink at 1/3, which lies between two floats."""
        if not (x.data and any(map(_may_make_a_kink, self.order))):
            return None
        try:
            left, right = self.quotient(x, -NEARBY), self.quotient(x, NEARBY)
            if math.isclose(left, right, rel_tol=TOLERANCE):
                return None
            far_left, far_right = self.quotient(x, -64 * NEARBY), self.quotient(x, 64 * NEARBY)
        except (ArithmeticError, ValueError):
            return None
        if not math.isclose(far_right - far_left, right - left, rel_tol=0.02):
            return None
        return Kink(far_left, far_right, 64 * NEARBY * abs(x.data))


def _may_make_a_kink(node: Value) -> bool:
    """A root may, as in √(x²), and so may an inverse, as in asin(sin x)."""
    if node.op is ops.power:
        return bool(data_of(node.operands[1]) % 1)
    return node.op in _NOT_SMOOTH


@cache
def _context() -> Any:
    import mpmath

    context = mpmath.mp.clone()
    context.dps = DIGITS
    return context


@cache
def _values() -> dict[ops.Op, Any]:
    mp = _context()
    shared = {name: getattr(mp, name) for name in dir(math) if hasattr(mp, name)}
    library = SimpleNamespace(**shared | {"pow": mp.power})
    values = {op: retarget(op.value, library) for op in ops.TABLE}
    # The table's logsumexp calls other operations, which round to floats.
    return values | {ops.logsumexp: lambda *xs: mp.log(mp.fsum(map(mp.exp, xs)))}
