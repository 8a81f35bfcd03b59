"""A command's --help: the usual options first, and then the rarer ones under their headings."""

from typing import Any

from typer.core import TyperCommand

from nn.tabular.recipe import FILE_OPTIONS

# Each heading has the names of its parameters. Those in no section are the usual ones.
Sections = dict[str, str]

_READING = {"If the table is misread": " ".join(FILE_OPTIONS)}
_ON_A_GRAPH = {
    "A new network": "network activation output seed weights biases loss",
    "A saved model": "data row",
    "Rarely needed": "shape by forward most digits",
    **_READING,
}
_ON_A_TABLE = {
    "Columns": "task ignore keep categorical exact merge",
    "The network": "activation output bias loss",
    "Training": "optimizer lr momentum batch_size epochs threshold weight_decay seed",
    "Rarely needed": "final_lr decay_updates reduction restarts categories ramps whiten jobs json",
    **_READING,
}
_HANDING_BACK = {"Handing back": "feedback worksheet"}
SECTIONS: dict[str, Sections] = {
    **dict.fromkeys(("steps", "draw", "paths"), _ON_A_GRAPH),
    **dict.fromkeys(("train", "compare"), _ON_A_TABLE),
    **dict.fromkeys(("check-engine", "check-layers"), _HANDING_BACK | {"Rarely needed": "timeout"}),
    "predict": _READING,
    "exercise": {"A formula of your own": "at shape"},
    "grade": {
        **_HANDING_BACK,
        "For a table that was not made with the sheets": "kind seed at student dealt",
        **_READING,
    },
}


class CommandWithSections(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections = SECTIONS.get(self.name or "", {})
        headings = {name: heading for heading in sections for name in sections[heading].split()}
        rows: dict[str, list[Any]] = {x: [] for x in ("Arguments", "Options", *sections)}
        for parameter in self.get_params(ctx):
            usual = "Arguments" if parameter.param_type_name == "argument" else "Options"
            if row := parameter.get_help_record(ctx):
                rows[headings.get(parameter.name or "", usual)].append(row)
        for heading in filter(rows.get, rows):
            with formatter.section(heading):
                formatter.write_dl(rows[heading])
