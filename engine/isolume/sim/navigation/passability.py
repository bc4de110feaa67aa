"""Who can stand on which tile, how fast its ground is, and which floor a step leads to."""

from typing import Any, NamedTuple

import numpy as np

from isolume.core.arrays import Array, Mask, Positions, floor_zeros
from isolume.core.kernels import elementwise, inlined, inner, kernel, lean, whole
from isolume.core.layer import REGION, Store, region_shape
from isolume.maps.changes import FloorChanges
from isolume.maps.floor import Floor
from isolume.maps.layers import Nav
from isolume.maps.map import Map
from isolume.maps.terrain import (
    NO_DECK,
    PIT_LEVEL,
    STEP,
    Relief,
    floor_at,
    is_wet,
    tile_of,
    tile_top,
)
from isolume.sim.navigation.grid import SIZES, inset, node_at

# A unit moves in one of these ways, and a tile holds the bit of each way that it bears.
WALKS, SWIMS, FLIES = 1, 2, 4
SLOWS, PRESENT = 8, 16
"""Also among a tile's bits: it halves the speed of all but fliers, and it exists."""
# Bits of `Passability.marked`.
WEIGHTED, GATED, STACKED = 1, 2, 4
NO_FLOOR = -1

_SWIM, _IMPASSABLE, _SLOW = int(Nav.SWIM), int(Nav.IMPASSABLE), int(Nav.SLOW)


class Passability(NamedTuple):
    """What the map's layers mean for movement. The first four are indexed [floor, y, x]."""

    passable: Array
    top: Array
    """The height that steps are measured between."""
    speed: Array
    """0 stands for 1, so that usual ground takes no memory."""
    gates: Array
    marked: Array
    """For each region: whether it has ground that is faster or slower, gates, or upper floors."""
    relief: Relief


class _Tiles(NamedTuple):
    """The layers of one floor that passability is made from."""

    height: Array
    fluid: Array
    wall: Array
    nav: Array
    speed: Array
    cover: Array
    deck: Array
    gates: Array


@elementwise
def is_flier(movement_class: Any) -> Any:
    """Return whether the units of a movement class fly, or of each in an array of them."""
    return movement_class // SIZES == FLIES


def _stores_of(floor: Floor) -> list[Store]:
    layers = floor.height, floor.fluid, floor.wall, floor.nav, floor.speed
    return [*(layer.store for layer in layers), floor._cover, floor._deck, floor._gate_teams]


def passability_changes(map: Map) -> FloorChanges:
    """Return a new reader of the changes to all that a map's grids depend on."""
    links = map._links
    return FloorChanges(map, lambda floor: [*_stores_of(floor), *[links] * (not floor.number)])


class PassabilityCache:
    """Keeps a map's passability up to date, region by region."""

    def __init__(self, map: Map) -> None:
        self.map, self._changes = map, passability_changes(map)
        self._passability: Passability | None = None
        self._is_weighted = False

    def passability(self) -> Passability:
        """Return it, brought up to date."""
        if (changed := self._changes.take()) is not None:
            self._update(changed)
        assert self._passability
        return self._passability

    def _update(self, changed: Mask) -> None:
        map, old, relief = self.map, self._passability, self.map._surface.relief()
        if old and old.relief.slots is relief.slots:  # no floor has been added or dropped
            self._passability = new = old._replace(relief=relief)
        else:
            layers = (floor_zeros(len(map._floors), map.shape, t) for t in ("u1", "f4", "f4", "u2"))
            marked = np.zeros(region_shape(map.shape), "u1")
            self._passability = new = Passability._make([*layers, marked, relief])
        swimmable = np.array([bool(style and style.swimmable) for style in map._art._fluids])
        for floor in map._floors:
            tiles = _Tiles._make(store.live for store in _stores_of(floor))
            _classify(tiles, floor.number, swimmable, changed, new)
        self._is_weighted = bool((new.marked & WEIGHTED).any())

    def is_weighted(self) -> bool:
        """Return whether any ground is faster or slower than usual."""
        floors = self.map._floors
        if len(floors) > 1 or self.map.nav.store.version or self.map.speed.store.version:
            self.passability()  # or else there never was any
        return self._is_weighted

    def node_floors(self, classes: Array, points: Positions, floors: Array) -> Array:
        """Return the floors of the nodes that units of some movement classes have at some places.

        One value of any of the three serves all.
        """
        if len(self.map._floors) == 1:
            return np.zeros(len(points) if len(classes) == 1 else len(classes), np.uint8)
        return _node_floors(self.passability(), classes, np.ascontiguousarray(points), floors)


@lean
def _classify(
    tiles: _Tiles, floor: int, swimmable: Mask, changed: Mask, passability: Passability
) -> None:
    relief, (rows, columns) = passability.relief, tiles.wall.shape
    for region_y, region_x in np.ndindex(changed.shape):
        stacked = relief.slots[floor, region_y, region_x] != 0
        if not changed[region_y, region_x] or (floor and not stacked):
            continue
        marks = passability.marked[region_y, region_x] if floor else STACKED * stacked
        for y in range(region_y * REGION, min((region_y + 1) * REGION, rows)):
            for x in range(region_x * REGION, min((region_x + 1) * REGION, columns)):
                passable = _ways_over(tiles, swimmable, x, y, floor) | PRESENT
                if floor and not tile_of(relief, x, y, floor).present:
                    passable = 0
                speed = tiles.speed[y, x] * (tiles.speed[y, x] != 1)
                marks |= WEIGHTED * (passable & SLOWS != 0 or speed != 0)
                marks |= GATED * (tiles.gates[y, x] != 0)
                passability.passable[floor, y, x] = passable
                top = tile_top(relief, x, y, floor)
                if top != passability.top[floor, y, x]:  # a write would commit the page
                    passability.top[floor, y, x] = top
                if speed != passability.speed[floor, y, x]:
                    passability.speed[floor, y, x] = speed
                if tiles.gates[y, x] != passability.gates[floor, y, x]:
                    passability.gates[floor, y, x] = tiles.gates[y, x]
        passability.marked[region_y, region_x] = marks


@inlined
def _ways_over(tiles: _Tiles, swimmable: Mask, x: int, y: int, floor: int) -> int:
    nav, ways = tiles.nav[y, x], WALKS | SWIMS | FLIES
    if tiles.deck[y, x] == NO_DECK:
        if tiles.fluid[y, x] != 0 if floor else is_wet(tiles.height, tiles.fluid, x, y):
            ways = SWIMS | FLIES if swimmable[tiles.fluid[y, x]] else FLIES
        elif not floor and tiles.height[y, x] < PIT_LEVEL:
            ways = FLIES
        elif nav & _SWIM:
            ways = SWIMS | FLIES
    if tiles.cover[y, x]:
        ways = FLIES
    if tiles.wall[y, x] > 0 or nav & _IMPASSABLE:
        ways = 0
    return ways | SLOWS if nav & _SLOW else ways


@inlined
def floor_beside(
    passability: Passability, way: int, x: int, y: int, floor: int, to_x: int, to_y: int
) -> int:
    """Return the floor that a straight step from a tile leads onto, or `NO_FLOOR` at a cliff."""
    top, relief = passability.top, passability.relief
    other = floor_at(relief, to_x, to_y, top[floor, y, x])
    if abs(top[other, to_y, to_x] - top[floor, y, x]) <= STEP:
        return other
    if way != FLIES or not passability.passable[floor, to_y, to_x] & PRESENT:
        return NO_FLOOR
    # A flier passes the cliffs of its floor, unless the step back would lead onto another.
    back = floor_at(relief, x, y, top[floor, to_y, to_x])
    return NO_FLOOR if abs(top[back, y, x] - top[floor, to_y, to_x]) <= STEP else floor


@inner
def floor_along(
    passability: Passability, way: int, x: int, y: int, floor: int, to_x: int, to_y: int
) -> int:
    """Return the floor that is reached by stepping along x and then along y, to a near tile."""
    while x != to_x or y != to_y:
        next_x = x + (to_x > x) - (to_x < x)
        next_y = y + ((to_y > y) - (to_y < y)) * (x == to_x)
        if passability.passable[floor, y, x] & PRESENT:
            beside = floor_beside(passability, way, x, y, floor, next_x, next_y)
            floor = floor if beside == NO_FLOOR else beside
        x, y = next_x, next_y
    return floor


@inner
def node_floor_at(
    passability: Passability, movement_class: int, x: float, y: float, floor: int
) -> int:
    """Return the floor of a unit's node, given its place.

    A tile with another less than a step above it, as at the foot of a ramp, stands for that one.
    """
    top, shift = passability.top, inset(movement_class)
    (column, row), (left, first_row) = node_at(top, x, y), node_at(top, x - shift, y - shift)
    if passability.passable[floor, row, column] & PRESENT:
        floor = floor_at(passability.relief, x, y, top[floor, row, column])
    return floor_along(passability, movement_class // SIZES, column, row, floor, left, first_row)


@inner
def middle_floor_at(
    passability: Passability, movement_class: int, x: float, y: float, node_floor: int
) -> int:
    """Return the floor under a unit's middle, given that of its node."""
    top, shift, way = passability.top, inset(movement_class), movement_class // SIZES
    (column, row), (left, first_row) = node_at(top, x, y), node_at(top, x - shift, y - shift)
    return floor_along(passability, way, left, first_row, node_floor, column, row)


@kernel
def _node_floors(
    passability: Passability, classes: Array, points: Positions, floors: Array
) -> Array:
    found = np.empty(max(len(classes), len(points)), np.uint8)
    for index in range(len(found) if len(classes) and len(points) else 0):
        movement_class, at = classes[min(index, len(classes) - 1)], min(index, len(points) - 1)
        floor = whole(floors[min(index, len(floors) - 1)])
        found[index] = node_floor_at(
            passability, whole(movement_class), points[at, 0], points[at, 1], floor
        )
    return found


@lean
def to_middle_floors(passability: Passability, movement_class: int, places: Array) -> None:
    """Turn the floors of (n, 3) places from those of a unit's nodes to those of its middle."""
    for index in range(len(places)):
        x, y, floor = places[index, 0], places[index, 1], whole(places[index, 2])
        places[index, 2] = middle_floor_at(passability, movement_class, x, y, floor)
