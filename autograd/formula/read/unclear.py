r"""What a formula leaves unclear when no values say which names it has.

With values, `axe^x` means what the values allow. Without them a reading is a guess,
so where the formula itself speaks against that guess, it is refused.
"""

import re
from collections.abc import Collection, Iterator
from itertools import chain, pairwise
from unicodedata import normalize

from autograd.formula.read.cursor import Cursor
from autograd.formula.read.functions import no_such_function
from autograd.formula.read.tokens import OPERAND_STARTS, FormulaError, spelling, two_ways
from autograd.formula.read.vocabulary import (
    is_a_word,
    is_one_letter,
    looks_like_a_function,
    single_letters,
)
from autograd.support.language import tr

LONGEST_PRODUCT = 4  # letters. A longer run with a vowel in it is far more often a word.

_START_OF_A_WORD = re.compile(r"(?:s?[bcdfgpt][lr]|s\w|[cptw]hr?|[^aeiou]?)[aeiou]|\wy[^aeiouy]e")
_NUMBERED_FUNCTION = re.compile(r"[σφϕψfg](?:[0-9]+|_.+)")


def require_clear(cursor: Cursor, names: Collection[str], are_numbers: bool) -> None:
    """Raise the first doubt about a formula that has been read, and that uses these `names`."""
    words = chain(_runs(cursor, names, are_numbers), _functions(cursor, are_numbers))
    if doubt := next(chain(words, _compositions(cursor), _sums(cursor)), None):
        raise doubt


def _functions(cursor: Cursor, are_numbers: bool) -> Iterator[FormulaError]:
    """Names that were taken for factors, but stand as functions do: σ₁(x), silu x."""
    letters = set(map(spelling, cursor.letters)) - {spelling(cursor.variable)}
    for word, after in pairwise(cursor.taken):
        name = spelling(word.text)
        if word.kind != "word" or name not in letters:
            continue
        is_operator = cursor.typed(word).startswith(r"\operatorname")
        if is_operator or looks_like_a_function(name):
            is_applied = after.kind in OPERAND_STARTS
        elif _NUMBERED_FUNCTION.fullmatch(name):
            is_applied = after.kind in ("(", "[", "{")
        else:
            is_strange = name.isalpha() and len(name) > 2 and not is_a_word(name)
            is_applied = is_strange and after.kind in OPERAND_STARTS and not are_numbers
        if is_applied:
            yield no_such_function(cursor.text, word)


def _compositions(cursor: Cursor) -> Iterator[FormulaError]:
    """f∘g was taken for a product, entry by entry."""
    for f, sign, g in zip(cursor.taken, cursor.taken[1:], cursor.taken[2:], strict=False):
        are_functions = all(spelling(x.text) in ("f", "g", "h", "σ", "φ", "ϕ", "ψ") for x in (f, g))
        if sign.text in ("∘", r"\circ") and are_functions:
            readings = f"{f.text}({g.text}(x))", f"{f.text} ⊙ {g.text}"
            yield two_ways(cursor.text, sign.position, cursor.text[f.position : g.end], *readings)


def _sums(cursor: Cursor) -> Iterator[FormulaError]:
    """A Σ with no index, and an index with no Σ: either was taken for a letter like any other."""
    letters = set(map(spelling, cursor.letters))
    for i, (word, after) in enumerate(pairwise([*cursor.taken, cursor.next])):
        name = spelling(word.text)
        array, _, index = name.partition("_")
        if word.kind != "word" or name not in letters:
            continue
        is_a_matrix = i > 0 and cursor.taken[i - 1].kind == "transpose"  # as in xᵀΣx
        if cursor.typed(word) == "Σ" and after.kind in OPERAND_STARTS and not is_a_matrix:
            problem = tr("Write Σ_k or Σ_{{k=1}}^n, and at most one inside another.")
            yield cursor.error(problem, word)
        elif len(index) == 1 and (array in cursor.ranks or index in cursor.summed_over):
            problem = tr(
                "{name} has an index that no Σ runs over. Put brackets around all that is summed, "
                "or number the entry, as in {array}_1.",
                name=word.text,
                array=array,
            )
            yield cursor.error(problem, word)


def _runs(cursor: Cursor, names: Collection[str], are_numbers: bool) -> Iterator[FormulaError]:
    """Runs of letters that may be one name or a product, such as the xye of xye^z + x."""
    variable = spelling(cursor.variable)
    letters = set(map(spelling, cursor.letters)) - {variable}
    for i, word in enumerate(cursor.tokens):
        name, typed = spelling(word.text), cursor.typed(word)
        if word.kind != "word":
            continue
        if cursor.is_upright(word):  # one name, unless it was taken apart all the same
            if not cursor.words.knows(name) and {*map(spelling, word.text)} <= {*names, "e"}:
                one_name = f"{word.text[0]}_{{{word.text[1:]}}}"
                yield two_ways(cursor.text, word.position, typed, " ".join(word.text), one_name)
            continue
        if name not in letters:
            continue
        after = [token.kind for token in cursor.tokens[i + 1 : i + 3]]
        may_be_exp = after[0] == "^" and name.endswith("e")
        head, _, subscript = normalize("NFKC", word.text).partition("_")
        if is_one_letter(head):  # a_nx^n and w_1xy, where the subscript may end sooner
            low = re.fullmatch(r"([0-9]+|\w)(\w*)", subscript)
            if not low or not low[2] or "{" in typed:
                continue
            parts, whole = [f"{head}_{low[1]}", *single_letters(low[2])], f"{head}_{{{subscript}}}"
            tail = set(parts[1 : -1 if may_be_exp else None])
            is_unclear = low[1].isdigit() or tail <= {*names, "x"}
        elif is_a_word(head) or looks_like_a_function(head):
            continue
        else:
            parts, whole = single_letters(word.text), rf"\mathrm{{{word.text}}}"
            is_unclear = (
                (may_be_exp and (len(parts) <= LONGEST_PRODUCT or after[1] != "number"))
                or _holds_a_name(head, {*names, "π"} - {name}, variable)
                or not (are_numbers or _is_spelled_like_a_word(word.text))
            )
        if is_unclear:
            yield two_ways(cursor.text, word.position, typed, " ".join(parts), whole)


def _holds_a_name(word: str, names: set[str], variable: str) -> bool:
    """A long word is bound to hold some letter, so there only the variable counts."""
    parts = list(map(spelling, single_letters(word)))
    if variable in parts or any(len(name) > 1 and name in word for name in names - {word}):
        return True
    return len(parts) <= LONGEST_PRODUCT and not names.isdisjoint(parts)


def _is_spelled_like_a_word(name: str) -> bool:
    """Such as dose or height_2, but not xyz, kbt, aθy or aw_1y."""
    word, _, subscript = normalize("NFKC", name).lower().partition("_")
    word = word.rstrip("0123456789")
    if not re.search("[a-z]", word):
        return True  # of another script
    if re.search("[x0-9α-ω]", word) or re.match(r"[0-9]+\D", subscript):
        return False
    is_in_order = list(word) == sorted(set(word))  # as a product's letters are
    return not word.isascii() or (bool(_START_OF_A_WORD.match(word)) and not is_in_order)
