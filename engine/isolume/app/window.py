"""The window, made by moderngl-window on GLFW."""

import os
import sys
import warnings
from types import SimpleNamespace
from typing import Any

import glfw
import moderngl
from moderngl_window.context.glfw import Window as GlfwWindow

from isolume.core.errors import Error
from isolume.render.gpu.context import ADVICE
from isolume.ui.input import KEYS, MOUSE_BUTTONS, PAD_BUTTONS, Input

_KEY_NAMES = {getattr(glfw, f"KEY_{name.upper()}"): name for name in KEYS}
_IDLE_PAD = [0] * len(PAD_BUTTONS), [0, 0, 0, 0, -1, -1]


class _LibraryWindow(GlfwWindow):  # type: ignore[misc]
    """moderngl-window's GLFW window, made to use EGL on Linux."""

    @property
    def samples(self) -> int:
        """Always 0. The library reads this after its other hints, so one is added here."""
        if sys.platform == "linux":  # offscreen renderers use EGL, which cannot take turns with GLX
            glfw.window_hint(glfw.CONTEXT_CREATION_API, glfw.EGL_CONTEXT_API)
        return 0


class Window:
    """A desktop window with an OpenGL 3.3 context. It feeds an `Input`, and shows framebuffers."""

    def __init__(self, title: str, size: tuple[int, int], vsync: bool) -> None:
        with warnings.catch_warnings(record=True) as messages:
            warnings.simplefilter("always")
            try:
                self._window = _LibraryWindow(
                    title=title, size=size, vsync=vsync, context_creation_func=_current_context
                )
            except ValueError:
                raise _no_window([str(each.message) for each in messages]) from None
        self._handle, self._vsync = self._window._window, vsync
        self.ctx: moderngl.Context = self._window.ctx
        self._pad_seen, self._screen_size = False, (0, 0)
        self._windowed = self._box()
        # Scaled for a dense screen, as a laptop's often is, it may have outgrown that screen.
        if monitor := _monitor_under(*self._windowed):
            room = glfw.get_monitor_workarea(monitor)
            if self._windowed[2] > room[2] or self._windowed[3] > room[3]:
                glfw.maximize_window(self._handle)

    def _box(self) -> tuple[int, int, int, int]:
        with warnings.catch_warnings(action="ignore"):  # Wayland tells no window where it is
            return *glfw.get_window_pos(self._handle), *glfw.get_window_size(self._handle)

    def make_current(self) -> None:
        """Make the window's OpenGL context current on this thread."""
        glfw.make_context_current(self._handle)

    def listen(self, input: Input) -> None:
        """Send the window's events to `input`.

        This sets GLFW's callbacks directly, because the library's round the cursor and quit on Esc.
        """

        def key(_: Any, code: int, scancode: int, action: int, modifiers: int) -> None:
            if code in _KEY_NAMES:
                input.feed(_KEY_NAMES[code], action != glfw.RELEASE)
                input._key_labels[_KEY_NAMES[code]] = glfw.get_key_name(code, scancode) or ""

        def text(_: Any, code: int) -> None:
            input.events.append(("text", chr(code)))

        def button(_: Any, code: int, action: int, modifiers: int) -> None:
            if code < len(MOUSE_BUTTONS):
                input.feed(MOUSE_BUTTONS[code], action == glfw.PRESS)

        def cursor(_: Any, x: float, y: float) -> None:
            # On macOS and Wayland a window is measured in points, which hold several pixels.
            pixels = self.size[0] / max(glfw.get_window_size(self._handle)[0], 1)
            input.feed_cursor((x * pixels, y * pixels))

        def scroll(_: Any, across: float, away: float) -> None:
            input.scroll += away

        def enter(_: Any, entered: int) -> None:
            input.cursor_inside = bool(entered)

        glfw.set_cursor_enter_callback(self._handle, enter)
        glfw.set_key_callback(self._handle, key)
        glfw.set_char_callback(self._handle, text)
        glfw.set_mouse_button_callback(self._handle, button)
        glfw.set_cursor_pos_callback(self._handle, cursor)
        glfw.set_scroll_callback(self._handle, scroll)
        cursor(None, *glfw.get_cursor_pos(self._handle))
        enter(None, glfw.get_window_attrib(self._handle, glfw.HOVERED))

    def poll(self, input: Input, wait: float = 0) -> None:
        """Feed `input` with what has happened, waiting up to `wait` seconds for an event."""
        if wait:
            glfw.wait_events_timeout(wait)
        else:
            glfw.poll_events()
        input.window_focused = bool(glfw.get_window_attrib(self._handle, glfw.FOCUSED))
        pad = next((slot for slot in range(4) if glfw.joystick_is_gamepad(slot)), None)
        state = None if pad is None else glfw.get_gamepad_state(pad)
        if state or self._pad_seen:  # one that is unplugged lets go of everything
            input._feed_gamepad(*(state or _IDLE_PAD))
        self._pad_seen = bool(state)

    @property
    def size(self) -> tuple[int, int]:
        """The (width, height) of its framebuffer, in pixels."""
        width, height = glfw.get_framebuffer_size(self._handle)
        return width, height

    @property
    def pixel_ratio(self) -> float:
        """The pixels in one point, which is more than 1 on a HiDPI screen."""
        return float(glfw.get_window_content_scale(self._handle)[0])

    @property
    def hidden(self) -> bool:
        """Whether it is minimised or has no area, so that nothing need be drawn."""
        return bool(glfw.get_window_attrib(self._handle, glfw.ICONIFIED)) or 0 in self.size

    def take_close_request(self) -> bool:
        """Return whether the player has asked to close it, and clear the request."""
        wanted, self._window.is_closing = self._window.is_closing, False
        return bool(wanted)

    def toggle_fullscreen(self) -> None:
        """Switch between a window and fullscreen on the monitor that it is on.

        The library's own switch comes back to a window of half the size on a HiDPI screen.
        """
        handle = self._handle
        if glfw.get_window_monitor(handle):  # GLFW leaves fullscreen itself if that is unplugged
            no_monitor: Any = None
            glfw.set_window_monitor(handle, no_monitor, *self._windowed, glfw.DONT_CARE)
        elif monitor := _monitor_under(*self._box()):
            self._windowed = self._box()
            mode = glfw.get_video_mode(monitor)
            glfw.set_window_monitor(handle, monitor, 0, 0, *mode.size, mode.refresh_rate)
        glfw.swap_interval(self._vsync)

    def show(self, picture: moderngl.Framebuffer) -> None:
        """Copy a framebuffer to the window, and swap buffers.

        With vsync this waits for the screen.
        """
        # A copy is cut to the target's size as moderngl last saw it, so it has to look again.
        if self._screen_size != picture.size:
            self._screen_size = picture.size
            self.ctx.screen.use()
            self.ctx.screen.scissor = self.ctx.screen.viewport = 0, 0, *picture.size
            self._screen = self.ctx.detect_framebuffer(0)
        self._screen.use()
        self.ctx.copy_framebuffer(self._screen, picture)
        glfw.swap_buffers(self._handle)

    def close(self) -> None:
        """Destroy the window and its context."""
        self._window.destroy()


def _current_context() -> moderngl.Context:
    """Wrap the current context with GLFW's loader, since moderngl's knows only GLX on Linux."""
    loader: Any = SimpleNamespace(
        load_opengl_function=lambda name: glfw.get_proc_address(name) or 0
    )
    return moderngl.create_context(330, context=loader)


def _monitor_under(x: int, y: int, wide: int, tall: int) -> Any:
    """Return the monitor under a window's centre, or else the primary one, or else null."""
    for monitor in glfw.get_monitors():
        left, top, width, height = glfw.get_monitor_workarea(monitor)
        if left <= x + wide // 2 < left + width and top <= y + tall // 2 < top + height:
            return monitor
    return glfw.get_primary_monitor()


def _no_window(messages: list[str]) -> Error:
    cause = messages[0] if messages else "GLFW gave no reason"
    if "GL" in cause.replace("GLFW", ""):
        return Error(f"OpenGL 3.3 is not available ({cause}): {ADVICE}")
    display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return Error(
        f"{f'cannot open a window on display {display}' if display else 'there is no display'}: "
        "start from a desktop, or draw offscreen with `isolume render` or iso.Renderer"
    )
