"""An answer that is the derivative on one side of a kink only, as 1/|x| is that of ln|x|."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from math import isclose
from typing import Any, NamedTuple

from autograd import ops
from autograd.derivatives import sweep
from autograd.exercises.answers import TOLERANCE, worked_out
from autograd.exercises.draft import Draft, leaves
from autograd.exercises.questions import Gradient, Quantity, Question
from autograd.graph import rerun
from autograd.support.language import tr
from autograd.support.notation import exact, listed, pretty, short
from autograd.support.other_points import (
    Point,
    near_points,
    points_past_kinks,
    scattered_points,
    sides_of_kinks,
)
from autograd.value import Value, topological_order

MOST_POINTS = 60
ROUNDING = 1e-6  # what floats may leave of a difference that is 0


class _Comparison(NamedTuple):
    point: Point
    claimed: float
    slope: float


def where_it_fails(draft: Draft, question: Question, answer: Any) -> str:
    """A sentence on where a formula that is exact around the sheet's point is false, or "".

    What the student has worked out may be put in: any number, the letters that the answer leaves
    out, and the side of a ReLU whose input or value was asked for. So those stay as they are.
    """
    if not (isinstance(question, Gradient) and isinstance(answer, str)):
        return ""
    asked = [q.node for q in draft.questions if isinstance(q, Quantity) and q.node is not draft.f]
    try:
        claim = worked_out(answer, {node.label: node for node in (*leaves(draft.f), *asked)})
    except ValueError:
        return ""
    if not isinstance(claim, Value):
        return ""
    inputs = [leaf for leaf in leaves(claim) if leaf.label]
    units = (node for node in topological_order(draft.f) if node.op in (ops.relu, ops.leaky_relu))
    known = [*asked, *(unit for unit in units if unit.parents[0] in asked)]
    known_sides = sides_of_kinks(known)

    def compared(points: Iterable[Point]) -> Iterator[_Comparison]:
        for point in points:
            with suppress(ArithmeticError, ValueError):
                moved = dict(zip(inputs, point, strict=True))
                copies = rerun(draft.f, moved)
                is_smooth = all(sides_of_kinks(copies.values()))
                if is_smooth and sides_of_kinks(copies[node] for node in known) == known_sides:
                    slope = sweep(topological_order(copies[draft.f]))[copies[question.problem.x]]
                    yield _Comparison(point, rerun(claim, moved)[claim].data, slope)

    here = [x.data for x in inputs]
    if not any(isclose(c.claimed, c.slope) for c in compared(near_points(here))):
        return ""  # a calculation, with some of this point's numbers put in
    far = chain(scattered_points(here), points_past_kinks([draft.f, claim], inputs))
    for point, claimed, slope in compared(islice(far, MOST_POINTS)):
        if abs(claimed - slope) > TOLERANCE * abs(slope) + ROUNDING:
            values = zip(inputs, point, strict=True)
            return tr(
                "This formula holds only here. At {point} it gives {claimed}, and the slope is "
                "{slope}.",
                point=listed([f"{pretty(x.label)} = {exact(y)}" for x, y in values], 6),
                claimed=short(claimed),
                slope=short(slope),
            )
    return ""
