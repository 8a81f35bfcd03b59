"""The textbook names of a network's quantities: x[j], W1[k,j], b1[k], u1[k], h[k], y and ℓ."""

from collections.abc import Iterable
from typing import Any

from autograd import ops
from autograd.derivatives import as_list
from autograd.functions import vector
from autograd.value import Value


class Names:
    """The labels for neuron k of `neurons`, in the layer with this number and this output."""

    def __init__(self, number: int | str, name: str, k: int, neurons: int) -> None:
        index = f"[{k}]" if neurons > 1 else ""
        self.neurons = neurons
        self.bias, self.level, self.output = f"b{number}{index}", f"u{number}{index}", name + index
        self._row = f"W{number}[{k}," if neurons > 1 else f"w{number}["

    def weight(self, j: int) -> str:
        return f"{self._row}{j}]"


ALONE = Names("", "ŷ", 1, 1)


def layer_names(depth: int) -> list[tuple[int | str, str]]:
    """Each layer's number, and the name of its output."""
    if depth == 1:
        return [("", "ŷ")]
    hidden = ["h"] if depth == 2 else [f"h{i}" for i in range(1, depth)]
    return list(enumerate([*hidden, "ŷ"], 1))


class _Prepared(list[Value]):
    """One example that is ready for a neuron, so that a layer prepares it once for them all."""


def as_inputs(x: Any, expected: int | None = None) -> list[Value]:
    """One example as `Value`s. Those that have no name or history yet are named x[1], x[2], …."""
    if type(x) is not _Prepared:
        items, x = as_list(x), _Prepared()
        for item in items:
            x.append(node := item if isinstance(item, Value) else _input(item))
            if not node.label and not node.parents:
                node.label = f"x[{len(x)}]" if len(items) > 1 else "x"
    if expected is not None and len(x) != expected:
        raise ValueError(f"Expected {expected} inputs, one per weight, but got {len(x)}.")
    ready: list[Value] = x
    return ready


def _input(item: Any) -> Value:
    if type(item) is not float and isinstance(item, Iterable) and not isinstance(item, str):
        raise TypeError("A model is called on one example. For many rows, use model.predict(X).")
    return Value(item)


def as_targets(target: list[Any]) -> list[Value]:
    """The targets as `Value`s. Plain numbers are named y, so that formulas can mention them."""
    ys = [y if isinstance(y, Value) else Value(y, role="target") for y in target]
    if any(isinstance(y, Value) for y in target):
        return ys
    return vector("y", ys) if len(ys) > 1 else [ys[0].named("y")]


def as_loss(terms: Iterable[Any]) -> Value:
    """The sum of the terms, named ℓ."""
    first, *rest = terms
    loss = ops.total(first, *rest) if rest else first
    return (loss if isinstance(loss, Value) else Value(loss)).named("ℓ")
