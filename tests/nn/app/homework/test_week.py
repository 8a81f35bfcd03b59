"""A week's sheet, from the class list to the grading worksheet."""

import csv
import re
from itertools import product
from pathlib import Path
from subprocess import run
from xml.etree import ElementTree

import pytest
from browser import browser  # noqa: F401
from in_process import command
from pdflatex import compiled, needs_latex
from students import asked, solve

from autograd import exercise
from autograd.typeset.mathml import html_line
from nn import grade
from nn.app.homework.answer_table import read_class
from nn.app.homework.handing_back import GradingWorksheet, Result

WEEK = """version = 1
title = "Week <3> & $"
text = "Show 100% of your working."
lang = "en"

[[exercise]]
kind = "paths"
ask = ["g", "h", "df/dx"]
points = 6

[[exercise]]
kind = '''g = ln(a + x^2)
f = x g'''
constants = { a = [2, 5] }

[[exercise]]
kind = "network"
"""
NAMES = ["Zoé A", "B <b>", "C_c"]


@pytest.fixture(autouse=True)
def a_week_and_a_class(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("week.toml").write_text(WEEK, "utf-8")
    people = ([*f"{name} X".split(" ", 1), f"{i}@example.org"] for i, name in enumerate(NAMES))
    write("class.csv", [["Prénom", "Nom de famille", "Adresse de courriel"], *people])


def write(path, rows):
    with open(path, "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def read(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def dealt(out="week.html"):
    said = command("exercise", "week.toml", "--class", "class.csv", "-o", out)
    assert said.returncode == 0, said.stderr
    return read("week-answers.csv")


def fill_in(rows):
    """As a student would who has only the sheet, and leaves out what is not asked."""
    for row in rows:
        text = repr(exercise(row["kind"], int(row["seed"])))
        names = [re.sub(r"\W", "", x) for x in asked(text)] if row["part"] != "3" else range(8)
        found = dict(zip(names, solve(row["kind"], text), strict=True))
        wanted = {"1": ["g", "h", "fx"], "2": ["g", "f", "fg", "fx"], "3": range(8)}[row["part"]]
        row.update({f"Q{i}": found[name] for i, name in enumerate(wanted, 1)})


def save(rows):
    write("week-answers.csv", [list(rows[0]), *(row.values() for row in rows)])


def test_from_the_class_list_to_the_worksheet():
    rows = dealt()
    assert len({row["seed"] for row in rows}) == 9
    assert all(re.match("a = [2-5]; ", row["kind"]) for row in rows[1::3])
    fill_in(rows)
    rows[3]["Q3"] = 77
    rows[7]["seed"] = ""
    save(rows)
    Path("week.toml").write_text(WEEK.replace("6", "60").replace("ln", "sqrt"), "utf-8")
    assert (
        command("exercise", "week.toml", "--class", "class.csv", "-o", "week.html").returncode == 2
    )

    header = ["Identifier", "Full name", "Email address", "Grade", "Maximum Grade", "Modified"]
    people = ([f"Participant {i}", "N", f"{i}@example.org", "", "100.00", "-"] for i in range(3))
    write("moodle.csv", [header, *people])
    options = "-o", "marks.csv", "--feedback", "pages", "--worksheet", "moodle.csv"
    said = command("grade", "week-answers.csv", *options).stdout
    assert [(r["mark"], r["out of"]) for r in read("marks.csv")] == [
        ("18", "18"),
        ("16", "18"),
        ("", ""),
    ]
    assert [row["Grade"] for row in read("moodle-marked.csv")] == ["100.00", "88.89", ""]
    assert re.search("by hand.*C_c X", said)
    pages = [page.read_text("utf-8") for page in sorted(Path("pages").iterdir())]
    assert len(pages) == 3 and "16 of 18" in pages[0] and "B &lt;b&gt; X" in pages[0]


@pytest.mark.parametrize("heading", ["name", "Full name"])
def test_a_class_list_may_be_one_column(heading):
    Path("class.csv").write_text(f"{heading}\r\nA B\r\nC, D\r\n\r\n", "utf-8-sig")
    assert [row["student"] for row in dealt()[::3]] == ["A B", "C, D"]


def test_a_borrowed_seed_is_pointed_out():
    rows = dealt()
    Path("blank.csv").write_bytes(Path("week-answers.csv").read_bytes())
    rows[3]["seed"] = rows[0]["seed"]
    fill_in(rows)
    save(rows)
    form = [[r["id"], "paths", r["seed"], 1] for r in rows[::3]]
    write("form.csv", [["Email", "kind", "seed", "g"], *form])
    for grades in (grade("week-answers.csv"), grade("form.csv", dealt="blank.csv")):
        assert "was dealt seed 2, but is marked on seed 1" in repr(grades)
        assert "the same seed, 1" in repr(grades)


@needs_latex
def test_every_printed_page_has_a_name(browser):  # noqa: F811
    dealt("week.tex")
    pages = compiled(Path("week.tex").resolve())
    assert len(pages) == 6 and all("@example.org" in page for page in pages)
    assert "Exercise 2" in pages[0] and "100%" in pages[0]
    dealt()
    page = browser.new_page()
    page.set_content(Path("week.html").read_text("utf-8"))
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) == 6
    assert page.locator("thead").nth(1).inner_text().split()[:5] == ["Week", "<3>", "&", "$", "B"]
    page.close()


def test_moodle_gets_a_category_for_each_exercise():
    command("exercise", "week.toml", "--count", 2, "-o", "week.xml")
    kinds = [question.get("type") for question in ElementTree.parse("week.xml").getroot()]
    assert kinds == ["category", "cloze", "cloze"] * 3


@pytest.mark.parametrize(
    ("right", "wrong", "said"),
    [
        ("version = 1", "", "line 1: .*version = 1"),
        ("version = 1", "version = 2", "Upgrade"),
        ("points = 6", "pionts = 6", "line 9, exercise 1: .*Use points"),
        ("points = 6", 'points = "6"', "line 9, .*points = 4"),
        ("points = 6", "points = 0", "line 9, .*above 0"),
        ("points = 6", "title = 'A'", "Move it above"),
        ('"df/dx"', '"df/dy"', "line 8, .*It asks for g, h"),
        ('"paths"', "paths", "line 7.*quotes"),
        ('"network"', '"netwrok"', "line 17, exercise 3: .*Choose from"),
        ("[2, 5]", "[5, 2]", "line 14, .*lowest, highest"),
        ("{ a =", "{ k = 1, a =", "line 1[24], exercise 2: .*k"),
    ],
)
def test_a_mistake_in_the_file_has_its_place_and_its_fix(right, wrong, said):
    Path("week.toml").write_text(WEEK.replace(right, wrong), "utf-8")
    result = command("exercise", "week.toml", "-o", "week.html")
    assert result.returncode == 2 and re.search(said, result.stderr), result.stderr


def test_a_large_class_gets_the_sheets_that_its_seeds_draw():
    """They are drawn and printed on several cores."""
    command("exercise", "g = σ(x y); f = (z - g)^2", "--count", 30, "-o", "w.html")
    sheets = [exercise(row["kind"], int(row["seed"])) for row in read("w-answers.csv")]
    key = Path("w-key.html").read_text("utf-8").split("<article")[1:]
    for sheet, page in zip(sheets, key, strict=True):
        assert sheet._repr_html_() in page and html_line(sheet.key()[-1]) in page


def test_seeds_with_huge_numbers_are_passed_over():
    formula = "exp(2(5-3x)^2 + 0.5(2+3x)^3)"
    command("exercise", formula, "--count", 12, "-o", "w.html")
    rows = read("w-answers.csv")
    assert len(rows) == 12
    assert all(exercise(formula, int(row["seed"])).solution["f"] < 1e100 for row in rows)


@pytest.mark.parametrize("name", ["Zoe\u0301 A X", "Zoé\xa0A X", "ZOÉ A X", "X, Zoé A"])
def test_a_name_that_is_retyped_in_one_row_is_still_one_student(name):
    fill_in(rows := dealt())
    rows[1]["student"] = name
    save(rows)
    assert [result.mark for result in grade("week-answers.csv").results()] == [18, 18, 18]


@pytest.mark.parametrize("spoil", ["deleted", "no points", "two seeds lost"])
def test_a_student_is_never_marked_out_of_less_than_the_others(spoil):
    fill_in(rows := dealt())
    if spoil == "deleted":
        del rows[0]
    elif spoil == "no points":
        rows[0]["points"] = ""
    else:
        rows[0]["seed"] = rows[1]["seed"] = ""
    save(rows)
    results = grade("week-answers.csv").results()
    assert [(r.student[0], r.mark) for r in results] == [("Z", None), ("B", 18), ("C", 18)]


def test_a_quantity_may_be_named_like_a_column_of_answers():
    week = 'version = 1\n[[exercise]]\nkind = "Q2 = 3x; Q1 = Q2^2"\nask = ["Q2", "Q1"]'
    Path("week.toml").write_text(week, "utf-8")
    for row in (rows := dealt()):
        x = exercise(row["kind"], int(row["seed"])).given["x"]
        row.update(Q1=3 * x, Q2=9 * x * x)
    save(rows)
    assert [result.mark for result in grade("week-answers.csv").results()] == [2, 2, 2]


def test_the_worksheet_is_known_by_its_columns_and_a_curly_apostrophe_by_its_name():
    write("a.csv", [["student", "kind", "seed", "g"], ["A D’B", "paths", 1, -1]])
    header = ["Identifier", "Full name", "Grade", "Maximum Grade", "Feedback comments", ""]
    rows = [header, [" "], ["Participant 1", "A D'B", "", "10.00", "", ""]]
    command("grade", "a.csv", "--worksheet", write("moodle.csv", rows))
    (row,) = read("moodle-marked.csv")
    assert row["Grade"] == "2.00" and "missing" in row["Feedback comments"]
    said = command("grade", "a.csv", "--worksheet", write("turned.csv", [r[::-1] for r in rows]))
    assert said.returncode == 2 and "participant's number" in said.stderr


def test_feedback_in_french_fits_a_phone(browser):  # noqa: F811
    command("exercise", "matrix", "--count", 6, "-o", "m.html")
    header = list((rows := read("m-answers.csv"))[0])
    assert len(header) == 3 + 7
    answers = solve("matrix", repr(exercise("matrix", 1)))
    write("m.csv", [header, ["A", "matrix", rows[0]["seed"], "je ne sais pas", 77, *answers[2:]]])
    said = command("grade", "m.csv", "--feedback", "pages", "--lang", "fr").stdout
    assert "illisible\xa0; " in said and "Wrote" not in said and "je n’a pas" not in said
    page = browser.new_page(viewport={"width": 390, "height": 844})
    page.set_content(Path("pages/A.html").read_text("utf-8"))
    assert "5 sur 7" in page.inner_text("body")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.locator("td", has_text="Impossible de lire").bounding_box()["width"] > 350
    assert page.evaluate(
        "[...document.querySelectorAll('td')].every(x => x.scrollWidth <= x.clientWidth + 1)"
    )
    for line in page.locator("p .line").all():
        assert line.evaluate("x => x.getClientRects().length") == 1


def test_the_tables_in_feedback_on_code_fit_a_phone(browser):  # noqa: F811
    Path("A").mkdir()
    Path("A/layers.py").write_text(
        "def dense_forward(x, w, b): return x @ w + b, (x, w)\n"
        "def dense_backward(d, c): return d @ c[1].T, c[0].T @ d, d.mean(0)\n"
    )
    command("check-layers", "A", "--feedback", "pages", "--lang", "fr")
    page = browser.new_page(viewport={"width": 390, "height": 844})
    page.set_content(next(Path("pages").iterdir()).read_text("utf-8"))
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    rows = [row.locator("td").all() for row in page.locator(".report tbody tr").all()]
    (lefts,) = {tuple(cell.bounding_box()["x"] for cell in row) for row in rows}
    assert len(rows) == 3 and list(lefts) == sorted(lefts) and lefts[-1] < 330


@needs_latex
def test_a_long_label_is_not_stretched_in_latex():
    command("exercise", "matrix", "--seed", 30, "-o", "m.tex", "--lang", "fr")
    run(["pdflatex", "-interaction=batchmode", "m.tex"], check=True, capture_output=True)
    assert "full \\hbox" not in Path("m.log").read_text("latin-1")


ABOVE = [[], [["Class list"]], [["Course", "MATH 101"], ["Name:", "Algebra, week 3"], [], ["2027"]]]
TOTALS = [["Total"], ["    Points Possible", ""], ["Total : 3 étudiants"], ["Moyenne", "12,5"]]


def untidy(path, rows, delimiter):
    """The table under each kind of title and with each kind of total, padded or not."""
    for above, total, width in product(ABOVE, TOTALS, (0, len(rows[0]))):
        total = total[: len(rows[0])]
        with open(path, "w", encoding="utf-8", newline="") as file:
            lines = [*above, rows[0], total, *rows[1:], total]
            csv.writer(file, delimiter=delimiter).writerows(
                [*x, *[""] * (width - len(x))] for x in lines
            )
        yield Path(path)


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("width", [1, 2, 3])
def test_titles_and_totals_in_a_class_list_change_nothing(width, delimiter):
    people = [[name, f"{i}@example.org", "G1"] for i, name in enumerate(["Sum", "Totale A", "Max"])]
    rows = [row[:width] for row in (["Student", "Email", "Group"], *people)]
    for path in untidy("list.csv", rows, delimiter):
        assert read_class(path) == [(name, email * (width > 1)) for name, email, _ in people]


@pytest.mark.parametrize("delimiter", ",;")
def test_titles_and_totals_in_a_worksheet_change_nothing(delimiter):
    header = ["Identifier", "Full name", "Grade", "Maximum Grade", "Feedback comments"]
    rows = [header, *([f"Participant {i}", x, "", "10,00", ""] for i, x in enumerate("AB"))]
    for path in untidy("moodle.csv", rows, delimiter):
        list(GradingWorksheet(path).fill([Result("B", "", 1, 4, "")]))
        lines = Path("moodle-marked.csv").read_text("utf-8-sig").splitlines()
        marked = [*rows[:2], ["Participant 1", "B", "2,50", "10,00", ""]]
        assert list(csv.reader(lines, delimiter=delimiter)) == marked
