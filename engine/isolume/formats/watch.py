"""Loading a Tiled map again as it is saved, and moving the running game into it."""

import itertools

import numpy as np

from isolume.errors import Error, report
from isolume.formats.files import open_tiled
from isolume.formats.world.codec import Codec, restore, state_of
from isolume.formats.world.validation import validate
from isolume.jit import Array
from isolume.maps.feature import Feature
from isolume.maps.layer import REGION
from isolume.maps.table import Table
from isolume.reading import Sources
from isolume.sim import links
from isolume.sim.levels import Levels, Origin, share_teams
from isolume.sim.rules.spawners import Npc
from isolume.sim.world import World


class Watcher:
    def __init__(self) -> None:
        self._seen = Sources()

    def latest(self, world: World) -> World:
        """The world to go on with: a new one, if the files that this one came from have changed."""
        if (origin := world.levels.origin) is None:
            return world
        before, self._seen = self._seen, origin.files.now()
        # Waiting until two looks agree lets an editor finish writing.
        if self._seen == origin.files or self._seen != before:
            return world
        origin.files.update(self._seen)
        try:
            fresh = open_tiled(origin.path, world.rules, files=origin.files, with_units=False)
            return _carry_game(world, fresh, origin)
        except Error as error:
            report(Error(f"{error}; the last good map stays"))
            return world


def _carry_game(old: World, fresh: World, origin: Origin) -> World:
    """The old game is not touched until nothing more can fail."""
    if old.map.journal.tape:
        raise Error("a map cannot be loaded again while a replay is being recorded")
    levels, name, current = fresh.levels, old.name, old.levels.name_of(old.levels.current)
    corners = levels.origin.corners if levels.origin else {}
    shifts = {levels[key]: now - origin.corners.get(key, now) for key, now in corners.items()}
    for before, after in origin.renames:
        if before in levels:
            levels.rename(levels[before], after)
    for key, level in levels.items():
        if key in old.levels:
            _carry_level(old.levels[key], level, origin.feature_ends.get(key, 1), shifts[level])
        else:
            for id, npc in level.features.of(Npc).items():
                level.spawners.follow(level, id, None, npc)
    for key, level in list(old.levels.items()):
        if key not in levels:
            if levels.origin and key in origin.feature_ends:  # a map may lead to it again
                levels.origin.feature_ends[key] = origin.feature_ends[key]
            level.levels = Levels(level)
            levels.add(key, level)
    for level in levels.values():
        level.data = old.data
        share_teams(levels[name], level)
    levels.current = levels[current]
    levels[name].emit("reloaded")
    return levels[name]


def _carry_level(old: World, new: World, first_own: int, shift: Array) -> None:
    """Features from `first_own` on are the game's own. All on the map has moved by `shift`."""
    codec, resized = Codec(old.rules), old.map.size != new.map.size or shift.any()
    state = codec.decode(codec.encode(state_of(old)))
    if resized:
        state["sight"]["explored"] = {
            team: np.zeros(new.map.shape, np.bool_) for team in state["sight"]["explored"]
        }
        blank = codec.decode(codec.encode(state_of(new)))
        state["units"]["driver"]["edited"] = blank["units"]["driver"]["edited"]
        state |= {key: blank[key] for key in ("projectiles", "remains")}
    new.seed, new.clock.tick_rate = old.seed, old.clock.tick_rate
    restore(new, state)
    new.art.team_colors[:] = old.art.team_colors
    for table in new.units.table, new.projectiles.table, new.remains.bodies:
        _renumber_clips(table, old, new)
    # Not `restored`, so that routes are checked against the new ground.
    new.units.adopt_columns(new.units)
    new.units.driver.pilot.restored()
    if resized:
        _bring_onto_map(new, shift)
    new.units.buildings.settle_all()
    _carry_features(old, new, first_own, shift)
    _carry_flags(old, new, shift)
    validate(new)


def _carry_flags(old: World, new: World, shift: Array) -> None:
    """If the regions now lie differently, each flag goes with the features in its region."""
    places = np.argwhere(old.flags.values)[:, ::-1] * REGION
    if (shift % REGION).any():
        places = np.reshape([each.box[:2] for each in old.features.values()], (-1, 2))
    places = places[((places + shift >= 0) & (places + shift < new.map.size)).all(axis=1)]
    (old_y, old_x), (y, x) = old.map.tile_index("", places), new.map.tile_index("", places + shift)
    wanted = np.zeros_like(new.flags.values)
    np.bitwise_or.at(
        wanted, (y // REGION, x // REGION), old.flags.values[old_y // REGION, old_x // REGION]
    )
    for row, column in np.argwhere(wanted).tolist():
        new.flags.set_byte((column, row), int(wanted[row, column]))
    new.flags.changes.clear()


def _renumber_clips(table: Table, old: World, new: World) -> None:
    for column in (table[name] for name in table.names if name.endswith("clip")):
        numbers = np.full(len(old.art.clips) + 1, -1)
        for number in np.unique(column[column >= 0]).tolist():
            sprite = old.art.clips[number].sprite
            first = next(iter(sprite.animations))
            numbers[number] = number + new.art.clip(sprite, first) - old.art.clip(sprite, first)
        column[:] = numbers[column]


def _bring_onto_map(world: World, shift: Array) -> None:
    units, pilot, far = world.units, world.units.driver.pilot, np.subtract(world.map.size, 0.01)
    columns = [units.table[name] for name in ("position", "goal", "home", "checked_at", "target")]
    for points in *columns, pilot.routes.points, pilot.queue.steps["goal"]:
        points[:] = np.clip(points + shift, 0, far)
    units.stop(units.table.ids())
    units.table["motion"][:] = units.table["group"][:] = 0
    pilot.groups.clear()


def _carry_features(old: World, new: World, first_own: int, shift: Array) -> None:
    """An NPC that is as it was keeps its unit."""
    end = new.features.next_id
    new.features.next_id = max(end, old.features.next_id)
    by, whole_map = tuple(shift.tolist()), (0, 0, *old.map.size)
    own = {
        id: links.shifted(feature, old.name, by, whole_map) if shift.any() else feature
        for id, feature in old.features.items()
        if id >= first_own and links.cropped(feature.box[:2], by, new.map.size)
    }
    renamed = _moved_features(old, new, first_own)
    gone = {*renamed.values()} - renamed.keys()  # their ids have been taken
    for id in gone & old.features.keys() - own.keys():
        _start_afresh(new, id, old.features[id], None)
    if min(own, default=end) < end:  # all of them, as actions apply in the order of their ids
        renamed |= zip(own, itertools.count(new.features.next_id))
    _rename_features(new, renamed)
    for id, feature in own.items():
        put = new.features.put if isinstance(feature, Npc) else new.put
        put(renamed.get(id, id), feature)
    earlier = {id: feature for id, feature in old.features.items() if id not in renamed}
    earlier |= {now: old.features[id] for id, now in renamed.items()}
    for id in sorted({*earlier, *new.features}):
        before, after = earlier.get(id), new.features.by_id.get(id)
        if before != after or (isinstance(after, Npc) and old.map.size != new.map.size):
            _start_afresh(new, id, before, after)


def _moved_features(old: World, new: World, first_own: int) -> dict[int, int]:
    """Those painted as tiles are numbered after the objects, so their ids shift."""
    was = {id: feature for id, feature in old.features.items() if id < first_own}
    places = {repr(feature): id for id, feature in new.features.items() if was.get(id) != feature}
    changed = ((id, repr(each)) for id, each in was.items() if new.features.by_id.get(id) != each)
    return {id: places.pop(key) for id, key in changed if key in places}


def _start_afresh(world: World, id: int, before: Feature | None, after: Feature | None) -> None:
    world.spawners.follow(world, id, before, after)
    world.triggers.rearm(id)
    if after is None:
        world.units.table["source"][world.units.table["source"] == id] = 0


def _rename_features(world: World, ids: dict[int, int]) -> None:
    """In all that remembers one."""
    spawners, sources = world.spawners, world.units.table["source"]
    world.triggers.spent = {ids.get(id, id): None for id in world.triggers.spent}
    spawners.owed = {ids.get(id, id): due for id, due in spawners.owed.items()}
    spawners.listening = {ids.get(id, id): until for id, until in spawners.listening.items()}
    used, which = np.unique(sources, return_inverse=True)
    sources[:] = np.take([ids.get(id, id) for id in used.tolist()], which)
