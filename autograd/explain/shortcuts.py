"""Lines that say again, in one stroke, what the backward pass has just reached edge by edge."""

from collections.abc import Mapping

from autograd.explain import softmax_forms as forms
from autograd.explain.formulas import Formulas
from autograd.explain.views import Box
from autograd.formula.typeset import Math, equation, name, operand, row
from autograd.support.notation import pretty, split_index
from autograd.value import Value


def softmax_gradient(
    formulas: Formulas, box: Box, gradients: Mapping[Value, float]
) -> tuple[list[Math], str]:
    """∂ℓ/∂u = ŷ − y and a word on y, if the box holds scores and ℓ is their softmax's loss."""
    view, scalars, signs = formulas.view, formulas.scalars, formulas.signs
    user = box.outgoing[0].target
    found = scalars.softmax(user.members[0]) or scalars.cross_entropy(user.members[0])
    if not found:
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
