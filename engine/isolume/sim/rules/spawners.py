"""Features that put units on the map: swarm spawners, and NPCs."""

from dataclasses import field
from typing import Annotated, Any, Literal

from msgspec import Meta

from isolume.core.errors import Error
from isolume.maps.feature import Flag, Length, Point, Seconds, Spot, Team, Zone
from isolume.sim.entities.kind import UnitKind


class Spawner(Zone):
    """Keeps its area stocked with units, on ground that they can stand on and no player sees."""

    kind: str | UnitKind = "goblin"
    """A kind of unit, or its name in the rules."""
    density: Annotated[float, Meta(ge=0, le=16)] = 0.05
    """The number of units for each tile that one can stand on."""
    cap: Annotated[int, Meta(ge=0, le=1_000_000)] = 100
    """The most units that it keeps alive."""
    delay: Seconds = 10
    """The seconds from a unit's loss to its replacement."""
    team: Team = 1
    """The team of its units."""
    roam: Length = 3
    """How far its units wander, in tiles."""
    flag: Flag | None = None
    """The flag that its region must have set for it to spawn, if any."""


class Npc(Spot):
    """One unit that can be spoken to. That raises a "spoke" event and runs its `script`."""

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
