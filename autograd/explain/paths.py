"""∂f/∂x is the sum, over every path from x to f, of the product of the local derivatives on it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import islice, pairwise
from math import inf, log, prod
from typing import Any

from autograd.derivatives import grad_along
from autograd.explain.views import View, quantity
from autograd.graph import downstream
from autograd.support.language import tr, tr_plural
from autograd.support.notation import pretty, short, whole
from autograd.support.text_table import ShownAsTable, Table
from autograd.typeset.equations import equation
from autograd.typeset.text import text
from autograd.typeset.tree import Marked, Math, Number, Symbol, Word, factor, joined, partial, row
from autograd.value import Value

MOST_LISTED, MOST_STOPS = 12, 12
MOST_RANKED = 10_000  # paths in order of size; any others follow in the order of the graph
MOST_TERMS = 4  # in a sum that is written out


@dataclass(frozen=True)
class Path:
    """The quantities from x to f, and the local derivative between each and the next."""

    nodes: tuple[Value, ...]
    names: tuple[str, ...]
    factors: tuple[float, ...]
    digits: int = 4

    @property
    def product(self) -> float:
        return prod(reversed(self.factors), start=1.0)

    @property
    def route(self) -> str:
        names = list(map(pretty, self.names))
        return " → ".join(names if len(names) <= MOST_STOPS else [*names[:4], "…", *names[-4:]])

    @property
    def working(self) -> Math:
        if len(self.factors) < 2:
            return Number(self.product, self.digits)
        factors = [factor(x, self.digits) for x in self.factors[:MOST_STOPS]]
        if len(self.factors) > MOST_STOPS:
            factors.append(Symbol("…"))
        return joined("·", factors)

    @property
    def line(self) -> Math:
        sides = equation(Marked("local", self.working), Number(self.product, self.digits))
        return row(Word(f"{self.route}:  "), sides)

    def named_only(self) -> "Path":
        """The same path with its unnamed stops merged into the edges."""
        stops = [
            i for i, node in enumerate(self.nodes) if node.label or i in (0, len(self.factors))
        ]
        return Path(
            tuple(self.nodes[i] for i in stops),
            tuple(self.names[i] for i in stops),
            tuple(prod(self.factors[i:j]) for i, j in pairwise(stops)),
            self.digits,
        )

    def __repr__(self) -> str:
        return f"{self.route}: {text(self.working)} = {short(self.product, self.digits)}"


class Paths(ShownAsTable, Sequence[Path]):
    """Every path from x to the view's result, the largest product first. Each is made on demand.

    `.number` counts them, even beyond what `len` can return, and `.total` is their sum.
    """

    def __init__(self, x: Value, view: View) -> None:
        self.x, self.view = x, view
        between = [node for node in downstream(view.order, [x]) if node in view.names]
        self._onward: dict[Value, list[tuple[Value, float]]] = {node: [] for node in (x, *between)}
        for node in between[1:]:
            for source, local in view.edges[node]:
                if source in self._onward:
                    self._onward[source].append((node, local))
        self._counts, self._best = {view.root: 1}, {view.root: 0.0}  # of the paths on from a node
        for node in reversed(between[:-1]):
            self._onward[node].sort(key=self._promise, reverse=True)
            self._counts[node] = sum(self._counts[later] for later, _ in self._onward[node])
            self._best[node] = self._promise(self._onward[node][0])
        self._ranked: list[int] = []
        self._ranking = self._by_size()
        self.number = self._counts.get(x, 0)
        self.total: float = grad_along(view.order, [x])[0]

    def __len__(self) -> int:
        return self.number

    def __iter__(self) -> Iterator[Path]:
        return map(self.__getitem__, range(self.number))

    def __getitem__(self, index: Any) -> Any:
        rank = range(self.number)[index]
        if isinstance(rank, range):
            return [self[i] for i in rank]
        wanted = min(rank + 1, MOST_RANKED) - len(self._ranked)
        self._ranked += islice(self._ranking, max(wanted, 0))
        if rank < MOST_RANKED:
            return self._path(self._ranked[rank])
        serial = rank - MOST_RANKED
        for taken in sorted(self._ranked):
            if taken <= serial:
                serial += 1
        return self._path(serial)

    def _promise(self, edge: tuple[Value, float]) -> float:
        """The logarithm of the largest product that starts with this edge."""
        return _log_size(edge[1]) + self._best[edge[0]]

    def _path(self, serial: int) -> Path:
        """The path with this number, when they are numbered by the edge taken at each node."""
        nodes, factors = [self.x], []
        while nodes[-1] is not self.view.root:
            for later, local in self._onward[nodes[-1]]:
                if serial < self._counts[later]:
                    nodes.append(later)
                    factors.append(local)
                    break
                serial -= self._counts[later]
        names = tuple(self.view.names[node] for node in nodes)
        return Path(tuple(nodes), names, tuple(factors), self.view.digits)

    def _by_size(self) -> Iterator[int]:
        """The paths' numbers, largest product first.

        From any node the best path on takes the first edge each time. Every other edge on that path
        is a turning to come back to, when nothing more promising is left.
        """
        turnings = [(-self._best[self.x], 0, 0.0, self.x)]
        while turnings:
            _, serial, so_far, node = heappop(turnings)
            yield serial
            while node is not self.view.root:
                (first, local), *others = self._onward[node]
                skipped = self._counts[first]
                for later, slope in others:
                    size = so_far + _log_size(slope)
                    heappush(turnings, (-size - self._best[later], serial + skipped, size, later))
                    skipped += self._counts[later]
                node, so_far = first, so_far + _log_size(local)

    @property
    def _ends(self) -> tuple[str, str]:
        return self.view.names.get(self.x) or self.x.label or "x", self.view.names[self.view.root]

    @property
    def heading(self) -> str:
        x, f = map(pretty, self._ends)
        if self.number > MOST_TERMS:
            return tr(
                "{count} paths from {x} to {f}, largest first", count=whole(self.number), x=x, f=f
            )
        return tr_plural(
            "{n} path from {x} to {f}", "{n} paths from {x} to {f}", self.number, x=x, f=f
        )

    @property
    def sum_line(self) -> Math:
        """∂f/∂x as the sum of the products."""
        digits, terms = self.view.digits, None
        if 1 < self.number <= MOST_TERMS:
            terms = joined("+", [factor(path.product, digits) for path in self])
        return equation(partial(*self._ends[::-1]), terms, Number(self.total, digits))

    def table(self, most: int = MOST_LISTED) -> Table:
        listed, show = list(islice(self, most)), self.view.show
        brief = [path.named_only() for path in listed]
        stay_apart = len({path.nodes for path in brief}) == len(brief)
        if stay_apart and any(path.nodes[1:-1] for path in brief):
            listed = brief
        derivative = text(partial(*self._ends[::-1]))
        below = tr(
            "{derivative} = the sum of the products = {total}",
            derivative=derivative,
            total=show(self.total),
        )
        if rest := self.number - len(listed):
            more = tr_plural("… and {n} more path", "… and {n} more paths", rest, n=whole(rest))
            below = f"{more}\n{below}"
        return Table(
            [tr("path"), tr("local derivatives"), tr("product")],
            [[path.route, text(path.working), show(path.product)] for path in listed],
            self.heading,
            below,
        )


def _log_size(x: float) -> float:
    return log(abs(x)) if x else -inf


def paths(x: Value | str, f: Value, view: str = "operations", *, digits: int = 4) -> Paths:
    """The paths from `x`, a `Value` or its name, to `f`.

    >>> x = Value(3.0, label="x")
    >>> [path.product for path in paths(x, x * x + x)]
    [3.0, 3.0, 1.0]
    """
    start = quantity(f, x)
    if not isinstance(x, str) and f.birth < start.birth and f in View(start, "operations").names:
        raise ValueError("paths takes the input first and the result second: paths(x, f).")
    return Paths(start, View(f, view, [start], digits))
