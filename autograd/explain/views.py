"""The four views of a graph. Each is the same graph with nodes merged.

operations  every node
named       unnamed nodes merged into the named quantity that they lead to
neurons     the same, with a network's parameters left off the picture
layers      the same, with the members of each vector merged into one box
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from math import prod

from autograd.derivatives import numeric_edges, sweep
from autograd.graph import region, require_value
from autograd.support.notation import spare_names, split_index
from autograd.value import Value, topological_order

VIEWS = ("operations", "named", "neurons", "layers")
MAX_BOXES, MAX_LINKS = 400, 800  # Graphviz needs seconds beyond this, and nobody can read it
MAX_LENGTH = 10_000  # of all the edges together, in columns


@dataclass(eq=False)
class Box:
    """One quantity, or one vector of them."""

    name: str
    members: list[Value]
    hidden: bool = False
    incoming: list["Link"] = field(default_factory=list, repr=False)
    outgoing: list["Link"] = field(default_factory=list, repr=False)

    @property
    def role(self) -> str:
        return self.members[0].role

    @cached_property
    def shape(self) -> tuple[int, ...]:
        """() for a number, (n,) for a vector, (rows, columns) for a matrix; examples come first."""
        if len(self.members) == 1:
            return ()
        places = {split_index(member.label)[1] for member in self.members}
        sizes = [len(set(axis)) for axis in zip(*(p.split(",") for p in places if p), strict=False)]
        examples, left_over = divmod(len(self.members), prod(sizes))
        if left_over:
            return (len(self.members),)
        return (examples, *sizes) if examples > 1 else tuple(sizes)


@dataclass(eq=False)
class Link:
    """An edge between boxes. Each entry is (source member, target member, ∂target/∂source)."""

    source: Box
    target: Box
    entries: list[tuple[Value, Value, float]]

    @property
    def local(self) -> float:
        """The local derivative, where both ends are single numbers."""
        return self.entries[0][2]

    @property
    def is_scalar(self) -> bool:
        return len(self.source.members) == len(self.target.members) == 1


class View:
    """Boxes in topological order, and the links between them. `keep` stays unmerged."""

    def __init__(self, root: Value, kind: str, keep: Iterable[Value] = ()) -> None:
        if kind not in VIEWS:
            raise ValueError(f"There is no view {kind!r}. Choose from {', '.join(VIEWS)}.")
        self.root, self.kind = require_value(root), kind
        self.order = topological_order(root)
        spare, kept = spare_names(node.label for node in self.order), {root, *keep}
        self.names = {
            node: node.label or self._name_for(node, spare)
            for node in self.order
            if kind == "operations" or node.label or not node.parents or node in kept
        }

    def _name_for(self, node: Value, spare: Iterator[str]) -> str:
        free = node is self.root and all(other.label != "f" for other in self.order)
        return "f" if free else next(spare)

    @cached_property
    def edges(self) -> dict[Value, list[tuple[Value, float]]]:
        """For each quantity, those that it is computed from, with the composite derivative."""
        edges = {}
        for node in self.names:
            if self.kind == "operations" or not node.parents:
                edges[node] = list(numeric_edges(node))
            else:
                reached = sweep(region(node, self.names))
                edges[node] = [
                    (x, d) for x, d in reached.items() if x in self.names and x is not node
                ]
        return edges

    @cached_property
    def boxes(self) -> list[Box]:
        if self.kind == "layers":
            try:
                return self._vectors(by_depth=False)
            except CycleError:  # a name is used at two depths, as when a layer is applied twice
                return self._vectors(by_depth=True)
        hidden = ("parameter", "target") if self.kind == "neurons" else ()
        return self._link([
            Box(name, [node], node.role in hidden and node is not self.root)
            for node, name in self.names.items()
        ])  # fmt: skip

    @property
    def links(self) -> list[Link]:
        return [link for box in self.boxes for link in box.incoming]

    @cached_property
    def main_chain(self) -> list[Box]:
        """The longest way from an input to the result."""
        longest: dict[Box, list[Box]] = {}
        for box in self.boxes:
            ways = [longest[link.source] for link in box.incoming]
            best = max(ways, key=lambda way: (len(way), way[0].role == "input"), default=[])
            longest[box] = [*best, box]
        return longest[self.boxes[-1]]

    def _vectors(self, by_depth: bool) -> list[Box]:
        depth = dict.fromkeys(self.names, 0)  # the longest way from here to the result
        for node in reversed(self.names) if by_depth else ():
            for source, _ in self.edges[node]:
                depth[source] = max(depth[source], depth[node] + 1)
        groups = defaultdict[tuple[str, int, str], list[Value]](list)
        for node, name in self.names.items():
            role = "root" if node is self.root else node.role
            groups[split_index(name)[0], depth[node], role].append(node)
        boxes = self._link([
            Box(name if len(members) > 1 else self.names[members[0]], members)
            for (name, *_), members in groups.items()
        ])  # fmt: skip
        sources = {box: [link.source for link in box.incoming] for box in boxes}
        return list(TopologicalSorter(sources).static_order())

    def _link(self, boxes: list[Box]) -> list[Box]:
        box_of = {member: box for box in boxes for member in box.members}
        for box in boxes:
            links: dict[object, Link] = {}
            for member in box.members:
                for i, (source, local) in enumerate(self.edges[member]):
                    key = i if self.kind == "operations" else box_of[source]  # x·x has two edges
                    if key not in links:
                        links[key] = Link(box_of[source], box, [])
                        box_of[source].outgoing.append(links[key])
                    links[key].entries.append((source, member, local))
            box.incoming = list(links.values())
        return boxes

    def fits(self, most_boxes: int = MAX_BOXES) -> bool:
        """Whether this view is small enough to lay out. Counts before it builds anything."""
        if self.kind == "layers":
            shown = len({split_index(name)[0] for name in self.names.values()})
        else:
            shown = sum(self.kind != "neurons" or node.role != "parameter" for node in self.names)
        if shown > most_boxes or len(self.boxes) > 5 * MAX_BOXES:
            return False
        links = sum(not link.source.hidden for link in self.links)
        return links <= MAX_LINKS and self.length <= MAX_LENGTH

    @cached_property
    def columns(self) -> dict[Box, int]:
        """How many boxes lie on the longest way to each one that is shown."""
        column: dict[Box, int] = {}
        for box in (box for box in self.boxes if not box.hidden):
            column[box] = max((column.get(link.source, -1) + 1 for link in box.incoming), default=0)
        return column

    @cached_property
    def length(self) -> int:
        """The columns that the edges cross, once each box is drawn up close to its first use."""
        ends = ([self.columns[link.target] for link in box.outgoing] for box in self.columns)
        return sum(sum(own) - len(own) * (min(own) - 1) for own in ends if own)


def choose_view(root: Value, kind: str | None = None) -> View:
    """The view asked for, or else the most detailed one that can be read on a slide."""
    view = View(root, kind) if kind else _most_readable(root)
    if view.fits():
        return view
    coarser = VIEWS[VIEWS.index(view.kind) + 1 :]
    if better := next((other for other in coarser if View(root, other).fits(40)), None):
        advice = f'Use view="{better}".'
    else:
        advice = 'Group quantities with vector("v", values) and use view="layers", or name fewer.'
    raise ValueError(
        f"The {view.kind} view of this graph has more than {MAX_BOXES} boxes or {MAX_LINKS} edges, "
        f"or its edges are too long to lay out. {advice}"
    )


def _most_readable(root: Value) -> View:
    named = View(root, "named")
    if any(node.role == "parameter" or split_index(node.label)[1] for node in named.names):
        neurons = View(root, "neurons")
        return neurons if neurons.fits(12) else View(root, "layers")
    has_names = any(node.parents and node is not root for node in named.names)
    return named if has_names or len(named.order) > 10 else View(root, "operations")
