"""Networks that are not MLPs, each written twice: from `Value`s, and on arrays for the peers.

`shapes` are the weights', `scalar` takes one example, and `on_arrays` takes a batch and the peer's
functions, `f`. Both give scores, which are judged by softmax cross-entropy or by squared error.
"""

from dataclasses import dataclass

import numpy as np

from autograd import dot, mean, pick, relu, softmax, tanh


def times(W, x, b=None):
    return [dot(row, x, None if b is None else b[i]) for i, row in enumerate(W)]


def attend(queries, keys, values, masked):
    columns, scale = list(zip(*values, strict=True)), len(keys[0]) ** -0.5
    for seen, query in enumerate(queries, 1):
        shares = softmax([dot(query, key) * scale for key in (keys[:seen] if masked else keys)])
        yield [dot(shares, column[: len(shares)]) for column in columns]


class Network:
    outputs = 1

    def data(self, rng, rows):
        X = rng.normal(size=(rows, self.inputs))
        scores = np.tanh(X @ rng.normal(size=(self.inputs, self.outputs)) / self.inputs**0.5)
        return X, scores if self.outputs == 1 else np.eye(self.outputs)[scores.argmax(1)]


@dataclass
class Recurrent(Network):
    units: int
    inputs: int  # one at each step

    def __str__(self):
        return f"Recurrent: {self.units} units, {self.inputs} steps"

    def shapes(self):
        n = self.units
        return [(n, n), (n, 1), (n,), (1, n), (1,)]

    def scalar(self, x, W, U, b, V, c):
        h = [0.0] * self.units
        for now in x:
            h = [tanh(dot(W[i] + U[i], [*h, now], b[i])) for i in range(self.units)]
        return times(V, h, c)

    def on_arrays(self, f, X, W, U, b, V, c):
        driven = f.moveaxis(X, -1, 0)[..., None] * U[:, 0] + b
        return f.fold(lambda h, u: f.tanh(h @ W.T + u), f.zeros_like(driven[0]), driven) @ V.T + c


@dataclass
class Convolution(Network):
    filters: int
    width: int
    side: int
    outputs: int = 10

    def __str__(self):
        return f"Convolution: {self.filters} {self.width}×{self.width} on {self.side}×{self.side}"

    def __post_init__(self):
        self.inputs, span = self.side**2, range(self.side - self.width + 1)
        corner = [i * self.side + j for i in range(self.width) for j in range(self.width)]
        self.patches = [[k + i * self.side + j for k in corner] for i in span for j in span]

    def shapes(self):
        n, features = self.filters, self.filters * len(self.patches)
        return [(n, self.width**2), (n,), (self.outputs, features), (self.outputs,)]

    def scalar(self, x, K, b, V, c):
        patches = [[x[k] for k in patch] for patch in self.patches]
        return times(V, [relu(u) for patch in patches for u in times(K, patch, b)], c)

    def on_arrays(self, f, X, K, b, V, c):
        """By patches and a matrix product, which JAX runs faster here than its own convolution."""
        h = f.relu(X[..., np.array(self.patches)] @ K.T + b)
        return h.reshape(*X.shape[:-1], -1) @ V.T + c


@dataclass
class Attention(Network):
    width: int
    tokens: int

    def __str__(self):
        return f"Attention: width {self.width}, {self.tokens} tokens"

    def __post_init__(self):
        self.inputs = self.width * self.tokens

    def shapes(self):
        return [*[(self.width, self.width)] * 3, (1, self.width), (1,)]

    def scalar(self, x, Q, K, V, W, c):
        tokens = [x[i : i + self.width] for i in range(0, len(x), self.width)]
        mixed = attend(*([times(M, t) for t in tokens] for M in (Q, K, V)), masked=False)
        return times(W, list(map(mean, zip(*mixed, strict=True))), c)

    def on_arrays(self, f, X, Q, K, V, W, c):
        t = X.reshape(*X.shape[:-1], self.tokens, self.width)
        shares = f.softmax((t @ Q.T) @ (t @ K.T).mT * self.width**-0.5)
        return (shares @ (t @ V.T)).mean(-2) @ W.T + c


@dataclass
class Sums(Network):
    inputs: int
    hidden: int

    def __str__(self):
        return f"{self.inputs}-{self.hidden}-1 by `sum(w * x for …)`"

    def shapes(self):
        return [(self.hidden, self.inputs), (self.hidden,), (1, self.hidden), (1,)]

    def scalar(self, x, W, b, V, c):
        def neuron(weights, bias, xs):
            return sum((w * x for w, x in zip(weights, xs, strict=True)), bias)

        h = [neuron(row, bias, x).tanh() for row, bias in zip(W, b, strict=True)]
        return [neuron(V[0], c[0], h)]

    def on_arrays(self, f, X, W, b, V, c):
        return f.tanh(X @ W.T + b) @ V.T + c


@dataclass
class Transformer(Network):
    """One masked block, which gives scores for the next letter after each letter."""

    width: int
    inputs: int
    outputs: int = 27

    def __str__(self):
        return f"Transformer: width {self.width}, {self.inputs} of {self.outputs} letters"

    def data(self, rng, rows):
        text = rng.integers(0, 3, (rows, self.inputs + 1)).cumsum(1) % self.outputs
        return text[:, :-1].astype(float), text[:, 1:].astype(float)

    def shapes(self):
        d, letters = self.width, self.outputs
        return [(letters, d), (self.inputs, d), *[(d, d)] * 3, (2 * d, d), (d, 2 * d), (letters, d)]

    def scalar(self, x, E, P, Q, K, V, A, B, W):
        def plus(a, b):
            return [u + v for u, v in zip(a, b, strict=True)]

        def normed(a):
            scale = (dot(a, a) / len(a) + 1e-5) ** -0.5
            return [u * scale for u in a]

        hs = [plus(pick(E, letter), place) for letter, place in zip(x, P, strict=True)]
        ns = list(map(normed, hs))
        hs = list(map(plus, hs, attend(*([times(M, n) for n in ns] for M in (Q, K, V)), True)))
        hs = [plus(h, times(B, list(map(relu, times(A, normed(h)))))) for h in hs]
        return [u for h in hs for u in times(W, h)]

    def on_arrays(self, f, X, E, P, Q, K, V, A, B, W):
        def normed(a):
            return a * ((a * a).mean(-1)[..., None] + 1e-5) ** -0.5

        h = E[f.whole(X)] + P
        n, mask = normed(h), f.array(np.triu(np.full((self.inputs, self.inputs), -1e30), 1))
        h = h + f.softmax((n @ Q.T) @ (n @ K.T).mT * self.width**-0.5 + mask) @ (n @ V.T)
        return (h + f.relu(normed(h) @ A.T) @ B.T) @ W.T
