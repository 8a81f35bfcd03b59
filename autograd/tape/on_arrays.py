"""The back end in NumPy: each instruction is a few calls on views that are made in advance."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate, chain
from math import ceil, isfinite, nan
from typing import Any

import numpy as np

from autograd.ops import Op
from autograd.tape.calculations import Procedure
from autograd.tape.expressions import COMPARISONS, evaluate, expression_of
from autograd.tape.machine import Array, Machine, count_factors
from autograd.tape.program import (
    Collect,
    Elementwise,
    Instruction,
    Largest,
    Matrix,
    Outer,
    Product,
    Program,
    PythonCall,
    Rows,
    Spread,
    Sums,
    is_run,
)

ROOM = 2**19  # floats of working memory


class _Calls(list[Callable[[], Any]]):
    """Calls to make in order, each of which writes into an array that is kept for it."""

    def add(self, function: Callable[..., Any], *arguments: Any, **options: Any) -> None:
        self.append(partial(function, *arguments, **options))

    def operation(self, op: Op, operands: list[Any], out: Array) -> None:
        def apply(name: str, *arguments: Any) -> Array:
            result = np.empty(out.shape, bool if name in COMPARISONS else float)
            self.add(_where if name == "where" else getattr(np, name), *arguments, result)
            return result

        start = len(self)
        result = evaluate(expression_of(op), operands, apply)
        if len(self) > start:
            last: Any = self.pop()  # which may as well write straight to `out`
            self.add(last.func, *last.args[:-1], out)
        else:
            self.add(np.copyto, out, result)

    def run(self) -> None:
        for call in self:
            call()


class ArrayMachine(Machine):
    speed = 2**26

    def __init__(self, program: Program, rows: int) -> None:
        most = max(1, ROOM // (program.size + program.work() // 50))
        super().__init__(program, ceil(rows / ceil(rows / most)))
        self._memory = np.zeros((program.size, self.lanes))
        self._memory[list(program.constants)] = np.array([*program.constants.values()])[:, None]
        self._gradients, self._calls = np.zeros(len(self.weights)), _Calls()
        for instruction in program.instructions[: program.forward_length()]:
            self._prepare(instruction)
        self._forward = _Calls(self._calls)
        for instruction in program.instructions[program.forward_length() :]:
            self._prepare(instruction)

    def _read(self, rows: Sequence[int]) -> Array:
        """A view of the rows or, if they lie apart, an array that a call will copy them to."""
        if is_run(rows):
            return self._memory[rows[0] : rows[0] + len(rows)]
        copy = np.empty((len(rows), self.lanes))
        self._calls.add(self._memory.take, np.array(rows), 0, copy, "clip")
        return copy

    def _read_all(self, vectors: Sequence[Rows]) -> Array:
        return self._read(list(chain(*vectors))).reshape(len(vectors), -1, self.lanes)

    def _reduce(self, how: np.ufunc, terms: Array, groups: Sequence[Rows], out: Array) -> None:
        if len(set(map(len, groups))) == 1:
            self._calls.add(how.reduce, terms.reshape(len(groups), -1, self.lanes), 1, None, out)
        else:
            starts = np.array([0, *accumulate(map(len, groups[:-1]))])
            self._calls.add(how.reduceat, terms, starts, 0, None, out)

    def _prepare(self, instruction: Instruction) -> None:
        calls, read = self._calls, self._read
        out = read(instruction.out) if instruction.out else self._memory[:0]
        match instruction:
            case Elementwise(_, op, operands):
                given = [read(x) if isinstance(x, tuple) else np.array(x) for x in operands]
                if isinstance(op, PythonCall):
                    calls.add(_call_python, op, given, out)
                else:
                    calls.operation(op, given, out)
            case Sums(_, terms, factors):
                summands = read(list(chain(*terms)))
                if factors:
                    products = np.empty_like(summands)
                    calls.add(np.multiply, summands, read(list(chain(*factors))), products)
                    summands = products
                self._reduce(np.add, summands, terms, out)
            case Largest(_, terms):
                self._reduce(np.maximum, read(list(chain(*terms))), terms, out)
            case Spread(_, places):
                taken = np.empty((len(places), 1))
                calls.add(self.weights.take, np.array(places)[:, None], 0, taken, "clip")
                calls.add(np.copyto, out, taken)
            case Product(_, matrix, vectors, transposed):
                columns, results = _columns(self.weights, matrix), (len(vectors), -1, self.lanes)
                weights = columns if transposed else columns.T
                if len(vectors) == 1:  # `dot` is quicker to start
                    calls.add(np.dot, weights, read(vectors[0]), out)
                else:
                    calls.add(np.matmul, weights, self._read_all(vectors), out.reshape(results))
            case Outer(matrix, signals, vectors):
                inputs, errors = self._read_all(vectors), self._read_all(signals)
                calls.add(_add_outer, _columns(self._gradients, matrix), inputs, errors)
            case Collect(rows, places):
                calls.add(_collect, self._gradients, np.array(places), read(rows))

    def _run(self, calls: _Calls, examples: Array) -> bool:
        """Whether every number came out finite. Spare lanes repeat the last example."""
        inputs = self._memory[: self.program.inputs]
        if len(examples) == self.lanes:
            inputs[:] = examples.T
        else:
            inputs[:, : len(examples)], inputs[:, len(examples) :] = examples.T, examples[-1:].T
        calls.run()
        return isfinite(np.add.reduce(self._memory, None))

    def train_with(self, rule: Procedure, constants: list[float], memory: Array) -> None:
        trained, self._update = self.program.trained, _Calls()
        self._state = [self.weights[:trained], *memory]
        self._factors = np.zeros(count_factors(rule, constants, memory))
        known = [self._state[0], self._gradients[:trained], *memory]
        known += [self._factors[k, ...] for k in range(len(self._factors))]
        known += map(np.array, constants)
        for op, operands in rule.steps:
            known.append(np.empty(trained))
            self._update.operation(op, [known[i] for i in operands], known[-1])
        results = [known[i] for i in rule.results]
        for k, i in enumerate(rule.results):
            if i < rule.inputs:  # it may be written over before it is read
                results[k] = np.empty(trained)
                self._update.add(np.copyto, results[k], known[i])
        for place, result in zip(self._state, results, strict=True):
            self._update.add(np.copyto, place, result)

    @np.errstate(all="ignore")
    def train(
        self, X: Array, Y: Array, rows: Array, factors: Array, batch: int, mean: bool
    ) -> tuple[int, float]:
        examples, total = np.hstack([X[rows], Y[rows]]), 0.0
        losses, share = self._memory[self.program.outputs[0]], self.program.share
        for first, numbers in zip(range(0, len(rows), batch), factors, strict=False):
            size, loss = min(batch, len(rows) - first), 0.0
            self._gradients.fill(0.0)
            for start in range(first, first + size, self.lanes):
                count = min(self.lanes, first + size - start)
                if share is not None:
                    self._memory[share] = 1 / size if mean else 1.0
                    if count < self.lanes:
                        self._memory[share, count:] = 0.0
                if not self._run(self._calls, examples[start : start + count]):
                    return first, total
                loss += sum(losses[:count].tolist())
            self._factors[:] = numbers
            self._update.run()
            if not isfinite(loss + sum(map(np.add.reduce, self._state))):
                return first, total
            total += loss
        return len(rows), total

    @np.errstate(all="ignore")
    def fill(self, X: Array, Y: Array, results: Array) -> int:
        examples, outputs = np.hstack([X, Y]), list(self.program.outputs)
        for start in range(0, len(X), self.lanes):
            count = min(self.lanes, len(X) - start)
            if not self._run(self._forward, examples[start : start + count]):
                return start
            results[start : start + count] = self._memory[outputs, :count].T
        return len(X)


def _columns(weights: Array, matrix: Matrix) -> Array:
    start, height, width, stride = matrix
    return weights[start : start + width * stride].reshape(width, stride)[:, :height]


def _where(condition: Array, yes: Any, no: Any, out: Array) -> None:
    out[...] = np.where(condition, yes, no)


def _add_outer(gradients: Array, inputs: Array, signals: Array) -> None:
    if len(inputs) == 1:
        gradients += np.dot(inputs[0], signals[0].T)
    else:
        gradients += np.tensordot(inputs, signals, ((0, 2), (0, 2)))


def _collect(gradients: Array, places: Array, rows: Array) -> None:
    gradients[places] += np.add.reduce(rows, 1)


def _call_python(call: PythonCall, operands: list[Array], out: Array) -> None:
    columns = [np.broadcast_to(x, out.shape).ravel().tolist() for x in operands]
    try:
        out.flat[:] = list(map(call.value, *columns))
    except Exception:  # the eager engine will meet it too, and report it properly
        out.fill(nan)
