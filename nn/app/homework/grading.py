"""Marking a class's answers from a table."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from autograd.exercises.draws.kinds import KINDS
from autograd.exercises.marking.marker import Feedback, Mark
from autograd.formula.parse import likely_letters
from autograd.support.language import tr, tr_later
from autograd.support.notation import clauses, exact, listed
from autograd.support.text_table import ShownAsTables, Table
from nn.app.homework.answer_table import AnswerTable, Script, Unmarked, read_answers
from nn.app.homework.handing_back import MarkedPart, Result, name_key
from nn.data.cells import to_csv

# A file has these as they stand, for programs to read.
COLUMNS = [
    tr_later("student"),
    tr_later("kind"),
    tr_later("seed"),
    tr_later("mark"),
    tr_later("out of"),
    tr_later("marks lost"),
    tr_later("follow-on"),
]
FEWEST_THAT_FIT = 0.2  # of a class, before we doubt that these are the sheets that they had


class _Paper(NamedTuple):
    """One student's marked exercises."""

    student: str
    id: str
    parts: list[tuple[Script, Feedback]]

    @property
    def marks(self) -> list[Mark]:
        return [mark for _, feedback in self.parts for mark in feedback.marks]

    def worth(self) -> list[tuple[float, float]]:
        """Each part's mark and points. The points are shared equally among its blanks."""
        worth = [(script.points or len(f.marks), f) for script, f in self.parts]
        return [(points * f.credited / len(f.marks), points) for points, f in worth]

    def total(self) -> tuple[float, float]:
        """The mark, and what it is out of."""
        marks, points = zip(*self.worth(), strict=True)
        return _tidy(sum(marks)), _tidy(sum(points))

    def each(self, said: Callable[[list[Mark]], str]) -> str:
        """What there is to say of each part, after its number if there are several."""
        found = [(script.part, said(feedback.marks)) for script, feedback in self.parts]
        return " ".join(f"({n}) {x}" if len(found) > 1 else x for n, x in found if x)


def _tidy(points: float) -> float:
    return int(x) if (x := round(points, 2)) % 1 == 0 else x


class Grades(ShownAsTables):
    """`sheets` lists (student, exercise, feedback), and `mistakes` counts the sheets with each.

    `unmarked` lists the student, line and reason of each row that could not be marked. An answer
    that several mistakes would give is counted under the likeliest.
    """

    def __init__(
        self, marked: list[tuple[Script, Feedback]], unmarked: list[Unmarked], notes: list[str]
    ) -> None:
        self.sheets = [(script.student, script.sheet, feedback) for script, feedback in marked]
        self.notes = notes
        self.mistakes = Counter(
            name
            for _, feedback in marked
            for name in dict.fromkeys(x.name for mark in feedback.marks for x in mark.made)
        )
        # A student with one part unmarked or absent has no total, rather than a wrong one.
        papers, parts = _papers(marked), {script.part for script, _ in marked} - {""}
        spoilt = {_who(row.student, row.id) for row in unmarked if parts}
        self._papers, self._left = list[_Paper](), list(unmarked)
        for paper in (p for p in papers if _who(p.student, p.id) not in spoilt):
            if absent := parts - {script.part for script, _ in paper.parts}:
                reason = tr(
                    "There is no row for exercise {n} under this name. Add one, even if empty.",
                    n=min(absent),
                )
                self._left.append(Unmarked(paper.student, paper.parts[0][0].line, reason, paper.id))
            else:
                self._papers.append(paper)
        self.unmarked = [list(row[:3]) for row in self._left]

    def _rows(self) -> list[list[Any]]:
        rows = []
        for paper in self._papers:
            sheets = [script.sheet for script, _ in paper.parts]
            kind = sheets[0].kind if len(sheets) == 1 else tr("{n} parts", n=len(sheets))
            seeds = " ".join(str(sheet.seed) for sheet in sheets)
            words = paper.each(_losses), paper.each(_follow_on)
            rows.append([paper.student, kind, seeds, *paper.total(), *words])
        return rows

    def results(self) -> list[Result]:
        """A paper that is empty, or has an answer to mark by hand, is handed back with no mark."""
        left = {(row.student or row.line, row.id): row for row in reversed(self._left)}
        results = [Result(row.student, row.id, None, 1, row.reason) for row in left.values()][::-1]
        for paper in self._papers:
            statuses, (mark, out_of) = {m.status for m in paper.marks}, paper.total()
            final = None if "unreadable" in statuses or statuses == {"missing"} else mark
            parts = [
                MarkedPart(script.part, script.sheet, feedback, *worth)
                for (script, feedback), worth in zip(paper.parts, paper.worth(), strict=True)
            ]
            results.append(
                Result(paper.student, paper.id, final, out_of, paper.each(_losses), parts=parts)
            )
        return results

    def csv(self) -> str:
        rows = self._rows()
        for student, line, reason in self.unmarked:
            why = tr("not marked, line {line}: {reason}", line=line, reason=reason)
            rows.append([student, "", "", "", "", why, ""])
        return to_csv([COLUMNS, *rows])

    def _tables(self) -> list[Table]:
        unreadable = [
            [student, mark.question.title, mark.problem]
            for student, _, feedback in self.sheets
            for mark in feedback.marks
            if mark.status == "unreadable"
        ]
        common = [[name, str(count)] for name, count in self.mistakes.most_common()]
        below = [
            ([tr("not marked"), tr("line"), ""], self.unmarked),
            ([tr("to mark by hand"), tr("question"), ""], unreadable),
            ([tr("most common mistakes"), tr("sheets")], common),
        ]
        rows = ([exact(x) if isinstance(x, float) else str(x) for x in row] for row in self._rows())
        marks = Table(list(map(tr, COLUMNS)), rows, "\n".join(self.notes))
        return [marks, *(Table(header, rows) for header, rows in below if rows)]


def _papers(marked: list[tuple[Script, Feedback]]) -> list[_Paper]:
    """A row is a paper, unless it is one of the parts of a week's sheet."""
    papers: list[_Paper] = []
    latest: dict[tuple[str, str], _Paper] = {}
    for script, feedback in marked:
        key = _who(script.student, script.id)
        paper = latest.get(key) if script.part else None
        if paper is None or any(other.part == script.part for other, _ in paper.parts):
            paper = latest[key] = _Paper(script.student, script.id, [])
            papers.append(paper)
        paper.parts.append((script, feedback))
    return papers


def _who(student: str, id: str) -> tuple[str, str]:
    """Rows with no name go by their line, and are one paper until a part comes again."""
    return "" if re.fullmatch(r"line \d+", student) else name_key(student), id.casefold()


def _follow_on(marks: list[Mark]) -> str:
    return clauses(mark.question.title for mark in marks if mark.status == "follows")


def _losses(marks: list[Mark]) -> str:
    if all(mark.status == "missing" for mark in marks):
        return tr("no answers")
    if any(mark.status == "guessed" for mark in marks):
        return tr("one number in every blank")
    lost = (mark for mark in marks if not mark.credited)
    return clauses(tr("{name}: {why}", name=m.question.title, why=_why(m)) for m in lost)


def _why(mark: Mark) -> str:
    if mark.is_close:
        return tr("close, perhaps rounded too far")
    first, *others = [mistake.name for mistake in mark.mistakes[:2]] or [mark.word]
    both = tr_later("{first} and {last}") if mark.together else tr_later("{first} or {last}")
    return tr(both, first=first, last=others[0]) if others else first


def grade(
    answers: Any,
    kind: str | None = None,
    seed: int | None = None,
    *,
    at: Mapping[str, float] | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    student: str | None = None,
    dealt: Any = None,
) -> Grades:
    """Mark every row of a file or data frame. `kind` and `seed` stand in for missing columns.

    `at` gives the letters of the formula that were fixed when the sheets were made. `student` is
    the column of names, and `dealt` the blank table, with the seed that each student was given.
    """
    table = AnswerTable(read_answers(answers, sheet, encoding), kind, seed, at, student)
    scripts, unmarked = table.scripts()
    marked = [(s, s.sheet.check(s.answers)) for s in scripts]
    if table.has_parts and "seed" not in table.places:
        _require_the_same_sheets(
            marked, "Moodle gave each student a variant. Add a seed column, or use Moodle's marks."
        )
    elif (
        table.kind and table.kind not in KINDS and not table.kinds() and likely_letters(table.kind)
    ):
        _require_the_same_sheets(
            marked,
            "If the sheets were made with --at, give the same --at here. If these are the numbers "
            "on them, put the formula in a kind column.",
        )
    notes = table.notes(scripts)
    handed_in = Counter((s.student, s.id, s.sheet.kind, s.part or s.sheet.seed) for s in scripts)
    if twice := [student for (student, *_), count in handed_in.items() if count > 1]:
        note = tr_later("Handed in more than once, and marked each time: {students}.")
        notes.append(tr(note, students=listed(twice, 12)))
    given = AnswerTable(read_answers(dealt)).scripts()[0] if dealt is not None else []
    return Grades(marked, unmarked, [*notes, *_doubts_about_seeds(scripts, given)])


def _doubts_about_seeds(scripts: list[Script], dealt: list[Script]) -> Iterator[str]:
    """Who shares their numbers with another, and who has not the numbers that they were given."""
    given = defaultdict[tuple[str, str], list[str]](list)
    for script in dealt:
        for name in {script.student, script.id} - {""}:
            given[name_key(name), script.sheet.kind].append(str(script.sheet.seed))
    sharing = defaultdict[tuple[str, int], dict[tuple[str, str], str]](dict)
    for script in scripts:
        kind, seed = script.sheet.kind, script.sheet.seed
        sharing[kind, seed][script.student, script.id] = script.student
        own = given[name_key(script.id), kind] or given[name_key(script.student), kind]
        if (seeds := own or script.dealt.split()) and str(seed) not in seeds:
            yield tr(
                "{student} was dealt seed {dealt}, but is marked on seed {seed}.",
                student=script.student,
                dealt=seeds[0],
                seed=seed,
            )
    kinds = Counter(kind for kind, _ in sharing)
    for (kind, seed), students in sharing.items():
        if len(students) > 1 and (kinds[kind] > 1 or dealt or scripts[0].dealt):
            names = listed(list(students.values()), 12)
            yield tr("These students have the same seed, {seed}: {names}.", seed=seed, names=names)


def _require_the_same_sheets(marked: list[tuple[Script, Feedback]], fix: str) -> None:
    """A formula draws other numbers when other letters are fixed, and then no result is right."""
    results = []
    for script, feedback in marked:
        answered = [mark for mark in feedback.marks if mark.answer is not None]
        own = [mark for mark in answered if mark.question.name == script.sheet.f.label]
        results += [mark.status == "correct" for mark in own or answered[-1:]]
    wrong = sum(mark.status == "wrong" for *_, feedback in marked for mark in feedback.marks)
    if wrong > 1 and sum(results) < FEWEST_THAT_FIT * len(results):
        sheet = marked[0][0].sheet
        raise ValueError(
            f"Hardly anyone has the right result, so their sheets may differ from these: "
            f"{sheet.heading} is {sheet.prompt[1]}. {fix}"
        )
