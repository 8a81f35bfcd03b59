import random
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import autograd
from autograd.exercises.draws.kinds import KINDS
from autograd.exercises.exercise import Exercise
from autograd.exercises.sheets.moodle import question_bank
from autograd.exercises.sheets.paper import Format, answer_key, worksheets
from autograd.support.language import tr
from autograd.support.notation import short
from autograd.support.writing import write_whole
from nn.app.answer_table import AnswerTable, blank_table
from nn.app.cli.graph_options import point
from nn.app.grading import read_answers
from nn.data.csv_output import save_csv

MAX_SHEETS, TRIES = 1000, 2


def exercise(
    kind: Annotated[str, Argument(help=f"One of {', '.join(KINDS)}; or a formula of your own.")],
    seed: Annotated[
        int | None, Option(help="The first seed. By default 1 on paper, and any in a quiz.")
    ] = None,
    count: Annotated[
        int, Option(min=1, max=MAX_SHEETS, help="How many, each with its own numbers.")
    ] = 1,
    at: Annotated[
        list[str] | None, Option(metavar="a=5", help="Fix a letter of your formula.")
    ] = None,
    out: Annotated[
        Path | None,
        Option(
            "--out",
            "-o",
            help="Sheets and key as .html or .tex, or a Moodle bank as .xml.",
        ),
    ] = None,
) -> None:
    """Take a quiz in the terminal, or write worksheets and their key, or a bank for Moodle."""
    if out and not out.suffix:
        out /= "worksheets.html"
    if out and out.suffix.lower() not in (".html", ".tex", ".xml"):
        raise ValueError(f"End {out.name} in .html or .tex for paper, or in .xml for Moodle.")
    first = seed if seed is not None else 1 if out else random.randrange(10_000)
    sheets = _different(kind, first, count, point(at))
    if out is None:
        for sheet in sheets:
            _quiz(sheet)
    elif out.suffix.lower() == ".xml":
        print("Wrote", write_whole(out, question_bank(sheets, out.stem)))
    else:
        _print(sheets, out)


def _print(sheets: list[Exercise], out: Path) -> None:
    """The sheets, their key, and a table for the answers unless one is being filled in."""
    answers = out.with_name(f"{out.stem}-answers.csv")
    table = AnswerTable(read_answers(answers)) if answers.exists() else None
    in_use = table is not None and not table.is_untouched()
    if table and in_use and sheets[0].kind not in table.kinds():
        raise ValueError(
            f"{answers} is filled in for other sheets than these. Choose another name, or move it."
        )
    format: Format = "tex" if out.suffix.lower() == ".tex" else "html"
    pages, key = worksheets(sheets, format), answer_key(sheets, format)
    print("Wrote", write_whole(out, pages))
    print("Wrote", write_whole(out.with_stem(f"{out.stem}-key"), key))
    if in_use:
        print(f"Kept {answers}, which is filled in. Add a row to it for any new seed.")
    else:
        print("Wrote", save_csv(answers, blank_table(sheets)))


def _different(kind: str, first: int, count: int, fixed: dict[str, float]) -> list[Exercise]:
    """On rising seeds. One that repeats an earlier question is used only if there are too few."""
    fresh: dict[str, Exercise] = {}
    repeats: list[Exercise] = []
    while len(fresh) < count and len(repeats) < count:
        sheet = autograd.exercise(kind, first + len(fresh) + len(repeats), **fixed)
        if fresh.setdefault(repr(sheet), sheet) is not sheet:
            repeats.append(sheet)
    if len(fresh) < count:
        print(f"Only {len(fresh)} of the {count} are different. Fix fewer letters, or add some.")
    return [*fresh.values(), *repeats][:count]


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
            print(
                " ", tr("{name} is {answer}.", name=question.title, answer=short(question.value, 4))
            )
    feedback = sheet.check(answers)
    print(f"\n{feedback.score}.\n")
    if not feedback.correct:
        print(tr("The worked solution:"), sheet.working(), sep="\n\n", end="\n\n")
