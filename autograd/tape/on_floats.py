"""The back end in plain Python: the program is written out as one line for each number.

For a few examples of a small network, this beats NumPy, which takes a while to start each call.
In the source, r5 is row 5, w5 is weight 5, g5 is its gradient and m0_5 is what is remembered of it.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain, count, product, repeat
from typing import Any

import numpy as np

from autograd.ops import Op
from autograd.tape.calculations import TRANSPARENT, Procedure
from autograd.tape.expressions import Expression, expression_of
from autograd.tape.machine import Array, Machine, count_factors
from autograd.tape.program import (
    PADDING_WEIGHT,
    Collect,
    Elementwise,
    Instruction,
    Largest,
    Matrix,
    Outer,
    Product,
    Program,
    PythonCall,
    Spread,
    Sums,
)

# Any other part of an expression is a function in `math`. A call costs as much as a few of these.
_WRITTEN = {
    "add": "{} + {}",
    "subtract": "{} - {}",
    "multiply": "{} * {}",
    "divide": "{} / {}",
    "negative": "-{}",
    "less": "{} < {}",
    "less_equal": "{} <= {}",
    "greater": "{} > {}",
    "greater_equal": "{} >= {}",
    "equal": "{} == {}",
    "not_equal": "{} != {}",
}
_LONGEST_SUM = 100  # Python's compiler recurses on each + of an expression

_FILL = """
def fill(examples, weights, results):
    [{weights}] = weights
    for [{inputs}] in examples:
{example}
        if not isfinite({watched}):
            return
        results.append([{outputs}])
"""

# `numbers` starts with the rows done and their loss. The test `x * 0.0` holds if x is not finite.
_TRAIN = """
def train(numbers, rows, batch, mean, example_at, factors_at):
    [done, total, {kept}] = numbers[0:example_at]
    while rows:
        size = left = batch if batch < rows else rows
        {gradients} = loss = watched = 0.0
        {share} = 1 / size if mean else 1.0
        while left:
            [{inputs}] = numbers[example_at : example_at + {width}]
            example_at, left = example_at + {width}, left - 1
{example}
            loss += {loss}
            watched += {watched}
        [{factors}] = numbers[factors_at : factors_at + {factor_count}]
{update}
        if (loss + watched + {state}) * 0.0:
            return
        done, total = done + size, total + loss
        numbers[0:2] = [done, total]
        rows, factors_at = rows - size, factors_at + {factor_count}
    numbers[2:{kept_end}] = [{kept}]
"""

Training = Callable[..., Any]  # takes `train`'s arguments, and gives the numbers as it left them


class FloatMachine(Machine):
    speed = 2**22

    def __init__(self, program: Program, rows: int) -> None:
        super().__init__(program, lanes=1)
        self._functions: dict[Callable[..., Any], str] = {}
        self._spare_names = (f"s{i}" for i in count())
        self._watched: dict[str, None] = {}  # what could hide an infinity, such as tanh's operand
        self._places: set[int] = set()  # of the weights that get a gradient
        self._lines = self._write_all(program.instructions[: program.forward_length()])
        self._forward = list(self._lines), list(self._watched)
        self._lines += self._write_all(program.instructions[program.forward_length() :])
        self._rule: Procedure | None = None

    def _name(self, row: int) -> str:
        return repr(self.program.constants[row]) if row in self.program.constants else f"r{row}"

    def _names(self, rows: Iterable[int]) -> list[str]:
        return list(map(self._name, rows))

    def _operation(self, op: Op | PythonCall, operands: Sequence[str]) -> str:
        expression = None if isinstance(op, PythonCall) else expression_of(op)
        if expression is None:
            name = self._functions.setdefault(op.value, f"f{len(self._functions)}")
            return f"{name}({', '.join(operands)})"
        uses = Counter(_parts(expression))

        def write(part: Expression, known: dict[Expression, str]) -> str:
            """`known` names the parts that are sure to have been worked out by now."""
            match part:
                case float():
                    return f"({part!r})"
                case _ if part in known:
                    return known[part]
                case ("operand", i):
                    return operands[i]
                case ("fabs", x):
                    return write(("where", ("greater", x, 0.0), x, ("subtract", 0.0, x)), known)
                case ("where", condition, yes, no):
                    test = write(condition, known)
                    text = f"{write(yes, dict(known))} if {test} else {write(no, dict(known))}"
                case _:
                    name, given = part[0], [write(x, known) for x in part[1:]]
                    form = _WRITTEN.get(name)
                    text = form.format(*given) if form else f"{name}({', '.join(given)})"
            if uses[part] < 2:
                return f"({text})"
            known[part] = next(self._spare_names)
            return f"({known[part]} := {text})"

        return write(expression, {})

    def _write_all(self, instructions: list[Instruction]) -> list[str]:
        return [line for instruction in instructions for line in self._write(instruction)]

    def _write(self, instruction: Instruction) -> Iterator[str]:
        if isinstance(instruction, Outer | Collect):
            for place, gradient in self._gradients(instruction):
                is_repeat = place in self._places
                self._places.add(place)
                yield f"g{place} {'+=' if self.program.share or is_repeat else '='} {gradient}"
        else:
            for row, text in zip(instruction.out, self._values(instruction), strict=True):
                yield f"r{row} = {text}"

    def _values(self, instruction: Instruction) -> Iterator[str]:
        match instruction:
            case Elementwise(out, op, operands):
                columns = [
                    self._names(x) if isinstance(x, tuple) else [repr(x)] * len(out)
                    for x in operands
                ]
                for given in zip(*columns, strict=True):
                    if op not in TRANSPARENT:
                        self._watched |= dict.fromkeys(given)
                    yield self._operation(op, given)
            case Sums(_, terms, factors):
                for rows, others in zip(terms, factors or repeat(None), strict=False):
                    names = self._names(rows)
                    yield _dot(names, self._names(others)) if others else _sum(names)
            case Largest(_, terms):
                yield from (f"max([{', '.join(self._names(rows))}])" for rows in terms)
            case Spread(_, places):
                yield from (f"w{place}" for place in places)
            case Product(_, matrix, vectors, transposed):
                columns = [[f"w{place}" for place in column] for column in _columns(matrix)]
                lines = columns if transposed else list(zip(*columns, strict=True))
                for vector, weights in product(map(self._names, vectors), lines):
                    yield _dot(weights, vector)

    def _gradients(self, instruction: Outer | Collect) -> Iterator[tuple[int, str]]:
        if isinstance(instruction, Collect):
            yield from zip(instruction.places, self._names(instruction.rows), strict=True)
            return
        signals = list(zip(*map(self._names, instruction.signals), strict=True))
        inputs = zip(*map(self._names, instruction.vectors), strict=True)
        for column, xs in zip(_columns(instruction.matrix), inputs, strict=True):
            for place, errors in zip(column, signals, strict=True):
                yield place, _dot(errors, xs)

    def _source(self, template: str, watched: Iterable[str], **parts: object) -> str:
        return template.format(
            inputs=", ".join(_numbered("r", self.program.inputs)),
            watched=_sum([*watched, *self._names(self.program.outputs)]),
            **parts,
        )

    def _defined(self, name: str, source: str) -> Any:
        scope = vars(math) | {text: function for function, text in self._functions.items()}
        exec(source, scope)  # which holds nothing but numbers, and names that were made here
        return scope[name]

    def _training(self, source: str) -> Training:
        train = self._defined("train", source)

        def run(numbers: Array, *arguments: int) -> Any:
            listed = numbers.tolist()
            with suppress(Exception):  # the eager engine will meet it too, and report it properly
                train(listed, *arguments)
            return listed

        return run

    def train_with(self, rule: Procedure, constants: list[float], memory: Array) -> None:
        self._constants, self._memory = constants, memory
        if rule == self._rule:
            return
        factors = count_factors(rule, constants, memory)
        shared = _numbered("a", factors) + _numbered("c", len(constants))
        uses = Counter(chain(rule.results, *(operands for _, operands in rule.steps)))
        update, state = [], []
        for i in range(self.program.trained):
            if self.program.weights[i] is PADDING_WEIGHT:
                continue
            kept = [f"w{i}", *(f"m{k}_{i}" for k in range(len(memory)))]
            known = [kept[0], f"g{i}" if i in self._places else "0.0", *kept[1:], *shared]
            for op, operands in rule.steps:
                text = self._operation(op, [known[k] for k in operands])
                if uses[len(known)] == 1 and len(text) < _LONGEST_SUM:
                    known.append(f"({text})")
                else:
                    known.append(f"t{len(known)}")
                    update.append(f"{known[-1]} = {text}")
            update.append(f"{', '.join(kept)} = {', '.join(known[k] for k in rule.results)}")
            state += kept
        kept = _numbered("w", len(self.weights))
        kept += [name for k, row in enumerate(memory) for name in _numbered(f"m{k}_", len(row))]
        kept += _numbered("c", len(constants))
        source = self._source(
            _TRAIN,
            self._watched,
            kept=", ".join(kept),
            kept_end=2 + len(kept),
            width=self.program.inputs,
            example=_indented(self._lines, 3),
            factors=", ".join(_numbered("a", factors)),
            factor_count=factors,
            gradients=" = ".join(["_", *(f"g{k}" for k in self._places if self.program.share)]),
            share=f"r{self.program.share}",
            loss=self._name(self.program.outputs[0]),
            update=_indented(update, 2),
            state=_sum(state),
        )
        self._train, self._rule = self._training(source), rule

    def train(
        self, X: Array, Y: Array, rows: Array, factors: Array, batch: int, mean: bool
    ) -> tuple[int, float]:
        head = np.concatenate([[0, 0], self.weights, self._memory, self._constants], axis=None)
        examples, factors = np.hstack([X[rows], Y[rows]]), factors[: math.ceil(len(rows) / batch)]
        numbers = np.concatenate([head, examples, factors], axis=None)
        starts = len(head), len(head) + examples.size
        done, total, *kept = self._train(numbers, len(rows), batch, mean, *starts)[: len(head)]
        self.weights[:] = kept[: len(self.weights)]
        self._memory.flat[:] = kept[len(self.weights) :][: self._memory.size]
        return int(done), float(total)

    @cached_property
    def _fill(self) -> Any:
        lines, watched = self._forward
        source = self._source(
            _FILL,
            watched,
            weights=", ".join(_numbered("w", len(self.weights))),
            example=_indented(lines, 2),
            outputs=", ".join(self._names(self.program.outputs)),
        )
        return self._defined("fill", source)

    def fill(self, X: Array, Y: Array, results: Array) -> int:
        found: list[list[float]] = []
        function = self._fill
        with suppress(Exception):
            function(np.hstack([X, Y]).tolist(), self.weights.tolist(), found)
        if found:
            results[: len(found)] = found
        return len(found)


def _parts(expression: Expression) -> Iterator[Expression]:
    """Each part, as often as another one uses it."""
    waiting, seen = [expression], set()
    for part in waiting:
        yield part
        if isinstance(part, tuple) and part[0] != "operand" and part not in seen:
            seen.add(part)
            waiting += part[1:]


def _columns(matrix: Matrix) -> list[range]:
    start, height, width, stride = matrix
    return [range(top, top + height) for top in range(start, start + width * stride, stride)]


def _sum(terms: Sequence[str]) -> str:
    return " + ".join(terms) if len(terms) < _LONGEST_SUM else f"sum([{', '.join(terms)}])"


def _dot(left: Sequence[str], right: Sequence[str]) -> str:
    return _sum([a if b == "1.0" else f"{a} * {b}" for a, b in zip(left, right, strict=True)])


def _numbered(prefix: str, n: int) -> list[str]:
    return [f"{prefix}{i}" for i in range(n)]


def _indented(lines: list[str], depth: int) -> str:
    return "\n".join("    " * depth + line for line in lines)
