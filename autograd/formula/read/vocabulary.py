"""What the words of a formula mean, and how one such as `xy` or `sinx` comes apart."""

import math
import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from functools import cache, lru_cache

from autograd import ops
from autograd.formula.read.tokens import Token, spelling
from autograd.formula.shapes import DIAG, MEAN, NORM, SOFTMAX, SUM

CONSTANTS = {"e": math.e, "π": math.pi}
NAMED = (ops.exp, ops.log, ops.log10, ops.sqrt, *ops.OF_AN_ANGLE, *ops.TO_AN_ANGLE, ops.sinh,
         ops.cosh, ops.tanh, ops.abs, ops.sigmoid, ops.softplus, ops.relu, ops.leaky_relu,
         ops.maximum, ops.minimum, ops.logsumexp, ops.step, ops.sign)  # fmt: skip
FUNCTIONS = {word: op for op in NAMED for word in (op.name, op.notation)}
FUNCTIONS |= {"ln": ops.log, "log_e": ops.log, "arctan": ops.atan, "sgn": ops.sign}
FUNCTIONS |= {"arcsin": ops.asin, "arccos": ops.acos, "cosec": ops.csc, "leakyrelu": ops.leaky_relu}
FUNCTIONS |= {"arctg": ops.atan, "cotan": ops.cot, "cotg": ops.cot, "ctg": ops.cot}
# Names that are also a product of two letters, with our name for each. We have no trace.
SHORT_NAMES = {"th": "tanh", "sh": "sinh", "ch": "cosh", "tg": "tan", "lg": "log10", "ld": "log2"}
SHORT_NAMES |= {"tr": ""}

# These are functions only before a bracket, since a quantity may well be called mean.
OF_ARRAYS = {op.name: op for op in (SUM, MEAN, NORM, SOFTMAX, DIAG)}
OF_ARRAYS |= {name.title(): op for name, op in OF_ARRAYS.items()} | {"SoftMax": SOFTMAX}

LONGEST_RUN = 40  # characters in a word that may be several names side by side
_LETTER = r"(?:pi|[^\W\d_][\u0300-\u036f]?(?:_?[0-9]+)?)"
# Functions that we lack, which must not be taken for a product or for a new name.
_LACKING = re.compile(
    r"(?:(?:a|ar|arc)(?:sinh|cosh|tanh|coth?|sech?|csch?)|(?i:sech|csch|cosech|coth|erf)|lg)[xyztθ]?"
    r"|log[0-9]+[^\W\d_]\w*|log_[^\W\d_]{1,2}"
)
_GLUED = (
    "sigmoid|arcsin|arccos|arctan|cosec|sinh|cosh|tanh|(?-i:asin|acos)|atan|sqrt|relu"
    "|sin|cos|tan|sec|csc|cot|exp|log|abs|ln"
)
_ARGUMENT = rf"[0-9]*(?:theta|alpha|phi|{_LETTER}{{0,2}}?)"
_APPLIED = re.compile(rf"(?:{_LETTER}?(?:{_GLUED}){_ARGUMENT})+", re.IGNORECASE)
_SPELLED = "alpha|beta|gamma|delta|theta|lambda|sigma|omega|phi"
_WELL_KNOWN = re.compile(
    rf"\w*(?:{_GLUED})[0-9]*|\w{{0,5}}elu6?|(?:hard_?)?(?:silu|swish|mish)|(?:log_?)?soft(?:max|min|sign)"
    r"|arg(?:max|min)|logit|logistic|sinc|erfc|expm1|cbrt|floor|ceil|round|mean|sum|norm|det|tg",
    re.IGNORECASE,
)
_ENGLISH = {"cost", "costs", "logit", "logits", "login", "since", "sine", "tank", "using"}
_ENGLISH |= {"basin", "secs", "msec"}
# Names that people give to quantities. Nobody means them as products.
_USUAL_NAME = re.compile(
    "(?:rate|bias|loss|pred|target|weight|input|output|label|error|err|grad|mean|var|std|mse|eps"
    "|out|net|time|mass|area|size|base|gain|temp|age|price|scale|slope|score|value|true"
    "|flux|index|pixel)s?",
    re.IGNORECASE,
)


@lru_cache(maxsize=4096)
def is_function(word: str) -> bool:
    """Capitals do not count, except that Σ is no σ, and Asin and aSin have an amplitude."""
    name = spelling(word)
    return name.lower() in FUNCTIONS and not re.fullmatch("Σ|A(?i:sin|cos)|aSin|aCos", name)


def logarithm_base(word: str) -> int | None:
    """The 2 of log2 or log_2."""
    match = re.fullmatch(r"(?i:log)([0-9]{1,9})", spelling(word))
    return int(match[1]) if match else None


class Vocabulary:
    """The names that one formula may use, each under its one spelling."""

    def __init__(
        self, quantities: Iterable[str], functions: Iterable[str], has_arrays: bool = False
    ) -> None:
        self.quantities = set(map(spelling, quantities))
        self.functions = set(map(spelling, functions))  # the user's own
        self.has_arrays = has_arrays  # so that x1 may be an entry of x

    def is_function(self, word: str) -> bool:
        name = spelling(word)
        if name in self.quantities:
            return False
        return name in self.functions or is_function(word) or logarithm_base(word) is not None

    def knows(self, word: str) -> bool:
        name = spelling(word)
        if name in self.quantities or name in CONSTANTS or self.is_function(word):
            return True
        return self.has_arrays and any(array in self.quantities for array, _ in as_an_entry(name))

    def split(self, word: Token) -> list[Token]:
        """The word as known names side by side, such as x1x2 or xsin2x. Empty if it is not."""
        text = word.text
        if self.knows(text):
            return [word]
        if len(text) > LONGEST_RUN or is_lacking(text):
            return []

        @cache
        def pieces(start: int, after_function: bool) -> tuple[str, ...] | None:
            if start == len(text):
                return ()
            for end in range(len(text), start, -1):
                piece, function = text[start:end], self.is_function(text[start:end])
                fits = self.knows(piece) or (after_function and piece.isdecimal())
                takes_number = function and piece.isalpha() and piece != "σ"  # sin2x, but σ1
                cuts_number = text[end : end + 1].isdigit() and not takes_number
                if fits and not cuts_number and (rest := pieces(end, function)) is not None:
                    return (piece, *rest)
            return None

        tokens, start = list[Token](), word.position
        for piece in pieces(0, False) or ():
            kind, end = "number" if piece.isdecimal() else "word", min(start + len(piece), word.end)
            tokens.append(Token(kind, piece, start, end, word.spaced and not tokens))
            start = end
        return [*tokens[:-1], tokens[-1]._replace(end=word.end)] if tokens else []

    def nearest(self, word: str) -> str | None:
        """The known name that an unknown word may be a slip for."""
        close = sorted(name for name in self.quantities if name.lower() == word.lower())
        close += get_close_matches(word, [*self.quantities, *FUNCTIONS, "pi"], 1)
        return close[0] if close else None


def as_an_entry(name: str) -> Iterator[tuple[str, tuple[int, ...]]]:
    """The arrays and the indices that a name could stand for.

    >>> list(as_an_entry("W12"))
    [('W', (12,)), ('W', (1, 2))]
    """
    for pattern in (
        r"(.+)\[([1-9]\d*)(?:,([1-9]\d*))?\]",
        r"(\D+)([1-9]\d*)(?:\[([1-9]\d*)\])?",
        r"(\D+)([1-9])([1-9])",
    ):
        if found := re.fullmatch(pattern, name):
            yield found[1], tuple(int(i) for i in found.groups()[1:] if i)


def is_lacking(word: str) -> bool:
    """Whether this is a function, or a LaTeX command, that a formula cannot hold."""
    return "\\" in word or _LACKING.fullmatch(word) is not None


def looks_like_a_function(name: str) -> bool:
    """Whether a name is, or ends in, that of a well-known function: silu, hardtanh."""
    return _WELL_KNOWN.fullmatch(name) is not None


def is_a_word(name: str) -> bool:
    """Whether a name is an everyday word, such as rate or bias2."""
    word = name.rstrip("0123456789")
    return word.lower() in _ENGLISH or _USUAL_NAME.fullmatch(word) is not None


def is_one_letter(name: str) -> bool:
    """Such as x, x1, x̂ or theta."""
    return re.fullmatch(r"[^\W\d_][\u0300-\u036f]*[0-9]*(?:\[.*\])?", spelling(name)) is not None


def single_letters(word: str) -> list[str]:
    """A word as a product.

    >>> single_letters("ax1theta"), single_letters("wx_i")
    (['a', 'x1', 'theta'], ['w', 'x_i'])
    """
    return re.findall(rf"(?:{_SPELLED}|{_LETTER})(?:_.+|\[.*\])?", word)


def new_names(word: str, variable: str = "") -> list[str]:
    """The names in a word that nothing has given a meaning.

    >>> new_names("wx"), new_names("rate"), new_names("xsin2y"), new_names("axy", variable="x")
    (['w', 'x'], ['rate'], ['x', 'y'], ['a', 'x', 'y'])
    """
    if len(word) > LONGEST_RUN or len(spelling(word).rstrip("0123456789")) == 1:
        return [word]
    if word.lower() not in _ENGLISH and _APPLIED.fullmatch(word):
        bare = re.sub(_GLUED, " ", word, flags=re.IGNORECASE)
        return re.findall(rf"theta|alpha|phi|{_LETTER}", bare)
    if re.fullmatch(r"(?:[^\W\d_]_[^\W_]){2,}", word):
        return re.findall("...", word)
    letters = re.findall(_LETTER, word)
    if "".join(letters) != word:
        return [word]
    numbered = sum(letter[-1].isdigit() for letter in letters) > 1
    # A product's letters come in the alphabet's order, or have no vowel, as a word's seldom do.
    unlike_a_word = letters == sorted(set(letters)) or not set("aeiou") & set(word.lower())
    holds_variable = variable in letters and unlike_a_word and not is_a_word(word)
    is_product = len(letters) <= 2 or numbered or holds_variable
    return letters if is_product else [word]
