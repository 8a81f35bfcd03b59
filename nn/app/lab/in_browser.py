"""`calls.answer` under Pyodide, where each part of the runtime is fetched when it is first needed.

A call that lacks a part replies with its name. The page adds it, and makes the same call again.
"""

import json
import sys
from pathlib import Path

from autograd.render import dot_engine
from nn.app.lab import calls
from nn.app.lab.languages import Languages

INDEX = "index.json"  # the languages, and the part that holds each module which comes later


class MissingPart(BaseException):
    """No `except Exception` on the way must take this for a package that cannot be had."""


class Runtime:
    """It stands last among the finders of modules, so it is asked only about those not here."""

    def __init__(self, parts: dict[str, str], languages: Languages) -> None:
        self.parts, self.languages = parts, languages
        self.use_graphviz = dot_engine.use

    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name in self.parts:
            raise MissingPart(self.parts[name])

    def answer(self, request: str) -> str:
        try:
            return calls.answer(request, self.languages)
        except MissingPart as missing:
            sys.path_importer_cache.clear()  # so that the part is found once it is there
            return json.dumps({"needs": str(missing)})


def start() -> Runtime:
    runtime = Runtime(**json.loads(Path(INDEX).read_bytes()))
    sys.meta_path.append(runtime)
    dot_engine.use(_without_graphviz)
    return runtime


def _without_graphviz(source: str, format: str) -> str:
    raise MissingPart("graphviz")
