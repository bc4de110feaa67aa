"""A world's art on the GPU: the atlas, and the tables in which shaders look pictures up.

lib/art.glsl reads what is laid out here.
"""

import math

import numpy as np

from isolume.jit import Array
from isolume.maps.art import Art, Clip, Texture
from isolume.maps.sprite import Sprite
from isolume.render import pixels
from isolume.render.atlas import Atlas
from isolume.render.gpu import Device, Rows
from isolume.render.shaders import Uniforms

SAMPLERS = {"atlas": 0, "pictures": 1, "clips": 2, "textures": 3, "fluids": 4}
HARD_EDGED = 0.75
"""Art with at least this share of opaque texels is taken to abut its neighbours."""


class Gallery:
    def __init__(self, device: Device, art: Art) -> None:
        self._device, self._art = device, art
        self._largest = 1, 1
        self._reset()

    def _reset(self) -> None:
        self._atlas = Atlas(self._device, self._largest)
        self._tables = {name: Rows(self._device) for name in SAMPLERS if name != "atlas"}
        self._frames: dict[tuple[Sprite, int, int, str], Array] = {}
        self._texture_count = self._fluid_count = 0
        self._coarsest_crisp = math.inf
        self.reach = np.zeros((0, 4))
        """[clip]: (left, top, right, bottom) of all its frames, in pixels from the pivot."""
        self._grains: set[tuple[float, float, bool]] = set()
        """Of sprites' frames: scale, the greatest common divisor of their boxes, and smoothness."""
        self.durations = np.zeros(0)
        """[clip]: seconds, or infinity if it does not loop."""
        self.glows = np.zeros(0, np.bool_)
        self.sways = self.has_normals = False
        self.painted = True
        """Whether no sprite is pixel art."""

    def use(self) -> Uniforms:
        """Take in any new art, and bind it all."""
        art = self._art
        counts = len(art.textures), len(art.clips), len(art.fluids) - 1
        if counts != (self._texture_count, len(self.reach), self._fluid_count):
            self._catch_up()
        self._atlas.use(SAMPLERS["atlas"])
        for name, table in self._tables.items():
            table.use(SAMPLERS[name])
        return SAMPLERS | {
            "page_size": (self._atlas.width, self._atlas.height),
            "page_scale": (1 / self._atlas.width, 1 / self._atlas.height),
            "team_colors": np.asarray(art.team_colors, np.float32).tobytes(),
        }

    def aligned(self, zoom: float) -> bool:
        """Whether the texels of every sprite land exactly on pixels at this zoom."""
        return all(
            (grain * scale * zoom).is_integer() and math.log2(scale * zoom).is_integer()
            if scale * zoom <= 1
            else (scale * zoom).is_integer() and not smooth
            for scale, grain, smooth in self._grains
        )

    def smooth(self, tile_pixels: float) -> bool:
        """Whether no texture is pixel art that is magnified when a tile is this large."""
        return tile_pixels <= self._coarsest_crisp

    def _catch_up(self) -> None:
        art = self._art
        shapes = [texture.pixels.shape for texture in art.textures[self._texture_count :]]
        shapes += [clip.sprite.cells.shape[2:] for clip in art.clips[len(self.reach) :]]
        sizes = [self._largest, *((shape[1], shape[0]) for shape in shapes)]
        self._largest = max(size[0] for size in sizes), max(size[1] for size in sizes)
        if not self._atlas.suits(self._largest):
            self._reset()
        for texture in art.textures[self._texture_count :]:
            self._add_texture(texture)
        self._texture_count = len(art.textures)
        if clips := art.clips[len(self.reach) :]:
            tiles = {art.clips[tile.clip].sprite for tile in art.tiles if tile}
            reach = [self._add_clip(clip, clip.sprite in tiles) for clip in clips]
            durations = [a.duration if a.loop else np.inf for _, a in clips]
            self.reach = np.concatenate([self.reach, reach])
            self.durations = np.concatenate([self.durations, durations])
            self.glows = np.concatenate([self.glows, [s.glow is not None for s, _ in clips]])
        for style in filter(None, art.fluids[self._fluid_count + 1 :]):
            self._tables["fluids"].extend(
                [
                    (*style.shallow, style.clarity),
                    (*style.deep, style.glow),
                    (*style.highlight, style.speed),
                    (style.crust, style.bubbles, 0, 0),
                ]
            )
        self._fluid_count = len(art.fluids) - 1

    def _add_texture(self, texture: Texture) -> None:
        height, width = texture.pixels.shape[:2]
        solid = np.array(texture.pixels)
        solid[..., 3] = 255
        levels = self._atlas.add(solid, pixels.WRAP)
        density = (width * height) ** 0.5 / texture.span
        if not texture.smooth:
            self._coarsest_crisp = min(self._coarsest_crisp, density)
        first = self._tables["pictures"].extend(
            [(0, 0, 0, 0), (density, not texture.smooth, 0, 0), *levels]
        )
        self._tables["textures"].extend([(first, texture.span, 0, 0)])

    def _add_clip(self, clip: Clip, is_tile: bool) -> Array:
        sprite, animation = clip
        facings, firsts, boxes = len(sprite.cells), [], []
        for part in "cells", "glow", "normals":
            if getattr(sprite, part) is None:
                firsts.append(-1)
                continue
            frames = [(facing, number) for facing in range(facings) for number in animation.frames]
            rows = np.array([self._frame(sprite, *frame, part, is_tile) for frame in frames])
            firsts.append(self._tables["pictures"].extend(rows.reshape(-1, 4)))
            boxes.append(rows[:, 0])
        traits = animation.loop + 2 * sprite.team_color + 4 * sprite.glow_at_night
        self._tables["clips"].extend(
            [
                (firsts[0], len(animation.frames), facings, animation.fps),
                (traits, sprite.sway, *firsts[1:]),
            ]
        )
        self.sways |= sprite.sway > 0
        self.has_normals |= sprite.normals is not None
        self.painted &= sprite.smooth or is_tile
        corners, sizes = boxes[0][:, :2], boxes[0][:, 2:]
        return np.concatenate([corners.min(axis=0), (corners + sizes).max(axis=0)])

    def _frame(self, sprite: Sprite, facing: int, number: int, part: str, is_tile: bool) -> Array:
        key = sprite, facing, number, part
        if key not in self._frames:
            cell = np.array(getattr(sprite, part)[facing, number])
            if part != "cells":  # it lies on the picture, so it has that outline
                there = pixels.gives_light(cell) if part == "glow" else True
                cell[..., 3] = sprite.cells[facing, number, :, :, 3] * there
            left, top, right, bottom, opaque = pixels.drawn_box(cell)
            # Trimmed to even texels, so that the half-size level lines up with the screen's pixels.
            # A tile's gutter repeats its edge, so it keeps a clear margin wherever it had one.
            step, margin = (4, 1) if is_tile else (2, 0)
            left, top = (max((side - margin) // step * step, 0) for side in (left, top))
            right, bottom = (-(-(side + margin) // step) * step for side in (right, bottom))
            trimmed = pixels.premultiplied(cell[top:bottom, left:right].copy())
            levels = self._atlas.add(trimmed, pixels.CLAMP if is_tile else pixels.CLEAR)
            scale, (x, y) = self._art.scale(sprite), sprite.pivot
            box = np.array((left - x, top - y, trimmed.shape[1], trimmed.shape[0]), float)
            if not is_tile:
                grain = (
                    math.gcd(*box.astype(int).tolist(), 1024) if (box % 1 == 0).all() else math.nan
                )
                self._grains.add((scale, grain, sprite.smooth or math.isnan(grain)))
            traits = 1 / scale, not sprite.smooth, opaque >= HARD_EDGED, 0
            self._frames[key] = np.array([box * scale, traits, *levels], np.float32)
        return self._frames[key]
