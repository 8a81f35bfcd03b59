"""The `retrograd` command. Each subcommand is a thin function in a module beside this one."""

import typer

from nn.app.cli.errors import guarded, run
from nn.app.cli.first_commands import demo, lab
from nn.app.cli.graph_commands import check, derive, draw, paths, steps
from nn.app.cli.graph_options import CommandWithAFormula, with_language
from nn.app.cli.help import CommandWithSections
from nn.app.cli.homework_commands import assignment, check_engine, check_layers, exercise, grade
from nn.app.cli.table_commands import compare, predict, train

app = typer.Typer(
    help="Backpropagation with every number on show.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


FOR_LEARNERS = (
    steps,
    draw,
    paths,
    derive,
    check,
    lab,
    exercise,
    grade,
    assignment,
    check_engine,
    check_layers,
)

for command in (demo, *FOR_LEARNERS, train, predict, compare):
    has_formula = command in (steps, draw, paths, derive, check, exercise)
    app.command(cls=CommandWithAFormula if has_formula else CommandWithSections)(
        with_language(guarded(command)) if command in FOR_LEARNERS else guarded(command)
    )


def main() -> None:
    run(app)
