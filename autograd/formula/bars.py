"""Which bars open an absolute value and which close one. They look alike, unlike brackets."""

from collections.abc import Iterator
from itertools import pairwise

from autograd.formula.tokens import CLOSERS, OPERAND_STARTS, FormulaError, Token, two_ways
from autograd.formula.vocabulary import is_function
from autograd.support.language import tr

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
    return token.kind == "number" or token.kind in CLOSERS.values()


def _with_abs(text: str, bars: list[Token], pairing: Pairing) -> str:
    between = [text[a.end : b.position] for a, b in pairwise(bars)]
    signs = [bracket.replace("(", " abs(") for bracket in pairing]
    return "".join(sign + part for sign, part in zip(signs, [*between, ""], strict=True)).strip()
