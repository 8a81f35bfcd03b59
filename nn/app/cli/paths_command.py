from pathlib import Path
from typing import Annotated

from typer import Option

import autograd
from autograd.support.writing import write_whole
from nn.app.cli import graph_options as s

MOST_INPUTS = 10


def paths(
    formula: s.Formula = None,
    at: s.At = None,
    network: s.Network = None,
    start: Annotated[
        list[str] | None, Option("--from", help="The quantity to start at. By default, each input.")
    ] = None,
    view: Annotated[
        str | None, Option(help="operations or named. By default named, if the graph has names.")
    ] = None,
    out: Annotated[Path | None, Option("--out", "-o", help="A .txt or .html file.")] = None,
    activation: s.Activation = "sigmoid",
    output: s.Output = "sigmoid",
    seed: s.Seed = None,
    data: s.Data = None,
    row: s.Row = 1,
) -> None:
    """List every path from an input to the result, with the products and their sum."""
    f, _ = s.subject(formula, at, network, activation, output, seed, data, row)
    nodes = autograd.topological_order(f)
    inputs = [node for node in nodes if node.role == "input"]
    view = view or ("named" if any(n.label and n.parents for n in nodes[:-1]) else "operations")
    found = [autograd.paths(x, f, view) for x in start or inputs[:MOST_INPUTS]]
    text = "\n\n".join(map(repr, found))
    if not start and len(inputs) > MOST_INPUTS:
        text += f"\n\nThese are the first {MOST_INPUTS} inputs. Choose another with --from."
    if out is None:
        print(text)
    elif out.suffix.lower() in (".txt", ".html"):
        page = "<!doctype html><meta charset=utf-8>" + "".join(p._repr_html_() for p in found)
        print("Wrote", write_whole(out, page if out.suffix.lower() == ".html" else text + "\n"))
    else:
        raise ValueError(f"Cannot save paths as {out.name}. End the name in .txt or .html.")
