"""Searches for a game's own use: one path, or the time to every tile."""

import math
import sys
from contextlib import nullcontext
from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array, FloatGrid, Positions
from isolume.core.checks import Pair
from isolume.core.kernels import kernel
from isolume.sim.navigation.a_star import Query, dijkstra
from isolume.sim.navigation.areas import NOWHERE, Labels, area_at
from isolume.sim.navigation.grid import ALL_STEPS, SIZES, Grid, Locomotor, inset, node_at
from isolume.sim.navigation.grid_cache import GridCache
from isolume.sim.navigation.landmarks import LARGEST_MAP, NO_LANDMARKS, Landmarks
from isolume.sim.navigation.obstacles import closed, nodes_under
from isolume.sim.navigation.passability import PassabilityCache
from isolume.sim.navigation.paths import CLUTTERED, find
from isolume.sim.navigation.scratch import NO_ROOM, Scratch
from isolume.sim.teams import Teams

_UNCHANGED = nullcontext()


class Traveller(NamedTuple):
    """Whom a search is for."""

    locomotor: Locomotor
    radius: float
    steps: int
    """A bit for each step that it may take."""
    bodies: tuple[Positions, Array] | None = None
    """The middles and radii of any units that it has to go round."""


class Pathfinder:
    """A map's grids, and the scratch space that its searches share."""

    def __init__(self, passability: PassabilityCache, teams: Teams) -> None:
        self.passability, self.grids = passability, GridCache(passability, teams)
        self.scratch = Scratch.create(passability.map.shape)
        self._landmarks: dict[tuple[Locomotor, int], Landmarks] = {}

    def path(self, start: Pair, goal: Pair, who: Traveller, smooth: bool) -> Positions | None:
        """Return the points of a quickest path, or None if there is none."""
        shift, grid = inset(who.locomotor.movement_class), self.grids.grid(who.locomotor)
        labels, landmarks = self.grids.labels(who.locomotor), self._landmarks_for(grid, who)
        times = landmarks.times if landmarks else NO_LANDMARKS
        query = Query(who.steps, math.inf, sys.maxsize, times, landmarks is not None)
        jumps = grid.clutter < CLUTTERED and who.steps == ALL_STEPS and not who.bodies
        ends, work = (*start, *goal), NO_ROOM
        with closed(grid, _obstacles(grid, who)) if who.bodies else _UNCHANGED:
            while work == NO_ROOM:
                path, work = _path(
                    grid, labels, self.scratch, ends, shift, who.radius, smooth, jumps, query
                )
                self._make_room(work)
        if landmarks and len(path):
            plain = who._replace(bodies=None)
            landmarks.earn(
                work, path[len(path) // 2] - shift, lambda x, y: self._times(grid, x, y, plain)
            )
        return path if len(path) else None

    def travel_time(self, start: Pair, who: Traveller, speed: float, limit: float) -> FloatGrid:
        """Return the seconds to each tile at a speed, or inf if that is more than `limit`."""
        grid, size = self.grids.grid(who.locomotor), who.locomotor.movement_class % SIZES + 1
        rows, columns = grid.links.shape
        x = min(max(int(start[0] - (size - 1) / 2), 0), columns - 1)
        y = min(max(int(start[1] - (size - 1) / 2), 0), rows - 1)
        times = self._times(grid, x, y, who, limit * speed if speed else 0, 1 / (speed or 1))
        # A large node is given to the tile under its middle. Those that wrap round are all closed.
        return np.roll(times, size // 2, axis=(0, 1)) if size > 1 else times

    def _times(
        self, grid: Grid, x: int, y: int, who: Traveller, limit: float = math.inf, scale: float = 1
    ) -> FloatGrid:
        times = np.full(grid.links.shape, np.inf)
        if grid.open[y, x]:
            # Steps are rounded, so a tile that lies just at the limit needs some leeway.
            query = Query(who.steps, limit * (1 + 2e-7), sys.maxsize, NO_LANDMARKS, False)
            work = NO_ROOM
            with closed(grid, _obstacles(grid, who)) if who.bodies else _UNCHANGED:
                while work == NO_ROOM:
                    work = dijkstra(grid, self.scratch, x, y, query, float(scale), times)
                    self._make_room(work)
        return times

    def _make_room(self, outcome: int) -> None:
        if outcome == NO_ROOM:
            self.scratch = self.scratch.grown()

    def _landmarks_for(self, grid: Grid, who: Traveller) -> Landmarks | None:
        if grid.clutter < CLUTTERED or grid.links.size > LARGEST_MAP:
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
    shift = inset(who.locomotor.movement_class)
    return nodes_under(grid.open, middles - shift, radii.astype(np.float64) + who.radius)


@kernel
def _path(
    grid: Grid,
    labels: Labels,
    scratch: Scratch,
    ends: tuple[float, ...],
    shift: float,
    radius: float,
    smooth: bool,
    jumps: bool,
    query: Query,
) -> tuple[Positions, int]:
    """Return a path on the map, which is empty if there is none, and the work done or `NO_ROOM`."""
    start, goal = (ends[0] - shift, ends[1] - shift), (ends[2] - shift, ends[3] - shift)
    (x, y), (to_x, to_y) = node_at(grid.links, *start), node_at(grid.links, *goal)
    area = area_at(labels, to_x, to_y)
    # A start that a body has closed is in no area, but a way may still lead out of it.
    is_cut_off = area_at(labels, x, y) != area and (grid.open[y, x] != 0 or grid.links[y, x] == 0)
    if area == NOWHERE or is_cut_off:
        return np.empty((0, 2)), 0
    count, work = find(grid, scratch, start, goal, radius - shift, smooth, jumps, query)
    if count < 0:
        return np.empty((0, 2)), NO_ROOM if count == NO_ROOM else work
    points, counts, total = scratch.points, np.ones(count, np.int64), count
    for leg in range(1, 0 if smooth else count):  # which is straight or diagonal
        by_x, by_y = points[leg, 0] - points[leg - 1, 0], points[leg, 1] - points[leg - 1, 1]
        counts[leg] = int(max(abs(by_x), abs(by_y)))
        total += counts[leg] - 1
    path, at = np.empty((max(total, 2), 2)), 0
    for leg in range(count - 1, -1, -1):
        for axis in range(2):
            way = np.sign(points[max(leg - 1, 0), axis] - points[leg, axis])
            for step in range(counts[leg]):
                path[at + step, axis] = points[leg, axis] + step * way + shift
        at += counts[leg]
    path[0, 0], path[0, 1], path[-1, 0], path[-1, 1] = ends[0], ends[1], ends[2], ends[3]
    return path, work
