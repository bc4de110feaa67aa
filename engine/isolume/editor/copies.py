"""Copies of a world: the same one to play in, or one of another size."""

from dataclasses import replace
from functools import partial

import numpy as np

import isolume as iso
from isolume.core.arrays import Ids
from isolume.core.layer import REGION
from isolume.core.table import Table
from isolume.editor.snapshot import TableRows
from isolume.formats.transplant import carry_flags, carry_state, paste_layer, shift_places
from isolume.formats.world.document import build, describe
from isolume.maps.image_layer import LOOKS
from isolume.maps.map import PROPERTIES
from isolume.sim import relocation
from isolume.sim.levels import Levels


def copy_of(world: iso.World) -> iso.World:
    """Return a deep copy of a world and its levels, as saving and loading would give."""
    return build(describe(world), world.rules)


def resized(world: iso.World, size: tuple[int, int], regions: tuple[int, int]) -> iso.World:
    """Return a copy of a world with a map of another size. Whatever falls off the map is lost.

    The contents move by a whole number of `regions` along x and y, so that each keeps its flags.
    """
    new = iso.World(
        *size,
        seed=world.seed,
        projection=world.map.projection,
        tick_rate=world.tick_rate,
        rules=world.rules,
    )
    old, shift = copy_of(world), (regions[0] * REGION, regions[1] * REGION)
    for id, feature in list(old.features.items()):
        if not relocation.cropped(getattr(feature, "area", feature.center), shift, size):
            old.remove(id)
    features = dict(old.features.of(iso.Feature))
    for id in list(old.features.of(iso.Action)):  # the new map places their scenery again
        old._put(id, None)
    _carry_map(old, new, shift)
    _carry_things(old, new, shift)
    new.features._next_id = old.features._next_id
    _carry_features(features, new, old.name, shift)
    carry_flags(old, new, shift)
    _carry_levels(old, new, shift, world.levels.current.name)
    _carry_edition(world, new)
    return new


def _carry_map(old: iso.World, new: iso.World, shift: tuple[int, int]) -> None:
    vars(new.art).update(vars(old.art))
    new.map.background = old.map.background
    for name in PROPERTIES:
        getattr(new.map, name).update(getattr(old.map, name))
    for _ in old.map.floors[1:]:
        new.map.add_floor()
    for layer in old.map.image_layers:
        copy = new.map.add_image_layer(floor=layer.floor)
        for name in LOOKS:
            setattr(copy, name, getattr(layer, name))
        copy._pieces = layer._pieces
        copy._pieces["position"][:] += shift
    if old.map.image_layers and (old.map.ground == iso.NO_GROUND).all():
        new.map.ground[:] = iso.NO_GROUND
    for name, target in new.map._all_layers().items():
        paste_layer(old.map._all_layers()[name], target, shift)


def _carry_things(old: iso.World, new: iso.World, shift: tuple[int, int]) -> None:
    def lost(table: Table) -> Ids:
        places = table["position"] + shift
        off = ((places < 0) | (places > new.map.size)).any(axis=1)
        return np.compress(off & (table["id"] >= 0), table["id"])

    old.units.remove(lost(old.units._table))
    old.map.scenery.remove(lost(old.map.scenery._table))
    scenery = new.map.scenery
    TableRows.of(old.map.scenery._table).load(scenery._table)
    shift_places(scenery._table, shift, new.map.size)
    scenery._stamp(scenery._table.living_rows(), 1)
    carry_state(old, new, shift)


def _carry_features(
    features: dict[int, iso.Feature], new: iso.World, level: str, shift: tuple[int, int]
) -> None:
    for id, feature in features.items():
        moved = relocation.relocated(feature, level, shift, partial(_kept, feature, new, shift))
        if isinstance(moved, iso.Npc) and len(rows := new._unit_store.spawned_by(id)):
            new.features._put(id, moved)  # it keeps its unit
            new._spawners._bind_unit(id, moved, rows)
        else:
            new._put(id, moved)


def _kept(
    feature: iso.Feature, new: iso.World, shift: tuple[int, int], name: str, place: relocation.Place
) -> relocation.Place:
    if (kept := relocation.cropped(place, shift, new.map.size)) is None:
        (x, y), kind = feature.center, type(feature).__name__
        raise iso.Error(f"the {name!r} of the {kind} at ({x:g}, {y:g}) would be off the map")
    return kept


def _carry_levels(old: iso.World, new: iso.World, shift: tuple[int, int], first: str) -> None:
    name, others = old.name, {key: each for key, each in old.levels.items() if each is not old}
    new.levels.rename(new, name)
    new.data.update(old.data)
    for key, level in others.items():
        level.levels = Levels(level)
        new.levels.add(key, level)
        for id, teleport in level.features.of(iso.Teleport).items():
            if teleport.level == name:
                to = _kept(teleport, new, shift, "to", teleport.to)
                level.replace(id, replace(teleport, to=(to[0], to[1])))
    new.levels.current = new.levels[first]


def _carry_edition(old: iso.World, new: iso.World) -> None:
    """Keep what later versions of the game need to update it. The resized level takes no patch."""
    before, levels = old.levels, new.levels
    levels._version, levels._stale_edition = before._version, before._stale_edition
    levels._originals = {
        levels[x.name]: each for x, each in before._originals.items() if x is not old
    }
