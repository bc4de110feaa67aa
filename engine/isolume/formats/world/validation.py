"""Kernels check no bounds, so nothing from a file reaches them until it has passed here."""

from typing import Annotated, Any

import msgspec
import numpy as np

from isolume import checks
from isolume.errors import Error
from isolume.formats.world.codec import like
from isolume.jit import Array
from isolume.maps.feature import MOST_IDS, TEAMS
from isolume.maps.glow import Effect, Lamp
from isolume.maps.table import OWN, ROW_MASK, Table
from isolume.sim.paths.flow import Flow
from isolume.sim.paths.search import COLUMN_MASK, ROW_SHIFT
from isolume.sim.rules.events import Event
from isolume.sim.rules.scripts import Timer, Wait
from isolume.sim.rules.spawners import Npc
from isolume.sim.units.columns import CHASE, FLOWING, FOLLOWING, NONE, PENDING, ROUTED
from isolume.sim.units.group import Group
from isolume.sim.units.kind import FASTEST, FURTHEST_SIGHT, MOST_HEALTH, UnitKind
from isolume.sim.world import World

Ranges = dict[str, tuple[float, float]]
HUGE = 1e15
Count = Annotated[int, msgspec.Meta(ge=0, le=1 << 62)]
Ticks = Annotated[float, msgspec.Meta(ge=0, le=HUGE)]


def validate(world: World) -> None:
    map, units, clips = world.map, world.units, len(world.art.clips) - 1
    drawn: Ranges = {"team": (0, TEAMS - 1), "clip": (0, clips), "motion": (-2e4, 2e4)}
    _table(map.scenery.table, drawn | {"flag_clip": (NONE, clips), "footprint": (0, 250)}, world)
    _table(world.remains.bodies, drawn, world)
    _table(world.remains.bursts, {"effect": (0, len(world.remains.effects) - 1)}, world)
    shots: Ranges = {"progress": (0, 1), "stride": (0, FASTEST), "end": (-1e9, 1e9)}
    _table(world.projectiles.table, drawn | shots, world)
    for layer in map.image_layers:
        _table(layer.pieces, {"tile": (0, len(world.art.tiles) - 1)}, None)
    lists: list[tuple[Any, Any]] = [
        (units.kinds, UnitKind),
        (units.attachments, Lamp | Effect),
        (world.remains.effects, Effect),
        (world.scripts.timers, Timer),
        (world.scripts.waits.values(), Wait),
        (world.events.pending + world.events.delivered, Event),
        (units.driver.pilot.groups.values(), Group),
    ]
    _require(all(isinstance(item, kind) for items, kind in lists for item in items), "a list")
    _rules(world)
    _require(all(t.every == 0 or t.every >= 1 for t in world.scripts.timers), "a timer")
    _require(all(t.due >= world.clock.ticks - 1 for t in world.scripts.timers), "a timer")
    checks.integer("its tick", world.clock.ticks, 0, HUGE)
    checks.number("its clock", world.clock.fraction, -0.001, 1)
    world.hour, world.day_length, world.sight_mode = world.hour, world.day_length, world.sight_mode
    _require(world.eyes is None or world.eyes in world.sight.explored, "the team that is drawn")
    for team, explored in world.sight.explored.items():
        checks.integer("a team", team, 0, TEAMS - 1)
        like("fog", explored, map.occluder)
    _units(world, drawn | {"clip": (NONE, clips), "idle_clip": (0, clips), "walk_clip": (0, clips)})
    _orders(world)


def _require(holds: Any, what: str) -> None:
    if not np.all(holds):
        raise Error(f"it is damaged: {what} makes no sense")


def _rules(world: World) -> None:
    scripts, spawners, driver = world.scripts, world.spawners, world.units.driver
    counts = [scripts.next_id, world.features.next_id, driver.seed, driver.pilot.next_group]
    counts += [driver.pilot.cursor, *world.triggers.spent, *spawners.listening.values()]
    timers = [(t.due, t.id, t.script, t.every, t.data) for t in scripts.timers]
    waits = {id: (w.event, w.script, w.data) for id, w in scripts.waits.items()}
    events = world.events.pending + world.events.delivered
    typed: list[tuple[str, Any, Any]] = [
        ("a count", counts, list[Count]),
        ("a timer", timers, list[tuple[Ticks, Count, str, Ticks, dict[Any, Any]]]),
        ("a waiting script", waits, dict[Count, tuple[str, str, dict[Any, Any]]]),
        ("an event", [(e.name, e.data) for e in events], list[tuple[str, dict[Any, Any]]]),
        ("a flag", world.flags.changes, list[tuple[Count, Count, Count, bool]]),
    ]
    for what, value, hint in typed:
        try:
            msgspec.convert(value, hint)
        except msgspec.ValidationError:
            _require(False, what)
    _require(spawners.listening.keys() <= world.features.of(Npc).keys(), "an NPC")
    _require(world.features.next_id <= MOST_IDS, "a feature's id")
    awaited = [wait.units for wait in scripts.waits.values() if wait.units is not None]
    for ids in *spawners.owed.values(), *awaited:
        like("list of units", ids, np.zeros(0, np.int64))
    for event in events:
        parts = event.units, event.others, event.teams, event.positions[:, 1]
        _require(len({like("event", part, part[:0]).shape for part in parts}) == 1, "an event")


def _table(table: Table, ranges: Ranges, world: World | None) -> None:
    for name in table.names:
        column = table[name]
        if name in ranges:
            checks.within(
                f"it is damaged: {table.noun} {name} is out of range", column, *ranges[name]
            )
        elif (
            column.dtype.kind == "f"
            and name not in ("z", "checked_at")
            and not name.startswith(OWN)
        ):
            checks.within(
                f"it is damaged: {table.noun} {name} is out of range", column, -HUGE, HUGE
            )
    if world:
        _on_map(world, table["position"], f"the position of a {table.noun}")


def _on_map(world: World, points: Array, what: str) -> None:
    """Give or take rounding."""
    if len(points) and not (points.min() > -0.01 and points.max() < min(world.map.size)):
        _require((points > -0.01) & (points < np.add(world.map.size, 0.01)), what)


def _units(world: World, ranges: Ranges) -> None:
    units, table = world.units, world.units.table
    ranges |= dict.fromkeys(("lamp", "effect"), (NONE, len(units.attachments) - 1))
    ranges |= dict.fromkeys(("acceleration", "turn_rate", "weight"), (1e-30, np.inf))
    ranges |= {"kind": (0, len(units.kinds) - 1), "order": (0, FLOWING), "plan": (0, PENDING)}
    ranges |= {"speed": (0, FASTEST), "pace": (0, FASTEST), "sight": (0, FURTHEST_SIGHT)}
    ranges |= {"health": (0, MOST_HEALTH), "source": (0, world.features.next_id), "aim": (-2, 2)}
    _table(table, ranges | {"passed": (0, 1 << 30), "reach": (0, 1e4), "pause": (0, 1e6)}, world)
    for name in "gait", "radius":
        by_kind = np.array([getattr(kind, name) for kind in units.kinds], table[name].dtype)
        _require(by_kind[table["kind"]] == table[name], f"a unit's {name}")
    for name in "goal", "home":
        _on_map(world, table[name], f"a unit's {name}")
    checked = table["checked_at"]
    _on_map(world, checked[~np.isnan(checked[:, 0])], "a unit's last place")
    coasting = np.flatnonzero(table["coast"])
    ends = table["position"][coasting] + table["motion"][coasting] * table["coast"][coasting, None]
    _on_map(world, ends, "a unit's motion")


def _orders(world: World) -> None:
    table, pilot = world.units.table, world.units.driver.pilot
    start, waypoint, end = (table[name] for name in ("route_start", "waypoint", "route_end"))
    routed = np.flatnonzero((table["order"] == FOLLOWING) | (table["order"] == ROUTED))
    _on_map(world, pilot.routes.points, "a waypoint")
    _on_map(world, table["target"].take(routed, 0), "a waypoint")
    _require(
        (start >= 0) & (start <= waypoint) & (waypoint <= end) & (end <= len(pilot.routes.points)),
        "a route",
    )
    _require(waypoint[routed] < end[routed], "a route")
    _require(~table["loops"][table["plan"] > 0], "a route")
    _require(table["quarry"][table["task"] == CHASE] & ROW_MASK < table.used, "a chase")

    steps = pilot.queue.steps
    _table(steps, {"next": (NONE, steps.used - 1)}, None)
    _on_map(world, steps["goal"], "a queued goal")
    links = np.concatenate([table["next_step"], steps["next"][steps.living_rows()]])
    _require(
        np.array_equal(np.sort(links[links != NONE]), steps.living_rows()), "a queue of orders"
    )
    numbers = [table["group"][table["group"] != 0], steps["group"][steps.living_rows()]]
    _require(np.isin(np.concatenate(numbers), [0, *pilot.groups]), "a group")
    for group in pilot.groups.values():
        _require(group.gait in [kind.gait for kind in world.units.kinds], "a group")
        _on_map(world, like("a group", group.slots, np.zeros((0, 2))), "a group")
        checks.integer("a group's places taken", group.claimed, 0, len(group.slots) - 1)
        for name in "gait", "period", "appetite":
            checks.integer(f"a group's {name}", getattr(group, name), 0, 1 << 30)
        if group.flow is not None:
            like(
                "a flow field",
                checks.instance("a flow field", group.flow, Flow).times,
                world.map.light,
            )
            like("a flow field", group.flow.jams, world.map.nav)
            nodes = like("a flow field", group.flow.front, np.zeros((0, 2)))[:, 1]
            checks.within("it is damaged: a flow field", nodes, 0, 1 << 24)
            x, y = nodes.astype(int) & COLUMN_MASK, nodes.astype(int) >> ROW_SHIFT
            _require((x < world.map.size[0]) & (y < world.map.size[1]), "a flow field")
