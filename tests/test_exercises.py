"""Every wrong answer here is worked out by hand, without the table of mistakes.

Set SEEDS=1000 for the long run.
"""

import math
import os
import re

import numpy as np
import pytest
from pytest import approx

from autograd import MISTAKES, Mistake, diagnose, exercise, gradcheck, parse
from autograd.formula.parse import evaluate
from nn import grade

SEEDS = range(int(os.environ.get("SEEDS", "25")))


def formulas(sheet):
    """The prompt's equations, as functions of plain numbers, and their numerical slopes."""
    texts = dict(part.split(" = ") for part in sheet.prompt[0].split("; "))
    numbers = dict(sheet.given)
    for name, text in texts.items():
        numbers[name] = evaluate(text, numbers)

    def slope(name, along):
        up, down = (
            evaluate(texts[name], numbers | {along: numbers[along] + h}) for h in (1e-6, -1e-6)
        )
        return (up - down) / 2e-6

    return texts, numbers, slope


def chain(sheet):
    texts, n, d = formulas(sheet)
    outer, inner = d("f", "g"), d("g", "x")
    wrong = {
        "local derivative given alone": inner,
        "factors added": outer + inner,
        "inner derivative forgotten": outer,
    }
    if inner < 0:
        wrong["inner sign lost"] = -outer * inner
    if texts["f"] == "g³":
        wrong["power rule slip"] = 3 * n["g"] ** 3 * inner
    return {"∂f/∂x": (outer * inner, wrong)}


def paths(sheet):
    texts, n, d = formulas(sheet)
    by_g, by_h = d("f", "g") * d("g", "x"), d("f", "h") * d("h", "x")
    wrong = {
        "path omitted": by_g,
        "overwritten instead of summed": by_h,
        "paths multiplied": by_g * by_h,
    }
    if texts["g"] == "x·x":
        wrong["x·x counted once"] = d("f", "g") * n["x"] + by_h
    return {"∂f/∂x": (by_g + by_h, wrong)}


def gradient(sheet):
    _, _, d = formulas(sheet)
    outer, inner = d("f", "g"), d("g", "x2")
    return {
        "∂f/∂x2": (
            outer * inner,
            {"inner derivative forgotten": outer, "local derivative given alone": inner},
        )
    }


def jacobian(sheet):
    _, _, d = formulas(sheet)
    J = np.array([[d(u, x) for x in ("x[1]", "x[2]")] for u in ("u₁", "u₂")])
    up = np.array([d("f", "u₁"), d("f", "u₂")])
    return {
        "∂u[1]/∂x[2]": (J[0, 1], {"transpose missing": J[1, 0]}),
        "∂f/∂x[1]": (
            (J.T @ up)[0],
            {"transpose missing": (J @ up)[0], "path omitted": J[0, 0] * up[0]},
        ),
    }


def σ(u):
    return 1 / (1 + np.exp(-u))


def neuron(sheet):
    n = sheet.given
    u = n["w[1]"] * n["x[1]"] + n["w[2]"] * n["x[2]"] + n["b"]
    p, x = σ(u), n["x[1]"]
    error, slope = 2 * (p - n["y"]), p * (1 - p)
    wrong = {
        "σ′ omitted": error * x,
        "σ′ taken as u(1 − u)": error * u * (1 - u) * x,
        "σ′ evaluated at h": error * σ(p) * (1 - σ(p)) * x,
        "input omitted": error * slope,
        "sign of y − ŷ": -error * slope * x,
        "factor 2": error * slope * x / 2,
    }
    return {"∂ℓ/∂w[1]": (error * slope * x, wrong)}


def network(sheet):
    n = sheet.given
    W = np.array([[n[f"W1[{k},{j}]"] for j in (1, 2)] for k in (1, 2)])
    x, b, w = (np.array([n[f"{name}[{k}]"] for k in (1, 2)]) for name in ("x", "b1", "w2"))
    h = σ(W @ x + b)
    p = σ(w @ h + n["b2"])
    signal = 2 * (p - n["y"]) * p * (1 - p)
    hidden = signal * w * h * (1 - h)
    wrong = {
        "outgoing weight omitted": hidden[0] / w[0] * x[1],
        "σ′ omitted": signal * w[0] * x[1],
        "input omitted": hidden[0],
    }
    return {
        "∂ℓ/∂W1[1,2]": (hidden[0] * x[1], wrong),
        "∂ℓ/∂x[1]": (
            (W.T @ hidden)[0],
            {"transpose missing": (W @ hidden)[0], "path omitted": W[0, 0] * hidden[0]},
        ),
    }


def softmax(sheet):
    e = np.exp(list(sheet.given.values()))
    p, k = e / e.sum(), "₁₂₃".index(re.search("ŷ([₁₂₃])", sheet.prompt[0])[1])
    return {
        f"∂ℓ/∂u[{j + 1}]": (
            p[j] - (j == k),
            {} if j == k else {"only the diagonal of softmax": 0.0},
        )
        for j in range(3)
    }


def update(sheet):
    n, lr = sheet.given, float(sheet.prompt[1].split()[-1])
    x, y = (np.array([n[f"{name}[{i}]"] for i in (1, 2)]) for name in "xy")
    shared = np.mean(2 * (n["w2"] * n["w1"] * x - y) * x)
    g1, g2 = shared * n["w2"], shared * n["w1"]
    wrong = {
        "sum for mean": 2 * g1,
        "ascent": -g1,
        "factor 2": g1 / 2,
        "updated weight used too early": shared * (n["w2"] - lr * g2),
    }
    return {"new w1": (n["w1"] - lr * g1, {name: n["w1"] - lr * g for name, g in wrong.items()})}


def bug(sheet):
    rules = [re.findall(r"= ([^,]+)", line) for line in sheet.prompt[1:4]]
    z, true, written, faulty = sheet.given["x"], 1.0, 1.0, []
    for i, (value, rule) in enumerate(rules, 1):
        slope = (evaluate(value, {"z": z + 1e-6}) - evaluate(value, {"z": z - 1e-6})) / 2e-6
        claimed = evaluate(rule, {"z": z})
        faulty += [i] * (claimed != approx(slope, rel=1e-4))
        z, true, written = evaluate(value, {"z": z}), true * slope, written * claimed
    assert (
        f"rule of {'ABC'[faulty[0] - 1]} is wrong" in gradcheck(sheet.function, sheet.point).culprit
    )
    return {"rule": (*faulty, {}), "∂f/∂x": (true, {"wrong rule kept": written})}


def three_digits(x):
    return f"{x:.3g}"


@pytest.mark.parametrize(
    "by_hand", [chain, paths, gradient, jacobian, neuron, network, softmax, update, bug]
)
def test_the_solution_passes_and_each_mistake_is_named(by_hand):
    for seed in SEEDS:
        sheet = exercise(by_hand.__name__, seed=seed)
        rounded = {name: three_digits(x) for name, x in sheet.solution.items()}
        assert sheet.check(rounded).correct
        assert all(1e-3 <= abs(x) <= 1e4 for x in sheet.solution.values())
        for name, (right, mistakes) in by_hand(sheet).items():
            assert sheet.solution[name] == approx(right, rel=1e-5)
            for mistake, number in mistakes.items():
                feedback = sheet.check(
                    rounded | {name: three_digits(number * (abs(number / right) > 1e-6))}
                )
                assert not feedback.correct, (seed, mistake)
                assert mistake in [m.name for m in feedback.first_wrong.mistakes], (seed, feedback)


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
    [("chian", "Choose from"), ("(x + 1", "never closed"), ("x = 2; x^2 + 0.001x", "Fix fewer")],
)
def test_bad_requests(kind, message):
    with pytest.raises(ValueError, match=message):
        exercise(kind)


def test_the_quiz(retrograd):
    right = exercise("chain", seed=5).solution
    typed = [right["g"], "two", right["f"], right["∂f/∂g"], right["∂f/∂g"], right["∂f/∂x"]]
    said = retrograd("exercise", "chain", "--seed", 5, typed="\n".join(map(str, typed))).stdout
    assert "Cannot read" in said and "inner derivative forgotten" in said and "4 of 4" in said


def test_worksheets_then_marking(retrograd, tmp_path):
    retrograd("exercise", "chain", "--count", 3, "-o", "week.html")
    sheets, key, blank = (
        (tmp_path / f"week{end}").read_text("utf-8")
        for end in (".html", "-key.html", "-answers.csv")
    )
    assert sheets.count("<svg") == key.count("Working") == 3 and "Working" not in sheets

    header, *rows = blank.splitlines()
    for i, student in enumerate(["=A1", "second", "third"]):
        g, f, outer, whole = exercise("chain", seed=i + 1).solution.values()
        rows[i] = f"{student},chain,{i + 1},{g},{f},{outer},{outer if i else whole}"
    text = "\n".join(["Week 1", header, *rows]).replace(",", ";").replace(".", ",")
    (tmp_path / "week-answers.csv").write_text(text, "utf-16")
    said = retrograd("grade", "week-answers.csv", "-o", "marks.csv").stdout
    assert re.search(r"inner derivative forgotten +2", said)
    assert "'=A1,chain,1,4,4," in (tmp_path / "marks.csv").read_text("utf-8")

    retrograd("exercise", "chain", "-o", "week.html")
    assert (tmp_path / "week-answers.csv").read_text("utf-16") == text
    assert retrograd("grade", "week-answers.csv", "-o", "week-answers.csv").returncode == 2


def test_marking_one_answer_to_a_row(tmp_path):
    rows = [f"first,{name},{x}" for name, x in exercise("bug", seed=2).solution.items()]
    (tmp_path / "a.csv").write_text("\n".join(["Name,Question,Answer", *rows]), "utf-8")
    ((student, _, feedback),) = grade(tmp_path / "a.csv", "bug", 2).sheets
    assert student == "first" and feedback.correct
    with pytest.raises(ValueError, match="--seed"):
        grade(tmp_path / "a.csv", "bug")


def test_working_to_three_digits_throughout_loses_no_mark():
    def r(x):
        return float(three_digits(x))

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
    assert [m.name for m in diagnose(f, "x", 20 / 25)] == ["rule's sign lost"]
    assert [m.name for m in diagnose(f, "x", -20 / 5)] == ["quotient rule slip"]


def test_a_forms_export_is_marked(tmp_path):
    head = "Timestamp,Your name,Seed,1. f =,2. ∂f/∂x =\n"
    (tmp_path / "a.csv").write_text(head + "9:00,A,seed 3,2,1/4\n9:05,A,3,idk,?\n", "utf-8")
    grades = grade(tmp_path / "a.csv", "x = 4; f = sqrt(x)")
    assert [feedback.credited for *_, feedback in grades.sheets] == [2, 0]
    assert "more than once" in repr(grades) and "'idk'" in repr(grades) and "'?'" in repr(grades)


def test_a_hat_may_be_typed_as_a_separate_accent():
    assert exercise("neuron").name_of("y\u0302") == "ŷ"
