"""Derivatives of functions: `grad`, `jacobian`, `hessian` and forward-mode `jvp`.

None of these touches `.grad`. A derivative is a plain number, unless something else may want to
differentiate it in turn. Then the table's rules are run on `Value`s, and it is a graph of its own.
"""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from math import isfinite
from typing import Any

from autograd import ops
from autograd.functions import Scalar
from autograd.graph import downstream, region
from autograd.support.faults import UndefinedError, first_fault
from autograd.value import Value, topological_order

Edges = Callable[[Value], Iterable[tuple[Value, Any]]]

depth = ContextVar("depth", default=0)  # how many derivatives are being taken, one inside another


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
        if node.parents and node in gradients:
            upstream = gradients[node]
            for parent, local in edges(node):
                part = local * upstream
                gradients[parent] = gradients[parent] + part if parent in gradients else part
    return gradients


def merged_edges(
    node: Value, named: Container[Value], edges: Edges = numeric_edges
) -> list[tuple[Value, Any]]:
    """The named quantities that a node is computed from, with the whole derivative along each.

    The unnamed nodes in between are merged into those edges.
    """
    reached = sweep(region(node, named), edges)
    return [(x, local) for x, local in reached.items() if x in named and x is not node]


def forward_sweep(
    order: Iterable[Value], seeds: Mapping[Value, Any], edges: Edges = numeric_edges
) -> dict[Value, Any]:
    """Forward mode: how fast each node changes, when the seeds change at the given rates.

    Nodes that depend on no seed are left out.
    """
    tangents = dict(seeds)
    for node in order:
        if node not in seeds:
            parts = [local * tangents[x] for x, local in edges(node) if x in tangents]
            if parts:
                tangents[node] = sum(parts[1:], parts[0])
    return tangents


def gradients_of(root: Value) -> dict[Value, float]:
    """∂root/∂node for every node behind `root`, with the same errors as `backward()`."""
    order = topological_order(root)
    return _finite(order, sweep(order))


def grad(f: Callable[..., Scalar]) -> Callable[..., Any]:
    """The gradient of `f`, as a function: a number for one argument, else a tuple.

    >>> grad(grad(lambda x: x**3))(2.0)
    12.0
    """
    _require_function(f)

    def one_output(*xs: Value) -> Scalar:
        if isinstance(output := f(*xs), Iterable):
            raise TypeError("grad needs a function with one output. For several, use jacobian.")
        return output

    def gradient(*xs: Scalar) -> Any:
        (slopes,) = jacobian(one_output)(*xs)
        return slopes[0] if len(slopes) == 1 else tuple(slopes)

    return gradient


def jacobian(f: Callable[..., Any]) -> Callable[..., list[list[Any]]]:
    """The Jacobian of `f`, as a function: one row per output, one column per argument."""
    _require_function(f)

    def rows(*xs: Scalar) -> list[list[Any]]:
        with _fresh_inputs(xs) as inputs:
            orders = [topological_order(y) for y in _as_values(f(*inputs))]
            return [grad_along(order, inputs, _needs_graph(order, inputs)) for order in orders]

    return rows


def hessian(f: Callable[..., Scalar]) -> Callable[..., list[list[Any]]]:
    """The matrix of second derivatives of `f`, as a function."""
    return jacobian(grad(f))


def jvp(f: Callable[..., Any], xs: Sequence[Scalar], vs: Sequence[Scalar]) -> tuple[Any, Any]:
    """Forward mode: f(xs), and its derivative along the direction `vs`.

    >>> jvp(lambda x, y: x * y, [2.0, 3.0], [1.0, 0.0])
    (6.0, 3.0)
    """
    xs, vs = as_list(xs), as_list(vs)
    if len(xs) != len(vs):
        raise ValueError(f"jvp needs one direction per input, but got {len(vs)} for {len(xs)}.")
    with _fresh_inputs(xs) as inputs:
        result = f(*inputs)
        outputs = _as_values(result)
        order = topological_order(*outputs)
        between = downstream(order, inputs)
        seeds = {x: ops.identity(v) for x, v in zip(inputs, vs, strict=True)}
        if _needs_graph(order, inputs) or any(isinstance(v, Value) for v in vs):
            values: list[Any] = outputs
            tangents = forward_sweep(between, seeds, symbolic_edges)
        else:
            values = [y.data for y in outputs]
            tangents = _finite(between, forward_sweep(between, seeds))
        slopes = [tangents.get(y, 0.0) for y in outputs]
    return (values, slopes) if isinstance(result, Iterable) else (values[0], slopes[0])


def grad_along(order: Sequence[Value], inputs: list[Value], as_graph: bool = False) -> list[Any]:
    """The gradient of the last node of `order`, passing only through what depends on the inputs."""
    between = downstream(order, inputs)
    if not between:
        return [0.0] * len(inputs)
    try:
        gradients = sweep(between, symbolic_edges) if as_graph else _finite(between, sweep(between))
    except UndefinedError:
        _finite(between, sweep(between))  # this blames the user's operation, not one in its rule
        raise
    return [gradients.get(x, 0.0) for x in inputs]


def as_list(outputs: Any) -> list[Any]:
    """One output or several, as a list."""
    return list(outputs) if type(outputs) is list or _is_several(outputs) else [outputs]


def _is_several(x: Any) -> bool:
    """Python can iterate over text too, and claims to over an array of no dimensions."""
    if type(x) in (Value, float):  # the usual cases, which need no search of their classes
        return False
    return isinstance(x, Iterable) and not isinstance(x, str) and getattr(x, "ndim", 1) > 0


def _require_function(f: object) -> None:
    if not callable(f):
        raise TypeError(
            "Pass a function, as in grad(lambda x: x**2)(3.0). For a result that you have already "
            "computed, call its backward() and read x.grad."
        )


def _as_values(outputs: Any) -> list[Value]:
    return [y if isinstance(y, Value) else Value(y) for y in as_list(outputs)]


@contextmanager
def _fresh_inputs(xs: Sequence[Scalar]) -> Iterator[list[Value]]:
    """New nodes for the point, so that this derivative cannot be confused with an outer one."""
    if any(map(_is_several, xs)):
        raise TypeError(
            "Pass the point as separate numbers: grad(f)(1.0, 2.0), or grad(f)(*point)."
        )
    token = depth.set(depth.get() + 1)
    try:
        yield [ops.identity(x) if isinstance(x, Value) else Value(x) for x in xs]
    finally:
        depth.reset(token)


def _needs_graph(order: Sequence[Value], inputs: Sequence[Value]) -> bool:
    """Whether the function used a `Value` from outside: a weight, say, or an outer input.

    A plain number for its derivative would cut off that `Value`'s gradient.
    """
    if any(x.parents for x in inputs):
        return True
    return bool(order and inputs) and order[0].birth < inputs[0].birth


def _finite(order: Sequence[Value], numbers: dict[Value, float]) -> dict[Value, float]:
    for node in order:
        if not (isfinite(node.data) and isfinite(numbers[node])):
            raise first_fault(order, lambda node: numbers.get(node, 0.0))
    return numbers
