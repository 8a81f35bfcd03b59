"""Models, losses and habits that users bring with them."""

import math

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from autograd import Value, dot, grad, relu, softmax
from nn import (
    MLP,
    SGD,
    Adam,
    Layer,
    Module,
    Neuron,
    cross_entropy,
    fit,
    predict,
    softmax_cross_entropy,
    squared_error,
)

FRAME = pd.DataFrame({"a": [0.0, 1, 2, 3], "b": [1.0, -2, 0, 5]})
X, Y = FRAME.to_numpy(), [0, 1, 1, 0]


class Squaring(MLP):
    """Has attributes of its own under likely names, and takes fewer inputs than its first layer."""

    columns = (0, 1)

    def __call__(self, x):
        return super().__call__([*x, *(x[j] ** 2 for j in self.columns)])


def test_a_model_keeps_its_own_attributes_and_its_own_number_of_inputs():
    model = Squaring(4, [3, 1])
    fit(model, FRAME, Y, epochs=2)
    assert model.columns == (0, 1)
    assert list(model.predict(FRAME[["b", "a"]])) == [model(row).data for row in X]


def test_a_plain_function_takes_columns_by_name_too():
    weights = [Value(1.0), Value(-1.0)]

    def model(x):
        return dot(weights, x)

    fit(model, FRAME, Y, optimizer=SGD(weights, lr=0.01), epochs=1)
    assert predict(model, FRAME[["b", "a"]]) == approx(X @ [w.data for w in weights])


def test_validation_frames_go_by_name_on_both_sides():
    targets, model = pd.DataFrame({"p": Y, "q": [5] * 4}), MLP(2, [2])
    held_out = FRAME[["b", "a"]], targets[["q", "p"]]
    history = fit(model, FRAME, targets, epochs=1, validation=held_out)
    assert history.validation == approx([((model.predict(X) - targets) ** 2).sum(axis=1).mean()])
    with pytest.raises(ValueError, match="has no a"):
        fit(model, FRAME, targets, validation=(held_out[0].rename(columns={"a": "c"}), targets))


@pytest.mark.parametrize(("given", "name"), [(None, "linear"), ("ReLU", "relu"), (relu, "relu")])
def test_an_activation_assigned_to_neurons_is_used_and_saved(given, name, tmp_path):
    model, twin = MLP(2, [3, 1], seed=0), MLP(2, [3, 1], seed=0)
    twin.layers[0].activation = name
    for neuron in model.layers[0].neurons:
        neuron.activation = given
    loaded = MLP.load(model.save(tmp_path / "m.json"))
    assert list(model.predict(X)) == list(loaded.predict(X)) == list(twin.predict(X))


def test_softmax_may_be_given_as_the_function():
    assert MLP(2, [3], output=softmax).predict(X).sum(axis=1) == approx(1)


def test_a_layer_calls_any_neuron_with_a_list():
    class Longer(Neuron):
        def __init__(self):
            pass

        def __call__(self, x):
            return dot([1, 10, 100], x + [3])  # noqa: RUF005

    layer = Layer(2, 2)
    layer.neurons[1] = Longer()
    assert layer([1, 2])[1].data == 321


def test_a_subclass_that_predicts_in_its_own_way_is_not_saved(tmp_path):
    class Scaled(MLP):
        def predict(self, X):
            return 100 * super().predict(X)

    with pytest.raises(ValueError, match="what Scaled computes"):
        Scaled(2, [1]).save(tmp_path / "m.json")


@pytest.mark.parametrize("f", [lambda u: math.tanh(u.data), lambda u: Value(u.data / 2)])
def test_an_activation_that_reads_data_is_refused(f):
    with pytest.raises(TypeError, match=r"input's \.data"):
        fit(MLP(2, [3, 1], f), X, Y)


@pytest.mark.parametrize(
    "f", [lambda u: max(u, 0.25), lambda u: 0.9 if u > 0 else 0.1, lambda u: max(u, Value(0))]
)
def test_an_activation_with_flat_parts_is_not(f):
    history = fit(MLP(2, [3, 1], f, seed=0), X, Y, epochs=20)
    assert history[-1] < history[0]


def test_a_loss_that_reads_the_data_of_any_output_is_refused():
    model = MLP(2, [3])

    def loss(p, y):
        return (p[y].data - 1) ** 2 + sum(w * w for w in model.parameters())

    with pytest.raises(ValueError, match=r"prediction's \.data"):
        fit(model, X, [1, 2, 1, 2], loss=loss)


@pytest.mark.parametrize("gap", [25, 40, 300])
@pytest.mark.parametrize("loss", [softmax_cross_entropy, lambda u, y: cross_entropy(softmax(u), y)])
def test_a_confident_score_keeps_its_small_gradient(loss, gap):
    scores = [Value(gap), Value(0)]
    loss(scores, 0).backward()
    slope = 1 / (1 + math.exp(gap))
    assert [u.grad for u in scores] == approx([-slope, slope], rel=1e-9, abs=0)


def _update_with_the_value_itself():
    w = Value(3.0)
    w.data -= 0.1 * w
    (w * w).backward()


@pytest.mark.parametrize(
    ("slip", "advice"),
    [
        (lambda: Neuron(2, nonlin=False), "activation='linear'"),
        (lambda: Adam([Value(1)], learning_rate=0.1), "lr="),
        (lambda: SGD([Value(1)], lr=None), "must be a number"),
        (lambda: MLP(2, [1]).fit(X, Y), r"fit\(model, X, Y\)"),
        (lambda: MLP(2, [1]).forward([1, 2]), r"model\(x\)"),
        (lambda: Value(1).detach(), "node.data"),
        (lambda: Value(1).sinh(), "as a function"),
        (lambda: 7 % Value(2), "x.data % 2"),
        (lambda: grad(Value(2) * 3), "backward"),
        (_update_with_the_value_itself, "p.data in place of p"),
    ],
)
def test_a_slip_is_told_what_to_write(slip, advice):
    with pytest.raises((TypeError, ValueError, AttributeError), match=advice):
        slip()


def test_a_subclass_may_use_other_libraries_names():
    class Mine(Module):
        def __init__(self, nonlin):
            self.forward = nonlin

    assert Mine(nonlin=abs).forward(-2) == 2


def test_an_array_of_no_dimensions_is_one_number():
    assert squared_error(Value(3), np.array(1.0)).data == grad(lambda x: x * x)(np.array(2.0)) == 4


def test_a_score_of_minus_infinity_is_masked_out():
    scores = [Value(2), -math.inf, Value(3)]
    cross_entropy(softmax(scores), 2).backward()
    assert softmax(scores)[1] == 0
    assert scores[0].grad == approx(1 / (1 + math.e))
    with pytest.raises(ValueError, match="finite scores"):
        softmax_cross_entropy(scores, 2)


def test_weights_that_are_not_numbers_are_not_saved(tmp_path):
    model = MLP(2, [1])
    model.parameters()[0].data = math.nan
    with pytest.raises(ValueError, match="lower rate"):
        model.save(tmp_path / "m.json")


def test_a_weight_may_be_fixed_as_a_number_and_parameters_may_be_a_list():
    class Line:
        parameters = (Value(0), 0.5)

        def __call__(self, x):
            return dot(self.parameters, x)

    fit(Line(), X, X @ [2, 0.5])
    assert Line.parameters[0].data == approx(2, abs=1e-3)
