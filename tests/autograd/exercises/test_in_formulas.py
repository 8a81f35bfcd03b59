"""Exercises whose answers are formulas, and the kind on one layer's backward pass."""

import re

import numpy as np
import pytest

from autograd import exercise
from autograd.check.formula_check import FormulaCheck
from autograd.exercises.draws.formulas import POSED
from autograd.exercises.draws.kinds import KINDS
from autograd.exercises.setting import as_printed


def marked(formula, answer, name="df/dx"):
    marks = exercise(formula, formulas=True).check({name: answer}).marks
    (mark,) = (mark for mark in marks if mark.status != "missing")
    return mark


@pytest.mark.parametrize("kind", POSED)
def test_the_key_is_right_and_numbers_and_copies_are_not(kind):
    for seed in range(3):
        sheet = exercise(kind, seed, formulas=True)
        assert sheet.check(sheet.solution).correct
        assert repr(exercise(sheet.kind, seed)) == repr(sheet)  # as an answer table has it
        for filler in ("0.731", sheet.f.label, sheet.prompt[0].rpartition("=")[2]):
            last = sheet.check([filler] * len(sheet.solution)).marks[-1]
            assert last.status == "wrong", (sheet, filler)
        assert sheet.check(list(sheet.solution)).credited == 0  # the questions, copied out


@pytest.mark.parametrize(
    "answer",
    ["-6(5-3x)", "18x - 30", "df/dx = -6g", r"\frac{36x - 60}{2}", "k = -3; 2g k", "6(3x−5)"],
)
def test_any_equivalent_form_is_right(answer):
    assert marked("g = 5 - 3x; f = g^2", answer).status == "correct"


@pytest.mark.parametrize(
    ("formula", "answer", "mistake"),
    [
        ("g = 5 - 3x; f = g^2", "2g", "inner_forgotten"),
        ("g = 5 - 3x; f = g^2", "6(5 - 3x)", "inner_sign_lost"),
        ("g = x^2; h = exp(x); f = g*h", "2x h", "path_omitted"),
        ("f = σ(g(x))", "σ'(g(x))", "inner_forgotten"),
    ],
)
def test_mistakes_are_named_as_for_numbers(formula, answer, mistake):
    assert mistake in [found.id for found in marked(formula, answer).mistakes]


def test_a_formula_must_hold_on_both_sides_of_a_kink():
    assert marked("f = abs(x) x", "2abs(x)").status == "correct"
    assert marked("f = abs(x) x", "2x").status == "wrong"


def test_a_letter_that_is_not_on_the_sheet_cannot_be_read():
    mark = marked("f = x^2", "2t")
    assert mark.status == "unreadable" and "no t" in mark.comment


def given(sheet, name):
    entries = {k: x for k, x in sheet.given.items() if k.startswith(f"{name}[")}
    places = {tuple(map(int, k[2:-1].split(","))): x for k, x in entries.items()}
    return np.array([places[i] for i in sorted(places)]).reshape(max(places))


@pytest.mark.parametrize("seed", range(8))
def test_the_matrix_kind_against_numpy(seed):
    sheet = exercise("matrix", seed)
    X, W, G = (given(sheet, name) for name in "XWG")
    right = {"W": X.T @ G, "X": G @ W.T, "b": G.sum(axis=0)}
    mirrored = []
    for name, value in sheet.solution.items():
        array, _, index = name.rpartition("∂")[2].partition("[")
        place = tuple(int(i) - 1 for i in index[:-1].split(",") if i)
        axis = name.startswith("columns")
        assert value == (right[array][place] if place else right[array].shape[axis])
        mirrored.append(right[array][place[::-1]] if place else right[array].shape[not axis])
    marks = sheet.check(mirrored).marks[:-1]
    assert all("other_layout" in [mistake.id for mistake in mark.mistakes] for mark in marks)
    assert str(X.astype(int).tolist()[0])[1:-1].replace("-", "−") in sheet.prompt[1]


def test_an_own_formula_of_arrays_is_set_in_numbers():
    sheet = exercise("‖Wx - y‖²", 3)
    W, x, y = (given(sheet, name) for name in "Wxy")
    assert sheet.solution["f"] == pytest.approx(((W @ x - y) ** 2).sum())
    assert exercise("ŷ = softmax(Wx + b); ℓ = −yᵀ log ŷ", 1).solution["ℓ"] > 0


@pytest.mark.parametrize(
    ("formula", "given"),
    [
        ("(\\mathbf{w} x - y)^2", {"w": -1.1, "x": 3.0, "y": -0.8}),
        ("||wx - y||^2", {"w": -1.1, "x": 3.0, "y": -0.8}),
        ("h(x+1) + x^2", {"h": -1.1, "x": 3.0}),
        ("g = x^2; f = g*mean", {"x": -1.1, "mean": 3.0}),
    ],
)
def test_a_table_from_when_every_letter_was_a_number_keeps_its_sheets(formula, given):
    """The numbers are those that 0.2.0 drew."""
    assert as_printed(formula, 3).given == given


def test_a_table_keeps_a_sheet_of_arrays():
    sheet = exercise("||Wx - y||^2", 3)
    assert len(sheet.given) > 3 and as_printed(sheet.kind, 3).given == sheet.given


@pytest.mark.parametrize("kind", [*POSED, "||W x - y||^2"])
def test_the_picture_to_fill_in_has_no_value_and_a_gap_for_each_gradient(kind):
    for shape in exercise(kind, 1, formulas=True).picture().scene.shapes:
        below = " ".join(label.text for label in shape.labels[1:])
        assert re.fullmatch(r"(\d × \d ?)?" + ("" if shape.role == "target" else "∂ _+"), below)


@pytest.mark.parametrize("kind", [*KINDS, *(f"formulas: {kind}" for kind in POSED)])
def test_every_seed_is_marked_out_of_the_same_number(kind):
    assert len({len(exercise(kind, seed).solution) for seed in range(40)}) == 1


def named(sheet, name, answer):
    (mark,) = (x for x in sheet.check({name: answer}).marks if x.status != "missing")
    return [mistake.id for mistake in mark.mistakes]


@pytest.mark.parametrize("kind", ["matrix", "neuron", "network", "relu"])
def test_ascent_is_not_offered_where_there_is_no_update(kind):
    sheet = exercise(kind, 30)
    for name, right in sheet.solution.items():
        if name.startswith("∂") and right:
            found = named(sheet, name, -right)
            assert "ascent" not in found
            assert ("sign_lost" if kind == "matrix" else "error_sign") in found


def test_ascent_is_named_in_an_update_in_formulas():
    sheet = exercise("update", 1, formulas=True)
    assert named(sheet, "new w", f"2w - ({sheet.solution['new w']})")[0] == "ascent"
    assert "ascent" not in named(sheet, "∂ℓ/∂w", f"-({sheet.solution['∂ℓ/∂w']})")


@pytest.mark.parametrize(
    ("x", "answer", "said"),
    [
        ("y", "h - y", "of h − y was"),
        ("b", "h - y", "At h,"),
        ("y", "2(y - h)", "In L, the constant"),
    ],
)
def test_advice_in_letters_names_no_entry(x, answer, said):
    formula = "z = Wx + b; h = tanh(z); L = 0,5‖h - y‖²"
    on_a_sheet = repr(marked(formula, answer, f"dL/d{x}").mistakes)
    for advice in (on_a_sheet, " ".join(FormulaCheck(formula, {}, {x: answer}).advice[x])):
        assert said in advice and not re.search(r"[₁-₉\[]|mean", advice)
