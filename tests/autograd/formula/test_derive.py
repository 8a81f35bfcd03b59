"""Derivatives as formulas, against mpmath's differences on a tree that the library never sees."""

import math
import os
from random import Random

import mpmath as mp
import pytest
import spellings
from in_process import command
from pytest import approx

from autograd import FormulaError, Value, dot, parse, primitive
from autograd.formula.algebra.derivative import as_read, derivation, derivative

FORMULAS = int(os.environ.get("FORMULAS", 400))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(5 - 3e^(-4x))^2", "24e^(−4x)(5 − 3e^(−4x))"),
        ("(5 - 3x)^2", "−6(5 − 3x)"),
        ("x^3 + 2x^2 - 5x + 1", "3x² + 4x − 5"),
        ("ax^2 + bx + c", "2ax + b"),
        ("xyz", "yz"),
        ("x/(1 + x)", "1/(1 + x)²"),
        (r"\frac{1}{1+e^{-x}}", "e^(−x)/(1 + e^(−x))²"),
        ("σ(x)", "σ(x)(1 − σ(x))"),
        ("tanh x", "1 − tanh²(x)"),
        ("tan x", "1/cos²(x)"),
        ("x ln x", "ln(x) + 1"),
        ("x^n", "nx^(n − 1)"),
        ("2^x", "2^x·ln(2)"),
        ("log10(x)", "1/(x ln(10))"),
        ("sin(πx)", "π cos(πx)"),
        ("sin^2 x + cos^2 x", "0"),
        ("sqrt(1 + x^2)", "x/√(1 + x²)"),
        ("√x²", "x/√(x²)"),
        ("0.1x^3", "0.3x²"),
        ("1.128 e^x", "1.128·e^x"),
        ("x^3/9", "x²/3"),
        ("-y ln x - (1 - y) ln(1 - x)", "(x − y)/(x(1 − x))"),
        ("g = x^2; f = g x", "3x²"),
        ("ln(x - 100) + y", "1/(x − 100)"),
        ("y", "0"),
    ],
)
def test_tidied_as_a_person_would(text, expected):
    assert derivative(text, "x").text == expected


def test_latex():
    latex = derivative("(5 - 3e^(-4x))^2", "x").latex
    assert latex == r"24e^{-4x}\left(5 - 3e^{-4x}\right)"


def test_pasted_names_come_back_as_they_went_in():
    slope = derivative(r"w_{ij} \theta_1 h_{t-1} x^2 + \hat{y} x", "x")
    assert slope.latex == r"2h_{t-1} w_{ij} x\theta _{1} + \hat{y}"
    point = {"w_ij": 2, "theta1": 3, "h_{t-1}": 5, "x": 7, "y_hat": 1}
    assert parse(slope.text, **point).data == parse(slope.latex, **point).data == 421


def test_text_and_latex_parse_back_to_the_true_slope():
    rng, tried = Random(12), 0
    while tried < FORMULAS:
        tree = spellings.tree(rng, rng.choice([2, 3, 3, 4]))
        point = {name: rng.choice([1, 1, -1]) * rng.uniform(0.2, 2) for name in spellings.POINT}
        try:
            with mp.workdps(40):
                slope = mp.diff(lambda x: spellings.value(tree, point | {"x": x}), point["x"])  # noqa: B023
        except ArithmeticError:
            continue
        tried += bool(slope)
        found = derivative(spellings.plain(tree), "x")
        for text in (found.text, found.latex):
            assert parse(text, **point).data == approx(float(slope), rel=1e-6, abs=1e-7), tree


@pytest.mark.parametrize(
    "text", ["l n x", "p i x", "s i n x", "f*(x+1)^2", "2e1 e_1 x", "a^T*x", "rate a x^2", "σ x^2"]
)
def test_letters_side_by_side_do_not_turn_into_something_else(text):
    names = ["l", "n", "p", "i", "s", "f", "e_1", "a", "T", "rate", "σ", "x"]
    point = {name: 0.3 + i / 7 for i, name in enumerate(names)}
    x = Value(point.pop("x"), "x")
    f = parse(text, x=x, **point)
    f.backward()
    assert parse(derivative(f, x).text, x=x.data, **point).data == approx(x.grad)


def test_by_a_named_part_a_greek_letter_or_e():
    assert derivative("g = x^2; f = g^3 + x", "g").text == "3g²"
    assert derivative(r"\theta^2", "theta").text in ("2θ", "2theta")
    assert derivative("e exp(2x)", "e").text == "exp(2x)"


def test_of_a_graph_at_any_point():
    x, w = Value(0.0, "x"), Value(2.0, "a + b")
    cube = primitive("cube", lambda x: x**3, lambda x, y: 3 * x**2)
    assert derivative(x.sqrt() * math.pi, x).text == "π/(2√(x))"
    assert derivative(dot([w, 3], [x, cube(x)], 1), "x").text == "(a + b) + 9x²"
    assert x.grad == 0


def test_what_cannot_be_done_is_refused():
    with pytest.raises(ValueError, match="one name"):
        derivative("x^2", "2x")
    with pytest.raises(FormulaError, match="no real value"):
        derivative("x/0", "x")
    chain = "; ".join(f"u{i + 1} = sin(u{i}) cos(u{i})" for i in range(200))
    with pytest.raises(ValueError, match="too long"):
        derivative(chain, "u0")


def test_as_read_keeps_constants_as_typed():
    assert as_read("(5 - 3e^(-4x))^2 + (-2)^2").text == "(5 − 3e^(−4x))² + (−2)²"
    assert as_read("g = tan(2πx)/√2; f = ln g").text == "g = tan(2π·x)/√(2); f = ln(g)"


def test_the_command():
    result = command("derive", "x^2 y", "--latex")
    assert result.stdout.splitlines()[1] == r"\frac{\partial f}{\partial x} = 2xy"
    assert command("derive", "a^2x").returncode == 2


def test_a_derivation_names_what_the_formula_lacks():
    assert [line.text for line in derivation("L = (y - wx)^2", ["w"])] == [
        "L = (y − wx)²",
        "∂L/∂w = −2x(y − wx)",
    ]
    with pytest.raises(ValueError, match=r"has no z\. Its names are: x"):
        derivation("x^2", ["z"])
