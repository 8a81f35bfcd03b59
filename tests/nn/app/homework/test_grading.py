"""Marking a class's table."""

import csv
import re

import pytest
from in_process import command

from autograd import exercise
from nn import grade

FORMULA = "g = ln(a + x^2); f = x g"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(path, rows):
    with open(path, "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def read(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def right(kind, seed, **fixed):
    return [f"{x:.3g}" for x in exercise(kind, seed, **fixed).solution.values()]


def marks(grades):
    return [feedback.credited for *_, feedback in grades.sheets]


def test_worksheets_then_marking(tmp_path):
    command("exercise", "chain", "--count", 3, "-o", "week.html")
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
    said = command("grade", "week-answers.csv", "-o", "marks.csv").stdout
    assert re.search(r"inner derivative forgotten +2", said)
    assert "'=A1,chain,1,4,4," in (tmp_path / "marks.csv").read_text("utf-8")

    command("exercise", "chain", "-o", "week.html")
    assert (tmp_path / "week-answers.csv").read_text("utf-16") == text
    assert command("grade", "week-answers.csv", "-o", "week-answers.csv").returncode == 2


def test_marking_one_answer_to_a_row(tmp_path):
    rows = [f"first,{name},{x}" for name, x in exercise("bug", seed=2).solution.items()]
    (tmp_path / "a.csv").write_text("\n".join(["Name,Question,Answer", *rows]), "utf-8")
    ((student, _, feedback),) = grade(tmp_path / "a.csv", "bug", 2).sheets
    assert student == "first" and feedback.correct
    with pytest.raises(ValueError, match="--seed"):
        grade(tmp_path / "a.csv", "bug")


def test_a_forms_export_is_marked(tmp_path):
    head = "Timestamp,Your name,Seed,1. f =,2. ∂f/∂x =\n"
    (tmp_path / "a.csv").write_text(head + "9:00,A,seed 3,2,1/4\n9:05,A,3,idk,?\n", "utf-8")
    grades = grade(tmp_path / "a.csv", "x = 4; f = sqrt(x)")
    assert [feedback.credited for *_, feedback in grades.sheets] == [2, 0]
    assert "more than once" in repr(grades) and "'idk'" in repr(grades) and "'?'" in repr(grades)


def fill_in(path):
    header, *rows = read(path)
    write(
        path,
        [
            header,
            *([f"S{seed}", kind, seed, *right(kind, int(seed))] for _, kind, seed, *_ in rows),
        ],
    )


def test_names_that_differ_in_capitals_are_marked_apart():
    command("exercise", "a = w1 x1 + w2 x2; A = tanh(a); L = 0.5(A - t)^2", "-o", "w.html")
    fill_in("w-answers.csv")
    assert marks(grade("w-answers.csv")) == [10]


def test_remade_sheets_never_meet_the_old_table(tmp_path):
    command("exercise", "g = 5 - x^3; f = g^2", "-o", "w.html")
    command("exercise", "g = 5 + x^3; f = g^2", "-o", "w.html")
    assert read("w-answers.csv")[1][1] == "g = 5 + x^3; f = g^2"

    fill_in("w-answers.csv")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = command("exercise", "g = 4 + x^3; f = g^2", "-o", "w.html")
    assert result.returncode == 2 and "other sheets" in result.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_sheets_with_a_fixed_letter_are_marked_rightly_or_refused():
    names = list(exercise(FORMULA, a=1).solution)
    write("a.csv", [["seed", *names], *([seed, *right(FORMULA, seed, a=1)] for seed in range(6))])
    result = command("grade", "a.csv", "--kind", FORMULA)
    assert result.returncode == 2 and "--at" in result.stderr
    assert marks(grade("a.csv", FORMULA, at={"a": 1})) == [5] * 6
    assert (
        command("grade", "a.csv", "--kind", FORMULA, "--at", "a=1").stdout.count(" 5       5") == 6
    )
    assert command("grade", "a.csv", "--at", "a=1").returncode == 2


def test_a_row_that_cannot_be_marked_is_listed_and_the_rest_are_marked():
    rows = [["A", "chain", 1], ["B", "chain", ""], ["C", "chian", 1], ["D", "chain", "one"]]
    header = ["name", "kind", "seed", "Q1", "Q2", "Q3", "Q4"]
    write("a.csv", [header, *(row + right("chain", 1) for row in rows)])
    assert command("grade", "a.csv", "-o", "marks.csv").returncode == 0
    _, first, *others = read("marks.csv")
    assert first[:5] == ["A", "chain", "1", "4", "4"]
    assert [(row[0], row[3]) for row in others] == [("B", ""), ("C", ""), ("D", "")]
    assert "line 3: There is no seed" in others[0][5]


def test_a_quiz_export_with_numbered_responses():
    header = ["Last name", "First name", "Email address", *(f"Response {i}" for i in (1, 2, 3, 4))]
    write("a.csv", [header, ["A", "B", "a@example.org", *right("chain", 1)[:3], "-"]])
    ((student, _, feedback),) = grade("a.csv", "chain", 1).sheets
    assert student == "a@example.org"
    assert [mark.status for mark in feedback.marks] == [*["correct"] * 3, "missing"]


def test_the_marks_file_shows_what_was_follow_on():
    header = ["student", "kind", "seed", *exercise("neuron").solution]
    write("a.csv", [header, ["A", "neuron", 1, -0.75, 0.321, 0.642, 0.642, -0.321, 1.92]])
    command("grade", "a.csv", "-o", "marks.csv")
    row = dict(zip(*read("marks.csv"), strict=True))
    assert (row["mark"], row["follow-on"]) == ("5", "∂ℓ/∂w₁; ∂ℓ/∂w₂")
    assert row["marks lost"].startswith("∂ℓ/∂b: σ′ omitted")


def test_the_marks_replace_only_marks():
    write("a.csv", [["student", "kind", "seed", "answer"], ["A", "chain", 1, 0.243]])
    write("register.csv", [["student", "year"], ["A", 2]])
    codes = [
        command("grade", "a.csv", "-o", name).returncode
        for name in ("m.csv", "m.csv", "register.csv")
    ]
    assert codes == [0, 0, 2] and read("register.csv")[1] == ["A", "2"]


def test_a_table_as_people_type_it():
    header = ["name", "kind", "seed", "Q1", "Q2", "Q3", "Q4", "Q5"]
    write("a.csv", [header, ["A", "Paths.", "1", "(1)", "2,23", "2.23.", "−1", "-5.34 e0"]])
    ((_, _, feedback),) = grade("a.csv").sheets
    assert [mark.status for mark in feedback.marks] == ["unreadable", *["correct"] * 4]


def test_an_answer_to_two_digits_is_told_apart_from_a_wrong_one():
    rows = [["student", "seed", "h"], ["A", 1, "2.2"], ["B", 1, "7.7"]]  # h = exp(0.8) = 2.2255
    close, far = grade(write("answers.csv", rows), kind="paths").csv().splitlines()[1:]
    assert "h: close, perhaps rounded too far" in close and "h: wrong" in far


@pytest.mark.parametrize(
    "formula",
    [
        "g = 5 - 3x\nu = g^2",
        "g = 5 -\n3x;\tf = \\tanh(g)",
        "answer = 3x^2; quantity = sin(answer)",
        "seed = 3x^2; name = sin(seed)",
    ],
)
def test_any_formula_has_a_table_that_can_be_marked(formula):
    command("exercise", formula, "-o", "w.html")
    header, (_, kind, seed, *_) = read("w-answers.csv")
    as_0_2_wrote_it = formula.replace("\n", r"\n").replace("\t", r"\t")
    rows = [["A", text, seed, *right(formula, int(seed))] for text in (kind, as_0_2_wrote_it)]
    assert marks(grade(write("a.csv", [header, *rows]))) == [4, 4]


def test_short_rows_are_listed_and_the_rest_are_marked():
    rows = [
        ["A", "chain", 1, *right("chain", 1)],
        ["B", "chain", 1, 2],
        ["C", "chain", 1, 2],
        ["D"],
    ]
    grades = grade(write("a.csv", [["name", "kind", "seed", "Q1", "Q2", "Q3", "Q4"], *rows]))
    assert marks(grades) == [4] and [row[0] for row in grades.unmarked] == ["B", "C", "D"]


def test_at_is_used_with_a_kind_column():
    rows = [["A", kind, 1, *right(FORMULA, 1, a=1)] for kind in (FORMULA, f"a = 1; {FORMULA}")]
    write("a.csv", [["name", "kind", "seed", *exercise(FORMULA, a=1).solution], *rows])
    assert marks(grade("a.csv", at={"a": 1})) == [5, 5]


@pytest.mark.parametrize(
    ("header", "cells", "column", "student"),
    [
        (["Nom de famille", "Prénom", "Adresse"], ["B", "A", "a@example.org"], None,
         "a@example.org"),
        (["Last name", "First name"], ["B", "A"], None, "A B"),
        (["ID number"], ["0042"], None, "0042"),
        (["Kürzel", "name"], ["ab", "A"], "kürzel", "ab"),
    ],
)  # fmt: skip
def test_students_are_named(header, cells, column, student):
    write("a.csv", [[*header, "Réponse 1"], [*cells, "-1"]])
    ((name, _, feedback),) = grade("a.csv", "paths", 1, student=column).sheets
    assert (name, feedback.credited) == (student, 1)


def test_moodles_responses_are_marked_or_refused():
    header = ["Last name", "First name", "State", "Time", "Grade", "Response 1"]

    def row(seed):
        return [
            "A",
            "B",
            "Finished",
            "2 mins",
            "5.00",
            "; ".join(f"part {i}: {x}" for i, x in enumerate(right("paths", seed), 1)),
        ]

    assert marks(grade(write("a.csv", [header, row(1)]), "paths", 1)) == [5]
    with pytest.raises(ValueError, match="each student a variant"):
        grade(write("a.csv", [header, row(2), row(3)]), "paths", 1)
