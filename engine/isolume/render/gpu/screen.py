"""Copies the finished picture to a window."""

import os
import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import moderngl
import numpy as np

from isolume.render.gpu.device import (
    GL_COLOR_BUFFER_BIT,
    GL_NEAREST,
    GL_READ_FRAMEBUFFER,
    Device,
    Stats,
)
from isolume.render.gpu.shaders import Shaders

GL_TEXTURE_2D, GL_RGBA, GL_BGRA, GL_UNSIGNED_BYTE = 0x0DE1, 0x1908, 0x80E1, 0x1401
BAND_PIXELS = 1 << 16
"""So many pixels are converted at a time, which then stay in the processor's cache."""


class Screen:
    """The framebuffer of a window."""

    def __init__(self, ctx: moderngl.Context) -> None:
        self._ctx, self._device = ctx, Device(ctx, Stats())
        self._staging: _Staging | None = None

    def copy(self, picture: moderngl.Framebuffer) -> None:
        """Show a picture that is as large as the window."""
        (width, height), is_staged = picture.size, picture.color_attachments[0].dtype == "nu2"
        if is_staged:
            if self._staging is None:
                _spread_rasteriser()
            if self._staging is None or self._staging.target.size != picture.size:
                self._staging = _Staging(self._device, picture.size)
            picture = self._staging.take(picture)
        self._use(picture.size)
        self._blit(picture, (0, height, width, 0) if is_staged else (0, 0, width, height))

    def center(
        self,
        pixels: bytes,
        size: tuple[int, int],
        window: tuple[int, int],
        background: tuple[float, float, float, float],
    ) -> None:
        """Show RGBA pixels of a `size` in the middle of the window."""
        self._ctx.gc_mode = "context_gc"  # so that a renderer will free the panel
        panel = self._ctx.framebuffer(self._ctx.texture(size, 4, pixels))
        self._use(window)
        self._ctx.screen.clear(color=background)
        left, bottom = (window[0] - size[0]) // 2, (window[1] - size[1]) // 2
        self._blit(panel, (left, bottom, left + size[0], bottom + size[1]))

    def enlarge(
        self, picture: moderngl.Framebuffer, size: tuple[int, int], box: tuple[int, int, int, int]
    ) -> None:
        """Show a picture in the (left, top, width, height) of a black window of `size`."""
        (left, top, width, height), screen = box, self._ctx.screen
        self._use(size)
        screen.clear(0, 0, 0, 1)
        screen.viewport = left, size[1] - top - height, width, height
        self._ctx.enable_only(moderngl.NOTHING)
        texture: Any = picture.color_attachments[0]
        texture.use(0)
        self._enlarger.render(moderngl.TRIANGLE_STRIP, 4)

    def _use(self, size: tuple[int, int]) -> None:
        screen = self._ctx.screen
        screen.use()
        screen.scissor = screen.viewport = 0, 0, *size

    def _blit(self, picture: moderngl.Framebuffer, corners: tuple[int, int, int, int]) -> None:
        """Not `copy_framebuffer`, which gives glDrawBuffers a GL_BACK that OpenGL 3.3 refuses."""
        gl = self._device.gl
        gl.glBindFramebuffer(GL_READ_FRAMEBUFFER, picture.glo)
        gl.glBlitFramebuffer(0, 0, *picture.size, *corners, GL_COLOR_BUFFER_BIT, GL_NEAREST)
        gl.glBindFramebuffer(GL_READ_FRAMEBUFFER, 0)

    @cached_property
    def _enlarger(self) -> moderngl.VertexArray:
        return self._ctx.vertex_array(Shaders(self._ctx, None).program("enlarge.glsl").gl, [])


def _spread_rasteriser() -> None:
    """Give each of llvmpipe's threads a core of its own, on Linux.

    They are woken many times in a frame, while the game's thread runs. Linux then queues two of
    them on one core, and leaves them there for milliseconds after the game's core falls idle.
    """
    for name in Path("/proc/self/task").glob("*/comm"):
        with suppress(OSError):  # a thread may have ended, or a sandbox may forbid it
            if found := re.fullmatch(r"llvmpipe-(\d+)\n", name.read_text(errors="replace")):
                cores = sorted(os.sched_getaffinity(0))
                os.sched_setaffinity(int(name.parent.name), {cores[int(found[1]) % len(cores)]})


class _Staging:
    """A picture laid out as llvmpipe's windows are: BGRA bytes, with the top row first.

    llvmpipe copies that to the window as memory. For any other layout it runs a shader on each
    pixel, which takes seven times as long as converting the picture here.
    """

    def __init__(self, device: Device, size: tuple[int, int]) -> None:
        self._texture = device.texture(size)
        self._texture.use(0)
        device.gl.glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, *size, 0, GL_BGRA, GL_UNSIGNED_BYTE, None)
        self.target = device.ctx.framebuffer(self._texture)
        self._bytes = np.empty((max(BAND_PIXELS // size[0], 1), size[0], 4), np.uint8)
        self._words = np.empty(2 * self._bytes.size + 1, np.uint8)
        # Read from its second byte, each word has its high byte where a cast keeps it.
        self._high_bytes = self._words[1:].view("<u2").reshape(self._bytes.shape)

    def take(self, picture: moderngl.Framebuffer) -> moderngl.Framebuffer:
        """Convert a picture with 16 bits in a channel, and return the result."""
        width, height = picture.size
        for bottom in range(0, height, len(self._bytes)):
            rows = min(len(self._bytes), height - bottom)
            picture.read_into(self._words, (0, bottom, width, rows), components=4, dtype="nu2")
            np.copyto(band := self._bytes[:rows], self._high_bytes[:rows][::-1], casting="unsafe")
            self._texture.write(band, (0, height - bottom - rows, width, rows))
        return self.target
