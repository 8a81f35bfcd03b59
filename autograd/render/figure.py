"""A matplotlib figure that saves and shows itself as a `Picture` does."""

import textwrap
from contextlib import suppress
from functools import cache
from io import BytesIO
from math import ceil
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.text import Text

from autograd.support.notation import printable
from autograd.support.text_table import width_of
from autograd.support.writing import PathLike, write_whole

# Okabe and Ito's colours, which colour-blind readers can tell apart.
PALETTE = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#5d5d5d", "#b8a900"]
MARKERS = "os^Dv<>"  # one fewer, so that a colour comes round again with another shape


class Plot(Figure):
    """It needs no pyplot and no screen, and changes none of matplotlib's settings."""

    def __init__(self, width: float = 5.6, height: float = 3.6) -> None:
        super().__init__(figsize=(width, height), layout="constrained")

    def add_subplot(self, *args: Any, **kwargs: Any) -> Any:
        axes = super().add_subplot(*args, **kwargs)
        axes.set_prop_cycle(color=PALETTE)
        axes.spines[["top", "right"]].set_visible(False)
        return axes

    def legend_above(self) -> None:
        """In as many columns as fit. The figure grows to make room."""
        names = [name.split("\n") for name in self.axes[0].get_legend_handles_labels()[1]]
        widest = max((width_of(line) for name in names for line in name), default=0)
        columns = max(1, min(5, int(12 * self.get_figwidth()) // (widest + 8)))
        lines = ceil(len(names) / columns) * max(map(len, names), default=1)
        self.set_figheight(self.get_figheight() + 0.18 * (lines - 1))
        self.legend(frameon=False, loc="outside upper center", ncols=columns)

    def draw(self, renderer: Any) -> None:
        for text in self._texts():
            own = text.get_fontfamily()
            if more := [name for name in _fonts_for(text.get_text()) if name and name not in own]:
                text.set_fontfamily(own + more)
        super().draw(renderer)

    def _texts(self) -> list[Text]:
        return [text for text in self.findobj(Text) if not text.get_text().isascii()]

    def lacks_a_font(self) -> bool:
        """Whether some label has a character that is in no font on this machine."""
        return any(None in _fonts_for(text.get_text()) for text in self._texts())

    def render(self, format: str, dpi: int = 150) -> bytes:
        out = BytesIO()
        # An SVG file can leave its text to the viewer's fonts.
        as_text = format == "svg" and self.lacks_a_font()
        with rc_context({"svg.fonttype": "none"} if as_text else {}):
            self.savefig(out, format=format, dpi=dpi)
        return out.getvalue()

    def save(self, path: PathLike) -> Path:
        format = Path(path).suffix.lower().lstrip(".")
        if format not in ("svg", "png", "pdf"):
            raise ValueError(f"A plot cannot be saved as {path}. End it in .svg, .png or .pdf.")
        return write_whole(path, self.render(format))

    def _repr_png_(self) -> bytes:
        return self.render("png", dpi=90)


def as_label(text: str, width: int = 28) -> str:
    """A user's text in short lines. matplotlib would typeset between $ signs, and hide a _name."""
    text = printable(text)
    if len(text) > 4 * width:
        text = f"{text[: 2 * width]}…{text[-width:]}"
    characters = max(1, width * len(text) // max(1, width_of(text)))
    text = "\n".join(textwrap.wrap(text, characters)).replace("$", r"\$")
    return f"\u200b{text}" if text.startswith("_") else text


def _fonts_for(text: str) -> list[str | None]:
    """A font for each character that the usual font lacks, or None where there is none."""
    usual = get_font(findfont(FontProperties()))
    lacking = (c for c in text if c.isprintable() and not usual.get_char_index(ord(c)))
    return list(dict.fromkeys(map(_font_with, lacking)))


@cache
def _font_with(character: str) -> str | None:
    fonts = sorted(fontManager.ttflist, key=lambda font: ("Sans" not in font.name, font.name))
    for font in fonts:
        is_plain = font.style == "normal" and font.weight == 400 and "Last Resort" not in font.name
        with suppress(OSError, RuntimeError):  # a font that has gone, or that cannot be scaled
            if is_plain and get_font(font.fname).get_char_index(ord(character)):
                return font.name
    return None
