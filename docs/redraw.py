"""Redraw every picture in the manual and the notebooks: python docs/redraw.py [manual]

With `manual`, the notebooks are left alone. It needs the `test` extra, and Chromium on the PATH.
"""

import shutil
import sys
from io import BytesIO
from pathlib import Path
from time import perf_counter

import nbformat
from IPython import get_ipython
from IPython.display import Image as ShownImage
from IPython.display import display
from lab_picture import draw_lab
from nbclient import NotebookClient
from PIL import Image
from playwright.sync_api import sync_playwright

from autograd import Picture, Steps, draw, parse, steps
from autograd.render.figure import Plot
from nn import reference_network

DOCS = Path(__file__).resolve().parent
PICTURES = DOCS / "pictures"
BOARD = "u₁ = W₁x + b₁; h = σ₁(u₁); u₂ = w₂ᵀh + b₂; ŷ = σ₂(u₂); ℓ = (y − ŷ)²"


def compact(png):
    out = BytesIO()
    image = Image.open(BytesIO(png)).convert("RGB")
    image.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1, dither=Image.Dither.NONE).save(
        out, "PNG", optimize=True
    )
    return out.getvalue()


def manual():
    model, loss = reference_network()
    several = parse("g = (5-3x)^2; h = (2+3x)^3; f = exp(2g + 0.5h)", x=0)
    chain = parse("(5-3x)^2", x=1)
    views = {"operations": chain, "named": several, "neurons": loss, "layers": loss}
    draw(BOARD).save(PICTURES / "letters.svg")
    for root in (chain, several, loss):
        root.backward()
    for view, root in views.items():
        draw(root, view).save(PICTURES / f"{view}.svg")
    model.diagram().save(PICTURES / "wires.svg")

    walk = steps(loss, "neurons", lr=0.5)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.set_content(walk.html())
        about_a_weight = (
            i for i, step in enumerate(walk) if step.box and step.box.name == "W1[1,2]"
        )
        for _ in range(next(about_a_weight)):
            page.keyboard.press("ArrowRight")
        (PICTURES / "player.png").write_bytes(page.screenshot(animations="disabled"))
        draw_lab(browser, PICTURES / "lab.png")


def show_stills():
    """Run in a notebook's kernel. A code host runs no player, and Jupyter distrusts stored SVG."""

    def still(picture, scale=0.55):
        png = picture.render("png")
        width = min(round(scale * Image.open(BytesIO(png)).width), 860)
        display(ShownImage(compact(png), width=width))

    def frame(walk):
        print(f"One of {len(walk)} steps. Run this cell for the player.")
        still(walk.still())

    formatter = get_ipython().display_formatter.ipython_display_formatter
    formatter.for_type(Picture, still)
    formatter.for_type(Plot, lambda plot: still(plot, 0.6))
    formatter.for_type(Steps, frame)


def refresh(path):
    notebook, start = nbformat.read(path, 4), perf_counter()
    metadata = notebook.metadata.copy()
    notebook.cells.insert(0, nbformat.v4.new_code_cell("import redraw; redraw.show_stills()"))
    options = {"record_timing": False, "coalesce_streams": True}
    NotebookClient(notebook, resources={"metadata": {"path": DOCS}}, **options).execute()
    del notebook.cells[0]
    notebook.metadata = metadata
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        # Progress bars go to standard error, and come or not with the machine's speed.
        cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
        for counted in (part for part in (cell, *cell.outputs) if "execution_count" in part):
            counted.execution_count -= 1
    nbformat.write(notebook, path)
    print(f"{path.name}: {perf_counter() - start:.1f} s, {path.stat().st_size // 1000} KB")


if __name__ == "__main__":
    manual()
    if sys.argv[1:] != ["manual"]:
        for path in sorted(DOCS.parent.glob("notebooks/*.ipynb")):
            refresh(path)
