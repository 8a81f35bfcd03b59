"""Tidying a sum as a person would: multiply out or take out a common factor, if that is shorter."""

import math
from fractions import Fraction
from functools import lru_cache

from autograd.formula.algebra import (
    ONE,
    ZERO,
    Base,
    Expression,
    Letter,
    TooLongError,
    add,
    multiply,
    number,
    scale,
    term,
)

MOST_TERMS = 60  # that multiplying out may give
LONGEST = 300  # symbols in an expression that is worth tidying


@lru_cache(maxsize=256)
def simplify(x: Expression) -> Expression:
    if x.size > LONGEST:
        return x
    try:
        if len(x.terms) > 1:
            expanded = expand(x)
            if expanded == x:
                return _factorise(x)
            return _shortest(_factorise(x), expanded, _factorise(expanded))
        # −(1 − x) and (2x + 2)/2 are opened out, but −6(5 − 3x) shows the chain rule best as it is.
        coefficient, _ = x.as_term()
        return _shortest(x, expand(x)) if coefficient == -1 or coefficient.denominator > 1 else x
    except TooLongError:
        return x


def _shortest(*forms: Expression) -> Expression:
    return min(forms, key=lambda form: form.size)


@lru_cache(maxsize=256)
def expand(x: Expression) -> Expression:
    """With the brackets multiplied out, apart from those under a power, or too many."""
    return add(
        _expand_term(coefficient, product.powers) for product, coefficient in x.terms.items()
    )


def _expand_term(coefficient: Fraction, powers: dict[Base, Expression]) -> Expression:
    sums = [base for base, n in powers.items() if isinstance(base, Expression) and n == ONE]
    if not sums or math.prod(len(expand(inner).terms) for inner in sums) > MOST_TERMS:
        return term(coefficient, powers)
    result = term(coefficient, {base: n for base, n in powers.items() if base not in sums})
    for inner in sums:
        result = add(multiply(a, b) for a in _terms(result) for b in _terms(expand(inner)))
    return result


def _terms(x: Expression) -> list[Expression]:
    return [Expression({product: coefficient}) for product, coefficient in x.terms.items()]


def _factorise(x: Expression) -> Expression:
    """eˣ + xeˣ as eˣ(1 + x), and a sum of fractions over one denominator. 3x² + 4x stays."""
    common = _common_factors(x) if 1 < len(x.terms) <= MOST_TERMS else {}
    if all(isinstance(base, Letter) and n.number is not None for base, n in common.items()):
        return x
    inverse = {base: scale(n, -1) for base, n in common.items()}
    rest = add(multiply(part, term(Fraction(1), inverse)) for part in _terms(x))
    rest = _shortest(expand(rest), rest)
    shared = _common_number(rest)
    factored = multiply(number(shared), term(Fraction(1), common), scale(rest, 1 / shared))
    return _shortest(factored, x)


def _common_factors(x: Expression) -> dict[Base, Expression]:
    """Each base at the lowest power that it has in any term."""
    common = {}
    for base in dict.fromkeys(base for product in x.terms for base in product.powers):
        exponents = [product.powers.get(base, ZERO) for product in x.terms]
        gaps = [add([n, scale(exponents[0], -1)]).number for n in exponents]
        if None not in gaps:
            lowest = exponents[gaps.index(min(gap or Fraction(0) for gap in gaps))]
            if lowest != ZERO:
                common[base] = lowest
    return common


def _common_number(x: Expression) -> Fraction:
    coefficients = list(x.terms.values())
    if not coefficients:
        return Fraction(1)
    shared = Fraction(
        math.gcd(*(coefficient.numerator for coefficient in coefficients)),
        math.lcm(*(coefficient.denominator for coefficient in coefficients)),
    )
    shared = shared if shared.denominator < 10 else Fraction(1)  # 0.3x + 0.7 is best as it is
    return -shared if max(coefficients) < 0 else shared
