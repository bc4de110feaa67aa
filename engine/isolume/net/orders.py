"""What a client may ask for, and how the server checks and does it."""

from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import ArrayLike

from isolume import checks
from isolume.errors import Error
from isolume.jit import Array
from isolume.maps.table import OWN
from isolume.net.feed import Gaze
from isolume.net.news import FROM_PLAYER
from isolume.net.protocol import Count, Id, Word
from isolume.net.rows import OWNER
from isolume.sim.units.columns import NONE
from isolume.sim.world import World

LONGEST_QUEUE = 32
LONGEST_USE = 1.2
DEEPEST_MESSAGE = 16
"""Half the depth of `world.data`, so that a script has room to store a message there."""

Points = list[tuple[float, float]]
"""One for all the units, or one for each."""


class Order(Struct, array_like=True, tag=True):
    visit: Count
    """Ids mean something else on another level, so an order from an earlier visit is dropped."""
    units: list[Id]


class Steer(Order):
    directions: Points
    stamp: Count = 0
    """From the client's forecast, if its hero is among the units."""


class Face(Order):
    points: Points


class MoveTo(Order):
    goals: Points
    queue: bool
    formation: Word


class Patrol(Order):
    points: Annotated[Points, Meta(max_length=LONGEST_QUEUE)]
    formation: Word


class Chase(Order):
    targets: list[Id]
    reaches: list[float]


class Use(Order):
    reach: float


class Emit(Order):
    name: Word
    data: dict[str | int, Any]


AnyOrder: Any = Steer | Face | MoveTo | Patrol | Chase | Use | Emit


def owned(world: World, player: int, ids: ArrayLike) -> Array:
    """Whether each id is that of a living unit of the player's."""
    rows = world.units.table.lookup(ids).ravel()
    mine: Array = rows >= 0
    mine[mine] = world.units.table[OWN + OWNER][rows[mine]] == player
    return mine


def _check_message(name: str) -> str:
    if not checks.instance("name", name, str).startswith(FROM_PLAYER):
        raise Error(f"a client emits only events whose names start with {FROM_PLAYER!r}")
    return name


class Writer:
    """The calls of a client's world that become orders, with the same arguments."""

    def __init__(self, world: World, visit: int, send: Callable[[Order], None]) -> None:
        self._world, self._visit, self._send = world, visit, send

    def _give(self, kind: Callable[..., Order], ids: ArrayLike, *arguments: Any) -> None:
        table = self._world.units.table
        units = table["id"][table.rows(ids).ravel()]
        if len(units) or kind is Emit:
            self._send(kind(self._visit, units.tolist(), *arguments))

    def steer(self, ids: ArrayLike, direction: ArrayLike) -> None:
        self._give(Steer, ids, _listed(checks.points("direction", direction)))

    def face(self, ids: ArrayLike, points: ArrayLike) -> None:
        self._give(Face, ids, _listed(checks.points("points", points)))

    def move_to(
        self, ids: ArrayLike, goal: ArrayLike, *, queue: bool = False, formation: str = "crowd"
    ) -> None:
        goals = _listed(self._world.map.places("goal", goal))
        self._give(MoveTo, ids, goals, bool(queue), formation)

    def patrol(self, ids: ArrayLike, points: ArrayLike, *, formation: str = "crowd") -> None:
        self._give(Patrol, ids, _listed(self._world.map.places("points", points)), formation)

    def chase(self, ids: ArrayLike, targets: ArrayLike, reach: ArrayLike = 0.2) -> None:
        self._world.units.table.rows(targets)
        reaches = checks.numbers("reach", reach).ravel().tolist()
        self._give(Chase, ids, np.ravel(targets).tolist(), reaches)

    def stop(self, ids: ArrayLike) -> None:
        self.steer(ids, (0, 0))

    def use(self, unit: int, reach: float = LONGEST_USE) -> int | None:
        self._give(Use, unit, checks.number("reach", reach, 0, LONGEST_USE))
        return self._world.usable(unit, reach)

    def emit(self, name: str, units: ArrayLike = (), data: dict[Any, Any] | None = None) -> None:
        self._give(Emit, units, _check_message(name), checks.plain("data", data or {}))


def _listed(points: Array) -> Any:
    return points.reshape(-1, 2).tolist()


def obey(order: Order, player: int, gaze: Gaze) -> None:
    """Units that are not the player's are left out, just as those that have died on the way."""
    world, given = gaze.feed.level, np.array(order.units, np.int64)
    units, mine = world.units, owned(world, player, given)

    def each(name: str, values: list[Any]) -> Array:
        if len(values) not in (1, len(given)):
            raise Error(f"{len(values)} {name} do not fit {len(given)} units")
        return np.array(values[0]) if len(values) == 1 else np.array(values)[mine]

    if not len(ids := given[mine]) and (len(given) or not isinstance(order, Emit)):
        raise Error("none of those units is this player's")
    match order:
        case Steer():
            units.steer(ids, each("directions", order.directions))
            if order.stamp > gaze.heeded[0]:
                gaze.heeded = order.stamp, world.clock.ticks
        case Face():
            units.face(ids, each("points", order.points))
        case MoveTo():
            if order.queue:
                _check_queues(world, ids)
            units.move_to(
                ids, each("goals", order.goals), queue=order.queue, formation=order.formation
            )
        case Patrol():
            units.patrol(ids, order.points, formation=order.formation)
        case Chase():
            targets = each("targets", order.targets)
            if not gaze.knows(targets.ravel()).all():
                raise Error("that target is not in sight")
            units.chase(ids, targets, each("reaches", order.reaches))
        case Use():
            world.use(int(ids[0]), checks.number("reach", order.reach, 0, LONGEST_USE))
        case Emit():
            try:
                checks.plain("data", order.data, checks.DEEPEST_DATA - DEEPEST_MESSAGE)
            except Error:
                raise Error(f"a message is plain data, at most {DEEPEST_MESSAGE} deep") from None
            world.emit_now(_check_message(order.name), ids, order.data | {"player": player})
            gaze.feed.events += world.events.delivered


def _check_queues(world: World, ids: Array) -> None:
    table = world.units.table
    steps = table["next_step"][table.rows(ids)]
    for _ in range(LONGEST_QUEUE):
        if not len(steps := steps[steps != NONE]):
            return
        steps = world.units.driver.pilot.queue.steps["next"][steps]
    raise Error(f"a unit can have at most {LONGEST_QUEUE} orders waiting")
