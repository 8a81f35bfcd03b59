"""The routines for everything but matrices, and the parts of an expression on whole registers.

The C library's exp, log and tanh take one number at a time, which would make them most of a
network's cost. These have no branches, and are accurate to a few units in the last place.
"""

import operator
from collections.abc import Callable
from functools import reduce
from itertools import product
from math import inf, nan
from operator import add, or_
from typing import Any

from autograd.tape.calculations import TRANSPARENT, Procedure
from autograd.tape.expressions import evaluate, expression_of
from autograd.tape.native.ir import FLOAT, Code, Term, Variable, any_set, floats, unsound, words
from autograd.tape.program import PADDING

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


# ---- The routines for everything but matrices. Each returns 1 if a number was not finite
# With one lane, a register holds neighbouring rows. With many, it holds neighbouring lanes.


def elementwise(
    code: Code,
    procedure: Procedure,
    scalar: tuple[bool, ...],
    width: int,
    gradients: int = 0,
    clears: bool = False,
) -> None:
    """The record lists runs: a length in bytes, then where each operand and result starts.

    Operands that are one `scalar` for every run come first, once. `mask` says how much of a run's
    last register counts. An update has its results checked. Its second operand is the sum of so
    many `gradients`, which it `clears`; any beyond the first are listed last.
    """
    type, vectors, results = floats(width), scalar.count(False), len(procedure.results)
    listed = vectors + results + max(gradients - 1, 0)
    runs, end, mask, *places = code.fields(3 + sum(scalar))
    scalars = [place.load(FLOAT).broadcast(width) for place in places]
    faults = Variable(code.constant(0.0, type).as_bits())
    hidden = {i for op, operands in procedure.steps if op not in TRANSPARENT for i in operands}
    watched = sorted(procedure.results if gradients else hidden)

    def apply(name: str, *operands: Term | float) -> Term:
        return part(name, *(code.constant(x, type) for x in operands))

    for run in code.loop(runs, end, 8 * (1 + listed)):
        length, *starts = words(run, 1 + listed)
        for offset in code.loop(0, length, 8 * width):
            here = [start + offset for start in starts]
            fixed, sources = iter(scalars), iter(here)
            known = [next(fixed) if flag else next(sources).load(type) for flag in scalar]
            if gradients:
                parts = [here[1], *here[vectors + results :]]
                known[1] = reduce(add, [place.load(type) for place in parts])
                for place in parts if clears else ():
                    place.store(code.constant(0.0, type))
            for op, operands in procedure.steps:
                result = evaluate(sharpened(expression_of(op)), [known[i] for i in operands], apply)
                known.append(code.constant(result, type))
            for i, target in zip(procedure.results, here[vectors:], strict=False):
                target.store(known[i])
            before = faults.value
            faults.value = reduce(or_, [unsound(known[i]) for i in watched], before)
        faults.value = before | (faults.value & mask.load(before.type))
    code.finish(any_set(faults.value))


def _combination(largest: bool) -> Callable[[Term, Term], Term]:
    return Term.at_least if largest else add


def sums_by_lanes(
    code: Code, products: bool, largest: bool, height: int, registers: int, width: int
) -> None:
    """Sums go `height` at a time. Their list starts with where they go, and its length in bytes.

    Each entry has the address of any factor, which they share, and then of a term for each.
    """
    pitch, listed, end = code.fields(3)
    cursor, size, type = Variable(listed), products + height, floats(width)
    start, offsets = float("-inf") if largest else 0.0, range(0, 8 * width * registers, 8 * width)
    for _ in code.until(lambda: cursor.value >= end):
        (out, length), first = words(cursor.value, 2), cursor.value + 16
        cursor.value = last = first + length
        for lane in code.loop(0, pitch, 8 * width * registers):
            places = product(range(height), offsets)
            totals = {place: Variable(code.constant(start, type)) for place in places}
            for entry in code.loop(first, last, 8 * size):
                rows = [address + lane for address in words(entry, size)]
                for offset in offsets:
                    terms = [(row + offset).load(type) for row in rows]
                    terms = [terms[0] * x for x in terms[1:]] if products else terms
                    for i, term in enumerate(terms):
                        totals[i, offset].value = _combination(largest)(
                            totals[i, offset].value, term
                        )
            for (i, offset), total in totals.items():
                (out + i * pitch + lane + offset).store(total.value)


def sums_by_rows(code: Code, manners: tuple[str, ...], largest: bool) -> None:
    """With one lane, four sums go together: their first terms, then their second, and so on.

    Their list starts with where they go, and its own length in bytes. There is a manner for the
    terms, and one for any factors. Four numbers are listed by four addresses if they lie "apart",
    and by one if they are "together" or all the "same".
    """
    listed, end = code.fields(2)
    cursor, sizes = Variable(listed), [8 * PADDING if x == "apart" else 8 for x in manners]

    def read(manner: str, entry: Term) -> Term:
        if manner == "together":
            return entry.load().load(floats(PADDING))
        if manner == "same":
            return entry.load().load(FLOAT).broadcast(PADDING)
        return code.vector([address.load(FLOAT) for address in words(entry, PADDING)])

    for _ in code.until(lambda: cursor.value >= end):
        (row, length), first = words(cursor.value, 2), cursor.value + 16
        cursor.value = last = first + length
        total = Variable(code.constant(float("-inf") if largest else -0.0, floats(PADDING)))
        for entry in code.loop(first, last, sum(sizes)):
            term = read(manners[0], entry)
            if len(manners) == 2:
                term *= read(manners[1], entry + sizes[0])
            total.value = _combination(largest)(total.value, term)
        row.store(total.value)


def spread(code: Code, width: int) -> None:
    out, pitch, listed, end = code.fields(4)
    row = Variable(out)
    for entry in code.loop(listed, end, 8):
        weight = entry.load().load(FLOAT).broadcast(width)
        for place in code.loop(row.value, row.value + pitch, 8 * width):
            place.store(weight)
        row.value += pitch


def collect(code: Code, width: int) -> None:
    """The list holds pairs: a row, and the gradient to add it to."""
    pitch, listed, end = code.fields(3)
    for entry in code.loop(listed, end, 16):
        row, gradient = words(entry, 2)
        total = Variable(code.constant(-0.0, floats(width)))
        for place in code.loop(row, row + pitch, 8 * width):
            total.value += place.load(floats(width))
        gradient.store(gradient.load(FLOAT) + halved(total.value, 1).element(0))


def halved(x: Term, width: int) -> Term:
    """The register's halves added together, again and again until it is this narrow."""
    while (half := x.type.width // 2) >= width:
        x = x.shuffle(x, range(half)) + x.shuffle(x, range(half, 2 * half))
    return x
