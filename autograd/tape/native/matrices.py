"""Matrix products and transposes, on whole vector registers.

BLAS spends longer getting ready than working at classroom sizes, and numba's loops will not keep
a block of sums in registers. So the two innermost blocks are written out for LLVM. Addresses and
strides are in bytes.
"""

from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from autograd.tape.native.intrinsics import floats, part

WIDTH = 8 if binding.get_host_cpu_features().get("avx512f") else 4  # floats in a register
_FLOAT, _WORD, _PLACE = ir.DoubleType(), ir.IntType(64), ir.IntType(32)
_VECTOR = ir.VectorType(_FLOAT, WIDTH)


def _at(builder: Any, kind: Any, base: Any, count: int = 0, stride: Any = None) -> Any:
    offset = builder.mul(_WORD(count), _WORD(8 * WIDTH) if stride is None else stride)
    return builder.inttoptr(builder.add(base, offset), kind.as_pointer())


def _shuffle(builder: Any, a: Any, b: Any, places: list[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_PLACE, WIDTH), places))


@intrinsic(prefer_literal=True)
def _tile(typing: Any, rows: Any, vectors: Any, arguments: Any) -> Any:
    """C += A·B for a block of C that is `rows` high and `vectors` wide, and stays in registers."""
    places = [(i, j) for i in range(rows.literal_value) for j in range(vectors.literal_value)]

    def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
        c, a, a_down, a_across, b, stride, inner = cgutils.unpack_tuple(builder, args[2])
        cells = {
            (i, j): _at(builder, _VECTOR, builder.add(c, _WORD(8 * WIDTH * j)), i, stride)
            for i, j in places
        }
        sums = {
            p: cgutils.alloca_once_value(builder, builder.load(cells[p], align=8)) for p in places
        }
        with cgutils.for_range(builder, inner) as loop:
            column = builder.add(a, builder.mul(loop.index, a_across))
            row = builder.add(b, builder.mul(loop.index, stride))
            for i, j in places:
                one = builder.insert_element(
                    _VECTOR(None), builder.load(_at(builder, _FLOAT, column, i, a_down)), _PLACE(0)
                )
                factors = (
                    _shuffle(builder, one, one, [0] * WIDTH),
                    builder.load(_at(builder, _VECTOR, row, j), align=8),
                )
                product = builder.fmul(*factors, flags=["contract"])
                builder.store(
                    builder.fadd(builder.load(sums[i, j]), product, flags=["contract"]), sums[i, j]
                )
        for p in places:
            builder.store(builder.load(sums[p]), cells[p], align=8)

    return types.void(rows, vectors, arguments), generate


@intrinsic
def _turn(typing: Any, target: Any, stride: Any, sources: Any, offset: Any) -> Any:
    """Transpose one square block, whose rows start `offset` past the addresses at `sources`."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
        starts = [builder.load(_at(builder, _WORD, args[2], i, _WORD(8))) for i in range(WIDTH)]
        rows = [
            builder.load(_at(builder, _VECTOR, builder.add(s, args[3])), align=8) for s in starts
        ]
        half = WIDTH // 2
        for _ in range(half.bit_length()):  # each round deals row i and row i + half together
            rows = [
                _shuffle(
                    builder,
                    rows[i],
                    rows[i + half],
                    [first + k // 2 + k % 2 * WIDTH for k in range(WIDTH)],
                )
                for i in range(half)
                for first in (0, half)
            ]
        for i, row in enumerate(rows):
            builder.store(row, _at(builder, _VECTOR, args[0], i, args[1]), align=8)

    return types.void(target, stride, sources, offset), generate


@part
def multiply_add(
    c: int, a: int, a_down: int, a_across: int, b: int, n: int, inner: int, m: int
) -> None:
    """C += A·B. B and C have rows of m floats, a multiple of WIDTH; A has n rows."""
    for j in range(0, m, 2 * WIDTH):
        i, wide = 0, j + WIDTH < m
        while i < n:
            height = n - i if n - i <= 6 else 4 if n - i < 10 else 6
            block = (c + 8 * (i * m + j), a + i * a_down, a_down, a_across, b + 8 * j, 8 * m, inner)
            # fmt: off
            if height == 6: _tile(6, 2, block) if wide else _tile(6, 1, block)  # noqa: E701
            elif height == 5: _tile(5, 2, block) if wide else _tile(5, 1, block)  # noqa: E701
            elif height == 4: _tile(4, 2, block) if wide else _tile(4, 1, block)  # noqa: E701
            elif height == 3: _tile(3, 2, block) if wide else _tile(3, 1, block)  # noqa: E701
            elif height == 2: _tile(2, 2, block) if wide else _tile(2, 1, block)  # noqa: E701
            else: _tile(1, 2, block) if wide else _tile(1, 1, block)  # noqa: E701
            # fmt: on
            i += height


@part
def transpose(target: int, stride: int, sources: Any, n: int, m: int) -> None:
    """Write n rows of m floats, which start at the addresses in `sources`, as columns."""
    if n < WIDTH or m < WIDTH:
        for j in range(m):
            for i in range(n):
                floats(target + j * stride)[i] = floats(sources[i])[j]
        return
    listed = types.int64(sources.ctypes.data)
    for across in range(0, m, WIDTH):
        j = min(across, m - WIDTH)  # the last block overlaps the one before, in both directions
        for down in range(0, n, WIDTH):
            i = min(down, n - WIDTH)
            _turn(target + j * stride + 8 * i, stride, listed + 8 * i, 8 * j)
