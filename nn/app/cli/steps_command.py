from pathlib import Path
from typing import Annotated

from typer import Option

import autograd
from nn import SGD
from nn.app.cli import graph_options as s


def steps(
    formula: s.Formula = None,
    at: s.At = None,
    network: s.Network = None,
    view: s.ViewName = None,
    lr: Annotated[float, Option(help="For a network: the learning rate of the update.")] = 0.5,
    out: Annotated[
        Path | None,
        Option(
            "--out", "-o", help="The player (.html), slides (.pdf), frames (.svg, .png) or .txt."
        ),
    ] = None,
    activation: s.Activation = "sigmoid",
    output: s.Output = "sigmoid",
    seed: s.Seed = None,
    data: s.Data = None,
    row: s.Row = 1,
) -> None:
    """Step through the forward and backward passes, one edge at a time."""
    f, model = s.subject(formula, at, network, activation, output, seed, data, row)
    walkthrough = autograd.steps(f, view, optimizer=SGD(model.parameters(), lr) if model else None)
    if out is None:
        walkthrough.play()
    else:
        first, *rest = walkthrough.save(out)
        print("Wrote", f"{first} to {rest[-1]}" if rest else first)
