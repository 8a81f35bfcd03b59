"""Ways to walk, search and re-run a graph. None recurses, and none changes the graph."""

import re
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from math import isclose
from operator import attrgetter
from typing import TypeVar
from unicodedata import normalize

from autograd import ops
from autograd.support.language import tr, tr_later
from autograd.support.notation import listed, pretty, split_index
from autograd.value import Value, data_of, topological_order

T = TypeVar("T")


def require_value(root: object) -> Value:
    """`root`, if it is the single result that pictures, steps and paths start from."""
    if isinstance(root, Value):
        return root
    kind = type(root)
    if hasattr(root, "backward") or kind.__name__ == "Value":
        raise TypeError(
            f"Expected Retrograd's Value, but this {kind.__name__} is from {kind.__module__}. "
            "Build the graph again after `from autograd import Value`."
        )
    raise TypeError(
        f"Expected one Value, such as a loss, but got a {kind.__name__}. Compute the "
        "result first, or make it from text with parse('x^2', x=1)."
    )


def ancestors(root: Value, stops_at: Callable[[Value], bool]) -> list[Value]:
    """`root` and the nodes behind it, parents first. Those that the walk stops at are left out."""
    nodes, seen = [] if stops_at(root) else [root], {root}
    for node in nodes:
        for parent in node.parents:
            if parent not in seen:
                seen.add(parent)
                if not stops_at(parent):
                    nodes.append(parent)
    return sorted(nodes, key=attrgetter("birth"))


def region(root: Value, boundary: Container[Value]) -> list[Value]:
    """`root` and the inner nodes behind it, up to but not including the boundary, parents first."""
    return ancestors(root, lambda node: node is not root and (not node.parents or node in boundary))


def downstream(order: Iterable[Value], sources: Iterable[Value]) -> list[Value]:
    """The nodes of `order` that depend on one of the sources, the sources included."""
    reached = set(sources)
    nodes = []
    for node in order:
        if node in reached or not reached.isdisjoint(node.parents):
            reached.add(node)
            nodes.append(node)
    return nodes


def find(root: Value, name: Value | str, shown: Mapping[Value, str] | None = None) -> Value:
    """The node behind `root` that has this name. h1, h_1, h₁ and h[1] are one name.

    A `Value` is returned as it is. `shown` gives the names in a picture, in place of the labels.
    """
    first, *others = find_all(root, name, shown)
    if others:
        problem = tr_later("{name} is a vector. Choose one of its members, such as {member}.")
        raise ValueError(tr(problem, name=name, member=first.label))
    return first


def find_all(
    root: Value, name: Value | str, shown: Mapping[Value, str] | None = None
) -> list[Value]:
    """Like `find`, but the name of a vector or a matrix gives each of its members."""
    if not isinstance(name, str):
        return [require_value(name)]
    names = shown or {x: x.label for x in topological_order(require_value(root)) if x.label}
    for spelled in (pretty, _without_markup):
        wanted = spelled(name.strip())
        found = [x for x in names if spelled(names[x]) == wanted]
        if len(found) == 1:
            return found
        members = [x for x in names if spelled(split_index(names[x])[0]) == wanted]
        if not found and len(members) == len({names[x] for x in members}) > 0:
            return members
    if alike := found or members or [x for x in names if spelled(x.label) == wanted]:
        problem = tr_later("Several quantities are named {name}: {names}. Pass the Value itself.")
        raise ValueError(tr(problem, name=name, names=listed([names[x] for x in alike], 10)))
    if known := listed(list(dict.fromkeys(names[x] for x in names if x.label)), 30):
        problem = tr_later("No quantity is named {name}. The names are: {names}.")
        raise ValueError(tr(problem, name=name, names=known))
    raise ValueError(tr("No quantity is named {name}. None has a name yet.", name=name))


def _without_markup(name: str) -> str:
    """A name without what is hard to type: subscripts, superscripts and LaTeX's braces."""
    return normalize("NFKC", pretty(re.sub(r"[_{}\s]", "", normalize("NFKC", name))))


def fold(
    order: Iterable[Value],
    compute: Callable[[Value, list[T | float]], T],
    results: dict[Value, T] | None = None,
) -> dict[Value, T]:
    """A result for each node: `compute(node, operands)`, with each parent's result in its place.

    This is every forward pass but the first: on copies, on formulas, or with more digits.
    `results` holds those that are known already, and gets the new ones.
    """
    results = {} if results is None else results
    for node in order:
        if node not in results:
            operands = [results[x] if isinstance(x, Value) else x for x in node.operands]
            results[node] = compute(node, operands)
    return results


def rerun(root: Value, changes: Mapping[Value, float]) -> dict[Value, Value]:
    """A copy of each node, recomputed with the given nodes held at new numbers."""

    def copy(node: Value, operands: list[Value | float]) -> Value:
        new: Value = node.op(*operands) if node.op else Value(node.data)
        new.label, new.role, new.data = node.label, node.role, changes.get(node, new.data)
        return new

    return fold(topological_order(root), copy)


def outline(roots: Sequence[Value], inputs: Sequence[Value]) -> list[object]:
    """All that a graph is, apart from its inputs' numbers. Equal outlines are one function."""
    places: dict[Value, int] = {x: -i for i, x in enumerate(inputs, 1)}
    rows: list[object] = []
    for node in topological_order(*roots):
        if node not in places:
            places[node] = len(rows)
            operands = [(places[x],) if isinstance(x, Value) else x for x in node.operands]
            rows.append((node.op, operands) if node.op else node.data)
    return [*rows, [places[root] for root in roots]]


def is_stale(order: Iterable[Value]) -> bool:
    """Whether some `.data` has changed since the nodes after it were computed."""
    try:
        return any(
            node.op and node.op.value(*map(data_of, node.operands)) != node.data for node in order
        )
    except (ArithmeticError, ValueError):
        return True


def is_on_a_kink(node: Value) -> bool:
    """Whether the node's operation has no derivative at its numbers, as max has none at a tie."""
    if node.op in (ops.maximum, ops.minimum):
        return isclose(*map(data_of, node.operands), abs_tol=1e-12)
    at_zero = (ops.relu, ops.leaky_relu, ops.abs, ops.step, ops.sign)
    return node.op in at_zero and abs(data_of(node.operands[0])) < 1e-12
