"""Rooms: the stretches of each floor that no occluder divides, and which of them are shown."""

import numpy as np

from isolume.core.arrays import Array, Mask, floor_zeros
from isolume.core.kernels import inlined, kernel, lean
from isolume.core.layer import REGION, with_neighbours
from isolume.maps.changes import FloorChanges
from isolume.maps.map import Map
from isolume.sim.navigation.areas import EAST, NOWHERE, SOUTH, Areas, Labels, area_at
from isolume.sim.navigation.grid import STEP_X, STEP_Y, Nodes, node_at
from isolume.sim.navigation.grid_cache import NO_GRIDS
from isolume.sim.navigation.ladders import NO_LADDERS
from isolume.sim.visibility.masks import HIDDEN
from isolume.sim.visibility.solids import Solids, has_tile
from isolume.sim.visibility.viewers import ViewerColumns


class Rooms:
    """Labels a map's rooms, and keeps the labels up to date region by region."""

    def __init__(self, map: Map) -> None:
        self._map = map
        self.changes = FloorChanges(map, lambda x: [x.occluder.store, x._opaque_cover])
        self._nodes: Nodes | None = None
        self.overlooks = np.zeros((0, 5), np.int64)
        """Each row is an upper room, then the x, y, floor and room of a tile under its edge."""

    def labels(self, solids: Solids) -> Labels:
        """Return the labels of the rooms, given what stops sight now."""
        map, changed = self._map, self.changes.take()
        if not self._nodes or len(self._nodes.links) != len(solids.top):
            links, open = (floor_zeros(len(solids.top), map.shape, np.uint8) for _ in range(2))
            no_cost, no_seams = (np.zeros((0, 0, 0), each.dtype) for each in NO_GRIDS[3:])
            self._nodes = Nodes(links, open, no_cost, no_seams)
            self._areas = Areas(len(links), map.shape)
        if changed is None:
            return self._areas.labels(self._nodes, NO_LADDERS)
        changed, slots = with_neighbours(changed), map._surface.relief().slots
        _link_clear_tiles(solids, slots, changed, self._nodes)
        self._areas.invalidate(changed, slots)
        labels = self._areas.labels(self._nodes, NO_LADDERS)
        self.overlooks = _overlooks(solids, labels, slots) if len(slots) > 1 else self.overlooks[:0]
        return labels

    def shown(self, solids: Solids, units: ViewerColumns, teams: int) -> tuple[Labels, Mask]:
        """Return the labels, and a mask by label of the rooms that are shown to some teams.

        Those are the rooms that they stand in or look down into, and all that overlook these.
        """
        labels = self.labels(solids)
        shown = _occupied(units, teams, labels)
        if len(self.overlooks):
            _spread(self.overlooks, shown)
        return labels, shown


@inlined
def _is_clear(solids: Solids, x: int, y: int, floor: int) -> bool:
    on_map = x < solids.top.shape[2] and y < solids.top.shape[1]
    return on_map and not solids.obstacles[floor, y, x] and has_tile(solids, x, y, floor)


@lean
def _link_clear_tiles(solids: Solids, slots: Array, regions: Mask, out: Nodes) -> None:
    for floor, j, i in np.ndindex(slots.shape):
        if not regions[j, i] or (floor and not slots[floor, j, i]):
            continue
        for y in range(j * REGION, min((j + 1) * REGION, solids.top.shape[1])):
            for x in range(i * REGION, min((i + 1) * REGION, solids.top.shape[2])):
                out.open[floor, y, x] = clear = _is_clear(solids, x, y, floor)
                east, south = _is_clear(solids, x + 1, y, floor), _is_clear(solids, x, y + 1, floor)
                out.links[floor, y, x] = clear * (EAST * east + SOUTH * south)


@kernel
def _overlooks(solids: Solids, labels: Labels, slots: Array) -> Array:
    found, count, (_, rows, columns) = np.empty((0, 5), np.int64), 0, solids.top.shape
    for filling in range(2):  # first to count them
        found, count = np.empty((count, 5), np.int64), 0
        for floor, j, i in np.ndindex(slots.shape):
            for tile in range(REGION * REGION if floor and slots[floor, j, i] else 0):
                x, y = i * REGION + tile % REGION, j * REGION + tile // REGION
                for step in range(0, 8 * _is_clear(solids, x, y, floor), 2):
                    to_x, to_y, below = x + STEP_X[step], y + STEP_Y[step], floor
                    while (
                        0 <= to_x < columns
                        and 0 <= to_y < rows
                        and not has_tile(solids, to_x, to_y, below)
                    ):
                        below -= 1
                    if below != floor:
                        if filling:
                            found[count, 0], found[count, 3] = area_at(labels, x, y, floor), below
                            found[count, 1], found[count, 2] = to_x, to_y
                            found[count, 4] = area_at(labels, to_x, to_y, below)
                        count += 1
    return found


@lean
def _spread(overlooks: Array, shown: Mask) -> None:
    """Show the rooms under the edges of those that are shown, and then those over them."""
    for upward in range(2):
        for each in range(len(overlooks)):  # which are in order of floor
            row = each if upward else len(overlooks) - 1 - each
            upper, lower = overlooks[row, 0], overlooks[row, 4]
            if lower != NOWHERE and shown[lower if upward else upper]:
                shown[upper] = shown[lower] = True


@kernel
def _occupied(units: ViewerColumns, teams: int, labels: Labels) -> Mask:
    """Return a mask of the rooms in which units of `teams` stand, indexed by area label.

    A unit on an opaque tile counts as being in all the rooms beside it.
    """
    found = np.zeros(len(labels.area), np.bool_)
    for row in range(len(units.id)):
        if units.id[row] >= 0 and teams >> units.team[row] & 1:
            x, y = units.position[row, 0], units.position[row, 1]
            for by_x, by_y in (0, 0), (1, 0), (0, 1), (-1, 0), (0, -1):
                column, line = node_at(labels.open, x + by_x, y + by_y)
                area = area_at(labels, column, line, units.floor[row])
                if area != NOWHERE:
                    found[area] = True
                    if by_x == by_y:
                        break
    return found


@kernel
def room_levels(labels: Labels, by_room: Array, xs: Array, ys: Array, floor: int) -> Array:
    """Return uint8 [len(ys), len(xs)]: the level of each tile's room, or HIDDEN if it has none."""
    levels = np.empty((len(ys), len(xs)), np.uint8)
    for j, y in enumerate(ys):
        for i, x in enumerate(xs):
            area = area_at(labels, x, y, floor)
            levels[j, i] = HIDDEN if area == NOWHERE else by_room[area]
    return levels
