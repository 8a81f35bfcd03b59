"""What the kernel needs and numba lacks: exp, log and tanh that vectorise, and calls by address.

The C library's functions take one number at a time, which made them most of a network's cost.
These have no branches, so the compiler runs them on several numbers at once. They are accurate to
a few units in the last place. This module stands in for `math` in the table's value functions.
"""

from math import atan, cos, cosh, fabs, factorial, inf, log10, nan, pow, sin, sinh, sqrt, tan
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic

__all__ = [
    "atan",
    "cos",
    "cosh",
    "exp",
    "fabs",
    "log",
    "log1p",
    "log10",
    "pow",
    "sin",
    "sinh",
    "sqrt",
    "tan",
    "tanh",
]

_OPTIONS = {
    "error_model": "numpy",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "_nrt": False,
}
part = njit(fastmath={"contract"}, **_OPTIONS)
inline = njit(fastmath={"contract"}, forceinline=True, **_OPTIONS)
merged = njit(inline="always", **_OPTIONS)  # compiled once, inside its caller, and not also alone
reordering = njit(fastmath={"contract", "reassoc"}, **_OPTIONS)  # free to add in any order

_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # k·high is exact
_ROUNDER = 1.5 * 2**52  # adding this leaves the nearest whole number in a float's low bits
_C = tuple(1 / factorial(k) for k in range(14))


def _reinterpret(target: Any) -> Any:
    def typer(typing: Any, x: Any) -> Any:
        return target(x), lambda context, builder, _, args: builder.bitcast(
            args[0], context.get_value_type(target)
        )

    return intrinsic(typer)


_bits, _float = _reinterpret(types.int64), _reinterpret(types.float64)


@intrinsic
def call(typing: Any, address: Any, arguments: Any) -> Any:
    """Call the C function at an address with a tuple of 64-bit integers, for the one it returns."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        word = ir.IntType(64)
        function = builder.inttoptr(
            args[0], ir.FunctionType(word, [word] * len(arguments)).as_pointer()
        )
        return builder.call(
            function, [builder.extract_value(args[1], i) for i in range(len(arguments))]
        )

    return types.int64(address, arguments), generate


@intrinsic
def floats(typing: Any, address: Any) -> Any:
    """An address as a pointer to floats. Unlike an array, it costs nothing to pass or to offset."""
    pointer = types.CPointer(types.float64)
    return pointer(address), lambda context, builder, _, args: builder.inttoptr(
        args[0], context.get_value_type(pointer)
    )


@inline
def _split(x: float) -> tuple[int, float]:
    """k and p such that eˣ = 2ᵏ·(1 + p)."""
    x = min(max(x, -746.0), 710.0)
    shifted = x * 1.4426950408889634 + _ROUNDER
    k = shifted - _ROUNDER
    r = x - k * _LN2_HIGH - k * _LN2_LOW
    r2 = r * r
    r4 = r2 * r2
    low = _C[2] + _C[3] * r + (_C[4] + _C[5] * r) * r2  # Taylor's series, in three parts at once
    middle = _C[6] + _C[7] * r + (_C[8] + _C[9] * r) * r2
    high = _C[10] + _C[11] * r + (_C[12] + _C[13] * r) * r2
    return _bits(shifted) - _bits(_ROUNDER), r + r2 * (low + r4 * (middle + r4 * high))


@inline
def _two_to(k: int) -> Any:
    return _float((k + 1023) << 52)


@inline
def exp(x: float) -> Any:
    k, p = _split(x)
    return (1.0 + p) * _two_to(k >> 1) * _two_to(k - (k >> 1))  # in halves, to reach both limits


@inline
def tanh(x: float) -> Any:
    k, p = _split(-2.0 * fabs(x))  # as in its slope, so that the compiler works it out once
    scale = _two_to(k >> 1) * _two_to(k - (k >> 1))
    fall = scale * p + (scale - 1.0)  # e⁻²ˣ − 1, with its digits intact near 0
    return np.copysign(fall / (fall + 2.0), x)


@inline
def log(x: float) -> Any:
    tiny = x < 1e-300
    bits = _bits(x * 2.0**60 if tiny else x)
    k = (bits - 0x3FE6A09E667F3BCD) >> 52  # x = 2ᵏ·m, with m between √½ and √2
    m = _float(bits - (k << 52))
    s = (m - 1.0) / (m + 1.0)
    z = s * s
    z2 = z * z
    z4 = z2 * z2
    low = 1 / 3 + z * (1 / 5) + (1 / 7 + z * (1 / 9)) * z2  # log m = 2·(s + s³/3 + s⁵/5 + …)
    high = 1 / 11 + z * (1 / 13) + (1 / 15 + z * (1 / 17)) * z2 + (1 / 19 + z * (1 / 21)) * z4
    power = k - (60.0 if tiny else 0.0)
    result = power * _LN2_HIGH + (2.0 * s + (2.0 * s * z * (low + z4 * high) + power * _LN2_LOW))
    return result if x > 0 else -inf if x == 0 else nan


@inline
def log1p(x: float) -> Any:
    u = 1.0 + x
    return log(u) + (x - (u - 1.0)) / u  # the second term puts back what rounding u took away
