"""Model files: versioned JSON that gives back the same bits."""

import json
from pathlib import Path
from typing import Any

from autograd import Value
from autograd.support.writing import PathLike, write_whole
from nn.layers import MLP

FORMAT, VERSION = "retrograd-model", 1


def save(path: PathLike, model: MLP, encoding: dict[str, Any] | None = None) -> Path:
    """Write a network, with the encoding of its table if it has one."""
    if not all(isinstance(layer.activation, str) for layer in model.layers):
        raise ValueError(
            "A model file holds no code, so it cannot hold your own activation function. Keep "
            "[p.data for p in model.parameters()] instead."
        )
    layers = [
        {
            "activation": layer.activation,
            "weights": [[float(w.data) for w in neuron.w] for neuron in layer.neurons],
            "biases": [float(n.b.data) for n in layer.neurons if n.b is not None] or None,
        }
        for layer in model.layers
    ]
    document = {"format": FORMAT, "version": VERSION, "layers": layers, "encoding": encoding}
    return write_whole(path, json.dumps(document, allow_nan=False) + "\n")


def load(path: PathLike) -> tuple[MLP, Any]:
    """The network in a file, and its encoding or None."""
    content = Path(path).read_bytes()
    try:
        document = json.loads(content)
        if document["format"] != FORMAT:
            raise ValueError("it is another kind of JSON")
        if document["version"] <= VERSION:
            return _network(document["layers"]), document["encoding"]
    except (ValueError, TypeError, LookupError, ArithmeticError, RecursionError) as error:
        raise damaged(path, error) from None
    raise ValueError(
        f"{path} is a version {document['version']} model file, from a newer Retrograd. This one "
        f"reads version {VERSION}. Upgrade Retrograd to open it."
    )


def damaged(path: PathLike, cause: Exception) -> ValueError:
    detail = f"{cause} is missing" if isinstance(cause, KeyError) else str(cause).rstrip(".")
    is_json = Path(path).suffix.lower() == ".json"
    fix = "Train and save it again" if is_json else "Give the file that train --save wrote"
    return ValueError(f"{path} is damaged or is not a model file ({detail}). {fix}.")


def _network(layers: list[dict[str, Any]]) -> MLP:
    sizes = [len(layer["weights"]) for layer in layers]
    model = MLP(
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
    return model
