"""The table of mistakes, and `diagnose`, which looks a wrong answer up in it."""

from collections.abc import Callable, Iterable
from math import isfinite
from typing import NamedTuple

from autograd.exercises import faulty_rules as slips
from autograd.exercises.answers import agrees, read_answer
from autograd.exercises.problem import Problem
from autograd.graph import find
from autograd.value import Value


class Mistake(NamedTuple):
    """`answers(problem)` gives a (sentence, number) for each way of making this mistake."""

    name: str
    answers: Callable[[Problem], Iterable[tuple[str, float]]]
    hint: str


class Diagnosis(NamedTuple):
    name: str
    where: str
    hint: str
    value: float

    def __repr__(self) -> str:
        return f"{self.name}: {self.where} {self.hint}"


CHAIN_RULE = [
    Mistake(
        "inner derivative forgotten", slips.inner_forgotten, "How fast does the inside change?"
    ),
    Mistake(
        "inner sign lost", slips.inner_sign_lost, "Does the inside rise or fall as the input grows?"
    ),
    Mistake(
        "factors added",
        slips.factors_added,
        "If one gear turns twice as fast as a second, and that three times as fast as a third, "
        "what then?",
    ),
    Mistake(
        "local derivative given alone",
        slips.local_alone,
        "Follow the change all the way to the result.",
    ),
    Mistake(
        "power rule slip", slips.power_rule, "Try your rule on x³ at x = 2, against a small step."
    ),
    Mistake("rule's sign lost", slips.rule_sign_lost, "Do 1/x and cos x rise or fall at x = 1?"),
    Mistake("quotient rule slip", slips.denominator_not_squared, "Write a/b as a·b⁻¹."),
]

# A teacher may append to this list; `diagnose` and every exercise then know the new mistake.
MISTAKES = [
    *CHAIN_RULE,
    Mistake(
        "path omitted", slips.path_omitted, "In how many ways does the input reach the result?"
    ),
    Mistake(
        "overwritten instead of summed",
        slips.overwritten,
        "What becomes of a gradient that has already arrived?",
    ),
    Mistake(
        "paths multiplied",
        slips.paths_multiplied,
        "If one path had no effect, would the others stop counting?",
    ),
    Mistake(
        "x·x counted once",
        slips.square_counted_once,
        "When the quantity moves, how many factors move?",
    ),
    Mistake(
        "σ′ omitted", slips.slope_omitted, "What lies between the activation level and the output?"
    ),
    Mistake(
        "σ′ taken as u(1 − u)",
        slips.slope_from_level,
        "Which quantity is that short formula written in?",
    ),
    Mistake(
        "σ′ evaluated at h", slips.slope_at_output, "At which number was the activation applied?"
    ),
    Mistake("input omitted", slips.input_omitted, "Would this weight matter if its input were 0?"),
    Mistake(
        "outgoing weight omitted",
        slips.weight_omitted,
        "Would the neuron matter if its outgoing weight were 0?",
    ),
    Mistake(
        "transpose missing",
        slips.transpose_missing,
        "Which edges leave this quantity, and which arrive at it?",
    ),
    Mistake(
        "updated weight used too early",
        slips.updated_too_early,
        "Which weights produced this loss?",
    ),
    Mistake(
        "sign of y − ŷ", slips.error_sign, "Would a slightly larger ŷ raise the loss or lower it?"
    ),
    Mistake("factor 2", slips.factor_two, "Look again at whether this loss has a ½."),
    Mistake(
        "sum for mean",
        slips.sum_for_mean,
        "Should the gradient double if the batch is repeated twice?",
    ),
    Mistake(
        "only the diagonal of softmax",
        slips.softmax_diagonal,
        "The probabilities must still add up to 1.",
    ),
    Mistake("ascent", slips.ascent, "The gradient points uphill."),
]


def wrong_answers(problem: Problem) -> list[Diagnosis]:
    """What every mistake in the table would give."""
    rounding = 1e-13 * abs(problem.right)
    return [
        Diagnosis(mistake.name, where, mistake.hint, value if abs(value) > rounding else 0.0)
        for mistake in MISTAKES
        for where, value in mistake.answers(problem)
        if isfinite(value)
    ]


def matching(candidates: Iterable[Diagnosis], answer: float) -> list[Diagnosis]:
    """For each mistake that gives this answer, its first way of doing so."""
    found: dict[str, Diagnosis] = {}
    for candidate in candidates:
        if agrees(answer, candidate.value):
            found.setdefault(candidate.name, candidate)
    return list(found.values())


def diagnose(
    f: Value, x: Value | str, answer: float | str, *, lr: float | None = None
) -> list[Diagnosis]:
    """The mistakes that would give `answer` for ∂f/∂x; none if it is right.

    Give the learning rate `lr` to look also for a weight that was updated too early.

    >>> x = Value(1.0, label="x")
    >>> [mistake.name for mistake in diagnose((5 - 3 * x) ** 2, x, 4)]
    ['inner derivative forgotten']
    """
    problem = Problem(f, find(f, x), lr)
    number = read_answer(answer, {name: node.data for node, name in problem.view.names.items()})
    return [] if agrees(number, problem.right) else matching(wrong_answers(problem), number)
