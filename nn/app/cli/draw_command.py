from pathlib import Path
from typing import Annotated

from typer import Option

import autograd
from nn.app.cli import graph_options as s


def draw(
    formula: s.Formula = None,
    at: s.At = None,
    network: s.Network = None,
    view: Annotated[
        str | None,
        Option(help="operations, named, neurons, layers, or wires for a network's diagram."),
    ] = None,
    out: Annotated[Path, Option("--out", "-o", help="An .svg, .png, .pdf or .dot file.")] = Path(
        "graph.svg"
    ),
    activation: s.Activation = "sigmoid",
    output: s.Output = "sigmoid",
    seed: s.Seed = None,
    data: s.Data = None,
    row: s.Row = 1,
) -> None:
    """Draw a graph with its values and gradients."""
    f, model = s.subject(formula, at, network, activation, output, seed, data, row)
    f.backward()
    picture = model.diagram() if model and view == "wires" else autograd.draw(f, view)
    print("Wrote", picture.save(out))
