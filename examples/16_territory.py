"""Your own system and map layer: two teams claim the ground, which an overlay shows."""

import numpy as np

import isolume as iso

COLORS = [(0, 0, 0, 0), (0.1, 0.3, 1, 0.55), (1, 0.1, 0.1, 0.55)]
rules = iso.Rules()


@rules.system(after="movement")
def claim(world):
    x, y = world.units.position[:].astype(int).clip(0, 23).T
    world.map["owner"][y, x] = world.units.team[:] + 1


class Territory(iso.Game):
    def draw(self):
        self.renderer.marks.overlay(self.world.map["owner"], COLORS)
        super().draw()


world = iso.World(24, 24, rules=rules)
world.map.height[:] = (1.5 - np.hypot(*(np.indices((24, 24)) - 12)) * 0.3).clip(0)
world.map.add_layer("owner", np.uint8, range=(0, 2))
for team, camp in enumerate([(8, 16), (16, 8)]):
    scouts = world.units.spawn(iso.UnitKind(), world.random.normal(camp, 1, (8, 2)), team)
    world.units.wander(scouts, radius=7, pause=0.2)
iso.run(Territory(world, iso.Camera((12, 12), zoom=0.7)))
