"""What `learn` gives back: a run, with its errors and its summary."""

import warnings
from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil, sqrt
from pathlib import Path
from typing import Any

import numpy as np

from autograd.render.documents import document
from autograd.render.figure import Plot, as_label
from autograd.support.language import tr
from autograd.support.notation import counted, listed, short
from autograd.support.text_table import ShownAsTable, Table
from autograd.support.writing import PathLike, write_whole
from nn import plots
from nn.data.arrays import Array
from nn.layers import MLP
from nn.losses import LOSSES
from nn.tabular.runs import Examples, Run, new_network
from nn.training.fit import History


@dataclass(repr=False)
class Result(ShownAsTable, Run):
    """An error is the share of rows classed wrongly, or for regression the root mean square."""

    rows: int
    notes: list[str]

    def __post_init__(self) -> None:
        self.errors = {
            name: self._errors(part)
            for name, part in (("training", self.train), ("test", self.test))
            if part
        }
        overall = {name: float(np.sqrt(np.mean(e**2))) for name, e in self.errors.items()}
        self.train_error, self.test_error = overall["training"], overall.get("test")

    def _errors(self, examples: Examples) -> Array:
        """One for each target column."""
        encoding = self.model.encoding
        engine = "tape" if self.history.engine == "tape" else "auto"  # it may be loaded already
        outputs = self.model.outputs(examples.X, engine)
        if encoding.classes:
            return np.array([np.mean(outputs.argmax(1) != examples.Y[:, 0])])
        return np.asarray(
            np.sqrt(np.mean((encoding.unscaled(outputs) - encoding.unscaled(examples.Y)) ** 2, 0))
        )

    def summary(self) -> dict[str, Any]:
        classes = self.model.encoding.classes
        return {
            "task": "classification" if classes else "regression",
            "rows": self.rows,
            "train_rows": len(self.train.X),
            "test_rows": len(self.test.X) if self.test else 0,
            "inputs": self.model.network.sizes[0],
            "classes": classes and len(classes),
            "class_names": classes,
            "targets": [code.column for code in self.model.encoding.targets],
            "layers": self.model.network.sizes,
            "epochs": len(self.history),
            "train_error": self.train_error,
            "test_error": self.test_error,
            "notes": self.notes,
        }

    def table(self) -> Table:
        parts, encoding = [p for p in (self.train, self.test) if p], self.model.encoding
        rows = [["rows", *(f"{len(part.X):,}" for part in parts)]]
        errors = np.array(list(self.errors.values())).T
        if encoding.classes:
            rows.append(
                ["wrong", *(f"{e * len(p.X):,.0f}" for e, p in zip(errors[0], parts, strict=True))]
            )
            rows.append(["error", *(f"{e:.2%}" for e in errors[0])])
        else:
            rows += [
                [f"RMS error of {c.column}", *map(short, e)]
                for c, e in zip(encoding.targets, errors, strict=True)
            ]
        above = "\n".join([*self.notes, self._how_trained(), ""])
        return Table(["", *self.errors], rows, above)

    def _how_trained(self) -> str:
        network, recipe = self.model.network, self.recipe
        activations = ", ".join(dict.fromkeys(str(layer.activation) for layer in network.layers))
        text = f"Trained {'-'.join(map(str, network.sizes))} ({activations})"
        text += f" on {self.model.encoding.loss} with {recipe.optimizer}"
        if recipe.weight_decay:
            text += f" and a weight decay of {short(recipe.weight_decay, 2)}"
        text += f", for {counted(len(self.history), 'epoch')}"
        if self.history.stopped == "threshold":
            text += ", which reached the threshold"
        if recipe.restarts > 1:
            text += f"; the best of {recipe.restarts} restarts"
        return f"{text}."

    def save_report(self, path: PathLike) -> Path:
        """The summary and every picture that applies, as one page that needs no network."""

        return write_whole(path, page(self, self._repr_html_()))


# ---- The report on a training run: its summary, and the pictures that apply, in one page

MOST_INPUTS_FOR_A_SLICE = 16


def page(result: Run, summary: str) -> str:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a class name in another script
        figures = [(*words, b64encode(image).decode()) for *words, image in _figures(result)]
    classes = len(result.model.encoding.classes or ())
    return document("training_report.html", summary=summary, figures=figures, classes=classes)


def _image(plot: Plot) -> tuple[str, bytes]:
    """Where this machine has no font for a name, the reader's browser probably has."""
    return ("svg+xml", plot.render("svg")) if plot.lacks_a_font() else ("png", plot.render("png"))


def _figures(result: Run) -> Iterator[tuple[str, str, str, bytes]]:
    network, encoding = result.model.network, result.model.encoding
    judged, which = (result.test, "test") if result.test else (result.train, "training")
    caption = "If the held-out loss turns upward, the network has begun to learn its rows by heart."
    yield "Learning curves", caption, *_image(plots.learning_curves(result.history))
    if classes := encoding.classes:
        yield (
            "Confusion matrix",
            f"The {which} rows. Those off the diagonal are wrong.",
            *_image(plots.confusion_matrix(network, *judged, classes)),
        )
    else:
        yield (
            "Predicted against true",
            f"The {which} rows. A perfect model lies on the line.",
            *_image(predicted_against_true(result)),
        )
    if classes and 2 <= network.sizes[0] <= MOST_INPUTS_FOR_A_SLICE:
        caption = "The training rows."
        if network.sizes[0] > 2:
            caption += " This is one slice of the scaled inputs, so a point may lie off it."
        boundary = plots.decision_boundary(result.model, *result.train, classes)
        yield "Decision boundary", caption, *_image(boundary)
        names = None if boundary.lacks_a_font() else classes
        animation = plots.Animation(result.model, *result.train, names)

        def watch(learner: MLP, history: History) -> None:
            animation.model = learner
            animation(history)

        result.replay(watch)
        animation.add("trained")
        yield (
            "The boundary during training",
            "Most of the change comes early.",
            "gif",
            animation.gif(),
        )
    first = new_network(encoding, result.recipe, result.seed)
    sizes = plots.gradient_sizes(
        {"before training": first, "after": network}, *result.train, LOSSES[encoding.loss]
    )
    yield (
        "Gradient size per layer",
        "On an even sample of the training rows. A layer whose gradient is far smaller than the "
        "rest learns slowly.",
        *_image(sizes),
    )
    inputs = listed([title for title, *_ in encoding.input_scales()], 10)
    outputs = listed(classes or list(map(encoding.title, encoding.targets)), 10)
    yield (
        "The network",
        "Blue weights are positive, orange ones negative; wider is larger. "
        + tr("From the top, the inputs are {x}, and the outputs are {y}.", x=inputs, y=outputs),
        "svg+xml",
        network.diagram().render("svg"),
    )


def predicted_against_true(result: Run) -> Plot:
    """A panel for each target, since each has its own unit."""
    X, Y = result.test or result.train
    encoding = result.model.encoding
    true, predicted = encoding.unscaled(Y).T, encoding.unscaled(result.model.outputs(X)).T
    columns = ceil(sqrt(len(true)))
    rows = ceil(len(true) / columns)
    plot = Plot(max(5.6, 2.8 * columns), max(3.6, 2.6 * rows))
    for k, code in enumerate(encoding.targets):
        title = as_label(encoding.title(code))
        axes = plot.add_subplot(
            rows, columns, k + 1, xlabel="true", ylabel="predicted", title=title
        )
        axes.scatter(true[k], predicted[k], 12, rasterized=True)
        ends = [true[k].min(), true[k].max()]
        axes.plot(ends, ends, color="grey", linewidth=1)
    return plot
