"""Features that put units on the map: swarm spawners, and NPCs."""

import math
from dataclasses import field, replace
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from msgspec import Meta

from isolume.errors import Error
from isolume.jit import Array
from isolume.maps.feature import Feature, Flag, Length, Point, Seconds, Spot, Team, Zone
from isolume.maps.table import distinct
from isolume.sim.paths.grid import inset
from isolume.sim.units.columns import NO_TASK, WAITING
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
    """Stocks the spawners of a world, and keeps its NPCs at their behaviour."""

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
        keeps_unit = isinstance(new, Npc) and _differs_only_in_words(old, new)
        if isinstance(new, Npc) and keeps_unit and len(unit := world.spawned_by(id)):
            if id not in self.listening and _is_idle(world, unit).all():
                _behave(world, new, unit)
            return
        if isinstance(old, Npc):
            self.listening.pop(id, None)
            units.remove(world.spawned_by(id))
        if isinstance(new, Npc):
            units.table["source"][units.table["source"] == id] = 0  # a spawner may have had the id
            _embody(world, id, new, units.spawn(world.rules.find_kind(new.kind), new.at, new.team))

    def listen(self, world: "World", id: int) -> None:
        """Stop an NPC for a talk, unless it is carrying out an order of the game's."""
        table, unit = world.units.table, world.spawned_by(id)
        if (table["routine"][table.rows(unit)] | _is_idle(world, unit)).all():
            world.units.stop(unit)
            table["routine"][table.rows(unit)] = True  # until the game gives it an order
            self.listening[id] = world.clock.ticks + round(LISTENS_FOR * world.clock.tick_rate)

    def tick(self, world: "World") -> None:
        """Four times a second, end the talks that are over and replace the units that were lost."""
        ticks, table = world.clock.ticks, world.units.table
        if (ticks - 1) % math.ceil(COUNT_EVERY * world.clock.tick_rate):
            return
        for id in [id for id, until in self.listening.items() if until <= ticks]:
            del self.listening[id]
            npc, unit = world.features[id], world.spawned_by(id)
            if isinstance(npc, Npc) and table["routine"][table.rows(unit)].all():
                _behave(world, npc, unit)
        if spawners := world.features.of(Spawner):
            counts = _count_units(world, list(spawners))
            for (id, spawner), count in zip(spawners.items(), counts, strict=True):
                if (
                    count < spawner.cap
                    and spawner.density
                    and world.flags.allow(spawner, spawner.flag)
                ):
                    with world.scripts.deferring():  # the game's code may have lost its kind
                        self._stock(world, id, spawner, count)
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
    features, sources = source.features.by_id, source.units.table["source"][rows]
    npcs = {id: f for id in distinct(sources).tolist() if isinstance(f := features.get(id), Npc)}
    theirs = np.isin(sources, list(npcs))
    for id, unit in zip(sources[theirs].tolist(), arrived[theirs], strict=True):
        source.features.put(id, None)
        source.spawners.listening.pop(id, None)
        behaviour: Any = "wander" if npcs[id].behaviour == "wander" else "stand"
        npc = replace(npcs[id], at=level.units.position[unit], behaviour=behaviour, route=())
        level.features.put(new_id := level.features.next_id, npc)
        _embody(level, new_id, npc, unit)


def _count_units(world: "World", ids: list[int]) -> list[int]:
    """How many living units each of these features has. The ids are in order."""
    table = world.units.table
    sources = np.sort(table["source"][(table["id"] >= 0) & (table["source"] > 0)])
    firsts, ends = np.searchsorted(sources, ids), np.searchsorted(sources, ids, "right")
    counts: list[int] = (ends - firsts).tolist()
    return counts


def _is_idle(world: "World", ids: Array) -> Array:
    """Whether each unit has no order to carry out."""
    table, rows = world.units.table, world.units.table.rows(ids)
    idle: Array = (table["order"][rows] < WAITING) & (table["task"][rows] == NO_TASK)
    return idle


def _embody(world: "World", id: int, npc: Npc, unit: Array) -> None:
    table = world.units.table
    table["source"][table.rows(unit)] = id
    if npc.behaviour == "stand":
        table["weight"][table.rows(unit)] = IMMOVABLE
    _behave(world, npc, unit)


def _differs_only_in_words(old: Feature | None, new: Npc) -> bool:
    words = {name: getattr(new, name) for name in ("name", "says", "script", "data")}
    return isinstance(old, Npc) and replace(old, **words) == new


def _behave(world: "World", npc: Npc, unit: Array) -> None:
    """Give an NPC's unit the orders of its behaviour."""
    units = world.units
    if npc.behaviour == "wander":
        units.wander(unit, npc.roam)
        units.table["home"][units.table.rows(unit)] = npc.at
    elif npc.behaviour == "patrol":
        units.patrol(unit, [*npc.route, npc.at])
    units.table["routine"][units.table.rows(unit)] = npc.behaviour != "stand"
