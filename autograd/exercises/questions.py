"""The quantities that an exercise asks for: each with its answer, and the ways to miss it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from autograd import ops
from autograd.derivatives import numeric_edges
from autograd.exercises.mistakes import Diagnosis, wrong_answers
from autograd.exercises.problem import Edges, Problem
from autograd.graph import find, rerun
from autograd.support.notation import pretty
from autograd.value import Value, topological_order

Work = Mapping[str, float]  # a student's earlier answers


@dataclass
class Question:
    name: str
    title: str  # the name with real subscripts
    value: float
    slips: list[Diagnosis] = field(default_factory=list)
    follows: Callable[[Work], list[float]] = lambda work: []  # what sound work would give from them
    size: float = 0.0  # what a gradient would be if none of its terms cancelled


def value_of(f: Value, label: str) -> Question:
    node = find(f, label)
    return Question(
        label, pretty(label), node.data, follows=lambda work: [_redone(node, work)[node].data]
    )


def gradient_of(f: Value, label: str, lr: float | None = None) -> Question:
    x = find(f, label)
    problem = Problem(f, x, lr)

    def follows(work: Work) -> list[float]:
        copies, answers = _redone(f, work), []
        for edges in (numeric_edges, _short_cuts):
            sums = {copies[f]: 1.0}
            for copy in reversed(copies.values()):
                gradient = work.get(f"∂{f.label}/∂{copy.label}", sums.get(copy, 0.0))
                for parent, local in edges(copy):
                    sums[parent] = sums.get(parent, 0.0) + local * gradient
            answers.append(sums.get(copies.get(x, x), 0.0))
        return answers

    title = f"∂{pretty(f.label)}/∂{pretty(label)}"
    name = f"∂{f.label}/∂{label}"
    return Question(name, title, problem.right, wrong_answers(problem), follows, problem.size)


def new_weight(f: Value, label: str, lr: float) -> Question:
    w, gradient = find(f, label).data, gradient_of(f, label, lr)
    return Question(
        f"new {label}",
        f"new {pretty(label)}",
        w - lr * gradient.value,
        [slip._replace(value=w - lr * slip.value) for slip in gradient.slips],
        lambda work: [w - lr * work[gradient.name]] if gradient.name in work else [],
    )


def _redone(root: Value, work: Work) -> dict[Value, Value]:
    """The graph with the student's own values in it."""
    return rerun(
        root, {node: work[node.label] for node in topological_order(root) if node.label in work}
    )


def _short_cuts(node: Value) -> Edges:
    """The edges for a student who takes σ′ as h(1 − h) from an h of their own."""
    if node.op is ops.sigmoid:
        return [(node.parents[0], node.data * (1 - node.data))]
    return list(numeric_edges(node))
