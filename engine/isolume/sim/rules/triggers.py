"""Areas that do something to the units that enter, leave, stay in or use them."""

from dataclasses import field
from typing import Annotated, Any, Literal

from msgspec import Meta

from isolume.core.arrays import Ids
from isolume.maps.feature import Area, Feature, Flag, FloorNumber, Point, Team, Zone

GameWorld = Any
"""The `iso.World`, which the engine hands to a game's code without looking at it."""
Moment = Literal["enter", "leave", "stay", "use"]


class Trigger(Zone):
    """An area that raises a "trigger" event and runs its `script`. A subclass overrides `fire`."""

    on: Moment = "enter"
    """When it acts: "enter", "leave", "stay" or "use"."""
    team: Team | None = None
    """Only units of this team set it off."""
    once: bool = False
    """Whether it goes off only the first time."""
    flag: Flag | None = None
    """The flag that its region must have set for it to fire, if any."""
    script: str = ""
    """The name of a script to run."""
    data: dict[str, Any] = field(default_factory=dict)
    """Plain data for its script and its event."""

    def fire(self, world: GameWorld, units: Ids) -> None:
        """Act on the units that set it off in this tick."""


class Teleport(Trigger):
    """A trigger that moves units to a point. Arriving by one teleport does not set off another."""

    on: Literal["enter", "leave", "use"] = "enter"
    """When it acts: "enter", "leave" or "use"."""
    to: Point = (0, 0)
    """The (x, y) at which units arrive."""
    to_floor: FloorNumber = 0
    """The floor on which they arrive."""
    level: str = ""
    """The name of another of `world.levels`."""

    def fire(self, world: GameWorld, units: Ids) -> None:
        """Move the units to `to`, on `level` if it names one."""
        world.teleport(units, self.to, self.level or None, floor=self.to_floor)


class Heal(Trigger):
    """A trigger that heals units, or hurts them if its amount is negative."""

    on: Moment = "stay"
    """When it acts: "enter", "leave", "stay" or "use"."""
    amount: Annotated[float, Meta(ge=-1e9, le=1e9)] = 10
    """The health for each second that a unit stays, or else for each time that it fires."""

    def fire(self, world: GameWorld, units: Ids) -> None:
        """Heal or damage the units."""
        amount = self.amount / world.tick_rate if self.on == "stay" else self.amount
        (world.units.heal if amount > 0 else world.units.damage)(units, abs(amount))


class Switch(Trigger):
    """A trigger that changes a flag of its own region, and of the regions under `target`."""

    on: Moment = "use"
    """When it acts: "enter", "leave", "stay" or "use"."""
    flag: Flag = 0
    """The flag that it changes."""
    needs: Flag | None = None
    """Another flag that its region must have set for it to fire, if any."""
    does: Literal["toggle", "set", "clear"] = "toggle"
    """One of "toggle", "set" or "clear"."""
    target: Area | None = None
    """A second area, (x, y, width, height), whose flag changes too."""

    def fire(self, world: GameWorld, units: Ids) -> None:
        """Toggle, set or clear the flag."""
        on = (
            not world.flags.get(self.area, self.flag)
            if self.does == "toggle"
            else self.does == "set"
        )
        for area in filter(None, (self.area, self.target)):
            world.flags.set(area, self.flag, on)


def awaited_flag(feature: Feature) -> int | None:
    """Return the flag that turns a feature on, or None if it needs none."""
    return feature.needs if isinstance(feature, Switch) else getattr(feature, "flag", None)
