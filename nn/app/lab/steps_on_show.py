"""Any page's steps, for the player or for a file."""

from itertools import islice

from autograd.explain.paths import Paths
from autograd.render.picture import Picture
from autograd.render.player import MOST_PATHS, player_data
from autograd.render.storyboard import Spotlight
from autograd.render.walkthrough import Steps
from nn.app.lab.fields import Fields, Reply

FORMATS = ("svg", "tex", "html")


def played(steps: Steps, fields: Fields) -> Reply:
    """Just enough to step through, unless the player has asked for the "whole" of a view."""
    if view := fields.text("whole"):
        return player_data(steps, view)
    return player_data(_in_view(steps, fields))


def saved(steps: Steps, fields: Fields) -> str:
    """The offline player, or the picture as the player has it on show."""
    steps, format = _in_view(steps, fields), fields.choice("format", FORMATS)
    if format == "html":
        return steps.html()
    step = min(fields.whole("step", 1, 10**6, "1"), len(steps)) - 1
    hidden = fields.whole("reveals", 0, 2, "2") if fields.text("predict") else 0
    scene = steps.storyboard.scene(step, hidden, _paths_on_show(steps, step, fields))
    description = steps.storyboard.description(step if hidden else step + 1)
    return Picture(scene, description=description).render(format).decode()


def _paths_on_show(steps: Steps, step: int, fields: Fields) -> Spotlight | None:
    """The field numbers a box, its member, and perhaps one of that member's paths."""
    if not fields.text("paths"):
        return None
    index, member, *one = map(int, fields.text("paths").split("."))
    box = list(steps.storyboard.drawing.maker.contents)[index]
    is_updated = any(done.kind == "update" for done in steps[: step + 1])
    paths = []
    if not (fields.text("predict") or is_updated or box.role == "target"):
        paths = [path.nodes for path in islice(Paths(box.members[member], steps.view), MOST_PATHS)]
    return steps.storyboard.path_spotlight(box, [paths[k] for k in one] or paths)


def _in_view(steps: Steps, fields: Fields) -> Steps:
    """After an edit, the view in the address may no longer be on offer."""
    view = fields.text("view")
    return steps.in_view(view) if view and view in steps.script.on_offer() else steps
