"""Checking a class's code, and the table of their marks: one row for each student."""

from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from autograd.assignment.runner import Submission, check_all
from autograd.assignment.topic import Report, Topic, stages_up_to
from autograd.support.language import tr
from autograd.support.notation import listed, short
from autograd.support.text_table import Table
from nn.app.homework.downloads import unpack
from nn.app.homework.handing_back import Result
from nn.data.cells import to_csv

FIRST_COLUMNS = ["student", "id", "file", "mark", "out of"]


class CodeMarks:
    def __init__(self, submissions: list[Submission], reports: list[Report], left: list[str]):
        self.rows, self.reports = list(zip(submissions, reports, strict=True)), reports
        self.stages = list(reports[0].stages)
        self.left = left  # the files that are no student's

    def _credits(self, report: Report, written: Callable[[float], str]) -> list[str]:
        """The total, and then each stage's part of it. Work that is not marked has none."""
        numbers = [report.score, *(report.credit.get(stage, 0) for stage in self.stages)]
        return ["" if report.problem else written(round(x, 2)) for x in numbers]

    def __repr__(self) -> str:
        if len(self.reports) == 1:
            return repr(self.reports[0])
        numbers = [str(number) for number in range(1, len(self.stages) + 1)]
        rows = [[s.student, *self._credits(r, short), r.summary()] for s, r in self.rows]
        unmarked = sum(bool(report.problem) for report in self.reports)
        below = [
            ", ".join(f"{n} {tr(stage)}" for n, stage in zip(numbers, self.stages, strict=True)),
            tr(
                "Students: {n}. Marked: {marked}. Not marked: {unmarked}.",
                n=len(rows),
                marked=len(rows) - unmarked,
                unmarked=unmarked,
            ),
        ]
        if self.left:
            below.append(
                tr("These are taken for no student's: {files}.", files=listed(self.left, 12))
            )
        header = [tr("student"), tr("mark"), *numbers, tr("faults")]
        return repr(Table(header, rows, below="\n".join(below)))

    def csv(self) -> str:
        rows: list[list[object]] = [[*FIRST_COLUMNS, *self.stages, "faults", "remarks"]]
        for s, r in self.rows:
            mark, *parts = self._credits(r, "{:g}".format)  # the same in every language
            words = r.summary(), " ".join(r.remarks)
            rows.append([s.student, s.id, r.file, mark, len(self.stages), *parts, *words])
        return to_csv(rows)

    def results(self) -> list[Result]:
        return [
            Result(s.student, s.id, None if r.problem else r.score, len(r.stages), r.summary(), r)
            for s, r in self.rows
        ]


def mark_code(
    topic: Topic, paths: Sequence[Path], stage: str | None, require: str, seconds: float
) -> CodeMarks:
    stages_up_to(stage, topic.stages)  # to refuse a wrong one before any work
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        submissions, left = unpack(paths, topic.file, Path(scratch).resolve())
        return CodeMarks(submissions, check_all(topic, submissions, stage, require, seconds), left)


def require_marks_file(path: Path) -> None:
    """Only an earlier marks table may be replaced."""
    if path.suffix.lower() != ".csv":
        raise ValueError(f"Cannot write {path}. End the name in .csv for a table of marks.")
    if path.is_file() and b"file,mark,out of" not in path.read_bytes()[:40]:
        raise ValueError(f"Writing {path} would replace another table. Choose another name.")
