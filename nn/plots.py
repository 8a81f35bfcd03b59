"""Pictures of training. Each shows itself in a notebook, and has `save`."""

from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import ListedColormap
from matplotlib.contour import ContourSet
from matplotlib.ticker import MaxNLocator
from PIL import Image

from autograd import UndefinedError, Value
from autograd.derivatives import gradients_of
from autograd.render.figure import MARKERS, PALETTE, Plot, as_label
from autograd.support.language import tr
from autograd.support.notation import short
from autograd.support.text_table import width_of
from autograd.support.writing import PathLike, write_whole
from autograd.value import data_of
from nn.data.arrays import Array, as_examples, as_rows
from nn.layers import MLP
from nn.losses import Loss
from nn.optim import Optimizer
from nn.training.arguments import input_columns, inputs
from nn.training.engines import predict
from nn.training.trial_loss import try_loss


def learning_curves(history: Sequence[float] | Mapping[str, Sequence[float]]) -> Plot:
    """The loss of each epoch: for one run, or for several given by name."""
    runs = (
        history
        if isinstance(history, Mapping)
        else {"training": history, "held out": getattr(history, "validation", [])}
    )
    if not all(np.ndim(run) == 1 for run in runs.values()):
        raise TypeError('Give a list of losses, such as result.history, or {"name": losses, …}.')
    plot = Plot()
    axes = plot.add_subplot(xlabel="epoch", ylabel="mean loss")
    for i, (name, losses) in enumerate(runs.items()):
        if len(losses):
            axes.plot(
                range(1, len(losses) + 1),
                losses,
                ["-", "--", "-.", ":"][i % 4],
                label=as_label(name),
                marker="o" if len(losses) == 1 else "",
            )
    if all(loss > 0 for losses in runs.values() for loss in losses):
        axes.set_yscale("log")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    if axes.lines:
        axes.legend(frameon=False)
    return plot


def decision_boundary(model: Any, X: Any, y: Any, names: Sequence[str] | None = None) -> Plot:
    """Which class the model gives each point of the plane, under the examples.

    With more than two inputs, the plane is a slice along the two directions of greatest spread.
    """
    return Plane(model, X, y, names).plot(model)


class Animation:
    """The decision boundary as it is learned. Pass it to `fit` as `on_epoch`.

    It keeps frames at ever wider gaps, because most happens early.
    """

    def __init__(self, model: Any, X: Any, y: Any, names: Sequence[str] | None = None) -> None:
        self.model, self._plane, self._due = model, Plane(model, X, y, names), 0.0
        self.frames: list[Any] = []
        self._canvas: Any = None

    def __call__(self, history: Sequence[float]) -> None:
        if len(history) >= self._due:
            self._due = 1.5 * len(history)
            self.add(f"epoch {len(history)}")

    def add(self, title: str) -> None:
        """Add a frame of the model as it is now."""
        if self._canvas is None:
            self._canvas = FigureCanvasAgg(self._plane.plot(self.model, title or " "))
            self._canvas.figure.set_dpi(80)
        else:  # laying a figure out takes longer than drawing it, so the first layout is kept
            plot = self._canvas.figure
            plot.set_layout_engine("none")
            self._plane.paint(plot.axes[0], self.model)
            plot.axes[0].set_title(title)
        self._canvas.draw()
        pixels = np.asarray(self._canvas.buffer_rgba())
        self.frames.append(_indexed(Image.fromarray(pixels).convert("RGB")))

    def gif(self) -> bytes:
        if not self.frames:
            raise ValueError(
                "There are no frames yet. Train with fit(…, on_epoch=animation) first."
            )
        out, (first, *rest) = BytesIO(), self.frames
        first.save(
            out,
            "GIF",
            save_all=True,
            append_images=rest,
            duration=[350] * len(rest) + [2000],
            loop=0,
        )
        return out.getvalue()

    def save(self, path: PathLike) -> Path:
        if Path(path).suffix.lower() != ".gif":
            raise ValueError("An animation is saved as a GIF. End the name in .gif.")
        return write_whole(path, self.gif())

    def _repr_html_(self) -> str:
        source = f"data:image/gif;base64,{b64encode(self.gif()).decode()}"
        return f'<img alt="The boundary during training" src="{source}">'


def _indexed(image: Image.Image) -> Image.Image:
    """A GIF has 256 colours. Keep the commonest exactly, or two pale regions may become one."""
    pixels = np.asarray(image, np.int32).reshape(-1, 3)
    _, first, places, counts = np.unique(pixels @ [1 << 16, 1 << 8, 1], True, True, True)
    colours = pixels[first]
    palette = colours[np.argsort(-counts)[:256]]
    nearest = abs(colours[:, None] - palette).sum(2).argmin(1)
    indexed = Image.frombytes("P", image.size, nearest[places].astype(np.uint8).tobytes())
    indexed.putpalette(palette.astype(np.uint8).tobytes())
    return indexed


def confusion_matrix(model: Any, X: Any, y: Any, names: Sequence[str] | None = None) -> Plot:
    """How often each class is taken for each other. The model has one output per class."""
    X, Y = examples_for(model, X, y)
    outputs = predict(getattr(model, "network", model), X)
    if outputs.ndim == 1:
        outputs = np.column_stack([1 - outputs, outputs])
    n, true = outputs.shape[1], Y.argmax(1) if Y.shape[1] > 1 else Y[:, 0].astype(int)
    require_numbered(true, n)
    counts = np.zeros((n, n), int)
    np.add.at(counts, (true, outputs.argmax(1)), 1)
    labels = [as_label(name, 20) for name in (map(str, range(n)) if names is None else names)]
    lines = n * max(label.count("\n") + 1 for label in labels)
    is_crowded = n > 12 or n * max(map(width_of, labels)) > 40
    side = max(2.8, 0.2 * lines)  # of the grid, so that no two labels overlap
    plot = Plot(side + 2.8, side + 2.2) if is_crowded else Plot(5.6, 4.2)
    axes = plot.add_subplot(xlabel="predicted", ylabel="true")
    axes.imshow(counts, cmap="Blues", vmin=0, aspect="auto" if is_crowded else "equal")
    axes.set_xticks(range(n), labels, rotation=90 if is_crowded else 0)
    axes.set_yticks(range(n), labels)
    for i, j in np.argwhere(counts):
        colour = "white" if counts[i, j] > counts.max() / 2 else "black"
        size = min(12, max(7, 110 / n))
        axes.text(j, i, counts[i, j], ha="center", va="center", color=colour, size=size)
    return plot


def gradient_sizes(
    models: MLP | Mapping[str, MLP], X: Any, Y: Any, loss: Loss | None = None
) -> Plot:
    """The root mean square of the weights' gradients in each layer, on some of the rows."""
    plot = Plot()
    axes = plot.add_subplot(
        xlabel="layer, counted from the input", ylabel="size of the gradient", yscale="log"
    )
    for name, model in (models if isinstance(models, Mapping) else {"": models}).items():
        rows, targets = examples_for(model, X, Y)
        of_row = try_loss(model, loss, rows, targets).example_loss
        every = max(1, len(rows) // 16)
        losses = list(map(of_row, rows[::every].tolist(), targets[::every].tolist()))
        found = gradients_of(sum(losses[1:], losses[0]) / len(losses))
        sizes = [
            np.sqrt(np.mean([found[p] ** 2 for p in layer.parameters()])) for layer in model.layers
        ]
        axes.plot(range(1, len(sizes) + 1), np.maximum(sizes, 1e-300), "o-", label=as_label(name))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    if isinstance(models, Mapping):
        axes.legend(frameon=False)
    return plot


def descent_paths(
    f: Callable[[Any, Any], Any],
    start: Sequence[float],
    optimizers: Mapping[str, Callable[[list[Value]], Optimizer]],
    updates: int = 50,
) -> Plot:
    """Each optimiser's way across a loss of two parameters, such as {"Adam": Adam}."""
    if as_rows(start, "start").size != 2:
        raise ValueError("A loss surface has two parameters. Start from a pair of numbers.")
    if not (isinstance(optimizers, Mapping) and all(map(callable, optimizers.values()))):
        raise TypeError(
            'Name a maker for each optimiser: {"Adam": Adam, "slow": lambda w: SGD(w)}.'
        )
    plot = Plot(5.6, 4.2)
    axes = plot.add_subplot(xlabel="w₁", ylabel="w₂")
    for i, (name, make) in enumerate(optimizers.items()):
        w = [Value(x) for x in start]
        optimizer, way = make(w), [list(start)]
        for _ in range(updates):
            f(*w).backward()
            optimizer.step()
            way.append([x.data for x in w])
        axes.plot(
            *np.array(way).T,
            marker=MARKERS[i % len(MARKERS)],
            markersize=2.5,
            linewidth=1.2,
            label=as_label(name),
        )
    axes.plot(*start, "k*", markersize=10)
    axes.margins(0.15)

    def height(a: float, b: float) -> float:
        try:
            return data_of(f(Value(a), Value(b)))
        except UndefinedError:
            return np.nan

    a, b = (np.linspace(low, high, 60) for low, high in (axes.get_xlim(), axes.get_ylim()))
    surface: Array = np.array([[height(x, y) for x in a] for y in b])
    levels = np.unique(np.nanquantile(surface, np.linspace(0.05, 1, 12) ** 2))
    axes.contour(
        a, b, surface, levels, colors="#b8c0c8", linewidths=0.7, linestyles="solid", zorder=0
    )
    plot.legend_above()
    return plot


# ---- The plane that a decision boundary is drawn in

GRID = 120  # points along each side
MOST_POINTS = 1500
_X = ("x₁", "x₂")


class Plane:
    def __init__(self, model: Any, X: Any, y: Any, names: Sequence[str] | None) -> None:
        columns, (X, Y) = input_columns(model, X), examples_for(model, X, y)
        if X.shape[1] < 2:
            raise ValueError("A decision boundary needs at least two inputs.")
        self.labels = Y.argmax(1) if Y.shape[1] > 1 else Y[:, 0]
        self.classes, self.names, self.is_slice = np.unique(self.labels), names, X.shape[1] > 2
        centre = X.mean(0) if self.is_slice else np.zeros(2)
        directions = np.linalg.eigh(np.cov(X.T))[1][:, :-3:-1] if self.is_slice else np.eye(2)
        self.points = (X - centre) @ directions
        margin = 0.1 * np.ptp(self.points, axis=0) + 1e-9
        self.sides = np.linspace(self.points.min(0) - margin, self.points.max(0) + margin, GRID).T
        self.grid = np.stack(np.meshgrid(*self.sides), -1).reshape(-1, 2) @ directions.T + centre
        self.titles = ("main direction", "second direction") if self.is_slice else columns or _X
        if not self.is_slice and hasattr(model, "encoding"):  # show the table's names and units
            self.titles, middle, scale = zip(*model.encoding.input_scales(), strict=True)
            self.points, self.sides = (
                self.points * scale + middle,
                (self.sides.T * scale + middle).T,
            )

    def plot(self, model: Any, title: str = "") -> Plot:
        plot = Plot(5.6, 4.2)
        across, up = (as_label(words, 40) for words in self.titles)
        axes = plot.add_subplot(xlabel=across, ylabel=up, title=title)
        if (every := max(1, len(self.points) // MOST_POINTS)) > 1:
            axes.set_title(tr("1 row in {n} is shown", n=every), loc="right", size="small")
        for k, label in enumerate(self.classes):
            name = self.names[int(label)] if self.names is not None else short(label, 6)
            own = self.points[self.labels == label][::every].T
            axes.scatter(
                *own,
                22,
                PALETTE[k % len(PALETTE)],
                marker=MARKERS[k % len(MARKERS)],
                edgecolors="white",
                linewidths=0.4,
                label=as_label(name),
                zorder=2,
            )
        self.paint(axes, model)
        axes.set(xlim=self.sides[0][[0, -1]], ylim=self.sides[1][[0, -1]])
        plot.legend_above()
        return plot

    def paint(self, axes: Any, model: Any) -> None:
        """Colour the model's regions, in place of any that are there."""
        outputs = predict(getattr(model, "network", model), self.grid)
        if outputs.ndim == 1:  # one output stands for the label itself
            scores = -abs(outputs[:, None] - self.classes)
        else:
            require_numbered(self.classes, outputs.shape[1])
            scores = outputs[:, self.classes.astype(int)]
        for region in [x for x in axes.collections if isinstance(x, ContourSet)]:
            region.remove()
        for k in range(len(self.classes)):
            colours, rivals = ListedColormap([PALETTE[k % len(PALETTE)]]), np.delete(scores, k, 1)
            lead = (scores[:, k] - rivals.max(1, initial=scores.min() - 1)).reshape(GRID, GRID)
            if lead.max() > 0:
                axes.contourf(*self.sides, lead, [0, lead.max()], cmap=colours, alpha=0.2)


def examples_for(model: Any, X: Any, y: Any) -> tuple[Array, Array]:
    """As arrays, with a data frame's columns in the order that the model was trained on."""
    return as_examples(inputs(model, X, input_columns(model, X)), y)


def require_numbered(labels: Array, classes: int) -> None:
    if labels.min() < 0 or labels.max() >= classes:
        raise ValueError(f"The classes must be numbered from 0 to {classes - 1}.")
