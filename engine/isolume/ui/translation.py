"""Words in the player's language, from gettext catalogues."""

import gettext
import os
import struct
from pathlib import Path

from isolume.core import checks
from isolume.core.errors import Error

DOMAINS = "messages", "isolume"
"""The catalogues that are read, in order: a game's own words, and those of the engine."""
SOURCE_LANGUAGE = "en"

Folder = str | os.PathLike[str] | None

_catalogues: list[gettext.NullTranslations] = []
"""Those of the language in use. It is empty until the first word is asked for."""


def translate(text: str, plural: str | None = None, count: int = 1) -> str:
    """Return a text in the player's language, or as it is if no catalogue has it.

    With `plural`, it returns the form that suits `count`.
    """
    if not checks.instance("text", text, str):  # for which gettext returns the catalogue's header
        return text
    if not _catalogues:
        use_language(None, None)
    if plural is not None:
        checks.instance("plural", plural, str)
        count = checks.integer("count", count)
    original = text if plural is None or count == 1 else plural
    for each in _catalogues:
        found = each.gettext(text) if plural is None else each.ngettext(text, plural, count)
        if found != original:
            return found
    return original


def use_language(language: str | None, folder: Folder) -> None:
    """Translate to a language from now on. None is that of the player's system."""
    if language is not None:
        checks.choice("language", language, dict.fromkeys(_codes(folder)))
    _catalogues[:] = _read(language, folder)


def languages(folder: Folder) -> dict[str, str]:
    """Return the name of each language in a folder. A catalogue gives it for "English"."""
    names = {}
    for code in _codes(folder):
        found = {each.gettext("English") for each in _read(code, folder)} - {"English"}
        names[code] = min(found, default="English" if code == SOURCE_LANGUAGE else code)
    return names


def _folder(folder: Folder) -> Path:
    if folder is None:
        return Path(gettext.bindtextdomain("isolume"))
    if not (path := checks.path(folder, "locales")).is_dir():
        raise Error(f"there is no folder of translations at {path}")
    return path


def _domains(folder: Folder) -> tuple[str, ...]:
    """Return the catalogues to read. In the system's folder, "messages" is another program's."""
    return DOMAINS[folder is None :]


def _codes(folder: Folder) -> list[str]:
    files = (
        path
        for name in _domains(folder)
        for path in _folder(folder).glob(f"*/LC_MESSAGES/{name}.mo")
    )
    return sorted({SOURCE_LANGUAGE, *(path.parents[1].name for path in files)})


def _read(language: str | None, folder: Folder) -> list[gettext.NullTranslations]:
    path, wanted = _folder(folder), language and [language]
    try:
        return [gettext.translation(name, path, wanted, fallback=True) for name in _domains(folder)]
    except (OSError, ValueError, LookupError, struct.error) as error:
        advice = "each .mo file must be whole, with a charset and valid Plural-Forms in its header"
        raise Error(f"cannot read the translations in {path} ({error}): {advice}") from None
