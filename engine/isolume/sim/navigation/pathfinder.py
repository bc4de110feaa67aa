"""Searches for a game's own use: one path, or the time to every tile."""

import math
import sys
from contextlib import nullcontext
from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array, FloatGrid
from isolume.core.kernels import kernel
from isolume.sim.navigation.a_star import Query, dijkstra
from isolume.sim.navigation.areas import NOWHERE, Labels, area_at
from isolume.sim.navigation.grid import (
    ALL_STEPS,
    SIZES,
    Grid,
    Locomotor,
    Place,
    node_under,
    place_at,
    set_place,
)
from isolume.sim.navigation.grid_cache import GridCache
from isolume.sim.navigation.landmarks import LARGEST_MAP, NO_LANDMARKS, Landmarks
from isolume.sim.navigation.lines import floor_after
from isolume.sim.navigation.obstacles import closed, nodes_under
from isolume.sim.navigation.passability import PassabilityCache, to_middle_floors
from isolume.sim.navigation.paths import CLUTTERED, find
from isolume.sim.navigation.scratch import NO_ROOM, SECTION, Scratch
from isolume.sim.teams import Teams

_UNCHANGED = nullcontext()


class Traveller(NamedTuple):
    """Whom a search is for."""

    locomotor: Locomotor
    radius: float
    steps: int
    """A bit for each step that it may take."""
    bodies: tuple[Array, Array] | None = None
    """The (n, 3) middles and radii of any units that it has to go round."""


class Pathfinder:
    """A map's grids, and the scratch space that its searches share."""

    def __init__(self, passability: PassabilityCache, teams: Teams) -> None:
        self.passability, self.grids = passability, GridCache(passability, teams)
        self._scratch: Scratch | None = None
        self._landmarks: dict[tuple[Locomotor, int], Landmarks] = {}

    def scratch(self, grid: Grid) -> Scratch:
        """Return the scratch space for searching a grid."""
        if not self._scratch or len(self._scratch.visits) != len(grid.mixed):
            self._scratch = Scratch.create(grid.mixed.shape)
        return self._scratch

    def make_room(self) -> None:
        """Enlarge the scratch space, after a search that ended with `NO_ROOM`."""
        self._scratch = self._scratch and self._scratch.grown()

    def node_place(self, point: tuple[float, float], floor: int, who: Traveller) -> Place:
        """Return a place on the map, with the floor of the traveller's node there."""
        if len(self.passability.map._floors) > 1:
            classes, floors = np.array([[who.locomotor.movement_class], [floor]], np.uint8)
            floor = int(self.passability.node_floors(classes, np.array([point]), floors)[0])
        return *point, floor

    def path(self, start: Place, goal: Place, who: Traveller, smooth: bool) -> Array | None:
        """Return a quickest path, or None if there is none.

        Its columns are those of `Scratch.points`, but x and y are on the map and not on the grid.
        """
        (grid, labels), shift = self.grids.labelled(who.locomotor), who.locomotor.inset
        landmarks = self._landmarks_for(grid, who)
        known = (landmarks.times, landmarks.unit) if landmarks else (NO_LANDMARKS, 0.0)
        query = Query(who.steps, math.inf, sys.maxsize, *known, landmarks is not None)
        jumps = grid.clutter < CLUTTERED and who.steps == ALL_STEPS and not who.bodies
        work = NO_ROOM
        with closed(grid, _obstacles(grid, who)) if who.bodies else _UNCHANGED:
            while work == NO_ROOM:
                scratch, radius = self.scratch(grid), who.radius
                path, work = _path(
                    grid, labels, scratch, start, goal, shift, radius, smooth, jumps, query
                )
                if work == NO_ROOM:
                    self.make_room()
        if landmarks and len(path) and landmarks.earn(work):
            near, plain = path[len(path) // 2, :3] - (shift, shift, 0), who._replace(bodies=None)
            landmarks.add(near, lambda *node: self._times(grid, node, plain, True))
        return path if len(path) else None

    def to_middle_floors(self, places: Array, who: Traveller) -> Array:
        """Return a copy of places on the map, with the floors under the traveller's middle."""
        places, movement_class = places[:, :3].copy(), who.locomotor.movement_class
        if movement_class % SIZES and len(self.passability.map._floors) > 1:
            to_middle_floors(self.passability.passability(), movement_class, places)
        return places

    def travel_time(
        self, start: Place, who: Traveller, speed: float, limit: float, all_floors: bool
    ) -> FloatGrid:
        """Return [floor, y, x]: the seconds to each tile at a speed, or inf past `limit`."""
        grid, size = self.grids.grid(who.locomotor), who.locomotor.movement_class % SIZES + 1
        floors, rows, columns = grid.mixed.shape
        x = min(max(int(start[0] - (size - 1) / 2), 0), columns - 1)
        y = min(max(int(start[1] - (size - 1) / 2), 0), rows - 1)
        reach, scale = limit * speed if speed else 0, 1 / (speed or 1)
        times = self._times(grid, (x, y, start[2]), who, all_floors or size > 1, reach, scale)
        if size == 1:
            return times
        # A large node is given to the tile under its middle.
        if floors == 1:  # those that wrap round are all closed
            return np.roll(times, size // 2, axis=(1, 2))
        reached, moved = np.argwhere(times < np.inf), np.full_like(times, np.inf)
        middles = self.to_middle_floors(np.add(reached[:, ::-1], (size / 2, size / 2, 0)), who)
        moved[tuple(middles.astype(int).T[::-1])] = times[tuple(reached.T)]
        return moved

    def _times(
        self,
        grid: Grid,
        node: tuple[int, ...],
        who: Traveller,
        all_floors: bool,
        limit: float = math.inf,
        scale: float = 1,
    ) -> FloatGrid:
        (x, y, floor), (floors, *shape) = node, grid.mixed.shape
        times, work = np.full((floors if all_floors else 1, *shape), np.inf), NO_ROOM
        if grid.nodes.open[floor, y, x]:
            # Steps are rounded, so a tile that lies just at the limit needs some leeway.
            query = Query(who.steps, limit * (1 + 2e-7), sys.maxsize, NO_LANDMARKS, 0.0, False)
            with closed(grid, _obstacles(grid, who)) if who.bodies else _UNCHANGED:
                while work == NO_ROOM:
                    scratch = self.scratch(grid)
                    work = dijkstra(
                        grid, scratch, (x, y, floor), query, float(scale), times.ravel()
                    )
                    if work == NO_ROOM:
                        self.make_room()
        return times

    def _landmarks_for(self, grid: Grid, who: Traveller) -> Landmarks | None:
        if grid.clutter < CLUTTERED or grid.mixed.size > LARGEST_MAP:
            return None
        key = who.locomotor, who.steps
        if key not in self._landmarks or self._landmarks[key].grid is not grid:
            self._landmarks = {
                key: kept for key, kept in self._landmarks.items() if self.grids.holds(kept.grid)
            }
            self._landmarks[key] = Landmarks(grid)
        return self._landmarks[key]


def _obstacles(grid: Grid, who: Traveller) -> Array:
    assert who.bodies
    middles, radii = who.bodies
    shift = who.locomotor.inset
    return nodes_under(
        grid.nodes.open, middles - (shift, shift, 0), radii.astype(float) + who.radius
    )


@kernel
def _path(
    grid: Grid,
    labels: Labels,
    scratch: Scratch,
    first: Place,
    last: Place,
    shift: float,
    radius: float,
    smooth: bool,
    jumps: bool,
    query: Query,
) -> tuple[Array, int]:
    """Return a path on the map, which is empty if there is none, and the work done or `NO_ROOM`."""
    nodes = grid.nodes
    start = first[0] - shift, first[1] - shift, first[2]
    goal = last[0] - shift, last[1] - shift, last[2]
    x, y, floor = node_under(nodes.links, start)
    area = area_at(labels, *node_under(nodes.links, goal))
    # A start that a body has closed is in no area, but a way may still lead out of it.
    is_closed = not nodes.open[floor, y, x] and nodes.links[floor, y, x] != 0
    if area == NOWHERE or (area_at(labels, x, y, floor) != area and not is_closed):
        return np.empty((0, 4)), 0
    count, work = find(grid, scratch, start, goal, radius - shift, smooth, jumps, query)
    if count < 0:
        return np.empty((0, 4)), NO_ROOM if count == NO_ROOM else work
    points, counts, total = scratch.points, np.ones(count, np.int64), count
    for leg in range(1, 0 if smooth else count):  # which is straight, diagonal or a ladder
        if points[leg, SECTION] == points[leg - 1, SECTION]:
            by_x, by_y = points[leg, 0] - points[leg - 1, 0], points[leg, 1] - points[leg - 1, 1]
            counts[leg] = int(max(abs(by_x), abs(by_y)))
            total += counts[leg] - 1
    path, at = np.zeros((max(total, 2), 4)), 0
    for leg in range(count - 1, -1, -1):
        place, ahead = place_at(points, leg), place_at(points, max(leg - 1, 0))
        way_x, way_y = np.sign(ahead[0] - place[0]), np.sign(ahead[1] - place[1])
        for step in range(counts[leg]):
            if step:
                to_x, to_y = place[0] + way_x, place[1] + way_y
                place = to_x, to_y, floor_after(nodes, place, to_x, to_y)
            set_place(path, at, (place[0] + shift, place[1] + shift, place[2]))
            path[at, SECTION], at = points[leg, SECTION], at + 1
    set_place(path, 0, first)
    set_place(path, len(path) - 1, last)
    return path, work
