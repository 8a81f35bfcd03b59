"""One derivative to be worked out, and the backward pass replayed with faults in it.

The numbers on a sheet depend on this file, so it asks nothing of the views, which may change.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial, reduce
from math import prod
from typing import NamedTuple

from autograd import ops
from autograd.derivatives import forward_sweep, gradients_of, merged_edges, numeric_edges, sweep
from autograd.formula.algebra.derivative import COMPACT
from autograd.formula.algebra.printer import Printer, Term
from autograd.graph import downstream, fold, require_value
from autograd.support.language import Phrase, tr, tr_lazy
from autograd.support.notation import pretty, short, spare_names, split_index
from autograd.typeset.text import text
from autograd.typeset.tree import name
from autograd.value import Value, topological_order

MAX_OPERATIONS = 500  # between x and f; every one of them is tried as the site of every mistake

Edges = list[tuple[Value, float]]
Fault = tuple[Hashable, Value, Edges]  # where it is, the node, and the node's edges under the fault
Changes = Mapping[Value, Edges]
Answers = Iterator[tuple[Phrase, float]]  # a sentence that says where, and the number that results


class Path(NamedTuple):
    """The nodes from x to f, and the local derivative between each and the next."""

    nodes: tuple[Value, ...]
    factors: tuple[float, ...]

    @property
    def product(self) -> float:
        return prod(reversed(self.factors), start=1.0)


@dataclass(frozen=True)
class Mention:
    """An unnamed node in a sentence. Nodes that have one formula have one `number`."""

    number: int
    write: Callable[[], str] = field(compare=False)

    def __str__(self) -> str:
        return self.write()


class BackwardPass:
    """All that is the same for every derivative of one result."""

    def __init__(self, f: Value) -> None:
        self.graph, self.gradients = topological_order(f), gradients_of(f)
        self.edges = {node: list(numeric_edges(node)) for node in self.graph}
        self.has_softmax = any(node.op is ops.logsumexp for node in self.graph)
        self.sizes = sizes(self.graph, self.edges.__getitem__)


backward_pass = lru_cache(maxsize=4)(BackwardPass)  # a sheet asks for one derivative after another


def sizes(order: list[Value], edges: Callable[[Value], Edges]) -> dict[Value, float]:
    """Each gradient as the sum over its paths, without their signs."""
    return sweep(order, lambda node: [(x, abs(local)) for x, local in edges(node)])


class Problem:
    """∂f/∂x. `lr` is the learning rate, where weights are also being updated.

    If the reader has the formula only in letters, `called` says what they know each node as.
    """

    def __init__(
        self, f: Value, x: Value, lr: float | None = None, called: Mapping[Value, str] | None = None
    ) -> None:
        self.f, self.x, self.lr, self._called = require_value(f), x, lr, called or {}
        whole = backward_pass(f)
        self.graph, self.gradients, self._right_edges = whole.graph, whole.gradients, whole.edges
        self.order = downstream(self.graph, [x])
        self.nodes = self.order[1:]  # everything computed from x
        if len(self.nodes) > MAX_OPERATIONS:
            raise ValueError(
                f"There are {len(self.nodes):,} operations from x to f, and mistakes are only "
                f"looked for in up to {MAX_OPERATIONS}. Use gradcheck, or a smaller example."
            )
        self.right = self.gradients.get(x, 0.0)
        self._named_edges: dict[Value, Edges] = {}
        self.made: Changes = {}  # the faults that are in this pass already
        self.tried: list[tuple[Phrase, Changes]] = []  # what `under` has replayed

    def edges(self, node: Value) -> Edges:
        return self.made[node] if node in self.made else self._right_edges[node]

    def local(self, node: Value, i: int) -> float:
        """The derivative by parent i. It is 0 if a fault has sent that edge elsewhere."""
        if node not in self.made:
            return node.local_grads[i]
        return sum(local for x, local in self.made[node][i : i + 1] if x is node.parents[i])

    def after(self, changes: Changes) -> "Problem":
        """The problem as someone sees it who has these faults, and may go on to make another."""
        later = copy(self)
        later.made, later.tried, later._named_edges = self._with(changes), [], {}
        vars(later).pop("tangents", None)
        later.gradients = defaultdict(float, sweep(self.graph, later.edges))
        later.right = later.gradients[self.x]
        return later

    def holding(self, gradients: Mapping[Value, float]) -> "Problem":
        """The problem for someone who goes on from these gradients, right or wrong."""
        held = {node: g for node, g in gradients.items() if node in self.nodes[:-1]}
        cut = {
            node: [(x, 0.0 if x in held else local) for x, local in numeric_edges(node)]
            for node in self.nodes
            if node is self.f or not held.keys().isdisjoint(node.parents)
        }
        if not held:
            return self
        # Each now comes straight from f: along its own edge, if it has one.
        direct = [(x, held.pop(x, local)) for x, local in cut[self.f]]
        return self.after(cut | {self.f: [*direct, *held.items()]})

    def _with(self, changes: Changes) -> Changes:
        if not self.made:
            return changes
        both = {n: _composed(n, self.made[n], changes[n]) for n in changes if n in self.made}
        return {**self.made, **changes, **both}

    @cached_property
    def tangents(self) -> dict[Value, float]:
        """∂node/∂x, for x and everything computed from it."""
        return forward_sweep(self.order, {self.x: 1.0}, self.edges)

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
        """The named quantities that a named one is computed from, with each one's derivative."""
        if node in self.names and node not in self._named_edges:
            self._named_edges[node] = merged_edges(node, self.names, self.edges)
        return self._named_edges.get(node, [])

    @cached_property
    def is_network(self) -> bool:
        return any(node.role == "parameter" for node in self.graph)

    @cached_property
    def has_softmax(self) -> bool:
        """Nobody differentiates a softmax's parts by hand, so no mistake is sought there."""
        return any(node.op is ops.logsumexp for node in self.nodes)

    def paths(
        self, edges: Callable[[Value], Iterable[tuple[Value, float]]], most: int
    ) -> list[Path]:
        """The first paths from x to f along these edges."""
        onward = defaultdict[Value, Edges](list)
        for node in self.nodes:
            for source, local in edges(node):
                onward[source].append((node, local))
        found, pending = list[Path](), [Path((self.x,), ())]
        while pending and len(found) < most:
            nodes, factors = path = pending.pop()
            if nodes[-1] is self.f:
                found.append(path)
            pending += [Path((*nodes, n), (*factors, d)) for n, d in reversed(onward[nodes[-1]])]
        return found

    def replay(self, changes: Changes) -> float:
        """The gradient of x when these nodes pass theirs back along other edges."""
        changes = self._with(changes)
        found = sweep(self.order, {**self._right_edges, **changes}.__getitem__)
        return float(found.get(self.x, 0.0))

    def under(self, faults: Iterable[Fault], sentence: str) -> Answers:
        """The answer with the fault at each place alone, and then at all of them.

        `sentence` has the placeholder {place}.
        """
        places: dict[Hashable, dict[Value, Edges]] = {}
        for place, node, edges in faults:
            places.setdefault(place, {})[node] = edges
        if len(places) > 1:
            everywhere = reduce(lambda a, b: tr_lazy("{first} and {last}", first=a, last=b), places)
            places[everywhere] = {n: e for p in places.values() for n, e in p.items()}
        for place, changes in places.items():
            self.tried.append((tr_lazy(sentence, place=place), changes))
            yield self.tried[-1][0], self.replay(changes)

    def mention(self, node: Value) -> str | Mention:
        """What to call a node in a sentence: its name, its layer's name, or else its formula."""
        if node in self._called:
            return self._called[node]
        if label := self.names.get(node):
            return pretty(split_index(label)[0] if self.is_network and node.parents else label)
        return self._mentions[node]

    def name(self, node: Value) -> str | Mention:
        """As `mention`, but a neuron keeps its own number."""
        return self._called.get(node) or pretty(node.label) or self.mention(node)

    @cached_property
    def _mentions(self) -> dict[Value, str | Mention]:
        by_formula: dict[Hashable, Mention] = {}

        def mention(node: Value, operands: list[str | Mention | float]) -> str | Mention:
            new = Mention(len(by_formula), partial(_formula, node, self.names))
            return by_formula.setdefault((node.op, *operands), new)

        return fold(self.graph, mention, dict(self.names))


def _formula(node: Value, names: Mapping[Value, str]) -> str:
    term = Printer(3).formula(node, names, lambda x: Term(name(names[x])))
    if term:
        return text(term.math)
    return tr("the {operation} that gives {number}", operation=node.op, number=short(node.data))


def called_in_letters(entries: Mapping[Value, list[list[Value]]], root: Value) -> dict[Value, str]:
    """Each number in an example of `root`, under the name or formula of the part that it is for."""
    parts, called, waiting = topological_order(root), dict[Value, str](), list[Value]()
    named = {part for part in parts if part.label}
    for part in parts:
        own = (x for row in entries.get(part, ()) for x in row if isinstance(x, Value))
        waiting += topological_order(*own) if part.label or part.parents else ()
        words = pretty(part.label)
        if part.parents and not words:
            term = COMPACT.formula(part, named, lambda x: Term(name(x.label)))
            words = text(term.math) if term else ""
        if words:  # or else it is too long to read, and goes under the next part's
            called, waiting = dict.fromkeys(waiting, words) | called, []
    return called


def _composed(node: Value, first: Edges, second: Edges) -> Edges:
    """Two faults in one node. Each multiplies an edge by some factor, and the edge gets both."""
    right, edges = list(numeric_edges(node)), list(second)
    for i, ((x, local), (_, a), (y, b)) in enumerate(zip(right, first, second, strict=False)):
        if x is y:
            edges[i] = x, (a * b / local if local else a or b)
    return edges + first[len(right) :]


def changed(node: Value, i: int, local: float, parent: Value | None = None) -> Edges:
    """The node's edges, with another local derivative on edge i, and perhaps another parent."""
    edges = list(numeric_edges(node))
    edges[i] = (edges[i][0] if parent is None else parent, local)
    return edges
