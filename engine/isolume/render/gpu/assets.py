"""The tables in which shaders look up a world's pictures. lib/art.glsl reads them."""

import math
import time
from collections.abc import Iterable, Sequence
from itertools import product
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from isolume.art.animation import Animation
from isolume.art.artwork import Artwork
from isolume.art.builtin import Sheet
from isolume.art.library import MAX_CLIPS, Art, Clip, Texture
from isolume.art.sprite import Sprite, built_in_name
from isolume.core.arrays import Array
from isolume.core.errors import Error
from isolume.render.gpu.device import Device, TableTexture
from isolume.render.gpu.pictures import Picture, PictureAtlas
from isolume.render.gpu.shaders import Uniforms

if TYPE_CHECKING:
    from isolume.art.models.model import Model

SAMPLERS = {"atlas": 0, "pictures": 1, "clips": 2, "textures": 3, "fluids": 4}
SPARE_MARK_SPRITES = 64
"""How many sprites stay in the tables after marks have stopped showing them."""
MODEL_SHARE = 0.6
"""About how much of its reach a model fills, since that has room for every heading and pose."""
_BLANK = Sprite(np.zeros((1, 1, 1, 1, 4), np.uint8), (0, 0), {"idle": Animation([0])}, True)
LOOPS, HAS_TEAM_COLOR, GLOWS_AT_NIGHT, HAS_BAKED_SUN, IS_MODEL = (1 << n for n in range(5))
"""The traits of a clip, as `clip_at` reads them."""


class BakedClip(NamedTuple):
    """The frames of a model's animation, which are in the atlas."""

    key: object
    """It is the same for the same frames at any resolution."""
    rows: Array
    """[colours, normals or glow; facing × frames + frame]: its rows of the picture table."""
    frames: int
    facings: int
    fps: float


class GpuAssets:
    """One world's lookup tables of pictures, clips, textures and fluids on the GPU.

    Clips have the numbers that the world gives them. Sprites that only marks show are numbered
    after those.
    """

    def __init__(self, device: Device, pictures: PictureAtlas, art: Art, projection: Array) -> None:
        self.projection = projection
        """The map's matrix from (x, y, z) to pixels at zoom 1, by which models are measured."""
        self._device, self._pictures, self._art = device, pictures, art
        self._mark_clips: dict[str, int] = {}
        """The clip of each sprite that only marks show, by its digest."""
        self.built_in_normals = False
        """Whether built-in sprites get their normal maps. It takes effect at the next `use`."""
        self.version = 0
        """Rises whenever art is added."""
        self.reach_version = 0
        """Rises when `measure` corrects the reach of a clip."""
        self._reset()

    def _reset(self) -> None:
        self._generation = self._pictures.generation, self.built_in_normals
        self._tables = {name: TableTexture(self._device) for name in SAMPLERS if name != "atlas"}
        self._counts = 0, 0, 0
        """How many of the world's textures, clips and fluids are in the tables."""
        self._world_rows = 0
        """How many rows of the picture table are the world's. Those of marks follow."""
        self._min_pixel_art_density = math.inf
        self.reach = np.zeros((0, 4))
        """[clip]: (left, top, right, bottom) of all its frames, in pixels from the pivot."""
        self.models: dict[int, tuple[Model, str]] = {}
        """The model and the name of the animation, for each clip that is a model's."""
        self._baked_rows: dict[object, tuple[int, BakedClip]] = {}
        """Where in the picture table each baked clip is, by its key."""
        self._alignments: set[tuple[float, float, bool]] = set()
        """For sprites' frames: the scale, the greatest common divisor of the box, and smoothness.
        """
        self.durations = np.zeros(0)
        """[clip]: the length of its loop in seconds, or infinity if it does not loop."""
        self.glows = np.zeros(0, np.bool_)
        self.frame_rates = np.zeros(0)
        """[clip]: frames in a second, or 0 if it shows one picture."""
        self.swaying = np.zeros(0, np.bool_)
        self.extent = 0.0, 0.0
        """How many pixels the widest art reaches to a side, and the tallest above its pivot."""
        self.sways = self.has_team_color = self.has_normals = False
        self.all_smooth = True
        """Whether no sprite is pixel art."""

    def use(self, marked: Sequence[Artwork] = (), seconds: float = math.inf) -> Uniforms:
        """Upload any new art, bind the atlas and tables, and return the uniforms to read them.

        `marked` are the sprites that marks show in this frame. Sprites that are new since the
        world was first drawn get about `seconds` of each call, and are blank until they are ready.
        """
        art, pictures = self._art, self._pictures
        mark_sprites = {each._digest: each for each in marked if not art._has(each)}
        try:
            if (
                self._counts != (len(art._textures), len(art._clips), len(art._fluids) - 1)
                or self._generation != (pictures.generation, self.built_in_normals)
                or not mark_sprites.keys() <= self._mark_clips.keys()
            ):
                self._upload_new_art(mark_sprites, time.perf_counter() + seconds)
            self.bind()
        except Error:  # too much for this GPU, which other worlds can still use
            pictures.clear()
            raise
        width, height = pictures.atlas.width, pictures.atlas.height
        return SAMPLERS | {
            "page_size": (width, height),
            "page_scale": (1 / width, 1 / height),
            "team_colors": np.asarray(art.team_colors, np.float32).tobytes(),
        }

    @property
    def is_loading(self) -> bool:
        """Whether blank clips stand in for some that are not ready."""
        return len(self.reach) > self._counts[1] and not self._mark_clips

    def bind(self) -> None:
        """Put the atlas and the tables on their texture units."""
        self._pictures.atlas.use(SAMPLERS["atlas"])
        for name, table in self._tables.items():
            table.use(SAMPLERS[name])

    def clip(self, sprite: Artwork) -> int:
        """Return the clip that shows a sprite at rest. It must have been given to `use`."""
        return (
            self._art._clip(sprite) if self._art._has(sprite) else self._mark_clips[sprite._digest]
        )

    @property
    def sizes(self) -> Array:
        """[clip]: about how many pixels across it looks at zoom 1."""
        sizes: Array = (self.reach[:, 2:] - self.reach[:, :2]).max(axis=1)
        if self.models:
            sizes[list(self.models)] *= MODEL_SHARE
        return sizes

    def measure(self, clips: Iterable[int]) -> bool:
        """Find the reach of models' clips, and return whether any was other than its estimate."""
        version = self.reach_version
        for clip in clips:
            model, animation = self.models[clip]
            if ((reach := model._reach(animation, self.projection)) != self.reach[clip]).any():
                self.reach[clip], self.reach_version = reach, self.reach_version + 1
                self._update_extent()
        return version != self.reach_version

    def show(self, clip: int, baked: BakedClip | None) -> None:
        """Make a model's clip show baked frames, or with None a blank picture. Call `bind` next."""
        self._tables["clips"].overwrite(2 * clip, self._model_rows(*self.models[clip], baked))

    def _model_rows(self, model: "Model", animation: str, baked: BakedClip | None) -> Array:
        baked, table = baked or self._blank_frames, self._tables["pictures"]
        first, old = self._baked_rows.get(baked.key, (None, None))
        if first is None:
            first, self._world_rows = table.extend(baked.rows.reshape(-1, 4)), table.count
        elif old is not baked:
            table.overwrite(first, baked.rows.reshape(-1, 4))
        self._baked_rows[baked.key], step = (first, baked), baked.rows[0].size // 4
        traits = LOOPS * model.animations[animation].loop + HAS_TEAM_COLOR * model.team_color
        glow = first + 2 * step if model._glows else -1
        frames = first, baked.frames, baked.facings, baked.fps
        return np.array([frames, (traits + HAS_BAKED_SUN + IS_MODEL, 0, glow, first + step)])

    @property
    def _blank_frames(self) -> BakedClip:
        if "blank" in self._baked_rows:
            return self._baked_rows["blank"][1]
        rows = self._pictures.frame(_BLANK, 0, 0, "cells", False).rows((0, 0), 1, True)
        return BakedClip("blank", np.tile(rows, (3, 1, 1, 1)), 1, 1, 1)

    def digests(self) -> Iterable[str]:
        """Return the digests of all the sprites and textures that this world uses."""
        art = self._art
        return (
            *self._mark_clips,
            *(x.digest for x in art._textures),
            *(x._digest for x, _ in art._clips),
        )

    def aligned(self, zoom: float) -> bool:
        """Return whether the texels of every sprite land exactly on pixels at this zoom."""
        return all(
            (alignment * scale * zoom).is_integer() and math.log2(scale * zoom).is_integer()
            if scale * zoom <= 1
            else (scale * zoom).is_integer() and not smooth
            for scale, alignment, smooth in self._alignments
        )

    def smooth(self, tile_pixels: float) -> bool:
        """Return True unless a pixel-art texture is magnified when a tile is this many pixels."""
        return tile_pixels <= self._min_pixel_art_density

    def _upload_new_art(self, mark_sprites: dict[str, Artwork], deadline: float) -> None:
        art = self._art
        shapes = [texture.pixels.shape for texture in art._textures[self._counts[0] :]]
        added = [clip.sprite for clip in art._clips[self._counts[1] :]] + [*mark_sprites.values()]
        sprites = [each for each in dict.fromkeys(added) if isinstance(each, Sprite)]
        shapes += [each._shape[2:] for each in sprites]
        unread = [each for each in sprites if not self._is_read(each)]  # threads now read them
        self._pictures.collect()
        self._pictures.fit(shapes)
        counts = len(art._textures), len(art._clips), len(art._fluids) - 1
        if self._generation != (self._pictures.generation, self.built_in_normals):
            self._reset()
        if not self._pack_sprites(deadline, unread) and not mark_sprites:
            self._add_blank_clips()
            return
        self.version += 1
        if counts != self._counts or len(self._mark_clips) > len(mark_sprites) + SPARE_MARK_SPRITES:
            self._drop_mark_clips()
            self._add_world_art()
            self._counts, self._world_rows = counts, self._tables["pictures"].count
        new = [sprite for digest, sprite in mark_sprites.items() if digest not in self._mark_clips]
        if len(self.reach) + len(new) > MAX_CLIPS:
            raise Error(f"a world and its marks show at most {MAX_CLIPS} animations and tiles")
        self._mark_clips |= {each._digest: len(self.reach) + n for n, each in enumerate(new)}
        self._add_clips(
            [Clip(each, each.animations[each._default_animation]) for each in new], set()
        )

    def _pack_sprites(self, deadline: float, unread: list[Sprite]) -> bool:
        """Put new sprites' frames in the atlas until a deadline, and return whether all are in.

        It has nothing to do, and so returns True, if other art is new too, which cannot wait.
        """
        art, (textures, clips, fluids) = self._art, self._counts
        has_new_tiles = any(tile and tile.clip >= clips for tile in art._tiles)
        if (textures, fluids) != (len(art._textures), len(art._fluids) - 1) or has_new_tiles:
            return True
        for sprite, animation in art._clips[clips:]:
            if not isinstance(sprite, Sprite):
                continue
            frames = product(self._parts(sprite), range(sprite._shape[0]), animation.frames)
            for part, facing, number in frames:
                if not self._pictures.has_frame(sprite, facing, number, part):
                    if deadline < math.inf and sprite in unread:
                        return False
                    self._pictures.frame(sprite, facing, number, part, is_tile=False)
                    if time.perf_counter() > deadline:
                        return False
        return True

    def _add_blank_clips(self) -> None:
        """Stand in for the clips that are not ready. They are dropped as the clips of marks are."""
        if self._mark_clips or len(self.reach) < len(self._art._clips):
            self._drop_mark_clips()
            blank, self.version = Clip(_BLANK, _BLANK.animations["idle"]), self.version + 1
            self._add_clips([blank] * (len(self._art._clips) - self._counts[1]), {_BLANK})

    def _parts(self, sprite: Sprite) -> list[str]:
        """Return which of "cells", "glow" and "normals" are drawn of a sprite."""
        skips_normals = built_in_name(sprite) and not self.built_in_normals
        return [part for part in sprite._sheets if not (part == "normals" and skips_normals)]

    def _is_read(self, sprite: Sprite) -> bool:
        """Return whether a sprite's pictures are in memory, and start to read any that is not."""
        sheets = (sprite._sheets[part] for part in self._parts(sprite))
        return all([each.is_read() for each in sheets if isinstance(each, Sheet)])  # noqa: C419

    def _drop_mark_clips(self) -> None:
        clips, self._mark_clips = self._counts[1], {}
        self._tables["pictures"].truncate(self._world_rows)
        self._tables["clips"].truncate(2 * clips)
        self.reach, self.durations = self.reach[:clips], self.durations[:clips]
        self.glows, self.swaying = self.glows[:clips], self.swaying[:clips]
        self.frame_rates = self.frame_rates[:clips]
        self.models = {clip: each for clip, each in self.models.items() if clip < clips}

    def _add_clips(self, clips: list[Clip], tiles: set[Artwork]) -> None:
        if clips:
            reach = [
                self._add_sprite_clip(art, animation, art in tiles)
                if isinstance(art, Sprite)
                else self._add_model_clip(cast("Model", art), animation)
                for art, animation in clips
            ]
            durations = [a.duration if a.loop else np.inf for _, a in clips]
            self.reach = np.concatenate([self.reach, reach])
            self.durations = np.concatenate([self.durations, durations])
            self.glows = np.concatenate([self.glows, [s._glows for s, _ in clips]])
            sways = [isinstance(s, Sprite) and s.sway > 0 for s, _ in clips]
            self.swaying = np.concatenate([self.swaying, sways])
            rates = [a.fps * (len({*a.frames}) > 1) for _, a in clips]
            self.frame_rates = np.concatenate([self.frame_rates, rates])
            self._update_extent()

    def _update_extent(self) -> None:
        self.extent = float(abs(self.reach[:, ::2]).max()), float(-self.reach[:, 1].min(initial=0))

    def _add_world_art(self) -> None:
        art, (textures, clips, fluids) = self._art, self._counts
        for texture in art._textures[textures:]:
            self._add_texture(texture)
        self._add_clips(art._clips[clips:], {art._clips[x.clip].sprite for x in art._tiles if x})
        for style in filter(None, art._fluids[fluids + 1 :]):
            self._tables["fluids"].extend(
                [
                    (*style.shallow, style.clarity),
                    (*style.deep, style.glow),
                    (*style.highlight, style.speed),
                    (style.crust, style.bubbles, 0, 0),
                ]
            )

    def _add_texture(self, texture: Texture) -> None:
        height, width = texture.pixels.shape[:2]
        levels = self._pictures.texture(texture).levels
        density = (width * height) ** 0.5 / texture.span
        if not texture.smooth:
            self._min_pixel_art_density = min(self._min_pixel_art_density, density)
        first = self._tables["pictures"].extend(
            [(0, 0, 0, 0), (density, not texture.smooth, 0, 0), *levels]
        )
        self._tables["textures"].extend([(first, texture.span, 0, 0)])

    def _add_model_clip(self, model: "Model", animation: Animation) -> Array:
        """Add a clip that is blank until `show`. It takes the reach of the default animation."""
        name = next(name for name, each in model.animations.items() if each is animation)
        clip = self._tables["clips"].extend(self._model_rows(model, name, None)) // 2
        self.models[clip] = model, name
        self.has_team_color |= model.team_color
        self._alignments.add((1, math.nan, True))
        return model._reach(model._default_animation, self.projection)

    def _add_sprite_clip(self, sprite: Sprite, animation: Animation, is_tile: bool) -> Array:
        facings, firsts, boxes = sprite._shape[0], [], []
        has_baked_sun = self.built_in_normals and built_in_name(sprite) is not None
        for part in "cells", "glow", "normals":
            if part not in self._parts(sprite):
                firsts.append(-1)
                continue
            frames = [(facing, number) for facing in range(facings) for number in animation.frames]
            distinct = {
                frame: self._rows(
                    sprite, self._pictures.frame(sprite, *frame, part, is_tile), is_tile
                )
                for frame in dict.fromkeys(frames)
            }
            rows = np.array([distinct[frame] for frame in frames])
            firsts.append(self._tables["pictures"].extend(rows.reshape(-1, 4)))
            boxes.append(rows[:, 0])
        traits = LOOPS * animation.loop + HAS_TEAM_COLOR * sprite.team_color
        traits += GLOWS_AT_NIGHT * sprite.glow_at_night + HAS_BAKED_SUN * has_baked_sun
        self._tables["clips"].extend(
            [
                (firsts[0], len(animation.frames), facings, animation.fps),
                (traits, sprite.sway, *firsts[1:]),
            ]
        )
        self.has_team_color |= sprite.team_color
        self.sways |= sprite.sway > 0
        self.has_normals |= firsts[2] >= 0
        self.all_smooth &= sprite.smooth or is_tile
        corners, sizes = boxes[0][:, :2], boxes[0][:, 2:]
        return np.concatenate([corners.min(axis=0), (corners + sizes).max(axis=0)])

    def _rows(self, sprite: Sprite, picture: Picture, is_tile: bool) -> Array:
        scale, (x, y), (left, top, *size) = self._art._scale(sprite), sprite.pivot, picture.box
        box = float(left - x), float(top - y), *map(float, size)
        if not is_tile:
            whole = all(side.is_integer() for side in box)
            alignment = math.gcd(*map(int, box), 1024) if whole else math.nan
            self._alignments.add((scale, alignment, sprite.smooth or not whole))
        return picture.rows(sprite.pivot, scale, sprite.smooth)
