"""The Formula page: a formula's steps at a point, its derivatives, and the update."""

from contextlib import suppress
from functools import lru_cache
from itertools import chain, islice, product

from autograd.derivatives import gradients_of
from autograd.explain.update import mark_parameters
from autograd.formula.algebra.derivative import derivative
from autograd.formula.algebra.expressions import TooLongError
from autograd.formula.parse import letters as letters_in
from autograd.formula.parse import likely_letters, parse, without_a_point
from autograd.formula.read.tokens import FormulaError, spelling
from autograd.formula.read.vocabulary import is_one_letter
from autograd.graph import find
from autograd.render.walkthrough import Steps, steps
from autograd.support.language import tr, tr_later
from autograd.support.notation import exact, pretty
from autograd.typeset.equations import equation
from autograd.typeset.mathml import line
from autograd.typeset.tree import Math, Number, partial
from autograd.value import Value, topological_order
from nn.app.lab.fields import Fields, Reply, blamed_on
from nn.app.lab.steps_on_show import played

MOST_LETTERS, MOST_OPERATIONS = 16, 100
LONGEST_DERIVATIVE = 160  # characters; nobody reads a longer one, so only its value is shown
STARTS = (1.0, 2.0, 0.5, -1.0, 0.0, 3.0, -2.0, 5.0, 10.0, 0.1, -10.0, 100.0)  # for a new letter
MOST_TRIED = 150  # points, in search of one at which the formula has a value

_TOO_MANY_LETTERS = tr_later(
    "That is {count} letters, and this page takes {most}. Shorten the formula, or use the "
    "retrograd command."
)
_TOO_MANY_OPERATIONS = tr_later(
    "That is {count} operations, and this page takes {most}. Shorten the formula, or use the "
    "retrograd command."
)


def names_in(fields: Fields, most: int = MOST_LETTERS) -> list[str]:
    """The formula's free letters, once it is known to be within the limits."""
    with blamed_on("f"):
        names = _letters_of(fields)
        _require_at_most(most, len(names), _TOO_MANY_LETTERS)
        nodes = topological_order(without_a_point(fields.text("f"), names))
        _require_at_most(
            MOST_OPERATIONS, sum(bool(node.parents) for node in nodes), _TOO_MANY_OPERATIONS
        )
    return names


def point_of(fields: Fields, most: int = MOST_LETTERS) -> dict[str, float]:
    names = names_in(fields, most)
    given = {name: fields.number(f"at.{name}") for name in names if f"at.{name}" in fields.given}
    point = _start(fields.text("f"), names, given) | given
    return {name: point[name] for name in names}


def letters(fields: Fields, most: int = MOST_LETTERS) -> list[Reply]:
    """Asked for first, so that a letter has its field even where the formula has no value."""
    names = names_in(fields, most)
    point = dict.fromkeys(names, STARTS[0])
    with suppress(ValueError):
        point = point_of(fields, most)
    return [
        {"name": name, "title": pretty(name), "value": fields.worded(f"at.{name}", exact(x))}
        for name, x in point.items()
    ]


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
            _formula_of(fields.text("f"), tuple(point), name),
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


def _letters_of(fields: Fields) -> list[str]:
    """Where the formula leaves its names in doubt, those that the link speaks of settle them."""
    formula = fields.text("f")
    try:
        return letters_in(formula, are_numbers=True)
    except FormulaError as doubt:
        names = {field.partition(".")[2] for field in fields.given} - {""}
        with suppress(ValueError):
            likely = likely_letters(formula)
            if any(not is_one_letter(spelling(name)) for name in names.intersection(likely)):
                names.update(name for name in likely if is_one_letter(spelling(name)))
            graph = topological_order(without_a_point(formula, sorted(names)))
            used = names.intersection(node.label for node in graph if not node.parents)
            return sorted(used, key=lambda name: (formula.find(name), name))
        raise doubt


def _start(formula: str, names: list[str], given: dict[str, float]) -> dict[str, float]:
    """Values for the other letters, at which the formula has a value and a gradient if any do."""
    free = [name for name in names if name not in given]
    alike = ((x,) * len(free) for x in STARTS)
    for values in islice(
        chain(alike, product(STARTS, repeat=len(free))), MOST_TRIED if free else 0
    ):
        with suppress(ValueError, ArithmeticError):
            point = dict(zip(free, values, strict=True))
            gradients_of(parse(formula, **point, **given))
            return point
    return dict.fromkeys(free, STARTS[0])


def _require_at_most(most: int, count: int, problem: str) -> None:
    if count > most:
        raise ValueError(tr(problem, count=count, most=most))


def _parameters(fields: Fields) -> list[str]:
    return [name for name in names_in(fields) if fields.text(f"learn.{name}")]


def _rate(fields: Fields) -> float:
    return fields.between("rate", 1e-12, 1000, "0.1") if _parameters(fields) else 0.0


@lru_cache(maxsize=4 * MOST_LETTERS)
def _formula_of(formula: str, names: tuple[str, ...], name: str) -> Math | None:
    """A slider changes no derivative's formula, so each is worked out once."""
    try:
        found = derivative(without_a_point(formula, names), name)
    except TooLongError:
        return None
    return found.math if len(found.text) <= LONGEST_DERIVATIVE else None
