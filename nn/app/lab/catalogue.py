"""What the pages offer to start from. An example is only the fields of an address."""

from math import cos, pi, sin

from autograd.support.language import tr_later
from nn.app.lab.fields import Reply
from nn.reference import WEIGHTS

# What the lists show for each identifier. Any other is shown as it is.
WORDS = {
    "circles": tr_later("circles"),
    "xor": tr_later("xor"),
    "moons": tr_later("moons"),
    "spirals": tr_later("spirals"),
    "wave": tr_later("wave"),
    "own": tr_later("your points"),
    "file": tr_later("your file"),
    "linear": tr_later("linear"),
    "sigmoid": tr_later("sigmoid"),
    "cross-entropy": tr_later("cross-entropy"),
    "squared error": tr_later("squared error"),
    "hinge": tr_later("hinge"),
    "momentum": tr_later("momentum"),
}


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
        tr_later("One neuron"),
        tr_later(
            "Move a slider, and every number follows. Back and Next walk through the two passes."
        ),
        "u = w x + b; h = σ(u); L = (y - h)^2",
        {"w": 0.5, "x": 2, "b": -0.5, "y": 1}, learn="w b", rate="1", step="10",
    ),
    _formula(
        tr_later("The chain rule"),
        tr_later("Along one path, the local derivatives multiply."),
        "g = 5 - 3x; f = g^2",
        {"x": 1},
    ),
    _formula(
        tr_later("Two paths"),
        tr_later("x reaches f both directly and through g, and the two contributions add."),
        "g = x^2; f = g x",
        {"x": 2},
    ),
    _formula(
        tr_later("Add, multiply, max"),
        tr_later(
            "A sum hands the gradient on, a product swaps its factors, and max picks one route."
        ),
        "u = x y; v = max(z, w); f = 2(u + v)",
        {"x": 3, "y": -4, "z": 2, "w": -1},
    ),
    _formula(
        tr_later("The sigmoid, piece by piece"),
        tr_later(
            "Four small steps give σ(x)·(1 − σ(x)). Slide x away from 0, and the gradient fades."
        ),
        "a = -x; b = exp(a); c = 1 + b; f = 1/c",
        {"x": 1},
    ),
    _formula(
        tr_later("A ReLU"),
        tr_later("Slide w until u is negative, and no gradient gets past h."),
        "u = w x + b; h = relu(u); L = (y - h)^2",
        {"w": 1, "x": 2, "b": -0.5, "y": 1}, learn="w b", rate="0.05",
    ),
    _formula(
        tr_later("Logistic regression"),
        tr_later("With cross-entropy, the gradient at u comes to p − y."),
        "u = w x + b; p = σ(u); L = -y ln(p) - (1 - y) ln(1 - p)",
        {"w": -0.5, "x": 2, "b": 0.5, "y": 1}, learn="w b", rate="0.5",
    ),
    _formula(
        tr_later("Descent in a bowl"),
        tr_later("Apply the update a few times. Then try a rate of 0.2, and of 0.3."),
        "f = x^2 + 4y^2",
        {"x": 3, "y": 1}, learn="x y", rate="0.1",
    ),
]  # fmt: skip

CLAIMS = [
    _claim(
        tr_later("A missing inner derivative"),
        tr_later("Mend the claim, and watch the verdict and the curve change."),
        "(5 - 3x)^2", x=("2(5 - 3x)", 1),
    ),
    _claim(
        tr_later("A right claim"),
        "",
        "1/(1 + e^(-x))", x=("σ(x)(1 - σ(x))", 0.5),
    ),
    _claim(
        tr_later("Right only by luck"),
        tr_later("The number fits at x = 1, but a formula is tried at other points too."),
        "(5 - 3x)^2", x=("-12x", 1),
    ),
    _claim(
        tr_later("The quotient rule"),
        "",
        "x/(1 + x)", x=("(x - (1 + x))/(1 + x)^2", 1),
    ),
    _claim(
        tr_later("A kink"),
        tr_later("The slopes to the left and right of 0 differ."),
        "relu(x)", x=("0", 0),
    ),
    _claim(
        tr_later("Two letters"),
        "",
        "x y + sin(x)", x=("y + cos(x)", 1), y=("y", 2),
    ),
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
    "l1": "0",
    "noise": "0",
    "test": "37.5",
    "inputs": "",
    "batch": "10",
    "seed": "0",
    "speed": "5",
}

_ARMS = ":".join(  # three of them, turning about the middle
    f"{r * cos(angle):.2f},{r * sin(angle):.2f},{i % 3}"
    for i in range(90)
    for r, angle in [(0.2 + i / 85, 2 * pi * i / 3 + i / 45 + 0.25 * sin(7 * i))]
)

STORIES = [
    _story(
        "ring",
        tr_later("A ring round a blob"),
        tr_later("Press Train. Then pause, and pick any point to follow its backward pass."),
    ),
    _story(
        "chain",
        tr_later("The 2-2-1 chain"),
        tr_later("x → u₁ → h → u₂ → ŷ → ℓ, for the ringed point. Press Next to go there and back."),
        data="xor", hidden="2", activation="sigmoid", loss="squared error", rate="0.5", batch="1",
        weights=",".join(map(repr, WEIGHTS)), point="2",
    ),
    _story(
        "xor",
        tr_later("XOR needs a hidden layer"),
        tr_later(
            "Train: one neuron draws a line, and no line parts these classes. Now press + "
            "for a layer."
        ),
        data="xor", hidden="", rate="0.3", speed="4",
    ),
    _story(
        "vanishing",
        tr_later("Vanishing gradients"),
        tr_later(
            "Each sigmoid hands back a quarter at most, so the first layers barely learn. Try tanh."
        ),
        hidden="4,4,4,4,4,4", activation="sigmoid",
    ),
    _story(
        "dead",
        tr_later("Dead ReLUs"),
        tr_later("Train: long steps push neurons below 0 for good. Reset, and try a rate of 0.02."),
        hidden="6,6", activation="relu", optimiser="Adam", rate="0.3", speed="2",
    ),
    _story(
        "rate",
        tr_later("A rate too high"),
        tr_later(
            "Train: each step overshoots by more than the last. Reset, and try 0.05 at full speed."
        ),
        data="wave", hidden="6", loss="squared error", rate="1", batch="250", speed="2",
    ),
    _story(
        "curve",
        tr_later("Fitting a curve"),
        tr_later("Each hidden neuron is one smooth step, and the output adds them up."),
        data="wave", hidden="6", loss="squared error", optimiser="Adam", rate="0.02", speed="4",
    ),
    _story(
        "spirals",
        tr_later("Two spirals"),
        tr_later("A hard set, which takes more neurons. How few will do?"),
        data="spirals", hidden="8,8", optimiser="Adam", rate="0.02", decay="300",
    ),
    _story(
        "inputs",
        tr_later("Better inputs"),
        tr_later(
            "With x₁² and x₂² as inputs, one neuron draws the ring. An L1 of 0.01 silences "
            "the others."
        ),
        hidden="", inputs="x1^2; x2^2", rate="0.3", speed="4",
    ),
    _story(
        "classes",
        tr_later("Three classes"),
        tr_later(
            "Softmax gives each class a probability, and the gradient at its levels is ŷ − y."
        ),
        data="own", points=_ARMS, frame="-1.5,1.5,-1.5,1.5", hidden="4", speed="4",
    ),
]  # fmt: skip

EXERCISE = {"kind": "chain", "seed": "1"}
OWN_FORMULA = "g = a x + b; f = sin(g)^2"
