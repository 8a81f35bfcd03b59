"""A formula's letters as fields: one for a number or a function, and a grid for an array."""

import re
from contextlib import suppress
from itertools import chain, cycle, islice, product, repeat
from typing import Any, NamedTuple

from autograd.derivatives import gradients_of
from autograd.formula.expansion import Entries, as_entries, as_given, labelled
from autograd.formula.in_letters import (
    as_a_loss,
    class_targets,
    has_arrays,
    in_letters,
    letters_of,
    symbols_of,
)
from autograd.formula.parse import letters as letters_in
from autograd.formula.parse import likely_letters, parse, read_alone, value_of, without_a_point
from autograd.formula.read.tokens import FormulaError, spelling
from autograd.formula.read.vocabulary import as_an_entry, is_one_letter
from autograd.formula.shapes import shape_of
from autograd.ops import Op
from autograd.support.language import cached_by_language, tr, tr_later
from autograd.support.notation import exact, pretty
from autograd.value import Value, topological_order
from nn.app.lab.fields import Fields, Reply, blamed_on

MOST_LETTERS, MOST_OPERATIONS, LONGEST_SIDE = 16, 100, 6
STARTS = (1.0, 2.0, 0.5, -1.0, 0.0, 3.0, -2.0, 5.0, 10.0, 0.1, -10.0, 100.0)  # for a new letter
ENTRIES = (0.5, -0.25, 0.75, 1.0, 0.1, -0.5, 0.25, 1.5, -0.2, 0.8, 0.4)  # for a new array, in turn
USUAL_SIDE, USUAL_FUNCTION = 2, "sigmoid"
MOST_TRIED = 150  # points, in search of one at which the formula has a value

_TOO_MANY_LETTERS = tr_later(
    "That is {count} letters, and this page takes {most}. Shorten the formula, or use the "
    "retrograd command."
)
_TOO_MANY_OPERATIONS = tr_later(
    "That is {count} operations, and this page takes {most}. Shorten the formula, or use the "
    "retrograd command."
)
_TOO_LONG = tr_later(
    "That is {count} entries to a side, and this page takes {most}. Use a smaller shape, or the "
    "retrograd command."
)


FrozenShapes = tuple[tuple[str, tuple[int, ...]], ...]


class Letters(NamedTuple):
    """What a formula needs values for. `root` is its graph in letters, unless all are numbers."""

    sizes: dict[str, tuple[int, int]]
    functions: list[str]
    root: Value | None = None


def letters_needed(fields: Fields, most: int = MOST_LETTERS) -> Letters:
    """The formula's free letters, once it is known to be within the limits."""
    with blamed_on("f"):
        found = _of_arrays_or_numbers(fields)
        _require_at_most(most, len(found.sizes), _TOO_MANY_LETTERS)
        _require_at_most(LONGEST_SIDE, max(chain([1], *found.sizes.values())), _TOO_LONG)
        nodes = topological_order(found.root or without_a_point(fields.text("f"), found.sizes))
        operations = sum(bool(node.parents) for node in nodes)
        _require_at_most(MOST_OPERATIONS, operations, _TOO_MANY_OPERATIONS)
    return found


def _of_arrays_or_numbers(fields: Fields) -> Letters:
    def of_numbers() -> Letters:
        return Letters(dict.fromkeys(_names_of_numbers(fields), (1, 1)), [])

    try:
        found = _of_arrays(fields.text("f"), frozen(shapes_given(fields)))
    except FormulaError as error:
        with suppress(ValueError):  # with a field beside each letter, less is in doubt
            if not error.mismatch:
                return of_numbers()
        raise
    return found or of_numbers()


def frozen(shapes: dict[str, list[int]]) -> FrozenShapes:
    return tuple((name, tuple(shape)) for name, shape in shapes.items())


@cached_by_language(4)  # each call asks several times
def _of_arrays(formula: str, shapes: FrozenShapes) -> Letters | None:
    root = in_letters(formula, dict(shapes))
    if not (has_arrays(root) or symbols_of(root)):
        return None
    root = as_a_loss(root)
    sizes = {x.label: (_side(x, 0), _side(x, 1)) for x in letters_of(root)}
    return Letters(sizes, list(symbols_of(root)), root)


def _side(x: Value, axis: int) -> int:
    size = shape_of(x)[axis]
    return size.known or max(size.least, USUAL_SIDE)


def shapes_given(fields: Fields) -> dict[str, list[int]]:
    """From a shape's own field, or from an array that was typed in place of a number."""
    shapes = {}
    names = read_alone(fields.text("f"), (), (), "", True)[0].letters
    for name in (*names, *(array for x in names for array, _ in as_an_entry(spelling(x)))):
        if typed := _typed_array(fields, name):
            shapes[name] = [len(typed), len(typed[0])]
        if shape := fields.text(f"shape.{name}").strip():
            with blamed_on(f"shape.{name}"):
                if not re.fullmatch(r"[1-9]\d?(\s*[x×*,]\s*[1-9]\d?)?", shape):
                    raise ValueError(tr("A shape is a length, or rows and columns, as in 2x3."))
                shapes[name] = list(map(int, re.findall(r"\d+", shape)))
    return shapes


def _typed_array(fields: Fields, name: str) -> Entries | None:
    if not (text := fields.text(f"at.{name}").strip()).startswith("["):
        return None
    with blamed_on(f"at.{name}"):
        return as_entries(name, value_of(text))


def point_of(fields: Fields, needed: Letters) -> dict[str, Any]:
    point = {
        name: as_given([[_number(fields, *cell) for cell in row] for row in rows])
        for name, rows in _cells(fields, needed).items()
    }
    return point | {name: _function(fields, name) for name in needed.functions}


def _number(fields: Fields, field: str, start: float) -> float:
    is_typed = field in fields.given and not fields.text(field).strip().startswith("[")
    return fields.number(field) if is_typed else start


def _function(fields: Fields, name: str) -> Op:
    with blamed_on(f"at.{name}"):
        with suppress(ValueError):
            function = value_of(fields.text(f"at.{name}", USUAL_FUNCTION))
            if isinstance(function, Op) and function.arity == 1:
                return function
        raise ValueError(tr("{name} is a function. Type one such as tanh.", name=pretty(name)))


def _cells(fields: Fields, needed: Letters) -> dict[str, Entries]:
    """For each letter, rows of fields, each with the number that it starts from."""
    if needed.root is None:
        names = list(needed.sizes)
        starts = dict.fromkeys(names, STARTS[0])
        with suppress(ValueError):
            given = {x: fields.number(f"at.{x}") for x in names if f"at.{x}" in fields.given}
            starts |= _start(fields.text("f"), names, given)
        return {name: [[(f"at.{name}", starts[name])]] for name in names}
    cells, usual = {}, cycle(ENTRIES)
    targets = [x.label for x in class_targets(needed.root)]
    for name, (height, width) in needed.sizes.items():
        numbers = chain([1.0], repeat(0.0)) if name in targets else usual
        rows = [[next(numbers) for _ in range(width)] for _ in range(height)]
        for row, typed in zip(rows, _typed_array(fields, name) or (), strict=False):
            row[: len(typed)] = typed[:width]
        cells[name] = labelled(name, rows, lambda x, label: (f"at.{label}", x))
    return cells


def letters(fields: Fields, needed: Letters | None = None) -> list[Reply]:
    """A letter has its field even where the formula has no value."""
    needed, replies = needed or letters_needed(fields), list[Reply]()
    for name, rows in _cells(fields, needed).items():
        grid = [[{"name": x, "value": fields.worded(x, exact(y))} for x, y in row] for row in rows]
        replies.append({"name": name, "title": pretty(name), "value": grid[0][0]["value"]})
        if (size := needed.sizes[name]) != (1, 1):
            shape = "{}x{}".format(*size).removesuffix("x1")
            replies[-1] |= {"value": shape, "grid": grid}
    for name in needed.functions:
        value = fields.text(f"at.{name}", USUAL_FUNCTION)
        replies.append({"name": name, "title": pretty(name), "value": value, "isFunction": True})
    return replies


def _names_of_numbers(fields: Fields) -> list[str]:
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
