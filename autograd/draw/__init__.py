"""Pictures of graphs, and the three ways to watch the steps of backpropagation."""

from autograd.draw.boxes import draw
from autograd.draw.picture import Picture

__all__ = ["Picture", "draw"]
