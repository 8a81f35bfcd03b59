"""Copies and pickles of graphs, of any depth.

Left alone, `pickle` and `copy.deepcopy` would recurse from a node to its parents. Here a node is
saved as the list of all its ancestors, parents first, so each refers only to what is already saved.
"""

import copyreg
from operator import attrgetter
from typing import Any
from weakref import WeakValueDictionary

from autograd import ops
from autograd.value import Value, topological_order

_fields = attrgetter("data", "grad", "has_grad", "label", "role", "op", "local_grads")


class _Record:
    """Stands for one node while it is being saved."""

    def __init__(self, node: Value) -> None:
        self.node = node

    def __reduce__(self) -> tuple[Any, ...]:
        node = self.node
        operands = [_record(x) if isinstance(x, Value) else x for x in node.operands]
        return _restore, (operands, *_fields(node))


# The copier keeps its records alive until it has finished. So two results that share a node share
# its record, and their copies share the node's copy.
_records: WeakValueDictionary[Value, _Record] = WeakValueDictionary()


def _record(node: Value) -> _Record:
    return _records.setdefault(node, _Record(node))


def _restore(operands: list[Value | float], *fields: Any) -> Value:
    node = Value(0.0)
    node.data, node.grad, node.has_grad, node.label, node.role, node.op, node.local_grads = fields
    node.operands = tuple(operands)
    node.parents = tuple(x for x in operands if isinstance(x, Value))
    return node


def _last(nodes: list[Value]) -> Value:
    return nodes[-1]


def _table_row(name: str) -> Any:
    return getattr(ops, name)


def _save_operation(op: ops.Op) -> tuple[Any, ...]:
    """A row of the table is saved by name, so that it comes back as the same object."""
    if op in ops.TABLE:
        return _table_row, (op.name,)
    return ops.Op, (op.name, op.notation, op.value, op.partials, op.arity, op.spelled)


copyreg.pickle(ops.Op, _save_operation)
copyreg.pickle(Value, lambda root: (_last, ([_record(n) for n in topological_order(root)],)))
