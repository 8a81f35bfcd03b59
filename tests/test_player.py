"""The player, driven in real Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from autograd import Value, parse, steps
from nn.support.reference import reference_network

SEVERAL_PATHS = "g = (5-3x)^2; h = (2+3x)^3; f = exp(2g + 0.5h)"


@pytest.fixture(scope="module")
def browser():
    path = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    if path is None and not os.environ.get("CI"):
        pytest.skip("no Chromium or Chrome on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def show(browser, tmp_path):
    """Open a page, and fail the test on any error or any request but the page itself."""
    trouble, context = [], browser.new_context()

    def open_page(html, width=1280, height=720):
        file = tmp_path / "page.html"
        file.write_text(html, "utf-8")
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": height})
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(error))
        page.on(
            "request", lambda request: request.url == file.as_uri() or trouble.append(request.url)
        )
        page.goto(file.as_uri())
        return page

    yield open_page
    context.close()
    assert trouble == []


def test_keys_clicks_and_the_three_states(show):
    page = show(steps(parse(SEVERAL_PATHS, x=1)).html())
    x = page.locator("#box0")
    page.click("#next")
    expect(page.locator("#title")).to_have_text("Forward: g")
    expect(x).to_contain_text("∂ ?")
    page.keyboard.press("End")
    expect(x).to_contain_class("final")
    expect(x).to_contain_text("3.67e32")
    assert page.locator("#lines mfrac").count() > 3
    page.click("#back")
    expect(x).to_contain_class("partial")
    page.locator("#slider").fill("4")
    expect(page.locator("#count")).to_have_text("5 / 9")

    x.click()
    expect(page.locator(".edge.lit")).to_have_count(4)
    expect(page.locator("#lines")).to_contain_text("x → g → f")
    page.click("text=operations")
    expect(page.locator(".node")).to_have_count(11)


def test_predict_then_reveal_and_play(show):
    page = show(steps(parse("f = 7x", x=6)).html())
    page.clock.install()
    page.keyboard.press("p")
    page.keyboard.press("ArrowRight")
    assert "42" not in page.inner_text("body")
    page.click("text=Reveal")
    expect(page.locator("#lines")).to_contain_text("42")
    page.click("#play")
    page.clock.run_for(30_000)
    expect(page.locator("#count")).to_have_text("4 / 4")
    expect(page.locator("#play")).to_have_text("Play")


@pytest.mark.parametrize("size", [(390, 800), (1920, 1080)])
def test_the_layout_never_moves(show, size):
    page = show(steps(reference_network()[1]).html(), *size)
    places = page.evaluate("""() => {
        const seen = new Set();
        for (let i = 0; i < 40; i++) {
            seen.add(JSON.stringify(["#box3 > *", "#panel", "#next"].map(
                (part) => document.querySelector(part).getBoundingClientRect())));
            document.getElementById("next").click();
        }
        return seen.size;
    }""")
    assert places == 1
    assert page.evaluate("document.documentElement.scrollWidth") <= size[0]


def test_dark_mode(show):
    page = show(steps(Value(1.0) * 2).html())
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 24, 29)")


def test_players_in_one_notebook_do_not_interfere_and_labels_stay_text(show):
    labels = ["a<b", "w_{1}", r"\nu", "</script><img src=x>", "/* data */"]
    awkward = steps(sum(Value(1.0, label) for label in labels), "named")
    page = show("<meta charset=utf-8>" + awkward._repr_html_() * 2)
    first, second = (page.locator("iframe").nth(i).content_frame for i in (0, 1))
    first.locator("#next").click()
    page.keyboard.press("ArrowRight")
    expect(first.locator("#count")).to_have_text("3 / 8")
    expect(second.locator("#count")).to_have_text("1 / 8")
    for label in labels:
        expect(second.locator("#stage")).to_contain_text(label)
        expect(second.locator("#lines")).to_contain_text(label)
