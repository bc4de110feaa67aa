"""Areas that do something to the units that enter, leave, stay in or use them."""

from dataclasses import field
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from msgspec import Meta

from isolume.jit import Array
from isolume.maps.feature import Area, Feature, Flag, Point, Team, Zone
from isolume.sim.rules import sweep
from isolume.sim.rules.scripts import plain_data
from isolume.sim.rules.trigger_index import TriggerIndex
from isolume.sim.units.columns import TELEPORTED

if TYPE_CHECKING:
    from isolume.sim.world import World

Moment = Literal["enter", "leave", "stay", "use"]
ID_LIMIT = 1 << 32
"""Above the id of any feature, so that a stage and an id fit in one key for sorting."""


class Trigger(Zone):
    """Runs its `script`, if it names one, and is a "trigger" event. A subclass overrides `fire`."""

    on: Moment = "enter"
    """When it acts: "enter", "leave", "stay" or "use"."""
    team: Team | None = None
    """Only units of this team set it off."""
    once: bool = False
    """Whether it goes off only the first time."""
    flag: Flag | None = None
    """It sleeps unless its region has this flag set."""
    script: str = ""
    """The name of a script to run."""
    data: dict[str, Any] = field(default_factory=dict)
    """Plain data for its script and its event."""

    def fire(self, world: "World", units: Array) -> None:
        """Act on the units that set it off in this tick."""


class Teleport(Trigger):
    """Arriving by one teleport does not set off another."""

    on: Literal["enter", "leave", "use"] = "enter"
    """When it acts: "enter", "leave" or "use"."""
    to: Point = (0, 0)
    """The (x, y) at which units arrive."""
    level: str = ""
    """The name of another of `world.levels`."""

    def fire(self, world: "World", units: Array) -> None:
        world.teleport(units, self.to, self.level or None)


class Heal(Trigger):
    """A negative amount hurts."""

    on: Moment = "stay"
    """When it acts: "enter", "leave", "stay" or "use"."""
    amount: Annotated[float, Meta(ge=-1e9, le=1e9)] = 10
    """Each second that a unit stays, or each time otherwise."""

    def fire(self, world: "World", units: Array) -> None:
        amount = self.amount / world.clock.tick_rate if self.on == "stay" else self.amount
        (world.units.heal if amount > 0 else world.units.damage)(units, abs(amount))


class Switch(Trigger):
    """Changes a flag of its own region, and of those under `target`."""

    on: Moment = "use"
    """When it acts: "enter", "leave", "stay" or "use"."""
    flag: Flag = 0
    """The flag that it changes."""
    needs: Flag | None = None
    """It sleeps unless its region has this other flag set."""
    does: Literal["toggle", "set", "clear"] = "toggle"
    """One of "toggle", "set" or "clear"."""
    target: Area | None = None
    """A second area, (x, y, width, height), whose flag changes too."""

    def fire(self, world: "World", units: Array) -> None:
        on = (
            not world.flags.get(self.area, self.flag)
            if self.does == "toggle"
            else self.does == "set"
        )
        for area in filter(None, (self.area, self.target)):
            world.flags.set(area, self.flag, on)


def awaited_flag(feature: Feature) -> int | None:
    """The flag that turns a feature on, if one does."""
    return feature.needs if isinstance(feature, Switch) else getattr(feature, "flag", None)


class Triggers:
    """Finds the units that set off a world's triggers, and fires those."""

    STATE = "spent", "armed"

    def __init__(self) -> None:
        self.spent: dict[int, None] = {}
        """Its keys are the ids of the `once` triggers that have gone off."""
        self.armed = False
        """Whether the units' `checked_at` is being kept up."""
        self._index: TriggerIndex | None = None

    def index(self, world: "World") -> TriggerIndex:
        """Return the index of the world's triggers. It is built on first use."""
        if self._index is None:
            self._index = TriggerIndex(world.map.shape)
            for id, trigger in world.features.of(Trigger).items():
                _update_index(self._index, id, trigger)
            world.features.observe(partial(_update_index, self._index))
        return self._index

    def follow(self, world: "World", old: Feature | None, new: Feature | None) -> None:
        """Take note of a change of features, so that a first trigger sees the very next move."""
        if world.clock.ticks and (isinstance(old, Trigger) or isinstance(new, Trigger)):
            self._track_units(world, first_tick=False)

    def arm(self, world: "World") -> None:
        """Before units move. A world with no triggers pays nothing for them."""
        self._track_units(world, first_tick=world.clock.ticks == 1)
        self.tick(world, jumps_only=True)

    def _track_units(self, world: "World", first_tick: bool) -> None:
        """Units that were placed before the first tick enter the areas that they stand in."""
        armed, table = bool(self.index(world).swept), world.units.table
        if armed and not self.armed:
            fresh = np.isnan(table["checked_at"][:, 0]) & first_tick
            table["checked_at"][~fresh], table["passed"][:] = table["position"][~fresh], 0
        self.armed = armed

    def tick(self, world: "World", jumps_only: bool = False) -> None:
        """Fire the triggers that units have set off since the last call."""
        table = world.units.table
        if not (self.armed and table.used):
            return
        points, areas = world.units.driver.pilot.routes.points, self.index(world).areas()
        hits = sweep.sweep(table.view(sweep.Walkers), points, areas, jumps_only)
        if not len(hits):
            return
        keys = sweep.stages(hits, areas) * ID_LIMIT + areas.ids[hits[:, 0]]
        order = np.argsort(keys, kind="stable")
        keys, starts = np.unique(keys[order], return_index=True)
        for key, ids in zip(keys, np.split(table["id"][hits[order, 1]], starts[1:]), strict=True):
            stage, id = divmod(int(key), ID_LIMIT)
            rows = table.lookup(ids)  # an earlier trigger may have taken some away
            rows = rows[rows >= 0]
            if stage:  # those who were taken elsewhere never came this far
                rows = rows[table["jumped"][rows] != TELEPORTED]
            with world.scripts.deferring():
                self.fire(world, id, rows)

    def leave_level(self, world: "World", rows: Array) -> None:
        """Fire the "leave" triggers around units that have died or are going to another level.

        The units are still in the world, so that scripts can read their columns.
        """
        for id, ids in self._exits(world, rows):
            left = world.units.table.lookup(ids)  # an earlier trigger may have taken some away
            with world.scripts.deferring():
                self.fire(world, id, left[left >= 0])

    def release_switches(self, world: "World", rows: Array) -> None:
        """Work the "leave" switches under units that are being removed, with no script or event."""
        for id, ids in self._exits(world, rows):
            if isinstance(switch := self.ready(world, id), Switch):
                if switch.once:
                    self.spent[id] = None
                with world.scripts.deferring():  # a flag's action may raise
                    Switch.fire(switch, world, ids)

    def _exits(self, world: "World", rows: Array) -> list[tuple[int, Array]]:
        """The id of each "leave" trigger that holds some of these units, and their ids.

        From now on the units count as outside every area, so that none leaves twice.
        """
        if not self.armed:
            return []
        table, exits = world.units.table, []
        rows = rows[~np.isnan(table["checked_at"][rows, 0])]
        places, teams = table["checked_at"][rows], table["team"][rows]
        table["checked_at"][rows] = np.nan
        for id in self.index(world).near_points(places):
            trigger = world.features.by_id[id]
            if isinstance(trigger, Trigger) and _fires_on_exit(trigger):
                inside = ((places >= trigger.box[:2]) & (places < trigger.box[2:])).all(axis=1)
                if trigger.team is not None:
                    inside &= teams == trigger.team
                if inside.any():
                    exits.append((id, table["id"][rows[inside]]))
        return exits

    def rearm(self, id: int) -> None:
        """Forget that a `once` trigger has gone off."""
        self.spent.pop(id, None)

    def ready(self, world: "World", id: int) -> Trigger | None:
        """Return the trigger with this id, unless it is gone, spent or asleep."""
        trigger = world.features.by_id.get(id)
        if isinstance(trigger, Trigger) and id not in self.spent:
            return trigger if world.flags.allow(trigger, awaited_flag(trigger)) else None
        return None

    def fire(self, world: "World", id: int, rows: Array) -> None:
        """Set a trigger off for these rows, if it is ready."""
        if not (len(rows) and (trigger := self.ready(world, id))):
            return
        script = trigger.script and world.rules.find_script(trigger.script)
        if trigger.once:
            self.spent[id] = None
        data = plain_data(trigger.data) | {"feature": id, "name": trigger.name}
        event = world.events.describe("trigger", world.units.table, rows, **data)
        world.events.pending.append(event)
        if script:
            script(world, event)
        trigger.fire(world, event.units[world.units.alive(event.units)])


def _fires_on_exit(trigger: Trigger) -> bool:
    """A teleport does not fetch back a unit that is leaving the level."""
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
            isinstance(feature, Teleport),
            feature.on == "enter" and runs_game_code,
        )
    index.add(id, feature.box, fields)
