"""Kernels check no bounds, so nothing from a file reaches them until it has passed here."""

from typing import Annotated, Any, cast

import msgspec
import numpy as np

from isolume.core import checks
from isolume.core.arrays import Array
from isolume.core.errors import Error
from isolume.core.schema import HUGE, NONE, check_places
from isolume.core.state import like
from isolume.core.table import ROW_MASK
from isolume.maps.emitters import Effect, Lamp
from isolume.maps.feature import MAX_IDS, TEAMS
from isolume.sim.entities.columns import CHASE, FOLLOWING, FURTHEST, GEAR_SLOTS, ROUTED
from isolume.sim.entities.kind import UnitKind
from isolume.sim.events import Event
from isolume.sim.movement.group import Group
from isolume.sim.movement.march import March
from isolume.sim.navigation.flow_field import FlowField
from isolume.sim.navigation.formations import FORMATIONS
from isolume.sim.navigation.grid import unpack_node
from isolume.sim.rules.spawners import Npc
from isolume.sim.rules.timers import Timer
from isolume.sim.rules.waits import Wait
from isolume.sim.world import World

Count = Annotated[int, msgspec.Meta(ge=0, le=1 << 62)]
Ticks = Annotated[float, msgspec.Meta(ge=0, le=HUGE)]


def validate(world: World) -> None:
    """Raise unless a world that came from a file is safe to play."""
    map, units, remains = world.map, world._unit_store, world._remains
    tables = [
        map.scenery._table,
        units.table,
        world.projectiles._table,
        remains.bodies,
        remains.bursts,
        remains.beams,
    ]
    tables += [world._movement.planner.queue.steps, *(layer._pieces for layer in map.image_layers)]
    for table in tables:
        table.check(map._bounds)
    for table in world.projectiles._table, remains.bodies:
        _require(table["clip"] != NONE, f"the sprite of a {table.noun}")
    lists: list[tuple[Any, Any]] = [
        (units.kinds, UnitKind),
        (units.slots, str),
        (units.attachments, Lamp | Effect),
        (world._remains.effects, Effect),
        (world._scripts.timers, Timer),
        (world._scripts.waits.values(), Wait),
        (world._events.pending + world._events.delivered, Event),
    ]
    _require(all(isinstance(item, kind) for items, kind in lists for item in items), "a list")
    _rules(world)
    _require(all(t.every == 0 or t.every >= 1 for t in world._scripts.timers), "a timer")
    _require(all(t.due >= world._clock.ticks - 1 for t in world._scripts.timers), "a timer")
    checks.integer("its tick", world._clock.ticks, 0, HUGE)
    checks.number("its clock", world._clock.fraction, -0.001, 1)
    world.hour, world.day_length, world.sight_mode = world.hour, world.day_length, world.sight_mode
    _require(
        world.eyes is None or world.eyes in world._visibility.explored, "the team that is drawn"
    )
    for team, explored in world._visibility.explored.items():
        checks.integer("a team", team, 0, TEAMS - 1)
        like("fog", explored, _grid_of(world, np.bool_))
    _units(world)
    _orders(world)


def _require(holds: Any, what: str) -> None:
    if not np.all(holds):
        raise Error(f"it is damaged: {what} makes no sense")


def _rules(world: World) -> None:
    scripts, spawners, movement = world._scripts, world._spawners, world._movement
    counts = [scripts.next_id, world.features._next_id, movement.seed, movement.groups.next_number]
    counts += [movement.planner.cursor, *world._triggers.spent, *spawners.listening.values()]
    timers = [(t.due, t.id, t.script, t.every, t.data) for t in scripts.timers]
    waits = {id: (w.event, w.script, w.data) for id, w in scripts.waits.items()}
    events = world._events.pending + world._events.delivered
    typed: list[tuple[str, Any, Any]] = [
        ("a count", counts, list[Count]),
        ("a timer", timers, list[tuple[Ticks, Count, str, Ticks, dict[Any, Any]]]),
        ("a waiting script", waits, dict[Count, tuple[str, str, dict[Any, Any]]]),
        ("an event", [(e.name, e.data) for e in events], list[tuple[str, dict[Any, Any]]]),
        ("a flag", world.flags._changes, list[tuple[Count, Count, Count, bool]]),
    ]
    for what, value, hint in typed:
        try:
            msgspec.convert(value, hint)
        except msgspec.ValidationError:
            _require(False, what)
    _require(spawners.listening.keys() <= world.features.of(Npc).keys(), "an NPC")
    _require(world.features._next_id <= MAX_IDS, "a feature's id")
    awaited = [wait.units for wait in scripts.waits.values() if wait.units is not None]
    for ids in *spawners.owed.values(), *awaited:
        like("list of units", ids, np.zeros(0, np.int64))
    for event in events:
        parts = [event.units, event.others, event.teams, event.floors, event.positions[:, 1]]
        parts += event.projectiles, event.amounts
        _require(len({like("event", part, part[:0]).shape for part in parts}) == 1, "an event")


def _on_map(world: World, points: Array, what: str) -> None:
    check_places(f"it is damaged: {what}", points, world.map._bounds)


def _places(world: World, what: str, places: Array) -> None:
    """Raise unless an array is (n, 3) places on the map's floors."""
    _on_map(world, like(what, places, np.zeros((0, 3)))[:, :2], what)
    world.map._bounds.floors(f"it is damaged: {what}", places[:, 2])


def _grid_of(world: World, dtype: type) -> Array:
    """Return a model for `like`, with a value for each tile of each floor."""
    return np.broadcast_to(dtype(), (len(world.map.floors), *world.map.shape))


def _units(world: World) -> None:
    """What no single column can say of itself."""
    units, table = world._unit_store, world._unit_store.table
    _require(len(units.slots) <= GEAR_SLOTS, "the list of slots")
    _require(table["source"] <= world.features._next_id, "a unit's source")
    for name in "movement_class", "radius":
        by_kind = np.array(
            [getattr(kind, table.specs[name].from_kind) for kind in units.kinds], table[name].dtype
        )
        _require(by_kind[table["kind"]] == table[name], f"a unit's {name}")
    _require(table["link"][table["climbing"]] != 0, "a unit on a ladder")
    _require(abs(table["altitude"]) < 1000, "a unit's height")
    coasting = np.flatnonzero(table["coast"])
    ends = table["position"][coasting] + table["motion"][coasting] * table["coast"][coasting, None]
    _on_map(world, ends, "a unit's motion")


def _orders(world: World) -> None:
    table, planner = world.units._table, world._movement.planner
    start, waypoint, end = (table[name] for name in ("route_start", "waypoint", "route_end"))
    routed = np.flatnonzero((table["order"] == FOLLOWING) | (table["order"] == ROUTED))
    _on_map(world, planner.routes.points, "a waypoint")
    _on_map(world, table["target"].take(routed, 0), "a waypoint")
    _require(
        (start >= 0)
        & (start <= waypoint)
        & (waypoint <= end)
        & (end <= len(planner.routes.points)),
        "a route",
    )
    _require(waypoint[routed] < end[routed], "a route")
    _require(~table["loops"][table["plan"] > 0], "a route")
    _require(table["quarry"][table["task"] == CHASE] & ROW_MASK < table.used, "a chase")

    steps = planner.queue.steps
    _require((steps["next"] >= NONE) & (steps["next"] < steps.used), "a queue of orders")
    links = np.concatenate([table["next_step"], steps["next"][steps.living_rows()]])
    _require(
        np.array_equal(np.sort(links[links != NONE]), steps.living_rows()), "a queue of orders"
    )
    numbers = [table["group"][table["group"] != 0], steps["group"][steps.living_rows()]]
    groups, marches = world._movement.groups.groups, world._movement.groups.marches
    _require(np.isin(np.concatenate(numbers), [0, *groups, *marches]), "a group")
    _require(not groups.keys() & marches.keys(), "a group")
    for each in (groups | marches).values():
        checks.integer("a group's kind", each.kind, 0, len(world.units.kinds) - 1)
        checks.integer("a group's team", each.team, 0, TEAMS - 1)
    _require(
        ~np.isin(table["group"], [n for n, each in groups.items() if not each.period]), "a group"
    )
    _require(abs(table["offset"]) <= 10 * table.used, "a formation")
    for group in groups.values():
        _group(world, group)
    for march in marches.values():
        _march(world, march)


def _group(world: World, group: Group) -> None:
    _places(world, "a group", group.slots)
    checks.integer("a group's places taken", group.claimed, 0, len(group.slots) - 1)
    for name in "period", "node_budget":
        checks.integer(f"a group's {name}", getattr(group, name), 0, 1 << 30)
    for name in "unplaced", "delay":
        checks.integer(f"a group's {name}", getattr(group, name), 0, world.units._table.used)
    if group.jammed is not None:
        checks.instance("a group's jams", group.jammed, tuple)
        _require(len(group.jammed) == 4, "a group")
        for side, most in zip(group.jammed, world.map.size * 2, strict=True):
            checks.integer("a group's jams", side, 0, most)
    for flow in group.flow, group.old_flow:
        if flow is not None:
            checks.instance("a flow field", flow, FlowField)
            like("a flow field", flow.times, _grid_of(world, np.float32))
            like("a flow field", flow.jams, _grid_of(world, np.uint8))
            nodes = like("a flow field", flow.front, np.zeros((0, 2)))[:, 1]
            checks.within(
                "it is damaged: a flow field", nodes, 0, (len(world.map.floors) << 24) - 1
            )
            x, y, _ = cast(Any, unpack_node).py_func(nodes.astype(int))
            _require((x < world.map.size[0]) & (y < world.map.size[1]), "a flow field")


def _march(world: World, march: March) -> None:
    _require(march.formation in FORMATIONS.keys() - {"crowd"}, "a formation")
    _places(world, "a formation", like("a formation", march.goal, np.zeros(3))[None])
    _places(world, "a formation", march.path)
    _require(len(march.path) > 1 or (march.stale is True and not len(march.path)), "a formation")
    leader = checks.integer("a formation's leader", march.leader, NONE)
    _require(leader == NONE or leader & ROW_MASK < world.units._table.used, "a formation")
    for name in "expected", "assigned":
        checks.integer(f"a formation's {name}", getattr(march, name), 0)
    length = float(np.hypot(*np.diff(march.path[:, :2], axis=0).T).sum())
    depth = 10.0 * max(march.assigned, 1)
    checks.number("a formation's progress", march.travelled, -depth, length + 1e-6)
    for name, most in {"pace": 4 * FURTHEST, "waited": HUGE, "disordered": HUGE}.items():
        checks.number(f"a formation's {name}", getattr(march, name), 0, most)
    for name in "facing", "width":
        if getattr(march, name) is not None:
            checks.number(f"a formation's {name}", getattr(march, name), 0, FURTHEST)
