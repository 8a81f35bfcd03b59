"""The player as one page that needs no network, and that page in a notebook."""

import json
import re
from collections.abc import Hashable, Sequence
from html import escape
from importlib.resources import files
from typing import Any

# Each comes after those that it imports. They share one scope, so no two may declare one name.
MODULES = "mathml panel stage room controls inspect player notebook page"


def page(views: Sequence[dict[str, Any]], first: str) -> str:
    """The modules are joined as they are, less the lines with which they import each other."""
    script = "\n".join(
        re.sub(r"(?m)^import .*\n", "", _asset(f"{name}.js")) for name in MODULES.split()
    )
    data = json.dumps(
        packed({"views": views, "first": first}), ensure_ascii=False, separators=(",", ":")
    )
    parts = {"style": _asset("player.css"), "script": script, "data": data.replace("<", "\\u003c")}
    return re.sub(
        r"/\* (style|script|data) \*/", lambda found: parts[found[1]], _asset("page.html")
    )


def in_notebook(page: str, still: str) -> str:
    """A frame keeps a player's keys and styles apart from the notebook's.

    A notebook that is not trusted drops the frame and shows `still`, which a player removes.
    """
    style = "width:100%;height:640px;border:1px solid #8884;border-radius:8px"
    frame = f'<iframe title="Steps" style="{style}" srcdoc="{escape(page)}"></iframe>'
    hint = "<p>A still picture. Run the cell, or trust the notebook, for the player.</p>"
    return f'<div class="retrograd-still">{still}{hint}</div>{frame}'


def packed(data: Any) -> list[Any]:
    """Every distinct value once, with the members of a list or an object given by their places.

    The whole comes last. Views share most of their mathematics, so this is several times smaller.

    >>> packed({"a": ["x", "x"], "b": ["x", "x"]})
    ['x', [0, 0], {'a': 1, 'b': 1}]
    """
    values: list[Any] = []
    places: dict[Hashable, int] = {}

    def place(value: Any) -> int:
        key = value
        if isinstance(value, dict):
            value = {name: place(member) for name, member in value.items()}
            key = frozenset(value.items())
        elif isinstance(value, list | tuple):
            value = [place(member) for member in value]
            key = tuple(value)
        if key not in places:
            places[key] = len(values)
            values.append(value)
        return places[key]

    place(data)
    return values


def _asset(filename: str) -> str:
    return files("autograd.render").joinpath("web", filename).read_text("utf-8")
