"""Simulated students. They read a sheet's text, and use nothing of the library.

Every step of arithmetic passes through a `Pencil`, which may round it or slip. `habit` holds the
names of the mistakes that the student makes wherever they apply.
"""

import ast
import math
import operator
import re
from random import Random

PLAIN = str.maketrans("₀₁₂₃₄₅₆₇₈₉−·", "0123456789-*")
RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")


def three_digits(x):
    return float(f"{x:.3g}")


class Pencil:
    """`slip` is a function that spoils step number `at`."""

    def __init__(self, rounds=False, at=None, slip=None):
        self.rounds, self.at, self.slip, self.steps = rounds, at, slip, 0

    def __call__(self, x):
        x = self.slip(x) if self.steps == self.at else x
        self.steps += 1
        return three_digits(x) if self.rounds else x


def chosen(table, habit, usual):
    return next((table[name] for name in habit if name in table), usual)


def σ(u):
    return 1 / (1 + math.exp(-u))


def python(text):
    """A printed formula as a Python expression."""
    text = re.sub("[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+", lambda m: f"**({m[0].translate(RAISED)})", text)
    text = text.translate(PLAIN).replace("^", "**").replace("√", "sqrt").strip()
    text = re.sub(r"(?<![\w.])([0-9.]+(?:e-?[0-9]+)?+) ?(?=[^\W\d]|\()", r"\1*", text)
    return ast.parse(text.replace(")(", ")*("), mode="eval").body


def given(text):
    """The numbers after "at". A matrix is a list of its rows, and a column is a list."""
    line = re.search(r"(?:^|  )at (.*)", text, re.MULTILINE)[1].translate(PLAIN)
    numbers = {}
    for name, value in re.findall(r"(\S+) = (\[.*?\]|[-0-9.]+)", line):
        rows = [[Chain(x) for x in row.split(",")] for row in value.strip("[]").split(";")]
        rows = [row[0] if len(row) == 1 else row for row in rows]
        numbers[name] = rows if "[" in value else rows[0]
    return numbers


def asked(text):
    return re.search("Find (.*), to three", text)[1].translate(PLAIN).split(", ")


class Calculus:
    """The rules of a textbook, applied to formulas one step at a time."""

    def __init__(self, numbers, pencil, habit=()):
        self.numbers, self.p, self.habit, self.done = numbers, pencil, habit, {}

    def value(self, e):
        match e:
            case ast.Constant():
                return e.value
            case ast.Name():
                return self.numbers[e.id]
            case ast.UnaryOp():
                return -self.value(e.operand)
        if (key := ast.dump(e)) not in self.done:
            if isinstance(e, ast.Call):
                x = self.function(e.func.id)(*map(self.value, e.args))
            else:
                a, b = self.value(e.left), self.value(e.right)
                results = {ast.Add: lambda: a + b, ast.Sub: lambda: a - b, ast.Mult: lambda: a * b}
                results |= {ast.Div: lambda: a / b, ast.Pow: lambda: math.pow(a, b)}
                x = results[type(e.op)]()
            self.done[key] = self.p(x)
        return self.done[key]

    def function(self, name):
        if "degrees" in self.habit and name in ("sin", "cos"):
            return lambda x: getattr(math, name)(math.radians(x))
        ln = math.log10 if "log₁₀ for ln" in self.habit else math.log
        return {"ln": ln, "σ": σ, "max": max}.get(name) or getattr(math, name)

    def slope(self, e, x):
        """None where the formula does not hold x."""
        p, v, habit = self.p, self.value, self.habit
        match e:
            case ast.Constant():
                return None
            case ast.Name():
                return 1 if e.id == x else None
            case ast.UnaryOp():
                return (d := self.slope(e.operand, x)) and -d
            case ast.Call(func=ast.Name(id="max")):
                ds = [self.slope(a, x) for a in e.args]
                return None if ds == [None, None] else ds[v(e.args[0]) < v(e.args[1])] or 0
            case ast.Call():
                d = self.slope(e.args[0], x)
                return None if d is None else p(self.outer(e) * d)
        da, db = self.slope(e.left, x), self.slope(e.right, x)
        if da is None and db is None:
            return None
        match e.op:
            case ast.Add() | ast.Sub():
                return p((da or 0) + (db or 0) * (1 if isinstance(e.op, ast.Add) else -1))
            case ast.Pow():
                n = v(e.right)
                lowered = n if "power rule slip" in habit else n - 1
                return p(p(n * p(math.pow(v(e.left), lowered))) * da)
            case ast.Mult():
                if "constant factor lost" in habit and isinstance(e.left, ast.Constant):
                    return db
                if "x·x counted once" in habit and da and db:
                    return p(da * v(e.right))
                return p((p(da * v(e.right)) if da else 0) + (p(db * v(e.left)) if db else 0))
        if db is None:
            return p(da / v(e.right))
        sign = 1 if "rule's sign lost" in habit else -1
        top = p((p(da * v(e.right)) if da else 0) + sign * p(db * v(e.left)))
        return p(top / (v(e.right) if "quotient rule slip" in habit else p(v(e.right) ** 2)))

    def outer(self, e):
        p, a, y = self.p, self.value(e.args[0]), self.value(e)
        as_power = "power rule on an exponential" in self.habit
        rules = {
            "exp": lambda: p(a * p(math.exp(a - 1))) if as_power else y,
            "ln": lambda: p(1 / a),
            "sqrt": lambda: p((1 if "√'s ½ lost" in self.habit else 0.5) / y),
            "sin": lambda: p(self.function("cos")(a)),
            "cos": lambda: p(-self.function("sin")(a)),
            "tan": lambda: p(1 + p(y * y)),
            "tanh": lambda: p(1 - p(y * y)),
            "σ": lambda: p(y * p(1 - y)),
        }
        return rules[e.func.id]()


def formulas(text, p, habit=()):
    """Any sheet that is a row of equations."""
    parts = (part.split(" = ") for part in text.splitlines()[0].split("; "))
    lines = {name.translate(PLAIN): python(formula) for name, formula in parts}
    inputs = given(text)
    lines = {name: e for name, e in lines.items() if name not in inputs}
    found, f = dict(inputs), list(lines)[-1]
    work = Calculus(found, p, habit)
    for name, e in lines.items():
        found[name] = work.value(e)
    local = {(y, x): work.slope(e, x) for y, e in lines.items() for x in [*inputs, *lines]}
    local = {edge: d for edge, d in local.items() if d is not None}
    if "f′(x) for f′(g)" in habit:
        local[f, "g"] = Calculus({"g": found["x"]}, p).slope(lines[f], "g")
    found |= {f"∂{y}/∂{x}": d for (y, x), d in local.items()}
    for x in [*reversed(list(lines)[:-1]), *inputs]:
        pairs = [(found[f"∂{f}/∂{y}"], d) for (y, z), d in local.items() if z == x and y != f]
        if "transpose missing" in habit and x in inputs:
            pairs = [(found[f"∂f/∂u{k}"], local[f"u{x[1]}", f"x{k}"]) for k in (1, 2)]
        terms = [p(chosen(ALONG_A_PATH, habit, lambda a, b: a * b)(*pair)) for pair in pairs]
        terms += [local[f, x]] if (f, x) in local else []
        found[f"∂{f}/∂{x}"] = p(chosen(OVER_THE_PATHS, habit, sum)(terms)) if pairs else terms[0]
        if "local derivative given alone" in habit and pairs:
            found[f"∂{f}/∂{x}"] = pairs[0][1]
    if "(gh)′ taken as g′h′" in habit and ast.unparse(lines[f]) == "g * h":
        found["∂f/∂x"] = local["g", "x"] * local["h", "x"]
    if "sign lost" in habit:
        found[asked(text)[-1]] *= -1
    return [found[name] for name in asked(text)]


ALONG_A_PATH = {
    "inner derivative forgotten": lambda outer, inner: outer,
    "inner sign lost": lambda outer, inner: outer * abs(inner),
    "factors added": lambda outer, inner: outer + inner,
}
OVER_THE_PATHS = {
    "path omitted": lambda terms: terms[0],
    "overwritten instead of summed": lambda terms: terms[-1],
    "paths multiplied": math.prod,
}


def level(p, weights, inputs, bias):
    return p(p(p(weights[0] * inputs[0]) + p(weights[1] * inputs[1])) + bias)


def sigmoid(p, u):
    return p(1 / p(1 + p(math.exp(-u))))


def sigmoid_slope(p, u, h, habit):
    wrong = {
        "σ′ omitted": 1,
        "σ′ taken as u(1 − u)": u * (1 - u),
        "σ′ evaluated at h": σ(h) * (1 - σ(h)),
        "output for slope": h,
    }
    return chosen(wrong, habit, None) if wrong.keys() & set(habit) else p(h * p(1 - h))


def loss_slope(p, output, y, habit):
    return p(
        (-1 if "sign of y − ŷ" in habit else 1) * (1 if "factor 2" in habit else 2) * p(output - y)
    )


def neuron(text, p, habit=()):
    n = given(text)
    x = n["x1"], n["x2"]
    u = level(p, (n["w1"], n["w2"]), x, n["b"])
    output = sigmoid(p, u)
    error = loss_slope(p, output, n["y"], habit)
    signal = p(error * sigmoid_slope(p, u, output, habit))
    return [
        u,
        output,
        error,
        signal,
        *(p(signal * (1 if "input omitted" in habit else a)) for a in x),
    ]


def _first_layer(n, p, signal, slopes, habit):
    """The hidden units' error signals, and the gradient of the first input."""
    onward = [1, 1] if "outgoing weight omitted" in habit else n["w2"]
    hidden = [p(p(signal * w) * slope) for w, slope in zip(onward, slopes, strict=True)]
    back = n["W1"][0] if "transpose missing" in habit else [row[0] for row in n["W1"]]
    terms = [p(d * w) for d, w in zip(hidden, back, strict=True)]
    return hidden, p(chosen(OVER_THE_PATHS, habit, sum)(terms))


def network(text, p, habit=()):
    n = given(text)
    u = [level(p, w, n["x"], b) for w, b in zip(n["W1"], n["b1"], strict=True)]
    h = [sigmoid(p, a) for a in u]
    u2 = level(p, n["w2"], h, n["b2"])
    output = sigmoid(p, u2)
    signal = p(loss_slope(p, output, n["y"], habit) * sigmoid_slope(p, u2, output, habit))
    slopes = [sigmoid_slope(p, a, b, habit) for a, b in zip(u, h, strict=True)]
    hidden, by_x = _first_layer(n, p, signal, slopes, habit)
    h1, x2 = (1, 1) if "input omitted" in habit else (h[0], n["x"][1])
    return [*h, output, signal, p(signal * h1), hidden[0], p(hidden[0] * x2), by_x]


def relu(text, p, habit=()):
    n = given(text)
    u = [level(p, w, n["x"], b) for w, b in zip(n["W1"], n["b1"], strict=True)]
    h = [p(a if "ReLU not applied" in habit else max(0, a)) for a in u]
    output = level(p, n["w2"], h, n["b2"])
    signal = loss_slope(p, output, n["y"], habit)
    slopes = (
        h if "output for slope" in habit else [a > 0 or "dead ReLU let through" in habit for a in u]
    )
    hidden, by_x = _first_layer(n, p, signal, slopes, habit)
    h1, x1 = (1, 1) if "input omitted" in habit else (h[0], n["x"][0])
    return [*u, output, signal, p(signal * h1), hidden[0], p(hidden[1] * x1), by_x]


def softmax(text, p, habit=()):
    k = int(re.search(r"ln\(ŷ(.)\)", text.translate(PLAIN))[1]) - 1
    powers = [p(math.exp(u)) for u in given(text).values()]
    total = p(p(powers[0] + powers[1]) + powers[2])
    shares = [p(power / total) for power in powers]
    loss = p(-(math.log10 if "log₁₀ for ln" in habit else math.log)(shares[k]))
    if "short cuts" in habit:
        shares[2] = p(p(1 - shares[0]) - shares[1])
        loss = p(p(math.log(total)) - list(given(text).values())[k])
    rules = {
        "sign of y − ŷ": lambda share, y: y - share,
        "−1 forgotten": lambda share, y: share,
        "−1 for every class": lambda share, y: share - 1,
        "only the diagonal of softmax": lambda share, y: y * (share - 1),
    }
    rule = chosen(rules, habit, lambda share, y: share - y)
    return [*shares, loss, *(p(rule(share, j == k)) for j, share in enumerate(shares))]


def update(text, p, habit=()):
    n, rate = given(text), float(re.search(r"rate ([0-9.]+)", text)[1])
    x, y, w1, w2 = (n["x1"], n["x2"]), (n["y1"], n["y2"]), n["w1"], n["w2"]
    h = [p(w1 * a) for a in x]
    outputs = [p(w2 * a) for a in h]
    count = 1 if "sum for mean" in habit else 2
    errors = [p(loss_slope(p, a, b, habit) / count) for a, b in zip(outputs, y, strict=True)]
    step = (-1 if "ascent" in habit else 1) * (1 if "rate left out" in habit else rate)
    by_w2 = p(p(errors[0] * h[0]) + p(errors[1] * h[1]))
    new_w2 = p(w2 - p(step * by_w2))
    onward = new_w2 if "updated weight used too early" in habit else w2
    by_w1 = p(sum(p(p(error * onward) * a) for error, a in zip(errors, x, strict=True)))
    return [*outputs, by_w2, by_w1, new_w2, p(w1 - p(step * by_w1))]


def matrix(text, p, habit=()):
    X, W, G = (given(text)[name] for name in "XWG")
    (i, j), _, (k,) = (
        [int(n) - 1 for n in re.findall(r"\d", x)]
        for x in re.split(r", (?=∂)", ", ".join(asked(text)))
    )
    if "the other layout" in habit:
        i, j = j, i
    turn = -1 if "the other layout" in habit else 1
    by_w = p(sum(p(x[i] * g[j]) for x, g in zip(X, G, strict=True)))
    by_x = p(sum(p(g * w) for g, w in zip(G[j], W[i], strict=True)))
    by_b = p(sum(G[k] if "summed along the wrong axis" in habit else [g[k] for g in G]))
    by_b = p(by_b / len(G)) if "mean for sum" in habit else by_b
    return [*[len(W), len(W[0])][::turn], by_w, *[len(X), len(X[0])][::turn], by_x, by_b]


def bug(text, p, habit=()):
    z = exact = given(text)["x"]
    product, faulty = 1, None
    for i, (value, rule) in enumerate(re.findall(r"Rule .:.*? = (.*),  .*? = (.*)", text), 1):
        value, rule = python(value), python(rule)
        up, here, down = (
            Calculus({"z": exact + h}, Pencil()).value(value) for h in (1e-6, 0, -1e-6)
        )
        claimed = Calculus({"z": exact}, Pencil()).value(rule)
        if not math.isclose(claimed, (up - down) / 2e-6, rel_tol=1e-4):
            faulty = i
        work = Calculus({"z": z}, p)
        product = p(
            product * (work.value(rule) if "wrong rule kept" in habit else work.slope(value, "z"))
        )
        z, exact = work.value(value), here
    return [faulty, product]


def unrounded(kind, text, pencil=None, habit=()):
    """The answers, in the order asked."""
    habit = [habit] if isinstance(habit, str) else habit
    solvers = {f.__name__: f for f in (neuron, network, relu, softmax, update, matrix, bug)}
    return solvers.get(kind, formulas)(text, pencil or Pencil(), habit)


def solve(kind, text, pencil=None, habit=()):
    return [three_digits(x) for x in unrounded(kind, text, pencil, habit)]


class Chain(float):
    """A sum or a product that remembers its terms, so that a student can take them in any order."""

    how, terms = None, ()

    def joined(self, how, other):
        result = Chain(how(float(self), float(other)))
        parts = (x.terms if getattr(x, "how", None) is how else [float(x)] for x in (self, other))
        result.how, result.terms = how, [term for part in parts for term in part]
        return result

    def __add__(self, other):
        return self.joined(operator.add, other) if other else self

    def __mul__(self, other):
        return self.joined(operator.mul, other)

    def __truediv__(self, other):
        return self * (1 / float(other))

    def __rtruediv__(self, other):
        return Chain(other) / float(self)

    __radd__, __rmul__ = __add__, __mul__


def untidy_pencil(whims):
    """It writes some steps to three digits and some to four, and has its own order of working.

    `whims` has a seed for each step.
    """
    whims = iter(whims)

    def pencil(x):
        rng = Random(next(whims))

        def write(x):  # a final 5 goes either way
            digits = rng.choice([3, 3, 3, 4, 15, 15])
            return float(f"{x * rng.uniform(1 - 1e-11, 1 + 1e-11):.{digits}g}")

        how, terms = getattr(x, "how", None), getattr(x, "terms", ())
        if len(terms) > 2 and rng.random() < 0.4:
            x, *others = rng.sample(terms, len(terms))
            for other in others[:-1]:
                x = write(how(x, other))
            x = how(x, others[-1])
        result = Chain(write(float(x)))
        result.how, result.terms = how, terms
        return result

    return pencil


def can_reach(kind, text, i, answer):
    """Whether a student can get answer i, to within 0.6%. Whims are kept if they come nearer."""
    rng = Random(0)
    for habit in ["", "short cuts"] * 20:
        unrounded(kind, text, counter := Pencil(), habit)
        whims, least = [rng.random() for _ in range(counter.steps)], math.inf
        for _ in range(300):
            changed = [rng.random() if rng.random() < 3 / len(whims) else x for x in whims]
            gap = abs(answer / unrounded(kind, text, untidy_pencil(changed), habit)[i] - 1)
            if gap <= 0.006:
                return True
            if gap <= least:
                whims, least = changed, gap
    return False
