"""The options of `Model.load`, and the names that it gives to a file's clips."""

import re
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from isolume.core import checks

USUAL_CLIPS = {
    "idle": ("idle", "stand", "standing"),
    "walk": ("walk", "walking", "run", "running", "move"),
    "death": ("death", "die", "dying"),
}
"""The animations that the engine plays by itself, and the words that suggest each, best first."""


def names(option: str, given: Any) -> tuple[str, ...]:
    """Return one name, or several, each once."""
    several = given if np.iterable(given) and not isinstance(given, str) else [given]
    return tuple({checks.instance(f"a name in {option}", each, str): None for each in several})


def name_map(option: str, given: Any) -> dict[str, str]:
    """Return a copy of a mapping from names to names."""
    mapping = checks.instance(option, {} if given is None else given, Mapping)  # type: ignore[type-abstract]
    for name in *mapping, *mapping.values():
        checks.instance(f"a name in {option}", name, str)
    return dict(mapping)


def guessed_aliases(clips: Collection[str]) -> dict[str, str]:
    """Return which clips look like "idle", "walk" and "death", if they are not called so.

    >>> guessed_aliases(["Jump_Idle", "Idle", "Running_A", "Armature|WalkCycle", "death"])
    {'idle': 'Idle', 'walk': 'Armature|WalkCycle'}
    """
    words = {
        name: [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]
        for name in clips
    }
    found = {}
    for alias, hints in USUAL_CLIPS.items():
        ranked = [
            (rank, len(words[name]), name)
            for name in clips
            for rank, hint in enumerate(hints)
            if hint in words[name]
        ]
        if ranked and alias not in clips:
            found[alias] = min(ranked)[2]
    return found
