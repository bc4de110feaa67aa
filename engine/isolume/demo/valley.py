"""The demo's valley: a village west of a river, and a keep to the east."""

import numpy as np

import isolume as iso
from isolume.demo import dungeon, furniture, keep, land, quest
from isolume.demo.keep import GATE
from isolume.demo.kinds import CART, ELDER, HERO, rules
from isolume.demo.land import RIVER_X, ROAD_Y, VILLAGE, distance

START = 33.5, 41.0
CAMPS = (52, 41), (13, 41), (31, 57), (22, 23)
WARDS = {"wood ward": (20.5, 66.5), "hill ward": (26.5, 19.5), "fire ward": (56.5, 68.5)}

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


def build() -> iso.World:
    """Return the demo's world at the start of the story, with the dungeon as a second level."""
    world = iso.World(land.SIZE, land.SIZE, seed=7, rules=rules)
    world.hour, world.day_length = 10, 2400
    world.levels.add("dungeon", dungeon.build())
    world.map.add_floor()  # for the high bridge, and the keep's terrace
    land.shape(world)
    keep.build(world)
    _build_village(world)
    _build_graveyard(world)
    land.plant(world, [*CAMPS, land.GRAVEYARD, *(volunteer[1] for volunteer in VOLUNTEERS)])
    for name, place in WARDS.items():
        furniture.ward(world, place, name, quest.WARD_FLAG)
    _add_people(world)
    quest.begin(world)
    quest.advance(world, "elder", "Elder")
    return world


def _build_village(world: iso.World) -> None:
    map, (x, y) = world.map, VILLAGE
    map.ground[distance(x, y + 1) + 0.5 * land.noise(world, 5) < 5] = world.art.texture("dirt")
    map.ground[distance(x, y + 1) < 3.2] = world.art.texture("cobble")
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
    map.ground[GATE[1] + 1 : ROAD_Y, GATE[0] - 1 : GATE[0] + 2] = world.art.texture("cobble")
    field = np.indices((6, 6)).reshape(2, -1).T - 3 + land.FIELD
    map.ground[field[:, 1], field[:, 0]] = world.art.texture("dirt")
    add("wheat", field + 0.5)


def _build_graveyard(world: iso.World) -> None:
    (x, y), add = land.GRAVEYARD, world.map.scenery.add
    world.map.ground[distance(x, y) + 0.6 * land.noise(world, 4) < 3.6] = world.art.texture("moss")
    add("tomb", [(x - 1.5, y), (x + 0.5, y + 1), (x + 2.5, y)])
    add("statue", (x + 0.5, y - 1.5))
    add("dead_tree", [(x - 2.5, y - 2.5), (x + 3.5, y + 2.5)])
    add("rubble", [(x - 1, y + 2.5), (x + 2.5, y - 2.2)], turns=[0, 1])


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
    world.units.tint[world.units.of_kind(ELDER)] = 1.25, 1.2, 1.1
