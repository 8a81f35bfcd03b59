"""`gradcheck`, and its report."""

from collections.abc import Collection
from math import isfinite, nan
from typing import TYPE_CHECKING, Any

from autograd import ops
from autograd.check.precise import reconsider
from autograd.check.probe import probe
from autograd.check.slopes import Finding, confirm, judge, measure
from autograd.check.subject import Subject
from autograd.derivatives import sweep
from autograd.support.notation import counted, pretty, short
from autograd.support.text_table import ShownAsTable, Table
from autograd.value import Value, data_of, topological_order

if TYPE_CHECKING:
    from autograd.render.figure import Plot

VERDICTS = ("correct", "inconclusive", "kink", "wrong")  # the report takes the last one it has
MOST_ROWS, MOST_SUSPECTS = 30, 500


class Report(ShownAsTable):
    """True only when every derivative is correct. `findings` has one for each of them."""

    def __init__(self, subject: Subject, findings: list[Finding], culprit: str) -> None:
        self._subject, self.findings, self.culprit = subject, findings, culprit
        self.worst = max(findings, key=lambda finding: VERDICTS.index(finding.verdict))
        self.verdict, self.reason = self.worst.verdict, culprit or self.worst.reason

    def __bool__(self) -> bool:
        return self.verdict == "correct"

    def table(self) -> Table:
        def cell(x: float, digits: int) -> str:
            return short(x, digits) if isfinite(x) else ""

        listed = self.findings
        if len(listed) > MOST_ROWS:
            listed = sorted(listed, key=lambda f: -VERDICTS.index(f.verdict))[:MOST_ROWS]
        rows = [
            [
                f.name,
                cell(f.claimed, 7),
                cell(f.measured, 7),
                cell(f.error, 1),
                cell(abs(f.claimed - f.measured) / (max(abs(f.claimed), abs(f.measured)) or 1), 2)
                if f.claimed or f.verdict != "correct"
                else "0",
                cell(f.step, 1),
                f"{f.verdict}: {f.reason}" if f.reason else f.verdict,
            ]
            for f in listed
        ]
        rest = len(self.findings) - len(listed)
        notes = [
            f"… and {counted(rest, 'more derivative')}, none worse." * bool(rest),
            self.culprit,
        ]
        header = ["derivative", "claimed", "measured", "±", "rel. difference", "step", "verdict"]
        return Table(
            header, rows, f"Gradient check: {self.verdict}", "\n".join(filter(None, notes))
        )

    def plot(self) -> "Plot":
        """The worst derivative's relative difference against the size of the step."""
        from autograd.render.figure import Plot

        k, i = divmod(self.findings.index(self.worst), len(self._subject.point))
        line, x, claimed = self._subject.line(i, k), self._subject.point[i], self.worst.claimed
        centre = line(x)
        assert centre
        sizes = [max(abs(x), 1.0) * 10 ** (-power / 4) for power in range(64)]
        rungs = [rung for step in sizes if (rung := measure(line, x, centre, step))]
        plot = Plot()
        axes = plot.add_subplot(
            xlabel="step", ylabel="relative difference", xscale="log", yscale="log"
        )
        axes.set_title(f"{self.worst.name}: {self.verdict}", parse_math=False)
        for side, label in (("centred", "centred"), ("right", "one-sided")):
            gaps = [abs(getattr(rung, side) - claimed) / (abs(claimed) or 1) for rung in rungs]
            axes.plot(
                [rung.step for rung in rungs], [max(gap, 1e-17) for gap in gaps], ".-", label=label
            )
        axes.axvline(self.worst.step, color="grey", linestyle=":", label="step chosen")
        axes.legend()
        return plot


def gradcheck(f: Any, at: Any, claimed: Any = None) -> Report:
    """Compare the engine's gradient of `f`, or a claimed one, with centred differences.

    `f` is a function with one output or several, and `at` its point. For a network, `f` takes no
    arguments and returns the loss, and `at` is the model. `f` may also be a formula, with `at` a
    dictionary. `claimed` is a function, a formula or numbers. No `.data` or `.grad` is changed.

    >>> gradcheck(lambda x: (5 - 3 * x) ** 2, [1.0], claimed=lambda x: 6 * (5 - 3 * x)).verdict
    'wrong'
    """
    subject = Subject(f, at, may_be_opaque=claimed is not None)
    claims = None if claimed is None else iter(subject.claims(claimed))
    findings = []
    for k, centre in enumerate(probe(subject.outputs, subject.inputs, None)):
        output = subject.outputs[k]
        if not isfinite(output.data):
            raise ops.UndefinedError(
                f"The function is {output.data} at this point. Check it at another."
            )
        slopes = sweep(topological_order(output))
        label = (
            output.label
            if output.parents and output.label
            else f"f{k + 1}"
            if len(subject.outputs) > 1
            else "f"
        )
        for i, x in enumerate(subject.point):
            here = centre._replace(
                slope=nan if subject.opaque else slopes.get(subject.inputs[i], 0.0)
            )
            claim = here.slope if claims is None else next(claims)
            finding = confirm(subject.line(i, k, here), x, here, claim)
            finding = finding or judge(subject.line(i, k), x, claim, claims is None, subject.opaque)
            if finding.reason.startswith("rounding"):
                slack = 0.0 if claimed is None else subject.slack(claimed)
                finding = reconsider(finding, subject, i, k, here.slope, slack)
            finding.name = f"∂{pretty(label)}/∂{pretty(subject.names[i])}"
            findings.append(finding)
    at_fault = claims is None and any(finding.verdict == "wrong" for finding in findings)
    return Report(subject, findings, _culprit(subject.outputs) if at_fault else "")


def assert_gradients(f: Any, at: Any, claimed: Any = None, *, allow: Collection[str] = ()) -> None:
    """`gradcheck` for a test suite. `allow` lists other verdicts that pass, such as "kink"."""
    __tracebackhide__ = True  # pytest then points at the caller's line
    report = gradcheck(f, at, claimed)
    if any(f.verdict != "correct" and f.verdict not in allow for f in report.findings):
        raise AssertionError(f"\n{report}")


def _culprit(outputs: list[Value]) -> str:
    """Check each of the user's own operations alone, at the numbers it met in the function."""
    own = [node for node in topological_order(*outputs) if node.op and node.op not in ops.TABLE]
    faults: dict[tuple[ops.Op, int], str] = {}
    for node in own[:MOST_SUSPECTS]:
        assert node.op
        numbers = [data_of(x) for x in node.operands]
        alone = Subject(node.op, numbers, may_be_opaque=False)
        for i, local in enumerate(alone.outputs[0].local_grads):
            if isinstance(node.operands[i], Value) and (node.op, i) not in faults:
                finding = judge(alone.line(i, 0), numbers[i], local, True, False)
                if finding.verdict == "wrong":
                    faults[node.op, i] = (
                        f"The rule of {node.op.name} is wrong for input {i + 1}: at "
                        f"{node.op.describe(numbers)} it gives {short(local, 6)}, but the slope "
                        f"is {short(finding.measured, 6)}."
                    )
    return "\n".join(faults.values()) or (
        "No operation's rule is at fault. Look for a use of .data, which cuts a path out of the "
        "graph."
    )
