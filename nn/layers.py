"""Neurons, layers and networks, made of `Value`s that carry their textbook names."""

from collections.abc import Iterable, Sequence
from typing import Any

from autograd.functions import Scalar, dot, softmax, vector
from autograd.value import Value
from nn.activations import Activation, Seed, activate, first_weights, generator, recognised
from nn.support import checks
from nn.support.conveniences import ModuleConveniences, NetworkConveniences
from nn.support.naming import ALONE, Names, as_inputs, layer_names

Inputs = Scalar | Iterable[Scalar]  # of one example


class Module(ModuleConveniences):  # the base class adds `predict`, and helpful errors
    """Anything with parameters. Give a subclass `__call__` and `parameters` to train it."""

    def __call__(self, x: Any) -> Any:
        raise NotImplementedError(f"Give {type(self).__name__} a __call__(self, x) method.")

    def parameters(self) -> list[Value]:
        raise NotImplementedError(f"Give {type(self).__name__} a parameters(self) method.")

    def zero_grad(self) -> None:
        for parameter in self.parameters():
            parameter.grad, parameter.has_grad = 0.0, False


class Neuron(Module):
    """activation(w·x + b). The weighted sum, u, is the neuron's activation level."""

    def __init__(
        self,
        nin: int,
        activation: Activation | None = "tanh",
        *,
        bias: bool = True,
        seed: Seed = None,
        names: Names = ALONE,  # what pictures call its quantities, such as u1[2] and h[2]
    ) -> None:
        checks.sizes(nin, 1)
        self.activation = recognised(activation, names.neurons)
        weights, b = first_weights(nin, names.neurons, self.activation, generator(seed))
        self.w = [Value(w, names.weight(j), role="parameter") for j, w in enumerate(weights, 1)]
        self.b = Value(b, names.bias, role="parameter") if bias else None
        self.names = names

    def __call__(self, x: Inputs) -> Value:
        x = as_inputs(x, len(self.w))
        u: Value = dot(self.w, x, self.b)  # w₁·x₁ + w₂·x₂ + … + b, as one node
        u.label = self.names.level
        if self.activation == "softmax":
            return u  # softmax needs every neuron's level, so the layer applies it
        h = activate(self.activation, u)
        h.label = self.names.output
        return h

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
        checks.sizes(nin, nout)
        self.name, rng = name, generator(seed)
        self.neurons = [
            Neuron(nin, activation, bias=bias, seed=rng, names=Names(number, name, k, nout))
            for k in range(1, nout + 1)
        ]
        # One of two opposite ReLUs always fires, so the layer is never dead at birth.
        if self.activation == "relu" and nout > 1:
            for w, opposite in zip(self.neurons[0].w, self.neurons[1].w, strict=True):
                opposite.data = -w.data

    def __call__(self, x: Inputs) -> list[Value]:
        x = as_inputs(x)
        outputs = [neuron(x) for neuron in self.neurons]
        if self.activation == "softmax":
            return vector(self.name, softmax(outputs))
        return outputs

    def parameters(self) -> list[Value]:
        return [p for neuron in self.neurons for p in neuron.parameters()]

    @property
    def activation(self) -> Activation:
        """Its neurons' activation, or "mixed" if they differ. Setting it sets theirs."""
        first: Activation = getattr(self.neurons[0], "activation", "mixed")
        for neuron in self.neurons:
            if getattr(neuron, "activation", "mixed") != first:
                return "mixed"
        return first

    @activation.setter
    def activation(self, activation: Activation | None) -> None:
        for neuron in self.neurons:
            neuron.activation = recognised(activation, len(self.neurons))

    def __repr__(self) -> str:
        return f"Layer({len(self.neurons[0].w)}, {len(self.neurons)}, {self.activation!r})"


class MLP(Module, NetworkConveniences):  # the second adds `diagram`, `save` and `load`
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
        nouts: Sequence[int] = (),
        activation: Activation | Sequence[Activation] = "tanh",
        output: Activation | None = None,
        *,
        bias: bool = True,
        seed: Seed = None,
    ) -> None:
        checks.network(nin, nouts)
        if isinstance(activation, str):  # a misspelt one is refused, even with no hidden layer
            activation = recognised(activation, neurons=2)
        activations = checks.activation_per_layer(activation, output, len(nouts))
        sizes, rng = [nin, *nouts], generator(seed)
        self.layers = [
            Layer(sizes[i], sizes[i + 1], activations[i], bias=bias, seed=rng, number=n, name=name)
            for i, (n, name) in enumerate(layer_names(len(nouts)))
        ]

    def __call__(self, x: Inputs) -> Any:
        """One `Value` if the network has one output, and a list of them otherwise."""
        for layer in self.layers:
            x = outputs = layer(x)
        return outputs[0] if len(outputs) == 1 else outputs

    def parameters(self) -> list[Value]:
        return [p for layer in self.layers for p in layer.parameters()]

    @property
    def sizes(self) -> list[int]:
        """The number of inputs, then the size of each layer."""
        return [len(self.layers[0].neurons[0].w), *(len(layer.neurons) for layer in self.layers)]

    def __repr__(self) -> str:
        activations = [layer.activation for layer in self.layers]
        bias = ", bias=False" if self.layers[0].neurons[0].b is None else ""
        return f"MLP({self.sizes[0]}, {self.sizes[1:]}, {activations}{bias})"
