"""With no values to go by, a formula is read as it was meant, or refused."""

import os
import re
from random import Random

import mpmath as mp
import pytest
import spellings
from in_process import command
from pytest import approx

from autograd import FormulaError, derivative, exercise, parse, to_text
from autograd.exercises.setting import as_printed
from autograd.formula.algebra.derivative import derivation
from autograd.formula.parse import letters
from autograd.formula.read.tokens import spelling

SPELLINGS = int(os.environ.get("SPELLINGS", 1500))
POINT = spellings.POINT | spellings.MORE_LETTERS


def slope_of(tree, name, point):
    with mp.workdps(40):
        return float(mp.diff(lambda x: spellings.value(tree, point | {name: x}), point[name]))


def generated(seed, count):
    """Trees in x that have a value, each with a spelling, and whether that was a hurried one."""
    rng = Random(seed)
    while count:
        tree = spellings.term(rng) if count % 2 else spellings.tree(rng, rng.choice([2, 3]))
        try:
            if not abs(slope_of(tree, "x", POINT)) > 1e-6:
                continue
        except ArithmeticError:
            continue
        writer, count = spellings.Writer(rng, runs_together=True), count - 1
        yield tree, writer.write(tree)[0], writer.hurried


def is_a_word(name):
    """No reader can tell the product t·a·y from the name tay. Such a name never hides an x."""
    return re.fullmatch(r"[a-wyz]{3,}[0-9]*", name) and "a" in name


@pytest.mark.parametrize("by", [["x"], []], ids=["by x", "by each letter"])
def test_derive_gives_the_trees_slope_or_an_error(by):
    read = words = 0
    for tree, text, hurried in generated(21, SPELLINGS):
        try:
            lines = [line.text.split(" = ") for line in derivation(text, by)[1:]]
        except FormulaError:
            assert hurried, text
            continue
        slopes = {spelling(symbol.rpartition("∂")[2]): formula for symbol, formula in lines}
        if any(map(is_a_word, slopes)):
            words += 1
            slopes = {"x": slopes["x"]}
        else:
            read += 1
            assert set(slopes) == (set(by) or spellings.letters(tree)), text
        for name, formula in slopes.items():
            expected = approx(slope_of(tree, name, POINT), rel=1e-6, abs=1e-7)
            assert parse(formula, **POINT).data == expected, text
    print(f"Of {SPELLINGS:,} spellings {read:,} were read, and {words} held a word")
    assert read > 0.5 * SPELLINGS and words < 0.01 * SPELLINGS


def test_an_exercise_is_on_the_tree_or_is_refused():
    made = 0
    for tree, text, _ in generated(22, count := SPELLINGS // 25):
        try:
            sheet = exercise(text, seed=1)
        except ValueError:  # unclear, or no numbers make a fair question of it
            continue
        point = {spelling(name): x for name, x in sheet.given.items() if name}
        if any(map(is_a_word, point)):
            continue
        assert set(point) == spellings.letters(tree), text
        try:
            slope = slope_of(tree, "x", point)
        except ArithmeticError:  # the oracle takes only moderate numbers
            continue
        made += 1
        (answer,) = (x for name, x in sheet.solution.items() if spelling(name).endswith("/∂x"))
        assert answer == approx(slope, rel=1e-6, abs=1e-9), text
    print(f"{made:,} of {count:,} spellings gave a sheet")
    assert made > 0.4 * count


@pytest.mark.parametrize(
    ("text", "by", "said"),
    [
        ("axe^x", "x", "a x e"),
        ("Ate^(-kt)", "t", "A t e"),
        ("xye^z + x", "x", "x y e"),
        ("2pirh", "r", "pi r h"),
        ("a_nx^n", "x", "a_n x"),
        ("w_1xe^y", "x", "w_1 x e"),
        ("thetax + 1", "x", "theta x"),
        ("th(x) + sh(x)", "x", "tanh or t h"),
        ("th x", "x", "tanh or t h"),
        ("Th(x)", "x", "tanh or T h"),
        ("1 + sh²(x)", "x", "sinh or s h"),
        ("ch^{2} x", "x", "cosh or c h"),
        ("2tg x", "x", "tan or t g"),
        ("Lg x", "x", "log10 or L g"),
        ("Sech x", "x", "no function Sech"),
        ("tr(AᵀB)", "A", "no function tr"),
        ("σ(σ x)", "x", "σ*(σ x) or sigmoid(σ x)"),
        ("σ + σ(x)", "x", "σ*(x) or sigmoid(x)"),
        ("g + g(x)", "x", "g*(x) or"),
        (r"\operatorname{g}(g x)", "x", "cannot also be a number"),
        ("(f∘g)(x)", "x", "f(g(x)) or f ⊙ g"),
        ("xᵀA²x", "x", "A A or (A ⊙ A)"),
        ("Σ x^2", "x", "Write Σ_k"),
        ("Σ_{i=1}^{n-1} x_i^2", "x", "Write Σ_k"),
        ("Σ_{i≠j} x_i", "x", "Write Σ_k"),
        ("Σ_i x_i x_{i+1}", "x", "only be a subscript"),
        ("Σ_i x_i + y_i", "x", "no Σ runs over"),
        ("ℓ = -u_y + ln Σ_j e^{u_j}", "u", "no Σ runs over"),
        ("Σ_i (y_i - wᵀx_i)^2", "w", "rows of a matrix"),
        ("Σ_i Σ_j x_i", "x", "has the index j"),
        ("Σ_i logsumexp(x_i)", "x", "rows of a matrix"),
        ("Σ_i x_iᵀw", "w", "rows of a matrix"),
        ("Σ_i ‖x_i - μ‖", "μ", "rows of a matrix"),
        ("ᵗx A x", "x", "xᵀ"),
        ("silu x", "x", "no function silu"),
        (r"\text{GELU}\,x", "x", "no function GELU"),
        ("snake x", "x", "no function snake"),
        ("asin(x) + bcos(x)", "x", "arcsin or a sin"),
        ("1,000x", "x", "1000 or 1.000"),
    ],
)
def test_what_is_in_doubt_is_refused(text, by, said):
    result = command("derive", text, "--by", by)
    assert result.returncode == 2 and said in " ".join(result.stderr.split())
    for without_values in (derivation, exercise):
        with pytest.raises(FormulaError):
            without_values(text)


@pytest.mark.parametrize(
    ("text", "slope"),
    [
        ("a x e^x", lambda x: 2 * mp.exp(x) * (1 + x)),
        ("sec^2 x", lambda x: 2 * mp.tan(x) / mp.cos(x) ** 2),
        (r"\cot x + \csc x", lambda x: -(1 + mp.cos(x)) / mp.sin(x) ** 2),
        ("asin(x) - arccos x", lambda x: 2 / mp.sqrt(1 - x * x)),
        (r"\textcolor{blue}{(3x + 1)}^2", lambda x: 6 * (3 * x + 1)),
        (r"x^2\textcolor{red}{-x}", lambda x: 2 * x - 1),
        (r"\frac{\color{red} x^2}{\textcolor[HTML]{FF0000}{a}}", lambda x: x),
        ("0,5x^2", lambda x: x),
        ("e^{0{,}5x} + sin(0,5x)", lambda x: (mp.exp(x / 2) + mp.cos(x / 2)) / 2),
        ("max(0,5x)", lambda x: 5),
        ("cotg x + arctg(x)", lambda x: 1 / (1 + x * x) - 1 / mp.sin(x) ** 2),
        ("Ln x + Log_2 x + Exp x", lambda x: 1 / x + 1 / (x * mp.log(2)) + mp.exp(x)),
        ("√[3]x", lambda x: 1 / (3 * mp.cbrt(x) ** 2)),
        ("th(v) = v^2; th(3x)", lambda x: 18 * x),
        ("aSin(x) + aCos x", lambda x: 2 * (mp.cos(x) - mp.sin(x))),
    ],
)
def test_read_without_values(text, slope):
    assert parse(derivative(text, "x").text, x=0.3, a=2).data == approx(float(slope(0.3)))


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("rate t + bias a", "rate t bias a"),
        ("ch + t", "c h t"),
        ("height^2 + t", "height t"),
        (r"\mathrm{xye}^z + x", "xye z x"),
        ("silu*x + σ_1 x", "silu x σ_1"),
    ],
)
def test_a_word_is_still_a_name(text, names):
    assert letters(text) == names.split()


def test_a_sheet_that_was_printed_with_an_unclear_name_is_still_marked():
    sheet = as_printed("xye^z + x", 1)
    xye, z, x = (sheet.given[name] for name in ("xye", "z", "x"))
    assert sheet.f.data == approx(xye**z + x)


def test_with_values_a_short_name_is_a_product_only_if_its_letters_have_them():
    assert parse("th x", t=2, h=3, x=5).data == 30
    with pytest.raises(FormulaError) as error:
        parse("1 - th(x)^2", x=1)
    assert error.value.readings == ("tanh", "t h")


def test_with_a_value_for_sigma_the_sigmoid_is_not_taken_for_a_product():
    with pytest.raises(FormulaError, match="sigmoid"):
        parse("exp(-x^2/σ^2) σ(x + 1)", x=1, σ=2)
    assert parse("σ(1 - σ)", σ=3).data == -6 and parse("σ(x + 1)", σ=3, x=1).data == 6


@pytest.mark.parametrize(("text", "then"), [("th x", "t h x"), ("σ + σ(x)", "σ + σ*x")])
def test_a_printed_sheet_keeps_the_reading_that_it_had(text, then):
    assert as_printed(text, 3).solution == exercise(then, 3).solution


def sigmoid(u):
    return 1 / (1 + mp.exp(-u))


@pytest.mark.parametrize(
    ("text", "f"),
    [
        ("sigmoid(σ x)", lambda x, s: sigmoid(s * x)),
        ("softplus(σ x)", lambda x, s: mp.log(1 + mp.exp(s * x))),
        ("exp(-x^2/(2σ^2)) sigmoid(x)", lambda x, s: mp.exp(-(x**2) / (2 * s**2)) * sigmoid(x)),
        ("σ^2*(x - 1)^2", lambda x, s: (s * (x - 1)) ** 2),
    ],
)
def test_with_a_letter_sigma_all_that_is_printed_reads_back(text, f):
    slope = derivative(text, "x")
    for printed in (slope.text, slope.latex):
        assert parse(printed, x=0.3, σ=1.7).data == approx(mp.diff(f, (0.3, 1.7), (1, 0)))
        second = parse(derivative(printed, "σ").text, x=0.3, σ=1.7).data
        assert second == approx(mp.diff(f, (0.3, 1.7), (1, 1)))
    assert parse(to_text(parse(text, x=1, σ=1)), x=0.3, σ=1.7).data == approx(f(0.3, 1.7))
    sheet = exercise(text, formulas=True)
    assert sheet.check(sheet.solution).correct


@pytest.mark.parametrize("text", ["t*h*x", "c*h*(x+1)", "x*(w1*x)", r"\Sigma*x_i", "f(g(x))"])
def test_a_formula_as_it_is_printed_is_read_as_the_same_formula(text):
    first = derivation(text)
    assert list(map(repr, derivation(first[0].text)[1:])) == list(map(repr, first[1:]))
