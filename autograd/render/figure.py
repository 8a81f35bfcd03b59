"""A matplotlib figure that saves and shows itself as a `Picture` does."""

from io import BytesIO
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from autograd.support.writing import PathLike, write_whole

# Okabe and Ito's colours, which colour-blind readers can tell apart.
PALETTE = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#5d5d5d", "#b8a900"]


class Plot(Figure):
    """It needs no pyplot and no screen, and changes none of matplotlib's settings."""

    def __init__(self, width: float = 5.6, height: float = 3.6) -> None:
        super().__init__(figsize=(width, height), layout="constrained")

    def add_subplot(self, *args: Any, **kwargs: Any) -> Any:
        axes = super().add_subplot(*args, **kwargs)
        axes.set_prop_cycle(color=PALETTE)
        axes.spines[["top", "right"]].set_visible(False)
        return axes

    def render(self, format: str, dpi: int = 150) -> bytes:
        out = BytesIO()
        self.savefig(out, format=format, dpi=dpi)
        return out.getvalue()

    def save(self, path: PathLike) -> Path:
        format = Path(path).suffix.lower().lstrip(".")
        if format not in ("svg", "png", "pdf"):
            raise ValueError(f"A plot cannot be saved as {path}. End it in .svg, .png or .pdf.")
        return write_whole(path, self.render(format))

    def _repr_png_(self) -> bytes:
        return self.render("png", dpi=90)
