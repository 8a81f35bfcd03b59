"""Writing the kernel's source from the table of operations, and keeping what numba makes of it.

numba caches only code that comes from a file, and notices changes only in that file. So the source
is written to a file named after a hash of everything that goes into it.
"""

import atexit
import hashlib
import importlib.util
import os
import shutil
import sys
import tempfile
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from autograd import ops
from autograd.support.writing import write_whole
from autograd.tape.calculations import ELEMENTWISE, PAIRS, Calculations, Cell, Operand
from autograd.tape.placeholder import NotRecordableError
from autograd.tape.trace import Trace

_HERE = Path(__file__).parent
_INGREDIENTS = (
    "../../ops.py",
    "../../support/retarget.py",
    "../program.py",
    "matrices.py",
    "intrinsics.py",
)

# These pass on any infinity or NaN that they are given, so their operands need no check.
_TRANSPARENT = (ops.add, ops.sub, ops.mul, ops.neg, ops.identity)

_PREAMBLE = """
from numba import cfunc
from autograd import ops
from autograd.support.retarget import retarget
from autograd.tape.native import intrinsics
from autograd.tape.native.intrinsics import floats
""" + "".join(
    f"op_{op.name} = retarget(ops.{op.name}.value, intrinsics, intrinsics.inline)\n"
    for op in ELEMENTWISE
)


@cache
def kernel() -> Any:
    """The interpreter, with one loop for each operation in the table."""
    lines = ["@part", "def elementwise(opcode, out, a, b, n):", "    lost = False"]
    for opcode, op in enumerate(ELEMENTWISE):
        operands = ["a[i]", "b[i]"][: op.arity]
        lines += [f"    {'el' * bool(opcode)}if opcode == {opcode}:", "        for i in range(n):"]
        if op not in _TRANSPARENT:
            lines += [f"            lost |= {' + '.join(f'{x} * 0.0' for x in operands)} != 0.0"]
        lines += [f"            out[i] = op_{op.name}({', '.join(operands)})"]
    for opcode, (op, slope) in enumerate(PAIRS.items(), len(ELEMENTWISE)):
        lines += [
            f"    elif opcode == {opcode}:",
            "        for i in range(n):",
            "            x = a[i]",
            "            lost |= x * 0.0 != 0.0",
            f"            out[i], b[i] = op_{op.name}(x), op_{slope.name}(x)",
        ]
    source = (
        (_HERE / "kernel.py").read_text("utf-8")
        + _PREAMBLE
        + "\n".join([*lines, "    return lost\n"])
    )
    return _load(source).replay


def update_function(graph: Trace, remembered: int) -> tuple[int, list[float]]:
    """An optimiser's rule as one native loop over the weights: its address, and its constants.

    The constants stay out of the source, so that a new momentum needs no new compilation.
    """
    make, factors = Calculations(), len(graph.inputs) - 2 - remembered
    places = ["w[i]", "g[i]", *(f"m{k}[i]" for k in range(remembered))]
    inputs = [make.new("input") for _ in graph.inputs]
    results, constants = make.copy(graph, inputs), list[float]()
    names = {cell: f"v{i}" for i, cell in enumerate(make.cells)}

    def name(x: Operand) -> str:
        if isinstance(x, Cell):
            return names[x]
        constants.append(x)
        return f"c{len(constants) - 1}"

    loop = [f"v{i} = {place}" for i, place in enumerate(places)]
    for cell in make.cells[len(inputs) :]:
        if cell.op not in ELEMENTWISE:
            raise NotRecordableError(
                "This optimiser's rule cannot be replayed. Write it in arithmetic."
            )
        loop.append(f"{names[cell]} = op_{cell.op.name}({', '.join(map(name, cell.args))})")
    for place, result in zip(places[:1] + places[2:], map(name, results), strict=True):
        loop += [f"{place} = {result}", f"trouble |= {result} * 0.0 != 0.0"]
    body = [
        "w, g, trouble = floats(weights), floats(gradients), False",
        *(f"m{k} = floats(memory + {8 * k} * n)" for k in range(remembered)),
        *(f"v{len(places) + k} = floats(factors)[{k}]" for k in range(factors)),
        *(f"c{k} = floats(constants)[{k}]" for k in range(len(constants))),
        "for i in range(n):",
        *(f"    {line}" for line in [*loop, "g[i] = 0.0"]),
        "return trouble",
    ]
    head = (
        '@cfunc("i8(i8, i8, i8, i8, i8, i8)", cache=True, error_model="numpy")\n'
        "def update(n, weights, gradients, memory, factors, constants):\n"
    )
    return _load(
        _PREAMBLE + head + "".join(f"    {line}\n" for line in body)
    ).update.address, constants


@cache
def _load(source: str) -> ModuleType:
    import numba

    texts = [
        source,
        numba.__version__,
        *((_HERE / file).read_text("utf-8") for file in _INGREDIENTS),
    ]
    name = "retrograd_" + hashlib.sha256("".join(texts).encode()).hexdigest()[:24]
    path = _folder() / f"{name}.py"
    if not path.exists() or path.read_bytes() != source.encode():
        if "def replay" in source and (sys.stderr.isatty() or "ipykernel" in sys.modules):
            print("Compiling the tape's kernel, which takes a few seconds, once.", file=sys.stderr)
        write_whole(path, source)
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@cache
def _folder() -> Path:
    """The user's cache folder or, if that cannot be written, one that lasts for this process."""
    from platformdirs import user_cache_path

    folder = Path(os.environ.get("RETROGRAD_CACHE") or user_cache_path("retrograd"))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        folder = Path(tempfile.mkdtemp(prefix="retrograd-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
