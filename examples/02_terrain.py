"""A map's layers are arrays, indexed [y, x]: an island from a formula."""

import numpy as np

import isolume as iso

world = iso.World(48, 48, seed=3)
map, texture = world.map, world.art.texture
y, x = np.indices(map.shape) + 0.5
from_peak = np.hypot(x - 25, y - 25) + 0.6 * np.sin(x / 2.5) * np.cos(y / 3)

# Small steps in height join as slopes, and large ones as cliffs.
map.height[:] = ((7 - from_peak) * 0.2).clip(0, 0.6)
map.height[from_peak > 9.5] = -0.9
map.height[from_peak < 3] += 1.4
map.fluid[from_peak > 8] = iso.Fluid.WATER
map.ground[from_peak > 6.3] = texture("sand")
map.ground[from_peak < 3] = texture("meadow")

map.scenery.add("tower", (25, 25))
for sprite, chance in {"pine": 0.1, "oak2": 0.05, "flowers": 0.2, "rock": 0.05}.items():
    grows = (abs(from_peak - 5) < 1.2) & (world.random.random(map.shape) < chance)
    map.scenery.add(sprite, np.c_[x[grows], y[grows]])

iso.run(world)
