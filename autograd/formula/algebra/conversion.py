"""From a graph to an expression, where it can be tidied, and back to operations.

Both ways have a gentle mode, for steps and answer keys. It only gathers the constants of a product
and the like terms of a sum, so that the chain rule can still be seen in the result.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from typing import Generic, TypeVar

from autograd import ops
from autograd.derivatives import Edges, symbolic_edges
from autograd.formula.algebra import expressions as algebra
from autograd.formula.algebra.expressions import (
    EULER,
    HALF,
    MINUS_ONE,
    ONE,
    Base,
    Call,
    Expression,
    Letter,
    shape_of_factor,
)
from autograd.formula.algebra.printer import Printer, Term, closed_form
from autograd.formula.shapes import MATMUL, shape_of
from autograd.functions import Scalar
from autograd.graph import ancestors, fold, region
from autograd.ops import Op
from autograd.typeset.tree import Math, name, operand
from autograd.value import Value

_UNITS = {"": ONE, "e": algebra.alone(EULER), "π": algebra.alone(Letter("π", is_constant=True))}
_LOGARITHMS = {math.log(n): algebra.call(ops.log, algebra.number(n)) for n in (2, 10)}

T = TypeVar("T")


class Expressions:
    """The expression for any node of a graph, in the letters that its leaves are named by."""

    def __init__(self, left_as_they_are: Iterable[Value] = ()) -> None:
        self._known = {node: algebra.alone(node) for node in left_as_they_are}

    def of(self, x: Scalar) -> Expression:
        if not isinstance(x, Value):
            return self._constant(x)
        fold(ancestors(x, self._is_known), self._of_node, self._known)
        return self._known[x]

    def _is_known(self, node: Value) -> bool:
        return node in self._known

    def _constant(self, x: float) -> Expression:
        """The number that a float was meant to be: 0.1 is a tenth, and 6.28318… is 2π."""
        if x in _LOGARITHMS:
            return _LOGARITHMS[x]
        form = closed_form(x) if len(repr(x)) > 14 else None
        coefficient, unit = form or (Fraction(repr(x)), "")
        return algebra.scale(_UNITS[unit], coefficient)

    def _of_node(self, node: Value, operands: Sequence[Expression | float]) -> Expression:
        if node.op is None:
            letter = Letter(node.label, shape=shape_of(node))
            return algebra.alone(letter) if node.label else self._constant(node.data)
        if node.op.spelled:
            return self.of(node.op.spelled(*node.operands))
        parts = [x if isinstance(x, Expression) else self._constant(x) for x in operands]
        a, b = parts[0], parts[-1]
        match node.op:
            case ops.add | ops.total | ops.identity:
                return algebra.add(parts)
            case ops.sub:
                return algebra.add([a, algebra.scale(b, -1)])
            case ops.neg:
                return algebra.multiply(MINUS_ONE, a)
            case ops.mul:
                return algebra.multiply(a, b)
            case ops.dot:
                weights, inputs, bias = ops.dot_parts(parts)
                return algebra.add([*map(algebra.multiply, weights, inputs), *bias])
            case ops.div:
                return algebra.multiply(a, algebra.power(b, MINUS_ONE))
            case ops.power | ops.exponential | ops.pow:
                return algebra.power(a, b)
            case ops.sqrt:
                return algebra.power(a, HALF)
            case ops.exp:
                return algebra.power(_UNITS["e"], a)
        return algebra.call(node.op, *parts)


class GentleExpressions(Expressions):
    """Only products and quotients are opened. Any other node is a factor, as a named one is."""

    def __init__(self, named: Container[Value]) -> None:
        super().__init__()
        self._named = named

    def _is_known(self, node: Value) -> bool:
        if node not in self._known and (node in self._named or not _is_a_product(node)):
            self._known[node] = algebra.alone(node)
        return node in self._known

    def _constant(self, x: float) -> Expression:
        return algebra.number(Fraction(x))


def _is_a_product(node: Value) -> bool:
    is_trivial_power = node.op is ops.power and node.operands[1] in (0, 1)
    return is_trivial_power or node.op in (ops.mul, ops.div, ops.neg, ops.identity)


@dataclass
class Builder(Generic[T]):
    """Turns an expression into operations, in the order in which a person writes them.

    `leaf` makes what stands for a number, a letter or a node, and `apply` an operation's result.
    With `decimals` x/2 is 0.5x. With `gentle`, terms and factors keep the order that they have.
    """

    leaf: Callable[[float | Letter | Value], T]
    apply: Callable[[Op, Sequence[T]], T]
    decimals: bool = False
    gentle: bool = False

    def sum(self, x: Expression) -> T:
        terms = [(coefficient, product.powers) for product, coefficient in x.terms.items()]
        if not terms:
            return self.leaf(0.0)
        if len(terms) == 2 and terms[0][0] < 0 < terms[1][0] and not self.gentle:
            terms.reverse()  # 1 − x, not −x + 1
        result = self._term(*terms[0])
        for coefficient, powers in terms[1:]:
            op = ops.add if coefficient > 0 else ops.sub
            result = self.apply(op, [result, self._term(abs(coefficient), powers)])
        return result

    def _term(self, coefficient: Fraction, powers: dict[Base, Expression]) -> T:
        if coefficient < 0:
            return self.apply(ops.neg, [self._term(-coefficient, powers)])
        above, below = self._coefficient(coefficient)
        for base, exponent in powers.items() if self.gentle else sorted(powers.items(), key=_place):
            if (exponent.number or 0) < 0 and base != EULER:
                below.append(self._power(base, algebra.scale(exponent, -1)))
            else:
                above.append(self._power(base, exponent))
        top = self._product(above or [self.leaf(1.0)])
        return self.apply(ops.div, [top, self._product(below)]) if below else top

    def _product(self, factors: list[T]) -> T:
        return reduce(lambda a, b: self.apply(ops.mul, [a, b]), factors)

    def _coefficient(self, x: Fraction) -> tuple[list[T], list[T]]:
        """What a number puts above the line, and below it."""
        is_long = max(x.numerator, x.denominator) >= 10**6
        is_decimal = self.gentle or is_long or (self.decimals and 10**12 % x.denominator == 0)
        above, below = (x, 1) if is_decimal else x.as_integer_ratio()
        return self._unless_one(above), self._unless_one(below)

    def _unless_one(self, x: Fraction | int) -> list[T]:
        return [] if x == 1 else [self.leaf(float(x))]

    def _power(self, base: Base, exponent: Expression) -> T:
        if exponent == ONE:
            return self._base(base)
        if base == EULER:
            return self.apply(ops.exp, [self.sum(exponent)])
        if exponent == HALF:
            return self.apply(ops.sqrt, [self._base(base)])
        op = ops.pow if exponent.number is None else ops.power
        return self.apply(op, [self._base(base), self.sum(exponent)])

    def _base(self, base: Base) -> T:
        if isinstance(base, Call):
            return self.apply(base.op, list(map(self.sum, base.arguments)))
        return self.sum(base) if isinstance(base, Expression) else self.leaf(base)


def _place(factor: tuple[Base, Expression]) -> tuple[bool, int, str]:
    """Numbers go before vectors and matrices."""
    return shape_of_factor(*factor).rank > 0, *_usual_place(*factor)


def _usual_place(base: Base, exponent: Expression) -> tuple[int, str]:
    """π, letters, roots, exponentials, functions, brackets."""
    if isinstance(base, Call) and base.op is MATMUL:
        return 1, ""
    if exponent.number is None or base == EULER:
        return 3, ""
    if exponent == HALF:
        return 2, ""
    if isinstance(base, Letter):
        return (0, "") if base.is_constant else (1, base.name)
    return (4, "") if isinstance(base, Call) else (5, "")


def as_graph(x: Expression) -> Scalar:
    """A gentle expression as a graph over its nodes, or as a number if it has none."""

    def leaf(x: float | Letter | Value) -> Scalar:
        assert not isinstance(x, Letter)
        return x

    return Builder(leaf, lambda op, operands: op(*operands), gentle=True).sum(x)


def as_term(
    x: Expression, printer: Printer, decimals: bool, shown: Mapping[Letter, Math] | None = None
) -> Term:
    """An expression in letters, as this printer writes it. Some letters may be `shown` as more."""

    def leaf(x: float | Letter | Value) -> Term:
        assert not isinstance(x, Value)
        if x == EULER and "e" in printer.taken:
            return printer.apply(ops.exp, [printer.constant(1.0)])
        if isinstance(x, Letter):
            math = (shown or {}).get(x) or (name(x.name) if x.is_constant else operand(x.name))
            return Term(math, is_vector=x.shape.rank > 0)
        return printer.constant(x)

    return Builder(leaf, printer.apply, decimals).sum(x)


# ---- Local derivatives as a textbook writes them, and tidied as one would by hand


def textbook_edges(node: Value) -> list[tuple[Value, Scalar]]:
    """Each parent, with the local derivative as a graph, in the form that a class learns.

    The table's own rules are chosen to keep their digits, and some of them read less well.
    """
    a, b, y = node.operands[0], node.operands[-1], node
    partials: Sequence[Scalar]
    match node.op:
        case ops.sigmoid:
            partials = [y * (1 - y)]
        case ops.tanh:
            partials = [1 - y**2]
        case ops.div:
            partials = [1 / b, -a / b**2 if isinstance(b, Value) else 0.0]
        case ops.maximum if node.local_grads[:1] != (0.5,):  # at a tie, each input gets half
            partials = [ops.step(a - b), ops.step(b - a)]
        case ops.minimum if node.local_grads[:1] != (0.5,):
            partials = [ops.step(b - a), ops.step(a - b)]
        case ops.maximum | ops.minimum:
            partials = [0.5, 0.5]
        case _:
            return symbolic_edges(node)
    return [(x, d) for x, d in zip(node.operands, partials, strict=True) if isinstance(x, Value)]


def local_formulas(
    node: Value, named: Container[Value], edges: Edges = textbook_edges
) -> dict[Value, list[Expression]]:
    """∂node/∂x for each named quantity x that it is computed from: a term for each edge into x."""
    expressions = GentleExpressions(named)
    terms = defaultdict[Value, list[Expression]](list, {node: [ONE]})
    for inner in reversed(region(node, named)):
        upstream = algebra.add(terms.pop(inner))
        for parent, local in edges(inner):
            terms[parent].append(algebra.multiply(upstream, expressions.of(local)))
    return dict(terms)
