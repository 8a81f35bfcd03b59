from pathlib import Path
from typing import Annotated

from typer import Option

import autograd
from nn.app.cli.graph_options import Digits, Parameters, refuse
from nn.app.cli.graph_subject import Subject, on_a_subject


@on_a_subject
def draw(
    subject: Subject,
    out: Annotated[
        Path, Option("--out", "-o", help="An .svg, .png, .pdf, .tex or .dot file.")
    ] = Path("graph.svg"),
    view: Annotated[
        str | None,
        Option(help="operations, named, neurons, layers, or wires for a network's diagram."),
    ] = None,
    parameters: Parameters = None,
    digits: Digits = None,
) -> None:
    """Draw a graph with its values and gradients."""
    if view == "wires" and not subject.is_formula:
        reason = "has no effect on the wires view, which shows only the weights. Leave it out."
        refuse(reason, at=subject.at, data=subject.data, loss=subject.loss, parameters=parameters)
        picture = subject.model().diagram(digits or 3)
    else:
        f = subject.result(parameters)
        f.backward()
        picture = autograd.draw(f, view, digits=digits or 4)
    print("Wrote", picture.save(out))
