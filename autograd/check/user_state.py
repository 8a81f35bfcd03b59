"""Running a user's NumPy code many times, and leaving no trace in what it can reach.

A layer may keep a running mean, draw a mask or change its input. So we note the state that its
code can see, through arguments, closures, globals and attributes, and put it back after each call.
"""

import inspect
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from numbers import Real
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from autograd import ops

MOST_THINGS, MOST_ENTRIES = 2000, 1_000_000  # anything larger is data, which a layer only reads
LIBRARIES = {"autograd", "numpy", "pandas", "scipy", "torch", *sys.stdlib_module_names}


class State:
    """All that these functions and arguments can reach, as it is now."""

    def __init__(self, *roots: object) -> None:
        self._undo: list[Callable[[], object]] = []
        self._rewind: list[Callable[[], object]] = []
        self._numpy_names: list[tuple[dict[str, Any], str]] = []
        self._torch: Any = sys.modules.get("torch")
        self._dictionaries: list[tuple[dict[Any, Any], dict[Any, Any]]] = []
        self._rewind.append(partial(np.random.set_state, np.random.get_state()))
        things, seen = [*roots, random], set[int]()
        if self._torch:
            self._rewind.append(partial(self._torch.set_rng_state, self._torch.get_rng_state()))
        for thing in things:  # the list grows as we walk it
            if id(thing) not in seen and len(seen) < MOST_THINGS:
                seen.add(id(thing))
                things += self._note(thing)

    def restore(self, random_numbers: bool = True) -> None:
        for undo in self._undo + self._rewind if random_numbers else self._undo:
            undo()

    def has_changed(self) -> bool:
        """Whether a dictionary of settings has gained an entry, or has a new array in one."""
        return any(
            x is not before.get(key) for now, before in self._dictionaries for key, x in now.items()
        )

    def _note(self, thing: Any) -> list[Any]:
        """Note how to put one thing back, and return those that it leads to."""
        match thing:
            case dict() if not _is_users(type(thing)) and len(thing) <= MOST_THINGS:
                self._dictionaries.append((thing, dict(thing)))
                self._undo += [thing.clear, partial(thing.update, dict(thing))]
                return list(thing.values())
            case list() if len(thing) <= MOST_THINGS:
                self._undo.append(partial(thing.__setitem__, slice(None), thing.copy()))
                return thing.copy()
            case tuple():
                return list(thing[:MOST_THINGS])
            case np.ndarray() if thing.flags.writeable and thing.size <= MOST_ENTRIES:
                self._undo.append(partial(np.copyto, thing, thing.copy()))
            case np.random.Generator():
                return [thing.bit_generator]
            case np.random.BitGenerator():
                self._rewind.append(partial(setattr, thing, "state", thing.state))
            case np.random.RandomState():
                self._rewind.append(partial(thing.set_state, thing.get_state()))
            case _ if thing is random or type(thing) is random.Random:
                self._rewind.append(partial(thing.setstate, thing.getstate()))
            case MethodType():
                return [thing.__self__, thing.__func__]
            case partial():
                return [thing.func, thing.args, thing.keywords]
            case FunctionType() if _is_users(thing):
                return self._note_function(thing)
            case _ if self._torch and isinstance(thing, self._torch.Tensor):
                is_buffer = not (thing.requires_grad or thing.is_sparse) and thing.is_contiguous()
                if is_buffer and thing.numel() <= MOST_ENTRIES:
                    self._undo.append(partial(thing.data.copy_, thing.clone()))
            case _ if self._torch and isinstance(thing, self._torch.nn.Module):
                return [*thing.buffers(), *([vars(thing)] if _is_users(type(thing)) else [])]
            case _ if _is_users(type(thing)) and hasattr(thing, "__dict__"):
                methods = inspect.getmembers(type(thing), inspect.isfunction)
                return [vars(thing), *(method for _, method in methods)]
        return []

    def _note_function(self, f: FunctionType) -> list[Any]:
        names = set(_names_in(f.__code__))
        used = {name: f.__globals__[name] for name in names if name in f.__globals__}
        self._numpy_names += [(f.__globals__, name) for name in used if used[name] is np]
        self._undo.append(partial(f.__globals__.update, used))
        found = [*used.values(), f.__defaults__]
        for module in [x for x in found if isinstance(x, ModuleType)]:  # as in layers.relu(x)
            found += [x for x in map(vars(module).get, names) if isinstance(x, FunctionType)]
        for cell in f.__closure__ or ():
            with suppress(ValueError):  # an empty cell
                found.append(cell.cell_contents)
                self._undo.append(partial(setattr, cell, "cell_contents", cell.cell_contents))
        return found

    @contextmanager
    def taking_values(self) -> Iterator[None]:
        """While the code runs on `Value`s, its name for NumPy means `NumPyForValues`."""
        try:
            for names, name in self._numpy_names:
                names[name] = NumPyForValues()
            yield
        finally:
            for names, name in self._numpy_names:
                names[name] = np


def _is_users(thing: Any) -> bool:
    return str(thing.__module__).partition(".")[0] not in LIBRARIES


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names_in(inner)


class ArrayOfValues(np.ndarray[Any, Any]):
    """An array of objects, but for one thing: np.maximum(0, x) makes a ReLU's nodes.

    NumPy would only choose between the two, and a unit that is off would drop out of the graph.
    """

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        inputs = tuple(map(_plain, inputs))
        if "out" in options:
            options["out"] = tuple(map(_plain, options["out"]))
        if ufunc is np.maximum and method == "__call__" and self.dtype == object:
            ufunc = np.frompyfunc(_larger, 2, 1)
        result = getattr(ufunc, method)(*inputs, **options)
        is_objects = isinstance(result, np.ndarray) and result.dtype == object
        return result.view(ArrayOfValues) if is_objects else result


def _plain(x: Any) -> Any:
    return x.view(np.ndarray) if isinstance(x, ArrayOfValues) else x


def _larger(a: Any, b: Any) -> Any:
    for x, other in ((a, b), (b, a)):
        if isinstance(other, Real) and other == 0:
            return ops.relu(x)
    return ops.maximum(a, b)


class NumPyForValues:
    """NumPy, but its new arrays have room for `Value`s."""

    def __getattr__(self, name: str) -> Any:
        return getattr(np, name)

    def zeros(self, shape: Any, dtype: Any = float) -> Any:
        return (
            np.full(shape, 0.0, object).view(ArrayOfValues)
            if dtype in (float, np.float64)
            else np.zeros(shape, dtype)
        )

    empty = zeros

    def where(self, condition: Any, *choices: Any) -> Any:
        if len(choices) == 2 and np.isscalar(choices[1]) and choices[1] == 0:
            return choices[0] * np.asarray(condition, bool)
        return np.where(condition, *choices)
