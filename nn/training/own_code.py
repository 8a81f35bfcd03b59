"""Telling the library's own code, which is known to be pure, from anybody else's.

No number of trial runs can prove that a function does the same every time. So the tape is only
chosen unasked, and a model only saved as bare numbers, for code that was written here.
"""

from types import FunctionType
from typing import Any

import numpy as np

from autograd import Value, ops

_PACKAGES = ("autograd", "nn")
_PLAIN = {Value, type(None), str, bool, int, float, np.ndarray}


def is_own(thing: Any) -> bool:
    """Whether it is plain data or the library's code, unmodified, and so is all that it holds."""
    return _is_own(thing, set())


def _is_own(thing: Any, passed: set[int]) -> bool:
    if type(thing) in _PLAIN or isinstance(thing, np.number) or id(thing) in passed:
        return True
    passed.add(id(thing))
    if isinstance(thing, ops.Op):
        return thing in ops.TABLE
    if isinstance(thing, FunctionType):
        cells = thing.__closure__ or ()
        return _is_written_here(thing) and not any(callable(x.cell_contents) for x in cells)
    if type(thing) in (list, tuple):
        return set(map(type, thing)) <= _PLAIN or all(_is_own(x, passed) for x in thing)
    if isinstance(thing, type):
        return _is_unmodified(thing)
    return _is_own(type(thing), passed) and all(_is_own(x, passed) for x in vars(thing).values())


def _is_unmodified(kind: type) -> bool:
    """A subclass may override a method, and so may an assignment to the class."""
    for ancestor in kind.__mro__[:-1]:
        if ancestor.__module__.partition(".")[0] not in _PACKAGES:
            return False
        for name, method in vars(ancestor).items():
            computes = name == "__call__" or not name.startswith("__")
            if computes and isinstance(method, FunctionType) and not _is_written_here(method):
                return False
    return kind is not object


def _is_written_here(function: FunctionType) -> bool:
    """By where it runs, since `functools.wraps` would copy its `__module__`."""
    return function.__globals__.get("__name__", "").partition(".")[0] in _PACKAGES
