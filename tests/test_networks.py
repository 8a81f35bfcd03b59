import copy
import math
import pickle
import random

import numpy as np
import pytest
from pytest import approx

from autograd import Value, find, softmax, topological_order
from nn import (
    MLP,
    Layer,
    Neuron,
    binary_cross_entropy,
    cross_entropy,
    hinge,
    softmax_cross_entropy,
    squared_error,
)
from nn.support.reference import reference_network

XOR = [([0, 0], 0), ([0, 1], 1), ([1, 0], 1), ([1, 1], 0)]

# From PyTorch, in float64.
REFERENCE = {
    "x[1]": (1, -0.014005012200101394),
    "x[2]": (2, 0.01955039418972548),
    "W1[1,1]": (0.5, -0.049520689696788134),
    "W1[1,2]": (-0.25, -0.09904137939357627),
    "W1[2,1]": (0.75, 0.014340443531056896),
    "W1[2,2]": (0.5, 0.028680887062113792),
    "b1[1]": (0.1, -0.049520689696788134),
    "b1[2]": (-0.2, 0.014340443531056896),
    "u1[1]": (0.1, -0.049520689696788134),
    "u1[2]": (1.55, 0.014340443531056896),
    "h[1]": (0.52497918747894, -0.19857837849411658),
    "h[2]": (0.8249137318359602, 0.09928918924705829),
    "w2[1]": (1, -0.10424951579272673),
    "w2[2]": (-0.5, -0.1638100312655155),
    "b2": (0.25, -0.19857837849411658),
    "u2": (0.3625223215609599, -0.19857837849411658),
    "ŷ": (0.5896508795591391, -0.8206982408817218),
    "ℓ": (0.16838640064658816, 1),
}


@pytest.mark.parametrize("name", REFERENCE)
def test_the_reference_network(name):
    _, loss = reference_network()
    loss.backward()
    node = find(loss, name)
    assert (node.data, node.grad) == approx(REFERENCE[name], rel=1e-13)


@pytest.mark.parametrize(
    ("sizes", "names"),
    [([2], "W b x u ŷ"), ([2, 2, 2], "W1 b1 W2 b2 W3 b3 x u1 h1 u2 h2 u3 ŷ")],
)
def test_names_at_other_depths(sizes, names):
    nodes = topological_order(*MLP(2, sizes)([1, 2]))
    assert list(dict.fromkeys(node.label.split("[")[0] for node in nodes)) == names.split()


def test_a_network_computes_what_its_weights_say():
    model = MLP(3, [4, 2, 2], ["relu", "sigmoid"], "softmax", bias=False, seed=1)
    W1, W2, W3 = (
        np.array([[w.data for w in n.w] for n in layer.neurons]) for layer in model.layers
    )
    x = np.array([0.5, -1, 2])
    scores = np.exp(W3 @ (1 / (1 + np.exp(-W2 @ np.maximum(W1 @ x, 0)))))
    assert [y.data for y in model(x)] == approx(scores / scores.sum())
    assert len(model.parameters()) == 12 + 8 + 4


def test_seeds():
    def weights(seed):
        return [p.data for p in MLP(2, [3, 1], seed=seed).parameters()]

    assert weights(1) == weights(1) != weights(2)
    assert weights(None) != weights(None)


@pytest.mark.parametrize("activation", ["tanh", "relu", "sigmoid"])
def test_no_network_is_dead_at_birth(activation):
    for seed in range(200):
        model = MLP(2, [2, 2, 1], activation, seed=seed)
        sum(squared_error(model(x), y) for x, y in XOR).backward()
        assert any(p.grad for p in model.layers[0].parameters())


@pytest.mark.parametrize("model", [Neuron(3), Layer(3, 2), MLP(3, [2, 1])], ids=repr)
@pytest.mark.parametrize("size", [2, 4])
def test_wrong_size(model, size):
    with pytest.raises(ValueError, match=f"3 inputs.* {size}"):
        model([1.0] * size)


def test_an_update_that_rebinds_is_an_error():
    p = MLP(1, [1]).parameters()[0]
    with pytest.raises(TypeError, match=r"p\.data -= "):
        p -= 0.25 * p.grad
    level = p
    level += p * 2  # building a sum is fine
    assert level.data == 3 * p.data


def test_a_wide_network_and_its_copies():
    model = MLP(784, [256, 1], seed=0)
    model([0.01] * 784).backward()
    assert model.layers[1].neurons[0].b.grad == 1
    small = MLP(2, [2, 1], "relu", seed=0)
    for twin in (copy.deepcopy(small), pickle.loads(pickle.dumps(small))):
        twin([1, 2]).backward()
        assert twin.parameters()[-1].grad == 1 and small.parameters()[-1].grad == 0


@pytest.mark.parametrize("target", [1, [0, 1, 0], np.int64(1), [0.25, 0.5, 0.25]])
@pytest.mark.parametrize("loss", [softmax_cross_entropy, lambda u, y: cross_entropy(softmax(u), y)])
def test_the_gradient_of_cross_entropy_is_prediction_minus_target(loss, target):
    numbers = np.array([2.0, -1.0, 0.5])
    p, y = np.exp(numbers) / np.exp(numbers).sum(), np.eye(3)[1] if np.ndim(target) == 0 else target
    scores = [Value(u) for u in numbers]
    result = loss(scores, target)
    result.backward()
    assert result.data == approx(-np.log(p) @ y)
    assert [u.grad for u in scores] == approx(p - y)


@pytest.mark.parametrize(
    "loss",
    [
        lambda u: softmax_cross_entropy(u, 1),
        lambda u: cross_entropy(softmax(u), 1),
        lambda u: binary_cross_entropy((u[0] - u[1]).sigmoid(), 0),
        lambda u: binary_cross_entropy((u[1] - u[0]).sigmoid(), 1),
    ],
)
def test_large_scores(loss):
    scores = [Value(1000), Value(0)]
    result = loss(scores)
    result.backward()
    assert (result.data, scores[0].grad, scores[1].grad) == (1000, 1, -1)


def test_the_other_losses():
    assert squared_error([Value(1), Value(2)], [3, 5]).data == 13
    assert binary_cross_entropy(Value(0.25), 0).data == approx(-math.log(0.75))
    assert binary_cross_entropy(Value(1.0), 1).data == 0
    assert [hinge(Value(0.25), y).data for y in (1, -1)] == [0.75, 1.25]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: cross_entropy(MLP(2, [3])([1, 2]), 0), "use softmax_cross_entropy"),
        (
            lambda: softmax_cross_entropy(MLP(2, [3], output="softmax")([1, 2]), 0),
            "Use cross_entropy",
        ),
        (lambda: softmax_cross_entropy([Value(0.7), Value(0.3)], 0), "Use cross_entropy"),
        (lambda: softmax_cross_entropy([Value(1), Value(2)], 2), "0 to 1"),
        (lambda: softmax_cross_entropy([Value(1), Value(2)], -1), "0 to 1"),
        (lambda: binary_cross_entropy(Value(1.5), 1), "sigmoid"),
        (lambda: hinge(Value(1), 0), r"2\*y - 1"),
        (lambda: squared_error([Value(1), Value(2)], 1), "2 predictions but 1"),
        (lambda: MLP(2, [3, 1], "swish"), "Choose from"),
        (lambda: MLP(2, [1], output="softmax"), "sigmoid"),
        (lambda: MLP(2, [0, 1]), "at least 1"),
        (lambda: MLP(10_000, [10_000]), "limit"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_a_training_loop_in_micrograds_style():
    rng = random.Random(0)
    rows = [[rng.uniform(-1, 1), rng.uniform(-1, 1)] for _ in range(40)]
    labels = np.sign([a * b for a, b in rows])
    model = MLP(2, [8, 8, 1], seed=0)
    for k in range(100):
        scores = list(map(model, [list(map(Value, row)) for row in rows]))
        loss = sum((1 + -y * s).relu() for y, s in zip(labels, scores, strict=True)) * (1.0 / 40)
        loss = loss + 1e-4 * sum(p * p for p in model.parameters())
        model.zero_grad()
        loss.backward()
        for p in model.parameters():
            p.data -= (1.0 - 0.9 * k / 100) * p.grad
    assert np.mean(np.sign(model.predict(rows)) == labels) >= 0.9


def test_a_target_may_be_a_generator():
    assert cross_entropy([0.25, 0.75], (k for k in (0, 1))).data == pytest.approx(-math.log(0.75))
