"""The table of mistakes, and `diagnose`, which looks a wrong answer up in it."""

from collections.abc import Callable, Iterable, Iterator
from math import isfinite
from typing import NamedTuple

from autograd.exercises import faulty_rules as later
from autograd.exercises import frozen_chain as chain
from autograd.exercises import frozen_network as network
from autograd.exercises.answers import TOLERANCE, agrees, readings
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


# Where several mistakes give one number, the one that stands first here is named first. A teacher
# may append to this list; `diagnose` and every exercise then know the new mistake.
# fmt: off
MISTAKES = [
    Mistake("dead ReLU let through", later.dead_unit_passes,
            "Does the output move at all when a negative level moves a little?"),
    Mistake("sign of y − ŷ", network.error_sign,
            "Would a slightly larger ŷ raise the loss or lower it?"),
    Mistake("sign of y − ŷ", later.target_minus_probability,
            "Would a larger score for the true class raise the loss or lower it?"),
    Mistake("−1 forgotten", later.minus_one_forgotten, "What is y for the true class?"),
    Mistake("−1 for every class", later.minus_one_everywhere, "What is y for the other classes?"),
    Mistake("only the diagonal of softmax", network.softmax_diagonal,
            "The probabilities must still add up to 1."),
    Mistake("σ′ omitted", network.slope_omitted,
            "What lies between the activation level and the output?"),
    Mistake("σ′ taken as u(1 − u)", network.slope_from_level,
            "Which quantity is that short formula written in?"),
    Mistake("σ′ evaluated at h", network.slope_at_output,
            "At which number was the activation applied?"),
    Mistake("input omitted", network.input_omitted,
            "Would this weight matter if its input were 0?"),
    Mistake("outgoing weight omitted", network.weight_omitted,
            "Would the neuron matter if its outgoing weight were 0?"),
    Mistake("factor 2", network.factor_two, "Look again at whether this loss has a ½."),
    Mistake("sum for mean", network.sum_for_mean,
            "Should the gradient double if the batch is repeated twice?"),
    Mistake("transpose missing", network.transpose_missing,
            "Which edges leave this quantity, and which arrive at it?"),
    Mistake("updated weight used too early", network.updated_too_early,
            "Which weights produced this loss?"),
    Mistake("ascent", network.ascent, "The gradient points uphill."),
    Mistake("output for slope", later.output_for_slope,
            "How fast does the output change with the level?"),

    Mistake("quotient rule slip", later.quotient_rule, "Write a/b as a·b⁻¹."),
    Mistake("x·x counted once", chain.square_counted_once,
            "When the quantity moves, how many factors move?"),
    Mistake("(gh)′ taken as g′h′", later.derivatives_multiplied,
            "Try your rule on x·x, whose derivative you know."),
    Mistake("path omitted", chain.path_omitted,
            "In how many ways does the input reach the result?"),
    Mistake("overwritten instead of summed", chain.overwritten,
            "What becomes of a gradient that has already arrived?"),
    Mistake("paths multiplied", chain.paths_multiplied,
            "If one path had no effect, would the others stop counting?"),
    Mistake("inner derivative forgotten", chain.inner_forgotten,
            "How fast does the inside change?"),
    Mistake("inner sign lost", chain.inner_sign_lost,
            "Does the inside rise or fall as the input grows?"),
    Mistake("rule's sign lost", chain.rule_sign_lost, "Do 1/x and cos x rise or fall at x = 1?"),
    Mistake("quotient rule slip", chain.denominator_not_squared, "Write a/b as a·b⁻¹."),
    Mistake("√'s ½ lost", later.half_lost, "Write √x as a power of x."),
    Mistake("power rule slip", chain.power_rule,
            "Try your rule on x³ at x = 2, against a small step."),
    Mistake("local derivative given alone", chain.local_alone,
            "Follow the change all the way to the result."),
    Mistake("factors added", chain.factors_added,
            "If one gear turns twice as fast as a second, and that three times as fast as a third, "
            "what then?"),
    Mistake("quotient rule slip", later.derivatives_divided, "Write a/b as a·b⁻¹."),
    Mistake("f′(x) for f′(g)", later.outer_at_the_input,
            "Which number goes into the outer function?"),
    Mistake("power rule on an exponential", later.exponential_as_power,
            "That rule is for a fixed exponent. Which is moving here, the base or the exponent?"),

    Mistake("degrees", later.degrees, "Set your calculator to radians."),
    Mistake("log₁₀ for ln", later.common_logarithm, "Use the ln key."),
    Mistake("ReLU not applied", later.relu_skipped, "relu(u) is 0 where u is negative."),
]
# fmt: on


def wrong_answers(problem: Problem, mistakes: Iterable[Mistake]) -> Iterator[Diagnosis]:
    """What each of these mistakes would give."""
    rounding = 1e-13 * abs(problem.right)
    return (
        Diagnosis(mistake.name, where, mistake.hint, value if abs(value) > rounding else 0.0)
        for mistake in mistakes
        for where, value in mistake.answers(problem)
        if isfinite(value)
    )


def matching(
    candidates: Iterable[Diagnosis], answer: float, tolerance: float = TOLERANCE
) -> list[Diagnosis]:
    """For each mistake that gives this answer, its first way of doing so.

    Those that agree in all three digits come before those that are only near.
    """
    found: dict[str, Diagnosis] = {}
    near = [candidate for candidate in candidates if agrees(answer, candidate.value, tolerance)]
    for candidate in sorted(near, key=lambda c: f"{c.value:.3g}" != f"{answer:.3g}"):
        found.setdefault(candidate.name, candidate)
    return list(found.values())


class Diagnoses(list[Diagnosis]):
    """The mistakes that fit, likeliest first. If there are none, `correct` says why."""

    correct = False

    def __repr__(self) -> str:
        if self.correct:
            return "This answer is right."
        return "\n".join(map(repr, self)) or "This answer is wrong, but by no common mistake."


def diagnose(
    f: Value, x: Value | str, answer: float | str, *, lr: float | None = None
) -> Diagnoses:
    """The mistakes that would give `answer` for ∂f/∂x.

    Give the learning rate `lr` to look also for a weight that was updated too early.

    >>> x = Value(1.0, label="x")
    >>> [mistake.name for mistake in diagnose((5 - 3 * x) ** 2, x, 4)]
    ['inner derivative forgotten']
    >>> diagnose((5 - 3 * x) ** 2, x, -12)
    This answer is right.
    """
    problem, found = Problem(f, find(f, x), lr), Diagnoses()
    numbers = readings(answer, {name: node.data for node, name in problem.names.items()})
    found.correct = any(agrees(number, problem.right) for number in numbers)
    if not found.correct:
        found += matching(wrong_answers(problem, MISTAKES), numbers[0])
    return found
