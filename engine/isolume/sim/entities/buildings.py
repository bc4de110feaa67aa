"""Units that stand on whole tiles and block them."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from isolume.core.arrays import Array, Positions, Rows, distinct
from isolume.core.kernels import inlined, inner, kernel, whole
from isolume.core.layer import Versions, regions_under
from isolume.core.table import Table
from isolume.maps.map import Map
from isolume.maps.terrain import APART, Relief, surface
from isolume.sim.entities.kind import UnitKind

QUARTER = np.pi / 2
Tile = tuple[int, int, int]
"""(x, y, floor)."""


def whole_tiles(footprint: Array) -> Array:
    """Return a footprint rounded to whole tiles, and at least one."""
    sides: Array = np.maximum(np.round(footprint), 1)
    return sides


def snapped(points: Positions, footprint: Array) -> Positions:
    """Return the nearest centres at which a footprint covers whole tiles."""
    half = whole_tiles(footprint) / 2
    centers: Positions = np.floor(points - half + 0.5) + half
    return centers


class Buildings:
    """Snaps buildings to tiles, and keeps the map's blocked tiles in step with the unit table.

    A building's footprint is its sprite's, turned by its heading.
    """

    def __init__(self, map: Map, table: Table, kinds: Callable[[], list[UnitKind]]) -> None:
        self._map, self._table, self._kinds = map, table, kinds
        self.walls: dict[Tile, set[int]] = {}
        """The rows of the walls on each tile."""
        self.boxes: dict[int, list[int]] = {}
        """By row: the (left, top, right, bottom) of its tiles, and its floor."""
        self.settled = Versions(map.shape)
        """Rises for a region when a building there comes, goes, or may have got other art."""
        self.before_wall: Callable[[int, int, int], bool] | None = None
        """Gets the (x, y, floor) of a wall that is to rise or fall, and says whether it may."""

    def __len__(self) -> int:
        return len(self.boxes)

    def rows(self) -> Rows:
        """Return the rows of all the buildings."""
        return np.fromiter(self.boxes, np.int64)

    def clip_heights(self) -> Array:
        """Return, by clip, how tall the buildings are that show it. It is empty with none."""
        art = self._map._art
        heights = np.zeros(len(art._clips) * bool(self.boxes), np.float32)
        for clip in distinct(self._table["idle_clip"][self.rows()]).tolist():
            heights[clip] = art._height_of(art._clips[clip].sprite)
        return heights

    def settle(self, rows: Rows) -> None:
        """Snap and block again for units that were added, removed, moved or turned.

        Rows that are not buildings are ignored.
        """
        if len(rows := rows[self._table["footprint"][rows, 0] > 0]):
            self._recount(set(rows.tolist()), self._align(rows))

    def lift(self, rows: Rows) -> None:
        """Take buildings off their tiles, until they are next settled."""
        self._recount(set(rows.tolist()), {})

    def keep_still(self, rows: Rows) -> None:
        """Set the speed of the buildings among some rows back to 0, or they would chase foes."""
        if self.boxes:
            self._table["speed"][rows[self._table["footprint"][rows, 0] > 0]] = 0

    def settle_all(self, *, raise_walls: bool = True) -> None:
        """Do as `settle` for every building, after the whole table has been written.

        A map that was loaded with the table needs no walls raised.
        """
        boxes = self._align(np.flatnonzero(self._table["footprint"][:, 0]))
        self._recount(self.boxes.keys() | boxes.keys(), boxes, raise_walls)

    def _align(self, rows: Rows) -> dict[int, list[int]]:
        """Put those that are alive on whole tiles, and return their boxes."""
        table, map = self._table, self._map
        rows = rows[table["id"][rows] >= 0]
        clips, which = np.unique(table["idle_clip"][rows], return_inverse=True)
        footprints = [map._art._clips[clip].sprite.footprint for clip in clips]
        sizes = np.reshape(footprints, (-1, 2))[which]
        front, headings = map.projection._front(), table["heading"][rows]
        quarters = np.floor((headings - front) / QUARTER + 0.501)
        oblong = sizes[:, 0] != sizes[:, 1]
        table["heading"][rows] = np.where(oblong, front + quarters * QUARTER, headings)
        turned = (oblong & (quarters % 2 > 0))[:, None]
        sizes = np.minimum(whole_tiles(np.where(turned, sizes[:, ::-1], sizes)), map.size)
        # Ties go the other way once it is turned, so that turning it back brings it back.
        centers = snapped(table["position"][rows] - 1e-6 * turned, sizes)
        centers = centers.clip(sizes / 2, map.size - sizes / 2)
        table["position"][rows], table["footprint"][rows] = centers, sizes
        boxes = np.c_[centers - sizes / 2, centers + sizes / 2, table["floor"][rows]].astype(int)
        return dict(zip(rows.tolist(), boxes.tolist(), strict=True))

    def _recount(self, rows: set[int], boxes: dict[int, list[int]], raises: bool = True) -> None:
        lowered: dict[Tile, UnitKind | None] = {}
        raised: dict[Tile, UnitKind | None] = {}
        for row in sorted(rows):
            for box in filter(None, (self.boxes.get(row), boxes.get(row))):
                self.settled.touch(regions_under(*box[:4]))
            if self.boxes.get(row) == boxes.get(row):
                continue
            if row in self.boxes:
                self._count(old := self.boxes.pop(row), -1)
                if row in self.walls.get(place := (old[0], old[1], old[4]), ()):
                    self.walls[place].remove(row)
                    if not self.walls[place]:
                        del self.walls[place]
                        lowered[place] = None
            if row in boxes:
                self.boxes[row] = new = boxes[row]
                self._count(new, 1)
                if (kind := self._kinds()[self._table["kind"][row]]).wall:
                    self.walls.setdefault(place := (new[0], new[1], new[4]), set()).add(row)
                    raised.setdefault(place, kind)
        self._write_walls(lowered)
        self._write_walls(raised if raises else {})

    def _write_walls(self, walls: dict[Tile, UnitKind | None]) -> None:
        """Put the walls of kinds in the map's layers, or with None take them out."""
        map, batches = self._map, defaultdict(list)
        for (x, y, floor), kind in walls.items():
            if floor >= len(map._floors) or map._journal.relay:  # a client is sent the layers
                continue
            stands = kind and map._floors[floor].wall[y, x]  # as after undoing
            if not stands and (not self.before_wall or self.before_wall(x, y, floor)):
                batches[floor, kind].append((y, x))
        for (floor, kind), tiles in batches.items():
            layers, (y, x) = map._floors[floor], np.transpose(tiles)
            if kind:
                layers.wall_texture[y, x] = map._art.texture(kind.wall_texture)
            layers.wall[y, x], layers.occluder[y, x] = (kind.wall, True) if kind else (0, False)

    def _count(self, box: list[int], change: int) -> None:
        left, top, right, bottom, floor = box
        if floor < len(self._map._floors):  # or undoing has dropped it
            cover = self._map._floors[floor]._cover
            cover.values[top:bottom, left:right] += change
            cover.touch(regions_under(left, top, right, bottom))


class Bodies(NamedTuple):
    """The columns that give the shapes of units."""

    position: Positions
    radius: Array
    footprint: Array
    floor: Array


@inner
def _rise(relief: Relief, position: Positions, floor: Array, row: int, other: int) -> float:
    """Return the height between two units on different floors, or 0 if they are side by side."""
    rise = surface(relief, position[row, 0], position[row, 1], whole(floor[row]))
    rise -= surface(relief, position[other, 0], position[other, 1], whole(floor[other]))
    return abs(rise) if abs(rise) > APART else 0.0


@inlined
def gap_between(units: Any, relief: Relief, row: int, other: int) -> float:
    """Return the tiles between the edges of two units, which is negative if they overlap.

    Between floors, height counts too. `units` is any named tuple with the columns of `Bodies`.
    """
    sizes, places = units.footprint, units.position
    x = abs(places[other, 0] - places[row, 0]) - (sizes[row, 0] / 2 + sizes[other, 0] / 2)
    y = abs(places[other, 1] - places[row, 1]) - (sizes[row, 1] / 2 + sizes[other, 1] / 2)
    z = (
        _rise(relief, places, units.floor, row, other)
        if units.floor[row] != units.floor[other]
        else 0
    )
    apart: float = np.sqrt(max(x, 0.0) ** 2 + max(y, 0.0) ** 2 + z**2)
    return apart - float(units.radius[row]) - float(units.radius[other])


@kernel
def gaps(units: Bodies, relief: Relief, rows: Rows, others: Rows) -> Array:
    """Return `gap_between` for each pair of rows."""
    found = np.empty(len(rows))
    for index in range(len(rows)):
        found[index] = gap_between(units, relief, rows[index], others[index])
    return found
