"""Columns for the neurons of dense layers, which Graphviz would shuffle and tie in knots."""

from collections import defaultdict
from math import hypot

from autograd.explain.views import Box, Link, View
from autograd.render.picture import COLOURS, label_lines, label_text
from autograd.support.notation import split_index

BOX, ROW, LABEL_WIDTH, LABEL_HEIGHT = 100, 76, 68, 17  # in points


def is_dense(view: View) -> bool:
    """Whether this is a neurons view in which some member of a vector has three wires on a side."""
    return view.kind == "neurons" and any(
        len(box.outgoing) > 2 or sum(not link.source.hidden for link in box.incoming) > 2
        for box in view.boxes
        if split_index(box.name)[1] and not box.hidden
    )


class Grid:
    def __init__(self, view: View) -> None:
        columns = defaultdict[int, list[Box]](list)
        for box, depth in view.columns.items():
            columns[depth].append(box)
        fans = [max(len(box.outgoing) for box in column) for column in columns.values()]
        self.places: dict[Box, tuple[float, float]] = {}
        x, row = 0.0, max(ROW, LABEL_HEIGHT * (max(fans) + 1))
        for column, fan in zip(columns.values(), fans, strict=True):
            middle = (len(column) - 1) / 2
            self.places |= {box: (x, (middle - i) * row) for i, box in enumerate(column)}
            x += BOX + LABEL_WIDTH * (fan + 1) / 2

    def on_the_wire(self, link: Link, words: str) -> dict[str, str]:
        """A label 1/(n + 1) of the way along each of n wires, before they meet a neighbour's."""
        (x, y), (x_end, y_end) = self.places[link.source], self.places[link.target]
        distance = hypot(x_end - x - 0.8 * BOX, y_end - y) / (len(link.source.outgoing) + 1)
        # A wire that touched the number would look like a minus sign.
        spaced = label_text(f"\u00a0\u00a0{words}\u00a0", COLOURS["local"])
        label = label_lines([spaced], padding=0)
        return {
            "taillabel": label.replace("<table", '<table bgcolor="white"'),
            "labeldistance": f"{distance / 10:.1f}",
            "labelangle": "0",
            "tailport": "e",
            "headport": "w",
        }
