"""Two right engines in different styles, and bugs to plant in them by changing one line."""

import io
import json
import zipfile

from places import FIXTURES

SOURCES = {
    style: (FIXTURES / f"engines/with_{style}.py").read_text("utf-8")
    for style in ("closures", "edges")
}

SUMMED, SEED = "gradient overwritten instead of summed", "result's gradient not seeded"
UPSTREAM, RULE, ORDER = "upstream gradient left out", "wrong rule", "wrong order"
TWICE, SILENT, LOST = "node visited twice", "no gradient passed back", "parent not recorded"
MISSING, REVERSED = "reflected operator missing", "reflected operator reversed"
NUMBER, START = "plain number not accepted", "gradient does not start at 0"

# The method, the bug, the right text and the wrong text.
BUGS = {
    "closures": [
        ("__add__", SUMMED, "self.grad += total", "self.grad = total"),
        ("__add__", SUMMED, "other.grad += total", "other.grad = total"),
        ("__mul__", SUMMED, "factor.grad +=", "factor.grad ="),
        ("__pow__", SUMMED, "self.grad += n", "self.grad = n"),
        ("tanh", SUMMED, "self.grad += (1", "self.grad = (1"),
        ("relu", SUMMED, "self.grad += (self", "self.grad = (self"),
        ("__add__", UPSTREAM, "other.grad += total.grad", "other.grad += 1"),
        ("__mul__", UPSTREAM, "factor.data * product.grad", "factor.data"),
        ("exp", UPSTREAM, "grown.data * grown.grad", "grown.data"),
        ("relu", UPSTREAM, "0) * out.grad", "0)"),
        ("__add__", RULE, "other.grad += total", "other.grad -= total"),
        ("__mul__", RULE, "+= factor.data *", "+= self.data *"),
        ("__pow__", RULE, "(n - 1)", "n"),
        ("exp", RULE, "grown.data *", "self.data *"),
        ("tanh", RULE, "1 - out.data**2", "1 - self.data**2"),
        ("tanh", RULE, "(1 - out.data**2) * out.grad", "1 - out.data**2 * out.grad"),
        ("relu", RULE, "(self.data > 0)", "(out.data >= 0)"),
        ("relu", RULE, "(self.data > 0) * out.grad", "(self.data > 0) * max(out.grad, 0)"),
        ("tanh", "raises an error", "math.tanh(self.data)", "math.tanh(self)"),
        ("__sub__", RULE, "self + -other", "self + -getattr(other, 'data', other)"),
        ("__mul__", SILENT, "product.pass_back = pass_back", "pass"),
        ("__neg__", SILENT, "self * -1", "Value(-self.data)"),
        ("__mul__", LOST, "(self, factor))", "(self,))"),
        ("exp", LOST, "math.exp(self.data), (self,)", "math.exp(self.data)"),
        ("__add__", NUMBER, "other = other if isinstance(other, Value) else Value(other)", "pass"),
        ("__sub__", "wrong value", "self + -other", "-self + other"),
        ("__init__", START, "self.grad = 0.0", "self.grad = 1.0"),
        ("backward", SEED, "self.grad = 1.0", "pass"),
        ("backward", SEED, "self.grad = 1.0", "self.grad = self.data"),
        ("backward", SILENT, "node.pass_back()", "node.pass_back"),
        ("backward", ORDER, "reversed(order)", "order"),
        ("backward", ORDER, "reversed(order)", "seen"),
        ("backward", ORDER, "reversed(order)", "sorted(order, key=lambda n: -len(n.parents))"),
        ("backward", "node never reached", "visit(parent)", "pass"),
        ("backward", TWICE, "seen.add(node)", "pass"),
        ("backward", TWICE, "order.append(node)", "    order.append(node)"),
        ("backward", "node never reached", "in node.parents", "in []"),
        ("__init__", START, "self.grad = 0.0", "self.grad = None"),
        ("__init__", "wrong value", "self.data = data", "self.data = int(data)"),
        ("backward", TWICE, "reversed(order)", "reversed(order * 2)"),
        ("backward", "equal numbers taken for one node", "node not in seen",
         "node.data not in [n.data for n in seen]"),
        ("__radd__", MISSING, "def __radd__", "def radd"),
        ("__rmul__", MISSING, "def __rmul__", "def rmul"),
        ("__rtruediv__", MISSING, "def __rtruediv__", "def __rdiv__"),
        ("__rsub__", REVERSED, "other + -self", "self - other"),
        ("__rtruediv__", REVERSED, "other * self**-1", "self / other"),
    ],
    "edges": [
        ("backward", SUMMED, "parent.grad +=", "parent.grad ="),
        ("backward", UPSTREAM, "local * node.grad", "local"),
        ("backward", UPSTREAM, "local * node.grad", "local * self.grad"),
        ("backward", RULE, "local * node.grad", "local + node.grad"),
        ("backward", RULE, "local * node.grad", "node.grad"),
        ("backward", RULE, "parent.grad +=", "parent.grad -="),
        ("backward", SILENT, "local * node.grad", "local * parent.grad"),
        ("backward", SEED, "self.grad = 1", "self.grad = 0"),
        ("backward", TWICE, "if users[parent] == 0", "if True"),
        ("backward", TWICE, "ready = [self]", "ready = [self, self]"),
        ("backward", ORDER, "users.get(parent, 0) + 1", "1"),
        ("backward", "node never reached", "ready.append(parent)", "pass"),
        ("backward", "a path not counted", "in node.edges", "in dict(node.edges).items()"),
        ("backward", "raises an error", "parent, local in node", "local, parent in node"),
        ("__init__", START, "self.grad = 0", "self.grad = 1"),
        ("__add__", RULE, "(a, 1), (b, 1)", "(a, a.data), (b, b.data)"),
        ("__sub__", RULE, "(b, -1)", "(b, 1)"),
        ("__mul__", RULE, "(a, b.data), (b, a.data)", "(a, a.data), (b, b.data)"),
        ("__truediv__", RULE, "(b, -a.data /", "(b, a.data /"),
        ("__truediv__", RULE, "b.data**2", "b.data"),
        ("__neg__", RULE, "(a, -1)", "(a, 1)"),
        ("__pow__", RULE, "n * a.data ** (n - 1)", "2 * a.data"),
        ("log", RULE, "(a, 1 / a.data)", "(a, a.data)"),
        ("cos", RULE, "-math.sin", "math.sin"),
        ("sigmoid", RULE, "s * (1 - s)", "a.data * (1 - a.data)"),
        ("relu", RULE, "1 if a.data > 0 else 0", "1"),
        ("cos", SILENT, ", (a, -math.sin(a.data))", ""),
        ("sigmoid", "wrong value", "exp(-a.data)", "exp(a.data)"),
        ("relu", "operand changed", "return Value(max(a.data, 0),",
         "a.data = max(a.data, 0); return Value(a.data,"),
        ("__radd__", MISSING, "__radd__ = __add__", "pass"),
        ("__rmul__", MISSING, "__rmul__ = __mul__", "pass"),
        ("__rsub__", MISSING, "def __rsub__", "def rsub"),
        ("__rsub__", REVERSED, "lift(b) - a", "a - b"),
        ("__rtruediv__", REVERSED, "lift(b) / a", "a / lift(b)"),
    ],
}  # fmt: skip


def changed(style, *swaps):
    """The engine's source, with each (right text, wrong text) swapped in its one place."""
    source = SOURCES[style]
    for right, wrong in swaps:
        assert source.count(right) == 1, right
        source = source.replace(right, wrong)
    return source


def engine(source):
    names = {}
    exec(compile(source, "engine.py", "exec"), names)
    return names["Value"]


# ---- A whole class. Five styles, each with the brief's operations, and untidy files

BRIEF = "+ - * / ** neg exp tanh relu"
_MORE_EDGES = """    def exp(a):
        return Value(math.exp(a.data), (a, math.exp(a.data)))

    def tanh(a):
        return Value(math.tanh(a.data), (a, 1 - math.tanh(a.data) ** 2))

    __radd__ ="""
STYLES = {
    "closures": ("closures", lambda s: s),
    "edges": ("edges", lambda s: s.replace("    __radd__ =", _MORE_EDGES)),
    "another name": ("closures", lambda s: s.replace("Value", "Node").replace("set(p", "list(p")),
    "a subclass": (
        "closures",
        lambda s: s.replace("class Value:", "class Base:").replace(
            "    def backward", "\nclass Value(Base):\n    def backward"
        ),
    ),
    "32 bits": (
        "closures",
        lambda s: s.replace("import math", "import math\nimport numpy").replace(
            "self.data = data", "self.data = numpy.float32(data)"
        ),
    ),
}
STRAY = [
    "input('Press Enter')",
    "display(1)",
    "assert 1 + 1 == 3",
    "import unittest\nunittest.main()",
    "import no_such_library",
    "get_ipython().system('ls')",
    "!pip install graphviz",
    "print 'done'",
    "exit()",
    "open('results.txt', 'w').write('done')",
    "from autograd import Value",
]


def student(rng):
    """A source, and the (method, bug) of the zero to three bugs in it."""
    base, restyled = STYLES[rng.choice(list(STYLES))]
    source, planted = SOURCES[base], []
    asked = [b for b in BUGS[base] if b[0] not in ("log", "cos", "sigmoid") and b[3] != "seen"]
    for method, bug, right, wrong in rng.sample(asked, rng.randint(0, 3)):
        if source.count(right) == 1 and right != "__radd__ = __add__":
            source = source.replace(right, wrong)
            planted.append((method, bug))
    return restyled(source), planted


def untidy(source, rng):
    """The files that hold this source, by name."""
    source = "\n".join([*rng.sample(STRAY, 1), source, *rng.sample(STRAY, rng.randint(0, 2))])
    cells = [{"cell_type": "code", "source": source.splitlines(keepends=True)}]
    files = rng.choice(
        [
            {"engine.py": source},
            {"ENGINE.PY": source.replace("\n", "\r\n")},
            {"engine.py.txt": source.encode("utf-16")},
            {"Untitled (1).ipynb": json.dumps({"cells": cells})},
            {"work.zip": zipped({"week 4/engine.py": source, "__MACOSX/._engine.py": "\0"})},
            {"mine.py": source, "test_engine.py": "import mine", "nn.py": "x = 1"},
            {"work.zip": zipped({"mine.py": source, "micrograd/engine.py": SOURCES["closures"]})},
        ]
    )
    return files | rng.choice([{}, {"report.pdf": "%PDF"}])


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


LAYOUTS = {
    "moodle": "{name}_{id}_assignsubmission_file/{file}",
    "moodle, flat": "{name}_{id}_assignsubmission_file_{file}",
    "canvas": "{name}_LATE_{id}_98765_{file}",
    "folders": "week 4/{name}/{file}",
}


def download(size, layout, rng):
    """A zip, and each student's planted bugs, or None if they handed in no engine of their own."""
    files, truth = {}, {}
    for i in range(size):
        source, planted = student(rng)
        own, name = untidy(source, rng), f"Étudiant {i}"
        if i % 12 == 11:
            planted = None
            own = rng.choice(
                [
                    {"engine.docx": "PK"},
                    {"work.zip": "PK broken"},
                    {"engine.py": "from autograd import Value"},
                    {"engine.py": "import autograd\nclass Value(autograd.Value): pass"},
                ]
            )
        truth[name] = planted
        for file, content in own.items():
            files[LAYOUTS[layout].format(name=name, id=100 + i, file=file)] = content
    return zipped(files), truth
