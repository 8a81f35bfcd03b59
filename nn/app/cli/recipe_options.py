"""The options that `train` and `compare` share, made from the fields of `Recipe`."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import fields
from typing import Annotated, Any

from typer import Argument, Option

from nn.app.cli.graph_options import sizes
from nn.data.builtin import SETS
from nn.tabular.recipe import Columns, Recipe, choices_for

Source = Annotated[
    str, Argument(metavar="FILE", help=f"Delimited text, Excel, or one of {', '.join(SETS)}.")
]
Test = Annotated[
    str | None, Option(metavar="FILE", help="Test on this table, and train on all of the first.")
]


def with_recipe(*without: str) -> Callable[[Any], Any]:
    """Give a command that takes **options one option for each field."""

    def decorate(command: Any) -> Any:
        own = list(inspect.signature(command).parameters.values())[:-1]
        for field in (field for field in fields(Recipe) if field.name not in without):
            kind, default, metavar = field.type, field.default, None
            if kind == Columns:
                kind, default, metavar = list[str] | None, None, "COLUMN"
            elif kind == Sequence[int]:
                kind, default, metavar = str | None, "-".join(map(str, default)) or None, "SIZES"  # type: ignore[arg-type]
            choices = choices_for(field.name)
            help = field.metadata["help"] + f" One of {', '.join(choices)}." * bool(choices)
            annotation = Annotated[kind, Option(help=help, metavar="NAME" if choices else metavar)]  # type: ignore[valid-type]
            own.append(
                inspect.Parameter(
                    field.name,
                    inspect.Parameter.KEYWORD_ONLY,
                    default=default,
                    annotation=annotation,
                )
            )
        command.__signature__ = inspect.Signature(own)
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in own}
        return command

    return decorate


def parsed(options: dict[str, Any]) -> dict[str, Any]:
    lists = {
        name: layer_sizes(options[name], name) for name in ("hidden", "ramps") if options.get(name)
    }
    return options | lists


def layer_sizes(text: str, option: str = "hidden") -> list[int]:
    return [] if text.lower() == "none" else sizes(text, f"--{option}", "4-3")
