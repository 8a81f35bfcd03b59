"""Text for learners, in their language.

Write a whole sentence in English, with named placeholders, and pass it through `tr`. Never build a
sentence from parts, and let no logic depend on one: that is what identifiers are for.
"""

from collections.abc import Hashable
from contextvars import ContextVar
from gettext import NullTranslations
from typing import NamedTuple

_catalogue = ContextVar("catalogue", default=NullTranslations())  # noqa: B039


def tr(sentence: str, /, **fields: object) -> str:
    """The sentence in the current language, with its placeholders filled in.

    >>> tr("No quantity is named {name}.", name="z")
    'No quantity is named z.'
    """
    return translated(sentence).format(**fields)


def translated(sentence: str) -> str:
    """The sentence in the current language, with its placeholders still in it."""
    return _catalogue.get().gettext(sentence)


def tr_plural(one: str, many: str, n: int, /, **fields: object) -> str:
    """The form of the sentence that suits the count. The placeholder {n} is filled with it.

    >>> tr_plural("{n} path", "{n} paths", 1024)
    '1,024 paths'
    """
    return _catalogue.get().ngettext(one, many, n).format(**{"n": f"{n:,}", **fields})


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
