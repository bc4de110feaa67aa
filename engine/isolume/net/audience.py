"""Who shares one view of a level's map: all its players or, under fog, each team."""

from collections.abc import Callable
from functools import reduce
from operator import or_
from typing import Any

import numpy as np

from isolume.core.arrays import Array, Mask, floor_zeros
from isolume.core.layer import Changes, with_neighbours
from isolume.core.schema import NONE, Spec
from isolume.maps.actions import Action
from isolume.maps.emitters import Effect, Lamp
from isolume.maps.feature import Feature
from isolume.maps.gates import Gate
from isolume.maps.layers import NO_GROUND
from isolume.net.flag_signs import FlagSigns
from isolume.net.map_replicator import MapReplicator, initial_state, public_part
from isolume.sim.rules.spawners import Npc
from isolume.sim.visibility.memory.emitters import footprints_of
from isolume.sim.visibility.memory.map_copy import MapCopy, Renumber, Written, same_numbers
from isolume.sim.world import World

FEW = 64
"""Up to this many numbers are checked sooner with a set than with numpy."""


class Audience:
    """The players who get a level's whole map, art and kinds."""

    def __init__(
        self, level: World, shown: World | None = None, written: Written | None = None
    ) -> None:
        self._level, self._shown = level, shown or level
        self._map = MapReplicator(level, self._shown, written)
        self._initial_state: tuple[bytes, bytes] | None = None
        self.renumber: Renumber = same_numbers
        """Gives the numbers by which these players know art and kinds."""
        self.changes = b""

    def refresh(self) -> None:
        """Find what they now know of the map. Call it before their rows are renumbered."""

    def flags_in_sight(self) -> Array:
        """Return uint8 [y, x]: for each region, a bit for each flag that they may learn now."""
        return np.full_like(self._level.flags._values, 255)

    def pack_changes(self) -> None:
        """Set `changes` to all that is new to them. Call it after their rows are renumbered."""
        self.changes = self._map.take()
        if self.changes:
            self._initial_state = None

    def initial_state(self) -> tuple[bytes, bytes]:
        """Return the terrain and the map's changes for one who joins. They are cached."""
        self._initial_state = self._initial_state or initial_state(self._level, self._shown)
        return self._initial_state


class Numbering:
    """Numbers the items of a list in the order in which a team first sees them."""

    def __init__(self, add: Callable[[int], int]) -> None:
        """`add` puts an item of the level's list into the team's, and returns its number there."""
        self._add, self._numbers, self._seen = add, np.full(1, NONE), {NONE}

    def __call__(self, values: Array) -> Array:
        """Return the team's number for each of the level's. -1 stays."""
        if values.size <= FEW and self._seen.issuperset(values.ravel().tolist()):
            known: Array = self._numbers[values]
            return known
        if (more := int(values.max()) + 2 - len(self._numbers)) > 0:
            self._numbers = np.append(self._numbers, np.full(more, NONE))
        numbers: Array = self._numbers[values]
        if len(new := values[(numbers == NONE) & (values >= 0)]):
            found, first = np.unique(new, return_index=True)
            for number in found[first.argsort()].tolist():
                self._numbers[number] = self._add(number)
                self._seen.add(number)
            numbers = self._numbers[values]
        return numbers

    def look_again(self) -> None:
        """Call `add` again for each item that is next seen, as the level may have replaced it."""
        self._numbers[:], self._seen = NONE, {NONE}


class TeamAudience(Audience):
    """One team under fog. It is sent a copy of the level that has only what it has seen."""

    def __init__(self, level: World, team: int) -> None:
        map, sight = level.map, level._visibility
        self._level, self._team = level, team
        self._shown = shown = World(*map.size, projection=map.projection)
        shown.map.ground[:] = NO_GROUND
        self._lists = _numberings(level, shown)
        tiles = [each for each in level.art._tiles if each]
        clips = self._lists["clips"](np.array([each.clip for each in tiles], int)).tolist()
        shown.art._tiles += [each._replace(clip=n) for each, n in zip(tiles, clips, strict=True)]
        self._explored = floor_zeros(len(map._floors), map.shape, np.bool_)
        self._discoveries = Changes(sight.discoveries(team))
        ground = level._memory.ground
        self._copy = MapCopy(ground, sight, team, shown.map, self._explored, self._renumber)
        self._features_key: object = None
        self._sight_key: object = None
        self._unsent: dict[int, tuple[Feature, Feature | None]] = {}
        """By id: a feature that must be seen, and what the team then gets in its place."""
        self._places = footprints_of([])
        self._flags: tuple[object, Array] = None, np.zeros((0, 0), np.uint8)
        self.refresh()
        super().__init__(level, shown, self._copy.written)
        self.renumber = self._renumber

    def _renumber(self, spec: Spec[Any], values: Array) -> Array:
        if spec.name == "source":  # an NPC is known once its unit is seen
            for id in dict.fromkeys(values[values > 0].tolist()):
                if (npc := self._level.features.get(id)) and id not in self._shown.features:
                    self._shown.features._put(id, Npc(name=npc.name))
        elif spec.name == "gear":  # and a slot's name once something is seen in it
            names, known = self._level._unit_store.slots, self._shown._unit_store.slots
            for slot in np.flatnonzero((values != NONE).any(axis=0)).tolist():
                known += [""] * (slot + 1 - len(known))
                known[slot] = names[slot]
        numbering = self._lists.get(spec.refers_to)
        return numbering(values) if numbering else values

    def refresh(self) -> None:
        """Copy what the team has newly seen."""
        self._copy.update(self._discover())
        self._copy_features()
        for name in "attachments", "burst effects":
            self._lists[name].look_again()

    def flags_in_sight(self) -> Array:
        """Return the bits of the flags that switch something which the team sees."""
        level, sight = self._level, self._level._visibility
        signs = level.features._derived(FlagSigns, lambda: FlagSigns(level.map))
        if self._flags[0] != (key := (signs, sight.sight_key(self._team))):
            self._flags = key, signs.shown_by(sight.in_sight(self._team, signs.regions))
        return self._flags[1]

    def _discover(self) -> Mask | None:
        """Add to the tiles that the team has explored, and return the regions that gained any."""
        memory, sight, team = self._level._memory, self._level._visibility, self._team
        changes = [x for x in (self._discoveries.take(), self._copy.edits.take()) if x is not None]
        if not changes:
            return None
        memory.map_of(team)
        regions, known = with_neighbours(reduce(or_, changes)), sight.explored_by(team)
        ground = memory.ground_levels(team)
        grown = ground.mark_shown(self._explored, regions, sight.counts(team), known)
        return grown if grown.any() else None

    def _copy_features(self) -> None:
        """Copy the markers, gates, links and triggers that are in sight, and the team's gates."""
        level, sight, sent = self._level, self._level._visibility, self._shown.features
        key = level.features._derived(MapReplicator, object), len(level._triggers.spent)
        if self._features_key != key:
            self._features_key, self._sight_key = key, None
            public = {
                id: public_part(level, id, each)
                for id, each in level.features.items()
                if _is_sent_when_seen(each)
            }
            public = {id: None for id, each in sent.items() if _is_sent_when_seen(each)} | public
            self._unsent = {
                id: (new or sent[id], new) for id, new in public.items() if new != sent.get(id)
            }
            self._places = footprints_of(each for each, _ in self._unsent.values())
        if self._unsent and self._sight_key != (now := sight.sight_key(self._team)):
            self._sight_key = now
            seen = self._places.on(
                sight.in_sight(self._team, self._places.regions(level.map.shape))
            )
            for (id, (at, new)), is_seen in zip(list(self._unsent.items()), seen, strict=True):
                if is_seen or (isinstance(at, Gate) and level.teams._sharing[self._team, at.team]):
                    sent._put(id, new)
                    del self._unsent[id]
            if len(self._unsent) < len(seen):
                self._places = footprints_of(each for each, _ in self._unsent.values())


def _is_sent_when_seen(feature: Feature) -> bool:
    """Return whether a feature's public part is sent when its place is seen."""
    return not isinstance(feature, Action | Lamp | Effect | Npc)


def _numberings(level: World, shown: World) -> dict[str, Numbering]:
    """Return a numbering for each list that a column or a layer may refer to, but for tiles."""
    art, own = level.art, shown.art

    def texture(number: int) -> int:
        each = art._textures[number]
        return own.texture(each.pixels, each.span, each.smooth)

    def fluid(number: int) -> int:
        return own.fluid(style) if (style := art._fluids[number]) else 0

    def copier(source: Callable[[], Any], target: Any) -> Callable[[int], int]:
        places: dict[int, int] = {}

        def add(number: int) -> int:
            place = places.setdefault(number, len(target))
            target[place : place + 1] = [source()[number]]
            return place

        return add

    lists, own_lists = level.map._bounds.lists, shown.map._bounds.lists
    adders = {
        "textures": texture,
        "fluids": fluid,
        "clips": lambda number: own._clip(art._clips[number].sprite, art._name_of(number)),
        **{x: copier(lists[x], own_lists[x]()) for x in ("kinds", "attachments", "burst effects")},
    }
    return {name: Numbering(add) for name, add in adders.items()}
