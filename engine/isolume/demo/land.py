"""The lie of the island: its hills, its river, its coast and what grows on it."""

import numpy as np
from numpy.typing import NDArray

import isolume as iso
from isolume.demo import furniture

SIZE = 88
VILLAGE = 27, 40
ROAD_Y = 40
"""The road is this row and the next."""
RIVER_X = 41
KEEP_MIDDLE, CRATER, GRAVEYARD, FIELD = (61, 30), (62, 56), (50, 49), (34, 50)
BLUFF, BRIDGE_Y, BRIDGE_X = 2.4, 26, (30, 42)
"""The height of the hills on both sides of the high bridge, its first row, and its two ends."""
MIST = iso.Particles(
    weather=True,
    rate=0.012,
    life=12,
    height=(0.1, 0.5),
    speed=(0.1, 0.25),
    direction=(0.3, 1, 0),
    spread=12,
    size=(3, 4.5),
    stretch=0.4,
    color=[(0.92, 0.95, 1, alpha) for alpha in (0, 0.32, 0.42, 0.32, 0)],
)
SEA_COLORS = {
    4.5: (0.05, 0.08, 0.17),
    6.2: (0.07, 0.23, 0.39),
    8.5: (0.07, 0.27, 0.47),
    15.5: (0.07, 0.27, 0.47),
    17.8: (0.08, 0.23, 0.31),
    19.5: (0.05, 0.08, 0.17),
}
"""The colour of deep water at some hours of the day."""

Y, X = np.indices((SIZE, SIZE)) + 0.5
Field = NDArray[np.float64]


def backdrop(world: iso.World) -> tuple[float, float, float, float]:
    """Return the colour to draw around a map: open sea around the island, and otherwise black."""
    if not world.map.properties.get("island"):
        return 0, 0, 0, 1
    hour = round(world.hour * 64) / 64  # in the steps by which the light follows it
    channels = zip(*SEA_COLORS.values(), strict=True)
    red, green, blue = (float(np.interp(hour, list(SEA_COLORS), each)) for each in channels)
    return red, green, blue, 1


def noise(world: iso.World, wavelength: float) -> Field:
    """Return smooth noise for each tile, mostly between -1 and 1. It is a sum of eight waves."""
    angles, phases = world.random.uniform(0, 2 * np.pi, (2, 8, 1, 1))
    lengths = wavelength * world.random.uniform(0.6, 1.4, (8, 1, 1))
    waves = np.sin((X * np.cos(angles) + Y * np.sin(angles)) * 2 * np.pi / lengths + phases)
    return np.asarray(waves.sum(axis=0) / 3)


def distance(x: float, y: float) -> Field:
    """Return how far each tile is from a point."""
    return np.asarray(np.hypot(X - x, Y - y))


def _river_x(y: Field) -> Field:
    bend = 4 * np.sin((y - ROAD_Y - 1) / 9) ** 3 + 2.5 * np.sin((y - ROAD_Y - 1) / 14) ** 3
    return np.asarray(RIVER_X + bend)


FROM_RIVER = abs(X - _river_x(Y))
FROM_ROAD = np.hypot(X - X.clip(13, 62), Y - ROAD_Y - 1)
FROM_KEEP = np.hypot((abs(X - KEEP_MIDDLE[0]) - 10).clip(0), (abs(Y - KEEP_MIDDLE[1]) - 9).clip(0))


def shape(world: iso.World) -> None:
    """Raise the hills, let in the river and the sea, and lay the road with its bridges."""
    map, texture, rough = world.map, world.art.texture, noise(world, 7)
    map.properties["island"] = True
    inland = (
        37.5
        - ((X - SIZE / 2) ** 4 + (Y - SIZE / 2) ** 4) ** 0.25
        + 1.5 * noise(world, 19).clip(-1, 1)
    )
    crater = distance(*CRATER) + 0.7 * rough
    map.height[:] = height = _heights(world, inland, crater, rough)

    patches = noise(world, 13) + 0.25 * rough
    map.ground[patches > 0.35] = texture("meadow")
    map.ground[height + 0.8 * patches > 2.6] = texture("heath")
    map.ground[height + 0.8 * patches > 5.6] = texture("rock")
    map.ground[(height < 0.4) & (3.1 + 0.5 * rough > FROM_RIVER)] = texture("sand")
    map.ground[(height < 0.6) & (inland < 3 + rough)] = texture("sand")
    map.fluid[(FROM_RIVER < 2.1) | (inland < 0)] = iso.Fluid.WATER
    map.height[(FROM_RIVER < 1.1) | (inland < -1.5)] = -0.95
    map.nav[inland < -2.5] = iso.Nav.IMPASSABLE
    offshore = np.maximum(abs(X - SIZE / 2), abs(Y - SIZE / 2)) > SIZE / 2 - 3
    map.ground[offshore] = iso.NO_GROUND  # so the sea hides the map's sides
    map.ground[crater < 7.5] = texture("rock")
    map.ground[crater < 5.5] = texture("basalt")
    map.fluid[crater < 3] = iso.Fluid.LAVA
    world.add(iso.Effect(CRATER, style="smoke", size=2.2))

    map.ground[(FROM_ROAD < 1) & (map.fluid == 0)] = texture("dirt")
    map.scenery.add("bridge", (RIVER_X, ROAD_Y + 1))
    _span_gorge(world)
    for y in np.array([14.0, 22, 30, 52, 60, 68]):
        world.add(iso.Effect((float(_river_x(y)), float(y)), style=MIST, size=4))
    world.add(iso.Effect(GRAVEYARD, style=MIST, size=4))


def _heights(world: iso.World, inland: Field, crater: Field, rough: Field) -> Field:
    """Return rolling hills that flatten where people live, with cliffs to the north and west."""
    flat = [distance(*VILLAGE) - 9, FROM_ROAD - 3, FROM_RIVER - 4, FROM_KEEP - 1, inland - 2]
    flat += [crater - 8, distance(*GRAVEYARD) - 4, distance(*FIELD) - 5]
    from_flat = np.min(flat, axis=0).clip(0)
    height = np.minimum((1.1 + noise(world, 28)).clip(0) * 1.5, from_flat * 0.33)
    rim = (1.1 - 0.4 * abs(distance(*CRATER) - 5.6)).clip(0)

    # The two hills that the high bridge joins. Each ends in a cliff toward the river.
    west = (1.4 * (12.5 - distance(27, 21) + 0.5 * rough) / 4).clip(0, BLUFF)
    west *= (_river_x(Y) - 4.5 > X) & (30.5 + rough + (24 - X).clip(0) > Y)
    east = np.minimum(0.35 * (Y - 11), 0.4 * (35.5 - Y)).clip(0, BLUFF)
    east *= (_river_x(Y) + 4.5 < X) & (47.5 + rough > X)
    height = np.max([height, rim, west, east], axis=0)

    to_back = np.minimum(X * 1.1, Y) + 1.6 * rough
    for reach, rise in (15, 1.7), (11, 1.9):
        height += rise * ((to_back < reach) & (20 - reach < FROM_RIVER) & (FROM_ROAD > 2))
    return np.asarray(height * (inland > 0))


def _span_gorge(world: iso.World) -> None:
    """Add the high bridge. The river, and a path on each bank, pass under it."""
    map, texture, (west, east) = world.map, world.art.texture, BRIDGE_X
    deck, rows = map.floors[1], np.s_[BRIDGE_Y : BRIDGE_Y + 3]
    for start, stop in (west - 4, west), (east, east + 3):
        map.height[BRIDGE_Y - 1 : BRIDGE_Y + 4, start:stop] = BLUFF
        map.ground[rows, start:stop] = texture("dirt")
    gorge = np.s_[BRIDGE_Y - 4 : BRIDGE_Y + 7, west:east]
    map.height[gorge] = np.minimum(map.height[gorge], 0)
    deck.ground[rows, west:east], deck.height[rows, west:east] = texture("planks"), BLUFF
    deck.cliff[rows, west:east] = texture("palisade")
    piers = np.ix_([BRIDGE_Y, BRIDGE_Y + 2], [west + 3, east - 4])
    map.wall[piers], map.wall_texture[piers] = BLUFF - 0.1, texture("sandstone")
    rails = [(x + 0.5, BRIDGE_Y + y) for x in range(west, east) for y in (0.1, 2.9)]
    map.scenery.add("fence", rails, footprint=(0, 0), floor=1)
    for x in west - 0.5, east + 0.5:
        furniture.torch(world, (x, BRIDGE_Y + 3.3))


def plant(world: iso.World, clearings: list[furniture.Place]) -> None:
    """Scatter trees, plants and stones, but leave open ground around each of `clearings`."""
    map, random, texture = world.map, world.random, world.art.texture
    heath, stony = map.ground == texture("heath"), map.ground == texture("rock")
    green = np.isin(map.ground, [texture("grass"), texture("meadow")])
    wild = (distance(*VILLAGE) > 11) & (FROM_ROAD > 3) & (FROM_KEEP > 2)
    wild &= (abs(Y - BRIDGE_Y - 3) > 5) | (abs(X - sum(BRIDGE_X) / 2) > 11)
    wild &= distance(*FIELD) > 6.5
    for place in clearings:
        wild &= distance(*place) > 3.5
    woods = (noise(world, 17) + 0.1).clip(0.04, 0.6) * wild
    map.ground[green & (woods > 0.4)] = texture("moss")
    shore = (abs(FROM_RIVER - 2.6) < 0.5) & (FROM_ROAD > 2) & (abs(Y - BRIDGE_Y - 1.5) > 2)
    burnt = (distance(*CRATER) < 10) & wild
    chances = {
        "dead_tree": burnt * 0.05,
        "pine": (heath + stony * 0.4) * ~burnt * (woods * 0.36 + 0.02 * wild),
        "oak": green * ~burnt * woods * 0.17,
        "oak2": green * ~burnt * woods * 0.06,
        "bush": (green | heath) * woods * 0.06,
        "flowers": green * 0.02,
        "tuft": (green | heath) * 0.05,
        "stump": green * woods * 0.012,
        "rock": wild * (green * 0.004 + heath * 0.015 + stony * 0.05),
        "boulder": wild * (green * 0.003 + heath * 0.015 + stony * 0.03),
        "reeds": shore * 0.3,
    }
    for sprite, chance in chances.items():
        tiles = np.argwhere(world.walkable() & (random.random(map.shape) < chance))[:, ::-1]
        map.scenery.add(sprite, tiles + random.uniform(0.35, 0.65, tiles.shape))
