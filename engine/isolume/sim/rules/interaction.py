"""A unit uses the nearest trigger that waits for that, or speaks to the nearest NPC."""

import math

import numpy as np

from isolume.sim.entities.columns import WAITING
from isolume.sim.entities.queries import UnitQueries
from isolume.sim.entities.store import UnitStore
from isolume.sim.events import EventQueue
from isolume.sim.rules.scripts import Scripts, plain_data
from isolume.sim.rules.spawn_system import SpawnSystem
from isolume.sim.rules.spawners import Npc
from isolume.sim.rules.trigger_system import TriggerSystem
from isolume.sim.rules.triggers import Trigger
from isolume.sim.teams import ALL_TEAMS
from isolume.sim.visibility.system import VisibilitySystem


class Interaction:
    """Finds what a unit can use, and uses it."""

    def __init__(
        self,
        store: UnitStore,
        queries: UnitQueries,
        visibility: VisibilitySystem,
        triggers: TriggerSystem,
        spawners: SpawnSystem,
        events: EventQueue,
        scripts: Scripts,
    ) -> None:
        self._store, self._queries, self._visibility = store, queries, visibility
        self._triggers, self._spawners = triggers, spawners
        self._features, self._events, self._scripts = store.map._features, events, scripts

    def usable(self, row: int, reach: float) -> int | None:
        """Return the id of the nearest feature that a unit can use, and not through a wall."""
        table, features, places = self._store.table, self._features, {}
        (x, y), team = table["position"][row], table["team"][row]
        floor, visibility = int(table["floor"][row]), self._visibility
        for id in self._triggers.index().near_box((x - reach, y - reach, x + reach, y + reach)):
            trigger = features[id]
            if (
                isinstance(trigger, Trigger)
                and trigger.on == "use"
                and trigger.floor == floor
                and trigger.team in (None, team)
            ):
                left, top, right, bottom = trigger.box
                places[id] = min(max(x, left), right - 1e-6), min(max(y, top), bottom - 1e-6)
        if features._has(Npc):
            near = self._queries.living(
                self._queries.in_radius(np.array([x, y]), reach), ALL_TEAMS, floor
            )
            near = near[near != row]
            points = self._queries.nearest_points(near, (x, y))
            sources = zip(table["source"][near].tolist(), points, strict=True)
            places |= {id: tuple(at) for id, at in sources if isinstance(features.get(id), Npc)}
        for distance, id in sorted((math.dist(place, (x, y)), id) for id, place in places.items()):
            if distance > reach:
                break
            ready = isinstance(features[id], Npc) or self._triggers.ready(id)
            place = np.minimum(places[id], self._store.map.size)
            if ready and visibility.line_of_sight(*visibility.eye_points([(x, y), place], floor)):
                return id
        return None

    def use(self, row: int, id: int) -> None:
        """Make a unit set off the trigger, or speak to the NPC, that has this id."""
        table, npc, rows = self._store.table, self._features[id], np.array([row])
        if not isinstance(npc, Npc):
            return self._triggers.fire(id, rows)
        script = npc.script and self._scripts.rules._find_script(npc.script)
        speaker = self._store.spawned_by(id)
        if npc.behaviour != "stand":
            self._spawners.pause_for_talk(id)
        turning = speaker[
            (table["footprint"][speaker, 0] == 0) & (table["order"][speaker] < WAITING)
        ]
        x, y = (table["position"][row] - table["position"][turning]).T
        table.write("heading", turning, np.arctan2(y, x))
        data = plain_data(npc.data) | {"feature": id, "name": npc.name, "says": npc.says}
        event = self._events.describe("spoke", table, rows, table["id"][speaker], **data)
        self._events.pending.append(event)
        if script:
            script(self._scripts.world, event)
