"""The ogre king's lair."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

import isolume as iso
from isolume.demo import furniture, quest
from isolume.demo.kinds import HORDE, KING, OGRE, rules

# `#` rock, `~` lava, `=` water, `o` pit, `,` rubble, `G` gate, `L` its lever, `B` brazier, `t` a
# torch on the wall, `S` shrine, `C` crystal, `$` chest, `@` the way in, `O` ogre and `K` the king.
PLAN = """
##############################################
#c.t.f.t.b########c.t...f...t.b###bc.t.f.t.cb#
#.........########..===...===..###..$....$...#
#t......A.###t####t==I==.==I==.###t..T..x....#
#....@.............=====.=====...........O..L#
#f.....................x.........,,..........#
#t......A.########..===...===..........T.....#
#.........########t==I==.==I==.###t..........#
#b,......x########.=====.=====.###bb..E..E..c#
####...###########..===...===..###############
####t..###########b,....B.....x###############
####...################...####################
#.$t...t.,#############t..####################
#.oo......#########At.f...f.tA################
#tooo..R..#########...........################
#..oo.....#########t....S.....################
#fx....R..#########...........################
#t.oo....,#########.I.......I.################
#.ooo..R....t...t.....,.......################
#..o................x........b################
#,..x..B.x#########cb.........################
#######################GGG####################
#######################...####################
#######################t..####################
##########..t.f.t.f.tA.....At.f.t.c.b#########
##########t....~~~~~........~~~~.....#########
##########f.B..I~~~~I.......I~~~I..x.#########
##########t........O.................#########
##########.C.........................#########
##########fH.K.......................#########
##########.........................B.#########
##########t....................O.....#########
##########f.B..I~~~~I...I~~~I...I....#########
##########t....~~~~~..B..~~~.....,...#########
##########b.x........,...........x.cb#########
##############################################
"""
PROPS = {
    "I": "pillar",
    "A": "statue",
    "R": "tomb",
    "T": "table",
    "E": "bed",
    "b": "barrel",
    "c": "crates",
    "x": "bones",
    ",": "rubble",
    "C": "crystal",
}
"""The plan's other letters, but for `f`, a banner, and `H`, the throne."""
LEVELS = (
    (np.s_[:9, :13], 1.6),
    (np.s_[12:22, :], 0.8),
    (np.s_[:9, 33:], 0.8),
    (np.s_[24:, :14], 1.2),
)
"""The parts that are raised, with their heights."""
STAIRS = (
    (np.s_[4:6, 13:17], (1.4, 1, 0.6, 0.2), 1),
    (np.s_[9:12, 4:7], [[1.45], [1.2], [0.95]], 0),
    (np.s_[11:13, 23:26], [[0.2], [0.6]], 2),
    (np.s_[4:7, 31:33], (0.2, 0.6), 3),
    (np.s_[22:24, 23:26], [[0.6], [0.2]], 0),
    (np.s_[27:32, 14:17], (1, 0.6, 0.2), 1),
)
"""Each flight's tiles, their heights, and the quarter turns that make its texture lead down."""
WALL_HEIGHT, BEHIND_POSTS = 2, np.s_[22, [22, 26]]
GLOWS = (5, 4.5), (24.5, 5.5), (39, 5), (6, 16), (24.5, 18), (14, 29.5), (22, 29.5), (31, 29.5)
"""The middles of the rooms."""
POOL = iso.FluidStyle((0.14, 0.42, 0.5), (0.04, 0.18, 0.32), speed=0.4, clarity=0.5)
MAGMA = iso.FluidStyle((0.72, 0.2, 0.04), (0.1, 0.04, 0.03), (1, 0.6, 0.2), 0.2, 0.8, crust=1)
GOBLIN_HOLES = (19, 1, 12, 10), (1, 12, 9, 9), (34, 2, 11, 7), (19, 25, 11, 6)

TILES = np.pad([list(line) for line in PLAN.split()], (0, 6), "edge")


def build() -> iso.World:
    """Return the dungeon level, built from the text in `PLAN`."""
    world = iso.World(*TILES.shape[::-1], seed=8, rules=rules)
    _dig(world)
    _furnish(world)
    world.add(iso.Marker(_places("@")[0], name="start"))
    world.add(iso.Marker(_places("K")[0], name="throne"))
    for area in GOBLIN_HOLES:
        world.add(iso.Spawner(area, kind="goblin", density=0.09, delay=90))
    world.units.spawn(OGRE, _places("O"), HORDE)
    king = world.units.spawn(KING, _places("K"), HORDE)
    world.units.scale[king], world.units.heading[king] = 1.3, 0
    quest.begin(world)
    return world


def _places(mark: str) -> list[furniture.Place]:
    return [(x + 0.5, y + 0.5) for y, x in np.argwhere(mark == TILES).tolist()]


def _highest_within(values: NDArray[Any], reach: int) -> NDArray[Any]:
    """Return for each tile the greatest value in the square around it."""
    side = 2 * reach + 1
    squares = sliding_window_view(np.pad(values, reach, "edge"), (side, side))
    return np.asarray(squares.max(axis=(2, 3)))


def _dig(world: iso.World) -> None:
    map, texture, rock = world.map, world.art.texture, TILES == "#"
    map.light[:], map.ground[:] = -1, texture("paving")
    map.wall_texture[:] = map.cliff[:] = texture("sandstone")
    map.ground[28:31, 10:26] = map.ground[24:28, 23:26] = texture("carpet")
    for tiles, height in LEVELS:
        map.height[tiles] = height
    for flight, heights, turns in STAIRS:
        map.height[flight], map.rotation[flight] = heights, turns
        map.ground[flight] = texture("stairs")

    # A wall is a strip of dark ground that stands above the rooms near it. The rock behind it is
    # never revealed, so it is left out, or the wall would seem to float.
    walls = rock & _highest_within(~rock, 1)
    levels = _highest_within(np.where(rock, 0, map.height[:]), 2)
    map.height[rock], map.ground[rock] = 0, iso.NO_GROUND
    map.height[walls], map.ground[walls] = levels[walls] + WALL_HEIGHT, texture("basalt")
    # Ground has no face toward a neighbour as high, so while the tiles behind the gate are hidden,
    # its posts would have a hole there. A wall leaves that face in place.
    map.wall[BEHIND_POSTS], map.height[BEHIND_POSTS] = map.height[BEHIND_POSTS], 0
    # With no fog, a dark casing hides the outer faces, which no torch lights.
    casing = _highest_within(walls, 1) & rock & ~walls
    map.wall[casing] = _highest_within(map.height[:], 1)[casing]
    map.wall_texture[casing] = texture("basalt")
    map.nav[rock], map.occluder[:] = iso.Nav.IMPASSABLE, rock | (TILES == "G")
    map.wall[TILES == "G"] = WALL_HEIGHT
    map.wall_texture[TILES == "G"] = texture("palisade")

    map.height[TILES == "o"], map.nav[TILES == ","] = -3, iso.Nav.SLOW
    for mark, fluid in ("~", MAGMA), ("=", POOL):
        map.fluid[mark == TILES] = world.art.fluid(fluid)
    map.ground[TILES == "~"] = texture("basalt")


def _furnish(world: iso.World) -> None:
    scenery = world.map.scenery
    for mark, sprite in PROPS.items():
        scenery.add(sprite, _places(mark))
    scenery.add("throne", _places("H"), turns=3)
    for place in _places("f"):
        furniture.hang(world, "banner", place)
    for mark, add in ("t", furniture.sconce), ("B", furniture.brazier), ("$", furniture.chest):
        for place in _places(mark):
            add(world, place)
    for place in _places("~")[2::7]:
        world.add(iso.Effect(place, style="sparks", size=0.7))
    for place in GLOWS:
        furniture.glow(world, place)
    furniture.shrine(world, _places("S")[0])
    (x, y), (left, top) = _places("L")[0], _places("G")[0]
    furniture.lever(world, (int(x), int(y)), (int(left), int(top), 3, 1), "gate lever")
    crystal = _places("C")[0]
    world.add(iso.Lamp(crystal, color=(0.5, 0.7, 1), radius=3, brightness=0.6, flicker=0))
    world.add(
        iso.Trigger(
            furniture.tile_of(crystal),
            on="use",
            name="crystal",
            script="take_crystal",
            data={"portrait": "crystal"},
        )
    )
