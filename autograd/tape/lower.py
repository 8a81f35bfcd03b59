"""A traced graph, and the backward pass over it, as one list of calculations."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from autograd import ops
from autograd.graph import downstream
from autograd.tape.calculations import Calculations, Cell, Operand
from autograd.tape.dense import Dense, find_layers
from autograd.tape.placeholder import NotRecordableError
from autograd.tape.trace import Trace
from autograd.value import Value, topological_order


class Product(NamedTuple):
    """A layer's weights times its inputs; or, on the way back, their transpose times gradients."""

    layer: Dense
    transposed: bool


class Lowered:
    """`outputs` are the function's, followed by its gradient if `slopes` is set.

    With `trained`, the gradients of those weights are gathered too. An extra last input then says
    how much each example counts, and each row of a layer's weights is padded to a `multiple`.
    """

    def __init__(
        self, graph: Trace, slopes: bool = False, trained: Sequence[Value] = (), multiple: int = 1
    ) -> None:
        self.graph, self.make, self._trained = graph, Calculations(), set(trained)
        order = topological_order(*graph.outputs)
        captured = {node for node in order if graph.is_captured(node)}
        if trained and any(node.parents for node in captured):
            raise NotRecordableError(
                "This model cannot be replayed: it uses a Value that was computed beforehand. "
                "Compute it inside the model."
            )
        self.order = [node for node in order if node not in captured]
        layers = find_layers(self.order, captured, self._trained, multiple)
        self._layer_of = {node: layer for layer in layers for node in layer.sums}

        # The weights that train come first, and a layer's stand side by side.
        in_layers = [
            [w for x in layers if x.trained is flag for w in x.weights] for flag in (True, False)
        ]
        self.weights = list(
            dict.fromkeys([*in_layers[0], *trained, *in_layers[1], *order[: len(captured)]])
        )
        self.trained_count = len({*in_layers[0], *trained})
        self.place = {weight: i for i, weight in enumerate(self.weights)}

        self.inputs = [
            self.make.new("input", index=i) for i in range(len(graph.inputs) + bool(trained))
        ]
        self._cells: dict[Value, Operand] = dict(zip(graph.inputs, self.inputs, strict=False))
        self._forward()
        self.outputs = list(map(self._cell, graph.outputs))
        self.layer_gradients: list[tuple[Dense, list[Operand], list[Operand]]] = []
        self.weight_gradients: list[tuple[int, Operand]] = []
        if trained:
            found = self._backward(trained, self.inputs[-1])
            self.weight_gradients = [
                (self.place[w], self._sum(found[w])) for w in trained if w in found
            ]
        elif slopes:
            found = self._backward(graph.inputs, 1.0)
            self.outputs += [self._sum(found[x]) for x in graph.inputs]

    def _cell(self, x: Any) -> Operand:
        if not isinstance(x, Value):
            return float(x)
        return (
            self._cells[x] if x in self._cells else self.make.shared("weight", index=self.place[x])
        )

    def _sum(self, terms: list[Operand]) -> Operand:
        return self.make.value(ops.total, *terms) if terms else 0.0

    def _product(
        self, layer: Dense, transposed: bool, args: list[Operand], count: int
    ) -> list[Cell]:
        op, shared = Product(layer, transposed), tuple(args)
        return [self.make.new(op, shared, i) for i in range(count)]

    def _forward(self) -> None:
        for node in self.order:
            if node in self._cells:
                continue
            if layer := self._layer_of.get(node):
                cells = self._product(
                    layer, False, list(map(self._cell, layer.inputs)), len(layer.sums)
                )
                self._cells.update(zip(layer.sums, cells, strict=True))
            elif node.op:
                self._cells[node] = self.make.value(node.op, *map(self._cell, node.operands))
            else:
                self._cells[node] = node.data

    def _backward(self, sources: Sequence[Value], seed: Operand) -> dict[Value, list[Operand]]:
        """The engine's sweep, with each contribution kept as a calculation instead of a number."""
        needed = {*sources, *downstream(self.order, sources)}
        terms = defaultdict[Value, list[Operand]](list, {self.graph.outputs[0]: [seed]})
        for node in reversed(self.order):
            layer = self._layer_of.get(node)
            if node not in needed or not node.op or (layer and node is not layer.sums[0]):
                continue
            if layer:
                signals = [self._sum(terms[member]) for member in layer.sums]
                if layer.trained:
                    self.layer_gradients.append(
                        (layer, signals, list(map(self._cell, layer.inputs)))
                    )
                if not needed.isdisjoint(layer.inputs):
                    cells = self._product(layer, True, signals, len(layer.inputs))
                    for x, cell in zip(layer.inputs, cells, strict=True):
                        terms[x].append(cell)
                continue
            upstream = self._sum(terms[node])
            slopes = self.make.partials(
                node.op, list(map(self._cell, node.operands)), self._cells[node]
            )
            for x, local in zip(node.operands, slopes, strict=True):
                if isinstance(x, Value) and x in needed and local != 0:
                    terms[x].append(self.make.value(ops.mul, local, upstream))
        return terms

    def needed_cells(self) -> dict[Cell, int]:
        """How often each needed cell is used, once long chains of additions are made one sum."""
        uses = self._uses()
        for cell in reversed(self.make.cells):
            spine = [cell]
            while (
                spine[-1].op is ops.add
                and isinstance(left := spine[-1].args[0], Cell)
                and uses[left] == 1
                and left.op is ops.add
            ):
                spine.append(left)
            if uses[cell] and len(spine) > 3:
                cell.op, cell.args = (
                    ops.total,
                    (spine[-1].args[0], *(c.args[1] for c in reversed(spine))),
                )
                for absorbed in spine[1:]:
                    uses[absorbed] = 0
        return {cell: uses[cell] for cell in self.make.cells if uses[cell] or cell.op == "input"}

    def _uses(self) -> Counter[Operand]:
        uses = Counter([*self.outputs, *(term for _, term in self.weight_gradients)])
        for _, signals, inputs in self.layer_gradients:
            uses.update(signals + inputs)
        counted: set[Product] = set()
        for cell in reversed(self.make.cells):
            if uses[cell] and cell.op not in counted:
                uses.update(cell.args)
                if isinstance(cell.op, Product):  # its cells all have the same arguments
                    counted.add(cell.op)
        return uses
