"""Neurons, layers and networks, made of `Value`s that carry their textbook names."""

from __future__ import annotations

import random
from collections.abc import Iterable, Sequence
from itertools import pairwise
from numbers import Integral
from typing import TYPE_CHECKING, Any

from autograd import Picture, Value, dot, ops, softmax
from autograd.support.writing import PathLike
from autograd.value import NOT_COMPUTED
from nn.activations import ELEMENTWISE, Activation, first_weights, generator, standard

if TYPE_CHECKING:
    from pathlib import Path

    from nn.data.arrays import Array

MAX_PARAMETERS = 5_000_000  # each is a Python object, and this many take about a gigabyte

Seed = int | random.Random | None


class Module:
    """Anything with parameters. Give a subclass `__call__` and `parameters` to train it."""

    def __call__(self, x: Any) -> Any:
        raise NotImplementedError(f"Give {type(self).__name__} a __call__(self, x) method.")

    def parameters(self) -> list[Value]:
        raise NotImplementedError(f"Give {type(self).__name__} a parameters(self) method.")

    def zero_grad(self) -> None:
        for parameter in self.parameters():
            parameter.grad = NOT_COMPUTED

    def predict(self, X: Any, *, engine: str = "auto") -> Array:
        """The output for each row of X as a plain number, or a row of them if there are several."""
        from nn.training.fit import predict

        return predict(self, X, engine=engine)


class Neuron(Module):
    """activation(w·x + b). The weighted sum, u, is the neuron's activation level."""

    def __init__(
        self, nin: int, activation: Activation = "tanh", *, bias: bool = True, seed: Seed = None
    ) -> None:
        _require_sizes(nin, 1)
        self.activation = standard(activation)
        (weights,), b = first_weights(nin, 1, self.activation, generator(seed))
        self.w = [Value(w, f"w[{j}]", role="parameter") for j, w in enumerate(weights, 1)]
        self.b = Value(b, "b", role="parameter") if bias else None

    def level(self, x: Sequence[Value]) -> Value:
        if len(x) != len(self.w):
            raise ValueError(f"Expected {len(self.w)} inputs, one per weight, but got {len(x)}.")
        u: Value = dot(self.w, x, self.b)
        return u

    def activate(self, u: Value) -> Value:
        if self.activation == "softmax":
            raise ValueError("softmax needs a whole layer. For one neuron, use 'sigmoid'.")
        function = (
            ELEMENTWISE[self.activation] if isinstance(self.activation, str) else self.activation
        )
        h = function(u)
        if not isinstance(h, Value):  # as when a hand-written ReLU returns 0
            h = 0 * u + h
        return ops.identity(u) if h is u else h  # type: ignore[no-any-return]

    def __call__(self, x: Any) -> Value:
        return self.activate(self.level(_inputs(x)).named("u")).named("ŷ")

    def parameters(self) -> list[Value]:
        return [*self.w] if self.b is None else [*self.w, self.b]

    def __repr__(self) -> str:
        return f"Neuron({len(self.w)}, {self.activation!r})"


class Layer(Module):
    """Neurons side by side, on the same inputs. `number` and `name` go into its labels."""

    def __init__(
        self,
        nin: int,
        nout: int,
        activation: Activation | None = "tanh",
        *,
        bias: bool = True,
        seed: Seed = None,
        number: int | str = "",
        name: str = "h",
    ) -> None:
        _require_sizes(nin, nout)
        self.activation = standard(activation)
        if self.activation == "softmax" and nout == 1:
            raise ValueError(
                "softmax of one number is always 1. Use 'sigmoid', or one output per class."
            )
        places = [f"[{k}]" for k in range(1, nout + 1)] if nout > 1 else [""]
        self._level_names = [f"u{number}{place}" for place in places]
        self._output_names = [name + place for place in places]
        self.neurons = [Neuron(1, self.activation, bias=bias, seed=0) for _ in places]
        rows, b = first_weights(nin, nout, self.activation, generator(seed))
        for k, (neuron, row) in enumerate(zip(self.neurons, rows, strict=True), 1):
            matrix = f"W{number}[{k}," if nout > 1 else f"w{number}["
            neuron.w = [Value(w, f"{matrix}{j}]", role="parameter") for j, w in enumerate(row, 1)]
            neuron.b = Value(b, f"b{number}{places[k - 1]}", role="parameter") if bias else None

    def __call__(self, x: Any) -> list[Value]:
        inputs = _inputs(x)
        levels = [neuron.level(inputs) for neuron in self.neurons]
        if self.activation == "softmax":
            outputs = softmax(levels)
        else:
            outputs = list(map(Neuron.activate, self.neurons, levels))
        for node, label in zip(
            levels + outputs, self._level_names + self._output_names, strict=True
        ):
            node.label = label
        return outputs

    def parameters(self) -> list[Value]:
        return [p for neuron in self.neurons for p in neuron.parameters()]

    def __repr__(self) -> str:
        return f"Layer({len(self.neurons[0].w)}, {len(self.neurons)}, {self.activation!r})"


class MLP(Module):
    """A chain of layers: x → u1 → h → u2 → ŷ when there is one hidden layer.

    `activation` serves every hidden layer, or is a list with one for each. `output` is the last
    layer's.

    >>> model = MLP(2, [3, 1], seed=0)
    >>> model([1.0, 2.0]).label, len(model.parameters())
    ('ŷ', 13)
    """

    def __init__(
        self,
        nin: int,
        nouts: Sequence[int],
        activation: Activation | Sequence[Activation] = "tanh",
        output: Activation | None = None,
        *,
        bias: bool = True,
        seed: Seed = None,
    ) -> None:
        if not isinstance(nouts, Iterable) or not len(nouts):
            raise ValueError("List the layers' sizes, the output's last, as in MLP(2, [4, 1]).")
        _require_sizes(nin, *nouts)
        depth, rng = len(nouts), generator(seed)
        activations: list[Activation | None]
        if isinstance(activation, str) or not isinstance(activation, Sequence):
            activations = [standard(activation)] * (depth - 1)
        else:
            activations = list(activation)
        if len(activations) == depth - 1:
            activations.append(output)
        elif len(activations) != depth or output is not None:
            raise ValueError(
                f"There are {depth - 1} hidden layers but {len(activations)} activations. Give "
                "one for each."
            )
        names = ["h"] if depth == 2 else [f"h{i}" for i in range(1, depth)]
        self.layers = [
            Layer(m, n, f, bias=bias, seed=rng, number=i if depth > 1 else "", name=name)
            for i, ((m, n), f, name) in enumerate(
                zip(pairwise([nin, *nouts]), activations, [*names, "ŷ"], strict=True), 1
            )
        ]

    @property
    def sizes(self) -> list[int]:
        """The number of inputs, then the size of each layer."""
        return [len(self.layers[0].neurons[0].w), *(len(layer.neurons) for layer in self.layers)]

    def __call__(self, x: Any) -> Any:
        """One `Value` if the network has one output, and a list of them otherwise."""
        for layer in self.layers:
            x = layer(x)
        return x[0] if len(x) == 1 else x

    def parameters(self) -> list[Value]:
        return [p for layer in self.layers for p in layer.parameters()]

    def diagram(self) -> Picture:
        """Circles and wires, with each weight shown by its wire's colour and width."""
        from nn.support.diagram import diagram

        return diagram(self)

    def save(self, path: PathLike) -> Path:
        from nn import checkpoint

        return checkpoint.save(path, self)

    @staticmethod
    def load(path: PathLike) -> MLP:
        from nn import checkpoint

        return checkpoint.load(path)[0]

    def _repr_html_(self) -> str:
        return self.diagram()._repr_html_()

    def __repr__(self) -> str:
        activations = [layer.activation for layer in self.layers]
        bias = ", bias=False" * (self.layers[0].neurons[0].b is None)
        return f"MLP({self.sizes[0]}, {self.sizes[1:]}, {activations}{bias})"


def _inputs(x: Any) -> list[Value]:
    """One example as `Value`s. Those that have no name or history yet are named x[1], x[2], …."""
    inputs = list(x) if isinstance(x, Iterable) else [x]
    for j, item in enumerate(inputs):
        if not isinstance(item, Value):
            if isinstance(item, Iterable) and not isinstance(item, str):
                raise TypeError(
                    "A model is called on one example. For many rows, use model.predict(X)."
                )
            inputs[j] = item = Value(item)
        if not item.label and not item.parents:
            item.label = f"x[{j + 1}]" if len(inputs) > 1 else "x"
    return inputs


def _require_sizes(*sizes: int) -> None:
    if not all(isinstance(size, Integral) and size > 0 for size in sizes):
        raise ValueError(f"Sizes must be whole numbers of at least 1, but they are {list(sizes)}.")
    if (count := sum(m * n for m, n in pairwise(sizes))) > MAX_PARAMETERS:
        raise ValueError(
            f"That is {count:,} weights, and the limit is {MAX_PARAMETERS:,}. Use smaller layers."
        )
