"""Model files: versioned JSON that gives back the same bits."""

import json
from collections.abc import Callable
from math import isfinite
from pathlib import Path
from typing import Any, TypeVar

from autograd import Value
from autograd.support.writing import PathLike, write_whole
from autograd.value import data_of
from nn.activations import Activation, recognised
from nn.training.own_code import is_own

FORMAT, VERSION = "retrograd-model", 1

Network = TypeVar("Network")


def save(path: PathLike, model: Any, encoding: dict[str, Any] | None = None) -> Path:
    """Write an `MLP`, with the encoding of its table if it has one."""
    _require_plain(model)
    layers = [
        {
            "activation": _activation(layer),
            "weights": [[float(data_of(w)) for w in neuron.w] for neuron in layer.neurons],
            "biases": [float(data_of(n.b)) for n in layer.neurons if n.b is not None] or None,
        }
        for layer in model.layers
    ]
    document = {"format": FORMAT, "version": VERSION, "layers": layers, "encoding": encoding}
    if model.fitted_columns:
        document["columns"] = list(model.fitted_columns)
    return write_whole(path, json.dumps(document, allow_nan=False) + "\n")


def _require_plain(model: Any) -> None:
    """Refuse a network that would give other answers once loaded."""
    advice = "Keep [p.data for p in model.parameters()] instead."
    neurons = [neuron for layer in model.layers for neuron in getattr(layer, "neurons", ())]
    for kind, parts in (("MLP", [model]), ("Layer", model.layers), ("Neuron", neurons)):
        for part in parts:
            call, predict = type(part).__call__, getattr(type(part), "predict", None)
            if not (is_own([call, predict]) and call.__qualname__ == f"{kind}.__call__"):
                raise ValueError(
                    f"A model file holds no code, so it cannot hold what {type(part).__name__} "
                    f"computes. {advice}"
                )
    if not all(isfinite(data_of(p)) for neuron in neurons for p in neuron.parameters()):
        raise ValueError("Some weights are infinite or NaN. Train again, with a lower rate.")
    weights = [p for neuron in neurons for p in (*neuron.w, neuron.b) if isinstance(p, Value)]
    if len(set(map(id, weights))) < len(weights):
        raise ValueError(
            "A model file gives each neuron its own weights, so it cannot hold weights that are "
            f"shared. {advice}"
        )
    for layer in model.layers:
        if layer.activation == "mixed" or len({n.b is None for n in layer.neurons}) > 1:
            raise ValueError(
                "In a model file a layer's neurons share one activation, and all have a bias or "
                f"none has. {advice}"
            )
        if callable(_activation(layer)):
            raise ValueError(
                "A model file holds no code, so it cannot hold your own activation function. "
                + advice
            )


def _activation(layer: Any) -> Activation:
    return recognised(layer.activation, len(layer.neurons))


def load(path: PathLike, mlp: Callable[..., Network]) -> tuple[Network, Any]:
    """The network in a file, built with the class `mlp`, and its encoding or None."""
    content = Path(path).read_bytes()
    try:
        document = json.loads(content)
        if document["format"] != FORMAT:
            raise ValueError("it is another kind of JSON")
        if document["version"] <= VERSION:
            return _network(document, mlp), document["encoding"]
    except (ValueError, TypeError, LookupError, ArithmeticError, RecursionError) as error:
        raise damaged(path, error) from None
    raise ValueError(
        f"{path} is a version {document['version']} model file, from a newer Retrograd. This one "
        f"reads version {VERSION}. Upgrade Retrograd to open it."
    )


def damaged(path: PathLike, cause: Exception) -> ValueError:
    detail = f"{cause} is missing" if isinstance(cause, KeyError) else str(cause).rstrip(".")
    is_json = Path(path).suffix.lower() == ".json"
    fix = "Train and save it again" if is_json else "Give the file that a model was saved to"
    return ValueError(f"{path} is damaged or is not a model file ({detail}). {fix}.")


def _network(document: dict[str, Any], mlp: Callable[..., Any]) -> Any:
    layers = document["layers"]
    sizes = [len(layer["weights"]) for layer in layers]
    model = mlp(
        len(layers[0]["weights"][0]), sizes, [layer["activation"] for layer in layers], seed=0
    )
    for layer, saved in zip(model.layers, layers, strict=True):
        biases = saved["biases"]
        if {len(row) for row in saved["weights"]} != {len(layer.neurons[0].w)} or (
            biases is not None and len(biases) != len(layer.neurons)
        ):
            raise ValueError("its layers' sizes do not match")
        for k, neuron in enumerate(layer.neurons):
            neuron.b = None if biases is None else neuron.b
            numbers = saved["weights"][k] + ([] if biases is None else [biases[k]])
            for parameter, number in zip(neuron.parameters(), numbers, strict=True):
                parameter.data = Value(number).data
    model.fitted_columns = tuple(map(str, document.get("columns", ())))
    return model
