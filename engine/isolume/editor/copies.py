"""Copies of a world: the same one to play in, or one of another size."""

from dataclasses import fields, replace
from functools import partial
from typing import Any

import numpy as np

import isolume as iso
from isolume.editor import units
from isolume.editor.snapshot import Rows, set_flags
from isolume.formats.world.codec import restore, state_of
from isolume.formats.world.document import build, describe
from isolume.jit import Array
from isolume.maps.layer import REGION
from isolume.maps.table import Table
from isolume.sim import links
from isolume.sim.levels import Levels

PLACES = "position", "goal", "home", "target", "checked_at"
"""The columns that hold points on the map."""


def copy_of(world: iso.World) -> iso.World:
    return build(describe(world), world.rules)


def resized(world: iso.World, size: tuple[int, int], regions: tuple[int, int]) -> iso.World:
    """The map moves by whole `regions`, so that each keeps its flags. What falls off is lost."""
    new = iso.World(
        *size,
        seed=world.seed,
        projection=world.map.projection,
        tick_rate=world.tick_rate,
        rules=world.rules,
    )
    old, shift = copy_of(world), (regions[0] * REGION, regions[1] * REGION)
    features, flags = dict(old.features.of(iso.Feature)), old.flags.bytes
    npcs = {
        id: units.read(old, int(unit))
        for id in old.features.of(iso.Npc)
        for unit in old.spawned_by(id)
    }
    for id in features:  # and with them the units of NPCs, and the scenery of flags
        old.remove(id)
    _carry_map(old, new, shift)
    _carry_tables(old, new, shift)
    for system in "clock", "teams", "scripts", "triggers":
        restore(getattr(new, system), state_of(getattr(old, system)))
    new.random_state, new.hero = old.random_state, old.hero
    new.sight_mode, new.eyes = old.sight_mode, old.eyes
    new.features.next_id = old.features.next_id
    _carry_features(features, new, old.name, shift)
    for id in npcs.keys() & new.features.keys():
        units.dress(new, int(new.spawned_by(id)[0]), npcs[id])
    wanted = _moved(flags, np.zeros_like(new.flags.bytes), regions)
    for y, x in np.argwhere(wanted).tolist():
        set_flags(new, (x, y), int(wanted[y, x]))
    _carry_levels(old, new, shift, world.levels.current.name)
    return new


def _moved(old: Array, new: Array, shift: tuple[int, int]) -> Array:
    source = old[max(-shift[1], 0) :, max(-shift[0], 0) :]
    target = new[max(shift[1], 0) :, max(shift[0], 0) :]
    rows, columns = np.minimum(source.shape, target.shape)
    target[:rows, :columns] = source[:rows, :columns]
    return new


def _carry_map(old: iso.World, new: iso.World, shift: tuple[int, int]) -> None:
    vars(new.art).update(vars(old.art))
    new.map.background = old.map.background
    for name in "properties", "layer_properties", "tile_properties":
        getattr(new.map, name).update(getattr(old.map, name))
    for layer in old.map.image_layers:
        copy = new.map.add_image_layer()
        for each in fields(layer):
            if each.name != "tile":
                setattr(copy, each.name, getattr(layer, each.name))
        copy.pieces["position"][:] += shift
    if old.map.image_layers and (old.map.ground == iso.NO_GROUND).all():
        new.map.ground[:] = iso.NO_GROUND
    for name, target in new.map.all_layers().items():
        target[:] = _moved(old.map.all_layers()[name], np.array(target), shift)


def _carry_tables(old: iso.World, new: iso.World, shift: tuple[int, int]) -> None:
    def lost(table: Table) -> Array:
        places = table["position"] + shift
        off = ((places < 0) | (places > new.map.size)).any(axis=1)
        return np.compress(off & (table["id"] >= 0), table["id"])

    old.units.stop(old.units.ids)
    old.units.remove(lost(old.units.table))
    old.map.scenery.remove(lost(old.map.scenery.table))
    new.units.adopt_columns(old.units)
    new.units.kinds, new.units.attachments = old.units.kinds, old.units.attachments
    pairs = (old.units.table, new.units.table), (old.map.scenery.table, new.map.scenery.table)
    for source, target in pairs:
        for name in set(PLACES) & set(source.names):
            source[name][:] = np.clip(source[name] + shift, 0, new.map.size)
        Rows.of(source).load(target)
    new.restored()


def _carry_features(
    features: dict[int, iso.Feature], new: iso.World, level: str, shift: tuple[int, int]
) -> None:
    for id, feature in features.items():
        own: Any = getattr(feature, "area", None) or feature.center
        if links.cropped(own, shift, new.map.size):
            new.put(id, links.relocated(feature, level, shift, partial(_kept, feature, new, shift)))


def _kept(
    feature: iso.Feature, new: iso.World, shift: tuple[int, int], name: str, place: links.Place
) -> links.Place:
    if (kept := links.cropped(place, shift, new.map.size)) is None:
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
