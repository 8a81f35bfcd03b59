"""Bring the catalogues up to date with the source's sentences: python docs/sentences.py

A new sentence is added with no translation, and one that is no longer in the source is dropped.
It needs the `test` extra.
"""

import ast
from pathlib import Path

import polib
from babel.messages.extract import extract_from_file

from autograd.support.catalogue import FOLDER

ROOT = Path(__file__).resolve().parents[1]
KEYWORDS = dict.fromkeys(["tr", "tr_later", "tr_lazy", "tr_line"]) | {"tr_plural": (1, 2)}
JINJA = "jinja2.ext:babel_extract"
IN_LATEX = {
    "block_start_string": "<%",
    "block_end_string": "%>",
    "variable_start_string": "<<",
    "variable_end_string": ">>",
    "comment_start_string": "<#",
    "comment_end_string": "#>",
}


def in_python(file, keywords, tags, options):
    """Babel's own reader would miss a sentence inside an f-string."""
    source = file.read().decode()
    calls = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call))
    for call in sorted(calls, key=lambda call: (call.lineno, call.col_offset)):
        if (name := getattr(call.func, "id", "")) in keywords:
            if isinstance(call.args[0], ast.JoinedStr):
                raise ValueError(f"{file.name}, line {call.lineno}: an f-string is no sentence.")
            sentences = [x.value for x in call.args[:2] if isinstance(x, ast.Constant)]
            above = source.split("\n")[call.lineno - 2].strip("# ")
            if isinstance(call.args[0], ast.Constant):
                yield call.lineno, name, tuple(sentences), [above] * above.startswith(tuple(tags))


READERS = {
    ".py": (in_python, {}),
    ".js": ("javascript", {"template_string": True}),
    ".html": (JINJA, {"silent": "false"}),
    ".txt": (JINJA, {"silent": "false"}),
    ".tex": (JINJA, {"silent": "false", **IN_LATEX}),
}


def template():
    """Every sentence, with no translation, by the file that it first stands in."""
    entries = {}
    for path in sorted([*ROOT.glob("autograd/**/*.*"), *ROOT.glob("nn/**/*.*")]):
        if path.suffix not in READERS:
            continue
        method, options = READERS[path.suffix]
        found = extract_from_file(method, path, KEYWORDS, ["Translators:"], options, True)
        for _, sentence, comments, _ in found:
            one, many = sentence if isinstance(sentence, tuple) else (sentence, "")
            entry = entries.setdefault(one, polib.POEntry(msgid=one, comment="\n".join(comments)))
            if many:
                entry.msgid_plural, entry.msgstr_plural = many, {0: "", 1: ""}
            if (place := (path.relative_to(ROOT).as_posix(), "")) not in entry.occurrences:
                entry.occurrences.append(place)
    file = polib.POFile()
    file.extend(entries.values())
    return file


def updated(path):
    old, new = polib.pofile(str(path)), template()
    new.header, new.metadata, known = (
        old.header,
        old.metadata,
        {entry.msgid: entry for entry in old},
    )
    for entry in new:
        if (kept := known.get(entry.msgid)) and kept.msgid_plural == entry.msgid_plural:
            entry.msgstr, entry.msgstr_plural, entry.flags = (
                kept.msgstr,
                kept.msgstr_plural,
                kept.flags,
            )
    return new


if __name__ == "__main__":
    for path in FOLDER.glob("*.po"):
        file = updated(path)
        file.wrapwidth = 0
        file.save(str(path))
        print(f"{path.name}: {len(file.untranslated_entries())} of {len(file)} to translate")
