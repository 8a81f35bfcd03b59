"""The result of `gradcheck`, as a table and as a plot."""

from collections.abc import Sequence
from math import isfinite
from typing import TYPE_CHECKING, NamedTuple

from autograd.check.measurer import Measurer
from autograd.check.slopes import rung_at
from autograd.check.subject import Subject
from autograd.check.verdicts import SEVERITY, Finding, Verdict
from autograd.support.language import tr, tr_later, tr_plural
from autograd.support.notation import short
from autograd.support.text_table import ShownAsTable, Table

if TYPE_CHECKING:
    from autograd.render.figure import Plot

MOST_ROWS, SAMPLE_ROWS = 30, 5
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


class Report(ShownAsTable):
    """True only when every derivative is correct. `findings` has one for each of them."""

    def __init__(
        self,
        subject: Subject,
        findings: list[Finding],
        culprit: str = "",
        method: str = "",
        reading: Sequence[str] = (),
    ) -> None:
        self._subject, self.findings, self.culprit = subject, findings, culprit
        self.method, self.reading = method, list(reading)
        self.worst = max(findings, key=lambda finding: SEVERITY[finding.verdict])
        self.verdict, self.reason = self.worst.verdict, culprit or self.worst.reason

    def __bool__(self) -> bool:
        return self.verdict is Verdict.CORRECT

    def only(self, findings: list[Finding]) -> "Report":
        """The same report, on just some of its derivatives."""
        return Report(self._subject, findings, self.culprit, self.method, self.reading)

    def table(self) -> Table:
        listed = self.findings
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

    def curve(self, finding: Finding | None = None) -> Curve:
        """The relative difference against the step, for one derivative or else for the worst."""
        finding = finding or self.worst
        k, i = finding.place
        measurer, x = Measurer(self._subject, k), self._subject.point[i]
        steps = [max(abs(x), 1.0) * 10 ** (-power / 4) for power in range(64)]
        rungs = [rung_at(measurer.line(i, rough=True), x, measurer.centre, step) for step in steps]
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
        f"{f.verdict.word}: {f.reason}" if f.reason else f.verdict.word,
    ]
