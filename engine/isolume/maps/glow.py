"""Features that are only to be seen: lamps and particle effects."""

from typing import Annotated, Literal

from msgspec import Meta

from isolume.maps.feature import Color, Flag, Length, Share, Spot

LONGEST_LAMP = 32
Style = Literal["fire", "smoke", "sparks", "magic", "rain"]


class Lamp(Spot):
    """A point light. With a `flag`, it shines only while its region has that flag set."""

    color: Color = (1, 0.6, 0.28)
    radius: Annotated[float, Meta(ge=0.5, le=LONGEST_LAMP)] = 6
    brightness: Annotated[float, Meta(ge=0, le=4)] = 1
    flicker: Share = 0.2
    height: Length = 1.2
    flag: Flag | None = None


class Effect(Spot):
    """Particles. With a `flag`, they show only while their region has that flag set."""

    style: Style = "fire"
    size: Annotated[float, Meta(ge=0.05, le=32)] = 1
    height: Length = 0
    color: Color | None = None
    """In place of the style's own."""
    flag: Flag | None = None
