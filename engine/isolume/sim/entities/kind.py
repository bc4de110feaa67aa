"""What a group of like units has in common."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

import numpy as np

from isolume.art.animation import Animation
from isolume.art.artwork import Artwork
from isolume.art.sprite import Sprite, built_in_sprite
from isolume.core import checks
from isolume.core.errors import Error
from isolume.sim.entities.weapon import Weapon
from isolume.sim.navigation.grid import ALL_STEPS, STRAIGHT_STEPS, Locomotor, movement_class_of
from isolume.sim.navigation.passability import FLIES, SWIMS, WALKS

FASTEST = 10_000
WIDEST = 4
FURTHEST_SIGHT = 255
MAX_HEALTH = 1e9
FLYING_HEIGHT = 0.9
EYE_HEIGHT = 1.0


@dataclass(frozen=True, kw_only=True, eq=False)
class UnitKind:
    """A kind of unit. It belongs to no world, so one serves every level."""

    name: str = ""
    """What spawners, NPCs and Tiled maps call it."""
    sprite: str | Artwork = "soldier"
    """A built-in name, a `Sprite` or a `Model`."""
    speed: float = 3.0
    """Its top speed, in the units of `speed_in`."""
    speed_in: Literal["tiles", "pixels"] = "tiles"
    """Per second. Pixels are those of the map's own projection, at zoom 1."""
    acceleration: float | None = None
    """Speed gained or lost in a second. Without it or `thrust`, it starts and stops at once."""
    thrust: float | None = None
    """Gives an acceleration of `thrust / weight`."""
    weight: float = 1
    """In a crowd, the lighter unit gives way."""
    turn_rate: float | None = None
    """Degrees a second. Without it, the unit turns at once."""
    radius: float = 0.3
    """In tiles. Radius 0 never jostles."""
    sight: float = 12
    """In tiles."""
    health: float = 100
    """What each starts with, and its `max_health`."""
    swims: bool = False
    """Whether it crosses water as well as land."""
    flies: bool = False
    """Whether it crosses fluids, pits and scenery. Walls still stop it."""
    building: bool = False
    """It stands on its sprite's footprint, blocks those tiles, and has no speed or radius."""
    ground_sensitivity: float = 1
    """The power to which `map.speed` is raised for it. At 0 it ignores roads and mud."""
    pushable: bool = True
    """Whether other units can move it. If not, they go round it."""
    directions: Literal[4, 8] | None = None
    """With 4 or 8, it moves from the middle of one tile to that of the next, and is not pushed."""

    headroom: float = 1.5
    """The tiles of height that it needs to pass under a floor, from 1.1 up."""
    eye_height: float = EYE_HEIGHT
    """How far above its feet it sees from, in tiles."""
    body_stays: bool = False
    """Whether its body stays in `world.bodies`, where it can be picked, until it is removed."""
    weapon: Weapon | None = None
    """With one, it fights. With none, the engine leaves all combat to the game."""
    armor: str = ""
    """The name of its armour, as given to `Rules.armor`."""
    wall: float = 0
    """If over 0, it is a building of one tile that is drawn as a wall of this height.

    It joins the walls beside it, stops sight and shots, and leaves rubble when it dies."""
    wall_texture: str = "brick"
    """The built-in name of that wall's texture, or the path of a picture."""

    def __init_subclass__(cls) -> None:
        raise Error("a UnitKind is saved, so it has no subclasses: use units.add_column for more")

    def __post_init__(self) -> None:
        checks.instance("name", self.name, str)
        if not isinstance(self.sprite, str):
            checks.instance("sprite, if it is not a built-in name,", self.sprite, Artwork)
        checks.choice("unit of speed", self.speed_in, {"tiles": None, "pixels": None})
        for name, (low, high) in _RANGES.items():
            value = getattr(self, name)
            if value is not None or name not in ("acceleration", "thrust", "turn_rate"):
                object.__setattr__(self, name, checks.number(name, value, low, high))
        for name in "swims", "flies", "building", "pushable", "body_stays":
            object.__setattr__(self, name, checks.boolean(name, getattr(self, name)))
        if self.directions is not None:
            directions = checks.integer("directions", self.directions)
            if directions not in (4, 8):
                raise Error(f"directions is 4, 8 or None, got {directions}")
            vars(self).update(directions=directions, pushable=False)
        if self.weapon is not None:
            checks.instance("weapon", self.weapon, Weapon)
        for name in "armor", "wall_texture":
            checks.instance(name, getattr(self, name), str)
        if self.wall:
            vars(self).update(building=True, sprite=_wall_sprite(self.wall))
        if self.building:
            vars(self).update(speed=0.0, radius=0.0, flies=False)
        if self.acceleration and self.thrust:
            raise Error("give a kind an acceleration or a thrust, not both")

    def __eq__(self, other: object) -> bool:
        """Compare by content, so that a game's kinds match those of a world that it loads."""
        if not isinstance(other, UnitKind) or self._numbers() != other._numbers():
            return False
        if isinstance(self.sprite, Artwork) and isinstance(other.sprite, Artwork):
            return self.sprite._same_as(other.sprite)
        return self.sprite == other.sprite

    def __hash__(self) -> int:
        sprite = self.sprite
        return hash((self._numbers(), sprite if isinstance(sprite, str) else sprite._digest))

    def _numbers(self) -> tuple[object, ...]:
        return tuple([value for name, value in vars(self).items() if name != "sprite"])

    @property
    def _movement_class(self) -> int:
        way = FLIES if self.flies else SWIMS if self.swims else WALKS
        return movement_class_of(way, self.radius)

    @property
    def _locomotor(self) -> Locomotor:
        return Locomotor(self._movement_class, self.ground_sensitivity, self.headroom - 1e-4)

    @property
    def _steps(self) -> int:
        """A bit for each step that its paths may take."""
        return STRAIGHT_STEPS if self.directions == 4 else ALL_STEPS


@cache
def _wall_sprite(height: float) -> Sprite:
    """Return art that shows nothing, as the map draws the wall, until it dies and shows rubble."""
    rubble = built_in_sprite("rock")
    cells = np.concatenate([np.zeros_like(rubble.cells), rubble.cells], axis=1)
    animations = {"idle": Animation([0]), "death": Animation([1])}
    return replace(rubble, cells=cells, animations=animations, footprint=(1, 1), height=height)


class KindIndex:
    """Answers questions about a list of kinds without a scan. The list may only grow."""

    def __init__(self, kinds: list[UnitKind]) -> None:
        self.kinds, self.indexed = kinds, 0
        self.numbers: dict[UnitKind, int] = {}
        """The place of each kind in the list."""
        self.by_name: dict[str | UnitKind, list[int]] = {}
        """The places of the kinds with each name. A kind with no name is its own key."""
        self.locomotors: list[Locomotor] = []
        """That of each kind."""
        self.widest = 0.0
        """The largest radius."""
        self.is_armed: list[bool] = []
        """Whether each kind has a weapon."""
        self.is_wall: list[bool] = []
        """Whether each kind is a wall."""
        self.has_weapons = self.has_tile_movers = False

    def update(self) -> None:
        """Take in the kinds that were added to the list since the last call."""
        for number in range(self.indexed, len(self.kinds)):
            kind = self.kinds[number]
            self.numbers.setdefault(kind, number)
            self.by_name.setdefault(kind.name or kind, []).append(number)
            self.locomotors.append(kind._locomotor)
            self.widest = max(self.widest, kind.radius)
            self.is_armed.append(kind.weapon is not None)
            self.is_wall.append(kind.wall > 0)
            self.has_tile_movers |= bool(kind.directions)
            self.has_weapons |= kind.weapon is not None
        self.indexed = len(self.kinds)


_RANGES = {
    "speed": (0, FASTEST),
    "acceleration": (0.001, 1e9),
    "thrust": (0.001, 1e9),
    "weight": (0.001, 1e6),
    "turn_rate": (0.001, 1e9),
    "radius": (0, WIDEST),
    "ground_sensitivity": (0, 4),
    "headroom": (1.1, 100),
    "eye_height": (0, 100),
    "sight": (0, FURTHEST_SIGHT),
    "health": (0.001, MAX_HEALTH),
    "wall": (0, 100),
}
