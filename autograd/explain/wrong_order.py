"""Why the backward pass needs topological order: the same pass, run without it."""

from dataclasses import dataclass
from math import isclose

from autograd.derivatives import gradients_of
from autograd.explain.views import View, choose_view
from autograd.support.language import tr, tr_later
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
    early: list[Value]  # the nodes that were visited while contributions were still to come

    @property
    def too_early(self) -> list[Value]:
        """Those whose visit lost something first, and then those whose late arrivals were 0."""
        return sorted(self.early, key=lambda node: isclose(self.passed_on[node], self.wrong[node]))

    def table(self) -> Table:
        visits = {node: f"{i}" for i, node in enumerate(self.passed_on, 1)}
        rows = [
            [
                pretty(self.names[node]),
                visits.get(node, ""),
                short(self.passed_on[node], 4) if node in visits else "",
                short(self.wrong[node], 4),
                short(self.right[node], 4),
                self._remark(node),
            ]
            for node in [*self.passed_on, *(node for node in self.names if not node.parents)]
        ]
        header = [
            tr("quantity"),
            tr("visit"),
            tr("passed on"),
            tr("ends with"),
            tr("true gradient"),
            "",
        ]
        title = tr("Backward, visiting each node as soon as it is reached")
        return Table(header, rows, title, self._lesson())

    def _remark(self, node: Value) -> str:
        if node in self.early:
            return tr("too early")
        return "" if isclose(self.wrong[node], self.right[node]) else tr("wrong")

    def _lesson(self) -> str:
        if not self.early:
            return tr("Here no node is visited too early. Try a graph that uses a quantity twice.")
        first = self.too_early[0]
        fault = tr_later(
            "{name} passed on {number} before all its contributions had arrived, and the rest "
            "never reached its parents."
        )
        if isclose(self.passed_on[first], self.wrong[first]):
            fault = tr_later(
                "{name} passed on {number} before all its contributions had arrived. At this point "
                "the rest add 0, so nothing is lost, but only by luck."
            )
        fault = tr(fault, name=pretty(self.names[first]), number=short(self.passed_on[first], 4))
        return f"{fault}\n" + tr("In topological order a node waits for every node that uses it.")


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
    return max(attempts, key=lambda attempt: (bool(attempt.early), attempt.wrong != attempt.right))


def _depth_first(view: View, direction: int) -> WrongOrder:
    sums, passed_on, pending = dict.fromkeys(view.names, 0.0) | {view.root: 1.0}, {}, [view.root]
    early: dict[Value, None] = {}
    while pending:
        node = pending.pop()
        if node.parents and node not in passed_on:
            passed_on[node] = sums[node]
            for parent, local in view.edges[node][::direction]:
                sums[parent] += local * sums[node]
                pending.append(parent)
                if parent in passed_on:
                    early[parent] = None
    return WrongOrder(view.names, passed_on, sums, gradients_of(view.root), list(early))
