"""Printed sheets and keys. What a key shows is held against a student who has only the sheet."""

import re

import pytest
from browser import browser  # noqa: F401
from evaluator import Untrue, check_lines
from in_process import command
from pdflatex import compiled, needs_latex
from read_back import as_typed, from_mathml
from students import PLAIN, asked, solve

from autograd import exercise
from autograd.exercises.draws.kinds import KINDS
from autograd.exercises.sheets import paper as worksheet
from autograd.explain.views import View
from autograd.typeset.tree import Symbol, rewritten

OWN = "g = tan(x y); h = ln(2 + y^2); f = g h + x/h"
LONG = "; ".join(["a0 = x y", *(f"a{i} = 3 sin(a{i - 1})" for i in range(1, 12))])
every_kind = pytest.mark.parametrize("kind", [*KINDS, OWN])


def items(page, tag):
    block = re.search(f"<{tag}>(.*?)</{tag}>", page)[1]
    return [
        as_typed(from_mathml(item)) + item.rpartition(">")[2]
        for item in re.findall("<li>(.*?)</li>", block)
        if item[0] == "<"
    ]


def results(lines):
    """The two ends of each equation. A line that ends in a full stop is a sentence."""
    sides = (line.translate(PLAIN).split(" = ") for line in lines if not line.endswith("."))
    return {first: float(last) for first, *_, last in sides}


@every_kind
def test_the_key_gives_the_answers_and_the_sheet_does_not(kind):
    for seed in range(3):
        sheet = exercise(kind, seed)
        right = solve(kind, repr(sheet))
        key = worksheet.answer_key([sheet])
        assert list(results(items(key, "ol")).values()) == pytest.approx(right, rel=0.006)
        working, names = results(items(key, "ul")), asked(repr(sheet))
        by_name = dict(zip((q.title.translate(PLAIN) for q in sheet.questions), right, strict=True))
        assert [working[x] for x in names] == pytest.approx([by_name[x] for x in names], rel=0.006)

        latex = re.findall(r"\d\.~~\$.*? = ([-0-9.]+)\$", worksheet.answer_key([sheet], "tex"))
        assert sorted(map(float, latex)) == pytest.approx(sorted(right), rel=0.006)
    assert all(item.endswith("_") for item in items(worksheet.worksheets([sheet]), "ol"))


def equations(sheet):
    lines = (line[0] for line in sheet.key() if len(line) == 1)
    return [line for line in lines if "new " not in str(line)]  # these are held against a student


@every_kind
def test_every_line_of_working_is_true(kind):
    for seed in range(6):
        sheet = exercise(kind, seed)
        check_lines(View(sheet.f, "named"), equations(sheet))


def test_a_wrong_sign_in_the_middle_of_a_line_would_be_caught():
    sheet, minus, plus = exercise("neuron", 1), Symbol("−"), Symbol("+")
    spoiled = [rewritten(line, lambda m: plus if m == minus else m) for line in equations(sheet)]
    with pytest.raises(Untrue):
        check_lines(View(sheet.f, "named"), spoiled)


@pytest.fixture(scope="module")
def one_of_each():
    return [exercise(kind, 1) for kind in (*KINDS, OWN, LONG, "f = θ_max x^2 + größe")]


@needs_latex
@pytest.mark.parametrize("writer", [worksheet.worksheets, worksheet.answer_key])
def test_latex_gives_one_page_a_sheet(writer, one_of_each, tmp_path):
    (tmp_path / "week.tex").write_text(writer(one_of_each, "tex"), "ascii")
    pages = compiled(tmp_path / "week.tex")
    assert len(pages) == len(one_of_each)
    assert all(sheet.heading in page for sheet, page in zip(one_of_each, pages, strict=True))
    assert "Overfull" not in (tmp_path / "week.log").read_text(errors="replace")


@pytest.mark.parametrize("writer", [worksheet.worksheets, worksheet.answer_key])
def test_a_browser_prints_one_page_a_sheet(writer, one_of_each, browser):  # noqa: F811
    page = browser.new_page()
    page.set_content(writer(one_of_each))
    for paper in ("A4", "Letter"):
        assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) == len(one_of_each)
    page.close()


def test_the_command_writes_latex(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command("exercise", "chain", "--count", 2, "-o", "week.tex")
    assert {path.name for path in tmp_path.iterdir()} == {
        "week.tex",
        "week-key.tex",
        "week-answers.csv",
    }
    assert "Working" not in (tmp_path / "week.tex").read_text("ascii")
    assert (tmp_path / "week-key.tex").read_text("ascii").count("Working") == 2
    assert ".xml" in command("exercise", "chain", "-o", "week.pdf").stderr
