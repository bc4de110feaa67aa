"""Moving a game in progress onto another map, which may have another size and origin.

A Tiled map that is loaded again needs this, and so does resizing in the editor.
"""

from typing import Any

import numpy as np

from isolume.core.arrays import floor_zeros, paste
from isolume.core.layer import REGION, Layer
from isolume.core.state import restore, state_of
from isolume.core.table import ColumnSpec, Table
from isolume.formats.world.codec import Codec
from isolume.sim.world import World

Shift = tuple[int, int]
"""Tiles along x and y by which all on the map has moved."""


def carry_state(old: World, new: World, shift: Shift) -> None:
    """Give `new` the units, scripts, clock and own layers of `old`, which stays as it is.

    If the map has moved, or changed its size or its floors, orders, projectiles and explored fog
    are dropped.
    """
    codec, resized = Codec(old.rules), old.map.size != new.map.size or any(shift)
    resized = resized or len(old.map.floors) != len(new.map.floors)
    top_floor = new.map.floors[-1].number
    state = codec.decode(codec.encode(state_of(old)))
    # What teams remember of the ground was of the old map.
    remembered = {} if resized else state["memory"]["memories"]["buildings"]
    state["memory"] = {"memories": {"buildings": remembered}}
    if resized:
        blank, sight = codec.decode(codec.encode(state_of(new))), state["visibility"]
        sight["explored"] = {
            team: floor_zeros(top_floor + 1, new.map.shape, "?") for team in sight["explored"]
        }
        state["movement"]["edited"] = blank["movement"]["edited"]
        state |= {key: blank[key] for key in ("projectiles", "remains")}
    new.seed = new._spawners.seed = old.seed
    new._clock.tick_rate, new.art.team_colors[:] = old.tick_rate, old.art.team_colors
    restore(new, state)
    for spec in old.map._own_layers():
        new.map._declare_layer(spec.title, spec.default, spec.options())
        for source, target in zip(old.map.floors, new.map.floors, strict=False):
            paste_layer(source[spec.title], target[spec.title], shift)
    for table in new._unit_store.table, new.projectiles._table, new._remains.bodies:
        _renumber_clips(table, old, new)
    for columns in (each["columns"] for each in remembered.values()):
        for name in columns.keys() & old.units._table.names(_is_clip):
            columns[name] = new.art._adopted_clips(columns[name], old.art).astype(np.int32)
    new._memory.restored()
    new._movement.groups.restored()  # only the planner, so routes see the map as edited
    if resized:
        shift_places(new._unit_store.table, shift, new.map.size)
        for table in new._unit_store.table, new._movement.planner.queue.steps:
            for name in filter(table.uses, table.names(lambda spec: spec.refers_to == "floors")):
                np.minimum(table[name], top_floor, out=table[name])
        new._movement.dispatcher.drop_all_orders()
    new._movement.floors.restored()
    new._unit_store.buildings.settle_all()


def paste_layer(source: Layer, target: Layer, shift: Shift) -> None:
    """Copy a layer into another, moved and cropped. It writes only the tiles that differ."""
    wanted = paste(np.asarray(source), np.array(target), shift)
    differs = wanted != target
    target[differs] = wanted[differs]


def shift_places(table: Table, shift: Shift, size: tuple[int, int]) -> None:
    """Move every column that holds places, and bring what falls off the map back onto it."""
    for name in table.names(lambda spec: spec.place):
        if not table.uses(name):
            continue
        places = np.maximum(table[name] + shift, 0)
        table[name][:] = np.where(places > size, np.subtract(size, 0.01), places)
    table.version += 1


def carry_flags(old: World, new: World, shift: Shift) -> None:
    """Copy the flags of `old`. If the shift is not whole regions, they follow their features."""
    places = np.argwhere(old.flags._values)[:, ::-1] * REGION
    if shift[0] % REGION or shift[1] % REGION:
        places = np.reshape([each.box[:2] for each in old.features.values()], (-1, 2))
    places = places[((places + shift >= 0) & (places + shift < new.map.size)).all(axis=1)]
    old_y, old_x = old.map._bounds.tile_index("", places)
    y, x = new.map._bounds.tile_index("", places + shift)
    wanted = np.zeros_like(new.flags._values)
    bytes = old.flags._values[old_y // REGION, old_x // REGION]
    np.bitwise_or.at(wanted, (y // REGION, x // REGION), bytes)
    for row, column in np.argwhere(wanted).tolist():
        new.flags.set_byte((column, row), int(wanted[row, column]))
    new.flags._changes.clear()


def _renumber_clips(table: Table, old: World, new: World) -> None:
    for name in table.names(_is_clip):
        table.write(name, slice(None), new.art._adopted_clips(table[name], old.art))


def _is_clip(spec: ColumnSpec[Any]) -> bool:
    return spec.refers_to == "clips"
