"""Models, losses and habits that users bring with them."""

import math

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from autograd import Value, dot, relu, softmax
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
