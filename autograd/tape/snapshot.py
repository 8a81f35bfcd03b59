"""What a copy of a user's object still shares with it: its class, and its methods' globals."""

import sys
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from operator import is_
from types import CodeType, FunctionType
from typing import Any

OURS = ("autograd", "nn")
_ABSENT = object()


class Snapshot:
    """Notes how things stand, so that whatever a recording changes there can be put back."""

    def __init__(self) -> None:
        self._seen: set[int] = set()
        self._undo: list[Callable[[], None]] = []

    def restore(self) -> None:
        for undo in self._undo:
            undo()

    def note(self, thing: Any) -> None:
        if id(thing) in self._seen:
            return
        self._seen.add(id(thing))
        held: list[Any] = []
        if isinstance(thing, type) and is_users(thing.__module__):
            self._undo.append(partial(_restore_class, thing, dict(vars(thing))))
            held = [*thing.__bases__, *(getattr(x, "__func__", x) for x in vars(thing).values())]
        elif isinstance(thing, FunctionType) and is_users(thing.__module__ or "__main__"):
            names = {x: thing.__globals__.get(x, _ABSENT) for x in names_in(thing.__code__)}
            self._undo.append(partial(_restore_names, thing.__globals__, names))
            held = list(names.values())
        elif isinstance(thing, dict):
            self._undo.append(partial(_restore_dict, thing, dict(thing)))
        elif isinstance(thing, list | deque):
            self._undo.append(partial(_restore_items, thing, list(thing)))
        for each in held:
            self.note(each)


def _restore_class(kind: type, before: dict[str, Any]) -> None:
    for name in vars(kind).keys() - before.keys():
        delattr(kind, name)
    for name, attribute in before.items():
        if vars(kind).get(name, _ABSENT) is not attribute:
            setattr(kind, name, attribute)


def _restore_names(namespace: dict[Any, Any], before: dict[Any, Any]) -> None:
    for name, thing in before.items():
        if thing is _ABSENT:
            namespace.pop(name, None)
        else:
            namespace[name] = thing


def _restore_dict(table: dict[Any, Any], before: dict[Any, Any]) -> None:
    _restore_names(table, dict.fromkeys(table, _ABSENT) | before)


def _restore_items(items: list[Any] | deque[Any], before: list[Any]) -> None:
    if len(items) != len(before) or not all(map(is_, items, before)):
        items.clear()
        items.extend(before)


def names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from names_in(constant)


def package(module: str) -> str:
    return module.partition(".")[0]


def is_users(module: str) -> bool:
    """Whether this is a script, a notebook or a module of the user's, not an installed library."""
    if package(module) in OURS or package(module) in sys.stdlib_module_names:
        return False
    return module == "__main__" or "-packages" not in str(
        getattr(sys.modules.get(module), "__file__", "")
    )
