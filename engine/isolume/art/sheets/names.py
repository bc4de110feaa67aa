"""What the names of frames and tags say: the animation, the facing and the order."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile

from PIL import Image

from isolume.art.sheets.model import Run

COMPASS = "s ssw sw wsw w wnw nw nnw n nne ne ene e ese se sse".split()
"""The directions on screen, clockwise from the facing that looks at the viewer."""

_POINTS = {"".join(sorted(letters)): point for point, letters in enumerate(COMPASS)}
_LETTERS = {
    word: words[0]
    for words in ("south down front", "west left", "north up back", "east right")
    for word in words.split()
}
_LONG_WORD = re.compile("|".join(_LETTERS))
_SUFFIX = re.compile(r"(\.[a-zA-Z][a-zA-Z0-9]*)?$")
_ART_SUFFIXES = ".ase .aseprite .kra .pdf .svg .svgz .swf .xcf".split()
"""The extensions of source files that artists pack, and that Pillow does not know."""
_CAPITAL_FACING = re.compile(rf"(?<![A-Z])({'|'.join(COMPASS).upper()})(?=[A-Z][a-z])")


def words_of(name: str) -> list[str]:
    """Return the words of a name in lower case, however they are joined.

    >>> words_of("Hero/walkNorth-east 02")
    ['hero', 'walk', 'north', 'east', '02']
    >>> words_of("NEWalk0")
    ['ne', 'walk0']
    """
    composed = unicodedata.normalize("NFC", name)  # macOS keeps accents apart in file names
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", _CAPITAL_FACING.sub(r" \1 ", composed))
    return re.findall(r"[^\W_]+", spaced.lower())


def without_extensions(names: Sequence[str]) -> list[str]:
    """Return the names without their file extensions, which a packer may have removed already.

    What follows the last dot is an extension if it is a picture's, or if all the names share it.

    >>> without_extensions(["hero.walk1", "hero.walk2.png"])
    ['hero.walk1', 'hero.walk2']
    """
    stems = [_SUFFIX.sub("", name, count=1) for name in names]
    suffixes = [name[len(stem) :].lower() for name, stem in zip(names, stems, strict=True)]
    if len(set(suffixes)) == 1:
        return stems
    known = {*Image.registered_extensions(), *_ART_SUFFIXES}
    return [stems[n] if suffix in known else names[n] for n, suffix in enumerate(suffixes)]


def summarize(names: Sequence[str]) -> str:
    """Return the first few names, for a message.

    >>> summarize("abcde")
    "'a', 'b', 'c' and 2 more"
    """
    more = f" and {len(names) - 3} more" if len(names) > 3 else ""
    return ", ".join(map(repr, names[:3])) + more


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Return a key for natural sorting, which puts "walk2" before "walk10"."""
    parts = re.split(r"(\d{1,18})", name.lower())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def split_facing(words: Sequence[str], longest: int = 3) -> tuple[list[str], int | None]:
    """Return the words without the last facing among them, and its index in `COMPASS`.

    >>> split_facing(["walk", "down", "left"])
    (['walk'], 2)
    """
    letters = [_letters(word) for word in words]
    end = max((index + 1 for index, each in enumerate(letters) if each), default=0)
    for start in range(max(end - longest, 0), end):
        point = _POINTS.get("".join(sorted("".join(letters[start:end]))))
        if point is not None and all(letters[start:end]):
            return [*words[:start], *words[end:]], point
    return list(words), None


def split_number(words: Sequence[str]) -> tuple[list[str], int | None]:
    """Return the words without their last number, which may be a facing's, and that number.

    >>> split_number(["walk", "dir3"]), split_number(["7", "run"])
    ((['walk'], 3), (['run'], 7))
    """
    for index in reversed(range(len(words))):
        if found := re.fullmatch(r"(?:dir|direction|(.*?))([0-9]{1,9})", words[index]):
            return [*words[:index], *filter(None, [found[1]]), *words[index + 1 :]], int(found[2])
    return list(words), None


def _letters(word: str) -> str:
    if word in COMPASS:
        return word
    parts = _LONG_WORD.findall(word)
    return "".join(_LETTERS[part] for part in parts) if "".join(parts) == word else ""


def runs_by_name(names: Sequence[str]) -> list[Run]:
    """Group frames whose paths differ only in their last number into runs, in numerical order."""
    folders: dict[str, dict[tuple[str, ...], list[int]]] = defaultdict(lambda: defaultdict(list))
    paths = without_extensions(names)
    for index in sorted(range(len(names)), key=lambda index: natural_key(names[index])):
        folder, _, file = paths[index].replace("\\", "/").rpartition("/")
        folders[folder][_unnumbered(words_of(file))].append(index)
    runs = []
    for folder, stems in folders.items():
        # What all the files of a subfolder are called adds nothing to its name.
        is_named = any(not word.isdigit() for word in split_facing(words_of(folder))[0])
        shared = _shared_words(list(stems)) if is_named else 0
        for words, frames in stems.items():
            runs.append(Run("_".join([*words_of(folder), *words[shared:]]), frames))
    return runs


def _unnumbered(words: list[str]) -> tuple[str, ...]:
    """Return the words without the frame's number.

    That number ends the name, or only a facing follows it, or else it is a word of its own.

    >>> _unnumbered(["walk0", "n"]), _unnumbered(["walk0n"]), _unnumbered(["orc2", "7", "run"])
    (('walk', 'n'), ('walk', 'n'), ('orc2', 'run'))
    """
    is_last = True  # whether only facings follow this word
    for index in reversed(range(len(words))):
        word, before, after = words[index], words[:index], words[index + 1 :]
        if word.isdigit() or (is_last and word[-1].isdigit()):
            return tuple(filter(None, [*before, word.rstrip("0123456789"), *after]))
        joined = re.fullmatch(r"(.*?)[0-9]+([a-z]+)", word)
        if is_last and joined and _letters(joined[2]):
            return tuple(filter(None, [*before, *joined.groups(), *after]))
        is_last = is_last and bool(_letters(word))
    return tuple(words)


def _shared_words(names: Sequence[Sequence[str]]) -> int:
    return len(list(takewhile(lambda words: len(set(words)) == 1, zip(*names, strict=False))))


def without_shared_prefix(names: Sequence[str]) -> list[str]:
    """Drop the "hero" of "hero_idle" and "hero_walk", since units look for "idle" and "walk"."""
    split = [name.split("_") for name in names]
    for length in range(_shared_words(split) + 1):
        short = ["_".join(words[length:]) for words in split]
        if all(short) and {"idle", "walk"} & set(short):
            return short
    return list(names)
