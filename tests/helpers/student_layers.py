"""Twelve layers as students write them, each in two styles, and one-line bugs to put in them.

The first style is vectorised, with a cache. The second has loops, classes, a state, or calls that
`Value`s cannot pass through.
"""

import numpy as np

SOURCES = {
    "dense": """
def forward(x, w, b):
    return x @ w + b, (x, w)
def backward(dout, cache):
    x, w = cache
    dx = dout @ w.T
    dw = x.T @ dout
    db = dout.sum(axis=0)
    return dx, dw, db
""",
    "dense 2": """
class Dense:
    def forward(self, x, w, b):
        self.x, self.w = np.asarray(x, dtype=float), w
        return np.einsum("nd,dm->nm", self.x, w) + b
    def backward(self, g):
        dw, db = np.zeros_like(self.w), np.zeros(g.shape[1])
        for n in range(len(g)):
            dw += np.outer(self.x[n], g[n])
            db += g[n]
        return g.dot(self.w.T), dw, db
layer = Dense()
forward, backward = layer.forward, layer.backward
""",
    "relu": """
def forward(x):
    return np.maximum(0, x), x
def backward(dout, x):
    return dout * (x > 0)
""",
    "relu 2": """
def forward(x):
    x[x < 0] = 0
    return x
def backward(dout, out):
    dout[out <= 0] = 0
    return dout
""",
    "sigmoid": """
def forward(x):
    s = 1 / (1 + np.exp(-x))
    return s, s
def backward(dout, s):
    return dout * s * (1 - s)
""",
    "sigmoid 2": """
def forward(x):
    return np.exp(-np.logaddexp(0, -x))
def backward(dout, x):
    return dout / (2 + 2 * np.cosh(x))
""",
    "softmax loss": """
def forward(x, y):
    e = np.exp(x - x.max(axis=1, keepdims=True))
    p = e / e.sum(axis=1, keepdims=True)
    return -np.log(p[np.arange(len(x)), y]).mean(), (p, y)
def backward(dout, cache):
    p, y = cache
    dx = p.copy()
    dx[np.arange(len(p)), y] -= 1
    return dout * dx / len(p)
""",
    "softmax loss 2": """
def forward(x, y):
    loss, dx = 0.0, np.zeros_like(x)
    for n, row in enumerate(x):
        total = sum(math.exp(s) for s in row)
        loss += math.log(total) - row[y[n]]
        dx[n] = np.exp(row) / total - (np.arange(len(row)) == y[n])
    return loss / len(x), dx / len(x)
def backward(dout, dx):
    return dout * dx
""",
    "dropout": """
def forward(x, p):
    mask = (np.random.rand(*x.shape) < p) / p
    return x * mask, mask
def backward(dout, mask):
    return dout * mask
""",
    "dropout 2": """
rng = np.random.default_rng()
def forward(x, p):
    keep = rng.random(x.shape) < p
    return np.where(keep, x / p, 0), (keep, p)
def backward(dout, cache):
    keep, p = cache
    return dout * keep / p
""",
    "convolution": """
def forward(x, w, b):
    (N, C, H, W), (F, _, K, _) = x.shape, w.shape
    out = np.zeros((N, F, H - K + 1, W - K + 1))
    for i in range(H - K + 1):
        for j in range(W - K + 1):
            out[:, :, i, j] = np.tensordot(x[:, :, i:i + K, j:j + K], w, ([1, 2, 3], [1, 2, 3])) + b
    return out, (x, w, K)
def backward(dout, cache):
    x, w, K = cache
    dx, dw = np.zeros_like(x), np.zeros_like(w)
    for i in range(dout.shape[2]):
        for j in range(dout.shape[3]):
            dx[:, :, i:i + K, j:j + K] += np.tensordot(dout[:, :, i, j], w, 1)
            dw += np.tensordot(dout[:, :, i, j].T, x[:, :, i:i + K, j:j + K], 1)
    db = dout.sum(axis=(0, 2, 3))
    return dx, dw, db
""",
    "convolution 2": """
def forward(x, w, b):
    K = w.shape[2]
    windows = np.lib.stride_tricks.sliding_window_view(x.astype(float), (K, K), (2, 3))
    return np.einsum("ncijkl,fckl->nfij", windows, w) + b[:, None, None], (x, w, windows)
def backward(dout, cache):
    x, w, windows = cache
    dx, db, K = np.zeros(x.shape), np.zeros(len(w)), w.shape[2]
    for n, f, i, j in np.ndindex(dout.shape):
        dx[n, :, i:i + K, j:j + K] += w[f] * dout[n, f, i, j]
        db[f] += dout[n, f, i, j]
    return dx, np.einsum("ncijkl,nfij->fckl", windows, dout), db
""",
    "pooling": """
def forward(x):
    N, C, H, W = x.shape
    blocks = x.reshape(N, C, H // 2, 2, W // 2, 2)
    out = blocks.max(axis=(3, 5))
    return out, (x, blocks == out[:, :, :, None, :, None])
def backward(dout, cache):
    x, mask = cache
    return (dout[:, :, :, None, :, None] * mask).reshape(x.shape)
""",
    "pooling 2": """
def forward(x):
    N, C, H, W = x.shape
    out = np.zeros((N, C, H - 1, W - 1))
    for n, c, i, j in np.ndindex(out.shape):
        out[n, c, i, j] = float(np.mean(x[n, c, i:i + 2, j:j + 2]))
    return out, x.shape
def backward(dout, shape):
    dx = np.zeros(shape)
    for n, c, i, j in np.ndindex(dout.shape):
        dx[n, c, i:i + 2, j:j + 2] += dout[n, c, i, j] / 4
    return dx
""",
    "batch norm": """
def forward(x, gamma, beta, settings):
    mu, var = x.mean(axis=0), x.var(axis=0)
    settings["running_mean"] = 0.9 * settings.get("running_mean", 0) + 0.1 * mu
    std = np.sqrt(var + 1e-5)
    xhat = (x - mu) / std
    return gamma * xhat + beta, (xhat, gamma, std)
def backward(dout, cache):
    xhat, gamma, std = cache
    d = dout * gamma
    dx = (d - d.mean(axis=0) - xhat * (d * xhat).mean(axis=0)) / std
    dgamma = (dout * xhat).sum(axis=0)
    dbeta = dout.sum(axis=0)
    return dx, dgamma, dbeta
""",
    "batch norm 2": """
running = np.zeros(1)
def forward(x, gamma, beta, settings):
    N = len(x)
    mu = 1.0 / N * np.sum(x, axis=0)
    xmu = x - mu
    var = 1.0 / N * np.sum(xmu**2, axis=0)
    running[:] += float(mu[0])
    ivar = 1.0 / np.sqrt(var + 1e-5)
    return gamma * xmu * ivar + beta, (xmu, ivar, gamma, N)
def backward(dout, cache):
    xmu, ivar, gamma, N = cache
    dxhat = dout * gamma
    dvar = -0.5 * np.sum(dxhat * xmu, axis=0) * ivar**3
    dxmu = dxhat * ivar + 2 * xmu * dvar / N
    dx = dxmu - np.sum(dxmu, axis=0) / N
    return dx, np.sum(dout * xmu * ivar, axis=0), np.sum(dout, axis=0)
""",
    "layer norm": """
def forward(x, gamma, beta):
    centred = x - x.mean(axis=1, keepdims=True)
    std = ((centred**2).mean(axis=1, keepdims=True) + 1e-5) ** 0.5
    return gamma * centred / std + beta, (centred / std, gamma, std)
def backward(dout, cache):
    xhat, gamma, std = cache
    d = dout * gamma
    through_mean = d.mean(axis=1, keepdims=True)
    through_var = xhat * (d * xhat).mean(axis=1, keepdims=True)
    return (d - through_mean - through_var) / std, (dout * xhat).sum(0), dout.sum(0)
""",
    "layer norm 2": """
def forward(x, gamma, beta):
    xhat = np.array([(row - np.mean(row)) / np.sqrt(np.var(row) + 1e-5) for row in x])
    return xhat * gamma + beta, (x, xhat, gamma)
def backward(dout, cache):
    x, xhat, gamma = cache
    D, dx = x.shape[1], np.empty_like(x)
    for n in range(len(x)):
        jacobian = (np.eye(D) - 1 / D - np.outer(xhat[n], xhat[n]) / D) / np.sqrt(x[n].var() + 1e-5)
        dx[n] = jacobian @ (dout[n] * gamma)
    return {"dx": dx, "dgamma": np.einsum("nd,nd->d", dout, xhat), "dbeta": sum(dout)}
""",
    "embedding": """
def forward(words, w):
    return w[words], (words, w)
def backward(dout, cache):
    words, w = cache
    dw = np.zeros_like(w)
    np.add.at(dw, words, dout)
    return dw
""",
    "embedding 2": """
def forward(words, w):
    return np.eye(len(w))[words] @ w.astype(np.float64), (words, w.shape)
def backward(dout, cache):
    words, shape = cache
    dw = np.zeros(shape)
    for n, t in np.ndindex(words.shape):
        dw[words[n, t]] += dout[n, t]
    return None, dw
""",
    "recurrent": """
def forward(x, h, wx, wh, b):
    new = np.tanh(x @ wx + h @ wh + b)
    return new, (x, h, wx, wh, new)
def backward(dout, cache):
    x, h, wx, wh, new = cache
    da = dout * (1 - new**2)
    return da @ wx.T, da @ wh.T, x.T @ da, h.T @ da, da.sum(axis=0)
""",
    "recurrent 2": """
def forward(x, h, wx, wh, b):
    hs = [h]
    for t in range(3):
        hs.append(np.tanh(np.dot(x, wx) + np.dot(hs[-1], wh) + b))
    return hs[-1], (x, hs, wx, wh)
def backward(dh, cache):
    x, hs, wx, wh = cache
    dx = dwx = dwh = db = 0
    for t in reversed(range(3)):
        da = dh * (1 - hs[t + 1] ** 2)
        dx += da.dot(wx.T)
        dwx += x.T.dot(da)
        dwh += hs[t].T.dot(da)
        db += da.sum(0)
        dh = da.dot(wh.T)
    return dx, dh, dwx, dwh, db
""",
    "attention": """
def forward(q, k, v):
    s = q @ k.T / np.sqrt(q.shape[1])
    e = np.exp(s - s.max(axis=1, keepdims=True))
    p = e / e.sum(axis=1, keepdims=True)
    return p @ v, (q, k, v, p)
def backward(dout, cache):
    q, k, v, p = cache
    dp = dout @ v.T
    ds = p * (dp - (dp * p).sum(axis=1, keepdims=True))
    ds = ds / np.sqrt(q.shape[1])
    return ds @ k, ds.T @ q, p.T @ dout
""",
    "attention 2": """
def forward(q, k, v):
    s = np.einsum("id,jd->ij", q, k) / math.sqrt(q.shape[1])
    p = np.exp(np.where(np.tri(len(q), dtype=bool), s, -np.inf))
    p /= p.sum(-1)[:, None]
    return p.dot(v), dict(q=q, k=k, v=v, p=p)
def backward(dout, c):
    ds = np.array([(np.diag(p) - np.outer(p, p)) @ c["v"] @ g for p, g in zip(c["p"], dout)])
    ds /= math.sqrt(c["q"].shape[1])
    dq, dk, dv = ds @ c["k"], ds.T @ c["q"], c["p"].T @ dout
    return dq, dk, dv
""",
    "network": """
def forward(x, w1, b1, w2, t):
    h = np.maximum(0, x @ w1 + b1)
    error = h @ w2 - t
    penalty = 0.05 * (np.sum(w1**2) + np.sum(w2**2))
    return np.sum(error**2) / len(x) + penalty, (x, w1, w2, h, error)
def backward(dout, cache):
    x, w1, w2, h, error = cache
    de = 2 * error / len(x)
    dh = (de @ w2.T) * (h > 0)
    dw1 = x.T @ dh + 0.1 * w1
    dw2 = h.T @ de + 0.1 * w2
    return dout * dh @ w1.T, dout * dw1, dout * dh.sum(0), dout * dw2, None
""",
    "network 2": """
def forward(x, w1, b1, w2, t):
    z = x.dot(w1) + b1
    h = z * (z > 0)
    loss = 0.5 * np.mean((h.dot(w2) - t) ** 2) + 0.01 * np.abs(w2).sum()
    return loss, (x, w1, w2, z, h, t)
def backward(dout, cache):
    x, w1, w2, z, h, t = cache
    de = dout * (h.dot(w2) - t) / t.size
    dz = de.dot(w2.T)
    dz[z <= 0] = 0
    dw2 = h.T.dot(de) + dout * 0.01 * np.sign(w2)
    return dz.dot(w1.T), x.T.dot(dz), dz.sum(0), dw2, -de
""",
}

# A tuple stands for an array of that shape. Many are square, so that a slip raises no error.
ARGUMENTS = {
    "dense": [(4, 4), (4, 4), (4,)],
    "relu": [(4, 5)],
    "sigmoid": [(4, 5)],
    "softmax loss": [(5, 4), np.array([0, 3, 1, 1, 2])],
    "dropout": [(6, 8), 0.6],
    "convolution": [(2, 2, 5, 5), (3, 2, 3, 3), (3,)],
    "pooling": [(2, 2, 4, 4)],
    "batch norm": [(6, 6), (6,), (6,), {}],
    "layer norm": [(4, 6), (6,), (6,)],
    "embedding": [np.array([[0, 3, 1], [3, 3, 0]]), (5, 4)],
    "recurrent": [(3, 4), (3, 5), (4, 5), (5, 5), (5,)],
    "attention": [(4, 3), (4, 3), (4, 3)],
    "network": [(5, 4), (4, 6), (6,), (6, 3), (5, 3)],
}

MEAN, VARIANCE = "path through the mean lost", "path through the variance lost"
BOTH = "paths through the mean and the variance lost"
ACTIVATION, MASK = "activation's derivative left out", "mask not applied"

# The layer, the right text, the wrong text, and the cause, or "" where the table has none.
BUGS = [
    ("dense", "x.T @ dout", "dout.T @ x", "transposed"),
    ("dense", "dout @ w.T", "dout @ w", "transposed"),
    ("dense", "x.T @ dout", "x @ dout", "transposed"),
    ("dense", "dout.sum(axis=0)", "dout", "not summed"),
    ("dense", "dout.sum(axis=0)", "dout.sum(axis=1)", "wrong axis"),
    ("dense", "dout.sum(axis=0)", "dout.sum()", "wrong axis"),
    ("dense", "dout.sum(axis=0)", "dout.mean(axis=0)", "factor"),
    ("dense", "dout.sum(axis=0)", "dout.sum(axis=0)[:, None]", "wrong shape"),
    ("dense", "x.T @ dout", "2 * x.T @ dout", "factor"),
    ("dense", "x.T @ dout", "-x.T @ dout", "factor"),
    ("dense", "x.T @ dout", "np.zeros_like(w)", "left at zero"),
    ("dense", "dx, dw, db", "dw, dx, db", "swapped"),
    ("dense", "dx, dw, db", "dx, db, dw", "swapped"),
    ("dense", "dout @ w.T", "np.ones_like(dout) @ w.T", "dout left out"),
    ("dense 2", "dw += ", "dw = ", "overwritten"),
    ("dense 2", "db += ", "db = ", "overwritten"),
    ("dense 2", "outer(self.x[n], g[n])", "outer(g[n], self.x[n])", "transposed"),
    ("dense 2", "dw, db\n", "dw / len(g), db\n", "factor"),
    ("relu", "dout * (x > 0)", "dout", MASK),
    ("relu", "dout * (x > 0)", "1.0 * (x > 0)", "dout left out"),
    ("relu", "dout * (x > 0)", "dout * np.maximum(0, x)", ""),
    ("relu", "(x > 0)", "(dout > 0)", ""),
    ("relu 2", "out <= 0", "out < 0", MASK),
    ("sigmoid", "dout * s * (1 - s)", "s * (1 - s)", "dout left out"),
    ("sigmoid", "(1 - s)", "(s - 1)", "factor"),
    ("sigmoid 2", "dout / (2", "1 / (2", "dout left out"),
    ("sigmoid 2", "2 + 2 * np", "1 + np", "factor"),
    ("softmax loss", " / len(p)", "", "factor"),
    ("softmax loss", " / len(p)", " / p.size", "factor"),
    ("softmax loss", "dout * dx", "dx", "dout left out"),
    ("softmax loss", "-= 1", "+= 1", ""),
    ("softmax loss 2", "dx / len(x)", "dx", "factor"),
    ("softmax loss 2", "dout * dx", "-dout * dx", "factor"),
    ("dropout", "dout * mask", "dout", MASK),
    ("dropout", "dout * mask", "dout * (mask > 0)", "factor"),
    ("dropout", "dout * mask", "mask", "dout left out"),
    ("dropout 2", "dout * keep / p", "dout / p", MASK),
    ("dropout 2", "keep / p", "keep * p", "factor"),
    ("convolution", "K] += ", "K] = ", "overwritten"),
    ("convolution", "dw += ", "dw = ", "overwritten"),
    ("convolution", "axis=(0, 2, 3)", "axis=(2, 3)", "not summed"),
    ("convolution", "axis=(0, 2, 3)", "axis=(0, 1, 2)", "wrong axis"),
    ("convolution", "dx, dw, db", "dx, dw.swapaxes(2, 3), db", "transposed"),
    ("convolution", "dout.sum(", "dout.mean(", "factor"),
    ("convolution 2", "K] += ", "K] = ", "overwritten"),
    ("convolution 2", "db[f] += ", "db[f] = ", "overwritten"),
    ("convolution 2", "w[f] * dout[n, f, i, j]", "w[f]", "dout left out"),
    ("convolution 2", "nfij->fckl", "nfij->cfkl", "transposed"),
    ("pooling", "] * mask)", "] * np.ones(mask.shape))", MASK),
    ("pooling", "dout[:, :, :, None, :, None] * mask", "1.0 * mask", "dout left out"),
    ("pooling 2", "2] += ", "2] = ", "overwritten"),
    ("pooling 2", " / 4", "", "factor"),
    ("batch norm", " - d.mean(axis=0)", "", MEAN),
    ("batch norm", " - xhat * (d * xhat).mean(axis=0)", "", VARIANCE),
    ("batch norm", " - d.mean(axis=0) - xhat * (d * xhat).mean(axis=0)", "", BOTH),
    ("batch norm", "dx, dgamma, dbeta", "dx, dbeta, dgamma", "swapped"),
    ("batch norm", "(dout * xhat).sum(axis=0)", "(dout * xhat).sum(axis=1)", "wrong axis"),
    ("batch norm", "(dout * xhat).sum(axis=0)", "dout * xhat", "not summed"),
    ("batch norm", "dout * gamma", "dout", ""),
    ("batch norm 2", " - np.sum(dxmu, axis=0) / N", "", MEAN),
    ("batch norm 2", " + 2 * xmu * dvar / N", "", VARIANCE),
    ("batch norm 2", "return dx,", "return dxhat * ivar,", BOTH),
    ("layer norm", " - through_mean", "", MEAN),
    ("layer norm", " - through_var", "", VARIANCE),
    ("layer norm", "dout.sum(0)", "dout.sum(1)", "wrong axis"),
    ("layer norm", "(dout * xhat).sum(0)", "(dout * xhat).sum(1)", "wrong axis"),
    ("layer norm 2", " - 1 / D", "", MEAN),
    ("layer norm 2", " - np.outer(xhat[n], xhat[n]) / D", "", VARIANCE),
    ("embedding", "np.add.at(dw, words, dout)", "dw[words] += dout", "overwritten"),
    ("embedding", "words, dout)", "words, 1)", "dout left out"),
    ("embedding 2", "]] += ", "]] = ", "overwritten"),
    ("recurrent", " * (1 - new**2)", "", ACTIVATION),
    ("recurrent", "da @ wh.T", "da @ wh", "transposed"),
    ("recurrent", "h.T @ da", "da.T @ h", "transposed"),
    ("recurrent", "x.T @ da, h.T @ da", "h.T @ da, x.T @ da", "swapped"),
    ("recurrent", "da.sum(axis=0)", "da", "not summed"),
    ("recurrent", "1 - new**2", "1 - new", ""),
    ("recurrent 2", "dwh += ", "dwh = ", "overwritten"),
    ("recurrent 2", "dx += ", "dx = ", "overwritten"),
    ("recurrent 2", "db += ", "db = ", "overwritten"),
    ("attention", "ds / np.sqrt(q.shape[1])", "ds", "factor"),
    ("attention", " - (dp * p).sum(axis=1, keepdims=True)", "", "path through the divisor lost"),
    ("attention", "ds @ k, ds.T @ q", "ds.T @ q, ds @ k", "swapped"),
    ("attention", "p.T @ dout", "p @ dout", ""),
    ("attention 2", "return dq, dk, dv", "return dq, dv, dk", "swapped"),
    ("attention 2", "ds /= math.sqrt(", "ds /= (", "factor"),
    ("network", " * (h > 0)", "", MASK),
    ("network", " + 0.1 * w1", "", "penalty missing"),
    ("network", "0.1 * w2", "0.05 * w2", "penalty missing"),
    ("network", "dout * dw2", "dw2", "dout left out"),
    ("network 2", "dz[z <= 0] = 0", "pass", MASK),
    ("network 2", " + dout * 0.01 * np.sign(w2)", "", "penalty missing"),
    ("network 2", "dw2, -de", "dw2, de", "factor"),
]


def layer(name, old="", new=""):
    """The forward and backward functions, with one piece of text changed."""
    source = SOURCES[name]
    assert not old or source.count(old) == 1, (name, old)
    names = {"__name__": "student"}
    exec(f"import math\nimport numpy as np\n{source.replace(old, new)}", names)
    return names["forward"], names["backward"]


def arguments(name, seed=0, dtype=float):
    rng = np.random.default_rng(seed)
    given = ARGUMENTS[name.removesuffix(" 2")]
    return [rng.normal(size=x).astype(dtype) if isinstance(x, tuple) else x for x in given]


def deep_relu_network(seed, depth=8, width=10, dtype=float):
    """A loss, its arrays and their right gradients, with weights of size 0.05 and biases of 0."""
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(4, width)).astype(dtype), rng.integers(width, size=4)
    params = {}
    for k in range(depth):
        params[f"W{k}"] = (0.05 * rng.normal(size=(width, width))).astype(dtype)
        params[f"b{k}"] = np.zeros(width, dtype)

    def activations(p):
        hs = [x]
        for k in range(depth):
            z = hs[-1] @ p[f"W{k}"] + p[f"b{k}"]
            hs.append(np.maximum(0, z) if k < depth - 1 else z)
        return hs, np.exp(z) / np.exp(z).sum(axis=1, keepdims=True)

    def loss(p):
        return -np.log(activations(p)[1][range(4), y]).mean()

    hs, d = activations(params)
    d, gradients = (d - np.eye(width, dtype=dtype)[y]) / 4, {}
    for k in reversed(range(depth)):
        gradients[f"W{k}"], gradients[f"b{k}"] = hs[k].T @ d, d.sum(axis=0)
        d = d @ params[f"W{k}"].T * (hs[k] > 0)
    return loss, params, gradients
