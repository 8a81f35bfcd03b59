"""The chain rule along one link, written out: the local derivative, and its product."""

from typing import NamedTuple

from autograd import ops
from autograd.explain import softmax_forms as forms
from autograd.explain.formulas import Formulas
from autograd.explain.vector_formulas import Rule
from autograd.explain.views import Link
from autograd.typeset.equations import equation
from autograd.typeset.tree import (
    ONE,
    Brackets,
    Mark,
    Marked,
    Math,
    Number,
    Row,
    name,
    operand,
    row,
    transposed,
)


class Product(NamedTuple):
    """What a link contributes to a gradient, in symbols and in numbers. `lines` lead up to it."""

    lines: list[Math]
    in_symbols: Math | None
    in_numbers: Math | None


def is_error_signal(link: Link) -> bool:
    """Whether the link leaves a neuron's weighted sum, whose gradient all its weights reuse."""
    weighted = any(other.source.role == "parameter" for other in link.target.incoming)
    return weighted and link.target.members[0].op is ops.dot


def slope_sides(formulas: Formulas, link: Link) -> Math:
    """A local derivative's formula = the same with numbers = its value."""
    styles = (formulas.of_link(link), formulas.of_link(link, "values"))
    return equation(*styles, formulas.symbols.number(link.local))


def slope_line(formulas: Formulas, link: Link) -> Math:
    return Marked(
        "local",
        row(formulas.symbols.local(link), "=", Marked("slope", slope_sides(formulas, link))),
    )


def product_along(
    formulas: Formulas, link: Link, upstream: list[float], is_asked: bool = False
) -> Product:
    """`is_asked` says that the upstream gradient is itself an answer of the same step."""
    symbols = formulas.symbols
    colour: Mark = "reused" if is_error_signal(link) else "upstream"
    delta: Math = Marked(colour, symbols.gradient(link.target))
    numbers: Math = Marked(colour, symbols.factor(link.target.as_rows(upstream)))
    if is_asked:
        numbers = Marked("answer", numbers)
    is_last = formulas.view.root in link.target.members  # so δ is 1, and goes without saying
    if link.is_scalar:
        local, slope = Marked("local", symbols.local(link)), _asked(symbols.factor([[link.local]]))
        if is_last:
            return Product([slope_line(formulas, link)], local, slope)
        return Product(
            [slope_line(formulas, link)], row(delta, "·", local), row(numbers, "·", slope)
        )

    rule = formulas.rules.of(link)
    if rule is None:
        return Product([], None, None)
    if rule.factor == ONE:
        return Product([], delta, numbers)
    lines, factor = _factor_of(formulas, link, rule)
    slope = _asked(symbols.factor(rule.numbers))
    if is_last:
        return Product(lines, Marked("local", factor), _difference(formulas, link, rule) or slope)
    if _is_loose(factor):
        factor = Brackets(factor)
    return Product(
        lines, _times(rule, Marked("local", factor), delta), _times(rule, slope, numbers)
    )


def _asked(number: Math) -> Math:
    return Marked("local", Marked("slope", number))


def _factor_of(formulas: Formulas, link: Link, rule: Rule) -> tuple[list[Math], Math]:
    """The rule's factor, and the lines that say what it is."""
    symbols, source = formulas.symbols, link.source
    if rule.true_class is not None:
        p = name(symbols.spare("ŷ", "p"))
        fraction = forms.fraction(operand(source.name), forms.sum_over(source.name))
        probabilities = Marked("slope", symbols.shown(source, forms.probabilities(source.values)))
        return [equation(p, fraction, probabilities)], row(p, "−", name(symbols.spare("y", "t")))
    if rule.entries and rule.factor != symbols.gradient(source):
        sides = equation(rule.entries, symbols.array(rule.numbers))
        return [Marked("local", row(rule.factor, "=", Marked("slope", sides)))], rule.factor
    return [], rule.entries or rule.factor


def _difference(formulas: Formulas, link: Link, rule: Rule) -> Math | None:
    """For softmax's loss, ŷ − y in numbers."""
    if rule.true_class is None:
        return None
    symbols, source = formulas.symbols, link.source
    targets = [float(j == rule.true_class) for j in range(len(source.members))]
    probabilities = Marked("slope", symbols.shown(source, forms.probabilities(source.values)))
    return row(probabilities, "−", symbols.shown(source, targets))


def _times(rule: Rule, factor: Math, delta: Math) -> Math:
    if rule.side == "each":
        return row(factor, "⊙", delta)
    if rule.side.endswith("transposed"):
        delta = _transposed(delta)
    return row(factor, "·", delta) if rule.side.startswith("before") else row(delta, "·", factor)


def _transposed(math: Math) -> Math:
    """The transpose, inside whatever colours or hides it."""
    return Marked(math.mark, _transposed(math.inner)) if type(math) is Marked else transposed(math)


def _is_loose(factor: Math) -> bool:
    """Whether a factor needs brackets to stay in one piece beside another."""
    return isinstance(factor, Row) or (isinstance(factor, Number) and factor.value < 0)
