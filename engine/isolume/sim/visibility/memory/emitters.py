"""The memory of the lamps and effects on a map: which were lit, and how."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from isolume.core import checks
from isolume.core.arrays import Mask
from isolume.core.errors import Error
from isolume.maps.emitters import Effect, Lamp
from isolume.maps.feature import MAX_IDS, Feature
from isolume.maps.map import Map
from isolume.sim.visibility.memory.tiles import Footprints

Emitters = dict[int, Lamp | Effect | None]
"""By id. None is one that was not there, or was switched off."""


def footprints_of(features: Iterable[Feature]) -> Footprints:
    """Return where features are."""
    found = np.reshape([(*each.box, each.floor) for each in features], (-1, 5)).astype(float)
    return Footprints.of_boxes(found[:, :4], found[:, 4])


class EmitterMemory:
    """Finds the emitters that change, and keeps the old ones for each team until it sees them."""

    def __init__(self, map: Map) -> None:
        self._map = map
        self._key: object = None
        self.lit: dict[int, Lamp | Effect] = {}
        """Those that are on, as of the last `note_changes`."""
        self.old: dict[int, Emitters] = {}
        self.version = 0
        self.note_changes()

    def note_changes(self) -> bool:
        """Find those that are lit, and return whether they are other than they were."""
        features, flags = self._map._features, self._map._flags
        key = flags._version, [features._derived(EmitterMemory, object, x) for x in (Lamp, Effect)]
        if self._key == key:
            return False
        every: dict[int, Lamp | Effect] = {**features.of(Lamp), **features.of(Effect)}
        self._key, before = key, self.lit
        self.lit = lit = {id: x for id, x in every.items() if flags._is_enabled(x, x.flag)}
        changed = {id: before.get(id) for id in before | lit if before.get(id) is not lit.get(id)}
        for team, old in self.old.items():
            self.old[team] = {id: x for id, x in (changed | old).items() if x != lit.get(id)}
        self.version += bool(changed)
        return bool(changed)

    def places(self, team: int) -> Footprints:
        """Return where the team has to look to learn of each: its old place, then its new one."""
        pairs = ((old, self.lit.get(id)) for id, old in self.old.get(team, {}).items())
        both: Any = (each for old, new in pairs for each in (old or new, new or old))
        return footprints_of(both)

    def unseen(self, team: int, seen: Mask) -> Emitters:
        """Return the team's old emitters but for those on the tiles that it sees now."""
        if not (old := self.old.get(team)):
            return {}
        found: Emitters = {}
        in_sight = self.places(team).on(seen).reshape(-1, 2).tolist()
        for (id, was), (at_old, at_new) in zip(old.items(), in_sight, strict=True):
            if not (at_new and id in self.lit) and not (at_old and id not in self.lit):
                found[id] = None if at_old else was
        return found

    def refresh(self, team: int, seen: Mask) -> bool:
        """Drop the team's old emitters that it sees, and return whether there were any."""
        old, self.old[team] = self.old[team], self.unseen(team, seen)
        self.version += (changed := old != self.old[team])
        return changed

    def load(self, team: int, old: Emitters) -> None:
        """Validate and take in a team's old emitters."""
        for id, each in old.items():
            checks.integer("a feature's id", id, 1, MAX_IDS)
            if each is not None:
                if not isinstance(each, Lamp | Effect):
                    raise Error("it is damaged: a remembered lamp makes no sense")
                self._map._check_place_of(each)
        self.old[team] = {id: each for id, each in old.items() if each != self.lit.get(id)}
