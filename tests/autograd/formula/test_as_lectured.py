"""Formulas, claims and points as a lecturer types them. PyTorch gives the true gradients."""

import numpy as np
import pytest
from evaluator import check_steps_in_letters
from in_process import command

from autograd import FormulaError, derivative, exercise, language, parse, steps
from autograd.check.formula_check import FormulaCheck
from autograd.formula.in_letters import in_letters, letters_of
from autograd.formula.parse import value_of
from autograd.formula.shapes import shape_of


def assert_is_the_gradient(torch, answer, formula, f, name, sizes):
    rng = np.random.default_rng(0)
    point = {letter: rng.uniform(0.1, 0.9, size) for letter, size in sizes.items()}
    tensors = {k: torch.tensor(x, requires_grad=True) for k, x in point.items()}
    f(**tensors).backward()
    found = parse(answer, **{k: x.tolist() for k, x in point.items()})
    numbers = [x.data for x in np.ravel(found)]
    assert numbers == pytest.approx(tensors[name].grad.flatten().tolist()), formula


@pytest.mark.parametrize(
    "formula",
    [
        r"z = W\vec x + \vec b; L = \|z\|^2",
        r"z = W\mathbf x + b; L = \|z\|^2",
        r"z = \mathbf W x + b; L = \|z\|^2",
        r"z = Wx + \vec b; L = sum(z^2)",
        r"\vec z = Wx + b; L = sum(z^2)",
        "z = 𝐖x + 𝐛; L = sum(z^2)",
        "x ∈ ℝ^n; z = Wx + b; L = sum(z^2)",
    ],
)
def test_marking_some_letters_leaves_the_others_their_shapes(torch, formula):
    sizes = {"W": (2, 3), "x": (3,), "b": (2,)}
    for name in sizes:
        answer = derivative(formula, name).text
        assert_is_the_gradient(
            torch, answer, formula, lambda W, x, b: ((W @ x + b) ** 2).sum(), name, sizes
        )
    assert command("check", formula, "--claim", "dL/dW = 2 z x^T").returncode == 0


@pytest.mark.parametrize(
    ("formula", "matrices", "vectors"),
    [
        (r"‖X\vec w + b - \vec y‖²/N + C‖\vec w‖²", "X", "wy"),
        (r"‖Wx + \vec b - \vec y‖²", "W", "xby"),
        (r"‖(A + B)\vec x‖²", "AB", "x"),
        (r"‖(1 - C)\vec x - N\vec m‖²", "", "xm"),
        (r"‖softmax(W\vec x/T)‖² + ‖T\vec x‖²", "W", "x"),
        (r"(\vec w^T x + b - y)^2", "", "wx"),
        (r"‖a \cdot \vec x + \vec b‖", "", "xb"),
        ("‖𝐗W + b‖", "XW", "b"),
    ],
)
def test_counts_penalties_and_a_plain_bias_stay_numbers(formula, matrices, vectors):
    ranks = {x.label: shape_of(x).rank for x in letters_of(in_letters(formula))}
    arrays = dict.fromkeys(matrices, 2) | dict.fromkeys(vectors, 1)
    assert {name: rank for name, rank in ranks.items() if rank} == arrays


def cross_entropy(u, y):
    return (u.exp().log1p() - y * u).sum()


NEURON = "u = wx + b; p = σ(u); L = -y ln p - (1 - y) ln(1 - p)"
LAYER = "p = σ(Wx + b); L = -yᵀ ln(p) - (1 - y)ᵀ ln(1 - p)"
BATCH = "P = σ(𝐗𝐖); L = -sum(𝐘 ⊙ ln(P) + (1 - 𝐘) ⊙ ln(1 - P))"
OF_A_NEURON = lambda w, x, b, y: cross_entropy(w * x + b, y), dict.fromkeys("wxby", ())
OF_A_LAYER = lambda W, x, b, y: cross_entropy(W @ x + b, y), {"W": (2, 3), "x": 3, "b": 2, "y": 2}
OF_A_BATCH = lambda X, W, Y: cross_entropy(X @ W, Y), {"X": (4, 3), "W": (3, 2), "Y": (4, 2)}


@pytest.mark.parametrize(
    ("formula", "name", "shown", "oracle"),
    [
        (NEURON, "b", "σ(wx + b) − y", OF_A_NEURON),
        (NEURON, "w", "x(σ(wx + b) − y)", OF_A_NEURON),
        (LAYER, "W", "(p − y)xᵀ", OF_A_LAYER),
        (LAYER.replace("1", "𝟏"), "b", "p − y", OF_A_LAYER),
        (BATCH, "W", "Xᵀ(P − Y)", OF_A_BATCH),
        ("ln(1 - σ(x))", "x", "−σ(x)", (lambda x: (1 - x.sigmoid()).log(), {"x": ()})),
        ("(x^3 - a^3)/(x - a)", "x", "2x + a", (lambda x, a: x * x + a * x, {"x": (), "a": ()})),
    ],
)
def test_a_sum_that_divides_the_numerator_is_cancelled(torch, formula, name, shown, oracle):
    answer = derivative(formula, name).text
    assert answer.rpartition("; ")[2] == shown
    assert_is_the_gradient(torch, answer, formula, oracle[0], name, oracle[1])


@pytest.mark.parametrize(("formula", "shown"), [(NEURON, "= σ(wx + b) − y"), (LAYER, "= p − y")])
def test_the_steps_in_letters_cancel_it_too(formula, shown):
    walked = steps(formula)
    assert shown in repr(walked) and check_steps_in_letters(walked.script)


TANH = "z = Wx + b; h = tanh(z); L = 0,5‖h - y‖²"


@pytest.mark.parametrize(
    "claim",
    [
        "((h-y).*(1-h^2))x^T",
        "(h-y).*(1-h.^2)*x^T",
        "(h-y)./cosh(z).^2*x^T",
        "(h - y - h.^3 + h.^2.*y)*x^T",
        "dz = (h-y).*(1-h^2); dz x^T",
    ],
)
def test_matlab_s_signs_are_entry_by_entry(claim):
    assert FormulaCheck(TANH, {}, {"W": claim}).report


def test_a_number_s_point_and_a_raised_t_keep_their_meaning():
    assert derivative("2.*x.^2", "x").text == "4x"
    assert parse("2.**x + 2.*x + 6./x", x=3).data == 16
    assert parse("2ᵗ + 3ᵀ + x^t", t=3, T=2, x=2).data == 25


@pytest.mark.parametrize(
    ("claim", "advice"),
    [
        *((claim, "^T") for claim in ("z x^t", "z x^{t}", "z xᵗ", "z*x'", "z ᵗx", r"z\,{}^t x")),
        *((claim, "^T") for claim in (r"^t\!W", "ᵗW", r"{}^{\top}W")),
        ("(h*z)x^T", "a .* b"),
        (r"\frac{\partial L}{\partial z} x^\top", "derivative out"),
        (r"\frac{\mathrm{d}L}{\mathrm{d}z} x^\top", "derivative out"),
        *((claim, "derivative out") for claim in ("5h × dh/dz", "∂L/∂z xᵀ", r"\nabla_z L")),
    ],
)
def test_the_checker_and_the_marker_say_what_to_type(claim, advice):
    done = command("check", TANH, "--claim", f"dL/dW = {claim}")
    assert done.returncode and advice in done.stdout + done.stderr
    if ".*" not in advice:  # which the marker names as the wrong kind of product
        marks = exercise(TANH, formulas=True).check({"dL/dW": claim}).marks
        assert [advice in mark.comment for mark in marks if mark.status != "missing"] == [True]


def test_names_that_start_with_d_are_no_derivative():
    assert parse("dx/dt", dx=1, dt=4).data == 0.25
    with pytest.raises(FormulaError, match="dist has no value"):
        parse("dist/duration", duration=2)


def test_an_unknown_function_of_two_arguments_is_to_be_defined():
    formula = r"x = r\cos\theta; y = r\sin\theta; z = f(x,y)"
    with pytest.raises(FormulaError, match="f is not defined") as error:
        derivative(formula, "r")
    definition = error.value.problem.partition("as in ")[2].removesuffix(".")
    slope = derivative(f"{definition}; {formula}", "r").text
    assert parse(slope, r=1.5, theta=0.7).data == pytest.approx(3)


@pytest.mark.parametrize(
    ("typed", "english", "french"),
    [
        ("[1,03 ; 0,77]", [1.03, 0.77], [1.03, 0.77]),
        ("[0,05, 1,5]", [0.05, 1.5], [0.05, 1.5]),
        ("(0,5 ; 1,5)", [0.5, 1.5], [0.5, 1.5]),
        ("[0,5 ; 1,5]", None, [0.5, 1.5]),
        ("[0,5; 1,5]", [[0, 5], [1, 5]], None),
        ("[0,5, 1,5]", None, None),
        ("[[0,5], [1,5]]", [[0, 5], [1, 5]], [[0, 5], [1, 5]]),
        ("[1,2,3 ; 4,5,6]", [[1, 2, 3], [4, 5, 6]], [[1, 2, 3], [4, 5, 6]]),
    ],
)
def test_decimal_commas_in_a_vector_are_read_or_asked_about(typed, english, french):
    for code, expected in (("fr", french), ("en", english)):
        with language(code):
            if expected:
                assert value_of(typed) == expected
                continue
            with pytest.raises(FormulaError) as error:
                value_of(typed)
            decimals, whole = (list(np.ravel(value_of(x))) for x in error.value.readings)
            assert (decimals, whole) == ([0.5, 1.5], [0, 5, 1, 5])
