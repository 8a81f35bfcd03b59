"""Pictures of graphs, and the three ways to watch the steps of backpropagation."""

from autograd.render.boxes import draw
from autograd.render.picture import Picture
from autograd.render.walkthrough import Steps, steps

__all__ = ["Picture", "Steps", "draw", "steps"]
