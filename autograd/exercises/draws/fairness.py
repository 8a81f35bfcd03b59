"""Numbers are redrawn until no mistake can pass for the answer, or for another mistake.

Teachers mark by kind and seed, so what this file accepts must never change. That is why it has a
list of mistakes of its own, and reads only names from the table that marking uses.
"""

from collections.abc import Container, Hashable, Iterable, Iterator
from math import isclose

from autograd.derivatives import gradients_of, sweep
from autograd.exercises.draws.draft import Draft, leaves
from autograd.exercises.draws.old_sheets import with_tan_as_a_quotient
from autograd.exercises.mistakes import chain_rule as chain
from autograd.exercises.mistakes import networks as network
from autograd.exercises.mistakes.table import MISTAKES, Rule
from autograd.exercises.questions import Question, gradient_name
from autograd.graph import rerun
from autograd.support.language import translated
from autograd.value import Value, topological_order

APART = 0.02  # answers this far apart stay apart when rounded to three digits
SMALLEST, LARGEST = 1e-3, 1e4  # what suits a pocket calculator
MOST_CANCELLED = 3  # how many times its own size a gradient's terms may come to

# fmt: off
_CHAIN_RULE = (chain.inner_forgotten, chain.inner_sign_lost, chain.factors_added, chain.local_alone,
               chain.power_rule, chain.rule_sign_lost, chain.denominator_not_squared)
_OTHERS = (chain.path_omitted, chain.overwritten, chain.paths_multiplied, chain.square_counted_once,
           network.slope_omitted, network.slope_from_level, network.slope_at_output,
           network.input_omitted, network.weight_omitted, network.transpose_missing,
           network.updated_too_early, network.error_sign, network.factor_two, network.sum_for_mean,
           network.softmax_diagonal, network.ascent)
# Most draws fail on one of these, so each of their answers is judged as soon as it is known.
_FIRST = (chain.inner_forgotten, chain.factors_added, network.slope_omitted,
          network.slope_at_output, network.slope_from_level)
# fmt: on
STEERING = _CHAIN_RULE + _OTHERS
_LATER = [rule for rule in STEERING if rule not in _FIRST]
# In a network the chain rule's slips only say less exactly what the network's own ones say.
_VAGUE_IN_A_NETWORK = {rule.__name__ for rule in _CHAIN_RULE}

_Key = tuple[str, Hashable]  # a mistake's rule, and where it was made
_RIGHT = ("", "")


def is_fair(draft: Draft, strict: bool, moving: Container[str] | None = None) -> bool:
    """Unless `strict`, only the right answer has to stand apart.

    Two answers may agree only if they still do when the inputs move: those in `moving`, or all.
    """
    f = with_tan_as_a_quotient(draft.f)
    questions, graph = draft.questions if f is draft.f else draft.ask(f), topological_order(f)
    if strict and not all(_is_handy(q, draft) for q in questions):
        return False
    vague = _VAGUE_IN_A_NETWORK if any(node.role == "parameter" for node in graph) else set()

    def matters(a: _Key, b: _Key) -> bool:
        return _RIGHT in (a, b) or (strict and a[0] != b[0] and vague.isdisjoint((a[0], b[0])))

    clashes: list[list[tuple[_Key, _Key]]] = [[] for _ in questions]
    for i in _hardest_first(questions, graph):
        answers: dict[_Key, float] = {_RIGHT: questions[i].value}
        for a, x in questions[i].steering(_FIRST):
            if any(_nearly(x, y) and matters(a, b) for b, y in answers.items()):
                return False
            answers[a] = x
        answers.update(questions[i].steering(_LATER))
        clashes[i] = [pair for pair in _close_pairs(answers) if matters(*pair)]
        if any(_nearly(answers[a], answers[b]) for a, b in clashes[i]):
            return False
    return not any(_by_chance(draft, f, clashes, moving))


def hidden_mistakes(draft: Draft) -> dict[Question, list[str]]:
    """The mistakes that give the right answer, or nearly, at these numbers but not at others."""
    clashes = [[p for p in _close_pairs(_answers(q)) if _RIGHT in p] for q in draft.questions]
    names = {getattr(mistake.answers, "__name__", ""): mistake.name for mistake in MISTAKES}
    hidden: dict[Question, dict[str, None]] = {}
    for i, pair in _by_chance(draft, draft.f, clashes, None):
        own = {translated(names[rule]): None for rule, _ in pair if rule and rule in names}
        hidden.setdefault(draft.questions[i], {}).update(own)
    return {question: list(own) for question, own in hidden.items()}


def _hardest_first(questions: list[Question], graph: list[Value]) -> list[int]:
    """The order changes no verdict. The input that is used most is the likeliest to give a No."""
    paths = sweep(graph, lambda node: [(x, 1.0) for x in node.parents])
    by_name = {gradient_name(graph[-1].label, x.label): n for x, n in paths.items() if x.label}
    return sorted(range(len(questions)), key=lambda i: (-by_name.get(questions[i].name, 0), -i))


def _by_chance(
    draft: Draft, f: Value, clashes: list[list[tuple[_Key, _Key]]], moving: Container[str] | None
) -> Iterator[tuple[int, tuple[_Key, _Key]]]:
    """Answers that still agree at other numbers are the same thing. These are the others."""
    moves = {
        node: node.data * (1 + 0.011 * (i + 1) ** 0.5) + 0.003
        for i, node in enumerate(leaves(f))
        if moving is None or node.label in moving
    }
    moved = rerun(f, moves)[f]
    gradients_of(moved)  # a draw at the edge of where the derivative exists is refused here
    for i, (found, twin) in enumerate(zip(clashes, draft.ask(moved), strict=True)):
        names = {rule for pair in found for rule, _ in pair}
        there = (
            _answers(twin, [rule for rule in STEERING if rule.__name__ in names]) if found else {}
        )
        for a, b in found:
            if not isclose(there.get(a, 0), there.get(b, 0), rel_tol=1e-9, abs_tol=1e-14):
                yield i, (a, b)


def _is_handy(question: Question, draft: Draft) -> bool:
    if draft.has_dead_units and question.value == question.size == 0:
        return True
    value = abs(question.value)
    return SMALLEST <= value <= LARGEST and question.size <= MOST_CANCELLED * value


def _answers(question: Question, rules: Iterable[Rule] = STEERING) -> dict[_Key, float]:
    return {_RIGHT: question.value, **dict(question.steering(rules))}


def _nearly(x: float, y: float) -> bool:
    """Whether two answers are too close to tell apart, and yet not the same."""
    return isclose(x, y, rel_tol=APART, abs_tol=1e-14) and not isclose(x, y, rel_tol=1e-9)


def _close_pairs(answers: dict[_Key, float]) -> Iterator[tuple[_Key, _Key]]:
    rising = sorted(answers, key=answers.__getitem__)
    for i, a in enumerate(rising):
        for b in rising[i + 1 :]:
            if not isclose(answers[a], answers[b], rel_tol=APART, abs_tol=1e-14):
                break
            yield a, b
