"""A book's own example from the command line: a network with given weights, and its loss."""

from typing import Any

from autograd import Value
from nn import MLP, one_hot, squared_error
from nn.app.cli.graph_options import numbers, refuse, sizes
from nn.losses import LOSSES, Loss
from nn.support.reference import WEIGHTS
from nn.training.choice_of_loss import default_loss, for_labels


def half_squared_error(prediction: Any, target: Any) -> Value:
    """ℓ = ½ Σ (y − ŷ)², as many books have it."""
    whole = squared_error(prediction, target)
    label, whole.label = whole.label, ""
    return (0.5 * whole).named(label)


_LOSSES: dict[str, Loss] = {"half_squared_error": half_squared_error, **LOSSES}
LOSS_NAMES = sorted(_LOSSES)


def new_network(
    network: str,
    activation: str | None,
    output: str | None,
    seed: int | None,
    weights: str | None,
    biases: str | None,
) -> MLP:
    nin, *nouts = sizes(network, "--network", "2-2-1", fewest=2)
    if len(nouts) == 1:
        refuse("is for hidden layers, and there are none. Use --output.", activation=activation)
    if weights is not None:
        refuse("draws the weights that --weights gives. Keep one of them.", seed=seed)
    has_bias = (biases or "").lower() != "none"
    model = MLP(
        nin, nouts, activation or "sigmoid", output or "sigmoid", bias=has_bias, seed=seed or 0
    )
    if weights is not None:
        _set_weights(model, numbers(weights, "--weights"))
    elif seed is None and model.sizes == [2, 2, 1] and has_bias:
        _fill(model.parameters(), list(WEIGHTS))
    if has_bias and biases is not None:
        _set_biases(model, numbers(biases, "--biases"))
    elif has_bias and weights is not None:
        raise ValueError("With --weights, give --biases too: their numbers, or --biases none.")
    return model


def _fill(parameters: list[Value], given: list[float]) -> None:
    for parameter, number in zip(parameters, given, strict=True):
        parameter.data = number


def _set_weights(model: MLP, given: list[float]) -> None:
    weights = [w for layer in model.layers for neuron in layer.neurons for w in neuron.w]
    if len(given) != len(weights):
        raise ValueError(
            f"This network has {len(weights)} weights, but --weights gives {len(given)}. List "
            "those of each neuron in turn, and give the biases with --biases."
        )
    _fill(weights, given)


def _set_biases(model: MLP, given: list[float]) -> None:
    layers = [[n.b for n in layer.neurons if n.b is not None] for layer in model.layers]
    biases = [b for layer in layers for b in layer]
    if len(given) == len(layers):
        given = [number for number, layer in zip(given, layers, strict=True) for _ in layer]
    elif len(given) != len(biases):
        raise ValueError(
            f"--biases gives {len(given)}. Give one for each layer ({len(layers)}), or one for "
            f"each neuron ({len(biases)})."
        )
    _fill(biases, given)


def loss_at(model: MLP, at: dict[str, float], loss_name: str | None) -> Value:
    """The loss at x1, x2, …. The target is y, which may be a class, or else y1, y2, …."""
    nin, nout = model.sizes[0], model.sizes[-1]
    inputs = {f"x{j}": float(j) if nin <= 2 else round(j / nin, 2) for j in range(1, nin + 1)}
    targets = [f"y{k}" for k in range(1, nout + 1)]
    if nin == 1 and "x1" not in at:
        inputs = {"x": 1.0}
    if unknown := at.keys() - {*inputs, *targets, "y"}:
        y = f"y, or y1 to y{nout}" if nout > 1 else "y"
        raise ValueError(
            f"The network has no {min(unknown)}. --at takes x1 to x{nin}, and the target {y}."
        )
    prediction = model([at.get(name, usual) for name, usual in inputs.items()])
    loss = _chosen(loss_name) if loss_name else default_loss(model.layers[-1].activation, False)
    if not at.keys().isdisjoint(targets):
        if "y" in at or not at.keys() >= {*targets}:
            raise ValueError(f"Give the target either as y, or as all of y1 to y{nout}.")
        return loss(prediction, [at[name] for name in targets])
    if nout == 1:
        return loss(prediction, at.get("y", 1.0))
    if loss is half_squared_error:
        return loss(prediction, one_hot(at.get("y", 0.0), nout))
    return for_labels(loss)(prediction, at.get("y", 0.0))


def _chosen(name: str) -> Loss:
    if loss := _LOSSES.get(name.lower().replace("-", "_")):
        return loss
    raise ValueError(f"There is no loss {name!r}. Choose from {', '.join(LOSS_NAMES)}.")
