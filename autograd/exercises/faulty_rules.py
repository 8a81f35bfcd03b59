"""Faulty rules that marking names but the draw ignores. This list is free to grow."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from math import e, log, radians

from autograd import ops
from autograd.derivatives import gradients_of
from autograd.exercises.frozen_chain import inner_functions
from autograd.exercises.problem import Answers, Problem, changed
from autograd.graph import rerun
from autograd.support.primitive import primitive
from autograd.value import Value, data_of, topological_order

# ---- Products, quotients, roots and exponentials


def _both_vary(p: Problem, op: ops.Op) -> Iterator[tuple[Value, Value, Value]]:
    """Each product or quotient of two different functions of x, and those two."""
    for node in () if p.has_softmax else p.nodes:
        if node.op is op and len(p.tangents.keys() & set(node.parents)) == 2:
            yield node, node.parents[0], node.parents[1]


def quotient_rule(p: Problem) -> Answers:
    def scaled(factor: Callable[[float], float], sentence: str) -> Answers:
        faults = (
            (p.call(n), n, [(p.x, factor(b.data) * p.tangents[n])])
            for n, _, b in _both_vary(p, ops.div)
        )
        return p.under(faults, sentence)

    yield from scaled(lambda b: -1.0, "In {}, the two terms of the numerator changed places.")
    yield from scaled(lambda b: b, "In {}, the denominator was not squared.")


def derivatives_multiplied(p: Problem) -> Answers:
    products = (
        (p.call(n), n, [(p.x, p.tangents[a] * p.tangents[b])]) for n, a, b in _both_vary(p, ops.mul)
    )
    return p.under(products, "In {}, (gh)′ was taken for g′h′.")


def derivatives_divided(p: Problem) -> Answers:
    quotients = (
        (p.call(n), n, [(p.x, p.tangents[a] / p.tangents[b])])
        for n, a, b in _both_vary(p, ops.div)
        if p.tangents[b]
    )
    return p.under(quotients, "In {}, (g/h)′ was taken for g′/h′.")


def half_lost(p: Problem) -> Answers:
    roots = (n for n in p.nodes if n.op is ops.sqrt)
    faults = ((p.call(n), n, changed(n, 0, 2 * n.local_grads[0])) for n in roots)
    return p.under(faults, "In {}, the root's factor ½ was lost.")


def exponential_as_power(p: Problem) -> Answers:
    def lowered(node: Value) -> float:
        base = e if node.op is ops.exp else data_of(node.operands[0])
        return node.parents[0].data * node.data / base if base else 0.0

    exponentials = (n for n in p.nodes if n.op in (ops.exp, ops.exponential) and not p.has_softmax)
    faults = ((p.call(n), n, changed(n, 0, lowered(n))) for n in exponentials)
    return p.under(faults, "In {}, the exponent was brought down and lowered by one.")


def outer_at_the_input(p: Problem) -> Answers:
    for inner in () if p.is_network or p.has_softmax else dict.fromkeys([p.x, *inner_functions(p)]):
        leaves = [n for n in topological_order(inner) if not n.parents]
        if p.x.parents and len(leaves) > 1:
            continue  # nobody takes a function of several letters for one of them
        for x in leaves if p.x.parents else [p.x]:
            with suppress(ArithmeticError):  # the outer function may have no value there
                copies = rerun(p.f, {inner: x.data})
                slope = gradients_of(copies[p.f])[copies[p.x]] if inner in copies else p.right
                yield f"The outer derivative was taken at {p.call(x)}, not {p.call(inner)}.", slope


# ---- ReLU and softmax


def dead_unit_passes(p: Problem) -> Answers:
    dead = (n for n in p.nodes if n.op is ops.relu and not n.data)
    faults = ((p.call(n), n, changed(n, 0, 1.0)) for n in dead)
    return p.under(faults, "At {}, a gradient passed through a unit whose level is negative.")


def output_for_slope(p: Problem) -> Answers:
    activations = (n for n in p.nodes if n.op in (ops.relu, ops.sigmoid, ops.tanh))
    faults = ((p.call(n), n, changed(n, 0, n.data)) for n in activations)
    return p.under(faults, "At {}, the activation's output was used in place of its slope.")


def _own_probability(p: Problem) -> Iterator[float]:
    """ŷ, if x is one of a softmax's scores and its gradient is ŷ − y."""
    for node in p.nodes:
        if node.op is ops.logsumexp and p.x in node.parents:
            probability = node.local_grads[node.parents.index(p.x)]
            if min(abs(probability - y - p.right) for y in (0, 1)) < 1e-9:
                yield probability


def target_minus_probability(p: Problem) -> Answers:
    return (("This is y − ŷ, not ŷ − y.", -p.right) for _ in _own_probability(p))


def minus_one_forgotten(p: Problem) -> Answers:
    return (("This is ŷ alone, for the true class.", ŷ) for ŷ in _own_probability(p))


def minus_one_everywhere(p: Problem) -> Answers:
    return (
        ("This is ŷ − 1, for a class that is not the true one.", ŷ - 1) for ŷ in _own_probability(p)
    )


# ---- The wrong key on the calculator, which spoils values as well as derivatives


class WrongKey:
    """The graph worked out with other functions in place of some operations."""

    def __init__(self, sentence: str, *swaps: Mapping[ops.Op, ops.Op]) -> None:
        self.sentence, self.swaps = sentence, swaps

    def __call__(self, p: Problem) -> Answers:
        for copies in self._graphs(p.f):
            with suppress(ArithmeticError, KeyError):
                yield self.sentence, gradients_of(copies[p.f])[copies[p.x]]

    def values(self, node: Value) -> Answers:
        return ((self.sentence, copies[node].data) for copies in self._graphs(node))

    def _graphs(self, root: Value) -> Iterator[dict[Value, Value]]:
        used = {node.op for node in topological_order(root)}
        for swap in self.swaps:
            with suppress(ArithmeticError):
                if not used.isdisjoint(swap):
                    yield _rebuilt(root, swap)


def _rebuilt(root: Value, swap: Mapping[ops.Op, ops.Op]) -> dict[Value, Value]:
    copies: dict[Value, Value] = {}
    for node in topological_order(root):
        operands = (copies[x] if isinstance(x, Value) else x for x in node.operands)
        copies[node] = swap.get(node.op, node.op)(*operands) if node.op else node
    return copies


def _in_degrees(op: ops.Op) -> ops.Op:
    return primitive(op.name, lambda x: op(radians(x)), lambda x, y: op.partials(radians(x), y))


degrees = WrongKey(
    "The angle was taken in degrees.", {op: _in_degrees(op) for op in ops.OF_AN_ANGLE}
)
common_logarithm = WrongKey(
    "The logarithm was taken to base 10.",
    {ops.log: primitive("log", lambda x: ops.log(x) / log(10), lambda x, _: 1 / x)},
    {ops.log: ops.log10},
)
relu_skipped = WrongKey("A negative level was passed on as it is.", {ops.relu: ops.identity})
