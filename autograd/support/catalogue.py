"""The sentences of one language, from a .po file: one of ours, or a teacher's own."""

import re
from functools import lru_cache
from gettext import GNUTranslations, NullTranslations
from io import BytesIO
from pathlib import Path
from string import Formatter
from typing import Any

FOLDER = Path(__file__).with_name("catalogues")
ENGLISH = "en"


class Catalogue:
    """A sentence that it lacks is taken from ours in the same language, or else left in English.

    `source` is what it was asked for by, and `code` its language, such as fr.
    """

    def __init__(self, source: str = ENGLISH, file: Any = None) -> None:
        self.source, self.code, self.translations = source, ENGLISH, NullTranslations()
        if file is not None:
            self.code = _code_of(file.metadata.get("Language", "")) or ENGLISH
            file.metadata["Content-Type"] = "text/plain; charset=UTF-8"
            file.encoding = "utf-8"
            self.translations = GNUTranslations(BytesIO(file.to_binary()))
            if self.code in available() and source != self.code:
                self.translations.add_fallback(catalogue_for(self.code).translations)


def available() -> list[str]:
    return [ENGLISH, *sorted(path.stem for path in FOLDER.glob("*.po"))]


def catalogue_for(language: str | Path) -> Catalogue:
    """For a code such as fr or fr_CA, or the path of a .po file."""
    if (path := Path(language)).suffix.lower() == ".po":
        return _read(str(path.resolve()), path, path.stat().st_mtime_ns)
    if (code := _code_of(str(language))) not in available():
        raise ValueError(
            f"There is no language {str(language)!r}. Choose from {', '.join(available())}, or "
            "give a .po file."
        )
    return _read(code, FOLDER / f"{code}.po")


def _code_of(language: str) -> str:
    """fr, of fr-CA or FR_fr.UTF-8."""
    match = re.match(r"([a-z]{2,3})(?:$|[-_.@])", language.strip().lower())
    return match[1] if match else ""


@lru_cache(maxsize=8)
def _read(source: str, path: Path, changed: int = 0) -> Catalogue:
    if source == ENGLISH:
        return Catalogue()
    import polib

    try:
        file = polib.pofile(path.read_text("utf-8-sig") + "\n")
        for entry in file.translated_entries():
            _require_placeholders(entry)
        return Catalogue(source, file)
    except (OSError, ValueError, IndexError) as error:
        problem = "Save it as UTF-8." if isinstance(error, UnicodeError) else error
        raise ValueError(f"Cannot use {path.name} as a catalogue. {problem}") from None


def _require_placeholders(entry: Any) -> None:
    """A translation has its sentence's placeholders, as they are written there, and no others."""
    given = _placeholders(entry.msgid) | _placeholders(entry.msgid_plural)
    for translation in entry.msgstr_plural.values() or [entry.msgstr]:
        found = _placeholders(translation)
        if strange := found - given:
            fix = f"Use {', '.join(sorted(given))}." if given else "It takes none."
            raise ValueError(f"{min(strange)} is no placeholder of {entry.msgid!r}. {fix}")
        if lost := given - found - ({"{n}"} if entry.msgid_plural else set()):
            raise ValueError(f"The translation of {entry.msgid!r} lacks {min(lost)}. Put it back.")


def _placeholders(sentence: str) -> set[str]:
    try:
        parts = list(Formatter().parse(sentence))
    except ValueError:
        raise ValueError(f"A brace in {sentence!r} has no partner. Double it.") from None
    return {
        f"{{{name}{f'!{conversion}' if conversion else ''}{f':{form}' if form else ''}}}"
        for _, name, form, conversion in parts
        if name is not None
    }
