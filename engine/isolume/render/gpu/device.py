"""Numpy arrays on the GPU. Objects that are dropped are freed by the next frame."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from ctypes import CFUNCTYPE, c_int, c_ubyte, c_void_p
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace
from typing import Any, Generic, TypeVar
from weakref import WeakKeyDictionary

import moderngl
import numpy as np

from isolume.core.arrays import Array
from isolume.core.errors import Error
from isolume.render.gpu.context import is_software
from isolume.render.gpu.shaders import Program

Item = TypeVar("Item")
TABLE_WIDTH = 1024  # as in lib/art.glsl
POINTS_IN_A_PART, MAX_PARTS = 8000, 8
GL_FUNCTIONS: dict[str, list[Any]] = {
    "glBindFramebuffer": [c_int] * 2,
    "glBlitFramebuffer": [c_int] * 10,
    "glColorMask": [c_ubyte] * 4,
    "glCopyTexSubImage3D": [c_int] * 9,
    "glFlush": [],
    "glFramebufferTextureLayer": [c_int] * 5,
    "glTexImage2D": [*[c_int] * 8, c_void_p],
    "glTexParameteri": [c_int] * 3,
}
NEAREST = moderngl.NEAREST, moderngl.NEAREST
GL_READ_FRAMEBUFFER, GL_NEAREST = 0x8CA8, 0x2600
GL_COLOR_BUFFER_BIT, GL_DEPTH_BUFFER_BIT = 0x4000, 0x100
GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D_ARRAY = 0x8CE0, 0x8C1A


class OutOfGpuMemory(Error):
    """The GPU has refused to make a texture."""


def odd(side: int) -> int:
    """Round a texture's side up to a number that is no power of two.

    llvmpipe compiles a shader again whenever a side of its textures starts or stops being one.
    """
    return max(side, 2) | 1


@dataclass
class Stats:
    """What the last frame asked of the GPU."""

    draw_calls: int = 0
    instances: int = 0
    uploaded_bytes: int = 0


@dataclass
class Device:
    """An OpenGL context, with checked allocation and counted uploads."""

    ctx: moderngl.Context
    stats: Stats

    def texture(
        self, size: tuple[int, int], dtype: str = "f1", channels: int = 4
    ) -> moderngl.Texture:
        """Return an empty, clamped texture.

        Colours are filtered linearly, and other types are not.
        """
        texture = self.allocate(lambda: self.ctx.texture(size, channels, dtype=dtype), size)
        texture.repeat_x = texture.repeat_y = False
        if dtype not in ("f1", "nu2"):
            texture.filter = NEAREST
        return texture

    def picture(self, size: tuple[int, int]) -> moderngl.Texture:
        """Return an empty texture for colours, of the type that is fastest to draw into."""
        return self.texture(size, self._color_type)

    @cached_property
    def _color_type(self) -> str:
        """llvmpipe on Arm writes channels of 16 bits three times as fast as those of 8."""
        return "nu2" if "llvmpipe" in self.ctx.info["GL_RENDERER"] else "f1"

    def quad(self, points: bool = False) -> "Instances":
        """Return a buffer of one record, for a shader that has no inputs."""
        return Instances(self, np.zeros(1, [("unused", "f4")]), points)

    def target_with_depth(
        self, size: tuple[int, int], smooth: bool = False
    ) -> moderngl.Framebuffer:
        """Return a framebuffer whose colour and depth a shader can read.

        The colour is filtered only if it is `smooth`.
        """
        depth = self.allocate(lambda: self.ctx.depth_texture(size), size)
        depth.compare_func, depth.filter = "", NEAREST
        depth.repeat_x = depth.repeat_y = False
        color = self.picture(size)
        if not smooth:
            color.filter = NEAREST
        return self.ctx.framebuffer(color, depth)

    def target_for_bytes(self, size: tuple[int, int]) -> moderngl.Framebuffer:
        """Return a framebuffer whose four channels are bytes that are read with no filtering."""
        texture = self.texture(size)
        texture.filter = NEAREST
        return self.ctx.framebuffer(texture)

    def multisampled_target(self, size: tuple[int, int], samples: int) -> moderngl.Framebuffer:
        """Return a framebuffer with depth, which `blit` resolves into another."""
        color = self.ctx.renderbuffer(size, samples=samples, dtype=self._color_type)
        return self.ctx.framebuffer(color, self.ctx.depth_renderbuffer(size, samples=samples))

    def blit(
        self,
        source: moderngl.Framebuffer,
        box: tuple[int, int, int, int],
        target: moderngl.Framebuffer,
        corner: tuple[int, int],
    ) -> None:
        """Copy a box, with any depth, to a corner in `target`. Both count from the top."""
        target.scissor = 0, 0, *target.size
        target.use()
        self.blit_to_bound(source, box, target, corner)

    def blit_to_bound(
        self,
        source: moderngl.Framebuffer,
        box: tuple[int, int, int, int],
        target: moderngl.Framebuffer,
        corner: tuple[int, int],
    ) -> None:
        """Do as `blit`, to a target that is in use, and within its scissor box."""
        (left, top, right, bottom), (x, y), gl = box, corner, self.gl
        gl.glBindFramebuffer(GL_READ_FRAMEBUFFER, source.glo)
        read = left, source.height - bottom, right, source.height - top
        written = x, target.height - y - (bottom - top), x + right - left, target.height - y
        gl.glBlitFramebuffer(*read, *written, GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT, GL_NEAREST)

    def start_drawing(self) -> None:
        """Have a software rasteriser's threads begin on what they have been given so far."""
        if self.is_software:
            self.gl.glFlush()

    @contextmanager
    def only_depth(self) -> Iterator[None]:
        """Write no colour meanwhile. A framebuffer's `color_mask` would wait for its next `use`."""
        self.gl.glColorMask(0, 0, 0, 0)
        try:
            yield
        finally:
            self.gl.glColorMask(1, 1, 1, 1)

    @cached_property
    def unfiltered(self) -> moderngl.Sampler:
        """A sampler that takes the nearest texel. On llvmpipe that is faster than `texelFetch`."""
        return self.ctx.sampler(False, False, False, NEAREST)

    def copy_layers(self, source: moderngl.TextureArray, target: moderngl.TextureArray) -> None:
        """Copy all of an array texture to the first layers of a larger one, within the GPU."""
        gl, (width, height, layers) = self.gl, source.size
        reader, bound = self.ctx.framebuffer(self.texture((1, 1))), self.ctx.fbo
        target.use(self.ctx.default_texture_unit)
        gl.glBindFramebuffer(GL_READ_FRAMEBUFFER, reader.glo)
        for layer in range(layers):
            gl.glFramebufferTextureLayer(
                GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, source.glo, 0, layer
            )
            gl.glCopyTexSubImage3D(GL_TEXTURE_2D_ARRAY, 0, 0, 0, layer, 0, 0, width, height)
        gl.glBindFramebuffer(GL_READ_FRAMEBUFFER, bound.glo if bound else 0)

    @cached_property
    def is_software(self) -> bool:
        """Whether the CPU stands in for a GPU."""
        return is_software(self.ctx)

    @cached_property
    def max_samples(self) -> int:
        """The most samples that a multisampled target can have."""
        return self.ctx.max_samples

    @cached_property
    def gl(self) -> SimpleNamespace:
        """The functions of OpenGL that moderngl does not offer."""
        load = self.ctx.mglo._context.load_opengl_function
        return SimpleNamespace(
            **{name: CFUNCTYPE(None, *types)(load(name)) for name, types in GL_FUNCTIONS.items()}
        )

    def allocate(self, make: Callable[[], Item], size: tuple[int, ...]) -> Item:
        """Return what `make` creates, or raise if the GPU has no room, which GL does not do."""
        self.collect()
        _ = self.ctx.error  # an earlier error would hide this one
        made = make()
        if self.ctx.error != "GL_NO_ERROR":
            raise OutOfGpuMemory(f"the GPU has no room for {'x'.join(map(str, size))} texels")
        return made

    def collect(self) -> None:
        """Free dropped GL objects. `ctx.gc` would fail on one that a game has released itself."""
        dropped: Any = self.ctx.objects
        while dropped:
            if hasattr(item := dropped.popleft(), "release"):
                item.release()

    def write(self, texture: moderngl.Texture, texels: Array, left: int = 0, top: int = 0) -> None:
        """Upload [y, x] or [y, x, channel] texels to (left, top) of a texture."""
        texture.write(np.ascontiguousarray(texels), (left, top, texels.shape[1], texels.shape[0]))
        self.stats.uploaded_bytes += texels.nbytes


class Instances:
    """A vertex buffer of records. Each field feeds the shader input `in_<field>`."""

    def __init__(self, device: Device, records: Array | None = None, points: bool = False) -> None:
        """Make a buffer. Each record is drawn as a quad, or as one point if `points` is set."""
        self._device, self._points = device, points
        self._buffer: moderngl.Buffer | None = None
        self._arrays = WeakKeyDictionary[Program, moderngl.VertexArray]()  # reloading drops some
        self._data = b""
        self.count = 0
        if records is not None:
            self.upload(records)

    def upload(self, *parts: Array) -> None:
        """Replace the contents with the records of one or more structured arrays."""
        self.count, self._dtype = sum(map(len, parts)), parts[0].dtype
        if not self.count:
            return
        size, offset = self.count * self._dtype.itemsize, 0
        if self._buffer is None:
            self._buffer = self._device.ctx.buffer(reserve=size)
        else:
            self._buffer.orphan(size)  # so as not to wait for the frame that reads it
        for part in filter(len, parts):
            self._buffer.write(part, offset)
            offset += part.nbytes
        self._device.stats.uploaded_bytes += size

    def replace(self, records: Array) -> bool:
        """Upload the records unless they equal those of the last call, and return whether so."""
        if differs := (data := records.tobytes()) != self._data:
            self._data = data
            self.upload(records)
        return differs

    def draw(self, program: Program, quads: int = 1) -> None:
        """Draw every record in one call. With several `quads` a record, each has six vertices."""
        if not self.count:
            return
        if self._points:
            self.draw_points(program, 0, self.count)
            return
        array = self._arrays.get(program) or self._bind(program)
        if quads > 1:
            array.render(moderngl.TRIANGLES, 6 * quads, instances=self.count)
        else:
            array.render(moderngl.TRIANGLE_STRIP, 4, instances=self.count)
        self._device.stats.draw_calls += 1
        self._device.stats.instances += self.count

    def draw_points(self, program: Program, first: int, count: int) -> None:
        """Draw some records as points. A shader with no inputs can go past the last record."""
        array = self._arrays.get(program) or self._bind(program)
        # A software rasteriser fills the pixels of one part while it shades the next's vertices.
        parts = min(count // POINTS_IN_A_PART + 1, MAX_PARTS) if self._device.is_software else 1
        for part in range(parts):
            start, end = count * part // parts, count * (part + 1) // parts
            if part:
                self._device.start_drawing()
            array.render(moderngl.POINTS, end - start, first + start)
        self._device.stats.draw_calls += parts
        self._device.stats.instances += count

    def _bind(self, program: Program) -> moderngl.VertexArray:
        formats, names = [], []
        for name in self._dtype.names or ():
            field = self._dtype[name]
            if program.gl.get(f"in_{name}", None) is None:
                formats.append(f"{field.itemsize}x")
            else:
                size = field.base.itemsize
                formats.append(f"{field.itemsize // size}{field.base.kind}{size}")
                names.append(f"in_{name}")
        layout = " ".join(formats) + ("" if self._points else "/i")
        content: Any = [(self._buffer, layout, *names)] if names else []
        self._arrays[program] = self._device.ctx.vertex_array(program.gl, content)
        return self._arrays[program]


class TableTexture:
    """A growing list of vec4 rows in a float texture, which shaders read by index."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._rows = np.zeros((TABLE_WIDTH, 4), np.float32)
        self._texture = device.texture((TABLE_WIDTH, 1), "f4")
        self._uploaded = self.count = 0

    def extend(self, rows: Any) -> int:
        """Append (n, 4) rows, and return the index of the first."""
        first, self.count = self.count, self.count + len(rows)
        if self.count > len(self._rows):
            lines = 1 << (self.count // TABLE_WIDTH).bit_length()
            self._rows = np.resize(self._rows, (lines * TABLE_WIDTH, 4))
            self._texture = self._device.texture((TABLE_WIDTH, lines), "f4")
            self._uploaded = 0
        self._rows[first : self.count] = rows
        return first

    def overwrite(self, first: int, rows: Any) -> None:
        """Replace (n, 4) rows from an index on."""
        self._rows[first : first + len(rows)] = rows
        top, bottom = first // TABLE_WIDTH, -(-(first + len(rows)) // TABLE_WIDTH)
        lines = self._rows.reshape(-1, TABLE_WIDTH, 4)
        self._device.write(self._texture, lines[top:bottom], top=top)

    def truncate(self, count: int) -> None:
        """Keep only the first `count` rows."""
        self.count, self._uploaded = count, min(self._uploaded, count)

    def use(self, unit: int) -> None:
        """Upload the new rows, and bind the texture to a unit."""
        if self._uploaded < self.count:
            top, bottom = self._uploaded // TABLE_WIDTH, -(-self.count // TABLE_WIDTH)
            lines = self._rows.reshape(-1, TABLE_WIDTH, 4)
            self._device.write(self._texture, lines[top:bottom], top=top)
            self._uploaded = self.count
        self._texture.use(unit)


class LruCache(Generic[Item]):
    """A least-recently-used cache that keeps the items last asked for, and `spare` more."""

    def __init__(self, spare: int) -> None:
        self._spare = spare
        self._items: OrderedDict[Hashable, Item] = OrderedDict()

    def take(self, keys: list[Any], make: Callable[[Any], Item]) -> list[Item]:
        """Return the item for each key, calling `make(key)` for those that are missing."""
        for key in keys:
            if key not in self._items:
                self._items[key] = make(key)
            self._items.move_to_end(key)
        while len(self._items) > len(keys) + self._spare:
            self._items.popitem(last=False)
        return [self._items[key] for key in keys]
