"""A bridge is a second floor: one stream of people crosses it while another passes under."""

import numpy as np

import isolume as iso

world = iso.World(36, 36, seed=3)
map, art, units = world.map, world.art, world.units
map.ground[:, 15:21], map.ground[16:20] = art.texture("cobble"), art.texture("dirt")
map.ground[16:20, 15:21] = art.texture("cobble")
for sprite, count in ("oak", 24), ("bush", 30), ("tuft", 150):
    places = world.random.uniform(0, 36, (count, 2))
    map.scenery.add(sprite, places[(abs(places - 18) > 5 + 2 * (sprite == "oak")).all(axis=1)])

# Tiles join where their heights are within half a tile, so a ramp needs nothing more.
deck, span = map.add_floor(), np.s_[8:28]
deck.ground[15:21, span] = art.texture("planks")
deck.height[15:21, span] = np.minimum(0.4 * (10.5 - abs(np.arange(8, 28) - 17.5)), 2.4)
deck.wall[[15, 20], 13:23], deck.wall_texture[:] = 0.35, art.texture("brick")
map.wall[15:21, [13, 22]] = 2.3  # the piers

villager, soldier = iso.UnitKind(sprite="villager", speed=1.5), iso.UnitKind(speed=2)
for x, ends in (16, (34, 2)), (17, (34, 2)), (19, (2, 34)), (20, (2, 34)):
    starts = np.c_[np.full(12, x), world.random.uniform(2, 34, 12)]
    units.patrol(units.spawn(villager, starts), [(x, y) for y in ends])
guards = units.spawn(soldier, np.mgrid[2:8, 17:20].reshape(2, -1).T, team=1)
units.patrol(guards, [(32, 18), (4, 18)], formation="box")

game = iso.Game(world, iso.Camera((17, 17)))
game.orders = iso.MouseOrders(team=1)  # a right click sends them to the floor that is seen
iso.run(game)
