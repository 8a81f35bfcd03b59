"""With no values to go by, a formula is read as it was meant, or refused."""

import os
import re
from random import Random

import mpmath as mp
import pytest
import spellings
from in_process import command
from pytest import approx

from autograd import FormulaError, derivative, exercise, parse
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
        ("aSin(x) + aCos x", lambda x: 2 * (mp.cos(x) - mp.sin(x))),
    ],
)
def test_read_without_values(text, slope):
    assert parse(derivative(text, "x").text, x=0.3, a=2).data == approx(float(slope(0.3)))


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("rate t + bias a", "rate t bias a"),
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
