from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nn.app import grading
from nn.app.cli.flags import with_flags
from nn.app.cli.graph_options import point
from nn.data.csv_output import save_csv


def grade(
    file: Annotated[Path, Argument(help="A row per student: name, kind, seed, then the answers.")],
    kind: Annotated[str | None, Option(help="If the file has no kind column.")] = None,
    seed: Annotated[int | None, Option(help="If the file has no seed column.")] = None,
    at: Annotated[
        list[str] | None,
        Option(metavar="a=5", help="With --kind FORMULA: the letters that the sheets fixed."),
    ] = None,
    sheet: Annotated[str | None, Option(help="The sheet of a workbook, by name or number.")] = None,
    encoding: Annotated[str | None, Option(help="Of a text file, such as cp1251.")] = None,
    out: Annotated[Path | None, Option("--out", "-o", help="Also write the marks as CSV.")] = None,
) -> None:
    """Mark a class's answers, and count the most common mistakes."""
    if out and out.suffix.lower() != ".csv":
        raise ValueError(f"The marks are written as CSV. End {out.name} in .csv.")
    if out and out.is_file() and out.stat().st_size and not _holds_marks(out):
        raise ValueError(
            f"Writing {out} would replace a table that holds no marks. Choose another name."
        )
    grades = grading.grade(file, kind, seed, at=point(at), sheet=sheet, encoding=encoding)
    grades.notes = list(map(with_flags, grades.notes))
    print(grades)
    if out:
        print("Wrote", save_csv(out, grades.csv()))


def _holds_marks(path: Path) -> bool:
    """Whether we wrote this file. Version 0.1 writes no follow-on column."""
    heading = path.read_text("utf-8-sig", errors="replace").partition("\n")[0].split(",")
    return heading in (grading.COLUMNS, grading.COLUMNS[:-1])
