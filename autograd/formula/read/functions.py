"""Which names before a bracket are functions. It takes a look at the whole formula to tell."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from autograd.formula.read.tokens import OPERAND_STARTS, FormulaError, Token, spelling, two_ways
from autograd.formula.read.vocabulary import (
    SHORT_NAMES,
    is_a_word,
    is_function,
    is_lacking,
    single_letters,
)
from autograd.support.language import tr

_AS_FUNCTIONS_ARE_NAMED = re.compile(r"[fghφϕψ](?:[0-9]+|_.+)?|σ(?:[0-9]+|_.+)")


class Use(NamedTuple):
    """A name with brackets after it."""

    word: Token
    name: str  # the word, or its last letter, as in αg(x)
    primes: int
    opener: Token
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
    defined: set[str] = set()
    for end, token in enumerate(tokens):
        if token.kind == "(":
            opened.append(end)
        elif token.kind == ")" and opened:
            before = start = opened.pop()
            while tokens[before - 1].kind == "prime":
                before -= 1
            if (word := tokens[before - 1]).kind == "word":
                is_definition = tokens[end + 1].kind == "="
                is_whole = is_definition or word.text in defined
                name = word.text if is_whole else _last_name(word.text)
                opener, *inside = tokens[start:end]
                found.append(Use(word, name, start - before, opener, inside, token, is_definition))
                if is_definition:
                    defined.add(name)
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
    text: str, tokens: list[Token], called: list[Use], taken: Collection[str], variable: str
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
        plainly_called = [use for use in own if _has_a_plain_argument(use, ends)]
        if not any(x.primes or text.startswith(r"\operatorname", x.word.position) for x in own):
            is_a_number = name in elsewhere or name == variable
            if not is_named_like_a_function(name) or (is_a_number and not plainly_called):
                continue
            if name in elsewhere:
                raise both_readings(text, plainly_called[0])
            if name[0] == "h" and not plainly_called:  # h is as often a height or a step
                raise both_readings(text, own[0])
        if name == variable:
            raise not_a_number(text, own[0].word, own[0].name)
        yield own[0].name


def _has_a_plain_argument(use: Use, called: Collection[Token]) -> bool:
    """Whether the brackets would be needless in a product."""
    is_a_call = bool(use.inside) and use.inside[0] in called and use.inside[-1].kind == ")"
    return len(use.inside) == 1 or is_a_call


def short_names(text: str, tokens: list[Token]) -> Iterator[tuple[Token, FormulaError]]:
    """Each word that stands as a function does and may be one, as in th x, with its error."""
    for i, word in enumerate(tokens):
        if word.kind == "word" and (ours := SHORT_NAMES.get(word.text.lower())) is not None:
            kinds = " ".join(token.kind for token in tokens[i + 1 : i + 6])
            after_a_power = re.sub(r"^\^ (number|\S number \S) ", "", kinds).split()[0]
            if after_a_power in OPERAND_STARTS and ours:
                yield word, two_ways(text, word.position, word.text, ours, " ".join(word.text))
            elif after_a_power in OPERAND_STARTS:
                yield word, no_such_function(text, word)


def both_readings(text: str, use: Use) -> FormulaError:
    """The error for a name that may be a factor or a function. It points at the bracket for σ."""
    brackets = f"({text[use.opener.end : use.closer.position]})"
    function, place = rf"\operatorname{{{use.name}}}", use.word
    if spelling(use.name) == "σ":
        function, place = "sigmoid", use.opener
    readings = f"{use.name}*{brackets}", function + brackets
    return two_ways(text, place.position, use.name + brackets, *readings)


def no_such_function(text: str, word: Token) -> FormulaError:
    problem = tr(
        "There is no function {name}. Write its formula out, or put a * after {name} if it is a "
        "number.",
        name=word.text,
    )
    return FormulaError(problem, text, word.position)


def not_a_number(text: str, word: Token, name: str) -> FormulaError:
    problem = tr(
        "{name} is a function here, so it cannot also be a number. Give the number another name, "
        "as in u = {name}(x).",
        name=name,
    )
    return FormulaError(problem, text, word.position)
