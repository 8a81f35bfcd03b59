"""Optimisers against their equations, and `fit` on both engines."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from autograd import Value
from nn import (
    MLP,
    SGD,
    AdaGrad,
    Adam,
    DivergenceError,
    LinearDecay,
    Module,
    RMSprop,
    fit,
    squared_error,
)
from nn.training import progress

ENGINES = ["eager", "tape"]
XOR_X, XOR_Y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]


class Line(Module):
    def __init__(self, w):
        self.w = Value(w, role="parameter")

    def __call__(self, x):
        return self.w * x[0]

    def parameters(self):
        return [self.w]


def test_momentum_with_a_decaying_rate():
    w = Value(1.0)
    optimizer = SGD([w], lr=LinearDecay(0.1, 0.01, updates=10), momentum=0.9)
    for _ in range(10):
        (w**2).backward()
        optimizer.step()  # and no zero_grad
    assert w.data == approx(-0.810, abs=5e-4)


@pytest.mark.parametrize(
    ("kind", "options", "pytorch"),
    [
        (AdaGrad, {}, [0.6554536845283689, -1.675303875428933]),
        (RMSprop, {}, [-0.8099881256434818, -1.296031443924206]),
        (Adam, {}, [0.09736386232349542, -1.1779442313170343]),
        (SGD, {"momentum": 0.9}, [-1.7546872672437408, -0.6332486428003384]),
    ],
)
def test_twenty_updates_agree_with_pytorch(kind, options, pytorch):
    a, b = Value(1.0), Value(-2.0)
    optimizer = kind([a, b], lr=0.05, weight_decay=0.1, **options)
    for _ in range(20):
        ((a * b - 1) ** 2 + a.sin()).backward()
        optimizer.step()
    assert [a.data, b.data] == approx(pytorch, rel=1e-12)


def test_a_step_without_a_backward_pass_is_an_error():
    with pytest.raises(ValueError, match=r"backward\(\)"):
        SGD([Value(1.0)]).step()


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("reduction", ["mean", "sum"])
@pytest.mark.parametrize("batch_size", [1, 3, 20, None])
def test_batches(engine, reduction, batch_size):
    x = np.linspace(-1, 2, 41)
    y, w, losses = x**2, 0.5, []
    for start in range(0, 41, batch_size or 41):
        xs, ys = (column[start : start + (batch_size or 41)] for column in (x, y))
        losses += list((w * xs - ys) ** 2)
        w -= 0.01 * getattr(np, reduction)(2 * (w * xs - ys) * xs)
    model = Line(0.5)
    history = fit(
        model,
        x,
        y,
        optimizer=SGD([model.w], 0.01),
        batch_size=batch_size,
        epochs=1,
        shuffle=False,
        reduction=reduction,
        validation=([1, 2], [0, 0]),
        engine=engine,
    )
    assert model.w.data == approx(w)
    assert history == approx([np.mean(losses)]) and type(history[0]) is float
    assert history.validation == approx([2.5 * w**2])


@pytest.mark.parametrize("engine", ENGINES)
def test_defaults_solve_xor_and_stop_at_the_threshold(engine):
    model = MLP(2, [4, 1], seed=0)
    history = fit(model, pd.DataFrame(XOR_X), pd.Series(XOR_Y), threshold=1e-3, engine=engine)
    assert history.stopped == "threshold" and history[-1] < 1e-3 <= min(history[:-1])
    assert model.predict(XOR_X, engine=engine) == approx(XOR_Y, abs=0.1)


@pytest.mark.parametrize("engine", ENGINES)
def test_divergence(engine):
    model = Line(1.0)
    with pytest.raises(DivergenceError, match=r"update 122: .*lower learning rate than 10"):
        fit(model, [1], [0], optimizer=SGD([model.w], lr=10), epochs=1000, engine=engine)
    assert model.w.data == approx((-19.0) ** 121)


@pytest.mark.parametrize("engine", ENGINES)
def test_ctrl_c_leaves_the_last_whole_update(engine):
    def interrupt(history):
        if len(history) == 3:
            raise KeyboardInterrupt

    stopped, finished = MLP(2, [2, 1], seed=0), MLP(2, [2, 1], seed=0)
    with pytest.raises(KeyboardInterrupt):
        fit(stopped, XOR_X, XOR_Y, on_epoch=interrupt, engine=engine)
    fit(finished, XOR_X, XOR_Y, epochs=3, engine=engine)
    assert list(stopped.predict(XOR_X)) == list(finished.predict(XOR_X))


@pytest.mark.parametrize("engine", ENGINES)
def test_progress_shows_on_long_work_only(engine, monkeypatch, capsys):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 1e9)
    fit(Line(1), [1], [0], epochs=2, progress=True, engine=engine)
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    fit(Line(1), [1], [0], epochs=2, progress=True, engine=engine)
    assert "%|" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"Y": [0, 1]}, "4 rows but Y has 2"),
        ({"X": [[0, 0], [0, np.nan], [1, 0], [1, 1]]}, r"X\[1\]\[1\] is nan"),
        ({"X": [[0], [1], [2], [3]]}, "takes 2 inputs"),
        ({"Y": list("abab")}, "must be numbers"),
        ({"Y": [0, 1, 2, 1]}, "0 to 1, but this one is 2"),
        ({"Y": [0, 1, 0.5, 1]}, "0.5"),
        ({"batch_size": 0}, "batch_size"),
        ({"optimizer": SGD([Value(1.0)])}, "another model"),
        ({"loss": squared_error, "Y": [[0, 0, 1]] * 4}, "2 predictions but 3"),
    ],
)
def test_bad_input_moves_no_weight(change, message):
    model = MLP(2, [2], seed=0)
    before = [p.data for p in model.parameters()]
    with pytest.raises(ValueError, match=message):
        fit(model, **{"X": XOR_X, "Y": XOR_Y} | change)
    assert [p.data for p in model.parameters()] == before
