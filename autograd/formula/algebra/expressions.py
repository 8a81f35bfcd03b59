"""Expressions as sums of products, in which like terms and like factors gather by themselves.

Numbers are exact fractions. No law is used that fails somewhere: (x²)^½ is not turned into x.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import starmap
from typing import NamedTuple, TypeGuard

from autograd import ops
from autograd.formula import shapes
from autograd.formula.shapes import NUMBER, Shape
from autograd.ops import Op
from autograd.support.language import tr
from autograd.value import Value

MAX_SIZE, MAX_DEPTH = 2000, 25  # symbols in an expression, and brackets within brackets
HIGHEST = 100  # power that a product's factors are raised to one by one


class TooLongError(ValueError):
    def __init__(self) -> None:
        super().__init__(
            tr(
                "This derivative is too long to write out as one formula. Differentiate its parts "
                "one at a time, or use steps for its value at a point."
            )
        )


class Letter(NamedTuple):
    name: str
    is_constant: bool = False  # π or e
    shape: Shape = NUMBER
    counts: shapes.Size | None = None  # if it is the n of a mean


class Call(NamedTuple):
    op: Op
    arguments: tuple[Expression, ...]


class Product:
    """Bases with their exponents. They keep their order, but it does not count in a comparison."""

    def __init__(self, powers: Mapping[Base, Expression]) -> None:
        self.powers = {base: exponent for base, exponent in powers.items() if exponent.terms}
        self._hash = hash(frozenset(self.powers.items()))
        inner = [part for pair in self.powers.items() for part in _within(*pair)]
        self.size: int = len(self.powers) + sum(part.size for part in inner)
        self.depth: int = max((part.depth + 1 for part in inner), default=0)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Product) and self.powers == other.powers


class Expression:
    """Products with their coefficients. Build one with the functions below."""

    def __init__(self, terms: Mapping[Product, Fraction]) -> None:
        self.terms = {product: coefficient for product, coefficient in terms.items() if coefficient}
        self.size: int = sum(
            p.size + _length(coefficient, p) for p, coefficient in self.terms.items()
        )
        self.depth: int = max((product.depth for product in self.terms), default=0)
        if self.size > MAX_SIZE or self.depth > MAX_DEPTH:
            raise TooLongError

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash(frozenset(self.terms.items()))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Expression) and self.terms == other.terms

    @cached_property
    def number(self) -> Fraction | None:
        """The expression as a plain number, if it is one."""
        if any(product.powers for product in self.terms):
            return None
        return next(iter(self.terms.values()), Fraction(0))

    def as_term(self) -> tuple[Fraction, dict[Base, Expression]]:
        """A coefficient and its factors. A sum counts as one factor."""
        if len(self.terms) > 1:
            return Fraction(1), {self: ONE}
        for product, coefficient in self.terms.items():
            return coefficient, product.powers
        return Fraction(0), {}


Base = Letter | Value | Call | Expression  # a Value is a part of a graph that is left as it is


@lru_cache(maxsize=4096)
def shape_in(x: Expression) -> Shape:
    """Sums and products are entry by entry, and a single number goes with every entry."""
    factors = (factor for product in x.terms for factor in product.powers.items())
    return next((shape for shape in starmap(shape_of_factor, factors) if shape.rank), NUMBER)


def shape_of_factor(base: Base, exponent: Expression) -> Shape:
    if isinstance(base, Letter):
        own = base.shape
    elif isinstance(base, Call):
        own = _shape_of_call(base)
    else:
        own = shape_in(base) if isinstance(base, Expression) else NUMBER
    return own if own.rank or exponent.number is not None else shape_in(exponent)


def _shape_of_call(x: Call) -> Shape:
    first, *_, last = (*(each := list(map(shape_in, x.arguments))), each[-1])
    match x.op:
        case shapes.MATMUL:
            return Shape(first.rows, last.columns)
        case shapes.TRANSPOSE:
            return first.transposed
        case shapes.DIAG:
            return Shape(first.rows, first.rows)
        case shapes.LIST:
            width = int(x.arguments[0].number or 1)
            return Shape(shapes.fixed((len(each) - 1) // width), shapes.fixed(width))
    return NUMBER if x.op in shapes.TO_A_NUMBER else next((s for s in each if s.rank), NUMBER)


def _within(base: Base, exponent: Expression) -> list[Expression]:
    parts = [] if exponent.number == 1 else [exponent]
    if isinstance(base, Letter | Value):
        return parts
    return [*parts, *base.arguments] if isinstance(base, Call) else [*parts, base]


def _length(coefficient: Fraction, product: Product) -> int:
    bits = (coefficient.numerator * coefficient.denominator).bit_length()
    return 0 if bits == 1 and product.powers else 1 + bits // 20


def number(x: Fraction | int) -> Expression:
    return Expression({Product({}): Fraction(x)})


ZERO, ONE, MINUS_ONE, HALF = number(0), number(1), number(-1), number(Fraction(1, 2))


def alone(base: Letter | Value | Call) -> Expression:
    return Expression({Product({base: ONE}): Fraction(1)})


EULER = Letter("e", is_constant=True)


def add(parts: Iterable[Expression]) -> Expression:
    terms: dict[Product, Fraction] = {}
    for part in parts:
        for product, coefficient in part.terms.items():
            terms[product] = terms[product] + coefficient if product in terms else coefficient
    return Expression(terms)


def scale(x: Expression, by: Fraction | int) -> Expression:
    """Each term times a number: 2(a + b) as 2a + 2b."""
    return Expression({product: coefficient * by for product, coefficient in x.terms.items()})


def multiply(*parts: Expression) -> Expression:
    overall, powers = Fraction(1), dict[Base, Expression]()
    for part in parts:
        coefficient, factors = part.as_term()
        if coefficient != 1:  # multiplying fractions is slow
            overall *= coefficient
        for base, exponent in factors.items():
            powers[base] = add([powers[base], exponent]) if base in powers else exponent
    return term(overall, powers)


def term(coefficient: Fraction, powers: Mapping[Base, Expression]) -> Expression:
    """A product. What has come to a whole power, as √(2x)·√(2x) has, is opened out."""
    for base, exponent in powers.items():
        if isinstance(base, Expression) and len(base.terms) < 2 and (n := _whole(exponent)):
            own, inner = base.as_term()
            if own or n > 0:
                rest = term(coefficient, {b: e for b, e in powers.items() if b is not base})
                return multiply(rest, term(own**n, {b: scale(e, n) for b, e in inner.items()}))
    product = Product(powers)
    if coefficient == 1 and list(product.powers.values()) == [ONE]:
        (only,) = product.powers
        if isinstance(only, Expression):
            return only
    return Expression({product: coefficient})


def _whole(x: Expression) -> int | None:
    n = x.number
    return int(n) if n is not None and n.denominator == 1 and abs(n) <= HIGHEST else None


def power(base: Expression, exponent: Expression) -> Expression:
    coefficient, factors = base.as_term()
    if base == ONE:
        return ONE
    if coefficient == 1 and len(factors) == 1:
        ((inner, first),) = factors.items()
        if first == ONE or inner == EULER:
            return term(
                coefficient, {inner: exponent if first == ONE else multiply(first, exponent)}
            )
    if exponent == HALF and not factors and coefficient >= 0:
        root = Fraction(math.isqrt(coefficient.numerator), math.isqrt(coefficient.denominator))
        if root * root == coefficient:
            return number(root)
    return term(Fraction(1), {base: exponent})


def call(op: Op, *arguments: Expression) -> Expression:
    """A function's value: worked out for ln 1, cos 0 and ln eˣ, and otherwise left as it is."""
    numbers = [_whole(x) for x in arguments]
    if all(n is not None and abs(n) <= 10 for n in numbers):
        exactly = op(*numbers)
        if exactly.is_integer():
            return number(int(exactly))
    op = ops.log if op is ops.log_base else op
    coefficient, factors = arguments[0].as_term()
    if op is ops.log and coefficient == 1 and list(factors) == [EULER]:
        return factors[EULER]
    return alone(Call(op, arguments))


# ---- Tidying a sum as a person would: multiply out or take out a common factor, if that is shorter

MOST_TERMS = 60  # that multiplying out may give
LONGEST = 300  # symbols in an expression that is worth tidying


@lru_cache(maxsize=256)
def simplify(x: Expression) -> Expression:
    if x.size > LONGEST:
        return x
    try:
        x = shortest(x, _cancelled(x))
        if len(x.terms) > 1:
            expanded = expand(x)
            if expanded == x:
                return _factorise(x)
            return shortest(_factorise(x), expanded, _factorise(expanded))
        # −(1 − x) and (2x + 2)/2 are opened out, but −6(5 − 3x) shows the chain rule best as it is.
        coefficient, _ = x.as_term()
        return shortest(x, expand(x)) if coefficient == -1 or coefficient.denominator > 1 else x
    except TooLongError:
        return x


def shortest(*forms: Expression) -> Expression:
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
        result = add(multiply(a, b) for a in terms_of(result) for b in terms_of(expand(inner)))
    return result


def terms_of(x: Expression) -> list[Expression]:
    return [Expression({product: coefficient}) for product, coefficient in x.terms.items()]


def _factorise(x: Expression) -> Expression:
    """eˣ + xeˣ as eˣ(1 + x), and a sum of fractions over one denominator. 3x² + 4x stays."""
    common = _common_factors(x) if 1 < len(x.terms) <= MOST_TERMS else {}
    if not common or (_are_letters(common) and _is_best_in_powers(x, common)):
        return x
    rest = _divided(x, common)
    return shortest(_times(common, shortest(expand(rest), rest)), x)


def _are_letters(powers: Mapping[Base, Expression]) -> bool:
    return all(isinstance(base, Letter) and n.number is not None for base, n in powers.items())


def _is_best_in_powers(x: Expression, letters: Mapping[Base, Expression]) -> bool:
    """A polynomial is, and so is 2x sin x + x² cos x, in which an x would be left behind."""
    return all(_are_letters(product.powers) for product in x.terms) or any(
        product.powers.get(letter) != n for product in x.terms for letter, n in letters.items()
    )


def _divided(x: Expression, factors: Mapping[Base, Expression]) -> Expression:
    inverse = term(Fraction(1), {base: scale(n, -1) for base, n in factors.items()})
    return add(multiply(part, inverse) for part in terms_of(x))


def _times(factors: Mapping[Base, Expression], rest: Expression) -> Expression:
    shared = _common_number(rest)
    return multiply(number(shared), term(Fraction(1), factors), scale(rest, 1 / shared))


def _cancelled(x: Expression) -> Expression:
    """Without each sum below the line that divides what is above it: (p − p²)/(1 − p) is p."""
    if not _divides_by_a_sum(x) or not 1 < len((expanded := expand(x)).terms) <= MOST_TERMS:
        return x
    common = _common_factors(expanded)
    numerator = rest = expand(_divided(expanded, common))
    for base in common:
        while _is_a_divisor(base, common[base]) and (quotient := _quotient(rest, expand(base))):
            rest, common[base] = quotient, add([common[base], ONE])
    return x if rest is numerator else _times(common, _factorise(rest))


def _is_a_divisor(base: Base, exponent: Expression) -> TypeGuard[Expression]:
    return isinstance(base, Expression) and (exponent.number or 0) <= -1


def _divides_by_a_sum(x: Expression) -> bool:
    return any(
        _divides_by_a_sum(base) if n == ONE else _is_a_divisor(base, n)
        for product in x.terms
        for base, n in product.powers.items()
        if isinstance(base, Expression)
    )


def _quotient(x: Expression, divisor: Expression) -> Expression | None:
    """Long division, if it leaves no remainder. Both are polynomials in a base of the divisor."""

    def degree(product: Product, base: Base) -> Fraction:
        return product.powers.get(base, ZERO).number or Fraction(0)

    def leading(y: Expression, base: Base) -> tuple[Fraction, Expression]:
        top = max(degree(product, base) for product in y.terms)
        return top, Expression({p: c for p, c in y.terms.items() if degree(p, base) == top})

    bases = (base for product in divisor.terms for base in product.powers)
    base = next((b for b in bases if len(leading(divisor, b)[1].terms) == 1), None)
    if base is None or not x.terms:
        return None
    (own, first), parts = leading(divisor, base), list[Expression]()
    lowest = min(degree(p, base) for p in x.terms) - min(degree(p, base) for p in divisor.terms)
    while x.terms:
        top, highest = leading(x, base)
        if top - own < lowest or len(parts) > MOST_TERMS:
            return None
        new = [multiply(part, power(first, MINUS_ONE)) for part in terms_of(highest)]
        x = add([x, *(scale(multiply(a, b), -1) for a in new for b in terms_of(divisor))])
        parts += new
    return add(parts)


def common_factor(xs: Sequence[Expression]) -> Expression:
    """What each of these has as a factor: 2(a + b), in 2(a + b)x and −6(a + b)."""
    terms = [x.as_term() for x in xs if x != ZERO]
    if len(terms) < 2:
        return ONE
    shared = {
        base: n for base, n in terms[0][1].items() if all(own.get(base) == n for _, own in terms)
    }
    return term(Fraction(math.gcd(*(c.numerator for c, _ in terms))), shared) if shared else ONE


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
