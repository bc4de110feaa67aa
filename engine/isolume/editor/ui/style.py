"""The editor's colours, type and icons."""

from importlib.resources import files

from imgui_bundle import imgui

ACCENT = 0.96, 0.72, 0.29, 1.0
INK = 0.09, 0.1, 0.125, 1.0
TEXT = 0.89, 0.9, 0.93, 1.0
FAINT = 0.56, 0.59, 0.66, 1.0
GOOD = 0.55, 0.9, 0.55, 1.0
BAD = 1.0, 0.45, 0.4, 1.0
TYPE_SIZE = 15
TOOLBAR, STATUS_BAR, LEFT, RIGHT = 44, 28, 284, 300
"""The heights of the two bars and the widths of the two panels, in points."""

_CODES = (
    "select f245 brush f1fc line f715 rectangle f5cb fill f576 eyedropper f1fb place f3c5 "
    "undo f2ea redo f2f9 play f04b stop f04d sun f185 moon f186 "
    "trash f1f8 aim f05b folder f07b file f15b warning f071 fine f058 "
    "ground f5fd height f6fc fluid f773 wall f84c occluder f2a8 nav f54b light f042 rotation f2f1 "
    "cliff e52f image f03e Lamp f0eb Effect f06d Marker f3c5 Npc f4ad Spawner f714 Trigger f0e7 "
    "Teleport f0d0 Heal f004 Switch f205 Action f024 Feature f1b2 Door f52b Lever f205 "
    "Scenery f1bb Unit f007 speed f018 Gate f6d9 Link f5c5 floor f00a ramp e289 roof f015"
).split()
ICONS = {name: chr(int(code, 16)) for name, code in zip(_CODES[::2], _CODES[1::2], strict=True)}
"""Characters of Font Awesome, which comes with imgui-bundle."""
HUES = {
    "Lamp": (1.0, 0.85, 0.4, 1.0),
    "Effect": (1.0, 0.6, 0.35, 1.0),
    "Spawner": (1.0, 0.45, 0.45, 1.0),
    "Npc": GOOD,
    "Trigger": (0.4, 0.8, 1.0, 1.0),
    "Action": (0.8, 0.6, 1.0, 1.0),
    "Feature": TEXT,
}


def look_of(kind: type) -> tuple[str, tuple[float, ...]]:
    """Return the icon and colour of a kind of thing, or else those of its nearest base class."""
    names = [each.__name__ for each in kind.__mro__]
    return next(ICONS[n] for n in names if n in ICONS), next(HUES[n] for n in names if n in HUES)


def packed(color: tuple[float, ...], alpha: float = 1) -> int:
    """Return a colour's red, green and blue, with `alpha`, as ImGui's 32-bit integer."""
    return imgui.color_convert_float4_to_u32(imgui.ImVec4(color[0], color[1], color[2], alpha))


def apply() -> None:
    """Load the fonts, and set the sizes and colours of the current ImGui context."""
    fonts, folder = imgui.get_io().fonts, files("imgui_bundle") / "assets" / "fonts"
    fonts.add_font_from_file_ttf(str(folder / "Roboto" / "Roboto-Regular.ttf"), TYPE_SIZE)
    icons = imgui.ImFontConfig()
    icons.merge_mode, icons.glyph_min_advance_x = True, TYPE_SIZE + 1
    fonts.add_font_from_file_ttf(str(folder / "Font_Awesome_6_Free-Solid-900.otf"), 13, icons)

    style = imgui.get_style()
    style.window_padding, style.frame_padding = imgui.ImVec2(12, 10), imgui.ImVec2(8, 5)
    style.item_spacing, style.separator_text_padding = imgui.ImVec2(6, 6), imgui.ImVec2(0, 5)
    style.frame_rounding = style.grab_rounding = style.popup_rounding = 4
    style.window_border_size = style.separator_text_border_size = 1
    style.scrollbar_size = 10
    shades = {
        TEXT: "text",
        FAINT: "text_disabled",
        INK: "menu_bar_bg scrollbar_bg title_bg",
        (0.125, 0.137, 0.17, 1): "window_bg",
        (0.08, 0.085, 0.11, 1): "popup_bg",
        (0.19, 0.21, 0.26, 1): "frame_bg button title_bg_active border separator",
        (0.25, 0.28, 0.35, 1): "frame_bg_hovered button_hovered header header_hovered",
        (0.31, 0.34, 0.43, 1): "frame_bg_active button_active header_active checkbox_selected_bg",
        ACCENT: "check_mark nav_cursor slider_grab_active",
        (*ACCENT[:3], 0.55): "slider_grab text_selected_bg",
        (0, 0, 0, 0.55): "modal_window_dim_bg",
    }
    for color, names in shades.items():
        for name in names.split():
            style.set_color_(imgui.Col_[name], imgui.ImVec4(*color))
