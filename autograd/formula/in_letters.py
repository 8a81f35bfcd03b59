"""A formula with no point: its graph in letters, and examples of it in numbers."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, pairwise
from numbers import Integral
from random import Random
from typing import Any, NamedTuple

from autograd import ops
from autograd.formula import shapes
from autograd.formula.expansion import (
    Entries,
    Sizes,
    as_given,
    expand,
    labelled,
    numbers_in,
    small_sizes,
)
from autograd.formula.function_symbols import is_symbol, symbol
from autograd.formula.parse import Equation, OnShapes, read_alone, works_on_arrays
from autograd.formula.read.cursor import Cursor
from autograd.formula.read.tokens import (
    BOLD_LETTER,
    FormulaError,
    declared_shapes,
    spelling,
    two_ways,
    with_subscript,
)
from autograd.formula.read.vocabulary import as_an_entry
from autograd.formula.shapes import UPSTREAM, GuessError, Shape, ShapeError, Whole, shape_of
from autograd.graph import require_value
from autograd.support.language import tr, tr_later
from autograd.support.notation import listed, pretty, spare_names
from autograd.value import Value, topological_order

Shapes = Mapping[str, int | Sequence[int | None]]  # by name: a length, or rows and columns

_BOLD = re.compile(rf"\\(?:mathbf|boldsymbol|bm|vec)(?![A-Za-z])|{BOLD_LETTER.pattern}")


def in_letters(text: str, given: Shapes | None = None, variable: str = "") -> Value:
    """The graph of a formula whose letters stand for any numbers, vectors or matrices.

    A letter has the shape that it is given. Failing that, a bold small letter is a vector and a
    bold capital a matrix. The others are what the formula needs them to be, as in xᵀAx.
    """
    sizes = {
        name: _sizes(name, x) for name, x in {**declared_shapes(text), **(given or {})}.items()
    }
    cursor, equations = read_alone(text, tuple(sizes), (), variable, False)
    used = {instruction.what for equation in equations for instruction in equation.code}
    entries = {array: i for name in used if isinstance(name, str) for array, i in as_an_entry(name)}
    if UPSTREAM not in used:
        sizes.pop(UPSTREAM, None)  # whose shape is the result's
    if strange := [name for name in sizes if spelling(name) not in (*used, *entries)]:
        raise ValueError(tr("The formula has no {name}. Leave out its shape.", name=strange[0]))
    bold = {name: 1 + name[0].isupper() for name in _bold_letters(cursor)}
    ranks = bold | cursor.ranks
    if spelling(variable) in entries.keys() - used:  # by the vector x, in a formula of x₁ and x₂
        ranks[spelling(variable)] = len(entries[spelling(variable)])
    may_guess = bool(bold) or any(sizes.values()) or works_on_arrays(equations)
    guessed: dict[str, int] = {}
    while True:
        unlikely = _likely_numbers(cursor, equations, bold, guessed)
        runner = _InLetters(text, cursor, sizes, ranks, guessed, may_guess, unlikely)
        try:
            root = require_value([*runner.run(equations).values()][-1])
        except GuessError as guess:
            guessed |= {spelling(name): rank for name, rank in guess.ranks.items()}
            continue
        if guessed and root.op is shapes.TRANSPOSE and "^T" in text.replace("{", ""):
            problem = tr("^T is a transpose. For a power, call T something else, such as n.")
            raise FormulaError(problem, text, getattr(root, "position", 0))
        for node in topological_order(root):
            node.label = with_subscript(node.label)
            if isinstance(node, Whole):
                node.shape = Shape(*(size.root for size in node.shape))
                _require_no_matrix_power(text, node)
        return root


def _likely_numbers(
    cursor: Cursor,
    equations: Sequence[Equation],
    bold: Mapping[str, int],
    guessed: Mapping[str, int],
) -> set[str]:
    """N, a capital that divides, and a plain small letter where the vectors are bold: 𝐗𝐰 + b.

    One bold letter is no such habit, and a plain letter that must be a vector shows there is none.
    """
    steps = (pair for equation in equations for pair in pairwise(equation.code))
    divisors = {x.what for x, after in steps if after.what is ops.div}
    letters = set(map(spelling, cursor.letters))
    marked = [bold[name] for name in letters if name in bold]
    vectors_are_bold = len(marked) > 1 and 1 in marked and 1 not in guessed.values()
    return {x for x in letters if (x in {"N", *divisors} if x[0].isupper() else vectors_are_bold)}


def _require_no_matrix_power(text: str, node: Whole) -> None:
    """A power is taken entry by entry, but in xᵀA²x a reader would take it for AA."""
    if node.op in (shapes.MATMUL, shapes.INNER) and node.parents[1].op is not shapes.ONES:
        for power in (x for x in node.parents if isinstance(x, Whole) and x.op is ops.pow):
            (rows, columns), name = power.shape, pretty(power.parents[0].label) or "A"
            if rows is columns and shape_of(power.parents[0]).rank == 2:
                readings = f"{name} {name}", f"({name} ⊙ {name})"
                raise two_ways(text, power.position, f"{name}²", *readings)


def _sizes(name: str, shape: Any) -> tuple[int | None, ...]:
    sizes = tuple(shape) if isinstance(shape, tuple | list) else (shape,)
    if len(sizes) > 2 or not all(
        n is None or (isinstance(n, Integral) and int(n) > 0) for n in sizes
    ):
        problem = tr_later(
            "The shape of {name} must be a length, or rows and columns, not {shape}."
        )
        raise ValueError(tr(problem, name=name, shape=repr(shape)))
    return sizes


def _bold_letters(cursor: Cursor) -> Iterator[str]:
    for word in cursor.tokens:
        if word.kind == "word" and _BOLD.search(typed := cursor.typed(word)):
            marked = {spelling(letter) for letter in BOLD_LETTER.findall(typed)}
            names = (spelling(part.text) for part in cursor.words.split(word))
            yield from (name for name in names if not marked or name[0] in marked)


class _InLetters(OnShapes):
    """A letter with no shape is one number, unless it turns out to be an entry of an array."""

    def __init__(
        self,
        text: str,
        cursor: Cursor,
        sizes: Mapping[str, tuple[int | None, ...]],
        ranks: Mapping[str, int],
        guessed: Mapping[str, int],
        may_guess: bool,
        unlikely: Container[str],
    ) -> None:
        labels = {spelling(name): name for name in cursor.letters}
        self._ranks, self._guessed, self._may_guess = ranks, guessed, may_guess
        unsized = {name: (None,) * {**ranks, **guessed}.get(x, 0) for x, name in labels.items()}
        leaves = {name: Whole(Shape.of(*each), name) for name, each in {**unsized, **sizes}.items()}
        self._numbers = {
            spelling(name): x
            for name, x in leaves.items()
            if name not in sizes and not x.shape.rank
        }
        arrays = {name: x for name, x in leaves.items() if spelling(name) not in self._numbers}
        super().__init__(
            text, arrays | {name: symbol(with_subscript(name)) for name in cursor.symbols}
        )
        self.shaper.unlikely = {x for name, x in self._numbers.items() if name in unlikely}

    def named(self, result: Any, name: str) -> Value:
        if spelling(name) in self._ranks:  # as in 𝐳 = Wx + b
            self.shaper.expect_arrays([result])
        return super().named(result, name)

    def quantity(self, name: str) -> Any:
        if name in self._numbers and name not in self.known:
            found = self.entry_named(name)
            if found and spelling(found[0].label) in self._guessed:
                problem = tr_later(
                    "{name} may be an entry of {array}. Give the shape of one or both."
                )
                raise ShapeError(tr(problem, name=pretty(name), array=found[0].label))
            if not found:
                self.known[name] = self._numbers[name]
                if self._may_guess:
                    self.shaper.open.add(self.known[name])
        return super().quantity(name)


def letters_of(root: Value) -> list[Value]:
    return [node for node in topological_order(root) if node.label and not node.parents]


def symbols_of(root: Value) -> dict[str, ops.Op]:
    """The functions that the formula leaves unknown, by name."""
    names = (
        node.op.notation.rstrip("′")
        for node in topological_order(root)
        if node.op and is_symbol(node.op)
    )
    return {name: symbol(name) for name in names}


def has_arrays(root: Value) -> bool:
    return any(shape_of(node).rank for node in topological_order(root))


def as_a_loss(root: Value) -> Value:
    """One number with a name. A vector or matrix gets an upstream gradient, and a loss to match."""
    functions = symbols_of(root)
    taken = [*functions, *(node.label for node in topological_order(root))]
    if not root.parents:
        root = Whole(shape_of(root), "", ops.identity, root)
    if not shape_of(root).rank:
        names = chain("yF" if "f" in functions else "f", spare_names(taken))
        return root.named(root.label or next(name for name in names if name not in taken))
    G, Y, L = (
        next(x for x in (*choices, *[next(spare_names(taken))]) if x not in taken)
        for choices in ("GD", "YZf" if shape_of(root).rank == 2 else "fYZ", "LℓJ")
    )
    upstream = Whole(shape_of(root), G)
    upstream.role = "target"
    return shapes.with_upstream(root.named(root.label or Y), upstream).named(L)


def remarks_on(root: Value) -> list[str]:
    """Which letters were taken for arrays, and what an upstream gradient is."""
    said = []
    for rank, one, many in (
        (2, tr_later("{names} is a matrix."), tr_later("{names} are matrices.")),
        (1, tr_later("{names} is a vector."), tr_later("{names} are vectors.")),
    ):
        if names := [pretty(x.label) for x in letters_of(root) if shape_of(x).rank == rank]:
            said.append(tr(many if names[1:] else one, names=listed(names, 12)))
    for x in letters_of(root):
        if x.role == "target":
            derivative = f"∂{root.label}/∂{pretty(root.parents[0].parents[1].label)}"
            said.append(
                tr(
                    "{name} is the upstream gradient, {derivative}.",
                    name=x.label,
                    derivative=derivative,
                )
            )
    return said


def how_to_get_matrices(root: Value) -> list[str]:
    """For the author of a plain Wx or XW, who may not have meant single numbers."""
    products = (x.parents for x in topological_order(root) if x.op is ops.mul and x.parents[1:])
    firsts = (a.label for a, b in products if not a.parents and (b.label or a.label[:1] == "W"))
    names = [pretty(label) for label in firsts if label.startswith(tuple("AUVWX"))]
    if not names or has_arrays(root):
        return []
    sentence = tr_later(
        "Every letter is one number here. For matrices, write bold letters, or begin with a shape, "
        "as in {name} ∈ ℝ^(m×n)."
    )
    return [tr(sentence, name=names[0])]


# ---- Examples


class Example(NamedTuple):
    """A graph in letters, at some numbers."""

    entries: dict[Value, Entries]  # of each of its nodes
    sizes: Sizes

    def point(self, root: Value) -> dict[str, Any]:
        """As `parse` takes it: the letters' numbers, and a stand-in for each unknown function."""
        numbers = {x.label: as_given(numbers_in(self.entries[x])) for x in letters_of(root)}
        return numbers | symbols_of(root)


def examples(
    root: Value, keep_sizes: bool = False, one_hot: Sequence[Value] = ()
) -> Iterator[Example]:
    """The formula at a few seeded points where it has a value, by default on unequal sizes."""
    rng, sizes = Random(0), small_sizes(keep_sizes)
    for low, high in [(-1.5, 1.5), (0.2, 1.2)] * 3 + [(0.05, 0.4), (1.5, 4.0)] * 3:
        given: dict[Value, Entries] = {}
        for x in letters_of(root):
            height, width = map(sizes, shape_of(x))
            rows = [
                [round(rng.uniform(low, high), 2) or 0.3 for _ in range(width)]
                for _ in range(height)
            ]
            if x in one_hot:
                k = rng.randrange(height)
                rows = [[float(i == k)] for i in range(height)]
            given[x] = labelled(x.label, rows, Value)
        with suppress(ArithmeticError):
            yield Example(expand([root], given, sizes), sizes)


def class_targets(root: Value) -> list[Value]:
    """The vectors that weigh the logarithm of a softmax, as y does in −yᵀ log ŷ."""

    def is_a_log_softmax(x: Value) -> bool:
        return x.op is ops.log and x.parents[0].op is shapes.SOFTMAX

    found = []
    for node in topological_order(root):
        if node.op in (ops.mul, shapes.INNER) and any(map(is_a_log_softmax, node.parents)):
            for x in node.parents:
                while x.op in (ops.neg, shapes.TRANSPOSE):
                    x = x.parents[0]
                found += [x] if not x.parents and shape_of(x).rank == 1 else []
    return found
