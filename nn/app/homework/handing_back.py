"""Handing marks back: a page for each student, and Moodle's grading worksheet filled in."""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from autograd.assignment.topic import Report
from autograd.exercises.exercise import Exercise
from autograd.exercises.marking.marker import Feedback
from autograd.render.documents import document
from autograd.support.language import tr
from autograd.support.notation import listed
from autograd.support.writing import write_whole
from nn.app.homework.rosters import class_lines
from nn.data.cells import save_csv
from nn.data.lines import split_text


class MarkedPart(NamedTuple):
    number: str  # on a week's sheet
    sheet: Exercise
    feedback: Feedback
    mark: float
    points: float


class Result(NamedTuple):
    """One student's mark, which is None if their work could not be marked."""

    student: str
    id: str
    mark: float | None
    out_of: float
    comment: str
    report: Report | None = None
    parts: Sequence[MarkedPart] = ()


def hand_back(
    results: Sequence[Result], folder: Path | None, worksheet: "GradingWorksheet | None"
) -> Iterator[str]:
    """Write what was asked for, and say what was done."""
    if folder:
        _write_pages(results, folder)
        yield tr("Wrote a page for each student in {folder}", folder=folder)
    if worksheet:
        yield from worksheet.fill(results)


def _write_pages(results: Sequence[Result], folder: Path) -> None:
    taken = Counter[str]()
    for result in results:
        name = re.sub(r"[^\w@-]+", "_", f"{result.student[:60]} {result.id[:60]}").strip("_")
        taken[name.casefold()] += 1
        copy = f" ({n})" if (n := taken[name.casefold()]) > 1 else ""
        page = document("feedback.html", result=result)
        write_whole(folder / f"{name or 'student'}{copy}.html", page)


class GradingWorksheet:
    """Moodle translates the headings, so the columns are known by what they hold.

    The first is "Participant 123". The grade stands just before the maximum grade, or before the
    scale, which lists its grades from the lowest up, one to a line.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        advice = "In the assignment's Submissions, choose Download grading worksheet."
        try:
            text = path.read_bytes().decode("utf-8-sig")
            csv.field_size_limit(max(len(text), csv.field_size_limit()))  # for long online text
            lines, self.delimiter = split_text(text, path, None, ragged=True)
            self.header, *self.rows = (list(cells) for _, cells in class_lines(lines))
            columns = list(zip(self.header, *self.rows, strict=True))
        except ValueError:
            raise ValueError(f"{path} is not a whole CSV file in UTF-8. {advice}") from None
        tops = [
            i
            for i, (_, *cells) in enumerate(columns)
            if i > 1 and len(set(cells)) == 1
            if re.fullmatch(r"[1-9]\d*[.,]\d+|.+(\r?\n.+)+", cells[0].strip())
            or columns[i][0].casefold() == "maximum grade"
        ]
        if not all(row[0].strip()[-1:].isdecimal() for row in self.rows):
            raise ValueError(f"{path} does not start with each participant's number. {advice}")
        if not tops:
            raise ValueError(f"{path} has no column with the maximum grade. {advice}")
        is_filled_in = tops[0] + 1 in tops  # everyone has the same grade already
        self.grade = tops[0] if is_filled_in else tops[0] - 1
        is_comment = re.compile(r"(?i)feedback|[ck]omm?ent|отзыв").search
        later = range(self.grade + 2, len(self.header))
        self.comment = max((i for i in later if is_comment(self.header[i])), default=None)

    def fill(self, results: Sequence[Result]) -> Iterator[str]:
        """Write a copy with the marks in it, and say who is left to be entered by hand."""
        claims, left = defaultdict[int, list[Result]](list), list[str]()
        by_key = defaultdict[str, set[int]](set)
        for i, row in enumerate(self.rows):
            for cell in (*row[: self.grade], "#" + re.sub(r"^.*\D", "", row[0])):
                by_key[name_key(cell)].add(i)
        for result in results:
            keys = [f"#{result.id}"] if result.report is not None else []  # from a download
            keys += [result.id, result.student]
            rows = [by_key[key] for key in map(name_key, keys) if key.strip("#") and by_key[key]]
            if rows and len(rows[0]) == 1 and result.mark is not None:
                claims[min(rows[0])].append(result)
            else:
                left.append(result.student)
        filled = {i: own[0] for i, own in claims.items() if len(own) == 1}
        left += [own[0].student for own in claims.values() if len(own) > 1]
        for i, result in filled.items():
            row = self.rows[i]
            row[self.grade] = _on_scale((result.mark or 0) / result.out_of, row[self.grade + 1])
            if self.comment and result.comment and not row[self.comment]:
                row[self.comment] = f"<p>{escape(result.comment)}</p>"
        text = io.StringIO()
        csv.writer(text, delimiter=self.delimiter).writerows([self.header, *self.rows])
        target = save_csv(self.path.with_stem(f"{self.path.stem}-marked"), text.getvalue())
        yield tr(
            "Wrote {file}, with a grade for {n} of its {total} students",
            file=target,
            n=len(filled),
            total=len(self.rows),
        )
        if left:
            yield tr(
                "Enter these by hand, since they have no mark, or no row of their own: {students}.",
                students=listed(left, len(left)),
            )


def name_key(name: str) -> str:
    """One spelling for Ann Lee and "LEE, Ann". An address or a number is kept whole."""
    name = normalize("NFKC", name).casefold().strip()
    if "@" in name or name.startswith("#"):
        return name
    return " ".join(sorted(re.findall(r"[^\W_]+", re.sub("['’]", "", name))))


def _on_scale(share: float, top: str) -> str:
    """A share of the maximum, with its decimal sign; or the grade whose equal band holds it."""
    if len(grades := top.strip().splitlines()) > 1:
        return grades[min(int(share * len(grades)), len(grades) - 1)].strip()
    grade = f"{share * float(top.replace(',', '.')):.2f}"
    return grade.replace(".", ",") if "," in top else grade
