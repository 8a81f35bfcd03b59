"""The question bank, read by the rules of Moodle's XML importer and its embedded answers."""

import base64
import html
import re
from xml.etree import ElementTree

import pytest
from in_process import command
from read_back import as_typed, from_mathml
from students import PLAIN, Pencil, asked, solve

from autograd import MISTAKES, Mistake, exercise
from autograd.exercises.draws.kinds import KINDS
from autograd.exercises.sheets.moodle import question_bank

# An answer runs to the first ~, # or } that does not follow \ or &. Feedback runs to ~ or }.
ANSWER = r"(=|%-?[0-9]+%)?(.+?(?<![\\&])(?<!&amp;)(?=[~#}]|$))(?:#(.*?(?<!\\)(?=[~}]|$)))?"
BLANK = re.compile(rf"\{{[0-9]*:([A-Z_]+):({ANSWER}(?:~{ANSWER})*)\}}", re.DOTALL)
NUMBER = r"-?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?"


def blanks(question):
    """For each blank, its answers: credit, number, absolute tolerance and feedback."""
    found = []
    for blank in BLANK.finditer(question.findtext("questiontext/text")):
        assert blank[1] == "NUMERICAL"
        found.append([])
        for credit, answer, feedback in re.findall(f"~?{ANSWER}", blank[2], re.DOTALL):
            number, tolerance = re.fullmatch(f"({NUMBER}):({NUMBER})", answer).groups()
            shown = html.unescape(re.sub("<.*?>", "", html.unescape(feedback)))
            found[-1].append((credit in ("=", "%100%"), float(number), float(tolerance), shown))
        assert any(credit for credit, *_ in found[-1])
    return found


def marked(question, responses):
    """Moodle takes the first answer that is near enough."""
    return [
        next(
            ((c, said) for c, x, near, said in answers if abs(x - response) <= near + 1e-14),
            (0, ""),
        )
        for answers, response in zip(blanks(question), responses, strict=True)
    ]


def questions(sheets):
    _, *found = ElementTree.fromstring(question_bank(sheets, "week").encode())
    return found


@pytest.mark.parametrize("kind", KINDS)
def test_moodle_would_credit_right_answers_and_no_others(kind):
    sheets = [exercise(kind, seed) for seed in range(4)]
    for sheet, question in zip(sheets, questions(sheets), strict=True):
        for pencil in (Pencil(), Pencil(rounds=True)):
            right = solve(kind, repr(sheet), pencil)
            assert all(credit for credit, _ in marked(question, right))
        assert not any(credit for credit, _ in marked(question, [-x or 1 for x in right]))


@pytest.mark.parametrize(
    ("kind", "habit"),
    [("chain", "factors added"), ("network", "σ′ omitted"), ("update", "rate left out")],
)
def test_moodle_would_name_a_mistake(kind, habit):
    sheet = exercise(kind, 3)
    results = marked(questions([sheet])[0], solve(kind, repr(sheet), habit=habit))
    assert next(said for credit, said in results if not credit).startswith(habit)


def test_feedback_and_names_stay_text():
    hint = r"a~b #1 {1:NUMERICAL:=3} <b> &lt; ]]> \} 100% & \\"
    MISTAKES.append(Mistake("odd", lambda p: [("Here.", 777.0)], hint))
    try:
        (question,) = questions([exercise("f = x^2 + sin(y) x", 1)])
    finally:
        MISTAKES.pop()
    assert "(" not in "".join(text.text for text in question.iter("text"))  # (y) is an emoticon
    assert marked(question, [777] * 3)[1:] == [(False, f"odd: Here. {hint}")] * 2


def test_the_command_writes_a_category_of_variants(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert command("exercise", "neuron", "--count", 3, "-o", "week & 3.xml").returncode == 0
    assert [path.name for path in tmp_path.iterdir()] == ["week & 3.xml"]
    category, *variants = ElementTree.parse("week & 3.xml").getroot()
    assert category.get("type") == "category"
    assert category.findtext("category/text") == "$course$/top/week & 3"
    assert len({variant.findtext("name/text") for variant in variants}) == 3
    for seed, variant in enumerate(variants, 1):
        body = variant.find("questiontext")
        assert (variant.get("type"), body.get("format")) == ("cloze", "html")
        file = body.find("file")
        assert f'src="@@PLUGINFILE@@{file.get("path")}{file.get("name")}"' in body.findtext("text")
        assert ElementTree.fromstring(base64.b64decode(file.text)).tag.endswith("svg")
        paragraphs = re.findall("<p>(.*?)</p>", variant.findtext("generalfeedback/text"))
        results = [as_typed(from_mathml(each)).split(" = ") for each in paragraphs]
        sheet = exercise("neuron", seed)
        found = {sides[0].translate(PLAIN): float(sides[-1].replace("−", "-")) for sides in results}
        assert [found[name] for name in asked(repr(sheet))] == pytest.approx(
            solve("neuron", repr(sheet)), rel=0.006
        )
