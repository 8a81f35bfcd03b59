"""A number that remembers where it came from, and the backward pass: the whole lesson.

Arithmetic on `Value`s builds a graph. Each result is a node that records its parents, and the local
derivative on the edge to each of them, which it gets from the table of rules in `ops.py`.
`backward` then multiplies those derivatives along the edges, and adds up over the paths.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress, count
from operator import attrgetter
from typing import Any

from autograd import ops
from autograd.ops import Op
from autograd.support import faults
from autograd.support.faults import Guarded, number

clock = count()
_birth = attrgetter("birth")
_blank = object.__new__  # makes an empty Value, since __init__ is for leaves


class Value(Guarded):  # Guarded adds only helpful errors, for slips such as math.exp(x) and x^2
    """One number in a computation, with its parents and the local derivative on each edge.

    >>> a, b = Value(2.0), Value(3.0)
    >>> f = a * b + a
    >>> f.backward()
    >>> f.data, a.grad, b.grad
    (8.0, 4.0, 2.0)
    """

    __slots__ = ("birth", "data", "grad", "has_grad", "label", "local_grads", "op", "operands",
                 "parents", "role")  # fmt: skip

    def __init__(self, data: float, label: str = "", *, role: str = "input") -> None:
        """A leaf: a number that is given, not computed. `make_node` makes all other nodes."""
        self.data = faults.leaf_number(data, label)
        self.grad = 0.0  # ∂result/∂self, once result.backward() has run
        self.has_grad = False  # whether it has run, since a gradient may well be 0
        self.parents: tuple[Value, ...] = ()  # the Values that this one was computed from
        self.local_grads: Sequence[float] = ()  # ∂self/∂parent, for each parent
        self.op: Op | None = None  # the operation that computed it
        self.operands: tuple[Value | float, ...] = ()  # what op was given: parents and constants
        self.birth = next(clock)  # nodes are numbered as they are made
        self.label = label  # its name in pictures
        self.role = role  # for pictures too: "input", "parameter", "target" or "result"

    # Each operator makes a new node, by one rule of the table.

    def __add__(self, other: Value | float) -> Value:
        return binary(ops.add, self, other)

    def __sub__(self, other: Value | float) -> Value:
        return binary(ops.sub, self, other)

    def __mul__(self, other: Value | float) -> Value:
        return binary(ops.mul, self, other)

    def __truediv__(self, other: Value | float) -> Value:
        return binary(ops.div, self, other)

    def __pow__(self, other: Value | float) -> Value:
        return binary(ops.pow if isinstance(other, Value) else ops.power, self, other)

    def backward(self) -> None:
        """Work out ∂self/∂node, as `node.grad`, for every node that this one was computed from."""
        order = topological_order(self)
        earlier = [node.grad for node in order]
        results = [node for node in order if node.parents]  # the other nodes are leaves
        for node in results:
            node.grad = 0.0  # a leaf keeps what it has, so that several examples can add up

        self.grad += 1.0  # ∂self/∂self
        for node in reversed(results):  # so a node's gradient is complete before it is passed on
            for parent, local in zip(node.parents, node.local_grads):
                parent.grad += local * node.grad  # * is the chain rule, += the sum over paths

        faults.require_finite(order, earlier)  # after an infinity, put `earlier` back and raise
        for node in order:
            node.has_grad = True

    # Python calls these when a plain number stands on the left, as in 3 * x.

    def __radd__(self, other: float) -> Value:
        return binary(ops.add, other, self)

    def __rsub__(self, other: float) -> Value:
        return binary(ops.sub, other, self)

    def __rmul__(self, other: float) -> Value:
        return binary(ops.mul, other, self)

    def __rtruediv__(self, other: float) -> Value:
        return binary(ops.div, other, self)

    def __rpow__(self, other: float) -> Value:
        return binary(ops.exponential, other, self)

    # Functions of one Value.

    def __neg__(self) -> Value:
        return unary(ops.neg, self)

    def __pos__(self) -> Value:
        return unary(ops.identity, self)

    def __abs__(self) -> Value:
        return unary(ops.abs, self)

    def exp(self) -> Value:
        return unary(ops.exp, self)

    def log(self) -> Value:
        return unary(ops.log, self)

    def sqrt(self) -> Value:
        return unary(ops.sqrt, self)

    def sin(self) -> Value:
        return unary(ops.sin, self)

    def cos(self) -> Value:
        return unary(ops.cos, self)

    def tanh(self) -> Value:
        return unary(ops.tanh, self)

    def sigmoid(self) -> Value:
        return unary(ops.sigmoid, self)

    def softplus(self) -> Value:
        return unary(ops.softplus, self)

    def relu(self) -> Value:
        return unary(ops.relu, self)

    def leaky_relu(self, leak: float = 0.01) -> Value:
        return binary(ops.leaky_relu, self, leak)

    # Comparisons look at the numbers, and make no node.

    def __lt__(self, other: Value | float) -> bool:
        return self.data < data_of(other)

    def __le__(self, other: Value | float) -> bool:
        return self.data <= data_of(other)

    def __gt__(self, other: Value | float) -> bool:
        return self.data > data_of(other)

    def __ge__(self, other: Value | float) -> bool:
        return self.data >= data_of(other)

    def __eq__(self, other: object) -> bool:
        """Equal to a number by its data, but to another `Value` only if it is the same node."""
        return self is other if isinstance(other, Value) else self.data == other

    __hash__ = object.__hash__

    def __bool__(self) -> bool:
        return self.data != 0

    def named(self, label: str) -> Value:
        """Give this quantity a name for pictures and steps, and return it."""
        self.label = str(label)
        return self

    def __copy__(self) -> Value:
        """Another node, with the same number and the same parents."""
        twin = make_node(self.op, self.operands, self.parents, self.data, self.local_grads)
        twin.grad, twin.has_grad = self.grad, self.has_grad
        twin.label, twin.role = self.label, self.role
        return twin

    def __repr__(self) -> str:
        label = f", label={self.label!r}" if self.label else ""
        return f"Value(data={self.data}, grad={float(self.grad)}{label})"

    def __format__(self, spec: str) -> str:
        return format(self.data, spec) if spec else repr(self)

    @classmethod
    def apply(cls, op: Op, operands: tuple[Any, ...]) -> Value:
        """The node op(*operands), for any number of operands. Calling an `Op` leads here.

        `unary` and `binary` do the same for the usual cases, in half the time.
        """
        numbers, is_parent = [], []
        for x in operands:
            if type(x) is float:  # a constant needs no gradient, so it is no parent and has no edge
                numbers.append(x)
                is_parent.append(False)
            elif type(x) is not cls and isinstance(x, cls):
                return x.apply(op, operands)  # a subclass of Value may make nodes in its own way
            elif isinstance(x, Value):
                numbers.append(x.data)
                is_parent.append(True)
            else:  # some other kind of number, such as an int: try again with floats
                operands = tuple([x if isinstance(x, Value) else number(x) for x in operands])
                return cls.apply(op, operands)
        y, partials = op.at(numbers)
        if all(is_parent):
            return make_node(op, operands, operands, y, partials)
        parents, local_grads = compress(operands, is_parent), compress(partials, is_parent)
        return make_node(op, operands, tuple(parents), y, tuple(local_grads))


def topological_order(*roots: Value) -> list[Value]:
    """The roots and every node that they were computed from, each after all its parents."""
    seen = set(roots)
    nodes = list(seen)
    for node in nodes:  # the list grows as we walk it, so no depth is too great
        for parent in node.parents:
            if parent not in seen:
                seen.add(parent)
                nodes.append(parent)
    nodes.sort(key=_birth)  # a node is always born after its parents
    return nodes


def unary(op: Op, x: Value) -> Value:
    """The forward pass of one operation: the node y = op(x), with its local derivative."""
    try:
        if type(x) is Value:
            y = op.value(x.data)
            operands = parents = (x,)
            return make_node(op, operands, parents, y, op.partials(x.data, y))
    except (ArithmeticError, ValueError):
        pass  # as for log(0). `apply` takes all the unusual cases
    return x.apply(op, (x,))


def binary(op: Op, a: Any, b: Any) -> Value:
    """The same for y = op(a, b), where one of the two may be a plain number."""
    try:
        if type(a) is Value and type(b) is Value:
            y = op.value(a.data, b.data)
            operands = parents = (a, b)
            return make_node(op, operands, parents, y, op.partials(a.data, b.data, y))
        if type(a) is Value and (type(b) is int or type(b) is float):  # x * 3 has one parent
            b = float(b)
            y = op.value(a.data, b)
            return make_node(op, (a, b), (a,), y, op.partials(a.data, b, y)[:1])
        if type(b) is Value and (type(a) is int or type(a) is float):  # and so has 3 * x
            a = float(a)
            y = op.value(a, b.data)
            return make_node(op, (a, b), (b,), y, op.partials(a, b.data, y)[1:])
    except (ArithmeticError, ValueError):
        pass  # as for 1/0
    if getattr(b, "ndim", 0):  # x * array: NumPy will call again for each element
        return NotImplemented  # type: ignore[no-any-return]
    node: Value = a if isinstance(a, Value) else b
    return node.apply(op, (a, b))


def make_node(
    op: Op | None,
    operands: tuple[Any, ...],
    parents: tuple[Value, ...],
    data: float,
    local_grads: Sequence[float],
) -> Value:
    """The node for a result that has been worked out. `__init__` says what each field holds."""
    node = _blank(Value)
    node.data = data
    node.grad = 0.0
    node.has_grad = False
    node.parents = parents
    node.local_grads = local_grads
    node.op = op
    node.operands = operands
    node.birth = next(clock)
    node.label = ""
    node.role = "result"
    return node


def data_of(x: Value | float) -> float:
    """The number in a `Value` or a constant."""
    return x.data if isinstance(x, Value) else number(x)
