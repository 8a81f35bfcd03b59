"""The result of `gradcheck`, as a table and as a plot."""

from collections.abc import Callable, Mapping, Sequence
from math import isfinite
from typing import TYPE_CHECKING, Any, NamedTuple

from autograd.check.slopes import Line, Probe, rung_at
from autograd.check.verdicts import SEVERITY, TOLERANCE, Finding, Verdict
from autograd.support.language import tr, tr_later, tr_plural
from autograd.support.notation import short
from autograd.support.text_table import ShownAsTable, Table

if TYPE_CHECKING:
    from autograd.render.figure import Plot
    from autograd.render.picture import Picture
    from autograd.render.scene import Shape

MOST_ROWS, SAMPLE_ROWS = 30, 5
MOST_CELLS = 30  # across a grid of colours, and down it
UNMEASURED = "target"  # the role whose yellow fill shows through the gaps in a grid
HEADER = [
    tr_later("derivative"),
    tr_later("claimed"),
    tr_later("measured"),
    "±",
    tr_later("rel. difference"),
    tr_later("step"),
    tr_later("verdict"),
]


class Curve(NamedTuple):
    """How far each kind of difference is from the claim, for each step."""

    steps: list[float]
    centred: list[float]
    one_sided: list[float]


class Grids(NamedTuple):
    """An array's gradient twice over. An entry that was not measured is NaN."""

    claimed: Any
    true: Any


LineOf = Callable[[Finding], tuple[Line, float, Probe]]  # along its input; the input; f there


class Report(ShownAsTable):
    """True only when every derivative is correct. `findings` has one for each, or each array."""

    def __init__(
        self,
        line_of: LineOf | None,
        findings: list[Finding],
        culprit: str = "",
        method: str = "",
        reading: Sequence[str] = (),
        grids: Mapping[str, Grids] | None = None,
    ) -> None:
        self._line_of, self.findings, self.culprit = line_of, findings, culprit
        self.grids = grids or {}
        self.method, self.reading = method, list(reading)
        self.worst = max(findings, key=lambda finding: SEVERITY[finding.verdict])
        self.verdict, self.reason = self.worst.verdict, culprit or self.worst.reason

    def __bool__(self) -> bool:
        return self.verdict is Verdict.CORRECT

    def only(self, findings: list[Finding]) -> "Report":
        """The same report, on just some of its derivatives."""
        return Report(self._line_of, findings, self.culprit, self.method, self.reading, self.grids)

    def table(self) -> Table:
        listed = self.findings
        if self.worst.array:
            return self._table_of_arrays()
        if len(listed) > MOST_ROWS:
            listed = sorted(listed, key=lambda f: (-SEVERITY[f.verdict], not isfinite(f.step)))
            measured = [finding for finding in listed if isfinite(finding.step)]
            listed = measured[:MOST_ROWS] if measured[:1] == listed[:1] else listed[:SAMPLE_ROWS]
        notes = [self.method, self.culprit]
        if rest := len(self.findings) - len(listed):
            more = tr_plural(
                "… and {n} more derivative, none worse.",
                "… and {n} more derivatives, none worse.",
                rest,
            )
            notes.insert(0, more)
        above = "\n".join(
            [tr("Gradient check: {verdict}", verdict=self.verdict.word), *self.reading]
        )
        return Table(
            list(map(tr, HEADER)), map(cells, listed), above, "\n".join(filter(None, notes))
        )

    def _table_of_arrays(self) -> Table:
        header = [
            tr("worst entry"),
            tr("claimed"),
            tr("true"),
            *map(tr, HEADER[3:5]),
            tr("verdict"),
        ]
        rows = [row[:5] + row[6:] for row in map(cells, self.findings)]
        above = tr("Gradient check: {verdict}", verdict=self.verdict.word)
        return Table(header, rows, above, "\n".join(filter(None, [self.culprit, self.method])))

    def _repr_html_(self) -> str:
        is_drawn = self.grids and self.verdict is Verdict.WRONG
        return super()._repr_html_() + (self.picture()._repr_html_() if is_drawn else "")

    def picture(self) -> "Picture":
        """The wrong arrays, or else all: claimed, true and their difference, as grids of colour."""
        from autograd.render.picture import Picture
        from autograd.render.scene import framed

        if not self.grids:
            raise ValueError("Only the gradients of arrays are drawn as grids. Try .plot().")
        wrong = [f.array for f in self.findings if f.verdict is Verdict.WRONG]
        shapes: list[Shape] = []
        for name in (wrong or list(self.grids))[:SAMPLE_ROWS]:
            top = max((shape.y + shape.height / 2 + 14 for shape in shapes), default=0)
            shapes += _row_of_grids(name, self.grids[name], top, len(shapes))
        notes = [tr("Blue is positive, and orange is negative.")]
        if any(shape.role == UNMEASURED for shape in shapes):
            notes.append(tr("Yellow entries were not measured."))
        return Picture(framed(shapes), notes)

    def curve(self, finding: Finding | None = None) -> Curve:
        """The relative difference against the step, for one derivative or else for the worst."""
        finding = finding or self.worst
        if not self._line_of:
            return Curve([], [], [])
        line, x, centre = self._line_of(finding)
        steps = [max(abs(x), 1.0) * 10 ** (-power / 4) for power in range(64)]
        rungs = [rung_at(line, x, centre, step) for step in steps]
        taken = [rung for rung in rungs if rung and isfinite(finding.claimed)]

        def off(slope: float) -> float:
            return max(abs(slope - finding.claimed) / (abs(finding.claimed) or 1), 1e-17)

        centred, right = [off(r.centred) for r in taken], [off(r.right) for r in taken]
        return Curve([rung.step for rung in taken], centred, right)

    def plot(self) -> "Plot":
        """The worst derivative's relative difference against the size of the step."""
        from autograd.render.figure import Plot

        plot, curve = Plot(), self.curve()
        axes = plot.add_subplot(
            xlabel=tr("step"), ylabel=tr("relative difference"), xscale="log", yscale="log"
        )
        axes.set_title(f"{self.worst.name}: {self.verdict.word}", parse_math=False)
        axes.plot(curve.steps, curve.centred, ".-", label=tr("centred"))
        axes.plot(curve.steps, curve.one_sided, ".-", label=tr("one-sided"))
        if curve.steps and self.worst.step >= curve.steps[-1]:
            axes.axvline(self.worst.step, color="grey", linestyle=":", label=tr("step chosen"))
        axes.legend()
        return plot


def _row_of_grids(name: str, grids: Grids, top: float, first_id: int) -> list["Shape"]:
    """Claimed and true share one scale of colour."""
    from autograd.render.layout.boxes import shades
    from autograd.render.scene import Label, Shape, line, stacked

    def largest(array: Any) -> float:
        return max(filter(isfinite, map(abs, array.ravel().tolist())), default=0.0)

    both = max(map(largest, grids))
    panels = [
        (tr("{name}: claimed", name=name), grids.claimed, both),
        (tr("{name}: true", name=name), grids.true, both),
    ]
    if grids.claimed.shape == grids.true.shape:
        difference = grids.claimed - grids.true
        scale = max(largest(difference), 100 * TOLERANCE * both)  # so that rounding stays white
        panels.append((tr("difference"), difference, scale))
    shapes, left = [], 0.0
    for k, (title, array, scale) in enumerate(panels, first_id):
        flat = _side_by_side(array)
        numbers, columns = flat.ravel().tolist(), flat.shape[1]
        share = largest(array) / (scale or 1)
        colours = shades([x if isfinite(x) else 0.0 for x in numbers], columns, MOST_CELLS)
        known = shades([float(isfinite(x)) for x in numbers], columns, MOST_CELLS)
        side = min(22, 180 // max(len(colours), len(colours[0])))
        rows = [
            [
                Label("", width=side, height=side, shade=round(share * shade, 2) if seen else None)
                for shade, seen in zip(*row, strict=True)
            ]
            for row in zip(colours, known, strict=True)
        ]
        size = tr("{shape}, up to {size}", shape=array.shape, size=short(largest(array), 2))
        labels, width, height = stacked([[line(title, bold=True)], [line(size, "faint")], *rows])
        width, height = max(width + 16, 196), height + 16
        role = "result" if all(map(all, known)) else UNMEASURED
        shape = Shape(f"g{k}", width, height, labels, role=role)
        shapes.append(shape.at(left + width / 2, top + height / 2))
        left += width + 14
    return shapes


def _side_by_side(array: Any) -> Any:
    """As a matrix. A batch of images has a row of them for each example."""
    if array.ndim < 3:
        return array.reshape(-1, array.shape[-1] if array.ndim else 1)
    images = array.reshape(len(array) if array.ndim > 3 else 1, -1, *array.shape[-2:])
    return images.swapaxes(1, 2).reshape(len(images) * array.shape[-2], -1)


def cells(f: Finding) -> list[str]:
    """A finding's row, under `HEADER`."""

    def cell(x: float, digits: int) -> str:
        return short(x, digits) if isfinite(x) else ""

    difference = abs(f.claimed - f.measured) / (max(abs(f.claimed), abs(f.measured)) or 1)
    both_zero = f.verdict in (Verdict.CORRECT, Verdict.ONLY_HERE) and difference > 0.01
    return [
        f.name,
        cell(f.claimed, 7),
        cell(f.measured, 7),
        cell(f.error, 1),
        "" if both_zero else cell(difference, 2),  # 0 has no relative size
        cell(f.step, 1) if isfinite(f.measured) else "",
        tr("{name}: {why}", name=f.verdict.word, why=f.reason) if f.reason else f.verdict.word,
    ]
