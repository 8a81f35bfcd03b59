"""Random formulas as trees, their values by mpmath, and the many ways in which people write them.

A spelling either is clear or drops brackets as a hurried writer does, meaning the same tree.
Nothing here uses the library.
"""

from functools import reduce

import mpmath as mp

POINT = {"x": 0.7, "y": 1.3, "a": 1.9, "w11": 0.45, "θ": 2.2}
MORE_LETTERS = {"k": 0.8, "t": 1.1, "b": 0.6, "h": 1.6}
NAMES = {
    "x": ["x", "x", "ｘ", "𝑥"],
    "y": ["y"],
    "a": ["a"],
    "w11": ["w11", "w_11", "w₁₁", "w_{11}"],
    "θ": ["θ", "\\theta "],
    "pi": ["π", "\\pi "],
}
FUNCTIONS = {
    "sin": (mp.sin, ["sin", "\\sin ", "Sin"]),
    "cos": (mp.cos, ["cos", "\\cos "]),
    "tan": (mp.tan, ["tan", "\\tan "]),
    "ln": (mp.log, ["ln", "log", "\\ln ", "\\log "]),
    "log10": (mp.log10, ["log10 ", "\\log_{10} ", "log₁₀ "]),
    "tanh": (mp.tanh, ["tanh", "\\tanh ", "\\operatorname{tanh}"]),
    "sinh": (mp.sinh, ["sinh", "\\sinh "]),
    "cosh": (mp.cosh, ["cosh"]),
    "atan": (mp.atan, ["atan", "arctan", "\\arctan "]),
    "sec": (mp.sec, ["sec", "\\sec "]),
    "csc": (mp.csc, ["csc", "cosec", "\\csc "]),
    "cot": (mp.cot, ["cot", "\\cot "]),
    "asin": (mp.asin, ["arcsin", "\\arcsin "]),
    "acos": (mp.acos, ["arccos", "\\arccos "]),
    "sigmoid": (lambda u: 1 / (1 + mp.exp(-u)), ["σ", "\\sigma ", "sigmoid"]),
}
OTHERS = {
    "+": lambda u, v: u + v,
    "-": lambda u, v: u - v,
    "*": lambda u, v: u * v,
    "/": lambda u, v: u / v,
    "^": lambda u, v: u**v,
    "neg": lambda u: -u,
    "abs": abs,
    "sqrt": mp.sqrt,
    "exp": mp.exp,
}
SUM, SIGNED, PRODUCT, OPEN, POWER, ATOM = range(6)  # OPEN ends in a bare argument, as sin x does
RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def tree(rng, depth):
    if depth == 0 or rng.random() < 0.15:
        return rng.choice([*POINT, "x", "x", "y", "pi", "2", "3", "10", "0.5"])
    kind = rng.choice([*"++--****//^^", "neg", "abs", "sqrt", "exp", "call", "call", "call"])
    if kind == "^":
        power = rng.choice(["2", "3", tree(rng, depth - 1)])
        return kind, tree(rng, depth - 1), power
    if kind in "+-*/":
        return kind, tree(rng, depth - 1), tree(rng, depth - 1)
    return rng.choice([*FUNCTIONS]) if kind == "call" else kind, tree(rng, depth - 1)


def term(rng):
    """A product as a textbook runs it together, such as 2axe^y, in a small sum."""
    factors = rng.sample([*"xyaxyktbh", "θ", "w11", "pi"], rng.choice([2, 3, 3, 4]))
    last = rng.choice(
        [("exp", tree(rng, 1)), ("^", "y", "2"), (rng.choice([*FUNCTIONS]), "x"), "a"]
    )
    product = reduce(lambda u, v: ("*", u, v), [*factors, last])
    return rng.choice([product, ("+", product, tree(rng, 1)), ("-", tree(rng, 1), product)])


def letters(node):
    if isinstance(node, str):
        return {node} & {*POINT, *MORE_LETTERS}
    return set().union(*map(letters, node[1:]))


def is_letters(node):
    """Whether this is one letter, or a product of letters."""
    if isinstance(node, str):
        return node[0].isalpha()
    return node[0] == "*" and all(map(is_letters, node[1:]))


def value(node, point=POINT):
    """Raises ArithmeticError where a part is not real, or too large or small to trust."""
    if isinstance(node, str):
        return +mp.pi if node == "pi" else mp.mpf(point.get(node, node))
    function = FUNCTIONS[node[0]][0] if node[0] in FUNCTIONS else OTHERS[node[0]]
    result = function(*(value(part, point) for part in node[1:]))
    if not isinstance(result, mp.mpf) or not 1e-4 < abs(result) < 1e4:
        raise ArithmeticError
    return result


def plain(node):
    """With every bracket."""
    if isinstance(node, str):
        return node
    if len(node) == 3:
        return f"({plain(node[1])}){node[0]}({plain(node[2])})"
    return f"{'-' if node[0] == 'neg' else node[0]}({plain(node[1])})"


class Writer:
    """`hurried` says whether the text so far leans on the reader's goodwill."""

    def __init__(self, rng, runs_together=False):
        self.rng, self.hurried, self.runs_together = rng, False, runs_together

    def pick(self, *choices):
        return self.rng.choice(choices)

    def brackets(self, text):
        return self.pick("(%s)", "(%s)", "( %s )", "（%s）", "\\left(%s\\right)") % text

    def at_least(self, level, node):
        text, binding = self.write(node)
        return text if binding >= level else self.brackets(text)

    def bare(self, node):
        """An exponent, argument or divisor with no brackets: 2x in e^2x, sin 2x or 1/2x."""
        if self.rng.random() < 0.5 or node == "pi":  # nobody means sin(π)·x by sin π x
            return None
        if isinstance(node, str):
            text = self.write(node)[0].strip()
        elif node[0] == "*" and isinstance(node[1], str) and node[2] in ("x", "y"):
            text = self.write(node[1])[0] + self.pick("", "", "", "(") + node[2]
            text += ")" if "(" in text else ""
            if node[1] in ("θ", "pi"):
                return None
        else:
            return None
        self.hurried = True
        return text + " " if "\\" in text else text

    def write(self, node):
        """The text, and how tightly it holds together."""
        if isinstance(node, str):
            return self.pick(*NAMES.get(node, [node])), ATOM
        kind, first, last = node[0], node[1], node[-1]
        if kind in ("+", "-"):
            sign = self.pick(*{"+": "++＋", "-": "--−‐–－"}[kind])
            sign = self.pick("%s", " %s ", " %s ", "\n%s ", " %s\n") % sign
            return self.write(first)[0] + sign + self.at_least(PRODUCT, last), SUM
        if kind == "neg":
            return self.pick("-", "−") + self.at_least(PRODUCT, first), SIGNED
        if kind in FUNCTIONS:
            word = self.pick(*FUNCTIONS[kind][1])
            if kind != "sigmoid" and (argument := self.bare(first)):
                return word + (" " if word == "log" else self.pick(" ", " ", "")) + argument, OPEN
            return word + self.brackets(self.write(first)[0]), ATOM
        if kind == "exp":
            return self.power("e", first)
        if kind == "^":
            return self.power(self.at_least(ATOM, first), last)
        return {"*": self.product, "/": self.quotient, "abs": self.bars, "sqrt": self.root}[kind](
            *node[1:]
        )

    def product(self, first, last):
        (left, binding), right = self.write(first), self.at_least(OPEN, last)
        left = left if binding >= PRODUCT else self.brackets(left)
        if self.runs_together and is_letters(first) and right[0].isalpha():
            self.hurried = True
            is_arc = left.endswith("a") and right.startswith(("sin", "cos", "tan"))
            return left + (" " if is_arc else "") + right, PRODUCT
        sign = self.pick("", "", " ", " ", "*", " * ", "·", " × ", " \\cdot ", "\\,")
        if right[0].isdigit() and sign in ("", " ", "\\,"):
            sign = " * "
        if sign in ("", " ", "\\,"):
            self.hurried = True
            if not sign and left[-1] not in ")）" and not left.isdigit() and right[0] not in "(（":
                sign = " " if any(c.isalpha() for c in left[:-1]) or left[:-1] else ""
            if left.endswith("a") and right.startswith("tan"):  # atan is a word of its own
                sign = " "
        return left + sign + right, PRODUCT

    def quotient(self, top, bottom):
        if self.rng.random() < 0.3:
            self.hurried |= top in ("2", "3", "10")
            return f"\\frac{{{self.write(top)[0]}}}{{{self.write(bottom)[0]}}}", POWER
        divisor = self.bare(bottom) or self.at_least(OPEN, bottom)
        return self.at_least(PRODUCT, top) + self.pick("/", " / ", " ÷ ") + divisor, PRODUCT

    def power(self, base, exponent):
        if exponent in ("2", "3") and self.rng.random() < 0.4:
            return base + exponent.translate(RAISED), POWER
        if text := self.bare(exponent):
            return base + self.pick("^", "**") + text, POWER
        text = self.write(exponent)[0]
        return base + self.pick("^(%s)", "^{%s}", "**(%s)") % text, POWER

    def bars(self, node):
        style = self.pick("|%s|", "|%s|", "abs(%s)", "\\left|%s\\right|", "\\lvert %s\\rvert ")
        self.hurried |= style == "|%s|"
        return style % self.write(node)[0], ATOM

    def root(self, node):
        if text := self.bare(node):
            return "√" + text, OPEN
        return self.pick("√(%s)", "sqrt(%s)", "\\sqrt{%s}") % self.write(node)[0], POWER
