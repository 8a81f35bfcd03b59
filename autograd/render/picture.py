"""A Graphviz graph that can save itself and show itself in a notebook."""

from base64 import b64encode
from functools import lru_cache
from html import escape
from pathlib import Path
from typing import Any

from autograd.render.dot_engine import _pygraphviz, run
from autograd.support.writing import PathLike, write_whole

FORMATS = ("svg", "png", "pdf", "dot")
FONT = "Arial,Liberation Sans,Helvetica,sans-serif"

# Blue, orange and green from Okabe and Ito's colour-blind-safe set, darkened to read on white.
INK, FAINT, WIRE = "#1c2530", "#6b7682", "#8a95a1"
COLOURS = {"upstream": "#0067a5", "local": "#b84e00", "reused": "#00795a"}


class Picture:
    """`.graph` is a `graphviz.Digraph`, which you may restyle before saving."""

    def __init__(self, graph: Any) -> None:
        self.graph = graph

    @property
    def source(self) -> str:
        """The DOT text."""
        return str(self.graph.source)

    def render(self, format: str) -> bytes:
        """The contents of an SVG, PNG, PDF or DOT file."""
        if format not in FORMATS:
            raise ValueError(
                f"Cannot save a picture as {format!r}. End the name in .svg, .png, .pdf or .dot."
            )
        return self.source.encode() if format == "dot" else run(self.source, format)

    def save(self, path: PathLike) -> Path:
        """Write the picture in the format that the file's name ends in."""
        return write_whole(path, self.render(Path(path).suffix.lower().lstrip(".")))

    def _repr_svg_(self) -> str:
        return _shown(self.source).decode()

    def _repr_html_(self) -> str:
        """JupyterLab cuts a wide SVG off, but shrinks an image to fit."""
        source = f"data:image/svg+xml;base64,{b64encode(_shown(self.source)).decode()}"
        return f'<img alt="A graph" style="max-width:100%" src="{source}">'

    def __repr__(self) -> str:
        return "<Picture: .save('name.svg') writes it>"


@lru_cache(maxsize=1)
def _shown(source: str) -> bytes:
    """A notebook asks for both the SVG and the HTML, and one layout serves the two."""
    return run(source, "svg")


def new_graph(**attributes: str) -> Any:
    import graphviz

    font = {"fontname": FONT, "fontsize": "14", "fontcolor": INK}
    return graphviz.Digraph(
        graph_attr=font | {"bgcolor": "white", "pad": "0.06"} | attributes,
        node_attr=font,
        edge_attr=font | {"color": WIRE},
    )


def label_text(text: str, colour: str = INK, bold: bool = False) -> str:
    """Any text, made safe for an HTML-like label. Graphviz expands \\N and its like even there."""
    safe = escape(text).replace("\\", "\\\\") or " "
    return f'<font color="{colour}">{f"<b>{safe}</b>" if bold else safe}</font>'


def label_lines(lines: list[str], align: str = "center", padding: int = 1) -> str:
    rows = "".join(f'<tr><td align="{align}">{line}</td></tr>' for line in lines)
    return f'<<table border="0" cellspacing="0" cellpadding="{padding}">{rows}</table>>'


def load(source: str) -> Any:
    """DOT text as a graph of the Graphviz library that pygraphviz carries."""
    return _pygraphviz().AGraph(string=source)


def render(graph: Any, format: str, layout: str) -> bytes:
    return bytes(graph.draw(format=format, prog=layout, args="-Gdpi=192" * (format == "png")))
