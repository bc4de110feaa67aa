"""Hot reloading: a Tiled map is loaded again when it is saved, and the game moves into it."""

import itertools

import numpy as np

from isolume.core.arrays import Array
from isolume.core.errors import Error, report
from isolume.core.reading import Sources
from isolume.formats.patching.edition import describe_save
from isolume.formats.patching.update import updated
from isolume.formats.tiled.opening import open_tiled
from isolume.formats.transplant import carry_flags, carry_state
from isolume.formats.watch_art import ArtWatcher
from isolume.formats.world.validation import validate
from isolume.maps.feature import Feature
from isolume.sim import relocation
from isolume.sim.levels import Levels, Origin, share_teams
from isolume.sim.rules.spawners import Npc
from isolume.sim.world import World


class Watcher:
    """Polls the files of a Tiled map, and those of models, for changes."""

    def __init__(self) -> None:
        self._seen, self._art = Sources(), ArtWatcher()

    def latest(self, world: World) -> World:
        """Return a reloaded world if this one's files have changed, and otherwise this one."""
        self._art.update(world)
        origin, originals = world.levels._origin, world.levels._originals.values()
        sources = [origin.files] if origin else [each.files for each in originals]
        files = Sources({path: stamp for each in sources for path, stamp in each.items()})
        before, self._seen = self._seen, files.now()
        # Waiting until two polls agree lets an editor finish writing.
        if self._seen == files or self._seen != before:
            return world
        for each in sources:
            each.update({path: self._seen[path] for path in each})
        try:
            if world._journal.recording:
                raise Error("a map cannot be loaded again while a replay is being recorded")
            if origin is None:  # as a patch reaches a saved game
                fresh = updated(describe_save(world), world.rules, "the game")
                fresh.emit("reloaded")
                return fresh
            fresh = open_tiled(origin.path, world.rules, files=origin.files, with_units=False)
            return _carry_game(world, fresh, origin)
        except Error as error:
            report(Error(f"{error}; the last good map stays"))
            return world


def _carry_game(old: World, fresh: World, origin: Origin) -> World:
    """Move a game into a reloaded map. The old game is untouched until nothing more can fail."""
    levels, name, current = fresh.levels, old.name, old.levels._name_of(old.levels.current)
    corners = levels._origin.corners if levels._origin else {}
    shifts = {levels[key]: now - origin.corners.get(key, now) for key, now in corners.items()}
    for before, after in origin.renames:
        if before in levels:
            levels.rename(levels[before], after)
    for key, level in levels.items():
        if key in old.levels:
            _carry_level(old.levels[key], level, origin.feature_ends.get(key, 1), shifts[level])
        else:
            for id, npc in level.features.of(Npc).items():
                level._spawners.follow(id, None, npc)
    for key, level in list(old.levels.items()):
        if key not in levels:
            if levels._origin and key in origin.feature_ends:  # a map may lead to it again
                levels._origin.feature_ends[key] = origin.feature_ends[key]
            level.levels = Levels(level)
            levels.add(key, level)
    for level in levels.values():
        level.data = old.data
        share_teams(levels[name], level)
    levels.current = levels[current]
    levels[name].emit("reloaded")
    return levels[name]


def _carry_level(old: World, new: World, first_own: int, shift: Array) -> None:
    """Move one level's state. Ids from `first_own` on are features that the game added."""
    x, y = shift.tolist()
    carry_state(old, new, (x, y))
    _carry_features(old, new, first_own, shift)
    carry_flags(old, new, (x, y))
    validate(new)


def _carry_features(old: World, new: World, first_own: int, shift: Array) -> None:
    """Copy the features that the game added. An NPC that has not changed keeps its unit."""
    end = new.features._next_id
    new.features._next_id = max(end, old.features._next_id)
    by, whole_map = tuple(shift.tolist()), (0, 0, *old.map.size)
    own = {
        id: relocation.shifted(feature, old.name, by, whole_map) if shift.any() else feature
        for id, feature in old.features.items()
        if id >= first_own and relocation.cropped(feature.box[:2], by, new.map.size)
    }
    renamed = _moved_features(old, new, first_own)
    gone = {*renamed.values()} - renamed.keys()  # their ids have been taken
    for id in gone & old.features.keys() - own.keys():
        _reset_feature(new, id, old.features[id], None)
    if min(own, default=end) < end:  # all of them, as actions apply in the order of their ids
        renamed |= zip(own, itertools.count(new.features._next_id))
    _rename_features(new, renamed)
    for id, feature in own.items():
        put = new.features._put if isinstance(feature, Npc) else new._put
        put(renamed.get(id, id), feature)
    earlier = {id: feature for id, feature in old.features.items() if id not in renamed}
    earlier |= {now: old.features[id] for id, now in renamed.items()}
    for id in sorted({*earlier, *new.features}):
        before, after = earlier.get(id), new.features._by_id.get(id)
        if before != after or (isinstance(after, Npc) and old.map.size != new.map.size):
            _reset_feature(new, id, before, after)


def _moved_features(old: World, new: World, first_own: int) -> dict[int, int]:
    """Return new ids by old. Features painted as tiles come after objects, so their ids shift."""
    was = {id: feature for id, feature in old.features.items() if id < first_own}
    places = {repr(feature): id for id, feature in new.features.items() if was.get(id) != feature}
    changed = ((id, repr(each)) for id, each in was.items() if new.features._by_id.get(id) != each)
    return {id: places.pop(key) for id, key in changed if key in places}


def _reset_feature(world: World, id: int, before: Feature | None, after: Feature | None) -> None:
    world._spawners.follow(id, before, after)
    world._triggers.rearm(id)
    if after is None:
        world.units._table["source"][world.units._table["source"] == id] = 0


def _rename_features(world: World, ids: dict[int, int]) -> None:
    """Replace old feature ids with new ones, in every system that stores them."""
    spawners, sources = world._spawners, world.units._table["source"]
    world._triggers.spent = {ids.get(id, id): None for id in world._triggers.spent}
    spawners.owed = {ids.get(id, id): due for id, due in spawners.owed.items()}
    spawners.listening = {ids.get(id, id): until for id, until in spawners.listening.items()}
    used, which = np.unique(sources, return_inverse=True)
    sources[:] = np.take([ids.get(id, id) for id in used.tolist()], which)
