"""How much is spent on looks."""

from dataclasses import dataclass

import moderngl

from isolume.core import checks

SOFTWARE = "llvmpipe", "softpipe", "swiftshader", "software", "basic render"


@dataclass(frozen=True)
class Quality:
    """How much a renderer spends on looks."""

    light_step: int = 2
    """Pixels along a texel of the light map."""
    shadows: bool = True
    """Whether the sun and the moon cast shadows."""
    most_units: int = 1 << 24
    """With more units in view, theirs have no shadows, silhouettes or wakes."""
    borders: float = 8
    """The most layers for each tile, on average in a region, that blend ground textures. With 0,
    the grid shows."""
    wind: bool = True
    """Whether plants sway."""
    specks: float = 7
    """Sprites of no more pixels than this are drawn as points, with no blending or sorting."""

    def __post_init__(self) -> None:
        checks.integer("light_step", self.light_step, 1, 16)
        checks.integer("most_units", self.most_units, 0)
        checks.number("borders", self.borders, 0)
        checks.number("specks", self.specks, 0, 16)


PRESETS = {
    "low": Quality(light_step=8, shadows=False, most_units=100, borders=0, wind=False, specks=14),
    "medium": Quality(light_step=4, most_units=400, borders=1.25, specks=12),
    "high": Quality(),
}


def choose(quality: str | Quality | None, ctx: moderngl.Context) -> Quality:
    if quality is None:
        device = ctx.info["GL_RENDERER"].lower()
        quality = "medium" if any(name in device for name in SOFTWARE) else "high"
    return quality if isinstance(quality, Quality) else checks.choice("quality", quality, PRESETS)
