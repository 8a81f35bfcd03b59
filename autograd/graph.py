"""Ways to walk, search and re-run a graph. None recurses, and none changes the graph."""

from collections.abc import Container, Iterable, Mapping, Sequence
from operator import attrgetter

from autograd.support.notation import pretty
from autograd.value import Value, data_of, topological_order


def require_value(root: object) -> Value:
    """`root`, if it is the single result that pictures, steps and paths start from."""
    if not isinstance(root, Value):
        raise TypeError(
            f"Expected one Value, such as a loss, but got a {type(root).__name__}. Compute the "
            "result first, or make it from text with parse('x^2', x=1)."
        )
    return root


def region(root: Value, boundary: Container[Value]) -> list[Value]:
    """`root` and the inner nodes behind it, up to but not including the boundary, parents first."""
    nodes, seen = [root], {root}
    for node in nodes:
        for parent in node.parents:
            if parent.parents and parent not in boundary and parent not in seen:
                seen.add(parent)
                nodes.append(parent)
    return sorted(nodes, key=attrgetter("birth"))


def downstream(order: Iterable[Value], sources: Iterable[Value]) -> list[Value]:
    """The nodes of `order` that depend on one of the sources, the sources included."""
    reached = set(sources)
    nodes = []
    for node in order:
        if node in reached or not reached.isdisjoint(node.parents):
            reached.add(node)
            nodes.append(node)
    return nodes


def find(root: Value, name: Value | str) -> Value:
    """The node behind `root` that has this name. A `Value` is returned as it is."""
    if not isinstance(name, str):
        return require_value(name)
    named = [node for node in topological_order(require_value(root)) if node.label]
    matches = [node for node in named if pretty(node.label) == pretty(name)]
    if len(matches) > 1:
        raise ValueError(f"{len(matches)} quantities are named {name}. Pass the Value itself.")
    if not matches:
        known = ", ".join(list(dict.fromkeys(node.label for node in named))[:30]) or "none"
        raise ValueError(f"No quantity is named {name}. The names are: {known}.")
    return matches[0]


def rerun(root: Value, changes: Mapping[Value, float]) -> dict[Value, Value]:
    """A copy of each node, recomputed with the given nodes held at new numbers."""
    copies: dict[Value, Value] = {}
    for node in topological_order(root):
        if node.op is None:
            copy = Value(node.data)
        else:
            copy = node.op(*(copies[x] if isinstance(x, Value) else x for x in node.operands))
        copy.label, copy.role, copy.data = node.label, node.role, changes.get(node, copy.data)
        copies[node] = copy
    return copies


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
