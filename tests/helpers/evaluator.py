"""Reads printed mathematics as a student would, and works out both sides from the graph's numbers.

It reads the printed MathML, and shares no code with what writes the steps.
Nested rows do not group, so a missing bracket
changes the meaning; vectors are columns, and every product and equality must fit in shape.
"""

import re
from contextlib import suppress
from functools import cache
from itertools import count, product
from types import SimpleNamespace

import numpy as np
from read_back import as_typed as text
from read_back import from_mathml

from autograd import Value, topological_order
from autograd.explain.formulas import Formulas
from autograd.explain.views import View
from autograd.formula.in_letters import class_targets, examples, symbols_of
from autograd.support.notation import pretty
from autograd.typeset import tree
from autograd.typeset.mathml import mathml

FUNCTIONS = {
    "exp": np.exp, "log": np.log, "ln": np.log, "log10": np.log10, "sin": np.sin, "cos": np.cos,
    "tan": np.tan, "sinh": np.sinh, "cosh": np.cosh, "tanh": np.tanh, "atan": np.arctan,
    "asin": np.arcsin, "acos": np.arccos, "sec": lambda x: 1 / np.cos(x),
    "csc": lambda x: 1 / np.sin(x), "cot": lambda x: 1 / np.tan(x),
    "abs": np.abs, "sign": np.sign, "max": np.maximum, "min": np.minimum,
    "σ": lambda x: 1 / (1 + np.exp(-x)),
    "softplus": lambda x: np.logaddexp(0, x),
    "relu": lambda x: np.maximum(x, 0),
    "leaky_relu": lambda x, leak: np.where(x > 0, x, leak * x),
    "step": lambda x: 1.0 * (x > 0),
    "equal": lambda a, b: 1.0 * (a == b),
    "softmax": lambda u: np.exp(u - u.max()) / np.exp(u - u.max()).sum(),
    "diag": lambda p: np.diag(p[:, 0]),
    "sum": lambda x: np.array([[x.sum()]]),
    "mean": lambda x: np.array([[x.mean()]]),
}  # fmt: skip


class Untrue(AssertionError):
    pass


class Unknown(Untrue):
    """A name that the graph does not have."""


def require(condition, complaint):
    if not condition:
        raise Untrue(complaint)


def printed(math):
    found = from_mathml(mathml(math))[1]
    return ("table", *found[1:]) if isinstance(math, tree.Table) else found


def is_in_numbers(math):
    if math[0] in ("name", "grid") or math == ("symbol", "∂"):
        return False
    return all(is_in_numbers(part) for part in math[1:] if isinstance(part, tuple))


def tokens(math):
    if math[0] == "row" and math[2:] == (("number", "′"),):  # g′
        return [(*math[1][:3], math[1][3] + "′")]
    if math[0] == "row":
        return [token for part in math[1:] for token in tokens(part)]
    return [] if math[0] == "symbol" and math[1].isspace() else [math]


def is_function(token):
    return token[0] == "word" and token[1] not in ("e", "π")


def split(items, symbol):
    parts = [[]]
    for item in items:
        if item == ("symbol", symbol):
            parts.append([])
        else:
            parts[-1].append(item)
    return parts


def times(a, b):
    if a.size == 1 or b.size == 1:
        return a * b
    require(a.shape[1] == b.shape[0], f"a {a.shape} matrix cannot multiply a {b.shape} one")
    return a @ b


def entry_by_entry(operation, a, b):
    require(a.shape == b.shape or 1 in (a.size, b.size), "two shapes do not match")
    return operation(a, b)


def close(a, b, slack=0.0):
    if a.shape == b.shape and a.size == 1 and abs(a.item() - b.item()) < 1e-9:
        return True
    size = max(np.abs(a).max(), np.abs(b).max()) if a.shape == b.shape else np.nan
    return a.shape == b.shape and bool((np.abs(a - b) <= slack + 1e-9 + 1e-7 * size).all())


class Graph:
    """The quantities by their printed names, and their derivatives, summed over paths."""

    functions = FUNCTIONS

    def __init__(self, view):
        self.view, self.named = view, {}
        for node, label in view.names.items():
            self.add(label, np.array([[node]]))
        layers = view if view.kind == "layers" else View(view.roots, "layers")
        for box in layers.boxes:
            if box.shape:
                self.add(box.name, np.array(box.members).reshape(box.shape[0], -1))
                indices = [re.findall(r"\[([\d,]+)\]$", layers.names[m]) for m in box.members]
                places = [[int(i) for i in "".join(found).split(",") if i] for found in indices]
                stacked = len({layers.names[m].partition("[")[0] for m in box.members}) > 1
                require(stacked or places == sorted(places), f"{box.name} is out of order")
        for family in view.families:  # in a batch, one row of a box
            members = [family.members[i] for i in sorted(family.members)]
            self.named.setdefault(pretty(family.name), np.array([members]).T)
        self.slopes = cache(self.slopes)

    def add(self, label, nodes):
        printed = pretty(label)
        require(printed not in self.named, f"two quantities are called {printed}")
        self.named[printed] = nodes

    def slopes(self, top, direct):
        """∂top/∂node for each node; if `direct`, only by paths that pass nothing with a name."""
        found = {top: 1.0}
        for node in reversed(self.view.order):
            if node in found and (node is top or not direct or node not in self.view.names):
                for parent, local in zip(node.parents, node.local_grads, strict=True):
                    found[parent] = found.get(parent, 0.0) + found[node] * local
        return found

    def derivative(self, tops, bottoms, mark=""):
        """Of one number, in the shape of what it is taken along; else a row for each output."""
        if edge := mark.removeprefix("local"):
            top, bottom = tops.item(), bottoms.item()
            twins = [d for p, d in zip(top.parents, top.local_grads, strict=True) if p is bottom]
            return np.array([[twins[int(edge) - 1]]])
        rows = [[self.slopes(t, bool(mark)).get(b, 0.0) for b in bottoms.flat] for t in tops.flat]
        if tops.size == 1:
            return np.array(rows).reshape(bottoms.shape)
        require(tops.shape[1] == bottoms.shape[1] == 1, "a matrix has no Jacobian matrix")
        return np.array(rows)

    def jacobian(self, link):
        """A row for each member of the link's target."""
        twins = [other for other in link.target.incoming if other.source is link.source]
        mark = f"local{twins.index(link) + 1}" if len(twins) > 1 else "local"
        tops, bottoms = (np.array([box.members]).T for box in (link.target, link.source))
        return self.derivative(tops, bottoms, mark).reshape(len(tops), len(bottoms))

    def gradient(self, box):
        return np.array([self.slopes(self.view.root, False).get(m, 0.0) for m in box.members])

    def after(self, changes):
        """Every node's number, once some of the given numbers have changed."""
        data = {}
        for node in self.view.order:
            numbers = [data[x] if isinstance(x, Value) else x for x in node.operands]
            data[node] = node.op.value(*numbers) if node.op else changes.get(node, node.data)
        return data


class GraphInLetters(Graph):
    """A graph with no numbers, at an example of unequal sizes. Its unknown functions are waves."""

    def __init__(self, view, one_hot=False):
        targets = class_targets(view.root) if one_hot else ()
        entries = next(examples(view.root, keep_sizes=True, one_hot=targets)).entries
        self.named, root = {}, entries[view.root][0][0]
        for node, label in view.names.items():
            self.add(label, array := np.array(entries[node]))
            for i, entry in enumerate(array.flat, 1):
                self.named.setdefault(pretty(f"{label}[{i}]"), np.array([[entry]]))
        names = {x for array in self.named.values() for x in array.flat}
        self.view = SimpleNamespace(
            root=root, order=topological_order(root), names=names, digits=15
        )
        self.functions = FUNCTIONS | {
            pretty(name): np.vectorize(f.value) for name, f in symbols_of(view.root).items()
        }
        self.slopes = cache(self.slopes)


class Reader:
    """Evaluates the lines of one step, which may define letters of their own."""

    def __init__(self, graph, so_far=None, new=None):
        self.graph, self.so_far, self.new = graph, so_far, new
        self.defined, self.standing_for, self.rule = {}, {}, None
        self.numbers_read, self.nudged, self.j = 0, 0, None
        self.ones, self.ones_read = (), count()

    def number(self, printed):
        if printed == "π":
            return np.pi
        x = float(printed.replace("−", "-"))
        self.numbers_read += 1
        if x and self.numbers_read == abs(self.nudged):
            x += (
                np.sign(self.nudged)
                * 0.5
                * 10 ** (np.floor(np.log10(abs(x))) + 1 - self.graph.view.digits)
            )
        return x

    def nodes(self, token):
        if token[0] == "brackets":
            (token,) = tokens(token[1])
        printed = text(token)
        if printed not in self.standing_for and printed not in self.graph.named:
            raise Unknown(printed)
        return self.standing_for.get(printed, self.graph.named.get(printed))

    def quantity(self, token):
        _, letter, subscript, rest = token
        if self.j is not None and (subscript.endswith("j") or letter.endswith("[j]")):
            whole = ("name", letter.removesuffix("[j]"), subscript[:-1].rstrip(","), rest)
            self.over = self.quantity(whole)
            return self.over[self.j : self.j + 1]
        if text(token) == "𝟏":
            return np.ones((self.ones[next(self.ones_read) % len(self.ones)], 1))
        if text(token) in self.defined:
            return self.defined[text(token)]
        if text(token) in ("e", "π") and text(token) not in self.graph.named:
            return np.array([[np.e if letter == "e" else np.pi]])
        return np.array([[node.data for node in row] for row in self.nodes(token)])

    def derivative(self, frac, mark=""):
        (_, top), (_, bottom) = tokens(frac[1]), tokens(frac[2])
        return self.graph.derivative(self.nodes(top), self.nodes(bottom), mark)

    def atom(self, token):
        kind, *parts = token
        if kind == "frac" and tokens(parts[0])[0] == ("symbol", "∂"):
            return self.derivative(token)
        match kind:
            case "number":
                return np.array([[self.number(parts[0])]])
            case "name":
                return self.quantity(token)
            case "brackets" | "group":
                return self.read(parts[0])
            case "sub":
                return self.derivative(parts[0][1], parts[1][1])
            case "frac":
                return entry_by_entry(np.divide, *map(self.read, parts))
            case "sup":
                *before, base = tokens(parts[0])
                is_closed = not before or before[0][0] == "word" or base == ("symbol", "‖")
                require(is_closed, "a power's base needs brackets")
                require(not self.is_compound(base), "a power's base needs brackets")
                if parts[1] == ("word", "T"):
                    return self.read(parts[0]).T
                return entry_by_entry(np.power, *map(self.read, parts))
            case "sqrt":
                return np.sqrt(self.read(parts[0]))
            case "matrix":
                return np.array([[self.read(cell).item() for cell in r[1:]] for r in parts])
            case "grid":
                rows = [[self.number(x) for x in r.split()] for r in parts[2].split(";")]
                return np.array(rows).reshape(int(parts[0]), int(parts[1]))
            case "symbol" | "word" if parts[0] in ("e", "π"):
                return np.array([[np.e if parts[0] == "e" else np.pi]])
        raise Untrue(f"{token} cannot be read")

    def is_unknown_function(self, token):
        letter = text(token).rstrip("′") if token[0] == "name" else ""
        return letter in self.graph.functions and letter not in self.graph.named

    def is_compound(self, token):
        return token[0] == "name" and re.search(r"[-+*/^·−]|^[0-9]", token[1])

    def call(self, function, brackets):
        arguments = [self.sum(part) for part in split(tokens(brackets[1]), ",")]
        if not function.endswith("′"):
            return self.graph.functions[function](*arguments)
        f, (x,) = self.graph.functions[function[:-1]], arguments
        if function == "relu′":
            return 1.0 * (x > 0)
        return (8 * (f(x + 1e-4) - f(x - 1e-4)) - f(x + 2e-4) + f(x - 2e-4)) / 12e-4

    def product(self, items):
        require(items, "a sign has nothing beside it")
        if items[0] == ("sign",):
            return -self.product(items[1:])
        if items[0][:2] == ("sub", ("symbol", "Σ")):
            self.j = 0
            total = self.product(items[1:])
            for j in range(1, len(self.over)):
                self.j = j
                total = total + self.product(items[1:])
            self.j = None
            return total
        result, sign, items = np.ones((1, 1)), "·", list(items)
        while items:
            token = items.pop(0)
            if token in (("symbol", "·"), ("symbol", "⊙")):
                sign = token[1]
                continue
            if token == ("symbol", "‖"):
                end = items.index(token)
                x, items = np.array([[np.linalg.norm(self.sum(items[:end]))]]), items[end + 1 :]
            elif self.is_unknown_function(token) and items and items[0][0] == "brackets":
                x = self.call(text(token), items.pop(0))
            elif token[0] == "sup" and is_function(token[1]):  # sin²(x)
                x = self.call(token[1][1], items.pop(0)) ** self.read(token[2])
            else:
                x = self.call(token[1], items.pop(0)) if is_function(token) else self.atom(token)
            require(sign == "·" or x.shape == result.shape, "⊙ needs two of the same shape")
            result, sign = times(result, x) if sign == "·" else result * x, "·"
        return result

    def sum(self, items):
        require(len(items) == 1 or not any(map(self.is_compound, items)), "a name needs brackets")
        if len(items) == 1 and items[0][0] in ("number", "name", "frac"):
            return self.atom(items[0])
        total = np.zeros((1, 1))
        for added in split(items, "+"):
            first, *others = map(self.product, split(added, "−"))
            total = entry_by_entry(np.add, total, first)
            for other in others:
                total = entry_by_entry(np.subtract, total, other)
        return total

    def read(self, math):
        return self.sum(tokens(math))

    def rounding(self, items):
        """How far the digits that were not printed could move this side."""
        self.numbers_read = 0
        middle, slack = self.sum(items), 0.0
        for i in range(1, self.numbers_read + 1):
            moves = []
            for nudged in (i, -i):  # up and down, since max(a, a) moves only one way
                self.numbers_read, self.nudged = 0, nudged
                moves.append(np.nan_to_num(np.abs(self.sum(items) - middle)))
            slack = slack + np.maximum(*moves)
        self.nudged = 0
        return 1.2 * slack

    def expect(self, items, right, written=None):
        """`written` is the side that gave the right value, if that too is rounded."""
        found, sides = self.sum(items), filter(None, (items, written))
        if not (close(found, right) or close(found, right, sum(map(self.rounding, sides)))):
            raise Untrue(f"{text(('row', *items))} is {found.tolist()}, not {right.tolist()}")

    def on_a_calculator(self, working, result):
        """The printed numbers must give the printed result, to 1%."""
        if is_in_numbers(("row", *working, *result)):
            found, right = self.sum(working), self.sum(result)
            is_near = (np.abs(found - right) <= 0.01 * np.abs(right)).all()
            require(is_near, f"a calculator gives {found.tolist()}, not {right.tolist()}")

    def equation(self, items):
        if ("symbol", "←") in items:
            self.rule = split(items, "←")[1]
            return
        items, *later = split(items, "→")
        if later:
            self.expect(later[0], np.array([[self.graph.after(self.new)[self.graph.view.root]]]))
        first, *others = split(items, "=")
        if len(first) == 1 and first[0][0] == "name" and text(first[0]) not in self.graph.named:
            self.defined[text(first[0])] = self.sum(others[0])
        unfinished = [side[:-2] for side in others if side[-2:] == [("symbol", s) for s in "+…"]]
        whole = self.sum(first)
        for side in others:
            if side[-1] != ("symbol", "…"):
                self.expect(side, whole, first)
        *working, result = [
            side[:-2] if side[-1] == ("symbol", "…") else side for side in (first, *others)
        ]
        for side in working:
            self.on_a_calculator(side, result)
        for side in unfinished:
            known = self.sum(unfinished[0]) if self.so_far is None else self.so_far
            self.expect(side, known.reshape(whole.shape), unfinished[0])

    def table(self, header, *rows):
        letter, *columns = (cell[1] for cell in header[1:])
        for label, *cells in ([cell[1] for cell in row[1:]] for row in rows):
            nodes = self.standing_for[text(letter)] = self.nodes(label)
            for column, cell in zip(columns, cells, strict=True):
                if column[0] != "word":
                    self.equation([*tokens(column), ("symbol", "="), *tokens(cell)])
                elif column[1] == "value":
                    self.expect(tokens(cell), np.array([[nodes.item().data]]))
                elif column[1] == "new value":
                    new = np.array([[self.new[nodes.item()]]])
                    for side in filter(None, (tokens(cell), self.rule)):
                        self.expect(side, new)
                else:
                    require(not self.rule, f"the rule of this update has no {column[1]}")

    def with_any_class(self, check):
        """Run a check. If it meets a y that the graph lacks, some one-hot target must do."""
        try:
            return check()
        except Unknown as unknown:
            letter = unknown.args[0]
            require(letter[0] in "yt", f"nothing is called {letter}")
        sizes = {len(nodes) for nodes in self.graph.named.values()}
        for y in [np.zeros((1, 1)), *(e[:, None] for n in sizes for e in np.eye(n))]:
            self.defined[letter] = y
            try:
                return check()
            except Untrue:
                continue
        raise Untrue(f"no one-hot {letter} makes it true")

    def with_any_ones(self, math, check):
        """Run a check. Each 𝟏 in the mathematics may be of any length that fits."""
        sizes = {n for nodes in self.graph.named.values() for n in nodes.shape} - {1}
        *others, last = product(sizes, repeat=repr(math).count("𝟏"))
        for self.ones in others:
            self.ones_read = count()
            with suppress(Untrue):
                return check()
        self.ones, self.ones_read = last, count()
        return check()

    def line(self, math):
        return self.with_any_ones(math, lambda: self.line_as_it_is(math))

    def line_as_it_is(self, math):
        line = printed(math)
        try:
            with np.errstate(all="ignore"):
                if line[0] == "table":
                    return self.table(*line[1:])
                for items in split(tokens(line), ","):
                    self.with_any_class(lambda items=items: self.equation(items))
        except Untrue as complaint:
            raise Untrue(
                f"{text(line) if line[0] != 'table' else 'a table'}\n{complaint}"
            ) from None


def check_lines(view, lines):
    """Raise Untrue unless every line holds. The view's digits say how far numbers are rounded."""
    reader = Reader(Graph(view))
    for line in lines:
        reader.line(line)


def check_label(graph, link, label):
    """Multiplying by the label, in some order, must do what the link's Jacobian does."""
    reader, jacobian, label = Reader(graph), graph.jacobian(link), printed(label)
    if link.is_scalar:
        return reader.expect(tokens(label), jacobian)
    shapes = [(box.shape or (1,))[0] for box in (link.target, link.source)]
    delta = np.random.default_rng(0).uniform(1, 2, len(jacobian)).reshape(shapes[0], -1)
    right = (jacobian.T @ delta.ravel()).reshape(shapes[1], -1)

    def check():
        f, slack = reader.read(label), np.max(reader.rounding(tokens(label))) * delta.sum()
        ways = [f * delta] if f.shape == delta.shape or f.size == 1 else []
        pairs = ((f, delta), (delta, f), (delta.T, f), (f, delta.T))
        ways += [a @ b for a, b in pairs if a.shape[1] == b.shape[0]]
        ways += [f * delta] if delta.size == 1 else []
        require(any(close(way, right, slack) for way in ways), f"the label {text(label)} is wrong")

    return reader.with_any_ones(label, lambda: reader.with_any_class(check))


def check_picture(view, graph=None):
    """Every edge's label, and every box's formula."""
    graph, formulas = graph or Graph(view), Formulas(view)
    for link in view.links:
        if label := formulas.label(link):
            with np.errstate(all="ignore"):
                check_label(graph, link, label)
    for box in view.boxes:
        if formula := formulas.of_box(box):
            Reader(graph).line(tree.row(tree.name(box.name), "=", formula))


def check_script(script):
    """Every line of every step, the numbers that each puts in the picture, and the picture."""
    view, graph = script.view, Graph(script.view)
    arrived, weights = {}, {}
    for step in script:
        so_far = None
        if step.link:
            passed = graph.gradient(step.link.target) @ graph.jacobian(step.link)
            so_far = arrived[step.box] = arrived.get(step.box, 0) + passed
        weights = step.data if step.kind == "update" else weights
        reader = Reader(graph, so_far, weights)
        for line in step.lines:
            reader.line(line)
        for box, sums in step.sums.items():
            right = graph.gradient(box) if step.is_final else so_far
            if script.forward is not None:
                right = np.array([graph.slopes(box.members[0], False).get(script.forward, 0.0)])
            require(close(np.array(sums), right), f"{step.title} leaves {sums} in {box.name}")
        new = graph.after(weights) if step.data else {}
        require(all(np.isclose(x, new[node]) for node, x in step.data.items()), "a new number")
    check_picture(view, graph)


def check_steps_in_letters(script):
    """Every line, with δs kept from step to step."""
    reader = Reader(GraphInLetters(script.view))
    lines = [line for step in script if step.kind != "given" for line in step.lines]
    for line in lines:
        reader.line(line)
    return len(lines)
