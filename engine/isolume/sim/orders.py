"""What units can be told to do. Each order is one record.

A public method makes the record. A replay stores it under its class's name, and a client sends it
to the server, which checks it by the same code. A new order needs its record here and its method.
"""

import math
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np

from isolume.core import checks
from isolume.core.arrays import Array, Mask, Rows, distinct
from isolume.core.errors import Error
from isolume.core.table import MAX_ROWS
from isolume.sim.entities.columns import (
    CHASE,
    ESCORT,
    FIGHT,
    FURTHEST,
    PATROL,
    STEERED,
    WAITING,
    WANDER,
)
from isolume.sim.entities.store import UnitStore
from isolume.sim.movement.dispatcher import Dispatcher
from isolume.sim.movement.group_system import Formation
from isolume.sim.movement.queue import ATTACK, ATTACK_MOVE, HOLD, MOVE, START_PATROL, Steps
from isolume.sim.navigation.formations import FORMATIONS

ORDERS: dict[str, type["Order"]] = {}
"""Every kind of order, by the name that replays and messages give it."""


@dataclass_transform()
class _Record:
    """Makes each subclass a dataclass."""

    def __init_subclass__(cls) -> None:
        dataclass(eq=False)(cls)


class Order(_Record):
    """The base of all orders. Its fields hold what the caller gave until `validate` cleans them."""

    units: Any
    """Ids. Once validated, they are flat, and so is any field that has a value for each."""

    PER_UNIT: ClassVar[dict[str, int]] = {}
    """The fields that hold one value for all or one for each, with the axes of one value."""
    TARGETS: ClassVar[str] = ""
    """The field, if any, that holds the ids of other units. A client must be able to see those."""
    FROM_CLIENTS: ClassVar[bool] = True
    """Whether a server takes it from a player."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        ORDERS[cls.__name__] = cls

    def validate(self, store: UnitStore) -> Rows:
        """Clean every field or raise, and change nothing in the world. Returns the units' rows."""
        rows = store.table.rows(self.units)
        self._validate_fields(store)
        for name, axes in self.PER_UNIT.items():
            if (values := getattr(self, name)).ndim > axes:
                one = values.shape[values.ndim - axes :]
                if values.size != rows.size * np.prod(one, dtype=int):
                    values = checks.each(name, values, (*rows.shape, *one))
                setattr(self, name, values.reshape(rows.size, *one))
        self.units = np.ravel(self.units).astype(np.int64, copy=False)
        return rows

    def _validate_fields(self, store: UnitStore) -> None:
        """Clean the fields of a subclass, or raise."""

    def apply(self, rows: Rows, store: UnitStore, dispatcher: Dispatcher) -> Any:
        """Carry the validated order out. `rows` is flat, and may name a unit twice."""
        raise NotImplementedError

    def only(self, chosen: Mask) -> Self:
        """Return the order for just some of its units, which must be a flat list."""
        parts = {"units": np.asarray(self.units)[chosen]}
        for name, axes in self.PER_UNIT.items():
            if (values := checks.numbers(name, getattr(self, name))).ndim > axes:
                shape = len(chosen), *values.shape[values.ndim - axes :]
                parts[name] = checks.each(name, values, shape)[chosen]
        return replace(self, **parts)

    def _each(self, name: str) -> Array:
        """Return a field of `PER_UNIT` with a value for each unit."""
        values: Array = getattr(self, name)
        one = values.shape[values.ndim - self.PER_UNIT[name] :]
        return np.broadcast_to(values, (len(self.units), *one))


class MoveTo(Order):
    """Find the way to a goal. It returns whether each unit can get there."""

    goal: Any
    queue: bool = False
    formation: str = "crowd"
    facing: float | None = None
    width: float | None = None
    floor: Any = 0

    PER_UNIT: ClassVar = {"goal": 1, "floor": 0}
    ACTION: ClassVar[int] = MOVE

    def _validate_fields(self, store: UnitStore) -> None:
        self.goal = store.map._bounds.places("goal", self.goal)
        self.floor = store.map._bounds.floors("floor", self.floor)
        self.queue = checks.boolean("queue", self.queue)
        _, self.facing, self.width = _formation(self.formation, self.facing, self.width)

    def apply(self, rows: Rows, store: UnitStore, dispatcher: Dispatcher) -> Mask:
        """Send each unit once, and return whether it can get there."""
        first: Array | slice = slice(None)
        back: Array | slice = slice(None)
        if (rows[1:] <= rows[:-1]).any():
            rows, first, back = np.unique(rows, return_index=True, return_inverse=True)
        reached, going = np.zeros(len(rows), np.bool_), store.mobile(rows)
        if self.goal.ndim == 1 and not self.floor.ndim:
            goals = np.array([*self.goal, self.floor])
        else:
            goals = np.column_stack([self._each("goal"), self._each("floor")])[first][going]
        formation = Formation(self.formation, self.facing, self.width)
        reached[going] = dispatcher.send(
            np.array(rows[going]), goals, formation, self.queue, self.ACTION
        )
        return reached[back]


class AttackMove(MoveTo):
    """Find the way to a goal, and fight the enemies that are met on the way."""

    ACTION = ATTACK_MOVE

    def apply(self, rows: Rows, store: UnitStore, dispatcher: Dispatcher) -> Mask:
        """Send the units. Those that are in a fight of their own choosing finish it first."""
        table = store.table
        is_busy = (table["task"][rows] == FIGHT) & ~table["foe_is_ordered"][rows]
        fighters = distinct(rows[is_busy & (not self.queue)])
        foes, reached = table["foe"][fighters], super().apply(rows, store, dispatcher)
        if len(fighters):
            dispatcher.interrupt(fighters)
            table["foe"][fighters] = foes
        return reached


class Attack(Order):
    """Close on other units and strike them, until they are dead or out of sight."""

    targets: Any
    queue: bool = False

    PER_UNIT: ClassVar = {"targets": 0}
    TARGETS = "targets"

    def _validate_fields(self, store: UnitStore) -> None:
        self.targets = np.asarray(store.table["id"][store.table.rows(self.targets)])
        self.queue = checks.boolean("queue", self.queue)

    def apply(self, rows: Rows, store: UnitStore, dispatcher: Dispatcher) -> None:
        """Give the order to those that have a weapon, and do not follow that very order already."""
        table, (rows, first) = store.table, np.unique(rows, return_index=True)
        foes = self._each("targets")[first]
        armed = np.array(store.kind_index().is_armed, bool)
        new = armed[table["kind"][rows]] & (foes != table["id"][rows])
        if not self.queue:
            same = (table["foe"][rows] == foes) & table["foe_is_ordered"][rows]
            dispatcher.planner.queue.clear(rows[same])
            dispatcher.halt(rows[new := new & ~same])
        dispatcher.enqueue(rows[new], Steps(np.zeros(3), actions=ATTACK, foes=foes[new]))


class Rally(Order):
    """Set the place to which buildings send the units that they produce."""

    point: Any
    floor: int = 0

    def _validate_fields(self, store: UnitStore) -> None:
        self.point = np.array(store.map._bounds.place("point", self.point))
        self.floor = store.map._bounds.floor("floor", self.floor)

    def apply(self, rows: Rows, store: UnitStore, dispatcher: Dispatcher) -> None:
        """Write the columns."""
        store.table.write("rally", rows, self.point)
        store.table.write("rally_floor", rows, self.floor)


def _formation(name: str, facing: float | None, width: float | None) -> Formation:
    """Return a formation with clean fields, or raise."""
    checks.choice("formation", name, FORMATIONS)
    if facing is not None:
        facing = checks.number("facing, in radians,", facing, -1e6, 1e6) % math.tau
    if width is not None:
        width = checks.number("a formation's width", width, 0, FURTHEST)
        if name == "crowd":
            raise Error('a "crowd" is round, and has no width: ask for a "box", "line" or "wedge"')
    return Formation(name, facing, width)


class Patrol(Order):
    """Go to each of some points in turn, for ever."""

    points: Any
    formation: str = "crowd"
    floor: Any = 0
    queue: bool = False

    def _validate_fields(self, store: UnitStore) -> None:
        self.queue = checks.boolean("queue", self.queue)
        self.points = store.map._bounds.places("points", self.points).reshape(-1, 2)
        floors = store.map._bounds.floors("floor", self.floor)
        self.floor = checks.each("floor", floors, (len(self.points),))
        checks.choice("formation", self.formation, FORMATIONS)
        if len(self.points) < 2:
            raise Error(f"a patrol needs at least two points, got {len(self.points)}")
        if np.size(self.units) * len(self.points) > MAX_ROWS:
            raise Error(f"a patrol's units times its points are at most {MAX_ROWS:,}")

    def apply(self, rows: Rows, store: UnitStore, dispatcher: Dispatcher) -> None:
        """Queue a move to each point."""
        rows = distinct(rows[store.mobile(rows)])
        tasks = store.table["task"][rows]
        tasks = np.where(tasks == FIGHT, store.table["paused_task"][rows], tasks)
        dispatcher.halt(rows[(tasks == PATROL) | (not self.queue)])
        for number, goal in enumerate(np.column_stack([self.points, self.floor])):
            action = MOVE if number else START_PATROL
            dispatcher.send(rows, goal, Formation(self.formation), True, action)


class Wander(Order):
    """Stroll about where each unit stands."""

    radius: float = 4
    pause: float = 2

    FROM_CLIENTS = False

    def _validate_fields(self, store: UnitStore) -> None:
        self.radius = checks.number("radius", self.radius, 0, FURTHEST)
        self.pause = checks.number("pause", self.pause, 0, 1e6)

    def apply(self, rows: Rows, store: UnitStore, dispatcher: Dispatcher) -> None:
        """Give each unit the task, around where it stands."""
        rows = rows[store.mobile(rows)]
        home, floor = store.table["position"][rows], store.table["node_floor"][rows]
        dispatcher.assign(
            rows, WANDER, home=home, home_floor=floor, reach=self.radius, pause=self.pause
        )


class Chase(Order):
    """Close on other units, and stay within reach of them."""

    targets: Any
    reach: Any = 0.2

    PER_UNIT: ClassVar = {"targets": 0, "reach": 0}
    TARGETS = "targets"

    def _validate_fields(self, store: UnitStore) -> None:
        self.targets = np.asarray(store.table["id"][store.table.rows(self.targets)])
        self.reach = checks.numbers("reach", self.reach)
        checks.within(f"reach runs from 0 to {FURTHEST}", self.reach, 0, FURTHEST)

    def apply(self, rows: Rows, store: UnitStore, dispatcher: Dispatcher) -> None:
        """Give the task to those that do not chase that quarry already."""
        table, quarry = store.table, self._each("targets")
        new = (table["task"][rows] != CHASE) | (table["quarry"][rows] != quarry)
        new &= table["footprint"][rows, 0] == 0
        table["reach"][rows] = self._each("reach")
        dispatcher.assign(rows[new], CHASE, quarry=quarry[new], trailing=True, tries=0)


class Escort(Order):
    """Keep a formation behind a leader."""

    leader: int
    formation: str = "box"
    width: float | None = None

    TARGETS = "leader"

    def _validate_fields(self, store: UnitStore) -> None:
        self.leader = checks.integer("leader", self.leader)
        store.table.rows(self.leader)
        if checks.instance("formation", self.formation, str) == "crowd":
            raise Error('an escort keeps a "box", "line" or "wedge": for a crowd, use chase')
        self.width = _formation(self.formation, None, self.width).width
        if store.table["directions"][store.table.rows(self.units)].any():
            raise Error("units that move from tile to tile keep no formation: use chase")

    def apply(self, rows: Rows, store: UnitStore, dispatcher: Dispatcher) -> None:
        """Make a march of the units, but for the leader itself."""
        rows = distinct(rows[store.mobile(rows)])
        if len(rows := rows[store.table["id"][rows] != self.leader]):
            dispatcher.assign(rows, ESCORT)
            dispatcher.grouper.escort(
                rows, self.leader, Formation(self.formation, None, self.width)
            )


class Follow(Order):
    """Go through exactly these waypoints, with no search."""

    waypoints: Any
    queue: bool = False
    loop: bool = False

    FROM_CLIENTS = False

    def _validate_fields(self, store: UnitStore) -> None:
        self.waypoints = points = store.map._bounds.places("waypoints", self.waypoints)
        self.queue = checks.boolean("queue", self.queue)
        self.loop = checks.boolean("loop", self.loop)
        if points.ndim > 2 and points.shape[:-2] != (count := np.size(self.units),):
            raise Error(
                f"waypoints for {count} units have shape (k, 2) or ({count}, k, 2), "
                f"got {points.shape}"
            )

    def apply(self, rows: Rows, store: UnitStore, dispatcher: Dispatcher) -> None:
        """Give the units their routes."""
        table, points, going = store.table, self.waypoints, store.mobile(rows)
        counts: Array | int = len(points.reshape(-1, 2))
        if points.ndim > 2:
            points = points[going]
            counts = np.full(len(points), points.shape[1])
        if not points.size:
            return None if self.queue else dispatcher.halt(rows)
        rows, points = rows[going], points.reshape(-1, 2)
        if self.queue:
            if (table["plan"][rows] | table["group"][rows]).any():
                raise Error("follow cannot queue behind move_to: queue another move_to instead")
            points, counts = dispatcher.planner.routes.after_current(rows, points, counts)
        dispatcher.halt(rows)
        dispatcher.planner.follow(rows, points, counts, self.loop)


class Steer(Order):
    """Keep moving along a direction."""

    direction: Any

    PER_UNIT: ClassVar = {"direction": 1}

    def _validate_fields(self, store: UnitStore) -> None:
        self.direction = checks.points("direction", self.direction)

    def apply(self, rows: Rows, store: UnitStore, dispatcher: Dispatcher) -> None:
        """Set each unit's direction, or stop it if that is zero."""
        going = store.mobile(rows)
        rows, directions = rows[going], self._each("direction")[going]
        dispatcher.halt(rows)
        store.table["order"][rows[np.abs(directions).max(axis=1) > 1e-6]] = STEERED
        store.table["target"][rows] = directions
        dispatcher.planner.face(rows, directions)


class Stop(Order):
    """Drop all orders."""

    def apply(self, rows: Rows, store: UnitStore, dispatcher: Dispatcher) -> None:
        """Halt the units."""
        dispatcher.halt(rows)


class Hold(Order):
    """Stand firm until the next order, and strike only what is in reach."""

    queue: bool = False

    def _validate_fields(self, store: UnitStore) -> None:
        self.queue = checks.boolean("queue", self.queue)

    def apply(self, rows: Rows, store: UnitStore, dispatcher: Dispatcher) -> None:
        """Mark the units as holding, now or when their other orders are done."""
        if self.queue:
            return dispatcher.enqueue(distinct(rows), Steps(np.zeros(3), actions=HOLD))
        table = store.table
        # One that already holds would otherwise lose the blow that it has begun.
        dispatcher.halt(rows[~table["holding"][rows]])
        table["holding"][rows] = True


class Face(Order):
    """Look toward a point at once."""

    points: Any

    PER_UNIT: ClassVar = {"points": 1}

    def _validate_fields(self, store: UnitStore) -> None:
        self.points = checks.points("points", self.points)

    def apply(self, rows: Rows, store: UnitStore, dispatcher: Dispatcher) -> None:
        """Set each unit's heading."""
        x, y = (self.points - store.table["position"][rows]).T
        store.table.write("heading", rows, np.arctan2(y, x))
        idle = rows[store.table["order"][rows] < WAITING]
        store.table["facing"][idle] = np.nan  # or one with a `turn_rate` would turn back
