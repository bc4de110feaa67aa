"""Small pieces that the panels share."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from imgui_bundle import imgui

from isolume.editor.ui.style import ACCENT, FAINT, INK

LABEL_WIDTH = 88
_FIXED = (
    imgui.WindowFlags_.no_title_bar
    | imgui.WindowFlags_.no_resize
    | imgui.WindowFlags_.no_move
    | imgui.WindowFlags_.no_bring_to_front_on_focus
    | imgui.WindowFlags_.no_focus_on_appearing
)


@contextmanager
def panel(name: str, box: tuple[float, float, float, float], bar: bool = False) -> Iterator[None]:
    """Open a window fixed at (left, top, width, height). A `bar` is one line, and never scrolls."""
    imgui.set_next_window_pos(imgui.ImVec2(*box[:2]))
    imgui.set_next_window_size(imgui.ImVec2(*box[2:]))
    still = imgui.WindowFlags_.no_scrollbar | imgui.WindowFlags_.no_scroll_with_mouse
    imgui.begin(name, None, _FIXED | (still if bar else 0))
    if bar:
        imgui.set_cursor_pos_y((box[3] - imgui.get_frame_height()) / 2)
        imgui.align_text_to_frame_padding()
    yield
    imgui.end()


@contextmanager
def id_scope(id: object) -> Iterator[None]:
    """Push an ImGui id for the `with` block, so that widgets with the same label differ."""
    imgui.push_id(str(id))
    yield
    imgui.pop_id()


def button(
    label: str, on: bool = False, tip: str = "", width: float = 0, enabled: bool = True
) -> bool:
    """Show a button, highlighted if it is `on`, and return whether it was clicked."""
    colors = {"button": ACCENT, "button_hovered": ACCENT, "button_active": ACCENT, "text": INK}
    for name, color in colors.items() if on else ():
        imgui.push_style_color(imgui.Col_[name], imgui.ImVec4(*color))
    imgui.begin_disabled(not enabled)
    clicked = imgui.button(label, imgui.ImVec2(width, 0))
    imgui.end_disabled()
    imgui.pop_style_color(len(colors) * on)
    if tip:
        tooltip(tip)
    return clicked


def tooltip(text: str) -> None:
    """Give the last widget a tooltip."""
    imgui.set_item_tooltip(text.replace("%", "%%"))


def grid(
    labels: Sequence[str],
    chosen: int | None,
    columns: int = 0,
    tips: Sequence[str] = (),
    centered: bool = False,
) -> int | None:
    """Show buttons that fill the width, and return the index of the one clicked, if any."""
    listed = bool(columns) and not centered
    columns, gap, clicked = columns or len(labels), imgui.get_style().item_spacing.x, None
    width = (imgui.get_content_region_avail().x - gap * (columns - 1)) // columns
    align = imgui.ImVec2(0 if listed else 0.5, 0.5)
    imgui.push_style_var(imgui.StyleVar_.button_text_align, align)
    for index, label in enumerate(labels):
        if index % columns:
            imgui.same_line()
        if button(label, index == chosen, tips[index] if tips else "", width):
            clicked = index
    imgui.pop_style_var()
    return clicked


def label(text: str) -> None:
    """Show a label to the left of the next widget, which takes the rest of the line."""
    imgui.align_text_to_frame_padding()
    imgui.text_colored(imgui.ImVec4(*FAINT), text)
    imgui.same_line(max(LABEL_WIDTH + 12, imgui.calc_text_size(text).x + 20))
    imgui.set_next_item_width(-1)


def note(text: str, color: tuple[float, ...] = FAINT) -> None:
    """Show text that wraps to the panel."""
    imgui.push_style_color(imgui.Col_.text, imgui.ImVec4(*color))
    imgui.push_text_wrap_pos(0)
    imgui.text_unformatted(text)
    imgui.pop_text_wrap_pos()
    imgui.pop_style_color()


def spaced(name: str) -> str:
    """Return a name from code as words.

    >>> spaced("WallUp"), spaced("max_health"), spaced("NO_SPELLS")
    ('Wall up', 'Max health', 'No spells')
    """
    return re.sub("_|(?<=[a-z])(?=[A-Z])", " ", name).capitalize()
