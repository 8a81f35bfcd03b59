"""Copies and pickles of graphs, of any depth.

Left alone, `pickle` and `copy.deepcopy` would recurse from a node to its parents. Here a node is
saved as the list of all its ancestors, parents first, so each refers only to what is already saved.
"""

import copyreg
from operator import attrgetter
from typing import Any
from weakref import WeakValueDictionary

from autograd.value import NOT_COMPUTED, Value, topological_order

_fields = attrgetter("data", "label", "role", "op", "local_grads")


class _Record:
    """Stands for one node while it is being saved."""

    def __init__(self, node: Value) -> None:
        self.node = node

    def __reduce__(self) -> tuple[Any, ...]:
        node = self.node
        operands = [_record(x) if isinstance(x, Value) else x for x in node.operands]
        grad = None if node.grad is NOT_COMPUTED else node.grad
        return _restore, (operands, grad, *_fields(node))


# The copier keeps its records alive until it has finished. So two results that share a node share
# its record, and their copies share the node's copy.
_records: WeakValueDictionary[Value, _Record] = WeakValueDictionary()


def _record(node: Value) -> _Record:
    return _records.setdefault(node, _Record(node))


def _restore(operands: list[Value | float], grad: float | None, *fields: Any) -> Value:
    node = Value(0.0)
    node.data, node.label, node.role, node.op, node.local_grads = fields
    node.operands = tuple(operands)
    node.parents = tuple(x for x in operands if isinstance(x, Value))
    node.grad = NOT_COMPUTED if grad is None else grad
    return node


def _last(nodes: list[Value]) -> Value:
    return nodes[-1]


def _shallow_copy(node: Value) -> Value:
    return _restore(list(node.operands), node.grad, *_fields(node))


copyreg.pickle(Value, lambda root: (_last, ([_record(n) for n in topological_order(root)],)))
Value.__copy__ = _shallow_copy  # type: ignore[attr-defined]
