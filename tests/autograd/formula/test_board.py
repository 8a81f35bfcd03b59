"""Vectors, matrices and unknown functions, through Python, the command and the lab."""

import json

import mpmath as mp
import numpy as np
import pytest
from board import BOARD, NETWORK
from evaluator import Untrue, check_script, check_steps_in_letters
from in_process import command

from autograd import (
    FormulaError,
    derivative,
    draw,
    exercise,
    gradcheck,
    named_array,
    ops,
    parse,
    primitive,
    steps,
)
from autograd.check.formula_check import FormulaCheck
from autograd.graph import find
from autograd.typeset.tree import Transpose, parts_of, rewritten
from nn import reference_network
from nn.app.lab import formula_page
from nn.app.lab.calls import answer
from nn.app.lab.fields import Fields

every_row = pytest.mark.parametrize("row", BOARD, ids=[row.formula[:24] for row in BOARD])


def lab(call, fields):
    answered = json.loads(answer(json.dumps({"call": call, "fields": fields})))
    assert "problem" not in answered, answered
    return answered["reply"]


@every_row
def test_the_course_s_answer_and_ours_both_agree_with_differences(row):
    ours = {name: derivative(row.formula, name, row.shapes).text for name in row.answers}
    for claims in (row.answers, ours):
        assert FormulaCheck(row.formula, {}, claims, row.shapes).report
    doubled = {name: f"z9 = 2; {claim}*z9" for name, claim in ours.items()}
    assert FormulaCheck(row.formula, {}, doubled, row.shapes).report.verdict == "wrong"


@pytest.mark.parametrize(
    ("formula", "name", "shown"),
    [
        ("σ(g(h(x)))", "x", "σ′(g(h(x)))·g′(h(x))·h′(x)"),
        ("‖Wx - y‖²", "W", "2(Wx − y)xᵀ"),
        ("‖Xw − y‖² + λ‖w‖²", "w", "2Xᵀ(Xw − y) + 2λw"),
        ("xᵀAx", "x", "(A + Aᵀ)x"),
        ("𝐘 = 𝐗𝐖 + 𝐛", "X", "GWᵀ"),
        ("a(x + 1)", "x", "a"),
    ],
)
def test_the_form_is_the_textbook_s(formula, name, shown):
    assert derivative(formula, name).text == shown


@every_row
def test_every_line_of_the_steps_in_letters_is_true(row):
    assert check_steps_in_letters(steps(row.formula, shapes=row.shapes).script) > 2


@every_row
def test_every_line_of_the_steps_at_a_point_is_true(row):
    shapes = {f"shape.{x}": "x".join(map(str, n)) for x, n in (row.shapes or {}).items()}
    for script in formula_page.walk(Fields({"f": row.formula} | shapes)).script.alternatives():
        check_script(script)


@pytest.mark.parametrize(
    ("width", "layer", "forward", "backward"),
    [
        (4, lambda A, X, b: A @ X + b, "Y = A·X + 𝟏·bᵀ", "∂f/∂b = (∂f/∂Y)ᵀ·𝟏"),
        (2, lambda A, X, b: A @ X + b[:, None], "Y = A·X + b·𝟏ᵀ", "∂f/∂b = ∂f/∂Y·𝟏"),
    ],
)
def test_a_bias_in_each_row_or_column_has_its_formulas(width, layer, forward, backward):
    sizes, rng = {"A": (2, 3), "X": (3, 4), "b": (width,)}, np.random.default_rng(0)
    Y = layer(*(named_array(name, rng.normal(size=size)) for name, size in sizes.items()))
    walked = steps((named_array("Y", Y) ** 2).sum(), "layers")
    check_script(walked.script)
    assert f"{forward} = " in repr(walked) and f"{backward} = " in repr(walked)


@pytest.mark.parametrize("product", ["A·B", "B·A", "Aᵀ·B", "A·Bᵀ", "Bᵀ·A", "B·Aᵀ"])
def test_a_product_of_square_matrices_is_written_as_it_was_typed(product):
    f = parse(f"Y = {product}; f = sum(Y^2)", A=[[1, 2], [3, 5]], B=[[7, 1], [4, 2]])
    check_script((walked := steps(f, "layers")).script)
    assert f"Y = {product} = " in repr(walked)


def test_a_step_that_loses_a_transpose_is_caught():
    script = steps(NETWORK).script
    for step in (step for step in script if step.kind == "backward"):
        step.lines = [
            rewritten(line, lambda x: parts_of(x)[0] if isinstance(x, Transpose) else x)
            for line in step.lines
        ]
    with pytest.raises(Untrue):
        check_steps_in_letters(script)


@every_row
def test_the_command_draws_steps_derives_checks_and_sets_it(row, tmp_path):
    name, claim = next(iter(row.answers.items()))
    for arguments in (
        ["draw", "-o", tmp_path / "f.svg"],
        ["steps", "-o", tmp_path / "f.html"],
        ["steps", "-o", tmp_path / "f.tex"],
        ["derive", "--by", name],
        [
            "check",
            "--claim",
            f"{claim.rpartition(';')[0]}; df/d{name} = {claim.rpartition(';')[2]}",
        ],
        ["exercise", "--formulas", "-o", tmp_path / "sheet.html"],
    ):
        done = command(*arguments, row.formula, *row.shape_option)
        assert done.returncode == 0, done.stdout + done.stderr
    assert "nan" not in (tmp_path / "f.svg").read_text().lower()


@every_row
def test_the_lab_shows_it_with_and_without_numbers_and_checks_it(row):
    shapes = {f"shape.{x}": "x".join(map(str, n)) for x, n in (row.shapes or {}).items()}
    fields = {"f": row.formula} | shapes
    assert lab("formula.derivatives", fields)
    assert lab("formula.derivatives", fields | {"letters": "1"})
    names = {letter["title"]: letter["name"] for letter in lab("formula.letters", fields)}
    claims = {f"claim.{names[name]}": claim for name, claim in row.answers.items()}
    verdicts = lab("check.judge", fields | claims)["verdicts"]
    assert [found["verdict"] for found in verdicts] == ["correct"] * len(claims)


def test_the_lab_sets_and_marks_a_formula_in_letters():
    fields = {"kind": "formulas: formula", "f": "f = ‖Wx‖²", "seed": "1"}
    assert [q["title"] for q in lab("practice.pose", fields)["questions"]] == ["∂f/∂W", "∂f/∂x"]
    marks = lab("practice.mark", fields | {"answer.0": "2Wxx^T", "answer.1": "2WWx"})["marks"]
    assert marks[0]["status"] == "correct" and "transpose missing" in marks[1]["comment"]


def test_the_typed_network_gives_the_numbers_of_the_built_one():
    model, built = reference_network()
    built.backward()
    hidden, (output,) = (layer.neurons for layer in model.layers)
    weights = {"W1": [[w.data for w in n.w] for n in hidden], "w2": [w.data for w in output.w]}
    biases = {"b1": np.array([n.b.data for n in hidden]), "b2": output.b.data}
    f = parse(NETWORK, **weights, **biases, x=[1, 2], y=1, σ1=ops.sigmoid, σ2=ops.sigmoid)
    f.backward()
    assert f.data == pytest.approx(built.data)
    assert find(f, "W1[2,1]").grad == pytest.approx(hidden[1].w[0].grad)
    boxes = [shape.labels[0].text for shape in draw(f, "layers").scene.shapes if shape.labels]
    assert {"x", "u₁", "h", "u₂", "ŷ", "ℓ"} <= {title.partition(" ")[0] for title in boxes}


def test_the_lab_s_grid_is_the_matrix_and_takes_the_update():
    fields = {"f": "‖Wx‖²", "at.W": "[[1,0],[2,3]]", "at.W[1,2]": "4", "at.x": "[1,2]"}
    (grid, _) = (letter["grid"] for letter in lab("formula.letters", fields))
    assert [[cell["value"] for cell in row] for row in grid] == [["1", "4"], ["2", "3"]]
    W, x = np.array([[1, 4], [2, 3]]), np.array([1, 2])
    updated = lab("formula.show", fields | {"learn.W": "1", "rate": "0.5"})["updated"]
    assert list(map(float, updated.values())) == list((W - np.outer(W @ x, x)).flat)


def test_a_mismatch_is_an_error_at_its_character_with_both_shapes():
    with pytest.raises(FormulaError, match="2 × 3 and 2 × 1") as error:
        parse("y + W*x", W=np.ones((2, 3)), x=[1, 2], y=[1, 2])
    assert error.value.position == len("y + W")


def test_what_reads_both_ways_is_refused_with_both_spellings():
    with pytest.raises(FormulaError) as error:
        derivative("h(x+1)", "x")
    assert [derivative(text, "x").text for text in error.value.readings] == ["h", "h′(x + 1)"]


def test_gradcheck_takes_a_formula_of_arrays():
    point = {"W": np.array([[1.0, 0, 2], [2, 3, 1]]), "x": [1, 2, 3]}
    assert gradcheck("‖Wx‖²", point, {"W": "2Wxxᵀ", "x": "2WᵀWx"})
    assert gradcheck("‖Wx‖²", point, {"W": "Wxxᵀ", "x": "2WᵀWx"}).worst.name.startswith("∂f/∂W[")


SLIPS = [
    ("W", "2(Wx - y)x", ["transpose_missing"]),
    ("W", "2xᵀ(Wx - y)", ["wrong_order"]),
    ("W", "2x(Wx - y)ᵀ", ["other_layout"]),
    ("x", "2W(Wx - y)", ["transpose_missing"]),
    ("x", "2(Wx - y)Wᵀ", ["wrong_order"]),
    ("y", "-2(Wᵀx - y)", ["transpose_too_many"]),
]


@pytest.mark.parametrize("sizes", ["W ∈ ℝ^(2×3)", "W ∈ ℝ^(3×3)"])
@pytest.mark.parametrize(("name", "claim", "mistakes"), SLIPS)
def test_a_slip_with_matrices_is_named(sizes, name, claim, mistakes):
    formula = f"{sizes}; f = ‖Wx - y‖²"
    feedback = exercise(formula, formulas=True).check({f"df/d{name}": claim})
    (mark,) = (mark for mark in feedback.marks if mark.status == "wrong")
    assert [mistake.id for mistake in mark.mistakes] == mistakes
    assert mark.mistakes[0].name in FormulaCheck(formula, {}, {name: claim}).advice[name][0]


@pytest.mark.usefixtures("torch")
def test_random_formulas_agree_with_pytorch():
    from random_matrices import agrees_with_pytorch

    assert sum(map(agrees_with_pytorch, [5243, *range(150)])) >= 135


@pytest.mark.parametrize(
    ("formula", "f"),
    [
        ("Σ_i (y_i - w x_i - b)^2", lambda x, y, w, b: ((y - w * x - b) ** 2).sum()),
        (r"\sum_{i=1}^n (b + wx_i) y_i", lambda x, y, w, b: ((b + w * x) * y).sum()),
        ("Σ w xᵢyᵢ + b", lambda x, y, w, b: w * x @ y + b),
        ("∑(y_i - b)(x_i - mean(x))/w", lambda x, y, w, b: (y - b) @ (x - x.mean()) / w),
        ("Σ_i Σ_j (w x_i - y_j + b)^2", lambda x, y, w, b: ((w * x[:, None] - y + b) ** 2).sum()),
    ],
)
def test_in_a_sum_a_letter_with_no_index_is_one_number(torch, formula, f):
    point = {"x": [1.0, 2.0, -0.5], "y": [0.3, -1.0, 2.0], "w": 0.7, "b": -0.4}
    tensors = {k: torch.tensor(v, dtype=torch.double, requires_grad=True) for k, v in point.items()}
    (loss := f(**tensors)).backward()
    assert parse(formula, **point).data == pytest.approx(loss.item())
    for name in "wb":
        slope = parse(derivative(formula, name).text, **point, n=3)
        assert slope.data == pytest.approx(tensors[name].grad.item())


@pytest.mark.parametrize("primes", [1, 2])
def test_a_prime_on_a_defined_function_keeps_the_other_letters_in_it(primes):
    formula = f"g(v) = tanh(a v) + v^3; f = x g{primes * '′'}(2x)"

    def f(a, x):
        return x * mp.diff(lambda v: mp.tanh(a * v) + v**3, 2 * x, primes)

    (graph := parse(formula, a=0.7, x=0.4)).backward()
    for name, orders in (("a", (1, 0)), ("x", (0, 1))):
        slope = pytest.approx(float(mp.diff(f, (0.7, 0.4), orders)))
        assert find(graph, name).grad == slope
        assert parse(derivative(formula, name).text, a=0.7, x=0.4).data == slope


def test_a_prime_on_a_defined_function_is_for_each_entry_and_takes_a_primitive():
    assert parse("g(v) = 2v; sum(g′(x))", x=[0, 5, 7]).data == 6
    cube = primitive("cube", lambda x: x**3, lambda x, y: (3 * x**2,))
    assert parse("g(v) = cube(v); g′(x)", x=2, cube=cube).data == 12


def test_a_sum_over_one_index_of_a_matrix_is_that_of_its_rows():
    G = np.array([[1.0, 2], [3, 5], [7, 11]])
    assert [x.data for x in parse("Σ_i A_i", A=G)] == list(G.sum(axis=0))
    assert FormulaCheck("𝐘 = 𝐗𝐖 + 𝐛", {}, ["dL/db = Σ_i G_i"]).report


@pytest.mark.parametrize(
    "label",
    [
        r"\frac{\partial f}{\partial w_1}",
        r"\dfrac{\partial f}{\partial \mathbf{w}_{1}}",
        r"\frac{df}{dw_1}",
        r"\partial f/\partial w_1",
        r"\nabla_{w_{1}} f",
        "∇_w₁ f",
    ],
)
def test_a_claim_may_be_labelled_as_on_the_board(label):
    check = FormulaCheck("w_1ᵀx", {}, [rf"{label} = \frac{{2x}}{{2}}"])
    assert check.report and list(check.findings) == ["w1"]


def test_a_function_is_nothing_to_differentiate_by():
    with pytest.raises(FormulaError, match="g is a function"):
        derivative("σ(g(h(x)))", "g")


def test_a_capital_sigma_may_be_a_matrix_and_softmax_may_have_a_capital():
    assert derivative("xᵀΣx", "x").text == "(Σ + Σᵀ)x"
    assert derivative(r"\text{Softmax}(u)", "u") == derivative("softmax(u)", "u")


def test_a_coefficient_stands_apart_from_a_function_s_name():
    assert derivative("sum(x ⊙ y)²", "x").text == "2 sum(x ⊙ y) y"


@pytest.mark.parametrize("task", ["derive", "steps", "check", "exercise"])
def test_a_plain_product_is_of_numbers_and_the_way_to_matrices_is_given(task, tmp_path):
    out = ["-o", tmp_path / "sheet.html"] if task == "exercise" else []
    plain, shaped = (command(task, "Y = XW + b", *out, *x) for x in ([], ["--shape", "X=4x3"]))
    assert "X ∈ ℝ^(m×n)" in plain.stdout + plain.stderr
    assert "one number" not in shaped.stdout + shaped.stderr
    assert derivative("Y = XW + b", "W").text == "X"
    assert derivative("X ∈ ℝ^(m×n); Y = XW + b", "W").text == "XᵀG"


def test_an_error_signal_before_a_bracket_reads_back_as_a_product(torch):
    from random_matrices import agrees_with_pytorch

    assert agrees_with_pytorch(1673)
