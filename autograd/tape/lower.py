"""A traced graph, and the backward pass over it, as a program."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain

from autograd.tape.backward import Backward
from autograd.tape.builder import Builder
from autograd.tape.dense import find_matrices
from autograd.tape.groups import Group, group_nodes
from autograd.tape.nodes import Kind, Node, Nodes
from autograd.tape.placeholder import NotRecordableError
from autograd.tape.program import Largest, Product, Program
from autograd.tape.trace import Trace, collector_paused
from autograd.value import Value


@collector_paused()
def lower(
    graph: Trace, slopes: bool = False, trained: Sequence[Value] = (), batched: bool = True
) -> Program:
    """The program's outputs are the function's, followed by its gradient if `slopes` is set.

    With `trained`, it gathers the gradients of those weights instead. Unless it is `batched`, each
    example is a batch by itself.
    """
    nodes = Nodes(graph, slopes or bool(trained))
    if trained and any(node.detail.parents for node in nodes.weights):
        raise NotRecordableError(
            "This model cannot be replayed: it uses a Value that was computed beforehand. "
            "Compute it inside the model."
        )
    chosen = set(trained)
    learners = {node for node in nodes.weights if node.detail in chosen}
    matrices = find_matrices(nodes, learners)
    groups = group_nodes(nodes, set(nodes.inputs) if slopes else learners)

    builder = Builder(nodes, matrices, trained)
    for group in groups:
        _forward(builder, group)
    program, root = builder.program, nodes.outputs[0]
    program.outputs = builder.rows(nodes.outputs)
    if slopes:
        backward = Backward(builder, groups, root, seed=builder.constant(1.0))
        program.outputs += backward.gradients(nodes.inputs)
    elif trained:
        if batched:
            (program.share,) = builder.reserve(1)
        Backward(builder, groups, root, seed=program.share or builder.constant(1.0)).gather()
    return program.pruned()


def _forward(builder: Builder, group: Group) -> None:
    nodes = group.nodes
    if group.op is Kind.WEIGHTED:
        dense = nodes[0].detail[0]
        by_vector = defaultdict[tuple[Node, ...], list[Node]](lambda: nodes[: len(dense.rows)])
        for node in nodes[:]:
            by_vector[node.operands][node.detail[1]] = node
        nodes[:] = chain(*by_vector.values())
        out = builder.reserve(len(nodes))
        builder.emit(Product(out, builder.matrices[dense], list(map(builder.rows, by_vector))))
    elif group.op is Kind.SUM:
        given = [(builder.rows(node.operands), node.detail) for node in nodes]
        out = builder.sums([(rows[n:], rows[:n]) for rows, n in given])
    elif group.op is Kind.LARGEST:
        out = builder.reserve(len(nodes))
        builder.emit(Largest(out, [builder.rows(node.operands) for node in nodes]))
    elif group.op is Kind.SPELLED:
        out = builder.rows([node.operands[0] for node in nodes])
    else:
        _follow_operands(nodes)
        out = builder.rows_of(builder.make.value(group.op, *builder.operands(group)[1]), len(nodes))
    for node, row in zip(nodes, out, strict=True):
        node.row = row


def _follow_operands(nodes: list[Node]) -> None:
    """Put the nodes in the order of some operand's rows, so that those can be read straight off."""
    for i in range(len(nodes[0].operands) if len(nodes) > 1 else 0):
        rows = {node.operands[i].row: node for node in nodes}
        if len(rows) == len(nodes) and nodes[0].operands[i].op is not Kind.CONSTANT:
            nodes[:] = map(rows.__getitem__, sorted(rows))
            return
