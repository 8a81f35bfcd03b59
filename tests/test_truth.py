"""Every equation and label is true. Set RETROGRAD_GRAPHS=10000 for a longer search."""

import os

import pytest
from evaluator import check_script
from random_graphs import random_graph

from autograd.explain.script import Options, Script
from autograd.explain.views import VIEWS, View

GRAPHS, SHARES = int(os.environ.get("RETROGRAD_GRAPHS", "160")), 8


def check_everything_about(seed):
    f, x = random_graph(seed)
    digits = 4 if seed % 7 == 0 else 13  # with 13, rounding can excuse nothing
    # Edge by edge, the neurons view says what the named view says.
    paces = ("edge", "edge", ("neuron", "layer")[seed // SHARES % 2], "edge")
    for kind, by in zip(VIEWS, paces, strict=True):
        check_script(Script(View(f, kind, digits=digits), Options(), by))
    check_script(Script(View(f, VIEWS[seed % 3], [x], digits), Options(forward=x)))


@pytest.mark.parametrize("share", range(SHARES))
def test_every_line_and_label_of_random_graphs(share):
    for seed in range(share, GRAPHS, SHARES):
        try:
            check_everything_about(seed)
        except Exception as error:
            error.add_note(f"in random_graph({seed})")
            raise
