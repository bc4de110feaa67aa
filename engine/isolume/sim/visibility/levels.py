"""How a map's ground is shown: what is seen or explored, with its walls and its roofs."""

from collections.abc import Callable
from typing import Any

import numpy as np

from isolume.core.arrays import Array, Mask
from isolume.core.layer import REGION, runs_of
from isolume.maps.layers import Nav
from isolume.maps.map import Map
from isolume.sim.navigation.areas import NOWHERE, Labels
from isolume.sim.visibility.masks import EXPLORED, SHOWN, add_shown, show_walls
from isolume.sim.visibility.rooms import Rooms, room_levels
from isolume.sim.visibility.solids import SolidsCache

Box = tuple[int, int, int, int]
MARGIN = 2
"""A tile takes its level from others that are up to this far away, but for roofs."""


class GroundLevels:
    """Turns what a team sees into a level for each tile of one map: HIDDEN, EXPLORED or SHOWN."""

    def __init__(self, map: Map, solids: SolidsCache) -> None:
        self._map, self.solids, self.rooms = map, solids, Rooms(map)
        self._walls: dict[int, tuple[object, Mask, Array]] = {}

    def in_fog(
        self, counts: Array, explored: Mask | None, box: Box, floors: int, stride: int = 1
    ) -> Array:
        """Return uint8 [floor, y, x] for the lowest `floors`, with every `stride`th tile of a box.

        Where an upper floor has no tile, the level is that of the tiles below and beside, so the
        outside of a storey shows from the street.
        """

        def direct(tiles: Any) -> Array:
            levels: Array = (counts[tiles] > 0).view(np.uint8) * np.uint8(SHOWN)
            if explored is not None:
                levels |= explored[tiles].view(np.uint8) * np.uint8(EXPLORED)
            return levels

        def of_floor(tiles: Any, xs: Array, ys: Array) -> Array:
            levels, floor = direct(tiles), tiles[0]
            return np.maximum(levels, self._roofs(direct, xs, ys, floor)) if floor else levels

        return self._stacked(of_floor, box, floors, stride)

    def mark_shown(self, tiles: Mask, regions: Mask, counts: Array, explored: Mask | None) -> Mask:
        """Add to a [floor, y, x] mask the tiles of some regions that `in_fog` does not hide.

        With no `explored`, it leaves out what is dimmed, such as a deck that is seen from below.
        Returns a mask of the regions in which it has grown.
        """
        grown, (floors, rows, columns) = np.zeros_like(regions), tiles.shape
        if floors == 1:  # with no roofs, one pass does for all the regions
            known = np.zeros((0, 0), np.bool_) if explored is None else explored[0]
            obstacles = self.solids.for_sight().obstacles[0]
            add_shown(counts[0], known, obstacles, regions, tiles[0], grown)
            return grown
        least = SHOWN if explored is None else EXPLORED
        for ys, xs in runs_of(regions):
            left, top = max(xs.start - MARGIN, 0), max(ys.start - MARGIN, 0)
            box = left, top, min(xs.stop + MARGIN, columns), min(ys.stop + MARGIN, rows)
            inside = np.s_[:, ys.start - top : ys.stop - top, xs.start - left : xs.stop - left]
            new = (self.in_fog(counts, explored, box, floors)[inside] >= least) & ~tiles[:, ys, xs]
            if len(found := np.flatnonzero(new.any(axis=(0, 1)))):
                tiles[:, ys, xs] |= new
                grown[ys.start // REGION, (xs.start + found) // REGION] = True
        return grown

    def in_rooms(self, labels: Labels, shown: Mask, box: Box, floors: int, stride: int) -> Array:
        """Do as `in_fog`, given a mask of the rooms that are shown."""
        by_room = shown * np.uint8(SHOWN)
        return self._stacked(
            lambda tiles, xs, ys: room_levels(labels, by_room, xs, ys, tiles[0]),
            box,
            floors,
            stride,
        )

    def _stacked(
        self, of_floor: Callable[[Any, Array, Array], Array], box: Box, floors: int, stride: int
    ) -> Array:
        left, top, right, bottom = box
        xs, ys = np.arange(left, right, stride), np.arange(top, bottom, stride)
        found = np.empty((floors, len(ys), len(xs)), np.uint8)
        for floor, levels in enumerate(found):
            tiles = np.s_[floor, top:bottom:stride, left:right:stride]
            levels[:] = of_floor(tiles, xs, ys)
            if floor:
                is_air = ~self._map._surface.has_tiles(floor, ys[:, None], xs)
                np.copyto(levels, found[floor - 1], where=is_air)
            show_walls(levels, *self._walls_in(tiles))
            if floor:
                show_walls(levels, is_air, np.flatnonzero(is_air))
        return found

    def _walls_in(self, tiles: Any) -> tuple[Mask, Array]:
        """Return which of some tiles of a floor are opaque, as a mask and as its flat indices."""
        obstacles = self.solids.for_sight().obstacles
        key, old = (tiles, self.solids.sight_version), self._walls.get(tiles[0])
        if old is None or old[0] != key:
            opaque = obstacles[tiles] != 0
            self._walls[tiles[0]] = old = key, opaque, np.flatnonzero(opaque)
        return old[1:]

    def _roofs(self, direct: Callable[[Any], Array], xs: Array, ys: Array, floor: int) -> Array:
        """Return the levels that tiles under the open sky take from the ground at their edges.

        So a building looks whole from the street. A tile that can bear a unit is shown dimly.
        """
        labels, overlooks = self.rooms.labels(self.solids.for_sight()), self.rooms.overlooks
        by_room = np.zeros(len(labels.area), np.uint8)
        np.maximum.at(by_room, overlooks[:, 0], direct(tuple(overlooks.T[3:0:-1])))
        upper, lower = overlooks[overlooks[:, 4] != NOWHERE][:, [0, 4]].T
        for _ in range(floor - 1):  # a roof may overlook only a lower roof
            np.maximum.at(by_room, upper, by_room[lower])
        levels, y = room_levels(labels, by_room, xs, ys, floor), ys[:, None]
        is_roof = self._map._floors[floor].nav.store.live[y, xs] & Nav.IMPASSABLE != 0
        is_open = np.isinf(self._map._surface.upper_tiles("clearance", floor, y, xs))
        capped: Array = np.where(is_roof, levels, np.minimum(levels, EXPLORED)) * is_open
        return capped
