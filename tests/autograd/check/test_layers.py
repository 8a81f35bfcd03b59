"""Gradients of arrays: NumPy layers and PyTorch functions."""

import random

import numpy as np
import pytest
from pytest import approx
from student_layers import BUGS, SOURCES, arguments, deep_relu_network, layer

from autograd import assert_gradients, check_layer, draw, gradcheck, gradient_of, named_array, steps
from autograd.check import arrays, layers

rng = np.random.default_rng(0)
X, W, B = rng.normal(size=(5, 4)), rng.normal(size=(4, 3)), rng.normal(size=3)
D = 1 - np.tanh(X @ W + B) ** 2
DX, DW, DB = D @ W.T, X.T @ D, D.sum(0)


def loss(x, w, b):
    return np.tanh(x @ w + b).sum()


def causes(report):
    return {finding.cause for finding in report.findings if finding.verdict == "wrong"}


@pytest.fixture(params=["on Values", "measured"])
def method(request, monkeypatch):
    if request.param == "measured":
        monkeypatch.setattr(layers, "MOST_VALUES", dict.fromkeys(layers.MOST_VALUES, 0))
    return request.param


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("name", SOURCES)
def test_a_right_layer_is_correct(name, dtype, method):
    assert check_layer(*layer(name), *arguments(name, 1, dtype)).verdict == "correct"


@pytest.mark.parametrize(("name", "old", "new", "cause"), BUGS)
def test_a_bug_is_caught_and_never_misnamed(name, old, new, cause, method):
    report = check_layer(*layer(name, old, new), *arguments(name))
    assert report.verdict == "wrong"
    assert causes(report) == {cause} if method == "on Values" else causes(report) <= {cause, ""}


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("seed", [0, 5])
def test_a_deep_relu_network_is_correct(seed, dtype):
    assert gradcheck(*deep_relu_network(seed, dtype=dtype)).verdict == "correct"


def test_a_deep_relu_network_is_not_accused_by_measurement(monkeypatch):
    monkeypatch.setattr(layers, "MOST_VALUES", dict.fromkeys(layers.MOST_VALUES, 0))
    monkeypatch.setattr(arrays, "SECONDS_ALONE", 0)
    assert gradcheck(*deep_relu_network(5)).verdict != "wrong"


def test_a_tiny_gradient_is_still_held_to_its_digits():
    f, params, gradients = deep_relu_network(0)
    report = gradcheck(f, params, gradients | {"W0": 2 * gradients["W0"]})
    assert [(f.array, f.cause) for f in report.findings if f.verdict != "correct"] == [
        ("W0", "factor")
    ]


def test_each_way_to_give_arrays(method):
    params = {"x": X.copy(), "w": W.copy(), "b": B.copy()}
    own, claims = dict(params), {"x": DX, "w": DW, "b": DB}
    for f, at, claimed in [
        (loss, [X, W, B], [DX, DW, DB]),
        (loss, params, claims),
        (loss, params, {"dx": DX, "dw": DW, "db": DB}),
        (lambda p: loss(**p), params, claims),
        (lambda: loss(**params), params, claims),
        (lambda: loss(*own.values()), list(own.values()), [DX, DW, DB]),
        (lambda w: loss(X, w, B), W, DW),
        (lambda b: loss(X, W, b), B, DB),
        (lambda w, k: k * loss(X, w, B), [W, 2.0], [2 * DW, loss(X, W, B)]),
        (lambda w, k: k * loss(X, w, B), [W, 2.0], [2 * DW]),
        (lambda w: np.sum(w**3), [W], lambda w: 3 * w**2),
        (loss, [X, W, B], None),
        (lambda every: loss(*every), [X, W, B], [DX, DW, DB]),
        (lambda w: loss(X, w, B), {"W": W}, {"W": DW}),
        (lambda b: loss(X, W, b), B, DB.tolist()),
    ]:
        assert_gradients(f, at, claimed)
    assert all(params[name] is own[name] for name in own) and np.array_equal(params["w"], W)


def test_the_report_has_a_row_for_each_array():
    spoilt = DW.copy()
    spoilt[2, 1] += 0.5
    report = gradcheck(loss, [X, W, B], [DX, spoilt, 4 * DB])
    assert [f.verdict for f in report.findings] == ["correct", "wrong", "wrong"]
    assert (report.worst.index, report.worst.measured) == ((2, 1), approx(DW[2, 1]))
    assert "w[2, 1] is wrong, by 0.5" in repr(report) and "4 times the true one" in repr(report)
    assert "run on Values" in report.method and "<img" in report._repr_html_()
    difference = report.picture().scene.shapes[2].labels[2:]
    assert [k for k, cell in enumerate(difference) if cell.shade] == [2 * 3 + 1]
    assert min(report.curve(report.findings[0]).centred) < 1e-8
    with pytest.raises(AssertionError, match="wrong: factor"):
        assert_gradients(loss, [X, W, B], [DX, DW, -DB])


def test_one_wrong_entry_among_many_is_found():
    x, w = rng.normal(size=(30, 200)), rng.normal(size=(200, 100))

    def backward(dout, cache):
        dw = x.T @ dout
        dw[123, 45] *= 1.01
        return dout @ w.T, dw

    report = check_layer(lambda x, w: (np.maximum(x @ w, -1e9), None), backward, x, w)
    assert (report.worst.array, report.worst.index, report.worst.cause) == ("w", (123, 45), "")
    assert "measured by centred differences" in report.method


def test_another_choice_at_a_kink_is_no_fault(method):
    forward, backward = layer("relu", "x > 0", "x >= 0")
    report = check_layer(forward, backward, np.array([-1.0, 0.0, 2.0]))
    assert (report.verdict, report.worst.index) == ("kink", (1,))


def test_ties_in_pooling_are_kinks(method):
    x = np.maximum(0, arguments("pooling")[0] - 1)
    assert check_layer(*layer("pooling"), x).verdict == "kink"


def test_float16_passes_nothing(method):
    x = X.astype(np.float16)
    assert not gradcheck(lambda x: np.sum(x**3), [x], [3.3 * x**2])


def test_a_gradient_that_cancels_to_zero_is_correct(method):
    for dtype in (np.float64, np.float32):
        x, b = X.astype(dtype), np.ones(4, dtype)
        d = np.cos(x - x.mean(0))
        db = (d - d.mean(0)).sum(0)
        assert gradcheck(lambda b, x=x: np.sin(x + b - (x + b).mean(0)).sum(), [b], [db])


def test_rounding_to_float32_inside_is_no_fault():
    def forward(x, w):
        return (x.astype(np.float32) @ w.astype(np.float32)).astype(float), (x, w)

    def backward(dout, cache):
        return dout @ cache[1].T, cache[0].T @ dout

    assert check_layer(forward, backward, X, W).verdict in ("correct", "inconclusive")
    assert not check_layer(forward, lambda *a: [2 * g for g in backward(*a)], X, W)


def test_values_that_give_another_output_are_not_believed():
    def f(x):
        return np.sum(x**2) * (2 if x.dtype == object else 1)

    report = gradcheck(f, [X], [2 * X])
    assert report and "measured" in report.method


def test_a_claim_that_is_not_finite_is_wrong(method):
    spoilt = DW.copy()
    spoilt[1, 2] = np.nan
    report = gradcheck(loss, [X, W, B], [DX, spoilt, DB])
    assert (report.verdict, report.worst.index) == ("wrong", (1, 2))
    assert "w[1, 2]" in report._repr_html_()


def test_several_outputs_each_get_a_dout(method):
    def forward(x, c):
        return x * c, x + c, (x, c)

    assert check_layer(forward, lambda g, h, k: (g * k[1] + h, g * k[0] + h), X, DX)
    assert not check_layer(forward, lambda g, h, k: (g * k[1], g * k[0] + h), X, DX)


def test_a_function_that_varies_gets_no_verdict():
    report = gradcheck(lambda x: np.sum(x * np.random.rand(*x.shape)), [X], [X])
    assert report.verdict == "inconclusive" and "varies" in repr(report)


def test_nothing_of_the_users_is_changed():
    forward, backward = layer("batch norm")
    x, gamma, beta, settings = *arguments("batch norm")[:3], {"running_mean": np.ones(6)}
    mean, before = settings["running_mean"], (np.random.get_state()[1:3], random.getstate())

    def untidy(x):
        np.random.seed(3)
        x *= 1 + 0 * random.random()
        x += 1
        return forward(x, gamma, beta, settings)

    report = check_layer(untidy, lambda dout, cache: backward(dout, cache)[0], x)
    assert report and "changes x" in report.method and "keeps a state" in report.method
    assert settings["running_mean"] is mean and np.array_equal(x, arguments("batch norm")[0])
    np.testing.assert_equal((np.random.get_state()[1:3], random.getstate()), before)
    assert forward.__globals__["np"] is np


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gradcheck(loss, [X, W, B], [DX, DW]), "2 gradients for 3 arrays"),
        (lambda: gradcheck(loss, {"x": X, "w": W, "b": B}, {"x": DX}), "claimed for w"),
        (lambda: gradcheck(loss, [X, W, B], [None] * 3), "Every gradient is None"),
        (lambda: gradcheck(np.tanh, [X], [X]), "use check_layer"),
        (lambda: gradcheck(np.sum, [np.arange(4)], [np.ones(4)]), "no array of floats"),
        (lambda: gradcheck(np.sum, [X * np.nan], [X]), "not finite"),
        (lambda: gradcheck(np.sum, [np.zeros(1_000_001)], [X]), "up to 1,000,000"),
        (lambda: check_layer(np.tanh, X), "needs its backward pass"),
        (lambda: check_layer(lambda x: x, lambda dout, cache: dout, X), "no cache"),
        (lambda: check_layer(lambda x: (None, x), lambda dout, cache: dout, X), "real numbers"),
        (lambda: gradient_of(X), "named_array"),
    ],
)
def test_a_slip_is_explained(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def test_numpy_code_on_named_arrays_is_drawn_by_layer():
    x, w = named_array("x", [1.0, 2.0]), named_array("W", [[0.5, -1], [0.25, 2], [1, 1]])
    h = named_array("h", np.maximum(0, named_array("z", w @ x)))
    f = np.var(h).named("L")
    f.backward()
    hidden = np.array([0, 4.25, 3])
    assert gradient_of(w) == approx(np.outer(2 / 3 * (hidden - hidden.mean()) * [0, 1, 1], [1, 2]))
    assert len(draw(f, "layers").scene.shapes) == 5
    assert len(gradcheck(f, [x, w]).findings) == 8 and gradcheck(f, [x, w])
    assert "∂L/∂W = ∂L/∂z·xᵀ" in str(steps(f, "layers"))


# ---- PyTorch


def cube(torch, rule):
    class Cube(torch.autograd.Function):
        @staticmethod
        def forward(ctx, u):
            ctx.save_for_backward(u)
            return u**3

        @staticmethod
        def backward(ctx, upstream):
            return rule(upstream, *ctx.saved_tensors)

    return Cube


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_custom_function(torch, dtype):
    u = torch.tensor(X, dtype=getattr(torch, dtype), requires_grad=True)
    assert check_layer(cube(torch, lambda g, u: 3 * g * u**2), u).worst.array == "u"
    assert gradcheck(cube(torch, lambda g, u: 3 * g * u**2).apply, [u])
    assert causes(check_layer(cube(torch, lambda g, u: g * u**2).apply, u)) == {"factor"}
    assert causes(check_layer(cube(torch, lambda g, u: 3 * u**2).apply, u)) == {"dout left out"}
    assert u.grad is None and u.dtype == getattr(torch, dtype)


def test_a_detached_mean_is_named(torch):
    def normalise(x):
        return (x - x.mean(0).detach()) / (x.var(0) + 1e-5).sqrt()

    assert causes(check_layer(normalise, torch.tensor(X))) == {"path through the mean lost"}


def test_a_module_and_a_loss_are_left_as_they_were(torch):
    torch.manual_seed(0)
    nn = torch.nn
    parts = nn.Linear(4, 6), nn.BatchNorm1d(6), nn.ReLU(True), nn.Dropout(0.3), nn.Linear(6, 3)
    model, x, y = nn.Sequential(*parts), torch.randn(8, 4), torch.randint(3, (8,))
    before, seed = {k: v.clone() for k, v in model.state_dict().items()}, torch.get_rng_state()
    report = gradcheck(lambda: nn.functional.cross_entropy(model(x), y), model)
    assert report.verdict == "correct" and len(report.findings) == 6
    assert check_layer(model, x).verdict == "correct"
    assert check_layer(model, nn.CrossEntropyLoss(), x, y).verdict == "correct"
    assert gradcheck(lambda: model(x).float().sin().sum(), model.parameters()).verdict == "correct"
    torch.testing.assert_close(dict(model.state_dict()), before, rtol=0, atol=0)
    assert torch.equal(torch.get_rng_state(), seed) and parts[0].weight.grad is None
    wrong = cube(torch, lambda g, u: -3 * g * u**2).apply
    assert causes(gradcheck(lambda: wrong(parts[0](x)).sum(), parts[0])) == {"factor"}


def test_pytorchs_own_layers_are_correct(torch):
    torch.manual_seed(0)
    nn, x = torch.nn, torch.randn(2, 4, 6)
    assert check_layer(nn.LSTM(6, 3), x).verdict == "correct"
    assert check_layer(nn.TransformerEncoderLayer(6, 2, 8), x).verdict == "correct"
    assert check_layer(nn.Embedding(5, 3), torch.tensor([0, 3, 3])).verdict == "correct"
    pooled = nn.Sequential(nn.Conv1d(4, 3, 3), nn.ReLU(), nn.MaxPool1d(2))
    assert check_layer(pooled, x).verdict == "correct"
