"""Gradient descent and its relatives. Each is one `rule`, in plain arithmetic.

In the equations, w is a weight, g its gradient and μ the learning rate.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from autograd import Value
from nn.data.arrays import Array
from nn.support import requirements
from nn.support.bookkeeping import Bookkeeping
from nn.support.requirements import setting

Rate = float | Callable[[int], float]


class Optimizer(Bookkeeping):
    """Moves parameters against their gradients.

    `lr` is a number, or a function of the update's number t = 0, 1, …. `weight_decay` adds
    λ·w to each gradient. A subclass names what it `remembers` about each weight, and gives `rule`.
    """

    def __init__(self, parameters: Iterable[Value], lr: Rate, weight_decay: float = 0.0) -> None:
        self.parameters = requirements.leaves(parameters)
        self.lr = lr if callable(lr) else setting("lr", lr)
        self.weight_decay = setting("weight_decay", weight_decay)
        self.memory = np.zeros((len(self.remembers), len(self.parameters)))
        self.updates = 0

    def step(self) -> None:
        """Move every parameter by the rule, and use its gradient up."""
        weights = [p.data for p in self.parameters]
        new = self.next_state(weights, requirements.gradients(self.parameters))
        self.adopt(weights=new[0], memory=new[1:], updates=self.updates + 1)

    def update(self, w: Any, g: Any, *rest: Any) -> tuple[Any, ...]:
        if self.weight_decay:
            g = g + self.weight_decay * w
        return self.rule(w, g, *rest)

    def rule(self, *arguments: Any, **_: Any) -> tuple[Any, ...]:
        """From w, g, what is remembered, and the rate: the new w, and what to remember next."""
        raise NotImplementedError(f"Give {type(self).__name__} a rule(self, w, g, …, rate) method.")

    def zero_grad(self) -> None:
        for parameter in self.parameters:
            parameter.grad, parameter.has_grad = 0.0, False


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
    ) -> None:
        super().__init__(parameters, lr, weight_decay)
        self.momentum = setting("momentum", momentum, below=1)

    def rule(self, w: Any, g: Any, v: Any, rate: Any) -> tuple[Any, ...]:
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
    ) -> None:
        super().__init__(parameters, lr, weight_decay)
        self.eps = setting("eps", eps)

    def rule(self, w: Any, g: Any, s: Any, rate: Any) -> tuple[Any, ...]:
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
    ) -> None:
        super().__init__(parameters, lr, weight_decay)
        self.alpha, self.eps = setting("alpha", alpha, below=1), setting("eps", eps)

    def rule(self, w: Any, g: Any, s: Any, rate: Any) -> tuple[Any, ...]:
        s = self.alpha * s + (1 - self.alpha) * g * g
        return w - rate * g / (s**0.5 + self.eps), s


class Adam(Optimizer):
    """m ← β₁·m + (1 − β₁)·g,  s ← β₂·s + (1 − β₂)·g²,  w ← w − μ·m̂ / (√ŝ + ε).

    m and s start at 0, so they are too small at first: m̂ = m / (1 − β₁ᵗ) and ŝ = s / (1 − β₂ᵗ).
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
    ) -> None:
        super().__init__(parameters, lr, weight_decay)
        self.beta1, self.beta2 = (setting("each of betas", beta, below=1) for beta in betas)
        self.eps = setting("eps", eps)

    def factors(self, t: Array) -> list[Array]:
        return [self.rates(t), 1 / (1 - self.beta1 ** (t + 1)), 1 / (1 - self.beta2 ** (t + 1))]

    def rule(
        self, w: Any, g: Any, m: Any, s: Any, rate: Any, m_scale: Any, s_scale: Any
    ) -> tuple[Any, ...]:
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
    takes_arrays = True  # so a whole epoch's rates can be worked out in one call

    def __post_init__(self) -> None:
        setting("start", self.start)
        setting("end", self.end)
        setting("updates", self.updates, least=1)

    def __call__(self, t: Any) -> Any:
        done = np.minimum(t / self.updates, 1.0)
        return (1 - done) * self.start + done * self.end


OPTIMIZERS: dict[str, Callable[..., Optimizer]] = {
    kind.__name__.lower(): kind for kind in (SGD, AdaGrad, RMSprop, Adam)
}
