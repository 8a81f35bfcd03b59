"""The browser's back end, run by Wasmtime, against the eager engine."""

from contextlib import suppress

import numpy as np
import outside_a_browser
import pytest
from pytest import approx

from autograd import UndefinedError, Value, ops, primitive
from autograd.tape import back_ends, in_webassembly
from nn import MLP, SGD, Adam, Module, cross_entropy, fit, hinge, squared_error


@pytest.fixture(autouse=True)
def calls(monkeypatch):
    """One entry for each time that translated code runs."""
    made = []

    def loaded(module):
        run = outside_a_browser.loaded(module)
        return lambda *arguments: made.append(1) or run(*arguments)

    monkeypatch.setattr(back_ends, "compiled", lambda: in_webassembly.WebAssemblyMachine)
    monkeypatch.setattr(in_webassembly, "loaded", loaded)
    return made


@pytest.mark.parametrize("batch", [1, 4])
@pytest.mark.parametrize(
    ("sizes", "activation", "output", "loss", "targets"),
    [
        ([2, 4, 2, 1], "tanh", "linear", hinge, [-1, 1]),
        ([3, 8, 8, 4], "relu", "softmax", cross_entropy, [0, 1, 2, 3]),
        ([120, 2, 1], "sigmoid", "sigmoid", squared_error, [0, 1]),
    ],
)
def test_training_agrees(calls, monkeypatch, sizes, activation, output, loss, targets, batch):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(11, sizes[0])), rng.choice(targets, 11)

    def trained(engine):
        model = MLP(sizes[0], sizes[1:], activation, output, seed=0)
        settings = {"optimizer": Adam(model.parameters(), 0.01, eps=1e-3), "batch_size": batch}
        history = fit(model, X, y, loss=loss, epochs=2, engine=engine, **settings)
        return [*history, *(p.data for p in model.parameters())]

    monkeypatch.setattr("nn.training.taped.EagerTrainer", None)
    assert trained("tape") == approx(trained("eager"), rel=1e-10, abs=1e-13) and calls


class Through(Module):
    """A function of some weights, each scaled by an input."""

    def __init__(self, f, n):
        self.f, self.weights = f, [Value(0.9 - 0.2 * i) for i in range(n)]

    def parameters(self):
        return self.weights

    def __call__(self, x):
        return self.f(*(w * u for w, u in zip(self.weights, x, strict=True)))


def outcome(f, X, engine, rate=0.01):
    model, problem = Through(f, X.shape[1]), ""
    settings = {"optimizer": SGD(model.parameters(), rate), "batch_size": 2, "shuffle": False}
    try:
        fit(model, X, np.ones(len(X)), epochs=2, engine=engine, **settings)
    except UndefinedError as error:
        problem = str(error)
    return problem, [w.data for w in model.weights]


@pytest.mark.parametrize("op", ops.TABLE, ids=str)
def test_every_operation(calls, op):
    shapes = {ops.power: lambda x: x**-1.5, ops.exponential: lambda x: 2**x}
    f, n = shapes.get(op, op), 1 if op in shapes else op.arity or 3
    rows = []
    for row in np.random.default_rng(0).uniform(-1, 1, (24, n)).tolist():
        with suppress(UndefinedError):
            f(*row)
            rows.append(row)
    problem, weights = outcome(f, np.array(rows), "eager", rate=1e-6)
    assert outcome(f, np.array(rows), "tape", rate=1e-6) == (problem, approx(weights, rel=1e-13))
    assert calls


def test_it_stops_at_the_row_that_has_no_value(calls):
    X = np.array([[1.0], [2.0], [3.0], [4.0], [5.0], [-1.0], [2.0]])
    problem, weights = outcome(ops.log, X, "eager")
    assert outcome(ops.log, X, "tape") == (problem, approx(weights)) and "log" in problem and calls


def test_a_rule_that_needs_python_is_left_to_python(calls):
    f = primitive("twice", lambda x: float(x) * 2, lambda x, y: 2.0)
    X = np.array([[1.0], [2.0], [3.0]])
    assert outcome(f, X, "tape") == ("", approx(outcome(f, X, "eager")[1])) and not calls
