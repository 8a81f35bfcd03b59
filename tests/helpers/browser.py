"""Fixtures for tests in real Chromium. A test file imports those that it uses."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

SIZES = {
    "projector": (1920, 1080),
    "old projector": (1024, 768),
    "phone": (390, 844),
    "phone sideways": (844, 390),
}


def require(*programs):
    """The path of the first of these programs. Outside CI, the test is skipped without one."""
    path = next(filter(None, map(shutil.which, programs)), None)
    if path is None and not os.environ.get("CI"):
        pytest.skip(f"no {programs[0]} on the PATH")
    assert path, f"CI must install {programs[0]}"
    return path


# Playwright runs an event loop of its own, which must be gone before a notebook's test starts one.
@pytest.fixture(scope="module")
def browser():
    path = require("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@contextmanager
def watched(browser, home, **options):
    """A browser context that blocks any address outside `home`, and fails on that or any error."""
    trouble, context = [], browser.new_context(**options)

    def block(route):
        trouble.append(route.request.url)
        route.abort()

    context.route(lambda url: not url.startswith(home), block)
    context.on("weberror", lambda error: trouble.append(error.error))
    context.on("console", lambda said: said.type == "error" and trouble.append(said.text))
    try:
        yield context
    finally:
        context.close()
    assert trouble == []


@pytest.fixture
def show(browser, tmp_path):
    """`show(html, width, height)` opens a page from a file, with no network."""
    file = tmp_path / "page.html"
    with watched(browser, file.as_uri(), reduced_motion="reduce") as context:

        def open_page(html, width=1280, height=720, fragment=""):
            file.write_text(html, "utf-8")
            page = context.new_page()
            page.set_viewport_size({"width": width, "height": height})
            page.goto(file.as_uri() + fragment)
            page.wait_for_function("!document.getElementById('data')")  # a player replaces it
            return page

        yield open_page
