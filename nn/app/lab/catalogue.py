"""What the pages offer to start from. An example is only the fields of an address."""

from nn.app.lab.fields import Reply
from nn.reference import WEIGHTS


def _formula(
    title: str, story: str, f: str, at: dict[str, float], learn: str = "", **others: str
) -> Reply:
    fields = {"f": f} | {f"at.{name}": str(x) for name, x in at.items()}
    fields |= {f"learn.{name}": "1" for name in learn.split()} | others
    return {"title": title, "story": story, "fields": fields}


def _claim(title: str, story: str, f: str, **claims: tuple[str, float]) -> Reply:
    fields = {"f": f}
    for name, (claim, x) in claims.items():
        fields |= {f"claim.{name}": claim, f"at.{name}": str(x)}
    return {"title": title, "story": story, "fields": fields}


def _story(name: str, title: str, story: str, **changes: str) -> Reply:
    return {"title": title, "story": story, "fields": NETWORK | changes | {"story": name}}


CLASSICS = [
    _formula(
        "One neuron",
        "Move a slider, and every number follows. Back and Next walk through the two passes.",
        "u = w x + b; h = σ(u); L = (y - h)^2",
        {"w": 0.5, "x": 2, "b": -0.5, "y": 1}, learn="w b", rate="1", step="10",
    ),
    _formula(
        "The chain rule",
        "Along one path, the local derivatives multiply.",
        "g = 5 - 3x; f = g^2",
        {"x": 1},
    ),
    _formula(
        "Two paths",
        "x reaches f both directly and through g, and the two contributions add.",
        "g = x^2; f = g x",
        {"x": 2},
    ),
    _formula(
        "Add, multiply, max",
        "A sum hands the gradient on, a product swaps its factors, and max picks one route.",
        "u = x y; v = max(z, w); f = 2(u + v)",
        {"x": 3, "y": -4, "z": 2, "w": -1},
    ),
    _formula(
        "The sigmoid, piece by piece",
        "Four small steps give σ(x)·(1 − σ(x)). Slide x away from 0, and the gradient fades.",
        "a = -x; b = exp(a); c = 1 + b; f = 1/c",
        {"x": 1},
    ),
    _formula(
        "A ReLU",
        "Slide w until u is negative, and no gradient gets past h.",
        "u = w x + b; h = relu(u); L = (y - h)^2",
        {"w": 1, "x": 2, "b": -0.5, "y": 1}, learn="w b", rate="0.05",
    ),
    _formula(
        "Logistic regression",
        "With cross-entropy, the gradient at u comes to p − y.",
        "u = w x + b; p = σ(u); L = -y ln(p) - (1 - y) ln(1 - p)",
        {"w": -0.5, "x": 2, "b": 0.5, "y": 1}, learn="w b", rate="0.5",
    ),
    _formula(
        "Descent in a bowl",
        "Apply the update a few times. Then try a rate of 0.2, and of 0.3.",
        "f = x^2 + 4y^2",
        {"x": 3, "y": 1}, learn="x y", rate="0.1",
    ),
]  # fmt: skip

CLAIMS = [
    _claim(
        "A missing inner derivative",
        "Mend the claim, and watch the verdict and the curve change.",
        "(5 - 3x)^2", x=("2(5 - 3x)", 1),
    ),
    _claim("A right claim", "", "1/(1 + e^(-x))", x=("σ(x)(1 - σ(x))", 0.5)),
    _claim(
        "Right only by luck",
        "The number fits at x = 1, but a formula is tried at other points too.",
        "(5 - 3x)^2", x=("-12x", 1),
    ),
    _claim("The quotient rule", "", "x/(1 + x)", x=("(x - (1 + x))/(1 + x)^2", 1)),
    _claim("A kink", "The slopes to the left and right of 0 differ.", "relu(x)", x=("0", 0)),
    _claim("Two letters", "", "x y + sin(x)", x=("y + cos(x)", 1), y=("y", 2)),
]  # fmt: skip

NETWORK = {
    "story": "",
    "data": "circles",
    "hidden": "4,2",
    "activation": "tanh",
    "loss": "cross-entropy",
    "optimiser": "SGD",
    "rate": "0.1",
    "decay": "0",
    "weight_decay": "0",
    "batch": "10",
    "seed": "0",
    "speed": "5",
}

STORIES = [
    _story(
        "ring",
        "A ring round a blob",
        "Press Train. Then pause, and pick any point to follow its backward pass.",
    ),
    _story(
        "chain",
        "The 2-2-1 chain",
        "x → u₁ → h → u₂ → ŷ → ℓ, for the ringed point. Press Next to go there and back.",
        data="xor", hidden="2", activation="sigmoid", loss="squared error", rate="0.5", batch="1",
        weights=",".join(map(repr, WEIGHTS)), point="2",
    ),
    _story(
        "xor",
        "XOR needs a hidden layer",
        "Train: one neuron draws a line, and no line parts these classes. Now press + for a layer.",
        data="xor", hidden="", rate="0.3", speed="4",
    ),
    _story(
        "vanishing",
        "Vanishing gradients",
        "Each sigmoid hands back a quarter at most, so the first layers barely learn. Try tanh.",
        hidden="4,4,4,4,4,4", activation="sigmoid",
    ),
    _story(
        "dead",
        "Dead ReLUs",
        "Train: long steps push neurons below 0 for good. Reset, and try a rate of 0.02.",
        hidden="6,6", activation="relu", optimiser="Adam", rate="0.3", speed="2",
    ),
    _story(
        "rate",
        "A rate too high",
        "Train: each step overshoots by more than the last. Reset, and try 0.3 at full speed.",
        data="wave", hidden="6", loss="squared error", rate="1", batch="250", speed="2",
    ),
    _story(
        "curve",
        "Fitting a curve",
        "Each hidden neuron is one smooth step, and the output adds them up.",
        data="wave", hidden="6", loss="squared error", optimiser="Adam", rate="0.02", speed="4",
    ),
    _story(
        "spirals",
        "Two spirals",
        "A hard set, which takes more neurons. How few will do?",
        data="spirals", hidden="8,8", optimiser="Adam", rate="0.02", decay="300",
    ),
]  # fmt: skip

EXERCISE = {"kind": "chain", "seed": "1"}
OWN_FORMULA = "g = a x + b; f = sin(g)^2"
