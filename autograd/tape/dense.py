"""Finding the weighted sums that share their inputs, so that they can run as one matrix product."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from autograd import ops
from autograd.value import Value


@dataclass(eq=False)
class Dense:
    """`weights` runs sum by sum: its weights, its bias if `biased`, and zeros up to `stride`."""

    sums: list[Value]
    inputs: tuple[Any, ...]
    weights: list[Value]
    biased: bool
    trained: bool

    @property
    def stride(self) -> int:
        return len(self.weights) // len(self.sums)


def find_layers(
    order: Iterable[Value], captured: set[Value], trained: set[Value], multiple: int
) -> list[Dense]:
    """The groups whose weights can each have one place in memory. The rest stay single sums."""
    groups: dict[tuple[object, int], list[tuple[Value, Any, Any]]] = defaultdict(list)
    for node in order:
        if node.op is ops.dot:
            n = len(node.operands) // 2
            halves, bias = (node.operands[:n], node.operands[n : 2 * n]), node.operands[2 * n :]
            for weights, inputs in (halves, halves[::-1]):
                if n and captured.issuperset(weights + bias):
                    groups[tuple(map(id, inputs)), len(bias)].append((node, inputs, weights + bias))
                    break
    layers: list[Dense] = []
    placed: set[Value] = set()
    matrices: dict[tuple[Any, ...], list[Value]] = {}
    for (_, biased), members in groups.items():
        sums, (inputs, *_), rows = zip(*members, strict=True)
        own = {w for row in rows for w in row}
        if len(own) == len(rows) * len(rows[0]) and placed.isdisjoint(own):
            padding = range(-len(rows[0]) % multiple)
            matrices[rows] = [w for row in rows for w in (*row, *(Value(0.0) for _ in padding))]
        if rows in matrices and (own <= trained or own.isdisjoint(trained)):
            layers.append(Dense(list(sums), inputs, matrices[rows], bool(biased), own <= trained))
            placed |= own
    return layers
