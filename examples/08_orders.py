"""Drag a box around soldiers, then right-click to send them, as in a strategy game."""

import numpy as np

import isolume as iso

world = iso.World(40, 40, seed=4)
map = world.map
y, x = np.indices(map.shape)
map.ground[np.sin(x / 3) + np.cos(y / 4) > 0.8] = world.art.texture("meadow")
map.ground[19:22] = world.art.texture("dirt")
map.scenery.add("house", [(15, 15), (21, 14)])
map.scenery.add("haystack", [(25.5, 15.5), (18.5, 27.5), (17.5, 26)])
map.scenery.add("tuft", world.random.uniform(0, 40, (150, 2)))
world.units.spawn(iso.UnitKind(sprite="soldier"), np.mgrid[14:18, 19:23].reshape(2, -1).T)

game = iso.Game(world)
game.orders = iso.MouseOrders(team=0, formation="wedge")
iso.run(game)
