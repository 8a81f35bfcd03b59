"""A language in which every sentence has lost its Latin letters, so that English stands out."""

import re
import sys

from places import ROOT

sys.path.append(str(ROOT / "docs"))

from sentences import template

_LATIN = "abcdefghijklmnopqrstuvwxyz"
_CYRILLIC = "абцдефгхийклмнопярстувшжыз"
_LETTERS = str.maketrans(_LATIN + _LATIN.upper(), _CYRILLIC + _CYRILLIC.upper())
# Mathematics, file formats and the project's name, which no language changes.
NOT_WORDS = re.compile(
    r"relu|leaky|tanh|sinh|cosh|softmax|softplus|sigmoid|logsumexp|diag|sqrt|exp|sin|cos|tan|log|max|"
    r"min|abs|sum|mean|step|sign|svg|png|pdf|csv|html|json|tikz|latex|python|numpy|pytorch|retrograd",
    re.IGNORECASE,
)


def disguised(sentence):
    parts = re.split(r"(\{[^{}]*\})", sentence)
    return "".join(part if part.startswith("{") else part.translate(_LETTERS) for part in parts)


def write_pseudo_language(path):
    file = template()
    file.metadata = {"Language": "qq", "Plural-Forms": "nplurals=2; plural=(n != 1);"}
    for entry in file:
        if entry.msgid_plural:
            entry.msgstr_plural = dict(enumerate(map(disguised, (entry.msgid, entry.msgid_plural))))
        else:
            entry.msgstr = "1 234,5" if entry.msgid == "1,234.5" else disguised(entry.msgid)
    file.save(str(path))
    return path


def english_in(text, allowed=()):
    """The words of three Latin letters or more, with a vowel, that are not mathematics."""
    words = re.findall(r"[A-Za-z]{3,}", NOT_WORDS.sub(" ", text))
    return sorted({word for word in words if re.search("[aeiou]", word)} - set(allowed))
