"""Mistakes in a formula of matrices. Each is found by undoing it, to see if that is all."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from math import nan
from typing import NamedTuple

from autograd import ops
from autograd.exercises.mistakes.table import Diagnosis
from autograd.formula.claimed import ClaimedFormula
from autograd.formula.expansion import numbers_in
from autograd.formula.parse import Equation
from autograd.formula.read.grammar import Instruction
from autograd.formula.shapes import DOT, DOT_STAR, EACH, TRANSPOSE
from autograd.support.language import tr, tr_later
from autograd.support.matrices import Rows, agree

LONGEST, MOST_TRIED = 80, 600  # instructions in a formula; repairs of it


class MatrixMistake(NamedTuple):
    id: str
    name: str
    where: str
    hint: str

    def diagnosis(self, value: float = nan) -> Diagnosis:
        return Diagnosis(tr(self.name), tr(self.where), tr(self.hint), value, self.id)


LAYOUT = MatrixMistake(
    "other_layout",
    tr_later("the other layout"),
    tr_later("This is the transpose of the answer."),
    tr_later("Here a gradient has the shape of its variable, and a Jacobian a row per output."),
)
TRANSPOSE_MISSING = MatrixMistake(
    "transpose_missing",
    tr_later("transpose missing"),
    tr_later("One factor needs a transpose."),
    tr_later("Write the shape under each factor."),
)
TRANSPOSE_TOO_MANY = MatrixMistake(
    "transpose_too_many",
    tr_later("a transpose too many"),
    tr_later("One factor should not be transposed."),
    tr_later("Write the shape under each factor."),
)
ORDER = MatrixMistake(
    "wrong_order",
    tr_later("product in the wrong order"),
    tr_later("Two factors must change places."),
    tr_later("For matrices, AB is not BA."),
)
KIND_OF_PRODUCT = MatrixMistake(
    "wrong_product",
    tr_later("the wrong kind of product"),
    tr_later("A product of matrices and one taken entry by entry, with ⊙, are mixed up."),
    tr_later("Does each entry of the result depend on one entry of each factor, or on many?"),
)
WRONG_AXIS = MatrixMistake(
    "wrong_axis",
    tr_later("summed along the wrong axis"),
    tr_later("This is the sum along a row."),
    tr_later("Which entries of the result does this bias reach?"),
)
MEAN_FOR_SUM = MatrixMistake(
    "mean_for_sum",
    tr_later("mean for sum"),
    tr_later("The examples' contributions were averaged."),
    tr_later("What becomes of the contributions of a quantity that is used several times?"),
)

Code = list[Instruction]
Repair = tuple[tuple[MatrixMistake, ...], list[Equation]]


def matrix_mistakes(claim: ClaimedFormula, right: Rows) -> list[Diagnosis]:
    """The mistake, or the two, without which the claim would be right."""
    if sum(len(equation.code) for equation in claim.equations) > LONGEST:
        return []
    once = list(_repairs(((), claim.equations)))
    twice = (second for first in once for second in _repairs(first))
    for mistakes, equations in islice(chain(once, twice), MOST_TRIED):
        with suppress(ValueError):
            if agree(numbers_in(claim.entries(equations)), right, 1e-7):
                return [mistake.diagnosis() for mistake in dict.fromkeys(mistakes)]
    return []


def _repairs(so_far: Repair) -> Iterator[Repair]:
    """With one more mistake undone."""
    mistakes, (*others, last) = so_far
    transposed = [*last.code, Instruction(TRANSPOSE, 0, 1)]
    yield (*mistakes, LAYOUT), [*others, last._replace(code=transposed)]
    equations = so_far[1]
    for k, equation in enumerate(equations):
        for mistake, code in _changes(equation.code):
            changed = [*equations[:k], equation._replace(code=code), *equations[k + 1 :]]
            yield (*mistakes, mistake), changed


def _changes(code: Code) -> Iterator[tuple[MatrixMistake, Code]]:
    for i, instruction in enumerate(code):
        before, after = code[:i], code[i + 1 :]
        if instruction.what is TRANSPOSE:
            yield TRANSPOSE_TOO_MANY, before + after
        if instruction.what in (ops.mul, DOT, DOT_STAR, EACH):
            second = _start(code, i - 1)
            first = _start(code, second - 1)
            turn, rest = Instruction(TRANSPOSE, 0, 1), code[i:]
            yield TRANSPOSE_MISSING, [*before, turn, *rest]
            yield TRANSPOSE_MISSING, [*code[:second], turn, *code[second:]]
            yield ORDER, code[:first] + code[second:i] + code[first:second] + rest
            other = ops.mul if instruction.what in (EACH, DOT_STAR) else EACH
            yield KIND_OF_PRODUCT, [*before, instruction._replace(what=other), *after]
        elif instruction.what in (ops.add, ops.sub):
            yield TRANSPOSE_MISSING, [*before, Instruction(TRANSPOSE, 0, 1), *code[i:]]


def _start(code: Sequence[Instruction], end: int) -> int:
    """Where the part that ends at this instruction begins."""
    wanted = code[end].operands
    while wanted:
        end -= 1
        wanted += code[end].operands - 1
    return end
