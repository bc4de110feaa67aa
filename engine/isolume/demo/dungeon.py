"""The ogre king's lair."""

import numpy as np

import isolume as iso
from isolume.demo import furniture, quest
from isolume.demo.kinds import HORDE, KING, OGRE, rules

# `#` wall, `~` lava, `=` acid, `o` pit, `,` rubble, `G` gate, `L` its lever, `B` brazier, `I`
# pillar, `S` shrine, `C` crystal, `x` bones, `$` chest, `@` the way in, `O` ogre and `K` the king.
PLAN = """
##############################################
#.........########.............###############
#.B.....B.########..===....===.###..$....$...#
#.........########.=====..====.###.B..x....B.#
#....@.............====....==..###...........#
#..................==..x...........,,..O..L..#
#.........########.............,,,,,,........#
#.B.....B.########....B....==..###...x.....B.#
#.........########.===....====.###...........#
####...###########.====..=====.###############
####...###########.............###############
####...################...####################
#.$.......#############...####################
#.oo...oo.#########...........################
#.ooo..oo.#########.B.......B.################
#..oo.....#########.....S.....################
#.x....oo.#########...........################
#..oo..oo.#########.I.......I.################
#..oo.................,,......################
#.......B...........x.........################
#.........#########...........################
#######################GGG####################
#######################...####################
############.........................#########
############.~~~~~...I.....I...~~~~~.#########
############.~~~~~~...........~~~~~~.#########
############..~~~~~...........~~~~~..#########
############....~~...I.....I...~~....#########
############.B.....x...............B.#########
############.......O.........O.......#########
############..~~~....I.....I....~~~..#########
############.~~~~~......K......~~~~~.#########
############.~~~~~~...........~~~~~~.#########
############.~~~~~...B..C..B...~~~~~.#########
############.........................#########
##############################################
"""
GOBLIN_HOLES = (19, 1, 12, 10), (1, 12, 9, 9), (34, 2, 11, 7), (19, 23, 11, 6)


def build() -> iso.World:
    """Return the dungeon level, built from the text in `PLAN`."""
    plan = np.array([list(line) for line in PLAN.split()])
    world = iso.World(*plan.shape[::-1], seed=8, rules=rules)
    map, texture = world.map, world.art.texture

    def places(mark: str) -> list[tuple[float, float]]:
        return [(x + 0.5, y + 0.5) for y, x in np.argwhere(plan == mark).tolist()]

    map.light[:], map.ground[:], map.wall_texture[:] = (
        -1,
        texture("flagstone"),
        texture("darkbrick"),
    )
    map.occluder[:] = rock = np.isin(plan, ["#", "G"])
    map.wall[rock], map.wall_texture[plan == "G"] = 1.5, texture("palisade")
    map.height[plan == "o"], map.nav[plan == ","], map.ground[plan == ","] = (
        -3,
        iso.Nav.SLOW,
        texture("rock"),
    )
    for mark, fluid in ("~", iso.Fluid.LAVA), ("=", iso.Fluid.ACID):
        map.fluid[plan == mark], map.ground[plan == mark] = fluid, texture("basalt")
    for mark, sprite in {"I": "pillar", "x": "bones", "C": "crystal"}.items():
        map.scenery.add(sprite, places(mark))
    for place in places("B"):
        furniture.brazier(world, place)
    for place in places("$"):
        furniture.chest(world, place)
    for place in places("~")[::14]:
        world.add(iso.Effect(place, style="sparks", size=0.9))
    furniture.shrine(world, places("S")[0])
    (x, y), (left, top) = places("L")[0], places("G")[0]
    furniture.lever(world, (int(x), int(y)), (int(left), int(top), 3, 1), "gate lever")
    x, y = places("C")[0]
    world.add(iso.Lamp((x, y), color=(0.7, 0.5, 1), radius=6))
    world.add(
        iso.Trigger(
            furniture.tile_of((x, y)),
            on="use",
            name="crystal",
            script="take_crystal",
            data={"portrait": "crystal"},
        )
    )
    world.add(iso.Marker(places("@")[0], name="start"))
    world.add(iso.Marker(places("K")[0], name="throne"))
    for area in GOBLIN_HOLES:
        world.add(iso.Spawner(area, kind="goblin", density=0.09, delay=90))
    world.units.spawn(OGRE, places("O"), HORDE)
    king = world.units.spawn(KING, places("K"), HORDE)
    world.units.attach(king, iso.Lamp(color=(0.6, 0.3, 1), radius=4, brightness=0.6))
    world.units.attach(king, iso.Effect(style="magic", size=1.5, color=(0.8, 0.3, 1), height=0.4))
    quest.begin(world)
    return world
