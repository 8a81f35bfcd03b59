"""The commands to start with: demo and lab."""

import os
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Option

from autograd import Value, draw, steps, topological_order
from autograd.graph import rerun
from autograd.support.catalogue import ENGLISH, catalogue_for
from autograd.support.language import VARIABLE
from autograd.support.notation import pretty, short
from autograd.support.text_table import Table
from nn import learn
from nn.app.cli.graph_options import Language
from nn.reference import reference_network

STEP = 1e-5


def demo(
    out: Annotated[Path, Option(help="The folder to write into.")] = Path("retrograd-demo"),
) -> None:
    """Take a 2-2-1 network through forward and backward, draw it, then train on Iris."""
    _, loss = reference_network()
    loss.backward()
    print(_gradients(loss), end="\n\n")
    print("Wrote", draw(loss, view="layers").save(out / "network.svg"))
    print("Wrote", *steps(loss, lr=0.5).save(out / "steps.html"), end="\n\n")
    result = learn("iris", hidden=8)
    print(result, end="\n\n")
    for name, (error,) in result.errors.items():
        print(f"Iris {name} accuracy: {1 - error:.1%}")
    print("Wrote", result.save_report(out / "report.html"))
    print("\nNext, change the numbers yourself in your browser: retrograd lab")


def _gradients(loss: Value) -> Table:
    """Each quantity's gradient, beside what nudging that quantity does to the loss."""
    quantities = [node for node in topological_order(loss) if node.label and node.role != "target"]
    quantities.sort(key=lambda node: node.role != "input")
    rows, gaps = [], []
    for node in quantities:
        up, down = (rerun(loss, {node: node.data + h})[loss].data for h in (STEP, -STEP))
        slope = (up - down) / (2 * STEP)
        gaps.append(abs(slope - node.grad))
        rows.append([pretty(node.label), *(short(x, 8) for x in (node.data, node.grad, slope))])
    return Table(
        ["quantity", "value", "gradient of ℓ", "finite difference"],
        rows,
        above="x → u1 → h → u2 → ŷ → ℓ, with sigmoids, ℓ = (y − ŷ)² and y = 1\n",
        below=f"\nBackpropagation and finite differences differ by at most {short(max(gaps), 1)}.",
    )


USUAL_PORT = 8750  # a browser keeps a student's progress by port, so it should seldom change


def lab(
    port: Annotated[
        int | None, Option(min=0, max=65535, help=f"By default {USUAL_PORT}, or else a free one.")
    ] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
    out: Annotated[
        Path | None,
        Option("--out", "-o", help="Write a site for any web host into this folder. Needs npm."),
    ] = None,
    lang: Language = None,
) -> None:
    """Open the lab in a browser: change a number, and watch backpropagation follow."""
    lang = lang or os.environ.get(VARIABLE)  # with neither, each visitor's browser chooses
    catalogue_for(lang or ENGLISH)  # so that a mistake in it is found before anything else
    if out is None:
        _serve(port, no_browser, lang)
    elif port is not None or no_browser:
        raise ValueError("-o writes a site and serves nothing. Leave out --port and --no-browser.")
    else:
        from nn.app.lab.static_site import write_site

        print("Fetching Python and Graphviz for the browser, and compiling.", flush=True)
        size = write_site(out, lang)
        print(f"Wrote {out} ({size / 1e6:.1f} MB). Copy it to any web host, or try it:")
        print(f'python -m http.server --bind 127.0.0.1 --directory "{out}"')


def _serve(port: int | None, no_browser: bool, lang: str | None) -> None:
    from nn.app.lab.server import LabServer

    try:
        server = LabServer(USUAL_PORT if port is None else port, lang)
    except OSError as error:
        if port is not None:
            raise ValueError(
                f"Cannot listen on port {port}: {error.strerror}. Choose another --port."
            ) from None
        server = LabServer(0, lang)
    with server, suppress(KeyboardInterrupt):
        print(f"The lab is at {server.url}\nPress Ctrl-C to stop it.", flush=True)
        if not no_browser:
            webbrowser.open(server.url)
        server.serve_forever()
