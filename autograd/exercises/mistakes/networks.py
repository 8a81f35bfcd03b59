"""Mistakes in networks, losses and updates.

Those that steer the draw are listed in `draws/fairness.py`, and their numbers must never change.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import permutations

from autograd import ops
from autograd.derivatives import numeric_edges
from autograd.exercises.mistakes.problem import Answers, Fault, Problem, changed
from autograd.functions import scores_behind
from autograd.support.language import tr_later, tr_lazy
from autograd.support.notation import pretty, split_index
from autograd.value import Value

_ACTIVATIONS = (ops.sigmoid, ops.tanh, ops.relu, ops.leaky_relu, ops.softplus)

# ---- Networks


def _activation_slopes(p: Problem, slope: Callable[[Value], float | None]) -> Iterator[Fault]:
    for node in p.nodes:
        if node.op in _ACTIVATIONS and (local := slope(node)) is not None:
            yield p.mention(node), node, changed(node, 0, local)


def slope_omitted(p: Problem) -> Answers:
    return p.under(
        _activation_slopes(p, lambda _: 1.0),
        tr_later("At {place}, the activation's slope was left out."),
    )


def slope_from_level(p: Problem) -> Answers:
    def slope(node: Value) -> float | None:
        u = node.parents[0].data
        return {ops.sigmoid: u * (1 - u), ops.tanh: 1 - u * u, None: None}.get(node.op)

    sentence = tr_later(
        "At {place}, the activation level went into a formula that is meant for the output."
    )
    return p.under(_activation_slopes(p, slope), sentence)


def slope_at_output(p: Problem) -> Answers:
    def slope(node: Value) -> float | None:
        again = node.op(node, *node.operands[1:]) if node.op else None
        return again.local_grads[0] if again is not None else None

    sentence = tr_later("At {place}, the activation's slope was taken at the neuron's output.")
    return p.under(_activation_slopes(p, slope), sentence)


def _weighted_inputs(p: Problem, local: Callable[[Value], float]) -> Iterator[Fault]:
    """Faults that put `local(weight)` on each edge from an input of a weighted sum."""
    for node in p.nodes:
        if node.op in (ops.dot, ops.mul):
            weights, inputs, _ = ops.dot_parts(node.operands)
            pairs = [*zip(weights, inputs, strict=True)]
            pairs += [(x, w) for w, x in pairs]
            new = {
                x: local(w)
                for w, x in pairs
                if isinstance(w, Value) and w.role == "parameter" and x in p.tangents
            }
            if new:
                yield p.mention(node), node, [(x, new.get(x, d)) for x, d in numeric_edges(node)]


def input_omitted(p: Problem) -> Answers:
    uses = [
        n
        for n in p.nodes
        if n.op in (ops.dot, ops.mul) and p.x.role == "parameter" and p.x in n.parents
    ]
    faults = ((p.mention(p.x), n, changed(n, n.parents.index(p.x), 1.0)) for n in uses)
    return p.under(faults, tr_later("The input that {place} multiplies was left out."))


def weight_omitted(p: Problem) -> Answers:
    return p.under(
        _weighted_inputs(p, lambda _: 1.0),
        tr_later("Going back from {place}, the weight on the path was left out."),
    )


def _updated_at(p: Problem, lr: float) -> Answers:
    return p.under(
        _weighted_inputs(p, lambda w: w.data - lr * p.gradients[w]),
        tr_later("Going back from {place}, the weight had already been updated."),
    )


def updated_too_early(p: Problem) -> Answers:
    return _updated_at(p, p.lr) if p.lr else iter(())


def updated_wrongly_too_early(p: Problem) -> Answers:
    """By someone who also steps uphill, or leaves the rate out."""
    for lr in (-p.lr, 1.0) if p.lr else ():
        yield from _updated_at(p, lr)


def _square_layers(p: Problem) -> Iterator[tuple[str, list[Value], list[Value]]]:
    """Each vector that is computed from another of its own length, with that other."""
    vectors = defaultdict[str, list[Value]](list)
    for node, label in p.names.items():
        if split_index(label)[1] and node.role != "parameter" and node is not p.f:
            vectors[split_index(label)[0]].append(node)
    for (source, xs), (target, ys) in permutations(vectors.items(), 2):
        if 1 < len(xs) == len(ys) and ys[0].parents:
            yield f"{pretty(target)} → {pretty(source)}", xs, ys


def transpose_missing(p: Problem) -> Answers:
    faults: list[Fault] = []
    for place, xs, ys in _square_layers(p):
        edges = {y: p.named_edges(y) for y in ys}
        known = {(x, y): local for y in ys for x, local in edges[y] if x in xs}
        for k, y in enumerate(ys if len(known) > len(ys) else ()):
            swapped = [(x, known.get((xs[k], ys[j]), 0.0)) for j, x in enumerate(xs)]
            faults.append((place, y, swapped + [edge for edge in edges[y] if edge[0] not in xs]))
    return p.under(faults, tr_later("Going back along {place}, rows and columns were swapped."))


def dead_unit_passes(p: Problem) -> Answers:
    dead = (n for n in p.nodes if n.op is ops.relu and not n.data)
    faults = ((p.mention(n), n, changed(n, 0, 1.0)) for n in dead)
    return p.under(
        faults, tr_later("At {place}, a gradient passed through a unit whose level is negative.")
    )


def output_for_slope(p: Problem) -> Answers:
    activations = (n for n in p.nodes if n.op in (ops.relu, ops.sigmoid, ops.tanh))
    faults = ((p.mention(n), n, changed(n, 0, n.data)) for n in activations)
    return p.under(
        faults, tr_later("At {place}, the activation's output was used in place of its slope.")
    )


# ---- The loss and the update


def _squared_errors(p: Problem, factor: float) -> Iterator[Fault]:
    for node in p.nodes:
        error = node.parents[0]
        if node.op is ops.power and node.operands[1] == 2 and error.op is ops.sub:
            has_target = any(x.role == "target" or x.label == "y" for x in error.parents)
            if has_target or p.is_network:
                yield "", node, changed(node, 0, factor * node.local_grads[0])


def error_sign(p: Problem) -> Answers:
    return p.under(
        _squared_errors(p, -1), tr_later("In the loss, the sign of y − ŷ was turned round.")
    )


def factor_two(p: Problem) -> Answers:
    yield from p.under(
        _squared_errors(p, 0.5), tr_later("In the loss, the square's factor 2 was dropped.")
    )
    if any(_divisor(node) == 2 and node.parents[0].op is ops.power for node in p.nodes):
        yield from p.under(
            _squared_errors(p, 2),
            tr_later("In the loss, the ½ was not set against the square's 2."),
        )


def _divisor(node: Value) -> float:
    """n, if the node divides one quantity by the constant n."""
    scales = node.op is ops.mul or (node.op is ops.div and node.parents[0] is node.operands[0])
    return (
        round(1 / node.local_grads[0], 9)
        if scales and len(node.parents) == 1 and node.local_grads[0]
        else 0
    )


def mean_not_divided(p: Problem) -> Answers:
    """A mean divides by the number of its terms. The ½ before a sum of squares makes none."""

    def is_a_mean(node: Value) -> bool:
        total, k = node.parents[0], _divisor(node)
        is_a_half = node.op is ops.mul and k == 2
        return total.op is ops.add or (len(total.operands) == k and not is_a_half)

    return sum_for_mean(p, is_a_mean)


def sum_for_mean(p: Problem, is_a_mean: Callable[[Value], bool] = lambda _: True) -> Answers:
    means = (
        n
        for n in p.nodes
        if (k := _divisor(n)) > 1 and k % 1 == 0 and n.parents[0].op in (ops.add, ops.total)
        if is_a_mean(n)
    )
    faults = ((p.mention(n), n, changed(n, 0, 1.0)) for n in means)
    return p.under(
        faults,
        tr_later("In {place}, the terms' gradients were summed but not divided by their number."),
    )


def softmax_diagonal(p: Problem) -> Answers:
    own = [(n, found[0]) for n in p.nodes if (found := scores_behind(n))]
    faults = (("", n, [(u, n.data * (1 - n.data))]) for n, u in own if isinstance(u, Value))
    return p.under(
        faults,
        tr_later("In the softmax, each probability was taken to depend on its own score alone."),
    )


def step_uphill(p: Problem) -> Answers:
    return ascent(p) if p.lr else iter(())


def sign_lost(p: Problem) -> Answers:
    """Where neither the loss nor an update has a sign of its own to lose."""
    has_own = p.lr or any(_squared_errors(p, -1)) or any(target_minus_probability(p))
    if (p.is_network or p.has_softmax) and not has_own:
        yield tr_lazy("The size is right, but not the sign."), -p.right


def ascent(p: Problem) -> Answers:
    """It steers the draw of every weight's gradient, even where no step is made."""
    if p.x.role == "parameter" or p.lr:
        yield (
            tr_lazy(
                "The direction for {x} was turned round, so the loss would go up.", x=p.mention(p.x)
            ),
            -p.right,
        )


def _own_probability(p: Problem) -> Iterator[float]:
    """ŷ, if x is one of a softmax's scores and its gradient is ŷ − y."""
    for node in p.nodes:
        if node.op is ops.logsumexp and p.x in node.parents:
            probability = node.local_grads[node.parents.index(p.x)]
            if min(abs(probability - y - p.right) for y in (0, 1)) < 1e-9:
                yield probability


def target_minus_probability(p: Problem) -> Answers:
    return ((tr_lazy("This is y − ŷ, not ŷ − y."), -p.right) for _ in _own_probability(p))


def minus_one_forgotten(p: Problem) -> Answers:
    return ((tr_lazy("This is ŷ alone, for the true class."), ŷ) for ŷ in _own_probability(p))


def minus_one_everywhere(p: Problem) -> Answers:
    return (
        (tr_lazy("This is ŷ − 1, for a class that is not the true one."), ŷ - 1)
        for ŷ in _own_probability(p)
    )
