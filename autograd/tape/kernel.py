"""The interpreter. `compiler` appends the `elementwise` function to a copy of this file.

Memory is passed as addresses, counted in bytes, and `floats` turns one into something to index.
"""

from typing import TYPE_CHECKING, Any

from numba import int64, njit

from autograd.tape.native import call, floats
from autograd.tape.program import BACKWARD, CALL, COLLECT, FORWARD, GATHER, OUTER, SPREAD, TOTAL

if TYPE_CHECKING:
    elementwise: Any = ...

part = njit(
    error_model="numpy",
    fastmath={"contract"},
    no_cpython_wrapper=True,
    no_cfunc_wrapper=True,
    _nrt=False,
)
reordering = njit(
    error_model="numpy",
    fastmath={"contract", "reassoc"},
    no_cpython_wrapper=True,
    no_cfunc_wrapper=True,
    _nrt=False,
)

PLAIN, TRANSPOSED = ord("N"), ord("T")


@part
def multiply(
    blas: int, scratch: Any, ta: int, tb: int, sizes: Any, a: int, b: int, c: int, keep: bool
) -> None:
    """BLAS's C = A·B, or C += A·B. It counts by columns, so it sees each matrix transposed."""
    scratch[0], scratch[1] = ta, tb
    for i in range(6):  # rows, columns, inner size, and the three strides
        scratch[2 + i] = sizes[i]
    at = int64(scratch.ctypes.data)
    floats(at + 64)[0], floats(at + 72)[0] = 1.0, 1.0 if keep else 0.0
    call(
        blas,
        (
            at,
            at + 8,
            at + 16,
            at + 24,
            at + 32,
            at + 64,
            a,
            at + 40,
            b,
            at + 48,
            at + 72,
            c,
            at + 56,
        ),
    )


@reordering
def add_up(address: int, n: int) -> float:
    numbers, total = floats(address), 0.0
    for i in range(n):
        total += numbers[i]
    return total


@reordering
def forward(
    blas: int, scratch: Any, lanes: int, out: int, x: int, w: int, n: int, m: int, stride: int
) -> None:
    sums, inputs = floats(out), floats(x)
    for i in range(n):
        weights = floats(w + 8 * i * stride)
        total = weights[m] if stride > m else 0.0
        if lanes == 1:
            for j in range(m):
                total += weights[j] * inputs[j]
            sums[i] = total
        else:
            for lane in range(lanes):
                sums[i * lanes + lane] = total
    if lanes > 1:
        multiply(blas, scratch, PLAIN, PLAIN, (lanes, n, m, lanes, stride, lanes), x, w, out, True)


@part
def backward(
    blas: int, scratch: Any, lanes: int, out: int, d: int, w: int, n: int, m: int, stride: int
) -> None:
    if lanes > 1:
        multiply(
            blas, scratch, PLAIN, TRANSPOSED, (lanes, m, n, lanes, stride, lanes), d, w, out, False
        )
        return
    gradients, signals, weights = floats(out), floats(d), floats(w)
    for j in range(m):
        total = 0.0
        for i in range(n):
            total += weights[i * stride + j] * signals[i]
        gradients[j] = total


@part
def outer(
    blas: int, scratch: Any, lanes: int, d: int, x: int, g: int, n: int, m: int, stride: int
) -> None:
    inputs = floats(x)
    for i in range(n):
        gradients = floats(g + 8 * i * stride)
        signal = floats(d)[i] if lanes == 1 else add_up(d + 8 * i * lanes, lanes)
        if stride > m:
            gradients[m] += signal
        if lanes == 1:
            for j in range(m):
                gradients[j] += signal * inputs[j]
    if lanes > 1:
        multiply(
            blas, scratch, TRANSPOSED, PLAIN, (m, n, lanes, lanes, lanes, stride), x, d, g, True
        )


@part
def run(
    code: Any,
    lists: Any,
    scratch: Any,
    lanes: int,
    memory: int,
    weights: int,
    gradients: int,
    blas: int,
    python: int,
) -> bool:
    """Carry out every instruction. True if a number that was not finite went out of sight."""
    row, lost = 8 * lanes, False
    for k in range(len(code)):
        opcode, a, b, n, m, stride = (
            code[k, 0],
            code[k, 2],
            code[k, 3],
            code[k, 4],
            code[k, 5],
            code[k, 6],
        )
        target = memory + row * code[k, 1]
        out = floats(target)
        if opcode < GATHER:
            lost |= elementwise(
                opcode, out, floats(memory + row * a), floats(memory + row * b), n * lanes
            )
        elif opcode == FORWARD:
            forward(blas, scratch, lanes, target, memory + row * a, weights + 8 * b, n, m, stride)
        elif opcode == BACKWARD:
            backward(blas, scratch, lanes, target, memory + row * a, weights + 8 * b, n, m, stride)
        elif opcode == OUTER:
            outer(blas, scratch, lanes, target, memory + row * a, gradients + 8 * b, n, m, stride)
        elif opcode == GATHER and lanes == 1:
            for i in range(n):
                out[i] = floats(memory)[lists[a + i]]
        elif opcode == GATHER:
            for i in range(n):
                source = floats(memory + row * lists[a + i])
                for lane in range(lanes):
                    out[i * lanes + lane] = source[lane]
        elif opcode == TOTAL and lanes == 1:
            total = 0.0
            for i in range(n):
                total += floats(memory)[lists[a + i]]
            out[0] = total
        elif opcode == TOTAL:
            for i in range(n):
                source = floats(memory + row * lists[a + i])
                for lane in range(lanes):
                    out[lane] = source[lane] + (out[lane] if i else 0.0)
        elif opcode == SPREAD:
            for i in range(n):
                weight = floats(weights)[lists[a + i]]
                for lane in range(lanes):
                    out[i * lanes + lane] = weight
        elif opcode == COLLECT:
            for i in range(n):
                floats(gradients)[lists[a + i]] += add_up(target + row * i, lanes)
        elif opcode == CALL:
            lost |= call(python, (a,)) != 0
    return lost


@part
def load(address: int, lanes: int, table: Any, rows: Any, start: int, count: int) -> None:
    """Put one example in each lane. Spare lanes repeat the last, to hold sound numbers."""
    width, base, memory = table.shape[1], int64(table.ctypes.data), floats(address)
    for lane in range(lanes):
        example = floats(base + 8 * width * rows[start + min(lane, count - 1)])
        if lanes == 1:
            for j in range(width):
                memory[j] = example[j]
        else:
            for j in range(width):
                memory[j * lanes + lane] = example[j]


@njit(cache=True, error_model="numpy", nogil=True)
def replay(
    code: Any,
    lists: Any,
    scratch: Any,
    setup: Any,
    outputs: Any,
    X: Any,
    Y: Any,
    rows: Any,
    results: Any,
    batch: int,
) -> tuple[int, float]:
    """Run the rows in batches. Returns how many ran before any trouble, and their summed loss.

    With an update function, `results` holds its factors for each batch. Without, it receives each
    row's outputs.
    """
    lanes, memory, weights, gradients, blas, python = (
        setup[0],
        setup[1],
        setup[2],
        setup[3],
        setup[4],
        setup[5],
    )
    update, trained, remembered, settings, mean = setup[6], setup[7], setup[8], setup[9], setup[10]
    cells, loss = floats(memory), 0.0
    shares = floats(memory + 8 * lanes * (X.shape[1] + Y.shape[1]))
    for first in range(0, len(rows), batch):
        end, batch_loss, trouble = min(first + batch, len(rows)), 0.0, False
        for start in range(first, end, lanes):
            count = min(lanes, end - start)
            load(memory, lanes, X, rows, start, count)
            load(memory + 8 * lanes * X.shape[1], lanes, Y, rows, start, count)
            if update:
                share = 1.0 / (end - first) if mean else 1.0
                for lane in range(lanes):
                    shares[lane] = share if lane < count else 0.0
            trouble |= run(code, lists, scratch, lanes, memory, weights, gradients, blas, python)
            batch_loss += add_up(memory + 8 * lanes * outputs[0], count)
            if not update:
                for lane in range(count):
                    result = floats(int64(results.ctypes.data) + 8 * len(outputs) * (start + lane))
                    for j in range(len(outputs)):
                        result[j] = cells[outputs[j] * lanes + lane]
                written = int64(results.ctypes.data) + 8 * len(outputs) * start
                trouble |= add_up(written, count * len(outputs)) * 0.0 != 0.0
        if update and not trouble:
            factors = int64(results.ctypes.data) + 8 * results.shape[1] * (first // batch)
            trouble = (
                call(update, (trained, weights, gradients, remembered, factors, settings)) != 0
            )
        if trouble or batch_loss * 0.0 != 0.0:
            return first, loss
        loss += batch_loss
    return len(rows), loss
