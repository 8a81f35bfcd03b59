"""The wrong key on the calculator, which spoils values as well as derivatives."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from math import log, radians

from autograd import ops
from autograd.derivatives import gradients_of
from autograd.exercises.mistakes.problem import Answers, Problem
from autograd.graph import fold
from autograd.support.language import Phrase, tr_lazy
from autograd.support.primitive import primitive
from autograd.value import Value, topological_order


class WrongKey:
    """The graph worked out with other functions in place of some operations."""

    def __init__(self, sentence: Phrase, *swaps: Mapping[ops.Op, ops.Op]) -> None:
        self.sentence, self.swaps = sentence, swaps

    def __call__(self, p: Problem) -> Answers:
        for copies in self.graphs(p.f):
            with suppress(ArithmeticError, KeyError):
                yield self.sentence, gradients_of(copies[p.f])[copies[p.x]]

    def values(self, node: Value) -> Answers:
        return ((self.sentence, copies[node].data) for copies in self.graphs(node))

    def graphs(self, root: Value) -> Iterator[dict[Value, Value]]:
        """A copy of each node, for each way of pressing this key."""
        used = {node.op for node in topological_order(root)}
        for swap in self.swaps:
            with suppress(ArithmeticError):
                if not used.isdisjoint(swap):
                    yield _rebuilt(root, swap)


def _rebuilt(root: Value, swap: Mapping[ops.Op, ops.Op]) -> dict[Value, Value]:
    def copy(node: Value, operands: list[Value | float]) -> Value:
        return swap.get(node.op, node.op)(*operands).named(node.label) if node.op else node

    return fold(topological_order(root), copy)


def _in_degrees(op: ops.Op) -> ops.Op:
    return primitive(op.name, lambda x: op(radians(x)), lambda x, y: op.partials(radians(x), y))


degrees = WrongKey(
    tr_lazy("The angle was taken in degrees."), {op: _in_degrees(op) for op in ops.OF_AN_ANGLE}
)
common_logarithm = WrongKey(
    tr_lazy("The logarithm was taken to base 10."),
    {ops.log: primitive("log", lambda x: ops.log(x) / log(10), lambda x, _: 1 / x)},
    {ops.log: ops.log10},
)
relu_skipped = WrongKey(
    tr_lazy("A negative level was passed on as it is."), {ops.relu: ops.identity}
)
