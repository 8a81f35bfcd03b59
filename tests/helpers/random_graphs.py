"""Seeded random graphs of every kind that the steps have a way of writing."""

import random

from oracle import SMOOTH

from autograd import Value, dot, ops, softmax, topological_order, vector
from nn import (
    MLP,
    Layer,
    binary_cross_entropy,
    cross_entropy,
    softmax_cross_entropy,
    squared_error,
)

KINKED = [
    lambda m, a, b: m.relu(a),
    lambda m, a, b: m.maximum(a, b),
    lambda m, a, b: m.abs(a - 0.123),
    lambda m, a, b: a * a,
    lambda m, a, b: a * b,
    lambda m, a, b: m.sigmoid(a),
    lambda m, a, b: m.tanh(a),
]
LABELS = [
    "g",
    "h",
    "u",
    "u1",
    "u[1]",
    "u[2]",
    "y",
    "x1",
    "v1",
    "f",
    "a + b",
    "-z",
    "2x",
    "rate",
    "w",
]
ACTIVATIONS = ["sigmoid", "tanh", "relu", "leaky_relu", "softplus", "linear"]


def numbers(rng, n):
    """Often round or equal, since it is coincidences that make a wrong pattern look right."""
    if rng.random() < 0.2:
        return [float(rng.choice([0, 1, 1, 2, -1])) for _ in range(n)]
    return [rng.uniform(-1.5, 1.5) for _ in range(n)]


def scalars(rng):
    nodes = [Value(rng.uniform(-2, 2), f"x{i + 1}") for i in range(rng.randint(1, 3))]
    for _ in range(rng.randint(1, 7)):
        node = rng.choice(SMOOTH + KINKED)(ops, rng.choice(nodes[-2:]), rng.choice(nodes))
        nodes.append(node.named(rng.choice(LABELS)) if rng.random() < 0.5 else node)
    if rng.random() < 0.3:
        nodes[0].role = "parameter"
    return nodes[-1]


def mixed(rng, earlier):
    """Some values made from earlier vectors, in a way that may or may not have a formula."""
    a, b = earlier[-1], rng.choice(earlier)
    n, rule = rng.randint(2, 5), rng.choice(SMOOTH + KINKED)
    match rng.randrange(9):
        case 0:
            return [rule(ops, x, y) for x, y in zip(a, b, strict=False)]
        case 1:
            return [rule(ops, x, y) for x, y in zip(a, reversed(b), strict=False)]
        case 2:
            return [rule(ops, x, b[0]) for x in a]
        case 3:
            return [rng.choice(SMOOTH)(ops, rng.choice(a), rng.choice(b)) for _ in range(n)]
        case 4:
            return softmax(a)
        case 5:
            return [dot(numbers(rng, len(a)), a) for _ in range(n)]
        case 6:
            s = Value(rng.uniform(0.5, 2), "s")
            return [rule(ops, x, s) for x in a]
    matrix = [[Value(w) for w in numbers(rng, len(a))] for _ in range(n)]
    is_turned, by_hand = rng.random() < 0.3, rng.random() < 0.3
    for i, row in enumerate(matrix, 1):
        for j, w in enumerate(row, 1):
            w.label = f"A[{j},{i}]" if is_turned else f"A[{i},{j}]"
    return [sum(w * x for w, x in zip(r, a, strict=True)) if by_hand else dot(r, a) for r in matrix]


def reduced(rng, a, b):
    match rng.randrange(5):
        case 0:
            return a[0] * a[-1]
        case 1:
            return ops.total(*a)
        case 2:
            return dot(a[: len(b)], b[: len(a)])
        case 3:
            return ops.logsumexp(*a)
    return sum((x - 0.5) ** 2 for x in a)


def vectors(rng):
    earlier = [vector("x", numbers(rng, rng.randint(2, 5)))]
    for label in rng.sample(["v", "u", "z", "state", "x"], rng.randint(1, 3)):
        values = mixed(rng, earlier)
        if rng.random() < 0.15:
            values.reverse()
        earlier.append(vector(label, values))
    return reduced(rng, earlier[-1], rng.choice(earlier))


def convolution(rng):
    width, stride = rng.randint(2, 3), rng.randint(1, 2)
    x, k = vector("x", numbers(rng, rng.randint(width + 1, 6))), vector("k", numbers(rng, width))
    bias = rng.choice([None, Value(0.3, "b")])
    for weight in k:
        weight.role = rng.choice(["parameter", k[0].role])
    places = range(0, len(x) - width + 1, stride)
    c = vector("c", [dot(k, x[i : i + width], bias) for i in places])
    return reduced(rng, vector("h", map(ops.tanh, c)) if rng.random() < 0.5 else c, x)


def shared_weights(rng):
    n = rng.randint(1, 3)
    m = rng.choice([0, n])
    layer = Layer(
        n + m, n, rng.choice(ACTIVATIONS), bias=rng.random() < 0.8, seed=rng.randrange(999)
    )
    h = vector("h", numbers(rng, n))
    for _ in range(rng.randint(2, 3)):
        h = layer(h + vector("x", numbers(rng, m)))
    return squared_error(vector("y", h) if rng.random() < 0.3 else h, numbers(rng, n))


def network(rng, output=None):
    nin, hidden = rng.randint(1, 3), [rng.randint(1, 3) for _ in range(rng.choice([0, 1, 1, 2]))]
    nout = rng.randint(2, 5) if output else rng.randint(1, 2)
    kind = output or rng.choice(["sigmoid", "tanh"])
    bias, seed = rng.random() < 0.8, rng.randrange(999)
    model = MLP(nin, [*hidden, nout], rng.choice(ACTIVATIONS), kind, bias=bias, seed=seed)

    def loss():
        prediction = model(numbers(rng, nin))
        if output:
            by_class = cross_entropy if output == "softmax" else softmax_cross_entropy
            if rng.random() < 0.85:
                return by_class(prediction, rng.randrange(nout))
        elif kind == "sigmoid" and rng.random() < 0.5:
            return binary_cross_entropy(prediction, [rng.randrange(2) for _ in range(nout)])
        return squared_error(prediction, numbers(rng, nout))

    examples = rng.choice([1] * 14 + [2, 5])
    return loss() if examples == 1 else sum(loss() for _ in range(examples)) / examples


def classifier(rng):
    if rng.random() < 0.6:
        return network(rng, rng.choice(["softmax", "linear"]))
    u = vector("u", [3 * x - 4 for x in numbers(rng, rng.randint(2, 5))])
    k = rng.randrange(len(u))
    if rng.random() < 0.25:
        k = vector("y", [float(j == k) for j in range(len(u))])
    if rng.random() < 0.4:
        return softmax_cross_entropy(u, k)
    return cross_entropy(vector("ŷ", softmax(u)) if rng.random() < 0.6 else softmax(u), k)


KINDS = [scalars, scalars, vectors, vectors, convolution, shared_weights, network, classifier]


def random_graph(seed):
    """A result, and one of the quantities behind it."""
    rng = random.Random(seed)
    f = KINDS[seed % len(KINDS)](rng)
    return f, rng.choice(topological_order(f))
