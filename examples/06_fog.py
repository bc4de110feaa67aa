"""Fog of war. Walk with WASD: walls hide what is behind them, and the map remembers."""

import numpy as np

import isolume as iso


class Scout(iso.Game):
    def setup(self):
        self.world = world = iso.World(40, 40, seed=2)
        map = world.map
        map.ground[18:22, :] = world.art.texture("dirt")
        map.wall[17, 12:17] = map.wall[17, 19:22] = map.wall[23, 20:25] = 1.2
        map.occluder[:] = map.wall > 0
        for sprite in "pine", "oak2", "bush", "flowers":
            places = world.random.uniform(0, 40, (45, 2))
            map.scenery.add(sprite, places[abs(places[:, 1] - 20.5) > 4])
        goblins = np.c_[np.arange(8, 36, 3), np.full(10, 15.5)]
        world.units.wander(world.units.spawn(iso.UnitKind(sprite="goblin"), goblins, team=1))

        world.hero = int(world.units.spawn(iso.UnitKind(sprite="hero", sight=11), (14, 20)))
        world.sight_mode, world.eyes = "fog", 0

    def update(self, seconds):
        units, hero = self.world.units, self.world.hero
        units.steer(hero, self.camera.ground_direction(self.input.direction()))
        self.camera.follow(units.shown_position(hero), seconds)


iso.run(Scout)
