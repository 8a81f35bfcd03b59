"""The `retrograd` command. Each subcommand is a thin module beside this one."""

import gc
import io
import sys

import typer

from autograd.notation import printable
from nn.cli import check, compare, demo, draw, exercise, grade, paths, predict, steps, train

BAD_INPUT = 2

app = typer.Typer(
    help="Backpropagation with every number on show.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


for command in (
    demo.demo,
    draw.draw,
    steps.steps,
    paths.paths,
    check.check,
    exercise.exercise,
    grade.grade,
    train.train,
    predict.predict,
    compare.compare,
):
    app.command()(command)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8")  # ŷ and ℓ are in no legacy code page
    try:
        app()
    except (ValueError, TypeError, ArithmeticError, OSError) as error:
        named = isinstance(error, OSError) and error.filename
        message = f"{error.filename}: {error.strerror}. Check the path." if named else str(error)  # type: ignore[union-attr]
        print("Error:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
        sys.exit(BAD_INPUT)
    finally:
        gc.freeze()  # or Python, on its way out, searches all of numba for cycles
