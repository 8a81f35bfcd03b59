"""The faulty rules. Each gives every answer that it could lead to in a `Problem`."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice
from math import prod

from autograd import ops
from autograd.derivatives import numeric_edges
from autograd.exercises.problem import Answers, Fault, Problem, changed
from autograd.explain.paths import Paths
from autograd.explain.views import View
from autograd.functions import scores_behind
from autograd.support.notation import pretty
from autograd.value import Value, data_of

MOST_PATHS = 64
_LINEAR = (ops.add, ops.sub, ops.neg, ops.identity, ops.total, ops.dot, ops.mul)
_ACTIVATIONS = (ops.sigmoid, ops.tanh, ops.relu, ops.leaky_relu, ops.softplus)

# ---- The chain rule


def _compositions(p: Problem) -> Iterator[tuple[Value, int, float, float]]:
    """Each function of a function of x: the node, the edge, and the outer and inner derivatives."""
    for node in () if p.has_softmax else p.nodes:
        for i, (inner, outer) in enumerate(numeric_edges(node)):
            linear = node.op in _LINEAR or (node.op is ops.div and inner is node.operands[0])
            if not linear and inner in p.tangents and inner is not p.x:
                yield node, i, outer, p.tangents[inner]


def _inner_functions(p: Problem) -> list[Value]:
    """What goes into another function, and in a formula also each quantity that has a name."""
    inner = [node.parents[i] for node, i, _, _ in _compositions(p)]
    named = [n for n in p.nodes[:-1] if n.label and not (p.is_network or p.has_softmax)]
    return list(dict.fromkeys(named + inner))


def inner_forgotten(p: Problem) -> Answers:
    faults = ((p.call(n), n, [(p.x, 1.0)]) for n in _inner_functions(p))
    return p.under(faults, "The derivative of {} was left out.")


def inner_sign_lost(p: Problem) -> Answers:
    falling = (n for n in _inner_functions(p) if p.tangents[n] < 0)
    faults = ((p.call(n), n, [(p.x, -p.tangents[n])]) for n in falling)
    return p.under(faults, "The derivative of {} lost its minus sign.")


def factors_added(p: Problem) -> Answers:
    faults = (
        (p.call(n), n, changed(n, i, outer + inner, p.x)) for n, i, outer, inner in _compositions(p)
    )
    yield from p.under(faults, "In {}, the outer and inner derivatives were added.")
    paths = Paths(p.x, p.view)
    if 0 < paths.number <= MOST_PATHS and any(len(path.factors) > 1 for path in paths):
        yield (
            "The local derivatives along each path were added.",
            sum(sum(path.factors) for path in paths),
        )


def local_alone(p: Problem) -> Answers:
    next_named = [
        n for n, edges in p.view.edges.items() if n is not p.f and any(x is p.x for x, _ in edges)
    ]
    for node in dict.fromkeys(next_named + _inner_functions(p)):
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
    views = [p.view] if p.has_softmax else [p.view, View(p.f, "operations")]
    for paths in (Paths(p.x, view) for view in views):
        for path in islice(paths, MOST_PATHS if paths.number > 1 else 0):
            stops = [
                n
                for n in path.nodes
                if n in p.view.names or len(n.parents) > 1 or n is path.nodes[1]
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
    paths = Paths(p.x, p.view)
    if 1 < paths.number <= MOST_PATHS:
        yield (
            f"The paths from {p.call(p.x)} were multiplied together.",
            prod(path.product for path in paths),
        )


def square_counted_once(p: Problem) -> Answers:
    squares = (n for n in p.nodes if n.op is ops.mul and n.operands[0] is n.operands[1])
    faults = ((p.call(n), n, changed(n, 1, 0.0)) for n in squares)
    return p.under(faults, "In {}, only one of the two equal factors was differentiated.")


# ---- Networks


def _activation_slopes(p: Problem, slope: Callable[[Value], float | None]) -> Iterator[Fault]:
    for node in p.nodes:
        if node.op in _ACTIVATIONS and (local := slope(node)) is not None:
            yield p.call(node), node, changed(node, 0, local)


def slope_omitted(p: Problem) -> Answers:
    return p.under(
        _activation_slopes(p, lambda _: 1.0), "At {}, the activation's slope was left out."
    )


def slope_from_level(p: Problem) -> Answers:
    def slope(node: Value) -> float | None:
        u = node.parents[0].data
        return {ops.sigmoid: u * (1 - u), ops.tanh: 1 - u * u, None: None}.get(node.op)

    sentence = "At {}, the activation level went into a formula that is meant for the output."
    return p.under(_activation_slopes(p, slope), sentence)


def slope_at_output(p: Problem) -> Answers:
    def slope(node: Value) -> float | None:
        again = node.op(node, *node.operands[1:]) if node.op else None
        return again.local_grads[0] if again is not None else None

    sentence = "At {}, the activation's slope was taken at the neuron's output."
    return p.under(_activation_slopes(p, slope), sentence)


def _weighted_inputs(p: Problem, local: Callable[[Value], float]) -> Iterator[Fault]:
    """Faults that put `local(weight)` on each edge from an input of a weighted sum."""
    for node in p.nodes:
        if node.op in (ops.dot, ops.mul):
            n = len(node.operands) // 2
            pairs = [*zip(node.operands[:n], node.operands[n:], strict=False)]
            pairs += [(x, w) for w, x in pairs]
            new = {
                x: local(w)
                for w, x in pairs
                if isinstance(w, Value) and w.role == "parameter" and x in p.tangents
            }
            if new:
                yield p.call(node), node, [(x, new.get(x, d)) for x, d in numeric_edges(node)]


def input_omitted(p: Problem) -> Answers:
    uses = [
        n
        for n in p.nodes
        if n.op in (ops.dot, ops.mul) and p.x.role == "parameter" and p.x in n.parents
    ]
    faults = ((p.call(p.x), n, changed(n, n.parents.index(p.x), 1.0)) for n in uses)
    return p.under(faults, "The input that {} multiplies was left out.")


def weight_omitted(p: Problem) -> Answers:
    return p.under(
        _weighted_inputs(p, lambda _: 1.0),
        "Going back from {}, the weight on the way was left out.",
    )


def updated_too_early(p: Problem) -> Answers:
    lr = p.lr
    faults = _weighted_inputs(p, lambda w: w.data - lr * p.gradients[w]) if lr else ()
    return p.under(faults, "Going back from {}, the weight had already been updated.")


def transpose_missing(p: Problem) -> Answers:
    view, faults = View(p.f, "layers"), list[Fault]()
    for link in view.links:
        xs, ys = link.source.members, link.target.members
        if 1 < len(xs) == len(ys) < len(link.entries) and link.source.role != "parameter":
            known = {(x, y): local for x, y, local in link.entries}
            for k, y in enumerate(ys):
                swapped = [(x, known.get((xs[k], ys[j]), 0.0)) for j, x in enumerate(xs)]
                others = [edge for edge in view.edges[y] if edge[0] not in xs]
                faults.append(
                    (
                        f"{pretty(link.target.name)} to {pretty(link.source.name)}",
                        y,
                        swapped + others,
                    )
                )
    return p.under(faults, "From {}, rows and columns were swapped.")


# ---- The loss and the update


def _squared_errors(p: Problem, factor: float) -> Iterator[Fault]:
    for node in p.nodes:
        error = node.parents[0]
        if node.op is ops.power and node.operands[1] == 2 and error.op is ops.sub:
            has_target = any(x.role == "target" or x.label == "y" for x in error.parents)
            if has_target or p.is_network:
                yield "the loss", node, changed(node, 0, factor * node.local_grads[0])


def error_sign(p: Problem) -> Answers:
    return p.under(_squared_errors(p, -1), "In {}, the sign of y − ŷ was turned round.")


def factor_two(p: Problem) -> Answers:
    yield from p.under(_squared_errors(p, 0.5), "In {}, the square's factor 2 was dropped.")
    if any(_divisor(node) == 2 and node.parents[0].op is ops.power for node in p.nodes):
        yield from p.under(
            _squared_errors(p, 2), "In {}, the ½ was not set against the square's 2."
        )


def _divisor(node: Value) -> float:
    """n, if the node divides one quantity by the constant n."""
    scales = node.op is ops.mul or (node.op is ops.div and node.parents[0] is node.operands[0])
    return (
        round(1 / node.local_grads[0], 9)
        if scales and len(node.parents) == 1 and node.local_grads[0]
        else 0
    )


def sum_for_mean(p: Problem) -> Answers:
    means = (
        n
        for n in p.nodes
        if (k := _divisor(n)) > 1 and k % 1 == 0 and n.parents[0].op in (ops.add, ops.total)
    )
    faults = ((p.call(n), n, changed(n, 0, 1.0)) for n in means)
    return p.under(
        faults, "In {}, the terms' gradients were summed but not divided by their number."
    )


def softmax_diagonal(p: Problem) -> Answers:
    own = [(n, found[0]) for n in p.nodes if (found := scores_behind(n))]
    faults = (
        ("the softmax", n, [(u, n.data * (1 - n.data))]) for n, u in own if isinstance(u, Value)
    )
    return p.under(faults, "In {}, each probability was taken to depend on its own score alone.")


def ascent(p: Problem) -> Answers:
    if p.x.role == "parameter" or p.lr:
        yield (
            f"The direction for {p.call(p.x)} was turned round, so the loss would go up.",
            -p.right,
        )
