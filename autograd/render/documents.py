"""Pages and LaTeX documents, from the files in `templates/`. What is put in them stays text."""

from functools import cache
from typing import TYPE_CHECKING

from autograd.render.scene import PALETTE, SIZE
from autograd.support.language import babel_name, current, tr
from autograd.support.notation import short
from autograd.typeset import mathml
from autograd.typeset.latex import escape, latex_line

if TYPE_CHECKING:
    from jinja2 import Environment


def document(template: str, /, **fields: object) -> str:
    """A template, filled in. Each field is escaped, unless the template marks it `| safe`.

    The filter `| math` typesets words and mathematics. In LaTeX, where braces are taken, a field
    is written << like this >> and a statement <% like this %>.
    """
    environment = _for_latex() if template.endswith(".tex") else _for_html()
    return environment.get_template(template).render(fields)


def html_from(source: str, /, **fields: object) -> str:
    """Like `document`, for the text of a template that is kept elsewhere."""
    return _for_html().from_string(source).render(fields)


@cache
def _for_html() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined  # it is slow to load
    from markupsafe import Markup

    environment = Environment(
        loader=PackageLoader("autograd.render"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(
        tr=tr, short=short, catalogue=current, babel=babel_name, palette=PALETTE, size=SIZE
    )
    environment.filters["math"] = lambda line: Markup(mathml.html_line(line))
    return environment


@cache
def _for_latex() -> "Environment":
    from markupsafe import Markup

    environment = _for_html().overlay(
        *("<%", "%>", "<<", ">>", "<#", "#>"),
        autoescape=False,
        finalize=lambda x: x if isinstance(x, Markup) else escape(str(x)),
    )
    environment.filters = environment.filters | {"math": lambda line: Markup(latex_line(line))}
    return environment
