"""The Formula page: a formula's steps at a point, its derivatives, and the update."""

from functools import lru_cache

from autograd.derivatives import gradients_of
from autograd.explain.update import mark_parameters
from autograd.formula.algebra.derivative import derivative
from autograd.formula.algebra.expressions import TooLongError
from autograd.formula.parse import letters as letters_in
from autograd.formula.parse import likely_letters, parse, without_a_point
from autograd.graph import find
from autograd.render.walkthrough import Steps, steps
from autograd.support.notation import pretty
from autograd.typeset.equations import equation
from autograd.typeset.mathml import line
from autograd.typeset.tree import Math, Number, partial
from autograd.value import Value, topological_order
from nn.app.lab.fields import Fields, Reply, blamed_on
from nn.app.lab.steps_on_show import played

MOST_LETTERS, MOST_OPERATIONS = 16, 100
LONGEST_DERIVATIVE = 160  # characters; nobody reads a longer one, so only its value is shown


def names_in(fields: Fields, most: int = MOST_LETTERS) -> list[str]:
    """The formula's free letters, once it is known to be within the limits."""
    with blamed_on("f"):
        names = letters_in(fields.text("f"), are_numbers=True)
        _require_at_most(most, len(names), "letters")
        nodes = topological_order(without_a_point(fields.text("f"), names))
        _require_at_most(MOST_OPERATIONS, sum(bool(node.parents) for node in nodes), "operations")
    return names


def point_of(fields: Fields, most: int = MOST_LETTERS) -> dict[str, float]:
    return {name: fields.number(f"at.{name}", "1") for name in names_in(fields, most)}


def letters(fields: Fields, most: int = MOST_LETTERS) -> list[Reply]:
    """Asked for first, so that a letter has its field even where the formula has no value."""
    return [{"name": name, "title": pretty(name)} for name in names_in(fields, most)]


def graph_of(fields: Fields) -> Value:
    point = point_of(fields)
    with blamed_on("f"):
        return parse(fields.text("f"), **point)


def walk(fields: Fields) -> Steps:
    f = graph_of(fields)
    with blamed_on("f"):
        mark_parameters(f, _parameters(fields))
        return steps(f, lr=_rate(fields))


def show(fields: Fields) -> Reply:
    walked, point = walk(fields), point_of(fields)
    f, new = walked.view.root, {node: x for step in walked for node, x in step.data.items()}
    gradients = gradients_of(f)
    lines = [
        equation(
            partial(walked.view.names[f], name),
            _formula_of(fields.text("f"), name),
            Number(gradients.get(find(f, name), 0.0)),
        )
        for name in _parameters(fields) or point
    ]
    return {
        "steps": played(walked, fields),
        "point": list(point.values()),
        "derivatives": list(map(line, lines)),
        "updated": {f"at.{name}": repr(new[find(f, name)]) for name in _parameters(fields)} or None,
    }


def _require_at_most(most: int, count: int, things: str) -> None:
    if count > most:
        raise ValueError(
            f"That is {count} {things}, and this page takes {most}. Shorten the formula, or use "
            "the retrograd command."
        )


def _parameters(fields: Fields) -> list[str]:
    return [name for name in names_in(fields) if fields.text(f"learn.{name}")]


def _rate(fields: Fields) -> float:
    return fields.between("rate", 1e-12, 1000, "0.1") if _parameters(fields) else 0.0


@lru_cache(maxsize=4 * MOST_LETTERS)
def _formula_of(formula: str, name: str) -> Math | None:
    """A slider changes no derivative's formula, so each is worked out once."""
    try:
        found = derivative(without_a_point(formula, likely_letters(formula)), name)
    except TooLongError:
        return None
    return found.math if len(found.text) <= LONGEST_DERIVATIVE else None
