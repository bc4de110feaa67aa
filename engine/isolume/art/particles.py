"""Styles of particles. They are records, which one shader turns into moving points of colour."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from isolume.art.sprite import Sprite
from isolume.core import checks
from isolume.core.errors import Error

MAX_KEYS = 16
"""The most sizes or colours in a particle's life."""
MAX_PARTICLES = 100_000
"""The most particles that one emitter has at a time."""
Style = Literal["fire", "smoke", "sparks", "magic", "rain", "snow", "mist"]
Range = float | checks.Pair


@dataclass(frozen=True, kw_only=True)
class Particles:
    """What an `Effect` gives off. Lengths are in tiles, and `Effect.size` scales them.

    Where a field takes two numbers, each particle has a random value between them.
    """

    picture: str | Sprite | None = None
    """A sprite, whose default animation plays from each particle's birth. None is a soft dot."""
    rate: float = 24
    """Particles in a second. A burst has all those of one `life` at once."""
    life: float = 1
    """Seconds for which each lives, from 0.05 to 60."""
    speed: Range = 1
    """Tiles a second, at birth."""
    direction: tuple[float, float, float] = (0, 0, 1)
    """The (x, y, z) along which they leave."""
    spread: float = 30
    """The most degrees by which they stray from `direction`. At 180 they fly all ways."""
    gravity: float = 0
    """Tiles a second that they gain downward in each second. Below 0 they rise."""
    wind: checks.Pair = (0, 0)
    """The same along x and y."""
    radius: Range = 0
    """They are born in a disc of this radius, or with two numbers in a ring."""
    height: Range = 0
    """How far above the emitter they are born."""
    swirl: float = 0
    """Radians a second at which they circle the emitter."""
    inward: float = 0
    """The share of their distance from the emitter's axis that they lose. Below 0 they gain."""
    size: float | Sequence[float] = 0.2
    """Their width, or up to 16 widths that they pass through evenly in their life."""
    stretch: float = 1
    """How many times taller than that they are."""
    spin: float = 0
    """The most radians a second at which each turns, one way or the other."""
    color: Sequence[float] | Sequence[Sequence[float]] = ((1, 1, 1, 1), (1, 1, 1, 0))
    """(red, green, blue, alpha), or up to 16 of those over their life. Alpha may be left out."""
    flicker: float = 0
    """How much each twinkles, from 0 to 1."""
    additive: float = 0
    """At 0 they are lit, and blended over the picture. At 1, or True, they add light to it."""
    ring: bool = False
    """Whether each is a ring that lies on the ground, in place of a dot."""
    weather: bool = False
    """If so, `Effect.size` is the radius that they cover, `rate` is for each square tile, and
    floors and roofs keep them out."""

    def __post_init__(self) -> None:
        clean: dict[str, Any] = {
            name: checks.number(name, getattr(self, name), *limits)
            for name, limits in _NUMBERS.items()
        }
        clean |= {name: _range(name, getattr(self, name)) for name in ("speed", "radius", "height")}
        clean |= {name: checks.boolean(name, getattr(self, name)) for name in ("ring", "weather")}
        additive = float(self.additive) if isinstance(self.additive, bool) else self.additive
        clean["additive"] = checks.number("additive", additive, 0, 1)
        clean["wind"] = checks.pair("wind", self.wind, -1000, 1000)
        clean["direction"], clean["size"] = _direction(self.direction), _sizes(self.size)
        clean["color"] = _colors(self.color)
        if self.picture is not None:
            clean["picture"] = Sprite.load(self.picture)
        vars(self).update(clean)
        if self.rate * self.life > MAX_PARTICLES:
            raise Error(f"rate times life is at most {MAX_PARTICLES:,} particles")

    @staticmethod
    def named(style: str) -> "Particles":
        """Return a built-in style, which `dataclasses.replace` can vary."""
        return checks.choice("style of particles", style, BUILT_IN)


def _range(name: str, value: Any) -> Range:
    if np.ndim(checks.numbers(name, value)):
        return checks.pair(name, value, 0, 1000)
    return checks.number(name, value, 0, 1000)


def _direction(value: Any) -> tuple[float, ...]:
    numbers = checks.numbers("direction", value)
    checks.within("direction must be finite", numbers, -1e6, 1e6)
    if numbers.shape != (3,) or math.hypot(*numbers) < 1e-6:
        raise Error(f"direction is (x, y, z) and not all 0, got {numbers.tolist()!r:.60}")
    return tuple(numbers.astype(float).tolist())


def _sizes(value: Any) -> tuple[float, ...]:
    sizes = checks.numbers("size", value).ravel()
    checks.integer("the number of sizes", len(sizes), 1, MAX_KEYS)
    checks.within("size runs from 0 to 64", sizes, 0, 64)
    return tuple(sizes.astype(float).tolist())


def _colors(value: Any) -> tuple[tuple[float, ...], ...]:
    value = value.tolist() if isinstance(value, np.ndarray) else value
    is_list = isinstance(value, Sequence) and any(np.iterable(each) for each in value)
    colors = [checks.numbers("color", each) for each in (value if is_list else [value])]
    checks.integer("the number of colors", len(colors), 1, MAX_KEYS)
    for color in colors:
        if color.shape not in ((3,), (4,)):
            raise Error(f"a color is (red, green, blue) or (red, green, blue, alpha), got {color}")
        checks.within("a color's numbers run from 0 to 1", color, 0, 1)
    return tuple((*color.astype(float).tolist(), 1.0)[:4] for color in colors)


def _fading(first: Sequence[float], last: Sequence[float], strength: float) -> Any:
    """Return colours that appear quickly, fade slowly, and turn from `first` to `last`."""
    shares = np.linspace(0, 1, 9)
    colors = np.add(first, np.outer((shares * 1.6).clip(0, 1), np.subtract(last, first)))
    return np.c_[colors.clip(0, 1), ((shares * 8).clip(0, 1) * (1 - shares) * strength).clip(0, 1)]


def _steady(color: Sequence[float], alpha: float, keys: int = 6) -> Any:
    """Return colours that fade in and out within one key."""
    return [(*color, alpha * (0 < key < keys - 1)) for key in range(keys)]


_NUMBERS = {
    "rate": (0.001, 1e6),
    "life": (0.05, 60),
    "spread": (0, 180),
    "gravity": (-1000, 1000),
    "swirl": (-100, 100),
    "inward": (-100, 1),
    "stretch": (0.01, 100),
    "spin": (0, 100),
    "flicker": (0, 1),
}
_GREY, _ICE, _FOAM = (0.82, 0.82, 0.82), (0.45, 0.8, 1), (0.9, 0.97, 1)

# fmt: off
BUILT_IN = {
    "fire": Particles(
        rate=30, life=0.8, speed=(0.05, 0.55), spread=0, gravity=-1.9, radius=0.2, inward=0.8,
        size=(0.48, 0.144), stretch=1.5, additive=0.75,
        color=_fading((1, 0.76, 0.28), (0.95, 0.2, 0.03), 0.8),
    ),
    "smoke": Particles(
        rate=6, life=4, speed=(0.35, 0.6), spread=10, wind=(0.075, -0.0625),
        size=(0.31, 1.39), color=_fading(_GREY, _GREY, 0.26),
    ),
    "sparks": Particles(
        speed=(1.1, 2.7), spread=28, gravity=3.4, size=0.12, additive=0.8,
        color=_fading((1, 0.75, 0.3), (1, 0.45, 0.3), 2),
    ),
    "magic": Particles(
        rate=12, life=2, speed=0.75, spread=0, radius=(0.25, 0.55), swirl=2.5, inward=0.5,
        size=0.2, flicker=0.5, additive=0.8, color=_fading(_ICE, _ICE, 2),
    ),
    "rain": Particles(
        weather=True, rate=3.8, life=2 / 3, height=5, speed=7.5, direction=(0, 0, -1), spread=0,
        size=0.053, stretch=14.5, color=[(0.85, 0.92, 1, 0.7 * (key > 0)) for key in range(6)],
    ),
    "snow": Particles(
        weather=True, rate=1.2, life=5, height=5, speed=(0.9, 1.1), direction=(0.15, 0, -1),
        spread=14, size=0.13, flicker=0.2, color=_steady((1, 1, 1), 1, 12),
    ),
    "mist": Particles(
        weather=True, rate=0.035, life=12, height=(0.1, 0.6), speed=(0.1, 0.3), spread=12,
        direction=(1, -0.4, 0), size=(3.5, 5.5), stretch=0.42,
        color=[(0.92, 0.95, 1, alpha) for alpha in (0, 0.2, 0.26, 0.2, 0)],
    ),
}
WAKE = Particles(
    rate=3, life=4 / 3, speed=0, size=(0.67, 2.1), ring=True, color=_fading(_FOAM, _FOAM, 0.8),
)
"""What a unit leaves in a fluid."""
# fmt: on
