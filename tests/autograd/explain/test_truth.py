"""Every equation and label is true. Set RETROGRAD_GRAPHS=10000 for a longer search."""

import os

import pytest
from evaluator import Graph, Untrue, check_label, check_lines, check_script
from random_graphs import random_graph

from autograd import Value, dot, parse, vector
from autograd.explain.formulas import Formulas
from autograd.explain.paths import MOST_STOPS, Paths
from autograd.explain.script import Options, Script, script
from autograd.explain.views import VIEWS, View
from autograd.functions import softmax
from autograd.typeset.text import text
from autograd.typeset.tree import (
    Brackets,
    Number,
    Power,
    Word,
    name,
    partial,
    row,
    table,
    transposed,
)
from nn import squared_error
from nn.losses import cross_entropy, softmax_cross_entropy
from nn.reference import reference_network

GRAPHS, SHARES = int(os.environ.get("RETROGRAD_GRAPHS", "160")), 8


def check_everything_about(seed):
    f, x = random_graph(seed)
    digits = 4 if seed % 7 == 0 else 13  # with 13, rounding can excuse nothing
    # Edge by edge, the neurons view says what the named view says.
    paces = ("edge", "edge", ("neuron", "layer")[seed // SHARES % 2], "edge")
    for kind, by in zip(VIEWS, paces, strict=True):
        check_script(Script(View(f, kind, digits=digits), Options(), by))
    check_script(Script(View(f, VIEWS[seed % 3], [x], digits), Options(forward=x)))
    paths = Paths(x, View(f, "named", [x], digits))
    products = [row(*path.line.parts[1:]) for path in paths[:3] if len(path.factors) <= MOST_STOPS]
    check_lines(paths.view, [paths.sum_line, *products])


@pytest.mark.parametrize("share", range(SHARES))
def test_every_line_and_label_of_random_graphs(share):
    for seed in range(share, GRAPHS, SHARES):
        try:
            check_everything_about(seed)
        except Exception as error:
            error.add_note(f"in random_graph({seed})")
            raise


def used_twice():
    return parse("g = x^2; f = g x", x=2)


def chain_of_vectors():
    x = vector("x", [1, 2, -1, 3])
    v = vector("v", [x[0] * x[1], x[1] + x[2], x[2] * x[3]])
    u = vector("u", [v[0] + v[1] * v[2], v[0] * v[2]])
    return (u[0] * u[1]).named("f")


def square_jacobian():
    v = vector("v", [2, 3])
    u = vector("u", [v[0] * v[1], v[0] - v[1]])
    return u[0] * u[1]


def convolution():
    x, k = vector("x", [1, 2, -1, 3]), vector("k", [0.5, -1])
    c = vector("c", [dot(k, x[i : i + 2]) for i in range(3)])
    return dot(c, c).named("ℓ")


def sum_as_a_label():
    return (Value(1, "a") + Value(2, "b")).named("a + b") * Value(4, "c")


def prediction_named_y():
    return squared_error(vector("y", [2 * x for x in vector("x", [1, 2])]), [1, 1])


def d(top_and_bottom):
    return partial(*top_and_bottom.split("/"))


def squared_difference(a, b):
    return Power(Brackets(row(name(a), "−", name(b))), Number(2))


FALSE_LINES = [
    (used_twice, "named", row(d("f/x"), "=", name("g"), "=", Number(4))),
    (
        used_twice,
        "named",
        row(d("f/x"), "=", d("f/f"), "·", d("f/x"), "+", d("f/g"), "·", d("g/x")),
    ),
    (chain_of_vectors, "layers", row(d("f/u"), "=", name("u"), "·", d("f/f"))),
    (chain_of_vectors, "layers", row(d("f/v"), "=", d("u/v"), "·", d("f/u"))),
    (square_jacobian, "layers", row(d("f/v"), "=", d("u/v"), "·", d("f/u"))),
    (convolution, "layers", row(name("c"), "=", name("k"), "·", name("x"))),
    (convolution, "layers", row(d("ℓ/x"), "=", transposed(name("k")), "·", d("ℓ/c"))),
    (sum_as_a_label, "named", row(name("f"), "=", name("a + b"), "·", name("c"))),
    (
        prediction_named_y,
        "named",
        row(
            name("ℓ"),
            "=",
            squared_difference("y[1]", "y[1]"),
            "+",
            squared_difference("y[2]", "y[2]"),
        ),
    ),
    (lambda: parse("g = 5 - 3x; f = g^2", x=1), "named", row(d("f/x"), "=", Number(-36))),
    (lambda: parse("112.5x", x=1), "named", row(name("f"), "=", Number(112))),
]


@pytest.mark.parametrize(("make", "kind", "line"), FALSE_LINES, ids=range(len(FALSE_LINES)))
def test_a_false_line_is_caught_and_the_steps_have_none(make, kind, line):
    steps = script(make(), kind)
    check_script(steps)
    with pytest.raises(Untrue, match=r"not \[|cannot multiply|needs brackets"):
        check_lines(steps.view, [line])


@pytest.mark.parametrize(
    ("make", "source", "false", "true"),
    [
        (chain_of_vectors, "u", name("u"), "[u₂; u₁]"),
        (chain_of_vectors, "v", d("u/v"), "(∂u/∂v)ᵀ"),
        (square_jacobian, "v", d("u/v"), "[v₂, 1; v₁, −1]"),
        (convolution, "x", transposed(name("k")), "(∂c/∂x)ᵀ"),
    ],
)
def test_a_false_label_is_caught(make, source, false, true):
    view = View(make(), "layers")
    link = next(link for link in view.links if link.source.name == source)
    assert text(Formulas(view).label(link)) == true
    with pytest.raises(Untrue, match="is wrong"):
        check_label(Graph(view), link, false)


def test_two_quantities_with_one_name_are_caught():
    view = View(prediction_named_y(), "named")
    view.names = {node: node.label for node in view.names}
    with pytest.raises(Untrue, match="two quantities are called y₁"):
        check_lines(view, [])


def test_old_numbers_after_the_update_are_caught():
    steps = script(reference_network()[1])
    steps[-1].data = {node: node.data for node in steps[-1].data}
    with pytest.raises(Untrue, match="a new number"):
        check_script(steps)


def test_a_velocity_in_plain_descent_is_caught():
    steps = script(reference_network()[1])
    rule, (header, *rows) = steps[-2].lines[0], steps[-2].lines[1].rows
    steps[-2].lines = [rule, table([*header, Word("velocity")], [[*r, Number(0.1)] for r in rows])]
    with pytest.raises(Untrue, match="no velocity"):
        check_script(steps)


def confident(score, label, loss=cross_entropy):
    u = vector("u", [3 * Value(score / 3, "x"), 1.0, -0.5])
    return loss(vector("ŷ", softmax(u)) if loss is cross_entropy else u, label)


SATURATED = [
    *(
        lambda x=x, y=y: parse("s = sigmoid(w x); f = (s - y)^2", w=5, x=x, y=y)
        for x in (2, -2, 4, 9)
        for y in (0, 1)
    ),
    lambda: parse("h = tanh(w x); f = ln(1 + h)", w=3, x=-2),
    lambda: parse("g = x^2; f = g - 2x + 1", x=1.0003),
    *(
        lambda s=s, k=k, loss=loss: confident(s, k, loss)
        for s in (7, 12, 19)
        for k in (0, 1)
        for loss in (cross_entropy, softmax_cross_entropy)
    ),
]


@pytest.mark.parametrize("make", SATURATED, ids=range(len(SATURATED)))
def test_a_calculator_gets_each_result_where_the_numbers_are_saturated(make):
    for kind in ("operations", "named", "layers"):
        check_script(script(make(), kind))
    check_script(script(make(), forward="x"))


def test_working_that_is_rounded_too_far_is_caught():
    view = View(parse("s = sigmoid(x); f = s - 1", x=10), "named")
    line = row(
        name("f"), "=", Number(view.root.data + 1), "−", Number(1), "=", Number(view.root.data)
    )
    with pytest.raises(Untrue, match="a calculator gives"):
        check_lines(view, [line])
