"""All of a world's units, as columns."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from isolume import checks
from isolume.errors import Error
from isolume.jit import Array
from isolume.maps.map import Map
from isolume.maps.table import Column, Table
from isolume.sim.clock import Clock
from isolume.sim.footing import FLIES, SWIMS, WALKS, Survey
from isolume.sim.kind import FASTEST, UnitKind
from isolume.sim.movement import (
    FOLLOWING,
    RESTING,
    STEERED,
    STOPPING,
    Movers,
    follow_routes,
    move_steered,
)
from isolume.sim.routes import Routes

TEAMS = 16
AUTOMATIC = -1
"""In the `clip` column: "walk" while moving, and "idle" otherwise."""


class Units:
    """Every method takes one id or an array of them. An id raises once its unit is removed."""

    def __init__(self, map: Map, clock: Clock, survey: Survey) -> None:
        self._map, self._clock, self._survey = map, clock, survey
        self.kinds: list[UnitKind] = []
        self._kind_numbers: dict[UnitKind, int] = {}
        self._own_columns: dict[str, Column] = {}
        self.table = table = Table("unit")
        for name, dtype in ("position", "f8"), ("target", "f8"), ("motion", "f4"):
            table.add_column(name, dtype, shape=(2,))
        for name in "heading", "speed", "radius", "sight":
            table.add_column(name, np.float32)
        for name in "order", "coast", "team", "way":
            table.add_column(name, np.uint8)
        table.add_column("in_pixels", np.bool_)
        for name in "kind", "idle_clip", "walk_clip":
            table.add_column(name, np.int32)
        table.add_column("clip", np.int32, AUTOMATIC)
        table.add_column("clip_start", np.float64)
        self._routes = Routes(table)

        self.position = Column(table, "position", lambda v: map.places("position", v), self._placed)
        """(x, y) in tiles. Assigning it moves a unit at once."""
        self.heading = self._ranged("heading", -1e6, 1e6)
        """Radians from +x toward +y."""
        self.speed = self._ranged("speed", 0, FASTEST, self._rethink)
        self.team = self._ranged("team", 0, TEAMS - 1)

        across = map.projection.matrix()[:2, :2]
        squares = across @ across.T
        self._pixel_metric = float(squares[0, 0]), float(2 * squares[0, 1]), float(squares[1, 1])

    def _ranged(
        self, name: str, low: float, high: float, written: Callable[[Array], None] | None = None
    ) -> Column:
        rule, whole = f"{name} runs from {low:g} to {high:g}", self.table[name].dtype.kind != "f"
        return Column(self.table, name, lambda v: checks.within(rule, v, low, high, whole), written)

    def __setattr__(self, name: str, value: Any) -> None:
        if isinstance(column := vars(self).get(name), Column):
            column[:] = value
        else:
            vars(self)[name] = value

    def __len__(self) -> int:
        return len(self.table)

    @property
    def ids(self) -> Array:
        """Every living unit, in the order of `column[:]`."""
        return self.table["id"][self.table.living_rows()]

    def alive(self, ids: ArrayLike) -> Array:
        return self.table.lookup(ids) >= 0

    def moving(self, ids: ArrayLike) -> Array:
        """Whether each unit has an order to move that it has not finished."""
        moving: Array = self.table["order"][self.table.rows(ids)] >= FOLLOWING
        return moving

    def of_kind(self, kind: UnitKind) -> Array:
        table = self.table
        ids: Array = table["id"][table["kind"] == self._kind_numbers.get(kind, -1)]
        return np.compress(ids >= 0, ids)

    def add_column(
        self,
        name: str,
        dtype: DTypeLike = np.float32,
        default: Any = 0,
        shape: tuple[int, ...] = (),
    ) -> Column:
        """A game's own attribute, which every unit then has. `units[name]` finds it again."""
        if name in self._own_columns:
            raise Error(f"units already have a column called {name!r}")
        try:
            sample = checks.numbers(name, np.full(shape, default, dtype))
        except (TypeError, ValueError, OverflowError) as error:
            raise Error(f"cannot make the column {name!r}: {error}") from None
        key = f"game.{name}"
        self.table.add_column(key, dtype, sample, shape)
        column = Column(self.table, key, lambda values: None)
        if sample.dtype.kind in "iu":
            column = self._ranged(key, np.iinfo(sample.dtype).min, np.iinfo(sample.dtype).max)
        self._own_columns[name] = column
        return column

    def __getitem__(self, name: str) -> Column:
        return checks.choice("column of the game's own", name, self._own_columns)

    def spawn(self, kind: UnitKind, positions: ArrayLike, team: ArrayLike = 0) -> Array:
        """A unit at each (x, y): (n, 2) positions give (n,) ids, and one position one id."""
        checks.instance("kind", kind, UnitKind)
        places = self._map.places("positions", positions)
        teams = checks.numbers("team", team)
        checks.within(f"team runs from 0 to {TEAMS - 1}", teams, 0, TEAMS - 1, whole=True)
        teams = checks.each("team", teams, places.shape[:-1]).ravel()
        art = self._map.art
        sprite = art.sprite(kind.sprite)
        if self._kind_numbers.setdefault(kind, len(self.kinds)) == len(self.kinds):
            self.kinds.append(kind)
        rows = self.table.add(
            len(teams),
            position=places.reshape(-1, 2),
            team=teams,
            kind=self._kind_numbers[kind],
            heading=self._map.projection.front(),
            speed=kind.speed,
            in_pixels=kind.speed_in == "pixels",
            radius=kind.radius,
            sight=kind.sight,
            way=FLIES if kind.flies else SWIMS if kind.swims else WALKS,
            idle_clip=art.clip(sprite),
            walk_clip=art.clip(sprite, "walk" if "walk" in sprite.animations else None),
        )
        return self.table["id"][rows].reshape(places.shape[:-1])[()]

    def remove(self, ids: ArrayLike) -> None:
        rows = np.unique(self.table.rows(ids))
        self._halt(rows)
        self.table["order"][rows] = RESTING
        self.table.remove(rows)

    def follow(
        self, ids: ArrayLike, waypoints: ArrayLike, *, queue: bool = False, loop: bool = False
    ) -> None:
        """Go through exactly these points: (k, 2) for all, or (n, k, 2) with a route for each.

        With `queue` they come after the unit's present route. With `loop` the route repeats.
        """
        rows = self.table.rows(ids).ravel()
        points = self._map.places("waypoints", waypoints)
        counts: Array | int = len(points.reshape(-1, 2))
        if points.ndim > 2:
            if points.shape[:-2] != rows.shape:
                raise Error(
                    f"waypoints for {len(rows)} units have shape (k, 2) or ({len(rows)}, k, 2), "
                    f"got {points.shape}"
                )
            counts = np.full(len(rows), points.shape[1])
        if not points.size:
            return None if queue else self.stop(ids)
        points = points.reshape(-1, 2)
        if queue:
            points, counts = self._routes.after_current(rows, points, counts)
        self._routes.assign(rows, points, counts, loop)
        self.table["order"][rows] = FOLLOWING
        self.table["target"][rows] = self._routes.points[self.table["waypoint"][rows]]
        self._face_target(rows)

    def steer(self, ids: ArrayLike, direction: ArrayLike) -> None:
        """Keep moving along (x, y), as a hero does, sliding along whatever is in the way.

        A direction shorter than 1 is slower in proportion, and (0, 0) stops.
        """
        rows = self.table.rows(ids).ravel()
        directions = checks.each("direction", checks.points("direction", direction), (len(rows), 2))
        going = np.abs(directions).max(axis=1) > 1e-6
        self._halt(rows)
        self.table["order"][rows[going]] = STEERED
        self.table["target"][rows] = directions
        self._face(rows, directions)

    def stop(self, ids: ArrayLike) -> None:
        self._halt(self.table.rows(ids).ravel())

    def play(self, ids: ArrayLike, animation: str | None) -> None:
        """Start a named animation. None goes back to "walk" while moving and "idle" at rest."""
        rows, art = self.table.rows(ids).ravel(), self._map.art
        if animation is None:
            self.table["clip"][rows] = AUTOMATIC
        else:
            self.table["clip"][rows] = art.siblings(self.table["idle_clip"][rows], animation)
        self.table["clip_start"][rows] = self._clock.time
        self.table.version += 1

    def tick(self) -> None:
        table, seconds = self.table, 1 / self._clock.tick_rate
        if not table.used:
            return
        movers = table.view(Movers)
        changed = follow_routes(movers, self._routes.points, self._pixel_metric, seconds)
        steered = np.flatnonzero(movers.order == STEERED)
        if len(steered):
            move_steered(movers, steered, self._survey.footing(), self._pixel_metric, seconds)
        table.version += bool(changed or len(steered))

    def _halt(self, rows: Array) -> None:
        self._routes.clear(rows)
        self._rethink(rows)
        order = self.table["order"]
        order[rows] = np.minimum(order[rows], STOPPING)

    def _placed(self, rows: Array) -> None:
        self.table["motion"][rows] = 0  # or drawing would slide it in from where it was not
        self._face_target(rows[self.table["order"][rows] == FOLLOWING])

    def _rethink(self, rows: Array) -> None:
        self.table["coast"][rows] = 0

    def _face_target(self, rows: Array) -> None:
        self._rethink(rows)
        self._face(rows, self.table["target"][rows] - self.table["position"][rows])

    def _face(self, rows: Array, directions: Array) -> None:
        turned = directions.any(axis=1)
        if turned.any():
            x, y = directions[turned].T
            self.table["heading"][rows[turned]] = np.arctan2(y, x) % math.tau
            self.table.version += 1
