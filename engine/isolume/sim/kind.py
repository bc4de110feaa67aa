"""What a group of like units has in common."""

from dataclasses import dataclass
from typing import Literal

from isolume import checks
from isolume.maps.sprite import Sprite

FASTEST = 10_000


@dataclass(frozen=True, kw_only=True)
class UnitKind:
    """A kind of unit. It belongs to no world, so one serves every level."""

    sprite: str | Sprite = "soldier"
    """A built-in name, or what `world.art.sprite` returned."""
    speed: float = 3.0
    speed_in: Literal["tiles", "pixels"] = "tiles"
    """Per second. Pixels are those of the map's own projection, at zoom 1."""
    radius: float = 0.3
    """In tiles."""
    sight: float = 12
    """In tiles."""
    swims: bool = False
    flies: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.sprite, str):
            checks.instance("sprite, if it is not a built-in name,", self.sprite, Sprite)
        checks.number("speed", self.speed, 0, FASTEST)
        checks.choice("unit of speed", self.speed_in, {"tiles": None, "pixels": None})
        checks.number("radius", self.radius, 0, 4)
        checks.number("sight", self.sight, 0, 255)
