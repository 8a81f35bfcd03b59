"""Text for learners, in their language.

Write a whole sentence in English, with named placeholders, and pass it through `tr`. Never build a
sentence from parts, and let no logic depend on one: that is what identifiers are for.
"""

import os
import re
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache, wraps
from pathlib import Path
from typing import NamedTuple, ParamSpec, TypeVar

from autograd.support.catalogue import ENGLISH, Catalogue, catalogue_for

VARIABLE = "RETROGRAD_LANG"

P = ParamSpec("P")
T = TypeVar("T")

_chosen: list[Catalogue] = []  # the program's language, once it is known
_lent = ContextVar[Catalogue | None]("language", default=None)  # that of one thread, for a while


class language:
    """Write for learners in this language from now on, or in a `with` block until its end.

    It is "en", "fr", or the path of a .po file. None keeps the present one. No number
    and no identifier depends on it.

    >>> with language("fr"):
    ...     tr("All correct.")
    'Tout est juste.'
    """

    def __init__(self, name: str | Path | None) -> None:
        self._before = list(_chosen)
        if name:
            _chosen[:] = [catalogue_for(name)]

    def __enter__(self) -> None:
        pass

    def __exit__(self, *error: object) -> None:
        _chosen[:] = self._before


@contextmanager
def speaking(name: str | Path) -> Iterator[None]:
    """Like `language`, for this thread alone, so that a server can speak two at once."""
    token = _lent.set(catalogue_for(name))
    try:
        yield
    finally:
        _lent.reset(token)


def current() -> Catalogue:
    if lent := _lent.get():
        return lent
    if not _chosen:
        language(ENGLISH)  # in which to say what is wrong with the variable
        language(os.environ.get(VARIABLE))
    return _chosen[0]


def cached_by_language(most: int) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """`lru_cache`, for a function whose result has words or digits in it."""

    def decorate(f: Callable[P, T]) -> Callable[P, T]:
        cached = lru_cache(most)(lambda _, *args, **kwargs: f(*args, **kwargs))
        return wraps(f)(lambda *args, **kwargs: cached(current(), *args, **kwargs))

    return decorate


class Marks(NamedTuple):
    """How a language writes numbers."""

    thousands: str
    decimal: str
    between: str  # two of them in a list


def marks() -> Marks:
    # Translators: this number, as your language writes it.
    return _marks_in(translated(tr_later("1,234.5")))


@lru_cache
def _marks_in(example: str) -> Marks:
    match = re.fullmatch(r"1([ ,.'’\u00a0\u202f]?)234([.,])5", example)
    if not match:
        raise ValueError(f"Translate 1,234.5 as that number, such as 1 234,5, and not {example!r}.")
    return Marks(match[1], match[2], ", " if match[2] == "." else "\u00a0; ")


def babel_name() -> str:
    """What LaTeX's babel calls the language, or "" for English."""
    # Translators: the name of your language in LaTeX's babel package.
    name = tr("english")
    return name if name != "english" and name.isascii() and name.isalpha() else ""


def tr(sentence: str, /, **fields: object) -> str:
    """The sentence in the current language, with its placeholders filled in.

    >>> tr("No quantity is named {name}.", name="z")
    'No quantity is named z.'
    """
    return translated(sentence).format(**fields)


def translated(sentence: str) -> str:
    """The sentence in the current language, with its placeholders still in it."""
    return current().translations.gettext(sentence) if sentence else sentence


def tr_plural(one: str, many: str, n: int, /, **fields: object) -> str:
    """The form of the sentence that suits the count. The placeholder {n} is filled with it.

    >>> tr_plural("{n} path", "{n} paths", 1024)
    '1,024 paths'
    """
    count = f"{n:,}".replace(",", marks().thousands)
    return current().translations.ngettext(one, many, n).format(**{"n": count, **fields})


def tr_later(sentence: str, /) -> str:
    """Mark a sentence in a table for translators. Pass it through `tr` when it is shown."""
    return sentence


class Phrase(NamedTuple):
    """A sentence that has not been worded yet. Two are equal or not whatever the language."""

    sentence: str
    fields: tuple[tuple[str, Hashable], ...]

    def __str__(self) -> str:
        return tr(self.sentence, **dict(self.fields))


def tr_lazy(sentence: str, /, **fields: Hashable) -> Phrase:
    """Like `tr`, but the words are made only if `str` asks for them."""
    return Phrase(sentence, tuple(fields.items()))
