"""The result of `check_engine`: each stage's mark, and the evidence for each fault."""

from dataclasses import dataclass, field
from math import isnan
from typing import Any, Self

from autograd.assignment.bugs import HINTS, Bug, Stage
from autograd.assignment.examination import Fault
from autograd.assignment.snippets import Line, Snippet, close
from autograd.assignment.topic import Report
from autograd.explain.example import Example
from autograd.render import Picture, draw
from autograd.support.language import tr
from autograd.support.notation import short
from autograd.support.text_table import Table
from autograd.value import Value


@dataclass(repr=False, kw_only=True)
class EngineReport(Report):
    faults: list[Fault] = field(default_factory=list)
    operations: list[str] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)  # the brief's, where none were required

    def heading(self) -> str:
        total = len(self.stages)
        return tr("Engine check: {n} of {total} stages passed", n=self.passed, total=total)

    def findings(self) -> list[str]:
        methods: dict[Bug, list[str]] = {}
        for fault in self.faults:
            methods.setdefault(fault.bug, []).append(fault.method)
        return [_title(", ".join(own), bug) for bug, own in methods.items()]

    def evidence(self) -> list[str | Table]:
        lines: list[str | Table] = [
            tr("Operations: {operations}", operations=" ".join(self.operations))
        ]
        if self.absent:
            absent = " ".join(self.absent)
            lines.append(tr("Not found, and so not tested: {operations}", operations=absent))
        if unwritten := [f.method for f in self.faults if f.bug is Bug.NOT_WRITTEN]:
            lines += ["", tr("Not written yet: {methods}", methods=", ".join(unwritten))]
        for fault in self.faults:
            if fault.snippet:
                lines += ["", *_evidence(fault, fault.snippet)]
        return lines

    def picture(self) -> Picture:
        """The first failing expression with its right numbers, and the ones that differed."""
        fault = next((fault for fault in self.faults if fault.snippet), None)
        if not (fault and fault.snippet):
            raise ValueError("No expression has failed, so there is nothing to draw.")
        wrong = {quantity: got for quantity, right, got in fault.rows if not close(right, got)}
        nodes = fault.snippet.run_on(_captioned_leaves(fault, fault.snippet, wrong))
        for name, node in nodes.items():
            got = wrong.get(f"{name}.data")
            node.label = (
                name
                if got is None
                else tr("{name} (yours: {number})", name=name, number=_shown(got))
            )
        result = nodes[fault.snippet.result]
        if fault.backward:
            result.backward()
        return draw(result, "operations")

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        faults = []
        for stage, bug, method, kept, backward, rows, error in data["faults"]:
            snippet = Snippet(kept[0], [Line(*line) for line in kept[1]], kept[2]) if kept else None
            rows = tuple(map(tuple, rows))
            faults.append(Fault(Stage(stage), Bug(bug), method, snippet, backward, rows, error))
        return super().from_json(data | {"faults": faults})


def _title(method: str, bug: Bug) -> str:
    return tr("{method}: {bug}", method=method, bug=tr(bug)) if method else tr(bug)


def _shown(x: float) -> str:
    return tr("not a number") if isnan(x) else short(x, 6)


def _captioned_leaves(fault: Fault, snippet: Snippet, wrong: dict[str, float]) -> dict[str, Value]:
    """The leaves, each with the student's gradient under its name if that differs."""
    leaves = {name: Value(x) for name, x in snippet.leaves.items()}
    names = [name for name in leaves if f"{name}.grad" in wrong]
    cells = [(tr("your {name}.grad", name=name), _shown(wrong[f"{name}.grad"])) for name in names]
    captioned = Example(_title(fault.method, fault.bug), cells).values(
        snippet.leaves[name] for name in names
    )
    return leaves | dict(zip(names, captioned, strict=True))


def _evidence(fault: Fault, snippet: Snippet) -> list[str | Table]:
    shown = snippet.source()
    if fault.backward:
        shown.append(f"{snippet.result}.backward()")
    rows = [
        [quantity, _shown(right), _shown(got), "" if close(right, got) else tr("← differs")]
        for quantity, right, got in fault.rows
    ]
    error = fault.error.split("\n") if fault.error else []
    indented = [f"    {line}".rstrip() for line in (*shown, "", *error)]
    table = [] if error else [Table(["", tr("right"), tr("got"), ""], rows)]
    return [_title(fault.method, fault.bug), *indented, *table, tr(HINTS[fault.bug])]
