"""The four views of a graph. Each is the same graph with nodes merged.

operations  every node
named       unnamed nodes merged into the named quantity that they lead to
neurons     the same, with no box in the picture for a network's parameters and targets
layers      the same, with the members of each vector merged into one box
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from autograd import ops
from autograd.derivatives import merged_edges, numeric_edges
from autograd.explain.example import Example, example_behind
from autograd.explain.names import families, vectors
from autograd.formula.in_letters import Shapes, as_a_loss, in_letters
from autograd.formula.shapes import Whole, name_the_parts
from autograd.graph import find, find_all, require_value
from autograd.support.matrices import Rows
from autograd.support.notation import short, split_index
from autograd.value import Value, topological_order

VIEWS = ("operations", "named", "neurons", "layers")
MAX_BOXES, MAX_LINKS = 400, 800  # Graphviz needs seconds beyond this, and nobody can read it
MAX_LENGTH = 10_000  # of all the edges together, in columns
MOST_DIGITS = 15  # all that a float can be trusted with


@dataclass(eq=False)
class Box:
    """One quantity, or one vector of them.

    `shape` is () for a number, (n,) for a vector and (rows, columns) for a matrix.
    """

    name: str
    members: list[Value]
    shape: tuple[int, ...] = ()
    hidden: bool = False
    incoming: list["Link"] = field(default_factory=list, repr=False)
    outgoing: list["Link"] = field(default_factory=list, repr=False)

    @property
    def role(self) -> str:
        return self.members[0].role

    @property
    def values(self) -> list[float]:
        return [member.data for member in self.members]

    def as_rows(self, numbers: Sequence[float]) -> Rows:
        """One number for each member, in the box's shape. A vector is a column."""
        width = self.shape[1] if len(self.shape) == 2 else 1
        return [list(numbers[i : i + width]) for i in range(0, len(numbers), width)]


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
    """Boxes in topological order, and the links between them. `keep` stays unmerged.

    Of several results, `root` is the last. No two quantities have the same name.
    """

    def __init__(
        self,
        results: Value | Sequence[Value],
        kind: str,
        keep: Iterable[Value] = (),
        digits: int = 4,
    ) -> None:
        if kind not in VIEWS:
            raise ValueError(f"There is no view {kind!r}. Choose from {', '.join(VIEWS)}.")
        if not (isinstance(digits, int) and 1 <= digits <= MOST_DIGITS):
            raise ValueError(f"Choose from 1 to {MOST_DIGITS} digits, not {digits!r}.")
        several = isinstance(results, (list, tuple)) and results
        self.roots = list(dict.fromkeys(map(require_value, several or [results])))
        self.root, self.kind, self.digits = self.roots[-1], kind, digits
        self.order = topological_order(*self.roots)
        self.is_in_letters = isinstance(self.root, Whole)  # and so has no numbers
        self._kept = kept = {*self.roots, *keep}
        shown = [
            node
            for node in self.order
            if kind == "operations" or node.label or not node.parents or node in kept
            if node.role != "constant" or node in kept
        ]
        self.families = families(shown, self.roots)
        names = {m: own.name_of(i) for own in self.families for i, m in own.members.items()}
        self.names = {node: names[node] for node in shown}

    def regrouped(self, kind: str) -> "View":
        """Another view of the same results. The last three kinds differ only in their boxes."""
        if "operations" in (kind, self.kind):
            return View(self.roots, kind, self._kept, self.digits)
        other = object.__new__(View)
        shared = (
            "roots",
            "root",
            "digits",
            "order",
            "_kept",
            "families",
            "names",
            "edges",
            "is_in_letters",
        )
        vars(other).update({key: getattr(self, key) for key in shared}, kind=kind)
        return other

    def show(self, x: float) -> str:
        """A number, as every box, edge and line of this view writes it."""
        return short(x, self.digits)

    @cached_property
    def is_network(self) -> bool:
        """Whether some quantity is a neuron's weighted sum."""
        sums = (node for node in self.names if node.op is ops.dot)
        return any(parent.role == "parameter" for node in sums for parent in node.parents)

    @cached_property
    def example(self) -> Example | None:
        """The row of real data behind this graph, if there is one."""
        return example_behind(self.names)

    @cached_property
    def captions(self) -> dict[Value, str]:
        """What the inputs and outputs stand for in that row."""
        return self.example.captions(self.names) if self.example else {}

    @cached_property
    def edges(self) -> dict[Value, list[tuple[Value, float]]]:
        """For each quantity, those that it is computed from, with the composite derivative."""
        edges: dict[Value, list[tuple[Value, float]]] = {}
        for node in self.names:
            if not node.parents:
                edges[node] = []
            elif (
                self.kind == "operations" and not self.is_in_letters
            ) or self._has_nothing_to_merge(node):
                edges[node] = list(numeric_edges(node))
            else:
                edges[node] = merged_edges(node, self.names)
        return edges

    def _has_nothing_to_merge(self, node: Value) -> bool:
        """Whether its parents are all shown, and none of them twice."""
        return len(self.names.keys() & node.parents) == len(node.parents)

    @cached_property
    def boxes(self) -> list[Box]:
        if self.kind == "layers":
            groups = vectors(self.families, self.edges, self.names)
            return self._link([Box(*group) for group in groups])
        hidden = ("parameter", "target") if self.kind == "neurons" else ()
        return self._link([
            Box(name, [node], hidden=node.role in hidden and node not in self.roots)
            for node, name in self.names.items()
        ])  # fmt: skip

    @cached_property
    def box_of(self) -> dict[Value, Box]:
        return {member: box for box in self.boxes for member in box.members}

    @property
    def links(self) -> list[Link]:
        return [link for box in self.boxes for link in box.incoming]

    @cached_property
    def main_chain(self) -> list[Box]:
        """The longest path from an input to the result."""
        longest: dict[Box, list[Box]] = {}
        for box in self.boxes:
            paths = [longest[link.source] for link in box.incoming]
            best = max(
                paths, key=lambda path: (len(path), _likeness_to_an_input(path[0])), default=[]
            )
            longest[box] = [*best, box]
        return longest[self.box_of[self.root]]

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
            shown = len({family.label for family in self.families})
        else:
            shown = sum(self.kind != "neurons" or node.role != "parameter" for node in self.names)
        if shown > most_boxes or len(self.boxes) > 5 * MAX_BOXES:
            return False
        if sum(not box.hidden for box in self.boxes) > most_boxes:
            return False
        links = sum(not link.source.hidden for link in self.links)
        return links <= MAX_LINKS and self.length <= MAX_LENGTH

    @cached_property
    def columns(self) -> dict[Box, int]:
        """How many boxes lie on the longest path to each one that is shown."""
        column: dict[Box, int] = {}
        for box in (box for box in self.boxes if not box.hidden):
            column[box] = max((column.get(link.source, -1) + 1 for link in box.incoming), default=0)
        return column

    @cached_property
    def length(self) -> int:
        """The columns that the edges cross, once each box is drawn up close to its first use."""
        ends = ([self.columns[link.target] for link in box.outgoing] for box in self.columns)
        return sum(sum(own) - len(own) * (min(own) - 1) for own in ends if own)


def _likeness_to_an_input(box: Box) -> tuple[bool, bool]:
    """A formula does not say, but the board calls its weights w and b, and its input x."""
    return box.role == "input" and box.name[0] not in "wWbθ", box.name[0] in "xX"


def as_a_graph(f: Any, shapes: Shapes | None = None) -> Any:
    """A formula's text as a graph in letters. Anything else stays as it is."""
    if isinstance(f, str):
        return as_a_loss(name_the_parts(in_letters(f, shapes)))
    if shapes:
        raise ValueError(
            "shapes are for a formula with no point. Pass its text, or leave them out."
        )
    return f


def choose_view(results: Value | Sequence[Value], kind: str | None = None, digits: int = 4) -> View:
    """The view asked for, or else the most detailed one that can be read on a slide."""
    if isinstance(results, Whole) and kind in (None, "neurons", "layers"):
        kind = "named"  # each vector is one box already
    view = View(results, kind, digits=digits) if kind else _most_readable(results, digits)
    if view.fits():
        return view
    coarser = VIEWS[VIEWS.index(view.kind) + 1 :]
    if better := next((other for other in coarser if view.regrouped(other).fits(40)), None):
        advice = f'Use view="{better}".'
    else:
        advice = 'Group quantities with vector("v", values) and use view="layers", or name fewer.'
    raise ValueError(
        f"The {view.kind} view of this graph has more than {MAX_BOXES} boxes or {MAX_LINKS} edges, "
        f"or its edges are too long to lay out. {advice}"
    )


def _most_readable(results: Value | Sequence[Value], digits: int) -> View:
    named = View(results, "named", digits=digits)
    if named.is_network or any(split_index(node.label)[1] for node in named.names):
        neurons = named.regrouped("neurons")
        has_a_matrix = any("," in split_index(node.label)[1] for node in named.names)
        is_small = neurons.fits(12) and (named.is_network or not has_a_matrix)
        return neurons if is_small else named.regrouped("layers")
    has_names = any(node.parents and node not in named.roots for node in named.names)
    return named if has_names or len(named.order) > 10 else named.regrouped("operations")


# ---- `find`, by the names that a picture shows. These include v₁ for an unnamed node, and h⁽²⁾


def quantities(f: Value, name: Value | str) -> list[Value]:
    return find_all(f, name, View(f, "operations").names if isinstance(name, str) else None)


def quantity(f: Value, name: Value | str) -> Value:
    return find(f, name, View(f, "operations").names if isinstance(name, str) else None)
