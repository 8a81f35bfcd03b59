"""The lab and the offline player in other languages, on the local server."""

import json
import re
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from urllib.request import urlopen

import polib
import pytest
from browser import SIZES, browser, show, watched  # noqa: F401
from in_process import command
from lab_ways import MAIN, Lab, served
from places import ROOT
from playwright.sync_api import expect
from pseudo_language import english_in, write_pseudo_language

from autograd import language, parse, steps
from autograd.render.player import sentences_of
from nn.app.lab.calls import answer
from nn.app.lab.catalogue import NETWORK
from nn.app.lab.languages import on_offer

# ruff: noqa: F811

CHAIN = {"f": "g = 5 - 3x; f = g^2", "at.x": "1.5", "step": "6"}
NAMES = ["Adam", "AdaGrad", "RMSprop", "Tik", "elu", "gelu", "silu"]
SCREENS = [
    ("formula", {}),
    ("formula", {"f": "||W x - y||^2", "shape.W": "2x3", "letters": "1"}),
    ("formula", {"f": "2 ? x"}),
    ("network", {"neuron": "3", "speed": "0"}),
    ("network", {"point": "1", "step": "12"}),
    ("network", {"data": "wave", "inputs": "0.5 x^2"}),
    ("check", {}),
    ("practice", {"kind": "neuron"}),
    ("practice", {"kind": "formulas: chain", "solved": "1"}),
]

# All that is written for a reader, whether or not it is in sight just now.
WORDS = """() => {
  const copy = document.documentElement.cloneNode(true);
  copy.querySelectorAll("script, style").forEach((node) => node.remove());
  const names = ["title", "alt", "placeholder", "aria-label", "aria-valuetext", "data-note"];
  return [...copy.querySelectorAll("*")].flatMap((node) => [
    ...names.map((name) => node.getAttribute(name) ?? ""),
    ...[...node.childNodes].filter((child) => child instanceof Text).map(({ data }) => data),
  ]).join(" ").replace(/<\\/?p>/g, ""); }"""


@pytest.fixture(scope="module")
def pseudo(tmp_path_factory):
    return str(write_pseudo_language(tmp_path_factory.mktemp("own") / "qq.po"))


@pytest.fixture(scope="module")
def home():
    with served() as home:
        yield home


@contextmanager
def visit(browser, home, locale):
    with watched(browser, home, locale=locale, reduced_motion="reduce") as context:
        yield Lab(context, home)


def spoken(lab):
    return lab.page.locator("html").get_attribute("lang")


def test_no_english_is_left_in_the_lab(browser, pseudo):
    with served(language=pseudo) as home, visit(browser, home, "fr") as lab:
        for name, fields in SCREENS:
            lab.open(name, fields)
            assert bool(lab(".problem").inner_text()) == ("?" in fields.get("f", ""))
            if lab(".blank").count():
                lab("#answer0").fill("7")
                lab.do("press", "#answer0", "Enter")
                lab(".blank button").first.click(force=True)
            words = lab.page.evaluate(WORDS)
            assert english_in(words, NAMES) == [], (name, fields)
            assert not re.findall(r"\d\.\d", lab.page.inner_text(MAIN)), (name, fields)
        lab.open("network")
        picture = " ".join(re.findall(r">([^<]+)</(?:text|title|desc)>", lab.saved("svg")))
        assert english_in(picture) == [] and not re.findall(r"\d\.\d", picture)
        script = lab.saved("py")
        assert english_in(script.partition("import")[0]) == [] and "0.1)" in script
        lab.open("formula", CHAIN)
        assert '<html lang="qq">' in lab.saved("html")


def test_no_english_is_left_in_the_player(show, pseudo):
    with language(pseudo):
        page = show(steps(parse(CHAIN["f"], x=1.5)).html())
    for key in ("End", "p", "Home", " "):
        page.keyboard.press(key)
        assert english_in(page.evaluate(WORDS)) == []
    page.click("[data-name=x]")
    assert english_in(page.evaluate(WORDS)) == []


def test_the_pages_are_sent_just_the_sentences_that_translators_find_in_them(pseudo):
    scripts = [*ROOT.glob("autograd/**/*.js"), *ROOT.glob("nn/**/*.js")]
    with language(pseudo):
        sent = sentences_of("".join(path.read_text("utf-8") for path in scripts))
    found = [e for e in polib.pofile(pseudo) if any(f.endswith(".js") for f, _ in e.occurrences)]
    assert set(sent) == {entry.msgid for entry in found if entry.msgstr != entry.msgid}
    assert sum(path.read_text("utf-8").count("${tr(") for path in scripts) == 0  # Babel skips some


def test_a_translation_stays_text(browser, show, tmp_path):
    markup = '</template></script><u id=\\"bold\\">{{x}}</u>'
    entries = (f'msgid "{word}"\nmsgstr "{markup}"\n' for word in ("Network", "Pages", "Next"))
    own = tmp_path / "own.po"
    own.write_text("\n".join(['msgid ""\nmsgstr "Language: fr\\n"\n', *entries]))
    shown = '</template></script><u id="bold">{x}</u>'
    with language(own):
        assert show(steps(parse("x^2", x=1)).html()).text_content(".next") == shown
    with served(language=str(own)) as home, visit(browser, home, "en") as lab:
        lab.open("formula", CHAIN)
        assert lab(".next").text_content() == lab.page.text_content("[href='#network']") == shown
        assert lab.page.get_attribute("nav", "aria-label") == shown
        assert lab(".play").text_content() != "Play"  # our French fills the gaps


@pytest.mark.parametrize(
    ("locale", "linked", "expected"),
    [("fr-CA", "", "fr"), ("de", "", "en"), ("fr", "en", "en"), ("fr", "de", "fr")],
)
def test_the_link_chooses_and_else_the_browser(browser, home, locale, linked, expected):
    with visit(browser, home, locale) as lab:
        lab.open("practice", {"lang": linked})
        assert spoken(lab) == expected


def test_a_number_is_shown_and_typed_with_a_comma_and_linked_with_a_point(browser, home):
    with visit(browser, home, "fr") as lab:
        lab.open("formula", CHAIN)
        field = lab("[name='at.x']")
        assert field.input_value() == "1,5"
        lab.do("fill", ".letter [type=range]", "-0.25")
        assert field.input_value() == "-0,25"
        lab.do("fill", "[name='at.x']", "1,234")
        assert "∂ −7,788" in lab.picture() and field.input_value() == "1,234"
        lab.page.wait_for_url(re.compile(r"at\.x=1\.234.*lang=fr"))
        with lab.page.expect_event("load"):
            lab.page.select_option("#language", "en")
        lab.wait()
        assert "∂ −7.788" in lab.picture() and field.input_value() == "1.234"
        lab.page.click("nav >> text=Network")
        assert "lang=en" in lab.page.url

        with lab.page.expect_event("load"):
            lab.open("network", {"lang": "fr", "speed": "0", "neuron": "2", "batch": "250"})
        lab.do("click", ".once")
        assert lab("[name=test]").input_value() == "37,5" and "0,2" in lab(".pace").inner_text()
        expect(lab(".chart")).to_contain_text("0,1")
        lab.do("fill", "[name='weight.0']", "-1,234")
        lab.page.wait_for_url(re.compile(r"weights=-1\.234,"))
        assert lab(".neurons line").first.get_attribute("class") == "negative"


OVERFLOWING = """() => [...document.querySelectorAll("button, summary, select, td, nav a")]
  .filter((node) => node.checkVisibility() && !node.matches(".neuron, .stage *, .lines *"))
  .filter((node) => !node.matches("select") && node.scrollWidth > node.clientWidth + 1
    || node.getBoundingClientRect().right > innerWidth)
  .map((node) => node.textContent)"""


def test_every_page_fits_in_french(browser, home):
    with visit(browser, home, "fr") as lab:
        for name, fields in [*SCREENS, ("network", {"hidden": "8,8,8,8,8,8"})]:
            lab.open(name, fields)
            for width, height in [*SIZES.values(), (1280, 720), (360, 640)]:
                lab.page.set_viewport_size({"width": width, "height": height})
                lab.page.evaluate("new Promise(requestAnimationFrame)")
                w, h = lab.page.evaluate("[document.body.scrollWidth, document.body.scrollHeight]")
                assert w <= width and (h <= height or width < 1000), (name, fields, width)
                assert lab.page.evaluate(OVERFLOWING) == [], (name, fields, width)


def test_one_server_answers_two_languages_at_once(home):
    def ask(lang, call, fields):
        request = json.dumps({"call": call, "lang": lang, "fields": fields})
        with urlopen(f"{home}call", request.encode()) as response:
            return json.load(response)["reply"]

    def shown(lang):
        neurons = ask(lang, "network.look", NETWORK | {"inputs": "0.25 x1"})["neurons"]
        formula = ask(lang, "formula.derivatives", {"f": "0.25 x^2 + x/8"})[0]
        return re.findall(r"0[.,]2?5", neurons[2]["name"] + formula)[:2]

    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(shown, ["en", "fr"] * 3))
    assert found == [["0.25", "0.5"], ["0,25", "0,5"]] * 3


def test_a_request_names_only_a_language_on_offer(pseudo):
    def found(lang, languages):
        request = {"call": "formula.letters", "lang": lang, "fields": {"f": "x"}}
        return json.loads(answer(json.dumps(request), languages))

    assert "reply" in found("qq", on_offer(pseudo))
    for lang in (pseudo, "de", ["fr"], None):
        assert "problem" in found(lang, on_offer(pseudo))
    assert "problem" in found("qq", on_offer())


@pytest.mark.parametrize(
    "text",
    [
        "",
        "а,б,в\n",
        "\0\0\0",
        "а,б,в\n1,2,3\n4,5\n6,7,8\n",
        'а,б,в\n1,2,3\n"4,5,6\n6,7,8\n',
        "а\tб\tв\n2,281\t1\t0\n3,500\t2\t1\n",
        "1,2%,0\n2,3€,1\n3,4%,0\n",
    ],
)
def test_a_file_s_mistake_is_in_the_language_and_names_no_option(pseudo, text):
    fields = {"file": b64encode(text.encode()).decode(), "file_name": "ф.csv"}
    request = json.dumps({"call": "network.read", "lang": "qq", "fields": fields})
    found = json.loads(answer(request, on_offer(pseudo)))
    problem = found["problem"]["text"] if "problem" in found else found["reply"]["problem"]
    assert problem and english_in(problem) == []


@pytest.mark.parametrize("name", ["xx", "missing.po"])
def test_the_command_refuses_an_unknown_language(name):
    result = command("lab", "--no-browser", "--lang", name)
    assert result.returncode == 2 and name in result.stderr and "port" not in result.stderr
