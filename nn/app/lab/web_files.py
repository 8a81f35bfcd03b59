"""Every file of the lab's pages, by name. The server serves these and nothing else."""

import gzip
import json
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files

from autograd.render import draw
from autograd.render.documents import html_from
from autograd.render.player import sentences_of
from autograd.support.catalogue import ENGLISH
from autograd.support.language import current, speaking, tr
from nn.activations import ELEMENTWISE
from nn.app.lab import catalogue, formula_page, network_page
from nn.app.lab.data_sets import DRAWN, FILE, SETS
from nn.app.lab.fields import Fields, Reply
from nn.app.lab.languages import on_offer
from nn.app.lab.live_network import OPTIMISERS
from nn.app.lab.practice_page import kinds
from nn.reference import reference_network

FOLDER = "lab-files"
FOLDERS = {"": files("nn.app.lab") / "web", "player/": files("autograd.render") / "web"}


def web_files(
    language: str | None = None, runtime: dict[str, bytes] | None = None
) -> dict[str, bytes]:
    """index.html, and all that it may download. With no `runtime`, Python is on the server.

    With no `language`, each visitor's browser chooses.
    """
    texts = {
        prefix + file.name: file.read_text("utf-8")
        for prefix, folder in FOLDERS.items()
        for file in sorted(folder.iterdir(), key=str)
        if file.name.endswith((".html", ".css", ".js", ".svg"))
    }
    page, body, script, icon = map(texts.pop, ("index.html", "body.html", "boot.js", "icon.svg"))
    languages, bodies, contents = on_offer(language), {}, {"pages": json.dumps(texts).encode()}
    for code, source in languages.items():
        with speaking(source):
            bodies[code] = html_from(body, languages=languages)
            opening = _opening() | {
                "way": "worker" if runtime else "server",
                "isTranslated": source != ENGLISH,
                "sentences": sentences_of("".join(texts.values())),
            }
        contents[f"opening-{code}"] = json.dumps(opening, separators=(",", ":")).encode()

    found, listed = {}, {}
    for name, content in (contents | (runtime or {})).items():
        # Under this ending no host refuses a file, or unpacks it on the way.
        path = f"{FOLDER}/{name}.{sha256(content).hexdigest()[:12]}.bin"
        found[path] = gzip.compress(content, mtime=0)
        listed[name] = {"path": path, "size": len(found[path])}
    with speaking(language or ENGLISH):
        page = html_from(
            page,
            default=language and current().code,
            bodies=bodies,
            files=listed,
            icon=icon,
            script=script,
            script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        )
    return found | {"index.html": page.encode()}


def _worded(examples: list[Reply]) -> list[Reply]:
    return [e | {key: tr(e[key]) for key in ("title", "story") if e[key]} for e in examples]


def _opening() -> Reply:
    """All that the pages can show before Python has started."""
    first = catalogue.CLASSICS[0]["fields"]
    _, loss = reference_network()
    loss.backward()
    return {
        "poster": draw(loss, view="neurons").render("svg").decode(),
        "formula": {
            "examples": _worded(catalogue.CLASSICS),
            "first": first,
            "shown": formula_page.show(Fields(first)),
            "derivatives": formula_page.derivatives(Fields(first)),
        },
        "network": {
            "examples": _worded(catalogue.STORIES),
            "first": catalogue.STORIES[0]["fields"],
            "defaults": catalogue.NETWORK,
            "words": {name: tr(word) for name, word in catalogue.WORDS.items()},
            "choices": {
                "data": [*SETS, DRAWN, FILE],
                "activation": [*ELEMENTWISE],
                "optimiser": [*OPTIMISERS],
            },
            "mostLayers": network_page.MOST_LAYERS,
            "mostNeurons": network_page.MOST_NEURONS,
        },
        "check": {"examples": _worded(catalogue.CLAIMS), "first": catalogue.CLAIMS[0]["fields"]},
        "practice": {
            "first": catalogue.EXERCISE,
            "kinds": kinds(),
            "formula": catalogue.OWN_FORMULA,
        },
    }
