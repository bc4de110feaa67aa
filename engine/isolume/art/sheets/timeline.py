"""Matches the frames that Aseprite exported to its tags.

Tags and slices count the frames of the artist's timeline. An export may leave some of those out,
or repeat them, and still list every tag as it was. The frames' names are then the only evidence.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from isolume.art.sheets.model import check_frame_count
from isolume.art.sheets.names import natural_key, without_extensions, words_of
from isolume.art.sheets.schema import Metadata, Tag
from isolume.core.errors import Error

_USUAL_NAME = re.compile(r"(?P<title>.*?)(?: #(?P<tag>.*?))?(?: \d+)?\.(?:ase|aseprite)")
"""Aseprite's default: "{title} ({layer}) #{tag} {frame}.{extension}", with frames from 0."""
_LAST_NUMBER = re.compile(r"(.*?)(\d{1,9})(\D*)")
_ADVICE = "export all frames, or put {tag} and {tagframe} in the filename format"


class Timeline(NamedTuple):
    """How the exported frames relate to the artist's timeline."""

    numbers: Sequence[int]
    """For each exported frame, its number on the timeline."""
    tagged: list[list[int]]
    """For each tag, the exported frames that belong to it."""


def match_timeline(names: list[str], meta: Metadata) -> Timeline:
    """Find the frames of each tag. Raises `Error` if the sheet can be read in several ways."""
    tags, count = meta.tags, len(names)
    for tag in tags:
        if tag.length < 0:
            raise Error(f"tag {tag.name!r} runs from frame {tag.first} back to {tag.last}")
    end = max((tag.last + 1 for tag in tags), default=0)
    named = _by_tag_names(names, tags)
    if named and (end > count or _has_moved_frames(named, tags)):
        return named
    if numbers := _frame_numbers(names, meta, end):
        return _by_numbers(numbers, tags)
    if end > count:
        return _by_numbers(_place_excerpt(count, tags), tags)
    titles = {found["title"] for found in map(_USUAL_NAME.fullmatch, names) if found}
    if 0 < end < count and len(titles) > 1 and not named:
        raise Error(
            "its tags do not say which of its several files or layers they belong to; "
            "export one file, without Split Layers"
        )
    return _by_numbers(range(count), tags)


def _has_moved_frames(timeline: Timeline, tags: list[Tag]) -> bool:
    """Return whether some frame lies outside the range of the tag that it is named after."""
    pairs = zip(tags, timeline.tagged, strict=True)
    return any(not tag.first <= index <= tag.last for tag, frames in pairs for index in frames)


def _by_numbers(numbers: Sequence[int], tags: list[Tag]) -> Timeline:
    """Give each tag the frames whose `numbers` are in its range. They are in rising order."""
    ranges = [range(bisect_left(numbers, t.first), bisect_right(numbers, t.last)) for t in tags]
    check_frame_count(sum(map(len, ranges)) or 1)
    return Timeline(numbers, [list(frames) for frames in ranges])


def _by_tag_names(names: list[str], tags: list[Tag]) -> Timeline | None:
    """Give each tag the frames that are named after it. Returns None if the names do not fit."""
    waiting: dict[str, list[int]] = defaultdict(list)
    for index, name in enumerate(_tag_names(names, tags)):
        if name is not None:
            waiting[name].append(index)
    if 2 * sum(map(len, waiting.values())) < len(names):  # a few names may match by chance
        return None
    numbers, tagged = list(range(len(names))), []
    for tag in tags:  # tags may share a name, so each takes only its own count
        frames, waiting[tag.name] = waiting[tag.name][: tag.length], waiting[tag.name][tag.length :]
        frames.sort(key=lambda index: natural_key(names[index]))
        for number, index in enumerate(frames, tag.first):
            numbers[index] = number
        tagged.append(frames)
    return None if any(waiting.values()) else Timeline(numbers, tagged)


def _tag_names(names: list[str], tags: list[Tag]) -> list[str | None]:
    """Return the tag in each frame's name, or None where there is none."""
    stems = without_extensions(names)
    usual = [found for found in map(_USUAL_NAME.fullmatch, names) if found]
    if len(usual) == len(names) and len({found["title"] for found in usual}) == 1:
        # A tag of one frame gets no frame number, so a number at the end is part of its name.
        single = {tag.name for tag in tags if tag.length == 1}
        ends = [stem.partition(" #")[2] for stem in stems]
        pairs = zip(ends, usual, strict=True)
        return [end if end in single else found["tag"] or None for end, found in pairs]
    spelled = sorted(((_spaced(tag.name), tag.name) for tag in tags), key=lambda t: -len(t[0]))
    stems = [_spaced(stem.rstrip("0123456789")) for stem in stems]
    return [next((name for words, name in spelled if words in stem), None) for stem in stems]


def _spaced(name: str) -> str:
    """Return the words and numbers of a name, with a space on both sides of each."""
    words = words_of(re.sub(r"([0-9]+)", r" \1 ", name))
    return f" {' '.join(words)} "


def _frame_numbers(names: list[str], meta: Metadata, end: int) -> list[int] | None:
    """Return the timeline's numbers from the names, if they show that frames were left out.

    `end` is the number of frames that the tags need.
    """
    parts = [found for found in map(_LAST_NUMBER.fullmatch, without_extensions(names)) if found]
    numbers = [int(found[2]) for found in parts]
    if len(parts) < len(names) or len({(found[1], found[3]) for found in parts}) > 1:
        return None
    if numbers != sorted(set(numbers)) or numbers[-1] == len(names) - 1:
        return None
    is_usual = re.search(r" \d+\.(ase|aseprite)$", names[0]) is not None
    is_aseprite = is_usual or "aseprite" in (meta.app or "")
    if end <= len(names) and (not is_aseprite or _renumbers_tags(meta)):
        return None
    if is_usual or numbers[0] == 0:
        return numbers
    # A filename format may count from any number, and most often from 1.
    if numbers[-1] - numbers[0] == len(names) - 1 and (end <= len(names) or numbers[0] == 1):
        return None
    if not end or numbers[-1] == end:
        return [number - 1 for number in numbers]
    raise Error(f"frames were left out, and {names[0]!r} may count from 0 or from 1; {_ADVICE}")


def _renumbers_tags(meta: Metadata) -> bool:
    """Return whether this version of Aseprite moves its tags when it leaves out empty frames."""
    found = re.match(r"1\.2\.(\d{1,3})|1\.3-beta(\d{1,3})", str(meta.version))
    if not found:
        return False
    return 14 <= int(found[1]) < 35 if found[1] else int(found[2]) < 15


def _place_excerpt(count: int, tags: list[Tag]) -> range:
    """Return which `count` frames of a longer timeline were exported, if only one answer fits.

    They may be one whole tag, or the start of the timeline. The start fits if it ends where a tag
    does, or if all that is missing is the end of the last tag, which may have been empty.
    """
    starts = {tag.first: repr(tag.name) for tag in tags if tag.length == count}
    past = [tag for tag in tags if tag.last >= count]
    ends_between = len(past) < len(tags) and all(tag.first >= count for tag in past)
    if ends_between or all(2 * (count - tag.first) >= tag.length for tag in past):
        starts.setdefault(0, "the first frames")
    if len(starts) == 1:
        return range(min(starts), min(starts) + count)
    choices = " or ".join(starts[first] for first in sorted(starts)[:3]) or "any range"
    raise Error(
        f"tag {past[0].name!r} runs from frame {past[0].first} to {past[0].last}, but only "
        f"{count} frames were exported, and they could be {choices}; {_ADVICE}"
    )
