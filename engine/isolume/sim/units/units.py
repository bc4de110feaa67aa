"""All of a world's units: the orders that they take, and the questions that they answer."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from isolume import checks
from isolume.errors import Error
from isolume.jit import Array
from isolume.maps.feature import TEAMS
from isolume.maps.journal import recorded
from isolume.maps.map import Nav
from isolume.maps.table import distinct
from isolume.sim.clock import Clock
from isolume.sim.paths.finder import Finder
from isolume.sim.paths.slots import FORMATIONS
from isolume.sim.rules.events import Events
from isolume.sim.teams import Teams, check_teams
from isolume.sim.units import queries
from isolume.sim.units.buildings import Bodies, gaps
from isolume.sim.units.columns import (
    CHASE,
    FOLLOWING,
    NONE,
    PATROL,
    PENDING,
    PLANNED,
    RESTING,
    ROUTED,
    STEERED,
    TELEPORTED,
    WAITING,
    WANDER,
)
from isolume.sim.units.driver import Driver
from isolume.sim.units.roster import Roster

FURTHEST = 10_000
ALL_SEEN = np.zeros(TEAMS, np.int64)


class Units(Roster):
    """Every method takes one id or an array of them. An id raises once its unit is removed."""

    STATE = "table", "kinds", "attachments", "driver"

    def __init__(
        self,
        finder: Finder,
        clock: Clock,
        events: Events,
        teams: Teams,
        seed: int,
        before_removal: Callable[[Array], None] = lambda rows: None,
    ) -> None:
        super().__init__(finder.survey.map, clock, events)
        self._teams, self._before_removal = teams, before_removal
        self.driver = Driver(self.table, finder, clock, events, seed)
        self._index: tuple[int, queries.Index] | None = None

    def restored(self) -> None:
        self.adopt_columns(self)
        self.buildings.settle_all()
        self.driver.restored()

    def tick(self, blind_to: Callable[[], Array] = lambda: ALL_SEEN) -> None:
        """Move and animate every unit by one tick."""
        if self.table.used:
            self.driver.tick(self.kind_index().gaits, blind_to)
            self._animate()

    @recorded
    def remove(self, ids: ArrayLike) -> None:
        """Take units away at once, with no event. A `Switch` on "leave" under them still acts."""
        rows = distinct(self.table.rows(ids))
        self._before_removal(rows)
        self.driver.halt(rows)
        self.table["order"][rows] = RESTING
        self.table.remove(rows)
        if self.buildings:
            self.buildings.settle(rows)

    def _mobile(self, rows: Array) -> Array | slice:
        """An index of those that take orders to move."""
        return self.table["footprint"][rows, 0] == 0 if self.buildings else slice(None)

    def moving(self, ids: ArrayLike) -> Array:
        """Whether each unit is on its way somewhere."""
        moving: Array = self.table["order"][self.table.rows(ids)] >= WAITING
        return moving

    def velocity(self, ids: ArrayLike) -> Array:
        """(x, y) tiles a second, over the last tick."""
        velocity: Array = self.table["motion"][self.table.rows(ids)] * self._clock.tick_rate
        return velocity

    def quarry(self, ids: ArrayLike) -> Array:
        """The unit that each one chases, or -1."""
        rows = self.table.rows(ids)
        return np.where(self.table["task"][rows] == CHASE, self.table["quarry"][rows], NONE)[()]

    @recorded
    def move_to(
        self, ids: ArrayLike, goal: ArrayLike, *, queue: bool = False, formation: str = "crowd"
    ) -> Array:
        """Find the way to one (x, y) for all, or to (n, 2) goals with one for each.

        Returns whether each unit can get there. One that cannot goes as near as it can. Units with
        one goal stand around it as a "crowd", "box", "line" or "wedge". With `queue`, they first
        finish what they were told before.
        """
        given, goals = self.table.rows(ids), self._map.places("goal", goal)
        checks.choice("formation", formation, FORMATIONS)
        queue = checks.boolean("queue", queue)
        each = checks.each("goal", goals, (*given.shape, 2)).reshape(-1, 2)
        rows, first, back = np.unique(given.ravel(), return_index=True, return_inverse=True)
        reached, going = np.zeros(len(rows), np.bool_), self._mobile(rows)
        reached[going] = self.driver.send(
            rows[going], each.take(first[going], 0), formation if goals.ndim == 1 else None, queue
        )
        return reached[back].reshape(given.shape)[()]

    @recorded
    def patrol(self, ids: ArrayLike, points: ArrayLike, *, formation: str = "crowd") -> None:
        """Find the way to each of (k, 2) points in turn, for ever."""
        rows, goals = (
            distinct(self.table.rows(ids)),
            self._map.places("points", points).reshape(-1, 2),
        )
        checks.choice("formation", formation, FORMATIONS)
        if len(goals) < 2:
            raise Error(f"a patrol needs at least two points, got {len(goals)}")
        rows = rows[self._mobile(rows)]
        self.driver.halt(rows)
        self.table["task"][rows] = PATROL
        for goal in goals:
            self.driver.send(rows, np.tile(goal, (len(rows), 1)), formation, queue=True)

    @recorded
    def wander(self, ids: ArrayLike, radius: float = 4, pause: float = 2) -> None:
        """Stroll within `radius` of where each stands, with rests of about `pause` seconds."""
        rows = self.table.rows(ids).ravel()
        reach, pause = (
            checks.number("radius", radius, 0, FURTHEST),
            checks.number("pause", pause, 0, 1e6),
        )
        rows = rows[self._mobile(rows)]
        self.driver.assign(
            rows, WANDER, home=self.table["position"][rows], reach=reach, pause=pause
        )

    @recorded
    def chase(self, ids: ArrayLike, targets: ArrayLike, reach: ArrayLike = 0.2) -> None:
        """Close on other units until the gap between their bodies is `reach`, and keep it so."""
        rows, reaches = self.table.rows(ids).ravel(), checks.numbers("reach", reach)
        checks.within(f"reach runs from 0 to {FURTHEST}", reaches, 0, FURTHEST)
        quarry = checks.each("targets", self.table["id"][self.table.rows(targets)], rows.shape)
        reaches = checks.each("reach", reaches, rows.shape).astype(np.float32)
        table = self.table
        new = (table["task"][rows] != CHASE) | (table["quarry"][rows] != quarry)
        new &= table["footprint"][rows, 0] == 0
        table["reach"][rows] = reaches
        self.driver.assign(rows[new], CHASE, quarry=quarry[new], trailing=True, tries=0)

    @recorded
    def follow(
        self, ids: ArrayLike, waypoints: ArrayLike, *, queue: bool = False, loop: bool = False
    ) -> None:
        """Go through exactly these points: (k, 2) for all, or (n, k, 2) with a route for each.

        With `queue` they come after the unit's present route. With `loop` the route repeats.
        """
        rows, table, pilot = self.table.rows(ids).ravel(), self.table, self.driver.pilot
        points = self._map.places("waypoints", waypoints)
        queue, loop = checks.boolean("queue", queue), checks.boolean("loop", loop)
        counts: Array | int = len(points.reshape(-1, 2))
        if points.ndim > 2:
            if points.shape[:-2] != rows.shape:
                raise Error(
                    f"waypoints for {len(rows)} units have shape (k, 2) or ({len(rows)}, k, 2), "
                    f"got {points.shape}"
                )
            points = points[self._mobile(rows)]
            counts = np.full(len(points), points.shape[1])
        rows = rows[self._mobile(rows)]
        if not points.size:
            return None if queue else self.stop(ids)
        points = points.reshape(-1, 2)
        if queue:
            if (table["plan"][rows] | table["group"][rows]).any():
                raise Error("follow cannot queue behind move_to: queue another move_to instead")
            points, counts = pilot.routes.after_current(rows, points, counts)
        self.driver.halt(rows)
        pilot.follow(rows, points, counts, loop)

    @recorded
    def steer(self, ids: ArrayLike, direction: ArrayLike) -> None:
        """Keep moving along (x, y), as a hero does, sliding along whatever is in the way.

        A direction shorter than 1 is slower in proportion, and (0, 0) stops.
        """
        rows = self.table.rows(ids).ravel()
        directions = checks.each("direction", checks.points("direction", direction), (len(rows), 2))
        rows, directions = rows[going := self._mobile(rows)], directions[going]
        self.driver.halt(rows)
        self.table["order"][rows[np.abs(directions).max(axis=1) > 1e-6]] = STEERED
        self.table["target"][rows] = directions
        self.driver.pilot.face(rows, directions)

    @recorded
    def stop(self, ids: ArrayLike) -> None:
        """Drop all orders. A unit with inertia brakes."""
        self.driver.halt(self.table.rows(ids).ravel())

    @recorded
    def face(self, ids: ArrayLike, points: ArrayLike) -> None:
        """Look toward (x, y) at once."""
        rows = self.table.rows(ids).ravel()
        places = checks.each("points", checks.points("points", points), (len(rows), 2))
        x, y = (places - self.table["position"][rows]).T
        self.heading[self.table["id"][rows]] = np.arctan2(y, x)

    @recorded
    def teleport(self, ids: ArrayLike, to: ArrayLike) -> Array:
        """Move units at once, unless either end is `Nav.NO_TELEPORT`. Returns which went."""
        given = self.table.rows(ids)
        places = checks.each("to", self._map.places("to", to), (*given.shape, 2))
        went = self._map.allows(self.table["position"][given], Nav.NO_TELEPORT)
        went = np.asarray(went & self._map.allows(places, Nav.NO_TELEPORT))
        rows, first = np.unique(given[went], return_index=True)
        places = places[went][first]
        self.driver.halt(rows[self.table["order"][rows] != STEERED], keep_task=True)
        self.position[self.table["id"][rows]] = places
        self.table["jumped"][rows], self.table["home"][rows] = TELEPORTED, places
        self._events.about("teleported", self.table, rows, self.table["id"][rows])
        return went[()]

    def route(self, id: int) -> Array:
        """(k, 2): the waypoints that a unit has still to pass, as far as they are known."""
        row, table = self.table.rows(checks.integer("id", id)), self.table
        points = self.driver.pilot.routes.points[table["waypoint"][row] : table["route_end"][row]]
        return points.copy() if table["order"][row] in (FOLLOWING, ROUTED) else points[:0].copy()

    def gap(self, ids: ArrayLike, others: ArrayLike) -> Array:
        """Tiles from each one's body, or a building's footprint, to that of the other."""
        rows = self.table.rows(ids)
        paired = checks.each("others", self.table.rows(others), rows.shape).flatten()
        return gaps(self.table.view(Bodies), rows.ravel(), paired).reshape(rows.shape)[()]

    def in_box(
        self, corner: ArrayLike, opposite: ArrayLike, team: ArrayLike | None = None
    ) -> Array:
        """The ids of the units in a box on the map: of any team, of one, or of a list of them."""
        return self._living(self.table.rows_between(corner, opposite), team)

    def in_radius(self, center: ArrayLike, radius: float, team: ArrayLike | None = None) -> Array:
        """The ids of the units within `radius` of one point."""
        middle, radius = np.array(checks.pair("center", center)), checks.number("radius", radius, 0)
        rows = self.table.rows_between(middle - radius, middle + radius)
        if self.buildings:
            rows = np.union1d(rows, self.buildings.rows())
        apart = self.nearest_points(rows, middle) - middle
        return self._living(rows[np.hypot(*apart.T) <= radius], team)

    def nearest_points(self, rows: Array, point: ArrayLike) -> Array:
        """The middle of each unit, or the point of a building's footprint that is nearest."""
        middles, half = self.table["position"][rows], self.table["footprint"][rows] / 2
        nearest: Array = np.clip(point, middles - half, middles + half)
        return nearest

    def _living(self, rows: Array, team: ArrayLike | None) -> Array:
        wanted = _team_bits(team) >> self.table["team"][rows].astype(np.int64) & 1
        ids: Array = self.table["id"][rows[(wanted > 0) & (self.table["health"][rows] > 0)]]
        return ids

    def around(
        self, centers: ArrayLike, radius: ArrayLike, team: ArrayLike | None = None
    ) -> tuple[Array, Array]:
        """The units within `radius` of each of (n, 2) points: which point, and which unit."""
        points, radii = (
            checks.points("centers", centers).reshape(-1, 2),
            checks.numbers("radius", radius),
        )
        checks.within(f"radius runs from 0 to {FURTHEST}", radii, 0, FURTHEST)
        radii = checks.each("radius", radii, (len(points),)).astype(np.float64)
        order = queries.in_order_of_cells(points)
        pairs = queries.pairs_within(self.index(), points[order], radii[order], _team_bits(team))
        return order[pairs[:, 0]], self.table["id"][pairs[:, 1]]

    def nearest_enemy(self, ids: ArrayLike, reach: ArrayLike | None = None) -> Array:
        """For each unit, the nearest hostile one within `reach` (by default its sight), or -1."""
        rows, table = self.table.rows(ids), self.table
        reaches = table["sight"][rows] if reach is None else reach
        return self._nearest(
            table["position"][rows], reaches, self._teams.enemies()[table["team"][rows]]
        )

    def nearest(self, points: ArrayLike, reach: ArrayLike, team: ArrayLike | None = None) -> Array:
        """For each (x, y), the nearest unit within `reach`, of any team or of these, or -1."""
        places = self._map.places("points", points)
        return self._nearest(places, reach, np.full(places.shape[:-1], _team_bits(team)))

    def _nearest(self, places: Array, reach: ArrayLike, teams: Array) -> Array:
        reaches, shape, index = checks.numbers("reach", reach), places.shape[:-1], self.index()
        checks.within("reach is 0 or more", reaches, 0, np.inf)
        reaches = checks.each("reach", reaches, shape).astype(np.float64).ravel()
        found, places, teams = np.full(len(reaches), NONE), places.reshape(-1, 2), np.ravel(teams)
        candidates = np.flatnonzero(index.team_bits & np.bitwise_or.reduce(teams))
        if len(candidates):
            few = candidates if len(candidates) <= queries.FEW else candidates[:0]
            order = queries.in_order_of_cells(places)
            rows = queries.nearest(index, places[order], reaches[order], teams[order], few)
            found[order] = np.where(rows == NONE, NONE, self.table["id"][rows])
        return found.reshape(shape)[()]

    def index(self) -> queries.Index:
        if self._index is None or self._index[0] != self.table.version:
            self._index = self.table.version, queries.build_index(self.table)
        return self._index[1]

    def _placed(self, rows: Array) -> None:
        super()._placed(rows)
        table, pilot = self.table, self.driver.pilot
        lost = rows[table["plan"][rows] == PLANNED]
        table["order"][lost], table["plan"][lost], pilot.pending = WAITING, PENDING, True
        pilot.face_target(rows[table["order"][rows] == FOLLOWING])
        self._rethink(rows)


def _team_bits(team: ArrayLike | None) -> int:
    if team is None:
        return (1 << TEAMS) - 1
    return int(np.bitwise_or.reduce(1 << check_teams(team).ravel()))
