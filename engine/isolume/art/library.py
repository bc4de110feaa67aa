"""A world's art, numbered so that layers and columns can refer to it."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple, cast
from weakref import WeakKeyDictionary

import numpy as np

from isolume.art import builtin
from isolume.art.animation import Animation
from isolume.art.artwork import Artwork, is_model_file
from isolume.art.fluid import BUILT_IN_FLUIDS, FluidStyle
from isolume.art.images import Source, digest_of, is_pixel_art, read_pixels
from isolume.art.sprite import Sprite, built_in_name
from isolume.core import checks
from isolume.core.arrays import Array
from isolume.core.bounds import Bounds
from isolume.core.errors import Error
from isolume.core.schema import NONE

MAX_TEXTURES = 32767
MAX_CLIPS = 65535
MAX_FLUIDS = 255
TEAM_COLORS = (
    "3d73f2 e6382e 3fb347 f2c72e 9a4fe0 f2852a 2ec7d1 f273b8 "
    "ececec 474752 8c5a33 a3d936 1f3d99 8c1f33 1a7a66 c9b8f2"
)
_CENTERED = WeakKeyDictionary[Sprite, Sprite]()
"""Each sprite as a tile, kept so that its flips and offsets are not each hashed again."""


@dataclass(frozen=True, eq=False)
class Texture:
    """A repeating RGBA picture for terrain, which covers `span` tiles each way."""

    pixels: Array = field(repr=False)
    span: int
    smooth: bool

    @cached_property
    def digest(self) -> str:
        """A hash of its content, by which equal textures are found."""
        return digest_of(self.pixels, self.span, self.smooth)


class Clip(NamedTuple):
    """One animation of one sprite or model."""

    sprite: Artwork
    animation: Animation


class Tile(NamedTuple):
    """Ready-drawn art for an image layer."""

    clip: int
    matrix: Array
    """Stretches and flips the picture about its centre."""
    center: Array
    """Pixels from the centre of its cell to that of the picture."""
    upright: bool | None
    """Whether units can pass behind it. With None, the layer decides."""
    rises: bool
    """Whether the art stands out above its cell."""


class Art:
    """Textures, sprites, tiles and fluids. The lists only grow, so a number keeps its meaning."""

    def __init__(self, tile_size: checks.Pair, rise: float, bounds: Bounds) -> None:
        """`tile_size` is a tile's width and height on screen, and `rise` a tile of height."""
        self._tile_size, self._rise = tile_size, rise
        bounds.lists |= {
            "textures": lambda: self._textures,
            "clips": lambda: self._clips,
            "tiles": lambda: self._tiles,
            "fluids": lambda: self._fluids,
        }
        self._textures: list[Texture] = []
        self._clips: list[Clip] = []
        self._tiles: list[Tile | None] = [None]
        self._fluids: list[FluidStyle | None] = [None, *BUILT_IN_FLUIDS.values()]
        channels = np.frombuffer(bytes.fromhex(TEAM_COLORS), np.uint8)
        self.team_colors = (channels.reshape(-1, 3) / 255).astype(np.float32)
        """[team]: (red, green, blue) from 0 to 1."""
        self._texture_numbers: dict[str, int] = {}
        self._first_clips: dict[str, int] = {}
        """By digest, so that a sprite that is loaded twice is numbered once."""
        self._reloaded: dict[str, Artwork] = {}
        """What stands for each model whose file has changed, by the digest that it had at first."""

    @property
    def _sprites(self) -> list[Artwork]:
        """The registered sprites, in the order of their clips."""
        return list(dict.fromkeys(clip.sprite for clip in self._clips))

    def _restore_sprites(self, sprites: list[Artwork]) -> None:
        """Number sprites as they were when saved."""
        for sprite in sprites:
            # Equal sprites load as one object, but each needs its own clip numbers.
            self._register(sprite._with() if self._has(sprite) else sprite)

    def _has(self, sprite: Artwork) -> bool:
        """Return whether a sprite, or one with the same content, has been numbered."""
        return sprite._digest in self._first_clips

    def _register(self, sprite: Artwork) -> None:
        _check_room("animations and tiles", len(self._clips) + len(sprite.animations), MAX_CLIPS)
        self._first_clips.setdefault(sprite._digest, len(self._clips))
        self._clips += [Clip(sprite, each) for each in sprite.animations.values()]

    def texture(self, source: Source, span: int | None = None, smooth: bool | None = None) -> int:
        """Register a texture, and return its number for `ground`, `cliff` and `wall_texture`.

        `source` is a built-in name, a path or an RGBA array. The picture repeats every `span`
        tiles. Pixel art is kept crisp and painted art smooth, unless `smooth` says otherwise.
        """
        span = None if span is None else checks.integer("span", span, 1, 256)
        smooth = None if smooth is None else checks.boolean("smooth", smooth)
        if builtin.is_name(source):
            texture = _builtin_texture(str(source), span, smooth)
        else:
            texture = _texture_of(read_pixels(source), span or 1, smooth)
        if texture.digest not in self._texture_numbers:
            _check_room("textures", len(self._textures) + 1, MAX_TEXTURES)
            self._texture_numbers[texture.digest] = len(self._textures)
            self._textures.append(texture)
        return self._texture_numbers[texture.digest]

    def sprite(self, source: Source | Artwork, **options: Any) -> Artwork:
        """Load art for units and scenery, as `Sprite.load` does, or `Model.load` for glTF."""
        loaded = load_artwork(source, **options)
        return self._reloaded.get(loaded._digest, loaded) if self._reloaded else loaded

    def tile(
        self,
        source: Source | Artwork,
        offset: checks.Pair = (0, 0),
        *,
        size: checks.Pair | None = None,
        flip: str = "",
        upright: bool | None = None,
    ) -> int:
        """Register a picture as a tile, and return its number for an image layer.

        As in Tiled, the picture's bottom left corner meets that of the box around its cell, moved
        by `offset` pixels. It is stretched to `size`, then flipped by the letters in `flip`: "d"
        swaps its axes, "h" and "v" mirror it. `upright` says whether units can pass behind it.
        """
        sprite = Sprite.load(source)
        upright = None if upright is None else checks.boolean("upright", upright)
        tall, wide = sprite.cells.shape[2:4]
        if sprite not in _CENTERED:
            _CENTERED[sprite] = replace(sprite, pivot=(wide / 2, tall / 2), tile_width=None)
        if set(checks.instance("flip", flip, str)) - set("dhv"):
            raise Error(f"flip is made of the letters d, h and v, got {flip!r}")
        natural = np.multiply((wide, tall), self._scale(sprite))
        drawn = natural if size is None else np.array(checks.pair("size", size, 0, 1e6))
        matrix = np.diag(drawn / (wide, tall))
        if "d" in flip:
            matrix, drawn = matrix[:, ::-1], drawn[::-1]
        matrix = matrix * (-1 if "h" in flip else 1, -1 if "v" in flip else 1)
        cell = self._tile_size
        center = (drawn - cell) * (0.5, -0.5) + checks.pair("offset", offset, -1e6, 1e6)
        solid = sprite.cells[0, 0, :, :, 3] >= 128
        ends = np.flatnonzero(solid.any(axis=0 if "d" in flip else 1))
        down = matrix[0, 1] * (ends - wide / 2) if "d" in flip else matrix[1, 1] * (ends - tall / 2)
        rises = center[1] + down.min(initial=np.inf) < -0.75 * cell[1]
        _check_room("tiles", len(self._tiles), MAX_CLIPS)
        self._tiles.append(
            Tile(self._clip(_CENTERED[sprite]), matrix, center, upright, bool(rises))
        )
        return len(self._tiles) - 1

    def _put_tiles(self, tiles: list[Any]) -> None:
        """Number tiles that came in a file."""
        _check_room("tiles", len(self._tiles) + len(tiles) - 1, MAX_CLIPS)
        for tile in tiles:
            clip, matrix, center, upright, rises = checks.instance("a tile", tile, Tile)
            checks.integer("a tile's clip", clip, 0, len(self._clips) - 1)
            checks.instance("a tile's picture", self._clips[clip].sprite, Sprite)
            matrix = checks.points("a tile", matrix).reshape(2, 2)
            center = checks.points("a tile", center).reshape(2)
            self._tiles.append(Tile(clip, matrix, center, upright and bool(upright), bool(rises)))

    def fluid(self, style: FluidStyle) -> int:
        """Register a style of fluid, and return its number for the `fluid` layer."""
        if checks.instance("a fluid", style, FluidStyle) not in self._fluids:
            _check_room("fluids", len(self._fluids), MAX_FLUIDS)
            self._fluids.append(style)
        return self._fluids.index(style)

    def _clip(self, sprite: Artwork, animation: str | None = None) -> int:
        """Return the clip number of a sprite's animation: by default "idle", or else its first."""
        order = {name: index for index, name in enumerate(sprite.animations)}
        index = checks.choice(
            "animation", sprite._default_animation if animation is None else animation, order
        )
        if not self._has(sprite):
            self._register(sprite)
        return self._first_clips[sprite._digest] + index

    def _named_clips(self, clips: Array, animation: str) -> Array:
        """Return for each clip the number of the named animation of the same sprite."""
        return _map_clips(clips, lambda clip: self._clip(self._clips[clip].sprite, animation))

    def _moving_clips(self, sprite: Artwork) -> dict[str, int]:
        """Return the columns `idle_clip` and `walk_clip` for a unit with this sprite."""
        walk = "walk" if "walk" in sprite.animations else None
        return {"idle_clip": self._clip(sprite), "walk_clip": self._clip(sprite, walk)}

    def _name_of(self, clip: int) -> str:
        """Return the name of the animation that a clip plays."""
        sprite = self._clips[clip].sprite
        before = takewhile(lambda n: self._clips[n].sprite is sprite, range(clip - 1, -1, -1))
        return list(sprite.animations)[sum(1 for _ in before)]

    def _source_of(self, clip: int) -> str | Artwork:
        """Return a clip's sprite as a game names it: a built-in name, or else the `Sprite`."""
        sprite = self._clips[clip].sprite._worn_by(None, "")
        return built_in_name(sprite) or sprite

    def _matching_clips(self, clips: Array, sprite: Artwork) -> Array:
        """Return for each clip a sprite's own of the same name, or -1 if there is none."""

        def match(clip: int) -> int:
            name = self._name_of(clip)
            return self._clip(sprite, name) if name in sprite.animations else NONE

        return _map_clips(clips, match)

    def _worn_clips(self, gear: Array, wearers: Array, slot: str) -> Array:
        """Return the clips that show gear in a slot, given a clip of each one's wearer."""
        worn = np.array(gear, np.int32)
        for wearer in np.unique(wearers).tolist():
            rows, by = wearers == wearer, self._clips[wearer].sprite
            worn[rows] = _map_clips(gear[rows], partial(self._worn_clip, by, slot))
        return worn

    def _worn_clip(self, wearer: Artwork, slot: str, clip: int) -> int:
        return self._clip(self._clips[clip].sprite._worn_by(wearer, slot))

    def _adopted_clips(self, clips: Array, source: "Art") -> Array:
        """Return this world's numbers for clips of another world."""
        return _map_clips(clips, lambda n: self._clip(source._clips[n].sprite, source._name_of(n)))

    def _height_of(self, sprite: Artwork) -> float:
        """Return how many tiles tall a sprite is: as it says, or else as its picture looks."""
        if sprite.height is not None:
            return sprite.height
        # The top of the picture lies between the middle of the footprint and its far corner.
        behind = sum(sprite.footprint) * self._tile_size[1] / 8
        return max((self._pixels_tall(sprite) - behind) / self._rise, 0.0)

    def _pixels_tall(self, sprite: Artwork) -> float:
        """Return how many screen pixels, at zoom 1, a sprite reaches above its place."""
        if isinstance(sprite, Sprite):
            return sprite._pixels_above_pivot * self._scale(sprite)
        return (sprite.height or 0) * self._rise

    def _sprite_of(self, tile: Tile) -> Sprite:
        """Return the picture of a tile."""
        return cast(Sprite, self._clips[tile.clip].sprite)

    def _scale(self, sprite: Sprite) -> float:
        """Return the screen pixels, at zoom 1, that one pixel of a sprite covers."""
        return self._tile_size[0] / sprite.tile_width if sprite.tile_width else 1.0


def load_artwork(source: Source | Artwork, **options: Any) -> Artwork:
    """Return a model for a glTF file's path, and otherwise what `Sprite.load` does."""
    if isinstance(source, Artwork) and not options:
        return source
    if not is_model_file(source):
        return Sprite.load(source, **options)
    from isolume.art.models.model import BY_PATH, Model  # which most games never import

    for name in options:
        checks.choice("model option", name, Model.load.__kwdefaults__ or {})
    path = Path(str(source))
    return Model.load(path, **options) if options else BY_PATH.get(path)


def _map_clips(clips: Array, function: Callable[[int], int]) -> Array:
    """Return `function` of each clip, which is called once for each that differs. -1 stays."""
    distinct, which = np.unique(clips, return_inverse=True)
    mapped = [NONE if clip == NONE else function(clip) for clip in distinct.tolist()]
    return np.array(mapped, np.int32)[which].reshape(clips.shape)


def _check_room(what: str, count: int, limit: int) -> None:
    if count > limit:
        raise Error(f"a world holds at most {limit} {what}")


def _texture_of(pixels: Array, span: int, smooth: bool | None) -> Texture:
    return Texture(pixels, span, not is_pixel_art(pixels) if smooth is None else smooth)


@functools.cache
def _builtin_texture(name: str, span: int | None, smooth: bool | None) -> Texture:
    """Return the same object each time, so that its pixels are looked at and hashed only once."""
    pixels, usual_span = builtin.texture(name)
    return _texture_of(pixels, span or usual_span, smooth)
