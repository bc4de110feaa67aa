"""Marks on the ground, under the units: rings, lines, decals and a building's ghost."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from isolume.art.artwork import Artwork
from isolume.art.sprite import Sprite
from isolume.core import checks
from isolume.core.arrays import Array
from isolume.core.errors import Error
from isolume.core.layer import Layer, Store
from isolume.maps.feature import MAX_FLOORS
from isolume.render.gpu.textures import is_whole_layer
from isolume.sim.entities.buildings import whole_tiles
from isolume.sim.world import World

MARK = np.dtype(
    [
        *((name, "f4", 4) for name in ("ends", "part", "heights", "color")),
        ("size", "f4", 2),
        ("shape", "f4"),
        ("floor", "f4"),
    ]
)
ROUND, SQUARE = -1, -2  # as in mark.glsl
MAX_COLORS = 64  # as in overlay.glsl
WHITE, FREE, TAKEN = (1, 1, 1, 1), (0.3, 1, 0.4, 0.45), (1, 0.25, 0.2, 0.5)


class Ghost(NamedTuple):
    """The translucent preview of a building, before it is placed."""

    sprite: Artwork
    at: checks.Pair
    turns: int
    footprint: Array
    floor: int


class Overlay(NamedTuple):
    """A layer, and the colours for its values."""

    store: Store
    colors: Array
    """float32 (MAX_COLORS, 4), premultiplied."""
    ramp: tuple[float, float, float]
    """The value of the first colour, colours per unit of value, and the last colour's index."""


def _overlay(layer: Layer, colors: ArrayLike, range: checks.Pair | None) -> Overlay:
    """Check the arguments of `Marks.overlay`."""
    if not is_whole_layer(layer):
        raise Error('an overlay shows a whole layer of the map, such as map["pollution"]')
    given, spec = checks.numbers("colors", colors), layer.store.spec
    if given.ndim != 2 or given.shape[1] != 4 or not 2 <= len(given) <= MAX_COLORS:
        raise Error(f"an overlay has 2 to {MAX_COLORS} colours, each (red, green, blue, alpha)")
    checks.within("the channels of a colour run from 0 to 1", given, 0, 1)
    if range is None and spec.dtype.kind == "f":
        range = spec.range if spec.range and np.isfinite(spec.range).all() else (0, 1)
    low, high = (0, len(given) - 1) if range is None else checks.pair("range", range)
    if low >= high:
        raise Error(f"an overlay's range runs from a value to a greater one, got {range}")
    palette = np.zeros((MAX_COLORS, 4), np.float32)
    palette[: len(given)] = np.c_[given[:, :3] * given[:, 3:], given[:, 3]]
    return Overlay(layer.store, palette, (low, (len(given) - 1) / (high - low), len(given) - 1))


class Marks:
    """Draws shapes on the ground, under the units. Lengths are in tiles.

    Each call lasts for the next `Renderer.draw` only. Every call takes arrays, and each other
    argument is then one value for all or one for each. A mark lies on its `floor`.
    """

    def __init__(self) -> None:
        self._clear()

    def _clear(self) -> None:
        """Forget the marks that are waiting."""
        self._queued: list[tuple[Array, Sprite | None]] = []
        self._ghost: Ghost | None = None
        self._overlays: list[Overlay] = []

    def _take(self) -> "Marks":
        """Return the marks that are waiting, and forget them here."""
        taken = Marks()
        taken.__dict__, self.__dict__ = vars(self), vars(taken)
        return taken

    def _sprites(self) -> list[Artwork]:
        """Return the sprites that the waiting marks show."""
        ghost = [self._ghost.sprite] if self._ghost else []
        return ghost + [sprite for _, sprite in self._queued if sprite]

    def circle(
        self,
        center: ArrayLike,
        radius: ArrayLike,
        color: ArrayLike = WHITE,
        width: ArrayLike = 0,
        *,
        floor: ArrayLike = 0,
    ) -> None:
        """Draw a ring of that `width`, or a disc if `width` is 0."""
        centers = checks.points("center", center).reshape(-1, 2)
        self._add(centers, centers, radius, width, color, ROUND, floor)

    def line(
        self,
        points: ArrayLike,
        color: ArrayLike = WHITE,
        width: float = 0.08,
        *,
        floor: ArrayLike = 0,
    ) -> None:
        """Draw a line through (k, 2) points, or n lines through (n, k, 2) points.

        `floor` is one for all, or one for each point. A part lies on the higher of its two.
        """
        paths = np.atleast_2d(checks.points("points", points))
        starts, ends = paths[..., :-1, :].reshape(-1, 2), paths[..., 1:, :].reshape(-1, 2)
        colors = checks.numbers("color", color)
        colors = np.repeat(colors, paths.shape[-2] - 1, axis=0) if colors.ndim > 1 else colors
        floors = checks.each("floor", checks.numbers("floor", floor), paths.shape[:-1])
        floors = np.maximum(floors[..., :-1], floors[..., 1:]).ravel()
        self._add(starts, ends, checks.number("width", width, 0) / 2, 0, colors, ROUND, floors)

    def box(
        self,
        area: ArrayLike,
        color: ArrayLike = WHITE,
        width: ArrayLike = 0,
        *,
        floor: ArrayLike = 0,
    ) -> None:
        """Draw the outline of an area (x, y, width, height), or fill it if `width` is 0."""
        areas = checks.numbers("area", area)
        if areas.shape[-1:] != (4,):
            raise Error(f"an area is (x, y, width, height), got an array of shape {areas.shape}")
        corners, sizes = checks.points("area", areas.reshape(-1, 2, 2)).swapaxes(0, 1)
        self._add(
            corners + sizes * (0, 0.5),
            corners + sizes * (1, 0.5),
            sizes[:, 1] / 2,
            width,
            color,
            SQUARE,
            floor,
        )

    def decal(
        self,
        sprite: str | Sprite,
        center: ArrayLike,
        size: float = 1,
        angle: ArrayLike = 0,
        color: ArrayLike = WHITE,
        *,
        floor: ArrayLike = 0,
    ) -> None:
        """Lay a picture flat, in a square of that `size`, turned by `angle` radians."""
        centers = checks.points("center", center).reshape(-1, 2)
        half = checks.number("size", size, 1e-3, 1e6) / 2
        angles = checks.each("angle", checks.numbers("angle", angle), centers.shape[:1])
        checks.within("angle must be finite", angles, -1e9, 1e9)
        along = np.c_[np.cos(angles), np.sin(angles)] * half
        self._add(centers - along, centers + along, half, 0, color, 0, floor, Sprite.load(sprite))

    def overlay(self, layer: Layer, colors: ArrayLike, range: checks.Pair | None = None) -> None:
        """Tint a floor by one of its layers, with a list of (red, green, blue, alpha).

        The colours are spread evenly over `range` and blended between. For whole numbers, value n
        has colour n by default. For floats, the default is the layer's own range, or 0 to 1.
        """
        self._overlays.append(_overlay(layer, colors, range))

    def preview(
        self,
        world: World,
        sprite: str | Artwork,
        at: ArrayLike,
        turns: int = 0,
        allowed: bool = True,
        *,
        floor: int = 0,
    ) -> bool:
        """Show a building's ghost where it would be built, and return whether it can be built.

        It can be if it is `allowed`, it fits, and the viewing team sees all of its tiles.
        """
        checks.instance("world", world, World)
        center, footprint = world.site(sprite, checks.pair("at", at), turns)
        fits = bool(world.can_build(sprite, at, turns, floor=floor) and allowed)
        sides = whole_tiles(footprint)
        if fits and world.eyes is not None:  # or the colour would reveal what the fog hides
            (left, top), (wide, deep) = (center - sides / 2).astype(int), sides.astype(int)
            counts = world._visibility.counts(world.eyes)[floor]
            fits = bool(counts[top : top + deep, left : left + wide].all())
        self.box((*(center - sides / 2), *sides), FREE if fits else TAKEN, floor=floor)
        self._ghost = Ghost(
            world.art.sprite(sprite), (center[0], center[1]), turns, footprint, floor
        )
        return fits

    def _add(
        self,
        starts: Array,
        ends: Array,
        half: ArrayLike,
        outline: ArrayLike,
        color: ArrayLike,
        shape: int,
        floor: ArrayLike,
        sprite: Sprite | None = None,
    ) -> None:
        records, colors = np.zeros(len(starts), MARK), checks.numbers("color", color)
        if colors.shape[-1:] not in ((3,), (4,)):
            raise Error(
                f"a colour is (red, green, blue) or has an alpha too, got shape {colors.shape}"
            )
        checks.within("the channels of a colour run from 0 to 1", colors, 0, 1)
        records["ends"], records["shape"], records["color"] = np.hstack([starts, ends]), shape, 1
        floors = checks.numbers("floor", floor)
        checks.within(
            f"a floor runs from 0 to {MAX_FLOORS - 1}", floors, 0, MAX_FLOORS - 1, whole=True
        )
        records["part"], records["floor"] = (
            (0, 0, 1, 1),
            checks.each("floor", floors, records.shape),
        )
        records["color"][:, : colors.shape[-1]] = checks.each(
            "color", colors, (len(starts), colors.shape[-1])
        )
        for column, (name, value) in enumerate([("radius", half), ("width", outline)]):
            lengths = checks.numbers(name, value)
            checks.within(f"a {name} runs from 0 to 4096", lengths, 0, 4096)
            records["size"][:, column] = checks.each(name, lengths, records.shape)
        self._queued.append((records, sprite))
