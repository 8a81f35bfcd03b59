"""The table's operations and rules as plain calculations, with the needless ones left out."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from functools import partial, reduce
from typing import Any, NamedTuple

from autograd import ops
from autograd.graph import fold
from autograd.ops import Op
from autograd.tape.expressions import expression_of
from autograd.tape.placeholder import NotRecordableError
from autograd.tape.program import PythonCall
from autograd.tape.trace import Trace, trace
from autograd.value import Value

_OWN_RULES = {rule for op in ops.TABLE for rule in (op.value, op.partials)}


class Rules:
    """Remembers each rule's graph for as long as one function is being lowered."""

    def __init__(self) -> None:
        self._graphs: dict[object, Trace | None] = {}

    def graph(self, rule: Callable[..., Any], constants: tuple[float | None, ...]) -> Trace | None:
        """Its inputs are the arguments that are None. There is no graph if it needs floats."""

        def on_values(*xs: Value) -> Any:
            remaining = iter(xs)
            return rule(*(next(remaining) if c is None else c for c in constants))

        if (rule, constants) not in self._graphs:
            try:
                graph = trace(on_values, constants.count(None), trusted=rule in _OWN_RULES)
            except Exception:  # whatever a user's code raises on meeting a Value
                graph = None
                _require_self_contained(rule, [0.5 if c is None else c for c in constants])
            self._graphs[rule, constants] = graph
        return self._graphs[rule, constants]


def _require_self_contained(rule: Callable[..., Any], numbers: list[float]) -> None:
    """A rule that reads a `Value` of its own would see it as it was before the replay began."""

    def attempt(_: Value) -> Any:
        with suppress(Exception):  # the numbers are made up, so the rule may well refuse them
            return rule(*numbers)
        return 0.0

    trace(attempt, 1)  # which notes any look at a Value, even one whose error was caught


Quantity = Any  # a float, or whatever stands for a result that is not known yet

# These pass on any infinity or NaN that they are given. The operands of others must be checked.
TRANSPARENT = (ops.add, ops.sub, ops.mul, ops.neg)


class Calculations:
    """Asks `new(op, operands)` for each result that is needed, and never for the same one twice."""

    def __init__(self, new: Callable[[Op | PythonCall, tuple[Quantity, ...]], Hashable]) -> None:
        self._new, self._rules = new, Rules()
        self._made: dict[object, Quantity] = {}
        self._negated: dict[Quantity, Quantity] = {}

    def value(self, op: Op | PythonCall, *operands: Quantity) -> Quantity:
        if all(isinstance(x, float) for x in operands):
            return float(op.value(*operands))
        if isinstance(op, PythonCall):
            return self._shared(op, operands)
        calculation: Any = (op, *operands)
        match calculation:
            case (ops.identity, x) | (ops.power, x, 1):
                return x
            case (ops.mul, x, 1) | (ops.mul, 1, x) | (ops.add, x, 0) | (ops.add, 0, x):
                return x
            case (ops.mul, x, -1) | (ops.mul, -1, x):
                return self.value(ops.neg, x)
            case (ops.power, x, 0.5):
                return self.value(ops.sqrt, x)
            case (ops.power, x, n) if n in (2, 3, 4):
                return self.value(ops.mul, x, self.value(ops.power, x, n - 1))
            case (ops.power, x, n) if n in (-0.5, -1, -1.5):
                return self.value(ops.div, 1.0, self.value(ops.power, x, -n))
            case (ops.power, x, 1.5):
                return self.value(ops.mul, x, self.value(ops.sqrt, x))
            case (ops.add, x, y) if y in self._negated:
                return self.value(ops.sub, x, self._negated[y])
            case (ops.add, x, y) if x in self._negated:
                return self.value(ops.sub, y, self._negated[x])
            case (ops.total, *terms):
                return reduce(partial(self.value, ops.add), terms)
        if op.arity and expression_of(op) is not None:
            return self._shared(op, operands)
        spelled = self._spelled(op.value, operands)
        return spelled[0] if spelled else self._shared(PythonCall(op.value), operands)

    def partials(self, op: Op, operands: Sequence[Quantity], output: Quantity) -> list[Quantity]:
        given = (*operands, output)
        return self._spelled(op.partials, given) or [
            self._shared(PythonCall(op.partials, i), given) for i in range(len(operands))
        ]

    def copy(self, graph: Trace, inputs: Sequence[Quantity]) -> list[Quantity]:
        """The outputs of a traced function at these inputs."""

        def calculate(node: Value, operands: list[Quantity]) -> Quantity:
            return self.value(node.op, *operands) if node.op else node.data

        found = fold(graph.order, calculate, dict(zip(graph.inputs, inputs, strict=True)))
        return [found[y] for y in graph.outputs]

    def _shared(self, op: Op | PythonCall, operands: tuple[Quantity, ...]) -> Quantity:
        if (op, operands) not in self._made:
            self._made[op, operands] = result = self._new(op, operands)
            if op is ops.neg:
                self._negated[result] = operands[0]
        return self._made[op, operands]

    def _spelled(self, rule: Callable[..., Any], given: Sequence[Quantity]) -> list[Quantity]:
        graph = self._rules.graph(rule, tuple(x if isinstance(x, float) else None for x in given))
        return self.copy(graph, [x for x in given if not isinstance(x, float)]) if graph else []


class Procedure(NamedTuple):
    """A few operations in a row. Its quantities are numbered: the inputs, then each step's."""

    inputs: int
    steps: tuple[tuple[Op, tuple[int, ...]], ...]
    results: tuple[int, ...]


def update_procedure(rule: Trace) -> tuple[Procedure, list[float]]:
    """An optimiser's rule, and its constants, which the procedure takes as its last inputs.

    They stay out of the steps, so that a new momentum needs no new compilation.
    """
    steps: dict[Any, tuple[Op, tuple[Quantity, ...]]] = {}

    def new(op: Op | PythonCall, operands: tuple[Quantity, ...]) -> Hashable:
        if isinstance(op, PythonCall):
            raise NotRecordableError(
                "This optimiser's rule cannot be replayed. Write it in arithmetic."
            )
        steps[result := object()] = op, operands
        return result

    inputs = [object() for _ in rule.inputs]
    results = Calculations(new).copy(rule, inputs)
    used = [*(x for _, operands in steps.values() for x in operands), *results]
    constants = list(dict.fromkeys(x for x in used if isinstance(x, float)))
    number = {x: i for i, x in enumerate([*inputs, *constants, *steps])}.__getitem__
    numbered = tuple((op, tuple(map(number, operands))) for op, operands in steps.values())
    return Procedure(len(inputs) + len(constants), numbered, tuple(map(number, results))), constants
