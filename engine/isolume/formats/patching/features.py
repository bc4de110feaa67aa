"""Merging features, the units of NPCs, and the scripts that a level starts with."""

from collections.abc import Callable
from dataclasses import fields, replace
from typing import Any, cast

import numpy as np

from isolume.core.errors import Error
from isolume.core.schema import NONE
from isolume.formats.patching.things import match
from isolume.formats.patching.versions import Versions, merged, translated
from isolume.formats.world.renames import lost_class
from isolume.maps.actions import Action
from isolume.maps.feature import Feature
from isolume.sim import relocation
from isolume.sim.rules.spawners import Npc
from isolume.sim.world import World

_KEYS: list[Callable[[int, Feature], object]] = [
    lambda id, feature: (id, repr(feature)),
    lambda id, feature: repr(feature),
    lambda id, feature: feature.name and (type(feature), feature.name),
    lambda id, feature: (type(feature), id),
    lambda id, feature: (type(feature), feature.box, feature.floor),
]
"""What makes two versions the same feature, from the surest sign to the least sure."""


def merge_features(versions: Versions) -> dict[int, Feature]:
    """Give the result its features. Return those of the save, moved as the map has moved."""
    world, new = versions.result, dict(versions.new.features.of(Feature))
    base, saved = (_shifted(each, versions) for each in (versions.base, versions.saved))
    played = versions.played_ids("features", np.array([*base], np.int64)).tolist()
    numbers: dict[object, int] = {}

    def keys(features: dict[int, Feature]) -> list[Any]:
        found = ([key(*item) for item in features.items()] for key in _KEYS)
        return [
            np.reshape(
                [numbers.setdefault(x, len(numbers)) if x else np.nan for x in each], (-1, 1)
            )
            for each in found
        ]

    olds, ids, used = list(base.values()), {}, {*played, *saved}
    result = {id: saved[id] for id in saved.keys() - played}
    next_id = versions.saved.features._next_id
    for (id, feature), index in zip(new.items(), match(keys(base), keys(new)), strict=True):
        if index == NONE:
            ids[id], next_id = (next_id, next_id + 1) if id in used else (id, next_id)
            result[ids[id]] = feature
        else:
            ids[id] = own = played[index]
            if own in saved:
                result[own] = _merged_feature(olds[index], saved[own], feature)
    for id in sorted(result):
        _put(world, id, result[id])
    world.features._next_id = max(next_id, world.features._next_id)
    versions.new_ids["features"] = np.array([*ids.items()], np.int64).reshape(-1, 2)
    return saved


def _shifted(world: World, versions: Versions) -> dict[int, Feature]:
    """Return a level's features where the new map has them. Those that fall off it stay put."""
    features, by = dict(world.features.of(Feature)), versions.shift
    for id, feature in features.items() if any(by) else ():
        if relocation.cropped(feature.box[:2], by, versions.new.map.size):
            features[id] = relocation.shifted(feature, world.name, by, (0, 0, *world.map.size))
    return features


def _merged_feature(base: Feature, saved: Feature, new: Feature) -> Feature:
    if saved == base:
        return new
    if type(saved) is not type(new):
        return saved
    names = [each.name for each in fields(cast(Any, new))]
    return replace(new, **{x: merged(*(getattr(v, x) for v in (base, saved, new))) for x in names})


def _put(world: World, id: int, feature: Feature) -> None:
    """Add a feature, and no unit for it."""
    if not lost_class(feature):
        try:
            world.map._check_place_of(feature)
        except Error as error:
            raise Error(f"a feature that was placed in play is off the new map: {error}") from None
    if isinstance(feature, Action):
        world.flags._try_out(feature)  # as loading does, which numbers its art
    world.flags._follow(id, None, feature)
    world.features._put(id, feature)


def follow_features(world: World, saved: dict[int, Feature], lost_orders: bool) -> None:
    """Bring the units and the triggers of a save into line with the merged features."""
    spawners, table = world._spawners, world.units._table
    for id in sorted({*saved, *world.features}):
        old, new = saved.get(id), world.features.get(id)
        if old is None or new is None:
            spawners.follow(id, old, new)
            world._triggers.rearm(id)
            if new is None:
                table["source"][table["source"] == id] = 0
        elif isinstance(old, Npc) and isinstance(new, Npc) and (old != new or lost_orders):
            _change_npc(world, id, old, new)


def _change_npc(world: World, id: int, old: Npc, new: Npc) -> None:
    """One that is dead stays dead, and one that the game has given an order carries on."""
    spawners, table, rows = world._spawners, world.units._table, world._unit_store.spawned_by(id)
    if not len(rows):
        return
    if getattr(old.kind, "name", old.kind) != getattr(new.kind, "name", new.kind):
        spawners.follow(id, old, new)
        return
    table.write("team", rows[table["team"][rows] == old.team], new.team)
    is_at_its_post = np.allclose(table["position"][rows], old.at, atol=0.5)
    if (table["routine"][rows] | spawners._is_idle(rows)).all() and id not in spawners.listening:
        if (old.at, old.floor) != (new.at, new.floor) and (
            is_at_its_post or table["routine"][rows].all()
        ):
            table.write("floor", rows, new.floor)
            world.units.position[table["id"][rows]] = new.at
        world.units.stop(table["id"][rows])
        table.write("weight", rows, world.units.kinds[table["kind"][rows[0]]].weight)
        spawners._bind_unit(id, new, rows)


def merge_scripts(versions: Versions) -> None:
    """Start the timers and waits that the new level has gained, and end those that it has lost."""
    scripts, unit_ids = versions.result._scripts, versions.new_ids["units"]
    was, now = (_scripts_of(world) for world in (versions.base, versions.new))
    for key, each in _scripts_of(versions.result).items():
        if key in was and key not in now:
            scripts.cancel(each[0])
    for _, record in (each for key, each in now.items() if key not in was):
        if hasattr(record, "due"):
            due = record.due - versions.new._clock.ticks + versions.result._clock.ticks
            scripts.add_timer(due, record.script, record.every, record.data)
        else:
            units = None if record.units is None else translated(record.units, unit_ids)
            scripts.add_wait(replace(record, units=units))


def _scripts_of(world: World) -> dict[object, tuple[int, Any]]:
    """Return the id and the record of each timer and wait, by what it is but for its time."""
    scripts = world._scripts
    timers = {(x.script, x.every, repr(x.data)): (x.id, x) for x in scripts.timers}
    waits = {(x.script, x.event, repr(x.data)): (id, x) for id, x in scripts.waits.items()}
    return {**timers, **waits}  # type: ignore[dict-item]
