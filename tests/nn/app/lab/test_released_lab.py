"""Links and stored practice, as the lab of release 0.2 wrote them, open whole."""

import json

import pytest
from browser import browser, watched  # noqa: F401
from lab_ways import served
from places import FIXTURES
from playwright.sync_api import expect

RELEASED = json.loads((FIXTURES / "release-0.2/lab.json").read_bytes())
PATIENCE = 60_000  # ms, for a busy machine


@pytest.fixture(scope="module")
def visit(browser):  # noqa: F811
    """`visit(link)` gives the page on show, in a browser that holds the release's storage."""
    items = [{"name": name, "value": value} for name, value in RELEASED["storage"].items()]
    with served() as home:
        origin = {"origin": home.rstrip("/"), "localStorage": items}
        with watched(browser, home, storage_state={"origins": [origin]}) as context:

            def open_link(link):
                page = context.new_page()
                page.goto(home + link)
                page.wait_for_selector("main:not([hidden])[aria-busy=false]", timeout=PATIENCE)
                return page.locator("main:not([hidden])")

            yield open_link


@pytest.mark.parametrize("saved", RELEASED["links"], ids=lambda saved: saved["link"][1:22])
def test_a_link_shows_what_it_showed(visit, saved):
    main = visit(saved["link"])
    for name, value in saved["fields"].items():
        expect(main.locator(f"[name='{name}']")).to_have_value(value)
    for selector, text in saved["text"].items():
        expect(main.locator(selector).first).to_have_text(text)
    for i, answer in enumerate(saved.get("answers", ())):
        expect(main.locator(".blank input").nth(i)).to_have_value(answer)
        expect(main.locator(".blank").nth(i)).to_have_attribute("data-status", "correct")
    main.page.close()
