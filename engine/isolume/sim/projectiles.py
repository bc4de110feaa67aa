"""Arrows and the like: drawn as units are, but with no orders, body or health."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from isolume import checks
from isolume.errors import Error
from isolume.jit import Array, inlined, lean
from isolume.maps.journal import recorded
from isolume.maps.map import Map
from isolume.maps.sprite import Sprite
from isolume.maps.terrain import Relief, surface
from isolume.sim.clock import Clock
from isolume.sim.paths.grid import node_at
from isolume.sim.rules.events import Event, Events
from isolume.sim.teams import Teams, check_teams
from isolume.sim.units.cells import span
from isolume.sim.units.columns import DRAWN, NONE, make_table
from isolume.sim.units.kind import FASTEST
from isolume.sim.units.queries import CELL, Index, squared_distance
from isolume.sim.units.units import Units

FLYING, LANDED = -2, -1
CHEST = 0.6
"""The height at which projectiles start and end."""
HEADROOM = 0.6
"""They pass over a unit that they are further above its chest than this."""
BUILDING = 1.5
"""How tall scenery that occludes is, to a projectile."""
THICKNESS = 0.1
HOP = 0.25


class Flights(NamedTuple):
    id: Array
    position: Array
    motion: Array
    lift: Array
    team: Array
    start: Array
    end: Array
    heights: Array
    arc: Array
    progress: Array
    pace: Array


class Projectiles:
    """Each stops early at a wall, at scenery that occludes or at the first hostile unit."""

    STATE = ("table",)

    def __init__(self, map: Map, clock: Clock, units: Units) -> None:
        self._map, self._clock, self._units = map, clock, units
        own = {
            "start": "2f8",
            "end": "2f8",
            "heights": "2f4",
            "arc": "f4",
            "progress": "f8",
            "pace": "f8",
            "owner": "i8",
            "quarry": "i8",
        }
        self.table = make_table(
            "projectile", DRAWN | {name: (code, 0) for name, code in own.items()}
        )
        map.journal.enrol(self, "projectiles")

    def __len__(self) -> int:
        return len(self.table)

    @recorded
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
        A "hit" event has the units struck, with each `owner` as its `others`. A "landed" event has
        the `positions` of the rest. An owner is any whole number, such as the shooter's id.
        """
        map, rate, table = self._map, self._clock.tick_rate, self._units.table
        if (targets is None) == (at is None):
            raise Error("give a projectile either targets, which are points, or units to fly at")
        quarry = np.array([NONE]) if at is None else table["id"][table.rows(at).ravel()]
        targets = table["position"][table.rows(quarry)] if targets is None else targets
        height = checks.number("height", height, 0, 100)
        first, last = (
            map.places("starts", starts).reshape(-1, 2),
            checks.points("targets", targets).reshape(-1, 2),
        )
        shape = (len(last) if len(first) == 1 else len(first), 2)
        first, last = checks.each("starts", first, shape), checks.each("targets", last, shape)
        teams, owners = check_teams(team), checks.numbers("owner", owner)
        checks.within("an owner is a whole number", owners, -(2**62), 2**62, whole=True)
        x, y = (last - first).T
        self.table.add(
            shape[0],
            position=first,
            start=first,
            end=last,
            heights=map.height_at(np.stack([first, last], axis=1)) + np.array([height, CHEST]),
            lift=(height, 0),
            quarry=quarry,
            heading=np.arctan2(y, x),
            team=checks.each("team", teams, shape[:1]),
            owner=checks.each("owner", owners, shape[:1]),
            arc=checks.number("arc", arc, 0, 100),
            pace=checks.number("speed", speed, 0.01, FASTEST)
            / rate
            / np.maximum(np.hypot(x, y), 1e-6),
            clip=map.art.clip(map.art.sprite(sprite)),
            clip_start=self._clock.time,
        )

    def tick(self, teams: Teams, events: Events) -> None:
        table, map, units = self.table, self._map, self._units
        if not len(table):
            return
        followed = units.table.lookup(table["quarry"])
        if len(homing := np.flatnonzero(followed >= 0)):
            table["end"][homing] = units.table["position"][followed[homing]]
            x, y = (table["end"][homing] - table["start"][homing]).T
            table["heading"][homing] = np.arctan2(y, x)
        struck, wall = np.full(table.used, FLYING), map.wall.store.live
        widest = max((kind.radius for kind in units.kinds), default=0)
        _fly(
            table.view(Flights),
            map.relief(),
            wall,
            map.scenery.screen.values,
            units.index(),
            units.table["radius"],
            float(max(widest, units.index().overhang)),
            teams.enemies(),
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


@inlined
def _victim(index: Index, radius: Array, widest: float, enemies: int, x: float, y: float) -> int:
    reach, best, least = max(widest, HOP) + THICKNESS, FLYING, math.inf
    for line in range(int((y - reach) / CELL), int((y + reach) / CELL) + 1):
        first, end = span(index.cells, int((x - reach) / CELL), int((x + reach) / CELL), line)
        for place in range(first, end):
            by_x, by_y = abs(index.points[place, 0] - x), abs(index.points[place, 1] - y)
            if max(by_x, by_y) < reach and index.team_bits[place] & enemies:
                row, squared = index.rows[place], squared_distance(index, place, x, y)
                if squared < min(least, (max(radius[row], HOP) + THICKNESS) ** 2):
                    best, least = row, squared
    return best


@lean
def _fly(
    shots: Flights,
    relief: Relief,
    wall: Array,
    screen: Array,
    index: Index,
    radius: Array,
    widest: float,
    enemies: Array,
    struck: Array,
) -> None:
    """Fills `struck` with the row of the unit that each one hit, or with LANDED."""
    for row in range(len(shots.id)):
        if shots.id[row] < 0:
            continue
        by_x, by_y = (
            shots.end[row, 0] - shots.start[row, 0],
            shots.end[row, 1] - shots.start[row, 1],
        )
        gain = min(shots.pace[row], 1 - shots.progress[row])
        hops = (
            int(gain * math.sqrt(by_x * by_x + by_y * by_y) / HOP) + 1
        )  # so that it skips nothing
        x, y, lift, done = shots.position[row, 0], shots.position[row, 1], 0.0, 0.0
        for hop in range(1, hops + 1):
            done = shots.progress[row] + gain * hop / hops
            to_x, to_y = shots.start[row, 0] + by_x * done, shots.start[row, 1] + by_y * done
            if not (0 <= to_x <= wall.shape[1] and 0 <= to_y <= wall.shape[0]):
                struck[row] = LANDED
                break
            column, line = node_at(wall, x, y)
            was_indoors = screen[line, column] != 0  # a tower can shoot out of itself
            x, y = to_x, to_y
            z = shots.heights[row, 0] + (shots.heights[row, 1] - shots.heights[row, 0]) * done
            lift = z + 4 * shots.arc[row] * done * (1 - done) - surface(relief, x, y)
            column, line = node_at(wall, x, y)
            building = BUILDING if screen[line, column] and not was_indoors else 0.0
            if lift < max(wall[line, column], building):
                struck[row] = LANDED
            elif lift < CHEST + HEADROOM:
                struck[row] = _victim(index, radius, widest, enemies[shots.team[row]], x, y)
            if struck[row] != FLYING:
                break
        if struck[row] == FLYING and done > 1 - 1e-9:
            struck[row] = LANDED
        shots.motion[row, 0], shots.motion[row, 1] = (
            x - shots.position[row, 0],
            y - shots.position[row, 1],
        )
        shots.position[row, 0], shots.position[row, 1], shots.progress[row] = x, y, done
        shots.lift[row, 0], shots.lift[row, 1] = lift, lift - shots.lift[row, 0]
