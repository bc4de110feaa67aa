"""Draws models into the frames of sprites."""

import math
from collections.abc import Iterable
from typing import NamedTuple
from weakref import WeakKeyDictionary

import moderngl
import numpy as np
from PIL import Image

from isolume.art.animation import Animation
from isolume.art.images import check_pixels
from isolume.art.models.model import Model
from isolume.art.sprite import Sprite
from isolume.core.arrays import Array
from isolume.core.cache import Cache
from isolume.core.errors import Error
from isolume.render.gpu.device import Device
from isolume.render.gpu.shaders import Shaders
from isolume.render.models.gpu_mesh import GpuMesh, MeshInstances, TextureCache

CELL = np.dtype([("pose", "i4"), ("turn", "f4")])
SUPERSAMPLING = 2
SCENERY_CLEARANCE = 0.04  # as in model.glsl
GL_CLIP_DISTANCE0 = 0x3000
WIDEST_ROW = 2048
"""The most pixels along the cells that are drawn at once, and so along one cell."""
ICON_PIXELS, ICON_FPS, ICON_FRAMES = 384, 15, 32
SOFTWARE_TRIANGLES = 8000
"""A software rasteriser draws about this many at once, which takes a few milliseconds."""


class Layout(NamedTuple):
    """How a model is seen in the cells of a bake."""

    matrix: Array
    """Takes rows of (x, y, z) to (right, down, near), in the cells' pixels."""
    size: tuple[int, int]
    pivot: tuple[int, int]
    is_buried: bool = False
    """Whether what is below its origin is left out, as the ground would hide that."""

    @staticmethod
    def around(model: Model, animations: Iterable[str], matrix: Array) -> "Layout":
        """Return the smallest cell that holds the animations at every heading."""
        reaches = np.array([model._reach(name, matrix) for name in animations])
        left, top = (np.floor(reaches[:, :2].min(axis=0) / 2 - 1) * 2).astype(int).tolist()
        right, bottom = (np.ceil(reaches[:, 2:].max(axis=0) / 2 + 1) * 2).astype(int).tolist()
        if (side := max(right - left, bottom - top)) > WIDEST_ROW:
            raise Error(f"its frames would be {side} pixels across, past the limit of {WIDEST_ROW}")
        return Layout(matrix, (right - left, bottom - top), (-left, -top))


def frame_times(animation: Animation, frames: int) -> Array:
    """Return the moments that stand for so many equal spans of an animation."""
    if frames == 1:
        return np.zeros(1)
    times = (np.arange(frames) + 0.5) / frames * animation.duration
    if not animation.loop:
        times[-1] = animation.duration  # where it stays
    return times


def axis_sizes(matrix: Array) -> tuple[float, float, float]:
    """Return the pixels for a tile to the right, up and toward the viewer, in a projection."""
    return math.hypot(*matrix[:2, 0]), -float(matrix[2, 1]), math.hypot(*matrix[:2, 1])


class Baker:
    """Holds a renderer's models on the GPU, and draws them into cells."""

    def __init__(self, device: Device, shaders: Shaders) -> None:
        self._device, self._shaders, self._textures = device, shaders, TextureCache(device)
        self._meshes = WeakKeyDictionary[Model, tuple[GpuMesh, MeshInstances]]()
        self._target: moderngl.Framebuffer | None = None
        self._icons = Cache[Sprite](64 << 20, lambda sprite: 2 * sprite.cells.nbytes)

    def mesh(self, model: Model) -> GpuMesh:
        """Return a model's mesh, uploading it if it is new."""
        if model not in self._meshes:
            mesh = GpuMesh(self._device, model, self._textures)
            self._meshes[model] = mesh, MeshInstances(self._device, mesh)
        return self._meshes[model][0]

    def cells_at_once(self, model: Model, layout: Layout) -> int:
        """Return how many cells one short call of `draw` can make."""
        triangles = len((model._wearer or model)._mesh.triangles)
        most = SOFTWARE_TRIANGLES // triangles if self._device.is_software else 8
        return max(min(most, 8, WIDEST_ROW // layout.size[0]), 1)

    def draw(
        self, model: Model, animation: str, times: Array, turns: Array, layout: Layout
    ) -> list[Array]:
        """Return a cell for each time and turn from the viewer, as uint8 [cell, y, x, RGBA].

        There is an array of colours, one of normals and, if the model glows, one of its glow.
        This changes the bound framebuffer.
        """
        (wide, tall), ctx = layout.size, self._device.ctx
        size = wide * len(times) * SUPERSAMPLING, tall * SUPERSAMPLING
        target = self._bound_target(size)
        ctx.blend_func, ctx.depth_func = (moderngl.ONE, moderngl.ONE_MINUS_SRC_ALPHA), "<="
        drawn = [model._wearer, model] if model._wearer else [model]
        furthest = max(each._reach(animation, layout.matrix)[2] for each in drawn)
        right, _, toward = sizes = axis_sizes(layout.matrix)
        ctx.enable_direct(GL_CLIP_DISTANCE0)
        for each in drawn:
            mesh, cells = self.mesh(each), np.empty(len(times), CELL)
            poses, instances = mesh.pose_range(each, animation), self._meshes[each][1]
            numbers = np.rint(times * poses.rate).clip(0, poses.last).astype(int)
            cells["pose"], cells["turn"] = poses.first_row + numbers * mesh.pose_rows, turns
            instances.upload(cells)
            program = self._shaders.program(
                "model_bake.glsl", *mesh.defines, *["HOLDOUT"] * (each is not model)
            )
            program.set(
                {
                    "sizes": sizes,
                    "lowest": -SCENERY_CLEARANCE if layout.is_buried else -1e6,
                    "cell": (wide, tall, *layout.pivot),
                    "extent": (wide * len(times), furthest * toward / right + 1),
                }
            )
            for surfaces in mesh.opaque, mesh.blended:
                target.depth_mask = is_opaque = surfaces is mesh.opaque
                ctx.enable_only(moderngl.DEPTH_TEST | moderngl.BLEND * (not is_opaque))
                mesh.draw(program, instances, surfaces, mesh.poses)
        ctx.disable_direct(GL_CLIP_DISTANCE0)
        return [_read(target, size, n, len(times)) for n in range(3 if model._glows else 2)]

    def _bound_target(self, size: tuple[int, int]) -> moderngl.Framebuffer:
        """Bind a target of at least this size, and clear that much of it."""
        ctx, target = self._device.ctx, self._target
        if target is None or target.width < size[0] or target.height < size[1]:
            room = tuple(np.maximum(size, target.size if target else 0).tolist())
            colors = [self._device.texture(room) for _ in range(3)]
            self._target = target = ctx.framebuffer(colors, ctx.depth_renderbuffer(room))
        target.viewport = target.scissor = 0, 0, *size
        target.depth_mask = True
        target.use()
        target.clear(viewport=(0, 0, *size))
        return target

    def icon(self, model: Model, animation: str, facing: int, plays: bool, matrix: Array) -> Sprite:
        """Return a large sprite of one of eight facings, with one frame unless it `plays`."""
        reach = model._reach(animation, matrix)
        zoom = ICON_PIXELS / max(float((reach[2:] - reach[:2]).max()), 1e-3)
        key = model._digest, animation, facing % 8, plays, axis_sizes(matrix)
        turns = np.array([facing * math.tau / 8])
        fps = min(ICON_FPS, ICON_FRAMES / model.animations[animation].duration) * plays
        return self._icons.get(key, self.sprite, model, [animation], turns, fps, matrix * zoom)

    def sprite(
        self, model: Model, animations: Iterable[str], turns: Array, fps: float, matrix: Array
    ) -> Sprite:
        """Return a sprite of some of a model's animations, with a facing for each turn."""
        played = {name: model.animations[name] for name in animations}
        layout = Layout.around(model, played, matrix)
        counts = {
            name: min(max(round(each.duration * fps), 1), 4096) if len(each.frames) > 1 else 1
            for name, each in played.items()
        }
        shape = len(turns), sum(counts.values()), *layout.size[::-1]
        check_pixels("the baked frames", math.prod(shape))
        parts = [np.empty((*shape, 4), np.uint8) for _ in range(3 if model._glows else 2)]
        baked, first, step = {}, 0, min(WIDEST_ROW // layout.size[0], 16)
        for name, count in counts.items():
            times = frame_times(played[name], count)
            facings, frames = np.indices((len(turns), count)).reshape(2, -1)
            for start in range(0, len(frames), step):
                facing, frame = facings[start : start + step], frames[start : start + step]
                cells = self.draw(model, name, times[frame], turns[facing], layout)
                for part, made in zip(parts, cells, strict=True):
                    part[facing, first + frame] = made
            rate = count / played[name].duration
            baked[name] = Animation(range(first, first + count), rate, played[name].loop)
            first += count
        return Sprite(
            parts[0],
            layout.pivot,
            baked,
            smooth=True,
            tile_width=float(abs(matrix[:2, 0]).sum()),
            team_color=model.team_color,
            footprint=model.footprint,
            height=model.height,
            deck=model.deck,
            normals=parts[1],
            glow=parts[2] if model._glows else None,
        )


def _read(target: moderngl.Framebuffer, size: tuple[int, int], part: int, cells: int) -> Array:
    data = target.read((0, 0, *size), components=4, attachment=part)
    row = Image.frombytes("RGBa", size, data, "raw", "RGBa", 0, -1).reduce(SUPERSAMPLING)
    return np.asarray(row.convert("RGBA")).reshape(row.height, cells, -1, 4).swapaxes(0, 1)
