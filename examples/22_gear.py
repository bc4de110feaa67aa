"""Gear is layered on a unit, and each unit has its own look. Point at one to outline it."""

import numpy as np

import isolume as iso

GEAR = ["hero_helmet", "hero_armor", "hero_tower_shield", "hero_flame_sword"]


class Parade(iso.Game):
    def setup(self):
        self.world = world = iso.World(16, 16)
        self.camera = iso.Camera((8, 8), zoom=2)
        world.hour, world.day_length, units = 16, 40, world.units
        world.map.ground[5:11, 4:12] = world.art.texture("cobble")
        world.map.scenery.add("brazier", [(4.5, 5.5), (11.5, 10.5)])
        world.add(iso.Lamp((8, 8), radius=7, height=2))

        places = np.linspace((5, 9), (9, 5), 5)
        self.heroes = units.spawn(iso.UnitKind(sprite="hero", speed=1), places)
        for count, piece in enumerate(GEAR, 1):  # each wears one more piece than the last
            units.equip(self.heroes[count:], piece.removeprefix("hero_"), piece)
        units.follow(self.heroes, np.stack([places + 0.8, places], axis=1), loop=True)

        places = np.linspace((7.5, 11.5), (11.5, 7.5), 4)
        giant, ghost, frozen, self.burning = units.spawn(iso.UnitKind(sprite="goblin"), places)
        units.scale[giant], units.tint[giant] = 1.7, (1.3, 0.6, 0.5)
        units.opacity[ghost], units.lift[ghost] = 0.5, 0.5
        units.tint[frozen], units.animation_speed[frozen] = (0.9, 1.3, 3), 0
        self.dissolved = units.add_column("dissolved")
        self.renderer.effect_columns = ["dissolved"]

    def update(self, seconds):
        super().update(seconds)
        units, hit = self.world.units, self.renderer.pick(self.input.cursor)
        self.dissolved[self.burning] = 0.5 - 0.5 * np.cos(self.world.time)
        units.outline[:] = 0
        if hit and hit.kind == "unit":
            units.outline[hit.id] = 1, 0.9, 0.2, 1


iso.run(Parade)
