"""Drawing and marking one sheet. Every wrong answer here is worked out by hand."""

import math

import pytest
from students import given, three_digits

from autograd import MISTAKES, Mistake, diagnose, exercise, gradcheck, parse
from autograd.exercises.draws.kinds import KINDS


def statuses(sheet, answers):
    return [mark.status for mark in sheet.check(answers).marks]


def test_seeds_are_reproducible_and_differ():
    prompts = [repr(exercise("paths", seed)) for seed in (*range(30), 0)]
    assert prompts[0] == prompts[-1] and len(set(prompts)) >= 29


def test_diagnose_gives_all_that_fit_or_none():
    f = parse("g = (5-3x)^2; h = (2+3x)^3; f = 2g + 0.5h", x=1)
    found = {mistake.name: mistake for mistake in diagnose(f, "x", -24)}
    assert {"path omitted", "overwritten instead of summed"} <= found.keys()
    assert "x → h → f" in found["path omitted"].where and "88.5" not in repr(found)
    assert diagnose(f, "x", 88.5) == diagnose(f, "x", 31415) == []


def test_a_teacher_can_add_a_mistake():
    MISTAKES.append(Mistake("value given", lambda p: [("This is f itself.", p.f.data)], "A slope?"))
    try:
        assert [m.name for m in diagnose(parse("x^3 + 1", x=2), "x", 9)] == ["value given"]
    finally:
        MISTAKES.pop()


@pytest.mark.parametrize("answer", [0.25, "0.25", "0,25", "1/4", " = 1/(2√x)", "2,5e-1", "¼"])
def test_ways_to_write_an_answer(answer):
    assert exercise("f = sqrt(x)", x=4).check({"f": 2, "df/dx": answer}).correct


def test_later_work_is_credited():
    sheet = exercise("neuron", seed=3)
    n, u = sheet.given, sheet.solution["u"] + 0.4
    p = 1 / (1 + math.exp(-u))
    signal = 2 * (p - n["y"]) * p * (1 - p)
    feedback = sheet.check([u, p, 2 * (p - n["y"]), signal, signal * n["x[1]"], "oops"])
    assert [mark.status for mark in feedback.marks] == ["wrong", *["follows"] * 4, "unreadable"]
    assert feedback.credited == 4 and "Start at u." in repr(feedback)


@pytest.mark.parametrize(
    ("kind", "message"),
    [("chian", "Choose from"), ("(x + 1", "never closed")],
)
def test_bad_requests(kind, message):
    with pytest.raises(ValueError, match=message):
        exercise(kind)


def test_the_quiz(retrograd):
    right = exercise("chain", seed=5).solution
    typed = [right["g"], "two", right["f"], right["∂f/∂g"], right["∂f/∂g"], right["∂f/∂x"]]
    said = retrograd("exercise", "chain", "--seed", 5, typed="\n".join(map(str, typed))).stdout
    assert "Cannot read" in said and "inner derivative forgotten" in said and "4 of 4" in said


def test_working_to_three_digits_throughout_loses_no_mark():
    def r(x):
        return three_digits(x)

    for seed in range(30):
        sheet = exercise("p = x sin(y); q = 1 + x^2 + cos(x y); f = p/q", seed)
        x, y = sheet.given["x"], sheet.given["y"]
        p, q = r(x * math.sin(y)), r(1 + x * x + math.cos(x * y))
        by_q, by_p = r(-p / q**2), r(1 / q)
        by_x = by_q * r(2 * x - y * math.sin(x * y)) + by_p * r(math.sin(y))
        by_y = by_q * r(-x * math.sin(x * y)) + by_p * r(x * math.cos(y))
        assert sheet.check([p, q, r(p / q), by_q, by_p, r(by_x), r(by_y)]).correct, seed


@pytest.mark.parametrize("answer", ["df/dx = 0.25", "∂f/∂x ≈ .25", "~0.25", "0.25.", "2.5 x 10^-1"])
def test_an_answer_may_carry_its_label(answer):
    assert exercise("f = sqrt(x)", x=4).check([2, answer]).correct


def test_slips_in_a_quotient():
    f = parse("5/(x^2 + 1)", x=2)  # the derivative is −5·2x/(x² + 1)²
    assert [m.name for m in diagnose(f, "x", 20 / 25)] == ["rule's sign lost", "sign lost"]
    assert [m.name for m in diagnose(f, "x", -20 / 5)] == ["quotient rule slip"]


@pytest.mark.parametrize(
    ("kind", "seed", "answers", "mark", "named"),
    [
        ("neuron", 1, [-0.75, 0.321, -0.642, -0.642, 0.321, -1.93], 4,
         ["error_sign", "slope_omitted"]),
        ("update", 101, [-1.62, -2.16, 12.6, 9.45, 3.42, 3.09], 3, ["sum_for_mean", "ascent"]),
        ("x = -1; f = -4x^2", 0, [-4, -8], 1, ["sign_lost"]),
        ("A = 3; t = 1; f = 0.5(A - t)^2", 0, [2, -2, -4], 1, ["sign_lost", "coefficient_lost"]),
    ],
)  # fmt: skip
def test_each_of_two_mistakes_is_named(kind, seed, answers, mark, named):
    feedback = exercise(kind, seed).check(answers)
    heard = {mistake.id for m in feedback.marks for mistake in m.mistakes[:2]}
    assert feedback.credited == mark and heard >= set(named)


@pytest.mark.parametrize(
    ("kind", "seed", "name", "wrong"), [("relu", 5, "∂ℓ/∂x[1]", -0.738), ("softmax", 2, "ℓ", 0.319)]
)
def test_rounding_excuses_only_what_it_can_reach(kind, seed, name, wrong):
    sheet = exercise(kind, seed)
    written = {question: float(f"{x:.3g}") for question, x in sheet.solution.items()}
    for answers in ({name: wrong}, written | {name: wrong}):
        (mark,) = (m for m in sheet.check(answers).marks if m.question.name == name)
        assert mark.status == "wrong"


def test_a_formula_copied_from_the_question_earns_nothing():
    marks = exercise("paths", 1).check(["3-2x", "exp(0.4x)", "e^0.8", -1, -5.34]).marks
    assert [mark.credited for mark in marks] == [False, False, True, True, True]


def test_a_fixed_point_that_hides_a_mistake_gets_a_note():
    (note,) = exercise("x^2", x=1).notes  # 2x² is 2x here
    assert "∂f/∂x" in note and "power rule slip" in note


def test_a_hat_may_be_typed_as_a_separate_accent():
    assert exercise("neuron").name_of("y\u0302") == "ŷ"


@pytest.mark.parametrize(
    ("kind", "seed", "answers", "mark"),
    [
        ("network", 1, [0] * 8, 0),
        ("network", 1, [0.7, 0.2, 1, 0, 0, 0, 0, 0], 1),
        ("neuron", 1, [-0.75, 0.321, 0.642, 0.642, -0.321, 1.92], 5),
        ("softmax", 2, [0.784, 0.0816, 0.135, 0.243, -0.216, 0.0816, 0.135], 6),
        ("network", 8, [0.975, 0.109, 0.489, -0.255, -0.249, -0.00186, 0.00372, -0.0199], 8),
        ("neuron", 60, [6.05, 0.998, 2.0, -0.00468, 0.00937, 0.00702], 5),
        ("update", 1, [-0.72, -0.54, 0, 0, 1.2, 0.3], 2),
        ("softmax", 1, [0, 0, 0, 5, 0, 0, -1], 0),
    ],
)
def test_marks_that_a_teacher_would_give(kind, seed, answers, mark):
    assert exercise(kind, seed).check(answers).credited == mark


@pytest.mark.parametrize(("kind", "first"), [("neuron", 2), ("network", 3), ("softmax", 4)])
def test_a_turned_sign_costs_one_mark_on_every_sheet(kind, first):
    for seed in (1, 23):
        sheet = exercise(kind, seed)
        right = [three_digits(x) for x in sheet.solution.values()]
        feedback = sheet.check(right[:first] + [-x for x in right[first:]])
        assert feedback.credited == len(right) - 1
        assert feedback.first_wrong.mistakes[0].name == "sign of y − ŷ"


def test_a_number_in_every_blank_earns_nothing_where_it_is_right_by_luck():
    sheet = exercise("u = x y; v = max(z, w); f = 2(u + v)", 1)
    assert statuses(sheet, [2] * 9).count("guessed") >= 3 and sheet.check([2] * 9).credited == 0


def test_a_dead_unit_follows_from_a_slip_in_its_level():
    sheet = exercise("u = w x + b; h = relu(u); L = (h - y)^2", 0)
    u, y = -sheet.solution["u"], sheet.given["y"]
    answers = [u, 0, y * y, -2 * y, 0, 0, 0, 0, 2 * y]
    assert u < 0 and statuses(sheet, answers) == ["wrong", *["follows"] * 8]


def test_a_mistake_after_a_slip_is_named_from_the_students_own_numbers():
    marks = exercise("g = 5 - 3x; f = g^2", x=1).check([3, 9, 6, 6]).marks
    assert marks[3].mistakes[0].name == "inner derivative forgotten"


@pytest.mark.parametrize(
    ("formula", "x", "answer", "name"),
    [
        ("x/(1 + x)", 1, -0.25, "quotient rule slip"),
        ("sin(x)/x^2", 1, math.cos(1) / 2, "quotient rule slip"),
        ("x^3 sin(x)", 2, 12 * math.cos(2), "(gh)′ taken as g′h′"),
        ("sin(x^2)", 2, 4 * math.cos(2), "f′(x) for f′(g)"),
        ("sqrt(1 + x^3)", 2, 4, "√'s ½ lost"),
        ("e^x", 3, 3 * math.exp(2), "power rule on an exponential"),
        ("2^x", 3, 3 * 2**2, "power rule on an exponential"),
        ("sin(3x)", 5, 3 * math.cos(math.radians(15)), "degrees"),
        ("x ln(x)", 3, math.log10(3) + 1, "log₁₀ for ln"),
    ],
)
def test_the_likeliest_mistake_comes_first(formula, x, answer, name):
    assert diagnose(parse(formula, x=x), "x", answer)[0].name == name


def test_diagnose_tells_a_right_answer_from_an_unexplained_one():
    right, unexplained = (diagnose(parse("x^3", x=5), "x", answer) for answer in (75, 31415))
    assert right.correct and "right" in repr(right)
    assert not unexplained.correct and "no common mistake" in repr(unexplained)


@pytest.mark.parametrize(
    ("formula", "advice"),
    [("x^3", set()), ("x sin(x)", {"radians"}), ("x ln(x)", {"ln"})],
)
def test_advice_is_given_only_where_it_can_apply(formula, advice):
    comment = exercise(formula, x=2.5).check([777, 777]).first_wrong.comment
    assert {"radians", "ln"} & set(comment.replace(".", " ").split()) == advice


def test_a_wrong_sign_is_pointed_out_where_no_mistake_explains_it():
    mark = exercise("g = 5 - 3x; f = g^2", x=3).check([4, 16, -8, 24]).marks[0]
    assert mark.status == "wrong" and "not the sign" in mark.comment


def test_a_teachers_mistake_does_not_move_the_draw():
    before = repr(exercise("chain", 3))
    MISTAKES.append(Mistake("nearly", lambda p: [("Nearly.", p.right * 1.01)], ""))
    try:
        assert repr(exercise("chain", 3)) == before
    finally:
        MISTAKES.pop()


def test_no_draw_is_on_a_kink():
    for seed in range(12):
        numbers = exercise("u = x y; v = max(z, w); f = 2(u + v)", seed).given
        assert numbers["z"] != numbers["w"]
    with pytest.raises(ValueError, match="corner"):
        exercise("|x - 1| + x^2", x=1)


def test_dead_units_are_common_and_one_unit_lives():
    levels = [list(exercise("relu", seed).solution.values())[:2] for seed in range(30)]
    assert all(max(u) > 0 for u in levels) and 10 < sum(min(u) < 0 for u in levels) < 30


def test_a_fixed_target_may_hide_a_path():
    sheet = exercise("p = σ(w x); L = -(y ln(p) + (1 - y) ln(1 - p))", y=1)
    p, x = sheet.solution["p"], sheet.given["x"]
    assert sheet.solution["∂L/∂w"] == pytest.approx((p - 1) * x)


def test_a_function_is_not_taken_for_a_letter():
    assert list(exercise("sinx").given) == list(exercise("x + sinx").given) == ["x"]


def test_capitals_count_only_where_they_tell_questions_apart():
    sheet = exercise("a = w x; A = tanh(a); L = 0.5(A - t)^2")
    names = [sheet.name_of(name) for name in ("dL/da", "dL/dA", "DL/DW", "dl/da", "Response 2")]
    assert names == ["∂L/∂a", "∂L/∂A", "∂L/∂w", None, "A"]


@pytest.mark.parametrize(
    ("answer", "right"),
    [
        *[
            (text, 3645)
            for text in ("3,645", "3 645", "3'645", "3,645.0", "3.645 E3", "3.645 e +3")
        ],
        *[(text, 0.0015) for text in ("1.5 e-3", "1,5 E -3", "1.5 x 10^ -3", "1.5×10-3")],
        ("3,645", 3.645),
        ("2e - 3", 2 * math.e - 3),
    ],
)
def test_an_answer_with_two_readings_gets_the_better(answer, right):
    assert statuses(exercise("f = x^2", x=math.sqrt(right)), {"f": answer})[0] == "correct"


@pytest.mark.parametrize(
    "date",
    ["2027-03-02", "2027-03-02 00:00:00", "3/2/2027", "03.02.27", "2-Mar", "01. Mai", "46448"],
)
def test_a_fraction_that_became_a_date_is_left_to_mark_by_hand(date):
    mark = exercise("f = 3/x", x=-2.5).check({"f": date}).marks[0]
    assert mark.status == "unreadable" and "date" in mark.comment


@pytest.mark.parametrize("kind", KINDS)
def test_each_answer_has_a_hint_and_a_line_of_working(kind):
    sheet = exercise(kind, 2)
    for question in sheet.questions:
        assert sheet.working(question.name) in sheet.working().splitlines()
        quantity = question.title.rpartition(" of ")[2]  # as in: rows of ∂L/∂W
        assert sheet.working(question.name).casefold().startswith(quantity.casefold())
        assert sheet.hint(question.name) not in sheet.working()


def test_a_sheet_says_what_its_functions_mean():
    text = repr(exercise("a = π/2; g = σ(a x); f = ln(g) + sin(x)/3", 1))
    assert all(part in text for part in ("a = π/2", "ln(g)", "/3", "radians", "σ(u) = 1/(1 + e"))
    assert "log(" not in text and given(repr(exercise("network", 1)))["W1"][1] == [-1.2, 1.5]


def test_gradcheck_finds_the_rule_that_the_key_names():
    for seed in range(8):
        sheet = exercise("bug", seed)
        rule = int(sheet.solution["rule"])
        assert f"of {'ABC'[rule - 1]} is wrong" in gradcheck(sheet.function, sheet.point).culprit
        assert sheet.working().startswith(f"Rule {rule} is wrong. ")


def test_a_function_of_several_letters_is_not_mistaken_for_one_of_them():
    def named(formula, **point):
        f = parse(formula, **point)
        return [mistake.name for mistake in diagnose(f, "g", math.cos(2))]

    assert "f′(x) for f′(g)" in named("g = x^2; f = sin(g)", x=2)
    assert "f′(x) for f′(g)" not in named("g = x y; f = sin(g)", x=2, y=3)
