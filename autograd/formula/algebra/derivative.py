"""A formula as the answer: derivatives that need no point, from the table's own rules."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from math import nan, prod

from autograd.formula.algebra import expressions as algebra
from autograd.formula.algebra.conversion import Expressions, as_term, textbook_edges
from autograd.formula.algebra.expressions import (
    MINUS_ONE,
    ONE,
    ZERO,
    Expression,
    Letter,
    TooLongError,
    common_factor,
    multiply,
    simplify,
)
from autograd.formula.algebra.matrix_forms import (
    COUNT,
    ONES,
    Gradients,
    NoFormError,
    agrees,
    has_unsized_ones,
    jacobian_in,
    letters_in,
    substituted,
)
from autograd.formula.algebra.printer import Printer
from autograd.formula.expansion import expand, labelled, small_sizes
from autograd.formula.in_letters import (
    Example,
    Shapes,
    as_a_loss,
    class_targets,
    has_arrays,
    how_to_get_matrices,
    in_letters,
    letters_of,
    remarks_on,
    symbols_of,
)
from autograd.formula.parse import likely_letters, without_a_point
from autograd.formula.read.tokens import spelling, tokenise
from autograd.formula.read.vocabulary import as_an_entry
from autograd.formula.shapes import LIST, MEAN, SUM, name_the_parts, shape_of
from autograd.functions import Scalar
from autograd.graph import downstream, find, fold
from autograd.support.language import tr, tr_later
from autograd.support.notation import pretty, spare_names
from autograd.typeset.latex import latex
from autograd.typeset.text import text
from autograd.typeset.tree import (
    Math,
    Name,
    Number,
    joined,
    name,
    partial,
    parts_of,
    rewritten,
    row,
    walk,
)
from autograd.value import Value, topological_order

COMPACT = Printer(compact=True)
MOST_ENTRIES = 100  # that are written out, of a derivative with no matrix form


@dataclass(frozen=True)
class Formula:
    """Mathematics to show: as `text`, which `parse` reads, as `latex`, or as a typeset tree."""

    lines: tuple[Math, ...]  # one for each equation
    remarks: tuple[str, ...] = ()  # what must be said in words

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
        return "\n".join([self.text, *self.remarks])

    def _repr_latex_(self) -> str:
        return " ".join([f"${self.latex}$", *self.remarks])


def _set_name(part: Math) -> Math:
    """A formula's theta is θ, and its x_i has a subscript, though a label is only ever text."""
    if not isinstance(part, Name) or part.subscript or "ℓ" in part.letter or part.letter == ONES:
        return part
    match = re.fullmatch(r"(\w)(?:_\{?([\w+-]{1,3})\}?|([0-9]*))", spelling(part.letter))
    return Name(match[1], match[2] or match[3], part.rest) if match else part


def as_read(text: str, shapes: Shapes | None = None) -> Formula:
    """How a formula is read. It needs no point, and its constants stay as they were typed.

    With `shapes`, even none, it may have vectors, matrices and unknown functions.

    >>> as_read("sin(2pix)/√2 + ln2")
    sin(2π·x)/√(2) + ln(2)
    """
    if shapes is not None:
        root = name_the_parts(in_letters(text, shapes), arrays_only=True)
        root.label = root.label or ("" if shape_of(root).rank else as_a_loss(root).label)
        return Formula(tuple(COMPACT.definitions(root)))
    return Formula(tuple(Printer().definitions(without_a_point(text, likely_letters(text)))))


def derivative(f: str | Value, name: str | Value, shapes: Shapes | None = None) -> Formula:
    """The derivative of a formula or a graph by one of its quantities, as a formula.

    >>> derivative("(5 - 3e^(-4x))^2", "x")
    24e^(−4x)(5 − 3e^(−4x))
    >>> derivative("‖Wx - y‖²", "W", shapes={"W": (2, 3), "x": 3})
    2(Wx − y)xᵀ

    Every other letter is a constant. Named parts are written out in full, or with vectors and
    unknown functions, defined again before the answer.
    """
    if isinstance(f, Value):
        return Formula((derivative_by(COMPACT, f, find(f, name)),))
    root = in_letters(f, shapes, _one_name(name))
    x = next(
        (n for n in topological_order(root) if spelling(n.label) == spelling(_one_name(name))), None
    )
    if x is None:
        return Formula((Number(0.0),))
    answers = Answers(root)
    math, remarks = answers.by(x)
    definitions = answers.definitions_for(math)
    has_upstream = shape_of(root).rank and not answers.is_a_jacobian(x)
    notes = remarks_on(answers.loss)[-1:] if has_upstream else how_to_get_matrices(root)
    return Formula((*definitions, math), (*notes, *remarks))


def derivative_by(printer: Printer, f: Value, x: Value) -> Math:
    """∂f/∂x between single numbers, in the given letters alone, as this printer writes it."""
    return _written(_slope(f, x), printer, topological_order(f))


def _slope(f: Value, x: Value) -> Expression:
    root, x = _free_of_its_point(f, x)
    expressions = Expressions()
    slopes = {x: ONE}  # forward mode: d node / dx, for each node that depends on x
    for node in downstream(topological_order(root), [x])[1:]:
        slopes[node] = algebra.add(
            _chain(expressions.of(local), slopes[parent])
            for parent, local in textbook_edges(node)
            if parent in slopes
        )
    return simplify(slopes.get(root, ZERO))


def _written(
    x: Expression,
    printer: Printer,
    order: Sequence[Value],
    shown: Mapping[Letter, Math] | None = None,
) -> Math:
    decimals = any(_is_decimal(c) for node in order for c in (node, *node.operands))
    try:
        return as_term(x, printer.among(order), decimals, shown).math
    except OverflowError:
        raise ValueError(
            tr("A number in this derivative is too large. Use smaller ones.")
        ) from None


class Answers:
    """The derivatives of a formula in letters, each in the best form that it has."""

    def __init__(self, result: Value, named: Mapping[Value, str] | None = None) -> None:
        self.result, self.loss = result, as_a_loss(result)
        self.order = topological_order(self.loss)
        self.is_plain = not (has_arrays(result) or symbols_of(result))
        self.printer = COMPACT.among(self.order)
        self.gradients = Gradients(self.loss, named)

    def is_a_jacobian(self, x: Value) -> bool:
        """A vector has a Jacobian by a vector or a number. Otherwise there is an upstream G."""
        return shape_of(self.result).rank == 1 and shape_of(x).rank < 2

    def heading(self, x: Value) -> Math:
        return partial((self.result if self.is_a_jacobian(x) else self.loss).label, x.label)

    def by(self, x: Value) -> tuple[Math, list[str]]:
        """The derivative, and what must be said of it."""
        if self.is_plain:
            return derivative_by(COMPACT, self.loss, x), []
        form = self.form(x)
        if form is None:
            return self.entries(x, self.result if self.is_a_jacobian(x) else self.loss)
        return self.written(form), list(self._remarks(x, form))

    def form(self, x: Value) -> Expression | None:
        """In whole matrices, if there is such a form and it agrees with the single numbers."""
        with suppress(NoFormError, TooLongError):
            form, of = self.gradients.of(x), None
            if self.is_a_jacobian(x):
                upstream, of = self.loss.parents[0].parents[0], self.result
                form = jacobian_in(
                    self.opened(form), Letter(upstream.label, shape=shape_of(upstream))
                )
            if not has_unsized_ones(form) and agrees(self.gradients, x, form, of):
                return form
        return None

    def opened(self, x: Expression) -> Expression:
        """With each δ written out."""
        for signal, meaning in reversed(self.gradients.signals.items()):
            x = substituted(x, {signal: meaning})
        return x

    def written(self, x: Expression, shown: Mapping[Letter, Math] | None = None) -> Math:
        counts = {n: n.counts.known for n in letters_in(x) if n.counts}
        x = substituted(x, {n: algebra.number(k) for n, k in counts.items() if k}) if counts else x
        return _written(x, COMPACT, self.order, {**self._counts, **(shown or {})})

    @cached_property
    def _counts(self) -> dict[Letter, Math]:
        """A letter for each size that is not known."""
        taken = {node.label for node in self.order}
        free = chain((x for x in "nmkpq" if x not in taken), spare_names(taken))
        sizes = dict.fromkeys(n for x in self.order for n in shape_of(x) if not n.known)
        means = {n for x in self.order if x.op is MEAN for n in shape_of(x.parents[0])}
        return {
            Letter(COUNT, counts=n): name(next(free))
            for n in sorted(sizes, key=lambda n: n not in means)
        }

    def counts_in(self, example: Example) -> dict[str, int]:
        """The number that each such letter stands for."""
        return {text(n): example.sizes(x.counts) for x, n in self._counts.items() if x.counts}

    def _remarks(self, x: Value, form: Expression) -> Iterator[str]:
        used = dict.fromkeys(letters_in(form))
        for signal, meaning in reversed(self.gradients.signals.items()):
            used |= dict.fromkeys(letters_in(meaning) if signal in used else ())
        if any(letter.name == ONES for letter in used):
            yield tr("𝟏 is a vector of ones, so Aᵀ𝟏 is the sum of A's rows.")
        for letter in (letter for letter in used if letter in self._counts):
            array = next(y for y in self.order if y.label and letter.counts in shape_of(y))
            sentence = tr_later("{n} is the number of rows of {name}.")
            if shape_of(array).rows is not letter.counts:
                sentence = tr_later("{n} is the number of columns of {name}.")
            yield tr(sentence, n=text(self._counts[letter]), name=pretty(array.label))
        if self.is_a_jacobian(x) and shape_of(x).rank:
            yield tr(
                "The Jacobian has a row for each entry of {name}.", name=pretty(self.result.label)
            )
        for target in class_targets(self.loss):
            if (simpler := self.for_one_hot(form, target)) != form:
                yield tr(
                    "For a one-hot {name}, that is {formula}.",
                    name=pretty(target.label),
                    formula=text(self.written(simpler)),
                )

    def for_one_hot(self, form: Expression, target: Value) -> Expression:
        total = algebra.Call(SUM, (self.gradients.expressions.of(target),))
        return substituted(form, {total: ONE})

    def signal_lines(self) -> list[Math]:
        """What each δ that has been used so far stands for."""
        return [row(name(δ.name), "=", self.written(x)) for δ, x in self.gradients.signals.items()]

    def definitions_for(self, math: Math) -> list[Math]:
        """The lines that define the names in an answer, and the names in those."""
        if self.is_plain:
            return []
        lines, needed = [], _names_in(math)
        for line in reversed([*COMPACT.definitions(self.loss), *self.signal_lines()]):
            if spelling(text(parts_of(line)[0])) in needed:
                lines.append(line)
                needed |= _names_in(line)
        return lines[::-1]

    def entries(self, x: Value, result: Value) -> tuple[Math, list[str]]:
        """The derivative of each entry, with the factors that they share taken out."""
        sizes = small_sizes(keep_known=True)
        if prod(map(sizes, (*shape_of(x), *shape_of(result)))) > MOST_ENTRIES:
            problem = tr_later(
                "This derivative has no matrix form, and over {n} entries. Use smaller shapes."
            )
            raise ValueError(tr(problem, n=MOST_ENTRIES))
        given = {
            letter: labelled(
                letter.label,
                [[0] * sizes(shape_of(letter).columns)] * sizes(shape_of(letter).rows),
                lambda _, label: unknown(label),
            )
            for letter in letters_of(self.loss)
        }
        found = expand([self.loss], given, sizes)
        if shape_of(result).rank:
            rows = [[_slope_of(y, entry) for (entry,) in found[x]] for (y,) in found[result]]
        else:
            rows = [[_slope_of(found[result][0][0], entry) for entry in each] for each in found[x]]
        if len(rows) == len(rows[0]) == 1:
            return self.written(rows[0][0]), []
        shared = common_factor([entry for each in rows for entry in each])
        rest = [
            multiply(entry, algebra.power(shared, MINUS_ONE)) for each in rows for entry in each
        ]
        array = algebra.alone(algebra.Call(LIST, (algebra.number(len(rows[0])), *rest)))
        remark = tr_later("There is no form in whole matrices, so these are the {shape} entries.")
        return self.written(multiply(shared, array)), [
            tr(remark, shape=f"{len(rows)} × {len(rows[0])}")
        ]


def _names_in(math: Math) -> set[str]:
    """With the array that each may be an entry of."""
    names = {spelling(text(x)) for x in walk(math) if isinstance(x, Name)}
    return names | {array for name in names for array, _ in as_an_entry(name)}


def _slope_of(y: Scalar, x: Value) -> Expression:
    return _slope(y, x) if isinstance(y, Value) else ZERO


def derivation(text: str, names: Sequence[str] = (), shapes: Shapes | None = None) -> list[Formula]:
    """The formula as it is read, and its derivative by each of the names, or by each letter.

    >>> derivation("x^2 y")
    [f = x²y, ∂f/∂x = 2xy, ∂f/∂y = x²]
    """
    answers = Answers(in_letters(text, shapes, _one_name(names[0]) if names else ""))
    inputs = [node for node in letters_of(answers.loss) if node.role == "input"]
    known = {spelling(node.label): node for node in answers.order if node.label}
    if strange := [name for name in names if spelling(_one_name(name)) not in known]:
        choices = ", ".join(node.label for node in known.values()) or "–"
        problem = tr_later("This formula has no {name}. Its names are: {names}.")
        raise ValueError(tr(problem, name=strange[0], names=choices))
    if not inputs:
        raise ValueError(tr("This formula has no letter to differentiate by. Try '(5 - 3x)^2'."))
    wanted = [known[spelling(name)] for name in names] or inputs
    results, said = [], set[str]()
    for x in wanted:
        math, remarks = answers.by(x)
        results.append(
            Formula(
                (row(answers.heading(x), "=", math),), tuple(r for r in remarks if r not in said)
            )
        )
        said.update(remarks)
    root = answers.result if all(map(answers.is_a_jacobian, wanted)) else answers.loss
    read = Formula(tuple(COMPACT.definitions(root)))
    sentence = tr_later("{name} is read as one name. For a product, write {product}.")
    words = [tr(sentence, name=word, product="·".join(word)) for word in read.words]
    used = set(walk(Formula(tuple(r.math for r in results)).math))
    signals = [
        Formula((line,))
        for line in answers.signal_lines()
        if any(isinstance(x, Name) and x.letter == "δ" for x in used)
    ]
    on_shapes = " ".join(remarks_on(root) or how_to_get_matrices(root))
    return [replace(read, remarks=(*words, *filter(None, [on_shapes]))), *signals, *results]


def _chain(local: Expression, slope: Expression) -> Expression:
    # The terms of a long sum are gathered first, and tidied once, when the sum is used.
    if local in (ONE, MINUS_ONE):
        return slope if local == ONE else algebra.scale(slope, -1)
    return algebra.multiply(simplify(local), simplify(slope))


def unknown(label: str = "") -> Value:
    """A leaf that stands for any number. Every operation passes its NaN on."""
    leaf = Value(0.0, label)
    leaf.data = nan
    return leaf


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
