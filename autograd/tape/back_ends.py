"""The choice of back end. It is counted, never timed, so that every run gives the same numbers."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from autograd.tape.in_webassembly import WebAssemblyMachine
from autograd.tape.machine import CompileError, Machine
from autograd.tape.on_arrays import ArrayMachine
from autograd.tape.on_floats import FloatMachine
from autograd.tape.program import Program
from autograd.tape.trace import collector_paused

OPERATIONS_PER_CALL = 100  # what plain Python does in the time that NumPy needs for one instruction


@collector_paused()
def machine_for(program: Program, rows: int) -> Machine:
    """The quickest machine that can run here, for `rows` examples at a time."""
    if os.environ.get("RETROGRAD_MACHINE_CODE") != "0" and (native := compiled()):
        with suppress(CompileError):
            return native(program, rows)
    return uncompiled(program, rows)


@cache
def compiled() -> Callable[[Program, int], Machine] | None:
    """The machine that needs a compiler, or None where none works."""
    if sys.platform == "emscripten":  # a browser
        return WebAssemblyMachine
    try:
        from autograd.tape.native import compiler, on_processor

        return on_processor.NativeMachine if compiler.works() else None
    except Exception:  # llvmlite is missing, too old, or cannot run on this system
        return None


def uncompiled(program: Program, rows: int) -> Machine:
    on_floats = rows * program.work() + 4 * program.trained
    on_arrays = OPERATIONS_PER_CALL * (len(program.instructions) + 12)
    return (FloatMachine if on_floats < on_arrays else ArrayMachine)(program, rows)
