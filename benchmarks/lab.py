"""The lab in Chromium, both ways: starting, redrawing after an edit, and training.

python benchmarks/lab.py [SITE], where SITE is a folder that `retrograd lab -o` has written.
"""

import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from playwright.sync_api import sync_playwright

from nn.app.lab.static_site import write_site

RUNS = 3  # each in a new browser, with an empty cache
IDLE = "main:not([hidden])[aria-busy=false]"

# From the input event to the frame after the one that shows its result.
EDIT = """async ([selector, value]) => {
  const main = document.querySelector("main:not([hidden])"), input = main.querySelector(selector);
  const start = performance.now();
  input.value = value;
  input.dispatchEvent(new Event("input", {bubbles: true}));
  await new Promise((done) => new MutationObserver(() => main.ariaBusy === "false" && done())
    .observe(main, {attributeFilter: ["aria-busy"]}));
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  if (main.matches(".mistaken")) throw new Error(main.querySelector(".problem").textContent);
  return performance.now() - start;
}"""

# Epochs and redrawn boundaries a second, over the first seconds after Train is pressed.
TRAIN = """async (seconds) => {
  const epoch = document.querySelector("[data-shows=epoch]");
  const train = document.querySelector(".train");
  let frames = 0;
  new MutationObserver(() => frames++).observe(epoch, {childList: true});
  const start = performance.now();
  train.click();
  await new Promise((done) => setTimeout(done, 1000 * seconds));
  const taken = (performance.now() - start) / 1000;
  train.click();
  return [Number(epoch.textContent.replace(",", "")) / taken, frames / taken];
}"""

BOARD = "u1 = W1 x + b1; h = σ1(u1); u2 = w2ᵀh + b2; ŷ = σ2(u2); ℓ = (y − ŷ)²"
FORMULAS = [
    "g = (5 - 3x)^2; f = exp(g/10)",
    "ln(a) + a b - sin(b)",
    "u = x y; v = max(z, 2); f = 2(u + v)",
    "x/(1 + x^2)",
    "u = w x + b; h = tanh(u); p = σ(v h + c); L = -ln(p)",
    "sqrt(x^2 + y^2)",
    "e^(-x^2/2) cos(3x)",
]


@contextmanager
def started(*command):
    """A server's address, which it prints as it starts."""
    with subprocess.Popen(
        [sys.executable, "-u", *command], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as server:
        try:
            yield re.search(r"http://[\d.:]+/", server.stdout.readline().decode())[0]
        finally:
            server.terminate()


def measure(playwright, command):
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1920, "height": 1080})
    with started(*command) as url:
        start, found = perf_counter(), {}
        replies = []
        page.on("response", lambda reply: reply.url.startswith(url) and replies.append(reply))
        page.goto(url)
        page.wait_for_selector(".player .shape")
        found["First picture, to step through (s)"] = perf_counter() - start
        page.wait_for_selector(IDLE)
        found["Python has answered (s)"] = perf_counter() - start

        sizes = (int(reply.headers.get("content-length", 0)) for reply in replies)
        found["Fetched by then (MB)"] = sum(sizes) / 1e6

        def edits(selector, values):
            return median(page.evaluate(EDIT, [selector, str(value)]) for value in values)

        found["A slider moved (ms)"] = edits(".letter [type=range]", range(-4, 5))
        found["A new formula (ms)"] = edits("[name=f]", FORMULAS)
        found["The 2-2-1 formula, edited (ms)"] = edits(
            "[name=f]", [f"{BOARD}/{k}" for k in range(2, 9)]
        )
        found["One of its weights, edited (ms)"] = edits("[name='at.W1[1,2]']", range(2, 9))
        page.click("nav >> text=Check")
        page.wait_for_selector(IDLE)
        claims = [f"{k}(5 - 3x)" for k in range(-6, 1)]
        found["A claim checked (ms)"] = edits("[name='claim.x']", claims)
        page.click("nav >> text=Network")
        page.wait_for_selector(IDLE)
        epochs, frames = page.evaluate(TRAIN, 4)
        found["2-4-2-1, 250 points, batches of 10 (epochs/s)"] = epochs
        found["Meanwhile, boundaries drawn (a second)"] = frames
        page.click(".explain")
        page.wait_for_selector(IDLE)
        rates = [k / 100 for k in range(1, 6)]
        found["A point's steps, after an edit (ms)"] = edits("[name=rate]", rates)

        page = browser.new_page()
        slow = {"offline": False, "latency": 400, "downloadThroughput": 50_000}
        session = page.context.new_cdp_session(page)
        session.send("Network.enable")
        session.send("Network.emulateNetworkConditions", slow | {"uploadThroughput": 50_000})
        start = perf_counter()
        page.goto(url, wait_until="commit")
        page.wait_for_function("() => document.getElementById('bar')?.value > 0")
        found["Progress shows, at 400 kbit/s and 400 ms (s)"] = perf_counter() - start
    browser.close()
    return found


def main():
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        site = sys.argv[1] if len(sys.argv) > 1 else folder
        if site == folder:
            print(f"The site is {write_site(site) / 1e6:.1f} MB.\n")
        ways = [
            ["-c", "from nn.app.cli import main; main()", "lab", "--no-browser", "--port", "0"],
            ["-m", "http.server", "0", "--bind", "127.0.0.1", "--directory", site],
        ]
        runs = [[measure(playwright, way) for _ in range(RUNS)] for way in ways]
    print(f"| Median of {RUNS} | `retrograd lab` | Static site |\n|---|--:|--:|")
    for name in runs[0][0]:
        medians = [median(run[name] for run in way) for way in runs]
        cells = [f"{x:.1f}" if x < 10 else f"{x:.0f}" for x in medians]
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
