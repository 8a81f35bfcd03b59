"""Lines that say again, in one stroke, what the backward pass has just reached edge by edge."""

import re
from collections.abc import Mapping

from autograd.explain import softmax_forms as forms
from autograd.explain.formulas import Formulas
from autograd.explain.views import Box, View
from autograd.formula.symbolic import derivative
from autograd.formula.typeset import Math, equation, name, operand, rewritten, row, size, text
from autograd.support.notation import pretty, split_index
from autograd.value import Value

MOST_OPERATIONS = 40  # in a graph that is differentiated as a formula
MOST_LETTERS = 4
LONGEST = 30  # names, numbers and signs in the result


def as_a_formula(view: View, x: Value) -> Math | None:
    """The derivative of the result along x, in the given letters alone, if that is short."""
    letters = [node for node in view.order if not node.parents]
    is_formula = view.kind in ("operations", "named") and all(
        view.names[node] == node.label and operand(node.label) == name(node.label)
        for node in letters
    )
    if (
        not is_formula
        or x.parents
        or len(letters) > MOST_LETTERS
        or len(view.order) > MOST_OPERATIONS
    ):
        return None
    try:
        math = derivative(view.root, x).math
    except (ValueError, TypeError, ArithmeticError):  # too long, or a rule that needs numbers
        return None
    if size(math) > LONGEST:
        return None

    def rounded(part: Math) -> Math:
        if part[0] != "number" or len(part[1]) <= view.digits + 2 or "." not in part[1]:
            return part
        return ("number", view.show(float(part[1].replace("−", "-"))))

    return rewritten(forms.without_logsumexp(math), rounded)


def closing_formulas(formulas: Formulas, gradients: Mapping[Value, float]) -> list[Math]:
    """Each input's gradient once more, as the formula that one would find by hand."""
    view, signs, lines = formulas.view, formulas.signs, []
    for box in view.boxes:
        x = box.members[0]
        math = as_a_formula(view, x) if box.outgoing and box.role != "target" else None
        if math and math[0] != "number" and not _is_said(formulas, box, math):
            sides = equation(math, signs.number(gradients[x]))
            lines.append(row(signs.gradient(box), "=", ("answer", sides)))
    return lines


def _is_said(formulas: Formulas, box: Box, math: Math) -> bool:
    """Whether the box's only edge has this very formula, dots and spaces apart."""
    said = formulas.of_link(box.outgoing[0]) if len(box.outgoing) == 1 else None
    return said is not None and re.sub("[· ]", "", text(said)) == re.sub("[· ]", "", text(math))


def softmax_gradient(
    formulas: Formulas, box: Box, gradients: Mapping[Value, float]
) -> tuple[list[Math], str]:
    """∂ℓ/∂u = ŷ − y and a word on y, if the box holds scores and ℓ is their softmax's loss."""
    view, scalars, signs = formulas.view, formulas.scalars, formulas.signs
    user = box.outgoing[0].target
    found = scalars.softmax(user.members[0]) or scalars.cross_entropy(user.members[0])
    if not (found and {*box.members} <= {*found[1]}):
        return [], ""
    scores = found[1]
    numbers = [u.data for u in scores]
    k = forms.true_class(numbers, view.root.data, [gradients[u] for u in scores])
    if k is None or (box.shape and {*box.members} != {*scores}):
        return [], ""
    y = signs.spare("y", "t")
    note = f"{pretty(y)} is 1 for the true class, and 0 for the others."
    shares = dict(zip(scores, forms.shares(numbers), strict=True))
    p_numbers = signs.shown(box, [shares[u] for u in box.members])
    y_numbers = signs.shown(box, [float(u is scores[k]) for u in box.members])

    lines = []
    if box.shape:
        if not formulas.rules.is_softmax(user):
            return [], note  # the link's own rule has said it
        p, target = operand(user.name), name(y)
    else:
        (score,) = box.members
        index = split_index(box.name)[1] or next(j for j, u in enumerate(scores, 1) if u is score)
        target = name(f"{y}[{index}]")
        if (share := scalars.probability(score, scores)) is not None:
            p = operand(view.names[share])
        else:
            p = name(f"{signs.spare('ŷ', 'p')}[{index}]")
            fraction = scalars.fraction(score, scores, scalars.by_name)
            lines.append(equation(p, fraction, ("answer", p_numbers)))
    result = signs.shown(box, [gradients[u] for u in box.members])
    working = ("answer", equation(row(p_numbers, "−", y_numbers), result))
    return [*lines, equation(signs.gradient(box), row(p, "−", target), working)], note
