"""The table's value functions, run on another library than `math`."""

import math
from collections.abc import Callable
from types import FunctionType
from typing import Any


def retarget(
    function: Any, library: Any, wrap: Callable[[Any], Any] = lambda function: function
) -> Any:
    """The same code, with `library` in place of `math`. `wrap` is applied to it and its helpers."""
    if not isinstance(function, FunctionType):
        from_math = getattr(math, function.__name__, None) is function
        return getattr(library, function.__name__) if from_math else function
    names = {"math": library}
    for name in function.__code__.co_names:
        helper = function.__globals__.get(name)
        if isinstance(helper, FunctionType) and name.startswith("_"):
            names[name] = retarget(helper, library, wrap)
    return wrap(FunctionType(function.__code__, function.__globals__ | names))
