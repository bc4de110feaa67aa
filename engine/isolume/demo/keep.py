"""The keep: a hall, the terrace on top of it, and on that a great tower with a slate roof."""

import numpy as np

import isolume as iso
from isolume.demo import furniture, quest

LEFT, TOP, RIGHT, BOTTOM = 52, 22, 69, 37
GATE = 60, 36
HALL = 2.8
"""The height of the hall, and so of the terrace."""
TOWER = np.s_[24:31, 56:65]
STOREY = 2.4


def build(world: iso.World) -> None:
    """Add the keep, with its gate, its garrison and the portal to the dungeon."""
    _raise_hall(world)
    _furnish_hall(world)
    _lay_terrace(world)
    _raise_tower(world)


def _raise_hall(world: iso.World) -> None:
    map, texture, (x, y) = world.map, world.art.texture, GATE
    whole, inside = np.s_[TOP:BOTTOM, LEFT:RIGHT], np.s_[TOP + 1 : BOTTOM - 1, LEFT + 1 : RIGHT - 1]
    map.wall[whole], map.wall[inside] = HALL, 0
    map.wall[TOP + 6, LEFT + 1 : RIGHT - 1] = HALL
    map.wall[TOP + 6, LEFT + 3 : LEFT + 5] = map.wall[TOP + 6, RIGHT - 5 : RIGHT - 3] = 0
    map.occluder[whole] = map.wall[whole] > 0
    map.light[inside] = np.where(map.wall[inside], 0, -1)
    map.ground[whole], map.wall_texture[whole] = texture("paving"), texture("sandstone")
    map.ground[TOP + 8 : y, x - 1 : x + 2] = texture("carpet")
    map.wall_texture[y, x - 1 : x + 2] = texture("palisade")
    corners = [(x, y) for x in (LEFT - 0.5, RIGHT + 0.5) for y in (TOP + 0.5, BOTTOM - 0.5)]
    map.scenery.add("turret", corners)
    for side in -1, 1:
        furniture.sconce(world, (x + 0.5 + 2 * side, y + 1.5))
        furniture.hang(world, "window", (x + 0.5 + 6 * side, y + 1.5))
        furniture.hang(world, "banner", (x + 0.5 + 4 * side, y + 1.5))
    furniture.lever(world, (x + 3, y + 1), (x - 1, y, 3, 1), "lever")

    stairs = np.s_[TOP + 4 : TOP + 12, RIGHT : RIGHT + 2]  # outside, up to the terrace
    map.height[stairs] = np.minimum(np.arange(8, 0, -1) * 0.45 - 0.2, HALL)[:, None]
    map.ground[stairs], map.cliff[stairs] = texture("stairs"), texture("sandstone")
    map.ground[TOP + 4 : TOP + 6, RIGHT : RIGHT + 2] = texture("flagstone")


def _furnish_hall(world: iso.World) -> None:
    add = world.map.scenery.add
    add("pillar", [(LEFT + x + 0.5, TOP + 10.5) for x in (3, 6, 10, 13)])
    add("statue", [(LEFT + x + 0.5, TOP + 7.5) for x in (6, 10)])
    add("crates", [(LEFT + 1.5, TOP + 7.5), (LEFT + 1.5, BOTTOM - 1.5), (RIGHT - 1.5, TOP + 1.5)])
    add("rubble", [(LEFT + 4.5, TOP + 12.5), (RIGHT - 2.5, TOP + 9.5), (LEFT + 2.5, TOP + 4.5)])
    furniture.hang(world, "banner", (LEFT + 8.5, TOP + 7.5))
    for x, y in (1, 10), (5, 7), (11, 7), (15, 7), (5, 1), (11, 1):
        furniture.sconce(world, (LEFT + x + 0.5, TOP + y + 0.5))
    for across in LEFT + 3.5, RIGHT - 3.5:
        furniture.brazier(world, (across, TOP + 3.5))
    furniture.glow(world, (GATE[0] + 0.5, TOP + 10.5))
    world.add(iso.Spawner((LEFT + 1, TOP + 1, 15, 13), name="keep", density=0.04, delay=120))
    portal = LEFT + 7.5, TOP + 2.5, 2, 2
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


def _lay_terrace(world: iso.World) -> None:
    terrace, whole, add = world.map.floors[1], np.s_[TOP:BOTTOM, LEFT:RIGHT], world.map.scenery.add
    terrace.ground[whole], terrace.height[whole] = world.art.texture("flagstone"), HALL
    terrace.cliff[whole] = world.map.cliff[whole] = world.art.texture("sandstone")
    across, down = np.arange(LEFT + 1, RIGHT - 1) + 0.5, np.arange(TOP + 2, BOTTOM - 2) + 0.5
    sides = (
        [(x, BOTTOM - 0.5) for x in across],
        [(LEFT + 0.5, y) for y in down],
        [(x, TOP + 0.5) for x in across],
        [(RIGHT - 0.5, y) for y in down if not TOP + 4 < y < TOP + 6],  # the stairs' landing
    )
    for turns, places in enumerate(sides):
        add("battlement", places, turns=turns, floor=1)
    add("crates", [(LEFT + 2.5, TOP + 10.5), (RIGHT - 2.5, TOP + 1.5)], floor=1)
    add("barrel", [(LEFT + 2.4, TOP + 11.5), (LEFT + 3.3, TOP + 11.2)], floor=1)
    add("statue", [(GATE[0] + 0.5 + side, TOP + 10.5) for side in (-2, 2)], floor=1)
    for side in -4, 4:
        furniture.brazier(world, (GATE[0] + 0.5 + side, BOTTOM - 2.5), floor=1)
    furniture.chest(world, (GATE[0] + 0.5, TOP + 10.5), floor=1)


def _raise_tower(world: iso.World) -> None:
    terrace, roof, texture = world.map.floors[1], world.map.add_floor(), world.art.texture
    (top, bottom), (left, right) = ((side.start, side.stop) for side in TOWER)
    pitch = 0.48 * ((bottom - top) // 2 - abs(np.arange(top, bottom) - (top + bottom) // 2))
    ridge = STOREY + pitch[:, None]
    terrace.wall[TOWER], terrace.wall_texture[TOWER] = ridge, texture("sandstone")
    roof.ground[TOWER], roof.height[TOWER] = texture("slate"), HALL + ridge + 0.2
    roof.nav[TOWER], roof.cliff[TOWER] = iso.Nav.IMPASSABLE, texture("planks")
    roof.rotation[top : (top + bottom) // 2, left:right] = 2
    for x in range(left + 1, right - 1):
        for y in top - 1, bottom:
            art = "window" if (x - left) % 2 else "banner"
            furniture.hang(world, art, (x + 0.5, y + 0.5), floor=1)
    for y in range(top + 1, bottom, 2):
        for x in left - 1, right:
            furniture.hang(world, "window", (x + 0.5, y + 0.5), floor=1)
