"""Merging features, and bringing the units of NPCs and spawners into line with them."""

from collections.abc import Hashable
from dataclasses import fields, replace
from typing import Any, cast

import numpy as np

from isolume.core.errors import Error
from isolume.core.schema import NONE
from isolume.formats.patching.kinds import change_kind
from isolume.formats.patching.things import match_values
from isolume.formats.patching.versions import Versions, merged
from isolume.formats.world.renames import lost_class
from isolume.maps.actions import Action
from isolume.maps.feature import Feature
from isolume.sim import relocation
from isolume.sim.entities.kind import UnitKind
from isolume.sim.rules.spawners import Npc, Spawner
from isolume.sim.world import World


def _keys(id: int, feature: Feature) -> tuple[Hashable, ...]:
    """Return what makes two versions the same feature, from the surest sign to the least sure."""
    text, kind = repr(feature), type(feature).__name__
    named = feature.name and (kind, feature.name)
    place = kind, feature.box, feature.floor
    return (id, text), text, named and (named, id), named, (kind, id), place


def merge_features(versions: Versions) -> dict[int, Feature]:
    """Give the result its features. Return those of the save, moved as the map has moved."""
    world, new = versions.result, dict(versions.new.features.of(Feature))
    base, saved = (_shifted(each, versions) for each in (versions.base, versions.saved))
    played = versions.played_ids("features", np.array([*base], np.int64)).tolist()
    found = match_values(*([_keys(*item) for item in each.items()] for each in (base, new)))
    olds, ids, used = list(base.values()), {}, {*played, *saved}
    result = {id: saved[id] for id in saved.keys() - played}
    next_id = versions.saved.features._next_id
    for (id, feature), index in zip(new.items(), found, strict=True):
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
        elif isinstance(old, Spawner) and isinstance(new, Spawner):
            _update_own_kind(world, id, old.kind, new.kind)


def _update_own_kind(world: World, id: int, old: str | UnitKind, new: str | UnitKind) -> None:
    """Update the units of a feature that holds its kind itself, and does not just name it."""
    if isinstance(old, UnitKind) and isinstance(new, UnitKind) and old.name == new.name:
        store, rows = world._unit_store, world._unit_store.spawned_by(id)
        is_old = np.array([kind == old for kind in store.kinds], bool)
        change_kind(world, rows[is_old[store.table["kind"][rows]]], old, new)


def _change_npc(world: World, id: int, old: Npc, new: Npc) -> None:
    """One that is dead stays dead, and one that the game has given an order carries on."""
    spawners, table, rows = world._spawners, world.units._table, world._unit_store.spawned_by(id)
    if not len(rows):
        return
    if getattr(old.kind, "name", old.kind) != getattr(new.kind, "name", new.kind):
        spawners.follow(id, old, new)
        return
    _update_own_kind(world, id, old.kind, new.kind)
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
