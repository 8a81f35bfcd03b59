"""The `retrograd` command. Each subcommand is a thin module beside this one."""

import gc
import io
import sys

import typer

from autograd.support.notation import printable
from nn.app.cli.check_command import check
from nn.app.cli.compare_command import compare
from nn.app.cli.demo_command import demo
from nn.app.cli.draw_command import draw
from nn.app.cli.exercise_command import exercise
from nn.app.cli.grade_command import grade
from nn.app.cli.paths_command import paths
from nn.app.cli.predict_command import predict
from nn.app.cli.steps_command import steps
from nn.app.cli.train_command import train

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
    demo,
    draw,
    steps,
    paths,
    check,
    exercise,
    grade,
    train,
    predict,
    compare,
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
