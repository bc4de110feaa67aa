"""The classes that a Tiled map can give its elements, besides the kinds of feature."""

from typing import Annotated, Literal

from msgspec import Meta

from isolume.maps.feature import Feature, Point, Seconds, Team, Turns
from isolume.maps.layers import FASTEST_GROUND, SLOWEST_GROUND, TALLEST, Nav
from isolume.maps.scenery import UNBOUNDED
from isolume.sim.rules.registry import Rules

Extent = Annotated[float, Meta(ge=0, le=UNBOUNDED)]
FluidName = Literal["none", "water", "lava", "acid"]


class Terrain(Feature):
    """Values for the map's layers of the same names. None leaves a layer as it is."""

    ground: str | None = None
    cliff: str | None = None
    wall_texture: str | None = None
    rotation: Turns | None = None
    height: Annotated[float, Meta(ge=-TALLEST, le=TALLEST)] | None = None
    wall: Annotated[float, Meta(ge=0, le=TALLEST)] | None = None
    fluid: FluidName | None = None
    occluder: bool | None = None
    light: Annotated[float, Meta(ge=-1, le=1)] | None = None
    nav: Nav | None = None
    speed: Annotated[float, Meta(ge=SLOWEST_GROUND, le=FASTEST_GROUND)] | None = None

    @property
    def is_seen(self) -> bool:
        """Whether the engine draws it, so that a tile's own picture is only a placeholder."""
        return bool(self.ground or self.wall or self.fluid not in (None, "none"))


class Level(Terrain):
    """The map's own properties. Its terrain lies under that of all its layers."""

    hour: Annotated[float, Meta(ge=0, le=24)] = 12
    day_length: Seconds = 0


class Scenery(Feature):
    """A tile or object that becomes a piece of scenery."""

    sprite: str = ""
    """By default, the tile's own picture."""
    footprint: tuple[Extent, Extent] | None = None
    height: Extent = 0
    """0 is the sprite's own."""
    deck: Extent = 0
    """How high units walk on it. 0 is the sprite's own, if it has one."""
    turns: Turns = 0
    animation: str = ""
    occludes: bool = False


class Unit(Feature):
    """A tile or object that spawns a unit, which patrols `route` if it has one."""

    kind: str = "soldier"
    team: Team = 0
    hero: bool = False
    route: tuple[Point, ...] = ()


def classes_of(rules: Rules) -> dict[str, type[Feature]]:
    """Return the classes by name. A game's kind of feature replaces one with the same name."""
    return {kind.__name__: kind for kind in (Level, Terrain, Scenery, Unit)} | rules.features
