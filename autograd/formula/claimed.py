"""A formula's point as single numbers, and what a derivative that is claimed for it comes to."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from math import prod
from typing import Any

from autograd.formula.expansion import Entries, as_entries, as_given, is_array, labelled
from autograd.formula.in_letters import class_targets, in_letters
from autograd.formula.parse import Equation, equations_in, evaluate, loss_at, quantities
from autograd.formula.read.grammar import Instruction
from autograd.formula.read.tokens import FormulaError, spelling, with_subscript
from autograd.formula.shapes import EACH, ONES
from autograd.ops import Op
from autograd.support.language import tr
from autograd.value import data_of

Dimensions = tuple[int, int]  # rows and columns

_LABEL = re.compile(
    r"""(?:^|(?<=;)) [^=;]* (?:
        /\s*(?:\\partial\s*|[d∂]) (\S{1,40}?)  # df/dy
        | \}\s*\{\s*(?:\\partial|\\mathrm\{d\}|[d∂]) \s*([^=;]{1,40}?)\s*\}  # the same, as a \frac
        | (?:∇|\\nabla)_ (?:\{([^=;]{1,40})\}|(\S{1,40})\s) [^=;{}]{0,40}  # ∇_y f
        | ['′][^=;]*  # f'(y)
    ) \s*=""",
    re.VERBOSE,
)
_FUNCTION = re.compile(r"((\w+)\((\w+)\)\s*=[^;\n]*)")
_DEFINED = re.compile(r"(?:^|[;\n])([^=;(\n]*)[^=;\n]*=")


def without_label(claim: str) -> tuple[str, str]:
    """The claim with no df/dy = in it, and the y of that."""
    label = _LABEL.search(claim)
    return _LABEL.sub("", claim, count=1), next(filter(None, label.groups()), "") if label else ""


def known_at(formula: str, values: Mapping[str, Any]) -> dict[str, Any]:
    """What a claim may use: the point, and what the formula defines.

    After h(x) = …, h is a quantity. The function stands beside it as h(), for a claim with h′(x).
    """
    known = {**values, **quantities(formula, values)}
    for definition, name, argument in _FUNCTION.findall(formula):
        if not isinstance(known.get(spelling(name)), Op):
            with suppress(ValueError):
                own = quantities(f"{definition}; {name}({argument} + 0)", values)
                known[f"{spelling(name)}()"] = own[spelling(name)]
    return known


class ClaimedFormula:
    """A derivative as it is typed, which ought to have this size.

    It may use the names that are `known`, or define them again.
    """

    def __init__(self, text: str, known: Mapping[str, Any], size: Dimensions) -> None:
        own = {spelling(name.strip()) for name in _DEFINED.findall(text)}
        self.text, self.size = text, size
        called = {spelling(name) for name in known if re.search(rf"{re.escape(name)}['′(]", text)}
        self.known = {
            name: known.get(f"{name}()", x) if name in called else x
            for name, x in known.items()
            if spelling(name) not in own and not name.endswith("()")
        }
        self.equations = equations_in(text, self.known)

    def entries(self, equations: Sequence[Equation] = ()) -> Entries:
        """What it comes to, or what these equations do in its place."""
        (*others, last), known = equations or self.equations, self.known
        height, width = self.size
        if any(instruction.what is ONES for instruction in last.code):  # 𝟏 is as long as it must be
            known = {**known, "0": as_given([[1.0] * width] * height)}
            last = last._replace(code=[*last.code, Instruction("0", 0), Instruction(EACH, 0, 2)])
        return fitted(evaluate(self.text, known, [*others, last]), self.size, self.text)


def fitted(claimed: Any, size: Dimensions, text: str = "") -> Entries:
    """The rows of a claim, which must be of this size, unless it is 0."""
    rows = as_entries(text, claimed) if is_array(claimed) else [[claimed]]
    if (found := size_of(rows)) == (1, 1) and prod(size) > 1 and data_of(rows[0][0]) == 0:
        return [[0.0] * size[1]] * size[0]
    if found != size:
        shapes = {"shape": "{} × {}".format(*found), "wanted": "{} × {}".format(*size)}
        problem = tr("This is {shape}, but the derivative is {wanted}.", **shapes)
        raise FormulaError(problem, text, 0, mismatch=True)
    return rows


def size_of(rows: Entries) -> Dimensions:
    return len(rows), len(rows[0])


class FormulaPoint:
    """Numbers, arrays and functions, by name. A one-hot target is held fixed, as functions are."""

    def __init__(self, formula: str, values: Mapping[str, Any]) -> None:
        arrays = {name: as_entries(name, x) for name, x in values.items() if not isinstance(x, Op)}
        targets = _one_hot_targets(formula, arrays)
        self.formula = formula
        self.inputs = {name: rows for name, rows in arrays.items() if spelling(name) not in targets}
        self.fixed = {name: x for name, x in values.items() if name not in self.inputs}
        self.numbers: dict[str, Any] = {}  # by each entry's name
        self.places: dict[str, range] = {}  # of each input, among those
        for name, rows in self.inputs.items():
            start = len(self.numbers)
            label = with_subscript(name) if size_of(rows) != (1, 1) else name
            labelled(label, rows, lambda x, entry: self.numbers.setdefault(entry, x))
            self.places[name] = range(start, len(self.numbers))
        self.has_arrays = len(self.numbers) > len(self.inputs)

    def values(self, xs: Sequence[Any]) -> dict[str, Any]:
        """The point with these in place of its numbers, as `evaluate` takes it."""
        rest = iter(xs)
        moved = {
            name: as_given([[next(rest) for _ in row] for row in rows])
            for name, rows in self.inputs.items()
        }
        return moved | self.fixed

    def outputs(self, xs: Sequence[Any]) -> list[Any]:
        """The formula's result there, entry by entry."""
        rows = as_entries(self.formula, loss_at(self.formula, self.values(xs)))
        return [y for row in rows for y in row]

    def known(self, xs: Sequence[Any]) -> dict[str, Any]:
        return known_at(self.formula, self.values(xs))

    def size_by(self, name: str, outputs: int) -> Dimensions:
        """A gradient has the shape of its input, and a Jacobian a row for each output."""
        return size_of(self.inputs[name]) if outputs == 1 else (outputs, len(self.places[name]))

    def derivatives(self, claims: Sequence[Any], xs: Sequence[Any], outputs: int) -> list[Any]:
        """From a claim for each input, the single derivatives, output by output."""
        known, found = self.known(xs), []
        for name, claim in zip(self.inputs, claims, strict=True):
            size = self.size_by(name, outputs)
            if isinstance(claim, str):
                rows = ClaimedFormula(claim, known, size).entries()
            else:
                rows = fitted(claim, size)
            found.append(rows if outputs > 1 else [[x for row in rows for x in row]])
        return [x for k in range(outputs) for rows in found for x in rows[k]]


def _one_hot_targets(formula: str, arrays: Mapping[str, Entries]) -> set[str]:
    one_hot = {
        spelling(name)
        for name, rows in arrays.items()
        if rows[1:] and sorted(data_of(x) for row in rows for x in row) == [0] * len(rows[1:]) + [1]
    }
    if not one_hot:
        return one_hot
    root = in_letters(formula, {name: size_of(rows) for name, rows in arrays.items()})
    return one_hot & {spelling(x.label) for x in class_targets(root)}
