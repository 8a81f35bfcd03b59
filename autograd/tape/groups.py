"""Gathering like nodes into groups, each of which can be one instruction."""

from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

from autograd import ops
from autograd.tape.nodes import Kind, Node, Nodes

# Spelling out takes fewer steps for fewer operands. Counting it as a fixed number keeps the
# softmaxes of a masked attention head, and all that follows them, in step.
_SPELLED_DEPTH = 8

_group = attrgetter("group")


@dataclass(eq=False)
class Group:
    """Nodes that do the same thing at the same depth, so that none can depend on another."""

    op: Any
    depth: int = 0
    varies: bool = False  # whether they depend on something whose gradient is wanted
    nodes: list[Node] = field(default_factory=list)


def group_nodes(nodes: Nodes, sources: set[Node]) -> list[Group]:
    """Set each node's group. Gives the computed groups, in an order fit to compute them in."""
    for kind, leaves in (
        (Kind.INPUT, nodes.inputs),
        (Kind.WEIGHT, nodes.weights),
        (Kind.CONSTANT, nodes.constants.values()),
    ):
        fixed, varying = Group(kind), Group(kind, varies=True)
        for leaf in leaves:
            leaf.group = varying if leaf in sources else fixed

    groups: dict[object, Group] = {}
    for node in nodes.inner:
        if isinstance(node.op, Kind):
            depth, varies = _standing(node)
            key: object = (node.op, depth, varies, _variety(node))
            group = groups.get(key) or groups.setdefault(key, Group(node.op, depth, varies))
        else:
            # Operands from the same groups are likely to lie in consecutive rows.
            exponent = node.operands[1] if node.op is ops.power else None
            key = (node.op, exponent, *map(_group, node.operands))
            group = groups.get(key) or groups.setdefault(key, Group(node.op, *_standing(node)))
        node.group = group
        group.nodes.append(node)
    return sorted(groups.values(), key=attrgetter("depth"))


def _standing(node: Node) -> tuple[int, bool]:
    """The node's depth, and whether it varies."""
    depth, varies = 0, node.op is Kind.WEIGHTED and node.detail[0].trained
    for group in set(map(_group, node.operands)):
        depth, varies = max(depth, group.depth + 1), varies or group.varies
    if node.op is Kind.SPELLED:
        for group in set(map(_group, node.detail[0])):
            depth, varies = max(depth, group.depth + _SPELLED_DEPTH), varies or group.varies
    return depth, varies


def _variety(node: Node) -> object:
    """What must also agree among the nodes of a group."""
    if node.op is Kind.WEIGHTED:
        return node.detail[0]
    return node.op is Kind.SUM and node.detail > 0
