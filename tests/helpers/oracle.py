"""Every operation again, in mpmath, and random programs that run on either library."""

from types import SimpleNamespace

import mpmath as mp
from hypothesis import strategies as st

from autograd import Value, ops

mp.mp.dps = 60


def _dot(*xs):
    n = len(xs) // 2
    return mp.fdot(xs[:n], xs[n : 2 * n]) + mp.fsum(xs[2 * n :])


EXACT = {
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b,
    "div": lambda a, b: a / b,
    "neg": lambda x: -x,
    "identity": lambda x: x,
    "power": mp.power,
    "exponential": mp.power,
    "pow": mp.power,
    "exp": mp.exp,
    "log": mp.log,
    "log_base": mp.log,
    "sqrt": mp.sqrt,
    "sin": mp.sin,
    "cos": mp.cos,
    "sinh": mp.sinh,
    "cosh": mp.cosh,
    "tan": mp.tan,
    "sec": mp.sec,
    "csc": mp.csc,
    "cot": mp.cot,
    "asin": mp.asin,
    "acos": mp.acos,
    "atan": mp.atan,
    "log10": mp.log10,
    "log1p": mp.log1p,
    "abs": abs,
    "tanh": mp.tanh,
    "sigmoid": mp.sigmoid,
    "softplus": lambda x: mp.log1p(mp.exp(x)),
    "relu": lambda x: max(x, mp.mpf(0)),
    "leaky_relu": lambda x, leak: x if x > 0 else leak * x,
    "maximum": max,
    "minimum": min,
    "total": lambda *xs: mp.fsum(xs),
    "dot": _dot,
    "logsumexp": lambda *xs: mp.log(mp.fsum(map(mp.exp, xs))),
    "step": lambda x: mp.mpf(x > 0),
    "sign": mp.sign,
    "equal": lambda a, b: mp.mpf(a == b),
    "one_minus_sigmoid": lambda x: 1 / (1 + mp.exp(x)),
    "one_minus_tanh_squared": lambda x: mp.sech(x) ** 2,
}


OURS, MPMATH = ops, SimpleNamespace(**EXACT)

# Smooth, defined everywhere, and slow to grow, so that any chain of them is a fair test.
SMOOTH = [
    lambda m, a, b: a + b,
    lambda m, a, b: a - b,
    lambda m, a, b: m.tanh(a * b),
    lambda m, a, b: a * m.cos(b),
    lambda m, a, b: a / (1 + b * b),
    lambda m, a, b: -a,
    lambda m, a, b: 0.5 * a - 1,
    lambda m, a, b: 2 - (a - b) * -0.25,
    lambda m, a, b: m.sin(a) ** 2,
    lambda m, a, b: (2 + m.sin(a)) ** m.cos(b),
    lambda m, a, b: 2 ** m.sin(a),
    lambda m, a, b: m.exp(-m.sigmoid(a)),
    lambda m, a, b: m.log(1 + a**2),
    lambda m, a, b: m.sqrt(1 + a * a),
    lambda m, a, b: m.softplus(a),
    lambda m, a, b: m.logsumexp(a, b),
    lambda m, a, b: m.dot(m.sin(a), 0.5, b, a, b),
    lambda m, a, b: m.total(a, b, a) / 3,
]

_index = st.integers(0, 30)
programs = st.lists(
    st.tuples(st.sampled_from(SMOOTH), _index, _index, st.booleans()), min_size=1, max_size=10
)
points = st.lists(st.integers(-200, 200).map(lambda k: k / 97), min_size=1, max_size=3)


def run(program, library, *inputs):
    """Each line takes its operands from among the latest nodes, so that many nodes are shared."""
    nodes = list(inputs)
    for line, (function, i, j, named) in enumerate(program):
        node = function(library, nodes[-1 - i % min(3, len(nodes))], nodes[j % len(nodes)])
        nodes.append(node.named(f"q{line}") if named and isinstance(node, Value) else node)
    return nodes[-1]


def graph(program, point):
    inputs = [Value(x, f"x{i}") for i, x in enumerate(point, 1)]
    return inputs, run(program, OURS, *inputs)


def derivative(f, point, *axes):
    """The partial derivative of an mpmath function along the given axes."""
    orders = tuple(axes.count(i) for i in range(len(point)))
    return float(mp.diff(f, tuple(map(mp.mpf, point)), orders))
