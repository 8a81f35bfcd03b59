"""Matrix products, a tile at a time, with each tile's sums kept in registers.

BLAS spends longer getting ready than working at classroom sizes, and needs its operands evenly
spaced. These routines find theirs through lists of addresses, so nothing has to be copied first.
"""

from functools import reduce
from itertools import product
from operator import add

from autograd.tape.native.ir import FLOAT, Code, Term, Variable, floats, words
from autograd.tape.native.loops import halved


def _zeros(code: Code, count: int, width: int) -> list[Variable]:
    return [Variable(code.constant(-0.0, floats(width))) for _ in range(count)]


def scaled_rows(code: Code, height: int, registers: int, width: int, adds: bool) -> None:
    """out[i] = Σₖ A[i, k]·(row k), for many lanes. A is evenly spaced, and the rows are listed.

    It does that for each vector of rows, and `adds` it to what is there or writes over that.
    """
    a, down, across, tiles, listed, inner, end, skip, out, pitch, gap, first, last = code.fields(13)
    type, result = floats(width), Variable(out)
    for vector in code.loop(listed, end, skip):
        for lane in code.loop(first, last, 8 * width * registers):
            for i in code.loop(0, tiles * height, height):
                sums, column = _zeros(code, height * registers, width), Variable(a + i * down)
                for entry in code.loop(vector, vector + 8 * inner, 8):
                    row = entry.load() + lane
                    xs = [(row + 8 * width * j).load(type) for j in range(registers)]
                    for r in range(height):
                        weight = (column.value + r * down).load(FLOAT).broadcast(width)
                        for total, x in zip(sums[r * registers :], xs, strict=False):
                            total.value += weight * x
                    column.value += across
                for total, (r, j) in zip(
                    sums, product(range(height), range(registers)), strict=True
                ):
                    place = result.value + (i + r) * pitch + lane + 8 * width * j
                    place.store(total.value + place.load(type) if adds else total.value)
        result.value += gap


def scaled_vectors(code: Code, height: int, registers: int, turns: int, is_gradient: bool) -> None:
    """out[i] = Σₖ A[i, k]·(vector k), for one lane. Each number of A is listed, as is each vector.

    For each tile, the list has an entry for each k: the vector, and then `height` numbers. Few sums
    would wait on each other, so the entries may take `turns` at separate ones. `mask` says how much
    of a gradient's last register counts. The batch is this one example, so nothing is added to it.
    """
    listed, end, length, offset, out, pitch, mask = code.fields(7)
    type, result, size = floats(4), Variable(out + offset), 8 * (1 + height)
    for tile in code.loop(listed, end, length):
        sums = [_zeros(code, height * registers, 4) for _ in range(turns)]
        for entries in code.loop(tile, tile + length, size * turns):
            for turn in range(turns):
                vector, *numbers = words(entries + size * turn, 1 + height)
                xs = [(vector + offset + 32 * j).load(type) for j in range(registers)]
                for r, number in enumerate(numbers):
                    factor = number.load(FLOAT).broadcast(4)
                    for total, x in zip(sums[turn][r * registers :], xs, strict=False):
                        total.value += factor * x
        for k, (r, j) in enumerate(product(range(height), range(registers))):
            whole = reduce(add, [part[k].value for part in sums])
            place = result.value + r * pitch + 32 * j
            place.store(_masked(whole, mask) if is_gradient and j == registers - 1 else whole)
        result.value += height * pitch


def inner_products(code: Code, height: int, columns: int, width: int, is_gradient: bool) -> None:
    """out[i, j] = Σₖ (vector i of set k of U)·(vector j of set k of V), for j in `groups` of four.

    Both are listed, `u_skip` and `v_skip` bytes from one set to the next. A gradient is added to
    what is there. Otherwise there is one lane, and `mask` says how much of each U counts.
    """
    us, tiles, u_skip, vs, groups, v_end, v_skip, length, out, pitch, mask = code.fields(11)
    type = floats(width)
    for group in code.loop(0, 32 * groups, 32):
        for i in code.loop(0, tiles * height, height):
            sums, u_set = _zeros(code, height * columns, width), Variable(us + 8 * i)
            for v_set in code.loop(vs + group, v_end, v_skip):
                u_starts, v_starts = words(u_set.value, height), words(v_set, columns)
                for offset in code.loop(0, length, 8 * width):
                    left = [(u + offset).load(type) for u in u_starts]
                    if not is_gradient:
                        left = [_masked(u, mask + offset) for u in left]
                    for j, v in enumerate(v_starts):
                        right = (v + offset).load(type)
                        for total, u in zip(sums[j::columns], left, strict=True):
                            total.value += u * right
                u_set.value += u_skip
            for r in range(height):
                parts = [halved(total.value, 4) for total in sums[r * columns : (r + 1) * columns]]
                whole = _four_totals(*parts, *[code.constant(0.0, floats(4))] * (4 - columns))
                place = out + (i + r) * pitch + group
                place.store(whole + place.load(floats(4)) if is_gradient else whole)


def _masked(x: Term, mask: Term) -> Term:
    bits = x.as_bits()
    return (bits & mask.load(bits.type)).as_floats()


def _four_totals(a: Term, b: Term, c: Term, d: Term) -> Term:
    """One register that holds the sum of each."""

    def fold(x: Term, y: Term, own: list[int], others: list[int]) -> Term:
        return x.shuffle(y, own) + x.shuffle(y, others)

    ab, cd = (fold(x, y, [0, 5, 2, 7], [1, 4, 3, 6]) for x, y in ((a, b), (c, d)))
    return fold(ab, cd, [0, 1, 6, 7], [2, 3, 4, 5])
