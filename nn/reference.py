"""The 2-2-1 network that the demo, the notebooks and the tests all work through."""

from autograd import Value
from nn.layers import MLP
from nn.losses import squared_error

X, Y = (1.0, 2.0), 1.0
WEIGHTS = (0.5, -0.25, 0.1, 0.75, 0.5, -0.2, 1.0, -0.5, 0.25)  # in the order of parameters()


def reference_network() -> tuple[MLP, Value]:
    """The network, sigmoid on both layers, and its loss ℓ = (y − ŷ)² for x = (1, 2) and y = 1."""
    model = MLP(2, [2, 1], activation="sigmoid", output="sigmoid", seed=0)
    for parameter, weight in zip(model.parameters(), WEIGHTS, strict=True):
        parameter.data = weight
    return model, squared_error(model(X), Y)
