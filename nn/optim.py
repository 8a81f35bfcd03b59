"""Gradient descent. Each update is plain arithmetic, written once for both engines.

In the equations, w is a weight, g its gradient and μ the learning rate.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from math import inf
from typing import Any

import numpy as np

from autograd import UndefinedError, Value
from autograd.value import NOT_COMPUTED
from nn.data.arrays import Array

Rate = float | Callable[[int], float]


class DivergenceError(UndefinedError):
    """Training left the finite numbers. The model keeps its last finite weights."""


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
        _require("start", self.start), _require("end", self.end)
        _require("updates", self.updates, least=1)

    def __call__(self, t: Any) -> Any:
        done = np.minimum(t / self.updates, 1.0)
        return (1 - done) * self.start + done * self.end


class Optimizer:
    """Moves parameters against their gradients.

    `lr` is a number, or a function of the update's number t = 0, 1, …. `weight_decay` adds
    λ·w to each gradient. A subclass names what it remembers about each weight, and gives `rule`.
    """

    remembers: tuple[str, ...] = ()

    def __init__(self, parameters: Iterable[Value], lr: Rate, weight_decay: float = 0.0) -> None:
        given = list(parameters) if isinstance(parameters, Iterable) else []
        if not given or not all(isinstance(p, Value) and not p.parents for p in given):
            raise TypeError("An optimiser takes a list of leaf Values, such as model.parameters().")
        self.parameters = list(dict.fromkeys(given))
        self.lr = lr if callable(lr) else _require("lr", lr)
        self.weight_decay = _require("weight_decay", weight_decay)
        self.memory = np.zeros((len(self.remembers), len(self.parameters)))
        self.updates = 0

    def rule(self, w: Any, g: Any, *memory_then_factors: Any) -> tuple[Any, ...]:
        """The new weight, then the new memory. It runs on arrays, and on Values for the tape."""
        raise NotImplementedError(f"Give {type(self).__name__} a rule(self, w, g, …, rate) method.")

    def update(self, w: Any, g: Any, *rest: Any) -> tuple[Any, ...]:
        return self.rule(w, g + self.weight_decay * w if self.weight_decay else g, *rest)

    def rates(self, t: Array) -> Array:
        if isinstance(self.lr, LinearDecay):
            return np.asarray(self.lr(t))
        if callable(self.lr):
            return np.array([_require(f"lr({i})", self.lr(i)) for i in t.tolist()])
        return np.full(len(t), self.lr)

    def factors(self, t: Array) -> list[Array]:
        """The numbers in the rule that change from update to update, for each update in `t`."""
        return [self.rates(t)]

    def preview(self, gradients: Iterable[float]) -> dict[str, list[float]]:
        """What the next update would do with these gradients, as columns. Nothing is changed."""
        t = np.array([self.updates])
        weights = np.array([p.data for p in self.parameters])
        with np.errstate(all="ignore"):
            new, *memory = self.update(
                weights, np.fromiter(gradients, float), *self.memory, *self.factors(t)
            )
        columns = dict(zip(self.remembers, memory, strict=True))
        columns |= {"rate": np.repeat(self.rates(t), len(new)), "new weight": new}
        return {name: column.tolist() for name, column in columns.items()}

    def step(self) -> None:
        """Update every parameter, and use its gradient up."""
        if all(p.grad is NOT_COMPUTED for p in self.parameters):
            raise ValueError(
                "None of this optimiser's parameters has a gradient. Call loss.backward() before "
                "step(), and give the optimiser the parameters of the model that made the loss."
            )
        after = self.preview(p.grad for p in self.parameters)
        numbers = np.array([after[name] for name in ("new weight", *self.remembers)])
        if not np.isfinite(numbers).all():
            raise self.diverged("a weight or its step became too large for a float.")
        self.adopt(after["new weight"], numbers[1:], self.updates + 1)

    def adopt(self, weights: list[float], memory: Array, updates: int) -> None:
        """Take on a new state whole, even if Ctrl-C comes halfway."""
        try:
            self.memory, self.updates = memory, updates
            for parameter, weight in zip(self.parameters, weights, strict=True):
                parameter.data, parameter.grad = weight, NOT_COMPUTED
        except KeyboardInterrupt:
            self.adopt(weights, memory, updates)
            raise

    def zero_grad(self) -> None:
        for parameter in self.parameters:
            parameter.grad = NOT_COMPUTED

    def diverged(self, cause: str) -> DivergenceError:
        rate = self.rates(np.array([self.updates]))[0]
        return DivergenceError(
            f"Training stopped at update {self.updates + 1}: {cause} The last finite weights are "
            f"kept. Try a lower learning rate than {rate:g}, or inputs scaled to about ±1."
        )


class SGD(Optimizer):
    """w ← w − μ·g, or with momentum α:  v ← α·v − μ·g,  w ← w + v.

    >>> w = Value(1.0)
    >>> (w**2).backward()
    >>> SGD([w], lr=0.25).step()
    >>> w.data
    0.5
    """

    def __init__(
        self,
        parameters: Iterable[Value],
        lr: Rate = 0.1,
        momentum: float = 0.0,
        *,
        weight_decay: float = 0.0,
    ) -> None:
        self.momentum = _require("momentum", momentum, below=1)
        self.remembers = ("velocity",)
        super().__init__(parameters, lr, weight_decay)

    def rule(self, w: Any, g: Any, *rest: Any) -> tuple[Any, ...]:
        v, rate = rest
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
        self.eps = _require("eps", eps)

    def rule(self, w: Any, g: Any, *rest: Any) -> tuple[Any, ...]:
        s, rate = rest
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
        self.alpha, self.eps = _require("alpha", alpha, below=1), _require("eps", eps)

    def rule(self, w: Any, g: Any, *rest: Any) -> tuple[Any, ...]:
        s, rate = rest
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
        self.beta1, self.beta2 = (_require("each of betas", beta, below=1) for beta in betas)
        self.eps = _require("eps", eps)

    def factors(self, t: Array) -> list[Array]:
        return [self.rates(t) / (1 - self.beta1 ** (t + 1)), 1 / (1 - self.beta2 ** (t + 1))]

    def rule(self, w: Any, g: Any, *rest: Any) -> tuple[Any, ...]:
        m, s, corrected_rate, correction = rest
        m = self.beta1 * m + (1 - self.beta1) * g
        s = self.beta2 * s + (1 - self.beta2) * g * g
        return w - corrected_rate * m / ((correction * s) ** 0.5 + self.eps), m, s


OPTIMIZERS: dict[str, Callable[..., Optimizer]] = {
    kind.__name__.lower(): kind for kind in (SGD, AdaGrad, RMSprop, Adam)
}


def _require(name: str, x: float, least: float = 0, below: float = inf) -> float:
    if isinstance(x, str) or not least <= x < below:
        limit = f" and below {below}" if below < inf else ""
        raise ValueError(f"{name} must be a number of at least {least}{limit}, but it is {x!r}.")
    return float(x)
