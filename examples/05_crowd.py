"""One call orders a whole army: 2,000 soldiers cross a river by two fords."""

import numpy as np

import isolume as iso

world = iso.World(128, 128)
map = world.map
y, x = np.indices(map.shape)
from_river = abs(x - 64 - 3 * np.sin(y / 7))
map.ground[from_river < 5] = world.art.texture("sand")
map.fluid[(from_river < 3) & (abs(abs(y - 64) - 8) > 2)] = iso.Fluid.WATER

ranks = np.indices((20, 50)).reshape(2, -1).T * 0.7
for team, corner, goal in (0, (45, 28), (85, 54)), (3, (45, 66), (85, 76)):
    army = world.units.spawn(iso.UnitKind(sprite="soldier", speed=4), ranks + corner, team)
    world.units.move_to(army, goal)

iso.run(iso.Game(world, iso.Camera((62, 62), zoom=0.4)))
