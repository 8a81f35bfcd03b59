"""∂f/∂x is the sum, over every path from x to f, of the product of the local derivatives on it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from math import prod
from typing import Any

from autograd.derivatives import grad_along
from autograd.explain.views import View
from autograd.formula.typeset import Math, factor, joined, text
from autograd.graph import downstream, find
from autograd.support.notation import counted, pretty, short
from autograd.support.text_table import ShownAsTable, Table
from autograd.value import Value

MOST_LISTED, MOST_STOPS = 12, 12


@dataclass(frozen=True)
class Path:
    """The quantities from x to f, and the local derivative between each and the next."""

    nodes: tuple[Value, ...]
    names: tuple[str, ...]
    factors: tuple[float, ...]

    @property
    def product(self) -> float:
        return prod(reversed(self.factors), start=1.0)

    @property
    def route(self) -> str:
        names = list(map(pretty, self.names))
        return " → ".join(names if len(names) <= MOST_STOPS else [*names[:4], "…", *names[-4:]])

    @property
    def working(self) -> Math:
        factors = list(map(factor, self.factors[:MOST_STOPS] or [1.0]))
        return joined("·", factors + [("symbol", "…")] * (len(self.factors) > MOST_STOPS))

    def named_only(self) -> "Path":
        """The same path with its unnamed stops merged into the edges."""
        stops = [
            i for i, node in enumerate(self.nodes) if node.label or i in (0, len(self.factors))
        ]
        return Path(
            tuple(self.nodes[i] for i in stops),
            tuple(self.names[i] for i in stops),
            tuple(prod(self.factors[i:j]) for i, j in pairwise(stops)),
        )

    def __repr__(self) -> str:
        return f"{self.route}: {text(self.working)} = {short(self.product, 4)}"


class Paths(ShownAsTable, Sequence[Path]):
    """Every path from x to the view's result. They are counted, and made only when asked for.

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
        self._counts = {view.root: 1}
        for node in reversed(between[:-1]):
            self._counts[node] = sum(self._counts[later] for later, _ in self._onward[node])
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
        nodes, factors = [self.x], []
        while nodes[-1] is not self.view.root:
            for later, local in self._onward[nodes[-1]]:
                if rank < self._counts[later]:
                    nodes.append(later)
                    factors.append(local)
                    break
                rank -= self._counts[later]
        return Path(tuple(nodes), tuple(self.view.names[n] for n in nodes), tuple(factors))

    def table(self) -> Table:
        f = pretty(self.view.names[self.view.root])
        x = pretty(self.view.names.get(self.x) or self.x.label or "x")
        listed = list(islice(self, MOST_LISTED))
        brief = [path.named_only() for path in listed]
        stay_apart = len({path.nodes for path in brief}) == len(brief)
        if stay_apart and any(path.nodes[1:-1] for path in brief):
            listed = brief
        rest = (
            f"… and {counted(self.number - len(listed), 'more path')}\n"
            if self.number > len(listed)
            else ""
        )
        return Table(
            ["path", "local derivatives", "product"],
            [[path.route, text(path.working), short(path.product, 4)] for path in listed],
            above=f"{counted(self.number, 'path')} from {x} to {f}",
            below=f"{rest}∂{f}/∂{x} = the sum of the products = {short(self.total, 4)}",
        )


def paths(x: Value | str, f: Value, view: str = "operations") -> Paths:
    """The paths from `x`, a `Value` or its name, to `f`.

    >>> x = Value(3.0, label="x")
    >>> [path.product for path in paths(x, x * x + x)]
    [3.0, 3.0, 1.0]
    """
    start = find(f, x)
    if not isinstance(x, str) and f.birth < start.birth and f in View(start, "operations").names:
        raise ValueError("paths takes the input first and the result second: paths(x, f).")
    return Paths(start, View(f, view, keep=[start]))
