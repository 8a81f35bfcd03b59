"""The table of operations: for each one, its name, notation, value and partial derivatives.

A rule for the partial derivatives takes the operation's inputs and then its output, y, and gives
one derivative per input. So the row for a·b says: `lambda a, b, y: (b, a)`.

To add an operation, add a row to the table. Its partials are a tuple, even if there is only one.

    cube = Op("cube", "cube", lambda x: x * x * x, lambda x, y: (3 * x * x,))
    hypot = Op("hypot", "hypot", math.hypot, lambda a, b, y: (a / y, b / y), arity=2)

`ops.cube(x)` then works on numbers and on `Value`s. For `x.cube()`, give `Value` a method like its
`exp`. For `autograd.cube`, list it in `__init__.py`.

In the partials, use arithmetic and other rows on the inputs, not `math` or `if`: `exp(x)`, not
`math.exp(x)`. Constants such as `math.pi` are fine. The same rule then also runs on `Value`s, and
builds the derivative's own graph, which is what second derivatives and printed formulas come from.
"""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

from autograd.support import faults


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Op:
    """One row of the table. Call it on numbers for a number, or on `Value`s for a new node."""

    name: str
    notation: str  # how a formula writes it
    value: Callable[..., float]  # the output, from the inputs as plain numbers
    partials: Callable[..., Sequence[Any]]  # ∂output/∂input for each input
    arity: int | None = 1  # how many inputs it takes; None for any number
    spelled: Callable[..., Any] | None = None  # how else to print it: log1p as log(1 + x)

    def at(self, numbers: Sequence[float]) -> tuple[float, Sequence[float]]:
        """The output and the partial derivatives, at these inputs."""
        try:
            y = self.value(*numbers)
        except (ArithmeticError, ValueError) as error:
            raise faults.undefined(self, numbers, error) from None
        try:
            return y, self.partials(*numbers, y)
        except (ArithmeticError, ValueError):
            return y, (math.nan,) * len(numbers)  # √0 has a value, so leave it to backward()

    def __call__(self, *operands: Any) -> Any:
        if self.arity != len(operands) and self.arity is not None:
            raise faults.miscounted(self, operands)
        for operand in operands:
            if type(operand) is not float:
                if hasattr(operand, "operands"):  # it is a Value, so the result must be one too
                    return operand.apply(self, operands)
                # Some other kind of number, such as an int: try again with floats.
                return self(*(x if hasattr(x, "operands") else faults.number(x) for x in operands))
        try:
            return self.value(*operands)
        except (ArithmeticError, ValueError) as error:
            raise faults.undefined(self, operands, error) from None

    def __repr__(self) -> str:
        return self.name


# fmt: off
#        name   notation  value      partial derivatives          inputs
add = Op("add", "+", operator.add, lambda a, b, y: (1.0, 1.0), arity=2)
sub = Op("sub", "−", operator.sub, lambda a, b, y: (1.0, -1.0), arity=2)
mul = Op("mul", "·", operator.mul, lambda a, b, y: (b, a), arity=2)
div = Op("div", "/", operator.truediv, lambda a, b, y: (1 / b, -y / b), arity=2)  # −y/b is −a/b²
neg = Op("neg", "−", operator.neg, lambda x, y: (-1.0,))
identity = Op("identity", "=", operator.pos, lambda x, y: (1.0,))

# Three powers, xⁿ, cˣ and aᵇ, so that no rule works out a slope that nobody needs and that may
# not exist: (−3)² has none in its exponent. The 0.0 is for the constant, which has no edge.
power = Op("power", "^", math.pow,  # n is a constant, so `if` may ask: x⁰ is flat even at 0
           lambda x, n, y: (n * x ** (n - 1) if n else 0.0, 0.0), arity=2)
exponential = Op("exponential", "^", math.pow, lambda c, x, y: (0.0, y * log_base(c)), arity=2)
pow = Op("pow", "^", math.pow, lambda a, b, y: (b * a ** (b - 1), y * log_base(a)), arity=2)

exp = Op("exp", "exp", math.exp, lambda x, y: (y,))
log = Op("log", "log", math.log, lambda x, y: (1 / x,))
log10 = Op("log10", "log10", math.log10, lambda x, y: (1 / (x * math.log(10)),))
sqrt = Op("sqrt", "√", math.sqrt, lambda x, y: (0.5 / y,))
sin = Op("sin", "sin", math.sin, lambda x, y: (cos(x),))
cos: Op = Op("cos", "cos", math.cos, lambda x, y: (-sin(x),))
tan = Op("tan", "tan", math.tan, lambda x, y: (1 / cos(x) ** 2,))
sec = Op("sec", "sec", lambda x: 1 / math.cos(x), lambda x, y: (y * tan(x),))
csc = Op("csc", "csc", lambda x: 1 / math.sin(x), lambda x, y: (-y * cot(x),))
cot: Op = Op("cot", "cot", lambda x: 1 / math.tan(x), lambda x, y: (-1 / sin(x) ** 2,))
asin = Op("asin", "asin", math.asin, lambda x, y: (1 / sqrt(1 - x * x),))
acos = Op("acos", "acos", math.acos, lambda x, y: (-1 / sqrt(1 - x * x),))
atan = Op("atan", "atan", math.atan, lambda x, y: (1 / (1 + x * x),))
sinh = Op("sinh", "sinh", math.sinh, lambda x, y: (cosh(x),))
cosh: Op = Op("cosh", "cosh", math.cosh, lambda x, y: (sinh(x),))
abs = Op("abs", "abs", math.fabs, lambda x, y: (sign(x),))

# Activations. The functions with an underscore are at the end of this file.
tanh = Op("tanh", "tanh", math.tanh, lambda x, y: (one_minus_tanh_squared(x),))
sigmoid = Op("sigmoid", "σ", lambda x: _logistic(x), lambda x, y: (y * one_minus_sigmoid(x),))
softplus = Op("softplus", "softplus", lambda x: _softplus(x), lambda x, y: (sigmoid(x),))
relu = Op("relu", "relu", lambda x: 0.0 if x <= 0 else x, lambda x, y: (step(x),))
leaky_relu = Op("leaky_relu", "leaky_relu", lambda x, leak: x if x > 0 else leak * x,
                lambda x, leak, y: (leak + (1 - leak) * step(x), minimum(x, 0.0)), arity=2)

# At a tie each input gets half. Every row passes NaN on, so that no fault is hidden by a later
# operation, and `a != a` is the test for it.
maximum = Op("maximum", "max", lambda a, b: a if a > b or a != a else b,
             lambda a, b, y: ((1 + sign(a - b)) / 2, (1 - sign(a - b)) / 2), arity=2)
minimum: Op = Op("minimum", "min", lambda a, b: a if a < b or a != a else b,
                 lambda a, b, y: ((1 - sign(a - b)) / 2, (1 + sign(a - b)) / 2), arity=2)

# ---- A first reading can stop here. The rows below are helpers, and sums of any length.

# These let the rules above, and the losses, do without `if`.
step: Op = Op("step", "step", lambda x: 1.0 if x > 0 else 0.0 if x <= 0 else x,
              lambda x, y: (0.0,))
sign: Op = Op("sign", "sign", lambda x: 1.0 if x > 0 else -1.0 if x < 0 else x,
              lambda x, y: (0.0,))
equal = Op("equal", "equal", lambda a, b: 1.0 if a == b else 0.0 if a < b or a > b else a - b,
           lambda a, b, y: (0.0, 0.0), arity=2)
# 0ˣ is flat, so the logarithm of a power's base counts as 0 at 0.
log_base: Op = Op("log_base", "log", lambda x: math.log(x) if x else 0.0, lambda x, y: (1 / x,))

# Beside a 1, rounding takes the digits of anything small. So these are worked out directly.
log1p = Op("log1p", "log1p", math.log1p, lambda x, y: (1 / (1 + x),), spelled=lambda x: log(1 + x))
one_minus_sigmoid: Op = Op("one_minus_sigmoid", "1 − σ", lambda x: _logistic(-x),
                           lambda x, y: (-y * sigmoid(x),), spelled=lambda x: 1 - sigmoid(x))
one_minus_tanh_squared: Op = Op("one_minus_tanh_squared", "1 − tanh²", lambda x: _sech_squared(x),
                                lambda x, y: (-2 * y * tanh(x),),
                                spelled=lambda x: 1 - tanh(x) ** 2)
# fmt: on

total = Op("total", "Σ", lambda *xs: sum(xs), lambda *xs_and_y: (1.0,) * (len(xs_and_y) - 1), None)


def dot_parts(operands: Sequence[Any]) -> tuple[Any, Any, Any]:
    """The operands of `dot` are n weights, then n inputs, then one bias or none."""
    n = len(operands) // 2
    return operands[:n], operands[n : 2 * n], operands[2 * n :]


def weighted_sum(operands: Sequence[float]) -> float:
    n = len(operands) // 2
    products = map(operator.mul, operands, operands[n : 2 * n])  # each weight times its input
    return sum(products, 0.0) + (operands[-1] if len(operands) % 2 else 0.0)


def weighted_sum_partials(operands: Sequence[Any]) -> Sequence[Any]:
    """A weight's derivative is its input, an input's is its weight, and the bias's is 1."""
    n = len(operands) // 2
    inputs, weights = operands[n : 2 * n], operands[:n]
    return (*inputs, *weights, 1.0) if len(operands) % 2 else (*inputs, *weights)


dot = Op(
    "dot",
    "Σ w·x",
    lambda *operands: weighted_sum(operands),
    lambda *operands_and_y: weighted_sum_partials(operands_and_y[:-1]),
    arity=None,
)


def _logsumexp(*xs: float) -> Any:
    top = reduce(maximum, xs)  # shifting by the largest keeps every exp at or below 1
    ones = [equal(x, top) for x in xs]  # the largest's own exp, kept apart from the small ones
    small = [exp(x - top) - one for x, one in zip(xs, ones, strict=True)]
    return top + log1p(total(*small) + (total(*ones) - 1))


def _logsumexp_partials(*xs_and_y: Any) -> Sequence[Any]:
    *xs, y = xs_and_y
    shares = [exp(x - y) for x in xs]
    whole = total(*shares)  # 1, except that y is rounded, which matters for huge scores
    return [share / whole for share in shares]


logsumexp = Op("logsumexp", "logsumexp", _logsumexp, _logsumexp_partials, arity=None)


def _logistic(x: float) -> float:
    """1/(1 + e⁻ˣ)."""
    small = math.exp(-math.fabs(x))  # at most 1, so neither tail overflows
    return (1.0 if x >= 0 else small) / (1.0 + small)


def _softplus(x: float) -> float:
    """log(1 + eˣ)."""
    return (x if x > 0 else 0.0) + math.log1p(math.exp(-math.fabs(x)))


def _sech_squared(x: float) -> float:
    """1 − tanh² x."""
    small = math.exp(-2.0 * math.fabs(x))
    return 4.0 * small / ((1.0 + small) * (1.0 + small))


OF_AN_ANGLE, TO_AN_ANGLE = (sin, cos, tan, sec, csc, cot), (asin, acos, atan)
TABLE: tuple[Op, ...] = tuple(row for row in list(globals().values()) if isinstance(row, Op))
faults.require_a_partial_per_input(TABLE)
