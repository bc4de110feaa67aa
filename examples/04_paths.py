"""Click, and the hero finds the way there."""

import numpy as np

import isolume as iso

RED = 0.8, 0.15, 0.1


class Paths(iso.Game):
    def setup(self):
        self.world = world = iso.World(15, 15)
        map = world.map
        map.ground[:] = world.art.texture("sand")
        map.wall[4, :11] = map.wall[9, 4:] = 0.6
        map.fluid[11:14, 1:4] = iso.Fluid.WATER
        map.scenery.add("oak", [(1, 1), (14, 1), (1, 6)])
        map.scenery.add("boulder", [(7.5, 6.5), (8.5, 12.5)])
        self.hero = world.units.spawn(iso.UnitKind(sprite="hero"), (5, 2))
        world.units.move_to(self.hero, (12, 12))

    def update(self, seconds):
        super().update(seconds)
        if self.input.pressed("click") and (hit := self.renderer.pick(self.input.cursor)):
            self.world.units.move_to(self.hero, np.clip(hit.point[:2], 0, self.world.map.size))

    def draw(self):
        units, marks = self.world.units, self.renderer.marks
        if len(route := units.route(self.hero)):
            marks.line([units.shown_position(self.hero), *route], RED, width=0.12)
            marks.circle(route[-1], 0.45, RED, width=0.12)
        super().draw()


iso.run(Paths)
