"""The numbers that the Network page draws, at the network's present weights."""

from base64 import b64decode, b64encode
from functools import lru_cache
from itertools import count, islice

import numpy as np

from autograd.support.language import cached_by_language, tr, tr_plural
from autograd.support.notation import listed, pretty, short, whole
from nn.app.lab.data_sets import DataSet
from nn.app.lab.fields import Reply
from nn.app.lab.live_network import LiveNetwork, objectives
from nn.data.arrays import Array

SIDE = 41  # samples along each side of the plane; a neuron's own picture takes every second one
CURVE = 121  # samples along a curve
OVERSHOT = 3  # times the loss at which the run began


def plot_of(data: DataSet) -> Reply:
    """What training does not change, so the page asks for it only when the data do."""
    return {
        "inputs": data.X.shape[1],
        "outputs": data.classes if data.classes > 2 else 1,
        "losses": list(objectives(data)),
        "points": data.dots,
        "test": data.test.tolist(),
        "bounds": data.bounds,
        "classes": data.class_names,
        "axes": data.axes,
    }


def numbers_of(
    network: LiveNetwork, seen: int, first_loss: float | None, diverged: bool = False
) -> Reply:
    """`seen` counts the rows trained on. `first_loss` is where training alone has come from."""
    data, rows = network.data, len(network.data.X)
    places, ends = _places(data), network.model.sizes[-1]
    outputs = np.hstack([places, network.every_neuron(places)])
    each_loss, dead = network.each_loss(), _dead(network, outputs[data.training])
    parts = [part for part in (data.training, data.test) if len(part)]
    losses, epoch = [float(each_loss[part].mean()) for part in parts], seen / len(data.training)
    is_wrong = _is_wrong(network, outputs[:rows, -ends:])
    shares = [100 - 100 * is_wrong[part].mean() for part in parts if data.classes]
    rights = [tr("{share}%", share=short(share)) for share in shares]
    shown = {"epoch": short(epoch) if epoch < 10 else whole(int(epoch))}
    shown |= zip(("training_loss", "test_loss"), [*map(short, losses), ""], strict=False)
    shown |= zip(("training_right", "test_right"), [*rights, "", ""], strict=False)
    shown |= {
        "score": tr("correct") if data.classes else "",
        "summary": _summary(shown),
        "remark": _remark(losses[0] / (first_loss or np.inf), len(dead), diverged),
    }
    return {
        **_layout(network),
        **_pictures(network, outputs[rows:]),
        "weights": [short(w, 5) for w in network.weights],
        "point": ",".join([f"{epoch:.8g}", *(f"{loss:.3g}" for loss in losses)]),
        "epoch": epoch,
        "updatesInEpoch": network.updates_in_epoch,
        "losses": losses,
        "gradients": [{"size": size, "shown": short(size, 2)} for size in network.gradient_sizes()],
        "dead": dead,
        "worst": int(data.training[each_loss[data.training].argmax()]),
        "wrong": np.flatnonzero(is_wrong).tolist(),
        "diverged": diverged,
        "shown": shown,
        "description": [
            tr("A network with layers of {sizes}.", sizes=listed(network.model.sizes, 10)),
            *shown["summary"].split("\n"),
        ],
    }


@lru_cache(maxsize=2)
def _places(data: DataSet) -> Array:
    """The inputs at the points, and then along the curve, or across the plane from the top."""
    left, right, bottom, top = data.bounds
    samples = np.linspace(left, right, CURVE)[:, None]
    if len(data.letters) == 2:
        across, down = np.meshgrid(np.linspace(left, right, SIDE), np.linspace(top, bottom, SIDE))
        samples = np.column_stack([across.ravel(), down.ravel()])
    return np.vstack([data.X, data.scaled(data.inputs_at(samples))])


@cached_by_language(2)
def _layout(network: LiveNetwork) -> Reply:
    """Each neuron's name and layer, and the places of its weights and then its bias."""
    model, places = network.model, count()
    neurons = [{"name": name, "layer": 0, "weights": []} for name in network.data.input_names]
    outputs = network.data.X[0].tolist()
    for i, layer in enumerate(model.layers, 1):
        outputs = layer(outputs)
        for neuron, output in zip(layer.neurons, outputs, strict=True):
            weights = list(islice(places, len(neuron.parameters())))
            neurons.append({"name": pretty(output.label), "layer": i, "weights": weights})
    names = [pretty(parameter.label) for parameter in network.parameters]
    return {"sizes": model.sizes, "neurons": neurons, "names": names}


def _pictures(network: LiveNetwork, sampled: Array) -> Reply:
    """Every neuron over the samples, scaled to ±1. A single output has its 0 on the boundary."""
    scaled = sampled / np.maximum(abs(sampled).max(0), 1)
    if len(network.data.letters) == 1:
        return {"pictures": list(map(_packed, scaled.T)), "curve": sampled[:, -1].tolist()}
    if targets := network.objective.targets:
        scaled[:, -1] = np.interp(sampled[:, -1], targets, (-1, 1))
    return {
        "pictures": [_packed(square[::2, ::2]) for square in scaled.T.reshape(-1, SIDE, SIDE)],
        "boundary": scaled.T[-network.model.sizes[-1] :].round(5).tolist(),
    }


def _packed(samples: Array) -> str:
    return b64encode(np.rint(127 * samples).astype(np.int8).tobytes()).decode()


def unpacked(picture: str) -> Array:
    return np.frombuffer(b64decode(picture), np.int8) / 127


def _dead(network: LiveNetwork, at_training_points: Array) -> list[int]:
    """The ReLUs that give 0 at every training point."""
    if network.design.activation != "relu":
        return []
    sizes = network.model.sizes
    return [i for i in range(sizes[0], sum(sizes[:-1])) if not at_training_points[:, i].any()]


def _is_wrong(network: LiveNetwork, outputs: Array) -> Array:
    """Whether each point is given another class than its own."""
    if not network.data.classes:
        return np.zeros(len(outputs), bool)
    targets = network.objective.targets
    given = outputs[:, 0] > sum(targets) / 2 if targets else outputs.argmax(1)
    return np.not_equal(given, network.data.y)


def _summary(shown: dict[str, str]) -> str:
    lines = [tr("Epoch {epoch}.", epoch=shown["epoch"])]
    loss, right = shown["training_loss"], shown["training_right"]
    lines.append(
        tr("Training loss {loss}, with {share} right.", loss=loss, share=right)
        if right
        else tr("Training loss {loss}.", loss=loss)
    )
    if loss := shown["test_loss"]:
        lines.append(
            tr("Test loss {loss}, with {share} right.", loss=loss, share=shown["test_right"])
            if right
            else tr("Test loss {loss}.", loss=loss)
        )
    return "\n".join(lines)


def _remark(growth: float, dead: int, diverged: bool) -> str:
    overshoot = tr(
        "A step that is too long lands higher up the far side of the valley, where the slope is "
        "steeper, so the next step is longer still. Lower the rate, and press Reset."
    )
    if diverged:
        what = tr("Training has diverged: the next update takes a weight past a million.")
        return f"{what} {overshoot}"
    if growth > OVERSHOT:
        what = tr("The loss is {factor} times what it was.", factor=short(growth, 2))
        return f"{what} {overshoot}"
    if dead:
        why = tr(
            "A ReLU that gives 0 at every training point has a local derivative of 0 there too, so "
            "no gradient reaches its weights to bring it back."
        )
        return f"{tr_plural('{n} dead ReLU.', '{n} dead ReLUs.', dead)} {why}"
    return ""
