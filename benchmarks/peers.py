"""One training job, written for JAX, PyTorch and scikit-learn as their own experts would.

Each function returns `run`, which trains from the job's first weights and gives the trained
(W, b) pairs. Compilation and moving the data happen before that, outside the timing.
"""

import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nn import MLP


@dataclass
class Job:
    sizes: tuple[int, ...]
    activation: str
    batch: int
    rows: int
    epochs: int
    optimizer: str = "sgd"  # or "momentum", "adam", "rmsprop"
    lr: float = 0.01

    @property
    def classifies(self):
        """Softmax cross-entropy with three or more outputs, and otherwise squared error."""
        return self.sizes[-1] > 2

    def model(self):
        return MLP(self.sizes[0], self.sizes[1:], self.activation, seed=0)

    @cached_property
    def weights(self):
        return weights_of(self.model())

    @cached_property
    def data(self):
        rng = np.random.default_rng(0)
        X = rng.normal(size=(self.rows, self.sizes[0]))
        scores = np.tanh(
            X @ rng.normal(size=(self.sizes[0], self.sizes[-1])) / self.sizes[0] ** 0.5
        )
        return X, np.eye(self.sizes[-1])[scores.argmax(1)] if self.classifies else scores

    def loss(self, weights):
        h, Y = self.data
        activate = {
            "relu": lambda u: np.maximum(u, 0),
            "tanh": np.tanh,
            "sigmoid": lambda u: 1 / (1 + np.exp(-u)),
            "softplus": lambda u: np.logaddexp(0, u),
        }[self.activation]
        for W, b in weights[:-1]:
            h = activate(h @ W.T + b)
        u = h @ weights[-1][0].T + weights[-1][1]
        if self.classifies:
            return np.mean(np.logaddexp.reduce(u, 1) - (u * Y).sum(1))
        return np.mean(((u - Y) ** 2).sum(1))


def weights_of(model):
    return [
        (
            np.array([[w.data for w in n.w] for n in x.neurons]),
            np.array([n.b.data for n in x.neurons]),
        )
        for x in model.layers
    ]


def with_jax(job):
    import jax

    jax.config.update("jax_enable_x64", True)
    jnp, tree = jax.numpy, jax.tree.map
    activate = getattr(jax.nn, job.activation)

    def loss(weights, h, Y):
        for W, b in weights[:-1]:
            h = activate(h @ W + b)
        u = h @ weights[-1][0] + weights[-1][1]
        return jnp.mean(jnp.sum(-Y * jax.nn.log_softmax(u) if job.classifies else (u - Y) ** 2, -1))

    def update(state, batch):
        w, m, s, t = state
        value, g = jax.value_and_grad(loss)(w, *batch)
        if job.optimizer == "sgd":
            w = tree(lambda w, g: w - job.lr * g, w, g)
        elif job.optimizer == "momentum":
            m = tree(lambda m, g: 0.9 * m - job.lr * g, m, g)
            w = tree(jnp.add, w, m)
        elif job.optimizer == "rmsprop":
            s = tree(lambda s, g: 0.99 * s + (1 - 0.99) * g * g, s, g)
            w = tree(lambda w, g, s: w - job.lr * g / (jnp.sqrt(s) + 1e-8), w, g, s)
        else:
            t += 1
            m = tree(lambda m, g: 0.9 * m + (1 - 0.9) * g, m, g)
            s = tree(lambda s, g: 0.999 * s + (1 - 0.999) * g * g, s, g)
            rate, scale = job.lr / (1 - 0.9**t), 1 / (1 - 0.999**t)
            w = tree(lambda w, m, s: w - rate * m / (jnp.sqrt(scale * s) + 1e-8), w, m, s)
        return (w, m, s, t), value

    @jax.jit
    def epoch(state, batches):
        state, losses = jax.lax.scan(update, state, batches)
        return state, losses.mean()

    shape = (-1, job.batch) if job.batch > 1 else (job.rows,)
    batches = [jnp.array(table.reshape(*shape, table.shape[1])) for table in job.data]
    first = [(jnp.array(W.T), jnp.array(b)) for W, b in job.weights]
    zeros = tree(jnp.zeros_like, first)
    used = job.optimizer in ("momentum", "adam"), job.optimizer in ("rmsprop", "adam")
    start = (first, *(zeros if flag else None for flag in used), jnp.zeros(()))
    jax.block_until_ready(epoch(start, batches))

    def run():
        state = start
        for _ in range(job.epochs):
            state, _ = epoch(state, batches)
        return [(np.array(W).T, np.array(b)) for W, b in state[0]]

    return run


def with_pytorch(job):
    import torch
    from torch.nn import functional as F

    activate = getattr(F, job.activation)
    X, Y = map(torch.tensor, job.data)
    batches = list(
        zip(
            X.split(job.batch), (Y.argmax(1) if job.classifies else Y).split(job.batch), strict=True
        )
    )

    def run():
        weights = [[torch.tensor(a, requires_grad=True) for a in pair] for pair in job.weights]
        flat = [a for pair in weights for a in pair]
        optimizer = {
            "sgd": lambda: torch.optim.SGD(flat, job.lr, fused=True),
            "momentum": lambda: torch.optim.SGD(flat, job.lr, 0.9, fused=True),
            "rmsprop": lambda: torch.optim.RMSprop(flat, job.lr),
            "adam": lambda: torch.optim.Adam(flat, job.lr, fused=True),
        }[job.optimizer]()
        for h, y in batches * job.epochs:
            for pair in weights[:-1]:
                h = activate(F.linear(h, *pair))
            u = F.linear(h, *weights[-1])
            loss = F.cross_entropy(u, y) if job.classifies else F.mse_loss(u, y) * u.shape[1]
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        return [[a.detach().numpy() for a in pair] for pair in weights]

    return run


def with_scikit_learn(job):
    """None where it lacks the activation, or has no optimiser with the same equations."""
    from sklearn.neural_network import MLPClassifier, MLPRegressor

    if job.activation == "softplus" or job.optimizer not in ("sgd", "momentum"):
        return None
    warnings.simplefilter("ignore")
    X, Y = job.data
    y = Y.argmax(1) if job.classifies else Y.squeeze()

    def run():
        model = (MLPClassifier if job.classifies else MLPRegressor)(
            hidden_layer_sizes=job.sizes[1:-1],
            activation=job.activation.replace("sigmoid", "logistic"),
            solver="sgd",
            alpha=0,
            batch_size=job.batch,
            learning_rate_init=job.lr * (1 if job.classifies else 2),  # its squared error has a ½
            momentum=0.9 * (job.optimizer == "momentum"),
            nesterovs_momentum=False,
            shuffle=False,
            max_iter=job.epochs,
            n_iter_no_change=job.epochs,
        )
        layers = iter(job.weights)
        model._init_coef = lambda *_: tuple(a.T.copy() for a in next(layers))
        model.fit(X, y)
        return [(W.T, b) for W, b in zip(model.coefs_, model.intercepts_, strict=True)]

    return run
