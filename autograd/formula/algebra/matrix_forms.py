"""Gradients of whole vectors and matrices, such as 2(Wx − y)xᵀ.

A function that acts entry by entry takes its derivative from the table of operations. All that is
added here is linear algebra: how a gradient passes back through a product, a transpose or a sum.
No form is shown before `agrees` has compared it with the graph of single numbers.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

from autograd import ops
from autograd.derivatives import gradients_of
from autograd.formula import shapes
from autograd.formula.algebra import expressions as algebra
from autograd.formula.algebra.conversion import Builder, Expressions, textbook_edges
from autograd.formula.algebra.expressions import (
    MINUS_ONE,
    ONE,
    ZERO,
    Base,
    Call,
    Expression,
    Letter,
    add,
    alone,
    multiply,
    shape_in,
    shape_of_factor,
    simplify,
    terms_of,
)
from autograd.formula.expansion import Entries, numbers_in, of_entries
from autograd.formula.function_symbols import primed
from autograd.formula.in_letters import Example, examples, has_arrays, symbols_of
from autograd.formula.read.vocabulary import CONSTANTS
from autograd.formula.shapes import DIAG, INNER, MATMUL, SUM, TRANSPOSE, UNIT, Shape, shape_of
from autograd.graph import downstream, region
from autograd.ops import Op
from autograd.support.matrices import Rows, agree
from autograd.value import Value, topological_order

MOST_LISTED = 12  # entries of the array of 0s with one 1, which passes an entry's gradient back
ONES, COUNT = "𝟏", "n"  # the letters for a vector of ones, and for its length


class NoFormError(Exception):
    """The gradient has no form in whole matrices, as when the formula picks single entries."""


# ---- Linear algebra on expressions. Numbers are kept outside of products and transposes.


def _applied(op: Op, *arguments: Expression) -> Expression:
    return alone(Call(op, arguments))


def _split(x: Expression) -> tuple[Expression, Expression]:
    """A term as a number times an array."""
    coefficient, factors = x.as_term()
    arrays = {base: n for base, n in factors.items() if shape_of_factor(base, n).rank}
    if not arrays:
        return x, ONE
    numbers = {base: n for base, n in factors.items() if base not in arrays}
    if coefficient == 1 and not numbers:
        return ONE, x
    return algebra.term(coefficient, numbers), algebra.term(Fraction(1), arrays)


def _arguments(x: Expression, op: Op) -> tuple[Expression, ...]:
    """If x is just this operation, its arguments."""
    coefficient, factors = x.as_term()
    match list(factors.items()):
        case [(Call() as call, exponent)] if call.op is op and exponent == ONE and coefficient == 1:
            return call.arguments
    return ()


def transposed(x: Expression) -> Expression:
    number, array = _split(x)
    if not shape_in(array).rank or _arguments(array, DIAG):
        return x
    if inner := _arguments(array, TRANSPOSE):
        return multiply(number, *inner)
    if factors := _arguments(array, MATMUL):
        return multiply(number, product(*map(transposed, reversed(factors))))
    return multiply(number, _applied(TRANSPOSE, array))


def product(*factors: Expression) -> Expression:
    """Of matrices, in this order."""
    numbers, chain = [], list[Expression]()
    for number, array in map(_split, factors):
        numbers.append(number)
        if shape_in(array).rank:
            chain += _arguments(array, MATMUL) or [array]
    kept: list[Expression] = []
    for array in chain:
        kept.append(array)
        rows = [i for i, x in enumerate(kept) if shape_in(x).rows is UNIT]
        if rows and shape_in(array).columns is UNIT:  # a row, …, a column: one number
            numbers.append(_inner(kept[rows[-1] :]))
            del kept[rows[-1] :]
    return multiply(*numbers, *([_applied(MATMUL, *kept)] if kept[1:] else kept))


def _inner(chain: list[Expression]) -> Expression:
    if len(chain) == 2:
        for ones, other in ((transposed(chain[0]), chain[1]), (chain[1], transposed(chain[0]))):
            if ones == _ones(shape_in(ones)):
                return total(other, shape_in(other))
    return _applied(INNER, *chain)


def _ones(shape: Shape) -> Expression:
    column, row = (
        alone(Letter(ONES, True, Shape(n, UNIT))) if n is not UNIT else ONE for n in shape
    )
    return product(column, transposed(row))


def _is_all_ones(x: Expression, shape: Shape) -> bool:
    return all(letter.name == ONES for letter in letters_in(x)) and x == _ones(shape)


def _count(shape: Shape) -> Expression:
    return multiply(*(alone(Letter(COUNT, counts=size)) for size in shape if size is not UNIT))


def filled(x: Expression, shape: Shape) -> Expression:
    """One number that stands for every entry, as an array."""
    return x if shape_in(x).rank else multiply(x, _ones(shape))


def total(x: Expression, shape: Shape) -> Expression:
    """The sum of the entries of an array of this shape."""
    terms = map(_split, terms_of(x))
    return add(
        multiply(number, _count(shape) if array in (ONE, _ones(shape)) else _applied(SUM, array))
        for number, array in terms
    )


class MatrixExpressions(Expressions):
    """The expression for any node of a graph in letters. The `named` nodes stay letters."""

    def __init__(self, named: Mapping[Value, str]) -> None:
        super().__init__()
        self._known |= {x: alone(Letter(label, shape=shape_of(x))) for x, label in named.items()}

    def array(self, node: Value) -> Expression:
        return filled(self.of(node), shape_of(node))

    def _of_node(self, node: Value, operands: Sequence[Expression | float]) -> Expression:
        if node.op in (ops.add, ops.sub):  # 𝟏 − p is 1 − p
            ones = _ones(shape_of(node))
            operands = [ONE if x == ones else x for x in operands]
        if node.op is None or node.op not in shapes.ON_ARRAYS:
            return super()._of_node(node, operands)
        xs = list(map(self.array, node.parents))
        match node.op:
            case shapes.ONES:
                return _ones(shape_of(node))
            case shapes.MATMUL | shapes.INNER:
                return product(*xs)
            case shapes.TRANSPOSE:
                return transposed(*xs)
        return _applied(node.op, *xs)


# ---- The backward pass


class Gradients:
    """The gradient of one number by each node behind it. `named` nodes stay letters.

    Where two or more activations follow one another, the gradient at each one's level gets a letter
    of its own, δ, and `signals` says what each stands for.
    """

    def __init__(self, root: Value, named: Mapping[Value, str] | None = None) -> None:
        self.root, self.order = root, topological_order(root)
        self.named = named or {x: x.label for x in self.order[:-1] if x.label}
        self.expressions = MatrixExpressions(self.named)
        self.signals: dict[Letter, Expression] = {}
        self.signal_at: dict[Value, Letter] = self._name_signals()
        self._writes_primes = has_arrays(root) or bool(symbols_of(root))
        self._found: dict[Value, Expression] = {root: ONE}
        self._users: dict[Value, list[Value]] = {node: [] for node in self.order}
        for node in self.order:
            for parent in dict.fromkeys(node.parents):
                self._users[parent].append(node)

    def _name_signals(self) -> dict[Value, Letter]:
        activations = (node for node in self.order if _is_an_activation(node))
        levels = [
            x
            for x in dict.fromkeys(node.parents[0] for node in activations)
            if shapes.is_a_level(x)
        ]
        if len(levels) < 2 or any(node.label.startswith("δ") for node in self.order):
            return {}
        return {x: Letter(f"δ{i}", shape=shape_of(x)) for i, x in enumerate(levels, 1)}

    def of(self, x: Value) -> Expression:
        for node in reversed(downstream(self.order, [x])):
            if node not in self._found:
                parts = (self.passed(user, self._found[user], node) for user in self._users[node])
                gradient = tidied(add(parts))
                if (signal := self.signal_at.get(node)) and gradient != ZERO:
                    self.signals[signal] = filled(gradient, shape_of(node))
                    gradient = alone(signal)
                self._found[node] = gradient
        return filled(self._found.get(x, ZERO), shape_of(x))

    def along(self, target: Value, upstream: Expression, source: Value) -> Expression:
        """What one named quantity passes back to another, through the unnamed nodes in between."""
        nodes, found = [source, *region(target, self.named)], {target: upstream}
        for node in reversed(downstream(nodes, [source])[:-1]):
            users = (user for user in self._users[node] if user in found)
            found[node] = tidied(add(self.passed(user, found[user], node) for user in users))
        return filled(found[source], shape_of(source))

    def passed(self, node: Value, upstream: Expression, parent: Value) -> Expression:
        """What a node passes back to one of its parents."""
        if node.op in shapes.ON_ARRAYS:
            parts = self._through_an_array(node, filled(upstream, shape_of(node)))
            return add(part for x, part in zip(node.parents, parts, strict=True) if x is parent)
        number, array = _split(upstream)
        upstream = number if _is_all_ones(array, shape_of(node)) else upstream
        local = add(self.expressions.of(d) for x, d in textbook_edges(node) if x is parent)
        each = multiply(upstream, simplify(local))
        if node.op is ops.sigmoid and self._writes_primes:  # σ′, unless σ(1 − σ) cancels
            prime = self.expressions.of(primed(ops.sigmoid, "σ")(parent))
            each = algebra.shortest(multiply(upstream, prime), simplify(each))
        return (
            total(each, shape_of(node))
            if shape_of(node).rank and not shape_of(parent).rank
            else each
        )

    def _through_an_array(self, node: Value, g: Expression) -> list[Expression]:
        xs, shape = list(map(self.expressions.array, node.parents)), shape_of(node.parents[0])
        match node.op:
            case shapes.MATMUL | shapes.INNER:
                return [product(g, transposed(xs[1])), product(transposed(xs[0]), g)]
            case shapes.TRANSPOSE:
                return [transposed(g)]
            case shapes.SUM:
                return [g]
            case shapes.MEAN:
                return [multiply(g, algebra.power(_count(shape), MINUS_ONE))]
            case shapes.NORM:
                return [multiply(g, xs[0], algebra.power(self.expressions.of(node), MINUS_ONE))]
            case shapes.LOGSUMEXP if shape.rank == 1:
                return [multiply(g, _applied(shapes.SOFTMAX, *xs))]
            case shapes.SOFTMAX:
                p = self.expressions.of(node)
                weighted = multiply(p, g)
                sums = total(weighted, shape)
                if shape.rank == 2:  # each row has its own
                    ones = _ones(Shape(shape.columns, UNIT))
                    sums = product(weighted, ones, transposed(ones))
                return [add([weighted, multiply(MINUS_ONE, sums, p)])]
            case shapes.ENTRY if self._is_also_used_whole(node.parents[0]):
                height, width = (size.known or 0 for size in shape)
                i, j = (int(index.data) - 1 for index in (*node.parents[1:], Value(1))[:2])
                unit = [ONE if k == i * width + j else ZERO for k in range(height * width)]
                if 0 < len(unit) <= MOST_LISTED:
                    picked = multiply(g, _applied(shapes.LIST, algebra.number(width), *unit))
                    return [picked] * len(xs)
        raise NoFormError

    def _is_also_used_whole(self, array: Value) -> bool:
        return any(user.op is not shapes.ENTRY for user in self._users[array])


def _is_an_activation(node: Value) -> bool:
    is_function = (
        node.op is not None
        and node.op.arity == 1
        and node.op not in (ops.neg, ops.identity, ops.log)
    )
    return is_function or node.op is shapes.SOFTMAX


def tidied(x: Expression) -> Expression:
    """Simplified, and with Ax + Aᵀx as (A + Aᵀ)x."""
    x = simplify(x)
    terms = list(map(_split, terms_of(x)))
    chains = [_arguments(array, MATMUL) for _, array in terms]
    if len(terms) > 1 and all(len(chain) == 2 and chain[1] == chains[0][1] for chain in chains):
        firsts = (
            multiply(number, chain[0]) for (number, _), chain in zip(terms, chains, strict=True)
        )
        return product(simplify(add(firsts)), chains[0][1])
    return x


def substituted(x: Expression, changes: Mapping[Base, Expression]) -> Expression:
    """The expression with others in the place of some letters or calls."""

    def factor(base: Base) -> Expression:
        if base in changes:
            return changes[base]
        if isinstance(base, Call):
            arguments = [substituted(each, changes) for each in base.arguments]
            rebuild: Any = {MATMUL: product, INNER: product, TRANSPOSE: transposed}.get(base.op)
            return rebuild(*arguments) if rebuild else _applied(base.op, *arguments)
        return substituted(base, changes) if isinstance(base, Expression) else alone(base)

    return add(
        multiply(
            algebra.number(c),
            *(algebra.power(factor(b), substituted(n, changes)) for b, n in p.powers.items()),
        )
        for p, c in x.terms.items()
    )


def without(x: Expression, letter: Letter) -> Expression:
    """What the letter is multiplied by, if x is just that product. Otherwise x."""
    number, array = _split(x)
    chain = _arguments(array, MATMUL) or _arguments(x, INNER)
    rest = multiply(x, algebra.power(alone(letter), MINUS_ONE))
    if chain and alone(letter) in (chain[0], chain[-1]):
        rest = product(
            number if array != ONE else ONE, *(each for each in chain if each != alone(letter))
        )
    return x if letter in letters_in(rest) or _ones(shape_in(rest)) == rest != ONE else rest


def _bases_in(x: Expression) -> Iterator[Base]:
    for factors in x.terms:
        for base, exponent in factors.powers.items():
            yield base
            inner = [base] if isinstance(base, Expression) else getattr(base, "arguments", ())
            for part in (*inner, exponent):
                yield from _bases_in(part)


def letters_in(x: Expression) -> Iterator[Letter]:
    return (base for base in _bases_in(x) if isinstance(base, Letter))


def has_unsized_ones(x: Expression) -> bool:
    """Whether a reader could not tell how long a 𝟏 is, as in ‖3𝟏‖."""
    totals = (
        base for base in _bases_in(x) if isinstance(base, Call) and base.op in shapes.TO_A_NUMBER
    )
    return any(
        {y.name for part in each.arguments for y in letters_in(part) if y.shape.rank} == {ONES}
        for each in totals
    )


def jacobian_in(gradient: Expression, upstream: Letter) -> Expression:
    """J, with a row for each output, where the gradient is Jᵀ times the upstream one."""

    def on_the_left(x: Expression) -> Expression:
        """M, where x is M times the upstream gradient. One number stands for that many times I."""
        terms = [of_term(c, p.powers) for p, c in x.terms.items()]
        if any(shape_in(term).rank for term in terms):
            terms = [t if shape_in(t).rank else multiply(t, _identity(upstream)) for t in terms]
        return add(terms)

    def of_term(coefficient: Fraction, powers: Mapping[Base, Expression]) -> Expression:
        (base,) = (b for b in powers if upstream in letters_in(algebra.term(Fraction(1), {b: ONE})))
        number, array = _split(
            algebra.term(coefficient, {b: n for b, n in powers.items() if b is not base})
        )
        scaling = (
            _applied(DIAG, array) if shape_of_factor(base, ONE).rank and array != ONE else array
        )
        return product(number, scaling, of_factor(base))

    def of_factor(base: Base) -> Expression:
        if isinstance(base, Letter):
            return ONE
        if isinstance(base, Expression):
            return on_the_left(base)
        if (
            isinstance(base, Call)
            and base.op is SUM
            and shape_in(inner := base.arguments[0]).rank == 1
        ):
            matrix = on_the_left(inner)
            diagonal = _arguments(_split(matrix)[1], DIAG)
            if diagonal:
                return multiply(_split(matrix)[0], transposed(*diagonal))
            return product(transposed(_ones(shape_in(inner))), matrix)
        if isinstance(base, Call) and base.op in (MATMUL, INNER):
            *before, last = base.arguments
            if base.op is INNER and upstream not in letters_in(last):
                *before, last = map(transposed, reversed(base.arguments))
            if upstream in letters_in(last):
                return product(*before, on_the_left(last))
        raise NoFormError

    matrix = on_the_left(gradient)
    if matrix != ZERO and not shape_in(matrix).rank:
        return multiply(matrix, _identity(upstream))
    return add(map(transposed, terms_of(matrix)))


def _identity(vector: Letter) -> Expression:
    return _applied(DIAG, _ones(vector.shape))


# ---- The proof on numbers


def agrees(gradients: Gradients, x: Value, form: Expression, of: Value | None = None) -> bool:
    """Whether the form is the gradient that the graph of single numbers gives, on unequal sizes.

    With `of`, it is instead the Jacobian of that vector.
    """
    for example in examples(gradients.root):
        with suppress(ArithmeticError):
            results = example.entries[gradients.root if of is None else of]
            found = [gradients_of(y) if isinstance(y, Value) else {} for (y,) in results]
            right = [[found[0].get(entry, 0.0) for entry in row] for row in example.entries[x]]
            if of is not None:
                right = [
                    [each.get(entry, 0.0) for (entry,) in example.entries[x]] for each in found
                ]
            if form == ZERO:
                return not any(abs(entry) > 1e-9 for row in right for entry in row)
            return agree(_evaluated(form, gradients, example), right, 1e-7)
    return False


def _evaluated(form: Expression, gradients: Gradients, example: Example) -> Rows:
    known: dict[str, Entries] = {
        label: numbers_in(example.entries[x]) for x, label in gradients.named.items()
    }

    def leaf(x: float | Letter | Value) -> Entries:
        if not isinstance(x, Letter):
            return [[x]]
        if x.counts:
            return [[float(example.sizes(x.counts))]]
        if x.name == ONES:
            return [[1.0]] * example.sizes(x.shape.rows)
        if x in gradients.signals and x.name not in known:
            known[x.name] = builder.sum(gradients.signals[x])
        return [[CONSTANTS[x.name]]] if x.is_constant else known[x.name]

    builder = Builder(leaf, of_entries)
    return builder.sum(form)
