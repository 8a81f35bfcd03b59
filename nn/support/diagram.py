"""The classic picture of a network: circles and wires."""

from itertools import pairwise
from typing import Any

from autograd import Picture
from autograd.render.picture import COLOURS, FAINT, WIRE, label_lines, label_text, new_graph
from autograd.support.notation import pretty, short
from nn.support.naming import layer_names

MOST_SHOWN = 12  # circles in one column
MOST_NUMBERED = 12  # wires in the whole network, for each to carry its weight
_SIGNS = {True: COLOURS["upstream"], False: COLOURS["local"]}


def diagram(model: Any) -> Picture:
    """Positive weights are blue, negative ones orange and dashed, and larger ones wider."""
    sizes, depth = model.sizes, len(model.layers)
    graph = new_graph(layout="neato", outputorder="edgesfirst", inputscale="72", pad="0.15")
    graph.node_attr.update(
        shape="circle", style="filled", width="0.62", fixedsize="true", color=WIRE
    )
    graph.edge_attr.update(dir="none")
    shown = [range(n) if n <= MOST_SHOWN else [*range(MOST_SHOWN - 2), None, n - 1] for n in sizes]
    numbered = sum(m * n for m, n in pairwise(sizes)) <= MOST_NUMBERED
    tallest = max(map(len, shown))
    across, down = max(190, 30 * tallest), 90 if numbered else 54
    letters = ["x", *(name for _, name in layer_names(depth))]
    activations = [
        "inputs",
        *(
            getattr(f, "name", None) or getattr(f, "__name__", f)
            for f in (layer.activation for layer in model.layers)
        ),
    ]
    plain = {"shape": "plain", "style": "", "fixedsize": "false"}

    for i, column in enumerate(shown):
        for place, k in enumerate(column):
            position = f"{i * across},{((len(column) - 1) / 2 - place) * down}!"
            if k is None:
                graph.node(f"gap{i}", "⋮", pos=position, **plain)
                continue
            name = pretty(f"{letters[i]}[{k + 1}]" if sizes[i] > 1 else letters[i])
            fill = "#e3effa" if i == 0 else "#fbeadd" if i == depth else "#f7f8fa"
            graph.node(f"n{i}_{k}", f"<{label_text(name)}>", pos=position, fillcolor=fill)
        caption = label_lines([label_text(f"{activations[i]} ({sizes[i]})", FAINT)])
        graph.node(
            f"caption{i}", caption, pos=f"{i * across},{-(tallest - 1) / 2 * down - 44}!", **plain
        )

    wires = [
        (i, j, k, layer.neurons[k].w[j].data)
        for i, layer in enumerate(model.layers)
        for j in shown[i] if j is not None
        for k in shown[i + 1] if k is not None
    ]  # fmt: skip
    largest = max(abs(w) for *_, w in wires) or 1.0
    for i, j, k, w in sorted(wires, key=lambda wire: abs(wire[3])):
        strength, colour = abs(w) / largest, _SIGNS[w >= 0]
        graph.edge(
            f"n{i}_{j}",
            f"n{i + 1}_{k}",
            color=f"{colour}{round(70 + 170 * strength):02x}",
            penwidth=f"{0.5 + 3.5 * strength:.2f}",
            style="solid" if w >= 0 else "dashed",
            tooltip=short(w),
        )
        if numbered:  # a third of the way along, where wires have not yet crossed
            y = sum(
                share * ((sizes[c] - 1) / 2 - n) for share, c, n in ((0.68, i, j), (0.32, i + 1, k))
            )
            graph.node(
                f"w{i}_{j}_{k}",
                f"<{label_text(short(w), colour)}>",
                pos=f"{(i + 0.32) * across},{y * down:.1f}!",
                shape="plain",
                fillcolor="white",
                fixedsize="false",
            )
    return Picture(graph)
