"""`draw` beside micrograd's way of drawing: python benchmarks/pictures.py

micrograd's package has no drawing code. Its notebook draws a record for every number and an oval
for every operation, which is what `every_node` does. Both sides use the same Graphviz library, so
micrograd is spared the `dot` process that it would normally start.
"""

import math
import re
from functools import partial

import graphviz
import micrograd.engine
import micrograd.nn
from timing import duration, header, race, row

from autograd import Picture, draw, parse, steps
from nn import MLP, squared_error


def every_node(root, lay_out=True):
    graph, nodes, seen = graphviz.Digraph(graph_attr={"rankdir": "LR"}), [root], {root}
    for node in nodes:
        name = str(id(node))
        graph.node(name, f"{{ data {node.data:.4f} | grad {node.grad:.4f} }}", shape="record")
        if node._prev:
            graph.node(f"op{name}", node._op)
            graph.edge(f"op{name}", name)
        for parent in node._prev:
            graph.edge(str(id(parent)), f"op{name}")
            if parent not in seen:
                seen.add(parent)
                nodes.append(parent)
    return Picture(graph).render("svg") if lay_out else None


def points_on_a_slide(svg):
    width, height = map(float, re.search(rb'width="(\d+)pt" height="(\d+)pt"', svg).groups())
    return f"{14 * min(960 / width, 540 / height):.1f} pt"


def several_paths():
    x = micrograd.engine.Value(1.0)
    u = 2 * (5 - 3 * x) ** 2 + 0.5 * (2 + 3 * x) ** 3
    theirs = micrograd.engine.Value(math.exp(u.data), (u,), "exp")
    return parse("g = (5-3x)^2; h = (2+3x)^3; f = exp(2g + 0.5h)", x=1), theirs


def network(nin, *nouts):
    x, y = [0.1] * nin, [1.0] * nouts[-1]
    outputs = micrograd.nn.MLP(nin, list(nouts))([micrograd.engine.Value(v) for v in x])
    theirs = sum((output - 1) ** 2 for output in (outputs if nouts[-1] > 1 else [outputs]))
    return squared_error(MLP(nin, nouts, "relu", seed=0)(x), y), theirs


def to_svg(root, view):
    return draw(root, view).render("svg")


def main():
    header(
        "Graph to SVG",
        "Retrograd",
        "Text on a slide",
        "micrograd's way",
        "Text on a slide",
        "Ratio",
    )
    for name, view, (ours, theirs) in [
        ("Several paths", "named", several_paths()),
        ("2-2-1", "neurons", network(2, 2, 1)),
        ("4-8-3", "layers", network(4, 8, 3)),
        ("784-32-10", "layers", network(784, 32, 10)),
    ]:
        ours.backward()
        feasible = not name.startswith("784")
        pair = partial(to_svg, ours, view), partial(every_node, theirs, feasible)
        a, b = race(*pair, rounds=5 if feasible else 2)
        other = (
            [duration(b), points_on_a_slide(pair[1]())]
            if feasible
            else [f"{duration(b)}, DOT text only", ""]
        )
        row(f"{name}, `{view}`", duration(a), points_on_a_slide(pair[0]()), *other, f"{b / a:.1f}×")
    print(f"\nThe 2-2-1 player is {len(steps(network(2, 2, 1)[0]).html().encode()) / 1000:.0f} KB.")


if __name__ == "__main__":
    main()
