"""All that a function can reach, as it was before a recording, so that it can be put back.

That is what the function holds, at any depth, and the global variables that its code names. Other
libraries' objects are not looked into.
"""

import pickle
import random
import sys
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from operator import is_, length_hint
from types import (
    CellType,
    CodeType,
    FunctionType,
    MemberDescriptorType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any, NamedTuple, Self

import numpy as np

from autograd.ops import Op
from autograd.tape.placeholder import Placeholder, watched
from autograd.value import Value

_OURS = ("autograd", "nn")
_LOOKED_INTO = (*_OURS, "collections")
_PLAIN = {float, int, bool, str, type(None)}
_NUMBERS = (int, float, bytes, np.number)  # an array or a random generator is read as bytes
_ABSENT = object()


class _Place(NamedTuple):
    """Somewhere that a function can keep things: a list, an object's attributes, a variable."""

    read: Callable[[], list[Any]]
    write: Callable[[list[Any]], object]
    before: list[Any]

    def is_changed(self) -> bool:
        now = self.read()
        if len(now) == len(self.before) == 1 and type(now[0]) is type(self.before[0]) is bytes:
            return now != self.before
        return len(now) != len(self.before) or not all(map(is_, now, self.before))


class Snapshot:
    """Inside `with Snapshot(f):` each `Value` that f can reach is watched. Afterwards, whatever
    f has changed is as it was."""

    def __init__(self, function: object) -> None:
        self._places: list[_Place] = []
        self._values = defaultdict[type[Value], list[Value]](list)  # by class
        seen: set[int] = set()
        things = [function, random.random, np.random.random]  # and so the two global generators
        for thing in things:
            if isinstance(thing, Value):
                if not isinstance(thing, Placeholder):  # of another recording
                    self._values[type(thing)].append(thing)
            elif type(thing) not in _PLAIN and id(thing) not in seen:
                seen.add(id(thing))
                held = [*self._note(thing), *self._object(thing)]
                if (kinds := set(map(type, held))) == {Value}:
                    self._values[Value] += held
                elif not kinds <= _PLAIN:
                    things += held

    def __enter__(self) -> Self:
        for kind, values in self._values.items():
            _change_class(values, watched(kind))  # type: ignore[arg-type]
        return self

    def __exit__(self, *_: object) -> None:
        for kind, values in self._values.items():
            _change_class(values, kind)
        for place in self._changed():
            place.write(place.before)

    def is_changed(self) -> bool:
        return bool(self._changed())

    def numbers(self) -> list[object]:
        """The plain numbers in the places that have changed, such as a count of the calls."""
        return [x for place in self._changed() for x in place.read() if isinstance(x, _NUMBERS)]

    def _changed(self) -> list[_Place]:
        return [place for place in self._places if place.is_changed()]

    def _keep(self, read: Callable[[], list[Any]], write: Callable[[Any], object]) -> list[Any]:
        self._places.append(_Place(read, write, read()))
        return self._places[-1].before

    def _note(self, thing: Any) -> list[Any]:
        """Note the places in one thing, and return what it holds."""
        if isinstance(thing, list | deque | set):
            return self._keep(partial(list, thing), partial(_refill, thing))
        if isinstance(thing, dict):
            return self._keep(partial(_entries, thing), partial(_refill, thing))
        if isinstance(thing, tuple | frozenset):
            return list(thing)
        if isinstance(thing, CellType):
            return self._attributes(thing, ["cell_contents"])
        if isinstance(thing, FunctionType):
            return self._function(thing)
        if isinstance(thing, np.ndarray):
            if thing.flags.writeable:
                saved = thing.copy()
                self._keep(lambda: [thing.tobytes()], lambda _: np.copyto(thing, saved))
            return list(thing.flat) if thing.dtype == object else []
        if isinstance(thing, np.random.Generator):
            self._generator(
                lambda: thing.bit_generator.state, partial(setattr, thing.bit_generator, "state")
            )
        elif isinstance(thing, np.random.RandomState):
            self._generator(partial(thing.get_state, legacy=False), thing.set_state)
        elif isinstance(thing, random.Random) and not isinstance(thing, random.SystemRandom):
            self._generator(thing.getstate, thing.setstate)
        elif isinstance(thing, type):
            return self._class(thing) if _is_users(thing.__module__) else []
        elif isinstance(thing, ModuleType):
            names = [name for name in vars(thing) if not name.startswith("__")]
            return self._variables(vars(thing), names) if _is_users(thing.__name__) else []
        elif isinstance(thing, Iterator):  # it cannot be put back, but most show that they moved
            self._keep(lambda: [f"{thing!r} {length_hint(thing)}".encode()], lambda _: None)
        elif isinstance(thing, property):
            return [thing.fget]
        elif isinstance(thing, partial):
            return [thing.func, thing.args, thing.keywords]
        elif callable(thing) or isinstance(thing, classmethod):  # a method, or a decorated function
            return [getattr(thing, name, None) for name in ("__func__", "__self__", "__wrapped__")]
        return []

    def _object(self, thing: object) -> list[Any]:
        """The same for its class and attributes."""
        if isinstance(thing, type | Op) or not _is_open(type(thing)):
            return []
        kinds = [vars(kind) for kind in type(thing).__mro__ if "__slots__" in vars(kind)]
        names = [x for kind in kinds for x in kind if isinstance(kind[x], MemberDescriptorType)]
        slots = self._attributes(thing, names) if names else []
        return [type(thing), getattr(thing, "__dict__", None), *slots]

    def _function(self, f: FunctionType) -> list[Any]:
        module = f.__globals__.get("__name__", "__main__")
        if not _is_users(module):
            return [*(f.__closure__ or ())] if _package(module) in _OURS else [*vars(f).values()]
        names = list(_names_in(f.__code__))
        used = [*self._variables(f.__globals__, names), *map(sys.modules.get, names)]  # or imported
        return [f.__closure__, f.__defaults__, f.__kwdefaults__, vars(f), *used]

    def _class(self, kind: type) -> list[Any]:
        def restore(before: list[Any]) -> None:
            attributes = dict(zip(before[::2], before[1::2], strict=True))
            for name in {*vars(kind), *attributes}:
                if vars(kind).get(name, _ABSENT) is not attributes.get(name, _ABSENT):
                    _set(kind, name, attributes.get(name, _ABSENT))

        return [*kind.__bases__, *self._keep(lambda: _entries(vars(kind)), restore)]

    def _variables(self, namespace: dict[str, Any], names: list[str]) -> list[Any]:
        def restore(before: list[Any]) -> None:
            for name, thing in zip(names, before, strict=True):
                if thing is _ABSENT:
                    namespace.pop(name, None)
                else:
                    namespace[name] = thing

        return self._keep(lambda: [namespace.get(name, _ABSENT) for name in names], restore)

    def _attributes(self, thing: object, names: list[str]) -> list[Any]:
        def restore(before: list[Any]) -> None:
            for name, attribute in zip(names, before, strict=True):
                _set(thing, name, attribute)

        return self._keep(lambda: [_get(thing, name) for name in names], restore)

    def _generator(self, get_state: Callable[[], Any], set_state: Callable[[Any], None]) -> None:
        state = get_state()
        self._keep(lambda: [pickle.dumps(get_state())], lambda _: set_state(state))


def _change_class(values: list[Value], kind: type[Value]) -> None:
    for value in values:
        value.__class__ = kind


def _entries(table: Any) -> list[Any]:
    """Each key, followed by its value."""
    return list(chain.from_iterable(table.items()))


def _refill(container: Any, before: list[Any]) -> None:
    container.clear()
    if isinstance(container, dict):
        for key, item in zip(before[::2], before[1::2], strict=True):
            container[key] = item
    else:
        (container.update if isinstance(container, set) else container.extend)(before)


def _get(thing: object, name: str) -> object:
    with suppress(AttributeError, ValueError):  # a slot or a closure's variable may be unset
        return getattr(thing, name)
    return _ABSENT


def _set(thing: object, name: str, attribute: object) -> None:
    if attribute is not _ABSENT:
        setattr(thing, name, attribute)
    elif _get(thing, name) is not _ABSENT:
        delattr(thing, name)


def _names_in(code: CodeType) -> Iterable[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _package(module: str) -> str:
    return module.partition(".")[0]


def _is_open(kind: type) -> bool:
    """Whether objects of this class are looked into."""
    module = kind.__module__
    return kind is SimpleNamespace or _package(module) in _LOOKED_INTO or _is_users(module)


def _is_users(module: str) -> bool:
    """Whether this is a script, a notebook or a module of the user's, not an installed library."""
    if _package(module) in _OURS or _package(module) in sys.stdlib_module_names:
        return False
    return module == "__main__" or "-packages" not in str(
        getattr(sys.modules.get(module), "__file__", "")
    )
