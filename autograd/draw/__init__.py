"""Pictures of graphs, and the three ways to watch the steps of backpropagation."""

from autograd.draw.boxes import draw
from autograd.draw.picture import Picture
from autograd.draw.walkthrough import Steps, steps

__all__ = ["Picture", "Steps", "draw", "steps"]
