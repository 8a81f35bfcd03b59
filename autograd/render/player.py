"""The player in `web/`: the data that it is fed, which `web/data.js` describes, and its page."""

import gzip
import json
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from itertools import islice
from typing import Any, Protocol

from autograd.explain.paths import Paths
from autograd.explain.script import Script
from autograd.explain.steps import Step
from autograd.explain.views import Box
from autograd.render.description import contents, origin
from autograd.render.documents import document
from autograd.render.formats.svg import markup
from autograd.render.layout.boxes import Reading
from autograd.render.scene import PALETTE, Shape
from autograd.render.storyboard import Change, Storyboard
from autograd.support.language import tr, tr_later, tr_plural, translated
from autograd.support.notation import pretty, whole
from autograd.typeset.mathml import line
from autograd.typeset.tree import Word, array, name, row
from autograd.value import Value

Data = dict[str, Any]

THEMED = {colour: f"var(--{colour})" for colour in (*PALETTE, "page")}
MOST_PATHS, FEWEST_PATHS = 6000, 12  # listed in a whole view; from any one quantity
MOST_MEMBERS = 64  # of a vector, each with its own paths
MOST_WORK = 200_000  # nodes visited in all, to find a view's paths


_VIEWS = {
    "operations": tr_later("operations"),
    "named": tr_later("named"),
    "neurons": tr_later("neurons"),
    "layers": tr_later("layers"),
}
_PACES = {
    "": "{view}",
    "neuron": tr_later("{view}, by neuron"),
    "layer": tr_later("{view}, by layer"),
}


class Playable(Protocol):
    """`Steps`, as far as the player needs them."""

    @property
    def storyboard(self) -> Storyboard: ...


def player_data(steps: Playable, view: str | None = None) -> Data:
    """One view of the steps, ready for `json.dumps`.

    Without `view` it is their own, and just enough to step through, which is quick. The player
    asks for a view by name when it needs the rest.
    """
    board, script = steps.storyboard, steps.storyboard.script
    if view is None:
        return _outline(board, list(script.on_offer()))
    if view != script.name:
        board = Storyboard(script.alternative(view))
    scripts = script.alternatives()
    return _outline(board, [each.name for each in scripts]) | _details(board, scripts)


def every_view(board: Storyboard) -> list[Data]:
    """The whole data of each view that is on offer."""
    scripts = board.script.alternatives()
    boards = [board if each is board.script else Storyboard(each) for each in scripts]
    return [_outline(b, [each.name for each in scripts]) | _details(b, scripts) for b in boards]


def _outline(board: Storyboard, views: Sequence[str]) -> Data:
    """All that is needed to step through one view."""
    drawing, script = board.drawing, board.script
    return {
        "view": script.name,
        "views": {view: _title(view) for view in views},
        "derivative": tr("∂ gradient") if script.forward is None else tr("∂ tangent"),
        "width": round(drawing.empty.width),
        "height": round(drawing.empty.height),
        "parts": list(_parts(board)),
        "boxes": [_box(board, box) for box in drawing.maker.contents],
        "steps": [
            _step(board, *each) for each in zip(script, board.changes, board.readings, strict=True)
        ],
    }


def _title(view: str) -> str:
    """What a view's button says."""
    kind, _, pace = view.partition(", by ")
    return tr(_PACES[pace], view=tr(_VIEWS[kind]))


def _details(board: Storyboard, scripts: Iterable[Script]) -> Data:
    """What takes longer: the paths from each box, and where other views' steps fall in this one."""
    script = board.script
    others = (other for other in scripts if other.name != script.name)
    return {
        "places": {other.name: script.places_of(other) for other in others},
        "paths": [] if board.view.is_in_letters else _paths(board),
    }


def _parts(board: Storyboard) -> Iterator[tuple[str, str, str]]:
    weighted = {id for ids in board.drawing.maker.weighted.values() for id in ids}
    for id, part in board.first.items():
        kind = "shape" if isinstance(part, Shape) else "wire weighted" if id in weighted else "wire"
        yield id, kind, markup(part, THEMED)


def _box(board: Storyboard, box: Box) -> Data:
    close_up = board.drawing.maker.close_ups[box]
    return {
        "name": pretty(box.name),
        "ids": board.drawing.shapes_of([box]),
        "place": board.view.boxes.index(box),
        "origin": origin(board.drawing.maker.formulas, box),
        "words": contents(board.drawing.maker.formulas, box, board.opening[box]),
        "shows": close_up.shows,
        "hides": close_up.hides,
        "numbers": _numbers(board, box, board.opening[box]),
    }


def _step(board: Storyboard, step: Step, change: Change, readings: dict[Box, Reading]) -> Data:
    light, drawn = board.spotlight(step), list(board.drawing.maker.contents)
    numbers = {box: _numbers(board, box, reading) for box, reading in readings.items()}
    return {
        "kind": step.kind,
        "title": step.title,
        "lines": list(map(line, step.lines)),
        "note": step.note,
        "reveals": step.reveals,
        "slopes": [(part.id, markup(part, THEMED)) for part in change.slopes],
        "answers": [(part.id, markup(part, THEMED)) for part in change.answers],
        "numbers": [(drawn.index(box), lines) for box, lines in numbers.items() if lines],
        "words": [
            (drawn.index(box), contents(board.drawing.maker.formulas, box, reading))
            for box, reading in readings.items()
            if box in board.drawing.maker.contents
        ],
        "focus": board.drawing.shapes_of([step.box]),
        "current": light.current,
        "sources": light.sources,
        "lit": light.lit,
        "inHand": [drawn.index(box) for box in light.in_hand],
    }


def _numbers(board: Storyboard, box: Box, reading: Reading) -> list[str]:
    """The numbers behind a box that shows only colours."""
    contents = board.drawing.maker.contents.get(box, {}).values()
    if all(content.is_whole for content in contents):
        return []
    sides = ((name(box.name), reading.values), (Word(reading.sign), reading.gradient or ""))
    return [
        line(row(left, "=", array(box.as_rows(xs), board.view.digits)))
        for left, xs in sides
        if not isinstance(xs, str)
    ]


def _paths(board: Storyboard) -> list[list[Data]]:
    """For each box, the paths from each of its members. Of a huge vector, only from the first."""
    view, boxes = board.view, board.drawing.maker.contents
    most_members = min(max(MOST_WORK // (len(view.order) * len(boxes)), 1), MOST_MEMBERS)
    starts = [[] if box.role == "target" else box.members[:most_members] for box in boxes]
    found = [[Paths(member, view) for member in members] for members in starts]
    counts = [paths.number for each in found for paths in each]
    most = MOST_PATHS if sum(counts) <= MOST_PATHS else max(MOST_PATHS // len(counts), FEWEST_PATHS)
    return [[_listed(board, paths, most) for paths in each] for each in found]


def _listed(board: Storyboard, paths: Paths, most: int) -> Data:
    def lit(nodes: Sequence[Value]) -> list[str]:
        return board.path_spotlight(board.view.box_of[paths.x], [nodes]).lit

    rest = paths.number - most
    note = tr_plural(
        "The paths command lists the {n} smaller path.",
        "The paths command lists the {n} smaller paths.",
        rest,
        n=whole(rest),
    )
    return {
        "name": pretty(board.view.names[paths.x]),
        "title": paths.heading,
        "sum": line(paths.sum_line),
        "list": [(line(path.line), lit(path.nodes)) for path in islice(paths, most)],
        "note": note if rest > 0 else "",
    }


# ---- The player as one page that needs no network, and that page in a notebook

# Each comes after those that it imports. They share one scope, so no two may declare one name.
MODULES = "language markup panel stage room controls inspect player notebook page"


def page(views: Sequence[dict[str, Any]], first: str) -> str:
    """The modules are joined as they are, less the lines with which they import each other."""
    script = "\n".join(
        re.sub(r"(?m)^import .*\n", "", _asset(f"{name}.js")) for name in MODULES.split()
    )
    fed = {"views": views, "first": first, "sentences": sentences_of(script)}
    data = json.dumps(fed, ensure_ascii=False, separators=(",", ":"))
    packed = b64encode(gzip.compress(data.encode(errors="replace"), 6, mtime=0)).decode()
    return document("player.html", style=_asset("player.css"), script=script, data=packed)


def sentences_of(script: str) -> dict[str, str]:
    """The translation of each sentence that some JavaScript passes to `tr`, if it has one."""
    sentences = map(json.loads, re.findall(r'\btr\(("(?:[^"\\]|\\.)*")', script))
    return {english: own for english in sentences if (own := translated(english)) != english}


def in_notebook(page: str, still: str) -> str:
    """A frame keeps a player's keys and styles apart from the notebook's.

    A notebook that is not trusted drops the frame and shows `still`, which a player removes.
    """
    return document("player_in_notebook.html", page=page, still=still)


def _asset(filename: str) -> str:
    return files("autograd.render").joinpath("web", filename).read_text("utf-8")
