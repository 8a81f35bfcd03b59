"""The table of operations: for each one, its name, notation, value and partial derivatives.

A rule takes the operation's inputs and then its output, and gives one derivative per input. It
uses only arithmetic and other operations, never an `if` on an input. So on floats it gives the
local derivatives, and on `Value`s it builds their graph, which is what higher derivatives, printed
formulas and the tape are made from.

Every value function passes NaN on, so that a fault is never hidden by a later operation.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from numbers import Real
from typing import Any


class UndefinedError(ValueError, ArithmeticError):
    """An operation has no real value, or no finite slope, at its operands."""


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Op:
    """An operation. Call it on numbers for a number, or on `Value`s for a new node."""

    name: str
    notation: str
    value: Callable[..., float]
    partials: Callable[..., Sequence[Any]]
    arity: int | None = 1  # None for any number of inputs
    spelled: Callable[..., Any] | None = None  # what a formula prints in its place

    def __call__(self, *operands: Any) -> Any:
        for operand in operands:
            if type(operand) is not float:
                if hasattr(operand, "operands"):
                    return operand.apply(self, operands)
                return self(*(x if hasattr(x, "operands") else number(x) for x in operands))
        try:
            return self.value(*operands)
        except (ArithmeticError, ValueError) as error:
            raise self.undefined(operands, error) from None

    def describe(self, operands: Sequence[float]) -> str:
        """This operation at these numbers, for a message."""
        shown = [f"{x:.6g}" for x in operands[:6]] + ["…"] * (len(operands) > 6)
        return f"{self.name}({', '.join(shown)})"

    def undefined(self, operands: Sequence[float], cause: Exception) -> UndefinedError:
        if isinstance(cause, OverflowError):
            fault = "is too large for a float. Scale its input down"
        else:
            fault = "has no real value. Keep its input where it is defined"
        return UndefinedError(f"{self.describe(operands)} {fault}.")

    def __repr__(self) -> str:
        return self.name

    def __reduce_ex__(self, protocol: Any) -> Any:
        # A row of the table is saved by name, so that it comes back as the same object.
        return self.name if self in TABLE else object.__reduce_ex__(self, protocol)

    def __deepcopy__(self, memo: object) -> Op:
        return self


def number(x: Any) -> float:
    """`x` as a Python float, whichever kind of real number it is."""
    if isinstance(x, (float, int, Real)) or (
        getattr(x, "shape", 0) == () and x.dtype.kind in "biuf"
    ):
        return float(x)
    raise TypeError(
        f"Expected a real number such as 3.0, but got the {type(x).__name__} {x!r:.60}."
    )


def _logistic(x: float) -> float:
    small = math.exp(-math.fabs(x))  # at most 1, so neither tail overflows
    return (1.0 if x >= 0 else small) / (1.0 + small)


def _sech_squared(x: float) -> float:
    small = math.exp(-2.0 * math.fabs(x))
    return 4.0 * small / ((1.0 + small) * (1.0 + small))


def _softplus(x: float) -> float:
    return (x if x > 0 else 0.0) + math.log1p(math.exp(-math.fabs(x)))


def _weighted_sum(*xs: float) -> float:
    """The operands are n weights, then n inputs, then a bias if there is one."""
    n = len(xs) // 2
    return sum(map(operator.mul, xs[:n], xs[n:]), 0.0) + (xs[-1] if len(xs) % 2 else 0.0)


def _weighted_sum_partials(*xs_and_y: Any) -> Sequence[Any]:
    """A weight's derivative is its input, an input's is its weight, and the bias's is 1."""
    n, biased = divmod(len(xs_and_y) - 1, 2)
    return xs_and_y[n : 2 * n] + xs_and_y[:n] + (1.0,) * biased


def _logsumexp(*xs: float) -> Any:
    top = reduce(maximum, xs)  # shifting by the largest keeps every exp at or below 1
    return top + log(total(*[exp(x - top) for x in xs]))


def _logsumexp_partials(*xs_and_y: Any) -> Sequence[Any]:
    *xs, y = xs_and_y
    shares = [exp(x - y) for x in xs]
    whole = total(*shares)  # 1, except that y is rounded, which matters for huge scores
    return [share / whole for share in shares]


def _power_partials(x: Any, n: float, y: Any) -> Sequence[Any]:
    # This `if` is on a constant, not an input. x⁰ is flat even at 0, where x⁻¹ is undefined.
    return (n * x ** (n - 1) if n else 0.0, 0.0)


# fmt: off
add = Op("add", "+", operator.add, lambda a, b, y: (1.0, 1.0), 2)
sub = Op("sub", "−", operator.sub, lambda a, b, y: (1.0, -1.0), 2)
mul = Op("mul", "·", operator.mul, lambda a, b, y: (b, a), 2)
div = Op("div", "/", operator.truediv, lambda a, b, y: (1 / b, -y / b), 2)  # b·b could underflow
neg = Op("neg", "−", operator.neg, lambda x, y: (-1.0,))
identity = Op("identity", "=", operator.pos, lambda x, y: (1.0,))

# Three powers, xⁿ, cˣ and aᵇ, so that no rule works out a slope that nobody needs and that may
# not exist: (−3)² has none in its exponent.
power = Op("power", "^", math.pow, _power_partials, 2)
exponential = Op("exponential", "^", math.pow, lambda c, x, y: (0.0, y * log_base(c)), 2)
pow = Op("pow", "^", math.pow, lambda a, b, y: (b * a ** (b - 1), y * log_base(a)), 2)

exp = Op("exp", "exp", math.exp, lambda x, y: (y,))
log = Op("log", "log", math.log, lambda x, y: (1 / x,))
sqrt = Op("sqrt", "√", math.sqrt, lambda x, y: (0.5 / y,))
sin = Op("sin", "sin", math.sin, lambda x, y: (cos(x),))
cos: Op = Op("cos", "cos", math.cos, lambda x, y: (-sin(x),))
sinh = Op("sinh", "sinh", math.sinh, lambda x, y: (cosh(x),))
cosh: Op = Op("cosh", "cosh", math.cosh, lambda x, y: (sinh(x),))
atan = Op("atan", "atan", math.atan, lambda x, y: (1 / (1 + x * x),))
log10 = Op("log10", "log10", math.log10, lambda x, y: (1 / (x * math.log(10)),))
abs = Op("abs", "abs", math.fabs, lambda x, y: (sign(x),))

tanh = Op("tanh", "tanh", math.tanh, lambda x, y: (one_minus_tanh_squared(x),))
sigmoid = Op("sigmoid", "σ", _logistic, lambda x, y: (y * one_minus_sigmoid(x),))
softplus = Op("softplus", "softplus", _softplus, lambda x, y: (sigmoid(x),))
relu = Op("relu", "relu", lambda x: 0.0 if x <= 0 else x, lambda x, y: (step(x),))
leaky_relu = Op("leaky_relu", "leaky_relu", lambda x, leak: x if x > 0 else leak * x,
                lambda x, leak, y: (leak + (1 - leak) * step(x), minimum(x, 0.0)), 2)

# At a tie each input gets half.
maximum = Op("maximum", "max", lambda a, b: a if a > b or a != a else b,
             lambda a, b, y: ((1 + sign(a - b)) / 2, (1 - sign(a - b)) / 2), 2)
minimum: Op = Op("minimum", "min", lambda a, b: a if a < b or a != a else b,
                 lambda a, b, y: ((1 - sign(a - b)) / 2, (1 + sign(a - b)) / 2), 2)

total = Op("total", "Σ", lambda *xs: sum(xs), lambda *xs_and_y: (1.0,) * (len(xs_and_y) - 1), None)
dot = Op("dot", "Σ w·x", _weighted_sum, _weighted_sum_partials, None)
logsumexp = Op("logsumexp", "logsumexp", _logsumexp, _logsumexp_partials, None)

# Operations that exist so that the rules above, and the losses, need no `if`.
step: Op = Op("step", "step", lambda x: 1.0 if x > 0 else 0.0 if x <= 0 else x,
              lambda x, y: (0.0,))
sign: Op = Op("sign", "sign", lambda x: 1.0 if x > 0 else -1.0 if x < 0 else x,
              lambda x, y: (0.0,))
equal = Op("equal", "equal", lambda a, b: 1.0 if a == b else 0.0 if a < b or a > b else a - b,
           lambda a, b, y: (0.0, 0.0), 2)
# 0ˣ is flat, so the logarithm of a power's base counts as 0 at 0.
log_base: Op = Op("log_base", "log", lambda x: math.log(x) if x else 0.0, lambda x, y: (1 / x,))
# Subtracting from 1 would round to 0 in the tails, so these two are worked out directly.
one_minus_sigmoid: Op = Op("one_minus_sigmoid", "1 − σ", lambda x: _logistic(-x),
                           lambda x, y: (-y * sigmoid(x),), spelled=lambda x: 1 - sigmoid(x))
one_minus_tanh_squared: Op = Op("one_minus_tanh_squared", "1 − tanh²", _sech_squared,
                                lambda x, y: (-2 * y * tanh(x),),
                                spelled=lambda x: 1 - tanh(x) ** 2)
# fmt: on

TABLE: tuple[Op, ...] = tuple(row for row in list(globals().values()) if isinstance(row, Op))
