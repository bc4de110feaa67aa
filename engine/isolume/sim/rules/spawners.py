"""Features that put units on the map: swarm spawners, and NPCs."""

import math
from dataclasses import field, replace
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from msgspec import Meta

from isolume.errors import Error
from isolume.jit import Array
from isolume.maps.feature import Feature, Flag, Length, Point, Seconds, Spot, Team, Zone
from isolume.sim.paths.grid import inset
from isolume.sim.units.kind import UnitKind

if TYPE_CHECKING:
    from isolume.sim.world import World

COUNT_EVERY = 0.25
"""Seconds."""
LISTENS_FOR = 4.0
IMMOVABLE = 1e6


class Spawner(Zone):
    """Keeps its area stocked, on ground that bears the kind and that no player sees."""

    kind: str | UnitKind = "goblin"
    """A kind of unit, or its name in the rules."""
    density: Annotated[float, Meta(ge=0, le=16)] = 0.05
    """Units for each tile that can bear one."""
    cap: Annotated[int, Meta(ge=0, le=1_000_000)] = 100
    """The most units that it keeps alive."""
    delay: Seconds = 10
    """From a unit's loss to its replacement."""
    team: Team = 1
    """The team of its units."""
    roam: Length = 3
    """How far its units wander."""
    flag: Flag | None = None
    """It sleeps unless its region has this flag set."""


class Npc(Spot):
    """One unit that can be spoken to, which is a "spoke" event and runs its `script`."""

    kind: str | UnitKind = "villager"
    """A kind of unit, or its name in the rules."""
    team: Team = 0
    """The team of its unit."""
    behaviour: Literal["stand", "wander", "patrol"] = "stand"
    """One of "stand", "wander" or "patrol"."""
    roam: Length = 3
    """How far it wanders, in tiles."""
    route: tuple[Point, ...] = ()
    """Where a patrol goes after `at`."""
    says: str = ""
    """Text for the "spoke" event."""
    script: str = ""
    """The name of a script to run when it is spoken to."""
    data: dict[str, Any] = field(default_factory=dict)
    """Plain data for the "spoke" event."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.behaviour == "patrol" and not self.route:
            raise Error("an Npc that patrols needs a route")


def standing_room(world: "World", spawner: Spawner) -> Array:
    """(n, 2): the middle of each place in the area that can bear the spawner's kind."""
    gait, (left, top, right, bottom) = world.rules.find_kind(spawner.kind).gait, spawner.box
    first_x, first_y, end_x, end_y = (
        max(math.ceil(side - 0.5 - inset(gait)), 0) for side in (left, top, right, bottom)
    )
    cost = world.finder.grids.grid(gait).cost[first_y:end_y, first_x:end_x]
    room: Array = np.argwhere(cost)[:, ::-1] + (first_x, first_y) + (0.5 + inset(gait))
    return room


class Spawners:
    STATE = "owed", "listening"

    def __init__(self) -> None:
        self.owed: dict[int, Array] = {}
        """For each spawner that has started: the tick at which each missing unit is due."""
        self.listening: dict[int, int] = {}
        """For each NPC that was spoken to: the tick at which it goes about its business again."""

    def follow(self, world: "World", id: int, old: Feature | None, new: Feature | None) -> None:
        """Take note of a feature that was added, replaced or removed."""
        units = world.units
        if not isinstance(new, Spawner):
            self.owed.pop(id, None)
        if isinstance(new, Npc) and _differs_only_in_words(old, new) and len(world.spawned_by(id)):
            return None if id in self.listening else _behave(world, id, new)
        if isinstance(old, Npc):
            self.listening.pop(id, None)
            units.remove(world.spawned_by(id))
        if isinstance(new, Npc):
            units.table["source"][units.table["source"] == id] = 0  # a spawner may have had the id
            _embody(world, id, new, units.spawn(world.rules.find_kind(new.kind), new.at, new.team))

    def listen(self, world: "World", id: int) -> None:
        world.units.stop(world.spawned_by(id))
        self.listening[id] = world.clock.ticks + round(LISTENS_FOR * world.clock.tick_rate)

    def tick(self, world: "World") -> None:
        ticks, table = world.clock.ticks, world.units.table
        if (ticks - 1) % math.ceil(COUNT_EVERY * world.clock.tick_rate):
            return
        for id in [id for id, until in self.listening.items() if until <= ticks]:
            del self.listening[id]
            _behave(world, id, world.features.of(Npc)[id])
        if spawners := world.features.of(Spawner):
            counts = np.bincount(
                table["source"][table["id"] >= 0], minlength=world.features.next_id
            )
            for id, spawner in spawners.items():
                if (
                    counts[id] < spawner.cap
                    and spawner.density
                    and world.flags.allow(spawner, spawner.flag)
                ):
                    with world.scripts.deferring():  # the game's code may have lost its kind
                        self._stock(world, id, spawner, int(counts[id]))
                elif id in self.owed:
                    self.owed[id] = self.owed[id][:0]

    def _stock(self, world: "World", id: int, spawner: Spawner, count: int) -> None:
        ticks, room = world.clock.ticks, standing_room(world, spawner)
        missing = max(min(round(spawner.density * len(room)), spawner.cap) - count, 0)
        due = ticks + round(spawner.delay * world.clock.tick_rate) * (id in self.owed)
        owed = self.owed.get(id, np.zeros(0, np.int64))[:missing]
        self.owed[id] = owed = np.concatenate([owed, np.full(missing - len(owed), due)])
        if not (ready := int((owed <= ticks).sum())):
            return
        for team in world.sight.watchers():
            if not world.teams.sharing[team, spawner.team]:
                room = room[~world.sight.sees(team, room)]
        if not len(room):
            return
        kind, random = (
            world.rules.find_kind(spawner.kind),
            np.random.default_rng([world.seed, id, ticks]),
        )
        leeway = max(0.5 + inset(kind.gait) - kind.radius - 0.01, 0)
        places = np.resize(random.permutation(room), (ready, 2)) + random.uniform(
            -leeway, leeway, (ready, 2)
        )
        ids = world.units.spawn(kind, places, spawner.team)
        rows, self.owed[id] = world.units.table.rows(ids), owed[ready:]
        world.units.table["source"][rows] = id
        if spawner.roam:
            world.units.wander(ids, spawner.roam)
        world.events.about("spawned", world.units.table, rows, feature=id, name=spawner.name)


def carry_npcs(source: "World", rows: Array, level: "World", arrived: Array) -> None:
    """The NPCs among units that have gone to another level become that level's."""
    npcs, sources = source.features.of(Npc), source.units.table["source"][rows]
    theirs = np.isin(sources, list(npcs))
    for id, unit in zip(sources[theirs].tolist(), arrived[theirs], strict=True):
        source.features.put(id, None)
        source.spawners.listening.pop(id, None)
        behaviour: Any = "wander" if npcs[id].behaviour == "wander" else "stand"
        npc = replace(npcs[id], at=level.units.position[unit], behaviour=behaviour, route=())
        level.features.put(new_id := level.features.next_id, npc)
        _embody(level, new_id, npc, unit)


def _embody(world: "World", id: int, npc: Npc, unit: Array) -> None:
    table = world.units.table
    table["source"][table.rows(unit)] = id
    if npc.behaviour == "stand":
        table["weight"][table.rows(unit)] = IMMOVABLE
    _behave(world, id, npc)


def _differs_only_in_words(old: Feature | None, new: Npc) -> bool:
    words = {name: getattr(new, name) for name in ("name", "says", "script", "data")}
    return isinstance(old, Npc) and replace(old, **words) == new


def _behave(world: "World", id: int, npc: Npc) -> None:
    units, unit = world.units, world.spawned_by(id)
    if npc.behaviour == "wander":
        units.wander(unit, npc.roam)
        units.table["home"][units.table.rows(unit)] = npc.at
    elif npc.behaviour == "patrol":
        units.patrol(unit, [*npc.route, npc.at])
