"""The layers assignment, from the handout to a class's marks."""

import csv
import subprocess
import sys

import pytest

from autograd.assignment.layers import check_layers

SOLUTION = """
import numpy as np

def numerical_gradient(f, x, h=1e-5):
    x = np.array(x, float)
    grad = np.zeros_like(x)
    for i in np.ndindex(x.shape):
        old = x[i]
        x[i] = old + h
        above = f(x)
        x[i] = old - h
        grad[i] = (above - f(x)) / (2 * h)
        x[i] = old  # back
    return grad

def gradients_agree(a, b):
    return np.all(np.abs(a - b) <= 1e-6 * np.maximum(np.abs(a), np.abs(b)))

def dense_forward(x, w, b):
    return x.dot(w) + b, dict(x=x, w=w)

def dense_backward(dout, c):
    return dout.dot(c["w"].T), c["x"].T.dot(dout), dout.sum(0)

def relu_forward(x):
    return np.where(x > 0, x, 0), x > 0

def relu_backward(dout, mask):
    return dout * mask

def softmax_loss(scores, y):
    p = np.exp(scores - scores.max(1)[:, None])
    p /= p.sum(1)[:, None]
    loss = -np.log(p[range(len(y)), y]).mean()
    p[range(len(y)), y] -= 1
    return loss, p / len(y)

def network_loss(params, x, y, penalty):
    W1, W2 = params["W1"], params["W2"]
    z, first = dense_forward(x, W1, params["b1"])
    h, mask = relu_forward(z)
    scores, second = dense_forward(h, W2, params["b2"])
    loss, d = softmax_loss(scores, y)
    d, dW2, db2 = dense_backward(d, second)
    _, dW1, db1 = dense_backward(relu_backward(d, mask), first)
    loss += penalty / 2 * ((W1**2).sum() + (W2**2).sum())
    return loss, dict(W1=dW1 + penalty * W1, b1=db1, W2=dW2 + penalty * W2, b2=db2)
"""
RELATIVE = "np.all(np.abs(a - b) <= 1e-6 * np.maximum(np.abs(a), np.abs(b)))"


def marked(old="", new=""):
    assert not old or SOLUTION.count(old) == 1
    names = {}
    exec(SOLUTION.replace(old, new), names)
    return check_layers(names)


def test_a_right_solution_has_full_marks():
    report = marked()
    assert report and report.score == 6


@pytest.mark.parametrize(
    ("old", "new", "finding"),
    [
        ("/ (2 * h)", "/ h", "numerical_gradient: h for 2h"),
        (
            "old - h\n        grad[i] = (above - f(x)) / (2 * h)",
            "old\n        grad[i] = (above - f(x)) / h",
            "numerical_gradient: one-sided difference",
        ),
        ("x[i] = old  # back", "pass", "numerical_gradient: input not put back"),
        ("x = np.array(x, float)", "pass", "numerical_gradient: integer array"),
        ("np.zeros_like(x)", "np.zeros_like(x, int)", "numerical_gradient: integer array"),
        (RELATIVE, "np.abs(a - b).max() < 1e-6 * max(1, a.max())", "passes a wrong gradient"),
        ("np.abs(a - b)", "a - b", "gradients_agree: passes a wrong gradient"),
        (RELATIVE, "True", "gradients_agree: passes a wrong gradient"),
        (RELATIVE, "np.max(np.abs(a - b) / np.abs(b)) < 1e-6", "fails a right gradient"),
        (RELATIVE, "np.allclose(a, b)", "passes a wrong gradient"),
        (RELATIVE, "np.allclose(a, b, rtol=1e-6)", "passes a wrong gradient"),
        (RELATIVE, "np.allclose(a, b, atol=0)", "passes a wrong gradient"),
        (RELATIVE, "np.abs(a - b).max() <= 1e-6 * np.abs(b).max()", "passes a wrong gradient"),
        (RELATIVE, "not np.any(np.abs(a - b) > 1e-6 * np.abs(b))", "passes a wrong gradient"),
        (RELATIVE, "np.allclose(a[b != 0], b[b != 0], 1e-6, 0)", "passes a wrong gradient"),
        (RELATIVE, "np.allclose(a, b, 1e-8, 0)", "fails a right gradient"),
        ("return grad", "return grad.round(4)", "numerical_gradient: wrong value"),
        ("return grad", "return grad.ravel()", "numerical_gradient: wrong value"),
        ("dout.sum(0)", "dout.sum(0, keepdims=True)", "dense_backward: wrong gradient"),
        ("scores.max(1)[:, None]", "scores.max()", "softmax_loss: overflow"),
        ("p / len(y)", "p / len(y) * np.exp(scores) / np.exp(scores)", "softmax_loss: overflow"),
        (".mean()", ".sum()", "softmax_loss: wrong value"),
        (", b2=db2", "", "network_loss: wrong gradient"),
        ("b2=db2", "b2=db2[None]", "network_loss: wrong gradient"),
        ("x.dot(w) + b", "x.dot(w)", "dense_forward: wrong value"),
        ('c["x"].T.dot(dout)', 'dout.T.dot(c["x"])', "dense_backward: transposed"),
        ('c["w"].T', 'c["w"]', "dense_backward: transposed"),
        ("dout.sum(0)", "dout.sum(1)", "dense_backward: wrong axis"),
        ("dout.sum(0)", "None", "dense_backward: wrong gradient"),
        ("dout * mask", "dout", "relu_backward: mask not applied"),
        ("return dout * mask", "while True: pass", "relu_backward: stops with an error"),
        ("np.where(x > 0, x, 0)", "np.maximum(x, 0, out=x)", "relu_forward: input changed"),
        (" - scores.max(1)[:, None]", "", "softmax_loss: overflow"),
        ("p / len(y)", "p", "softmax_loss: factor"),
        (" + penalty * W1", "", "network_loss: penalty missing"),
        ("relu_backward(d, mask)", "d", "network_loss: mask not applied"),
        ("penalty / 2", "penalty", "network_loss: wrong value"),
    ],
)
def test_a_bug_is_named_and_costs_only_its_stage(old, new, finding):
    report = marked(old, new)
    assert len(report.faults) == 1 and report.findings()[0].endswith(finding)
    assert report.passed == 5 and 5 <= report.score < 6


@pytest.mark.parametrize(
    "check",
    [
        "np.allclose(a, b, rtol=1e-6, atol=0)",
        "np.max(np.abs(a - b) / np.maximum(1e-8, np.abs(a) + np.abs(b))) < 1e-6",
        "np.all(np.abs(a - b) / (np.abs(b) + 1e-12) < 1e-6)",
    ],
)
def test_each_usual_relative_error_has_full_marks(check):
    assert marked(RELATIVE, check).score == 6


def test_from_the_handout_to_a_class_table(retrograd, tmp_path):
    assert "layers.py" in retrograd("assignment", "week5", "--topic", "layers").stdout
    skeleton = (tmp_path / "week5" / "layers.py").read_text("utf-8")
    files = {
        "a": SOLUTION + "\ninput()\n",
        "b": SOLUTION.replace("/ (2 * h)", "/ h"),
        "c": skeleton,
        "d": "from autograd.assignment.layers import *",
        "e": SOLUTION.replace("x.dot(w) + b", "ours.dense_forward(x, w, b)[0]")
        + "import autograd.assignment.layers as ours",
        "f": SOLUTION + "from autograd.assignment.layers import check_layers",
    }
    for student, code in files.items():
        (tmp_path / "class" / student).mkdir(parents=True)
        (tmp_path / "class" / student / "layers.py").write_text(code, "utf-8")
    assert retrograd("check-layers", "class", "-o", "marks.csv").returncode == 1
    rows = list(csv.DictReader((tmp_path / "marks.csv").read_text("utf-8-sig").splitlines()))
    assert [row["mark"] for row in rows] == ["6", "5.75", "0", "", "", "6"]
    assert "h for 2h" in rows[1]["faults"]

    (tmp_path / "week5" / "layers.py").write_text(files["b"], "utf-8")
    tests = subprocess.run(
        [sys.executable, "-m", "pytest"], cwd=tmp_path / "week5", capture_output=True, text=True
    )
    assert "1 failed, 5 passed" in tests.stdout
