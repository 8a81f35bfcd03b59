"""A graph as a formula, with only the brackets that it needs."""

import math
import re
from collections import Counter
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

from autograd import ops
from autograd.formula import shapes
from autograd.formula.function_symbols import PRIME
from autograd.formula.read.functions import is_named_like_a_function
from autograd.formula.read.tokens import spelling
from autograd.formula.read.vocabulary import SHORT_NAMES, Vocabulary, is_one_letter
from autograd.graph import fold, region, require_value
from autograd.ops import Op
from autograd.support.notation import pretty, scientific, spare_names, written
from autograd.typeset.latex import latex
from autograd.typeset.text import text
from autograd.typeset.tree import (
    Brackets,
    Call,
    Group,
    Math,
    Matrix,
    Minus,
    Name,
    Number,
    Power,
    Quotient,
    Root,
    Row,
    Symbol,
    Transpose,
    Word,
    call,
    is_raised,
    matrix,
    name,
    operand,
    row,
    transposed,
)
from autograd.value import Value, topological_order

SUM, PRODUCT, POWER, ATOM = range(4)  # how tightly a term holds together
LONGEST = 50  # operations and operands in one formula; more than this cannot be read
ONES = Name("𝟏")
_POWER_ON_NAME = {"sin", "cos", "tan", "sec", "csc", "cot", "sinh", "cosh", "tanh"}  # cos²(x)


class Term(NamedTuple):
    """Part of a formula, and what its neighbours need to know about it."""

    math: Math
    binding: int = ATOM
    size: int = 1
    constant: float | None = None  # its number, if it is a constant of the formula
    is_vector: bool = False  # so that two of them are multiplied with ⊙

    @property
    def is_negative(self) -> bool:
        """Whether it starts with a minus sign."""
        first = _first(self.math)
        return isinstance(first, Minus) or (isinstance(first, Number) and first.value < 0)

    def bracketed(self, unless: int, brackets: Callable[[Math], Math] = Brackets) -> Math:
        """In brackets, unless it holds together this tightly and has no sign in front."""
        is_safe = self.binding >= unless and not self.is_negative
        return self.math if is_safe else brackets(self.math)

    @property
    def bare(self) -> Math:
        """Without the brackets of a negative value, where it has others: σ(−2), not σ((−2))."""
        match self.math:
            case Brackets(Number() as number):
                return number
        return self.math


def _first(math: Math) -> Math:
    """What a formula starts with."""
    match math:
        case Row((first, *_)) | Quotient(first, _) | Power(first, _) | Transpose(first):
            return _first(first)
    return math


@dataclass(frozen=True)
class Printer:
    """A style of writing formulas.

    `digits` rounds the numbers, for a formula that is to be read and not typed back in. `compact`
    writes 2xe^x where otherwise it is 2x·exp(x). Where e or σ is `taken` for a quantity, it is not
    written for the exponential or the sigmoid.
    """

    digits: int | None = None
    ln: bool = True
    compact: bool = False
    taken: frozenset[str] = frozenset()

    def among(self, nodes: Iterable[Value]) -> "Printer":
        """The same style, for formulas in these quantities."""
        return replace(self, taken=frozenset({"e", "σ"} & {spelling(x.label) for x in nodes}))

    def constant(self, x: float) -> Term:
        if len(written(x, self.digits)) > 14 and (form := closed_form(x)):
            return self._multiple(*form)
        has_exponent = scientific(x, self.digits)[1]
        return Term(Number(x, self.digits), PRODUCT if has_exponent else ATOM, constant=x)

    def value(self, x: float) -> Term:
        """A number put in for a letter. It is no coefficient, and keeps its sign in brackets."""
        number = self.constant(x)._replace(math=Number(x, self.digits), constant=None)
        return Term(Brackets(number.math)) if x < 0 else number

    def _multiple(self, coefficient: Fraction, unit: str) -> Term:
        above, below = (self.constant(float(abs(n))) for n in coefficient.as_integer_ratio())
        if unit:
            letter = Term(name(unit))
            above = letter if above.constant == 1 else self.apply(ops.mul, [above, letter])
        term = above if below.constant == 1 else self.apply(ops.div, [above, below])
        return self.apply(ops.neg, [term]) if coefficient < 0 else term

    def formula(
        self, root: Value, named: Container[Value], write: Callable[[Value], Term]
    ) -> Term | None:
        """How `root` is computed from the named quantities, or None if that is too long to read."""
        nodes = region(root, named)
        if len(nodes) > LONGEST:
            return None
        known = {
            parent: write(parent) if parent in named else self._of_node(parent, [])
            for node in nodes
            for parent in node.parents
            if parent in named or not parent.parents
        }
        term = fold(nodes, self._of_node, known)[root]
        return term if term.size <= LONGEST else None

    def _of_node(self, node: Value, operands: Sequence[Term | float]) -> Term:
        if node.op is None:
            return self.constant(node.data)
        if node.op is shapes.ONES:
            return Term(ONES, is_vector=True)
        terms = [x if isinstance(x, Term) else self.constant(x) for x in operands]
        if not node.op.spelled:
            return self.apply(node.op, terms)
        known = {x: t for x, t in zip(node.operands, terms, strict=True) if isinstance(x, Value)}
        spelled = node.op.spelled(*node.operands)
        return fold(region(spelled, known), self._of_node, known)[spelled]

    def definitions(self, root: Value) -> list[Math]:
        """One equation per named quantity. Long or much-used parts are given names of their own."""
        order = topological_order(require_value(root))
        uses = Counter(parent for node in order for parent in node.parents)
        spare, taken = spare_names(node.label for node in order), set()
        equations, printer = list[Math](), self.among(order)

        def define(node: Value, operands: Sequence[Term | float]) -> Term:
            term = printer._of_node(node, operands)
            is_unwieldy = node is not root and term.size > (8 if uses[node] > 1 else LONGEST)
            if not (node.label or is_unwieldy) and (node.op or node.role == "constant"):
                return term
            label = node.label if node.label and pretty(node.label) not in taken else next(spare)
            taken.add(pretty(label))
            if node.op:
                equations.append(row(name(label), "=", term.math))
            return Term(operand(label), is_vector=shapes.shape_of(node).rank > 0)

        last = fold(order, define)[root]
        return equations if root.label and root.op else [*equations, last.math]

    def apply(self, op: Op, terms: Sequence[Term]) -> Term:
        """The operation, written around the terms of its operands."""
        a = terms[0]
        match op:
            case ops.identity:
                return a
            case ops.add | ops.total if (
                len(terms) == 1 or a.constant == 0
            ):  # as Python's sum begins
                return self.apply(op, terms[1:]) if terms[1:] else a
            case ops.neg if a.constant is not None and a.constant > 0:
                return self.constant(-a.constant)
            case ops.dot:
                weights, inputs, bias = ops.dot_parts(terms)
                products = [
                    x if w.constant == 1 else self.apply(ops.mul, [w, x])
                    for w, x in zip(weights, inputs, strict=True)
                    if w.constant != 0
                ]
                return self.apply(ops.total, [*products, *bias] or [self.constant(0)])
            case ops.logsumexp if self.digits:
                powers = [self.apply(ops.exp, [term]) for term in terms]
                return self.apply(ops.log, [self.apply(ops.total, powers)])
            case ops.exp if self.compact and "e" not in self.taken:
                return self.apply(ops.pow, [Term(name("e")), a])
        size, is_vector = 1 + sum(x.size for x in terms), any(x.is_vector for x in terms)
        if op in shapes.ON_ARRAYS:
            return Term(*self._on_arrays(op, terms), size, is_vector=op not in shapes.TO_A_NUMBER)
        return Term(*self._written(op, terms), size, is_vector=is_vector)

    def _written(self, op: Op, terms: Sequence[Term]) -> tuple[Math, int]:
        a, b = terms[0], terms[-1]
        match op:
            case ops.add | ops.total:
                return reduce(self._plus, terms[1:], a.math), SUM
            case ops.sub:
                return row(a.math, "−", b.bracketed(PRODUCT)), SUM
            case ops.neg:
                return row(Minus(), a.bracketed(PRODUCT)), PRODUCT
            case ops.mul:
                return self._product(a, b), PRODUCT
            case ops.div:
                top = a.math if a.binding > SUM else Group(a.math)
                return Quotient(top, b.bracketed(POWER, Group)), PRODUCT
            case ops.power | ops.exponential | ops.pow:
                return self._power(a, b), POWER
            case ops.sqrt:
                return Root(a.bare), POWER
        word = "ln" if self.ln and op.notation == "log" else op.notation
        if word.rstrip(PRIME) == "σ" and "σ" in self.taken:
            word = word.replace("σ", "sigmoid")
        stem = word.rstrip(PRIME)
        function = (
            Word(word)
            if op in ops.TABLE or not is_one_letter(stem)
            else replace(name(stem), rest=word[len(stem) :])
        )
        return Call(function, tuple(term.bare for term in terms), op.value), ATOM

    def _on_arrays(self, op: Op, terms: Sequence[Term]) -> tuple[Math, int]:
        a = terms[0]
        match op:
            case shapes.MATMUL | shapes.INNER:
                parts = a.math.parts if isinstance(a.math, Row) else [a.math]
                is_loose = any(isinstance(x, Quotient) or x == Symbol("⊙") for x in parts)
                product = a.bracketed(POWER) if is_loose or a.binding == SUM else a.math
                for b in terms[1:]:
                    right = b.bracketed(POWER)
                    product = row(
                        product,
                        *filter(None, [_between(product, right) if self.compact else "·"]),
                        right,
                    )
                return product, PRODUCT
            case shapes.TRANSPOSE:
                return transposed(a.bracketed(ATOM)), POWER
            case shapes.NORM:
                return row("‖", a.math, "‖"), ATOM
            case shapes.LIST:
                cells, width = [term.math for term in terms[1:]], int(a.constant or 1)
                if width == len(cells):  # written on one line, it would be read back as a column
                    return transposed(matrix([[cell] for cell in cells])), POWER
                return matrix([cells[i : i + width] for i in range(0, len(cells), width)]), ATOM
            case shapes.ENTRY:
                index = ",".join(text(term.math) for term in terms[1:])
                return name(f"{spelling(text(a.math))}[{index}]"), ATOM
        return call(op.name, a.math), ATOM

    def _plus(self, so_far: Math, term: Term) -> Math:
        if term.constant is not None and term.constant < 0:
            return row(so_far, "−", self.constant(-term.constant).math)
        return row(so_far, "+", term.bracketed(SUM))

    def _power(self, base: Term, exponent: Term) -> Math:
        match base.math, exponent.math:
            case Call(Word(word), arguments), Number(n) if (
                self.compact and word in _POWER_ON_NAME and n > 0 and n % 1 == 0
            ):
                return Call(Power(Word(word), exponent.math), arguments)
        below = Brackets(base.math) if is_raised(base.math) else base.bracketed(ATOM)
        needs_group = isinstance(exponent.math, Call) or exponent.math == Name("T")  # no transpose
        return Power(
            below, Group(exponent.math) if needs_group else exponent.bracketed(ATOM, Group)
        )

    def _product(self, a: Term, b: Term) -> Math:
        if b.constant is not None and not isinstance(_first(a.math), Number | Minus):
            a, b = b, a  # 3x, not x·3
        left = a.math if a.binding > SUM else Brackets(a.math)
        right = b.bracketed(POWER if a.is_vector and not b.is_vector else PRODUCT)
        if a.is_vector and b.is_vector:
            between = "⊙"
        elif self.compact or a.constant is not None:
            between = _between(left, right)
        else:
            between = "·"
        return row(left, between, right) if between else row(left, right)


def _between(left: Math, right: Math) -> str:
    """Nothing, a space or a dot: the least that keeps two factors from being read as one."""
    *earlier, last = left.parts if isinstance(left, Row) else [left]
    following, *later = right.parts if isinstance(right, Row) else [right]
    first, ending = _first(following), text(last)
    if isinstance(first, Number) or isinstance(last, Quotient) or isinstance(following, Quotient):
        return "·"
    if isinstance(last, Call) and (isinstance(last.function, Name) or PRIME in text(last.function)):
        return "·"
    if isinstance(last, Number):
        # 2e1 is a number, and 1.128e^(−x) looks like one, but 3e^x does not.
        is_exponential = isinstance(following, Power) and first == Name("e") and last.value % 1 == 0
        runs_on = text(first)[0] in "eE" and not is_exponential
        if runs_on or scientific(last.value, last.digits)[1]:
            return "·"
        return " " if isinstance(first, Call) and text(first)[:2].isalpha() else ""  # 2 sin(x)
    if isinstance(last, Power) and re.search(r"\^[^(]+$", ending):  # the exponent is still open
        return "·"
    if last == Name("Σ") and not any(isinstance(x, Transpose) for x in earlier[-1:]):  # no sum
        return "·"
    if first == Symbol("‖") and last != first:
        return ""
    if isinstance(last, Transpose):
        return " " if isinstance(first, Call) else ""
    if isinstance(first, Brackets | Root | Matrix):
        is_a_word = isinstance(last, Name) and (len(last.letter) > 1 or isinstance(first, Matrix))
        is_a_function = isinstance(last, Name) and is_named_like_a_function(ending)
        is_a_signal = isinstance(last, Name) and last.letter == "δ"  # δ₂(…) would read as a call
        return "·" if is_a_word or is_a_function or is_a_signal or _first(last) == Name("σ") else ""
    if not (isinstance(first, Name) and len(first.letter) == 1):
        return " "
    if not isinstance(last, Name):
        return "" if isinstance(last, Power | Brackets) else " "
    neighbours = [*earlier[-1:], *map(_first, later[:1] if following is first else ())]
    are_three = any(isinstance(x, Name) for x in neighbours)
    pair = ending + first.letter
    makes_a_word = Vocabulary((), ()).knows(pair) or pair.lower() in SHORT_NAMES
    return " " if are_three or makes_a_word or len(last.letter) > 1 else ""


def closed_form(x: float) -> tuple[Fraction, str] | None:
    """A long decimal as a simple fraction of 1, π or e, if it is exactly that.

    >>> closed_form(math.pi / 2)
    (Fraction(1, 2), 'π')
    """
    for unit, size in (("", 1.0), ("π", math.pi), ("e", math.e)):
        if 0.001 < abs(x) < 1000:
            coefficient = Fraction(x / size).limit_denominator(360)
            if coefficient.numerator * size / coefficient.denominator == x:
                return coefficient, unit
    return None


def to_text(root: Value, *, ln: bool = False) -> str:
    """The formula for `root`, in the form that `parse` reads. With `ln`, log is written ln.

    >>> x = Value(1.0, label="x")
    >>> to_text((((5 - 3 * x) ** 2).named("g") / (x + 1)).named("f"))
    'g = (5 − 3x)²; f = g/(x + 1)'
    """
    return "; ".join(map(text, Printer(ln=ln).definitions(root)))


def to_latex(root: Value, *, ln: bool = False) -> str:
    """The formula for `root`, for use between dollar signs."""
    return r",\quad ".join(map(latex, Printer(ln=ln).definitions(root)))
