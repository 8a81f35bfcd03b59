"""The one guard that keeps every command from writing over the user's files."""

import os
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

from autograd.support.writing import require_apart, sparing
from nn.data.sources import read_table
from nn.data.workbook import SPREADSHEETS

# The parameters that say where to write. A file that any other parameter names is an input.
OUTPUTS = ("out", "save", "report", "plot")

_TABLES = (".csv", ".tsv", ".data", ".arff", *SPREADSHEETS)
_NEVER_TABLES = (".json", ".html", ".htm", ".svg", ".png", ".pdf", ".gif", ".dot", ".tex", ".py")


def guarded(command: Callable[..., None]) -> Callable[..., None]:
    """Check the named outputs before any work, and the others as they are written."""

    @wraps(command)
    def run(**given: Any) -> None:
        outputs = {name: Path(given[name]) for name in OUTPUTS if given.get(name)}
        inputs = [
            path
            for name, value in given.items()
            for path in (value if isinstance(value, list | tuple) else [value])
            if name not in OUTPUTS and isinstance(path, str | Path) and os.path.isfile(path)
        ]
        require_apart(inputs, outputs.values())
        for name, path in outputs.items():
            writes_a_table = name == "out" and path.suffix.lower() == ".csv"
            if not writes_a_table and _holds_a_table(path):
                raise ValueError(f"Writing {path} would replace a table. Choose another name.")
        with sparing(inputs):
            command(**given)

    return run


def _holds_a_table(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix in _NEVER_TABLES or not path.is_file():
        return False
    if suffix in _TABLES:
        return True
    try:
        table = read_table(path, header=False, footer=0)
    except ValueError:
        return False
    return len(table) > 1 and len(table.names) > 1
