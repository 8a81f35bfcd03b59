"""The lab in Chromium. Each test runs against the server and against the static site, which is in
a subfolder of a plain host. Every other address is blocked."""

import json
import math
import re
from urllib.parse import urlencode, urlsplit

import numpy as np
import pytest
from browser import SIZES, browser, require, watched  # noqa: F401
from lab_ways import SUBFOLDER, hosted, served
from playwright.sync_api import expect

from autograd import exercise
from autograd.support.notation import short
from nn import MLP, SGD, binary_cross_entropy, fit
from nn.app.lab.static_site import write_site
from nn.data.builtin import arrays

PATIENCE = 120_000  # ms, for a busy machine
CLIPBOARD = ["clipboard-read", "clipboard-write"]
MAIN = "main:not([hidden])"
expect.set_options(timeout=PATIENCE / 4)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    require("npm")
    root = tmp_path_factory.mktemp("host")
    write_site(root / SUBFOLDER)
    return root


class Lab:
    """One tab for all of a way's tests, since starting Python takes seconds."""

    def __init__(self, context, home):
        self.page, self.home = context.new_page(), home
        self.page.set_default_timeout(PATIENCE)

    def __call__(self, selector):
        return self.page.locator(f"{MAIN} {selector}")

    def wait(self):
        self.page.wait_for_selector(f"{MAIN}[aria-busy=false]")

    def open(self, name, fields=(), size=(1400, 900)):
        self.page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
        self.page.goto(f"{self.home}#{name}?{urlencode(fields)}")
        self.wait()

    def reload(self):
        self.page.reload()
        self.wait()

    def do(self, action, selector, *arguments, **options):
        getattr(self(selector), action)(*arguments, **options)
        self.wait()

    def story(self, title):
        self.open("network")
        self.do("select_option", ".examples", label=title)

    def shows(self, name):
        return self(f"[data-shows={name}]").inner_text()

    def picture(self):
        return self(".stage text").all_text_contents()

    def saved(self, format):
        self.page.click("#save summary")
        with self.page.expect_download() as download:
            self.page.click(f"#save [value={format}]")
        return download.value.path().read_text("utf-8")


@pytest.fixture(scope="module", params=["server", "static"])
def lab(request, browser):  # noqa: F811
    way = served() if request.param == "server" else hosted(request.getfixturevalue("site"))
    with way as home, watched(browser, home, permissions=CLIPBOARD) as context:
        yield Lab(context, home)


CHAIN = {"f": "g = 5 - 3x; f = g^2", "at.x": "1", "step": "6"}


def test_an_edit_changes_the_numbers_and_keeps_the_place(lab):
    lab.open("formula", CHAIN)
    title, count = lab(".title").inner_text(), lab(".count").inner_text()
    assert "∂ −12" in lab.picture()
    lab.do("fill", "[name='at.x']", "3")
    assert {"16", "∂ −8", "∂ 24"} <= set(lab.picture())
    lab.do("fill", ".letter [type=range]", "-2")
    assert {"121", "∂ −66"} <= set(lab.picture())
    assert lab("[name='at.x']").input_value() == "-2"
    assert lab(".derivatives").text_content().endswith("=−66")
    lab.do("fill", "[name=f]", "g = 5 - 3x; f = sin(g)")
    assert f"∂ {short(-3 * math.cos(11), 4)}" in lab.picture()
    assert (lab(".title").inner_text(), lab(".count").inner_text()) == (title, count)


def test_a_mistake_is_marked_and_the_last_picture_stays(lab):
    lab.open("formula", CHAIN)
    picture = lab.picture()
    lab.do("fill", "[name=f]", "g = 5 - 3x; f = g ? 2")
    assert lab("mark").text_content() == "?" and lab(".problem").inner_text()
    assert lab.picture() == picture
    lab.do("fill", "[name=f]", CHAIN["f"])
    assert lab("mark").count() == 0 and not lab(".problem").inner_text()


def test_quick_updates_all_count_and_back_undoes_one(lab):
    lab.open("formula", {"f": "x^2", "at.x": "8", "rate": "0.25"})
    lab.do("check", ".letter [type=checkbox]")
    lab.do("evaluate", ".update", "(button) => [1, 2, 3].forEach(() => button.click())")
    assert float(lab("[name='at.x']").input_value()) == 1
    lab.page.go_back()
    expect(lab("[name='at.x']")).to_have_value(re.compile(r"^2(\.0)?$"))


def test_a_burst_of_edits_ends_on_the_last(lab):
    lab.open("formula", CHAIN)
    burst = """async (input) => { for (let x = 1; x <= 40; x++) {
      input.value = x; input.dispatchEvent(new Event("input", {bubbles: true}));
      await new Promise((done) => setTimeout(done, 3)); } }"""
    lab.do("evaluate", "[name='at.x']", burst)
    assert "∂ 690" in lab.picture() and lab("[name='at.x']").input_value() == "40"


def test_a_link_is_a_lesson(lab):
    lab.open("formula")
    lab.do("select_option", ".examples", label="Two paths")
    lab.do("fill", "[name='at.x']", "3")
    for _ in range(5):
        lab.page.keyboard.press("PageDown")
    before = lab.picture(), lab(".panel").text_content()
    lab.page.click("#copy")
    lab.page.wait_for_selector("#copy >> text=Copied")
    link = lab.page.evaluate("navigator.clipboard.readText()")
    lab.page.click("nav >> text=Check")
    lab.page.go_back()
    lab.wait()
    assert lab.page.url == link and (lab.picture(), lab(".panel").text_content()) == before
    lab.reload()
    assert (lab.picture(), lab(".panel").text_content()) == before
    assert lab(".count").inner_text().startswith("6 /")


def test_predicting_hides_the_derivatives(lab):
    lab.open("formula", CHAIN | {"predict": "1"})
    assert not lab(".derivatives").is_visible() and "∂ −12" not in lab.picture()


def test_the_step_on_show_is_saved(lab):
    lab.open("formula", CHAIN)
    assert "∂ −12" in lab.saved("svg") and "12" in lab.saved("tex")
    assert lab.saved("html").startswith("<!doctype html>")
    lab.open("formula", CHAIN | {"step": "1"})
    assert "∂ −12" not in lab.saved("svg")


@pytest.mark.parametrize("name", ["formula", "network", "check", "practice"])
def test_markup_in_a_link_stays_text(lab, name):
    markup = '"><u id="bold">x</u>'
    names = ["f", "at.x", "claim.x", "view", "step", "data", "hidden", "seed", "story", "speed"]
    for fields in ({"f": "x^2"} | {each: markup} for each in names):
        lab.open(name, fields)
        assert lab.page.locator("#bold").count() == 0
        assert "bug" not in lab(".problem").inner_text()


def test_training_shows_the_numbers_of_fit(lab):
    lab.story("A ring round a blob")
    lab.do("fill", "[name=batch]", "125")
    for _ in range(4):
        lab.do("click", ".once")
    X, y = arrays("circles")
    model = MLP(2, [4, 2, 1], "tanh", "sigmoid", seed=0)
    settings = {"batch_size": 125, "epochs": 2, "shuffle": False, "engine": "eager"}
    fit(model, X[:250], y[:250], optimizer=SGD(model.parameters(), 0.1), **settings)
    losses = [binary_cross_entropy(model(x), t).data for x, t in zip(X, y.tolist(), strict=True)]
    assert lab.shows("epoch") == "2"
    assert lab.shows("training_loss") == short(np.mean(losses[:250]))
    assert lab.shows("test_loss") == short(np.mean(losses[250:]))
    signs = [w.data > 0 for layer in model.layers for neuron in layer.neurons for w in neuron.w]
    wires = lab(".neurons line:not(.reach)").evaluate_all("(all) => all.map((w) => w.classList[0])")
    assert [wire == "positive" for wire in wires] == signs

    dot = lab(".plane g circle").nth(6).bounding_box()
    lab.page.mouse.click(dot["x"] + dot["width"] / 2, dot["y"] + dot["height"] / 2)
    lab.wait()
    assert lab(".player").is_visible()
    loss = binary_cross_entropy(model(X[6]), float(y[6]))
    loss.backward()
    lab.do("fill", ".slider", str(int(lab(".slider").get_attribute("max")) - 2))
    gradient = short(model.layers[0].neurons[0].w[0].grad, 4)
    assert {short(loss.data, 4), f"∂ {gradient}"} <= set(lab.picture())


def test_the_boundary_has_each_class_in_its_own_colour(lab):
    lab.story("A ring round a blob")
    lab(".train").click()
    expect(lab("[data-shows=training_right]")).to_have_text(re.compile(r"^(99|100)"))
    lab.do("click", ".train")
    agreeing = lab(".plane").evaluate("""(plane) => {
      const canvas = plane.querySelector("canvas"), pen = canvas.getContext("2d");
      return [...plane.querySelectorAll(".training")].filter((dot) => {
        const [x, y] = [dot.cx, dot.cy].map((at) => at.baseVal.value / 100 * canvas.width);
        const [red, , blue] = pen.getImageData(x, y, 1, 1).data;
        const own = getComputedStyle(dot).color.match(/\\d+/g).map(Number);
        return blue > red === own[2] > own[0];
      }).length; }""")
    assert agreeing >= 240
    for kind in ("training", "test"):
        heights = lab(f"polyline.{kind}").evaluate("(line) => [...line.points].map((p) => p.y)")
        assert heights[-1] > heights[0]
    before = [lab.shows(name) for name in ("epoch", "training_loss")]
    curve = lab("polyline.training").get_attribute("points")
    lab.reload()
    assert [lab.shows(name) for name in ("epoch", "training_loss")] == before
    expect(lab("polyline.training")).to_have_attribute("points", curve)


def test_a_weight_can_be_edited(lab):
    lab.story("XOR needs a hidden layer")
    lab.do("click", ".neuron:enabled")
    for i, weight in enumerate(("0", "0", "2")):
        lab.do("fill", f"[name='weight.{i}']", weight)
    y = arrays("xor")[1][:250]
    assert lab.shows("training_loss") == short(np.mean(np.log1p(np.exp(2)) - 2 * y))
    lab.do("click", ".neuron:enabled")
    lab(".neurons g").last.dispatch_event("click")
    assert lab(":focus").get_attribute("name") == "weight.1"
    lab.do("click", ".deeper")
    assert lab(".neuron").count() == 7


def test_divergence_stops_the_training_and_says_why(lab):
    lab.story("A rate too high")
    lab("[name=speed]").fill("5")
    lab(".train").click()
    expect(lab(".remark")).to_contain_text("diverged")
    assert lab(".train").inner_text() == "Train"
    lab.do("click", ".reset")
    assert (lab.shows("epoch"), lab.shows("remark")) == ("0", "")


def test_a_point_is_picked_by_keyboard(lab):
    lab.story("A ring round a blob")
    places = []
    for _ in range(2):
        lab.do("press", ".plane", "ArrowRight")
        places.append(float(lab(".ring").get_attribute("cx")))
    assert 50 < places[0] < places[1] and lab(".count").inner_text().startswith("1 /")


def test_a_claim_is_judged_and_its_error_plotted(lab):
    def depth():
        return lab(".chart text[text-anchor=end]").first.text_content()

    lab.open("check")
    assert "wrong" in lab(".verdict h2").inner_text() and "⁻" not in depth()
    assert "At x = 1: claimed 4, measured −12" in lab(".verdict").inner_text()
    assert "inner derivative" in lab(".verdict").inner_text()
    lab.do("fill", "[name='claim.x']", "-6(5 - 3x)")
    assert "correct" in lab(".verdict h2").inner_text() and depth().startswith("10⁻¹")
    lab.do("fill", "[name='claim.x']", "-6(5 ? 3x)")
    assert lab(".claim mark").text_content() == "?"


def test_practice_marks_helps_and_remembers(lab):
    sheet = exercise("neuron", 4)
    i, question = next((i, q) for i, q in enumerate(sheet.questions) if q.slips)
    slip = sheet.check({question.name: question.slips[0].value}).marks[i]
    lab.open("practice", {"kind": "neuron", "seed": "4"})
    row = f".blank:nth-child({i + 1})"
    lab(f"{row} input").fill(str(question.slips[0].value))
    lab.do("press", f"{row} input", "Enter")
    assert slip.mistakes[0].name in lab(f"{row} .comment").inner_text()
    assert not lab(f"{row} .help").is_visible()
    lab.do("click", f"{row} button")
    assert lab(f"{row} .help").inner_text() == sheet.hint(question.name)

    lab("#answer0").focus()
    for number in sheet.solution.values():  # Enter goes on to the next blank
        lab(":focus").fill(f"{number:.4g}")
        lab.do("press", ":focus", "Enter")
    assert lab(".score").inner_text() == "All correct."
    lab.reload()
    assert lab(".score").inner_text() == "All correct."
    assert "1 of this kind (0 unaided)" in lab(".tally").inner_text()
    lab.do("click", ".solve")
    assert lab(".player").is_visible()
    lab.do("click", ".another")
    assert "seed=5" in lab.page.url and lab("#answer0").input_value() == ""
    assert lab(".sheet img").is_visible() and not lab(".player").is_visible()


def test_back_returns_to_the_first_question_and_its_answers(lab):
    lab.open("practice", size=SIZES["phone"])
    question = lab(".prompt").inner_text()
    lab("#answer0").fill("3,88")
    lab.do("click", ".another")
    lab.page.go_back()
    expect(lab("#answer0")).to_have_value("3,88")
    lab.do("click", ".solve")
    assert lab(".prompt").is_visible() and lab(".prompt").inner_text() == question


@pytest.mark.parametrize("name", ["formula", "network", "check", "practice"])
def test_a_finger_can_hit_every_control(lab, name):
    lab.open(name, size=SIZES["phone"])
    own = ":is(button, select, label:has([type=checkbox]), input:not([type=checkbox]))"
    for control in lab(f"{own}:not(.player *):visible").all():
        box = control.bounding_box()
        assert min(box["width"], box["height"]) >= 32, control.evaluate("node => node.outerHTML")


@pytest.mark.parametrize("size", SIZES)
def test_every_page_fits(lab, size):
    width, height = SIZES[size]
    deep = {"hidden": "8,8,8,8,8,8"}
    for name, fields in [
        *((name, {}) for name in ("formula", "network", "check", "practice")),
        ("network", deep),
        ("network", {"point": "1"}),
    ]:
        lab.open(name, fields, SIZES[size])
        page = lab.page.evaluate("(({scrollWidth: w, scrollHeight: h}) => [w, h])(document.body)")
        assert page[0] <= width, name
        assert page[1] <= height or "phone" in size, name


def test_the_site_is_small_and_names_no_other_host(site):
    files = [file for file in site.rglob("*") if file.is_file()]
    assert sum(file.stat().st_size for file in files) < 25e6
    own = "".join(file.read_text("utf-8") for file in files if "runtime" not in file.parts)
    assert set(re.findall(r"https?://[\w.]+", own)) == {"http://www.w3.org"}
    lock = site / SUBFOLDER / "runtime" / "pyodide-lock.json"
    assert json.loads(lock.read_text())["packages"] == {}


def test_the_site_links_the_whole_licence_of_all_that_it_carries(site, browser):  # noqa: F811
    with hosted(site) as home, browser.new_context() as context:
        page = context.new_page()
        page.goto(home)
        page.get_by_role("link", name="Licences").click()
        page.wait_for_url("**/credits.txt")
        text = page.inner_text("body")
    for words in (
        "Mozilla Public License Version 2.0",
        "PYTHON SOFTWARE FOUNDATION LICENSE VERSION 2",
        "Eclipse Public License - v 2.0",
        "Copyright (c) Michael Daines",
        "NumPy Developers",
        "Sebastian Bank",
        "Fredrik Johansson",
    ):
        assert words in text


def test_the_site_has_a_picture_before_python_has_started(site, browser):  # noqa: F811
    with hosted(site) as home, watched(browser, home) as context:
        context.route("**/worker.js", lambda route: route.fulfill(content_type="text/javascript"))
        lab = Lab(context, home)
        lab.page.goto(home)
        expect(lab(".stage")).to_contain_text("∂ −0.3549")
        lab.page.click("nav >> text=Network")
        expect(lab.page.locator("#poster img")).to_be_visible()


def test_a_site_that_cannot_start_python_says_so(site, browser):  # noqa: F811
    with hosted(site) as home, browser.new_context() as context:
        context.route("**/*.wasm", lambda route: route.abort())
        page = context.new_page()
        page.goto(home)
        expect(page.locator("#trouble")).to_contain_text("Python could not start")


def test_a_phone_is_worked_by_touch(browser):  # noqa: F811
    with served() as home, watched(browser, home, has_touch=True, is_mobile=True) as context:
        lab = Lab(context, home)
        lab.open("network", size=SIZES["phone"])
        lab.do("tap", ".plane")
        expect(lab(".next")).to_be_in_viewport()
        lab.do("tap", ".next")
        assert lab(".count").inner_text().startswith("2 /")
        lab.do("fill", "[name=batch]", "0")
        expect(lab(".problem")).to_be_in_viewport()
        lab("[name=batch]").blur()
        lab.page.tap("nav >> text=Check")  # the message no longer covers the tabs


def test_a_stopped_server_is_reported_and_nothing_is_lost(browser):  # noqa: F811
    with browser.new_context() as context:
        with served() as home:
            lab = Lab(context, home)
            lab.open("formula", CHAIN)
        context.set_offline(True)  # the connections that were open would otherwise live on
        lab("[name='at.x']").fill("3")
        expect(lab.page.locator("#trouble")).to_contain_text("not answering")
        assert "at.x=3" in lab.page.url and "∂ −12" in lab.picture()
        with served(urlsplit(home).port):
            context.set_offline(False)
            lab.wait()
            assert "∂ 24" in lab.picture() and not lab.page.locator("#trouble").inner_text()


def test_a_claim_that_holds_only_here_is_amber_like_a_kink(lab):
    def verdict(formula, claim):
        lab.open("check", {"f": formula, "claim.x": claim})
        heading = lab(".verdict h2")
        return heading.inner_text(), heading.evaluate("h => getComputedStyle(h).color")

    _, amber = verdict("|x - 1|", "1")
    assert verdict("ln|x|", "1/x")[1] != amber
    assert verdict("ln|x|", "1/|x|") == ("∂f/∂x: only here", amber)
