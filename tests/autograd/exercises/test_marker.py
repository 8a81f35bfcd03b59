"""The edges of marking, on numbers that can be worked with a calculator."""

import pytest

from autograd import exercise


@pytest.mark.parametrize("scale", [1, 1000])
@pytest.mark.parametrize(("answer", "status"), [(0.0196, "correct"), (0.0215, "wrong")])
def test_a_sigmoid_may_be_rounded_at_each_of_its_three_steps(scale, answer, status):
    # σ(4) = 1/(1 + 0.0183) = 1/1.02 = 0.980, and 0.980·0.020 = 0.0196. The truth is 0.01766.
    question = exercise(f"f = {scale} sigmoid(x)", x=4)
    assert question.check({"df/dx": scale * answer}).marks[-1].status == status


def test_mistakes_that_give_the_same_number_are_alternatives():
    mark = exercise("paths", seed=1).check({"df/dx": -4.45}).marks[-1]
    assert len(mark.mistakes) > 1 and len(mark.made) == 1
    assert "Or: " in mark.comment and "And: " not in mark.comment


@pytest.mark.parametrize(
    ("answer", "status"), [("1/x", "correct"), ("1/|x|", "wrong"), ("0.5 + (x - 2)", "correct")]
)
def test_a_formula_must_hold_elsewhere_but_a_calculation_need_not(answer, status):
    question = exercise("f = ln|x|", x=2)
    assert question.check({"df/dx": answer}).marks[-1].status == status


def test_a_formula_that_holds_only_here_is_found_out_however_small_the_slope():
    question = exercise("f = 0.0001 ln|x|", x=2)
    assert question.check({"df/dx": "0.0001/|x|"}).marks[-1].status == "wrong"


def test_the_key_writes_a_sum_out_and_leaves_a_factor_of_one_out():
    question = exercise("neuron", seed=1)
    assert question.working("u") == "u = w₁·x₁ + w₂·x₂ + b = 1.5·(−0.5) + 0.3·3 + (−0.9) = −0.75"
    assert question.working("dL/dyhat") == "∂ℓ/∂ŷ = −2(y − ŷ) = −2(0 − 0.3208) = 0.6416"


def test_a_slip_on_the_way_forward_does_not_excuse_a_mistake_on_the_way_back():
    # g has lost its sign, and ∂f/∂x the path through h.
    marks = exercise("paths", seed=1).check([1, 2.23, 2.23, 1, -4.45]).marks
    assert [mark.status for mark in marks] == ["wrong", "correct", "correct", "follows", "wrong"]


def test_two_mistakes_in_one_blank_are_both_named():
    # The derivative is 3(5 − 2x)²·(−2) + 7 = −47. Here the −2 and the path by 7x are missing.
    mark = exercise("f = (5 - 2x)^3 + 7x", x=1).check({"df/dx": 27}).marks[-1]
    assert {"inner derivative forgotten", "path omitted"} == {x.name for x in mark.made}


def test_a_slip_in_matrix_form_is_named():
    question = exercise("f = ‖Wx - y‖²", formulas=True)
    feedback = question.check({"df/dx": "2W(Wx - y)"})
    (mark,) = (mark for mark in feedback.marks if mark.status == "wrong")
    assert "transpose" in mark.made[0].name


@pytest.mark.parametrize(
    ("answer", "status"),
    [(-0.0532, "correct"), (-0.054, "correct"), (-0.056, "wrong"), (-0.058, "correct")],
)
def test_a_number_between_those_that_rounding_gives_is_wrong(answer, status):
    # ŷ = 1/1.0273 = 0.9734, or 0.973, or 1/1.03 = 0.971. Nothing gives 0.972.
    assert exercise("neuron", seed=11).check({"dL/dyhat": answer}).marks[2].status == status


@pytest.mark.parametrize(
    ("kind", "seed", "name", "answer"),
    [("paths", 1, "g", "g = 3 - 2x = 3 - 4 = -1"), ("bug", 3, "rule", "Règle 3")],
)
def test_an_answer_may_come_with_its_working_or_its_word(kind, seed, name, answer):
    assert exercise(kind, seed).check({name: answer}).credited == 1


@pytest.mark.parametrize(
    ("seed", "answer", "names"), [(0, 0.46, []), (1, 0.429, ["inner_forgotten"])]
)
def test_a_mistake_is_named_only_as_far_off_as_rounding_moves_this_answer(seed, answer, names):
    # Each is 1.5% from what the mistake gives. Only the second sheet has so much to round.
    assert [x.id for x in exercise("chain", seed).check({"df/dx": answer}).marks[-1].made] == names


def test_a_guess_is_not_explained_by_a_pair_of_mistakes():
    marks = exercise("gradient", seed=1).check([-1.6, 0.61, -1.84, -1.96]).marks
    marks += exercise("paths", seed=2).check({"df/dx": -10.3}).marks
    assert not any(mark.together or mark.credited for mark in marks)


def test_a_mistake_that_a_slip_did_not_cause_still_costs_its_mark():
    # g is miscalculated, and then the exponent inside it is not lowered.
    marks = exercise("chain", seed=0).check([2.62, 2.2, 0.659, -1.24]).marks
    assert [mark.status for mark in marks] == ["wrong", "follows", "follows", "wrong"]
