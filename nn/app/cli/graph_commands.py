"""The commands on one graph: draw, steps, paths, derive and check."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import autograd
from autograd.check.formula_check import FormulaCheck
from autograd.explain.paths import MOST_LISTED, MOST_RANKED
from autograd.explain.views import quantities
from autograd.formula.algebra.derivative import derivation
from autograd.render.documents import document
from autograd.support.language import tr
from autograd.support.writing import write_whole
from nn.app.cli.graph_options import (
    At,
    Digits,
    Parameters,
    ShapeOption,
    advise_on_shapes,
    from_formula,
    point,
    real,
    refuse,
    shapes_in,
    wrote,
)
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
        if not subject.is_in_letters:
            f.backward()
        picture = autograd.draw(f, view, digits=digits or 4)
    wrote(picture.save(out))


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
    lr: Annotated[float | None, real("The learning rate of the update. By default 0.5.")] = None,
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
        if rest:
            print(tr("Wrote {first} to {last}", first=first, last=rest[-1]))
        else:
            wrote(first)


MOST_INPUTS = 10


@on_a_subject
def paths(
    subject: Subject,
    out: Annotated[Path | None, Option("--out", "-o", help="A .txt or .html file.")] = None,
    start: Annotated[
        list[str] | None,
        Option("--from", help="The quantity or vector to start at. By default, each input."),
    ] = None,
    most: Annotated[
        int, Option(min=1, max=MOST_RANKED, help="How many paths to list from each, largest first.")
    ] = MOST_LISTED,
    view: Annotated[
        str | None, Option(help="operations or named. By default named, if the graph has names.")
    ] = None,
    digits: Digits = None,
) -> None:
    """List every path from an input to the result, with the products and their sum."""
    if out and out.suffix.lower() not in (".txt", ".html"):
        raise ValueError(f"Cannot save paths as {out.name}. End the name in .txt or .html.")
    if subject.is_in_letters:
        raise ValueError("Paths need numbers. Give the point, as in --at x=1.")
    f = subject.result()
    nodes = autograd.topological_order(f)
    inputs = [node for node in nodes if node.role == "input"]
    view = view or ("named" if any(n.label and n.parents for n in nodes[:-1]) else "operations")
    starts = [x for name in start or () for x in quantities(f, name)] or inputs[:MOST_INPUTS]
    tables = [autograd.paths(x, f, view, digits=digits or 4).table(most) for x in starts]
    remarks = []
    if not start and len(inputs) > MOST_INPUTS:
        remarks.append(
            tr("These are the first {n} inputs. Choose another with --from.", n=MOST_INPUTS)
        )
    text = "\n\n".join([*map(repr, tables), *remarks])
    if out is None:
        print(text)
    elif out.suffix.lower() == ".txt":
        wrote(write_whole(out, f"{text}\n"))
    else:
        wrote(write_whole(out, document("paths.html", tables=tables, remarks=remarks)))


def derive(
    formula: Annotated[str, Argument(help="A formula, such as '(5 - 3x)^2'.", show_default=False)],
    by: Annotated[
        list[str] | None,
        Option(metavar="x", help="What to differentiate by. By default, each letter in turn."),
    ] = None,
    shape: ShapeOption = None,
    latex: Annotated[bool, Option("--latex", help="Print LaTeX in place of text.")] = False,
) -> None:
    """Print a formula's derivative, as a formula. It needs no point."""
    for line in derivation(formula, by or [], shapes_in(shape)):
        print(line.latex if latex else line.text)
        for remark in line.remarks:
            print(f"% {remark}" if latex else f"  {remark}")


# 2 is for bad input.
EXIT_STATUS = {"correct": 0, "wrong": 1, "kink": 3, "inconclusive": 4, "only here": 5}


def check(
    formula: Annotated[str, Argument(help="A formula, such as '(5-3x)^2'.")],
    at: At = None,
    shape: ShapeOption = None,
    claim: Annotated[
        list[str] | None,
        Option(help="Your derivative, as a formula. Give one per input, in the order of --at."),
    ] = None,
    plot: Annotated[
        Path | None, Option(help="Plot the error against the step into this file.")
    ] = None,
) -> None:
    """Check a derivative against centred differences. With no point, one is chosen.

    The exit status is 0 for correct, 1 for wrong, 3 for a kink, 4 for inconclusive, and 5 for a
    formula that holds only here.
    """
    values = point(at)
    if values:
        refuse("is for a formula with no point. Leave it out.", shape=shape)
        from_formula(formula, values)  # whose errors speak of --at
    else:
        advise_on_shapes(formula, shape)
    result = FormulaCheck(formula, values, claim, shapes_in(shape))
    print(result)
    if plot:
        wrote(result.report.plot().save(plot))
    raise Exit(EXIT_STATUS[result.report.verdict])
