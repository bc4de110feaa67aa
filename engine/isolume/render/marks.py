"""Marks on the ground, under the units: rings, lines, decals and a building's ghost."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from isolume import checks
from isolume.errors import Error
from isolume.jit import Array
from isolume.maps.map import Map
from isolume.maps.sprite import Sprite
from isolume.maps.terrain import FLUID_LEVEL
from isolume.render.frame import Frame
from isolume.render.gallery import Gallery
from isolume.render.gpu import Device, Instances
from isolume.sim.building import whole_tiles
from isolume.sim.world import World

MARK = np.dtype(
    [
        *((name, "f4", 4) for name in ("ends", "part", "heights", "color")),
        ("size", "f4", 2),
        ("shape", "f4"),
    ]
)
ROUND, SQUARE = -1, -2  # as in mark.glsl
LIES_FLAT = 1.5
"""Tiles. A larger mark is cut into parts of about a tile, which follow the ground."""
MOST_CUTS, MOST_PARTS = 64, 20_000
CORNERS = np.array([(0, 0), (0, 1), (1, 0), (1, 1)])  # as `quad_corner` gives them
WHITE, FREE, TAKEN = (1, 1, 1, 1), (0.3, 1, 0.4, 0.45), (1, 0.25, 0.2, 0.5)


class Ghost(NamedTuple):
    sprite: Sprite
    at: checks.Pair
    turns: int


class Marks:
    """Each call is for the next `Renderer.draw` alone. Lengths are in tiles.

    Every call takes arrays, and each other argument is then one for all or one for each.
    """

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        """Forget the marks that are waiting."""
        self.queued: list[tuple[Array, Sprite | None]] = []
        self.ghost: Ghost | None = None

    def sprites(self) -> list[Sprite]:
        """Return those that the waiting marks show."""
        ghost = [self.ghost.sprite] if self.ghost else []
        return ghost + [sprite for _, sprite in self.queued if sprite]

    def circle(
        self, center: ArrayLike, radius: ArrayLike, color: ArrayLike = WHITE, width: ArrayLike = 0
    ) -> None:
        """A ring of that `width`, or with none a disc."""
        centers = checks.points("center", center).reshape(-1, 2)
        self._add(centers, centers, radius, width, color, ROUND)

    def line(self, points: ArrayLike, color: ArrayLike = WHITE, width: float = 0.08) -> None:
        """Through (k, 2) points, or (n, k, 2) for n paths."""
        paths = np.atleast_2d(checks.points("points", points))
        starts, ends = paths[..., :-1, :].reshape(-1, 2), paths[..., 1:, :].reshape(-1, 2)
        colors = checks.numbers("color", color)
        colors = np.repeat(colors, paths.shape[-2] - 1, axis=0) if colors.ndim > 1 else colors
        self._add(starts, ends, checks.number("width", width, 0) / 2, 0, colors, ROUND)

    def box(self, area: ArrayLike, color: ArrayLike = WHITE, width: ArrayLike = 0) -> None:
        """(x, y, width, height): its outline, or with no `width` filled."""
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
        )

    def decal(
        self,
        sprite: str | Sprite,
        center: ArrayLike,
        size: float = 1,
        angle: ArrayLike = 0,
        color: ArrayLike = WHITE,
    ) -> None:
        """Lay a picture flat, in a square of that `size`, turned by `angle` radians."""
        centers, half = (
            checks.points("center", center).reshape(-1, 2),
            checks.number("size", size, 1e-3, 1e6) / 2,
        )
        angles = checks.each("angle", checks.numbers("angle", angle), centers.shape[:1])
        checks.within("angle must be finite", angles, -1e9, 1e9)
        along = np.c_[np.cos(angles), np.sin(angles)] * half
        self._add(centers - along, centers + along, half, 0, color, 0, Sprite.load(sprite))

    def preview(
        self,
        world: World,
        sprite: str | Sprite,
        at: ArrayLike,
        turns: int = 0,
        allowed: bool = True,
    ) -> bool:
        """Show where it would be built. Returns whether it is `allowed`, in sight and fits."""
        checks.instance("world", world, World)
        center, footprint = world.site(sprite, checks.pair("at", at), turns)
        fits, sides = bool(world.can_build(sprite, at, turns) and allowed), whole_tiles(footprint)
        if fits and world.eyes is not None:  # or its colour would tell of what the fog hides
            (left, top), (wide, deep) = (center - sides / 2).astype(int), sides.astype(int)
            fits = bool(world.sight.counts(world.eyes)[top : top + deep, left : left + wide].all())
        self.box((*(center - sides / 2), *sides), FREE if fits else TAKEN)
        self.ghost = Ghost(Sprite.load(sprite), (center[0], center[1]), turns)
        return fits

    def _add(
        self,
        starts: Array,
        ends: Array,
        half: ArrayLike,
        outline: ArrayLike,
        color: ArrayLike,
        shape: int,
        sprite: Sprite | None = None,
    ) -> None:
        records, colors = np.zeros(len(starts), MARK), checks.numbers("color", color)
        if colors.shape[-1:] not in ((3,), (4,)):
            raise Error(
                f"a colour is (red, green, blue) or has an alpha too, got shape {colors.shape}"
            )
        checks.within("the channels of a colour run from 0 to 1", colors, 0, 1)
        records["ends"], records["shape"], records["color"] = np.c_[starts, ends], shape, 1
        records["part"] = 0, 0, 1, 1
        records["color"][:, : colors.shape[-1]] = checks.each(
            "color", colors, (len(starts), colors.shape[-1])
        )
        for column, (name, value) in enumerate([("radius", half), ("width", outline)]):
            lengths = checks.numbers(name, value)
            checks.within(f"a {name} runs from 0 to 4096", lengths, 0, 4096)
            records["size"][:, column] = checks.each(name, lengths, records.shape)
        self.queued.append((records, sprite))


class MarkPass:
    def __init__(self, device: Device, gallery: Gallery) -> None:
        self._marks, self._gallery = Instances(device), gallery

    def prepare(self, frame: Frame, world: World, marks: Marks) -> None:
        for batch, sprite in marks.queued:
            if sprite:
                batch["shape"] = self._gallery.clip(sprite)
        records = np.concatenate([np.zeros(0, MARK), *(batch for batch, _ in marks.queued)])
        if len(records):
            records = _draped(records, world.map)
            records["ends"] -= np.tile(frame.view.origin, 2)
        self._marks.replace(records)

    def draw(self, frame: Frame) -> None:
        if self._marks.count:
            frame.state(blend=True, write_depth=False, cull=False)
            self._marks.draw(frame.program("mark.glsl"))


def _draped(records: Array, map: Map) -> Array:
    """With their heights, and cut into parts where they are large and the map is not level."""
    start, end = records["ends"][:, :2].astype(float), records["ends"][:, 2:].astype(float)
    length, half = np.hypot(*(end - start).T), records["size"][:, 0]
    records["heights"] = map.height_at((start + end) / 2).clip(FLUID_LEVEL)[:, None]
    sides = np.c_[length + 2 * half * (records["shape"] == ROUND), 2 * half]
    large = (sides.max(axis=1) > LIES_FLAT) | ((records["shape"] == ROUND) & (length > 0))
    if not large.any() or np.ptp(map.relief().level) == 0:
        return records
    cuts = np.where(large[:, None], np.ceil(sides).clip(1, MOST_CUTS), 1)
    coarseness = max(cuts[large].prod(axis=1).sum() / MOST_PARTS, 1) ** 0.5
    cuts = np.ceil(cuts / coarseness).astype(int)
    counts = cuts.prod(axis=1)
    whose = np.repeat(np.arange(len(records)), counts)
    nth = np.arange(len(whose)) - (np.cumsum(counts) - counts)[whose]
    cells, parts = np.stack(np.divmod(nth, cuts[whose, 1]), axis=1), records[whose]
    parts["part"] = np.c_[cells, cells + 1] / np.tile(cuts[whose], 2)
    cut = np.flatnonzero(large[whose])
    whose = whose[cut]
    offsets = ((cells[cut, None] + CORNERS) / cuts[whose, None] - 0.5) * sides[whose, None]
    along = np.where(length[:, None] > 1e-6, (end - start) / (length[:, None] + 1e-12), (1, 0))
    axes = np.stack([along, along[:, ::-1] * (-1, 1)], axis=1)
    places = (start + end)[whose, None] / 2 + offsets @ axes[whose]
    parts["heights"][cut] = map.height_at(places).clip(FLUID_LEVEL)
    return parts
