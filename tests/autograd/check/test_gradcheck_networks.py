"""Large networks, whose derivatives are checked many at a time."""

import math
import random

import pytest

from autograd import gradcheck, primitive
from autograd.check import gradcheck as verdicts
from autograd.check import subject
from nn import MLP, cross_entropy, squared_error


def network(activation, sizes=(24, 12, 4), x=None):
    model = MLP(sizes[0], list(sizes[1:]), activation, "softmax", seed=1)
    x = x or [max(math.sin(j), 0.0) for j in range(sizes[0])]
    calls = []

    def loss():
        calls.append(1)
        return cross_entropy(model(x), 1)

    loss().backward()
    return model, loss, calls


@pytest.mark.parametrize("activation", ["relu", "tanh", "sigmoid"])
def test_a_right_network_passes_untouched_and_the_report_says_how(activation):
    model, loss, _ = network(activation)
    before = [(p.data, p.grad) for p in model.parameters()]
    for f in (loss, loss()):
        report = gradcheck(f, model)
        assert report and len(report.findings) == 352
        assert "352 derivatives along" in repr(report) and "would have shown" in repr(report)
    assert [(p.data, p.grad) for p in model.parameters()] == before


def test_the_number_of_evaluations_does_not_grow_with_the_network():
    model, loss, calls = network("relu", (64, 32, 10))
    assert gradcheck(loss, model) and len(calls) < 200


@pytest.mark.parametrize("activation", ["relu", "tanh"])
@pytest.mark.parametrize("factor", [1.01, 0.0, -1.0])
def test_one_wrong_gradient_is_named(activation, factor):
    model, loss, _ = network(activation)
    right = [p.grad for p in model.parameters()]
    smallest = min((abs(g), i) for i, g in enumerate(right) if g)[1]
    for i in [smallest, 0, len(right) - 1, *random.Random(0).sample(range(len(right)), 6)]:
        claims = [*right[:i], factor * right[i] if right[i] else 1e-5, *right[i + 1 :]]
        report = gradcheck(loss, model, claims)
        assert [j for j, f in enumerate(report.findings) if f.verdict != "correct"] == [i]
        assert report.verdict == "wrong" and report.worst.name in repr(report)


def test_two_faults_that_would_cancel_in_a_plain_sum():
    model, loss, _ = network("tanh")
    claims = [p.grad for p in model.parameters()]
    claims[1] += 1e-3
    claims[2] -= 1e-3
    findings = gradcheck(loss, model, claims).findings
    assert [i for i, f in enumerate(findings) if f.verdict == "wrong"] == [1, 2]


def test_gradients_given_to_six_digits_pass():
    model, loss, _ = network("tanh")
    assert gradcheck(loss, model, [float(f"{p.grad:.6g}") for p in model.parameters()])


def test_a_wrong_activation_is_blamed_and_the_rest_not_called_correct():
    model, loss, _ = network(primitive("squash", math.tanh, lambda u, h: 1 - h))
    report = gradcheck(loss, model)
    assert report.verdict == "wrong" and "squash is wrong" in report.culprit
    first_layer = report.findings[: 12 * 25]
    assert not any(f.verdict == "correct" for f in first_layer if abs(f.claimed) > 1e-4)


def test_inputs_that_were_never_scaled_are_no_obstacle():
    x = [max(200 * math.sin(j), 0.0) for j in range(64)]
    for seed in range(8):
        model = MLP(64, [32, 10], "relu", "softmax", seed=seed)
        assert gradcheck(lambda model=model: squared_error(model(x), [0] * 10), model)


def test_a_unit_on_its_kink_is_found():
    model, loss, _ = network("relu", x=[0.0] * 24)
    model.layers[0].neurons[5].b.data = 0.0
    report = gradcheck(loss, model)
    assert report.verdict == "kink" and "b₁" in report.worst.name


@pytest.mark.parametrize(
    ("module", "limit"), [(subject, "MAX_DERIVATIVES"), (verdicts, "MAX_EDGES")]
)
def test_past_a_limit_it_refuses_at_once(module, limit, monkeypatch):
    model, loss, calls = network("relu")
    monkeypatch.setattr(module, limit, 300)
    with pytest.raises(ValueError, match="up to 300"):
        gradcheck(loss, model)
    assert len(calls) <= 3
