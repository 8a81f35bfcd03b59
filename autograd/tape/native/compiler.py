"""Turning a routine into machine code when it is first wanted, and keeping that for next time.

A file in the cache is named after a hash of the routine's text, the processor and the compiler,
and starts with a hash of its name and contents. So a file that does not fit is never run.
"""

import ctypes
import math
import os
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from threading import RLock
from typing import Any

from llvmlite import binding as llvm
from platformdirs import user_cache_path

from autograd.tape.machine import CompileError
from autograd.tape.native.ir import Code, floats

llvm.initialize_native_target()
llvm.initialize_native_asmprinter()

_PROCESSOR = llvm.get_host_cpu_name()
_FEATURES = llvm.get_host_cpu_features()
_TARGET = f"{llvm.get_process_triple()} {_PROCESSOR} {_FEATURES.flatten()} {llvm.llvm_version_info}"

WIDEST = 8 if _FEATURES.get("avx512f") else 4  # floats in a register

ROUTINE = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)
Routine = Callable[[int], int]

_lock = RLock()
_addresses: dict[str, int] = {}  # 0 for a routine that could not be compiled

if hasattr(os, "register_at_fork"):  # a child would wait for ever for a thread that it has not got
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


def works() -> bool:
    """Whether one small routine runs here, and gives the right numbers."""
    if llvm.llvm_version_info < (17,):  # which cannot read `ptr`, and would print a warning
        return False
    llvm.check_jit_execution()  # which some systems forbid
    numbers = (ctypes.c_double * WIDEST)(*range(WIDEST))
    callable_routine(proof)(ctypes.addressof(numbers))
    return all(math.isclose(y, 3 * math.sin(x) + 0.5) for x, y in enumerate(numbers))


def proof(code: Code) -> None:
    """It needs what the real routines need: whole registers, constants and the C library."""
    code.record.store(3.0 * code.record.load(floats(WIDEST)).intrinsic("sin") + 0.5)


@cache
def routine(write: Callable[..., None], *options: Hashable) -> int:
    """The address of the routine that `write(code, *options)` writes."""
    code = Code()
    write(code, *options)
    name = f"{write.__name__}_{sha256((_TARGET + code.source('f')).encode()).hexdigest()[:32]}"
    with _lock:
        if name not in _addresses:
            try:
                _addresses[name] = _load(name, code)
            except Exception:  # llvmlite's errors differ from version to version
                _addresses[name] = 0
    if not _addresses[name]:
        raise CompileError(f"{write.__name__} could not be compiled.")
    return _addresses[name]


@cache
def callable_routine(write: Callable[..., None], *options: Hashable) -> Routine:
    """The same, for Python to call. Other threads may run meanwhile."""
    return ROUTINE(routine(write, *options))


def _load(name: str, code: Code) -> int:
    path = Path(os.environ.get("RETROGRAD_CACHE") or user_cache_path("retrograd"), name)
    compiled = _read(path) or _write(path, _compile(code.source(name)))
    _engine().add_object_file(llvm.ObjectFileRef.from_data(compiled))
    _engine().finalize_object()
    return int(_engine().get_function_address(name))


def _digest(path: Path, compiled: bytes) -> bytes:
    return sha256(path.name.encode() + compiled).digest()


def _read(path: Path) -> bytes | None:
    with suppress(OSError):
        content = path.read_bytes()
        if content[:32] == _digest(path, content[32:]):
            return content[32:]
    return None


def _write(path: Path, compiled: bytes) -> bytes:
    with suppress(OSError):  # with nowhere to keep it, the next process compiles it again
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(_digest(path, compiled) + compiled)
    return compiled


def _compile(source: str) -> bytes:
    module, machine = llvm.parse_assembly(source), _compiling_machine()
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    options = llvm.create_pipeline_tuning_options(speed_level=2)
    options.loop_vectorization = options.slp_vectorization = options.loop_unrolling = False
    builder = llvm.create_pass_builder(machine, options)
    builder.getModulePassManager().run(module, builder)
    return bytes(machine.emit_object(module))


def _machine() -> Any:
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(_PROCESSOR, _FEATURES.flatten(), opt=2, jit=True)


_compiling_machine = cache(_machine)  # the engine takes its own for itself


@cache
def _engine() -> Any:
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), _machine())
