import copy
import json
import math
import pickle
import random
import re

import numpy as np
import pandas as pd
import pytest
from places import FIXTURES
from pytest import approx
from reference_numbers import REFERENCE

from autograd import Value, find, logsumexp, softmax, topological_order
from nn import (
    MLP,
    Layer,
    Neuron,
    binary_cross_entropy,
    cross_entropy,
    fit,
    hinge,
    softmax_cross_entropy,
    squared_error,
)
from nn.reference import reference_network

XOR = [([0, 0], 0), ([0, 1], 1), ([1, 0], 1), ([1, 1], 0)]


@pytest.mark.parametrize("name", REFERENCE)
def test_the_reference_network(name):
    _, loss = reference_network()
    loss.backward()
    node = find(loss, name)
    assert (node.data, node.grad) == approx(REFERENCE[name], rel=1e-13)


def test_the_diagram_has_positive_weights_blue_and_negative_ones_orange_and_dashed():
    svg = reference_network()[0].diagram().render("svg").decode()
    wires = re.findall(r'<title>([^<]*)</title><path [^>]*stroke="#(\w{6})"([^>]*)>', svg)
    assert len(wires) == 6
    for weight, colour, rest in wires:
        red, _, blue = bytes.fromhex(colour)
        assert weight.startswith("−") == (red > blue) == ("dasharray" in rest), weight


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


@pytest.mark.parametrize(
    ("loss", "expected"),
    [
        (lambda: softmax_cross_entropy([Value(40), Value(0)], 0), math.exp(-40)),
        (lambda: softmax_cross_entropy([Value(1e12), Value(1e12)], 0), math.log(2)),
        (lambda: cross_entropy(softmax([Value(40), Value(0)]), 0), math.exp(-40)),
        (lambda: binary_cross_entropy(Value(40).sigmoid(), 1), math.exp(-40)),
        (lambda: binary_cross_entropy(Value(-40).sigmoid(), 0), math.exp(-40)),
        (lambda: logsumexp([Value(0), Value(-40)]), math.exp(-40)),
    ],
)
def test_large_scores_do_not_swamp_a_small_loss(loss, expected):
    assert loss().data == approx(expected, rel=1e-13, abs=0)


def test_a_layer_calls_its_neurons():
    class Doubled(Neuron):
        def __call__(self, x):
            return 2 * super().__call__(x)

    layer = Layer(2, 2, seed=0)
    layer.neurons[1] = Doubled(2, seed=1)
    assert layer([1, 2])[1].data == 2 * Neuron(2, seed=1)([1, 2]).data


def test_a_changed_activation_is_used_and_saved(tmp_path):
    model = MLP(2, [3, 1], seed=0)
    model.layers[0].activation = "relu"
    W, (v,) = ([[p.data for p in n.parameters()] for n in layer.neurons] for layer in model.layers)
    expected = np.dot(v, [*np.maximum(np.dot(W, [1, 2, 1]), 0), 1])
    loaded = MLP.load(model.save(tmp_path / "m.json"))
    assert [model([1, 2]).data, loaded([1, 2]).data] == approx([expected] * 2)


class Skipping(MLP):
    def __call__(self, x):
        return super().__call__(x) + x[0]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda m: setattr(m, "__class__", Skipping),
        lambda m: setattr(m.layers[0], "activation", lambda u: u * u),
        lambda m: setattr(m.layers[0].neurons[0], "activation", "relu"),
        lambda m: setattr(m.layers[0].neurons[0], "b", None),
        lambda m: m.layers.insert(1, lambda x: x),
        lambda m: setattr(
            m.layers[0].neurons[0], "__class__", type("N", (Neuron,), {"__call__": lambda *_: 0})
        ),
    ],
)
def test_a_model_that_would_load_as_another_is_not_saved(spoil, tmp_path):
    model = MLP(2, [2, 1])
    spoil(model)
    with pytest.raises(ValueError, match="model file"):
        model.save(tmp_path / "m.json")


def test_a_saved_model_takes_a_frames_columns_by_name(tmp_path):
    frame, model = pd.DataFrame({"a": [1.0, 2.0], "b": [5.0, -3.0]}), MLP(2, [1], seed=0)
    fit(model, frame, [0, 1], epochs=1)
    loaded = MLP.load(model.save(tmp_path / "m.json"))
    assert list(loaded.predict(frame[["b", "a"]])) == list(model.predict(frame.to_numpy()))
    with pytest.raises(ValueError, match="has no a"):
        loaded.predict(frame[["b", "a"]].rename(columns={"a": "c"}))


def test_a_network_that_the_first_release_saved():
    folder = FIXTURES
    loaded = MLP.load(folder / "bare-network.json")
    again = MLP(3, [4, 2, 2], ["relu", "tanh"], "softmax", seed=7)
    expected = json.loads((folder / "bare-network-outputs.json").read_text())
    for model in (loaded, again):  # so a seed still gives the same first weights, too
        assert [y.data for y in model([0.5, -1, 2])] == approx(expected, rel=1e-14)


def test_an_update_with_weight_decay_that_rebinds_is_an_error():
    model = MLP(1, [1])
    model([2.0]).backward()
    w, b = model.parameters()
    with pytest.raises(TypeError, match=r"p\.data -= "):
        w -= 0.1 * (w.grad + 0.01 * w)
    level = b
    level += w * 2.0  # a sum that starts from the bias is fine, gradients or not
    assert level.parents[0] is b


@pytest.mark.parametrize(
    ("slip", "advice"),
    [
        (lambda: fit(MLP(1, [1]), [1], [1], lr=0.1), r"optimizer=SGD\("),
        (lambda: fit(MLP(1, [1]), [1], [1], epoch=1), "epochs"),
        (lambda: fit(lambda x: x[0], [1], [1]), r"optimizer=Adam\("),
        (lambda: fit([1], [1], MLP(1, [1])), "model first"),
        (lambda: MLP([2, 4, 1]), r"MLP\(2, \[4, 1\]\)"),
        (lambda: MLP(2, 4, 1), r"MLP\(2, \[4, 1\]\)"),
        (lambda: round(Value(1.5)), r"round\(x\.data"),
        (lambda: int(Value(1.5)), r"int\(x\.data"),
        (lambda: Value(1.5)._prev, "parents"),
        (lambda: Value(1.5).item(), "data"),
    ],
)
def test_slips_get_the_thing_to_write(slip, advice):
    with pytest.raises((TypeError, ValueError, AttributeError), match=advice):
        slip()
