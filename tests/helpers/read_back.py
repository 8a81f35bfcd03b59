"""Readers of what the printers write. They share no code with them.

`from_mathml` gives plain tuples, such as ("frac", top, bottom), in which a number is its printed
digits. The other readers give a formula's structure as one string: a fraction is {top|bottom}, and
a power, a subscript and a root are ^{…}, _{…} and √{…}.
"""

import re
from xml.etree.ElementTree import fromstring

SUBSCRIPTS = str.maketrans("0123456789j", "₀₁₂₃₄₅₆₇₈₉ⱼ")


def from_mathml(markup):
    return _element(fromstring(f"<mrow>{markup.replace('&emsp;', ' ')}</mrow>"))


def _element(element):
    tag, words = element.tag, (element.text or "").replace("\u00a0", " ")
    if (button := element.find("mtr/mtd/mtext/button")) is not None:
        height, width = re.findall(r"\d+", button.get("title"))
        numbers, columns = [cell.text for cell in button[0]], int(button.get("data-columns"))
        rows = [" ".join(numbers[i : i + columns]) for i in range(0, len(numbers), columns)]
        return "grid", height, width, ";".join(rows)
    parts = list(map(_element, element))
    match tag, parts:
        case "mi", _ if words == "∂" or element.get("mathvariant"):
            return "symbol", words
        case "mi", _:
            return "name", words, "", ""
        case "mn", _:
            return "number", words
        case "mo", _:
            is_sign = words == "−" and element.get("lspace") == "0em"
            return ("sign",) if is_sign else ("symbol", words)
        case "mtext", _:
            return "word", words
        case "mspace", _:
            return "symbol", " "
        case "msub", [("name", letter, *_), ("number", index)]:
            return "name", letter, index, ""
        case "msubsup", [(_, letter, *_), (_, index), exponent]:
            return "sup", ("name", letter, index, ""), exponent
        case "mrow", [("name", letter, index, _), ("number", rest)] if rest[0] in "[⁽":
            return "name", letter, index, rest
        case "mrow", [("number", digits), ("symbol", "×"), ("sup", _, (_, exponent))]:
            return "number", f"{digits}e{exponent}"
        case "mrow", [("symbol", "("), inner, ("symbol", ")")]:
            return "brackets", inner
        case "mtable", _:
            return "matrix", *parts
        case "mfrac" | "msup" | "msub" | "msqrt", _:
            return tag[1:], *parts
    return "row", *parts


def structure(math):
    """Of the tuples that `from_mathml` gives."""
    kind, *parts = math
    match kind:
        case "name":
            return parts[0] + (f"_{{{parts[1]}}}" if parts[1] else "") + parts[2]
        case "number" | "symbol" | "word":
            return parts[0].strip()
        case "matrix":
            return "[" + ";".join(",".join(map(structure, row[1:])) for row in parts) + "]"
        case "grid":
            return f"[{parts[2].replace(' ', ',')}]"
    inner = list(map(structure, parts))
    forms = {"frac": "{%s|%s}", "sup": "%s^{%s}", "sub": "%s_{%s}", "sqrt": "√{%s}"}
    forms |= {"brackets": "(%s)", "sign": "−", "row": "%s" * len(inner)}
    return forms[kind] % tuple(inner)


def as_typed(math):
    """The same tuples as a student would copy them down: ∂f/∂x₁."""
    kind, *parts = math
    if kind == "name":
        return parts[0] + parts[1].translate(SUBSCRIPTS) + parts[2]
    if kind in ("row", "frac"):
        return ("/" if kind == "frac" else "").join(map(as_typed, parts))
    return " = " if math == ("symbol", "=") else parts[0] if kind == "word" else structure(math)


_COMMANDS = {
    "top": "T",
    "partial": "∂",
    "cdot": "·",
    "sigma": "σ",
    "odot": "⊙",
    "ell": "ℓ",
    "Sigma": "Σ",
}


def from_latex(source):
    source = re.sub(r" \\times 10\^\{(-?\d+)\}", r"e\1", source).replace("-", "−")
    for old, new in ((r"\begin{bmatrix}", "["), (r"\end{bmatrix}", "]"), (r"\\", ";"), ("&", ",")):
        source = source.replace(old, new)
    tokens = iter(re.findall(r"\\[A-Za-z]+|\S", source))

    def read(token):
        match token:
            case "{":
                return "".join(map(read, iter(tokens.__next__, "}")))
            case r"\frac":
                return f"{{{read(next(tokens))}|{read(next(tokens))}}}"
            case "^" | "_" | r"\sqrt":
                return f"{token if len(token) == 1 else '√'}{{{read(next(tokens))}}}"
            case r"\left" | r"\right" | r"\operatorname" | r"\text":
                return ""
        return _COMMANDS.get(token[1:], token.lstrip("\\"))

    return "".join(map(read, tokens))


def from_drawing(parts):
    """From nothing but where the letters and lines are, as a reader of a slide has them."""
    letters = [
        (shape.x, shape.y, label.size, label.text.strip("\u00a0"))
        for shape in parts
        for label in getattr(shape, "labels", ())
        if label.text.strip("\u00a0")
    ]
    lines = [wire.points for wire in parts if len(getattr(wire, "points", ())) == 2]
    for wire in parts:
        if len(curve := getattr(wire, "points", ())) == 4:  # a tall bracket, which bulges outwards
            (x, top), (bulge, _), _, (_, bottom) = curve
            size = 18 * wire.thickness
            letters.append(((x + bulge) / 2, (top + bottom) / 2, size, "()"[bulge > x]))
    return _arranged(letters, lines)


def _arranged(letters, lines):
    """Take the widest construction first, and put it back as one letter."""
    uprights = sorted((a[0], a[1], b[1]) for a, b in lines if a[0] == b[0])
    spans = [(b[0] - a[0], a[0], b[0], a[1]) for a, b in lines if a[1] == b[1]]
    spans = [span for span in spans if span[0] > 4.01]  # a matrix's serifs are shorter
    if uprights:
        (left, top, bottom), (right, *_) = uprights[:2]
        spans.append((right - left, left, right, (top + bottom) / 2))
    if not spans:
        return _in_a_line(letters)
    _, left, right, y = max(spans)
    inside = [each for each in letters if left < each[0] < right]
    within = [(a, b) for a, b in lines if left < a[0] and b[0] <= right + 0.01]
    size = max(each[2] for each in inside)
    if uprights and left == uprights[0][0]:
        rows = sorted({round(each[1]) for each in inside})
        cells = [[x[3] for x in sorted(inside) if round(x[1]) == row] for row in rows]
        whole, size = f"[{';'.join(map(','.join, cells))}]", size / 0.72
    elif hook := next((a for a, b in lines if b == (left, y) and a[1] > y), None):
        whole, y = f"√{{{_arranged(inside, within)}}}", min(inside)[1]
        lines = [line for line in lines if hook not in line]
    else:
        top, bottom = (
            _arranged(
                [x for x in inside if s * (x[1] - y) > 0],
                [x for x in within if s * (x[0][1] - y) > 0],
            )
            for s in (-1, 1)
        )
        whole = f"{{{top}|{bottom}}}"
    letters = [each for each in letters if each not in inside] + [(left, y, size, whole)]
    return _arranged(letters, [(a, b) for a, b in lines if b[0] < left or a[0] > right])


def _in_a_line(letters):
    """A run of smaller letters is a power if it stands higher than what it follows."""
    letters, words = sorted(letters), ""
    while letters:
        _, y, size, text = letters.pop(0)
        words += text
        while letters and letters[0][2] < 0.9 * size:
            is_high = letters[0][1] < y
            script = []
            while letters and letters[0][2] < 0.9 * size and (letters[0][1] < y) == is_high:
                script.append(letters.pop(0))
            words += f"{'^' if is_high else '_'}{{{_in_a_line(script)}}}"
    return words
