from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from autograd.assignment.check_engine import methods_for
from autograd.assignment.runner import SECONDS, check_file
from nn.app import engine_marks
from nn.data.csv_output import save_csv, to_csv

PICTURES = (".svg", ".png", ".pdf")


def check_engine(
    files: Annotated[
        list[Path], Argument(help="Files that each define a class Value, or folders of them.")
    ],
    stage: Annotated[str | None, Option(help="Go only as far as this stage: 1 to 7.")] = None,
    require: Annotated[
        str, Option(metavar='"/ tanh"', help="Operations that must be there, besides + and *.")
    ] = "",
    timeout: Annotated[float, Option(min=0.1, max=3600, help="Seconds for each file.")] = SECONDS,
    out: Annotated[
        Path | None,
        Option("--out", "-o", help="Save the marks (.csv), or draw what fails (.svg, .png, .pdf)."),
    ] = None,
) -> None:
    """Test an engine in micrograd's style, and name its bugs. This runs the code in the files.

    Several files give a table of marks. The exit status is 0 if every one passes, and else 1.
    """
    found = engine_marks.submissions(files)
    methods_for(require)  # a misspelt operation is the teacher's mistake, not each student's
    draws = out is not None and out.suffix.lower() in PICTURES
    if draws and len(found) > 1:
        raise ValueError("A picture shows one engine's failure. Give one file, or -o marks.csv.")
    if out and not draws:
        if out.suffix.lower() != ".csv":
            raise ValueError(f"Cannot write {out}. End the name in .csv, .svg, .png or .pdf.")
        engine_marks.require_marks_file(out)

    reports = engine_marks.check_all(found, lambda file: check_file(file, stage, require, timeout))
    first = reports[found[0]]
    print(engine_marks.for_terminal(reports) if len(found) > 1 else first)
    if out and not draws:
        print("Wrote", save_csv(out, to_csv(engine_marks.for_spreadsheet(reports))))
    elif out and any(fault.snippet for fault in first.faults):
        print("Wrote", first.picture().save(out))
    elif out:
        print(f"No expression failed, so {out} was not drawn.")
    raise Exit(0 if all(reports.values()) else 1)
