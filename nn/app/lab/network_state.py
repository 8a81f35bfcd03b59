"""What there is to see of a network at its present weights, as plain data."""

from base64 import b64encode
from functools import cache, lru_cache
from itertools import count, islice
from math import ceil

import numpy as np

from autograd.support.notation import counted, pretty, short
from nn.app.lab.fields import Reply
from nn.app.lab.live_network import TRAINING_ROWS, LiveNetwork, data_set, objectives
from nn.data.arrays import Array

SIDE = 41  # samples along each side of the plane; a neuron's own picture takes every second one
CURVE = 121  # samples along a curve
OVERSHOT = 3  # times the first loss


def plot_of(data: str) -> Reply:
    """A set's points, which never change, so the page is given them once."""
    X, y = data_set(data)
    return {
        "inputs": X.shape[1],
        "losses": list(objectives(data)),
        "points": np.column_stack([X, y]).tolist(),
        "training": TRAINING_ROWS,
        "bounds": _bounds(data),
    }


def sight_of(network: LiveNetwork, seen: int, diverged: bool = False) -> Reply:
    """`seen` counts the rows trained on so far."""
    places, rows = _places(network.design.data), len(network.X)
    outputs = np.hstack([places, network.every_neuron(places)])
    at_points, sampled = outputs[:rows], outputs[rows:]
    losses, dead = network.losses(), _dead(network, at_points)
    optimizer, epoch = network.optimizer, seen / TRAINING_ROWS
    return {
        **_layout(network),
        **_pictures(network, sampled),
        "state": {
            "weights": ",".join(map(repr, network.weights)),
            "memory": ",".join(map(repr, optimizer.memory.ravel().tolist())),
            "updates": str(optimizer.updates),
            "seen": str(seen),
        },
        "weights": [short(w, 5) for w in network.weights],
        "point": ",".join([f"{epoch:.8g}", *(f"{loss:.3g}" for loss in losses)]),
        "epoch": epoch,
        "updatesInEpoch": ceil(TRAINING_ROWS / network.design.batch),
        "losses": losses,
        "gradients": [{"size": size, "shown": short(size, 2)} for size in network.gradient_sizes()],
        "dead": dead,
        "worst": int(abs(at_points[:, -1] - network.Y[:, 0])[:TRAINING_ROWS].argmax()),
        "diverged": diverged,
        "shown": {
            "epoch": short(epoch) if epoch < 10 else f"{int(epoch):,}",
            "training_loss": short(losses[0]),
            "test_loss": short(losses[1]),
            **_shares_right(network, at_points[:, -1]),
            "remark": _remark(network, losses[0], len(dead), seen > 0, diverged),
        },
    }


@cache
def _bounds(data: str) -> list[float]:
    """Left, right, bottom and top, with a margin. Two inputs share a scale."""
    X, y = data_set(data)
    points = np.column_stack([X, y])[:, :2]
    middles, reaches = (points.max(0) + points.min(0)) / 2, 0.55 * np.ptp(points, axis=0)
    if X.shape[1] == 2:
        reaches[:] = reaches.max()
    return [float(m + side * r) for m, r in zip(middles, reaches, strict=True) for side in (-1, 1)]


@cache
def _places(data: str) -> Array:
    """The set's points, and then the samples: along the curve, or across the plane from the top."""
    X, (left, right, bottom, top) = data_set(data)[0], _bounds(data)
    if X.shape[1] == 1:
        return np.vstack([X, np.linspace(left, right, CURVE)[:, None]])
    across, down = np.meshgrid(np.linspace(left, right, SIDE), np.linspace(top, bottom, SIDE))
    return np.vstack([X, np.column_stack([across.ravel(), down.ravel()])])


@lru_cache(maxsize=1)
def _layout(network: LiveNetwork) -> Reply:
    """Each neuron's name and layer, and the places of its weights and then its bias."""
    model, places = network.model, count()
    x = model.layers[0].neurons[0].w
    neurons = [
        {"name": pretty(f"x{j}") if len(x) > 1 else "x", "layer": 0, "weights": []}
        for j in range(1, len(x) + 1)
    ]
    outputs = network.X[0].tolist()
    for i, layer in enumerate(model.layers, 1):
        outputs = layer(outputs)
        for neuron, output in zip(layer.neurons, outputs, strict=True):
            weights = list(islice(places, len(neuron.parameters())))
            neurons.append({"name": pretty(output.label), "layer": i, "weights": weights})
    names = [pretty(parameter.label) for parameter in network.parameters]
    return {"sizes": model.sizes, "neurons": neurons, "names": names}


def _pictures(network: LiveNetwork, sampled: Array) -> Reply:
    """Every neuron over the samples, scaled to ±1, with the output's 0 on the boundary."""
    scaled = sampled / np.maximum(abs(sampled).max(0), 1)
    targets = network.objective.targets
    if targets is None:
        return {"pictures": list(map(_packed, scaled.T)), "curve": sampled[:, -1].tolist()}
    scaled[:, -1] = np.interp(sampled[:, -1], targets, (-1, 1))
    squares = scaled.T.reshape(-1, SIDE, SIDE)
    return {
        "pictures": [_packed(square[::2, ::2]) for square in squares],
        "boundary": scaled[:, -1].round(5).tolist(),
    }


def _packed(samples: Array) -> str:
    return b64encode(np.rint(127 * samples).astype(np.int8).tobytes()).decode()


def _dead(network: LiveNetwork, at_points: Array) -> list[int]:
    """The ReLUs that give 0 at every training point."""
    if network.design.activation != "relu":
        return []
    hidden = range(network.X.shape[1], at_points.shape[1] - 1)
    return [i for i in hidden if not at_points[:TRAINING_ROWS, i].any()]


def _shares_right(network: LiveNetwork, predictions: Array) -> dict[str, str]:
    targets = network.objective.targets
    if targets is None:
        return {"score": "", "training_right": "", "test_right": ""}
    right = (predictions > sum(targets) / 2) == (network.Y[:, 0] == targets[1])
    training, test = (f"{part.mean():.1%}" for part in np.split(right, [TRAINING_ROWS]))
    return {"score": "right", "training_right": training, "test_right": test}


def _remark(network: LiveNetwork, loss: float, dead: int, trained: bool, diverged: bool) -> str:
    overshoot = (
        "A step that is too long lands higher up the far side of the valley, where the slope is "
        "steeper, so the next step is longer still. Lower the rate, and press Reset."
    )
    if diverged:
        return f"Training has diverged: the next update takes a weight past a million. {overshoot}"
    if trained and loss > OVERSHOT * network.first_loss:
        return f"The loss is {short(loss / network.first_loss, 2)} times what it was. {overshoot}"
    if dead:
        return (
            f"{counted(dead, 'dead ReLU')}. A ReLU that gives 0 at every training point has a "
            "local derivative of 0 there too, so no gradient reaches its weights to bring it back."
        )
    return ""
