"""The Formula page: a formula's steps at a point or in letters, its derivatives, and the update."""

from contextlib import suppress
from typing import Any

from autograd.derivatives import gradients_of
from autograd.explain.update import mark_parameters
from autograd.explain.views import View, as_a_graph
from autograd.formula.algebra.derivative import Answers, derivative
from autograd.formula.algebra.expressions import TooLongError
from autograd.formula.expansion import as_entries, labelled
from autograd.formula.in_letters import as_a_loss, how_to_get_matrices, in_letters, letters_of
from autograd.formula.parse import parse, without_a_point
from autograd.graph import require_value
from autograd.ops import Op
from autograd.render.walkthrough import Steps, steps
from autograd.support.language import cached_by_language
from autograd.typeset.equations import equation
from autograd.typeset.mathml import line
from autograd.typeset.text import text
from autograd.typeset.tree import Math, Number, matrix, partial
from autograd.value import Value, topological_order
from nn.app.lab.fields import Fields, Reply, blamed_on
from nn.app.lab.formula_point import (
    FrozenShapes,
    Letters,
    frozen,
    letters,
    letters_needed,
    point_of,
    shapes_given,
)
from nn.app.lab.steps_on_show import played

LONGEST_DERIVATIVE = 160  # characters; nobody reads a longer one, so only its value is shown


def graph_at(fields: Fields, point: dict[str, Any]) -> Value:
    with blamed_on("f"):
        return require_value(parse(fields.text("f"), **point))


def _graph_and_point(fields: Fields, needed: Letters) -> tuple[Value, dict[str, Any]]:
    """In letters, the point is empty."""
    if fields.text("letters"):
        with blamed_on("f"):
            return as_a_graph(fields.text("f"), shapes_given(fields)), {}
    point = point_of(fields, needed)
    return graph_at(fields, point), point


def walk(fields: Fields) -> Steps:
    return _steps_and_point(fields, letters_needed(fields))[0]


def _steps_and_point(fields: Fields, needed: Letters) -> tuple[Steps, dict[str, Any]]:
    f, point = _graph_and_point(fields, needed)
    learned = _parameters(fields, needed) if point else []
    with blamed_on("f"):
        mark_parameters(f, learned)
        rate = fields.between("rate", 1e-12, 1000, "0.1") if learned else 0.0
        return steps(f, lr=rate), point


def show(fields: Fields) -> Reply:
    """All but the derivatives, which take as long again for a new formula, and so come second."""
    needed = letters_needed(fields)
    walked, point = _steps_and_point(fields, needed)
    entries, learned = _entries(walked.view.root, point), _parameters(fields, needed)
    new = {node: x for step in walked for node, x in step.data.items()}
    moved = (x for name in learned if point for row in entries[name] for x in row)
    return {
        "letters": letters(fields, needed),
        "advice": "" if needed.root else " ".join(how_to_get_matrices(walked.view.root)),
        "steps": played(walked, fields),
        "point": [x for x in point.values() if isinstance(x, int | float)],
        "updated": {f"at.{x.label}": repr(new[x]) for x in moved} or None,
    }


def derivatives(fields: Fields) -> list[str]:
    """A line for each parameter, or for each letter if there is none."""
    needed = letters_needed(fields)
    f, point = _graph_and_point(fields, needed)
    shapes = frozen(shapes_given(fields)) if needed.root else None
    formulas = _formulas(fields.text("f"), tuple(needed.sizes), shapes)
    result, entries = View(f, "named").names[f], _entries(f, point)
    gradients = gradients_of(f) if point else {}

    def number(name: str) -> Math | None:
        rows = [[Number(gradients.get(x, 0.0)) for x in row] for row in entries.get(name, ())]
        return None if not rows else matrix(rows) if rows[1:] or rows[0][1:] else rows[0][0]

    return [
        line(equation(partial(result, name), formulas.get(name), number(name)))
        for name in _parameters(fields, needed) or needed.sizes
        if formulas.get(name) or point
    ]


def _entries(f: Value, point: dict[str, Any]) -> dict[str, list[list[Value]]]:
    """The leaves of the graph, by the letter that they are entries of."""
    leaves = {node.label: node for node in topological_order(f) if not node.parents}
    return {
        name: labelled(
            name, as_entries(name, x), lambda x, label: leaves.get(label, Value(x, label))
        )
        for name, x in point.items()
        if not isinstance(x, Op)
    }


def _parameters(fields: Fields, needed: Letters) -> list[str]:
    return [name for name in needed.sizes if fields.text(f"learn.{name}")]


@cached_by_language(4)
def _formulas(formula: str, names: tuple[str, ...], shapes: FrozenShapes | None) -> dict[str, Math]:
    """A slider changes no derivative's formula, so they are worked out once.

    There are `shapes` unless the formula is all in single numbers.
    """
    answers = None if shapes is None else Answers(as_a_loss(in_letters(formula, dict(shapes))))
    nodes = {x.label: x for x in letters_of(answers.loss)} if answers else {}
    found = {}
    for name in names:
        with suppress(TooLongError):
            if answers is None:
                found[name] = derivative(without_a_point(formula, names), name).math
            elif (form := answers.form(nodes[name])) is not None:
                found[name] = answers.written(answers.opened(form))
            else:
                found[name] = answers.by(nodes[name])[0]
    return {name: x for name, x in found.items() if len(text(x)) <= LONGEST_DERIVATIVE}
