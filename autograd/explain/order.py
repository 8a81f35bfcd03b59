"""Why the backward pass needs topological order: the same pass, run without it."""

from dataclasses import dataclass
from math import isclose

from autograd.derivatives import gradients_of
from autograd.explain.views import View, choose_view
from autograd.support.notation import pretty, short
from autograd.support.text_table import ShownAsTable, Table
from autograd.value import Value


@dataclass(repr=False)
class WrongOrder(ShownAsTable):
    """`passed_on` is what each node held when it was visited, and `right` its true gradient."""

    names: dict[Value, str]
    passed_on: dict[Value, float]
    wrong: dict[Value, float]
    right: dict[Value, float]

    @property
    def too_early(self) -> list[Value]:
        """The nodes that were visited while contributions were still to come."""
        return [n for n, held in self.passed_on.items() if not isclose(held, self.wrong[n])]

    def table(self) -> Table:
        early = self.too_early
        visits = {node: f"{i}" for i, node in enumerate(self.passed_on, 1)}
        rows = [
            [
                pretty(self.names[node]),
                visits.get(node, ""),
                short(self.passed_on[node], 4) if node in visits else "",
                short(self.wrong[node], 4),
                short(self.right[node], 4),
                "too early"
                if node in early
                else ""
                if isclose(self.wrong[node], self.right[node])
                else "wrong",
            ]
            for node in [*self.passed_on, *(node for node in self.names if not node.parents)]
        ]
        lesson = (
            "Here no node happens to be visited too early. Try a graph that uses a quantity twice."
        )
        if early:
            lesson = (
                f"{pretty(self.names[early[0]])} passed on {short(self.passed_on[early[0]], 4)} "
                "before all its contributions had arrived, and the rest never reached its "
                "parents.\n"
                "In topological order a node waits for every node that uses it."
            )
        header = ["quantity", "visit", "passed on", "ends with", "true gradient", ""]
        return Table(header, rows, "Backward, visiting each node as soon as it is reached", lesson)


def wrong_order(f: Value) -> WrongOrder:
    """Run the backward pass depth first, as is tempting, and compare it with the true gradients.

    >>> x = Value(3.0)
    >>> h = x * x
    >>> result = wrong_order(h * h + h)
    >>> result.wrong[x], result.right[x]
    (6.0, 114.0)
    """
    view = choose_view(f, "operations")
    attempts = [_depth_first(view, direction) for direction in (1, -1)]
    return next((attempt for attempt in attempts if attempt.too_early), attempts[0])


def _depth_first(view: View, direction: int) -> WrongOrder:
    sums, passed_on, pending = dict.fromkeys(view.names, 0.0) | {view.root: 1.0}, {}, [view.root]
    while pending:
        node = pending.pop()
        if node.parents and node not in passed_on:
            passed_on[node] = sums[node]
            for parent, local in view.edges[node][::direction]:
                sums[parent] += local * sums[node]
                pending.append(parent)
    return WrongOrder(view.names, passed_on, sums, gradients_of(view.root))
