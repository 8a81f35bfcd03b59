from pathlib import Path
from typing import Annotated

from typer import Option

import autograd
from nn.app.cli.graph_options import Digits, Parameters, refuse
from nn.app.cli.graph_subject import Subject, on_a_subject


@on_a_subject
def steps(
    subject: Subject,
    out: Annotated[
        Path | None,
        Option(
            "--out",
            "-o",
            help="The player (.html), slides (.pdf, .tex), frames (.svg, .png) or .txt.",
        ),
    ] = None,
    view: Annotated[str | None, Option(help="operations, named, neurons or layers.")] = None,
    by: Annotated[str | None, Option(help="What one step covers: edge, neuron or layer.")] = None,
    forward: Annotated[
        str | None, Option(metavar="x", help="Use forward mode, along this quantity.")
    ] = None,
    parameters: Parameters = None,
    lr: Annotated[
        float | None, Option(help="The learning rate of the update. By default 0.5.")
    ] = None,
    digits: Digits = None,
) -> None:
    """Step through the forward and backward passes, one edge at a time."""
    if forward is not None:
        reason = "is for an update, which forward mode does not make. Leave it out."
        refuse(reason, lr=lr, parameters=parameters)
    if subject.is_formula and not parameters:
        refuse("has nothing to update. Name the weights, as in --parameters w,b.", lr=lr)
    f = subject.result(parameters)
    rate = 0.5 if lr is None else lr
    walkthrough = autograd.steps(f, view, lr=rate, forward=forward, by=by, digits=digits or 4)
    if out is None:
        walkthrough.play()
    else:
        first, *rest = walkthrough.save(out)
        print("Wrote", f"{first} to {rest[-1]}" if rest else first)
