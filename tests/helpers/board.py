"""Formulas as a course writes them on the board, each with derivatives as the course gives them."""

from typing import NamedTuple


class Row(NamedTuple):
    formula: str
    answers: dict[str, str]
    shapes: dict | None = None

    @property
    def shape_option(self):
        sizes = (f"{x}={'x'.join(map(str, n))}" for x, n in (self.shapes or {}).items())
        return ["--shape", ", ".join(sizes)] if self.shapes else []


NETWORK = "u₁ = W₁x + b₁; h = σ₁(u₁); u₂ = w₂ᵀh + b₂; ŷ = σ₂(u₂); ℓ = (y − ŷ)²"
NETWORK_IN_LATEX = (
    r"\mathbf{u}_1 = \mathbf{W}_1\mathbf{x} + \mathbf{b}_1; \mathbf{h} = \sigma_1(\mathbf{u}_1); "
    r"u_2 = \mathbf{w}_2^\top \mathbf{h} + b_2; \hat{y} = \sigma_2(u_2); \ell = (y - \hat{y})^2"
)
_SIGNALS = "δ₂ = −2(y − ŷ)·σ₂′(u₂); δ₁ = δ₂·w₂ ⊙ σ₁′(u₁); "
_BACK = {"W₁": _SIGNALS + "δ₁xᵀ", "x": _SIGNALS + "W₁ᵀδ₁"}

BOARD = [
    Row("f = σ(g(h(x)))", {"x": "σ′(g(h(x)))·g′(h(x))·h′(x)"}),
    Row("u = α·g(x) + β·h(x); f = σ(u)", {"x": "σ′(u)·(α·g′(x) + β·h′(x))"}),
    Row("v = e^(−4x); u = 5 − 3v; f = u²", {"x": "2u·(−3)·(−4e^(−4x))"}),
    Row("g(v) = 5 − 3v; h(x) = e^(−4x); f = g(h(x))²", {"x": "2g(h(x))·g′(h(x))·h′(x)"}),
    Row("f = (5x₁ − 3x₁x₂)²", {"x": "2(5x₁ − 3x₁x₂)·(5 − 3x₂, −3x₁)ᵀ"}, {"x": (2,)}),
    Row("u = Σₖ wₖzₖ + b; f = σ(u)", {"w": "σ′(u)·z"}),
    Row("u = wᵀz + b; f = σ(u)", {"w": "σ′(u)·z"}),
    Row(NETWORK, _BACK),
    Row(NETWORK_IN_LATEX, _BACK),
    Row("ŷ = softmax(Wx + b); ℓ = −yᵀ log ŷ", {"W": "(ŷ − y)xᵀ"}),
    Row("L = ‖Xw − y‖² + λ‖w‖²", {"w": "2Xᵀ(Xw − y) + 2λw"}),
    Row("Y = XW + b", {"W": "XᵀG", "X": "GWᵀ", "b": "sum(G, axis=0)"}, {"X": (4, 3), "W": (3, 2)}),
    Row("xᵀAx", {"x": "(A + Aᵀ)x"}),
    Row(
        "h = tanh(Wx); f = sum(tanh(Wh))",
        {"W": "δ = 1 − tanh(Wh)²; δhᵀ + (Wᵀδ ⊙ (1 − h²))xᵀ"},
    ),
]
