"""Pictures of graphs, and the ways to watch the steps of backpropagation.

`layout/` turns a view into a `scene`, which is plain data, and `formats/` writes that. A
`storyboard` says how each step changes the scene, for the `player`, the slides and the terminal.
"""

from autograd.render.picture import Picture, draw
from autograd.render.walkthrough import Steps, steps

__all__ = ["Picture", "Steps", "draw", "steps"]
