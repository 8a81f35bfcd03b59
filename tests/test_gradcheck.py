import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import MPMATH, OURS, derivative, programs, run
from pytest import approx

from autograd import (
    Value,
    assert_gradients,
    cos,
    exp,
    gradcheck,
    log,
    primitive,
    relu,
    sigmoid,
    sqrt,
    tanh,
)
from nn import MLP, cross_entropy, squared_error


def several_paths(x):
    return exp(2 * (5 - 3 * x) ** 2 + 0.5 * (2 + 3 * x) ** 3)


@pytest.mark.parametrize(
    ("f", "at", "claimed", "verdict"),
    [
        (lambda x: (5 - 3 * x) ** 2, [1], -12, "correct"),
        (lambda x: (5 - 3 * exp(-4 * x)) ** 2, [0.5], 14.9215079884047, "correct"),
        (several_paths, [0], -1.18891638737537e25, "correct"),
        (several_paths, [3], None, "correct"),
        (lambda a, b: (5 * a - 3 * a * b) ** 2, [2, 1], [16, -48], "correct"),
        (lambda a, b: (5 * a - 3 * a * b) ** 2, [2, 1], [16, 48], "wrong"),
        (relu, [0], None, "kink"),
        (relu, [1e-12], None, "correct"),
        (lambda x: x if x > 1 else x - 1, [1], None, "kink"),
        (lambda x: x**2, [1e12], None, "correct"),
        (log, [1e-7], None, "correct"),
        (lambda x: 1e-6 * x, [1], lambda x: -1e-6, "wrong"),
        (sigmoid, [13], lambda x: -sigmoid(x) * (1 - sigmoid(x)), "wrong"),
        (lambda x: x**3, [0], None, "correct"),
        (cos, [0], 1e-3, "wrong"),
        (sigmoid, [60], None, "correct"),
        (sigmoid, [60], 1.01 * math.exp(-60), "wrong"),
        (tanh, [18], lambda x: 1 - tanh(x) ** 2, "inconclusive"),
        (lambda x: 1e20 + math.sin(x), [1], math.cos, "inconclusive"),
        (lambda x: 1e20 + x * x.data, [1], None, "inconclusive"),
        (sqrt, [0], None, "inconclusive"),
        (lambda x: x * math.exp(x), [1], lambda x: (1 + x) * math.exp(x), "correct"),
        (lambda x: x * math.exp(x), [1], math.exp, "wrong"),
        (lambda x: x * x.data, [2], None, "wrong"),
        ("x^2 y", {"x": 3, "y": 2}, ["2xy", "x^2"], "correct"),
        (
            lambda a, b: [a * b, a - b],
            np.array([2.0, 3.0]),
            lambda a, b: [[b, a], [1, -1]],
            "correct",
        ),
        (lambda a, b: [a * b, a - b], [2, 3], lambda a, b: [[b, 1], [a, -1]], "wrong"),
    ],
)
def test_verdicts(f, at, claimed, verdict):
    report = gradcheck(f, at, claimed)
    assert (report.verdict, bool(report)) == (verdict, verdict == "correct")
    assert report.reason or verdict in ("correct", "wrong")


@settings(max_examples=150)
@given(programs, st.floats(-8, 8), st.sampled_from([-1, 1]))
def test_right_is_never_wrong_and_one_percent_off_is_never_correct(program, power, sign):
    point = [sign * 10**power]
    true = derivative(lambda x: run(program, MPMATH, x), point, 0)
    if abs(true) > 1e-30:  # beyond this the oracle has too few digits
        assert gradcheck(lambda x: run(program, OURS, x), point, true).verdict != "wrong"
        assert gradcheck(lambda x: run(program, OURS, x), point, 1.01 * true).verdict != "correct"
    assert gradcheck(lambda x: run(program, OURS, x), point).verdict != "wrong"


def test_a_kink_gives_both_slopes():
    (finding,) = gradcheck(lambda x: abs(x - 1) + x * x, [1]).findings
    assert (finding.left, finding.right) == approx((1, 3), rel=1e-3)


def test_a_wrong_rule_deep_inside_is_named():
    good = primitive("cube", lambda x: x**3, lambda x, y: 3 * x * x)
    bad = primitive("ratio", lambda a, b: a / b, lambda a, b, y: (1 / b, y / b))
    report = gradcheck(lambda x: tanh(good(bad(x + 1, exp(x)))) * x, [0.5])
    assert "ratio is wrong for input 2" in report.culprit and "cube" not in report.culprit


def test_a_network_is_checked_by_name_and_left_untouched():
    model = MLP(2, [3, 2], "relu", "softmax", seed=0)
    loss = cross_entropy(model([1, 2]), 0)
    loss.backward()
    before = [(p.data, p.grad) for p in model.parameters()]
    for f in (lambda: cross_entropy(model([1, 2]), 0), loss):
        report = gradcheck(f, model)
        assert report and len(report.findings) == 17 and "∂ℓ/∂W₁[3,2]" in repr(report)
    assert [(p.data, p.grad) for p in model.parameters()] == before


def test_the_table_the_plot_and_the_assertion(tmp_path):
    report = gradcheck(exp, [Value(1.0, "a<b$^$")])
    assert "a&lt;b" in report._repr_html_()
    centred = report.plot().axes[0].lines[0].get_ydata()
    assert min(centred) < 1e-9 < 1e-3 < min(centred[0], centred[-1])
    assert report.plot().save(tmp_path / "p.png").stat().st_size > 1000
    assert_gradients(relu, [0], allow=["kink"])
    with pytest.raises(AssertionError, match="kink"):
        assert_gradients(relu, [0])


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["(5-3x)^2", "--claim", "f'(x) = -6(5-3x)"], 0, "correct"),
        (["(5-3x)^2", "--claim", "2(5-3x)"], 1, "inner derivative forgotten"),
        (["(5-3x"], 2, "never closed"),
        (["relu(x-1)"], 3, "from the left"),
        (["sqrt(x-1)"], 4, "both sides"),
    ],
)
def test_the_command(retrograd, arguments, status, said):
    result = retrograd("check", *arguments, "--at", "x=1")
    assert result.returncode == status and said in result.stdout + result.stderr


def test_claims_go_by_their_labels_and_may_use_named_quantities(retrograd):
    claims = ["--claim", "df/dx=2x y", "--claim", "df/dy = g"]
    assert retrograd("check", "g = x^2; f = g y", "--at", "y=2,x=3", *claims).returncode == 0


def test_a_loss_that_cannot_move_is_refused():
    model, other = MLP(1, [1], seed=0), MLP(1, [1], seed=0)
    loss = squared_error(model([1.0]), 2.0)
    with pytest.raises(ValueError, match="inside the function"):
        gradcheck(lambda: loss, model)
    with pytest.raises(ValueError, match="none of these parameters"):
        gradcheck(lambda: squared_error(model([1.0]), 2.0), other)


def test_a_claim_is_read_as_a_formula_is():
    assert gradcheck("(x+1)^2 y^2/2", {"x": 1, "y": 2}, ["(x+1)y^2", "(x+1)^2 y"])
