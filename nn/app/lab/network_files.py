"""What Save gives of a network: the picture on show, a model file, and a script for its run."""

from collections.abc import Iterator
from copy import deepcopy
from itertools import pairwise
from math import ceil, cos, floor, isqrt, log10, pi, sin
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import fill

import numpy as np

from autograd.render.layout.drawing import weighted
from autograd.render.picture import Picture
from autograd.render.scene import Label, Part, Point, Shape, Wire, framed, words
from autograd.support.language import tr
from autograd.support.notation import short
from nn import checkpoint
from nn.app.lab.data_sets import FILE, GOLDEN, SETS, DataSet
from nn.app.lab.fields import Reply
from nn.app.lab.live_network import LiveNetwork, Progress
from nn.app.lab.network_state import unpacked
from nn.data.arrays import Array

COLOURS = ("negative", "positive", "reused", "fourth")  # of the classes
CORNERS = ((8, 0.0), (4, pi / 4), (3, -pi / 2), (4, 0.0))  # of each class's marker, and its turn
PLANE, NEURON, ACROSS, DOWN = 328, 44, 130, 70  # points
MOST_CELLS = 1000  # in all the neurons' pictures, so that LaTeX has room for them


def picture(network: LiveNetwork, shown: Reply, curve: list[list[float]]) -> Picture:
    """The neurons and wires, the data with the boundary, and the losses, as the page has them."""
    left = ACROSS * len(shown["sizes"])
    parts = [*_wiring(network, shown), *(p.moved(left, 0) for p in _plane(network.data, shown))]
    parts += (part.moved(left, PLANE + 70) for part in _losses(shown["shown"], curve))
    return Picture(framed(parts), description=shown["description"])


def _wiring(network: LiveNetwork, shown: Reply) -> Iterator[Part]:
    sizes, weights, neurons = shown["sizes"], network.weights, shown["neurons"]
    middle = max(PLANE, DOWN * max(sizes)) / 2
    columns = [
        [(i * ACROSS, middle + (k - (n - 1) / 2) * DOWN) for k in range(n)]
        for i, n in enumerate(sizes)
    ]
    places = [place for column in columns for place in column]
    for i, (neuron, (x, y)) in enumerate(zip(neurons, places, strict=True)):
        for k, start in zip(neuron["weights"][:-1], columns[neuron["layer"] - 1], strict=False):
            wire = Wire(
                f"wire{k}",
                "",
                "",
                ((start[0] + NEURON / 2, start[1]), (x - NEURON / 2, y)),
                arrow=False,
            )
            yield weighted(wire, weights[k], 4, f"{shown['names'][k]} = {shown['weights'][k]}")
        samples = unpacked(shown["pictures"][i])
        if "curve" in shown:
            across = np.linspace(x - NEURON / 2, x + NEURON / 2, len(samples))
            line = list(zip(across, y - 0.4 * NEURON * samples, strict=True))
            yield _line(f"neuron{i}", line[::4], "positive")
        else:
            side, most = isqrt(len(samples)), isqrt(MOST_CELLS // len(neurons))
            kept = np.linspace(0, side - 1, most).round().astype(int)
            square = samples.reshape(side, side)[np.ix_(kept, kept)]
            yield _cells(f"neuron{i}", square > 0, 0.85 * abs(square), NEURON).at(x, y)
        name = tr("{name} (dead)", name=neuron["name"]) if i in shown["dead"] else neuron["name"]
        yield words(f"name{i}", [name], "ink").at(x, y + NEURON / 2 + 10)
    for i, gradient in enumerate(shown["gradients"]):
        yield words(f"size{i}", [gradient["shown"]]).at((i + 0.5) * ACROSS, 2 * middle + 20)
    caption = words("sizes", [tr("The size of each layer’s gradient, at a typical point")])
    yield caption.at((len(sizes) - 1) * ACROSS / 2, 2 * middle + 40)


def _plane(data: DataSet, shown: Reply) -> Iterator[Part]:
    left, right, bottom, top = data.bounds

    def placed(x: float, y: float) -> Point:
        down = np.clip((top - y) / (top - bottom), 0, 1)
        return PLANE * (x - left) / (right - left), float(PLANE * down)

    # Wires lie beneath shapes, so the boundary is made of them too: a thick stroke for each run.
    if "curve" in shown:
        across = np.linspace(left, right, len(shown["curve"]))
        yield _line("curve", list(map(placed, across, shown["curve"])), "positive", 3)
    else:
        scores = np.array(shown["boundary"])
        scores = np.vstack([-scores / 2, scores / 2]) if len(scores) == 1 else scores
        *_, second, first = np.sort(scores, 0)
        tints = (0.12 + 0.24 * np.minimum(first - second, 1).round(1)).round(2)
        side = isqrt(len(first))
        cells, size = list(zip(scores.argmax(0), tints, strict=True)), PLANE / side
        starts = [i for i, cell in enumerate(cells) if i % side == 0 or cell != cells[i - 1]]
        for start, end in pairwise([*starts, len(cells)]):
            (row, column), (k, tint) = divmod(start, side), cells[start]
            ends = tuple((x * size, (row + 0.5) * size) for x in (column, column + end - start))
            yield Wire(f"region{start}", "", "", ends, None, False, COLOURS[k], size, opacity=tint)
    tested, wrong = set(data.test.tolist()), set(shown["wrong"])
    for i, (x, y, *kind) in enumerate(data.dots):
        k = int(kind[0]) if kind else None
        yield _marker(f"point{i}", placed(x, y), k, 2.6 if i in tested else 1.6, i in tested)
        if i in wrong:
            yield _marker(f"wrong{i}", placed(x, y), None, 5.5, True)
    yield words("axes", data.axes).at(PLANE / 2, PLANE + 22)
    for k, name in enumerate(data.class_names):
        label = words(f"class{k}", [name], COLOURS[k])
        yield _marker(f"key{k}", (PLANE + 16, 10 + 20 * k), k, 2.6, False)
        yield label.at(PLANE + 28 + label.width / 2, 10 + 20 * k)


def _losses(shown: dict[str, str], curve: list[list[float]]) -> Iterator[Part]:
    yield words("losses", shown["summary"].split("\n"), "ink").at(PLANE / 2, 10)
    powers = [log10(loss) for _, *losses in curve for loss in losses if loss > 0] or [0]
    low = floor(min(powers))
    high, end = max(ceil(max(powers)), low + 1), curve[-1][0] or 1
    for power, y in ((high, 50), (low, 170)):
        yield _line(f"rule{y}", [(0, y), (PLANE, y)], "wire", 0.6)
        yield words(f"tick{y}", [short(10.0**power)]).at(-24, y)
    for i, colour in ((1, "ink"), (2, "reused")):
        points = [
            (PLANE * row[0] / end, 50 + 120 * (high - log10(row[i])) / (high - low))
            for row in curve
            if len(row) > i and row[i] > 0
        ]
        if len(points) > 1:
            yield _line(f"loss{i}", points, colour, 2, dashed=i == 2)


def _line(
    id: str, points: list[Point], colour: str, thickness: float = 2, dashed: bool = False
) -> Wire:
    """Straight pieces, as the curves that a wire is made of."""
    route = (points[0], *(point for a, b in pairwise(points) for point in (a, b, b)))
    return Wire(id, "", "", route, None, False, colour, thickness, dashed)


def _marker(id: str, at: Point, k: int | None, radius: float, hollow: bool) -> Wire:
    count, turn = CORNERS[k or 0]
    angles = (turn + 2 * pi * i / count for i in range(count + 2))
    corners = [(at[0] + radius * cos(a), at[1] + radius * sin(a)) for a in angles]
    return _line(id, corners, "ink" if k is None else COLOURS[k], 0.9 if hollow else 2.6)


def _cells(id: str, is_positive: Array, strengths: Array, width: float) -> Shape:
    side = len(strengths)
    middles = (np.arange(side) - (side - 1) / 2) * width / side
    shades = np.where(is_positive, strengths, -strengths).round(2)
    labels = tuple(
        Label("", x, y, width / side + 0.5, width / side + 0.5, shade=float(shades[i, j]))
        for i, y in enumerate(middles)
        for j, x in enumerate(middles)
    )
    return Shape(id, width + 2, width + 2, labels, outline="box")


# ---- The model, and the run


def model_file(network: LiveNetwork) -> str:
    """Any scaling goes into the first and last weights, so the model takes the data as they are."""
    model, data = deepcopy(network.model), network.data
    means, spreads = (np.broadcast_to(part, data.X.shape[1]) for part in data.scaling)
    for neuron in model.layers[0].neurons:
        assert neuron.b is not None
        for w, mean, spread in zip(neuron.w, means.tolist(), spreads.tolist(), strict=True):
            w.data /= spread
            neuron.b.data -= w.data * mean
    mean, spread = map(float, data.target_scaling)
    for parameter in model.layers[-1].parameters():
        parameter.data *= spread
    model.parameters()[-1].data += mean
    with TemporaryDirectory() as folder:
        return checkpoint.save(Path(folder) / "network.json", model).read_text("utf-8")


def script(network: LiveNetwork, start: Progress, seen: int) -> str:
    """Training from `start`, with the settings as they are, until so many rows have been `seen`."""
    design, data, optimizer = network.design, network.data, network.optimizer
    kind, rows = type(optimizer).__name__, len(data.training)
    options = {"momentum": getattr(optimizer, "momentum", 0), "weight_decay": design.weight_decay}
    settings = "".join(f", {k}={x!r}" for k, x in (options | {"l1": design.l1}).items() if x)
    rate = f"nn.{optimizer.lr!r}" if callable(optimizer.lr) else repr(optimizer.lr)
    shape = f"{data.X.shape[1]}, {network.model.sizes[1:]}"
    functions = f"{design.activation!r}, {network.objective.output!r}"
    lines = [
        "import numpy as np\n\nimport nn",
        *(["from autograd import parse"] if data.formulas else []),
        *_data_lines(data),
        *(["y = 2 * y - 1"] if network.objective.targets == (-1, 1) else []),
        f"\nmodel = nn.MLP({shape}, {functions}, seed={design.seed})",
        f"optimizer = nn.{kind}(model.parameters(), {rate}{settings})",
    ]
    if start.weights != network.first_weights or start.updates:
        lines += [
            _comment(tr("The run starts where a setting or a weight was last changed.")),
            _assigned("weights", start.weights),
            "for parameter, weight in zip(model.parameters(), weights):",
            "    parameter.data = weight",
            _assigned("optimizer.memory.flat[:]", start.memory),
            f"optimizer.updates = {start.updates}",
        ]
    lines.append(
        f"settings = dict(loss=nn.{network.objective.loss.__name__}, optimizer=optimizer, "
        f"batch_size={network.batch}, shuffle=False)"
    )
    at = start.seen
    while at < seen:  # the rest of an epoch, whole epochs, and the start of one more
        first, last = at % rows, min(rows, at % rows + seen - at)
        epochs = (seen - at) // rows if last - first == rows else 1
        part = "train" if last - first == rows else f"train[{first}:{last}]"
        lines.append(f"nn.fit(model, X[{part}], y[{part}], epochs={epochs}, **settings)")
        at += epochs * (last - first)
    lines += [
        "\nfor rows in (train, test)[: 2 if len(test) else 1]:",
        '    print(np.mean([settings["loss"](model(X[i]), float(y[i])).data for i in rows]))',
    ]
    about = tr(
        "This repeats a run from the Retrograd lab, and prints its training and test losses."
    )
    return "\n".join([_comment(about), "", *lines, ""])


def _data_lines(data: DataSet) -> Iterator[str]:
    source = data.source
    if source.data in SETS:
        yield f"from nn.data.builtin import arrays\n\nX, y = arrays({source.data!r})"
        yield "order = np.arange(len(y))"
    else:
        points = [list(map(float, row.split(","))) for row in source.points.split(":") if row]
        yield "\n" + _assigned("points", points)
        yield "X, y = np.array(points)[:, :-1], np.array(points)[:, -1]"
        yield f"order = np.argsort(np.arange(len(y)) * {GOLDEN} % 1)"
    yield f"train, test = np.split(order, [{len(data.training)}])"
    if source.noise:
        x = "X" if data.classes else "y"
        yield f"noise = np.random.default_rng(1).normal(size={x}.shape)"
        yield f"{x} = {x} + {source.noise!r} * {x}.std(0) * noise"
    if data.formulas:
        letters = ", ".join(data.letters)
        point = ", ".join(f"{letter}={letter}" for letter in data.letters)
        yield f"formulas = {data.formulas!r}"
        yield f"further = [[parse(f, {point}).data for f in formulas] for [{letters}] in X]"
        yield "X = np.hstack([X, further])"
    if source.data == FILE:
        for x in "X" if data.classes else "Xy":
            spread = f"np.where({x}[train].std(0) > 0, {x}[train].std(0), 1)"
            yield f"{x} = ({x} - {x}[train].mean(0)) / {spread}"


def _comment(sentence: str) -> str:
    return fill(sentence, 100, initial_indent="# ", subsequent_indent="# ")


def _assigned(name: str, numbers: object) -> str:
    return fill(f"{name} = {numbers}", 100, subsequent_indent="    ", break_on_hyphens=False)
