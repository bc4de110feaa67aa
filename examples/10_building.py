"""Click to build a cottage where there is room, and press R to turn it."""

import isolume as iso


class Builder(iso.Game):
    turns = 0

    def setup(self):
        self.world = world = iso.World(32, 32, seed=5)
        world.map.ground[15:17] = world.map.ground[:, 15:17] = world.art.texture("cobble")
        world.map.scenery.add("well", (14.5, 14.5))
        world.map.scenery.add("flowers", world.random.uniform(0, 32, (70, 2)))
        world.map.scenery.add("oak", [(8, 13), (13, 7), (21, 9), (9, 22), (24, 19)])
        self.input.bind("rotate", "r")

    def update(self, seconds):
        super().update(seconds)
        self.turns = (self.turns + self.input.pressed("rotate")) % 4
        self.site = self.ground_at(self.input.cursor).point[:2]
        if self.input.pressed("click") and self.world.can_build("cottage", self.site, self.turns):
            self.world.build("cottage", self.site, self.turns)
            self.world.burst(iso.Effect(style="smoke", size=2), self.site)

    def draw(self):
        self.renderer.marks.preview(self.world, "cottage", self.site, self.turns)
        super().draw()


iso.run(Builder)
