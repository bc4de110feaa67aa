"""How each part of the HUD is painted."""

from collections.abc import Callable
from functools import cached_property, partial, wraps
from typing import Concatenate, ParamSpec, TypedDict, Unpack

from isolume.core.checks import Pair
from isolume.render.canvas.canvas import BLACK, WHITE, Canvas
from isolume.render.canvas.font import Font
from isolume.render.canvas.images import ImageSource
from isolume.render.canvas.quads import Box, Color
from isolume.render.canvas.span import Text
from isolume.render.canvas.text import TextOptions
from isolume.ui.boxes import anchored_box, inset, point_in
from isolume.ui.colors import SHAPE_CONTRAST, brightened, faded, mixed, readable, stands_out_on
from isolume.ui.focus import WidgetState
from isolume.ui.ornaments import gem_sprite, grain
from isolume.ui.theme import Theme

KNOB = 8
"""The radius of the knob of a slider or a toggle, in points."""


class Face(TypedDict):
    """A font and a size in points, as keyword arguments for `Canvas.text`."""

    font: Font
    size: float


Look = ParamSpec("Look")
Painter = Callable[Concatenate["Skin", Box, Look], None]


def recorded(paint: Painter[Look]) -> Painter[Look]:
    """Keep the quads that a method paints, to draw them again for any box of the same size."""

    @wraps(paint)
    def replay(skin: "Skin", box: Box, /, *look: Look.args, **unused: Look.kwargs) -> None:
        at_origin = 0, 0, box[2], box[3]
        skin.canvas._cached((paint, skin, at_origin, look), box[:2], paint, skin, at_origin, *look)

    return replay


class Skin:
    """Paints the parts of widgets on a canvas, in the colours and fonts of a theme."""

    def __init__(self, canvas: Canvas, theme: Theme) -> None:
        self.canvas, self.theme = canvas, theme
        self._bright, self._dull = mixed(theme.trim, WHITE, 0.4), mixed(theme.trim, BLACK, 0.45)
        self._disabled = mixed(theme.panel, (0.2, 0.2, 0.2), 0.6)

    # A game with no text loads no font.
    @cached_property
    def body(self) -> Face:
        """The face of ordinary text."""
        return {"font": self.theme._fonts()[0], "size": self.theme.text_size}

    @cached_property
    def small(self) -> Face:
        """The face of bars, counts and tooltips."""
        return {"font": self.theme._fonts()[0], "size": self.theme.text_size * 0.85}

    @cached_property
    def caption(self) -> Face:
        """The face of buttons and tabs."""
        return {"font": self.theme._fonts()[1], "size": self.theme.text_size * 1.15}

    @cached_property
    def title(self) -> Face:
        """The face of titles."""
        return {"font": self.theme._fonts()[1], "size": self.theme.title_size}

    @cached_property
    def line_height(self) -> float:
        """The height of a line of ordinary text, in whole points."""
        return round(self.body["font"]._faces[0].line_height * self.body["size"])

    @cached_property
    def well_ink(self) -> Color:
        """The colour of text in a field, a list, a slot or a bar."""
        return readable(self.theme.well, self.theme.text, self.theme.ink)

    @cached_property
    def well_accent(self) -> Color:
        """The colour of what stands out in a well."""
        return readable(self.theme.well, self.theme.accent, self.theme.button, self.well_ink)

    def picture(self, part: str, box: Box, tint: Color = WHITE) -> bool:
        """Paint the theme's picture for a part, and return whether it has one."""
        if picture := self.theme.pictures.get(part):
            at_origin = 0, 0, box[2], box[3]
            draw = partial(self.canvas.image, picture, at_origin, tint=tint)
            self.canvas._cached((picture, at_origin, tint), box[:2], draw)
        return picture is not None

    def ink(self, on_paper: bool | None, stands_out: bool = False) -> Color:
        """Return the colour of text on paper or on a panel. Headings and choices stand out."""
        theme = self.theme
        plain, behind = (theme.ink, theme.paper) if on_paper else (theme.text, theme.panel)
        if not stands_out:
            return plain
        colors = (theme.button, theme.accent) if on_paper else (theme.accent,)
        return next((each for each in colors if stands_out_on(each, behind)), plain)

    def button_ink(self, enabled: bool) -> Color:
        """Return the colour of the text on a button."""
        theme = self.theme
        face = mixed(theme.button if enabled else self._disabled, BLACK, 0.2)  # as it is shaded
        return faded(readable(face, theme.text, theme.ink), 1 if enabled else 0.4)

    def tab_ink(self, selected: bool) -> Color:
        """Return the colour of the text on a tab."""
        return self.button_ink(True) if selected else faded(self.button_ink(False)[:3], 0.75)

    def _fill(self, color: Color) -> Color:
        """Return `color`, or another if it would not show in a well."""
        return readable(self.theme.well, color, self.theme.accent, least=SHAPE_CONTRAST)

    def text(
        self,
        text: Text,
        at: Pair,
        color: Color,
        reveal: int | None = None,
        **options: Unpack[TextOptions],
    ) -> None:
        """Draw text. Light text gets a drop shadow, unless it has an outline."""
        if sum(color[:3]) > 1.5 and not options.get("outline"):
            options["shadow"] = 1
        self.canvas.text(text, at, color, reveal=reveal, **options)

    def shadow(self, box: Box, blur: float) -> None:
        """Paint a drop shadow round a box.

        The middle is left out, as it is hidden and costs most.
        """
        x, y, wide, tall = box[0], box[1] + blur / 2, *box[2:]
        ends = [(x + blur, top, wide - 2 * blur, blur) for top in (y, y + tall - blur)]
        sides = [(left, y, blur, tall) for left in (x, x + wide - blur)]
        self.canvas.rect((*ends, *sides), (0, 0, 0, 0.7), blur=blur)

    def sheet(self, box: Box, color: Color) -> None:
        """Fill a box with the grain texture, tinted with a colour."""
        self.canvas.image(grain(), box, fit=False, tint=color)

    @recorded
    def panel(self, box: Box, paper: bool) -> None:
        """Paint a panel's shadow, background, frame and corner gems."""
        if self.picture("paper" if paper else "panel", box):
            return
        color = self.theme.paper if paper else self.theme.panel
        self.shadow(box, 8)
        self.sheet(inset(box, 1), color)
        self._ring(box, 6, (0, 0, 0, 0.3))
        self._ring(box, 5, self.theme.well)
        self._ring(inset(box, 1), 3, self.theme.trim, self._dull)
        self._ring(inset(box, 1), 1, self._bright, self.theme.trim)
        for across, down in (0, 0), (1, 0), (0, 1), (1, 1):
            self.gem(point_in(inset(box, 2.5), across, down), 20, self.theme.button)

    def gem(self, at: Pair, side: float, stone: Color | None = None, opacity: float = 1) -> None:
        """Paint a gem that is `side` points wide, centred on a point."""
        sprite = gem_sprite(self.theme.trim, stone or self.theme.trim, self.theme.well)
        self.canvas.image(
            sprite, anchored_box((side, side), at, (0.5, 0.5)), tint=faded(WHITE, opacity)
        )

    def _ring(self, box: Box, width: float, top: Color, bottom: Color | None = None) -> None:
        """Paint a border as four strips, since a hollow rect would cost as much as a full one."""
        x, y, wide, tall = box
        sides = tuple((left, y + width, width, tall - 2 * width) for left in (x, x + wide - width))
        self.canvas.rect((x, y, wide, width), top)
        self.canvas.rect(sides, top, bottom_color=bottom)
        self.canvas.rect((x, y + tall - width, wide, width), bottom or top)

    @recorded
    def rule(self, box: Box, color: Color) -> None:
        """Paint a horizontal line that fades toward its ends."""
        (x, y), steps = point_in(box), 12
        widths = [box[2] * (1 - step / steps / 1.5) for step in range(steps)]
        self.canvas.rect(
            tuple((x - wide / 2, y - 0.5, wide, 1) for wide in widths), faded(color, 0.14)
        )

    def heading(self, box: Box, text: Text, on_paper: bool, wrap: float | None) -> None:
        """Paint a panel's title over a rule. `wrap` is the width to wrap it to, if any."""
        ink = self.ink(on_paper, stands_out=True)
        self.text(text, point_in(box, down=0), ink, anchor="top", width=wrap, **self.title)
        under = box[0], box[1] + box[3] - 5, box[2], 1
        self.rule(under, self.theme.trim)
        if ("paper" if on_paper else "panel") not in self.theme.pictures:
            self.gem(point_in(under), 11)

    @recorded
    def well(self, box: Box, radius: float) -> None:
        """Paint the dark, sunken background of a bar, a field or a list."""
        if self.picture("well", box):
            return
        well = self.theme.well
        self.canvas.rect(
            box,
            well,
            bottom_color=mixed(well, self.theme.trim, 0.14),
            radius=radius,
            border=1,
            border_color=self._dull,
        )

    def portrait(self, box: Box, source: ImageSource) -> None:
        """Paint a picture in a frame, with a glow behind it."""
        self.canvas.rect(box, self.theme.well, bottom_color=mixed(self.theme.trim, BLACK, 0.5))
        self.canvas.circle(
            point_in(box), box[2] / 3.2, faded(self.theme.accent, 0.3), blur=box[2] / 6
        )
        self.canvas.image(source, inset(box, 3), fit=True)
        self._ring(box, 4, self.theme.well)
        self._ring(inset(box, 1), 2, self._bright, self._dull)

    def button(self, box: Box, state: WidgetState, enabled: bool, plain: bool) -> Box:
        """Paint a button, and return the box for its content.

        A `plain` one is dark, for an icon.
        """
        self._button(box, state.highlighted, state.down, enabled, plain)
        return box[0], box[1] + state.down, *box[2:]

    @recorded
    def _button(self, box: Box, highlighted: bool, down: bool, enabled: bool, plain: bool) -> None:
        theme, canvas, radius = self.theme, self.canvas, self.theme.radius
        look = "disabled" if not enabled else "down" if down else "highlighted" * highlighted
        if self.picture(f"button_{look}", box):
            return
        if self.picture("button", box, ({"disabled": 0.5, "down": 0.75}.get(look, 1),) * 3):
            return self.focus_ring(box) if highlighted else None
        color = mixed(theme.panel, theme.trim, 0.12)[:3] if plain else theme.button
        edge = self._bright, self._dull
        if not enabled:
            color, edge = self._disabled, (self._dull, self._dull)
        elif highlighted:
            color, edge = brightened(color, 1.4), (theme.text, theme.accent)
            canvas.rect(box, faded(theme.accent, 0.55), radius=radius + 2, blur=6)
        top, bottom = mixed(color, theme.accent, 0.1), mixed(color, BLACK, 0.42)
        if down:
            top, bottom = bottom, color
        canvas.rect(
            box, edge[0], bottom_color=edge[1], radius=radius + 1, border=1, border_color=theme.well
        )
        canvas.rect(
            inset(box, 2),
            top,
            bottom_color=bottom,
            radius=max(radius - 1, 0),
            border=1,
            border_color=mixed(bottom, BLACK, 0.4),
        )
        if not down:
            canvas.rect((box[0] + 4, box[1] + 3, box[2] - 8, 1), (1, 1, 1, 0.2))

    def choice(
        self, box: Box, text: Text, state: WidgetState, enabled: bool, indent: float
    ) -> None:
        """Paint one answer of a dialogue, with a bullet in its `indent`."""
        theme, color = self.theme, self.ink(on_paper=True, stands_out=state.highlighted)
        color = faded(color, 1 if enabled else 0.4)
        if state.highlighted:
            self.canvas.rect(box, faded(color, 0.14), radius=theme.radius)
            self.gem((box[0] + indent / 2, point_in(box)[1]), 14, color)
        else:
            self.canvas.circle((box[0] + indent / 2, point_in(box)[1]), 2, faded(theme.ink, 0.5))
        at = box[0] + indent, point_in(box)[1] + state.down
        self.text(text, at, color, anchor="left", width=box[2] - indent, **self.body)

    def bar(self, box: Box, share: float, color: Color) -> None:
        """Paint a bar that is filled to a share from 0 to 1."""
        radius = min(self.theme.radius, box[3] / 2)
        self.well(box, radius)
        x, y, width, height = inset(box, 2)
        if share > 0 and not self.picture("bar", (x, y, round(width * share), height), color):
            full, radius = max(width * share, 1), max(radius - 2, 0)
            top, bottom = mixed(color, WHITE, 0.12), mixed(color, BLACK, 0.4)
            self.canvas.rect((x, y, full, height), top, bottom_color=bottom, radius=radius)
            gloss = x + 1, y + 1, full - 2, height * 0.4
            self.canvas.rect(gloss, (1, 1, 1, 0.25), bottom_color=(1, 1, 1, 0.05), radius=radius)

    def slider(self, box: Box, share: float, state: WidgetState) -> None:
        """Paint a slider's track, and its knob at a share from 0 to 1."""
        self.bar(
            anchored_box((box[2], 9), point_in(box), (0.5, 0.5)), share, self._fill(self.theme.trim)
        )
        self._knob(
            point_in(inset(box, KNOB), share), state.highlighted or state.dragged is not None
        )

    def toggle(self, box: Box, on: bool, state: WidgetState) -> None:
        """Paint a switch, with its knob at the right if it is on."""
        self.well(box, box[3] / 2)
        if on:
            top = self._fill(self.theme.button)
            bottom = mixed(top, self.theme.accent, 0.15)
            self.canvas.rect(inset(box, 2), top, bottom_color=bottom, radius=box[3])
        self._knob(point_in(inset(box, box[3] / 2), on), state.highlighted, 0 if on else 0.45)

    def _knob(self, at: Pair, highlighted: bool, dimmed: float = 0) -> None:
        top, bottom = (
            (self.theme.text, self.theme.accent) if highlighted else (self._bright, self._dull)
        )
        if highlighted:
            self.canvas.circle(at, KNOB, faded(self.theme.accent, 0.6), blur=5)
        box = anchored_box((2 * KNOB, 2 * KNOB), at, (0.5, 0.5))
        if self.picture("knob", box, (1 - dimmed,) * 3):
            return
        self.canvas.rect(
            box,
            mixed(top, self.theme.panel, dimmed),
            bottom_color=mixed(bottom, self.theme.panel, dimmed),
            radius=KNOB,
            border=1,
            border_color=self.theme.well,
        )

    @recorded
    def focus_ring(self, box: Box) -> None:
        """Paint a bright outline round the widget, or the part of one, that has the focus."""
        self._ring(inset(box, -1), 2, self.well_accent)
        self._ring(inset(box, -2), 1, faded(self.well_accent, 0.35))

    def row_highlight(self, box: Box, selected: bool, highlighted: bool) -> None:
        """Paint the band behind a row of a list that is selected, or is under the cursor."""
        if selected:
            fill = self._fill(self.theme.button)
            opacity = 0.8 if stands_out_on(self.well_ink, fill) else 0.3
            self.canvas.rect(box, faded(fill, opacity), radius=2)
        if highlighted:
            color = self.well_accent
            self.canvas.rect(box, faded(color, 0.18), radius=2, border=1, border_color=color)

    def scroll_bar(self, track: Box, top: float, length: float, state: WidgetState) -> None:
        """Paint a scroll bar, whose thumb starts `top` points down its track."""
        x, y, width, _ = track
        self.canvas.rect(
            inset(track, 2), faded(mixed(self.theme.well, self._dull, 0.3), 0.8), radius=3
        )
        self._thumb(
            (x + 1, y + top, width - 2, round(length)), state.hovered or bool(state.dragged)
        )

    @recorded
    def _thumb(self, box: Box, highlighted: bool) -> None:
        if not self.picture("knob", box):
            top, bottom = (
                (self._bright, self.theme.accent) if highlighted else (self.theme.trim, self._dull)
            )
            self.canvas.rect(box, top, bottom_color=bottom, radius=4)

    @recorded
    def slot(self, box: Box) -> None:
        """Paint an empty item slot."""
        if not self.picture("slot", box):
            well = self.theme.well
            lit = mixed(well, self.theme.trim, 0.2)
            self.canvas.rect(
                box, well, bottom_color=lit, radius=3, border=1, border_color=self._dull
            )

    @recorded
    def shade(self, box: Box, color: Color) -> None:
        """Fill a box with a colour. Unlike `Canvas.rect`, it is quick for a box that moves."""
        self.canvas.rect(box, color)

    @recorded
    def tab(self, box: Box, selected: bool, highlighted: bool) -> None:
        """Paint a tab, which stands on the line under its bar."""
        if self.picture("tab_selected" if selected else "tab", box):
            return
        color = self.theme.button if selected else self._disabled
        color = brightened(color, 1.4 if highlighted else 1)
        edge = self.theme.trim if selected else self._dull
        bottom = mixed(color, BLACK, 0.3)
        self.canvas.rect(box, color, bottom_color=bottom, radius=2, border=1, border_color=edge)

    @recorded
    def chevron(self, box: Box, color: Color) -> None:
        """Paint the arrow of a dropdown, in the middle of a box."""
        x, y = point_in(box)
        self.canvas.line(((x - 4, y - 2), (x, y + 2), (x + 4, y - 2)), color, 2)
