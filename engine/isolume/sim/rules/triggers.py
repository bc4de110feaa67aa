"""Areas that do something to the units that enter, leave, stay in or use them."""

from dataclasses import field
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from msgspec import Meta

from isolume.jit import Array
from isolume.maps.feature import Area, Feature, Flag, Point, Team, Zone
from isolume.sim.rules import sweep
from isolume.sim.rules.scripts import plain_data
from isolume.sim.units.columns import TELEPORTED

if TYPE_CHECKING:
    from isolume.sim.world import World

Moment = Literal["enter", "leave", "stay", "use"]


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
    STATE = "spent", "armed"

    def __init__(self) -> None:
        self.spent: list[int] = []
        self.armed = False
        """Whether the units' `checked_at` is being kept up."""

    def arm(self, world: "World") -> None:
        """Before units move. A world with no triggers pays nothing for them."""
        armed, table = bool(len(self._areas(world).ids)), world.units.table
        if armed and not self.armed:
            fresh = np.isnan(table["checked_at"][:, 0]) & (world.clock.ticks == 1)
            table["checked_at"][~fresh], table["passed"][:] = table["position"][~fresh], 0
        self.armed = armed
        self.tick(world, jumps_only=True)

    def tick(self, world: "World", jumps_only: bool = False) -> None:
        table, areas = world.units.table, self._areas(world)
        if not (self.armed and table.used):
            return
        points = world.units.driver.pilot.routes.points
        hits = sweep.sweep(table.view(sweep.Walkers), points, areas, jumps_only)
        if not len(hits):
            return
        keys = sweep.stages(hits, areas) * len(areas.ids) + hits[:, 0]
        order = np.argsort(keys, kind="stable")
        keys, starts = np.unique(keys[order], return_index=True)
        for key, ids in zip(keys, np.split(table["id"][hits[order, 1]], starts[1:]), strict=True):
            stage, number = divmod(key, len(areas.ids))
            rows = table.lookup(ids)  # an earlier trigger may have taken some away
            rows = rows[rows >= 0]
            if stage:  # those who were taken elsewhere never came this far
                rows = rows[table["jumped"][rows] != TELEPORTED]
            with world.scripts.deferring():
                self.fire(world, int(areas.ids[number]), rows)

    def rearm(self, id: int) -> None:
        self.spent = [each for each in self.spent if each != id]

    def ready(self, world: "World", id: int) -> Trigger | None:
        trigger = world.features.by_id.get(id)
        if isinstance(trigger, Trigger) and id not in self.spent:
            return trigger if world.flags.allow(trigger, awaited_flag(trigger)) else None
        return None

    def fire(self, world: "World", id: int, rows: Array) -> None:
        if not (len(rows) and (trigger := self.ready(world, id))):
            return
        script = trigger.script and world.rules.find_script(trigger.script)
        if trigger.once:
            self.spent.append(id)
        data = plain_data(trigger.data) | {"feature": id, "name": trigger.name}
        event = world.events.describe("trigger", world.units.table, rows, **data)
        world.events.pending.append(event)
        if script:
            script(world, event)
        trigger.fire(world, event.units[world.units.alive(event.units)])

    def _areas(self, world: "World") -> sweep.Areas:
        def make() -> sweep.Areas:
            watched = {id: t for id, t in world.features.of(Trigger).items() if t.on != "use"}
            rows = [
                (
                    id,
                    sweep.MOMENTS.index(t.on),
                    -1 if t.team is None else t.team,
                    isinstance(t, Teleport),
                    t.on == "enter" and (bool(t.script) or type(t) not in (Trigger, Heal, Switch)),
                )
                for id, t in watched.items()
            ]
            return sweep.index_areas([t.box for t in watched.values()], rows, world.map.shape)

        areas: sweep.Areas = world.features.derived(sweep.Areas, make)
        return areas
