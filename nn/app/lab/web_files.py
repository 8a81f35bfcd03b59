"""Every file of the lab's pages, by name. The server serves these and nothing else."""

import json
from importlib.resources import files

from autograd.exercises.draws.kinds import KINDS
from autograd.render import draw
from autograd.support.language import tr
from nn.activations import ELEMENTWISE
from nn.app.lab import catalogue, formula_page, network_page
from nn.app.lab.fields import Fields, Reply
from nn.app.lab.live_network import OPTIMISERS, SETS
from nn.app.lab.network_state import plot_of
from nn.app.lab.practice_page import OWN
from nn.reference import reference_network

OPENING = "opening.json"
FOLDERS = {"": files("nn.app.lab") / "web", "player/": files("autograd.render") / "web"}


def web_files(way: str) -> dict[str, bytes]:
    """`way` tells the pages where Python is: on the "server", or in a "worker"."""
    found = {
        prefix + file.name: file.read_bytes()
        for prefix, folder in FOLDERS.items()
        for file in folder.iterdir()
        if file.name.endswith((".html", ".css", ".js", ".svg"))
    }
    _, loss = reference_network()
    loss.backward()
    found["poster.svg"] = draw(loss, view="neurons").render("svg")
    found[OPENING] = json.dumps({"way": way, **_opening()}, separators=(",", ":")).encode()
    return found


def _opening() -> Reply:
    """All that the pages can show before Python has started."""
    first = catalogue.CLASSICS[0]["fields"]
    kinds = {name: tr(kind.about) for name, kind in KINDS.items()}
    return {
        "formula": {
            "examples": catalogue.CLASSICS,
            "first": first,
            "letters": formula_page.letters(Fields(first)),
            "shown": formula_page.show(Fields(first)),
        },
        "network": {
            "examples": catalogue.STORIES,
            "first": catalogue.STORIES[0]["fields"],
            "defaults": catalogue.NETWORK,
            "sets": {name: plot_of(name) for name in SETS},
            "choices": {"data": SETS, "activation": [*ELEMENTWISE], "optimiser": [*OPTIMISERS]},
            "mostLayers": network_page.MOST_LAYERS,
            "mostNeurons": network_page.MOST_NEURONS,
        },
        "check": {"examples": catalogue.CLAIMS, "first": catalogue.CLAIMS[0]["fields"]},
        "practice": {
            "first": catalogue.EXERCISE,
            "kinds": kinds | {OWN: "A formula of your own"},
            "formula": catalogue.OWN_FORMULA,
        },
    }
