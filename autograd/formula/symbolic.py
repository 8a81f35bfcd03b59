"""A formula as the answer: derivatives that need no point, from the table's own rules."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction

from autograd import ops
from autograd.derivatives import symbolic_edges
from autograd.formula import algebra, typeset
from autograd.formula.algebra import EULER, MINUS_ONE, ONE, ZERO, Expression, Letter
from autograd.formula.latex import latex
from autograd.formula.longhand import Longhand
from autograd.formula.parse import letters, likely_letters, unknown, without_a_point
from autograd.formula.simplify import simplify
from autograd.formula.tokens import spelling, tokenise
from autograd.formula.typeset import Math
from autograd.formula.write import closed_form, definitions
from autograd.functions import Scalar
from autograd.graph import downstream, find
from autograd.support.notation import spare_names
from autograd.value import Value, topological_order

_UNITS = {"": ONE, "e": algebra.alone(EULER), "π": algebra.alone(Letter("π", is_constant=True))}
_LOGARITHMS = {math.log(n): algebra.call(ops.log, algebra.number(n)) for n in (2, 10)}


@dataclass(frozen=True)
class Formula:
    """Mathematics to show: as `text`, which `parse` reads, as `latex`, or as a typeset tree."""

    lines: tuple[Math, ...]  # one for each equation

    @property
    def math(self) -> Math:
        return self.lines[0] if len(self.lines) == 1 else typeset.joined(",", self.lines)

    @property
    def text(self) -> str:
        return "; ".join(map(typeset.text, self.lines))

    @property
    def latex(self) -> str:
        return r",\quad ".join(latex(typeset.rewritten(line, _set_name)) for line in self.lines)

    def __repr__(self) -> str:
        return self.text

    def _repr_latex_(self) -> str:
        return f"${self.latex}$"


def _set_name(part: Math) -> Math:
    """A formula's theta is θ, and its x_i has a subscript, though a label is only ever text."""
    if part[0] != "name" or part[2] or "ℓ" in part[1]:
        return part
    match = re.fullmatch(r"(\w)(?:_\{?([\w+-]{1,3})\}?|([0-9]*))", spelling(part[1]))
    return ("name", match[1], match[2] or match[3], part[3]) if match else part


def as_read(text: str) -> Formula:
    """How a formula is read. It needs no point, and its constants stay as they were typed.

    >>> as_read("sin(2pix)/√2 + ln2")
    sin(2π·x)/√(2) + ln(2)
    """
    return Formula(tuple(definitions(without_a_point(text, likely_letters(text)), ln=True)))


def derivative(f: str | Value, name: str | Value) -> Formula:
    """The derivative of a formula or a graph by one of its quantities, as a formula.

    >>> derivative("(5 - 3e^(-4x))^2", "x")
    24e^(−4x)(5 − 3e^(−4x))

    Every other letter is a constant, and named parts are written out in full.
    """
    if isinstance(f, Value):
        x = find(f, name)
    else:
        f, x = _read(f, name)
    root, x = _free_of_its_point(f, x)
    order = topological_order(root)
    expressions = _Expressions(order)

    slopes = {x: ONE}  # forward mode: d node / dx, for each node that depends on x
    for node in downstream(order, [x])[1:]:
        parts = []
        for parent, local in symbolic_edges(node):
            if parent in slopes:
                parts.append(_chain(expressions.of(local), slopes[parent]))
        slopes[node] = algebra.add(parts)

    style = Longhand(
        decimals=any(_is_decimal(c) for node in order for c in (node, *node.operands)),
        e_is_taken=any(node.label == "e" for node in order),
    )
    try:
        return Formula((style.sum(simplify(slopes.get(root, ZERO))),))
    except OverflowError:
        raise ValueError("A number in this derivative is too large. Use smaller ones.") from None


def derivation(text: str, names: Sequence[str] = ()) -> list[Formula]:
    """The formula as it is read, and its derivative by each of the names, or by each letter.

    >>> derivation("x^2 y")
    [f = x²·y, ∂f/∂x = 2xy, ∂f/∂y = x²]
    """
    root = without_a_point(text, letters(text, variable=_one_name(names[0]) if names else ""))
    order = topological_order(root)
    inputs = [node for node in order if node.label and node.role == "input"]
    known = {spelling(node.label): node for node in order if node.label}
    if strange := [name for name in names if spelling(_one_name(name)) not in known]:
        choices = ", ".join(node.label for node in known.values()) or "none"
        raise ValueError(f"This formula has no {strange[0]}. Its names are: {choices}.")
    if not inputs:
        raise ValueError("This formula has no letter to differentiate by. Try '(5 - 3x)^2'.")
    if root in inputs:
        root = ops.identity(root)
    root.label = root.label or ("f" if "f" not in known else next(spare_names(known)))
    lines = [Formula(tuple(definitions(root, ln=True)))]
    for x in [known[spelling(name)] for name in names] or inputs:
        sign = typeset.partial(root.label, x.label)
        lines.append(Formula((typeset.row(sign, "=", derivative(root, x).math),)))
    return lines


def _chain(local: Expression, slope: Expression) -> Expression:
    # The terms of a long sum are gathered first, and tidied once, when the sum is used.
    if local in (ONE, MINUS_ONE):
        return slope if local == ONE else algebra.scale(slope, -1)
    return algebra.multiply(simplify(local), simplify(slope))


def _read(text: str, name: str | Value) -> tuple[Value, Value]:
    """The graph of a formula, and the quantity of that name in it."""
    word = _one_name(name)
    root = without_a_point(text, letters(text, variable=word))
    named = (n for n in topological_order(root) if spelling(n.label) == spelling(word))
    return root, next(named, unknown(word))


def _one_name(name: str | Value) -> str:
    tokens = tokenise(name) if isinstance(name, str) else []
    if [token.kind for token in tokens] != ["word", "end"]:
        raise ValueError(f"Differentiate by one name, such as 'x', not by {name!r}.")
    return tokens[0].text


def _free_of_its_point(f: Value, x: Value) -> tuple[Value, Value]:
    """Copies of f and x in which x and each named input stand for any number."""
    copies = {x: unknown(x.label or "x")}
    for node in topological_order(f):
        if node is not x and (node.op or node.label):
            copies[node] = copy = unknown(node.label)  # nothing is run: a primitive may refuse NaN
            copy.op, copy.parents = node.op, tuple(copies[parent] for parent in node.parents)
            copy.operands = tuple(copies[a] if isinstance(a, Value) else a for a in node.operands)
        elif node is not x:
            copies[node] = node  # a constant
    return copies[f], copies[x]


def _is_decimal(x: Scalar) -> bool:
    """Whether this is a constant such as 0.5, which shows that decimals are welcome."""
    if isinstance(x, Value):
        return not x.op and not x.label and _is_decimal(x.data)
    return not x.is_integer() and len(repr(x)) < 15


class _Expressions:
    """The expression for each node of a graph, and for the graphs that its rules build on it."""

    def __init__(self, order: Iterable[Value]) -> None:
        self.known: dict[Value, Expression] = {}
        for node in order:  # parents first, so that nothing recurses far
            self.of(node)

    def of(self, x: Scalar) -> Expression:
        if not isinstance(x, Value):
            return _exactly(x)
        if x not in self.known:
            self.known[x] = self._of_node(x)
        return self.known[x]

    def _of_node(self, node: Value) -> Expression:
        if node.op is None:
            return algebra.alone(Letter(node.label)) if node.label else _exactly(node.data)
        if node.op.spelled:
            return self.of(node.op.spelled(*node.operands))
        parts = [self.of(x) for x in node.operands]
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
                return algebra.power(a, algebra.HALF)
            case ops.exp:
                return algebra.power(_UNITS["e"], a)
        return algebra.call(node.op, *parts)


def _exactly(x: float) -> Expression:
    """The number that a float was meant to be: 0.1 is a tenth, and 6.28318… is 2π."""
    if x in _LOGARITHMS:
        return _LOGARITHMS[x]
    form = closed_form(x) if len(repr(x)) > 14 else None
    share, unit = form or (Fraction(repr(x)), "")
    return algebra.scale(_UNITS[unit], share)
