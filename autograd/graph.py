"""Ways to walk, search and re-run a graph. None recurses, and none changes the graph."""

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from operator import attrgetter
from unicodedata import normalize

from autograd.support.language import tr, tr_later
from autograd.support.notation import listed, pretty, split_index
from autograd.value import Value, data_of, topological_order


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
