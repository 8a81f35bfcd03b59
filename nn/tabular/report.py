"""The report on a training run: its summary, and the pictures that apply, in one page."""

import warnings
from base64 import b64encode
from collections.abc import Iterator
from math import ceil, sqrt

from autograd.render.documents import document
from autograd.render.figure import Plot, as_label
from autograd.support.language import tr
from autograd.support.notation import listed
from nn import plots
from nn.layers import MLP
from nn.losses import LOSSES
from nn.tabular.runs import Run, new_network
from nn.training.fit import History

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
