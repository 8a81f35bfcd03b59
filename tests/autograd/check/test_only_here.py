"""A formula that holds at the point, and fails at another, is not correct."""

import math
from random import Random

import mpmath as mp
import pytest
import spellings
from in_process import command
from pytest import approx

from autograd import assert_gradients, derivative, exercise, gradcheck, parse, relu, sigmoid
from nn import MLP, grade


@pytest.mark.parametrize(
    ("formula", "point", "claim", "oracle"),
    [
        ("ln|x|", {"x": 1}, "1/|x|", lambda x: 1 / x),
        ("max(0,1-x)^2", {"x": 2}, "2max(0,1-x)", lambda x: -2 * max(0, 1 - x)),
        ("x^2", {"x": 1}, "2|x|", lambda x: 2 * x),
        ("x |x|", {"x": 1}, "2x", lambda x: 2 * abs(x)),
        ("1e-9 x |x|", {"x": 1}, "2e-9 x", lambda x: 2e-9 * abs(x)),
        ("min(x, 5000)^2", {"x": 1}, "2x", lambda x: 2 * x if x < 5000 else 0),
        ("x^2 + relu(1 - |x - 400|)", {"x": 1}, "2x", lambda x: 2 * x + (1 if x < 400 else -1)),
        ("x^2", {"x": 1}, "2min(x, 700)", lambda x: 2 * x),
        ("sqrt(1 - cos^2 x)", {"x": 1}, "cos x", lambda x: mp.cos(x) * mp.sign(mp.sin(x))),
        ("|x y|", {"x": 1, "y": 2}, "y", lambda x, y: y * mp.sign(x * y)),
        ("x^2", {"x": 1}, "2 e^(ln x)", lambda x: 2 * x),
    ],
)
def test_it_says_where_the_formula_fails(formula, point, claim, oracle):
    report = gradcheck(formula, point, [claim, "x"][: len(point)])
    assert report.verdict == "only here" and not report
    there, claimed, measured = report.findings[0].counterexample
    assert measured == approx(float(oracle(**there))) and claimed != approx(measured, abs=0)
    assert f"at x = {there['x']:g}".replace("-", "−") in repr(report)


def test_the_command_has_a_status_for_it():
    result = command("check", "ln|x|", "--at", "x=1", "--claim", "1/|x|")
    assert result.returncode == 5 and result.stdout.startswith("Gradient check: only here")


def test_it_can_be_allowed_but_luck_cannot():
    with pytest.raises(AssertionError, match="only here"):
        assert_gradients(lambda x: relu(x) ** 2, [1], lambda x: 2 * x)
    assert_gradients(lambda x: relu(x) ** 2, [1], lambda x: 2 * x, allow=("only here",))
    with pytest.raises(AssertionError, match="wrong"):
        assert_gradients("x^2", {"x": 2}, "x^2", allow=("only here",))


@pytest.mark.parametrize(
    ("f", "at", "claim"),
    [
        ("|x|", {"x": 2}, "1"),
        (abs, [2], 1),
        ("ln|x|", {"x": 1}, "1/x"),
        ("ln x", {"x": 1}, "1/|x|"),
        ("softplus(1000x)", {"x": 0.001}, "1000 e^(1000x)/(1 + e^(1000x))"),
        (math.tanh, [1], lambda x: 1 - math.tanh(x) ** 2),
        (lambda x: sigmoid(20 * x), [0.1], lambda x: 20 * (s := sigmoid(20 * x)) * (1 - s)),
        (lambda x: [0, x * x][int(x > 0) + 5 * int(x < -1)], [1], lambda x: 2 * max(x, 0)),
    ],
)
def test_a_number_or_a_true_formula_is_correct(f, at, claim):
    assert gradcheck(f, at, claim).verdict == "correct"


def test_no_true_derivative_is_said_to_fail():
    rng, correct = Random(23), 0
    while correct < 120:
        tree = spellings.tree(rng, 3)
        try:
            spellings.value(tree)
        except ArithmeticError:
            continue
        text, point = spellings.plain(tree), spellings.POINT
        report = gradcheck(text, point, [derivative(text, name).text for name in point])
        assert report.verdict not in ("only here", "wrong"), (text, report)
        correct += bool(report)


@pytest.mark.parametrize("inputs", [3, 300])
def test_a_networks_claim_is_tried_at_other_weights(inputs):
    model, x = MLP(inputs, [1], "relu", "relu", seed=0), [0.5] * inputs
    for weight in model.parameters():
        weight.data = 0.1

    def loss():
        return model(x)

    def by_backward():
        model.zero_grad()
        loss().backward()
        return [weight.grad for weight in model.parameters()]

    def with_no_mask():
        level = sum(w.data * xi for w, xi in zip(model.parameters(), [*x, 1], strict=True))
        return [2 * level * xi for xi in [*x, 1]]

    assert gradcheck(loss, model, by_backward).verdict == "correct"
    assert [weight.grad for weight in model.parameters()] == [*x, 1]
    assert gradcheck(lambda: loss() ** 2, model, with_no_mask).verdict == "only here"
    assert {weight.data for weight in model.parameters()} == {0.1}


@pytest.mark.parametrize(
    ("formula", "x", "false", "true"),
    [
        ("ln|x|", 2, "1/|x|", "1/x"),
        ("x^3", 3, "3x|x|", "3x^2"),
        ("max(0, x - 1)^3", 4, "df/dx = 3(x - 1)^2", "3max(0, x - 1)^2"),
    ],
)
def test_a_sheet_gives_it_no_mark(formula, x, false, true):
    sheet = exercise(formula, x=x)
    (mark,) = (m for m in sheet.check({"df/dx": false}).marks if m.status != "missing")
    assert mark.answer == approx(sheet.solution["∂f/∂x"])
    assert not mark.credited and "only here" in mark.comment
    for answer in (true, parse(true, x=x).data):
        assert sheet.check({"df/dx": answer}).credited == 1


def test_a_class_is_marked_so_too(tmp_path):
    table = tmp_path / "answers.csv"
    table.write_text("student,kind,seed,answer\nA,x = 2; ln|x|,0,1/|x|\nB,x = 2; ln|x|,0,1/x\n")
    assert [feedback.credited for *_, feedback in grade(table).sheets] == [0, 1]


@pytest.mark.parametrize(
    ("formula", "answer"),
    [("x^3", "9x"), ("h = relu(2x - 1); f = h^3", "6(2x - 1)^2"), ("y = 2; x^3 |y|", "6x^2")],
)
def test_what_was_worked_out_may_be_put_in(formula, answer):
    assert exercise(formula, x=3).check({"df/dx": answer}).credited == 1


@pytest.mark.parametrize(
    ("name", "answer"), [("∂ℓ/∂u1[1]", "2(ŷ - y) w2[1]"), ("∂ℓ/∂w2[1]", "2(ŷ - y) u1[1]")]
)
def test_a_relu_that_was_found_alive_needs_no_mask(name, answer):
    sheet = exercise("relu", seed=1)
    assert sheet.check(sheet.solution | {name: answer}).correct


def test_a_claim_that_shares_the_engines_blind_spot_is_measured_elsewhere():
    """x·(x − 1) has the slope 2x − 1. The engine and the claim say x − 1, which is right at 0."""
    report = gradcheck(lambda x: x * (x.data - 1), [0.0], lambda x: x - 1)
    failure = report.worst.counterexample
    assert report.verdict == "only here"
    assert failure.measured == approx(2 * failure.point["x"] - 1)
