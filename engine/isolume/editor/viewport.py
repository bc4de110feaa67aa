"""Between the screen and the map: what is under the cursor, and where tiles are drawn."""

import math

import numpy as np

import isolume as iso
from isolume.core.arrays import Array, Ids, Positions
from isolume.core.checks import Pair
from isolume.editor import things
from isolume.editor.stencils import Stencil
from isolume.editor.things import Ref
from isolume.maps.terrain import SLAB, STEP

RAY_STEP = 0.04
"""The step of a picking ray, in tiles of height."""
MAX_CELLS = 12_000
"""With more tiles than this in view, each cell of an overlay covers a block of them (LOD)."""
BADGE = 11
"""The radius of a feature's badge, in points."""
NEAR = 0.6
"""A click selects a tile object within this many tiles of its foot."""
CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])


class Viewport:
    """One frame's view of a floor. With `walls`, their tops count as the ground.

    Where an upper floor has no tile, its surface is level at `height`, or with None that below.
    """

    def __init__(
        self,
        world: iso.World,
        camera: iso.Camera,
        walls: bool = False,
        floor: int = 0,
        height: float | None = None,
    ) -> None:
        self.world, self.camera, self._walls = world, camera, walls
        self._floor, self._height = world.map.floors[floor], height if floor else None
        view, (low, high) = camera._view(), world.map._surface.height_range()
        if self._height is not None:
            low, high = min(low, self._height), max(high, self._height)
        self._heights = low, high
        left, top, right, bottom = view.window
        feet = left, top + low * view.rise, right, bottom + high * view.rise
        self.box = left, top, right, bottom = view.tiles_under(feet, world.map.shape)
        """The (left, top, right, bottom) of the tiles that may be in view."""
        self.stride = max(math.ceil(math.sqrt((right - left) * (bottom - top) / MAX_CELLS)), 1)

    def surface(self, points: Positions) -> Array:
        """Return the height in tiles at (..., 2) points.

        One off the map takes the nearest edge's.
        """
        inside = np.clip(points, 0, self.world.map.size)
        heights: Array = self._floor.height_at(inside)
        if self._walls:
            heights = heights + self._wall_at(inside)
        if self._height is None:
            return heights
        return np.where(self._floor.exists(inside), heights, self._height)

    def _wall_at(self, points: Positions) -> Array:
        walls: Array = self._floor.wall.store.live[self.world.map._bounds.tile_index("", points)]
        return walls

    def under(self, pixel: Pair) -> tuple[Pair, float]:
        """Return the (x, y) and the height of the ground at a pixel, ignoring scenery."""
        heights = np.arange(self._heights[1] + STEP, self._heights[0] - STEP, -RAY_STEP)
        level, above = (self.camera.to_world(pixel, z) for z in (0, 1))
        points = level + heights[:, None] * (above - level)
        on_map = ((points >= 0) & (points < self.world.map.size)).all(axis=1)
        depths = self.surface(points) - heights
        meets = on_map & (depths >= 0)
        if self._floor.number:  # the ray may pass beside it and under it
            inside = points.clip(0, self.world.map.size)
            thickness = SLAB + self._walls * self._wall_at(inside)
            meets &= self._floor.exists(inside) & (depths <= thickness)
        z = float(heights[meets.argmax()]) if meets.any() else self._height or 0.0
        x, y = (level + z * (above - level)).tolist()
        return (x, y), z

    def pixels(self, points: Positions) -> Array:
        """Return the pixels of (..., 2) points that lie on the surface."""
        return self.camera.to_screen(points, self.surface(points))

    def quads(self, tiles: Array, side: int = 1, inset: float = 0.01) -> Array:
        """Return the corners of (n, 2) tiles, or of blocks `side` wide, as (n, 4, 2) pixels.

        The corners are inset a little, so that each takes the height of its own side of a cliff.
        """
        corners = tiles[:, None] + CORNERS * (side - 2 * inset) + inset
        return self.pixels(np.minimum(corners, self.world.map.size))

    def edges(self, stencil: Stencil) -> Array:
        """Return the outline of a stencil on the ground, as (n, 2, 2) pixels of line segments."""
        left, top, right, bottom = self.box
        part = stencil.within(left - 1, top - 1, right + 1, bottom + 1)
        padded, segments = np.pad(part.mask, 1), []
        rows, columns = part.mask.shape
        for side, (x, y) in enumerate([(1, 0), (2, 1), (1, 2), (0, 1)]):
            bare = part.mask & ~padded[y : y + rows, x : x + columns]
            tiles = np.argwhere(bare)[:, ::-1] + (part.left, part.top)
            segments.append(self.quads(tiles)[:, [side, (side + 1) % 4]])
        return np.concatenate(segments)

    def border(self, box: tuple[float, ...]) -> Array:
        """Return a closed path around (left, top, right, bottom), as (k, 2) pixels."""
        left, top, right, bottom = box
        size = np.array([right - left, bottom - top])
        corners = (left, top) + CORNERS * (size - 0.02) + 0.01
        steps = np.linspace(0, 1, int(min(size.max() + 1, 48)), endpoint=False)[:, None]
        sides = np.roll(corners, -1, axis=0) - corners
        return self.pixels((corners[:, None] + steps * sides[:, None]).reshape(-1, 2))

    def badges(self, ratio: float) -> tuple[Ids, Array]:
        """Return the ids of this floor's features in view, and each badge's pixel.

        Those on one spot stack.
        """
        ids, boxes = things.feature_boxes(self.world, self._floor.number)
        near = ((boxes[:, 2:] >= self.box[:2]) & (boxes[:, :2] <= self.box[2:])).all(axis=1)
        centers = (boxes[near, :2] + boxes[near, 2:]) / 2
        pixels, below = self.pixels(centers), dict[tuple[float, ...], int]()
        for index, center in enumerate(map(tuple, centers.tolist())):
            pixels[index, 1] += below.setdefault(center, 0) * 2 * BADGE * ratio + BADGE * ratio
            below[center] += 1
        return ids[near], pixels

    def thing_at(self, pixel: Pair, renderer: iso.Renderer, by_badge: bool) -> Ref | None:
        """Return this floor's thing at a pixel, if any.

        With `by_badge`, features' badges are tried first.
        """
        ids, badges = self.badges(renderer.pixel_ratio)
        distances = np.linalg.norm(badges - pixel, axis=1)
        if by_badge and len(ids) and distances.min() <= BADGE * renderer.pixel_ratio:
            return Ref("feature", int(ids[distances.argmin()]))
        hit = renderer.pick(pixel)
        if hit is None or hit.floor != self._floor.number:
            return None
        if hit.id is None:
            foot = np.array(hit.point[:2])
            near = things.tile_objects(self.world, foot - NEAR, foot + NEAR, hit.floor)
            return min(
                near, key=lambda r: math.dist(things.read(self.world, r).center, foot), default=None
            )
        return things.owner(self.world, Ref("unit" if hit.kind == "unit" else "scenery", hit.id))
