"""Random well-shaped formulas of vectors and matrices, each written in text and in PyTorch."""

from random import Random

import numpy as np
import pytest

from autograd import derivative
from autograd.formula.algebra.expressions import TooLongError
from autograd.formula.parse import evaluate

torch = pytest.importorskip("torch", reason="PyTorch is not installed")

FUNCTIONS = {
    "tanh": torch.tanh,
    "σ": torch.sigmoid,
    "sin": torch.sin,
    "relu": torch.relu,
    "softplus": torch.nn.functional.softplus,
}
NAMES = {0: "αβλ", 1: "xyzwbcuvpqrs", 2: "ABCDMPQRSUVW"}


class RandomFormula:
    """`text` is one number. Every size differs from the others, unless a matrix is square."""

    def __init__(self, seed):
        self.rng, self.numbers = Random(seed), np.random.default_rng(seed)
        self.tensors, self.lines = {}, []
        last, self.result = self.number(self.rng.randint(2, 4))
        self.text = "; ".join([*self.lines, f"f = {last}"])
        self.shapes = {name: tuple(x.shape) for name, x in self.tensors.items()}
        self.values = {name: x.tolist() for name, x in self.tensors.items()}

    def size(self):
        return self.rng.choice([2, 3, 4])

    def letter(self, *shape):
        old = [name for name, x in self.tensors.items() if x.shape == shape]
        new = [name for name in NAMES[len(shape)] if name not in self.tensors]
        name = self.rng.choice(old) if old and (not new or self.rng.random() < 0.3) else new[0]
        if name not in self.tensors:
            self.tensors[name] = torch.tensor(
                self.numbers.uniform(-1, 1, shape), requires_grad=True
            )
        return name, self.tensors[name]

    def number(self, depth):
        n, m, d = self.size(), self.size(), depth - 1
        ways = ["inner", "norm", "squared norm", "sum", "mean", "quadratic", "entropy", "entry"]
        match self.rng.choice(ways + ["plus", "times", "function"] * (depth > 1)):
            case "inner":
                (a, x), (b, y) = self.array(d, n), self.array(d, n)
                return f"({a})^T ({b})", x @ y
            case "norm":
                a, x = self.array(d, n)
                return f"‖{a} + 3‖", (x + 3).norm()
            case "squared norm":
                a, x = self.array(d, *self.rng.choice([(n,), (n, m)]))
                return f"‖{a}‖^2", (x**2).sum()
            case "sum" | "mean" as way:
                a, x = self.array(d, *self.rng.choice([(n,), (n, m)]))
                return f"{way}({a})", getattr(x, way)()
            case "quadratic":
                (a, x), (b, y) = self.letter(n), self.array(d, n, n)
                return f"{a}^T ({b}) {a}", x @ y @ x
            case "entropy":
                (a, x), (b, y) = self.letter(n), self.array(d, n)
                return f"-{a}^T ln(softmax({b}))", -x @ torch.log_softmax(y, 0)
            case "entry":
                (a, x), (b, y) = self.letter(n), self.array(d, m)
                return f"{a}[2]*sum({b})", x[1] * y.sum()
            case "function":
                a, x = self.number(d)
                return f"tanh({a})", torch.tanh(x)
            case way:
                (a, x), (b, y) = self.number(d), self.number(d)
                return (f"{a} + ({b})", x + y) if way == "plus" else (f"({a})*({b})", x * y)

    def array(self, depth, *shape):
        if depth <= 0:
            return self.letter(*shape)
        text, x = self.compound(depth - 1, shape)
        if self.rng.random() < 0.3:
            self.lines.append(f"h{len(self.lines) + 1} = {text}")
            text = f"h{len(self.lines)}"
        return text, x

    def compound(self, d, shape):
        k, ways = (
            self.size(),
            ["product"] * 3 + ["function"] * 2 + ["+", "-", "⊙", "scaled", "square"],
        )
        match self.rng.choice(
            ways + (["transpose", "outer", "bias"] if shape[1:] else ["softmax"])
        ):
            case "product":
                (a, x), (b, y) = self.array(d - 1, shape[0], k), self.array(d, k, *shape[1:])
                return f"({a})*({b})", x @ y
            case "function":
                name, (a, x) = self.rng.choice(list(FUNCTIONS)), self.array(d, *shape)
                return f"{name}({a} + 0.1)", FUNCTIONS[name](x + 0.1)
            case "scaled":
                (a, x), (b, y) = self.letter(), self.array(d, *shape)
                return f"{a}*({b})", x * y
            case "square":
                a, x = self.array(d, *shape)
                return f"({a})^2", x**2
            case "transpose":
                a, x = self.array(d, *shape[::-1])
                return f"({a})^T", x.T
            case "outer":
                (a, x), (b, y) = self.array(d, shape[0]), self.array(d, shape[1])
                return f"({a})*({b})^T", torch.outer(x, y)
            case "bias":
                (a, x), (b, y) = self.array(d, *shape), self.letter(shape[1])
                return f"{a} + {b}", x + y
            case "softmax":
                a, x = self.array(d, *shape)
                return f"softmax({a})", torch.softmax(x, 0)
            case sign:
                (a, x), (b, y) = self.array(d, *shape), self.array(d, *shape)
                return f"({a}) {sign} ({b})", {"+": x + y, "-": x - y, "⊙": x * y}[sign]


def agrees_with_pytorch(seed):
    """Raise unless the printed derivative, read back, is PyTorch's. True for a matrix form."""
    f = RandomFormula(seed)
    name = f.rng.choice([name for name, shape in f.shapes.items() if shape])
    (right,) = torch.autograd.grad(f.result, f.tensors[name])
    assert np.isclose(number_of(evaluate(f.text, f.values)), f.result.item()), f.text
    try:
        found = derivative(f.text, name, shapes=f.shapes)
    except TooLongError:  # it has no form, and its entries are too long to print
        return False
    for printed in (found.text, found.latex):
        # With no product to size it, 𝟏 takes its length from the variable.
        sized = f"{printed} + 0*{name}" if printed != "0" else f"0*{name}"
        claimed = number_of(evaluate(sized, f.values))
        assert np.shape(claimed) == right.shape, (f.text, name, printed)
        assert np.allclose(claimed, right, rtol=1e-8, atol=1e-10), (f.text, name, printed)
    return not any("no form" in remark for remark in found.remarks)


def number_of(x):
    return list(map(number_of, x)) if isinstance(x, list) else getattr(x, "data", x)
