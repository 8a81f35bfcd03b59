"""Cutting matrix products into tiles, and writing a record for each shape of tile."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, product

from autograd.tape.native import tiles
from autograd.tape.native.words import Words
from autograd.tape.program import PADDING, Matrix

NEAR = 2**14  # bytes that can be gone over again and again in the fastest cache
DEEPEST = 128  # terms of a product that are added in one go
SUMS = 12  # registers that a tile may use for its sums

Addresses = Sequence[Sequence[int]]  # of each row of each vector


@dataclass
class Products:
    """Adds its records to `listed`. `weights` and `gradients` are addresses."""

    words: Words
    listed: list[int]
    lanes: int
    width: int
    weights: int
    gradients: int

    def product(self, out: int, matrix: Matrix, vectors: Addresses, transposed: bool) -> None:
        first, stride = self.weights + 8 * matrix.start, 8 * matrix.stride
        columns = range(first, first + stride * matrix.width, stride)
        if self.lanes > 1:
            self._by_lanes(out, matrix, vectors, transposed)
        elif transposed:
            starts = [vector[0] for vector in vectors]
            self._inner(out, 8 * matrix.width, [starts], [columns], matrix.height, False)
        else:
            self._scaled(out, 8 * matrix.height, vectors, columns, matrix.height, False)

    def outer(self, matrix: Matrix, signals: Addresses, inputs: Addresses) -> None:
        out, pitch = self.gradients + 8 * matrix.start, 8 * matrix.stride
        if self.lanes == 1:
            numbers, starts = list(zip(*inputs, strict=True)), [signal[0] for signal in signals]
            self._scaled(out, pitch, numbers, starts, matrix.height, True)
            return
        # The vectors are taken a few at a time, and their rows too, so as to stay in the cache.
        near = NEAR // (8 * self.lanes)
        for p, count, _ in _pieces(len(inputs), max(near // (matrix.height + 3), 4), singly=True):
            depth = max(3, near // count // 3 * 3) if matrix.height > PADDING else matrix.width
            for k in range(0, matrix.width, depth):
                part = [x[k : k + depth] for x in inputs[p : p + count]]
                self._inner(out + k * pitch, pitch, part, signals[p : p + count], self.lanes, True)

    def _record(self, write: Callable[..., None], options: Iterable[Hashable], *words: int) -> None:
        self.listed.append(self.words.record(write, options, *words))

    def _by_lanes(self, out: int, matrix: Matrix, vectors: Addresses, transposed: bool) -> None:
        n, m, down, across = matrix.height, matrix.width, 8, 8 * matrix.stride
        if transposed:
            n, m, down, across = m, n, across, down
        listed, end = self.words.span([*chain(*vectors)])
        pitch, size, most = 8 * self.lanes, 8 * self.width, 2 if n > 4 else SUMS // n
        for (k, inner, _), (j, registers, repeats) in product(
            _pieces(m, DEEPEST, singly=True), _pieces(self.lanes // self.width, most)
        ):
            for i, height, count in _pieces(n, SUMS // max(registers, 2)):
                a = self.weights + 8 * matrix.start + i * down + k * across
                self._record(
                    tiles.scaled_rows,
                    (height, registers, self.width, k > 0),
                    *(a, down, across, count, listed + 8 * k, inner, end, 8 * m),
                    *(out + i * pitch, pitch, n * pitch),
                    *(j * size, (j + registers * repeats) * size),
                )

    def _scaled(
        self,
        out: int,
        pitch: int,
        numbers: Addresses,
        vectors: Sequence[int],
        length: int,
        is_gradient: bool,
    ) -> None:
        """With one lane: out[i] = Σₖ numbers[i][k]·vectors[k], for vectors of this length."""
        across = -(-length // PADDING)
        lists: dict[tuple[int, int, int], tuple[int, int]] = {}
        # The last columns go first, since they may run over into the start of the next row.
        for j, registers, _ in reversed([*_pieces(across, 3 if len(numbers) > 2 else 6, True)]):
            for i, height, count in _pieces(len(numbers), min(8, SUMS // registers)):
                turns = 1 if len(vectors) < 8 else max(1, min(4, 8 // (height * registers)))
                extra = -len(vectors) % turns
                if (i, height, turns) not in lists:
                    padded = [*vectors, *vectors[:extra]]
                    rows = [[*row, *[self.words.zero] * extra] for row in numbers[i:]]
                    tops = range(0, height * count, height)
                    entries = (zip(padded, *rows[k : k + height], strict=True) for k in tops)
                    lists[i, height, turns] = self.words.span([*chain(*chain(*entries))])
                mask = self.words.mask(length) if j + registers == across else self.words.no_mask
                self._record(
                    tiles.scaled_vectors,
                    (height, registers, turns, is_gradient),
                    *lists[i, height, turns],
                    *(8 * (1 + height) * (len(vectors) + extra), 32 * j),
                    *(out + i * pitch, pitch, mask),
                )

    def _inner(
        self, out: int, pitch: int, left: Addresses, right: Addresses, length: int, adds: bool
    ) -> None:
        """out[i, j] = Σₖ left[k][i]·right[k][j], for vectors of this length."""
        n, m, mask = len(left[0]), len(right[0]), self.words.mask(length, length)
        us, (vs, end) = self.words.add([*chain(*left)]), self.words.span([*chain(*right)])
        fours, rest = divmod(m, PADDING)
        # The odd columns go first, since they may run over into the start of the next row.
        for j, columns, groups in ((m - rest, rest, 1), (0, PADDING, fours)):
            for i, height, count in (
                _pieces(n, 3 if columns == 4 else 4) if columns * groups else ()
            ):
                self._record(
                    tiles.inner_products,
                    (height, columns, self.width, adds),
                    *(us + 8 * i, count, 8 * n, vs + 8 * j, groups, end, 8 * m, 8 * length),
                    *(out + i * pitch + 8 * j, pitch, mask),
                )


def _pieces(total: int, most: int, singly: bool = False) -> Iterator[tuple[int, int, int]]:
    """Cut a length into few pieces of nearly one size. Gives (start, size, how many like it)."""
    count = -(-total // most)
    size, longer = divmod(total, count)
    for start, length, repeats in (
        (0, size + 1, longer),
        (longer * (size + 1), size, count - longer),
    ):
        if singly:
            yield from ((start + k * length, length, 1) for k in range(repeats))
        elif repeats:
            yield start, length, repeats
