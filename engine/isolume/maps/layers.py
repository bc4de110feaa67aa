"""The layers of a map. A new one needs only its declaration here."""

from enum import IntFlag

from isolume.core.layer import LayerSpec

TALLEST = 100
SLOWEST_GROUND, FASTEST_GROUND = 0.1, 4
NO_GROUND = -1
"""In `map.ground`: draw no terrain here."""


class Nav(IntFlag):
    """Values of `map.nav`. They combine with `|`."""

    WALK = 0
    """No rule of its own."""
    SWIM = 1
    """Only swimmers and fliers cross it."""
    IMPASSABLE = 2
    """Nothing crosses it."""
    NO_TELEPORT = 4
    """No teleport starts or ends here."""
    NO_SPELLS = 8
    """For a game to ask about, with `map.allows`."""
    SLOW = 16
    """It halves the speed of all but fliers."""


# fmt: off
class MapLayers:
    """One value for each tile, indexed [y, x]."""

    ground = LayerSpec(
        "i2", "grass", "The texture on top of each tile, from `art.texture`, or `NO_GROUND`.",
        refers_to="textures", range=(NO_GROUND, 0), replicated=True,
    )
    cliff = LayerSpec(
        "i2", "cliff", "The texture of the cliffs below each tile.",
        refers_to="textures", replicated=True,
    )
    wall_texture = LayerSpec(
        "i2", "brick", "The texture of each wall.",
        refers_to="textures", replicated=True,
    )
    rotation = LayerSpec(
        "u1", 0, "How far the ground's texture is turned.",
        range=(0, 3), unit="quarter turns", replicated=True,
    )
    height = LayerSpec(
        "f4", 0, "The height of the ground.",
        range=(-TALLEST, TALLEST), unit="tiles", replicated=True,
    )
    wall = LayerSpec(
        "f4", 0, "The height of the wall on each tile; 0 is none.",
        range=(0, TALLEST), unit="tiles", replicated=True,
    )
    fluid = LayerSpec(
        "u1", 0, "An `iso.Fluid`, or a number from `art.fluid`.",
        refers_to="fluids", replicated=True,
    )
    occluder = LayerSpec(
        "?", False, "Whether each tile stops sight and light.",
        replicated=True,
    )
    light = LayerSpec(
        "f4", 0, "-1 is always night, 0 follows the day and +1 is always day.",
        range=(-1, 1), replicated=True,
    )
    nav = LayerSpec(
        "u1", 0, "The `iso.Nav` flags of each tile.",
        range=(0, sum(Nav)), replicated=True,
    )
    speed = LayerSpec(
        "f4", 1, "What the ground multiplies a unit's speed by: over 1 on roads, under 1 in mud.",
        range=(SLOWEST_GROUND, FASTEST_GROUND), replicated=True,
    )
# fmt: on


IMAGE_TILES = LayerSpec(
    "u2", 0, "Numbers from `art.tile`; 0 is none.", refers_to="tiles", replicated=True, name="tile"
)


def layer_key(floor: int, name: str) -> str:
    """Return the name by which a floor's layer is known among all the layers of its map."""
    return f"floor {floor} {name}" if floor else name
