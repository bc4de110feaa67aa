"""The shadow map: the height of the highest wall, cliff or floor along each ray of the sun."""

import math

import moderngl

from isolume.render.frame import Frame
from isolume.render.gpu.device import Device, Instances, odd
from isolume.render.view import Box, swept

MAX_SIZE = 4096
SIZE_STEP = 64
"""Its size changes by this many texels, so that it is seldom allocated again."""
BIAS_TEXELS = 2.2


class ShadowMap:
    """A depth texture in which a ray is found where it meets height 0, as the light map's texel is.

    That is an oblique projection, so the map lies on the picture's own grid, and stays put as the
    camera pans.
    """

    def __init__(self, device: Device) -> None:
        self._device, self._target = device, _depth_target(device, (odd(1), odd(1)))
        self._key: object = None
        self._corner, self.step = (0, 0), 1
        """Where it starts on the plane, and the pixels along a texel."""

    @property
    def texture(self) -> moderngl.Texture:
        """The depth texture, set up for comparisons."""
        return self._target.depth_attachment  # type: ignore[return-value]

    def place(self, frame: Frame, feet: Box, heights: tuple[float, float], step: int) -> None:
        """Cover the rays through all the points between two heights over a box of the plane."""
        right, down = frame.view.shadow_of_a_tile(frame.uniforms["sun"])
        for z in heights:
            feet = swept(feet, right * z, down * z)
        wide, tall = feet[2] - feet[0], feet[3] - feet[1]
        self.step = step = step << max(math.ceil(math.log2(max(wide, tall) / step / MAX_SIZE)), 0)
        width, height = (
            odd(-(-(side // step + 2) // SIZE_STEP) * SIZE_STEP) for side in (wide, tall)
        )
        self._corner = feet[0] // step * step, feet[1] // step * step
        if self._target.size != (width, height):
            self._target, self._key = _depth_target(self._device, (width, height)), None

    def set_uniforms(self, frame: Frame) -> None:
        """Tell the frame's shaders where the map is."""
        (width, height), (x, y), view = self._target.size, self._corner, frame.view
        scale_x, scale_y = 1 / (width * self.step), 1 / (height * self.step)
        offset = (view.corner[0] - x) * scale_x, (view.corner[1] - y) * scale_y
        frame.uniforms["shadow_placement"] = scale_x, scale_y, *offset
        frame.uniforms["shadow_bias"] = max(BIAS_TEXELS * self.step / view.tile_pixels, 0.1)

    def draw(self, frame: Frame, key: object, casters: list[tuple[int, Instances]]) -> None:
        """Draw the quads of each floor, unless `key` is as it was."""
        if self._key != (key := (key, self._corner, self.step) if casters else ()):
            self._key = key
            self._target.use()
            self._target.clear()
            frame.ctx.enable_only(moderngl.DEPTH_TEST)
            frame.ctx.depth_func = "<="
            for floor, quads in casters:
                quads.draw(frame.program("terrain_shadow.glsl", drawn_floor=floor))


def _depth_target(device: Device, size: tuple[int, int]) -> moderngl.Framebuffer:
    depth = device.allocate(lambda: device.ctx.depth_texture(size), size)
    depth.repeat_x = depth.repeat_y = False
    depth.compare_func, depth.filter = "<=", (moderngl.LINEAR, moderngl.LINEAR)
    # OpenGL 3.3 and macOS refuse a framebuffer with no read buffer, unless told that it has none.
    target = device.ctx.framebuffer(device.ctx.renderbuffer(size, 1), depth)
    target.color_mask = False, False, False, False
    return target
