"""`steps`: one sequence of steps, and the ways to watch it."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from autograd.explain.script import Script, script
from autograd.explain.steps import Step
from autograd.explain.update import Optimizer
from autograd.explain.views import as_a_graph
from autograd.formula.in_letters import Shapes
from autograd.render.formats.beamer import beamer
from autograd.render.formats.slides import as_pdf, slides
from autograd.render.picture import Picture
from autograd.render.player import every_view, in_notebook, page
from autograd.render.scene import Scene
from autograd.render.storyboard import Storyboard
from autograd.support.writing import PathLike, write_whole
from autograd.value import Value


class Steps(Sequence[Step]):
    """Plays itself in a notebook. `save` writes a page or slides, and `play` uses the terminal."""

    def __init__(self, script: Script) -> None:
        self.script, self.view = script, script.view

    def __len__(self) -> int:
        return len(self.script)

    def __getitem__(self, index: Any) -> Any:
        return self.script[index]

    def __repr__(self) -> str:
        return repr(self.script)

    @cached_property
    def storyboard(self) -> Storyboard:
        return Storyboard(self.script)

    def in_view(self, name: str) -> "Steps":
        """The same explanation in another of the views that the player offers."""
        return Steps(self.script.alternative(name))

    def html(self) -> str:
        """The player, as one page that needs no network."""
        return page(every_view(self.storyboard), self.script.name)

    def scene(self, index: int) -> Scene:
        """The picture alone, as one step leaves it."""
        return self.storyboard.scene(range(len(self))[index])

    def frame(self, index: int) -> Picture:
        """One step as a `Picture`, laid out as a slide."""
        (slide,) = slides(self.storyboard, [range(len(self))[index]])
        return Picture(slide)

    def save(self, path: PathLike) -> list[Path]:
        """Write the player (.html), slides (.pdf, .tex), numbered frames (.svg, .png) or .txt."""
        path, every = Path(path), range(len(self))
        match format := path.suffix.lower().lstrip("."):
            case "html" | "htm":
                return [write_whole(path, self.html())]
            case "txt":
                return [write_whole(path, f"{self}\n")]
            case "pdf":
                return [write_whole(path, as_pdf(slides(self.storyboard, every)))]
            case "tex":
                return [write_whole(path, beamer([(self[i], self.scene(i)) for i in every]))]
            case "svg" | "png":
                digits = max(2, len(str(len(self))))
                return [
                    Picture(slide).save(path.with_name(f"{path.stem}-{i:0{digits}}.{format}"))
                    for i, slide in enumerate(slides(self.storyboard, every), 1)
                ]
        raise ValueError(
            f"Cannot save steps as {path.name}. "
            "End the name in .html, .pdf, .tex, .svg, .png or .txt."
        )

    def play(self) -> None:
        """Step through with the keys in a terminal; print plain text anywhere else."""
        from autograd.render.formats.terminal import play  # rich and typer are slow to load

        play(self.storyboard)

    def still(self) -> Picture:
        """A step from the middle of the derivatives, to stand in where no player can run."""
        worked = [i for i, step in enumerate(self) if step.sums]
        return self.frame(worked[len(worked) // 2])

    def _repr_html_(self) -> str:
        return in_notebook(self.html(), self.still()._repr_html_())


def steps(
    f: Value | str,
    view: str | None = None,
    *,
    optimizer: Optimizer | None = None,
    lr: float = 0.1,
    forward: Value | str | None = None,
    by: str | None = None,
    digits: int = 4,
    shapes: Shapes | None = None,
) -> Steps:
    """The forward pass to `f`, then the backward pass edge by edge, or `by` "neuron" or "layer".

    For a network they go on to the update that `optimizer` would make, or else plain descent at
    rate `lr`. With `forward`, they are instead one pass of forward mode along that quantity.
    For a formula's text they are in letters, with these `shapes`.
    No weight and no `.grad` is changed.

    >>> x = Value(3.0, label="x")
    >>> [(step.before, step.after) for step in steps(x * x) if step.kind == "backward"]
    [(0.0, 3.0), (3.0, 6.0)]
    """
    return Steps(
        script(
            as_a_graph(f, shapes),
            view,
            optimizer=optimizer,
            lr=lr,
            forward=forward,
            by=by,
            digits=digits,
        )
    )
