"""The demo's valley: a village west of a river, and a keep to the east."""

import numpy as np
from numpy.typing import NDArray

import isolume as iso
from isolume.demo import dungeon, furniture, quest
from isolume.demo.kinds import CART, HERO, rules

SIZE = 80
START = 33.5, 41.0
VILLAGE = 27, 40
ROAD_Y = 40
"""The road is this row and the next."""
RIVER_X = 41
KEEP = np.s_[22:37, 52:69]
GATE = 60, 36
CRATER = 62, 56
PIT = 50, 48
CAMPS = (52, 41), (13, 41), (31, 56), (30, 24)
WARDS = {"wood ward": (20.5, 66.5), "hill ward": (29.5, 17.5), "fire ward": (56.5, 68.5)}

VOLUNTEERS = (
    ("Captain", (15.5, 42.9), 3, False, "My guards are yours. We will follow where you lead."),
    ("Hunter", (22.5, 27.5), 3, True, "Goblins? My kin and I will bring our bows."),
    ("Watch", (47.5, 39.2), 2, False, "We saw their fires from the tower. Lead on."),
)
GOSSIP = (
    (
        "Miller",
        (31.5, 38.5),
        "Goblins cannot swim. You can, if the bridge is ever held against you.",
    ),
    ("Weaver", (23.5, 40.5), "Stand by the shrine, and its light will close your wounds."),
    ("Shepherd", (29.5, 46.5), "They say a lever opens the old keep. I never dared to try it."),
)

Y, X = np.indices((SIZE, SIZE)) + 0.5
Field = NDArray[np.float64]


def build() -> iso.World:
    """Return the demo's world at the start of the story, with the dungeon as a second level."""
    world = iso.World(SIZE, SIZE, seed=7, rules=rules)
    world.hour, world.day_length = 10, 2400
    world.levels.add("dungeon", dungeon.build())
    _shape_land(world)
    _build_keep(world)
    _build_village(world)
    _plant(world)
    for name, place in WARDS.items():
        furniture.ward(world, place, name, quest.WARD_FLAG)
    _add_people(world)
    quest.begin(world)
    quest.advance(world, "elder", "Elder")
    return world


def _noise(world: iso.World, wavelength: float) -> Field:
    """Return smooth noise for each tile, mostly between -1 and 1. It is a sum of eight waves."""
    angles, phases = world.random.uniform(0, 2 * np.pi, (2, 8, 1, 1))
    lengths = wavelength * world.random.uniform(0.6, 1.4, (8, 1, 1))
    waves = np.sin((X * np.cos(angles) + Y * np.sin(angles)) * 2 * np.pi / lengths + phases)
    return np.asarray(waves.sum(axis=0) / 3)


def _distance(x: float, y: float) -> Field:
    return np.asarray(np.hypot(X - x, Y - y))


def _from_river() -> Field:
    bend = 4 * np.sin((Y - ROAD_Y - 1) / 9) ** 3 + 2.5 * np.sin((Y - ROAD_Y - 1) / 14) ** 3
    return np.asarray(abs(X - RIVER_X - bend))


def _shape_land(world: iso.World) -> None:
    map, texture, river, rough = world.map, world.art.texture, _from_river(), _noise(world, 7)
    settled = np.min([_distance(*VILLAGE) - 9, abs(Y - ROAD_Y - 1) - 3, river - 4], axis=0)
    settled = np.min(
        [settled, _distance(60, 30) - 13, _distance(*CRATER) - 7, _distance(*PIT) - 5], axis=0
    )
    hills = (1.1 + _noise(world, 22)).clip(0) * 1.3
    map.height[:] = np.minimum(hills, settled.clip(0) * 0.3)
    highland = (np.minimum(X * 1.1, Y) + 2 * rough < 11) & (river > 5)
    map.height[highland] += 1.6

    map.ground[_noise(world, 13) > 0.45] = texture("meadow")
    map.ground[river < 3.1 + 0.5 * rough] = texture("sand")
    map.fluid[river < 2.1] = iso.Fluid.WATER
    map.height[river < 1.1] = -0.95

    crater = _distance(*CRATER) + 0.7 * rough
    map.ground[crater < 6.5] = texture("rock")
    map.ground[crater < 5] = texture("basalt")
    map.fluid[crater < 3.4] = iso.Fluid.LAVA
    pit = _distance(*PIT) + 0.4 * rough
    map.ground[pit < 3.8] = texture("rock")
    map.height[pit < 2.2] = -3

    road = (abs(Y - ROAD_Y - 1) < 1) & (X > 12) & (GATE[0] + 2 > X) & (map.fluid == 0)
    map.ground[road] = map.ground[GATE[1] : ROAD_Y, GATE[0] - 1 : GATE[0] + 2] = texture("dirt")
    map.scenery.add("bridge", (RIVER_X, ROAD_Y + 1))


def _build_keep(world: iso.World) -> None:
    map, texture = world.map, world.art.texture
    (top, bottom), (left, right) = ((side.start, side.stop) for side in KEEP)
    inside = np.s_[top + 1 : bottom - 1, left + 1 : right - 1]
    map.wall[KEEP], map.wall[inside] = 1.75, 0
    map.wall[KEEP][np.ix_([0, 1, -2, -1], [0, 1, -2, -1])] = 2.75
    map.wall[top + 6, left + 1 : right - 1] = 1.5
    map.wall[top + 6, left + 3 : left + 5] = map.wall[top + 6, right - 5 : right - 3] = 0
    map.occluder[:] = map.wall > 0
    map.ground[KEEP], map.wall_texture[inside] = texture("flagstone"), texture("darkbrick")
    map.light[inside] = np.where(map.wall[inside] > 2, 0, -1)
    map.scenery.add("pillar", [(left + x + 0.5, top + 10.5) for x in (3, 6, 10, 13)])
    for side in -2, 2:
        furniture.torch(world, (GATE[0] + 0.5 + side, GATE[1] + 1.5))
    furniture.lever(world, (GATE[0] + 3, GATE[1] + 1), (GATE[0] - 1, GATE[1], 3, 1), "lever")
    world.add(iso.Spawner((left + 1, top + 1, 15, 13), name="keep", density=0.04, delay=120))
    portal = left + 7.5, top + 2.5, 2, 2
    middle, flag = (portal[0] + 1, portal[1] + 1), quest.PORTAL_FLAG
    way_in = quest.place_of(world.levels["dungeon"], "start")
    world.add(
        iso.Teleport(
            portal, name="portal", team=0, flag=flag, level="dungeon", to=way_in, script="descend"
        )
    )
    world.add(iso.PlaceScenery(portal, sprite="portal", flag=flag))
    world.add(iso.Effect(middle, style="magic", size=1.8, color=(0.75, 0.45, 1), flag=flag))
    world.add(iso.Lamp(middle, color=(0.7, 0.4, 1), flag=flag))
    for x in left + 3.5, right - 3.5:
        furniture.brazier(world, (x, top + 3.5))


def _build_village(world: iso.World) -> None:
    map, (x, y) = world.map, VILLAGE
    map.ground[_distance(x, y + 1) + 0.5 * _noise(world, 5) < 5] = world.art.texture("dirt")
    map.ground[_distance(x, y + 1) < 3.2] = world.art.texture("cobble")
    add = map.scenery.add
    add("house", [(x - 1.5, y - 5), (x - 6, y + 5.5)], turns=[0, 3])
    add("cottage", [(x + 4, y - 4), (x - 6, y - 3), (x + 1, y + 8)], turns=[0, 3, 2])
    add("well", (x - 0.5, y + 2.5))
    add("haystack", [(x + 6.5, y + 5.2), (x + 8, y + 6), (x - 4, y + 9)])
    furniture.shrine(world, (x - 0.5, y - 1.5))
    for place in (x + 3.5, y - 0.6), (x - 4.2, y + 0.5), (x + 2.5, y + 4.6):
        furniture.torch(world, place)
    for place, height in ((x - 0.75, y - 5), 3.2), ((x - 6, y + 4.8), 3.2):
        world.add(iso.Effect(place, style="smoke", height=height, size=0.9))
    add("barrel", [(x + 0.6, y - 4.4), (x + 1.3, y - 4.7), (x + 5.5, y - 3.4)])
    add("fence", [(x + 4.5 + step, y + 3.5) for step in range(5)])
    for side in -3.5, 3.5:
        furniture.torch(world, (RIVER_X + side, y + 1 + side * 0.43))
    add("tower", (RIVER_X + 6, y - 3))


def _add_people(world: iso.World) -> None:
    (x, y), add = VILLAGE, world.add
    add(iso.Marker(START, name="start"))
    add(iso.Npc((x + 0.6, y + 1.4), name="Elder", kind="elder", script="hear_elder"))
    add(
        iso.Trigger(
            (x - 5, y - 4, 11, 10), on="stay", team=0, name="village", script="enter_village"
        )
    )
    for camp in CAMPS:
        add(iso.Marker(camp, type="camp"))
    for name, place, count, bows, answer in VOLUNTEERS:
        data = {
            "count": count,
            "bows": bows,
            "answer": answer,
            "portrait": "villager" if bows else "soldier",
        }
        add(
            iso.Npc(
                place, name=name, kind="villager" if bows else "sentry", script="recruit", data=data
            )
        )
    for name, place, says in GOSSIP:
        add(iso.Npc(place, name=name, kind="villager", behaviour="wander", says=says))
    add(
        iso.Npc(
            (17, y + 0.5),
            name="Carter",
            kind=CART,
            behaviour="patrol",
            route=((22, y + 1.5),),
            says="Mind the wheels!",
        )
    )
    world.hero, world.eyes = int(world.units.spawn(HERO, START)), 0
    world.units.attach(world.hero, quest.TORCH)


def _plant(world: iso.World) -> None:
    map, random = world.map, world.random
    green = np.isin(map.ground, [world.art.texture(name) for name in ("grass", "meadow")])
    open_land = (_distance(*VILLAGE) > 10) & (abs(Y - ROAD_Y - 1) > 3) & (_distance(60, 31) > 13)
    for place in *CAMPS, *(volunteer[1] for volunteer in VOLUNTEERS):
        open_land &= _distance(*place) > 3
    woods, high = (_noise(world, 17) + 0.1).clip(0.04, 0.6) * open_land, map.height > 2
    stony, shore = map.ground == world.art.texture("rock"), abs(_from_river() - 2.6) < 0.5
    chances = {
        "pine": green * high * woods * 0.4,
        "oak": green * ~high * woods * 0.17,
        "oak2": green * ~high * woods * 0.06,
        "bush": green * woods * 0.06,
        "flowers": green * 0.02,
        "tuft": green * 0.05,
        "stump": green * woods * 0.012,
        "rock": green * open_land * 0.004 + stony * 0.05,
        "boulder": green * open_land * 0.003 + stony * 0.03,
        "reeds": shore * (abs(Y - ROAD_Y - 1) > 2) * 0.3,
    }
    for sprite, chance in chances.items():
        tiles = np.argwhere(world.walkable() & (random.random(map.shape) < chance))[:, ::-1]
        map.scenery.add(sprite, tiles + random.uniform(0.35, 0.65, tiles.shape))
