"""The one way in for the lab's pages, under the local server and under Pyodide alike.

A request names a call and a language, and gives the page's fields. Nothing is carried from one call
to the next, so a link, a reload and a restarted server all give the same numbers.
"""

import json
import traceback
from collections.abc import Callable
from types import ModuleType
from typing import Any

from autograd.support.catalogue import ENGLISH
from autograd.support.language import speaking, tr
from nn.app.lab import check_page, formula_page, formula_point, practice_page
from nn.app.lab.fields import FieldError, Fields
from nn.app.lab.languages import Languages, on_offer
from nn.app.lab.steps_on_show import played, saved


def _network() -> ModuleType:
    """This page alone needs NumPy, which a browser fetches only now."""
    from nn.app.lab import network_page

    return network_page


Call = Callable[[Fields], Any]

CALLS: dict[str, Call] = {
    "formula.letters": formula_point.letters,
    "formula.show": formula_page.show,
    "formula.derivatives": formula_page.derivatives,
    "formula.steps": lambda fields: played(formula_page.walk(fields), fields),
    "formula.save": lambda fields: saved(formula_page.walk(fields), fields),
    "network.read": lambda fields: _network().read(fields),
    "network.plot": lambda fields: _network().plot(fields),
    "network.look": lambda fields: _network().look(fields),
    "network.train": lambda fields: _network().train(fields),
    "network.weigh": lambda fields: _network().weigh(fields),
    "network.steps": lambda fields: played(_network().walk(fields), fields),
    "network.save": lambda fields: _network().save(fields),
    "check.letters": check_page.letters,
    "check.judge": check_page.judge,
    "check.steps": lambda fields: played(formula_page.walk(fields), fields),
    "check.save": lambda fields: saved(formula_page.walk(fields), fields),
    "practice.pose": practice_page.pose,
    "practice.mark": practice_page.mark,
    "practice.steps": lambda fields: played(practice_page.walk(fields), fields),
    "practice.save": practice_page.save,
}


def answer(request: str | bytes, languages: Languages | None = None) -> str:
    """JSON in, and JSON out: a "reply", or else a "problem" with its text, field and position.

    >>> answer('{"call": "formula.letters", "fields": {"f": "x^2"}}')
    '{"reply": [{"name": "x", "title": "x", "value": "1"}]}'
    """
    try:
        call, fields, language = _read(request, languages or on_offer())
        with speaking(language):
            return _answered(call, fields)
    except (ValueError, OSError, RecursionError) as error:
        return json.dumps({"problem": {"text": str(error)}})


def _answered(call: Call, fields: Fields) -> str:
    try:
        return json.dumps({"reply": call(fields)}, allow_nan=False)
    except FieldError as error:
        problem = {"text": str(error), "field": error.field, "position": error.position}
    except (ValueError, ArithmeticError) as error:
        problem = {"text": str(error)}
    except Exception as error:
        traceback.print_exc()
        problem = {
            "text": tr(
                "This is a bug in Retrograd, and not your mistake: {error}", error=repr(error)
            )
        }
    return json.dumps({"problem": problem})


def _read(request: str | bytes, languages: Languages) -> tuple[Call, Fields, str]:
    match json.loads(request):
        case {"call": str(name), "fields": dict(given), **rest} if name in CALLS:
            language = languages.get(str(rest.get("lang", ENGLISH)))
            if language and all(isinstance(text, str) for text in given.values()):
                return CALLS[name], Fields(given), language
    raise ValueError(tr("The lab has no such call. Reload the page."))
