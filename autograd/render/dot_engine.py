"""The one place where Graphviz runs. A browser supplies its own Graphviz through `use`."""

import os
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

Engine = Callable[[str, str], str | bytes]


def run(source: str, format: str) -> bytes:
    """Lay out DOT text, and give it back in one of Graphviz's formats, such as "svg" or "json"."""
    result = _engine(source, format)
    if not result:
        raise RuntimeError("Graphviz could not draw this picture.")
    return result.encode() if isinstance(result, str) else result


def use(engine: Engine) -> None:
    """From now on, lay pictures out with `engine(source, format)`."""
    global _engine
    _engine = engine


def _with_pygraphviz(source: str, format: str) -> bytes:
    graph = _pygraphviz().AGraph(string=source)
    return bytes(graph.draw(format=format, prog="dot"))


_engine: Engine = _with_pygraphviz


@cache
def _pygraphviz() -> Any:
    try:
        import pygraphviz
    except ImportError as error:
        raise ImportError(
            "This picture needs Graphviz, which is not installed. Run: pip install pygraphviz"
        ) from error

    # Its own copy of fontconfig complains, once, of any setting newer than itself.
    if sys.platform == "linux":
        with open(os.devnull, "w") as nowhere:
            stderr = os.dup(2)
            os.dup2(nowhere.fileno(), 2)
            try:
                pygraphviz.AGraph(string="graph { a }").layout("dot")
            finally:
                os.dup2(stderr, 2)
                os.close(stderr)
    return pygraphviz
