"""Your own numba code on the columns of units: a whirlpool that is not in the engine."""

import math

import numba
import numpy as np

import isolume as iso


@numba.njit
def swirl(position, heading, seconds):
    for unit in range(len(position)):
        x, y = position[unit, 0] - 20, position[unit, 1] - 20
        radius, angle = math.hypot(x, y), math.atan2(y, x)
        angle += 3 * seconds / radius
        position[unit] = 20 + radius * math.cos(angle), 20 + radius * math.sin(angle)
        heading[unit] = angle + math.pi / 2


class Whirlpool(iso.Game):
    def tick(self):
        with self.world.units.edit("position", "heading") as (position, heading):
            swirl(position, heading, 1 / self.world.tick_rate)


world = iso.World(40, 40)
radii, angles = np.linspace(2, 9, 54), np.arange(54) % 3 * math.tau / 3
places = 20 + radii[:, None] * np.c_[np.cos(angles), np.sin(angles)]
ids = world.units.spawn(iso.UnitKind(radius=0), places, team=np.arange(54) % 3)
world.units.play(ids, "walk")
iso.run(Whirlpool(world, iso.Camera((20, 20), zoom=0.7)))
