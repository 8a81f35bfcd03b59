"""The parts of an expression, on whole registers.

The C library's exp, log and tanh take one number at a time, which would make them most of a
network's cost. These have no branches, and are accurate to a few units in the last place.
"""

import operator
from collections.abc import Callable
from math import inf, nan
from typing import Any

from autograd.tape.native.ir import Term

_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # k·high is exact
_ROUNDER = 1.5 * 2**52  # adding this leaves the nearest whole number in a float's low bits
_ROUNDER_BITS = 0x4338 << 48
# (eʳ − 1 − r)/r² for |r| ≤ ½·ln 2: Taylor's 1/2, 1/6, 1/24, …, as mpmath's chebyfit adjusts them.
_EXP = (
    *(0.5000000000000001, 0.16666666666666669, 0.04166666666662404, 0.008333333333330055),
    *(0.0013888888917258759, 0.00019841269863088255, 2.4801521225986432e-05),
    *(2.7557268406190795e-06, 2.7620121717381933e-07, 2.51004110820149e-08),
)
_LOG = tuple(1 / k for k in range(3, 22, 2))  # log m = 2·(s + s³/3 + s⁵/5 + …)


def _polynomial(coefficients: tuple[float, ...], x: Term) -> Any:
    """The even and odd powers are summed apart, so that neither waits for the other."""
    square = x * x

    def horner(first: float, *rest: float) -> Any:
        return first + square * horner(*rest) if rest else first

    return horner(*coefficients[::2]) + x * horner(*coefficients[1::2])


def _split(x: Term) -> tuple[Term, Term]:
    """k, with the rounder added, and p, such that eˣ = 2ᵏ·(1 + p)."""
    shifted = x * 1.4426950408889634 + _ROUNDER
    k = shifted - _ROUNDER
    r = x - k * _LN2_HIGH - k * _LN2_LOW
    return shifted, r + r * r * _polynomial(_EXP, r)


def _two_to(shifted: Term, offset: Any) -> Term:
    bits: Term = (shifted.as_bits() + offset + 1023) << 52
    return bits.as_floats()


def exp(x: Term) -> Term:
    shifted, p = _split(x.at_least(-746.0).at_most(710.0))
    # 2ᵏ is made in two parts, since it may lie just beyond the floats at either end.
    is_low = x < 0.0
    offset = is_low.choose(x.code.constant(64, shifted.as_bits().type), -64)
    scale = _two_to(shifted, offset)
    return (scale * p + scale) * is_low.choose(2.0**-64, 2.0**64)


def _falling(x: Term) -> tuple[Term, Term]:
    """For x ≤ 0, s and p such that eˣ = s·(1 + p)."""
    shifted, p = _split(x.at_least(-746.0))
    return _two_to(shifted, 64) * 2.0**-64, p


def exp_of_negative(x: Term) -> Term:
    scale, p = _falling(x)
    return scale * p + scale


def tanh(x: Term) -> Term:
    scale, p = _falling(-2.0 * x.intrinsic("fabs"))  # as in its slope, so that they can share it
    fall = scale * p + (scale - 1.0)  # e⁻²ˣ − 1, with its digits intact near 0
    return (fall / (fall + 2.0)).intrinsic("copysign", x)


def expm1(x: Term) -> Term:
    shifted, p = _split(x.at_least(-40.0).at_most(40.0))
    scale = _two_to(shifted, 0)
    return (x > 40.0).choose(exp(x), scale * p + (scale - 1.0))


def log(x: Term) -> Term:
    tiny = x < 1e-300
    bits = tiny.choose(x * 2.0**60, x).as_bits()
    k = (bits - 0x3FE6A09E667F3BCD) >> 52  # x = 2ᵏ·m, with m between √½ and √2
    m = (bits - (k << 52)).as_floats()
    s = (m - 1.0) / (m + 1.0)
    z = s * s
    power = (k + _ROUNDER_BITS).as_floats() - tiny.choose(_ROUNDER + 60, _ROUNDER)
    result = power * _LN2_HIGH + (2.0 * s + (2.0 * s * z * _polynomial(_LOG, z) + power * _LN2_LOW))
    return (x > 0.0).choose(result, x.equals(0.0).choose(-inf, nan))


def log1p(x: Term) -> Term:
    u = 1.0 + x
    return log(u) + (x - (u - 1.0)) / u  # the second term puts back what rounding u took away


_PARTS: dict[str, Callable[..., Term]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "negative": operator.neg,
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
    "equal": Term.equals,
    "not_equal": Term.differs,
    "where": Term.choose,
    **{function.__name__: function for function in (exp, exp_of_negative, expm1, log, log1p, tanh)},
}


def part(name: str, *operands: Term) -> Term:
    """Whatever is not written above, LLVM has, or gets from the C library."""
    return _PARTS[name](*operands) if name in _PARTS else operands[0].intrinsic(name, *operands[1:])


def sharpened(expression: Any) -> Any:
    """The same expression, with exp(−c·|x|) marked, since that needs fewer precautions."""
    match expression:
        case ("exp", ("negative", ("fabs", _)) as power):
            return "exp_of_negative", sharpened(power)
        case ("exp", ("multiply", float(c), ("fabs", _)) as power) if c < 0:
            return "exp_of_negative", sharpened(power)
        case (name, *operands):
            return name, *map(sharpened, operands)
    return expression
