"""The game that test_window.py plays. It writes what it sees to state.json."""

import json
from pathlib import Path

import numpy as np

import isolume as iso


class Probe(iso.Game):
    title, shaders = "Probe", "."

    def setup(self):
        self.world = world = iso.World(256, 256)
        world.map.ground[:] = world.art.texture(np.full((4, 4, 3), (0, 200, 0)))
        sprite = world.art.sprite(np.full((40, 20, 3), (255, 0, 0)))
        self.hero = world.units.spawn(iso.UnitKind(sprite=sprite), (128, 128))
        self.picked, self.frames, self.renderer.quality = None, 0, "low"  # with no shadow

    def update(self, seconds):
        units = self.world.units
        units.steer(self.hero, self.camera.ground_direction(self.input.direction()))
        self.camera.center = units.position[self.hero]
        self.control_camera(seconds)
        if self.input.pressed("click"):
            self.picked = self.renderer.pick(self.input.cursor).kind
        state = {"size": self.renderer.size, "hero": self.camera.center, "zoom": self.camera.zoom}
        state |= {"picked": self.picked, "frames": self.frames, "time": self.world.time}
        Path("state.new").write_text(json.dumps(state | {"cursor": self.input.cursor}))
        Path("state.new").replace("state.json")

    def draw(self):
        self.frames += 1
        super().draw()


if __name__ == "__main__":
    iso.run(Probe, size=(320, 240), fps=30, watch=True)
