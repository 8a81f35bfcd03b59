"""Local derivatives as a textbook writes them, and tidied as one would by hand."""

from collections import defaultdict
from collections.abc import Container, Sequence

from autograd import ops
from autograd.derivatives import Edges, symbolic_edges
from autograd.formula import algebra
from autograd.formula.algebra import ONE, Expression
from autograd.formula.conversion import GentleExpressions
from autograd.functions import Scalar
from autograd.graph import region
from autograd.value import Value


def textbook_edges(node: Value) -> list[tuple[Value, Scalar]]:
    """Each parent, with the local derivative as a graph, in the form that a class learns.

    The table's own rules are chosen to keep their digits, and some of them read less well.
    """
    a, b, y = node.operands[0], node.operands[-1], node
    partials: Sequence[Scalar]
    match node.op:
        case ops.sigmoid:
            partials = [y * (1 - y)]
        case ops.tanh:
            partials = [1 - y**2]
        case ops.div:
            partials = [1 / b, -a / b**2 if isinstance(b, Value) else 0.0]
        case ops.maximum if node.local_grads[:1] != (0.5,):  # at a tie, each input gets half
            partials = [ops.step(a - b), ops.step(b - a)]
        case ops.minimum if node.local_grads[:1] != (0.5,):
            partials = [ops.step(b - a), ops.step(a - b)]
        case ops.maximum | ops.minimum:
            partials = [0.5, 0.5]
        case _:
            return symbolic_edges(node)
    return [(x, d) for x, d in zip(node.operands, partials, strict=True) if isinstance(x, Value)]


def local_formulas(
    node: Value, named: Container[Value], edges: Edges = textbook_edges
) -> dict[Value, list[Expression]]:
    """∂node/∂x for each named quantity x that it is computed from: a term for each edge into x."""
    expressions = GentleExpressions(named)
    terms = defaultdict[Value, list[Expression]](list, {node: [ONE]})
    for inner in reversed(region(node, named)):
        upstream = algebra.add(terms.pop(inner))
        for parent, local in edges(inner):
            terms[parent].append(algebra.multiply(upstream, expressions.of(local)))
    return dict(terms)
