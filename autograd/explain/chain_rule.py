"""The chain rule along one link, written out: the local derivative, and its product."""

from typing import NamedTuple

from autograd import ops
from autograd.explain import softmax_forms as forms
from autograd.explain.formulas import Formulas
from autograd.explain.rows import as_rows
from autograd.explain.vector_rules import Rule
from autograd.explain.views import Link
from autograd.formula.typeset import COLOURS, ONE, Math, equation, name, operand, row, transposed


class Product(NamedTuple):
    """What a link contributes to a gradient, in signs and in numbers. `lines` lead up to it."""

    lines: list[Math]
    in_signs: Math | None
    in_numbers: Math | None


def is_error_signal(link: Link) -> bool:
    """Whether the link leaves a neuron's weighted sum, whose gradient all its weights reuse."""
    weighted = any(other.source.role == "parameter" for other in link.target.incoming)
    return weighted and link.target.members[0].op is ops.dot


def slope_sides(formulas: Formulas, link: Link) -> Math:
    """A local derivative's formula = the same with numbers = its value."""
    ways = (formulas.of_link(link), formulas.of_link(link, "values"))
    return equation(*ways, formulas.signs.number(link.local))


def slope_line(formulas: Formulas, link: Link) -> Math:
    return ("local", row(formulas.signs.local(link), "=", ("slope", slope_sides(formulas, link))))


def product_along(
    formulas: Formulas, link: Link, upstream: list[float], is_asked: bool = False
) -> Product:
    """`is_asked` says that the upstream gradient is itself an answer of the same step."""
    signs = formulas.signs
    colour = "reused" if is_error_signal(link) else "upstream"
    delta: Math = (colour, signs.gradient(link.target))
    numbers: Math = (colour, signs.factor(as_rows(link.target, upstream)))
    if is_asked:
        numbers = ("answer", numbers)
    is_last = formulas.view.root in link.target.members  # so δ is 1, and goes without saying
    if link.is_scalar:
        local, slope = ("local", signs.local(link)), _asked(signs.factor([[link.local]]))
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
    slope = _asked(signs.factor(rule.numbers))
    if is_last:
        return Product(lines, ("local", factor), _difference(formulas, link, rule) or slope)
    if _is_loose(factor):
        factor = ("brackets", factor)
    return Product(lines, _times(rule, ("local", factor), delta), _times(rule, slope, numbers))


def _asked(number: Math) -> Math:
    return ("local", ("slope", number))


def _factor_of(formulas: Formulas, link: Link, rule: Rule) -> tuple[list[Math], Math]:
    """The rule's factor, and the lines that say what it is."""
    signs, source = formulas.signs, link.source
    if rule.true_class is not None:
        p = name(signs.spare("ŷ", "p"))
        fraction = forms.fraction(operand(source.name), forms.sum_over(source.name))
        shares = ("slope", signs.shown(source, forms.shares(source.values)))
        return [equation(p, fraction, shares)], row(p, "−", name(signs.spare("y", "t")))
    if rule.entries and rule.factor != signs.gradient(source):
        sides = equation(rule.entries, signs.array(rule.numbers))
        return [("local", row(rule.factor, "=", ("slope", sides)))], rule.factor
    return [], rule.entries or rule.factor


def _difference(formulas: Formulas, link: Link, rule: Rule) -> Math | None:
    """For softmax's loss, ŷ − y in numbers."""
    if rule.true_class is None:
        return None
    signs, source = formulas.signs, link.source
    targets = [float(j == rule.true_class) for j in range(len(source.members))]
    shares = ("slope", signs.shown(source, forms.shares(source.values)))
    return row(shares, "−", signs.shown(source, targets))


def _times(rule: Rule, factor: Math, delta: Math) -> Math:
    match rule.side:
        case "before":
            return row(factor, "·", delta)
        case "each":
            return row(factor, "⊙", delta)
        case "after":
            return row(delta, "·", factor)
    return row(_turned(delta), "·", factor)


def _turned(marked: Math) -> Math:
    """The transpose, inside whatever colours or hides it."""
    kind, inner, *_ = marked
    return (kind, _turned(inner)) if kind in (*COLOURS, "answer") else transposed(marked)


def _is_loose(factor: Math) -> bool:
    """Whether a factor needs brackets to stay in one piece beside another."""
    if factor[0] == "number":
        return bool(factor[1].startswith("−"))
    is_call = len(factor) == 3 and factor[1][0] == "word"
    return factor[0] == "row" and not is_call
