from pathlib import Path
from typing import Annotated

from typer import Option

import autograd
from autograd.explain.paths import MOST_LISTED, MOST_RANKED
from autograd.explain.views import quantities
from autograd.render.documents import document
from autograd.support.language import tr
from autograd.support.writing import write_whole
from nn.app.cli.graph_options import Digits
from nn.app.cli.graph_subject import Subject, on_a_subject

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
        print("Wrote", write_whole(out, f"{text}\n"))
    else:
        print("Wrote", write_whole(out, document("paths.html", tables=tables, remarks=remarks)))
