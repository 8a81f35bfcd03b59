"""The Network page: take up the weights in the fields, train on, and say what there is to see.

A run is training with no change by hand. The fields from.weights, from.seen and so on say where
the present one began, and the field `run` is a checksum by which a change is noticed.
"""

from contextlib import suppress
from math import ceil
from time import perf_counter
from zlib import crc32

import numpy as np

from autograd.render.walkthrough import Steps, steps
from autograd.support.language import tr
from nn.activations import ELEMENTWISE
from nn.app.lab import data_sets, network_files
from nn.app.lab.fields import FieldError, Fields, Reply
from nn.app.lab.live_network import (
    OPTIMISERS,
    Design,
    LiveNetwork,
    Progress,
    objectives,
    recorded,
)
from nn.app.lab.network_state import numbers_of, plot_of
from nn.app.lab.steps_on_show import saved
from nn.optim import LinearDecay
from nn.support.updates import DivergenceError, store

MOST_LAYERS, MOST_NEURONS = 6, 8  # hidden layers, and neurons in each
LARGEST_WEIGHT = 1e6  # below this, no value or gradient of such a network can overflow
BURST = 0.03  # seconds of training in one call, so that the picture keeps moving
UPDATES_AT_ONCE = 25  # between looks at the clock
MOST_FOR_NEURONS = 60  # weights; the steps of a larger network go by whole layers at first
MOST_COUNTED = 10**12

read = data_sets.read


def plot(fields: Fields) -> Reply:
    return plot_of(data_sets.data_of(fields))


def look(fields: Fields) -> Reply:
    network, now = _restored(fields)
    is_run = _is_unchanged(network, now, fields)
    return numbers_of(network, now.seen, fields.number("from.loss", "0") if is_run else None)


def train(fields: Fields) -> Reply:
    """Make up to `more` updates. Training stops short of the one that would make it diverge."""
    (network, start), updates = _restored(fields), fields.whole("more", 1, MOST_COUNTED)
    state: dict[str, str | None] = {}
    if _is_unchanged(network, start, fields):
        first_loss = fields.number("from.loss", "0")
    else:
        first_loss = float(network.each_loss()[network.data.training].mean())
        is_first = start.weights == network.first_weights and not (start.seen or start.updates)
        state = {f"from.{k}": None if is_first else x for k, x in start.as_fields().items()}
        state["from.loss"] = f"{first_loss:.4g}"
    seen = start.seen
    while updates:
        try:
            seen = _advanced(network, seen, updates)
            break
        except DivergenceError:
            (network, _), updates = _restored(fields), updates // 2
    now = network.progress(seen)
    state |= {**now.as_fields(), "run": _checksum(network, now)}
    return numbers_of(network, seen, first_loss, diverged=not updates) | {"state": state}


def weigh(fields: Fields) -> str:
    """All the weights, with those that have been typed in as weight.0, weight.1, …."""
    weights = _restored(fields)[1].weights
    for i in range(len(weights)):
        if f"weight.{i}" in fields.given:
            weights[i] = fields.between(f"weight.{i}", 1 - LARGEST_WEIGHT, LARGEST_WEIGHT - 1)
    return ",".join(map(repr, weights))


def walk(fields: Fields) -> Steps:
    """One point's passes at the present weights, and the update that it alone would make."""
    network, _ = _restored(fields)
    row = fields.whole("point", 1, len(network.Y)) - 1
    loss = network.loss_of(network.data.X[row].tolist(), network.Y[row].tolist())
    view = "neurons" if len(network.parameters) <= MOST_FOR_NEURONS else "layers"
    return steps(loss, view, optimizer=network.optimizer)


def save(fields: Fields) -> str:
    network, now = _restored(fields)
    if fields.text("format") == "json":
        return network_files.model_file(network)
    if fields.text("format") == "py":
        start = _progress(network, fields, "from.") if _is_unchanged(network, now, fields) else now
        return network_files.script(network, start, now.seen)
    if fields.text("point"):
        return saved(walk(fields), fields)
    shown, curve = look(fields), []
    with suppress(ValueError):
        points = fields.given.get("curve", shown["point"]).split(":")
        curve = [list(map(float, point.split(","))) for point in points]
    picture = network_files.picture(network, shown, curve or [[0.0]])
    return picture.render(fields.choice("format", ("svg", "tex"))).decode()


def _advanced(network: LiveNetwork, seen: int, updates: int) -> int:
    """Train on the rows in their order, from where the last call left off. Returns rows seen."""
    network.trainer.refresh()
    size, count, deadline = network.batch, len(network.data.training), perf_counter() + BURST
    while updates:
        start = seen % count
        rows = np.arange(start, min(start + min(updates, UPDATES_AT_ONCE) * size, count))
        network.trainer.train(rows)
        seen, updates = seen + len(rows), updates - ceil(len(rows) / size)
        if perf_counter() > deadline:
            break
    network.trainer.publish()
    if max(map(abs, network.weights)) >= LARGEST_WEIGHT:
        raise DivergenceError
    return seen


def _restored(fields: Fields) -> tuple[LiveNetwork, Progress]:
    network = recorded(_design(fields))
    optimizer, now = network.optimizer, _progress(network, fields)
    memory = np.reshape(now.memory, optimizer.memory.shape)
    store(optimizer, np.array(now.weights), memory, now.updates)
    optimizer.lr = rate = fields.between("rate", 0, 1000)
    if epochs := fields.whole("decay", 0, 10**6):
        optimizer.lr = LinearDecay(rate, rate / 100, epochs * network.updates_in_epoch)
    return network, now


def _progress(network: LiveNetwork, fields: Fields, prefix: str = "") -> Progress:
    weights, memory = list(network.first_weights), [0.0] * network.optimizer.memory.size
    if f"{prefix}weights" in fields.given:
        weights = fields.numbers(f"{prefix}weights", len(weights), LARGEST_WEIGHT)
    if fields.given.get(f"{prefix}memory"):
        memory = fields.numbers(f"{prefix}memory", len(memory))
    counts = (fields.whole(prefix + name, 0, MOST_COUNTED, "0") for name in ("updates", "seen"))
    return Progress(weights, memory, *counts)


def _checksum(network: LiveNetwork, progress: Progress) -> str:
    settings = crc32(network.settings + repr(network.optimizer.lr).encode())
    numbers = np.array(
        [*progress.weights, *progress.memory, progress.updates, progress.seen], "<f8"
    )
    return f"{crc32(numbers.tobytes(), settings):x}"


def _is_unchanged(network: LiveNetwork, now: Progress, fields: Fields) -> bool:
    """Whether training left all as it is now."""
    return fields.text("run") == _checksum(network, now)


def _design(fields: Fields) -> Design:
    data = data_sets.data_of(fields)
    if not len(data.y):
        raise FieldError(tr("There are no points yet. Click in the square to add some."), "data")
    return Design(
        data,
        _hidden(fields),
        fields.choice("activation", ELEMENTWISE),
        fields.choice("loss", objectives(data)),
        fields.choice("optimiser", OPTIMISERS),
        fields.between("weight_decay", 0, 10),
        fields.between("l1", 0, 10, "0"),
        fields.whole("batch", 1, data_sets.MOST_ROWS),
        fields.whole("seed", 0, MOST_COUNTED),
    )


def _hidden(fields: Fields) -> tuple[int, ...]:
    widths = [width for width in fields.text("hidden").split(",") if width]
    allowed = {str(n) for n in range(1, MOST_NEURONS + 1)}
    if len(widths) > MOST_LAYERS or not allowed.issuperset(widths):
        problem = tr(
            "The lab takes up to {layers} hidden layers of 1 to {neurons} neurons. Choose a story "
            "to start again, or use 'retrograd train' for a larger network.",
            layers=MOST_LAYERS,
            neurons=MOST_NEURONS,
        )
        raise FieldError(problem, "hidden")
    return tuple(map(int, widths))
