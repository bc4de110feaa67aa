"""Arrows and the like: drawn as units are, but with no orders, body or health."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from isolume.art.sprite import Sprite
from isolume.core import checks
from isolume.core.arrays import Array, Ids, Positions
from isolume.core.errors import Error
from isolume.core.journal import command
from isolume.core.kernels import inlined, lean
from isolume.core.schema import NONE
from isolume.core.table import Table
from isolume.maps.map import Map
from isolume.maps.terrain import Relief, surface
from isolume.sim.clock import Clock
from isolume.sim.entities.cells import span
from isolume.sim.entities.columns import DrawnColumns, Spec
from isolume.sim.entities.kind import FASTEST
from isolume.sim.entities.queries import CELL, Index, UnitQueries, squared_distance
from isolume.sim.entities.store import UnitStore
from isolume.sim.events import Event, EventQueue
from isolume.sim.navigation.grid import node_at
from isolume.sim.teams import Teams, check_teams

FLYING, LANDED = -2, -1
CHEST = 0.6
"""The height at which projectiles start and end."""
HEADROOM = 0.6
"""A projectile passes over a unit if it is more than this many tiles above `CHEST`."""
BUILDING_HEIGHT = 1.5
"""How tall scenery that occludes is, to a projectile."""
THICKNESS = 0.1
SLOWEST = 0.01
"""The least speed, in tiles a second."""
SUBSTEP = 0.25
"""The most tiles between two collision tests."""
EXTRA_FLIGHT = 10.0
"""Seconds that a projectile may fly, beyond those that it needed for the distance at launch."""


class ProjectileColumns(DrawnColumns):
    """What is kept for each projectile."""

    _end = Spec("2f8", 0, "Where it is flying to, which may be off the map.", range=(-1e9, 1e9))
    _heights = Spec("2f8", 0, "Its height here and at the end, without the arc.")
    _arc = Spec("f4", 0, "How high it rises above the straight line.", unit="tiles")
    _progress = Spec("f8", 0, "How far it is along the arc.", range=(0, 1))
    _stride = Spec("f8", 0, "Tiles a tick.", range=(0, FASTEST))
    _ticks_left = Spec("i8", 0, "Until it falls, if it is outrun.")
    _owner = Spec("i8", 0, "The game's own number for who shot it.")
    _quarry = Spec("i8", 0, "The id of the unit that it follows, or `NONE`.")


class FlightColumns(NamedTuple):
    """The columns that the kernel needs to move projectiles."""

    id: Ids
    position: Positions
    motion: Array
    lift: Array
    team: Array
    end: Positions
    heights: Array
    arc: Array
    progress: Array
    stride: Array
    ticks_left: Array


class Obstacles(NamedTuple):
    """What stops a projectile, apart from units: the ground, walls and scenery that occludes."""

    relief: Relief
    wall: Array
    opaque_cover: Array


class Projectiles:
    """The projectiles in flight. Each stops at a wall, occluding scenery or a hostile unit."""

    _STATE = ("_table",)

    def __init__(
        self,
        map: Map,
        clock: Clock,
        units: UnitStore,
        queries: UnitQueries,
        teams: Teams,
        events: EventQueue,
    ) -> None:
        self._map, self._clock, self._units, self._queries = map, clock, units, queries
        self._teams, self._events = teams, events
        self._table = Table("projectile", ProjectileColumns)
        map._journal.register(self, "projectiles")

    def __len__(self) -> int:
        return len(self._table)

    @command("Launch")
    def launch(
        self,
        starts: ArrayLike,
        targets: ArrayLike | None = None,
        *,
        at: ArrayLike | None = None,
        team: ArrayLike = 0,
        owner: ArrayLike = NONE,
        sprite: str | Sprite = "arrow",
        speed: float = 12,
        arc: float = 0,
        height: float = CHEST,
    ) -> None:
        """Shoot from each (x, y) to each target, at `speed` tiles a second and `arc` tiles high.

        In place of `targets`, `at` gives the ids of units to follow. It starts `height` up.
        One that follows a unit lands where it is once it is 10 seconds later than expected.
        A "hit" event has the units struck, with each `owner` as its `others`. A "landed" event has
        the `positions` of the rest. An owner is any whole number, such as the shooter's id.
        """
        map, rate, table = self._map, self._clock.tick_rate, self._units.table
        if (targets is None) == (at is None):
            raise Error("give a projectile either targets, which are points, or units to fly at")
        quarry = np.array([NONE]) if at is None else table["id"][table.rows(at).ravel()]
        targets = table["position"][table.rows(quarry)] if targets is None else targets
        height = checks.number("height", height, 0, 100)
        first = map._bounds.places("starts", starts).reshape(-1, 2)
        last = checks.points("targets", targets).reshape(-1, 2)
        shape = (len(last) if len(first) == 1 else len(first), 2)
        first, last = checks.each("starts", first, shape), checks.each("targets", last, shape)
        teams, owners = check_teams(team), checks.numbers("owner", owner)
        checks.within("an owner is a whole number", owners, -(2**62), 2**62, whole=True)
        x, y = (last - first).T
        stride = checks.number("speed", speed, SLOWEST, FASTEST) / rate
        self._table.add(
            shape[0],
            position=first,
            end=last,
            heights=map.height_at(np.stack([first, last], axis=1)) + np.array([height, CHEST]),
            lift=(height, 0),
            quarry=quarry,
            heading=np.arctan2(y, x),
            team=checks.each("team", teams, shape[:1]),
            owner=checks.each("owner", owners, shape[:1]),
            arc=checks.number("arc", arc, 0, 100),
            stride=stride,
            ticks_left=flight_ticks(np.hypot(x, y), stride, rate),
            clip=map._art._clip(map._art.sprite(sprite)),
            clip_start=self._clock.time,
        )

    def _tick(self) -> None:
        """Aim at the units that are followed, move every projectile, and report those that end."""
        table, map, units, events = self._table, self._map, self._units, self._events
        if not len(table):
            return
        followed = units.table.lookup(table["quarry"])
        if len(homing := np.flatnonzero(followed >= 0)):
            table["end"][homing] = ends = units.table["position"].take(followed[homing], 0)
            table["heights"][homing, 1] = map._surface.height_at(ends) + CHEST
            x, y = (ends - table["position"].take(homing, 0)).T
            table["heading"][homing] = np.arctan2(y, x)
        struck, widest = np.full(table.used, FLYING), units.kind_index().widest
        _move_projectiles(
            table.view(FlightColumns),
            Obstacles(map._surface.relief(), map.wall.store.live, map._opaque_cover.values),
            self._queries.index(),
            units.table["radius"],
            float(max(widest, self._queries.index().overhang)),
            self._teams._enemies(),
            struck,
        )
        table.version += 1
        hit, landed = np.flatnonzero(struck >= 0), np.flatnonzero(struck == LANDED)
        events.about("hit", units.table, struck[hit], table["owner"][hit])
        if len(landed):
            where, sides = table["position"][landed], table["team"][landed].astype(np.int64)
            events.pending.append(
                Event("landed", struck[landed], table["owner"][landed], where, sides)
            )
        table.remove(np.concatenate([hit, landed]))


def flight_ticks(distances: Array, strides: ArrayLike, tick_rate: float) -> Array:
    """Return how many ticks each projectile may fly, so that one that is outrun still ends."""
    ticks: Array = np.ceil(distances / strides + EXTRA_FLIGHT * tick_rate).astype(np.int64)
    return ticks


@inlined
def _obstacle_height(obstacles: Obstacles, column: int, line: int, indoors: bool) -> float:
    """Return a tile's height above the ground. `indoors` ignores scenery, so towers can shoot."""
    building = BUILDING_HEIGHT if obstacles.opaque_cover[line, column] and not indoors else 0.0
    return max(float(obstacles.wall[line, column]), building)


@inlined
def _clips_corner(
    obstacles: Obstacles, x: float, y: float, to_x: float, to_y: float, z: float
) -> bool:
    """Whether a short step to a diagonal neighbour is stopped by a tile that it cuts across.

    A step exactly through the corner touches both of the other tiles, as a line of sight does.
    """
    column, line = node_at(obstacles.wall, x, y)
    to_column, to_line = node_at(obstacles.wall, to_x, to_y)
    if column == to_column or line == to_line:
        return False
    corner_x, corner_y = max(column, to_column), max(line, to_line)
    lead = (corner_y - y) / (to_y - y) - (corner_x - x) / (to_x - x)  # above 0, x changes first
    indoors = obstacles.opaque_cover[line, column] != 0
    for side in 1, -1:
        if side * lead > -1e-9:
            beside_x = corner_x + side * (to_column - column) * 1e-3
            beside_y = corner_y - side * (to_line - line) * 1e-3
            lift = z - surface(obstacles.relief, beside_x, beside_y)
            beside_column, beside_line = node_at(obstacles.wall, beside_x, beside_y)
            if lift < _obstacle_height(obstacles, beside_column, beside_line, indoors):
                return True
    return False


@inlined
def _is_sheltered(
    obstacles: Obstacles, index: Index, place: int, radius: float, x: float, y: float, z: float
) -> bool:
    """Whether the corner of an obstacle lies between a projectile and a body that it is near."""
    half_x, half_y = index.footprints[place, 0] / 2, index.footprints[place, 1] / 2
    by_x = min(max(x, index.points[place, 0] - half_x), index.points[place, 0] + half_x) - x
    by_y = min(max(y, index.points[place, 1] - half_y), index.points[place, 1] + half_y) - y
    distance = math.sqrt(by_x * by_x + by_y * by_y)
    if distance <= radius:
        return False
    share = 1 - radius / distance
    return _clips_corner(obstacles, x, y, x + by_x * share, y + by_y * share, z)


@inlined
def _unit_hit(
    obstacles: Obstacles,
    index: Index,
    radius: Array,
    widest: float,
    enemies: int,
    x: float,
    y: float,
    z: float,
) -> int:
    """Return the row of the nearest hostile unit that a projectile touches, or FLYING."""
    reach, best, least = max(widest, SUBSTEP) + THICKNESS, FLYING, math.inf
    for line in range(int((y - reach) / CELL), int((y + reach) / CELL) + 1):
        first, end = span(index.cells, int((x - reach) / CELL), int((x + reach) / CELL), line)
        for place in range(first, end):
            by_x, by_y = abs(index.points[place, 0] - x), abs(index.points[place, 1] - y)
            if max(by_x, by_y) < reach and index.team_bits[place] & enemies:
                row, squared = index.rows[place], squared_distance(index, place, x, y)
                touches = squared < min(least, (max(radius[row], SUBSTEP) + THICKNESS) ** 2)
                if touches and not _is_sheltered(obstacles, index, place, radius[row], x, y, z):
                    best, least = row, squared
    return best


@lean
def _move_projectiles(
    shots: FlightColumns,
    obstacles: Obstacles,
    index: Index,
    radius: Array,
    widest: float,
    enemies: Array,
    struck: Array,
) -> None:
    """Move every projectile by one tick, in substeps of at most `SUBSTEP` tiles.

    `struck` gets the row of the unit that each one hit, or LANDED. Each moves from where it is
    toward its end, so the end may change from tick to tick.
    """
    wall = obstacles.wall
    for row in range(len(shots.id)):
        if shots.id[row] < 0:
            continue
        x, y = from_x, from_y = shots.position[row, 0], shots.position[row, 1]
        by_x, by_y = shots.end[row, 0] - x, shots.end[row, 1] - y
        distance, stride = math.sqrt(by_x * by_x + by_y * by_y), shots.stride[row]
        arrives = distance < stride + 1e-9
        gain = 1.0 if arrives else stride / distance
        substeps, hostile = int(min(stride, distance) / SUBSTEP) + 1, enemies[shots.team[row]]
        height, done, lift = shots.heights[row, 0], shots.progress[row], float(shots.lift[row, 0])
        column, line = node_at(wall, x, y)
        for substep in range(1, substeps + 1):
            share = (
                gain if substep == substeps else gain * substep / substeps
            )  # of the way that was left
            to_x, to_y = from_x + by_x * share, from_y + by_y * share
            height = shots.heights[row, 0] + (shots.heights[row, 1] - shots.heights[row, 0]) * share
            done = min(shots.progress[row] + (1 - shots.progress[row]) * share, 1.0)
            z = height + 4 * shots.arc[row] * done * (1 - done)
            to_column, to_line = node_at(wall, to_x, to_y)
            diagonal = (column != to_column) & (line != to_line)
            on_map = 0 <= to_x <= wall.shape[1] and 0 <= to_y <= wall.shape[0]
            if not on_map or (diagonal and _clips_corner(obstacles, x, y, to_x, to_y, z)):
                struck[row] = LANDED
                break
            indoors = obstacles.opaque_cover[line, column] != 0
            x, y, column, line = to_x, to_y, to_column, to_line
            lift = z - surface(obstacles.relief, x, y)
            if lift < _obstacle_height(obstacles, column, line, indoors):
                struck[row] = LANDED
            elif lift < CHEST + HEADROOM:
                struck[row] = _unit_hit(obstacles, index, radius, widest, hostile, x, y, z)
            if struck[row] != FLYING:
                break
        shots.ticks_left[row] -= 1
        if struck[row] == FLYING and (arrives or shots.ticks_left[row] <= 0):
            struck[row] = LANDED
        shots.motion[row, 0], shots.motion[row, 1] = x - from_x, y - from_y
        shots.position[row, 0], shots.position[row, 1] = x, y
        shots.heights[row, 0], shots.progress[row] = height, done
        shots.lift[row, 0], shots.lift[row, 1] = lift, lift - shots.lift[row, 0]
