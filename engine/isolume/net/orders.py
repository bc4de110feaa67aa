"""What a client may ask for, and how the server checks and does it."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from isolume.core import checks
from isolume.core.arrays import Ids, Mask
from isolume.core.errors import Error
from isolume.core.journal import Command
from isolume.core.schema import NONE, OWN
from isolume.net.events import FROM_PLAYER
from isolume.net.interest import ClientInterest
from isolume.net.protocol import Request
from isolume.net.tables import OWNER
from isolume.sim.orders import ORDERS, Order
from isolume.sim.world import World

LONGEST_QUEUE = 32
LONGEST_USE = 1.2
LONGEST_NAME = 64
DEEPEST_MESSAGE = 16
"""Half the depth of `world.data`, so that a script has room to store a message there."""


def is_request(name: str) -> bool:
    """Return whether a server takes the command of this name from a player."""
    return name in ("Use", "Emit") or (name in ORDERS and ORDERS[name].FROM_CLIENTS)


def request_fields(world: World, command: Command) -> dict[str, Any]:
    """Return a client's command as plain data, or raise what the server would refuse it for."""
    fields, table = command.fields, world._unit_store.table
    if command.name == "Use":
        unit, reach = checks.integer("unit", fields["unit"]), fields.get("reach", LONGEST_USE)
        fields = {"units": [unit], "reach": reach}
    elif command.name == "Emit":
        data = {} if fields.get("data") is None else checks.instance("data", fields["data"], dict)
        ids = table["id"][table.rows(fields.get("units", ())).ravel()]
        fields = {"units": ids, "name": fields["name"], "data": data}
    _check_limits(command.name, fields)
    return {name: checks.plain(name, value) for name, value in fields.items()}


def owned(world: World, player: int, ids: ArrayLike) -> Mask:
    """Return whether each id is that of a living unit of the player's."""
    table = world._unit_store.table
    rows = table.lookup(ids).ravel()
    mine: Mask = rows >= 0
    mine[mine] = table[OWN + OWNER][rows[mine]] == player
    return mine


def apply_request(request: Request, player: int, interest: ClientInterest) -> None:
    """Validate and apply a player's request. Units that are dead or not theirs are ignored."""
    world, name, fields = interest.replicator.level, request.name, request.fields
    if not is_request(name):
        raise Error(f"{name!r} is not an order that a player can give")
    given = checks.numbers("units", fields.get("units")).ravel()
    mine = owned(world, player, given)
    if not len(ids := given[mine].astype(np.int64)) and (len(given) or name != "Emit"):
        raise Error("none of those units is this player's")
    _check_limits(name, fields)
    if name == "Use":
        world.use(int(ids[0]), fields["reach"])
    elif name == "Emit":
        try:
            checks.plain("data", fields.get("data"), checks.DEEPEST_DATA - DEEPEST_MESSAGE)
        except Error:
            raise Error(f"a message is plain data, at most {DEEPEST_MESSAGE} deep") from None
        data = checks.instance("data", fields.get("data"), dict) | {"player": player}
        world._emit_now(fields["name"], ids, data)
        interest.replicator.events += world.events
    else:
        order = _order(name, fields | {"units": given}).only(mine)
        targets = checks.numbers("targets", getattr(order, order.TARGETS) if order.TARGETS else ())
        if fields.get("queue"):
            _check_queues(world, ids)
        if remembered := interest.remembered_place(targets):
            # Any other answer would tell whether the building still stands.
            send = world.units.attack_move if name == "Attack" else world.units.move_to
            send(ids, remembered[0], floor=remembered[1], queue=fields.get("queue", False))
            return
        if order.TARGETS and not interest.knows(targets).all():
            raise Error("that target is not in sight")
        world.units._give(order)
        if request.stamp > interest.acknowledged[0]:
            interest.acknowledged = request.stamp, world._clock.ticks


def _order(name: str, fields: dict[str, Any]) -> Order:
    try:
        return ORDERS[name](**fields)
    except TypeError:
        raise Error(f"those are not the fields of a {name}") from None


def _check_limits(name: str, fields: dict[str, Any]) -> None:
    """Raise if a player asks for more than one may, though the game itself could."""
    if name == "Use":
        checks.number("reach", fields.get("reach"), 0, LONGEST_USE)
    elif name == "Emit":
        event = checks.instance("name", fields.get("name"), str)
        checks.integer("the length of an event's name", len(event), 0, LONGEST_NAME)
        if not event.startswith(FROM_PLAYER):
            raise Error(f"a client emits only events whose names start with {FROM_PLAYER!r}")
    elif name == "Patrol":
        points = checks.points("points", fields.get("points")).size // 2
        checks.integer("the length of a patrol", points, 0, LONGEST_QUEUE)


def _check_queues(world: World, ids: Ids) -> None:
    table = world._unit_store.table
    steps = table["next_step"][table.rows(ids)]
    for _ in range(LONGEST_QUEUE):
        if not len(steps := steps[steps != NONE]):
            return
        steps = world._movement.planner.queue.steps["next"][steps]
    raise Error(f"a unit can have at most {LONGEST_QUEUE} orders waiting")
