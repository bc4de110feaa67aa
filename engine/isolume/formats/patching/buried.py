"""Moving the units that a new version of a level, or of their kind, would bury."""

from collections.abc import Iterator

import numpy as np

from isolume.core.arrays import Array
from isolume.core.errors import Error
from isolume.sim.world import World


def can_stand(world: World) -> Array:
    """Return by row whether each unit is on a tile that bears it."""
    table = world.units._table
    stands = np.zeros(table.used, bool)
    for rows, walkable in _by_ground(world, table.living_rows()):
        x, y = _tiles(world, rows).T
        stands[rows] = walkable[y, x]
    return stands


def free_buried_units(world: World, stood: Array) -> None:
    """Move each unit that could stand before, and cannot now, to the nearest tile that bears it.

    `stood` holds the ids of those that could.
    """
    table = world.units._table
    rows = (rows := table.lookup(stood))[rows >= 0]
    for group, walkable in _by_ground(world, rows[~can_stand(world)[rows]]):
        tiles, which = np.unique(_tiles(world, group), axis=0, return_inverse=True)
        places = np.array([_nearest(walkable, x, y) for x, y in tiles.tolist()])
        world.units.position[table["id"][group]] = places[which.ravel()]


def _by_ground(world: World, rows: Array) -> Iterator[tuple[Array, Array]]:
    """Yield groups of rows, each with the tiles that bear them."""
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
