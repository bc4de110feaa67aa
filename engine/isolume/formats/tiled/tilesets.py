"""From a global tile id to its art."""

from bisect import bisect_right
from pathlib import Path

import numpy as np

from isolume.errors import Error
from isolume.formats.tiled.model import Tile, TiledMap, Tileset, rgba
from isolume.formats.tiled.reader import GID_MASK
from isolume.jit import Array
from isolume.maps.art import Art
from isolume.maps.sprite import Animation, Sprite, is_pixel_art, read_pixels

FLIP_BITS = {"h": 1 << 31, "v": 1 << 30, "d": 1 << 29}


class Tilesets:
    """Only the images that the map uses are read."""

    def __init__(self, tiled: TiledMap, art: Art, files: set[Path]) -> None:
        self._tiled, self._art, self._files = tiled, art, files
        self._sets = sorted(tiled.tilesets, key=lambda tileset: tileset.firstgid)
        self._described = {s.firstgid + tile.id: tile for s in self._sets for tile in s.tiles}
        self._images: dict[tuple[str, str], tuple[Array, bool]] = {}
        self._sprites: dict[int, Sprite] = {}

    def find(self, gid: int) -> tuple[Tileset, Tile]:
        gid &= GID_MASK
        index = bisect_right(self._sets, gid, key=lambda tileset: tileset.firstgid) - 1
        if index < 0:
            raise Error(f"tile id {gid} is in no tileset")
        tileset = self._sets[index]
        return tileset, self._described.get(gid) or Tile(id=gid - tileset.firstgid)

    def image(self, path: str, transparent: str) -> tuple[Array, bool]:
        """The pixels, and whether they are to be filtered smoothly."""
        if (path, transparent) not in self._images:
            self._files.add(Path(path))
            pixels = read_pixels(Path(path))
            if transparent:
                key = np.rint(np.multiply(rgba(transparent), 255))
                pixels = pixels * (pixels != key).any(axis=2, keepdims=True)
            self._images[path, transparent] = pixels, not is_pixel_art(pixels)
        return self._images[path, transparent]

    def _cut(self, gid: int) -> tuple[Array, bool]:
        tileset, tile = self.find(gid)
        missing = Error(f"tile id {gid & GID_MASK} is not in tileset {tileset.name!r}")
        if not (tile.image or tileset.image):
            raise missing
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
            raise missing
        return cut, smooth

    def sprite(self, gid: int) -> Sprite:
        gid &= GID_MASK
        if gid not in self._sprites:
            tileset, tile = self.find(gid)
            ids = [frame.tileid for frame in tile.animation] or [tile.id]
            distinct, order = np.unique(ids, return_inverse=True)
            cuts = [self._cut(tileset.firstgid + each) for each in distinct.tolist()]
            tall, wide = np.max([cut.shape[:2] for cut, _ in cuts], axis=0)
            cells = np.zeros((1, len(cuts), tall, wide, 4), np.uint8)
            for cell, (cut, _) in zip(cells[0], cuts, strict=True):
                cell[tall - len(cut) :, : cut.shape[1]] = cut
            animation = Animation.timed(
                order.tolist(), [f.duration for f in tile.animation] or [1000]
            )
            self._sprites[gid] = Sprite(cells, (wide // 2, tall), {"idle": animation}, cuts[0][1])
        return self._sprites[gid]

    def size(self, gid: int) -> tuple[float, float]:
        """How large it is drawn on a tile layer."""
        if self.find(gid)[0].tilerendersize == "grid":
            return self._tiled.tilewidth, self._tiled.tileheight
        tall, wide = self.sprite(gid).cells.shape[2:4]
        return wide, tall

    def tile(self, gid: int, size: tuple[float, float], offset: Array, upright: bool | None) -> int:
        """A number for an image layer, of the tile drawn in a box of `size`."""
        tileset, sprite = self.find(gid)[0], self.sprite(gid)
        natural = np.array(sprite.cells.shape[3:1:-1])
        scale = np.divide(size, natural)
        if tileset.fillmode == "preserve-aspect-fit":
            scale[:] = scale.min()
        drawn = natural * scale
        offset = offset + scale * (tileset.tileoffset.x, tileset.tileoffset.y)
        offset += (size - drawn) * (0.5, -0.5)
        flip = "".join(letter for letter, bit in FLIP_BITS.items() if gid & bit)
        return self._art.tile(sprite, tuple(offset), size=tuple(drawn), flip=flip, upright=upright)
