"""French and a teacher's own catalogue: no English is left, and no number changes."""

import ast
import csv
import re
from concurrent.futures import ThreadPoolExecutor
from html import unescape
from xml.etree import ElementTree

import numpy as np
import polib
import pytest
from board import NETWORK
from in_process import command
from pdflatex import compiled, needs_latex
from pseudo_language import english_in, template, write_pseudo_language

from autograd import (
    check_layer,
    derivative,
    draw,
    exercise,
    gradcheck,
    jacobians,
    language,
    parse,
    paths,
    steps,
    wrong_order,
)
from autograd.exercises.draws.formulas import POSED
from autograd.exercises.draws.kinds import KINDS
from autograd.support.catalogue import FOLDER, catalogue_for
from autograd.support.language import speaking, tr, tr_plural
from autograd.support.notation import short
from nn import reference_network


@pytest.fixture(scope="module")
def sentences():
    return {(entry.msgid, entry.msgid_plural) for entry in template()}


@pytest.fixture(scope="module")
def pseudo_file(tmp_path_factory):
    return write_pseudo_language(tmp_path_factory.mktemp("language") / "pseudo.po")


@pytest.fixture
def pseudo(pseudo_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with language(pseudo_file):
        yield


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.po")), ids=lambda path: path.name)
def test_no_sentence_is_untranslated_or_stale(path, sentences):
    """If this fails, run python docs/sentences.py, and translate what it adds."""
    file = polib.pofile(str(path))
    assert {(entry.msgid, entry.msgid_plural) for entry in file} == sentences
    assert [entry.msgid for entry in file if not entry.translated()] == []
    assert catalogue_for(path.stem).code == path.stem  # whose placeholders are now checked


def visible(markup):
    """The text of HTML or SVG, with what its attributes say to a reader."""
    markup = re.sub(r"<(style|script)\b.*?</\1>|<\?.*?\?>|<!.*?>", " ", markup, flags=re.DOTALL)
    said = re.findall(r'\b(?:alt|title|aria-label|placeholder)="([^"]*)"', markup)
    return unescape(" ".join([re.sub(r"<[^>]*>", " ", markup), *said]))


@pytest.mark.usefixtures("pseudo")
class TestNoEnglishIsLeft:
    @pytest.mark.parametrize("view", ["operations", "named", "neurons", "layers"])
    def test_in_steps_and_pictures(self, view):
        _, loss = reference_network()
        said = [*map(repr, steps(loss, view)), visible(draw(loss, view).render("svg").decode())]
        assert not english_in(" ".join(said))

    def test_in_other_explanations(self):
        f = parse("g = max(x, 1) + relu(x); h = g*g; f = h*g + x", x=1)
        said = [*steps(f), *steps(f, forward="x"), *steps(NETWORK), paths("x", f), wrong_order(f)]
        said += [jacobians(reference_network()[1]), derivative("𝐘 = 𝐗𝐖 + 𝐛", "b")]
        assert not english_in(" ".join(map(repr, said)))

    @pytest.mark.parametrize("kind", [*KINDS, *(f"formulas: {kind}" for kind in POSED)])
    def test_in_sheets_keys_hints_and_marks(self, kind):
        sheet = exercise(kind, 2)
        said = [sheet.heading, repr(sheet), sheet.working(), *map(sheet.hint, sheet.solution)]
        said += [repr(slip) for question in sheet.questions for slip in question.slips]
        for answer in ("", "x)", "7.7", "2027-03-02", "zz"):
            feedback = sheet.check([answer] * len(sheet.solution))
            said += [repr(feedback), *(mark.comment for mark in feedback.marks)]
        assert not english_in(" ".join(said))

    def test_on_paper_in_moodle_and_in_feedback(self, tmp_path):
        for out in ("s.html", "s.xml"):
            assert command("exercise", "update", "--count", 2, "-o", out).returncode == 0
        header, *rows = csv.reader((tmp_path / "s-answers.csv").read_text("utf-8-sig").splitlines())
        filled = [["Яна", *rows[0][1:3], "1", "x)", "3", "", "5", "6"], ["Ян", *rows[1][1:]]]
        (tmp_path / "a.csv").write_text("\n".join(map(",".join, [header, *filled])), "utf-8")
        marked = command("grade", "a.csv", "--feedback", "back")
        marks = marked.stdout.partition("\n")[2]  # after the reader's note
        pages = [page.read_text("utf-8") for page in tmp_path.rglob("*.html")]
        bank = ElementTree.parse("s.xml").getroot()
        pages += [text.text for text in bank.iterfind("question[@type='cloze']/*/text")]
        assert len(pages) > 6
        assert not english_in(" ".join(map(visible, pages)), ["NUMERICAL"])
        assert not english_in(marks, ["update", "back"])

    def test_in_gradient_reports(self):
        def forward(x, w):
            return x @ w, (x, w)

        def backward(g, cache):
            return g @ cache[1], 2 * cache[0].T @ g

        said = [repr(gradcheck("abs(x) + y^2", {"x": 0, "y": 1}, ["0", "2"]))]
        said += [repr(check_layer(forward, backward, np.eye(3), np.arange(9.0).reshape(3, 3)))]
        for formula, claim in [("x^3", "3x"), ("ln|x|", "1/|x|"), ("‖Wx‖²", "df/dW = 2Wxx")]:
            said.append(command("check", formula, "--claim", claim).stdout)
        assert all(said) and not english_in(" ".join(said))

    @pytest.mark.parametrize(
        "formula",
        ["", "(x", "x +", "1/2x", "x $ 2", "ln(x - 1)", "y", "x; x", "[1, 2]^2 [1, 2, 3]"],
    )
    def test_in_a_formula_s_errors(self, formula):
        error = command("steps", formula, "--at", "x=1").stderr
        assert error and not english_in(error)

    @pytest.mark.parametrize("topic", ["engine", "layers"])
    def test_in_an_assignment_and_its_report(self, topic, tmp_path):
        command("assignment", ".", "--topic", topic)
        brief = re.sub(
            r"```.*?```|`.*?`", " ", (tmp_path / "README.md").read_text(), flags=re.DOTALL
        )
        skeleton = (tmp_path / f"{topic}.py").read_text("utf-8")
        remarks = re.findall(r'#.*|"""(?s:.*?)"""', skeleton)
        report = command(f"check-{topic}", f"{topic}.py").stdout
        names = re.findall(r"[A-Za-z]+", re.sub(r'#.*|"""(?s:.*?)"""', "", skeleton))
        assert len(remarks) > 5 and ast.parse(skeleton)
        assert not english_in(" ".join([brief, *remarks, report]), [*names, topic])


def test_french_has_its_own_numbers_and_plurals():
    with language("fr_FR.UTF-8"):
        counts = [tr_plural("… and {n} more path", "… and {n} more paths", n) for n in (0, 1024)]
        assert counts == ["… et 0 autre chemin", "… et 1\u202f024 autres chemins"]
        assert repr(steps(parse("max(x, 0.5)", x=1.25))[1]).count("1,25\u00a0; 0,5") == 1
    assert short(0.5) == "0.5"


@pytest.mark.parametrize(
    ("formula", "point"),
    [
        ("max(0.5, x^2) * 1.25x", {"x": 1.5}),
        ("logsumexp(0.5x, 1.5, x^2)", {"x": 0.3}),
        ("x^T [[1.5, 2], [0.25, a]] x", {"x": [1.5, 2], "a": 0.5}),
        ("[1.5x1^2, 0.5x1 x2]", {"x": [1.5, 2]}),
    ],
)
def test_what_french_prints_can_be_typed_back_in_any_language(formula, point):
    def numbers(text):
        return [x.data for x in np.ravel(parse(text, **point))]

    english = derivative(formula, "x").text
    with language("fr"):
        french = derivative(formula, "x")
        printed = [french.text, french.latex]
    for text in printed:
        assert "." not in text and numbers(text) == pytest.approx(numbers(english))


def test_a_list_typed_with_decimal_commas_is_read_or_else_refused():
    assert parse("sum([0,5 ; 1]) + max(0,25 ; 0)").data == 1.75
    assert parse("sum([0, 5 ; 1, 5])").data == 11
    with pytest.raises(ValueError, match=r"Write \[0.5 ; 1.5\] or \[0, 5 ; 1, 5\]"):
        parse("sum([0,5 ; 1,5])")


@pytest.mark.parametrize("kind", [*KINDS, "f = (a - x)^3"])
def test_a_seed_draws_one_sheet_in_every_language(kind):
    fixed = {} if kind in KINDS else {"a": 2.5}
    english = exercise(kind, 5, **fixed)
    with language("fr"):
        french = exercise(kind, 5, **fixed)
        typed = [short(x, 4) for x in french.solution.values()]
        assert french.check(english.solution).correct
    assert (french.kind, french.given) == (english.kind, english.given)
    assert english.check(typed).correct


def test_a_week_s_file_names_its_language_and_the_option_overrides_it(tmp_path):
    week = tmp_path / "week.toml"
    week.write_text('version = 1\nlang = "fr"\n[[exercise]]\nkind = "chain"\n')
    tables = []
    for options, word in (([], "Calculez"), (["--lang", "en"], "Find")):
        command("exercise", week, "-o", tmp_path / f"{word}.html", *options)
        assert word in (tmp_path / f"{word}.html").read_text("utf-8")
        tables.append((tmp_path / f"{word}-answers.csv").read_bytes())
    assert tables[0] == tables[1]


def test_two_threads_speak_two_languages_at_once():
    def said(name):
        with speaking(name):
            return {tr("All correct.") + short(0.5) for _ in range(2000)}

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(said, ["fr", "en"])) == [{"Tout est juste.0,5"}, {"All correct.0.5"}]


def own_catalogue(folder, code, sentence, translation):
    file = polib.POFile()
    file.metadata = {"Language": code}
    file.append(polib.POEntry(msgid=sentence, msgstr=translation))
    file.save(str(folder / "own.po"))
    return folder / "own.po"


@pytest.mark.parametrize(
    ("code", "rest"), [("fr", "Pas encore de réponse."), ("de", "No answer yet.")]
)
def test_a_teacher_s_catalogue_falls_back_on_ours_and_then_on_english(tmp_path, code, rest):
    with language(own_catalogue(tmp_path, code, "All correct.", "Bravo")):
        assert [tr("All correct."), tr("No answer yet.")] == ["Bravo", rest]


@pytest.mark.parametrize(
    ("translation", "named"),
    [
        ("{graine}", "{graine}"),
        ("graine", "{seed}"),
        ("{seed.real}", "{seed.real}"),
        ("{seed", "brace"),
    ],
)
def test_a_bad_placeholder_is_named(tmp_path, translation, named):
    path = own_catalogue(tmp_path, "fr", "seed {seed}", translation)
    done = command("derive", "x^2", "--lang", path)
    assert done.returncode == 2 and named in done.stderr and "own.po" in done.stderr


@needs_latex
def test_a_translation_stays_text(tmp_path):
    awkward = r'<b>"&\input{{x}}%$_'
    with language(own_catalogue(tmp_path, "fr", "ln is the natural logarithm.", awkward)):
        for out in ("s.html", "s.tex"):
            command("exercise", "ln(2 + x^2)", "-o", tmp_path / out)
    assert awkward.format() in visible((tmp_path / "s.html").read_text("utf-8"))
    assert "<b>" in compiled(tmp_path / "s.tex")[0]


@needs_latex
def test_french_slides_and_sheets_compile_with_babel(tmp_path):
    command(
        "steps",
        "g = max(x, 0.5); f = g^2",
        "--at",
        "x=1.5",
        "-o",
        tmp_path / "f.tex",
        "--lang",
        "fr",
    )
    assert "Passe arrière" in "".join(compiled(tmp_path / "f.tex"))
    assert "[french]{babel}" in (tmp_path / "f.tex").read_text("utf-8")
    for kind, options in (("network", []), ("matrix", ["--formulas"])):
        command("exercise", kind, *options, "-o", tmp_path / f"{kind}.tex", "--lang", "fr")
        (page,) = compiled(tmp_path / f"{kind}-key.tex")
        assert "Corrigé" in page and not re.search(r"\d\.\d", page)
