from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from autograd.support.writing import require_apart
from nn.app import grading
from nn.data.csv_output import save_csv


def grade(
    file: Annotated[Path, Argument(help="A row per student: name, kind, seed, then the answers.")],
    kind: Annotated[str | None, Option(help="If the file has no kind column.")] = None,
    seed: Annotated[int | None, Option(help="If the file has no seed column.")] = None,
    out: Annotated[Path | None, Option("--out", "-o", help="Also write the marks as CSV.")] = None,
) -> None:
    """Mark a class's answers, and count the most common mistakes."""
    require_apart([file], [out])
    grades = grading.grade(file, kind, seed)
    print(grades)
    if out:
        print("Wrote", save_csv(out, grades.csv()))
