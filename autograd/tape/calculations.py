"""Plain calculations on numbers, made from the table's rules with the needless ones left out."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

from autograd import ops
from autograd.ops import Op
from autograd.tape.trace import Trace, trace
from autograd.value import Value, topological_order

# What the kernel can do by itself. Any other operation is spelled out in these, if it can be.
ELEMENTWISE = [op for op in ops.TABLE if op.arity in (1, 2)]

# An activation and the operation in its slope need the same exponential, so they share a loop.
PAIRS = {
    ops.tanh: ops.one_minus_tanh_squared,
    ops.sigmoid: ops.one_minus_sigmoid,
    ops.softplus: ops.sigmoid,
}


@dataclass(eq=False, slots=True)
class Cell:
    """One number for each example. `op` is an `Op`, or says where else the number comes from."""

    op: Any
    args: tuple["Cell | float", ...] = ()
    index: int = 0  # which of its kind: the third input, say, or a layer's second neuron


Operand = Cell | float


@dataclass(frozen=True)
class PythonCall:
    """A user's rule that only works on floats, so the kernel has to call back for it."""

    function: Callable[..., Any]
    pick: int | None = None  # which of the partials


class Calculations:
    """Makes cells, in an order fit to compute them in, and never the same one twice."""

    def __init__(self) -> None:
        self.cells: list[Cell] = []
        self._made: dict[object, Cell] = {}
        self._traces: dict[object, Trace | None] = {}

    def new(self, op: Any, args: tuple[Operand, ...] = (), index: int = 0) -> Cell:
        self.cells.append(Cell(op, args, index))
        return self.cells[-1]

    def shared(self, op: Any, args: tuple[Operand, ...] = (), index: int = 0) -> Cell:
        if (op, args, index) not in self._made:
            self._made[op, args, index] = self.new(op, args, index)
        return self._made[op, args, index]

    def value(self, op: Op, *args: Operand) -> Operand:
        if not any(isinstance(arg, Cell) for arg in args):
            return float(op(*args))
        calculation: Any = (op, *args)
        match calculation:
            case (
                (ops.identity, x)
                | (ops.mul, x, 1)
                | (ops.mul, 1, x)
                | (ops.power, x, 1)
                | (ops.add, 0, x)
            ):
                return x  # type: ignore[no-any-return]
            case (ops.mul, x, -1) | (ops.mul, -1, x):
                return self.value(ops.neg, x)
            case (ops.power, x, 0.5):
                return self.value(ops.sqrt, x)
            case (ops.power, x, n) if n in (2, 3, 4):
                return self.value(ops.mul, x, self.value(ops.power, x, n - 1))
            case (ops.add, x, Cell(op=ops.neg, args=(y,))) | (
                ops.add,
                Cell(op=ops.neg, args=(y,)),
                x,
            ):
                return self.value(ops.sub, x, y)
            case (ops.total, *terms) if len(terms) < 4:
                return reduce(partial(self.value, ops.add), args)
            case (ops.dot, *_):
                n = len(args) // 2
                products = [
                    self.value(ops.mul, w, x) for w, x in zip(args[:n], args[n:], strict=False)
                ]
                return self.value(ops.total, *products, *args[2 * n :])
        if op is ops.total or op in ELEMENTWISE:
            return self.shared(op, args)
        spelled = self._spelled(op.value, args)
        return spelled[0] if spelled else self.shared(PythonCall(op.value), args)

    def partials(self, op: Op, args: Sequence[Operand], output: Operand) -> Sequence[Operand]:
        if op in (ops.dot, ops.total):  # these rules only rearrange their arguments
            return op.partials(*args, output)
        return self._spelled(op.partials, (*args, output)) or [
            self.shared(PythonCall(op.partials, i), (*args, output)) for i in range(len(args))
        ]

    def copy(self, graph: Trace, inputs: Sequence[Operand]) -> list[Operand]:
        """The cells for a traced graph's outputs."""
        cells = dict(zip(graph.inputs, inputs, strict=True))
        for node in topological_order(*graph.outputs):
            if node not in cells:
                args = (cells[x] if isinstance(x, Value) else x for x in node.operands)
                cells[node] = self.value(node.op, *args) if node.op else node.data
        return [cells[y] for y in graph.outputs]

    def _spelled(self, rule: Callable[..., Any], args: Sequence[Operand]) -> list[Operand] | None:
        """A rule's results, found by running it on `Value`s. None if it will not run on them."""
        constants = tuple(None if isinstance(arg, Cell) else arg for arg in args)

        def on_values(*xs: Value) -> Any:
            remaining = iter(xs)
            return rule(*(next(remaining) if c is None else c for c in constants))

        if (rule, constants) not in self._traces:
            try:
                self._traces[rule, constants] = trace(
                    on_values, constants.count(None), trusted=rule in _OWN_RULES
                )
            except Exception:  # whatever a user's code raises on meeting a Value
                self._traces[rule, constants] = None
                _require_self_contained(rule, [0.5 if c is None else c for c in constants])
        graph = self._traces[rule, constants]
        return graph and self.copy(graph, [arg for arg in args if isinstance(arg, Cell)])


def _require_self_contained(rule: Callable[..., Any], numbers: list[float]) -> None:
    """A rule that reads a `Value` of its own would see it as it was before the replay began."""

    def attempt(_: Value) -> Any:
        with suppress(Exception):  # the numbers are made up, so the rule may well refuse them
            return rule(*numbers)
        return 0.0

    trace(attempt, 1)  # which notes any look at a Value, even one whose error was caught


_OWN_RULES = {rule for op in ops.TABLE for rule in (op.value, op.partials)}
