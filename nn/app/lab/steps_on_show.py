"""Any page's steps, for the player or for a file."""

from autograd.render.picture import Picture
from autograd.render.player import player_data
from autograd.render.walkthrough import Steps
from nn.app.lab.fields import Fields, Reply

FORMATS = ("svg", "tex", "html")


def played(steps: Steps, fields: Fields) -> Reply:
    """Just enough to step through, unless the player has asked for the "whole" of a view."""
    if view := fields.text("whole"):
        return player_data(steps, view)
    return player_data(_in_view(steps, fields))


def saved(steps: Steps, fields: Fields, picture: Picture | None = None) -> str:
    """The offline player, or the picture on show, which by default is that of the present step."""
    steps, format = _in_view(steps, fields), fields.choice("format", FORMATS)
    if format == "html":
        return steps.html()
    step = min(fields.whole("step", 1, 10**6, "1"), len(steps))
    return (picture or Picture(steps.scene(step - 1))).render(format).decode()


def _in_view(steps: Steps, fields: Fields) -> Steps:
    """After an edit, the view in the address may no longer be on offer."""
    view = fields.text("view")
    return steps.in_view(view) if view and view in steps.script.on_offer() else steps
