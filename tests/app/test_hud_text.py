"""Widgets whose text changes, is too long, or would not show in a theme."""

import itertools

import numpy as np
import pytest

import isolume as iso
from helpers import SIZE, count
from isolume.ui.colors import contrast
from isolume.ui.skin import Skin

LONG = "The ancient and very heavy sword of the seven kings of the north"
CHANGES = {
    "typed": lambda frame: LONG[:frame],
    "counter": lambda frame: f"{99 - frame} s",
    "unlike": lambda frame: "ABC"[frame % 3],
}
NAVY, WHITE = (0.05, 0.07, 0.15), (1, 1, 1)
THEMES = [
    iso.Theme(paper=NAVY, ink=WHITE, text=WHITE, panel=NAVY, button=(0.1, 0.15, 0.3)),
    iso.Theme(panel=(0.95, 0.95, 0.9), text=NAVY, button=(0.9, 0.85, 0.7)),
    iso.Theme(panel=(0.95, 0.95, 0.9), text=NAVY),
]


class Screen:
    """Draws `widgets(hud, frame)` on black, with no world."""

    def __init__(self, renderer, widgets):
        self.renderer, self.hud, self.widgets = renderer, iso.Hud(renderer), widgets
        self._clock, self.results = itertools.count(), []

    def frames(self, count, seconds=1 / 60):
        for _ in range(count):
            self.renderer.framebuffer.clear(alpha=1)
            self.results.append(self.widgets(self.hud, next(self._clock)))
            self.hud.finish(seconds)
            picture = self.renderer.read()
        return picture

    def press(self, *controls):
        for control, strength in itertools.product(controls, (1, 0)):
            self.hud.input.feed(control, strength)
            self.frames(2)
        return list(filter(None, self.results))


def focused_buttons(hud, text):
    with hud.panel(focus=True):
        return [n for n in range(2) if hud.button(f"{'xy'[n]} {text}")] == [1]


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize(
    "widget",
    [
        lambda hud, text: hud.dialogue(text, ["Yes", "No"]) == "No",
        lambda hud, text: hud.dialogue("?", [f"Yes {text}", f"No {text}"]) == f"No {text}",
        lambda hud, text: hud.menu(text, ["Yes", "No"]) == "No",
        focused_buttons,
    ],
)
def test_the_keys_work_a_widget_whose_text_changes(blank, widget, change):
    screen = Screen(blank, lambda hud, frame: widget(hud, CHANGES[change](frame)))
    screen.frames(3)
    assert screen.press("down", "enter") == [True]


@pytest.mark.parametrize("change", CHANGES)
def test_the_mouse_clicks_a_button_whose_text_changes(blank, change):
    screen = Screen(blank, lambda hud, frame: hud.button(CHANGES[change](frame)))
    screen.hud.input.feed_cursor((30, 30))
    screen.frames(3)
    assert screen.press("mouse_left") == [True]


def test_another_button_in_the_same_place_does_not_get_the_click(blank):
    screen = Screen(blank, lambda hud, frame: hud.button("Buy" if frame < 4 else "Delete"))
    screen.hud.input.feed_cursor((30, 30))
    screen.frames(3)
    assert screen.press("mouse_left") == []


def test_the_question_after_an_answer_starts_at_its_first_choice(blank):
    def ask(hud, frame):
        return hud.dialogue(f"Buy item {sum(map(bool, screen.results))}?", ["No", "Yes"])

    screen = Screen(blank, ask)
    screen.frames(1)
    assert screen.press("down", "enter", "enter") == ["Yes", "No"]


@pytest.mark.parametrize("theme", THEMES)
def test_headings_choices_and_buttons_can_be_read_in_any_theme(blank, theme):
    skin = Skin(blank.canvas, theme)
    assert contrast(skin.ink(on_paper=True, stands_out=True), theme.paper) > 4
    assert contrast(skin.ink(on_paper=False, stands_out=True), theme.panel) > 4
    assert contrast(skin.button_ink(enabled=True), theme.button) > 4


def test_a_dark_theme_shows_the_chosen_answer(blank):
    screen = Screen(blank, lambda hud, frame: hud.dialogue("", ["M" * 16]))
    screen.hud.theme = THEMES[0]
    assert (screen.frames(2)[150:215, 60:280, :3].max(axis=2) > 110).sum() > 300


def touches_the_edge(picture):
    """Shadows are black, and so do not count."""
    picture = picture[..., :3].copy()
    assert picture.any()
    picture[2:-2, 2:-2] = 0
    return picture.any()


@pytest.mark.parametrize("lines", [8, 18])
@pytest.mark.parametrize(
    ("anchor", "cursor"),
    [("top-left", (30, 30)), ("center", (160, 120)), ("bottom-right", (290, 210))],
)
def test_a_tooltip_stays_in_the_picture(blank, anchor, cursor, lines):
    def button(hud, frame):
        with hud.row(anchor):
            hud.button("Go", tooltip="Fireball" + "\nRank 1: 10 damage" * lines)

    screen = Screen(blank, button)
    screen.hud.input.feed_cursor(cursor)
    plain, picture = screen.frames(2), screen.frames(2, seconds=0.4)
    assert count(plain, (0, 0, 0)) > count(picture, (0, 0, 0)) + 5000
    assert not touches_the_edge(picture)


@pytest.mark.parametrize(
    "widget",
    [
        lambda hud: hud.menu("Menu", [LONG]),
        lambda hud: hud.menu(LONG, ["Go"]),
        lambda hud: hud.button(LONG, icon="soldier"),
        lambda hud: hud.toggle(LONG, True),
        lambda hud: hud.slider(LONG, 0.5),
        lambda hud: hud.dialogue("Take it?", [LONG], portrait="villager"),
        lambda hud: hud.toast(LONG * 12),
        lambda hud: [hud.toast(f"{number} {LONG}") for number in range(4)],
    ],
)
def test_long_text_stays_in_the_picture(blank, widget):
    screen = Screen(blank, lambda hud, frame: widget(hud))
    screen.hud.theme = iso.Theme(well=(0, 0, 0))  # which a menu dims the picture with
    assert not touches_the_edge(screen.frames(2, seconds=0.2))


def test_a_toast_with_no_room_waits_for_its_turn(blank):
    screen = Screen(blank, lambda hud, frame: None)
    for color in (1, 0, 0), (0, 1, 0):
        screen.hud.toast(f"{color}" + "\nMMMM" * (SIZE[1] // 40), 1, color)
    shown = [screen.frames(count, seconds=0.25) for count in (2, 4)]
    assert [bool(np.any((each[..., 1] > 200) & (each[..., 0] < 50))) for each in shown] == [0, 1]
