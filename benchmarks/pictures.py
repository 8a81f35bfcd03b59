"""`draw` beside micrograd's way of drawing: python benchmarks/pictures.py

micrograd's package has no drawing code. Its notebook draws a record for every number and an oval
for every operation, which is what `every_node` does. It is given our Graphviz library, and so is
spared the `dot` process that it would normally start.
"""

import math
import re
from functools import partial

import graphviz
import micrograd.engine
import micrograd.nn
from timing import duration, header, medians, race, row

from autograd import draw, parse, steps
from autograd.render import dot_engine
from autograd.render.layout import drawing as dot_layout
from autograd.render.player import player_data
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
    return dot_engine.run(graph.source, "svg") if lay_out else None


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
    dot_layout._places.cache_clear()  # or else a second drawing would reuse the first one's layout
    return draw(root, view).render("svg")


GRAPHS = {
    "Several paths": ("named", several_paths),
    "2-2-1": ("neurons", partial(network, 2, 2, 1)),
    "4-8-3": ("layers", partial(network, 4, 8, 3)),
    "784-32-10": ("layers", partial(network, 784, 32, 10)),
}
TOO_LARGE = "784-32-10"  # for Graphviz to lay out every node


def measure():
    figures = {}
    for name, (view, make) in GRAPHS.items():
        ours, theirs = make()
        ours.backward()
        pair = partial(to_svg, ours, view), partial(every_node, theirs, name != TOO_LARGE)
        a, b = race(*pair, rounds=1 if name == TOO_LARGE else 3)
        figures[name] = [a, b, b / a]
    return figures


def main():
    slide = "Text on a slide"
    header("Graph to SVG", "Retrograd", slide, "micrograd's way", slide, "Ratio")
    for name, (a, b, ratio) in medians(measure, processes=3).items():
        view, make = GRAPHS[name]
        ours, theirs = make()
        ours.backward()
        other = [f"{duration(b)}, DOT text only", ""]
        if name != TOO_LARGE:
            other = [duration(b), points_on_a_slide(every_node(theirs))]
        size = points_on_a_slide(to_svg(ours, view))
        row(f"{name}, `{view}`", duration(a), size, *other, f"{ratio:.1f}×")

    header("Steps", "One view's data", "The whole player", "Its size")
    for name, (_, make) in GRAPHS.items():
        f = make()[0]
        pair = (lambda f=f: player_data(steps(f))), (lambda f=f: steps(f).html())
        times = race(*pair, rounds=1 if name == TOO_LARGE else 3)
        row(name, *map(duration, times), f"{len(steps(f).html().encode()) / 1000:.0f} KB")


if __name__ == "__main__":
    main()
