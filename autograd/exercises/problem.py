"""One derivative to be worked out, and the backward pass replayed with faults in it."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from autograd import ops
from autograd.derivatives import gradients_of, numeric_edges, sweep
from autograd.explain.views import View
from autograd.formula.typeset import name, text
from autograd.formula.write import Term, formula
from autograd.graph import downstream
from autograd.support.notation import pretty, short, split_index
from autograd.value import Value

MAX_OPERATIONS = 500  # between x and f; every one of them is tried as the site of every mistake

Edges = list[tuple[Value, float]]
Fault = tuple[str, Value, Edges]  # where it is, the node, and the node's edges under the fault
Answers = Iterator[tuple[str, float]]  # a sentence that says where, and the number that results


class Problem:
    """∂f/∂x. `lr` is the learning rate, where weights are also being updated."""

    def __init__(self, f: Value, x: Value, lr: float | None = None) -> None:
        self.f, self.x, self.lr = f, x, lr
        self.view = View(f, "named", keep=[x])
        self.order = downstream(self.view.order, [x])
        self.nodes = self.order[1:]  # everything computed from x
        if len(self.nodes) > MAX_OPERATIONS:
            raise ValueError(
                f"There are {len(self.nodes):,} operations from x to f, and mistakes are only "
                f"looked for in up to {MAX_OPERATIONS}. Use gradcheck, or a smaller example."
            )
        self.gradients = gradients_of(f)
        self.right = self.gradients.get(x, 0.0)
        self.tangents = {x: 1.0}  # ∂node/∂x
        for node in self.nodes:
            self.tangents[node] = sum(d * self.tangents.get(p, 0.0) for p, d in numeric_edges(node))

    @cached_property
    def is_network(self) -> bool:
        return any(node.role == "parameter" for node in self.view.order)

    @cached_property
    def has_softmax(self) -> bool:
        """Nobody differentiates a softmax's parts by hand, so no mistake is sought there."""
        return any(node.op is ops.logsumexp for node in self.nodes)

    @property
    def size(self) -> float:
        """The sum over the paths, without their signs."""
        edges = self.view.edges.__getitem__ if self.has_softmax else numeric_edges
        found = sweep(self.order, lambda node: [(x, abs(local)) for x, local in edges(node)])
        return float(found.get(self.x, 0.0))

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
        if label := self.view.names.get(node):
            return pretty(split_index(label)[0] if self.is_network and node.parents else label)
        term = formula(node, self._atoms, short)
        return text(term.math) if term else f"the {node.op} that gives {short(node.data)}"

    @cached_property
    def _atoms(self) -> dict[Value, Term]:
        return {node: Term(name(label)) for node, label in self.view.names.items()}


def changed(node: Value, i: int, local: float, parent: Value | None = None) -> Edges:
    """The node's edges, with another local derivative on edge i, and perhaps another parent."""
    edges = list(numeric_edges(node))
    edges[i] = (edges[i][0] if parent is None else parent, local)
    return edges
