"""The back end for a browser: the source that `on_floats` writes, translated into WebAssembly.

Every variable there is a float, and its one list, `numbers`, is the module's memory. The bytes are
those of the WebAssembly Core Specification, chapter 5.
"""

import ast
import struct
from collections.abc import Iterable
from functools import cache
from math import ceil
from typing import Any

from autograd.tape.expressions import FUNCTIONS
from autograd.tape.machine import Array, CompileError
from autograd.tape.on_floats import FloatMachine, Training
from autograd.tape.program import Program

MOST_WORK = 4000  # for one example; beyond it, translating would keep a page waiting
PAGE = 2**16  # bytes, by which a memory grows

FLOAT, NOTHING, CONSTANT, GET, SET, KEEP, CALL = 0x7C, 0x40, 0x44, 0x20, 0x21, 0x22, 0x10
LOOP, IF, ELSE, END, BRANCH, RETURN = 0x03, 0x04, 0x05, 0x0B, 0x0C, 0x0F
LOAD, STORE, TO_WHOLE, TO_FLOAT = 0x2B, 0x39, 0xAB, 0xB8
CODES: dict[object, int] = {
    **{ast.Add: 0xA0, ast.Sub: 0xA1, ast.Mult: 0xA2, ast.Div: 0xA3, ast.USub: 0x9A},
    **{ast.Eq: 0x61, ast.NotEq: 0x62, ast.Lt: 0x63, ast.Gt: 0x64, ast.LtE: 0x65, ast.GtE: 0x66},
    **{"sum": 0xA0, "max": 0xA5},
}
# JavaScript's Math has each under the same name. The source never calls fabs.
IMPORTS = [name for name in FUNCTIONS if name != "fabs"]


class WebAssemblyMachine(FloatMachine):
    def __init__(self, program: Program, rows: int) -> None:
        trains = program.forward_length() < len(program.instructions)
        if not trains or program.work() + program.trained > MOST_WORK:
            raise CompileError("Only the training of a small network repays translating.")
        super().__init__(program, rows)

    def _training(self, source: str) -> Training:
        return loaded(Translation(source).module())


class Translation:
    """The instructions for one function. Each takes its operands from a stack."""

    def __init__(self, source: str) -> None:
        (function,) = ast.parse(source).body
        assert isinstance(function, ast.FunctionDef)
        self.variables = {x.arg: i for i, x in enumerate(function.args.args[1:])}
        self.arity, self.code = len(self.variables), list[int]()
        self.run(function.body)

    def run(self, statements: Iterable[ast.stmt]) -> None:
        for statement in statements:
            match statement:
                case ast.AugAssign(target, op, value):
                    self.push(ast.BinOp(target, op, value))
                    self.variable(SET, target)
                case ast.Assign([ast.Subscript(slice=ast.Slice(start))], ast.List(values)):
                    for i, value in enumerate(values):
                        self.address(start)
                        self.push(value)
                        self.code += STORE, 3, *_whole(8 * i)
                case ast.Assign([ast.List(targets)], ast.Subscript(slice=ast.Slice(start))):
                    for i, place in enumerate(targets):
                        self.address(start)
                        self.code += LOAD, 3, *_whole(8 * i)
                        self.variable(SET, place)
                case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                    for value in values:
                        self.push(value)
                    for place in reversed(targets):
                        self.variable(SET, place)
                case ast.Assign(targets, value):
                    for place in targets:
                        self.push(value)
                        self.variable(SET, place)
                case ast.While(test, body):
                    self.code += LOOP, NOTHING
                    self.when(test, NOTHING)
                    self.run(body)
                    self.code += BRANCH, 1, END, END
                case ast.If(test, [ast.Return()]):
                    self.when(test, NOTHING)
                    self.code += RETURN, END
                case _:
                    raise CompileError(f"WebAssembly cannot run {ast.unparse(statement)}.")

    def push(self, expression: Any) -> None:
        match expression:
            case ast.Name(id="inf" | "nan" as number) | ast.Constant(value=number):
                self.code += CONSTANT, *struct.pack("<d", float(number))  # type: ignore[arg-type]
            case ast.Name():
                self.variable(GET, expression)
            case ast.BinOp():
                self.apply(type(expression.op), expression.left, expression.right)
            case ast.UnaryOp(op, operand):
                self.apply(type(op), operand)
            case ast.Compare(left, [op], [right]):
                self.apply(type(op), left, right)
                self.code.append(TO_FLOAT)
            case ast.IfExp(test, yes, no):
                self.when(test, FLOAT)
                self.push(yes)
                self.code.append(ELSE)
                self.push(no)
                self.code.append(END)
            case ast.NamedExpr(target, value):
                self.push(value)
                self.variable(KEEP, target)
            case ast.Call(ast.Name("sum" | "max" as name), [ast.List([first, *others])]):
                self.push(first)
                for other in others:
                    self.apply(name, other)
            case ast.Call(ast.Name(name), arguments) if name in IMPORTS:
                for argument in arguments:
                    self.push(argument)
                self.code += CALL, IMPORTS.index(name)
            case _:
                raise CompileError(f"WebAssembly cannot work out {ast.unparse(expression)}.")

    def apply(self, op: object, *operands: ast.expr | None) -> None:
        for operand in operands:
            self.push(operand)
        self.code.append(CODES[op])

    def variable(self, how: int, name: Any) -> None:
        self.code += how, *_whole(self.variables.setdefault(name.id, len(self.variables)))

    def when(self, test: ast.expr, result: int) -> None:
        """As in Python, any number but 0 is true."""
        self.apply(ast.NotEq, test, ast.Constant(0))
        self.code += IF, result

    def address(self, index: ast.expr | None) -> None:
        self.apply(ast.Mult, index, ast.Constant(8))
        self.code.append(TO_WHOLE)

    def module(self) -> bytes:
        """It imports `Math` and `numbers.memory`, and exports the function as `run`."""
        types = [
            [0x60, *_sized([FLOAT] * inputs), *_sized([FLOAT] * outputs)]
            for inputs, outputs in ((self.arity, 0), (1, 1), (2, 1))
        ]
        imports = [
            [*_sized(b"Math"), *_sized(name.encode()), 0, 2 if name == "pow" else 1]
            for name in IMPORTS
        ]
        imports.append([*_sized(b"numbers"), *_sized(b"memory"), 2, 0, 0])
        body = [1, *_whole(len(self.variables) - self.arity), FLOAT, *self.code, END]
        exported = [*_sized(b"run"), 0, len(IMPORTS)]
        sections = {1: types, 2: imports, 3: [[0]], 7: [exported], 10: [_sized(body)]}
        module = b"\0asm\1\0\0\0"
        for number, entries in sections.items():
            content = bytes([len(entries)]) + b"".join(map(bytes, entries))
            module += bytes([number, *_sized(content)])
        return module


def _whole(n: int) -> list[int]:
    """Seven bits to a byte, the lowest first. The eighth says that more follow."""
    return [n] if n < 128 else [n % 128 + 128, *_whole(n // 128)]


def _sized(content: bytes | list[int]) -> list[int]:
    return [*_whole(len(content)), *content]


def loaded(module: bytes) -> Training:
    """The module's function, as Pyodide can call it."""
    import js

    code, memory = js.Uint8Array.new(len(module)), _memory()
    code.assign(module)
    imports = js.Object(Math=js.Math, numbers=js.Object(memory=memory))
    function = js.WebAssembly.Instance.new(js.WebAssembly.Module.new(code), imports).exports.run

    def run(numbers: Array, *arguments: int) -> Array:
        if (missing := numbers.nbytes - memory.buffer.byteLength) > 0:
            memory.grow(ceil(missing / PAGE))
        view = js.Float64Array.new(memory.buffer, 0, len(numbers))
        view.assign(numbers)
        function(*arguments)
        view.assign_to(numbers)
        return numbers

    return run


@cache
def _memory() -> Any:
    """All modules share one, since a browser allows few."""
    import js

    return js.WebAssembly.Memory.new(initial=1)
