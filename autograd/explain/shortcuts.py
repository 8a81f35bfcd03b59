"""Lines that say again, in one stroke, what the backward pass has just reached edge by edge."""

from collections.abc import Mapping

from autograd import ops
from autograd.derivatives import gradients_of
from autograd.explain import softmax_forms as forms
from autograd.explain.formulas import Formulas
from autograd.explain.views import Box, View
from autograd.formula.algebra.derivative import derivative_by
from autograd.formula.algebra.printer import Printer
from autograd.graph import is_on_a_kink
from autograd.support.language import tr
from autograd.support.notation import pretty, split_index
from autograd.typeset.equations import equation
from autograd.typeset.text import text
from autograd.typeset.tree import Marked, Math, Number, name, operand, row, size
from autograd.value import Value

MOST_OPERATIONS = 40  # in a graph that is differentiated as a formula
MOST_LETTERS = 4
LONGEST = 30  # names, numbers and symbols in the result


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
        or any(map(is_on_a_kink, view.order))
    ):
        return None
    try:
        math = derivative_by(Printer(view.digits), view.root, x)
    except (ValueError, TypeError, ArithmeticError):  # too long, or a rule that needs numbers
        return None
    return math if size(math) <= LONGEST else None


def closing_formulas(formulas: Formulas, gradients: Mapping[Value, float]) -> list[Math]:
    """Each input's gradient once more, as the formula that one would find by hand."""
    view, symbols, lines = formulas.view, formulas.symbols, list[Math]()
    for box in view.boxes:
        x = box.members[0]
        math = as_a_formula(view, x) if box.outgoing and box.role != "target" else None
        if math and not isinstance(math, Number) and not _is_said(formulas, box, math):
            sides = equation(math, symbols.number(gradients[x]))
            lines.append(row(symbols.gradient(box), "=", Marked("answer", sides)))
    return lines


def _is_said(formulas: Formulas, box: Box, math: Math) -> bool:
    """Whether the box's only edge has this very formula."""
    said = formulas.of_link(box.outgoing[0]) if len(box.outgoing) == 1 else None
    return said is not None and text(said) == text(math)


def softmax_gradient(
    formulas: Formulas, box: Box, gradients: Mapping[Value, float]
) -> tuple[list[Math], str]:
    """∂ℓ/∂u = ŷ − y and a word on y, if the box holds scores and ℓ is their softmax's loss."""
    view, scalars, symbols = formulas.view, formulas.scalars, formulas.symbols
    user = box.outgoing[0].target
    found = scalars.softmax(user.members[0]) or scalars.cross_entropy(user.members[0])
    if not (found and {*box.members} <= {*found[1]}):
        return [], ""
    scores = found[1]
    numbers = [u.data for u in scores]
    k = forms.true_class(numbers, view.root.data, [gradients[u] for u in scores])
    if k is None or (box.shape and {*box.members} != {*scores}):
        return [], ""
    given = _given_target(view, len(scores), k)
    y = given or symbols.spare("y", "t")
    note = "" if given else _on_one_hot(y)
    probabilities = dict(zip(scores, forms.probabilities(numbers), strict=True))
    p_numbers = symbols.shown(box, [probabilities[u] for u in box.members])
    y_numbers = symbols.shown(box, [float(u is scores[k]) for u in box.members])

    lines: list[Math] = []
    if box.shape:
        if not formulas.rules.is_softmax(user):
            return [], note  # the link's own rule has said it
        p, target = operand(user.name), name(y)
    else:
        (score,) = box.members
        index = split_index(box.name)[1] or next(j for j, u in enumerate(scores, 1) if u is score)
        target = name(f"{y}[{index}]")
        if (probability := scalars.probability(score, scores)) is not None:
            p = operand(view.names[probability])
        else:
            p = name(f"{symbols.spare('ŷ', 'p')}[{index}]")
            fraction = scalars.fraction(score, scores, scalars.by_name)
            lines.append(equation(p, fraction, Marked("answer", p_numbers)))
    result = symbols.shown(box, [gradients[u] for u in box.members])
    working = Marked("answer", equation(row(p_numbers, "−", y_numbers), result))
    return [*lines, equation(symbols.gradient(box), row(p, "−", target), working)], note


def one_hot_target(formulas: Formulas) -> tuple[list[Math], str]:
    """y = [0; 1; 0] and a word on it, if the result is a softmax's loss for a class not on show."""
    view, symbols = formulas.view, formulas.symbols
    totals = [node for node in view.order if node.op is ops.logsumexp]
    if not totals or any(node.role == "target" for node in view.names):
        return [], ""
    scores, gradients = totals[0].parents, gradients_of(view.root)
    k = forms.true_class([u.data for u in scores], view.root.data, [gradients[u] for u in scores])
    if k is None or _given_target(view, len(scores), k):
        return [], ""
    y, one_hot = symbols.spare("y", "t"), [[float(j == k)] for j in range(len(scores))]
    return [row(name(y), "=", symbols.array(one_hot))], _on_one_hot(y)


def _given_target(view: View, classes: int, k: int) -> str:
    """The name of a given vector that is 1 for class k and 0 for the others, if there is one."""
    one_hot = {str(j + 1): float(j == k) for j in range(classes)}
    for family in view.families:
        numbers = {index: x.data for index, x in family.members.items() if not x.parents}
        if numbers == one_hot and family.name[0] in "yt":
            return family.name
    return ""


def _on_one_hot(y: str) -> str:
    return tr("{target} is 1 for the true class, and 0 for the others.", target=pretty(y))
