"""A pass of your own over the finished picture. Save shaders/lens.glsl to see it change."""

from importlib.resources import files
from pathlib import Path

import isolume as iso


class Lens(iso.Game):
    shaders = str(Path(__file__).parent / "shaders")

    def draw(self):
        (x, y), (_, height) = self.input.cursor, self.renderer.size
        self.renderer.post["lens.glsl"] = {"center": (x, height - y), "radius": 0.33 * height}
        super().draw()


iso.run(Lens(iso.load(files("isolume.assets") / "level/village.tmx")), watch=True)
