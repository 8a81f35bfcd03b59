"""Mistakes in the chain rule and in the rules of calculus.

Each gives every answer that it could lead to in a `Problem`. Those that steer the draw are listed
in `draws/fairness.py`, and their numbers must never change.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from functools import reduce
from itertools import groupby
from math import copysign, e, prod

from autograd import ops
from autograd.derivatives import gradients_of
from autograd.exercises.mistakes.problem import Answers, Problem, changed
from autograd.graph import rerun
from autograd.support.language import tr_later, tr_lazy
from autograd.value import Value, data_of, topological_order

MOST_PATHS = 64
_LINEAR = (ops.add, ops.sub, ops.neg, ops.identity, ops.total, ops.dot, ops.mul)

# ---- The chain rule


def compositions(p: Problem) -> Iterator[tuple[Value, int, float, float]]:
    """Each function of a function of x: the node, the edge, and the outer and inner derivatives."""
    for node in () if p.has_softmax else p.nodes:
        for i, inner in enumerate(node.parents):
            linear = node.op in _LINEAR or (node.op is ops.div and inner is node.operands[0])
            if not linear and inner in p.tangents and inner is not p.x:
                yield node, i, p.local(node, i), p.tangents[inner]


def inner_functions(p: Problem) -> list[Value]:
    """What goes into another function, and in a formula also each quantity that has a name."""
    inner = [node.parents[i] for node, i, _, _ in compositions(p)]
    named = [n for n in p.nodes[:-1] if n.label and not (p.is_network or p.has_softmax)]
    return list(dict.fromkeys(named + inner))


def inner_forgotten(p: Problem) -> Answers:
    faults = ((p.mention(n), n, [(p.x, 1.0)]) for n in inner_functions(p))
    return p.under(faults, tr_later("The derivative of {place} was left out."))


def inner_sign_lost(p: Problem) -> Answers:
    falling = (n for n in inner_functions(p) if p.tangents[n] < 0)
    faults = ((p.mention(n), n, [(p.x, -p.tangents[n])]) for n in falling)
    return p.under(faults, tr_later("The derivative of {place} lost its minus sign."))


def sign_lost(p: Problem) -> Answers:
    if not (p.is_network or p.has_softmax):  # where each sign has a mistake of its own
        yield tr_lazy("The size is right, but not the sign."), -p.right


def coefficient_lost(p: Problem) -> Answers:
    scaled = (
        n
        for n in p.nodes
        if len(n.parents) == 1 and not (p.is_network or p.has_softmax)
        if n.op is ops.mul or (n.op is ops.div and n.parents[0] is n.operands[0])
    )
    faults = ((p.mention(n), n, changed(n, 0, copysign(1, n.local_grads[0]))) for n in scaled)
    return p.under(faults, tr_later("In {place}, the constant factor was left out."))


def factors_added(p: Problem) -> Answers:
    faults = (
        (p.mention(n), n, changed(n, i, outer + inner, p.x))
        for n, i, outer, inner in compositions(p)
    )
    yield from p.under(faults, tr_later("In {place}, the outer and inner derivatives were added."))
    paths = p.paths(p.named_edges, MOST_PATHS + 1)
    if len(paths) <= MOST_PATHS and any(len(path.factors) > 1 for path in paths):
        yield (
            tr_lazy("The local derivatives along each path were added."),
            sum(sum(path.factors) for path in paths),
        )


def local_alone(p: Problem) -> Answers:
    next_named = [n for n in p.nodes[:-1] if any(x is p.x for x, _ in p.named_edges(n))]
    for node in dict.fromkeys(next_named + inner_functions(p)):
        sentence = tr_later("This is the derivative of {name} alone, not of {result}.")
        yield tr_lazy(sentence, name=p.name(node), result=p.mention(p.f)), p.tangents[node]


def power_rule(p: Problem) -> Answers:
    powers = [(n, data_of(n.operands[1])) for n in p.nodes if n.op is ops.power]
    kept = ((p.mention(n), n, changed(n, 0, k * n.data)) for n, k in powers)
    yield from p.under(kept, tr_later("In {place}, the exponent was not lowered by one."))
    left = ((p.mention(n), n, changed(n, 0, n.local_grads[0] / k)) for n, k in powers if k)
    yield from p.under(left, tr_later("In {place}, the exponent was not brought down as a factor."))


def _divisions(p: Problem) -> list[tuple[Value, int]]:
    """Each quotient whose denominator depends on x, with the edge to it."""
    quotients = (n for n in p.nodes if n.op is ops.div and not p.has_softmax)
    return [(n, len(n.parents) - 1) for n in quotients if n.operands[1] in p.tangents]


def rule_sign_lost(p: Problem) -> Answers:
    edges = _divisions(p) + [(n, 0) for n in p.nodes if n.op is ops.cos]
    faults = ((p.mention(n), n, changed(n, i, -n.local_grads[i])) for n, i in edges)
    return p.under(faults, tr_later("In {place}, the rule's own minus sign was lost."))


def denominator_not_squared(p: Problem) -> Answers:
    faults = ((p.mention(n), n, changed(n, i, -n.data)) for n, i in _divisions(p))
    return p.under(faults, tr_later("In {place}, the denominator was not squared."))


# ---- Products, quotients, roots and exponentials


def _both_vary(p: Problem, op: ops.Op) -> Iterator[tuple[Value, Value, Value]]:
    """Each product or quotient of two different functions of x, and those two."""
    for node in () if p.has_softmax else p.nodes:
        if node.op is op and len(p.tangents.keys() & set(node.parents)) == 2:
            yield node, node.parents[0], node.parents[1]


def quotient_rule(p: Problem) -> Answers:
    def scaled(factor: Callable[[float], float], sentence: str) -> Answers:
        faults = (
            (p.mention(n), n, [(p.x, factor(b.data) * p.tangents[n])])
            for n, _, b in _both_vary(p, ops.div)
        )
        return p.under(faults, sentence)

    yield from scaled(
        lambda b: -1.0, tr_later("In {place}, the two terms of the numerator changed places.")
    )
    yield from scaled(lambda b: b, tr_later("In {place}, the denominator was not squared."))


def derivatives_multiplied(p: Problem) -> Answers:
    products = (
        (p.mention(n), n, [(p.x, p.tangents[a] * p.tangents[b])])
        for n, a, b in _both_vary(p, ops.mul)
    )
    return p.under(products, tr_later("In {place}, (gh)′ was taken for g′h′."))


def derivatives_divided(p: Problem) -> Answers:
    quotients = (
        (p.mention(n), n, [(p.x, p.tangents[a] / p.tangents[b])])
        for n, a, b in _both_vary(p, ops.div)
        if p.tangents[b]
    )
    return p.under(quotients, tr_later("In {place}, (g/h)′ was taken for g′/h′."))


def half_lost(p: Problem) -> Answers:
    roots = (n for n in p.nodes if n.op is ops.sqrt)
    faults = ((p.mention(n), n, changed(n, 0, 2 * n.local_grads[0])) for n in roots)
    return p.under(faults, tr_later("In {place}, the root's factor ½ was lost."))


def exponential_as_power(p: Problem) -> Answers:
    def lowered(node: Value) -> float:
        base = e if node.op is ops.exp else data_of(node.operands[0])
        return node.parents[0].data * node.data / base if base else 0.0

    exponentials = (n for n in p.nodes if n.op in (ops.exp, ops.exponential) and not p.has_softmax)
    faults = ((p.mention(n), n, changed(n, 0, lowered(n))) for n in exponentials)
    return p.under(
        faults, tr_later("In {place}, the exponent was brought down and lowered by one.")
    )


def outer_at_the_input(p: Problem) -> Answers:
    for inner in () if p.is_network or p.has_softmax else dict.fromkeys([p.x, *inner_functions(p)]):
        leaves = [n for n in topological_order(inner) if not n.parents]
        if p.x.parents and len(leaves) > 1:
            continue  # nobody takes a function of several letters for one of them
        for x in leaves if p.x.parents else [p.x]:
            with suppress(ArithmeticError):  # the outer function may have no value there
                copies = rerun(p.f, {inner: x.data})
                slope = gradients_of(copies[p.f])[copies[p.x]] if inner in copies else p.right
                sentence = tr_later("The outer derivative was taken at {x}, not {inner}.")
                yield tr_lazy(sentence, x=p.mention(x), inner=p.mention(inner)), slope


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
    return [p.gradients[node] * p.local(node, i) for node, i in edges]


def path_omitted(p: Problem) -> Answers:
    for edges in [p.named_edges] if p.has_softmax else [p.named_edges, p.edges]:
        paths = p.paths(edges, MOST_PATHS)
        for path in paths if len(paths) > 1 else ():
            stops = [
                n for n in path.nodes if n in p.names or len(n.parents) > 1 or n is path.nodes[1]
            ]
            names: list[Hashable] = [name for name, _ in groupby(map(p.name, stops))]
            route = reduce(lambda a, b: tr_lazy("{first} → {next}", first=a, next=b), names)
            yield tr_lazy("The path {path} was left out.", path=route), p.right - path.product


def overwritten(p: Problem) -> Answers:
    for fork, edges in _forks(p):
        parts = _contributions(p, edges)
        first = tr_later("At {place}, only the contribution of its first use was kept.")
        last = tr_later("At {place}, only the contribution of its last use was kept.")
        for sentence, kept in ((first, parts[0]), (last, parts[-1])):
            yield tr_lazy(sentence, place=p.mention(fork)), _with_gradient(p, fork, kept)


def paths_multiplied(p: Problem) -> Answers:
    for fork, edges in _forks(p):
        sentence = tr_lazy(
            "At {place}, the contributions were multiplied together.", place=p.mention(fork)
        )
        yield sentence, _with_gradient(p, fork, prod(_contributions(p, edges)))
    paths = p.paths(p.named_edges, MOST_PATHS + 1)
    if 1 < len(paths) <= MOST_PATHS:
        yield (
            tr_lazy("The paths from {x} were multiplied together.", x=p.mention(p.x)),
            prod(path.product for path in paths),
        )


def square_counted_once(p: Problem) -> Answers:
    squares = (n for n in p.nodes if n.op is ops.mul and n.operands[0] is n.operands[1])
    faults = ((p.mention(n), n, changed(n, 1, 0.0)) for n in squares)
    return p.under(
        faults, tr_later("In {place}, only one of the two equal factors was differentiated.")
    )
