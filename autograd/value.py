"""A number that remembers where it came from, and the backward pass: the whole lesson."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import count
from math import isfinite, nan
from operator import attrgetter
from typing import Any

from autograd import ops
from autograd.ops import Op, UndefinedError, number

# A zero that can be told, with `is`, from a gradient that was worked out to be zero.
NOT_COMPUTED = float("0")

_clock = count()
_blank = object.__new__


def make_node(op: Op, operands: tuple[Any, ...], numbers: Sequence[float]) -> Value:
    """Run `op` on the operands' numbers, and record its value and its local derivatives."""
    node = _blank(Value)
    try:
        node.data = data = op.value(*numbers)
    except (ArithmeticError, ValueError) as error:
        raise op.undefined(numbers, error) from None
    try:
        node.local_grads = op.partials(*numbers, data)
    except (ArithmeticError, ValueError):
        node.local_grads = (nan,) * len(numbers)  # the value stands; backward() will object
    node.op = op
    node.operands = node.parents = operands
    node.grad = NOT_COMPUTED
    node.label = ""
    node.role = "result"
    node.birth = next(_clock)
    return node


def apply(op: Op, operands: tuple[Any, ...]) -> Value:
    """The node op(*operands). Plain numbers among the operands are constants, not parents."""
    if op.arity not in (None, len(operands)):
        raise TypeError(f"{op.name} takes {op.arity} argument(s), but got {len(operands)}.")
    if set(map(type, operands)) == {Value}:
        return make_node(op, operands, [x.data for x in operands])
    operands = tuple([x if isinstance(x, Value) else number(x) for x in operands])
    node = make_node(op, operands, [x.data if isinstance(x, Value) else x for x in operands])
    edges = [
        edge for edge in zip(operands, node.local_grads, strict=True) if type(edge[0]) is not float
    ]
    node.parents, node.local_grads = zip(*edges, strict=True)
    return node


def _unary(op: Op) -> Callable[[Value], Value]:
    return lambda x: make_node(op, (x,), (x.data,))


def _binary(
    op: Op, with_constant: Op | None = None, side: int = 0
) -> Callable[[Value, Any], Value]:
    """The method for `value op other`, or for `other op value` when `side` is 1."""

    def method(self: Value, other: Any) -> Value:
        if isinstance(other, Value):
            return make_node(op, (self, other), (self.data, other.data))
        if type(other) is float or type(other) is int:
            c = float(other)
        elif getattr(other, "ndim", 0):  # an array: NumPy will call again for each element
            return NotImplemented  # type: ignore[no-any-return]
        else:
            c = number(other)
        if side:
            node = make_node(with_constant or op, (c, self), (c, self.data))
        else:
            node = make_node(with_constant or op, (self, c), (self.data, c))
        node.parents, node.local_grads = (self,), (node.local_grads[side],)
        return node

    return method


def _in_place(symbol: str, plain: Callable[[Value, Any], Value]) -> Callable[[Value, Any], Value]:
    def method(self: Value, other: Any) -> Value:
        if self.role == "parameter" and not isinstance(other, Value):
            raise TypeError(
                f"`p {symbol}= …` would make a new Value and leave the network's parameter as it "
                f"was. Write `p.data {symbol}= …` to update it."
            )
        return plain(self, other)

    return method


class Value:
    """One number in a computation, with its parents and the local derivative on each edge.

    >>> x = Value(3.0)
    >>> y = x * x + 2 * x
    >>> y.backward()
    >>> y.data, x.grad
    (15.0, 8.0)
    """

    __slots__ = (
        "birth",
        "data",
        "grad",
        "label",
        "local_grads",
        "op",
        "operands",
        "parents",
        "role",
    )

    def __init__(self, data: float, label: str = "", *, role: str = "input") -> None:
        self.data = data if type(data) is float else number(data)
        if not isfinite(self.data):
            raise UndefinedError(f"A Value must be a finite number, but this one is {data}.")
        if not isinstance(label, str):
            raise TypeError(f"A label must be text, as in Value(1.0, label='x'), not {label!r}.")
        self.grad = NOT_COMPUTED
        self.label = label
        self.role = role  # a leaf is an "input", a "parameter" or a "target"
        self.op: Op | None = None  # None for a leaf
        self.operands: tuple[Value | float, ...] = ()  # the parents and constants, in order
        self.parents: tuple[Value, ...] = ()
        self.local_grads: Sequence[float] = ()  # ∂self/∂parent, for each parent
        self.birth = next(_clock)

    def named(self, label: str) -> Value:
        """Give this quantity a name for pictures and steps, and return it."""
        self.label = str(label)
        return self

    def backward(self) -> None:
        """Work out ∂self/∂node for every node that this one was computed from.

        Leaves add it to the gradient they hold; inner nodes get it afresh.
        """
        order = topological_order(self)
        leaves = [(node, node.grad) for node in order if not node.parents]
        finite = True
        for node in order:
            node.grad = 0.0
            finite = finite and isfinite(node.data)
        self.grad = 1.0

        for node in reversed(order):  # so a node's gradient is final before it is passed on
            grad, local_grads, i = node.grad, node.local_grads, 0
            for parent in node.parents:
                parent.grad += local_grads[i] * grad
                i += 1  # noqa: SIM113  (twice as fast as zip or enumerate on one or two parents)

        for leaf, earlier in leaves:
            leaf.grad += earlier
            finite = finite and isfinite(leaf.grad)
        if not finite:
            error = first_fault(order, attrgetter("grad"))
            for node in order:
                node.grad = NOT_COMPUTED
            for leaf, earlier in leaves:
                leaf.grad = earlier
            raise error

    apply = staticmethod(apply)

    __add__, __radd__ = _binary(ops.add), _binary(ops.add, side=1)
    __sub__, __rsub__ = _binary(ops.sub), _binary(ops.sub, side=1)
    __mul__, __rmul__ = _binary(ops.mul), _binary(ops.mul, side=1)
    __truediv__, __rtruediv__ = _binary(ops.div), _binary(ops.div, side=1)
    __iadd__, __isub__ = _in_place("+", __add__), _in_place("-", __sub__)
    __imul__, __itruediv__ = _in_place("*", __mul__), _in_place("/", __truediv__)
    __pow__, __rpow__ = _binary(ops.pow, ops.power), _binary(ops.pow, ops.exponential, side=1)
    __neg__, __pos__, __abs__ = _unary(ops.neg), _unary(ops.identity), _unary(ops.abs)
    exp, log, sqrt = _unary(ops.exp), _unary(ops.log), _unary(ops.sqrt)
    sin, cos, tanh = _unary(ops.sin), _unary(ops.cos), _unary(ops.tanh)
    sigmoid, relu, softplus = _unary(ops.sigmoid), _unary(ops.relu), _unary(ops.softplus)

    def leaky_relu(self, leak: float = 0.01) -> Value:
        return apply(ops.leaky_relu, (self, leak))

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

    def __float__(self) -> float:
        raise TypeError(
            "Turning a Value into a float would lose its gradient. Write x.exp() in place of "
            "math.exp(x), and so on, or x.data for the plain number."
        )

    def __xor__(self, other: object) -> Value:
        raise TypeError("In Python a power is written x**2, not x^2.")

    __rxor__ = __xor__

    def __repr__(self) -> str:
        label = f", label={self.label!r}" if self.label else ""
        return f"Value(data={self.data}, grad={self.grad}{label})"

    def __format__(self, spec: str) -> str:
        return format(self.data, spec) if spec else repr(self)


def data_of(x: Value | float) -> float:
    """The number in a `Value` or a constant."""
    return x.data if isinstance(x, Value) else number(x)


def peek(x: Value | float) -> float:
    """`data_of`, for a look that cannot change the result, such as a check on an argument.

    The tape refuses code that reads a number, but lets a function of this name pass.
    """
    return x.data if isinstance(x, Value) else number(x)


def topological_order(*roots: Value) -> list[Value]:
    """Every node that the roots were computed from, each after all its parents."""
    nodes = list(dict.fromkeys(roots))
    seen = set(nodes)
    for node in nodes:  # the list grows as we walk it, so no depth is too great
        for parent in node.parents:
            if parent not in seen:
                seen.add(parent)
                nodes.append(parent)
    nodes.sort(key=attrgetter("birth"))  # a node is always born after its parents
    return nodes


def first_fault(order: Sequence[Value], gradient: Callable[[Value], float]) -> UndefinedError:
    """The error for the first operation whose value, slope or gradient is not finite."""

    def blame(node: Value, fault: str) -> UndefinedError:
        what = node.op.describe([data_of(x) for x in node.operands]) if node.op else "a leaf"
        return UndefinedError(f"{f'{node.label} = ' if node.label else ''}{what} {fault}")

    for node in order:
        if not isfinite(node.data):
            return blame(node, f"is {node.data}, which has no gradient. Scale its inputs down.")
        if not all(map(isfinite, node.local_grads)):
            return blame(node, "has no finite slope. Move its input away from that point.")
    at_fault = (n for n in reversed(order) if not all(isfinite(gradient(p)) for p in n.parents))
    return blame(
        next(at_fault, order[-1]), "passes back a gradient too large for a float. Scale it down."
    )
