"""The player, driven in real Chromium."""

import json
import re
from functools import cache
from importlib.resources import files

import pytest
from browser import SIZES, browser, show, watched  # noqa: F401
from networks import CLASSROOM, formula, four_eight_three, two_two_one
from playwright.sync_api import expect

from autograd import Value, language, parse, steps
from autograd.render.player import player_data
from autograd.render.scene import PALETTE

# ruff: noqa: F811

SMALLEST_TEXT = {"projector": 18, "old projector": 14, "phone": 11, "phone sideways": 11}

# Visit every step of every view, and list what a class could not see.
INSPECT = """async ([smallest, mayPan]) => {
    const one = (selector) => document.querySelector(selector);
    const all = (selector) => [...document.querySelectorAll(selector)];
    const area = (element) => element.getBoundingClientRect();
    const within = (a, b) => a.left >= b.left - 1 && a.right <= b.right + 1
        && a.top >= b.top - 1 && a.bottom <= b.bottom + 1;
    const screen = { left: 0, top: 0, right: innerWidth, bottom: innerHeight };
    const faults = [];
    let visited = 0;
    for (const view of all(".views button")) {
        view.click();
        await new Promise((done) => setTimeout(done));
        dispatchEvent(new KeyboardEvent("keydown", { key: "Home" }));
        const frames = new Set(), name = view.textContent;
        for (let step = 0; step <= Number(one(".slider").max); step++, visited++) {
            const check = (ok, what) => ok || faults.push(`${name}, step ${step + 1}: ${what}`);
            const [stage, lines, svg] = [".stage", ".lines", ".stage > svg"].map(one);
            check(one(".count").textContent.startsWith(`${step + 1} /`), "wrong step");
            check(all(".lines math").every((m) => within(area(m), area(lines))), "cut off");
            check(all(".lines math").length > 0, "no mathematics");
            const controls = all("header :is(button, select), footer *, .panel, .title, .note");
            check(controls.every((c) => within(area(c), screen)), "controls out of sight");
            const current = all(".shape.current:not(.away)");
            const seen = current.some((box) => within(area(box), area(stage)));
            const inHand = all(".shape.focus:not(.away)");
            check(inHand.every((box) => within(area(box), area(stage))
                || area(box).height > area(stage).height), "not in hand");
            check(seen || (step === 0 && !current.length) || one("table"), "box out of sight");
            const letters = parseFloat(getComputedStyle(one(".stage text")).fontSize);
            check(letters * svg.getScreenCTM().a >= smallest, "small text");
            check(mayPan || within(area(svg), area(stage)), "picture not whole");
            for (const shape of all(".shape:not(.away)")) {
                const outline = shape.querySelector(".outline")?.getBBox();
                const texts = [...shape.querySelectorAll("text")];
                const fits = (text) => text.getBBox().width <= outline.width;
                check(!outline || texts.every(fits), `${shape.dataset.name} overflows`);
            }
            if (!mayPan || !one(".crowded")) {
                frames.add(JSON.stringify([stage, one(".panel"), one(".next")].map(area)));
            }
            one(".next").click();
        }
        if (frames.size > 1) faults.push(`${name}: the layout moves`);
    }
    return [visited, faults];
}"""


@cache
def player(make):
    return steps(make(), lr=0.5).html()


def box(page, name):
    return page.locator(f'.shape[data-name="{name}"]:not(.away)')


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("make", CLASSROOM)
def test_every_step_of_every_view_is_in_sight(show, make, size):
    page = show(player(make), *SIZES[size])
    visited, faults = page.evaluate(INSPECT, [SMALLEST_TEXT[size], "phone" in size])
    assert faults == []
    assert visited == sum(map(len, steps(make(), lr=0.5).script.alternatives()))


@pytest.mark.parametrize("size", ["old projector", "phone"])
@pytest.mark.parametrize("make", [formula, two_two_one])
def test_every_step_is_in_sight_in_french(show, make, size):
    with language("fr"):
        page = show(steps(make(), lr=0.5).html(), *SIZES[size])
    assert page.text_content(".next") != "Next"
    assert page.evaluate(INSPECT, [SMALLEST_TEXT[size], "phone" in size])[1] == []


def test_the_page_is_small():
    assert len(player(two_two_one).encode()) < 300_000


def test_keys_clicks_and_the_three_states(show):
    page = show(player(formula))
    page.click(".next")
    expect(page.locator(".title")).to_have_text("Forward: g")
    expect(box(page, "x")).to_contain_text("∂ ?")
    press(page, "End")
    expect(box(page, "x")).to_have_text("x1∂ 3.67e32")
    assert page.locator(".lines mfrac").count() > 3
    page.click(".back")
    expect(box(page, "x")).to_contain_text("+…")
    page.locator(".slider").fill("4")
    expect(page.locator(".count")).to_have_text("5 / 9")
    page.click("text=operations")
    expect(page.locator(".shape")).to_have_count(11)


def test_a_box_and_the_panel_give_one_number(show):
    page = show(steps(parse("f = 0.5x", x=225)).html(), fragment="#step=2")
    expect(box(page, "f")).to_contain_text("112.5")
    expect(page.locator(".answer")).to_have_text("112.5")


def test_a_step_lights_the_weight_that_it_is_about(show):
    walk = steps(two_two_one())
    index = next(i for i, step in enumerate(walk) if step.box and step.box.name == "W1[2,1]")
    page = show(player(two_two_one), fragment=f"#step={index + 1}")
    expect(page.locator(".current")).to_have_attribute("data-name", "W₁[2,1]")
    expect(page.locator(".current text")).to_have_text(["0.75", "∂ 0.01434"])
    expect(page.locator(".source")).to_have_attribute("data-name", "u₁,₂")
    expect(page.locator(".wire.lit")).to_have_count(1)


def test_every_path_can_be_reached_largest_first(show):
    page = show(player(four_eight_three), fragment="#view=layers")
    box(page, "x").click()
    page.click(".members >> text=x₃")
    expect(page.locator(".title")).to_contain_text("72 paths from x₃")
    written = [text.split("=")[-1] for text in page.locator(".path").all_text_contents()]
    products = [float(x.replace("−", "-").replace("×10", "e")) for x in written]
    assert len(products) == 72 and products == sorted(products, key=abs, reverse=True)
    loss = four_eight_three()
    loss.backward()
    x3 = next(box for box in steps(loss).view.boxes if box.name == "x").members[2]
    assert sum(products) == pytest.approx(x3.grad, abs=1e-3)
    page.locator(".path").last.click()
    expect(page.locator(".path.chosen")).to_be_in_viewport()


def test_colours_give_their_numbers_on_demand(show):
    page = show(player(four_eight_three), fragment="#view=layers")
    weights = next(b for b in steps(four_eight_three()).view.boxes if b.name == "W1").values

    def shown():
        cells = page.locator(".numbers").first.locator("span").all_text_contents()
        return [float(cell.replace("−", "-")) for cell in cells]

    page.locator(".heat").first.click()
    assert shown() == pytest.approx(weights, rel=6e-4)
    box(page, "W₁").click()
    expect(page.locator(".title")).to_contain_text("W₁")
    assert shown() == pytest.approx(weights, rel=6e-4)


def test_escape_leaves_no_outline(show):
    page = show(player(formula))
    outline = box(page, "x").locator(".outline")
    box(page, "x").click()
    expect(page.locator(".wire.lit")).to_have_count(4)
    press(page, "Escape")
    expect(page.locator(".title")).to_have_text("What is given")
    expect(outline).to_have_css("stroke-width", "1.2px")


def test_predict_asks_for_the_slope_and_then_the_answer(show):
    page = show(steps(parse("g = 7x; f = g^2", x=6)).html())
    everything = page.locator(".player")
    press(page, "p", "ArrowRight")
    expect(everything).not_to_contain_text("42")
    page.click("text=Reveal")
    expect(page.locator(".answer")).to_have_text("42")
    press(page, *["ArrowRight"] * 5)  # the edge out of the result, where slope and answer agree
    expect(page.locator(".title")).to_contain_text("f → g")
    expect(everything).not_to_contain_text("84")
    press(page, "End")
    expect(page.locator(".slope .question").first).to_be_visible()
    for give_away in (
        lambda: None,
        box(page, "x").click,
        lambda: press(page, "Escape", "v", "v"),
        lambda: page.wait_for_url(re.compile("named&step=6")) or page.reload(),
    ):
        give_away()
        expect(everything).not_to_contain_text("588")
    press(page, "ArrowRight")
    expect(page.locator(".slope .question")).to_have_count(0)
    expect(everything).not_to_contain_text("588")
    press(page, "ArrowRight")
    expect(box(page, "x")).to_contain_text("∂ 588")


def test_changing_the_view_gives_no_answer_away(show):
    page = show(player(two_two_one), fragment="#view=layers&step=2&predict")
    expect(page.locator(".title")).to_have_text("Forward: u₁")
    page.click(".views >> text=neurons")
    expect(page.locator(".title")).to_contain_text("Forward: u₁,₁")
    assert "1.55" not in page.locator(".player").text_content()


def test_space_takes_a_step_after_predict_is_clicked(show):
    page = show(player(two_two_one))
    page.click(".predict")
    page.keyboard.press("Space")
    expect(page.locator(".count")).to_contain_text("2 /")
    expect(page.locator(".predict")).to_have_attribute("aria-pressed", "true")
    expect(page.locator(".question")).to_have_count(1)


def test_a_derivative_is_the_right_way_up(show):
    page = show(steps(parse("f = 7x", x=6)).html(), fragment="#step=4")
    top, bottom = (page.locator("mfrac mi", has_text=x).first.bounding_box() for x in "fx")
    assert top["y"] < bottom["y"]


def test_the_paths_of_a_matrix_are_in_sight(show):
    page = show(player(four_eight_three), fragment="#view=layers")
    box(page, "W₁").click()
    expect(page.locator(".path").first).to_be_in_viewport(ratio=1)
    page.select_option(".members select", label="W₁[2,3]")
    expect(page.locator(".title")).to_contain_text("9 paths from W₁[2,3]")


def test_forward_mode_calls_a_tangent_a_tangent(show):
    page = show(steps(parse("x^2 y", x=1, y=2), forward="x").html())
    expect(page.locator(".legend")).to_contain_text("∂ tangent")


def test_a_round_of_the_views_keeps_the_place(show):
    page = show(player(two_two_one))
    places = page.evaluate("""async () => {
        const places = [];
        for (let step = 0; step <= Number(document.querySelector(".slider").max); step++) {
            for (const _ of document.querySelectorAll(".views button")) {
                dispatchEvent(new KeyboardEvent("keydown", { key: "v" }));
                await new Promise((done) => setTimeout(done));
            }
            places.push(document.querySelector(".title").textContent);
            document.querySelector(".next").click();
        }
        return places;
    }""")
    assert places == [step.title for step in steps(two_two_one())]
    page.locator(".slider").fill("4")
    title = page.inner_text(".title")
    press(page, "v")
    assert (title, page.inner_text(".title")) == ("Forward: h₂", "Forward: h")


def test_the_address_keeps_the_place(show):
    page = show(player(two_two_one), fragment="#view=nonsense&step=-3")
    page.click("text=layers")
    press(page, *["ArrowRight"] * 4)
    page.wait_for_url(re.compile("#view=layers&step=5$"))
    page.reload()
    expect(page.locator(".count")).to_contain_text("5 /")
    page.evaluate("location.hash = 'view=neurons&step=7'")
    expect(page.locator(".count")).to_contain_text("7 /")
    page.go_back()
    expect(page.locator('.views [aria-pressed="true"]')).to_have_text("layers")


def test_play_stops_at_the_end_and_at_any_move(show):
    page = show(player(formula))
    page.clock.install()
    press(page, " ")
    page.clock.run_for(5_100)
    page.click(".back")
    page.clock.run_for(10_000)
    expect(page.locator(".count")).to_have_text("2 / 9")
    press(page, " ")  # on the Back button, which has the focus
    expect(page.locator(".count")).to_have_text("1 / 9")
    expect(page.locator(".play")).to_have_text("Play")
    page.click(".play")
    page.clock.run_for(60_000)
    expect(page.locator(".count")).to_have_text("9 / 9")
    expect(page.locator(".play")).to_have_text("Play")


def test_the_theme_follows_the_system_until_it_is_chosen(show):
    page = show(player(formula))
    outline = box(page, "x").locator(".outline")
    light = page.evaluate(
        "names => names.map((n) => getComputedStyle(document.body).getPropertyValue('--' + n))",
        list(PALETTE),
    )
    assert light == list(PALETTE.values())
    page.emulate_media(color_scheme="dark")
    expect(outline).to_have_css("fill", "rgb(26, 44, 61)")
    press(page, "d")
    expect(outline).to_have_css("fill", "rgb(227, 239, 250)")


def test_the_style_needs_no_recent_browser():
    style = files("autograd.render").joinpath("web/player.css").read_text("utf-8")
    assert not re.search(r"light-dark\([^)]|color-mix|@container|:has\(|&", style)


def test_players_in_one_notebook_do_not_interfere_and_labels_stay_text(show):
    labels = ["a<b", "w_{1}", r"\nu", "</script><img src=x>", "/* data */", "<!--"]
    awkward = steps(sum(Value(1.0, label) for label in labels), "named")
    page = show("<meta charset=utf-8>" + awkward._repr_html_() * 2)
    first, second = (page.locator("iframe").nth(i).content_frame for i in (0, 1))
    first.locator(".next").click()
    press(page, "ArrowRight")
    expect(first.locator(".count")).to_have_text("3 / 9")
    expect(second.locator(".count")).to_have_text("1 / 9")
    for label in labels:
        expect(second.locator(".stage")).to_contain_text(label)
        expect(second.locator(".lines")).to_contain_text(label)


def test_in_a_notebook_it_follows_the_theme_and_leaves_the_page_alone(show):
    output = steps(two_two_one())._repr_html_()
    cell = f'<div class="jp-Cell" tabindex="0">{output}</div><div style="height:3000px"></div>'
    page = show(f'<meta charset=utf-8><body data-jp-theme-light="false">{cell}', 600, 900)
    inside = page.locator("iframe").content_frame
    expect(page.locator("img")).to_have_count(0)
    expect(inside.locator(".player")).to_have_css("background-color", "rgb(20, 24, 29)")
    page.evaluate("document.addEventListener('keydown', (e) => window.heard = e.keyCode)")
    inside.locator(".next").click()
    page.evaluate("scrollTo(0, 2000)")
    press(page, *["ArrowRight"] * 12)
    expect(inside.locator(".count")).to_contain_text("14 /")
    assert page.evaluate("scrollY") == 2000
    press(page, "Shift+Enter")
    assert page.evaluate("heard") == 13


def test_without_its_frame_a_notebook_shows_a_still_picture(show):
    output = steps(two_two_one())._repr_html_()
    page = show("<meta charset=utf-8>" + re.sub(r"(?s)<iframe.*</iframe>", "", output))
    assert page.locator("img").evaluate("img => img.naturalWidth") > 900


def test_a_host_mounts_the_modules_and_feeds_new_data(browser):
    def data(x, view=None):
        return json.loads(json.dumps(player_data(steps(parse("g = 7x; f = g^2", x=x)), view)))

    def serve(route):
        name = route.request.url.rpartition("/")[2]
        if name:
            return route.fulfill(path=files("autograd.render") / "web" / name)
        host = '<link rel=stylesheet href=player.css><input><div style="height:600px"></div>'
        return route.fulfill(content_type="text/html; charset=utf-8", body=host)

    home = "https://player.test/"  # never looked up: every request is answered here
    with watched(browser, home) as context:
        context.route(f"{home}**", serve)
        page = context.new_page()
        page.expose_function("load", lambda view: data(2, view))
        page.goto(home)
        page.evaluate(
            """async (data) => {
                const { mount } = await import("./player.js");
                const onplace = (place) => (window.told = place);
                const host = document.querySelector("div");
                window.player = mount(host, { load, onplace, keys: window });
                player.show(data);
            }""",
            data(6),
        )
        press(page, "End")
        expect(box(page, "x")).to_contain_text("∂ 588")
        page.evaluate("(data) => player.show(data)", data(2))
        expect(box(page, "x")).to_contain_text("∂ 196")
        page.locator("input").first.press("Home")
        assert page.evaluate("told") == {
            "view": "named",
            "step": 5,
            "predict": False,
            "hidden": 0,
            "paths": "",
        }
        assert page.evaluate("player.place") == page.evaluate("told")
        box(page, "x").click()
        expect(page.locator(".path")).to_have_text(re.compile("7·28=196"))
