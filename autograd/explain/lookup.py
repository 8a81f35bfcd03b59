"""Finding a quantity by its name, whether typed as in code or as a picture writes it."""

import re
from unicodedata import normalize

from autograd.explain.views import View
from autograd.graph import require_value
from autograd.support.notation import listed, pretty
from autograd.value import Value


def quantities(f: Value, name: Value | str) -> list[Value]:
    """The quantity behind `f` that has this name, or each member of the vector that has it.

    u1[2], u1,2 and u₁,₂ are one name.
    """
    if not isinstance(name, str):
        return [require_value(name)]
    view = View(f, "operations")
    known = {label: [node] for node, label in view.names.items()}
    for family in view.families:
        known.setdefault(family.name, list(family.members.values()))
    for spelling in (pretty, _loosely):
        wanted = spelling(name.strip())
        matches = [nodes for label, nodes in known.items() if spelling(label) == wanted]
        if len(matches) == 1:
            return matches[0]
    namesakes = [label for node, label in view.names.items() if _loosely(node.label) == wanted]
    if len(namesakes) > 1:
        raise ValueError(
            f"{len(namesakes)} quantities are named {name}. Choose from "
            f"{listed([pretty(label) for label in namesakes], 10)}, or pass the Value itself."
        )
    names = [label for node, label in view.names.items() if node.label]
    raise ValueError(f"No quantity is named {name}. The names are: {listed(names, 30) or 'none'}.")


def quantity(f: Value, name: Value | str) -> Value:
    """The same, where a vector will not do."""
    first, *others = quantities(f, name)
    if others:
        raise ValueError(f"{name} is a vector. Choose one of its members, such as {first.label}.")
    return first


def _loosely(label: str) -> str:
    """A name without what is hard to type: subscripts, superscripts and LaTeX's braces."""
    return re.sub(r"[_{}\s]", "", normalize("NFKC", pretty(label)))
