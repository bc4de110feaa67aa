"""A game's own passes over the finished picture."""

import moderngl
import numpy as np

from isolume import checks
from isolume.errors import Error
from isolume.render.frame import Frame
from isolume.render.gpu import Device, Instances
from isolume.render.scene import PICTURE_UNIT
from isolume.render.shaders import Uniforms


class PostPass:
    def __init__(self, device: Device) -> None:
        self._device, self._quad = device, Instances(device, np.zeros(1, [("unused", "f4")]))
        self._copy: tuple[moderngl.Texture, moderngl.Framebuffer] | None = None

    def draw(
        self, frame: Frame, picture: moderngl.Framebuffer, passes: dict[str, Uniforms]
    ) -> None:
        for name, uniforms in checks.instance("post", passes, dict).items():
            if not self._copy or self._copy[0].size != picture.size:
                texture = self._device.texture(picture.size)
                self._copy = texture, frame.ctx.framebuffer(texture)
            picture.use()
            frame.ctx.copy_framebuffer(self._copy[1], picture)
            self._copy[0].use(PICTURE_UNIT)
            frame.ctx.enable_only(moderngl.NOTHING)
            program = frame.program(
                checks.instance("a pass's name", name, str), picture=PICTURE_UNIT
            )
            for key, value in checks.instance(f"the uniforms of {name}", uniforms, dict).items():
                numbers = checks.numbers(key, value)
                try:
                    program.give(key, numbers)
                except Error as error:
                    frame.shaders.blame(name, Error(f"{name}: {error}"))
            self._quad.draw(program)
