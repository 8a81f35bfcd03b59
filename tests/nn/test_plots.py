"""What the plots show."""

import warnings
from io import BytesIO
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from PIL import Image

from autograd.render import figure
from autograd.support.text_table import Table
from nn import MLP, SGD, Adam, fit, learn, plots
from nn.tabular.report import predicted_against_true

# Three bands across the plane, and a model that finds them.
X, BANDS = [[x, y] for x in (-1, 0, 1) for y in (-1, 1)], [2, 2, 0, 0, 1, 1]
NAMES = ["middle", "right", "left"]


def banded(x):
    return [0 * x[0] + 0.5, 1 * x[0], -1 * x[0]]


def colour_at(plot, image, x):
    """Of the pixel at (x, 0)."""
    across, up = plot.transFigure.inverted().transform(plot.axes[0].transData.transform([x, 0]))
    return image.convert("RGB").getpixel((int(across * image.width), int((1 - up) * image.height)))


def test_each_class_has_its_own_points_and_a_region_of_their_colour():
    plot = plots.decision_boundary(banded, X, BANDS, NAMES)
    image = Image.open(BytesIO(plot.render("png")))
    dots = dict(zip(*plot.axes[0].get_legend_handles_labels()[::-1], strict=True))
    for name, x in {"left": -1, "middle": 0, "right": 1}.items():
        assert dots[name].get_offsets().tolist() == [[x, -1], [x, 1]]
        pale = 255 * (0.8 + 0.2 * np.array(to_rgb(dots[name].get_facecolor()[0])))
        assert colour_at(plot, image, x) == pytest.approx(pale, abs=2)
    assert len({colour_at(plot, image, x) for x in (-1, 0, 1)}) == 3


def test_the_animation_has_the_still_plots_colours():
    plot, animation = plots.decision_boundary(banded, X, BANDS), plots.Animation(banded, X, BANDS)
    animation.add("")
    still, frame = (Image.open(BytesIO(b)) for b in (plot.render("png", 80), animation.gif()))
    for x in (-1, 0, 1):
        assert colour_at(plot, frame, x) == colour_at(plot, still, x)


def test_each_learning_curve_has_its_own_label():
    history = fit(MLP(1, [1], seed=0), [1, 2], [1, 2], validation=([9], [-9]), epochs=3)
    (axes,) = plots.learning_curves(history).axes
    curves = {line.get_label(): list(line.get_ydata()) for line in axes.lines}
    assert curves == {"training": history, "held out": history.validation}
    assert [text.get_text() for text in axes.get_legend().texts] == ["training", "held out"]
    assert (axes.get_xlabel(), list(axes.lines[0].get_xdata())) == ("epoch", [1, 2, 3])


def test_each_target_has_a_panel():
    x = np.arange(8) / 2
    table = pd.DataFrame({"x": x, "g": 4000 + 900 * x, "mm": 15 - x})
    result = learn(table, target=["g", "mm"], epochs=1)
    panels = predicted_against_true(result).axes
    assert [axes.get_title() for axes in panels] == ["g", "mm"]
    for axes, name in zip(panels, ["g", "mm"], strict=True):
        expected = np.column_stack([table[name], result.model.predict(table)[name]])
        np.testing.assert_allclose(axes.collections[0].get_offsets(), expected)


@pytest.mark.parametrize("draw", [plots.decision_boundary, plots.confusion_matrix])
def test_long_names_are_whole_and_inside_the_picture(draw):
    names = [
        f"Patients who were admitted to the ward on a {day}"
        for day in ("Monday", "Friday", "Sunday")
    ]
    plot = draw(banded, X, BANDS, names)
    FigureCanvasAgg(plot).draw()
    texts = plot.legends[0].texts if plot.legends else plot.axes[0].get_yticklabels()
    assert [text.get_text().replace("\n", " ") for text in texts] == names
    boxes = [text.get_window_extent() for text in texts]
    assert all(plot.bbox.contains(*corner) for box in boxes for corner in box.corners())
    assert [box.count_overlaps(boxes) for box in boxes] == [1, 1, 1]


def test_a_name_is_drawn_with_a_font_that_has_it():
    plot = plots.decision_boundary(banded, X, BANDS, ["⌖", "b", "c"])  # in matplotlib's STIX
    with warnings.catch_warnings(action="error"):
        assert plot.render("png") and not plot.lacks_a_font()


@pytest.mark.filterwarnings("ignore:Glyph")
def test_with_no_font_for_a_name_the_browser_draws_it(monkeypatch):
    monkeypatch.setattr(figure, "_font_with", lambda character: None)
    plot = plots.confusion_matrix(banded, X, BANDS, ["山鸢尾", "b", "c"])
    assert plot.lacks_a_font() and ">山鸢尾</text>" in plot.render("svg").decode()


def test_wide_characters_line_up_in_a_terminal():
    lines = repr(Table(["name", "x"], [["山鸢尾", "a"]])).split("\n")
    assert [lines[0], lines[2]] == ["name    x", "山鸢尾  a"]


def test_the_confusion_matrix_counts_true_against_predicted():
    plot = plots.confusion_matrix(lambda x: [x[0], 1 - x[0]], [1, 1, 0, 1], [0, 0, 1, 1])
    assert plot.axes[0].images[0].get_array().tolist() == [[2, 0], [1, 1]]


def test_descent_paths_follow_the_optimiser():
    plot = plots.descent_paths(
        lambda a, b: a**2 + 2 * b**2, [1, 1], {"plain": lambda w: SGD(w, lr=0.1), "Adam": Adam}, 2
    )
    way = plot.axes[0].lines[0].get_xydata()
    np.testing.assert_allclose(way, [[1, 1], [0.8, 0.6], [0.64, 0.36]])


def test_gradient_sizes_are_root_mean_squares():
    model = MLP(1, [1], seed=0)
    model.parameters()[0].data = 1.0  # ŷ = 2 and y = 0, so the gradients are 8 and 4
    (line,) = plots.gradient_sizes(model, [2], [0]).axes[0].lines
    assert line.get_ydata() == pytest.approx([40**0.5])


def test_an_animation_has_its_frames(tmp_path):
    X, y, model = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0], MLP(2, [4, 2], seed=0)
    animation = plots.Animation(model, X, y)
    fit(model, X, y, epochs=3, on_epoch=animation)
    assert Image.open(animation.save(tmp_path / "xor.gif")).n_frames == 3


@pytest.mark.parametrize("options", [{}, {"test_share": 0}, {"test_share": 0.5}])
def test_every_judged_row_of_a_sorted_table_is_shown(options):
    area = np.linspace(20, 200, 10_000)
    result = learn(pd.DataFrame({"area": area, "rent": 9 * area}), epochs=0, **options)
    true = predicted_against_true(result).axes[0].collections[0].get_offsets()[:, 0]
    assert len(true) == len((result.test or result.train).X) and true.max() > 1790


def test_a_boundary_says_when_it_shows_a_sample():
    points = np.linspace([-1, -1], [1, 1], 6000)
    (axes,) = plots.decision_boundary(banded, points, np.arange(6000) // 2000).axes
    assert axes.get_title("right") == "1 row in 4 is shown"
    assert [len(dots.get_offsets()) for dots in axes.collections[:3]] == [500] * 3


PEOPLE = pd.DataFrame({"height": [150.0, 160, 185, 170], "weight": [70.0, 50, 90, 55]})


@pytest.mark.parametrize(
    ("options", "titles"),
    [
        ({}, ["height", "weight"]),
        ({"whiten": True}, ["whitened mix 1", "whitened mix 2"]),
        ({"ignore": "weight", "ramps": 2}, ["height (ramp 1)", "height (ramp 2)"]),
    ],
)
def test_a_tables_boundary_has_its_names_and_units(options, titles):
    result = learn(PEOPLE.assign(y=list("aabb")), epochs=1, **options)
    (axes,) = plots.decision_boundary(result.model, *result.train).axes
    assert [axes.get_xlabel(), axes.get_ylabel()] == titles
    expected = result.train.X if options else PEOPLE.to_numpy()
    np.testing.assert_allclose(axes.collections[0].get_offsets(), expected[:2])


def test_a_plot_takes_a_frames_columns_by_name():
    model, y, swapped = MLP(2, [2], seed=0), [0, 0, 1, 1], PEOPLE[["weight", "height"]]
    fit(model, PEOPLE, y, epochs=1)
    assert plots.decision_boundary(model, swapped, y).axes[0].get_xlabel() == "height"
    for draw in (plots.decision_boundary, plots.confusion_matrix, plots.gradient_sizes):
        assert draw(model, swapped, y).render("png", 30) == draw(model, PEOPLE, y).render("png", 30)


@pytest.mark.parametrize("n", [13, 36, 62])
def test_every_class_of_many_is_named(n):
    names = [f"c{k}" for k in range(n)]
    plot = plots.confusion_matrix(MLP(1, [n], seed=0), range(n), range(n), names)
    FigureCanvasAgg(plot).draw()
    for texts in (plot.axes[0].get_xticklabels(), plot.axes[0].get_yticklabels()):
        boxes = [text.get_window_extent() for text in texts]
        assert [text.get_text() for text in texts] == names
        assert {box.count_overlaps(boxes) for box in boxes} == {1}


def test_one_layer_or_one_epoch_is_numbered_1():
    for plot in (plots.gradient_sizes(MLP(1, [1], seed=0), [2], [0]), plots.learning_curves([0.5])):
        low, high = plot.axes[0].get_xlim()
        assert [x for x in plot.axes[0].get_xticks() if low <= x <= high] == [1]


@pytest.mark.parametrize("sizes", [(4, 3), (3, 4), (2, 6), (6, 2), (1, 12), (12, 1), (2, 3, 2)])
def test_no_weight_covers_another_or_a_neuron(sizes, monkeypatch):
    monkeypatch.setattr("nn.diagram.Picture", lambda scene: scene)
    monkeypatch.setattr("nn.diagram.framed", lambda parts: parts)
    shapes = [p for p in MLP(sizes[0], sizes[1:], seed=0).diagram() if hasattr(p, "height")]
    assert sum(p.id.endswith("weight") for p in shapes) == 12
    for a, b in combinations(shapes, 2):
        assert 2 * abs(a.x - b.x) >= a.width + b.width or 2 * abs(a.y - b.y) >= a.height + b.height
