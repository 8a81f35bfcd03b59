"""Pictures of graphs, and the ways to watch the steps of backpropagation.

A layout (`column_layout`, `chain_layout` or `dot_layout`) turns a view into a `scene`, which is
plain data. `svg`, `digraph` and `tikz` write a scene, and a `storyboard` says how each step changes
it, for the `player`, the slides and the `terminal`.
"""

from autograd.render.boxes import draw
from autograd.render.picture import Picture
from autograd.render.walkthrough import Steps, steps

__all__ = ["Picture", "Steps", "draw", "steps"]
