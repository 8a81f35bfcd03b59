"""`fit(engine="tape")` on networks that are not MLPs: python benchmarks/any_graph.py

All start from the same weights, use plain SGD, and must end at the same weights. Retrograd's time
is the whole call of `fit`, with its checks and its recording. JAX runs `jit` over a `lax.scan` of
the epoch, and its compilation is not timed. PyTorch is timed on a few updates, as they all cost
the same.
"""

from functools import partial
from types import SimpleNamespace

import numpy as np
from graphs import Attention, Convolution, Recurrent, Sums, Transformer
from timing import duration, header, medians, race, row

import nn
from autograd import Value, mean

ROWS, RATE = 2048, 0.01

# Each network, with the epochs of a long run at batch 1 and at batch 32.
TUNED_ON = [
    (Recurrent(16, 20), 20, 40),
    (Convolution(4, 3, 8), 50, 100),
    (Attention(8, 6), 50, 100),
    (Sums(10, 16), 300, 600),
    (Transformer(16, 8), 20, 50),
]
UNSEEN = [
    (Recurrent(23, 11), 20, 40),
    (Convolution(6, 4, 10, outputs=3), 40, 60),
    (Attention(12, 9), 30, 40),
    (Sums(21, 27), 200, 300),
    (Transformer(12, 11, outputs=31), 20, 50),
]


def job(network):
    rng = np.random.default_rng(0)
    weights = [rng.normal(size=shape) * 0.5 / shape[-1] ** 0.5 for shape in network.shapes()]
    return weights, *network.data(rng, ROWS)


def with_retrograd(network, batch, epochs):
    first, X, Y = job(network)
    values = [np.frompyfunc(Value, 1, 1)(W) for W in first]
    lists, parameters = [W.tolist() for W in values], [w for W in values for w in W.flat]
    numbers, n = [w.data for w in parameters], network.outputs

    def each_letter(scores, letters):
        return mean(nn.softmax_cross_entropy(scores[i * n :][:n], y) for i, y in enumerate(letters))

    loss = nn.squared_error if n == 1 else nn.softmax_cross_entropy
    loss = each_letter if isinstance(network, Transformer) else loss

    def run():
        for w, number in zip(parameters, numbers, strict=True):
            w.data = number
        nn.fit(
            lambda x: network.scalar(x, *lists),
            *(X, Y),
            loss=loss,
            optimizer=nn.SGD(parameters, RATE),
            batch_size=batch,
            epochs=epochs,
            shuffle=False,
            progress=False,
            engine="tape",
        )
        return [w.data for w in parameters]

    return run


def array_loss(network, f, weights, X, Y):
    scores = network.on_arrays(f, X, *weights)
    if network.outputs == 1:
        return ((scores - Y) ** 2).mean()
    ones = f.one_hot(f.whole(Y), network.outputs) if isinstance(network, Transformer) else Y
    return -(ones * f.log_softmax(scores)).sum(-1).mean()


def with_jax(network, batch):
    import jax

    jax.config.update("jax_enable_x64", True)
    f = SimpleNamespace(
        **{x: getattr(jax.numpy, x) for x in ("array", "moveaxis", "tanh", "zeros_like")},
        **{x: getattr(jax.nn, x) for x in ("relu", "softmax", "log_softmax", "one_hot")},
        fold=lambda step, h, us: jax.lax.scan(lambda h, u: (step(h, u), None), h, us)[0],
        whole=lambda X: X.astype(int),
    )

    def update(weights, examples):
        loss, gradients = jax.value_and_grad(partial(array_loss, network, f))(weights, *examples)
        return [W - RATE * G for W, G in zip(weights, gradients, strict=True)], loss

    epoch = jax.jit(partial(jax.lax.scan, update))
    first, *tables = job(network)
    shape = (-1, batch) if batch > 1 else (ROWS,)
    first, batches = (
        [*map(f.array, first)],
        [f.array(T.reshape(*shape, T.shape[1])) for T in tables],
    )
    jax.block_until_ready(epoch(first, batches))

    def run(epochs):
        weights = first
        for _ in range(epochs):
            weights, _ = epoch(weights, batches)
        return np.concatenate([np.ravel(W) for W in weights])

    return run


def with_pytorch(network, batch, updates):
    from functools import reduce

    import torch

    f = SimpleNamespace(
        **{x: getattr(torch, x) for x in ("moveaxis", "tanh", "zeros_like", "relu")},
        **{x: partial(getattr(torch, x), dim=-1) for x in ("softmax", "log_softmax")},
        array=torch.tensor,
        one_hot=torch.nn.functional.one_hot,
        fold=lambda step, h, us: reduce(step, us, h),
        whole=torch.Tensor.long,
    )
    first, *tables = job(network)
    batches = list(zip(*(torch.tensor(T).split(batch) for T in tables), strict=True))[:updates]
    weights = [torch.tensor(W, requires_grad=True) for W in first]
    optimizer = torch.optim.SGD(weights, RATE, fused=True)

    def run():
        for examples in batches:
            optimizer.zero_grad()
            array_loss(network, f, weights, *examples).backward()
            optimizer.step()

    run()
    return run


def measure():
    figures = {}
    for network, *lengths in TUNED_ON + UNSEEN:
        for batch, epochs in zip((1, 32), lengths, strict=True):
            jax, updates = with_jax(network, batch), ROWS // batch
            assert np.allclose(with_retrograd(network, batch, 1)(), jax(1), rtol=1e-6, atol=1e-9)
            ours, theirs, pytorch = race(
                with_retrograd(network, batch, epochs),
                partial(jax, epochs),
                with_pytorch(network, batch, 32),
                rounds=1,
            )
            figures[str(network), batch] = [
                ours / epochs / updates,
                theirs / ours,
                pytorch / 32 * updates * epochs / ours,
            ]
    return figures


if __name__ == "__main__":
    figures = medians(measure, processes=3)
    for title, networks in (("Sizes tuned on", TUNED_ON), ("Sizes not tuned on", UNSEEN)):
        columns = "Batch", "Epochs", "Per update", "× JAX", "× PyTorch"
        header(title, *columns)
        for network, *lengths in networks:
            for batch, epochs in zip((1, 32), lengths, strict=True):
                seconds, *ratios = figures[str(network), batch]
                row(network, batch, epochs, duration(seconds), *(f"{x:.1f}" for x in ratios))
