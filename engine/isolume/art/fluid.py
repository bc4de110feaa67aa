"""What can fill a map's low ground."""

from dataclasses import dataclass
from enum import IntEnum

from isolume.core import checks

Color = tuple[float, float, float]


class Fluid(IntEnum):
    """Values of `map.fluid`. `Art.fluid` makes more."""

    NONE = 0
    """Dry."""
    WATER = 1
    """Swimmers and fliers cross it."""
    LAVA = 2
    """It glows, and only fliers cross it."""
    ACID = 3
    """It bubbles, and only fliers cross it."""


@dataclass(frozen=True)
class FluidStyle:
    """The look of a fluid. Colours are (red, green, blue) from 0 to 1."""

    shallow: Color
    """The colour near the bank."""
    deep: Color
    """The colour far from it."""
    highlight: Color = (1, 1, 1)
    """The colour of what is brightest on its surface."""
    speed: float = 1
    """How fast the surface moves; water is 1."""
    glow: float = 0
    """From 0, lit like the ground, to 1, as bright at night as by day."""
    clarity: float = 0
    """From 0, opaque, to 1, where the bed shows through the shallows."""
    crust: float = 0
    """From 0, ripples, to 1, dark plates with bright cracks."""
    bubbles: float = 0
    """How much it bubbles, from 0 to 1."""
    swimmable: bool = False
    """Whether units that swim can cross it."""

    def __post_init__(self) -> None:
        for name in ("shallow", "deep", "highlight"):
            object.__setattr__(self, name, checks.color(name, getattr(self, name)))
        checks.number("speed", self.speed, 0, 100)
        checks.boolean("swimmable", self.swimmable)
        for name in ("glow", "clarity", "crust", "bubbles"):
            checks.number(name, getattr(self, name), 0, 1)


BUILT_IN_FLUIDS = {
    Fluid.WATER: FluidStyle(
        (0.22, 0.58, 0.62), (0.07, 0.27, 0.47), (0.86, 0.95, 0.98), clarity=1, swimmable=True
    ),
    Fluid.LAVA: FluidStyle(
        (0.95, 0.30, 0.04), (0.20, 0.05, 0.04), (1.0, 0.80, 0.25), speed=0.25, glow=1, crust=1
    ),
    Fluid.ACID: FluidStyle(
        (0.42, 0.78, 0.12), (0.12, 0.42, 0.08), (0.85, 1.0, 0.45), speed=0.5, glow=0.7, bubbles=1
    ),
}
