"""Vectors, matrices and unknown functions, through Python, the command and the lab."""

import json

import numpy as np
import pytest
from board import BOARD, NETWORK
from evaluator import Untrue, check_steps_in_letters
from in_process import command

from autograd import FormulaError, derivative, draw, exercise, gradcheck, ops, parse, steps
from autograd.check.formula_check import FormulaCheck
from autograd.graph import find
from autograd.typeset.tree import Transpose, parts_of, rewritten
from nn import reference_network
from nn.app.lab.calls import answer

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
    assert lab("formula.show", fields)["derivatives"]
    assert lab("formula.show", fields | {"letters": "1"})["derivatives"]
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
