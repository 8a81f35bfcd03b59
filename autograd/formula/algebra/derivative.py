"""A formula as the answer: derivatives that need no point, from the table's own rules."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from autograd import ops
from autograd.formula.algebra import expressions as algebra
from autograd.formula.algebra.conversion import Expressions, as_term, textbook_edges
from autograd.formula.algebra.expressions import MINUS_ONE, ONE, ZERO, Expression, simplify
from autograd.formula.algebra.printer import Printer
from autograd.formula.parse import letters, likely_letters, unknown, without_a_point
from autograd.formula.read.tokens import spelling, tokenise
from autograd.functions import Scalar
from autograd.graph import downstream, find, fold
from autograd.support.language import tr
from autograd.support.notation import spare_names
from autograd.typeset.latex import latex
from autograd.typeset.text import text
from autograd.typeset.tree import Math, Name, joined, partial, rewritten, row, walk
from autograd.value import Value, topological_order

COMPACT = Printer(compact=True)


@dataclass(frozen=True)
class Formula:
    """Mathematics to show: as `text`, which `parse` reads, as `latex`, or as a typeset tree."""

    lines: tuple[Math, ...]  # one for each equation

    @property
    def math(self) -> Math:
        return joined(",", self.lines)

    @property
    def text(self) -> str:
        return "; ".join(map(text, self.lines))

    @property
    def latex(self) -> str:
        return r",\quad ".join(latex(rewritten(line, _set_name)) for line in self.lines)

    @property
    def words(self) -> list[str]:
        """The names of several letters in it, which a reader could take for products."""
        names = (part.letter for part in walk(self.math) if isinstance(part, Name))
        return [word for word in dict.fromkeys(names) if re.match(r"[^\W\d_]{2}", spelling(word))]

    def __repr__(self) -> str:
        return self.text

    def _repr_latex_(self) -> str:
        return f"${self.latex}$"


def _set_name(part: Math) -> Math:
    """A formula's theta is θ, and its x_i has a subscript, though a label is only ever text."""
    if not isinstance(part, Name) or part.subscript or "ℓ" in part.letter:
        return part
    match = re.fullmatch(r"(\w)(?:_\{?([\w+-]{1,3})\}?|([0-9]*))", spelling(part.letter))
    return Name(match[1], match[2] or match[3], part.rest) if match else part


def as_read(text: str) -> Formula:
    """How a formula is read. It needs no point, and its constants stay as they were typed.

    >>> as_read("sin(2pix)/√2 + ln2")
    sin(2π·x)/√(2) + ln(2)
    """
    return Formula(tuple(Printer().definitions(without_a_point(text, likely_letters(text)))))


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
    return Formula((derivative_by(COMPACT, f, x),))


def derivative_by(printer: Printer, f: Value, x: Value) -> Math:
    """∂f/∂x, as this printer writes it."""
    root, x = _free_of_its_point(f, x)
    order, expressions = topological_order(root), Expressions()

    slopes = {x: ONE}  # forward mode: d node / dx, for each node that depends on x
    for node in downstream(order, [x])[1:]:
        slopes[node] = algebra.add(
            _chain(expressions.of(local), slopes[parent])
            for parent, local in textbook_edges(node)
            if parent in slopes
        )

    decimals = any(_is_decimal(c) for node in order for c in (node, *node.operands))
    try:
        return as_term(simplify(slopes.get(root, ZERO)), _suited(printer, order), decimals).math
    except OverflowError:
        raise ValueError(
            tr("A number in this derivative is too large. Use smaller ones.")
        ) from None


def _suited(printer: Printer, order: Sequence[Value]) -> Printer:
    return replace(printer, e_is_taken=any(node.label == "e" for node in order))


def derivation(text: str, names: Sequence[str] = ()) -> list[Formula]:
    """The formula as it is read, and its derivative by each of the names, or by each letter.

    >>> derivation("x^2 y")
    [f = x²y, ∂f/∂x = 2xy, ∂f/∂y = x²]
    """
    root = without_a_point(text, letters(text, variable=_one_name(names[0]) if names else ""))
    order = topological_order(root)
    inputs = [node for node in order if node.label and node.role == "input"]
    known = {spelling(node.label): node for node in order if node.label}
    if strange := [name for name in names if spelling(_one_name(name)) not in known]:
        choices = ", ".join(node.label for node in known.values()) or "–"
        raise ValueError(
            tr(
                "This formula has no {name}. Its names are: {names}.",
                name=strange[0],
                names=choices,
            )
        )
    if not inputs:
        raise ValueError(tr("This formula has no letter to differentiate by. Try '(5 - 3x)^2'."))
    if root in inputs:
        root = ops.identity(root)
    root.label = root.label or ("f" if "f" not in known else next(spare_names(known)))
    lines = [Formula(tuple(_suited(COMPACT, order).definitions(root)))]
    for x in [known[spelling(name)] for name in names] or inputs:
        line = row(partial(root.label, x.label), "=", derivative(root, x).math)
        lines.append(Formula((line,)))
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
        raise ValueError(
            tr("Differentiate by one name, such as 'x', not by {name}.", name=repr(name))
        )
    return tokens[0].text


def _free_of_its_point(f: Value, x: Value) -> tuple[Value, Value]:
    """Copies of f and x in which x and each named input stand for any number."""

    def copy(node: Value, operands: Sequence[Scalar]) -> Value:
        if not (node.op or node.label):
            return node  # a constant
        new = unknown(node.label)  # nothing is run, since a primitive may refuse NaN
        new.op, new.operands = node.op, tuple(operands)
        new.parents = tuple(x for x in operands if isinstance(x, Value))
        return new

    copies = fold(topological_order(f), copy, {x: unknown(x.label or "x")})
    return copies[f], copies[x]


def _is_decimal(x: Scalar) -> bool:
    """Whether this is a constant such as 0.5, which shows that decimals are welcome."""
    if isinstance(x, Value):
        return not x.op and not x.label and _is_decimal(x.data)
    return not x.is_integer() and len(repr(x)) < 15
