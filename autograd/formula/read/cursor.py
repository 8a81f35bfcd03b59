"""The place that the grammar has reached in a formula, and the names that it has met so far."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import pairwise

from autograd.formula.read.functions import (
    both_readings,
    defined_functions,
    is_named_like_a_function,
    short_names,
    unknown_functions,
    uses,
)
from autograd.formula.read.tokens import (
    A_DERIVATIVE_SIGN,
    CLOSERS,
    OPERAND_STARTS,
    FormulaError,
    Token,
    spelling,
    tokenise,
    two_ways,
)
from autograd.formula.read.vocabulary import (
    NAMED,
    OF_ARRAYS,
    Vocabulary,
    is_function,
    is_lacking,
    is_one_letter,
    new_names,
)
from autograd.formula.shapes import SOFTMAX
from autograd.support.language import tr, tr_later

MAX_NESTING = 60
_UPRIGHT = re.compile(r"\\(?:math(?:rm|it|sf)|text(?:rm|it)?|operatorname)\s*\{\s*\w+\s*\}")
_D = r"(?:d|\\(?:mathrm|text|operatorname)\s*\{d\})"
# dz/du, d/du or the same as a \frac, from its first d on.
_D_OVER_D = re.compile(rf"{_D}[^/+=;-]{{0,30}}?(?:/[\s(]*|\}}\s*\{{\s*){_D}[ (]*(\\|\w+)")
_PLAIN_T = re.compile(r"(?<![\^{\w\\])(?<![\^{] )(?<!sf )(?<!rm )T\b")


class Cursor:
    """With `find_letters`, a word that has no meaning is a new letter, and no mistake.

    `variable` is then the letter that matters most, which is looked for inside longer words too.
    With `find_functions`, one that is called and has no meaning is an unknown function.
    """

    def __init__(
        self,
        text: str,
        quantities: Iterable[str],
        functions: Iterable[str],
        find_letters: bool = False,
        variable: str = "",
        *,
        find_functions: bool = False,
        has_arrays: bool = False,
    ) -> None:
        self.text, self.find_letters, self.variable = text, find_letters, variable
        self.words = Vocabulary(quantities, functions, has_arrays)
        self.letters: list[str] = []
        has_t = "T" in (*self.words.quantities, variable) or bool(_PLAIN_T.search(text))
        self.tokens = with_bars_paired(tokenise(text, has_t), text)  # each word is still whole
        self.ahead = self.tokens[::-1]  # the next token is the last
        self.taken: list[Token] = []
        self.last = Token("start", "", 0, 0)
        self._depth = 0
        self._has_a_wave = any(re.match("b(sin|cos)", token.text) for token in self.tokens)
        self._to_define = {spelling(a.text) for b, a in pairwise(self.ahead) if b.kind == "="}
        self._called = uses(self.tokens)
        self.own_functions = defined_functions(
            self._called,
            {spelling(a.text): a.position for b, a in pairwise(self.ahead) if b.kind == "="},
        )
        self.symbols: list[str] = []
        if find_functions:
            taken = {
                *self._to_define,
                *self.words.functions,
                *self.words.quantities,
                *OF_ARRAYS,
            }
            named = {*taken, spelling(variable), *(x.name for x in self._called if x.is_definition)}
            for word, doubt in short_names(text, self.tokens):
                if word.text not in named:
                    raise doubt
            self.symbols += unknown_functions(
                text, self.tokens, self._called, taken, spelling(variable)
            )
            self.words.functions |= set(map(spelling, self.symbols))
        self.indices: list[str] = []  # of the sums that the place is inside, outermost first
        self.summed_over: set[str] = set()  # the indices that names have had so far
        self.ranks: dict[str, int] = {}  # of the letters that have been seen with those indices
        if variable and spelling(variable) not in self._to_define:
            self._add_letter(variable)

    @property
    def next(self) -> Token:
        return self.ahead[-1]

    def peek(self, skip: int) -> Token:
        return self.ahead[max(len(self.ahead) - 1 - skip, 0)]

    def take(self, *kinds: str) -> Token | None:
        return self.pop() if self.next.kind in kinds else None

    def pop(self) -> Token:
        self.last = self.ahead.pop()
        self.taken.append(self.last)
        return self.last

    def typed(self, token: Token) -> str:
        return self.text[token.position : token.end]

    def is_upright(self, word: Token) -> bool:
        r"""Whether a word is marked as one name, as \mathrm{rate} is."""
        return _UPRIGHT.match(self.typed(word)) is not None

    def has_several_entries(self, opener: Token) -> bool:
        """Whether square brackets have a comma or a semicolon in them, before any other."""
        return re.match(r"[^][]*[,;]", self.text[opener.end :]) is not None

    def since(self, position: int) -> str:
        """The text from there to the end of the last token taken."""
        return self.text[position : self.last.end].strip()

    def error(self, problem: str, token: Token | None = None, missing: str = "") -> FormulaError:
        return FormulaError(problem, self.text, (token or self.next).position, missing=missing)

    @contextmanager
    def inside(self, token: Token) -> Iterator[None]:
        """One level further in, of which there is a limit, well short of Python's own."""
        if self._depth >= MAX_NESTING:
            problem = tr("This is nested over {n} deep. Name some parts.", n=MAX_NESTING)
            raise self.error(problem, token)
        self._depth += 1
        yield
        self._depth -= 1

    def cut_one_character(self) -> None:
        r"""Without braces a LaTeX command takes one character, so \frac12 is a half."""
        token = self.next
        as_typed = self.typed(token) == token.text
        if token.kind in ("number", "word") and as_typed and token.text[:2].isalnum():
            cut = token.position + 1
            rest = [
                part._replace(position=cut + part.position, end=cut + part.end)
                for part in tokenise(token.text[1:])[:-1]
            ]
            self.ahead[-1:] = [*reversed(rest), token._replace(text=token.text[0], end=cut)]

    def function_is_next(self) -> bool:
        """Whether the next name is a function's. A word of several names is first taken apart."""
        if self.next.kind != "word":
            return False
        word = self.next
        if spelling(word.text) in self.words.quantities:
            return False
        if word.text in OF_ARRAYS and (
            OF_ARRAYS[word.text] is SOFTMAX
            or self.typed(word) != word.text
            or self.peek(1).kind in CLOSERS
        ):
            return True
        if self.indices and self._takes_apart_at_an_index(word):
            return False if self.indexed(self.next) else self.function_is_next()
        if self._is_plain_sigma(word):
            if not self.find_letters:
                problem = tr(
                    "{name} has no value. Give it one, or write σ(…) for the sigmoid.",
                    name=word.text,
                )
                raise self.error(problem, missing=word.text)
            self._add_letter(word.text)
        parts = self.words.split(word)
        if not parts and self.find_letters and not self._looks_called(word):
            for name in new_names(word.text, "" if self.is_upright(word) else self.variable):
                if not self.words.knows(name):
                    self._add_letter(name)
            parts = self.words.split(word)
        if not parts:
            raise self._unknown(word)
        self.ahead[-1:] = reversed(parts)
        if parts[1:]:
            return self.function_is_next()
        if word.text in ("asin", "acos") and self._may_be_a_wave(word):
            rest = word.text[1:]
            raise two_ways(self.text, word.position, word.text, f"arc{rest}", f"a {rest}")
        return self.words.is_function(word.text)

    def _index_pattern(self) -> str:
        index = f"[{''.join(self.indices)}]"
        return rf"([^\W\d_][\u0300-\u036f]?[0-9]*)_(?:([0-9]+),)?({index})(?:,?({index}))?"

    def indexed(self, word: Token) -> tuple[str, list[str]] | None:
        """The array and the indices of a name such as W_jk, inside a sum over them."""
        found = re.fullmatch(self._index_pattern(), spelling(word.text)) if self.indices else None
        if not found:
            return None
        return found[1] + (found[2] or ""), [i for i in found.groups()[2:] if i]

    def _takes_apart_at_an_index(self, word: Token) -> bool:
        """Whether the word has a name with an index in it, which is then a token of its own."""
        name = spelling(word.text)
        for index in self.indices:
            if name == index or re.search(rf"_{{(.*[-+])?\d*{index}([-+].*)?}}", name):
                raise self.error(tr("An index may only be a subscript, as in x_{k}.", k=index))
        found = re.search(self._index_pattern(), name)
        if not found:
            if set(name.partition("_")[2]) & set(self.indices) and len(name.partition("_")[2]) < 4:
                raise self.error(tr("Each index of {name} needs a Σ of its own.", name=word.text))
            return False
        pieces = [name[: found.start()], found[0], name[found.end() :]]
        if re.fullmatch(",?[i-n]", pieces[2]):
            raise self.error(tr("Each index of {name} needs a Σ of its own.", name=word.text))
        self.ahead[-1:] = [word._replace(text=piece) for piece in reversed(pieces) if piece]
        array, indices = self.indexed(word._replace(text=found[0])) or ("", [])
        self.ranks[array] = len(indices)
        if array not in self.words.quantities:
            if not self.find_letters:
                raise self._unknown(word._replace(text=array))
            self._add_letter(array)
        return True

    def _may_be_a_wave(self, word: Token) -> bool:
        """Whether asin is a·sin: in asin x where a is a name, and in asin(x) + bcos(x)."""
        if self.typed(word) != word.text or word.text in self.words.functions:
            return False
        is_bare = self.peek(1).kind not in ("(", "[", "{")
        return self._has_a_wave or (is_bare and "a" in self.words.quantities)

    def _is_plain_sigma(self, word: Token) -> bool:
        """σ is the sigmoid only before a bracket. Elsewhere it is more likely a deviation."""
        if spelling(word.text) != "σ" or not self.words.is_function(word.text):
            return False
        skip = 1
        if self.peek(1).kind == "prime":
            return False
        if self.peek(1).kind == "^":
            skip = 5 if self.peek(2).kind in ("(", "{") else 3
        return self.peek(skip).kind not in ("(", "[", "{")

    def require_one_sigma(self) -> None:
        """Where σ stands as a number, a σ(x) beside it may be a product or the sigmoid."""
        if "σ" in self.words.quantities:
            calls = [use for use in self._called if spelling(use.name) == "σ"]
            if len(calls) < sum(spelling(token.text) == "σ" for token in self.taken):
                for use in calls:
                    names = {spelling(token.text) for token in use.inside if token.kind == "word"}
                    if self.find_letters or not names <= {"σ"}:  # with a value, σ(1 − σ) is clear
                        raise both_readings(self.text, use)

    def _add_letter(self, name: str) -> None:
        if spelling(name) in self._to_define:
            raise self._too_early(name)
        self.words.quantities.add(spelling(name))
        self.letters.append(name)

    def _looks_called(self, word: Token) -> bool:
        """Whether an unknown word is written as a function is: sech x, bessel(x + 1) or f(x)."""
        if is_lacking(word.text):
            return True
        if self.peek(1).kind != "(" or new_names(word.text, self.variable) != [word.text]:
            return False
        if len(spelling(word.text).rstrip("0123456789")) > 2:
            return True
        one_name = self.peek(2).kind == "word" and self.peek(3).kind in (")", ",")
        return self.find_letters and (one_name or word.text in ("f", "g", "φ", "ϕ", "ψ"))

    def _is_a_derivative_sign(self, word: Token) -> bool:
        """As in dz/du, but not in dist/duration."""
        if found := _D_OVER_D.match(self.text, word.position):
            return found[1] == "\\" or is_one_letter(found[1]) or self.words.knows(found[1])
        return word.text.startswith((r"\partial", r"\nabla"))

    def _is_a_raised_t(self, word: Token) -> bool:
        """As in x^t, xᵗ or x^ty, where t has no value."""
        signs = (token.kind for token in reversed(self.taken) if token.kind not in "({")
        is_t = word.text[0] == "t" and not self.words.knows("t")
        return is_t and next(signs, "") == "^" and len(word.text) < 3

    def _too_early(self, name: str) -> FormulaError:
        return self.error(tr("{name} is used before it is defined. Define it first.", name=name))

    def _unknown(self, token: Token) -> Exception:
        word = token.text
        if spelling(word) in self._to_define:
            return self._too_early(word)
        if self._is_a_derivative_sign(token):
            return self.error(tr(A_DERIVATIVE_SIGN))
        if self.words.has_arrays and self._is_a_raised_t(token):
            return self.error(tr("There is no letter t here. For a transpose, write x^T."))
        for short, doubt in short_names(self.text, self.tokens):
            if short == token:
                return doubt
        use = next((use for use in self._called if use.word.position == token.position), None)
        if (
            use
            and not self.find_letters
            and is_named_like_a_function(use.name)
            and not self.words.knows(use.name)
        ):
            problem = tr_later(
                "{name} is not defined. Define it, as in {name}(u) = tanh(u), or give {name}=tanh."
            )
            return self.error(tr(problem, name=use.name), missing=use.name)
        if use and self.find_letters and is_one_letter(word):
            return both_readings(self.text, use)
        if self._looks_called(token):
            known = ", ".join(op.name for op in (*NAMED, *dict.fromkeys(OF_ARRAYS.values())))
            return self.error(
                tr("There is no function {name}. There are: {known}.", name=word, known=known)
            )
        if self.find_letters:
            return self.error(
                tr("{name} is unclear here. Write out sums and products of numbers.", name=word)
            )
        problem = tr("{name} has no value. Give it one, as in {name}=1.", name=word)
        if close := self.words.nearest(word):
            problem += " " + tr("Did you mean {name}?", name=close)
        return self.error(problem, missing=word)


# ---- Which bars open an absolute value and which close one. They look alike, unlike brackets

MAX_BARS = 1000  # inside one pair of brackets
Pairing = str  # a bracket for each bar, such as "(())"


def with_bars_paired(tokens: list[Token], text: str) -> list[Token]:
    """The same tokens, with each '|' now an opening bar or a closing one."""
    paired = list(tokens)
    for places in _groups(tokens):
        first = tokens[places[0]].position
        if len(places) > MAX_BARS:
            raise FormulaError(
                tr("These bars are too many, or nested too deep. Use abs."), text, first
            )
        found = _pairings(tokens, places, natural=True) or _pairings(tokens, places, natural=False)
        bars = [tokens[i] for i in places]
        if not found:
            raise FormulaError(tr("This is never closed. Add '|', or write abs(…)."), text, first)
        if len(found) > 1:
            readings = [_with_abs(text, bars, pairing) for pairing in found]
            raise two_ways(text, first, text[first : bars[-1].end], *readings)
        for i, bracket in zip(places, found[0], strict=True):
            paired[i] = tokens[i]._replace(kind="opening_bar" if bracket == "(" else "closing_bar")
    return paired


def _groups(tokens: list[Token]) -> Iterator[list[int]]:
    """The places of the bars that may pair up: those of one equation, in the same brackets."""
    levels: list[list[int]] = [[]]
    for i, token in enumerate(tokens):
        if token.kind == "|":
            levels[-1].append(i)
        elif token.kind in CLOSERS:
            levels.append([])
        elif token.kind in (";", ",") and levels[1:]:
            yield from filter(None, [levels[-1]])
            levels[-1] = []
        elif token.kind in CLOSERS.values() or token.kind in (";", "="):
            yield from filter(None, [levels.pop()])
            levels = levels or [[]]
    yield from filter(None, levels)


def _pairings(tokens: list[Token], places: list[int], natural: bool) -> list[Pairing]:
    """Up to two ways to pair the bars. The `natural` ones also heed how people write."""
    ways: dict[tuple[int, bool], list[Pairing]] = {(0, False): [""]}  # by depth and the last bar
    for i in places:
        before, bar, after = tokens[i - 1], tokens[i], tokens[i + 1]
        earlier, ways = ways, {}
        for (depth, opened), pairings in earlier.items():
            after_operand = not opened if before.kind == "|" else _ends_operand(before)
            may_open = after.kind in OPERAND_STARTS or after.kind in ("|", "+", "-")
            may_close = after_operand and depth > 0
            if natural and may_open and may_close:
                # A bar leans on what it encloses, and nobody reads |x|-2|y| as |x·|-2|·y|.
                may_open = after.kind not in ("+", "-") and bar.spaced >= after.spaced
                may_close = after.kind in ("+", "-") or after.spaced >= bar.spaced
            for opens, allowed in ((True, may_open), (False, may_close)):
                if allowed:
                    kept = ways.setdefault((depth + 1 if opens else depth - 1, opens), [])
                    kept += [way + ("(" if opens else ")") for way in pairings[: 2 - len(kept)]]
    return ways.get((0, False), [])


def _ends_operand(token: Token) -> bool:
    if token.kind == "word":
        return not is_function(token.text)
    return token.kind in ("number", "transpose", "ones", *CLOSERS.values())


def _with_abs(text: str, bars: list[Token], pairing: Pairing) -> str:
    between = [text[a.end : b.position] for a, b in pairwise(bars)]
    signs = [bracket.replace("(", " abs(") for bracket in pairing]
    return "".join(sign + part for sign, part in zip(signs, [*between, ""], strict=True)).strip()
