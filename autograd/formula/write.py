"""A graph as a formula, with only the brackets that it needs."""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any, NamedTuple

from autograd import ops
from autograd.formula.latex import latex
from autograd.formula.typeset import Math, call, name, operand, row, text
from autograd.graph import region, require_value
from autograd.support.notation import exact, pretty, spare_names
from autograd.value import Value, topological_order

SUM, PRODUCT, POWER, ATOM = range(4)  # how tightly a term holds together
LONGEST = 50  # operations and operands in one formula; more than this cannot be read


class Term(NamedTuple):
    math: Math
    binding: int = ATOM
    first: str = ""  # "sign" or "digit" when it starts with one, which matters to its neighbour
    size: int = 1

    def bracketed(self, unless: int, kind: str = "brackets") -> "Term":
        if self.binding >= unless and self.first != "sign":
            return self
        return Term((kind, self.math), ATOM, "", self.size)


def constant(x: float, digits: Callable[[float], str] = exact) -> Term:
    shown = digits(x)
    if len(shown) > 14 and (form := closed_form(x)):
        return _multiple(*form)
    return Term(("number", shown), PRODUCT if "e" in shown else ATOM, "sign" if x < 0 else "digit")


def closed_form(x: float) -> tuple[Fraction, str] | None:
    """A long decimal as a simple fraction of 1, π or e, if it is exactly that.

    >>> closed_form(math.pi / 2)
    (Fraction(1, 2), 'π')
    """
    for unit, size in (("", 1.0), ("π", math.pi), ("e", math.e)):
        if 0.001 < abs(x) < 1000:
            share = Fraction(x / size).limit_denominator(360)
            if share.numerator * size / share.denominator == x:
                return share, unit
    return None


def _multiple(share: Fraction, unit: str) -> Term:
    term = constant(float(abs(share.numerator)))
    if unit:
        term = Term(name(unit)) if abs(share.numerator) == 1 else _product(term, Term(name(unit)))
    if share.denominator > 1:
        term = Term(("frac", term.math, ("number", str(share.denominator))), PRODUCT, term.first)
    return Term(row(("sign",), term.math), PRODUCT, "sign") if share < 0 else term


def formula(
    root: Value,
    atoms: Mapping[Value, Term],
    digits: Callable[[float], str] = exact,
    known: Mapping[Any, Term] | None = None,
    ln: bool = False,
) -> Term | None:
    """How `root` is computed from the atoms, or None if that is too long to read.

    `known` gives a term for (operation, *operands), so that 1 − σ(u) can be written 1 − h.
    """
    nodes = region(root, atoms)
    if len(nodes) > LONGEST:
        return None
    terms: dict[Value, Term] = {}

    def term(x: Value | float) -> Term:
        if not isinstance(x, Value):
            return constant(x, digits)
        return terms.get(x) or atoms.get(x) or constant(x.data, digits)

    def write(node: Value) -> Term:
        if known and (same := known.get((node.op, *node.operands))):
            return same
        if node.op and node.op.spelled:
            for part in region(node.op.spelled(*node.operands), node.parents):
                terms[part] = write(part)
            return terms[part]
        return combine(node, [term(x) for x in node.operands], ln)

    for node in nodes:
        terms[node] = write(node) if node.op else term(node)
    return terms[root] if terms[root].size <= LONGEST else None


def combine(node: Value, terms: list[Term], ln: bool = False) -> Term:
    """The node's operation, written around the terms of its operands."""
    assert node.op
    a, b, size = terms[0], terms[-1], 1 + sum(term.size for term in terms)
    match node.op:
        case ops.identity:
            return a
        case ops.add | ops.total:
            return _sum(terms)
        case ops.sub:
            return Term(row(a.math, "−", b.bracketed(PRODUCT).math), SUM, a.first, size)
        case ops.neg if a.math[0] == "number" and a.first == "digit":
            return Term(("number", "−" + a.math[1]), a.binding, "sign", size)
        case ops.neg:
            return Term(row(("sign",), a.bracketed(PRODUCT).math), PRODUCT, "sign", size)
        case ops.mul:
            return _product(a, b)
        case ops.dot:
            weights, inputs, bias = ops.dot_parts(terms)
            numbers = [None if isinstance(w, Value) else w for w in node.operands]
            pairs = zip(numbers, weights, inputs, strict=False)
            products = [x if c == 1 else _product(w, x) for c, w, x in pairs if c != 0]
            return _sum([*products, *bias] or [constant(0)])
        case ops.div:
            top = a if a.binding > SUM else a.bracketed(PRODUCT, "group")
            return Term(
                ("frac", top.math, b.bracketed(POWER, "group").math), PRODUCT, top.first, size
            )
        case ops.power | ops.exponential | ops.pow:
            base = a.bracketed(ATOM)
            exponent = (
                b.math
                if b.binding == ATOM and b.math[0] != "row" and b.first != "sign"
                else ("group", b.math)
            )
            return Term(("sup", base.math, exponent), POWER, base.first, size)
        case ops.sqrt:
            return Term(("sqrt", a.math), POWER, "", size)
    word = "ln" if ln and node.op.notation == "log" else node.op.notation
    return Term(call(word, *(term.math for term in terms)), ATOM, "", size)


def _sum(terms: list[Term]) -> Term:
    if len(terms) == 1:
        return terms[0]
    parts: list[Math | str] = [terms[0].math]
    for term in terms[1:]:
        if term.math[0] == "number" and term.first == "sign":
            parts += ["−", ("number", term.math[1][1:])]
        else:
            parts += ["+", term.bracketed(SUM).math]
    return Term(row(*parts), SUM, terms[0].first, 1 + sum(term.size for term in terms))


def _product(a: Term, b: Term) -> Term:
    if b.math[0] == "number" and a.math[0] != "number" and not a.first:
        a, b = b, a  # 3x, not x·3
    a = a if a.binding > SUM else a.bracketed(PRODUCT)
    b = b.bracketed(PRODUCT)
    # A coefficient needs no dot, unless it would run into what follows: 2·3, or 2·e1 as 2e1.
    coefficient = a.math[0] == "number" and a.binding == ATOM
    tight = coefficient and not b.first and b.math[0] != "frac" and not _run_together(a, b)
    return Term(
        row(a.math, *([] if tight else ["·"]), b.math), PRODUCT, a.first, a.size + b.size + 1
    )


def _run_together(number: Term, factor: Term) -> bool:
    """Whether the two would look like scientific notation, as 2e1 and 1.5e^x do, but not 3e^x."""
    shown = text(factor.math)
    return shown[0] in "eE" and ("." in text(number.math) or not shown.startswith("e^"))


def definitions(root: Value, ln: bool = False) -> list[Math]:
    """One equation per named quantity. Long or much-used parts are given names of their own."""
    order = topological_order(require_value(root))
    uses = Counter(parent for node in order for parent in node.parents)
    spare, taken = spare_names(node.label for node in order), set()
    terms: dict[Value, Term] = {}
    equations = []
    for node in order:
        operands = [terms[x] if isinstance(x, Value) else constant(x) for x in node.operands]
        term = combine(node, operands, ln) if node.op and not node.op.spelled else None
        term = term or formula(node, terms, ln=ln) or combine(node, operands, ln)
        unwieldy = node is not root and term.size > (8 if uses[node] > 1 else LONGEST)
        if node.label or unwieldy or not (node.op or node.role == "constant"):
            label = node.label if node.label and pretty(node.label) not in taken else next(spare)
            taken.add(pretty(label))
            if node.op:
                equations.append(row(name(label), "=", term.math))
            term = Term(operand(label))
        terms[node] = term
    return equations if root.label and root.op else [*equations, terms[root].math]


def to_text(root: Value, *, ln: bool = False) -> str:
    """The formula for `root`, in the form that `parse` reads. With `ln`, log is written ln.

    >>> x = Value(1.0, label="x")
    >>> to_text((((5 - 3 * x) ** 2).named("g") / (x + 1)).named("f"))
    'g = (5 − 3x)²; f = g/(x + 1)'
    """
    return "; ".join(map(text, definitions(root, ln)))


def to_latex(root: Value, *, ln: bool = False) -> str:
    """The formula for `root`, for use between dollar signs."""
    return r",\quad ".join(map(latex, definitions(root, ln)))
