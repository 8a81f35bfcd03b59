"""The table of mistakes, and `diagnose`, which looks a wrong answer up in it."""

from collections.abc import Callable, Iterable, Iterator
from itertools import starmap
from math import isclose, isfinite
from typing import NamedTuple

from autograd.exercises.marking.answers import TOLERANCE, agrees, readings
from autograd.exercises.mistakes import calculator
from autograd.exercises.mistakes import chain_rule as chain
from autograd.exercises.mistakes import networks as network
from autograd.exercises.mistakes.problem import Problem
from autograd.graph import find
from autograd.support.language import Phrase, tr, tr_later, translated
from autograd.support.notation import rounded
from autograd.value import Value

MOST_OPERATIONS_FOR_PAIRS = 24  # from x to f: the time grows as their cube

Rule = Callable[[Problem], Iterable[tuple[Phrase | str, float]]]


class Mistake(NamedTuple):
    """`answers(problem)` gives a (sentence, number) for each way of making this mistake.

    Rows with one `id` are one mistake. A teacher's own needs none: its name then serves.
    """

    name: str
    answers: Rule
    hint: str
    id: str = ""

    def diagnosis(self, where: Phrase | str, value: float) -> "Diagnosis":
        name, hint = translated(self.name), translated(self.hint)
        return Diagnosis(name, str(where), hint, value, self.id or self.name)


class Diagnosis(NamedTuple):
    """A mistake at one place, in the current language. Only `id` is the same in all."""

    name: str
    where: str
    hint: str
    value: float
    id: str

    def __repr__(self) -> str:
        return tr("{name}: {where} {hint}", name=self.name, where=self.where, hint=self.hint)


# Where several mistakes give one number, the one that stands first here is named first. A teacher
# may append to this list; `diagnose` and every exercise then know the new mistake.
# fmt: off
MISTAKES = [
    Mistake(tr_later("dead ReLU let through"), network.dead_unit_passes,
            tr_later("Does the output move at all when a negative level moves a little?"),
            "dead_unit_passes"),
    Mistake(tr_later("sign of y − ŷ"), network.error_sign,
            tr_later("Would a slightly larger ŷ raise the loss or lower it?"), "error_sign"),
    Mistake(tr_later("sign of y − ŷ"), network.target_minus_probability,
            tr_later("Would a larger score for the true class raise the loss or lower it?"),
            "error_sign"),
    Mistake(tr_later("−1 forgotten"), network.minus_one_forgotten,
            tr_later("What is y for the true class?"), "minus_one_forgotten"),
    Mistake(tr_later("−1 for every class"), network.minus_one_everywhere,
            tr_later("What is y for the other classes?"), "minus_one_everywhere"),
    Mistake(tr_later("only the diagonal of softmax"), network.softmax_diagonal,
            tr_later("The probabilities must still add up to 1."), "softmax_diagonal"),
    Mistake(tr_later("σ′ omitted"), network.slope_omitted,
            tr_later("What lies between the activation level and the output?"), "slope_omitted"),
    Mistake(tr_later("σ′ taken as u(1 − u)"), network.slope_from_level,
            tr_later("Which quantity is that short formula written in?"), "slope_from_level"),
    Mistake(tr_later("σ′ evaluated at h"), network.slope_at_output,
            tr_later("At which number was the activation applied?"), "slope_at_output"),
    Mistake(tr_later("input omitted"), network.input_omitted,
            tr_later("Would this weight matter if its input were 0?"), "input_omitted"),
    Mistake(tr_later("outgoing weight omitted"), network.weight_omitted,
            tr_later("Would the neuron matter if its outgoing weight were 0?"), "weight_omitted"),
    Mistake(tr_later("factor 2"), network.factor_two,
            tr_later("Look again at whether this loss has a ½."), "factor_two"),
    Mistake(tr_later("sum for mean"), network.mean_not_divided,
            tr_later("Should the gradient double if the batch is repeated twice?"), "sum_for_mean"),
    Mistake(tr_later("transpose missing"), network.transpose_missing,
            tr_later("Which edges leave this quantity, and which arrive at it?"),
            "transpose_missing"),
    Mistake(tr_later("updated weight used too early"), network.updated_too_early,
            tr_later("Which weights produced this loss?"), "updated_too_early"),
    Mistake(tr_later("ascent"), network.step_uphill,
            tr_later("The gradient points uphill."), "ascent"),
    Mistake(tr_later("updated weight used too early"), network.updated_wrongly_too_early,
            tr_later("Which weights produced this loss?"), "updated_too_early"),
    Mistake(tr_later("output for slope"), network.output_for_slope,
            tr_later("How fast does the output change with the level?"), "output_for_slope"),
    Mistake(tr_later("quotient rule slip"), chain.quotient_rule,
            tr_later("Write a/b as a·b⁻¹."), "quotient_rule"),
    Mistake(tr_later("x·x counted once"), chain.square_counted_once,
            tr_later("When the quantity moves, how many factors move?"), "square_counted_once"),
    Mistake(tr_later("(gh)′ taken as g′h′"), chain.derivatives_multiplied,
            tr_later("Try your rule on x·x, whose derivative you know."), "derivatives_multiplied"),
    Mistake(tr_later("path omitted"), chain.path_omitted,
            tr_later("In how many ways does the input reach the result?"), "path_omitted"),
    Mistake(tr_later("overwritten instead of summed"), chain.overwritten,
            tr_later("What becomes of a gradient that has already arrived?"), "overwritten"),
    Mistake(tr_later("paths multiplied"), chain.paths_multiplied,
            tr_later("If one path had no effect, would the others stop counting?"),
            "paths_multiplied"),
    Mistake(tr_later("inner derivative forgotten"), chain.inner_forgotten,
            tr_later("How fast does the inside change?"), "inner_forgotten"),
    Mistake(tr_later("inner sign lost"), chain.inner_sign_lost,
            tr_later("Does the inside rise or fall as the input grows?"), "inner_sign_lost"),
    Mistake(tr_later("rule's sign lost"), chain.rule_sign_lost,
            tr_later("Do 1/x and cos x rise or fall at x = 1?"), "rule_sign_lost"),
    Mistake(tr_later("sign lost"), network.sign_lost,
            tr_later("Does the result rise or fall as this quantity grows?"), "sign_lost"),
    Mistake(tr_later("sign lost"), chain.sign_lost,
            tr_later("Does the result rise or fall as this quantity grows?"), "sign_lost"),
    Mistake(tr_later("quotient rule slip"), chain.denominator_not_squared,
            tr_later("Write a/b as a·b⁻¹."), "quotient_rule"),
    Mistake(tr_later("√'s ½ lost"), chain.half_lost,
            tr_later("Write √x as a power of x."), "half_lost"),
    Mistake(tr_later("power rule slip"), chain.power_rule,
            tr_later("Try your rule on x³ at x = 2, against a small step."), "power_rule"),
    Mistake(tr_later("local derivative given alone"), chain.local_alone,
            tr_later("Follow the change all the way to the result."), "local_alone"),
    Mistake(tr_later("factors added"), chain.factors_added,
            tr_later("If one gear turns twice as fast as a second, and that three times as fast "
                     "as a third, what then?"), "factors_added"),
    Mistake(tr_later("quotient rule slip"), chain.derivatives_divided,
            tr_later("Write a/b as a·b⁻¹."), "quotient_rule"),
    Mistake(tr_later("f′(x) for f′(g)"), chain.outer_at_the_input,
            tr_later("Which number goes into the outer function?"), "outer_at_the_input"),
    Mistake(tr_later("power rule on an exponential"), chain.exponential_as_power,
            tr_later("That rule is for a fixed exponent. Which is moving here, the base or the "
                     "exponent?"), "exponential_as_power"),
    Mistake(tr_later("constant factor lost"), chain.coefficient_lost,
            tr_later("If a function is halved, what becomes of its slope?"), "coefficient_lost"),
    Mistake(tr_later("degrees"), calculator.degrees,
            tr_later("Set your calculator to radians."), "degrees"),
    Mistake(tr_later("log₁₀ for ln"), calculator.common_logarithm,
            tr_later("Use the ln key."), "common_logarithm"),
    Mistake(tr_later("ReLU not applied"), calculator.relu_skipped,
            tr_later("relu(u) is 0 where u is negative."), "relu_skipped"),
]
_VAGUE_IN_A_NETWORK = (chain.inner_forgotten, chain.inner_sign_lost, chain.factors_added,
                       chain.local_alone, chain.power_rule, chain.derivatives_multiplied)
# fmt: on


def outcomes(problem: Problem, rule: Rule) -> Iterator[tuple[Phrase | str, float]]:
    """The finite answers that a rule gives. What only rounding keeps from 0 is 0."""
    rounding = 1e-13 * abs(problem.right)
    return ((where, x if abs(x) > rounding else 0.0) for where, x in rule(problem) if isfinite(x))


def wrong_answers(problem: Problem) -> Iterator[Diagnosis]:
    """What each mistake would give."""
    for mistake in MISTAKES:
        yield from starmap(mistake.diagnosis, outcomes(problem, mistake.answers))


def after_mistake(problem: Problem, mistake: Mistake) -> Iterator[tuple[Diagnosis, Problem]]:
    """Each way of making the mistake in the backward pass, and the problem that it leaves."""
    if len(problem.nodes) > MOST_OPERATIONS_FOR_PAIRS:
        return
    problem.tried.clear()
    found = dict(outcomes(problem, mistake.answers))
    for where, changes in list(problem.tried):
        if where in found and not isclose(found[where], problem.right):
            yield mistake.diagnosis(where, found[where]), problem.after(changes)


def second_mistakes(problem: Problem) -> Iterator[Diagnosis]:
    """What one more mistake would give. In a network, only the network's own are looked for."""
    for mistake in _likely(problem):
        for where, x in outcomes(problem, mistake.answers):
            if not isclose(x, problem.right, abs_tol=1e-14):
                yield mistake.diagnosis(where, x)


def pairs_of_mistakes(problem: Problem) -> Iterator[tuple[Diagnosis, Diagnosis]]:
    """Two mistakes in one answer. The second holds the number that they give together."""
    for mistake in _likely(problem):
        for first, later in after_mistake(problem, mistake):
            yield from ((first, x) for x in second_mistakes(later) if x.id != first.id)


def _likely(problem: Problem) -> Iterator[Mistake]:
    """Not a wrong key, which starts again from the graph and so forgets any earlier mistake."""
    for mistake in MISTAKES:
        is_vague = problem.is_network and mistake.answers in _VAGUE_IN_A_NETWORK
        if not (is_vague or isinstance(mistake.answers, calculator.WrongKey)):
            yield mistake


def matching(
    candidates: Iterable[Diagnosis], answer: float, tolerance: float = TOLERANCE
) -> list[Diagnosis]:
    """For each mistake that gives this answer, its first way of doing so.

    Those that agree in all three digits come before those that are only near.
    """
    found: dict[str, Diagnosis] = {}
    near = [candidate for candidate in candidates if agrees(answer, candidate.value, tolerance)]
    for candidate in sorted(near, key=lambda c: rounded(c.value, 3) != rounded(answer, 3)):
        found.setdefault(candidate.id, candidate)
    return list(found.values())


class Diagnoses(list[Diagnosis]):
    """The mistakes that fit, likeliest first. If there are none, `correct` says why."""

    correct = False

    def __repr__(self) -> str:
        if self.correct:
            return tr("This answer is right.")
        return "\n".join(map(repr, self)) or tr("This answer is wrong, but by no common mistake.")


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
    return diagnosed(Problem(f, find(f, x), lr), answer)


def diagnosed(problem: Problem, answer: float | str) -> Diagnoses:
    found = Diagnoses()
    numbers = readings(answer, {name: node.data for node, name in problem.names.items()})
    found.correct = any(agrees(number, problem.right) for number in numbers)
    if not found.correct:
        found += matching(wrong_answers(problem), numbers[0])
    return found
