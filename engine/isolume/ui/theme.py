"""The colours, fonts and sizes of the HUD."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cache

from isolume.core import checks
from isolume.render.canvas import quads
from isolume.render.canvas.font import Font
from isolume.render.canvas.nine_slice import NineSlice
from isolume.render.canvas.quads import Color

PARTS = dict.fromkeys(
    "panel paper tooltip toast well bar knob slot tab tab_selected "
    "button button_highlighted button_down button_disabled".split()
)
"""The parts of widgets that a picture can take the place of."""


@dataclass(frozen=True, kw_only=True)
class Theme:
    """The look of the HUD: by default dark leather, brass and parchment. Lengths are in points."""

    font: Font | None = None
    """The font of ordinary text. By default it is Noto Sans."""
    title_font: Font | None = None
    """The font of titles and buttons. By default it is `font` if given, or else Marcellus."""
    text_size: float = 15
    """The size of ordinary text."""
    title_size: float = 22
    """The size of titles."""
    margin: float = 16
    """The space between a panel and the edge of the picture."""
    padding: float = 16
    """The space between the edge of a panel and what is in it."""
    gap: float = 8
    """The space between widgets."""
    radius: float = 4
    """The radius of rounded corners."""

    text: Color = (0.96, 0.91, 0.80)
    """The colour of ordinary text."""
    accent: Color = (1.0, 0.82, 0.42)
    """The colour of titles and of the chosen widget, where it can be read."""
    panel: Color = (0.25, 0.175, 0.125)
    """The colour of panels."""
    trim: Color = (0.80, 0.61, 0.29)
    """The colour of frames."""
    button: Color = (0.50, 0.16, 0.11)
    """The colour of buttons and ornaments, and of headings on `paper` if they can be read there."""
    well: Color = (0.07, 0.05, 0.04)
    """The colour behind bars, sliders and portraits."""
    bar: Color = (0.78, 0.18, 0.14)
    """The colour that fills a bar."""
    paper: Color = (0.97, 0.89, 0.70)
    """The colour behind a dialogue or a tooltip."""
    ink: Color = (0.22, 0.13, 0.07)
    """The colour of text on `paper`."""

    pictures: Mapping[str, NineSlice] = field(default_factory=dict, hash=False)
    """A `NineSlice` for each part of the HUD that has a skin, by its name in docs/widgets.md."""
    click_sound: str | None = "click"
    """The sound that a click plays, or None for silence."""

    def __post_init__(self) -> None:
        for each in fields(self):
            value = getattr(self, each.name)
            if each.type is float:
                checks.number(each.name, value, each.name.endswith("size"), 200)
            elif each.type is Color:
                object.__setattr__(self, each.name, quads.checked_color(each.name, value))
            elif each.name.endswith("font") and value is not None:
                checks.instance(each.name, value, Font)
        if self.click_sound is not None:
            checks.path(self.click_sound, "click_sound")
        object.__setattr__(self, "pictures", dict(checks.instance("pictures", self.pictures, dict)))
        for part, picture in self.pictures.items():
            checks.choice("part of a skin", part, PARTS)
            checks.instance(f"the picture for {part}", picture, NineSlice)

    def _fonts(self) -> tuple[Font, Font]:
        """Return the font for text and the font for titles."""
        if self.font:
            return self.font, self.title_font or self.font
        text, title = usual_fonts()
        return text, self.title_font or title


@cache
def usual_fonts() -> tuple[Font, Font]:
    """Return the fonts of text and of titles, for a theme that names none."""
    from isolume.render.canvas.typeface import packaged  # loads the text libraries

    return Font(weight=480), Font(packaged("Marcellus"), weight=480)
