import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import graph, points, programs
from pytest import approx

from autograd import FormulaError, Value, find, parse, primitive, to_latex, to_text

x, y = 0.7, 1.3


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (
            "g = (5-3x)^2; h = (2+3x)^3; f = exp(2g + 0.5h)",
            math.exp(2 * (5 - 3 * x) ** 2 + 0.5 * (2 + 3 * x) ** 3),
        ),
        ("(5 − 3e^(-4x))²", (5 - 3 * math.exp(-4 * x)) ** 2),
        ("-x**2 + 2^-x", -(x**2) + 2**-x),
        ("2^3^x", 2**3**x),
        ("3xy - x(y+1)(y-1)", 3 * x * y - x * (y + 1) * (y - 1)),
        ("x^2 y", x**2 * y),
        ("5x1 - 3x₁x_2", 5 * 2 - 3 * 2 * 3),
        (
            "σ(x) + ln y + sin 2x cos x",
            1 / (1 + math.exp(-x)) + math.log(y) + math.sin(2 * x) * math.cos(x),
        ),
        ("sin²(x) + √x·x⁻¹ ÷ π", math.sin(x) ** 2 + x**0.5 / x / math.pi),
        ("2|x - |y||x + ½y", 2 * abs(x - y) * x + y / 2),
        ("e^{2x} + 1e-3 x + 2e", math.exp(2 * x) + 1e-3 * x + 2 * math.e),
        ("g(x) = x^2\nf(x, y) = g(x) + max(x, y);", x**2 + y),
        ("a = 3; xexp(ax) + ReLU(x)", x * math.exp(3 * x) + x),
    ],
)
def test_formulas_as_teachers_type_them(text, value):
    assert parse(text, x=x, y=y, x1=2, x2=3).data == approx(value)


@pytest.mark.parametrize(
    ("text", "position", "message"),
    [
        ("(5 - 3x", 0, "never closed"),
        ("5 - 3z", 5, "z has no value"),
        ("x + * 2", 4, "Expected a number"),
        ("1/2x", 3, "two ways"),
        ("e^-4x", 1, "exponent is unclear"),
        ("x 2", 2, "sign is missing"),
        ("x2", 0, "no value"),
        ("0, 5x", 1, "decimals with a point"),
        ("a = x; asinh(x)", 7, "no function asinh"),
        ("g = x^2; g(x)", 10, "not a function"),
        ("x = 2", 0, "already has a meaning"),
        ("1 + log(x - 1)", 4, r"log\(0\)"),
        ("max(x)", 0, "takes 2"),
        ("__import__('os')", 0, "no meaning"),
        ("(" * 500 + "x", 60, "nested"),
        ("", 0, "empty"),
    ],
)
def test_an_error_points_at_the_character(text, position, message):
    with pytest.raises(FormulaError, match=message) as caught:
        parse(text, x=1)
    assert caught.value.position == position
    if 0 < position < 50:
        *_, line, caret = str(caught.value).split("\n")
        assert line[caret.index("^")] == text[position]


PIECES = [*"xye12.+-*/^()|[],;= ²√σ½", "**", "sin", "max", "exp", "f", "1e999", "logsumexp", "⁻¹"]


@settings(max_examples=1500)
@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_any_text_gives_a_graph_or_a_formula_error(text):
    try:
        assert math.isfinite(parse(text, x=1, y=0).data)
    except FormulaError as error:
        assert 0 <= error.position <= len(text)


@pytest.mark.parametrize("opener", ["(", "-", "2^", "sin ", "√", "exp(-", "|", "sin(", "x*("])
def test_nesting_is_refused_before_the_stack_runs_out(opener):
    with pytest.raises(FormulaError, match="nested"):
        parse(opener * 2000 + "x", x=1)


@settings(max_examples=200)
@given(programs, points)
def test_printing_then_parsing_keeps_the_value(program, point):
    inputs, f = graph(program, point)
    again = parse(to_text(f), **{leaf.label: leaf.data for leaf in inputs})
    assert again.data == approx(f.data, rel=1e-9, abs=1e-12)


@pytest.mark.parametrize(
    "text",
    [
        "a − (b − c)",
        "a − b − c",
        "a/(b·c)",
        "a/b·c",
        "(−a)²",
        "−a²",
        "(a^b)^c",
        "a^(b + 1)",
        "2(a + b)",
        "a·(−b)",
        "(a/b)²",
    ],
)
def test_only_the_brackets_needed(text):
    assert to_text(parse(text, a=1, b=2, c=3)) == text


def test_latex():
    f = parse("f = (x1 + 1)/sqrt(x1) - 2x1^(1 - y)", x1=1, y=2)
    assert to_latex(f) == r"f = \frac{x_{1} + 1}{\sqrt{x_{1}}} - 2x_{1}^{1 - y}"
    assert to_latex(Value(1, r"\nu_{1}") + 1) == r"\text{\textbackslash{}nu\_\{1\}} + 1"


def test_a_much_shared_graph_prints_briefly():
    f = Value(1.0, "x")
    for _ in range(60):
        f = f + f
    assert len(to_text(f)) < 2000 and parse(to_text(f), x=1).data == 2**60


def test_own_values_and_primitives():
    own = Value(2.0)
    f = parse(
        "cube(x) + y", x=own, y=1, cube=primitive("cube", lambda x: x**3, lambda x, y: 3 * x**2)
    )
    f.backward()
    assert (own.grad, find(f, "y").grad) == (12, 1)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("eˣ", math.exp(3)),
        ("2ˣ⁺¹", 16),
        ("5e⁻²ˣ", 5 * math.exp(-6)),
        ("sin^2 x", math.sin(3) ** 2),
        ("tan(x)", math.tan(3)),
    ],
)
def test_more_ways_of_the_blackboard(text, value):
    assert parse(text, x=3).data == pytest.approx(value)


@pytest.mark.parametrize("text", ["√2x", "5 - 3e-4x"])
def test_what_reads_two_ways_is_refused(text):
    with pytest.raises(FormulaError, match="two ways"):
        parse(text, x=3)


@pytest.mark.parametrize("text", ["pi^2x", "2^2x", "(2)^2x"])
def test_a_constants_exponent_must_end_clearly(text):
    with pytest.raises(FormulaError, match="exponent is unclear"):
        parse(text, x=3)


def test_a_label_that_looks_like_a_formula_is_bracketed():
    c = Value(2.0, "c")
    assert to_text(Value(1.0, "a + b") * c) == "(a + b)·c"
    assert to_text(c - Value(1.0, "-a") ** 2 / Value(1.0, "2x")) == "c − (-a)²/(2x)"
    assert to_text(Value(1.0, "W1[1,2]") * Value(1.0, "y_true")) == "W₁[1,2]·y_true"


def test_constants_and_ln_are_written_as_on_paper():
    f = parse("ln(2pi x) + x^(1/3) - (pi/2) x + e x", x=1)
    assert to_text(f, ln=True) == "ln(2π·x) + x^(1/3) − π/2·x + e·x"
    assert to_latex(parse("ln(pi x)", x=1), ln=True) == r"\ln \left(\pi \cdot x\right)"
    assert to_text(parse("ln x", x=1)) == "log(x)"
