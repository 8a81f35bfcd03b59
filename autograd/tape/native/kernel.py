"""The interpreter. `compiler` appends the `elementwise` function to a copy of this file.

Memory is passed as addresses, counted in bytes, and `floats` turns one into something to index.
"""

from typing import TYPE_CHECKING, Any

from numba import int64, njit

from autograd.tape.native.intrinsics import call, floats, merged, part, reordering
from autograd.tape.native.matrices import multiply_add, transpose
from autograd.tape.program import BACKWARD, CALL, COLLECT, FORWARD, GATHER, OUTER, SPREAD, TOTAL

if TYPE_CHECKING:
    elementwise: Any = ...


@reordering
def add_up(address: int, n: int) -> float:
    numbers, total = floats(address), 0.0
    for i in range(n):
        total += numbers[i]
    return total


@part
def lanes_to_rows(
    target: int, stride: int, source: int, n: int, lanes: int, count: int, addresses: Any
) -> None:
    """Turn n rows of memory into one row for each of the first `count` examples."""
    for i in range(n):
        addresses[i] = source + 8 * lanes * i
    transpose(target, 8 * stride, addresses, n, count)


@part
def rows_to_lanes(
    target: int, lanes: int, table: Any, rows: Any, start: int, count: int, addresses: Any
) -> None:
    """Put one example in each lane. Spare lanes repeat the last, to hold sound numbers."""
    width = table.shape[1]
    for lane in range(lanes if width else 0):
        addresses[lane] = int64(table.ctypes.data) + 8 * width * rows[start + min(lane, count - 1)]
    if lanes > 1:
        transpose(target, 8 * lanes, addresses, lanes, width)
    else:
        example = floats(addresses[0])
        for j in range(width):
            floats(target)[j] = example[j]


@reordering
def forward(lanes: int, out: int, x: int, w: int, n: int, m: int, stride: int, biased: int) -> None:
    sums, inputs = floats(out), floats(x)
    for i in range(n):
        weights = floats(w + 8 * i * stride)
        total = weights[m] if biased else 0.0
        if lanes == 1:
            for j in range(m):
                total += weights[j] * inputs[j]
            sums[i] = total
        else:
            for lane in range(lanes):
                sums[i * lanes + lane] = total
    if lanes > 1:
        multiply_add(out, w, 8 * stride, 8, x, n, m, lanes)


@merged
def backward(lanes: int, out: int, signals: int, w: int, n: int, m: int, stride: int) -> None:
    if lanes == 1:
        for j in range(m):
            total = 0.0
            for i in range(n):
                total += floats(w)[i * stride + j] * floats(signals)[i]
            floats(out)[j] = total
    else:
        for i in range(m * lanes):
            floats(out)[i] = 0.0
        multiply_add(out, w, 8, 8 * stride, signals, m, n, lanes)


@merged
def outer(
    lanes: int,
    signals: int,
    x: int,
    g: int,
    n: int,
    m: int,
    stride: int,
    biased: int,
    spare: int,
    addresses: Any,
) -> None:
    if lanes == 1:
        for i in range(n):
            gradients, signal = floats(g + 8 * i * stride), floats(signals)[i]
            for j in range(m):
                gradients[j] += signal * floats(x)[j]
            if biased:
                gradients[m] += signal
    else:
        lanes_to_rows(spare, stride, x, m, lanes, lanes, addresses)
        for lane in range(lanes if biased else 0):
            floats(spare)[lane * stride + m] = 1.0  # a bias is a weight whose input is 1
        multiply_add(g, signals, 8 * lanes, 8, spare, n, lanes, stride)


@merged
def run(
    code: Any,
    lists: Any,
    addresses: Any,
    lanes: int,
    memory: int,
    weights: int,
    gradients: int,
    python: int,
) -> bool:
    """Carry out every instruction. True if a number that was not finite went out of sight."""
    row, lost = 8 * lanes, False
    for k in range(len(code)):
        opcode, a, b, n = code[k, 0], code[k, 2], code[k, 3], code[k, 4]
        target, first = memory + row * code[k, 1], memory + row * a
        out = floats(target)
        if opcode < GATHER:
            lost |= elementwise(opcode, out, floats(first), floats(memory + row * b), n * lanes)
        elif opcode == FORWARD:
            forward(lanes, target, first, weights + 8 * b, n, code[k, 5], code[k, 6], code[k, 7])
        elif opcode == BACKWARD:
            backward(lanes, target, first, weights + 8 * b, n, code[k, 5], code[k, 6])
        elif opcode == OUTER:
            m, stride, biased, spare = code[k, 5], code[k, 6], code[k, 7], memory + row * code[k, 8]
            outer(lanes, target, first, gradients + 8 * b, n, m, stride, biased, spare, addresses)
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


@njit(cache=True, error_model="numpy", nogil=True, no_cfunc_wrapper=True)
def replay(
    code: Any,
    lists: Any,
    addresses: Any,
    setup: Any,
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
    lanes, memory, weights, gradients, python, outputs = setup[:6]
    update, trained, remembered, settings, mean = setup[6:]
    targets = memory + 8 * lanes * X.shape[1]
    shares, width, loss = floats(targets + 8 * lanes * Y.shape[1]), results.shape[1], 0.0
    for first in range(0, len(rows), batch):
        end, batch_loss, trouble = min(first + batch, len(rows)), 0.0, False
        for start in range(first, end, lanes):
            count = min(lanes, end - start)
            rows_to_lanes(memory, lanes, X, rows, start, count, addresses)
            rows_to_lanes(targets, lanes, Y, rows, start, count, addresses)
            share = 1.0 / (end - first) if mean else 1.0
            for lane in range(lanes if update else 0):
                shares[lane] = share if lane < count else 0.0
            trouble |= run(code, lists, addresses, lanes, memory, weights, gradients, python)
            batch_loss += add_up(outputs, count)
            if not update:
                result = int64(results.ctypes.data) + 8 * width * start
                lanes_to_rows(result, width, outputs, width, lanes, count, addresses)
                trouble |= add_up(outputs, lanes * width) * 0.0 != 0.0
        if update and not trouble:
            factors = int64(results.ctypes.data) + 8 * width * (first // batch)
            trouble = (
                call(update, (trained, weights, gradients, remembered, factors, settings)) != 0
            )
        if trouble or batch_loss * 0.0 != 0.0:
            return first, loss
        loss += batch_loss
    return len(rows), loss
