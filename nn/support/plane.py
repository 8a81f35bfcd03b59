"""The plane that a decision boundary is drawn in."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.contour import ContourSet

from autograd.render.figure import MARKERS, PALETTE, Plot, as_label
from autograd.support.language import tr
from autograd.support.notation import short
from nn.data.arrays import Array, as_examples
from nn.training.arguments import input_columns, inputs
from nn.training.prediction import predict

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
