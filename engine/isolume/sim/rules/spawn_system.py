"""Refilling spawners, and giving NPCs the orders of their behaviour."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from isolume.core.arrays import Ids, Mask, Positions, Rows
from isolume.maps.feature import Feature
from isolume.sim.clock import Clock
from isolume.sim.entities.columns import NO_TASK, WAITING
from isolume.sim.entities.kind import UnitKind
from isolume.sim.entities.store import UnitStore
from isolume.sim.events import EventQueue
from isolume.sim.navigation.grid import inset
from isolume.sim.navigation.grid_cache import GridCache
from isolume.sim.rules.scripts import Scripts
from isolume.sim.rules.spawners import Npc, Spawner
from isolume.sim.units import Units
from isolume.sim.visibility.system import VisibilitySystem

COUNT_EVERY = 0.25
"""The seconds between two counts of the spawners' units."""
TALK_SECONDS = 4.0
"""The seconds for which an NPC stands still after it is spoken to."""
IMMOVABLE = 1e6
"""The weight of a standing NPC, so that no crowd pushes it."""


def spawn_points(grids: GridCache, spawner: Spawner, kind: UnitKind) -> Positions:
    """Return (n, 2): the middle of each place in a spawner's area where its kind can stand."""
    shift = 0.5 + inset(kind._movement_class)
    left, top, right, bottom = (max(math.ceil(side - shift), 0) for side in spawner.box)
    open = grids.grid(grids.for_team(kind._locomotor, spawner.team)).nodes.open[
        spawner.floor, top:bottom, left:right
    ]
    room: Positions = np.argwhere(open)[:, ::-1] + (left, top) + shift
    return room


class SpawnSystem:
    """Makes the units of spawners and NPCs, and gives them their orders."""

    _STATE = "owed", "listening"

    def __init__(
        self,
        units: Units,
        store: UnitStore,
        grids: GridCache,
        visibility: VisibilitySystem,
        clock: Clock,
        events: EventQueue,
        scripts: Scripts,
        seed: int,
    ) -> None:
        self._units, self._store, self._table = units, store, store.table
        self._features, self._flags = store.map._features, store.map._flags
        self._grids, self._visibility, self._clock = grids, visibility, clock
        self._events, self._scripts, self.seed = events, scripts, seed
        self.owed: dict[int, Ids] = {}
        """For each spawner that has started: the tick at which each missing unit is due."""
        self.listening: dict[int, int] = {}
        """For each NPC that was spoken to: the tick at which it goes back to its behaviour."""

    def follow(self, id: int, old: Feature | None, new: Feature | None) -> None:
        """Spawn or remove an NPC's unit after a feature was added, replaced or removed."""
        if not isinstance(new, Spawner):
            self.owed.pop(id, None)
        keeps_unit = isinstance(new, Npc) and _differs_only_in_dialogue(old, new)
        if isinstance(new, Npc) and keeps_unit and len(rows := self._store.spawned_by(id)):
            if id not in self.listening and self._is_idle(rows).all():
                self._start_behaviour(new, rows)
            return
        if isinstance(old, Npc):
            self.listening.pop(id, None)
            self._store.remove(self._store.spawned_by(id))
        if isinstance(new, Npc):
            self._table["source"][self._table["source"] == id] = 0  # a spawner may have had the id
            unit = self._units.spawn(
                self._scripts.rules._find_kind(new.kind), [new.at], new.team, floor=new.floor
            )
            self._bind_unit(id, new, self._table.rows(unit))

    def pause_for_talk(self, id: int) -> None:
        """Stop an NPC for a talk, unless it is carrying out an order of the game's."""
        table, rows = self._table, self._store.spawned_by(id)
        if (table["routine"][rows] | self._is_idle(rows)).all():
            self._units.stop(table["id"][rows])
            table["routine"][rows] = True  # until the game gives it an order
            self.listening[id] = self._clock.ticks + round(TALK_SECONDS * self._clock.tick_rate)

    def release(self, id: int) -> None:
        """Forget an NPC whose unit is going to another level."""
        self._features._put(id, None)
        self.listening.pop(id, None)

    def adopt(self, npc: Npc, row: int) -> None:
        """Make a unit that has come from another level an NPC of this one."""
        behaviour: Any = "wander" if npc.behaviour == "wander" else "stand"
        npc = replace(
            npc,
            at=self._table["position"][row],
            floor=int(self._table["floor"][row]),
            behaviour=behaviour,
            route=(),
        )
        self._features._put(id := self._features._next_id, npc)
        self._bind_unit(id, npc, np.array([row]))

    def tick(self) -> None:
        """Four times a second, end the talks that are over and replace the units that were lost."""
        ticks = self._clock.ticks
        if (ticks - 1) % math.ceil(COUNT_EVERY * self._clock.tick_rate):
            return
        for id in [id for id, until in self.listening.items() if until <= ticks]:
            del self.listening[id]
            npc, rows = self._features[id], self._store.spawned_by(id)
            if isinstance(npc, Npc) and self._table["routine"][rows].all():
                self._start_behaviour(npc, rows)
        if spawners := self._features.of(Spawner):
            counts = self._count([*spawners])
            for (id, spawner), count in zip(spawners.items(), counts, strict=True):
                wants_more = count < spawner.cap and spawner.density
                if wants_more and self._flags._is_enabled(spawner, spawner.flag):
                    with self._scripts.deferring():  # the game's code may have lost its kind
                        self._refill(id, spawner, count)
                elif id in self.owed:
                    self.owed[id] = self.owed[id][:0]

    def _refill(self, id: int, spawner: Spawner, count: int) -> None:
        """Schedule a spawner's missing units, and spawn those that are due out of others' sight."""
        ticks, kind = self._clock.ticks, self._scripts.rules._find_kind(spawner.kind)
        room = spawn_points(self._grids, spawner, kind)
        missing = max(min(round(spawner.density * len(room)), spawner.cap) - count, 0)
        due = ticks + round(spawner.delay * self._clock.tick_rate) * (id in self.owed)
        owed = self.owed.get(id, np.zeros(0, np.int64))[:missing]
        self.owed[id] = owed = np.concatenate([owed, np.full(missing - len(owed), due)])
        if not (ready := int((owed <= ticks).sum())):
            return
        if not len(
            room := room[~self._visibility.seen_by_others(spawner.team, room, spawner.floor)]
        ):
            return
        random = np.random.default_rng([self.seed, id, ticks])
        leeway = max(0.5 + inset(kind._movement_class) - kind.radius - 0.01, 0)
        places = np.resize(random.permutation(room), (ready, 2))
        places += random.uniform(-leeway, leeway, (ready, 2))
        ids = self._units.spawn(kind, places, spawner.team, floor=spawner.floor)
        rows, self.owed[id] = self._table.rows(ids), owed[ready:]
        self._table["source"][rows] = id
        if spawner.roam:
            self._units.wander(ids, spawner.roam)
        self._events.about("spawned", self._table, rows, feature=id, name=spawner.name)

    def _count(self, ids: list[int]) -> list[int]:
        """Return how many living units each of these features has. The ids are in order."""
        table = self._table
        sources = np.sort(table["source"][(table["id"] >= 0) & (table["source"] > 0)])
        firsts, ends = np.searchsorted(sources, ids), np.searchsorted(sources, ids, "right")
        counts: list[int] = (ends - firsts).tolist()
        return counts

    def _is_idle(self, rows: Rows) -> Mask:
        idle: Mask = (self._table["order"][rows] < WAITING) & (self._table["task"][rows] == NO_TASK)
        return idle

    def _bind_unit(self, id: int, npc: Npc, rows: Rows) -> None:
        self._table["source"][rows] = id
        if npc.behaviour == "stand":
            self._table["weight"][rows] = IMMOVABLE
        self._start_behaviour(npc, rows)

    def _start_behaviour(self, npc: Npc, rows: Rows) -> None:
        """Give an NPC's unit the orders of its behaviour."""
        table = self._table
        if npc.behaviour == "wander":
            self._units.wander(table["id"][rows], npc.roam)
            table["home"][rows], table["home_floor"][rows] = npc.at, npc.floor
        elif npc.behaviour == "patrol":
            self._units.patrol(table["id"][rows], [*npc.route, npc.at], floor=npc.floor)
        table["routine"][rows] = npc.behaviour != "stand"


def _differs_only_in_dialogue(old: Feature | None, new: Npc) -> bool:
    words = {name: getattr(new, name) for name in ("name", "says", "script", "data")}
    return isinstance(old, Npc) and replace(old, **words) == new
