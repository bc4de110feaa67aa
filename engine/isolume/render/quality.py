"""Quality settings, which trade looks for speed."""

from dataclasses import dataclass

import moderngl

from isolume.core import checks
from isolume.render.gpu.context import is_software


@dataclass(frozen=True)
class Quality:
    """Settings that trade a renderer's looks for speed."""

    light_step: int = 2
    """The side of a texel of the light map, in pixels."""
    shadows: bool = True
    """Whether the sun and the moon cast shadows."""
    most_units: int = 1 << 24
    """With more units than this in view, units have no shadows, silhouettes or wakes, and
    models no normal maps."""
    borders: float = 8
    """The limit on quads per tile, averaged over a region, that blend ground textures. 0 is none.
    """
    wind: bool = True
    """Whether plants sway."""
    specks: float = 7
    """Sprites up to this many pixels across are drawn as points, with no blending or sorting."""
    samples: int = 1
    """Samples for each pixel of the terrain, which smooth its edges (MSAA). From 1 to 8."""
    built_in_normals: bool = False
    """Whether the built-in art is lit by its normal maps. A game's own art always is."""
    model_pixels: float = 32
    """A model that looks smaller than this many pixels is drawn as a baked sprite."""
    model_triangles: int = 8_000_000
    """The triangles that may be drawn live. Past that, the costliest models are baked sprites."""
    baked_megabytes: float = 256
    """The memory for the baked sprites of models. If those in view need more, they get coarser."""

    def __post_init__(self) -> None:
        checks.integer("light_step", self.light_step, 1, 16)
        checks.integer("most_units", self.most_units, 0)
        checks.number("borders", self.borders, 0)
        checks.number("specks", self.specks, 0, 16)
        checks.integer("samples", self.samples, 1, 8)
        checks.number("model_pixels", self.model_pixels, 0)
        checks.integer("model_triangles", self.model_triangles, 0)
        checks.number("baked_megabytes", self.baked_megabytes, 1)
        for name in "shadows", "wind", "built_in_normals":
            vars(self)[name] = checks.boolean(name, getattr(self, name))


PRESETS = {
    "low": Quality(
        light_step=8,
        shadows=False,
        most_units=100,
        borders=0,
        wind=False,
        specks=14,
        model_triangles=30_000,
    ),
    "medium": Quality(
        light_step=4, most_units=400, borders=1.25, specks=12, model_triangles=80_000
    ),
    "high": Quality(samples=4, built_in_normals=True),
}


def choose(quality: str | Quality | None, ctx: moderngl.Context) -> Quality:
    """Return the settings for a preset's name. None is "medium" in software and "high" on a GPU."""
    if quality is None:
        quality = "medium" if is_software(ctx) else "high"
    return quality if isinstance(quality, Quality) else checks.choice("quality", quality, PRESETS)
