"""Drawing a class's sheets on several cores.

Nearly all the time goes on numbers that are thrown away. So other processes do that search, and
report how far it went. The same draw here then jumps to that place in its random numbers.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from random import Random
from typing import Any

from autograd.exercises.draws.draft import Draft
from autograd.support.parallel import in_parallel, workers_for

# For each search, the state of its random numbers just before the draw that it kept.
_ends = ContextVar[dict[Hashable, Any] | None]("ends", default=None)

Search = Callable[[Callable[[], Draft]], Draft]


def searched(search: Search, draw: partial[Draft], rules: Hashable) -> Draft:
    """The draft that `search` keeps by these rules. `draw` has its `Random` as last argument."""
    *arguments, rng = draw.args
    if (ends := _ends.get()) is None or not isinstance(rng, Random):
        return search(draw)
    key = draw.func.__name__, repr(arguments), rules, hash(rng.getstate()[1])
    if key in ends:
        rng.setstate(ends[key])
        return draw()
    states = []

    def noting() -> Draft:
        states.append(rng.getstate())
        return draw()

    draft = search(noting)
    ends[key] = states[-1]
    return draft


@contextmanager
def drawn_ahead(draw: Callable[[int], object], seeds: Sequence[int]) -> Iterator[None]:
    """Within this block, drawing these seeds is quick."""

    def ends_of(seed: int) -> dict[Hashable, Any]:
        with _keeping({}) as ends, suppress(ValueError, ArithmeticError):  # it will come again
            draw(seed)
        return ends

    found = in_parallel(ends_of, seeds) if workers_for(len(seeds)) > 1 else []
    with _keeping({key: state for ends in found for key, state in ends.items()}):
        yield


@contextmanager
def _keeping(ends: dict[Hashable, Any]) -> Iterator[dict[Hashable, Any]]:
    token = _ends.set(ends)
    try:
        yield ends
    finally:
        _ends.reset(token)
