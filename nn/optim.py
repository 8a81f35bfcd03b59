"""Gradient descent and its relatives. Each is one `rule`, in plain arithmetic.

In the equations, w is a weight, g its gradient and μ the learning rate. A rule is written for one
weight, and NumPy runs it on arrays that hold them all.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from autograd import ops
from autograd.value import Value
from nn.data.arrays import Array
from nn.support import checks
from nn.support.checks import Guarded, setting
from nn.support.updates import all_or_nothing

Rate = float | Callable[[int], float | Array]
State = tuple[Array, ...]  # the weights, and then each thing that is remembered about them


class Optimizer(Guarded):  # Guarded adds only helpful errors, for slips such as learning_rate=
    """Moves parameters against their gradients.

    `lr` is a number, or a function of the update's number t = 0, 1, …. `weight_decay` adds
    λ·w to each gradient, and `l1` adds λ·sign(w): the gradients of the penalties ½λ·w² and λ·|w|.
    A subclass names what it `remembers` about each weight, and gives `rule`.
    """

    remembers: tuple[str, ...] = ()

    def __init__(
        self, parameters: Iterable[Value], lr: Rate, weight_decay: float = 0.0, l1: float = 0.0
    ) -> None:
        self.parameters = checks.leaves(parameters)
        self.lr = lr if callable(lr) else setting("lr", lr)
        self.weight_decay = setting("weight_decay", weight_decay)
        self.l1 = setting("l1", l1)
        self.memory = np.zeros((len(self.remembers), len(self.parameters)))  # a row for each thing
        self.updates = 0  # made so far

    def step(self) -> None:
        """One update: work out every new weight, store it, and reset its gradient to 0."""
        weights, memory = self.next_state(checks.gradients(self.parameters))
        with all_or_nothing(self, weights, memory, self.updates + 1):
            for p, new in zip(self.parameters, weights.tolist(), strict=True):
                p.data = new
                p.grad, p.has_grad = 0.0, False
            self.memory = memory
            self.updates += 1

    def next_state(self, gradients: Iterable[float]) -> tuple[Array, Array]:
        """The weights and the memory that these gradients lead to. Nothing is changed."""
        w, g = np.array([p.data for p in self.parameters]), np.fromiter(gradients, float)
        factors = self.factors(np.array([self.updates]))
        with np.errstate(all="ignore"):  # an overflow gets its error when the state is stored
            state = np.array(self.update(w, g, *self.memory, *factors))
        return state[0], state[1:]

    def update(self, w: Array, g: Array, *rest: Array) -> State:
        """Add the penalties' gradients to g, and then apply the rule."""
        if self.weight_decay:
            g = g + self.weight_decay * w
        if self.l1:
            sign: Any = ops.sign if isinstance(w, Value) else np.sign  # the tape records Values
            g = g + self.l1 * sign(w)
        return self.rule(w, g, *rest)

    def rule(self, *arguments: Any, **_: Any) -> State:
        """From w, g, what is remembered, and the `factors`: the new w, and what to remember."""
        raise NotImplementedError(f"Give {type(self).__name__} a rule(self, w, g, …, rate) method.")

    def factors(self, t: Array) -> list[Array]:
        """The numbers in the rule that change from update to update, for each update in `t`."""
        return [self.rates(t)]

    def rates(self, t: Array) -> Array:
        """The learning rate of each update in `t`."""
        if not callable(self.lr):
            return np.full(len(t), self.lr)
        if isinstance(self.lr, LinearDecay):
            return self.lr(t)
        return np.array([setting(f"lr({i})", self.lr(i)) for i in t.tolist()])

    def preview(self, gradients: Iterable[float]) -> dict[str, list[float]]:
        """The next update as the columns of a table, for `steps`. Nothing is changed."""
        weights, memory = self.next_state(gradients)
        columns = dict(zip(self.remembers, memory, strict=True))
        columns["rate"] = np.repeat(self.rates(np.array([self.updates])), len(weights))
        columns["new weight"] = weights
        return {name: column.tolist() for name, column in columns.items()}

    def zero_grad(self) -> None:
        for p in self.parameters:
            p.grad, p.has_grad = 0.0, False


class SGD(Optimizer):
    """w ← w − μ·g, or with momentum α:  v ← α·v − μ·g,  w ← w + v.

    >>> w = Value(1.0)
    >>> (w**2).backward()
    >>> SGD([w], lr=0.25).step()
    >>> w.data
    0.5
    """

    remembers = ("velocity",)

    def __init__(
        self,
        parameters: Iterable[Value],
        lr: Rate = 0.1,
        momentum: float = 0.0,
        *,
        weight_decay: float = 0.0,
        l1: float = 0.0,
    ) -> None:
        super().__init__(parameters, lr, weight_decay, l1)
        self.momentum = setting("momentum", momentum, below=1)

    def rule(self, w: Array, g: Array, v: Array, rate: Array) -> State:
        v = self.momentum * v - rate * g
        return w + v, v


class AdaGrad(Optimizer):
    """s ← s + g²,  w ← w − μ·g / (√s + ε)."""

    remembers = ("sum of squares",)

    def __init__(
        self,
        parameters: Iterable[Value],
        lr: Rate = 0.1,
        *,
        eps: float = 1e-10,
        weight_decay: float = 0.0,
        l1: float = 0.0,
    ) -> None:
        super().__init__(parameters, lr, weight_decay, l1)
        self.eps = setting("eps", eps)

    def rule(self, w: Array, g: Array, s: Array, rate: Array) -> State:
        s = s + g * g
        return w - rate * g / (s**0.5 + self.eps), s


class RMSprop(Optimizer):
    """s ← α·s + (1 − α)·g²,  w ← w − μ·g / (√s + ε)."""

    remembers = ("mean square",)

    def __init__(
        self,
        parameters: Iterable[Value],
        lr: Rate = 0.01,
        alpha: float = 0.99,
        *,
        eps: float = 1e-8,
        weight_decay: float = 0.0,
        l1: float = 0.0,
    ) -> None:
        super().__init__(parameters, lr, weight_decay, l1)
        self.alpha, self.eps = setting("alpha", alpha, below=1), setting("eps", eps)

    def rule(self, w: Array, g: Array, s: Array, rate: Array) -> State:
        s = self.alpha * s + (1 - self.alpha) * g * g
        return w - rate * g / (s**0.5 + self.eps), s


class Adam(Optimizer):
    """m ← β₁·m + (1 − β₁)·g,  s ← β₂·s + (1 − β₂)·g²,  w ← w − μ·m̂ / (√ŝ + ε).

    m and s start at 0, so they are too small at first. In update k = 1, 2, …, which is t + 1,
    m̂ = m / (1 − β₁ᵏ) and ŝ = s / (1 − β₂ᵏ).
    """

    remembers = ("mean gradient", "mean square")

    def __init__(
        self,
        parameters: Iterable[Value],
        lr: Rate = 0.01,
        betas: tuple[float, float] = (0.9, 0.999),
        *,
        eps: float = 1e-8,
        weight_decay: float = 0.0,
        l1: float = 0.0,
    ) -> None:
        super().__init__(parameters, lr, weight_decay, l1)
        self.beta1, self.beta2 = (setting("each of betas", beta, below=1) for beta in betas)
        self.eps = setting("eps", eps)

    def factors(self, t: Array) -> list[Array]:
        return [self.rates(t), 1 / (1 - self.beta1 ** (t + 1)), 1 / (1 - self.beta2 ** (t + 1))]

    def rule(
        self, w: Array, g: Array, m: Array, s: Array, rate: Array, m_scale: Array, s_scale: Array
    ) -> State:
        m = self.beta1 * m + (1 - self.beta1) * g
        s = self.beta2 * s + (1 - self.beta2) * g * g
        return w - rate * (m_scale * m) / ((s_scale * s) ** 0.5 + self.eps), m, s


@dataclass(frozen=True)
class LinearDecay:
    """μ(t) = (1 − t/τ)·start + (t/τ)·end for the updates t = 0 … τ, and constant after that.

    >>> [float(LinearDecay(1.0, 0.5, updates=2)(t)) for t in range(4)]
    [1.0, 0.75, 0.5, 0.5]
    """

    start: float
    end: float
    updates: int

    def __post_init__(self) -> None:
        setting("start", self.start)
        setting("end", self.end)
        setting("updates", self.updates, least=1)

    def __call__(self, t: int | Array) -> Array:
        done = np.minimum(t / self.updates, 1.0)
        rate: Array = (1 - done) * self.start + done * self.end
        return rate


OPTIMIZERS: dict[str, Callable[..., Optimizer]] = {
    kind.__name__.lower(): kind for kind in (SGD, AdaGrad, RMSprop, Adam)
}
