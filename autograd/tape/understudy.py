"""A copy of a function and all that it holds, to be recorded in the original's place.

Whatever the copy does to its state stays in the copy. Each `Value` in it is a `StandIn`, so a look
at a weight's number is refused like a look at an input's.

Methods are not copied, and they know the originals. So that `self.activation is swish` stays true
in one, a function or an object that holds nothing to copy is shared too.
"""

import copy
import pickle
import random
from collections import deque
from collections.abc import Collection
from contextlib import suppress
from functools import partial
from operator import is_
from types import (
    CellType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

import numpy as np

from autograd.ops import Op
from autograd.tape.placeholder import StandIn
from autograd.tape.snapshot import OURS, Snapshot, is_users, names_in, package
from autograd.value import Value

_GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)


class Understudy:
    """`function` is the copy. Classes, modules and other libraries' objects are shared.

    So `shared.restore()` must be called afterwards, to undo what the copy did to a user's class.
    """

    def __init__(self, function: Any) -> None:
        self._copies: dict[int, Any] = {}
        self._namespaces: dict[int, dict[str, Any]] = {}
        self._generators: list[Any] = []
        self.shared = Snapshot()
        self.function = self._copy(function)

    def randomness(self) -> bytes:
        """The state of each generator within reach. It changes when a random number is drawn."""
        return pickle.dumps([self._generators, random.getstate(), np.random.get_state()])

    def _copy(self, thing: Any) -> Any:
        if id(thing) not in self._copies:
            self._copies[id(thing)] = self._new(thing)
        return self._copies[id(thing)]

    def _begun(self, thing: Any, twin: Any) -> Any:
        """Note a copy before filling it, since it may hold itself."""
        self._copies[id(thing)] = twin
        return twin

    def _new(self, thing: Any) -> Any:
        if isinstance(thing, Value):
            return StandIn(thing)
        if isinstance(thing, type):
            self.shared.note(thing)
        if isinstance(thing, float | int | str | type | Op | random.SystemRandom):
            return thing
        if isinstance(thing, _GENERATORS):
            self._generators.append(copy.deepcopy(thing))
            return self._generators[-1]
        if isinstance(thing, np.ndarray):
            return np.frompyfunc(self._copy, 1, 1)(thing) if thing.dtype == object else thing.copy()
        if isinstance(thing, list | tuple | deque | set | dict):
            return self._container(thing)
        if isinstance(thing, FunctionType):
            return self._function(thing)
        if isinstance(thing, CellType):
            cell = self._begun(thing, CellType())
            with suppress(ValueError):  # its variable has not been set yet
                cell.cell_contents = self._copy(thing.cell_contents)
            return cell
        if isinstance(thing, MethodType):
            return MethodType(thing.__func__, self._copy(thing.__self__))
        if isinstance(thing, partial):
            function, arguments, keywords = map(
                self._copy, (thing.func, thing.args, thing.keywords)
            )
            return partial(function, *arguments, **keywords)
        module = type(thing).__module__
        if isinstance(thing, SimpleNamespace) or package(module) in OURS or is_users(module):
            return self._object(thing)
        return thing

    def _object(self, thing: Any) -> Any:
        twin = self._begun(thing, copy.copy(thing))
        attributes, slots = getattr(thing, "__dict__", {}), _slots(type(thing))
        for name, attribute in attributes.items():
            vars(twin)[name] = self._copy(attribute)
        for slot in slots:
            with suppress(AttributeError):  # it has not been set
                slot.__set__(twin, self._copy(slot.__get__(thing)))
        self.shared.note(type(thing))
        if slots or not self._are_shared(attributes.values()):
            return twin
        self.shared.note(attributes)
        return thing

    def _are_shared(self, things: Collection[Any]) -> bool:
        return all(map(is_, things, map(self._copy, things)))

    def _container(self, thing: Any) -> Any:
        if isinstance(thing, tuple):
            return getattr(thing, "_make", tuple)(map(self._copy, thing))
        twin = self._begun(thing, copy.copy(thing))
        twin.clear()
        if isinstance(thing, dict):
            for key, item in thing.items():
                twin[self._copy(key) if isinstance(key, Value) else key] = self._copy(item)
        elif isinstance(thing, set):
            twin.update(self._copy(x) if isinstance(x, Value) else x for x in thing)
        else:
            twin.extend(map(self._copy, thing))
        return twin

    def _function(self, f: FunctionType) -> FunctionType:
        names, module = f.__globals__, f.__globals__.get("__name__", "__main__")
        if is_users(module):
            names = self._namespaces.setdefault(id(names), dict(names))
        elif not (f.__closure__ and package(module) in OURS):
            return f
        cells = tuple(map(self._copy, f.__closure__ or ()))
        twin: FunctionType = self._begun(
            f, FunctionType(f.__code__, names, f.__name__, None, cells)
        )
        twin.__defaults__ = self._copy(f.__defaults__)
        twin.__kwdefaults__ = self._copy(f.__kwdefaults__)
        vars(twin).update(self._copy(vars(f)))
        if names is f.__globals__:
            return twin
        used = {name: f.__globals__[name] for name in names.keys() & names_in(f.__code__)}
        for name, thing in used.items():
            names[name] = self._copy(thing)
        held = [*(f.__defaults__ or ()), *(f.__kwdefaults__ or {}).values(), *vars(f).values()]
        # Another function may set a variable, and would do that among the copies.
        uses_variables = not all(callable(x) or isinstance(x, ModuleType) for x in used.values())
        if cells or uses_variables or not self._are_shared([*held, *used.values()]):
            return twin
        self.shared.note(f)
        return f


def _slots(kind: type) -> list[MemberDescriptorType]:
    declared = (
        x for each in kind.__mro__ if "__slots__" in vars(each) for x in vars(each).values()
    )
    return [x for x in declared if isinstance(x, MemberDescriptorType)]
