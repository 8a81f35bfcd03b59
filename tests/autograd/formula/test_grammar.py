"""Each formula is read as a mathematician means it, or refused with both readings spelled out."""

import math
import os
from math import cos, exp, log, sin, sqrt
from random import Random

import pytest
import spellings
from pytest import approx

from autograd import FormulaError, parse, to_latex
from autograd.formula.parse import letters

x, y, a = 0.7, 1.3, 1.9
POINT = {"x": x, "y": y, "a": a, "w11": 5.0, "theta": 0.4, "ŷ": 0.9, "x_i": 7.0}
SPELLINGS = int(os.environ.get("SPELLINGS", 3000))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("f = x^2\n- 3x", x**2 - 3 * x),
        ("f = x^2 -\r\n3x", x**2 - 3 * x),
        ("g = (x\n+ y\n)\n\nf = 2g\n/ a", 2 * (x + y) / a),
        ("√(x - 3)²", 3 - x),
        ("√3/2", sqrt(3) / 2),
        ("x^2/2 + e^-x/(1 + y)", x**2 / 2 + exp(-x) / (1 + y)),
        ("x^2sin(x) + e^x cos x", x**2 * sin(x) + exp(x) * cos(x)),
        ("sin x/cos x + ln x / y", math.tan(x) + log(x) / y),
        ("sin x^2 + sin(x)^2 + sin^2x", sin(x**2) + 2 * sin(x) ** 2),
        ("sinx + xcos2y + sinxcosx", sin(x) + x * cos(2 * y) + sin(x) * cos(x)),
        ("|x|-2|y|", x - 2 * y),
        ("||x| - |y||", y - x),
        ("|x||y| + |ln|x||", x * y - log(x)),
        ("|x| y |-a|", x * y * a),
        ("|2 |x| - 3|", 3 - 2 * x),
        ("k = 3; k(x + 1)", 3 * (x + 1)),
        ("５‐３（ｘ＋１）＾２／［ｙ］", 5 - 3 * (x + 1) ** 2 / y),
        ("sinh x + cosh(x) + atan(x)", exp(x) + math.atan(x)),
        ("log10(x) + log_2 y + log2(a)", math.log10(x) + math.log2(y * a)),
        (r"\frac{1}{1+e^{-x}}", 1 / (1 + exp(-x))),
        (r"$\sigma(w_{11} \cdot x)$", 1 / (1 + exp(-5 * x))),
        (r"\[ \ell = \tfrac12 \left( \hat{y} - y \right)^2 . \]", (0.9 - y) ** 2 / 2),
        (r"\frac x2 + \frac1x + \sqrt2 x + \sqrt[3]{y}", x / 2 + 1 / x + 2**0.5 * x + y ** (1 / 3)),
        (r"\sin 2\pi x \cos\theta", sin(2 * math.pi * x) * cos(0.4)),
        (r"\mathrm{e}^{x}\,\text{ReLU}(y) \times \hat y x_{i}", exp(x) * y * 0.9 * 7),
        (r"\max\{0, x\} + \log_{10} y + \bigl|-a\bigr|", x + math.log10(y) + a),
        ("xᵢ + x_i", 14),
        (r"\tanh(x) = \frac{e^x - e^{-x}}{e^x + e^{-x}}", math.tanh(x)),
        (r"u = x - y; \text{ReLU}(u) = \max(0, u, -1, a - 1)", a - 1),
        (r"{\displaystyle \sigma (x)={\frac {1}{1+\mathrm {e} ^{-x}}}.}", 1 / (1 + exp(-x))),
        (r"\boxed{f \coloneqq {x + 1 \over y - a}}", (x + 1) / (y - a)),
        (r"{x \over y}", x / y),
        (r"w^2_{11} + x^{2}_i y", 25 + 49 * y),
        (r"\|x - y\|^2 + \left\| -a \right\| + \lVert x \rVert", (x - y) ** 2 + a + x),
        (r"f(x; \theta) = \theta \log_e x", 0.4 * log(x)),
        (r"g = x^{2},\quad f = 2g", 2 * x**2),
        ("\\begin{align*}\n g &= x^2, \\\\\n f &= g \\\\\n &\\quad + y\n\\end{align*}", x**2 + y),
    ],
)
def test_read_as_meant(text, value):
    assert parse(text, **POINT).data == approx(value)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("μ + σz", {"μ": 1, "σ": 2, "z": 3}),
        (r"1 + w_\theta x", {"w_θ": 2, "x": 3}),
        (r"1 + w_\text{in} \alpha_\ell", {"w_in": 2, "α_ℓ": 3}),
    ],
)
def test_letters_are_found_whole(text, values):
    assert set(letters(text)) == set(values)
    assert parse(text, **values).data == 7


def test_a_root_takes_the_power_too():
    assert parse("√x²", x=-3).data == 3


@pytest.mark.parametrize(
    ("text", "one", "other"),
    [
        ("ln x(1-x)", log(x * (1 - x)), log(x) * (1 - x)),
        ("sin 2(x+1)", sin(2 * (x + 1)), sin(2) * (x + 1)),
        ("cos x y", cos(x * y), cos(x) * y),
        (r"\cos\theta x", cos(0.4 * x), cos(0.4) * x),
        ("sin x/2", sin(x / 2), sin(x) / 2),
        ("sin 2*x", sin(2 * x), sin(2) * x),
        ("a^2x", a ** (2 * x), a**2 * x),
        ("a^xy", a ** (x * y), a**x * y),
        ("a^2(x+1)", a ** (2 * x + 2), a**2 * (x + 1)),
        ("e^-4 x", exp(-4 * x), exp(-4) * x),
        ("x^1/2", sqrt(x), x / 2),
        ("e^-x^2/2", exp(-(x**2) / 2), exp(-(x**2)) / 2),
        ("1/2x", 1 / (2 * x), x / 2),
        ("√2x", sqrt(2 * x), sqrt(2) * x),
        ("3e-4x", 3 * exp(-4 * x), 3e-4 * x),
        ("|2|x|-3|", abs(2 * x - 3), 6 * x),
        ("|x-1|y|a-3|", abs((x - 1) * y * a - 3), abs(x - 1) * y * abs(a - 3)),
        (r"2\frac{1}{2}", 2.5, 1),
    ],
)
def test_both_readings_are_offered_and_both_can_be_typed(text, one, other):
    with pytest.raises(FormulaError, match="two ways") as caught:
        parse(text, **POINT)
    readings = caught.value.readings
    assert all(reading in caught.value.problem for reading in readings)
    if text != "|x-1|y|a-3|":
        assert sorted(parse(r, **POINT).data for r in readings) == approx(sorted([one, other]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("g = x^2; f = g(x+1)", "not a function"),
        (r"g = x^2; f = g^{-1}\left(y\right)", "not a function"),
        ("f = x^2; -3x", "never used"),
        ("f = x^2\n3x", "never used"),
        ("g = x^2; h = 2x; f = 3g", "h is never used"),
        ("x^2\n3x", "Only the last"),
        (r"a^{(2)} x", "layer"),
        ("x²^3", "power of a power"),
        ("exp = 2x; f = exp y", "already has a meaning"),
        ("(x + y)_1", "subscript"),
        (r"\sin^{-1} x", "inverse"),
        (r"\frac{x}", "Expected"),
        ("log_b x", "no function"),
        (r"y \text{ for } x", "Leave out the words"),
        ("log2x", "no function"),
    ],
)
def test_refused(text, message):
    with pytest.raises(FormulaError, match=message):
        parse(text, **POINT)


def test_errors_say_what_kind_they_are():
    errors = []
    for text in ("2rate", "ln(-x)", "x +"):
        with pytest.raises(FormulaError) as caught:
            parse(text, x=1)
        errors.append((caught.value.missing, caught.value.undefined))
    assert errors == [("rate", False), ("", True), ("", False)]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("sinx", "x"),
        ("ycos2x + lnz + Tanhw", "y x z w"),
        ("xe^x + 2pix + sinpix", "x"),
        ("u = w1x1 + w_2x_2; L = (u - y_true)^2", "w1 x1 w_2 x_2 y_true"),
        ("rate * cost + logit", "rate cost logit"),
        ("sint + cost", "t"),
        (r"\frac{(x - \mu)^2}{2\sigma^2}", "x μ σ"),
        ("σ(theta x) + 1/0", "theta x"),
    ],
)
def test_letters(text, names):
    assert letters(text) == names.split()


@pytest.mark.parametrize("text", ["sechx", "arcsinh x", "gamma(x)", "x = x + 1", r"\frac{d}{dx} x"])
def test_what_is_not_a_letter(text):
    with pytest.raises(FormulaError):
        letters(text)


def test_many_spellings_give_the_trees_value_or_an_error():
    rng, read, tried = Random(11), 0, 0
    while tried < SPELLINGS:
        tree = spellings.tree(rng, rng.choice([2, 2, 3, 3, 4]))
        try:
            expected = approx(float(spellings.value(tree)), rel=1e-6)
        except ArithmeticError:
            continue
        f = parse(spellings.plain(tree), **spellings.POINT)
        if f.parents:
            assert parse(to_latex(f), **spellings.POINT).data == expected
        for _ in range(5):
            writer = spellings.Writer(rng)
            text = writer.write(tree)[0]
            tried += 1
            try:
                assert parse(text, **spellings.POINT).data == expected, (text, tree)
                read += 1
            except FormulaError:
                assert writer.hurried, text
    print(f"{read:,} of {tried:,} spellings were read, and the rest refused")
    assert read > 0.8 * tried


def test_the_caret_allows_for_wide_characters_and_accents():
    with pytest.raises(FormulaError) as caught:
        parse("y\u0302 + 重 + ?")
    assert str(caught.value).splitlines()[-1] == "  " + " " * len("y + WW + ") + "^"
