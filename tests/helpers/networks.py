"""The graphs that the pictures and the player are tested on."""

from functools import cache

from autograd import parse
from autograd.explain.example import Example
from nn import MLP, SGD, cross_entropy, fit, squared_error
from nn.data.builtin import open_table
from nn.reference import reference_network

SEVERAL_PATHS = "g = (5-3x)^2; h = (2+3x)^3; f = exp(2g + 0.5h)"


def formula():
    return parse(SEVERAL_PATHS, x=1)


def two_two_one():
    return reference_network()[1]


def three_four_two():
    return squared_error(MLP(3, [4, 2], "sigmoid", "sigmoid", seed=0)([0.33, 0.67, 1]), [1, 0])


@cache
def _iris():
    table = open_table("iris")
    *columns, species = table.columns
    classes = sorted(set(species))
    rows = [[float(cell) - 3.5 for cell in row] for row in zip(*columns, strict=True)]
    model, y = MLP(4, [8, 3], "tanh", "softmax", seed=0), [classes.index(s) for s in species]
    fit(model, rows, y, optimizer=SGD(model.parameters(), 0.05), epochs=15, engine="eager")
    cells = [(name, column[70]) for name, column in zip(table.names, columns, strict=False)]
    return model, Example("iris, row 71", cells, classes, species[70], "virginica"), rows[70], y[70]


def four_eight_three():
    """Trained, and on a row of real data."""
    model, example, x, y = _iris()
    return cross_entropy(model(example.values(x)), y)


CLASSROOM = [formula, two_two_one, three_four_two, four_eight_three]
