"""A game's own drawing: its passes among the engine's, and its post passes after them."""

from collections.abc import Callable
from functools import partial
from typing import Any

import moderngl
import numpy as np
from numpy.typing import ArrayLike

from isolume.core import checks
from isolume.core.arrays import Array
from isolume.core.errors import Error
from isolume.render.camera import Camera
from isolume.render.frame import PICTURE_UNIT, SPARE_UNIT, Frame
from isolume.render.gpu.device import Device, Instances, LruCache
from isolume.render.gpu.shaders import Program, Uniforms
from isolume.render.gpu.textures import Textures

TEXTURE_UNITS = 15
"""moderngl writes textures through the last unit, and a driver need have only 16."""


class CustomPasses:
    """Draws a game's shaders with its own instances, uniforms and textures."""

    def __init__(self, device: Device, textures: Textures) -> None:
        self._device, self._textures = device, textures
        self._quad = device.quad()
        self._instances = LruCache[Instances](spare=64)
        self._copies = LruCache[moderngl.Framebuffer](spare=2)

    def draw_post(self, frame: Frame, passes: dict[str, Uniforms]) -> None:
        """Run each shader over the whole of the finished picture."""
        for name, uniforms in checks.instance("post", passes, dict).items():
            frame.target.viewport = 0, 0, *frame.target.size
            program = self.program(frame, name, uniforms)
            frame.ctx.enable_only(moderngl.NOTHING)
            self._quad.draw(program)

    def program(self, frame: Frame, name: str, uniforms: Uniforms) -> Program:
        """Return a game's shader with its uniforms set, and its textures and the scene bound."""
        checks.instance("a pass's name", name, str)
        scene = {"picture": PICTURE_UNIT, "scene_depth": SPARE_UNIT}
        engine = frame.uniforms | scene | {"crop": tuple(map(float, frame.crop))}
        given = checks.instance(f"the uniforms of {name}", uniforms, dict)
        program = frame.shaders.program(name, frame.mode)
        # A game's uniform may have the name of one of the engine's, and another type.
        program.set({key: value for key, value in engine.items() if key not in given})
        frame.bind_textures()
        if program.samplers & scene.keys():
            self._copy_scene(frame)
        taken = {engine.get(each) for each in program.samplers - given.keys()}
        free = (unit for unit in range(TEXTURE_UNITS) if unit not in taken)
        for key, value in given.items():
            if key in program.samplers:
                if (unit := next(free, None)) is None:
                    raise Error(f"{name} uses more than {TEXTURE_UNITS} textures")
                self._textures.of(name, key, value).use(unit)
                program.set({key: unit})
            elif program.uses(key):
                numbers = checks.numbers(key, value)
                try:
                    program.set_checked(key, numbers)
                except Error as error:
                    frame.shaders.report_or_raise(name, Error(f"{name}: {error}"))
        return program

    def instances(self, shader: str, columns: dict[str, ArrayLike] | None) -> Instances:
        """Return a buffer with a record for each row of the columns, or with just one."""
        if columns is None:
            return self._quad
        records = _records(checks.instance("instances", columns, dict))
        (buffer,) = self._instances.take(
            [(shader, records.dtype)], lambda _: Instances(self._device)
        )
        buffer.replace(records)
        return buffer

    def _copy_scene(self, frame: Frame) -> None:
        """Copy and bind the colour and depth, as a shader cannot read the target it draws to."""
        make = partial(self._device.target_with_depth, smooth=True)
        copy: Any = self._copies.take([frame.target.size], make)[0]
        frame.target.use()
        frame.ctx.copy_framebuffer(copy, frame.target)
        copy.color_attachments[0].use(PICTURE_UNIT)
        copy.depth_attachment.use(SPARE_UNIT)


class PassContext:
    """What a game's own pass is given. It is valid only during that call."""

    def __init__(self, frame: Frame, camera: Camera, passes: CustomPasses) -> None:
        self._frame, self._passes = frame, passes
        self.camera = camera
        """The camera that is being drawn through."""
        self.ctx = frame.ctx
        """The moderngl context, with the picture and its depth buffer bound."""

    def draw(
        self,
        shader: str,
        instances: dict[str, ArrayLike] | None = None,
        uniforms: Uniforms | None = None,
        *,
        depth_test: bool = True,
        write_depth: bool = False,
    ) -> None:
        """Draw a quad with a shader file for each row of `instances`, or just one if there is none.

        The array under "size" feeds the shader's `in_size`, and so on. Colours are premultiplied.
        """
        buffer = self._passes.instances(shader, instances)
        program = self._passes.program(self._frame, shader, {} if uniforms is None else uniforms)
        if missing := program.inputs - {f"in_{name}" for name in instances or ()}:
            raise Error(f"{shader} has the input {min(missing)}, which its instances lack")
        self._frame.state(blend=True, write_depth=write_depth, cull=False)
        self.ctx.depth_func = "<=" if depth_test else "1"
        buffer.draw(program)


def run_pass(function: Callable[[Any], object], context: PassContext, frame: Frame) -> None:
    """Call a game's pass, and then put back the state that the engine's passes rely on."""
    try:
        function(context)
    finally:
        frame.bind()
        frame.bind_textures()


def _records(columns: dict[str, ArrayLike]) -> Array:
    arrays = {name: checks.numbers(name, values) for name, values in columns.items()}
    for name, values in arrays.items():
        if values.shape[1:] not in ((), (1,), (2,), (3,), (4,)) or not values.ndim:
            raise Error(f"{name} has shape {values.shape}; give 1 to 4 numbers for each instance")
    if len(counts := {len(values) for values in arrays.values()}) != 1:
        raise Error(f"the arrays of instances must have one length, got {sorted(counts)}")
    records = np.empty(
        counts.pop(), [(name, "f4", each.shape[1:]) for name, each in arrays.items()]
    )
    for name, values in arrays.items():
        records[name] = values
    return records
