"""The siege's land and its armies: a walled town on a hill, a river, and a horde beyond it."""

import numpy as np
from numpy.typing import NDArray

import isolume as iso

TOWN, HORDE = 0, 1
MAX_HORDE = 100_000
HILL, RAMPART, HALF = 2.0, 1.6, 11
"""The hill's height, that of the ramparts above it, and the tiles from the middle to a wall."""
RIVER, SPACING = 27, 0.8
"""Tiles from the town's middle to the river, and between two of the horde."""

rules = iso.Rules()
rules.armor("stone", pierce=0.1, blunt=3)
rules.armor("mail", pierce=0.5, cut=0.6)
_ARROW = iso.Weapon(
    damage=9, reach=12, cooldown=1.3, projectile="arrow", speed=16, arc=0.9, damage_type="pierce"
)
_FIRE_POT = iso.Weapon(
    damage=14,
    reach=15,
    least_range=1.5,
    cooldown=3.5,
    splash=1.3,
    effect=iso.Effect(size=1.3),
    trail=(1, 0.5, 0.1),
    arc=3,
    speed=9,
)
SOLDIER = rules.kind("soldier", armor="mail", sight=7, weapon=iso.Weapon(damage=12, reach=0.5))
ARCHER = rules.kind("archer", sprite="villager", health=50, sight=13, weapon=_ARROW)
TOWER = rules.kind(
    "tower",
    sprite="tower",
    building=True,
    health=1500,
    armor="stone",
    weapon=_FIRE_POT,
    eye_height=4.5,
    sight=16,
)
KEEP = rules.kind("keep", sprite="house", building=True, health=3000, armor="stone")
WALL = rules.kind("wall", wall=2, health=500, armor="stone", sight=1)
PALISADE = rules.kind("palisade", wall=1.5, wall_texture="palisade", health=220, sight=1)
GOBLIN = rules.kind(
    "goblin",
    sprite="goblin",
    health=24,
    speed=2.6,
    radius=0.27,
    sight=6,
    weapon=iso.Weapon(damage=5, damage_type="cut"),
)
OGRE = rules.kind(
    "ogre",
    sprite="ogre",
    health=420,
    speed=2,
    radius=0.5,
    weight=8,
    sight=6,
    weapon=iso.Weapon(
        damage=26, reach=0.5, cooldown=1.8, splash=0.5, stun=0.5, damage_type="blunt"
    ),
)


def block(corner: NDArray[np.float64], wide: int, deep: int) -> NDArray[np.float64]:
    """Return the places of `wide` by `deep` units."""
    places: NDArray[np.float64] = np.indices((wide, deep)).reshape(2, -1).T * SPACING + corner
    return places


def build(horde: int) -> iso.World:
    """Return the siege as it begins. The map grows to hold the horde."""
    if not 1 <= horde <= MAX_HORDE:
        raise iso.Error(f"the horde is from 1 to {MAX_HORDE:,} strong, got {horde:,}")
    files = max(round(horde**0.5), 40)
    depth = max(int(files * SPACING) + 24, 88)
    world = iso.World(92 + int(horde / files * SPACING) + 14, depth, seed=5, rules=rules)
    x, y = 36, depth // 2
    world.hour, world.day_length = 15.5, 1500
    _shape_land(world, x, y)
    _raise_walls(world, x, y)
    _people_town(world, x, y)
    corner = np.array([x + RIVER + 16, y - files * SPACING / 2])
    places = block(corner, -(-horde // files), files)[:horde]
    places += world.random.uniform(-0.1, 0.1, places.shape)
    is_ogre = np.arange(horde) % 61 == 30
    world.units.spawn(GOBLIN, places[~is_ogre], HORDE)
    world.units.spawn(OGRE, places[is_ogre], HORDE)
    return world


def _shape_land(world: iso.World, x: int, y: int) -> None:
    map, art, random = world.map, world.art, world.random
    down, across = np.indices(map.shape) + 0.5 - np.reshape((y, x), (2, 1, 1))
    from_town = (across**6 + down**6) ** (1 / 6)
    bank = abs(across - RIVER - 2.5 * np.sin(down / 9))
    map.height[:] = np.clip(np.minimum((HALF + 12 - from_town) / 8, (bank - 3.5) / 5), 0, 1) * HILL
    is_ford = abs(abs(down) % 48 - 24) < 4
    map.ground[np.sin(across / 5) + np.sin(down / 4 + across / 9) > 0.7] = art.texture("meadow")
    map.ground[bank < 3.4] = art.texture("sand")
    map.ground[(abs(down) < 2) & (across > 0) & (bank >= 3.4)] = art.texture("dirt")
    map.ground[np.maximum(abs(across), abs(down)) < HALF - 1] = art.texture("cobble")
    map.fluid[(bank < 2.4) & ~is_ford] = iso.Fluid.WATER

    inland = _add_coast(world)
    deck, span = map.add_floor(), np.s_[y - 3 : y + 3, x + RIVER - 6 : x + RIVER + 6]
    deck.ground[span] = art.texture("planks")
    deck.height[span] = np.minimum(0.3 * (6.5 - abs(np.arange(12) - 5.5)), 0.9)
    deck.wall[[y - 3, y + 2], x + RIVER - 4 : x + RIVER + 4] = 0.3
    deck.wall_texture[span] = art.texture("planks")

    is_wild = (from_town > HALF + 5) & (bank > 4) & (abs(down) > 5) & (inland > 3)
    for sprite, share, where in (
        ("pine", 0.1, ((across < -8) | (abs(down) > 30)) & (across < RIVER)),
        ("oak", 0.006, across < RIVER - 8),
        ("tuft", 0.05, across < RIVER + 14),
    ):
        tiles = np.argwhere(is_wild & where & (random.random(map.shape) < share))[:, ::-1]
        map.scenery.add(sprite, tiles + random.uniform(0.3, 0.7, tiles.shape))


def _add_coast(world: iso.World) -> NDArray[np.float64]:
    """Put the sea around the map, and return how far inland each tile is."""
    map, (down, across) = world.map, np.indices(world.map.shape) + 0.5
    to_x, to_y = np.minimum(across, map.size[0] - across), np.minimum(down, map.size[1] - down)
    rounded = 16 - np.hypot((16 - to_x).clip(0), (16 - to_y).clip(0))
    inland: NDArray[np.float64] = rounded - 6.5 + 0.8 * (np.sin(across / 4) + np.sin(down / 3.3))
    map.ground[inland < 1.8] = world.art.texture("sand")
    map.fluid[inland < 0], map.nav[inland < 0] = iso.Fluid.WATER, iso.Nav.IMPASSABLE
    map.height[inland < -1.2] = -0.95
    map.ground[np.minimum(to_x, to_y) < 3] = iso.NO_GROUND
    map.properties["island"] = True
    return inland


def _raise_walls(world: iso.World, x: int, y: int) -> None:
    map, units, along = world.map, world.units, np.arange(-HALF, HALF) + 0.5
    ring = np.stack(np.meshgrid(along, along), axis=-1).reshape(-1, 2)
    ring = ring[abs(ring).max(axis=1) > HALF - 1]
    beside_corner = abs(ring).min(axis=1) > HALF - 2
    beside_gate = (ring[:, 0] > 0) & (abs(ring[:, 1]) < 3)
    units.spawn(WALL, ring[~beside_corner & ~beside_gate] + np.array([x, y]))
    corners = (HALF - 1) * np.array([(-1, -1), (1, -1), (-1, 1), (1, 1)])
    units.spawn(TOWER, corners + np.array([x, y]))
    world.data["gatehouse"] = units.spawn(TOWER, [(x + HALF, y - 2), (x + HALF, y + 2)]).tolist()
    gate = world.add(iso.Gate((x + HALF - 1, y - 1, 1, 2), team=TOWN, name="gate"))
    doors = [(x + HALF - 0.5, y - 0.5), (x + HALF - 0.5, y + 0.5)]
    map.scenery.feature[map.scenery.add("door", doors, footprint=(0, 0))] = gate

    deck, planks = map.floors[1], world.art.texture("planks")
    stairs = HILL + np.minimum(0.4 * (HALF - 1.5 - abs(along[2:-2])), RAMPART)
    for tiles, heights in (
        (np.s_[y - HALF + 2 : y + HALF - 2, x + HALF - 3 : x + HALF - 1], stairs[:, None]),
        (np.s_[y + HALF - 2, x - HALF + 2 : x + HALF - 5], np.r_[stairs[:7], stairs[-8:]]),
        (np.s_[y - HALF + 1, x - HALF + 2 : x + HALF - 5], np.r_[stairs[:7], stairs[-8:]]),
    ):
        deck.ground[tiles], deck.height[tiles] = planks, heights


def _people_town(world: iso.World, x: int, y: int) -> None:
    map, units, middle = world.map, world.units, np.array([x, y], float)
    world.data["keep"] = keep = int(units.spawn(KEEP, (x - 5, y)))
    units.rally(keep, (x + 1, y + 5))
    map.scenery.add("cottage", middle + np.array([(-6, -5), (-2, -6), (-6, 5), (-2, 6)]))
    map.scenery.add("well", (x - 1.5, y + 2.5))
    for place in middle + np.array([(6.5, -3.5), (6.5, 3.5), (-2.5, -2.5), (13, -3.5), (13, 3.5)]):
        map.scenery.add("brazier", place)
        world.add(iso.Lamp(place, radius=7))
    along = np.arange(-5.5, 6, 0.7)
    posts = [np.c_[np.full(len(along), HALF - 1.5), along][abs(along) > 0.4]]
    posts += [np.c_[along[:8], np.full(8, side * (HALF - 1.5))] for side in (-1, 1)]
    units.hold(units.spawn(ARCHER, np.concatenate(posts) + middle, floor=1))
    units.hold(units.spawn(ARCHER, block(middle + np.array([-1, -2]), 3, 5)))
    units.spawn(SOLDIER, block(middle + np.array([2, -3]), 5, 9))
