"""One derivative to be worked out, and the backward pass replayed with faults in it.

The numbers on a sheet depend on this file, so it finds its own paths and asks nothing of the views.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from math import prod
from typing import NamedTuple

from autograd import ops
from autograd.derivatives import forward_sweep, gradients_of, numeric_edges, sweep
from autograd.formula.typeset import name, text
from autograd.formula.write import Term, formula
from autograd.graph import downstream, region, require_value
from autograd.support.notation import pretty, short, spare_names, split_index
from autograd.value import Value, topological_order

MAX_OPERATIONS = 500  # between x and f; every one of them is tried as the site of every mistake

Edges = list[tuple[Value, float]]
Fault = tuple[str, Value, Edges]  # where it is, the node, and the node's edges under the fault
Answers = Iterator[tuple[str, float]]  # a sentence that says where, and the number that results


class Way(NamedTuple):
    """A path from x to f, and the local derivative of each stride."""

    nodes: tuple[Value, ...]
    factors: tuple[float, ...]

    @property
    def product(self) -> float:
        return prod(reversed(self.factors), start=1.0)


class Problem:
    """∂f/∂x. `lr` is the learning rate, where weights are also being updated."""

    def __init__(self, f: Value, x: Value, lr: float | None = None) -> None:
        self.f, self.x, self.lr = require_value(f), x, lr
        self.graph = topological_order(f)
        self.order = downstream(self.graph, [x])
        self.nodes = self.order[1:]  # everything computed from x
        if len(self.nodes) > MAX_OPERATIONS:
            raise ValueError(
                f"There are {len(self.nodes):,} operations from x to f, and mistakes are only "
                f"looked for in up to {MAX_OPERATIONS}. Use gradcheck, or a smaller example."
            )
        self.gradients = gradients_of(f)
        self.right = self.gradients.get(x, 0.0)
        self._named_edges: dict[Value, Edges] = {}

    @cached_property
    def tangents(self) -> dict[Value, float]:
        """∂node/∂x, for x and everything computed from it."""
        return forward_sweep(self.order, {self.x: 1.0}, numeric_edges)

    @cached_property
    def names(self) -> dict[Value, str]:
        """The quantities that a sentence can name: inputs, labelled nodes, x and f."""
        labels = [node.label for node in self.graph]
        spare = spare_names(labels)
        return {
            node: node.label or ("f" if node is self.f and "f" not in labels else next(spare))
            for node in self.graph
            if node.label or not node.parents or node is self.x or node is self.f
        }

    def named_edges(self, node: Value) -> Edges:
        """The named quantities that a named one is computed from, with the whole slope of each."""
        if node in self.names and node not in self._named_edges:
            reached = sweep(region(node, self.names)).items()
            self._named_edges[node] = [
                (x, d) for x, d in reached if x in self.names and x is not node
            ]
        return self._named_edges.get(node, [])

    @cached_property
    def is_network(self) -> bool:
        return any(node.role == "parameter" for node in self.graph)

    @cached_property
    def has_softmax(self) -> bool:
        """Nobody differentiates a softmax's parts by hand, so no mistake is sought there."""
        return any(node.op is ops.logsumexp for node in self.nodes)

    @property
    def size(self) -> float:
        """The sum over the paths, without their signs."""
        edges = self.named_edges if self.has_softmax else numeric_edges
        found = sweep(self.order, lambda node: [(x, abs(local)) for x, local in edges(node)])
        return float(found.get(self.x, 0.0))

    def ways(self, edges: Callable[[Value], Iterable[tuple[Value, float]]], most: int) -> list[Way]:
        """The first paths from x to f along these edges."""
        onward = defaultdict[Value, Edges](list)
        for node in self.nodes:
            for source, local in edges(node):
                onward[source].append((node, local))
        found, pending = list[Way](), [Way((self.x,), ())]
        while pending and len(found) < most:
            nodes, factors = way = pending.pop()
            if nodes[-1] is self.f:
                found.append(way)
            pending += [Way((*nodes, n), (*factors, d)) for n, d in reversed(onward[nodes[-1]])]
        return found

    def replay(self, changes: Mapping[Value, Edges]) -> float:
        """The gradient of x when these nodes pass theirs back along other edges."""
        found = sweep(self.order, lambda n: changes[n] if n in changes else numeric_edges(n))
        return float(found.get(self.x, 0.0))

    def under(self, faults: Iterable[Fault], sentence: str) -> Answers:
        """The answer with the fault at each place alone, and then at all of them.

        `sentence` has {} where the place goes.
        """
        places: dict[str, dict[Value, Edges]] = {}
        for place, node, edges in faults:
            places.setdefault(place, {})[node] = edges
        if len(places) > 1:
            places[" and ".join(places)] = {n: e for p in places.values() for n, e in p.items()}
        for place, changes in places.items():
            yield sentence.format(place), self.replay(changes)

    def call(self, node: Value) -> str:
        """What to call a node in a sentence: its name, its layer's name, or else its formula."""
        if label := self.names.get(node):
            return pretty(split_index(label)[0] if self.is_network and node.parents else label)
        return self._spell(node)

    def _spell(self, node: Value) -> str:
        term = formula(node, self._atoms, short, ln=True)
        return text(term.math) if term else f"the {node.op} that gives {short(node.data)}"

    @cached_property
    def _atoms(self) -> dict[Value, Term]:
        return {node: Term(name(label)) for node, label in self.names.items()}


class Unworded(Problem):
    """For the draw, which must tell places apart but not depend on how formulas are printed."""

    def _spell(self, node: Value) -> str:
        return self._shapes[node]

    @cached_property
    def _shapes(self) -> dict[Value, str]:
        """One short word for all the nodes that have the same formula."""
        shapes, words = dict(self.names), dict[object, str]()
        for node in self.graph:
            if node not in shapes:
                operands = [shapes[x] if isinstance(x, Value) else x for x in node.operands]
                shapes[node] = words.setdefault((node.op, *operands), f"#{len(words)}")
        return shapes


def changed(node: Value, i: int, local: float, parent: Value | None = None) -> Edges:
    """The node's edges, with another local derivative on edge i, and perhaps another parent."""
    edges = list(numeric_edges(node))
    edges[i] = (edges[i][0] if parent is None else parent, local)
    return edges
