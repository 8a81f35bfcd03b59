"""One set of lopsided formulas goes through every printer, and each result is read back."""

import math
import re
from xml.etree import ElementTree

import pytest
from read_back import from_drawing, from_latex, from_mathml, structure

from autograd import Value, derivative, parse, steps, to_text
from autograd.formula.algebra.derivative import as_read
from autograd.render.formats.math_layout import Pen
from autograd.typeset.breaks import wrapped
from autograd.typeset.equations import equation
from autograd.typeset.latex import latex
from autograd.typeset.mathml import line, mathml
from autograd.typeset.text import text
from autograd.typeset.tree import (
    Marked,
    Number,
    Subscript,
    Symbol,
    array,
    call,
    factor,
    hidden,
    matrix,
    name,
    partial,
    row,
    transposed,
    written_out,
)

# A tree, its structure, and its text.
FORMULAS = [
    (partial("f", "x1"), "{∂f|∂x_{1}}", "∂f/∂x₁"),
    (as_read("a - b/c").math, "a−{b|c}", "a − b/c"),
    (as_read("(a - b)/(c + 2d)").math, "{a−b|c+2d}", "(a − b)/(c + 2d)"),
    (as_read("a/(b/c)").math, "{a|{b|c}}", "a/(b/c)"),
    (as_read("(a/b - 1)^3").math, "({a|b}−1)^{3}", "(a/b − 1)³"),
    (as_read("x2^(a - b)").math, "x_{2}^{a−b}", "x₂^(a − b)"),
    (as_read("2^x - x^2").math, "2^{x}−x^{2}", "2^x − x²"),
    (as_read("sqrt(a - 1) - b").math, "√{a−1}−b", "√(a − 1) − b"),
    (as_read("max(a, 2b) - σ(c)").math, "max(a,2b)−σ(c)", "max(a, 2b) − σ(c)"),
    (row(transposed(name("W1")), "·", name("x")), "W_{1}^{T}·x", "W₁ᵀ·x"),
    (row(Subscript(Symbol("Σ"), name("j")), name("u")), "Σ_{j}u", "Σⱼ u"),
    (array([[1, -2, 3], [4, 5, 0.25]]), "[1,−2,3;4,5,0.25]", "[1 −2 3; 4 5 0.25]"),
    (array([[k] for k in range(6)]), "[0;1;2;3;4;5]", "[0; 1; 2; 3; 4; 5]"),
    (row(Number(-2.3456e-7), "−", Number(1 / 3, 2)), "−2.346e−7−0.33", "−2.346e−7 − 0.33"),
    (Marked("local", row(name("a"), "⊙", Marked("answer", name("b")))), "a⊙b", "a ⊙ b"),
]
PRINTERS = {
    "latex": lambda tree: from_latex(latex(tree)),
    "mathml": lambda tree: structure(from_mathml(mathml(tree))),
    "mathml in pieces": lambda tree: structure(from_mathml(line(tree))),
    "drawn": lambda tree: from_drawing(Pen(20).draw(tree).parts),
}


@pytest.mark.parametrize("printer", PRINTERS)
@pytest.mark.parametrize(("tree", "expected", "_"), FORMULAS, ids=[f[1] for f in FORMULAS])
def test_what_is_printed_reads_back_as_the_tree(printer, tree, expected, _):
    assert PRINTERS[printer](tree) == expected


@pytest.mark.parametrize(("tree", "_", "expected"), FORMULAS, ids=[f[1] for f in FORMULAS])
def test_text(tree, _, expected):
    assert text(tree) == expected


@pytest.mark.parametrize("printer", [text, latex])
def test_a_printed_formula_can_be_typed_back_in(printer):
    tree = as_read("(a - b)/(c + 2a)^3 - sqrt(b/c)*2^(a - b)").math
    right = (3 - 5) / (7 + 6) ** 3 - math.sqrt(5 / 7) * 2 ** (3 - 5)
    assert parse(printer(tree), a=3, b=5, c=7).data == pytest.approx(right)


def test_a_slide_shows_the_derivative_the_right_way_up():
    slide = steps(parse("f = 7x", x=6)).frame(3).scene
    title, *body = (part for part in slide.parts[::-1] if part.id.startswith(("type", "rule")))
    assert "{∂f|∂x}=7" in from_drawing([p for p in (title, *body) if p.id != "type0"])


def test_one_derivation_writes_a_product_in_one_way():
    assert derivative("x y e^x", "x").text == "ye^x·(1 + x)"
    lines = repr(steps(parse("x y e^x", x=1, y=2), "named"))
    assert "exp(x)" in lines and "e^x" not in lines


def test_a_line_breaks_at_a_relation_before_it_breaks_in_a_sum():
    tree = equation(name("f"), as_read("a + b + c").math, as_read("d - g").math)

    def rows(width):
        return [text(part).strip() for part in wrapped(tree, width, lambda x: len(text(x)))]

    assert rows(99) == ["f = a + b + c = d − g"]
    assert rows(14) == ["f = a + b + c", "= d − g"]
    assert rows(9) == ["f = a + b", "+ c", "= d − g"]


@pytest.mark.parametrize(
    ("working", "result", "printed"),
    [
        (row(Number(0.52498), "·", Number(2)), 1.04996, "0.525·2 = 1.05"),
        (row(Number(0.99997651), "−", Number(1)), -2.349e-5, "0.9999765 − 1 = −2.349e−5"),
        (call("ln", Number(1 - 2e-6), compute=math.log), -2e-6, "ln(0.999998) = −2e−6"),
        (row(Number(1 - 1e-13), "−", Number(1)), -1e-13, "−1e−13"),
    ],
)
def test_working_has_the_digits_that_give_its_result_or_is_left_out(working, result, printed):
    assert text(equation(working, Number(result))) == printed


def test_a_line_breaks_after_a_comma_before_it_breaks_at_a_relation():
    tree = row(name("a"), "=", name("b"), ",", name("c"), "=", name("d"))
    rows = wrapped(tree, len(text(tree)) - 1, lambda x: len(text(x)))
    assert [text(part).strip() for part in rows] == ["a = b,", "c = d"]


def test_only_a_negative_factor_gets_brackets():
    assert text(row(factor(2), "·", factor(-3), "·", factor(0))) == "2·(−3)·0"


def test_a_matrix_has_four_digits_like_any_other_number():
    assert text(array([[math.pi], [-math.e]])) == "[3.142; −2.718]"


def test_a_comma_has_room_after_it():
    comma = ElementTree.fromstring(mathml(Symbol(",")))
    assert float(comma.get("rspace").removesuffix("em")) > 0


@pytest.mark.parametrize("character", "#%&$é中")
def test_no_character_reaches_latex_raw_that_it_would_run_or_refuse(character):
    written = latex(Symbol(character))
    assert written.isascii() and not re.search(r"(?<!\\)[#%&$]", written)


def test_a_number_after_a_vector_keeps_its_brackets():
    assert as_read("x (a/b)", {"x": [3]}).text == "x(a/b)"


def test_a_graph_with_no_names_gets_a_letter_for_each_leaf():
    assert re.fullmatch(r"(\w+) − (?!\1)[^\W\d]\w*", to_text(Value(2) - Value(3)))


def test_a_sum_with_more_to_come_has_the_digits_that_give_its_result_so_far():
    working = row(Number(0.99997651), "−", Number(1), "+", "…")
    line = text(equation(working, row(Number(-2.349e-5), "+", "…")))
    assert line == "0.9999765 − 1 + … = −2.349e−5 + …"


def test_a_power_stands_on_the_name_of_a_sine_but_not_of_any_function():
    assert derivative("a sin(x)^2", "a").text == "sin²(x)"
    assert derivative("a relu(x)^3", "a").text == "relu(x)³"


def test_a_small_negative_number_gets_brackets_like_any_other():
    x = Value(2, "x")
    assert (to_text(x - -0.5), to_text(x**-0.5)) == ("x − (−0.5)", "x^(−0.5)")


def test_a_grid_that_is_cut_short_says_so_in_both_directions():
    grid = array([[1] * 6] * 6)
    assert structure(from_mathml(mathml(written_out(grid, 2)))) == "[1,1,…;1,1,…;⋮,⋮,…]"


@pytest.mark.parametrize(
    ("left", "sign", "right"),
    [
        (Number(2), "·", array([[0.99997651], [3]])),
        (array([[2], [2]]), "⊙", array([[0.99997651], [3]])),
        (array([[2, 0], [0, 2]]), "·", array([[0.99997651], [3]])),
    ],
)
def test_working_with_vectors_has_the_digits_that_give_its_result(left, sign, right):
    working = row(left, sign, right, "−", array([[2], [1]]))
    assert "0.9999765" in text(equation(working, array([[-4.698e-5], [5]])))


def test_only_the_parts_with_the_given_marks_are_hidden():
    tree = row(name("a"), "=", Marked("local", name("b")), "·", Marked("answer", name("c")))
    assert text(hidden(tree, ["answer"])) == "a = b·?"


def test_a_vector_of_ones_is_multiplied_entry_by_entry():
    assert as_read("x ⊙ 𝟏", {"x": [3]}).text == "x ⊙ 𝟏"


def test_a_matrix_of_formulas_can_be_typed_back_in():
    printed = text(matrix([[as_read("a - b").math, name("c")], [name("a"), Number(-2)]]))
    assert parse(f"sum({printed} [1, 10])", a=5, b=3, c=7).data == 2 + 70 + 5 - 20


def test_working_that_multiplies_by_a_matrix_is_kept_only_if_it_gives_its_result():
    working = row(array([[1, 2], [3, 4]]), "·", array([[1, 0], [1, 1]]))
    assert "·" in text(equation(working, array([[3, 2], [7, 4]])))
    assert "·" not in text(equation(working, array([[1, 0], [3, 4]])))


def test_a_part_with_no_place_to_break_stays_whole_though_it_is_too_wide():
    tree = row(Number(2), name("a"), name("b"))
    assert [text(part) for part in wrapped(tree, 1, lambda x: len(text(x)))] == ["2ab"]
