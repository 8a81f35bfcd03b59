"""The README's picture of the lab. `redraw.py` calls this, or run: python docs/lab_picture.py"""

import json
import shutil
from pathlib import Path
from threading import Thread
from urllib.parse import urlencode

from playwright.sync_api import sync_playwright

from nn.app.lab.calls import answer
from nn.app.lab.catalogue import STORIES
from nn.app.lab.server import LabServer

EPOCHS, STEP = 40, 18


def draw_lab(browser, path):
    """The 2-2-1 network, trained on XOR, halfway through one point's backward pass."""
    fields = next(story["fields"] for story in STORIES if story["fields"]["story"] == "chain")
    fields = fields | {"batch": "10", "rate": "2", "step": str(STEP)}
    for _ in range(EPOCHS):
        request = {"call": "network.train", "fields": fields | {"more": "25"}}
        seen = json.loads(answer(json.dumps(request)))["reply"]
        fields = {name: x for name, x in (fields | seen["state"]).items() if x is not None}
    with LabServer(0) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        page = browser.new_page(viewport={"width": 1280, "height": 760}, device_scale_factor=1.5)
        page.goto(f"{server.url}#network?{urlencode(fields)}")
        page.wait_for_selector("main.stepping[aria-busy=false]")
        page.screenshot(path=path, animations="disabled")
        page.close()
        server.shutdown()


if __name__ == "__main__":
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        draw_lab(chromium, Path(__file__).parent / "pictures" / "lab.png")
