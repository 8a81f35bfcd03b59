"""`steps`: one sequence of steps, and the three ways to watch it."""

from collections.abc import Sequence
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Any

from autograd.explain.script import Script, script
from autograd.explain.steps import Step
from autograd.explain.update import Optimizer
from autograd.explain.views import Box
from autograd.render.boxes import Drawing, Face, gradient_lines
from autograd.support.writing import PathLike, write_whole
from autograd.value import Value


class Steps(Sequence[Step]):
    """Plays itself in a notebook. `save` writes a page or slides, and `play` uses the terminal."""

    def __init__(self, script: Script) -> None:
        self.view, self._steps = script.view, script

    def __len__(self) -> int:
        return len(self._steps)

    def __getitem__(self, index: Any) -> Any:
        return self._steps[index]

    def __repr__(self) -> str:
        return "\n\n".join(f"{i}. {step!r}" for i, step in enumerate(self, 1))

    @cached_property
    def drawing(self) -> Drawing:
        return Drawing(self.view)

    @cached_property
    def widest_faces(self) -> dict[Box, Face]:
        """Each box with the longest gradient it will ever show, so that the layout never moves."""
        longest = {box: gradient_lines(box, None) for box in self.drawing.faces}
        for step in self:
            if step.box in longest and step.running_sum:
                pairs = zip(longest[step.box], running_lines(step), strict=True)
                longest[step.box] = [max(pair, key=len) for pair in pairs]
        return {
            box: face._replace(gradient=longest[box]) for box, face in self.drawing.faces.items()
        }

    def in_every_view(self) -> list["Steps"]:
        """These steps, and those of each other view that is small and shows something new."""
        return list(map(Steps, self._steps.alternatives()))

    def html(self) -> str:
        """The player, as one page that needs no network."""
        from autograd.render.player import page

        return page(self)

    def frame(self, index: int) -> Any:
        """One step as a `Picture`, laid out as a slide."""
        from autograd.render.frames import Frames

        return Frames(self).picture(range(len(self))[index])

    def save(self, path: PathLike) -> list[Path]:
        """Write the player (.html), slides (.pdf), numbered frames (.svg, .png) or text (.txt)."""
        from autograd.render.frames import Frames

        path = Path(path)
        match format := path.suffix.lower().lstrip("."):
            case "html" | "htm":
                return [write_whole(path, self.html())]
            case "txt":
                return [write_whole(path, f"{self}\n")]
            case "pdf":
                return [write_whole(path, Frames(self).pdf())]
            case "svg" | "png":
                frames, digits = Frames(self), max(2, len(str(len(self))))
                return [
                    write_whole(
                        path.with_stem(f"{path.stem}-{i + 1:0{digits}}"),
                        frames.picture(i).render(format),
                    )
                    for i in range(len(self))
                ]
        raise ValueError(
            f"Cannot save steps as {path.name}. End the name in .html, .pdf, .svg, .png or .txt."
        )

    def play(self) -> None:
        """Step through with the keys in a terminal; print plain text anywhere else."""
        from autograd.render.terminal import play

        play(self)

    def _repr_html_(self) -> str:
        # A frame keeps a player's keys, styles and ids apart from the notebook and other players.
        style = "width:100%;height:640px;border:1px solid #8884;border-radius:8px"
        return f'<iframe title="Steps" style="{style}" srcdoc="{escape(self.html())}"></iframe>'


def running_lines(step: Step) -> list[str]:
    """The gradient that a step leaves in its box. One that is not yet final trails off."""
    assert step.box
    return [
        line + " + …" * (not step.is_final) for line in gradient_lines(step.box, step.running_sum)
    ]


def steps(
    f: Value,
    view: str | None = None,
    *,
    optimizer: Optimizer | None = None,
    lr: float = 0.1,
    forward: Value | str | None = None,
    by: str | None = None,
    digits: int = 4,
) -> Steps:
    """The forward pass to `f`, then the backward pass edge by edge.

    For a network they go on to the update that `optimizer` would make, or else plain descent at
    rate `lr`. No weight and no `.grad` is changed.

    >>> x = Value(3.0, label="x")
    >>> [(step.before, step.after) for step in steps(x * x) if step.kind == "backward"]
    [(0.0, 3.0), (3.0, 6.0)]
    """
    return Steps(script(f, view, optimizer=optimizer, lr=lr, forward=forward, by=by, digits=digits))
