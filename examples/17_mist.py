"""Your own render pass, with depth and light: mist that lies in the hollows."""

from pathlib import Path

import numpy as np

import isolume as iso


class Moor(iso.Game):
    shaders = str(Path(__file__).parent / "shaders")

    def setup(self):
        clouds = np.random.default_rng(0).random((16, 16))

        @self.renderer.add_pass(before="sprites")
        def mist(frame):
            frame.draw("mist.glsl", uniforms={"top": 0.9, "clouds": clouds}, depth_test=False)


world = iso.World(40, 40)
world.hour = 18.6
y, x = np.indices(world.map.shape)
world.map.height[:] = 0.9 + 0.45 * (np.sin(x / 2.6) + np.cos(y / 2.2))
world.map.scenery.add("oak", [(16.5, 20.5), (24, 21.5), (19.5, 14.5), (26, 27)])
world.map.scenery.add("cottage", (23.5, 16.5))
hero = world.units.spawn(iso.UnitKind(sprite="hero"), (19, 21))
world.units.attach(hero, iso.Lamp())
world.units.patrol(hero, [(23, 25), (19, 21)])
iso.run(Moor(world, iso.Camera((21, 21))), watch=True)
