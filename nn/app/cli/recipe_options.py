"""The options that the commands on tables share, made from the fields of `Recipe`."""

import inspect
from collections.abc import Callable, Collection, Sequence
from dataclasses import Field, fields
from typing import Annotated, Any

from typer import Argument, Option

from nn.app.cli.graph_options import real, sizes
from nn.data.builtin import SETS
from nn.tabular.recipe import Columns, Recipe, choices_for

Source = Annotated[
    str, Argument(metavar="FILE", help=f"Delimited text, Excel, or one of {', '.join(SETS)}.")
]
Test = Annotated[
    str | None, Option(metavar="FILE", help="Test on this table, and train on all of the first.")
]


EVERY_OPTION = [field.name for field in fields(Recipe)]


def with_options(names: Collection[str]) -> Callable[[Any], Any]:
    """Give a command that takes **options one for each of these fields. It is None if not given."""

    def decorate(command: Any) -> Any:
        own = list(inspect.signature(command).parameters.values())[:-1]
        own += [_parameter(field) for field in fields(Recipe) if field.name in names]
        command.__signature__ = inspect.Signature(own)
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in own}
        return command

    return decorate


def _parameter(field: Field[Any]) -> inspect.Parameter:
    kind: Any = field.type
    help, default, metavar = field.metadata["help"], field.default, None
    if kind == Columns:
        kind, metavar = list[str], "COLUMN"
    elif kind == Sequence[int]:
        kind, metavar, default = str, "SIZES", "-".join(map(str, field.default))  # type: ignore[arg-type]
    if choices := choices_for(field.name):
        help, metavar = f"{help} One of {', '.join(choices)}.", "NAME"
    if default not in (None, (), "") and kind is not bool:
        help += f" By default {default}."
    option = real(help) if kind | None == float | None else Option(help=help, metavar=metavar)
    annotation = Annotated[kind | None, option]
    return inspect.Parameter(
        field.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def parsed(
    options: dict[str, Any], test: str | None, shapes: Sequence[Sequence[int]] = ()
) -> dict[str, Any]:
    """The options that were given, as `learn` takes them. None of them may be without effect."""
    given = {name: value for name, value in options.items() if value not in (None, [])}
    for name in given.keys() & {"hidden", "ramps"}:
        given[name] = layer_sizes(given[name], name)
    if test and "test_share" in given:
        raise ValueError("--test and --test-share both choose the test rows. Keep one of them.")
    if "activation" in given and not any(map(any, shapes or [given.get("hidden", [1])])):
        raise ValueError("--activation is for hidden layers, and there are none. Use --output.")
    return given


def layer_sizes(text: str, option: str = "hidden") -> list[int]:
    return [] if text.lower() == "none" else sizes(text, f"--{option}", "4-3")
