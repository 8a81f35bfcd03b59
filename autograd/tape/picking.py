"""`pick`: an entry of a table by its number, in a way that the tape can replay."""

from collections.abc import Iterable
from typing import Any

from autograd import ops
from autograd.functions import Scalar, dot
from autograd.tape.placeholder import Placeholder
from autograd.value import data_of


def pick(table: Iterable[Any], index: Scalar) -> Any:
    """`table[index]`, where the index may be an input, such as a letter's number.

    The entries are `Value`s, or lists of them such as embeddings. Only the one that is picked
    gets a gradient.

    >>> pick([[1.0, 2.0], [3.0, 4.0]], 1.0)
    [3.0, 4.0]
    """
    entries = list(table)
    if isinstance(index, Placeholder) and entries:
        return _by_weighted_sums(entries, index)
    if (k := data_of(index)) not in range(len(entries)):
        raise ValueError(
            f"This table has {len(entries)} entries, numbered from 0, so it has no entry {k:g}. "
            "Give pick a whole number, not one that has been scaled."
        )
    entry = entries[int(k)]
    return list(entry) if isinstance(entry, Iterable) else entry


def _by_weighted_sums(entries: list[Any], index: Placeholder) -> Any:
    """The index has no number yet, so each entry counts, times 1 or 0."""
    matches = [ops.equal(index, k) for k in range(len(entries))]
    found = ops.total(*matches)  # with no match this divides 0 by 0, and the tape stops there
    one_hot = [match / found for match in matches]
    if not isinstance(entries[0], Iterable):
        return dot(entries, one_hot)
    if len(set(map(len, entries))) > 1:
        raise ValueError("To be replayed, pick needs entries that are all of one length.")
    return [dot(column, one_hot) for column in zip(*entries, strict=True)]
