"""From a global tile id to its art."""

import base64
import io
from pathlib import Path

import numpy as np
from PIL import Image

from isolume.art.animation import Animation
from isolume.art.images import check_pixels, is_pixel_art, opened, to_rgba
from isolume.art.library import Art
from isolume.art.sprite import Sprite
from isolume.core.arrays import Array
from isolume.core.errors import Error
from isolume.core.reading import Sources
from isolume.formats.tiled.model import GID_MASK, Tile, TiledMap, TileIndex, Tileset, rgba
from isolume.formats.tiled.tmx import EMBEDDED

FLIP_BITS = {"h": 1 << 31, "v": 1 << 30, "d": 1 << 29}


class Tilesets(TileIndex):
    """Loads the art of a map's tiles. Only the images that the map uses are read."""

    def __init__(self, tiled: TiledMap, art: Art, files: Sources) -> None:
        super().__init__(tiled.tilesets)
        self._tiled, self._art, self._files = tiled, art, files
        self._images: dict[tuple[str, str], tuple[Array, bool]] = {}
        self._sprites: dict[int, Sprite] = {}
        self._pixels = 0

    def count_pixels(self, more: int) -> None:
        """Count pixels before they are allocated, and raise past the limit.

        A short file can ask for one large image many times.
        """
        self._pixels += more
        check_pixels("the map's images and tiles", self._pixels)

    def image(self, source: str, transparent: str) -> tuple[Array, bool]:
        """Return an image's [y, x, RGBA] bytes, and whether to filter them smoothly.

        `transparent` is a colour key, or is empty.
        """
        if (source, transparent) not in self._images:
            file: Path | io.BytesIO
            if source.startswith(EMBEDDED):
                file = io.BytesIO(base64.b64decode(source.removeprefix(EMBEDDED)))
            else:
                self._files.add(file := Path(source))
            with opened(file) as image:
                self.count_pixels(image.width * image.height)
                pixels = to_rgba(image, turn=False)  # as in Tiled
            if transparent:
                key = np.rint(np.multiply(rgba(transparent), 255))
                pixels = pixels * (pixels != key).any(axis=2, keepdims=True)
            self._images[source, transparent] = pixels, not is_pixel_art(pixels)
        return self._images[source, transparent]

    def unread(self) -> list[str]:
        """Return the paths of the images that no tile in use has needed."""
        sets = self._tiled.tilesets
        images = {each.image for each in sets} | {t.image for each in sets for t in each.tiles}
        read = {"", *(source for source, _ in self._images)}
        return sorted(images - read)

    def _cut(self, tileset: Tileset, local_id: int) -> tuple[Array, bool]:
        tile = self.described(tileset, local_id)
        missing = f"tile id {tileset.firstgid + local_id} is not in tileset {tileset.name!r}"
        if not (tile.image or tileset.image):
            raise Error(missing)
        pixels, smooth = self.image(
            tile.image or tileset.image, "" if tile.image else tileset.transparentcolor
        )
        if tile.image:
            x, y = tile.x, tile.y
            wide, tall = tile.width or pixels.shape[1] - x, tile.height or pixels.shape[0] - y
        else:
            # Counted from the image, as Tiled does: old files lack `columns`, and it can be stale.
            wide, tall = tileset.tilewidth, tileset.tileheight
            margin, spacing = tileset.margin, tileset.spacing
            columns = (pixels.shape[1] - margin + spacing) // max(wide + spacing, 1)
            row, column = divmod(tile.id, max(columns, 1))
            x, y = margin + column * (wide + spacing), margin + row * (tall + spacing)
        cut = pixels[y : y + tall, x : x + wide]
        if cut.shape[:2] != (tall, wide) or not cut.size:
            raise Error(f"{missing}: it lies outside a {pixels.shape[1]}x{len(pixels)} image")
        return cut, smooth

    def sprite(self, gid: int) -> Sprite:
        """Return a tile's picture and animation as a sprite, ignoring the id's flip bits."""
        gid &= GID_MASK
        if gid not in self._sprites:
            tileset, tile = self.find(gid)
            own, smooth = self._cut(tileset, tile.id)
            ids, animation = _animation(tile)
            tall, wide = own.shape[:2]
            self.count_pixels(len(ids) * tall * wide)
            cuts = [stretched(self._cut(tileset, each)[0], wide, tall) for each in ids]
            cells = np.stack(cuts)[None]
            self._sprites[gid] = Sprite(cells, (wide // 2, tall), {"idle": animation}, smooth)
        return self._sprites[gid]

    def natural_size(self, gid: int) -> tuple[float, float]:
        """Return the width and height of a tile's picture, in pixels."""
        tall, wide = self.sprite(gid).cells.shape[2:4]
        return wide, tall

    def size(self, gid: int) -> tuple[float, float]:
        """Return the width and height at which a tile is drawn on a tile layer, in pixels."""
        if self.find(gid)[0].tilerendersize == "grid":
            return self._tiled.tilewidth, self._tiled.tileheight
        return self.natural_size(gid)

    def tile(self, gid: int, size: tuple[float, float], offset: Array, upright: bool | None) -> int:
        """Return the number that draws a tile in an image layer, flipped and fitted to `size`."""
        tileset, natural = self.find(gid)[0], self.natural_size(gid)
        flip = "".join(letter for letter, bit in FLIP_BITS.items() if gid & bit)
        scale = np.divide(size, natural)
        if tileset.fillmode == "preserve-aspect-fit":
            scale[:] = scale.min()
        drawn = np.multiply(natural, scale)
        spare = (size - drawn)[:: -1 if "d" in flip else 1]
        offset = offset + scale * (tileset.tileoffset.x, tileset.tileoffset.y) + spare * (0.5, -0.5)
        return self._art.tile(
            self.sprite(gid), tuple(offset), size=tuple(drawn), flip=flip, upright=upright
        )


_STILL = Animation([0])


def _animation(tile: Tile) -> tuple[list[int], Animation]:
    """Return the distinct tile ids that a tile shows, and their animation.

    As in Tiled, it stops on a frame whose duration is 0.
    """
    if not tile.animation:
        return [tile.id], _STILL
    times = [frame.duration for frame in tile.animation]
    shown = times.index(0) + 1 if 0 in times else len(times)
    ids, order = np.unique([frame.tileid for frame in tile.animation[:shown]], return_inverse=True)
    return ids.tolist(), Animation.timed(order.tolist(), times[:shown], loop=0 not in times)


def stretched(pixels: Array, wide: int, tall: int) -> Array:
    """Resize a frame by nearest neighbour, as Tiled draws all frames at their tile's size."""
    if pixels.shape[:2] == (tall, wide):
        return pixels
    return np.asarray(Image.fromarray(pixels).resize((wide, tall), Image.Resampling.NEAREST))
