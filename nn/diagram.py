"""The classic picture of a network: circles and wires."""

from collections.abc import Iterator
from itertools import pairwise
from math import hypot
from typing import Any

from autograd import Picture
from autograd.render.layout.drawing import weighted
from autograd.render.scene import LINE, Part, Shape, Wire, framed, line, words
from autograd.support.notation import short
from autograd.typeset.text import text
from autograd.typeset.tree import name
from nn.support.naming import layer_names

MOST_SHOWN = 12  # circles in one column
MOST_NUMBERED = 12  # wires in the whole network, for each to carry its weight
CIRCLE = 44


def diagram(model: Any, digits: int = 3) -> Picture:
    """Positive weights are blue, negative ones orange and dashed, and larger ones wider."""
    numbered = sum(m * n for m, n in pairwise(model.sizes)) <= MOST_NUMBERED
    tallest = min(max(model.sizes), MOST_SHOWN)
    across, down = max(240 if numbered else 190, 30 * tallest), 96 if numbered else 54
    parts: list[Part] = []
    circles: list[dict[int, Shape]] = []
    for i, caption in enumerate(_captions(model)):
        column = dict(_column(model, i, i * across, down))
        parts += column.values()
        parts.append(words(f"caption{i}", [caption]).at(i * across, (tallest - 1) / 2 * down + 44))
        circles.append({k: shape for k, shape in column.items() if k is not None})

    weights = [
        (layer.neurons[k].w[j].data, source, target, 0.25 if len(right) <= len(left) else 0.75)
        for layer, (left, right) in zip(model.layers, pairwise(circles), strict=True)
        for j, source in left.items()
        for k, target in right.items()
    ]
    heaviest = max(abs(weight) for weight, *_ in weights) or 1.0
    for weight, source, target, share in sorted(weights, key=lambda each: abs(each[0])):
        wire = weighted(_wire(source, target), weight, heaviest, short(weight, digits))
        parts.append(wire)
        if numbered:
            parts.append(_plate(wire, source, target, share))
    return Picture(framed(parts))


def _captions(model: Any) -> list[str]:
    functions = [layer.activation for layer in model.layers]
    kinds = [getattr(f, "name", None) or getattr(f, "__name__", f) for f in functions]
    return [f"{kind} ({n})" for kind, n in zip(["inputs", *kinds], model.sizes, strict=True)]


def _column(model: Any, i: int, x: float, down: float) -> Iterator[tuple[int | None, Shape]]:
    """Each circle by its neuron's number, and under None the dots for those left out."""
    n, depth = model.sizes[i], len(model.layers)
    letter = ["x", *(letter for _, letter in layer_names(depth))][i]
    role = "input" if i == 0 else "output" if i == depth else "result"
    shown = list(range(n)) if n <= MOST_SHOWN else [*range(MOST_SHOWN - 2), None, n - 1]
    for place, k in enumerate(shown):
        y = (place - (len(shown) - 1) / 2) * down
        if k is None:
            yield k, words(f"gap{i}", ["⋮"], "ink").at(x, y)
        else:
            math = name(f"{letter}[{k + 1}]" if n > 1 else letter)
            label = line(text(math))._replace(math=math)
            yield k, Shape(f"n{i}_{k}", CIRCLE, CIRCLE, (label,), x, y, role, "circle")


def _wire(source: Shape, target: Shape) -> Wire:
    """From rim to rim."""
    dx, dy = target.x - source.x, target.y - source.y
    rim = CIRCLE / 2 / hypot(dx, dy)
    ends = tuple((source.x + share * dx, source.y + share * dy) for share in (rim, 1 - rim))
    return Wire(f"{source.id}_{target.id}", source.id, target.id, ends, arrow=False)


def _plate(wire: Wire, source: Shape, target: Shape, share: float) -> Shape:
    """The weight, this share of the way along. Wires do not cross near the taller column."""
    label = line(wire.tooltip, wire.colour)
    plate = Shape(f"{wire.id}_weight", label.width + 10, LINE + 1, (label,), colour=wire.colour)
    return plate.at(
        source.x + share * (target.x - source.x), source.y + share * (target.y - source.y)
    )
