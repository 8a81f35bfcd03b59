import json
import math
import random
import re

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from in_process import command
from oracle import EXACT, MPMATH, OURS, derivative, programs, run
from pytest import approx

from autograd import (
    Value,
    assert_gradients,
    cos,
    exp,
    gradcheck,
    log,
    maximum,
    minimum,
    ops,
    primitive,
    relu,
    sigmoid,
    sin,
    sqrt,
    tanh,
)
from autograd.check.formula_check import FormulaCheck
from autograd.check.precise import Replay
from nn import MLP, cross_entropy, squared_error

own_relu = primitive("own_relu", lambda x: max(x, 0.0), lambda x, y: float(x > 0))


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
        # Kinks that cancel: the slopes are 0.5, 1, 1 and 1, whatever the engine says.
        (lambda x: relu(x) + log(1 + exp(-abs(x))), [0], None, "wrong"),
        (lambda x: relu(x) + log(1 + exp(-abs(x))), [0], 0.5, "correct"),
        (lambda x: relu(2 * x - 2) / 2 - relu(1 - x), [1], None, "wrong"),
        (lambda x: own_relu(x) - own_relu(-x), [0], None, "wrong"),
        (lambda x: own_relu(x) - own_relu(-x), [0], 1, "correct"),
        (lambda x: maximum(x, 0) + minimum(x, 0), [0], None, "correct"),
        # Kinks that are small, or between two floats, or jumps.
        (lambda x: 1e20 + abs(x), [0], None, "kink"),
        (lambda x: x + abs(x) / 1000, [0], None, "kink"),
        (lambda x: abs(3 * x - 1), [1 / 3], None, "kink"),
        (lambda x: 100 + abs(sin(x)), [math.pi], None, "kink"),
        (lambda x: math.fabs(x - 1), [1], 0, "kink"),
        (lambda x: math.copysign(1, x), [0], 0, "kink"),
        (own_relu, [0], None, "kink"),
        (lambda x: (1 - math.cos(x)) / x**2, [1e-3], -1e-3 / 12, "inconclusive"),
        # Slopes that are 0 but for rounded numbers, and slopes that are merely small.
        (sin, [math.pi / 2], 0, "correct"),
        (math.sin, [math.pi / 2], 0, "correct"),
        (lambda x: 1e12 * sin(x), [math.pi / 2], 0, "correct"),
        (lambda x: sin(x + math.pi / 2), [0], 0, "correct"),
        (lambda x, y: sin(x) * y, [math.pi, 2], [-2, 0], "correct"),
        (lambda x, y: math.sin(x) * y, [math.pi, 2], [-2, 0], "correct"),
        (lambda x: 0.1 * x + 0.2 * x - 0.3 * x, [1], 0, "correct"),
        (lambda x: sin(x) ** 2 + cos(x) ** 2, [0.7], None, "correct"),
        (lambda x: 3 + own_relu(x), [-1], None, "correct"),
        (lambda x: abs(x) ** 1.5, [0], 0, "correct"),
        (sin, [math.pi / 2], 1e-9, "wrong"),
        (lambda x: 1 + math.pow(x, 3), [0], 0, "correct"),
        (lambda x, y: math.exp(x), [0, 5], [1, 0], "correct"),
        (lambda x: 2 + max(math.sinh(x), 0) ** 2, [-0.5], 0, "correct"),
        (math.tanh, [16], 0, "inconclusive"),
        (math.tanh, [60], 0, "inconclusive"),
        (sin, [1.5707], 0, "wrong"),
        (sigmoid, [60], 0, "wrong"),
        (lambda x: x * x, [1e-20], 0, "wrong"),
        (lambda x: sin(x**3), [1e8], 0, "wrong"),
        (lambda x: exp(x.data), [1e-12], None, "wrong"),
        # "Correct" is agreement to four digits.
        (exp, [0], 1.00009, "correct"),
        (exp, [0], 1.00011, "wrong"),
        # Formulas that are right only by luck, and ones that hold on their own side of a kink.
        (lambda x: x**2, [2], lambda x: x**2, "wrong"),
        (math.cos, [0], math.sin, "wrong"),
        ("sigmoid(x)", {"x": 20}, "exp(-x)", "wrong"),
        ("x^2 y", {"x": 1, "y": 1}, ["2x", "x^2"], "wrong"),
        ("x^2", {"x": 2}, "4", "correct"),
        ("ln(x - 5)", {"x": 6}, "1/(x - 5)", "correct"),
        ("relu(x - 1)^2", {"x": 1.01}, "2(x - 1)", "only here"),
        (lambda x: math.fabs(x - 1) * x, [1.5], lambda x: 2 * x - 1, "only here"),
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
def test_the_command(arguments, status, said):
    result = command("check", *arguments, "--at", "x=1")
    assert result.returncode == status and said in result.stdout + result.stderr


def test_claims_go_by_their_labels_and_may_use_named_quantities():
    claims = ["--claim", "df/dx=2x y", "--claim", "df/dy = g"]
    assert command("check", "g = x^2; f = g y", "--at", "y=2,x=3", *claims).returncode == 0


def test_a_loss_that_cannot_move_is_refused():
    model, other = MLP(1, [1], seed=0), MLP(1, [1], seed=0)
    loss = squared_error(model([1.0]), 2.0)
    with pytest.raises(ValueError, match="inside the function"):
        gradcheck(lambda: loss, model)
    with pytest.raises(ValueError, match="none of these parameters"):
        gradcheck(lambda: squared_error(model([1.0]), 2.0), other)


def test_a_claim_is_read_as_a_formula_is():
    assert gradcheck("(x+1)^2 y^2/2", {"x": 1, "y": 2}, ["(x+1)y^2", "(x+1)^2 y"])


def test_the_error_bound_is_the_same_whatever_the_rule_says():
    def finding(slope):
        own = primitive("own", math.sin, lambda x, y: slope)
        return gradcheck(own, [1.0]).findings[0]

    assert len({(finding(slope).measured, finding(slope).error) for slope in (0, -1, 1e9)}) == 1
    assert abs(finding(0).measured - math.cos(1)) <= finding(0).error < 1e-8


def test_a_verdict_prints_as_its_word():
    verdict = gradcheck(relu, [0]).verdict
    assert (repr(verdict), f"{verdict}", json.dumps(verdict)) == ("'kink'", "kink", '"kink"')


@pytest.mark.parametrize("op", ops.TABLE, ids=repr)
def test_the_second_opinion_keeps_its_digits_in_every_operation(op):
    numbers = [0.3, 0.7, 1.1][: op.arity or 3]
    inputs = list(map(Value, numbers))
    exact = EXACT[op.name](*map(mpmath.mpf, numbers))
    assert abs(Replay([*inputs, op(*inputs)]).result - exact) < 1e-50


@pytest.mark.parametrize(("hidden", "dropped"), [(2, 0.5), (4, 0.1), (40, 0.02)])
def test_dropout_is_noticed(hidden, dropped):
    model = MLP(2, [hidden, 1], seed=0)
    first, last = model.layers
    for seed in range(20):
        coin = random.Random(seed)

        def loss(coin=coin):
            kept = [h * float(coin.random() > dropped) for h in first([1.0, 2.0])]
            return squared_error(last(kept)[0], 1.0)

        report = gradcheck(loss, model)
        assert report.verdict == "inconclusive" and "varies" in report.reason


def test_cancelling_kinks_are_explained():
    result = command("check", "relu(x)+log(1+e^(-|x|))", "--at", "x=0")
    assert result.returncode == 1 and "0.5" in result.stdout and "convention" in result.stdout


def test_the_point_is_known_to_be_rounded():
    assert command("check", "sin(x)", "--at", "x=pi/2", "--claim", "0").returncode == 0


def test_a_lucky_formula_is_shown_a_point_where_it_fails():
    result = command("check", "(5-3x)^2", "--at", "x=1", "--claim=-12x")
    point, claimed, measured = gradcheck("(5-3x)^2", {"x": 1}, "-12x").worst.counterexample
    assert (claimed, measured) == approx((-12 * point["x"], 18 * point["x"] - 30))
    assert result.returncode == 1 and f"at x = {point['x']} it gives" in result.stdout


@pytest.mark.parametrize("formula", ["0.01498x + 4e-7|x|", "1000x + relu(x)/20", "-x - 3e-5|x|"])
def test_a_slight_kink_shows_digits_that_differ(formula):
    left, right = re.findall(r"(\S+) from the", gradcheck(formula, {"x": 0}).reason)
    assert left != right


def test_the_reading_is_shown():
    shown = command("check", "1 - x^2/y", "--at", "x=1,y=2", "--claim=-2x/y", "--claim=(x/y)^2")
    assert "1 − x²/y, at x = 1, y = 2" in shown.stdout and "∂f/∂y: (x/y)²" in shown.stdout


@pytest.mark.parametrize("claim", ["-1/(1+x)^2", "-0.25"])
def test_a_reversed_numerator_is_named_first(claim):
    advice = FormulaCheck("x/(1+x)", {"x": 1}, [claim]).advice["x"]
    assert "quotient rule slip" in advice[0]


def test_a_mistake_that_fits_only_at_the_point_is_not_named():
    advice = " ".join(FormulaCheck("x/(1+x)", {"x": 1}, ["-1/(1+x)^2"]).advice["x"])
    assert "quotient rule slip" in advice and "path omitted" not in advice
    assert "path omitted" in FormulaCheck("x/(1+x)", {"x": 1}, ["-x/(1+x)^2"]).advice["x"][0]


def test_labelled_claims_may_leave_inputs_out():
    arguments = ("check", "x^2 y", "--at", "x=3,y=2", "--claim")
    result = command(*arguments, "df/dy = x^2")
    assert result.returncode == 0 and "∂f/∂x" not in result.stdout
    assert command(*arguments, "x^2").returncode == 2
    assert command(*arguments, "df/dy = x^2", "--claim", "df/dy = 1").returncode == 2


def test_a_check_is_plain_data():
    data = FormulaCheck("(5-3x)^2 + |y|", {"x": 1, "y": 0}, {"y": "0", "x": "2(5-3x)"}).data()
    x, y = json.loads(json.dumps(data, allow_nan=False))["derivatives"]
    assert (data["verdict"], x["claimed"], x["measured"]) == ("wrong", 4, approx(-12))
    assert "inner derivative forgotten" in x["advice"][0]
    assert (y["verdict"], y["measured"], y["advice"]) == ("kink", None, [])
    step, off = x["curve"]["steps"][4], x["curve"]["one_sided"][4]
    assert off == approx(abs(-12 + 9 * step - 4) / 4)


@pytest.mark.parametrize(
    ("arguments", "fix"),
    [
        ((lambda a, b: a * b, 3.0, 4.0), "gradcheck(f, [a, b])"),
        ((lambda w: w[0] * w[1], [3.0, 4.0]), "lambda *xs: f(xs)"),
        ((lambda: 1.0, [3.0]), "needs the model"),
    ],
)
def test_a_point_that_does_not_fit_is_told_what_to_write(arguments, fix):
    with pytest.raises(TypeError) as caught:
        gradcheck(*arguments)
    assert fix in str(caught.value)


def test_a_kink_shows_no_step_since_nothing_was_measured():
    row = repr(gradcheck(lambda x: x.relu(), [0.0])).splitlines()[-1]
    assert row.partition("kink")[0].split() == ["∂f/∂x", "0"]
