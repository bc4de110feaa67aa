"""Moving the units that a new version of a level, or of their kind, leaves inside an obstacle."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from isolume.core.arrays import Array, Ids, Rows
from isolume.core.errors import Error
from isolume.sim.world import World


def standing_units(world: World) -> Ids:
    """Return the ids of the units that are on ground where they can stand."""
    table = world.units._table
    rows = table.living_rows()
    return np.setdiff1d(table["id"][rows], table["id"][_buried(world, rows)])


def free_buried_units(world: World, stood: Ids) -> None:
    """Move each unit that could stand before, and cannot now, to the nearest place where it can.

    `stood` holds the ids of those that could. One whose floor is gone falls first.
    """
    table = world.units._table
    rows = (rows := table.lookup(stood))[rows >= 0]
    for floor in world.map.floors[:0:-1]:
        on_it = rows[table["floor"][rows] == floor.number]
        on_it = on_it[~table["climbing"][on_it]]
        falling = on_it[~floor.exists(table["position"][on_it])]
        world.units.floor[table["id"][falling]] = floor.number - 1
    for row in (rows := _buried(world, rows))[table["footprint"][rows, 0] > 0].tolist():
        _move_building(world, row)
    for group, walkable in _by_ground(world, _buried(world, rows)):
        tiles, which = np.unique(_tiles(world, group), axis=0, return_inverse=True)
        places = np.array([_nearest(walkable, x, y) for x, y in tiles.tolist()])
        world.units.position[table["id"][group]] = places[which.ravel()]


def _buried(world: World, rows: Rows) -> Rows:
    """Return the rows that cannot stand where they are. A unit that is a wall always can."""
    store, found = world._unit_store, [rows[:0]]
    is_wall = np.array(store.kind_index().is_wall, bool)
    rows = rows[~is_wall[store.table["kind"][rows]]]
    is_building = store.table["footprint"][rows, 0] > 0
    for group, walkable in _by_ground(world, rows[~is_building]):
        x, y = _tiles(world, group).T
        found.append(group[~walkable[y, x]])
    if len(buildings := rows[is_building]):
        boxes = dict(store.buildings.boxes)
        store.buildings.lift(buildings)
        for group, walkable in _by_ground(world, buildings):
            for row in group.tolist():
                left, top, right, bottom, _ = boxes[row]
                found.append(np.array([row] * (not walkable[top:bottom, left:right].all()), int))
        store.buildings.settle(buildings)
    return np.concatenate(found)


def _move_building(world: World, row: int) -> None:
    """Put a building on the nearest tiles that are all free."""
    store, rows = world._unit_store, np.array([row])
    left, top, right, bottom, _ = store.buildings.boxes[row]
    store.buildings.lift(rows)
    [(_, walkable)] = _by_ground(world, rows)
    fits = sliding_window_view(walkable, (bottom - top, right - left)).all(axis=(2, 3))
    shift = _nearest(np.asarray(fits), left, top) - (left + 0.5, top + 0.5)
    world.units.position[store.table["id"][row]] = store.table["position"][row] + shift


def _by_ground(world: World, rows: Array) -> Iterator[tuple[Array, Array]]:
    """Yield groups of rows, each with a [y, x] mask of the tiles that they can stand on."""
    table = world.units._table
    keys = np.c_[table["kind"][rows], table["team"][rows], table["floor"][rows]]
    distinct, which = np.unique(keys, axis=0, return_inverse=True)
    for index, (kind, team, floor) in enumerate(distinct.tolist()):
        walkable = world.walkable(world.units.kinds[kind], team=team, floor=floor)
        yield rows[which.ravel() == index], walkable


def _tiles(world: World, rows: Array) -> Array:
    places = world.units._table["position"][rows]
    tiles: Array = np.minimum(places.astype(int), np.subtract(world.map.size, 1))
    return tiles


def _nearest(walkable: Array, x: int, y: int) -> Array:
    """Return the middle of the nearest walkable tile. It looks in a square that doubles."""
    for reach in (1 << n for n in range(1, 14)):
        top, left = max(y - reach, 0), max(x - reach, 0)
        tiles = np.argwhere(walkable[top : y + reach + 1, left : x + reach + 1])[:, ::-1]
        tiles += left, top
        distances = np.hypot(*(tiles - (x, y)).T)
        if len(tiles) and distances.min() <= reach:
            return np.asarray(tiles[distances.argmin()] + 0.5)
    raise Error(f"the unit at ({x}, {y}) has nowhere left to stand")
