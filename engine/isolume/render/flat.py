"""Renders a whole map as one picture: at 1:1, unlit and on a transparent background."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from PIL import Image

from isolume.art.sprite import Sprite
from isolume.core.errors import Error
from isolume.maps.image_layer import ImageLayer
from isolume.render.camera import Camera
from isolume.render.renderer import Renderer
from isolume.sim.world import World

PIECE_SIZE = 2048
"""The picture is drawn in squares of this many pixels, so it can exceed the GPU's limits."""
MAX_PIXELS = 1 << 29
NUDGE = 1 / 256
"""The finest step by which GPUs place a vertex, in pixels."""


def flat_picture(world: World) -> Image.Image:
    """Return an RGBA picture of the whole map, cropped to what is drawn."""
    left, top, right, bottom = _extent(world)
    if (right - left) * (bottom - top) > MAX_PIXELS:
        raise Error(
            f"the whole map is {right - left}x{bottom - top} pixels, past the limit of "
            f"{MAX_PIXELS >> 20} million; render part of it, or zoomed out"
        )
    picture = Image.new("RGBA", (right - left, bottom - top))
    size = min(picture.width, PIECE_SIZE), min(picture.height, PIECE_SIZE)
    to_ground = np.linalg.inv(world.map.projection._matrix()[:2, :2])
    with Renderer(size) as renderer, _nudged(world.map.image_layers):
        renderer.background = (0, 0, 0, 0)
        for y in range(0, picture.height, PIECE_SIZE):
            for x in range(0, picture.width, PIECE_SIZE):
                middle = left + x + size[0] // 2, top + y + size[1] // 2
                renderer.draw(world, Camera(middle @ to_ground), flat=True)
                picture.paste(renderer.image(), (x, y))
    return picture.crop(picture.getbbox())


@contextmanager
def _nudged(layers: list[ImageLayer]) -> Iterator[None]:
    """Shift layers slightly, so art between two pixels rounds right and down, as in Tiled."""
    offsets = [layer.offset for layer in layers]
    try:
        for layer, (x, y) in zip(layers, offsets, strict=True):
            layer.offset = x + NUDGE, y + NUDGE
        yield
    finally:
        for layer, offset in zip(layers, offsets, strict=True):
            layer.offset = offset


def _extent(world: World) -> list[int]:
    """Return a box of the plane that holds everything. Endless layers are cropped to it."""
    map, art, matrix = world.map, world.art, world.map.projection._matrix()[:, :2]
    (width, height), (low, high) = map.size, map._surface.height_range()
    plane = [(x, y, z) for x in (0, width) for y in (0, height) for z in (low, high)] @ matrix
    # How far, in pixels, the art of each tile and sprite can reach from its position.
    tiles = np.zeros(len(art._tiles))
    for number, tile in enumerate(art._tiles):
        if tile:
            size = art._sprite_of(tile).cells.shape[3:1:-1] @ abs(tile.matrix)
            tiles[number] = np.hypot(*(abs(tile.center) + size / 2))
    sprites = {art._clips[clip].sprite for clip in np.unique(map.scenery._table["clip"])}
    sprites |= {art.sprite(kind.sprite) for kind in world.units.kinds}
    reach = [_reach(world, each) for each in sprites]
    points = [plane - max(reach, default=0), plane + max(reach, default=0)]
    for layer in map.image_layers:
        if layer.visible and not layer.endless:
            pieces, furthest = layer._pieces, tiles[layer.tile].max()
            pivots = pieces["position"] @ matrix[:2] + pieces["offset"] + layer.offset
            for sign in -1, 1:
                points += [plane + layer.offset + sign * furthest]
                points += [pivots + sign * tiles[pieces["tile"], None]]
    all_points = np.concatenate(points)
    return [math.floor(side) for side in (*all_points.min(axis=0), *all_points.max(axis=0) + 1)]


def _reach(world: World, art: Any) -> float:
    """Return how many pixels from its place any frame of a sprite or a model may reach."""
    if isinstance(art, Sprite):
        return float(np.hypot(*art.pivot) + max(art._shape[2:4])) * world.art._scale(art)
    matrix = world.map.projection._matrix()
    return max(float(abs(art._reach(name, matrix)).max()) for name in art.animations)
