"""The `retrograd` command. Each subcommand is a thin module beside this one."""

import typer

from nn.app.cli.assignment_command import assignment
from nn.app.cli.check_command import check
from nn.app.cli.check_engine_command import check_engine
from nn.app.cli.compare_command import compare
from nn.app.cli.demo_command import demo
from nn.app.cli.derive_command import derive
from nn.app.cli.draw_command import draw
from nn.app.cli.exercise_command import exercise
from nn.app.cli.grade_command import grade
from nn.app.cli.guard import guarded
from nn.app.cli.lab_command import lab
from nn.app.cli.paths_command import paths
from nn.app.cli.predict_command import predict
from nn.app.cli.running import run
from nn.app.cli.steps_command import steps
from nn.app.cli.train_command import train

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
    lab,
    draw,
    steps,
    paths,
    derive,
    check,
    exercise,
    grade,
    assignment,
    check_engine,
    train,
    predict,
    compare,
):
    app.command()(guarded(command))


def main() -> None:
    run(app)
