"""The commands that set and mark homework: exercise, grade, assignment and the checks of code."""

import random
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from autograd.assignment.check_engine import BRIEF, ENGINE, operations_in
from autograd.assignment.layers import LAYERS
from autograd.assignment.report import EngineReport
from autograd.assignment.runner import SECONDS
from autograd.assignment.topic import Topic
from autograd.exercises.draws.kinds import KINDS
from autograd.exercises.exercise import Exercise
from autograd.exercises.sheets.moodle import question_bank
from autograd.exercises.sheets.paper import Format, Paper, answer_key, worksheets
from autograd.formula.read.tokens import declarations
from autograd.support.language import language, tr
from autograd.support.notation import short
from autograd.support.writing import write_whole
from nn.app.cli.errors import with_flags
from nn.app.cli.graph_options import (
    Language,
    ShapeOption,
    advise_on_shapes,
    point,
    real,
    refuse,
    shapes_in,
    wrote,
)
from nn.app.homework import grading, handing_back
from nn.app.homework.answer_table import AnswerTable, blank_table, read_answers, read_class
from nn.app.homework.code_marks import CodeMarks, mark_code, require_marks_file
from nn.app.homework.downloads import students_in
from nn.app.homework.week import Task, Week, read_week
from nn.data.cells import save_csv

MAX_SHEETS, TRIES = 1000, 2
TOPICS = {"engine": ENGINE, "layers": LAYERS}

Feedback = Annotated[
    Path | None, Option(metavar="DIR", help="Write a page for each student in this folder.")
]
Worksheet = Annotated[
    Path | None, Option(metavar="FILE", help="Fill in a copy of Moodle's grading worksheet.")
]
Downloads = Annotated[
    list[Path], Argument(help="Students' files, or a folder or zip as Moodle or Canvas makes it.")
]
LastStage = Annotated[str | None, Option(help="Go only as far as this stage.")]
Timeout = Annotated[float, real("Seconds for each student.", 0.1, 3600)]


def exercise(
    kind: Annotated[
        str, Argument(help=f"One of {', '.join(KINDS)}; a formula; or a week's .toml file.")
    ],
    seed: Annotated[
        int | None, Option(help="The first seed. By default 1 on paper, and any in a quiz.")
    ] = None,
    count: Annotated[
        int | None, Option(min=1, max=MAX_SHEETS, help="How many, each with its own numbers.")
    ] = None,
    at: Annotated[
        list[str] | None, Option(metavar="a=5", help="Fix a letter of your formula.")
    ] = None,
    formulas: Annotated[
        bool, Option("--formulas", help="Give no numbers, and ask for formulas.")
    ] = False,
    shape: ShapeOption = None,
    out: Annotated[
        Path | None,
        Option(
            "--out",
            "-o",
            help="Sheets and key as .html or .tex, or a Moodle bank as .xml.",
        ),
    ] = None,
    students: Annotated[
        Path | None, Option("--class", metavar="FILE", help="A table of students: a sheet each.")
    ] = None,
    lang: Language = None,
) -> None:
    """Take a quiz in the terminal, or write worksheets and their key, or a bank for Moodle."""
    if out and not out.suffix:
        out /= "worksheets.html"
    if out and out.suffix.lower() not in (".html", ".tex", ".xml"):
        raise ValueError(f"End {out.name} in .html or .tex for paper, or in .xml for Moodle.")
    if students and (count or not out or out.suffix.lower() == ".xml"):
        raise ValueError(
            "--class prints a sheet for each. Give -o week.html or .tex, and no --count."
        )
    if kind.lower().endswith(".toml"):
        if at:
            raise ValueError(f"--at is for one formula. In {kind}, give the exercise constants.")
        refuse(f"is for one exercise. Say it in {kind}.", formulas=formulas or None, shape=shape)
        week = read_week(Path(kind))
        lang = lang or week.lang
    else:
        if kind.lower() in KINDS:
            refuse("is for a formula of your own. A kind draws its shapes.", shape=shape)
        elif not at:
            advise_on_shapes(kind, shape)
        kind = declarations(shapes_in(shape)) + kind
        week = Week([Task(kind, fixed=point(at), formulas=formulas)])
    names = read_class(students) if students else [("", "")] * (count or 1)
    if len(names) > MAX_SHEETS:
        raise ValueError(f"{students} has over {MAX_SHEETS:,} students. Print them in parts.")
    first = seed if seed is not None else week.seed if out else random.randrange(10_000)
    language(lang)
    papers, notes = week.deal(names, first)
    for note in notes:
        print(note)
    if out is None:
        for part in (part for paper in papers for part in paper.parts):
            _quiz(part.sheet)
    elif out.suffix.lower() == ".xml":
        wrote(write_whole(out, question_bank(papers, week.title or out.stem)))
    else:
        _print(papers, out)


def _print(papers: list[Paper], out: Path) -> None:
    """The sheets, their key, and a table for the answers unless one is being filled in."""
    answers = out.with_name(f"{out.stem}-answers.csv")
    table = AnswerTable(read_answers(answers)) if answers.exists() else None
    in_use = table is not None and not table.is_untouched()
    if table and in_use and not table.is_for(papers):
        raise ValueError(
            f"{answers} is filled in for other sheets than these. Choose another name, or move it."
        )
    format: Format = "tex" if out.suffix.lower() == ".tex" else "html"
    pages, key = worksheets(papers, format), answer_key(papers, format)
    wrote(write_whole(out, pages))
    wrote(write_whole(out.with_stem(f"{out.stem}-key"), key))
    if format == "tex" and "{[}U+" in pages:
        print(
            tr("pdflatex lacks some of these letters, and prints their codes. Use .html for them.")
        )
    if in_use:
        print(
            tr("Kept {file}, which is filled in. Add a row to it for any new seed.", file=answers)
        )
    else:
        wrote(save_csv(answers, blank_table(papers)))


def _quiz(sheet: Exercise) -> None:
    print(tr("Seed {seed}", seed=sheet.seed), sheet, sep="\n")
    print(tr("Type a number or a formula, or nothing to see the answer."), end="\n\n")
    answers: dict[str, str | float] = {}
    for i, question in enumerate(sheet.questions):
        tries = 0
        while tries < TRIES:
            try:
                answers[question.name] = input(f"{question.title} = ")
            except EOFError:
                print(f"\n{sheet.check(answers)}")
                return
            mark = sheet.check(answers).marks[i]
            if mark.status == "missing":
                break
            print(f"  {mark.comment or tr('Correct.')}".replace("\n", "\n  "))
            if mark.credited:
                break
            tries += mark.status == "wrong"
        if mark.status != "correct":
            right = (
                question.answer if isinstance(question.answer, str) else short(question.value, 4)
            )
            print(" ", tr("{name} is {answer}.", name=question.title, answer=right))
    feedback = sheet.check(answers)
    print(f"\n{feedback.score}.\n")
    if not feedback.correct:
        print(tr("The worked solution:"), sheet.working(), sep="\n\n", end="\n\n")


def grade(
    file: Annotated[Path, Argument(help="A row per student: name, kind, seed, then the answers.")],
    kind: Annotated[str | None, Option(help="If the file has no kind column.")] = None,
    seed: Annotated[int | None, Option(help="If the file has no seed column.")] = None,
    at: Annotated[
        list[str] | None,
        Option(metavar="a=5", help="The letters of the formula that the sheets fixed."),
    ] = None,
    sheet: Annotated[str | None, Option(help="The sheet of a workbook, by name or number.")] = None,
    encoding: Annotated[str | None, Option(help="Of a text file, such as cp1251.")] = None,
    out: Annotated[Path | None, Option("--out", "-o", help="Also write the marks as CSV.")] = None,
    student: Annotated[
        str | None, Option(metavar="COLUMN", help="The column that names the students.")
    ] = None,
    dealt: Annotated[
        Path | None, Option(metavar="FILE", help="The blank table, to compare the seeds with.")
    ] = None,
    feedback: Feedback = None,
    worksheet: Worksheet = None,
) -> None:
    """Mark a class's answers, and count the most common mistakes."""
    if out and out.suffix.lower() != ".csv":
        raise ValueError(f"The marks are written as CSV. End {out.name} in .csv.")
    if out and out.is_file() and out.stat().st_size and not _holds_marks(out):
        raise ValueError(
            f"Writing {out} would replace a table that holds no marks. Choose another name."
        )
    form = handing_back.GradingWorksheet(worksheet) if worksheet else None
    grades = grading.grade(
        file, kind, seed, at=point(at), sheet=sheet, encoding=encoding, student=student, dealt=dealt
    )
    grades.notes = list(map(with_flags, grades.notes))
    print(grades)
    if out:
        wrote(save_csv(out, grades.csv()))
    for line in handing_back.hand_back(grades.results(), feedback, form):
        print(line)


def _holds_marks(path: Path) -> bool:
    """Whether we wrote this file. Version 0.1 writes no follow-on column."""
    heading = path.read_text("utf-8-sig", errors="replace").partition("\n")[0].split(",")
    return heading in (grading.COLUMNS, grading.COLUMNS[:-1])


def assignment(
    folder: Annotated[Path, Argument(help="Where to put the files.")],
    topic: Annotated[str, Option(help=f"One of {', '.join(TOPICS)}.")] = "engine",
) -> None:
    """Write the assignment "write your own engine", or layers: a skeleton, a brief and tests.

    A file that is already there is left as it is.
    """
    if topic not in TOPICS:
        raise ValueError(f"There is no topic {topic!r}. Choose from: {', '.join(TOPICS)}.")
    for path, written in TOPICS[topic].hand_out(folder).items():
        if written:
            wrote(path)
        else:
            print(tr("Kept {file}, which was already there", file=path))
    print(tr("Start with {file}.", file=folder / "README.md"))


PICTURES = (".svg", ".png", ".pdf")


def check_engine(
    files: Downloads,
    stage: LastStage = None,
    require: Annotated[
        str, Option(metavar='"/ tanh"', help="The operations to mark, besides + and *.")
    ] = BRIEF,
    timeout: Timeout = SECONDS,
    out: Annotated[
        Path | None,
        Option("--out", "-o", help="Save the marks (.csv), or draw what fails (.svg, .png, .pdf)."),
    ] = None,
    feedback: Feedback = None,
    worksheet: Worksheet = None,
) -> None:
    """Test an engine in micrograd's style, and name its bugs. This runs the code in the files.

    Several students give a table of marks. The exit status is 0 if every one passes, and else 1.
    """
    operations_in(require)  # a misspelt operation is the teacher's mistake, not each student's
    picture = out if out and out.suffix.lower() in PICTURES else None
    if picture and (len(files) > 1 or len(students_in(files, ENGINE.file)) > 1):
        raise ValueError("A picture shows one engine's failure. Give one file, or -o marks.csv.")
    table = None if picture else out
    marks = check_code(ENGINE, files, stage, require, timeout, table, feedback, worksheet)
    first = marks.reports[0]
    if picture and isinstance(first, EngineReport) and any(f.snippet for f in first.faults):
        wrote(first.picture().save(picture))
    elif picture:
        print(tr("No expression failed, so {file} was not drawn.", file=picture))
    raise Exit(0 if all(marks.reports) else 1)


def check_layers(
    files: Downloads,
    stage: LastStage = None,
    timeout: Timeout = SECONDS,
    out: Annotated[Path | None, Option("--out", "-o", help="Save the marks as CSV.")] = None,
    feedback: Feedback = None,
    worksheet: Worksheet = None,
) -> None:
    """Test the layers assignment, and name its bugs. This runs the code in the files.

    Several students give a table of marks. The exit status is 0 if every one passes, and else 1.
    """
    marks = check_code(LAYERS, files, stage, "", timeout, out, feedback, worksheet)
    raise Exit(0 if all(marks.reports) else 1)


def check_code(
    topic: Topic,
    files: list[Path],
    stage: str | None,
    require: str,
    timeout: float,
    out: Path | None,
    feedback: Path | None,
    worksheet: Path | None,
) -> CodeMarks:
    """Mark any programming assignment, print the marks, and write the files that were asked for."""
    if out:
        require_marks_file(out)
    form = handing_back.GradingWorksheet(worksheet) if worksheet else None
    marks = mark_code(topic, files, stage, require, timeout)
    print(marks)
    if out:
        wrote(save_csv(out, marks.csv()))
    for line in handing_back.hand_back(marks.results(), feedback, form):
        print(line)
    return marks
