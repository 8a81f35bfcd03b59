"""Running the tape's WebAssembly with Wasmtime, in place of a browser."""

import math

import numpy as np
import wasmtime

from autograd.tape.in_webassembly import IMPORTS, PAGE

ENGINE = wasmtime.Engine()


def like_javascript(name):
    """Where Python raises an error, JavaScript gives a number that is not finite."""
    function = getattr(np, {"pow": "power"}.get(name, name))
    return np.errstate(all="ignore")(lambda *x: float(function(*x)))


def loaded(module):
    store, linker, real = wasmtime.Store(ENGINE), wasmtime.Linker(ENGINE), wasmtime.ValType.f64
    memory = wasmtime.Memory(store, wasmtime.MemoryType(wasmtime.Limits(1, None)))
    linker.define(store, "numbers", "memory", memory)
    for name in IMPORTS:
        kind = wasmtime.FuncType([real() for _ in range(1 + (name == "pow"))], [real()])
        linker.define_func("Math", name, kind, like_javascript(name))
    function = linker.instantiate(store, wasmtime.Module(ENGINE, module)).exports(store)["run"]

    def run(numbers, *arguments):
        memory.grow(store, max(math.ceil(numbers.nbytes / PAGE) - memory.size(store), 0))
        memory.write(store, numbers.tobytes())
        function(store, *map(float, arguments))
        return np.frombuffer(memory.read(store, 0, numbers.nbytes))

    return run
