"""A formation holds on the march: it keeps to the road, narrows for a gate, and forms again."""

import numpy as np

import isolume as iso

world = iso.World(44, 30, seed=2)
map = world.map
map.ground[12:18], map.speed[12:18] = world.art.texture("dirt"), 1.4
map.wall[:, 22], map.wall_texture[:, 22] = 1.2, world.art.texture("palisade")
map.wall[14:16, 22] = 0
world.add(iso.Gate((22, 14, 1, 2), team=0))
map.scenery.add("house", [(28, 8), (33, 9)])
map.scenery.add("tuft", world.random.uniform(0, 1, (120, 2)) * map.size)

army = world.units.spawn(iso.UnitKind(speed=2), np.mgrid[12:19, 12:19].reshape(2, -1).T)
world.units.patrol(army, [(38, 15), (8, 15)], formation="box")

game = iso.Game(world)
game.orders = iso.MouseOrders(team=0, formation="box")  # drag with the right button for a line
iso.run(game)
