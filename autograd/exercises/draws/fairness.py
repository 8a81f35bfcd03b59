"""Numbers are redrawn until no mistake can pass for the answer, or for another mistake.

Teachers mark by kind and seed, so what this file accepts must never change. That is why it has a
list of mistakes of its own, and does not read the table that marking uses.
"""

from collections.abc import Container, Hashable, Iterator
from math import isclose

from autograd.exercises.draws.draft import Draft, leaves
from autograd.exercises.draws.old_sheets import with_tan_as_a_quotient
from autograd.exercises.mistakes import chain_rule as chain
from autograd.exercises.mistakes import networks as network
from autograd.exercises.questions import Question
from autograd.graph import rerun
from autograd.value import topological_order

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
# fmt: on
STEERING = _CHAIN_RULE + _OTHERS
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
    if strict and not all(_is_handy(question, draft) for question in questions):
        return False
    vague = _VAGUE_IN_A_NETWORK if any(node.role == "parameter" for node in graph) else set()
    clashes: list[list[tuple[_Key, _Key]]] = [[] for _ in questions]
    for question, found in reversed(list(zip(questions, clashes, strict=True))):  # hardest first
        answers = _answers(question)
        for a, b in _close_pairs(answers):
            if _RIGHT in (a, b) or (strict and a[0] != b[0] and vague.isdisjoint((a[0], b[0]))):
                if not isclose(answers[a], answers[b], rel_tol=1e-9):
                    return False
                found.append((a, b))

    # Answers that still agree at other numbers are the same thing, and no redraw will part them.
    moves = {
        node: node.data * (1 + 0.011 * (i + 1) ** 0.5) + 0.003
        for i, node in enumerate(leaves(f))
        if moving is None or node.label in moving
    }
    for found, twin in zip(clashes, draft.ask(rerun(f, moves)[f]), strict=True):
        there = _answers(twin) if found else {}
        for a, b in found:
            if not isclose(there.get(a, 0), there.get(b, 0), rel_tol=1e-9, abs_tol=1e-14):
                return False
    return True


def _is_handy(question: Question, draft: Draft) -> bool:
    if draft.has_dead_units and question.value == question.size == 0:
        return True
    value = abs(question.value)
    return SMALLEST <= value <= LARGEST and question.size <= MOST_CANCELLED * value


def _answers(question: Question) -> dict[_Key, float]:
    return {_RIGHT: question.value, **question.steering(STEERING)}


def _close_pairs(answers: dict[_Key, float]) -> Iterator[tuple[_Key, _Key]]:
    rising = sorted(answers, key=answers.__getitem__)
    for i, a in enumerate(rising):
        for b in rising[i + 1 :]:
            if not isclose(answers[a], answers[b], rel_tol=APART, abs_tol=1e-14):
                break
            yield a, b
