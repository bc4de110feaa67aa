"""Finding the units that set triggers off, and firing those triggers."""

from functools import partial

import numpy as np

from isolume.core.arrays import Ids, Rows
from isolume.core.table import Table
from isolume.maps.feature import Feature
from isolume.maps.map import Map
from isolume.sim.clock import Clock
from isolume.sim.entities.columns import TELEPORTED
from isolume.sim.events import EventQueue
from isolume.sim.movement.routes import Routes
from isolume.sim.rules import sweep
from isolume.sim.rules.scripts import Scripts, plain_data
from isolume.sim.rules.trigger_index import TriggerIndex
from isolume.sim.rules.triggers import Heal, Switch, Teleport, Trigger, awaited_flag

ID_LIMIT = 1 << 32
"""Above the id of any feature, so that a stage and an id fit in one key for sorting."""


class TriggerSystem:
    """Finds the units that set off a world's triggers, and fires those."""

    _STATE = "spent", "armed"

    def __init__(
        self,
        map: Map,
        table: Table,
        routes: Routes,
        clock: Clock,
        events: EventQueue,
        scripts: Scripts,
    ) -> None:
        self._shape, self._features, self._flags = map.shape, map._features, map._flags
        self._table, self._routes = table, routes
        self._clock, self._events, self._scripts = clock, events, scripts
        self.spent: dict[int, None] = {}
        """Its keys are the ids of the `once` triggers that have gone off."""
        self.armed = False
        """Whether there are swept triggers, so that the units' `checked_at` is kept up to date."""
        self._index: TriggerIndex | None = None

    def index(self) -> TriggerIndex:
        """Return the index of the world's triggers. It is built on first use."""
        if self._index is None:
            self._index = TriggerIndex(self._shape)
            for id, trigger in self._features.of(Trigger).items():
                _update_index(self._index, id, trigger)
            self._features._observe(partial(_update_index, self._index))
        return self._index

    def follow(self, old: Feature | None, new: Feature | None) -> None:
        """Start or stop tracking units after a change of features, so that no move is missed."""
        if self._clock.ticks and (isinstance(old, Trigger) or isinstance(new, Trigger)):
            self._track_units(first_tick=False)

    def arm(self) -> None:
        """Fire the triggers for units that jumped, before movement. With no triggers it is free."""
        if self.armed or self.index().swept:
            self._track_units(first_tick=self._clock.ticks == 1)
            self.tick(jumps_only=True)

    def _track_units(self, first_tick: bool) -> None:
        """Update `armed`. Units placed before the first tick enter the areas that they stand in."""
        armed, table = bool(self.index().swept), self._table
        if armed and not self.armed:
            fresh = np.isnan(table["checked_at"][:, 0]) & first_tick
            table["checked_at"][~fresh], table["passed"][:] = table["position"][~fresh], 0
            table["checked_floor"][~fresh] = table["floor"][~fresh]
        self.armed = armed

    def tick(self, jumps_only: bool = False) -> None:
        """Fire the triggers that units have set off since the last call."""
        table = self._table
        if not (self.armed and table.used):
            return
        points, areas = self._routes.points, self.index().areas()
        hits = sweep.sweep(table.view(sweep.SweepColumns), points, areas, jumps_only)
        if not len(hits):
            return
        keys = sweep.stages(hits, areas) * ID_LIMIT + areas.ids[hits[:, 0]]
        order = np.argsort(keys, kind="stable")
        keys, starts = np.unique(keys[order], return_index=True)
        for key, ids in zip(keys, np.split(table["id"][hits[order, 1]], starts[1:]), strict=True):
            stage, id = divmod(int(key), ID_LIMIT)
            rows = table.lookup(ids)  # an earlier trigger may have taken some away
            rows = rows[rows >= 0]
            if stage:  # units that were teleported earlier never reached this trigger
                rows = rows[table["jumped"][rows] != TELEPORTED]
            with self._scripts.deferring():
                self.fire(id, rows)

    def leave_level(self, rows: Rows) -> None:
        """Fire the "leave" triggers around units that have died or are going to another level.

        The units are still in the world, so that scripts can read their columns.
        """
        for id, ids in self._exits(rows):
            left = self._table.lookup(ids)  # an earlier trigger may have taken some away
            with self._scripts.deferring():
                self.fire(id, left[left >= 0])

    def release_switches(self, rows: Rows) -> None:
        """Work the "leave" switches under units that are being removed, with no script or event."""
        for id, ids in self._exits(rows):
            if isinstance(switch := self.ready(id), Switch):
                if switch.once:
                    self.spent[id] = None
                with self._scripts.deferring():  # a flag's action may raise
                    Switch.fire(switch, self._scripts.world, ids)

    def _exits(self, rows: Rows) -> list[tuple[int, Ids]]:
        """Return the id of each "leave" trigger that holds some of these units, with their ids.

        From now on the units count as outside every area, so that none leaves twice.
        """
        if not self.armed:
            return []
        table, exits = self._table, []
        rows = rows[~np.isnan(table["checked_at"][rows, 0])]
        places, teams = table["checked_at"][rows], table["team"][rows]
        table["checked_at"][rows] = np.nan
        for id in self.index().near_points(places):
            trigger = self._features._by_id[id]
            if isinstance(trigger, Trigger) and _fires_on_exit(trigger):
                inside = ((places >= trigger.box[:2]) & (places < trigger.box[2:])).all(axis=1)
                inside &= table["checked_floor"][rows] == trigger.floor
                if trigger.team is not None:
                    inside &= teams == trigger.team
                if inside.any():
                    exits.append((id, table["id"][rows[inside]]))
        return exits

    def rearm(self, id: int) -> None:
        """Forget that a `once` trigger has gone off."""
        self.spent.pop(id, None)

    def ready(self, id: int) -> Trigger | None:
        """Return the trigger with this id, unless it is gone, spent or waiting for its flag."""
        trigger = self._features._by_id.get(id)
        if isinstance(trigger, Trigger) and id not in self.spent:
            return trigger if self._flags._is_enabled(trigger, awaited_flag(trigger)) else None
        return None

    def fire(self, id: int, rows: Rows) -> None:
        """Set a trigger off for these rows, if it is ready."""
        if not (len(rows) and (trigger := self.ready(id))):
            return
        script = trigger.script and self._scripts.rules._find_script(trigger.script)
        if trigger.once:
            self.spent[id] = None
        data = plain_data(trigger.data) | {"feature": id, "name": trigger.name}
        event = self._events.describe("trigger", self._table, rows, **data)
        self._events.pending.append(event)
        if script:
            script(self._scripts.world, event)
        trigger.fire(self._scripts.world, event.units[self._table.lookup(event.units) >= 0])


def _fires_on_exit(trigger: Trigger) -> bool:
    """Return whether it fires for a unit that leaves the level. A teleport would fetch it back."""
    return trigger.on == "leave" and not isinstance(trigger, Teleport)


def _update_index(index: TriggerIndex, id: int, feature: Feature | None) -> None:
    index.discard(id)
    if not isinstance(feature, Trigger):
        return
    fields = None
    if feature.on != "use":
        runs_game_code = bool(feature.script) or type(feature) not in (Trigger, Heal, Switch)
        fields = (
            sweep.MOMENTS.index(feature.on),
            -1 if feature.team is None else feature.team,
            feature.floor,
            isinstance(feature, Teleport),
            feature.on == "enter" and runs_game_code,
        )
    index.add(id, feature.box, fields)
