"""The lab in Chromium. What can depend on where Python runs is also tried on the static site,
which is in a subfolder of a plain host. Every other address is blocked."""

import gzip
import json
import math
import re
from html import unescape
from random import Random
from urllib.parse import urlencode, urlsplit

import numpy as np
import pytest
from browser import SIZES, browser, require, watched  # noqa: F401
from lab_ways import MAIN, PATIENCE, SUBFOLDER, Lab, hosted, served
from other_browsers import found_in
from places import ROOT
from playwright.sync_api import expect

from autograd import exercise
from autograd.exercises.sheets.paper import worksheets
from autograd.support.notation import short
from nn import MLP, SGD, binary_cross_entropy, fit
from nn.app.lab.static_site import _from_npm, write_site
from nn.data.builtin import arrays

CLIPBOARD = ["clipboard-read", "clipboard-write"]
IRIS = ROOT / "nn/data/sets/iris.csv"
expect.set_options(timeout=PATIENCE / 4)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    require("npm")
    root = tmp_path_factory.mktemp("host")
    write_site(root / SUBFOLDER)
    return root


@pytest.fixture(scope="module")
def server():
    with served() as home:
        yield home


@pytest.fixture(scope="module")
def on_server(server, browser):  # noqa: F811
    with watched(browser, server, permissions=CLIPBOARD) as context:
        yield Lab(context, server)


@pytest.fixture(scope="module")
def on_site(site, browser):  # noqa: F811
    with hosted(site) as home, watched(browser, home) as context:
        yield Lab(context, home)


@pytest.fixture
def lab(request):
    return request.getfixturevalue(getattr(request, "param", "on_server"))


both_ways = pytest.mark.parametrize("lab", ["on_server", "on_site"], indirect=True)

CHAIN = {"f": "g = 5 - 3x; f = g^2", "at.x": "1", "step": "6"}


@both_ways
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


@both_ways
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


@both_ways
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


@both_ways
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


@both_ways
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

    dot = lab(".plane g path").nth(6).bounding_box()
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
        const {e, f} = dot.transform.baseVal[0].matrix;
        const [x, y] = [e, f].map((at) => at / 100 * canvas.width);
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


@both_ways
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


@both_ways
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


@both_ways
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


def unpacked(site, name):
    return gzip.decompress(next(site.rglob(f"{name}.*.bin")).read_bytes()).decode()


def test_the_site_is_small_and_names_no_other_host(site):
    files = [file for file in site.rglob("*") if file.is_file()]
    assert sum(file.stat().st_size for file in files) < 15e6
    own = (site / SUBFOLDER / "index.html").read_text("utf-8") + unpacked(site, "pages")
    own += unpacked(site, "opening-en")
    assert set(re.findall(r"https?://[\w.]+", own)) == {"http://www.w3.org"}
    assert json.loads(unpacked(site, "lock"))["packages"] == {}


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
        context.route("**/interpreter.*", lambda route: None)
        lab = Lab(context, home)
        lab.page.goto(home)
        expect(lab(".stage")).to_contain_text("∂ −0.3549")
        lab.page.click("nav >> text=Network")
        expect(lab.page.locator("#poster img")).to_be_visible()


def test_a_file_that_fails_or_stalls_is_reported_and_tried_again(site, browser):  # noqa: F811
    names = {file.name.partition(".")[0] for file in site.rglob("*.bin")}
    names -= {"rest", "opening-fr", "languages"}  # which an English visitor never asks for
    faults = [
        lambda route: route.abort(),
        lambda route: route.fulfill(status=404),
        lambda route: route.fulfill(body="<h1>Sign in to this network</h1>"),
    ]
    later = {
        "numpy": lambda lab: lab.page.click("nav >> text=Network"),
        "mpmath": lambda lab: lab.page.click("nav >> text=Check"),
        "documents": lambda lab: [lab.page.click(f"#save {x}") for x in ("summary", "[value=tex]")],
        "tables": lambda lab: [lab.open("network"), lab("[type=file]").set_input_files(IRIS)],
    }
    with hosted(site) as home:
        for i, name in enumerate([*sorted(names - set(later)), "stalled"]):
            with browser.new_context() as context:
                context.route("**/*.bin", lambda route: None)  # the others are slow
                context.route(re.compile("/(pages|opening)"), lambda route: route.continue_())
                context.route(f"**/{name}.*", faults[i % 3])
                page = context.new_page()
                page.clock.install()
                page.goto(f"{home}#formula?f=x^3")
                expect(page.locator("#loading")).to_be_visible()
                if name == "stalled":
                    expect(page.locator("#bytes")).to_contain_text(re.compile(r"/ 5,\d{3}|/ [67],"))
                    page.clock.fast_forward(13_000)
                page.wait_for_selector("#failed:visible", timeout=8000)
        with browser.new_context() as context:
            lab = Lab(context, home)
            lab.open("formula", CHAIN)
            for fault, (name, need) in zip(faults * 2, later.items(), strict=False):
                context.route(f"**/{name}.*", fault)
                need(lab)
                expect(lab.page.locator("#failed")).to_be_visible()
                context.unroute(f"**/{name}.*")
                lab.wait()
                assert not lab.page.locator("#failed").is_visible()
                assert not lab(".problem").inner_text()


def test_a_first_visit_fetches_what_its_page_needs_and_a_second_only_its_language(site, browser):  # noqa: F811
    with hosted(site) as home, browser.new_context() as context:
        fetched = []
        context.on("request", lambda request: fetched.append(request.url.removeprefix(home)))
        lab = Lab(context, home)
        lab.open("formula", CHAIN)
        lab.open("practice", {"kind": "network"})
        lab("#answer0").fill("1/3")
        lab.do("press", "#answer0", "Enter")
        assert lab(".blank").first.get_attribute("data-status") == "wrong"
        paths = [site / SUBFOLDER / name for name in fetched if name.endswith(".bin")]
        assert 5e6 < sum(path.stat().st_size for path in paths) < 7.9e6
        fetched.clear()
        with lab.page.expect_event("load"):
            lab.page.select_option("#language", "fr")
        lab.wait()
        added = {re.split("[/.]", name)[1] for name in fetched if name.endswith(".bin")}
        assert added == {"opening-fr", "languages"}
        assert re.search(r"\d,\d", lab(".prompt").inner_text())


def test_a_tab_tapped_while_the_lab_loads_keeps_the_link(browser):  # noqa: F811
    with served() as home, browser.new_context() as context:
        held, lab = [], Lab(context, home)
        context.route("**/pages.*", lambda route: held.append(route))
        with lab.page.expect_request("**/pages.*"):
            lab.page.goto(f"{home}#formula?f=x^5&lang=de")
        lab.page.click("nav >> text=Check")
        held[0].continue_()
        lab.wait()
        lab.page.click("nav >> text=Formula")
        expect(lab("[name=f]")).to_have_value("x^5")


@pytest.mark.parametrize("name", ["webkit", "firefox"])
def test_the_site_works_in_another_browser(site, name, tmp_path):
    script = """
      await idle("formula");
      type("[name='at.x']", "3");
      await idle("formula");
      const derivatives = find(" .derivatives").textContent;
      lab.location.hash = "network?batch=250&hidden=&weights=0,0,2";
      await idle("network");
      const loss = find(" [data-shows=training_loss]").textContent;
      find(" .once").click();
      await idle("network");
      return [derivatives, loss, find(" [data-shows=epoch]").textContent];"""
    found = found_in(name, site, f"#formula?{urlencode(CHAIN)}", script, tmp_path)
    assert found[0].endswith("=24") and found[1:] == [short(math.log1p(math.exp(2)) - 1), "1"]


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
        expect(lab.page).to_have_url(re.compile("at.x=3"))  # it is written only now and then
        assert "∂ −12" in lab.picture()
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


# ---- Each of these has a browser context of its own


@pytest.fixture
def local(server, browser):  # noqa: F811
    with browser.new_context(reduced_motion="reduce") as context:
        errors = []
        context.on("weberror", lambda error: errors.append(error.error))
        yield Lab(context, server)
        assert errors == []


SCREEN = """(main) => [main.dataset.page, ...[...main.querySelectorAll(`input, select, textarea,
  .stage text, .panel, .lit, .problem, .derivatives, .verdicts, td, .help, .neuron`)]
  .filter((node) => node.checkVisibility())
  .map((node) => node.type === "checkbox" ? node.checked : node.value ?? node.textContent)]"""


def screen(lab):
    lab.wait()
    return lab.page.locator(MAIN).evaluate(SCREEN)


def edit_at_random(lab, random):
    def number():
        return random.choice(["2", "0.5", "1/4", "0,2", "oops"])

    def train():
        lab(".train").click()
        lab.page.wait_for_timeout(150)
        lab(".train").click()

    actions = {
        "input[name^='at.'], [name=rate], .blank input, .weights input": lambda x: x.fill(number()),
        "[name=f]": lambda x: x.fill(random.choice(["a x^2 + b", "g = x y; f = g + x", "x ^"])),
        "[name^='claim.']": lambda x: x.fill(random.choice(["2x", "1"])),
        ".examples, [name=activation], [name=optimiser]": lambda x: x.select_option(index=2),
        ".next, .predict, .views button, .shape[tabindex], .update": lambda x: x.dispatch_event(
            "click"
        ),
        ".once, .explain, .neuron:enabled, .blank button, .solve": lambda x: x.dispatch_event(
            "click"
        ),
        ".train": lambda _: train(),
    }
    offered = [(lab(f":is({kind}):visible").all(), act) for kind, act in actions.items()]
    nodes, act = random.choice([each for each in offered if each[0]])
    act(random.choice(nodes))
    lab.wait()


def test_whatever_befalls_the_lab_it_shows_what_it_showed(local):
    lab, random, page = local, Random(0), local.page
    tabs = page.locator("nav a")
    lab.open("formula")
    events = random.sample(["reload", "back", "away", "tab", "outage"] * 2, 10)
    for turn, event in enumerate(events):
        here = (turn + turn // 4) % 4
        tabs.nth(here).click()
        lab.wait()
        for _ in range(3):
            edit_at_random(lab, random)
        while lab(".problem").inner_text():  # the last good picture is no part of the state
            wrong = lab("[aria-invalid]").first
            lab.do("fill", "[aria-invalid]", "x^2" if wrong.get_attribute("name") == "f" else "1")
        if page.locator(f"{MAIN} .blank input").count():
            lab.do("press", "#answer0", "Enter")
        page.evaluate("document.activeElement.blur()")
        before = screen(lab)
        if event == "reload":
            page.reload()
        elif event == "tab":
            page.click("#copy")
            other = Lab(page.context, lab.home)
            other.page.set_viewport_size(page.viewport_size)
            other.page.goto(page.evaluate("location.href"))
            assert screen(other) == before, (turn, event)
            other.page.close()
        else:
            page.context.set_offline(event == "outage")
            tabs.nth((here + 1) % 4).click()
            if event == "away":
                lab.reload()
                tabs.nth(here).click()
            else:
                page.go_back()
            if event == "outage":
                expect(page.locator("#trouble")).to_contain_text("not answering")
                page.context.set_offline(False)
        page.wait_for_selector(f"{MAIN}[data-page={before[0]}]")
        assert screen(lab) == before, (turn, event)


@pytest.mark.parametrize("event", ["reload", "back"])
def test_training_outlives_a_reload_and_back(local, event):
    local.open("formula")
    local.page.click("nav >> text=Network")
    local(".train").click()
    expect(local("[data-shows=epoch]")).to_have_text(re.compile(r"^\d{3}"))
    # Chromium may drop the entry's state in a reload, so here it always does.
    reload = "history.replaceState(null, ''), location.reload()"
    go = reload if event == "reload" else "history.back()"
    shown = local("[data-shows=epoch]").evaluate(f"(epoch) => ({go}, epoch.textContent)")
    local.page.wait_for_selector(f"{MAIN}:not(.running)")
    if event == "back":
        local.page.go_forward()
    local.wait()
    assert int(local.shows("epoch").replace(",", "")) >= int(shown.replace(",", ""))
    local.page.click("#copy")
    other = Lab(local.page.context, local.home)
    other.page.goto(local.page.evaluate("location.href"))
    other.wait()
    assert other.shows("training_loss") == local.shows("training_loss")
    assert 10 < other("polyline.training").evaluate("(line) => line.points.length") <= 51


def test_two_tabs_on_one_question_keep_each_other_s_work(local):
    other = Lab(local.page.context, local.home)
    for lab in (local, other):
        lab.open("Practice", {"f": "g = 3x; f = g^2"})
    other("#answer1").fill("7")
    local.page.get_by_role("button", name="Hint for g").click()
    other.reload()
    assert other("#answer1").input_value() == local("#answer1").input_value() == "7"
    assert other(".help").first.inner_text() and "3" in other(".prompt").inner_text()


def test_another_formula_starts_afresh_and_a_failed_update_is_reported(local):
    local.open("formula", {"lang": "de"})
    local.do("fill", "[name=f]", "a x^2 + b x + c")
    assert local(".derivatives > *").count() == 4 and local(".count").inner_text().startswith("1 /")
    local.page.click("nav >> text=Check")
    assert "lang=de" in local.page.url
    local.open("formula", {"f": "x ln(x)", "at.x": "2", "learn.x": "1", "rate": "1.5"})
    local.do("click", ".update")
    assert local("[name='at.x']").input_value() == short(2 - 1.5 * (math.log(2) + 1), 5)
    assert "no real value" in local(".problem").inner_text()


def test_a_saved_picture_is_the_one_on_show(local):
    def assert_alike():
        svg = local.saved("svg")
        texts = sorted(map(unescape, re.findall(r">([^<]+)</text>", svg)))
        assert texts == sorted(local(".stage g:not(.away) text").all_text_contents())
        lit = re.findall(r'<path [^>]*stroke="#b84e00" stroke-width="2"', svg)
        assert len(lit) == local(".stage .wire.lit:not(.weighted)").count()
        return len(lit)

    local.open("formula", {"f": "g = x^2; f = g x", "at.x": "3", "step": "5", "predict": "1"})
    for _ in range(3):
        assert_alike()
        local(".next").click()
    local(".predict").click()
    local("[data-name=x]").click()
    expect(local("button.path")).to_have_count(2)
    both = assert_alike()
    local("button.path").first.click()
    assert 0 < assert_alike() < both

    local.story("Three classes")
    local.do("click", ".once")
    svg = local.saved("svg")
    assert all(local.shows(name) in svg for name in ("training_loss", "test_right"))
    assert svg.count('id="point') == local(".plane g path").count() == 90
    assert svg.count('id="wrong') == local(".wrong").get_attribute("d").count("M")
    assert svg.count('id="wire') == local(".neurons g").count()
    assert 'id="loss1"' in svg and 'id="region' in svg and "tikzpicture" in local.saved("tex")
    local.page.click("#save summary")
    assert not local.page.locator("#save [value=html]").is_visible()


def test_points_are_drawn_moved_and_removed_and_travel_in_the_link(local):
    def at(x, y):
        box = local(".plane").bounding_box()
        return box["x"] + box["width"] * (x + 1.5) / 3, box["y"] + box["height"] * (1.5 - y) / 3

    local.open("network")
    local.do("click", ".clear")
    for k, place in enumerate([(-1, -1), (-1, 1), (1, 1), (1, -1)]):
        local("[name=tool]").select_option(str(k))
        local.page.mouse.click(*at(*place))
        local.wait()
    assert local(".output-count").inner_text() == "4" and not local(".problem").inner_text()
    local("[name=tool]").select_option("move")
    mouse = local.page.mouse
    mouse.move(*at(1, 1)), mouse.down(), mouse.move(*at(0.5, 0)), mouse.up()
    local("[name=tool]").select_option("remove")
    mouse.click(*at(1, -1))
    local.wait()
    points = re.search("points=([^&]*)", local.page.url)[1].split(":")
    expected = np.array([[-1, -1, 0], [-1, 1, 1], [0.5, 0, 2]])
    assert np.array([p.split(",") for p in points], float) == pytest.approx(expected, abs=0.03)
    assert local(".output-count").inner_text() == "3"


@both_ways
def test_a_file_is_trained_on_and_stays_out_of_the_link(lab):
    rows = "".join(
        f"{i % 5},{700 + 9 * i},{i * i % 7},{'no' if i < 20 else 'yes'}\n" for i in range(40)
    )
    file = {
        "name": "secret.csv",
        "mimeType": "text/csv",
        "buffer": f"a,b,c,passed\n{rows}".encode(),
    }
    lab.open("network")
    lab("[type=file]").set_input_files(file)
    expect(lab(".key")).to_contain_text("yes")
    lab.do("select_option", "[name=across]", label="c")
    lab(".train").click()
    expect(lab("[data-shows=training_right]")).to_have_text("100%")
    lab.do("click", ".train")
    before = screen(lab)
    assert not re.search("secret|passed|709", lab.page.url.partition("weights")[0])
    lab.reload()
    assert screen(lab) == before and json.loads(lab.saved("json"))["layers"]


def test_a_weight_is_read_as_any_number_is(local):
    local.story("XOR needs a hidden layer")
    local.do("click", ".neuron:enabled")
    local.do("fill", "[name='weight.0']", "1/")
    local("[name='weight.1']").focus()
    assert local("[aria-invalid]").input_value() == "1/" and local(".problem").inner_text()
    local.do("fill", "[name='weight.0']", "1/3")
    local.reload()
    assert local("[name='weight.0']").input_value() == "0.33333"


LEGIBILITY = """(player) => {
  const stage = player.querySelector(".stage"), lines = player.querySelector(".lines");
  const frame = stage.getBoundingClientRect();
  const size = (node) => parseFloat(getComputedStyle(node).fontSize);
  const outside = (node) => { const box = node.getBoundingClientRect();
    return box.left < frame.left - 1 || box.right > frame.right + 1
      || box.top < frame.top - 1 || box.bottom > frame.bottom + 1; };
  const shown = (which) => [...stage.querySelectorAll(`:is(${which}):not(.away)`)];
  return {
    title: player.querySelector(".title").textContent,
    working: Math.min(99, ...[...lines.querySelectorAll("math, mtable")].map(size)),
    picture: Math.min(...shown("g").flatMap((g) => [...g.querySelectorAll("text")])
      .map((text) => size(text) * text.getScreenCTM().a)),
    cut: shown(".current, .source, .lit").filter(outside).length,
    scrolls: lines.scrollHeight > lines.clientHeight + 1
      || lines.scrollWidth > lines.clientWidth + 1,
  }; }"""


@pytest.mark.parametrize("lang", ["en", "fr"])
@pytest.mark.parametrize(("keys", "working", "picture"), [("", 14, 14), ("f", 20, 16)])
def test_every_step_of_a_point_can_be_read_on_a_projector(local, keys, working, picture, lang):
    local.open("network", {"lang": lang}, (1280, 720))
    local.do("click", ".explain")
    local.page.keyboard.type(keys)
    assert local(".settings").is_visible() != bool(keys)
    found = []
    for _ in range(int(local(".slider").get_attribute("max")) + 1):
        local.page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
        found.append(local(".player").evaluate(LEGIBILITY))
        local.page.keyboard.press("ArrowRight")
    small = [x for x in found if x["working"] < working or x["picture"] < picture]
    assert small + [x for x in found if x["cut"] or x["scrolls"]] == []


def test_next_is_in_reach_on_a_phone_and_a_question_is_whole_on_a_tablet(local):
    local.open("formula", CHAIN, (360, 640))
    expect(local(".next")).to_be_in_viewport(ratio=1)
    local.open("practice", {"kind": "network"}, (1024, 768))
    assert local(".sheet").evaluate("(sheet) => sheet.scrollWidth <= sheet.clientWidth")


def test_axe_finds_nothing_serious_and_pictures_have_words(local, tmp_path):
    require("npm")
    axe = (_from_npm("axe-core@4.10.3", tmp_path / "axe") / "axe.min.js").read_text("utf-8")
    page, found = local.page, {}

    def examine(name):
        page.evaluate(axe)
        for fault in page.evaluate("axe.run()")["violations"]:
            if fault["impact"] in ("serious", "critical"):
                found[name, fault["id"]] = [node["html"][:150] for node in fault["nodes"][:3]]

    def words():
        return page.get_by_role("list", name="The picture in words").get_by_role("listitem")

    for scheme, name, fields in [
        ("light", "network", {"neuron": "3"}),
        ("dark", "network", {"point": "1", "step": "12"}),
        ("light", "check", {}),
        ("dark", "practice", {"kind": "relu"}),
        ("light", "formula", CHAIN | {"step": "3"}),
    ]:
        page.emulate_media(color_scheme=scheme)
        local.open(name, fields)
        examine(name)
    said = ["x is given. Value: 1.", "g = 5 − 3x. Value: 2.", "f = g². Value: 4."]
    assert [text.strip() for text in words().all_text_contents()] == said
    for name, html in [
        ("player", local.saved("html")),
        ("sheet", worksheets([exercise("neuron")])),
    ]:
        (tmp_path / f"{name}.html").write_text(html, "utf-8")
        page.goto((tmp_path / f"{name}.html").as_uri())
        page.wait_for_selector("svg text")
        examine(name)
    assert "is given. Value:" in page.get_by_role("img").get_attribute("aria-label")
    assert found == {}
