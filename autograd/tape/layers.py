"""Finding the weighted sums that share their inputs, so that they can run as one matrix product."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass
from typing import Any

from autograd import ops
from autograd.value import Value


@dataclass(eq=False)
class Dense:
    """`weights` runs sum by sum, each one's bias after its weights."""

    sums: list[Value]
    inputs: tuple[Any, ...]
    weights: tuple[Value, ...]
    trained: bool

    @property
    def stride(self) -> int:
        return len(self.weights) // len(self.sums)


def find_layers(
    order: Iterable[Value], is_weight: Callable[[Any], bool], trained: Container[Value]
) -> list[Dense]:
    """The groups whose weights can each have one place in memory. The rest stay single sums."""
    groups: dict[object, list[tuple[Value, Any, Any]]] = defaultdict(list)
    for node in order:
        if node.op is ops.dot:
            n = len(node.operands) // 2
            halves, bias = (node.operands[:n], node.operands[n : 2 * n]), node.operands[2 * n :]
            for weights, inputs in (halves, halves[::-1]):
                if n and all(map(is_weight, weights + bias)):
                    groups[tuple(map(id, inputs)), len(bias)].append((node, inputs, weights + bias))
                    break
    layers: list[Dense] = []
    placed: set[Value] = set()
    for members in groups.values():
        shared = tuple(w for _, _, row in members for w in row)
        flags = {w in trained for w in shared}
        fresh = placed.isdisjoint(shared) and len(set(shared)) == len(shared)
        if len(flags) == 1 and (fresh or any(layer.weights == shared for layer in layers)):
            layers.append(
                Dense([node for node, _, _ in members], members[0][1], shared, flags.pop())
            )
            placed.update(shared)
    return layers
