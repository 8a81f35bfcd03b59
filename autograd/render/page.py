"""The player as one page that needs no network, and that page in a notebook."""

import gzip
import json
import re
from base64 import b64encode
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

from autograd.render.documents import document

# Each comes after those that it imports. They share one scope, so no two may declare one name.
MODULES = "language markup panel stage room controls inspect player notebook page"


def page(views: Sequence[dict[str, Any]], first: str) -> str:
    """The modules are joined as they are, less the lines with which they import each other."""
    script = "\n".join(
        re.sub(r"(?m)^import .*\n", "", _asset(f"{name}.js")) for name in MODULES.split()
    )
    data = json.dumps({"views": views, "first": first}, ensure_ascii=False, separators=(",", ":"))
    packed = b64encode(gzip.compress(data.encode(errors="replace"), 6, mtime=0)).decode()
    return document("player.html", style=_asset("player.css"), script=script, data=packed)


def in_notebook(page: str, still: str) -> str:
    """A frame keeps a player's keys and styles apart from the notebook's.

    A notebook that is not trusted drops the frame and shows `still`, which a player removes.
    """
    return document("player_in_notebook.html", page=page, still=still)


def _asset(filename: str) -> str:
    return files("autograd.render").joinpath("web", filename).read_text("utf-8")
