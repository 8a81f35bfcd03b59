"""The Network page: take up the weights in the fields, train on, and say what there is to see."""

from math import ceil
from time import perf_counter

import numpy as np

from autograd.render.walkthrough import Steps, steps
from nn.activations import ELEMENTWISE
from nn.app.lab.fields import FieldError, Fields, Reply
from nn.app.lab.live_network import (
    OPTIMISERS,
    SETS,
    TRAINING_ROWS,
    Design,
    LiveNetwork,
    objectives,
    recorded,
)
from nn.app.lab.network_state import sight_of
from nn.app.lab.steps_on_show import FORMATS, saved
from nn.optim import LinearDecay
from nn.support.updates import DivergenceError, store

MOST_LAYERS, MOST_NEURONS = 6, 8  # hidden layers, and neurons in each
LARGEST_WEIGHT = 1e6  # below this, no value or gradient of such a network can overflow
BURST = 0.02  # seconds of training in one call, so that the picture keeps moving
UPDATES_AT_ONCE = 25  # between looks at the clock
MOST_FOR_NEURONS = 60  # weights; the steps of a larger network go by whole layers at first
MOST_COUNTED = 10**12


def look(fields: Fields) -> Reply:
    return sight_of(_restored(fields), _seen(fields))


def train(fields: Fields) -> Reply:
    """Make up to `more` updates. Training stops short of the one that would make it diverge."""
    network, updates = _restored(fields), fields.whole("more", 1, MOST_COUNTED)
    while updates:
        try:
            return sight_of(network, _advanced(network, _seen(fields), updates))
        except DivergenceError:
            network, updates = _restored(fields), updates // 2
    return sight_of(network, _seen(fields), diverged=True)


def walk(fields: Fields) -> Steps:
    """One point's passes at the present weights, and the update that it alone would make."""
    network = _restored(fields)
    row = fields.whole("point", 1, len(network.X), "1") - 1
    loss = network.loss_of(network.X[row].tolist(), network.Y[row].tolist())
    view = "neurons" if len(network.parameters) <= MOST_FOR_NEURONS else "layers"
    return steps(loss, view, optimizer=network.optimizer)


def save(fields: Fields) -> str:
    if fields.text("point"):
        return saved(walk(fields), fields)
    return _restored(fields).model.diagram().render(fields.choice("format", FORMATS)).decode()


def _advanced(network: LiveNetwork, seen: int, updates: int) -> int:
    """Train on the rows in their order, from where the last call left off. Returns rows seen."""
    size, deadline = network.design.batch, perf_counter() + BURST
    while updates:
        start = seen % TRAINING_ROWS
        rows = np.arange(start, min(start + min(updates, UPDATES_AT_ONCE) * size, TRAINING_ROWS))
        network.trainer.train(rows)
        seen, updates = seen + len(rows), updates - ceil(len(rows) / size)
        if perf_counter() > deadline:
            break
    network.trainer.publish()
    if max(map(abs, network.weights)) >= LARGEST_WEIGHT:
        raise DivergenceError
    return seen


def _restored(fields: Fields) -> LiveNetwork:
    network = recorded(_design(fields))
    optimizer, weights = network.optimizer, network.first_weights
    if "weights" in fields.given:
        weights = fields.numbers("weights", len(weights), LARGEST_WEIGHT)
    memory = np.zeros(optimizer.memory.shape)
    if fields.given.get("memory"):
        memory = np.reshape(fields.numbers("memory", memory.size), memory.shape)
    store(optimizer, np.array(weights), memory, fields.whole("updates", 0, MOST_COUNTED, "0"))
    optimizer.lr = rate = fields.between("rate", 0, 1000)
    if epochs := fields.whole("decay", 0, 10**6):
        in_epoch = ceil(TRAINING_ROWS / network.design.batch)
        optimizer.lr = LinearDecay(rate, rate / 100, epochs * in_epoch)
    network.trainer.refresh()
    return network


def _seen(fields: Fields) -> int:
    return fields.whole("seen", 0, MOST_COUNTED, "0")


def _design(fields: Fields) -> Design:
    data = fields.choice("data", SETS)
    return Design(
        data,
        _hidden(fields),
        fields.choice("activation", ELEMENTWISE),
        fields.choice("loss", objectives(data)),
        fields.choice("optimiser", OPTIMISERS),
        fields.between("weight_decay", 0, 10),
        fields.whole("batch", 1, TRAINING_ROWS),
        fields.whole("seed", 0, MOST_COUNTED),
    )


def _hidden(fields: Fields) -> tuple[int, ...]:
    widths = [width for width in fields.text("hidden").split(",") if width]
    allowed = {str(n) for n in range(1, MOST_NEURONS + 1)}
    if len(widths) > MOST_LAYERS or not allowed.issuperset(widths):
        raise FieldError(
            f"The lab takes up to {MOST_LAYERS} hidden layers of 1 to {MOST_NEURONS} neurons. "
            "Choose a story to start again, or use 'retrograd train' for a larger network.",
            "hidden",
        )
    return tuple(map(int, widths))
