"""Faulty chain rules. Each gives every answer that it could lead to in a `Problem`.

These steer the draw, so a change to any number here would change sheets that are already printed.
New rules go in `faulty_rules.py`.
"""

from collections import defaultdict
from collections.abc import Iterator
from math import prod

from autograd import ops
from autograd.derivatives import numeric_edges
from autograd.exercises.problem import Answers, Problem, changed
from autograd.support.notation import pretty
from autograd.value import Value, data_of

MOST_PATHS = 64
_LINEAR = (ops.add, ops.sub, ops.neg, ops.identity, ops.total, ops.dot, ops.mul)

# ---- The chain rule


def compositions(p: Problem) -> Iterator[tuple[Value, int, float, float]]:
    """Each function of a function of x: the node, the edge, and the outer and inner derivatives."""
    for node in () if p.has_softmax else p.nodes:
        for i, (inner, outer) in enumerate(numeric_edges(node)):
            linear = node.op in _LINEAR or (node.op is ops.div and inner is node.operands[0])
            if not linear and inner in p.tangents and inner is not p.x:
                yield node, i, outer, p.tangents[inner]


def inner_functions(p: Problem) -> list[Value]:
    """What goes into another function, and in a formula also each quantity that has a name."""
    inner = [node.parents[i] for node, i, _, _ in compositions(p)]
    named = [n for n in p.nodes[:-1] if n.label and not (p.is_network or p.has_softmax)]
    return list(dict.fromkeys(named + inner))


def inner_forgotten(p: Problem) -> Answers:
    faults = ((p.call(n), n, [(p.x, 1.0)]) for n in inner_functions(p))
    return p.under(faults, "The derivative of {} was left out.")


def inner_sign_lost(p: Problem) -> Answers:
    falling = (n for n in inner_functions(p) if p.tangents[n] < 0)
    faults = ((p.call(n), n, [(p.x, -p.tangents[n])]) for n in falling)
    return p.under(faults, "The derivative of {} lost its minus sign.")


def factors_added(p: Problem) -> Answers:
    faults = (
        (p.call(n), n, changed(n, i, outer + inner, p.x)) for n, i, outer, inner in compositions(p)
    )
    yield from p.under(faults, "In {}, the outer and inner derivatives were added.")
    paths = p.ways(p.named_edges, MOST_PATHS + 1)
    if len(paths) <= MOST_PATHS and any(len(path.factors) > 1 for path in paths):
        yield (
            "The local derivatives along each path were added.",
            sum(sum(path.factors) for path in paths),
        )


def local_alone(p: Problem) -> Answers:
    next_named = [n for n in p.nodes[:-1] if any(x is p.x for x, _ in p.named_edges(n))]
    for node in dict.fromkeys(next_named + inner_functions(p)):
        name = pretty(node.label) or p.call(node)
        yield f"This is the derivative of {name} alone, not of {p.call(p.f)}.", p.tangents[node]


def power_rule(p: Problem) -> Answers:
    powers = [(n, n.parents[0].data, data_of(n.operands[1])) for n in p.nodes if n.op is ops.power]
    kept = ((p.call(n), n, changed(n, 0, k * n.data)) for n, _, k in powers)
    yield from p.under(kept, "In {}, the exponent was not lowered by one.")
    left = ((p.call(n), n, changed(n, 0, n.local_grads[0] / k)) for n, _, k in powers if k)
    yield from p.under(left, "In {}, the exponent was not brought down as a factor.")


def _divisions(p: Problem) -> list[tuple[Value, int]]:
    """Each quotient whose denominator depends on x, with the edge to it."""
    quotients = (n for n in p.nodes if n.op is ops.div and not p.has_softmax)
    return [(n, len(n.parents) - 1) for n in quotients if n.operands[1] in p.tangents]


def rule_sign_lost(p: Problem) -> Answers:
    edges = _divisions(p) + [(n, 0) for n in p.nodes if n.op is ops.cos]
    faults = ((p.call(n), n, changed(n, i, -n.local_grads[i])) for n, i in edges)
    return p.under(faults, "In {}, the rule's own minus sign was lost.")


def denominator_not_squared(p: Problem) -> Answers:
    faults = ((p.call(n), n, changed(n, i, -n.data)) for n, i in _divisions(p))
    return p.under(faults, "In {}, the denominator was not squared.")


# ---- Several paths


def _forks(p: Problem) -> Iterator[tuple[Value, list[tuple[Value, int]]]]:
    """Each quantity that is used more than once, with the edges that lead back to it."""
    uses = defaultdict[Value, list[tuple[Value, int]]](list)
    for node in p.nodes:
        for i, parent in enumerate(node.parents):
            if parent in p.tangents:
                uses[parent].append((node, i))
    return ((fork, edges) for fork, edges in uses.items() if len(edges) > 1 and not p.has_softmax)


def _with_gradient(p: Problem, node: Value, gradient: float) -> float:
    """The answer if the backward pass had given this node another gradient."""
    return gradient if node is p.x else p.right + (gradient - p.gradients[node]) * p.tangents[node]


def _contributions(p: Problem, edges: list[tuple[Value, int]]) -> list[float]:
    return [p.gradients[node] * node.local_grads[i] for node, i in edges]


def path_omitted(p: Problem) -> Answers:
    for edges in [p.named_edges] if p.has_softmax else [p.named_edges, numeric_edges]:
        paths = p.ways(edges, MOST_PATHS)
        for path in paths if len(paths) > 1 else ():
            stops = [
                n for n in path.nodes if n in p.names or len(n.parents) > 1 or n is path.nodes[1]
            ]
            route = " → ".join(pretty(n.label) or p.call(n) for n in stops)
            yield f"The path {route} was left out.", p.right - path.product


def overwritten(p: Problem) -> Answers:
    for fork, edges in _forks(p):
        parts = _contributions(p, edges)
        for i, which in ((0, "first"), (-1, "last")):
            sentence = f"At {p.call(fork)}, only the contribution of its {which} use was kept."
            yield sentence, _with_gradient(p, fork, parts[i])


def paths_multiplied(p: Problem) -> Answers:
    for fork, edges in _forks(p):
        sentence = f"At {p.call(fork)}, the contributions were multiplied together."
        yield sentence, _with_gradient(p, fork, prod(_contributions(p, edges)))
    paths = p.ways(p.named_edges, MOST_PATHS + 1)
    if 1 < len(paths) <= MOST_PATHS:
        yield (
            f"The paths from {p.call(p.x)} were multiplied together.",
            prod(path.product for path in paths),
        )


def square_counted_once(p: Problem) -> Answers:
    squares = (n for n in p.nodes if n.op is ops.mul and n.operands[0] is n.operands[1])
    faults = ((p.call(n), n, changed(n, 1, 0.0)) for n in squares)
    return p.under(faults, "In {}, only one of the two equal factors was differentiated.")
