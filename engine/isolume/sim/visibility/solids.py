"""The one geometry that stops sight and shots: a column of ground, and slabs, on each tile.

Each tile is flat at its own height. What stands on it, a wall or scenery, covers all of it.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array, Mask, Rows, distinct, sparse_zeros
from isolume.core.kernels import inlined, lean
from isolume.core.layer import REGION, Store, region_shape
from isolume.maps.changes import FloorChanges
from isolume.maps.floor import Floor
from isolume.maps.map import Map
from isolume.maps.scenery import UNBOUNDED, tile_span
from isolume.maps.terrain import NO_DECK, Relief, tile_of, tile_top
from isolume.sim.entities.store import UnitStore

LOWEST_OCCLUDER = 1.5
OBSTACLE_UNIT, SCENERY = 0.01, 1 << 15
"""An obstacle is a whole number of this many tiles high, and has this bit if it is scenery."""
LOWEST, HIGHEST, HAS_OBSTACLES = range(3)
"""The last axis of `Solids.regions`. `HIGHEST` is infinite where there are upper floors."""


class Solids(NamedTuple):
    """What a ray can strike. The first three are indexed [floor, y, x]."""

    top: Array
    bottom: Array
    """An upper floor has a tile where this is under `top`. The ground has no bottom."""
    obstacles: Array
    """What stands on `top`."""
    regions: Array
    """[y, x, 3]: a summary of each region."""


class _SceneryColumns(NamedTuple):
    """The columns that give the boxes of scenery."""

    position: Array
    footprint: Array
    floor: Array
    z: Array
    occludes: Array


def _sight_stores(floor: Floor) -> list[Store]:
    layers = floor.height, floor.fluid, floor.wall, floor.occluder
    return [*(layer.store for layer in layers), floor._deck, floor._opaque_cover]


def _shot_stores(floor: Floor) -> list[Store]:
    return [*_sight_stores(floor), floor._cover]


def _with_no_obstacles(solids: Solids) -> Solids:
    obstacles = sparse_zeros(solids.top.shape, np.uint16)
    return solids._replace(obstacles=obstacles, regions=solids.regions.copy())


class SolidsCache:
    """Keeps a map's `Solids` up to date, region by region. It builds nothing until it is asked."""

    def __init__(self, map: Map) -> None:
        self._map = map
        self.before_change: Callable[[Solids, Mask], None] = lambda old, regions: None
        """Called before what stops sight changes in some regions."""
        self.changes = FloorChanges(map, _sight_stores)
        self.sight_version = 0
        """Rises when `for_sight` finds a change."""
        self._shot_changes = FloorChanges(map, _shot_stores)
        self._sight: Solids | None = None
        self._shots: Solids | None = None
        self._aiming: tuple[FloorChanges, Solids] | None = None
        self._slots: Array | None = None
        self._scenery: tuple[int, Rows, Array] | None = None

    def for_sight(self) -> Solids:
        """Return what stops sight: the ground, floors and occluders."""
        if (changed := self.changes.take()) is not None:
            map, shape = self._map, (len(self._map._floors), *self._map.shape)
            slots, self._slots = self._slots, map._surface.relief().slots
            if self._sight and slots is self._slots:  # no floor has been added or dropped
                self.before_change(self._sight, changed)
            else:
                grids = (sparse_zeros(shape, dtype) for dtype in ("f4", "f4", "u2"))
                regions = np.zeros((*region_shape(map.shape), 3), np.float32)
                self._sight = Solids._make([*grids, regions])
            _copy_tiles(map._surface.relief(), changed, self._sight)
            self._raise_obstacles(self._sight, changed, for_shots=False)
            self.sight_version += 1
        assert self._sight
        return self._sight

    def for_shots(self) -> Solids:
        """Return what stops shots: all that stops sight, and all walls and buildings."""
        sight = self.for_sight()
        if (changed := self._shot_changes.take()) is not None:
            if not self._shots or self._shots.top is not sight.top:
                self._shots = _with_no_obstacles(sight)
            self._raise_obstacles(self._shots, changed, for_shots=True)
        assert self._shots
        return self._shots

    def for_aiming(self, units: UnitStore) -> Solids:
        """Return what an attack keeps clear of: what stops shots, and units that are buildings.

        A shot in flight meets those as units, since it hurts the hostile ones.
        """
        shots, buildings, table = self.for_shots(), units.buildings, units.table
        if not buildings:
            return shots
        if not self._aiming or self._aiming[1].top is not shots.top:
            changes = FloorChanges(self._map, lambda x: [*_shot_stores(x), buildings.settled])
            self._aiming = changes, _with_no_obstacles(shots)
        changes, solids = self._aiming
        if (changed := changes.take()) is not None:
            self._raise_obstacles(solids, changed, for_shots=True)
            rows, relief = buildings.rows(), self._map._surface.relief()
            boxes = _SceneryColumns(
                table["position"][rows],
                table["footprint"][rows].astype(np.float32),
                table["floor"][rows],
                np.full(len(rows), np.nan, np.float32),
                np.zeros(len(rows), np.bool_),
            )
            heights = buildings.clip_heights()[table["idle_clip"][rows]]
            _raise_scenery(boxes, np.arange(len(rows)), heights, relief, changed, True, solids)
        return solids

    def _raise_obstacles(self, solids: Solids, changed: Mask, for_shots: bool) -> None:
        map, relief = self._map, self._map._surface.relief()
        assert self._sight
        solids.regions[changed] = self._sight.regions[changed]
        solids.regions[changed, HAS_OBSTACLES] = 0
        for floor in map._floors:
            layers = floor.wall.store.live, floor.occluder.store.live
            _raise_walls(*layers, floor.number, relief, changed, for_shots, solids)
        if len(table := map.scenery._table):
            rows, heights = self._solid_scenery()
            scenery = table.view(_SceneryColumns)
            _raise_scenery(scenery, rows, heights, relief, changed, for_shots, solids)

    def _solid_scenery(self) -> tuple[Rows, Array]:
        """Return the rows of the scenery that occludes or fills a tile, and how tall each is."""
        table, art = self._map.scenery._table, self._map._art
        if not self._scenery or self._scenery[0] != table.version:
            least = np.minimum(*table["footprint"].T)
            solid = (table["id"] >= 0) & (table["deck"] == NO_DECK) & ~table["opened"]
            solid &= (table["height"] > 0) & ((least >= 1) | table["occludes"] & (least > 0))
            heights, clips = table["height"][solid], table["clip"][solid]
            by_clip = np.zeros(len(art._clips), np.float32)
            for clip in distinct(clips[heights == UNBOUNDED]).tolist():
                by_clip[clip] = art._height_of(art._clips[clip].sprite)
            heights = np.where(heights == UNBOUNDED, by_clip[clips], heights)
            self._scenery = table.version, np.flatnonzero(solid), heights
        return self._scenery[1:]


@inlined
def has_tile(solids: Solids, x: int, y: int, floor: int) -> bool:
    """Return whether a floor has a tile."""
    return bool(floor == 0 or solids.bottom[floor, y, x] < solids.top[floor, y, x])


@inlined
def obstacle_height(obstacle: int) -> float:
    """Return the tiles of height of an item of `Solids.obstacles`."""
    return (obstacle & SCENERY - 1) * OBSTACLE_UNIT


@inlined
def _write(grid: Array, x: int, y: int, floor: int, value: float) -> None:
    if grid[floor, y, x] != value:  # a write would commit the page
        grid[floor, y, x] = value


@lean
def _copy_tiles(relief: Relief, changed: Mask, solids: Solids) -> None:
    floors, rows, columns = solids.top.shape
    for j, i in np.ndindex(changed.shape):
        if not changed[j, i]:
            continue
        low, high, level = math.inf, -math.inf, float(relief.level[j, i])
        for floor in range(floors):
            if floor and not relief.slots[floor, j, i]:
                continue
            for y in range(j * REGION, min((j + 1) * REGION, rows)):
                for x in range(i * REGION, min((i + 1) * REGION, columns)):
                    if floor:
                        tile = tile_of(relief, x, y, floor)
                        _write(solids.top, x, y, floor, tile.top * tile.present)
                        _write(solids.bottom, x, y, floor, tile.bottom * tile.present)
                        high = math.inf if tile.present else high
                    else:
                        top = tile_top(relief, x, y, 0) if math.isnan(level) else level
                        _write(solids.top, x, y, 0, top)
                        low, high = min(low, top), max(high, top)
        solids.regions[j, i, LOWEST], solids.regions[j, i, HIGHEST] = low, high


@lean
def _raise_walls(
    wall: Array,
    occluder: Array,
    floor: int,
    relief: Relief,
    changed: Mask,
    for_shots: bool,
    solids: Solids,
) -> None:
    for j, i in np.ndindex(changed.shape):
        if not changed[j, i] or (floor and not relief.slots[floor, j, i]):
            continue
        for y in range(j * REGION, min((j + 1) * REGION, wall.shape[0])):
            for x in range(i * REGION, min((i + 1) * REGION, wall.shape[1])):
                height = float(wall[y, x]) * for_shots
                if occluder[y, x]:  # which does not reach through a floor, unless its wall does
                    least = min(LOWEST_OCCLUDER, tile_of(relief, x, y, floor).clearance)
                    height = max(wall[y, x], least, OBSTACLE_UNIT)
                obstacle = int(height / OBSTACLE_UNIT + 0.5) * has_tile(solids, x, y, floor)
                _write(solids.obstacles, x, y, floor, obstacle)
                if obstacle:
                    solids.regions[j, i, HAS_OBSTACLES] = 1


@lean
def _raise_scenery(
    scenery: _SceneryColumns,
    rows: Rows,
    heights: Array,
    relief: Relief,
    changed: Mask,
    for_shots: bool,
    solids: Solids,
) -> None:
    for index, row in enumerate(rows):
        floor, occludes = scenery.floor[row], scenery.occludes[row]
        if not (occludes or for_shots):
            continue
        left, right = tile_span(scenery.position[row, 0], float(scenery.footprint[row, 0]))
        top, bottom = tile_span(scenery.position[row, 1], float(scenery.footprint[row, 1]))
        for y in range(max(top, 0), min(bottom, solids.top.shape[1])):
            for x in range(max(left, 0), min(right, solids.top.shape[2])):
                if not (changed[y // REGION, x // REGION] and has_tile(solids, x, y, floor)):
                    continue
                height, old = float(heights[index]), solids.obstacles[floor, y, x]
                if not math.isnan(scenery.z[row]):
                    height += scenery.z[row] - solids.top[floor, y, x]
                height = max(height, LOWEST_OCCLUDER if occludes else 0.0)
                height = min(
                    height, tile_of(relief, x, y, floor).clearance + OBSTACLE_UNIT, UNBOUNDED
                )
                is_wall = old != 0 and not old & SCENERY
                obstacle = max(int(height / OBSTACLE_UNIT + 0.5), old & SCENERY - 1)
                if obstacle:
                    solids.obstacles[floor, y, x] = obstacle | SCENERY * (not is_wall)
                    solids.regions[y // REGION, x // REGION, HAS_OBSTACLES] = 1
