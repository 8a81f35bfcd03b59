"""`find`, by the names that a picture shows. These include v₁ for an unnamed node, and h⁽²⁾."""

from autograd.explain.views import View
from autograd.graph import find, find_all
from autograd.value import Value


def quantities(f: Value, name: Value | str) -> list[Value]:
    return find_all(f, name, View(f, "operations").names if isinstance(name, str) else None)


def quantity(f: Value, name: Value | str) -> Value:
    return find(f, name, View(f, "operations").names if isinstance(name, str) else None)
