"""Calculations gathered into instructions.

Memory is a table with a row for each cell and a column, or lane, for each example. An instruction
does one thing to a run of rows, so the cost of interpreting it is shared by many numbers.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from autograd import ops
from autograd.tape.calculations import ELEMENTWISE, PAIRS, Cell, Operand, PythonCall
from autograd.tape.dense import Dense
from autograd.tape.lower import Lowered, Product

# An instruction is (opcode, out, a, b, n), and for a layer also (m, stride, biased, spare rows).
# The first opcodes are the operations in ELEMENTWISE: n rows at `out` from n rows at `a` and `b`.
PAIR = len(ELEMENTWISE)  # each of PAIRS: from n rows at `a`, n rows at `out` and n more at `b`
GATHER = PAIR + len(PAIRS)  # n rows, from those listed at a
TOTAL = GATHER + 1  # the sum of the n rows listed at a
SPREAD = GATHER + 2  # the n weights listed at a, copied to every lane
COLLECT = GATHER + 3  # n rows at `out`, added into the gradients of the weights listed at a
FORWARD = GATHER + 4  # n weighted sums of m rows at a, with the weights at b
BACKWARD = GATHER + 5  # the gradients of those m rows, from the n gradients at a
OUTER = GATHER + 6  # the gradients of the weights at b, from n gradients at `out` and m rows at a
CALL = GATHER + 7  # call a of the program's calls into Python

SHORTEST_RUN = 4  # shorter runs are cheaper gathered together than given an instruction each


class Program:
    def __init__(self, lowered: Lowered) -> None:
        self.weights, self._place = lowered.weights, lowered.place
        self.code: list[tuple[int, ...]] = []
        self.lists: list[int] = []
        self.calls: list[tuple[PythonCall, int, list[int]]] = []  # with its output and input rows
        self.constants: dict[tuple[float, ...], int] = {}
        self.rows = len(lowered.inputs)
        self._row = {cell: cell.index for cell in lowered.inputs}
        self._block = dict.fromkeys(lowered.inputs, 0)  # the first row of what made each cell
        self._gathered: dict[tuple[Operand, ...], int] = {}

        # Rows are used again once nothing more will read them, so that memory stays in the cache.
        self._uses = lowered.needed_cells()
        self._unread: dict[int, int] = {0: -1}  # by block; the inputs' is never given up
        self._sizes: dict[int, int] = {}
        self._free = defaultdict[int, list[int]](list)  # by size

        self._slopes = {(c.op, c.args): c for c in self._uses if c.op in PAIRS.values()}
        for op, cells in _like_cells(list(self._uses)):
            self._compute(op, cells)
        for layer, signals, inputs in lowered.layer_gradients:
            self._dense(OUTER, layer, self._run_of(signals), self._run_of(inputs))
        if lowered.weight_gradients:
            places, terms = zip(*lowered.weight_gradients, strict=True)
            self._emit(COLLECT, self._run_of(terms), self._list(places), 0, len(places))
        self.first_output, self.outputs = self._run_of(lowered.outputs), len(lowered.outputs)

    def _emit(self, opcode: int, out: int, a: int, b: int = 0, n: int = 1, *layer: int) -> None:
        self.code.append((opcode, out, a, b, n, *(layer or (0, 0, 0, 0))))

    def _dense(self, opcode: int, layer: Dense, out: int, a: int) -> None:
        spare = self._reserve(layer.stride if opcode == OUTER else 0)
        sizes = len(layer.sums), len(layer.inputs), layer.stride
        self._emit(opcode, out, a, self._place[layer.weights[0]], *sizes, layer.biased, spare)

    def _reserve(self, count: int, cells: Sequence[Cell] = ()) -> int:
        if cells and self._free[count]:
            first = self._free[count].pop()
        else:
            first, self.rows = self.rows, self.rows + count
        self._sizes[first], self._unread[first] = count, sum(self._uses[cell] for cell in cells)
        for i, cell in enumerate(cells):
            self._row[cell] = first + (cell.index if isinstance(cell.op, Product) else i)
            self._block[cell] = first
        return first

    def _done_with(self, operands: Iterable[Operand]) -> None:
        for block in (self._block[x] for x in operands if isinstance(x, Cell)):
            self._unread[block] -= 1
            if not self._unread[block]:
                self._free[self._sizes[block]].append(block)

    def _list(self, numbers: Sequence[int]) -> int:
        self.lists += numbers
        return len(self.lists) - len(numbers)

    def _row_of(self, x: Operand) -> int:
        return self._row[x] if isinstance(x, Cell) else self._run_of([x])

    def _run_of(self, operands: Sequence[Operand]) -> int:
        """The first of consecutive rows that hold the operands, copied there if need be."""
        numbers = tuple(x for x in operands if not isinstance(x, Cell))
        if len(numbers) == len(operands):
            if numbers not in self.constants:
                self.constants[numbers] = self._reserve(len(numbers))
            return self.constants[numbers]
        rows = tuple(map(self._row_of, operands))
        if rows == tuple(range(rows[0], rows[0] + len(rows))):
            return rows[0]
        if (key := tuple(operands)) not in self._gathered:
            self._gathered[key] = self._reserve(len(rows))
            self._emit(GATHER, self._gathered[key], self._list(rows), 0, len(rows))
        return self._gathered[key]

    def _compute(self, op: Any, cells: list[Cell]) -> None:
        if isinstance(op, Product):
            layer, source = op.layer, self._run_of(cells[0].args)
            out = self._reserve(len(layer.inputs if op.transposed else layer.sums), cells)
            self._dense(BACKWARD if op.transposed else FORWARD, layer, out, source)
            self._done_with(cells[0].args)
        elif op == "weight":
            places = self._list([cell.index for cell in cells])
            self._emit(SPREAD, self._reserve(len(cells), cells), places, 0, len(cells))
        elif op in ELEMENTWISE:
            for run in self._runs([cell for cell in cells if cell not in self._row]):
                self._elementwise(op, run)
        else:
            for cell in cells:
                rows = list(map(self._row_of, cell.args))
                out = self._reserve(1, [cell])
                if op is ops.total:
                    self._emit(TOTAL, out, self._list(rows), 0, len(rows))
                else:
                    self._emit(CALL, out, len(self.calls))
                    self.calls.append((op, out, rows))
                self._done_with(cell.args)

    def _elementwise(self, op: Any, run: list[Cell]) -> None:
        a, *others = map(self._run_of, zip(*(cell.args for cell in run), strict=True))
        opcode, out, b = ELEMENTWISE.index(op), self._reserve(len(run), run), (others or [a])[0]
        found = [self._slopes.get((PAIRS[op], cell.args)) for cell in run] if op in PAIRS else []
        slopes = [cell for cell in found if cell and cell not in self._row]
        if len(slopes) == len(run):
            opcode, b = PAIR + list(PAIRS).index(op), self._reserve(len(run), slopes)
            self._done_with(cell.args[0] for cell in slopes)
        self._emit(opcode, out, a, b, len(run))
        self._done_with(x for cell in run for x in cell.args)

    def _runs(self, cells: list[Cell]) -> list[list[Cell]]:
        """The cells, in runs whose operands lie in consecutive rows as far as they can."""

        def place(cell: Cell) -> tuple[list[int], list[int]]:
            blocks = [self._block[x] if isinstance(x, Cell) else -1 for x in cell.args]
            return blocks, [self._row[x] for x in cell.args if isinstance(x, Cell)]

        runs: list[list[Cell]] = []
        last: tuple[list[int], list[int]] = ([], [])
        for here, cell in sorted(
            zip(map(place, cells), cells, strict=True), key=lambda pair: pair[0]
        ):
            if here[0] != last[0] or any(
                b - a not in (0, 1) for a, b in zip(last[1], here[1], strict=True)
            ):
                runs.append([])
            runs[-1].append(cell)
            last = here
        strays = [run for run in runs if len(run) < SHORTEST_RUN]
        if len(strays) < SHORTEST_RUN:
            return runs
        return [run for run in runs if len(run) >= SHORTEST_RUN] + [
            [c for run in strays for c in run]
        ]


def _like_cells(cells: list[Cell]) -> list[tuple[Any, list[Cell]]]:
    """Cells with the same operation at the same depth cannot depend on each other."""
    depth: dict[object, int] = {}
    groups = defaultdict[tuple[int, Any], list[Cell]](list)
    for cell in cells:
        key = cell.op if isinstance(cell.op, Product) else cell
        if key not in depth:
            depth[key] = 1 + max((depth[x] for x in cell.args if isinstance(x, Cell)), default=0)
        depth[cell] = depth[key]
        if cell.op != "input":
            groups[depth[cell], cell.op].append(cell)
    return [(op, groups[level, op]) for level, op in sorted(groups, key=lambda group: group[0])]
