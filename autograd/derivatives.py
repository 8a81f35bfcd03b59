"""Derivatives of functions: `grad`, `jacobian`, `hessian` and forward-mode `jvp`.

None of these touches `.grad`. Inside another derivative they run the table's rules on `Value`s,
so that the derivative is itself a graph and can be differentiated again.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import ContextVar
from math import isfinite, isnan
from typing import Any

from autograd import ops
from autograd.functions import Scalar
from autograd.graph import downstream
from autograd.value import Value, first_fault, peek, topological_order

Edges = Callable[[Value], Iterable[tuple[Value, Any]]]

_nested = ContextVar("nested", default=False)


def numeric_edges(node: Value) -> Iterator[tuple[Value, float]]:
    """Each parent, with the local derivative that the node recorded for it."""
    return zip(node.parents, node.local_grads, strict=True)


def symbolic_edges(node: Value) -> list[tuple[Value, Scalar]]:
    """Each parent, with the local derivative as a graph of its own."""
    if node.op is None:
        return []
    try:
        slopes = node.op.partials(*node.operands, node)
    except TypeError as error:
        raise TypeError(
            f"The partials of {node.op.name} cannot be differentiated again. Write them with "
            f"arithmetic and autograd's functions, not math's. ({error})"
        ) from None
    return [(x, s) for x, s in zip(node.operands, slopes, strict=True) if isinstance(x, Value)]


def sweep(order: Sequence[Value], edges: Edges = numeric_edges) -> dict[Value, Any]:
    """The backward pass from the last node of `order`, into a dictionary instead of `.grad`."""
    gradients: dict[Value, Any] = {order[-1]: 1.0}
    for node in reversed(order):
        if node in gradients:
            for parent, local in edges(node):
                part = local * gradients[node]
                gradients[parent] = gradients[parent] + part if parent in gradients else part
    return gradients


def gradients_of(root: Value) -> dict[Value, float]:
    """∂root/∂node for every node behind `root`, with the same errors as `backward()`."""
    order = topological_order(root)
    gradients = sweep(order)
    _require_finite(order, gradients)
    return gradients


def grad(f: Callable[..., Scalar]) -> Callable[..., Any]:
    """The gradient of `f`, as a function: a number for one argument, else a tuple.

    >>> grad(grad(lambda x: x**3))(2.0)
    12.0
    """

    def gradient(*xs: Scalar) -> Any:
        inputs, output, symbolic = _run(f, xs)
        if isinstance(output, Iterable):
            raise TypeError("grad needs a function with one output. For several, use jacobian.")
        slopes = _slopes(output, inputs, symbolic)
        return slopes[0] if len(slopes) == 1 else tuple(slopes)

    return gradient


def jacobian(f: Callable[..., Any]) -> Callable[..., list[list[Any]]]:
    """The Jacobian of `f`, as a function: one row per output, one column per argument."""

    def rows(*xs: Scalar) -> list[list[Any]]:
        inputs, outputs, symbolic = _run(f, xs)
        return [_slopes(output, inputs, symbolic) for output in as_list(outputs)]

    return rows


def hessian(f: Callable[..., Scalar]) -> Callable[..., list[list[Any]]]:
    """The matrix of second derivatives of `f`, as a function."""
    return jacobian(grad(f))


def jvp(f: Callable[..., Any], xs: Sequence[Scalar], vs: Sequence[Scalar]) -> tuple[Any, Any]:
    """Forward mode: f(xs), and its derivative along the direction `vs`.

    >>> jvp(lambda x, y: x * y, [2.0, 3.0], [1.0, 0.0])
    (6.0, 3.0)
    """
    if len(xs) != len(vs):
        raise ValueError(f"jvp needs one direction per input, but got {len(vs)} for {len(xs)}.")
    inputs, result, symbolic = _run(f, xs)
    symbolic = symbolic or any(isinstance(v, Value) for v in vs)
    outputs = [y if isinstance(y, Value) else Value(y) for y in as_list(result)]
    order = downstream(topological_order(*outputs), inputs)
    edges: Edges = symbolic_edges if symbolic else numeric_edges
    tangents: dict[Value, Any] = {x: ops.identity(v) for x, v in zip(inputs, vs, strict=True)}
    for node in order:
        if node not in tangents:
            parts = [local * tangents[x] for x, local in edges(node) if x in tangents]
            tangents[node] = ops.total(*parts)
    if not symbolic:
        _require_finite(order, tangents)
    values = [y if symbolic else y.data for y in outputs]
    slopes = [tangents.get(y, 0.0) for y in outputs]
    return (values, slopes) if isinstance(result, Iterable) else (values[0], slopes[0])


def as_list(outputs: Any) -> list[Any]:
    """One output or several, as a list."""
    return list(outputs) if isinstance(outputs, Iterable) else [outputs]


def _run(f: Callable[..., Any], xs: Sequence[Scalar]) -> tuple[list[Value], Any, bool]:
    """Call `f` on fresh nodes, so that this derivative cannot be confused with an outer one."""
    if any(isinstance(x, Iterable) for x in xs):
        raise TypeError(
            "Pass the point as separate numbers: grad(f)(1.0, 2.0), or grad(f)(*point)."
        )
    symbolic = _nested.get() or any(isinstance(x, Value) for x in xs)
    inputs = [ops.identity(x) if isinstance(x, Value) else Value(x) for x in xs]
    token = _nested.set(True)
    try:
        return inputs, f(*inputs), symbolic
    finally:
        _nested.reset(token)


def _slopes(output: Scalar, inputs: list[Value], symbolic: bool) -> list[Any]:
    root = output if isinstance(output, Value) else Value(output)
    return grad_along(topological_order(root), inputs, symbolic)


def grad_along(order: Sequence[Value], inputs: list[Value], symbolic: bool = False) -> list[Any]:
    """The gradient of the last node of `order`, passing only through what depends on the inputs."""
    between = downstream(order, inputs)
    if not between:
        return [0.0] * len(inputs)
    gradients = sweep(between)
    if not isnan(peek(between[0])):  # NaN is the tape's placeholder
        _require_finite(between, gradients)
    if symbolic:
        gradients = sweep(between, symbolic_edges)
    return [gradients.get(x, 0.0) for x in inputs]


def _require_finite(order: Sequence[Value], numbers: dict[Value, float]) -> None:
    if not all(isfinite(node.data) and isfinite(numbers[node]) for node in order):
        raise first_fault(order, lambda node: numbers.get(node, 0.0))
