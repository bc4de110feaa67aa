"""Dear ImGui on moderngl, fed from `iso.Input`."""

import ctypes
from typing import Any

import moderngl
import numpy as np
from imgui_bundle import imgui

import isolume as iso
from isolume.core.arrays import Array
from isolume.ui.controls import KEYS, MOUSE_BUTTONS

VERTEX = np.dtype([("position", "2f4"), ("uv", "2f4"), ("color", "4u1")])
VERTEX_SHADER = """#version 330
uniform vec2 size;
in vec2 in_position, in_uv;
in vec4 in_color;
out vec2 uv;
out vec4 color;
void main() {
    uv = in_uv;
    color = in_color;
    gl_Position = vec4((2 * in_position / size - 1) * vec2(1, -1), 0, 1);
}"""
FRAGMENT_SHADER = """#version 330
uniform sampler2D picture;
in vec2 uv;
in vec4 color;
out vec4 result;
void main() {
    vec4 straight = color * texture(picture, uv);
    result = vec4(straight.rgb * straight.a, straight.a);
}"""
_RENAMED = {way: f"{way}_arrow" for way in ("up", "down", "left", "right")}
_RENAMED |= {digit: f"_{digit}" for digit in "0123456789"}


def _key(name: str) -> imgui.Key:
    name = _RENAMED.get(name, name).replace("control", "ctrl")
    return imgui.Key[name.replace("kp_", "keypad" if name[-1].isdigit() else "keypad_")]


_KEYS = {name: _key(name) for name in KEYS}
_MODIFIERS = {
    "control": imgui.Key.mod_ctrl,
    "shift": imgui.Key.mod_shift,
    "alt": imgui.Key.mod_alt,
    "super": imgui.Key.mod_super,
}


class Backend:
    """An ImGui context that takes its events from `iso.Input` and draws on a renderer's picture."""

    def __init__(self, renderer: iso.Renderer) -> None:
        self._renderer, self._ctx = renderer, renderer.ctx
        self._context = imgui.create_context()
        imgui.set_current_context(self._context)
        self._io = io = imgui.get_io()
        io.set_ini_filename(None)
        io.backend_flags |= imgui.BackendFlags_.renderer_has_textures
        self._textures: dict[int, moderngl.Texture] = {}
        self._down: dict[str, imgui.Key] = {}
        self._begun = False
        self._program = self._ctx.program(VERTEX_SHADER, FRAGMENT_SHADER)
        self._vertices, self._indices = (self._ctx.buffer(reserve=4, dynamic=True) for _ in "vi")
        content = [(self._vertices, "2f 2f 4f1", "in_position", "in_uv", "in_color")]
        self._indexed = self._ctx.vertex_array(
            self._program, content, self._indices, imgui.INDEX_SIZE
        )
        self._plain = self._ctx.vertex_array(self._program, content)
        self._white = self.picture(np.full((1, 1, 4), 255, np.uint8))

    def picture(self, pixels: Array) -> int:
        """Upload uint8 (height, width, 4), and return the id for `imgui.ImTextureRef`."""
        texture = self._ctx.texture(pixels.shape[1::-1], 4, pixels.tobytes())
        texture.repeat_x = texture.repeat_y = False
        self._textures[texture.glo] = texture
        return int(texture.glo)

    def begin(self, input: iso.Input, seconds: float) -> None:
        """Give ImGui this frame's input, and start its frame."""
        imgui.set_current_context(self._context)
        io, ratio = self._io, self._renderer.pixel_ratio
        io.display_size = imgui.ImVec2(*self._renderer.canvas.size)
        io.display_framebuffer_scale = imgui.ImVec2(ratio, ratio)
        io.delta_time = max(seconds, 1e-4)
        for name, value in input.events:
            if name == "cursor":
                io.add_mouse_pos_event(value[0] / ratio, value[1] / ratio)
            elif name == "text":
                io.add_input_characters_utf8(value)
            elif name in MOUSE_BUTTONS:
                io.add_mouse_button_event(MOUSE_BUTTONS.index(name), value)
            elif name in _KEYS:
                self._feed_key(name, input._key_labels.get(name, ""), value)
        if io.want_text_input:
            input.expect_text(input.cursor)
        if input.scroll:
            io.add_mouse_wheel_event(0, input.scroll)
        if self._begun:  # a hidden window is not drawn
            imgui.end_frame()
        self._begun = True
        imgui.new_frame()

    def shade(self, quads: Array, colors: Array) -> None:
        """Fill (n, 4, 2) pixel quads with (n, 4) colours, or with one for all, in one draw call."""
        if len(quads):
            vertices = np.zeros((len(quads), 6), VERTEX)
            vertices["position"] = quads[:, [0, 1, 2, 0, 2, 3]] / self._renderer.pixel_ratio
            vertices["color"] = np.reshape(colors, (-1, 1, 4)) * 255
            self._prepare()
            _upload(self._vertices, vertices)
            self._textures[self._white].use(0)
            self._plain.render(moderngl.TRIANGLES, vertices.size)

    def draw(self) -> None:
        """End ImGui's frame, and draw it over the picture."""
        imgui.render()
        self._begun = False
        for texture in imgui.get_platform_io().textures:
            self._update(texture)
        target, ratio = self._prepare(), self._renderer.pixel_ratio
        for commands in imgui.get_draw_data().cmd_lists:
            _upload(self._vertices, _bytes(commands.vtx_buffer, imgui.VERTEX_SIZE))
            _upload(self._indices, _bytes(commands.idx_buffer, imgui.INDEX_SIZE))
            for command in commands.cmd_buffer:
                clip = command.clip_rect
                left, top, right, bottom = (
                    int(e * ratio) for e in (clip.x, clip.y, clip.z, clip.w)
                )
                if right > left and bottom > top:
                    target.scissor = left, target.height - bottom, right - left, bottom - top
                    self._textures[command.tex_ref.get_tex_id()].use(0)
                    self._indexed.render(moderngl.TRIANGLES, command.elem_count, command.idx_offset)
        target.scissor = 0, 0, *target.size

    def _feed_key(self, name: str, legend: str, down: bool) -> None:
        # Ctrl+Z is the key that says Z, wherever the layout has it.
        key = _KEYS[legend if legend.isalpha() and legend in _KEYS else name]
        if down:
            self._down[name] = key
        else:
            self._down.pop(name, None)
        if (modifier := name.partition("_")[2]) in _MODIFIERS:
            # ImGui ends a frame's events where a key changes twice. Without that, a Ctrl that is
            # let go in the frame in which S went down would leave a bare S.
            for other in self._down.values():
                self._io.add_key_event(other, False)
            held = f"left_{modifier}" in self._down or f"right_{modifier}" in self._down
            self._io.add_key_event(_MODIFIERS[modifier], held)
        else:
            self._io.add_key_event(key, down)

    def _prepare(self) -> moderngl.Framebuffer:
        target = self._renderer.framebuffer
        self._ctx.enable_only(moderngl.BLEND)
        self._ctx.blend_func = moderngl.ONE, moderngl.ONE_MINUS_SRC_ALPHA
        self._program["size"] = self._renderer.canvas.size
        return target

    def _update(self, texture: imgui.ImTextureData) -> None:
        status = imgui.ImTextureStatus
        if texture.status in (status.want_create, status.want_updates):
            self._textures.pop(texture.tex_id, None)
            pixels = texture.get_pixels_array().reshape(texture.height, texture.width, 4)
            texture.set_tex_id(self.picture(pixels))
            texture.status = status.ok
        elif texture.status == status.want_destroy:
            self._textures.pop(texture.tex_id, None)
            texture.set_tex_id(0)
            texture.status = status.destroyed


def _bytes(vector: Any, item_size: int) -> bytes:
    return ctypes.string_at(vector.data_address(), vector.size() * item_size)


def _upload(buffer: moderngl.Buffer, data: Any) -> None:
    buffer.orphan(max(memoryview(data).nbytes, 4))
    buffer.write(data)
