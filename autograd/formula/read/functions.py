"""Which names before a bracket are functions. It takes a look at the whole formula to tell."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from autograd.formula.read.tokens import Token, spelling, two_ways
from autograd.formula.read.vocabulary import is_a_word, is_function, is_lacking, single_letters

_AS_FUNCTIONS_ARE_NAMED = re.compile(r"[fghφϕψ](?:[0-9]+|_.+)?|σ(?:[0-9]+|_.+)")
_SHORT_NAMES = {"th": "tanh", "sh": "sinh", "ch": "cosh", "tg": "tan"}  # as much of Europe has them


class Use(NamedTuple):
    """A name with brackets after it."""

    word: Token
    name: str  # the word, or its last letter, as in αg(x)
    primes: int
    inside: list[Token]
    closer: Token
    is_definition: bool

    @property
    def arguments(self) -> list[str]:
        return [spelling(token.text) for token in self.inside if token.kind not in (",", ";")]


def is_named_like_a_function(word: str) -> bool:
    return _AS_FUNCTIONS_ARE_NAMED.fullmatch(spelling(word)) is not None


def uses(tokens: list[Token]) -> list[Use]:
    found: list[Use] = []
    opened: list[int] = []
    for end, token in enumerate(tokens):
        if token.kind == "(":
            opened.append(end)
        elif token.kind == ")" and opened:
            before = start = opened.pop()
            while tokens[before - 1].kind == "prime":
                before -= 1
            if (word := tokens[before - 1]).kind == "word":
                is_definition = tokens[end + 1].kind == "="
                name = word.text if is_definition else _last_name(word.text)
                found.append(
                    Use(word, name, start - before, tokens[start + 1 : end], token, is_definition)
                )
    return sorted(found, key=lambda use: use.word.position)


def _last_name(word: str) -> str:
    letters = single_letters(word)
    is_a_pair = len(letters) == 2 and "".join(letters) == word and len(spelling(letters[0])) < 3
    return letters[1] if is_a_pair and not (is_function(word) or is_lacking(word)) else word


def defined_functions(called: list[Use], quantities: Mapping[str, int]) -> set[str]:
    """The names that are defined with arguments, and then called on something else.

    After g(x) = …, a g(x) alone is the quantity g. `quantities` says where each is defined.
    """
    heads = {spelling(use.name): use for use in called if use.is_definition}
    return {
        name
        for use in called
        if (head := heads.get(name := spelling(use.name))) and use is not head
        if use.primes or use.arguments != head.arguments or _is_defined_later(head, quantities)
    }


def _is_defined_later(head: Use, quantities: Mapping[str, int]) -> bool:
    return any(quantities.get(x, 0) > head.word.position for x in head.arguments)


def unknown_functions(
    text: str, tokens: list[Token], called: list[Use], taken: Collection[str]
) -> Iterator[str]:
    """The names that stay symbols: g and σ₂, a name with a prime, and one in \\operatorname."""
    by_name: dict[str, list[Use]] = {}
    for use in called:
        by_name.setdefault(spelling(use.name), []).append(use)
    ends = {use.word for use in called}
    words = (token for token in tokens if token.kind == "word" and token not in ends)
    plain = (word.text for word in words if not (is_function(word.text) or is_a_word(word.text)))
    elsewhere = {spelling(letter) for word in plain for letter in single_letters(word)}
    for name, own in by_name.items():
        if name in taken or is_function(name) or any(use.is_definition for use in own):
            continue
        first = own[0]
        for word in (use.word for use in own if use.word.text in _SHORT_NAMES):
            product = " ".join(word.text)
            raise two_ways(text, word.position, word.text, _SHORT_NAMES[word.text], product)
        if any(use.primes or text.startswith(r"\operatorname", use.word.position) for use in own):
            yield first.name
        elif is_named_like_a_function(name) and name not in elsewhere:
            if name[0] == "h" and not any(_has_a_plain_argument(use, ends) for use in own):
                raise both_readings(text, first)  # h is as often a height or a step
            yield first.name


def _has_a_plain_argument(use: Use, called: Collection[Token]) -> bool:
    """Whether the brackets would be needless in a product."""
    is_a_call = bool(use.inside) and use.inside[0] in called and use.inside[-1].kind == ")"
    return len(use.inside) == 1 or is_a_call


def both_readings(text: str, use: Use) -> Exception:
    brackets = f"({text[use.inside[0].position : use.closer.position]})" if use.inside else "()"
    readings = f"{use.name}*{brackets}", rf"\operatorname{{{use.name}}}{brackets}"
    return two_ways(text, use.word.position, use.name + brackets, *readings)
