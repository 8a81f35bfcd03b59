"""The choice of back end. It is counted, never timed, so that every run gives the same numbers."""

from functools import cache
from typing import Any

from autograd.tape.machine import Machine
from autograd.tape.on_arrays import ArrayMachine
from autograd.tape.on_floats import FloatMachine
from autograd.tape.program import Program
from autograd.tape.trace import collector_paused

OPERATIONS_PER_CALL = 100  # what plain Python does in the time that NumPy needs for one instruction


@collector_paused()
def machine_for(program: Program, rows: int) -> Machine:
    """The quickest machine that can run here, for `rows` examples at a time."""
    return (compiled() or uncompiled(program, rows))(program, rows)


@cache
def compiled() -> Any:
    """The machine that needs a compiler, or None where there is none, as in a browser."""
    try:
        import llvmlite.binding

        llvmlite.binding.check_jit_execution()  # which some systems forbid
    except (ImportError, OSError):
        return None
    from autograd.tape.native.on_processor import NativeMachine

    return NativeMachine


def uncompiled(program: Program, rows: int) -> type[FloatMachine | ArrayMachine]:
    on_floats = rows * program.work() + 4 * program.trained
    on_arrays = OPERATIONS_PER_CALL * (len(program.instructions) + 12)
    return FloatMachine if on_floats < on_arrays else ArrayMachine
