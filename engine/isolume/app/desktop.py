"""The window on the desktop, made with GLFW."""

import os
import sys
import threading
import warnings
from collections import deque
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

import glfw
import moderngl
from PIL import Image

from isolume.app import input_method
from isolume.app.window import Size, Window, placement
from isolume.core.checks import Pair
from isolume.core.errors import Error
from isolume.render.gpu.context import ADVICE, forget_current, make_current
from isolume.render.gpu.screen import Screen
from isolume.ui.controls import KEYS, MOUSE_BUTTONS, PAD_BUTTONS
from isolume.ui.input import Input

SETTLING_POLLS = 4
_KEY_NAMES = {getattr(glfw, f"KEY_{name.upper()}"): name for name in KEYS}
_IDLE_PAD = [0] * len(PAD_BUTTONS), [0, 0, 0, 0, -1, -1]
_CURSOR_SHAPES = {
    "arrow": glfw.ARROW_CURSOR,
    "hand": glfw.HAND_CURSOR,
    "text": glfw.IBEAM_CURSOR,
    "crosshair": glfw.CROSSHAIR_CURSOR,
}
_HINTS = {
    glfw.CONTEXT_VERSION_MAJOR: 3,
    glfw.CONTEXT_VERSION_MINOR: 3,
    glfw.OPENGL_PROFILE: glfw.OPENGL_CORE_PROFILE,
    glfw.OPENGL_FORWARD_COMPAT: True,
    glfw.SCALE_TO_MONITOR: True,
    # On Linux, offscreen renderers use EGL, which cannot take turns with GLX.
    glfw.CONTEXT_CREATION_API: (
        glfw.EGL_CONTEXT_API if sys.platform == "linux" else glfw.NATIVE_CONTEXT_API
    ),
}


class _State(NamedTuple):
    """What the system says of a window."""

    pixels: Size
    ratio: float
    is_minimised: bool
    is_focused: bool


class DesktopWindow(Window):
    """A desktop window with an OpenGL 3.3 context. It feeds an `Input`, and shows framebuffers."""

    def __init__(self, title: str, size: tuple[int, int], vsync: bool) -> None:
        super().__init__(size)
        forget_current()
        self._handle = _open(title, size)
        self._make_current()
        glfw.swap_interval(int(vsync))
        self._ctx = _current_context()
        self._screen = Screen(self._ctx)
        self._known_state: _State | None = None
        self._pad_seen = False
        self._cursor_object: Any = None
        self._events = deque[Callable[[], None]]()
        self._settling, self._postponed = 0, ""
        """The polls to wait after leaving fullscreen, and the change that waits for them."""
        self._caret: Pair | None = None
        self._position = self._box()[:2]
        """Where it is put back when it leaves fullscreen."""
        vars(self)["vsync"] = bool(vsync)
        input_method.place(self._handle, None)
        # Scaled for a dense screen, as a laptop's often is, it may have outgrown that screen.
        if monitor := self._monitor():
            room, (width, height) = glfw.get_monitor_workarea(monitor), self._box()[2:]
            if width > room[2] or height > room[3]:
                glfw.maximize_window(self._handle)
        glfw.set_window_size_callback(self._handle, lambda *_: self._note_changes())
        glfw.set_window_pos_callback(self._handle, lambda *_: self._note_changes())
        glfw.set_framebuffer_size_callback(self._handle, self._forget_state)
        glfw.set_window_content_scale_callback(self._handle, self._forget_state)
        glfw.set_window_iconify_callback(self._handle, self._forget_state)
        glfw.set_window_focus_callback(self._handle, self._forget_state)
        self._forget_state()

    @property
    def _state(self) -> _State:
        """The window's state, which is asked for before each swap and after each change.

        On X11 a question waits for the server, which is still copying the picture after a swap.
        """
        if self._known_state is None:
            handle, (width, height) = self._handle, glfw.get_framebuffer_size(self._handle)
            flags = (
                bool(glfw.get_window_attrib(handle, x)) for x in (glfw.ICONIFIED, glfw.FOCUSED)
            )
            ratio = float(glfw.get_window_content_scale(handle)[0])
            self._known_state = _State((width, height), ratio, *flags)
        return self._known_state

    def _forget_state(self, *event: object) -> None:
        self._known_state = None

    @property
    def monitors(self) -> list[str]:
        """The name of each monitor. The primary one is first."""
        return [_decoded(glfw.get_monitor_name(each)) for each in glfw.get_monitors()]

    @property
    def monitor_size(self) -> Size:
        """The width and height of its monitor, in points."""
        if not (monitor := self._monitor()):
            return self.size
        (width, height), ratio = glfw.get_video_mode(monitor).size, self._surface()[1]
        if sys.platform == "darwin":  # whose video modes are in points already
            ratio = 1
        return round(width / ratio), round(height / ratio)

    def _monitor(self) -> Any:
        """Return GLFW's handle for its monitor, or for the primary one if that is gone."""
        monitors = glfw.get_monitors()
        return (
            monitors[self.monitor] if self.monitor < len(monitors) else glfw.get_primary_monitor()
        )

    def _units_per_point(self) -> float:
        """Return GLFW's screen coordinates in a point. They are pixels on X11 and on Windows."""
        (pixels, _), ratio = self._surface()
        return ratio * glfw.get_window_size(self._handle)[0] / pixels if pixels else 1

    def _note_changes(self) -> None:
        """Bring the attributes up to date with what the player or the system has done."""
        self._forget_state()
        if self._hidden or self._postponed:
            return
        # GLFW leaves fullscreen itself if that monitor is unplugged.
        vars(self)["fullscreen"] = fullscreen = bool(glfw.get_window_monitor(self._handle))
        if not fullscreen:
            (x, y, width, height), units = self._box(), self._units_per_point()
            vars(self)["size"] = max(round(width / units), 1), max(round(height / units), 1)
            if _knows_position():
                vars(self)["monitor"] = _monitor_under(x + width // 2, y + height // 2)

    def _apply(self, name: str) -> None:
        # Wayland and macOS lack some of these, and GLFW then warns and does nothing.
        with warnings.catch_warnings(action="ignore"):
            if name in ("size", "fullscreen", "monitor"):
                self._arrange(name)
            elif name in ("cursor", "cursor_hotspot"):
                self._set_cursor()
            elif name == "confine_cursor":
                mode = glfw.CURSOR_CAPTURED if self.confine_cursor else glfw.CURSOR_NORMAL
                glfw.set_input_mode(self._handle, glfw.CURSOR, mode)
            elif name == "icon":
                icons: list[Any] = [icon] if (icon := self._pictures["icon"]) else []
                glfw.set_window_icon(self._handle, len(icons), icons)
        self._forget_state()
        make_current(self._make_current)
        glfw.swap_interval(self.vsync)

    def _arrange(self, changed: str) -> None:
        """Give the window its size, on its monitor, or make it fill that monitor."""
        if self._settling:  # on Wayland, GLFW drops a request until its last one is answered
            self._postponed = changed
            return
        handle, monitor = self._handle, self._monitor()
        was_fullscreen, wanted = bool(glfw.get_window_monitor(handle)), dict(vars(self))
        if not was_fullscreen:
            self._position = self._box()[:2]
        wide, tall = (round(side * self._units_per_point()) for side in self.size)
        if changed != "fullscreen" and monitor:  # to the middle, or it could leave the monitor
            left, top, width, height = glfw.get_monitor_workarea(monitor)
            self._position = (
                left + max(width - wide, 0) // 2,
                top + max(height - tall, 0) // 2,
            )
        if self.fullscreen and monitor and not (was_fullscreen and changed == "monitor"):
            mode = glfw.get_video_mode(monitor)
            glfw.set_window_monitor(handle, monitor, 0, 0, *mode.size, mode.refresh_rate)
        elif was_fullscreen:
            self._settling, self._postponed = SETTLING_POLLS, "fullscreen" * self.fullscreen
            no_monitor: Any = None
            glfw.set_window_monitor(handle, no_monitor, *self._position, wide, tall, glfw.DONT_CARE)
        else:
            if glfw.get_window_attrib(handle, glfw.MAXIMIZED):
                glfw.restore_window(handle)
            glfw.set_window_size(handle, wide, tall)
            glfw.set_window_pos(handle, *self._position)
        # Some systems report the steps on the way, from within those calls.
        vars(self).update({name: wanted[name] for name in ("size", "monitor") if name in wanted})

    def _set_cursor(self) -> None:
        old = self._cursor_object
        picture: Any = self._pictures["cursor"]
        if self.cursor is None:  # an empty picture, as GLFW cannot confine a hidden cursor
            picture = Image.new("RGBA", (1, 1))
        if picture:
            hotspot = (
                min(int(at), side - 1)
                for at, side in zip(self.cursor_hotspot, picture.size, strict=True)
            )
            self._cursor_object = glfw.create_cursor(picture, *hotspot)
        else:
            self._cursor_object = glfw.create_standard_cursor(_CURSOR_SHAPES[str(self.cursor)])
        glfw.set_cursor(self._handle, self._cursor_object)
        if old:
            glfw.destroy_cursor(old)

    def _box(self) -> tuple[int, int, int, int]:
        with warnings.catch_warnings(action="ignore"):  # Wayland tells no window where it is
            return *glfw.get_window_pos(self._handle), *glfw.get_window_size(self._handle)

    def _set_title(self, title: str) -> None:
        glfw.set_window_title(self._handle, title)

    def _make_current(self) -> None:
        """Make the window's OpenGL context current on this thread."""
        glfw.make_context_current(self._handle)

    def _listen(self, input: Input) -> None:
        """Send the window's events to `input`."""

        def key(_: Any, code: int, scancode: int, action: int, modifiers: int) -> None:
            if code in _KEY_NAMES:
                input._key_labels[_KEY_NAMES[code]] = glfw.get_key_name(code, scancode) or ""
                input.feed(_KEY_NAMES[code], action != glfw.RELEASE)

        def text(_: Any, code: int) -> None:
            input.feed_text(chr(code))

        def button(_: Any, code: int, action: int, modifiers: int) -> None:
            if code < len(MOUSE_BUTTONS):
                input.feed(MOUSE_BUTTONS[code], action == glfw.PRESS)

        def cursor(_: Any, x: float, y: float) -> None:
            # On macOS and Wayland a window is measured in points, which hold several pixels.
            pixels = self._surface()[0][0] / max(glfw.get_window_size(self._handle)[0], 1)
            left, top, zoom = self._picture_place()
            input.feed_cursor(((x * pixels - left) / zoom, (y * pixels - top) / zoom))

        def scroll(_: Any, across: float, away: float) -> None:
            input.scroll += away

        def enter(_: Any, entered: int) -> None:
            input.cursor_inside = bool(entered)

        def paste() -> str:
            with warnings.catch_warnings(action="ignore"):  # it may hold no text
                return _decoded(glfw.get_clipboard_string(self._handle))

        input._keystrokes.paste = paste
        input._keystrokes.copy = lambda text: glfw.set_clipboard_string(self._handle, text)
        glfw.set_cursor_enter_callback(self._handle, self._queued(enter))
        glfw.set_key_callback(self._handle, self._queued(key))
        glfw.set_char_callback(self._handle, self._queued(text))
        glfw.set_mouse_button_callback(self._handle, self._queued(button))
        glfw.set_cursor_pos_callback(self._handle, self._queued(cursor))
        glfw.set_scroll_callback(self._handle, self._queued(scroll))
        cursor(None, *glfw.get_cursor_pos(self._handle))
        enter(None, glfw.get_window_attrib(self._handle, glfw.HOVERED))

    def _queued(self, handler: Callable[..., None]) -> Callable[..., None]:
        """Return a callback for GLFW whose events reach `handler` in `_poll`, between frames."""
        return lambda *event: self._events.append(partial(handler, *event))

    def _answer(self) -> None:
        """Tell the system that the program is alive, in the middle of long work."""
        glfw.poll_events()

    def _poll(self, input: Input, wait: float = 0) -> None:
        """Feed `input` with what has happened, waiting up to `wait` seconds for an event."""
        if input._caret != self._caret:
            self._caret, (left, top, zoom) = input._caret, self._picture_place()
            at = self._caret and (left + self._caret[0] * zoom, top + self._caret[1] * zoom)
            input_method.place(self._handle, at)
        if wait:
            glfw.wait_events_timeout(wait)
            self._forget_state()
        else:
            glfw.poll_events()
        while self._events:
            self._events.popleft()()
        self._settling = max(self._settling - 1, 0)
        if self._postponed and not self._settling:
            changed, self._postponed = self._postponed, ""
            self._apply(changed)
        input.window_focused = self._state.is_focused
        # GLFW reports a gamepad whichever program has the focus, in a slot among other devices'.
        slots = range(glfw.JOYSTICK_LAST + 1) if input.window_focused else ()
        pad = next(filter(glfw.joystick_is_gamepad, slots), None)
        state = None if pad is None else glfw.get_gamepad_state(pad)
        if state or self._pad_seen:  # one that is unplugged lets go of everything
            input._feed_gamepad(*(state or _IDLE_PAD))
        self._pad_seen = bool(state)

    def _surface(self) -> tuple[Size, float]:
        return self._state.pixels, self._state.ratio

    def _picture_place(self) -> tuple[float, float, float]:
        """Return the picture's left and top in the window's pixels, and how much it is enlarged."""
        if not self.resolution:
            return 0, 0, 1
        left, top, width, _ = placement(self.resolution, self._surface()[0])
        return left, top, width / self.resolution[0]

    @property
    def _hidden(self) -> bool:
        """Whether it is minimised or has no area, so that nothing need be drawn."""
        return self._state.is_minimised or 0 in self._state.pixels

    def _take_close_request(self) -> bool:
        """Return whether the player has asked to close it, and clear the request."""
        wanted = glfw.window_should_close(self._handle)
        glfw.set_window_should_close(self._handle, False)
        return bool(wanted)

    def _show(self, picture: moderngl.Framebuffer) -> None:
        """Copy a framebuffer to the window, and swap buffers.

        With vsync this waits for the screen.
        """
        self._forget_state()
        size = self._surface()[0]
        if self.resolution and picture.size != size:
            self._screen.enlarge(picture, size, placement(picture.size, size))
        else:
            self._screen.copy(picture)
        glfw.swap_buffers(self._handle)

    def _show_panel(
        self, size: Size, pixels: bytes, background: tuple[float, float, float, float]
    ) -> None:
        """Show RGBA pixels in the middle of the window. A frame that is half drawn is unharmed."""
        make_current(self._make_current)
        bound = self._ctx.fbo or self._ctx.screen
        self._screen.center(pixels, size, self._surface()[0], background)
        glfw.swap_buffers(self._handle)
        bound.use()

    def _close(self) -> None:
        """Destroy the window and its context."""
        glfw.terminate()
        forget_current()


def _open(title: str, size: Size) -> Any:
    """Start GLFW, and return its handle for a new window."""
    if sys.platform == "darwin" and threading.current_thread() is not threading.main_thread():
        raise Error("macOS lets only the main thread open a window: call iso.run from there")
    with warnings.catch_warnings(record=True, action="always") as messages:
        if glfw.init():
            for hint, value in _HINTS.items():
                glfw.window_hint(hint, value)
            if handle := glfw.create_window(*size, title, None, None):
                return handle
            glfw.terminate()
    raise _no_window([str(each.message) for each in messages or ()])


def _current_context() -> moderngl.Context:
    """Wrap the current context with GLFW's loader, since moderngl's knows only GLX on Linux."""
    loader: Any = SimpleNamespace(
        load_opengl_function=lambda name: glfw.get_proc_address(name) or 0
    )
    return moderngl.create_context(330, context=loader)


def _decoded(text: Any) -> str:
    """Return a string from GLFW, which gives UTF-8 bytes or None."""
    return bytes(text or b"").decode(errors="replace")


def _knows_position() -> bool:
    """Return whether a window is told where it is, which on Wayland it is not."""
    return bool(glfw.get_platform() != glfw.PLATFORM_WAYLAND)


def _monitor_under(x: int, y: int) -> int:
    """Return the index of the monitor at a point of the desktop, or else of the primary one."""
    for index, monitor in enumerate(glfw.get_monitors()):
        left, top, width, height = glfw.get_monitor_workarea(monitor)
        if left <= x < left + width and top <= y < top + height:
            return index
    return 0


def _no_window(messages: list[str]) -> Error:
    cause = messages[0] if messages else "GLFW gave no reason"
    if "GL" in cause.replace("GLFW", ""):
        return Error(f"OpenGL 3.3 is not available ({cause}): {ADVICE}")
    display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return Error(
        f"{f'cannot open a window on display {display}' if display else 'there is no display'}: "
        "start from a desktop, or draw offscreen with `isolume render` or iso.Renderer"
    )
