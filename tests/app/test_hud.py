import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import isolume as iso
from desktop import desktop
from helpers import GREY, RED, SIZE, at, count, plain_world, solid
from isolume.app.loop import Loop
from waiting import PATIENCE, eventually, next_line

MARGIN = 16


class Stage(iso.Game):
    """Draws `widgets`, and notes what they return and what reaches the world."""

    def __init__(self, renderer, widgets):
        super().__init__(plain_world())
        self.widgets, self.results, self.world_clicks = widgets, [], 0
        self.loop = Loop(self, renderer)
        self.frame()

    def tick(self):
        self.world_clicks += self.input.pressed("click") and not self.hud.hovered

    def draw(self):
        super().draw()
        self.results.append(self.widgets(self.hud))

    def frame(self, seconds=1 / 60, cursor=None, **controls):
        if cursor:
            self.input.feed_cursor(cursor)
        for control, strength in controls.items():
            self.input.feed(control, strength)
        self.loop.step(seconds)
        return self.results[-1]

    def tap(self, control, cursor=None):
        if cursor:
            self.input.feed_cursor(cursor)
        self.input.feed(control, 1)
        return self.frame(**{control: 0})


def test_draw_sees_each_press_once(blank):
    stage = Stage(blank, lambda hud: hud.input.pressed("order"))
    assert [stage.tap("mouse_right"), stage.frame()] == [True, False]


@pytest.mark.parametrize("ratio", [1, 2])
def test_a_click_on_a_button_is_not_a_click_on_the_world(blank, ratio):
    blank.pixel_ratio, on, off = ratio, (40 * ratio, 40 * ratio), (300, 220)
    stage = Stage(blank, lambda hud: hud.button("Go"))
    assert not stage.frame(cursor=on, mouse_left=1)
    assert [stage.frame(mouse_left=0), stage.frame()] == [True, False]
    assert stage.audio.mix(1000).any()
    assert not stage.tap("mouse_left", off)
    assert stage.tap("mouse_left", on)
    assert stage.world_clicks == 1


def test_a_click_starts_and_ends_on_the_button(blank):
    stage = Stage(blank, lambda hud: hud.button("Go"))
    for start, end in ((30, 30), (300, 200)), ((300, 200), (30, 30)):
        stage.frame(cursor=start, mouse_left=1)
        stage.frame(cursor=end)
        stage.frame(mouse_left=0)
    assert not any(stage.results)


def test_buttons_that_are_alike_disabled_or_covered(blank):
    def widgets(hud):
        clicked = []
        for y in 0, 60, 120, 180:
            with hud.row(at=(0, y)):
                clicked.append(hud.button("Go", enabled=y != 120))
        hud.cover((0, 180, 100, 60))
        return np.flatnonzero(clicked).tolist()

    stage = Stage(blank, widgets)
    assert [stage.tap("mouse_left", (9, y + 9)) for y in (0, 60, 120, 180)] == [[0], [1], [], []]
    assert stage.world_clicks == 0


@pytest.mark.parametrize(
    ("anchor", "first", "second"),
    [
        ("top-left", (32, 32), (32, 96)),
        ("top", (140, 32), (140, 96)),
        ("bottom-right", (248, 188), (248, 124)),
    ],
)
def test_panels_fit_their_widgets_and_stack_at_their_anchor(blank, anchor, first, second):
    hud, boxes = iso.Hud(blank), []
    for _ in range(2):
        with hud.panel(anchor):
            hud.area((40, 20), boxes.append)
    assert boxes == [(*first, 40, 20), (*second, 40, 20)]


def test_a_row_centres_its_widgets_and_a_bar_takes_what_is_spare(blank):
    hud = iso.Hud(blank)
    with hud.row("center", width=254, gap=10):
        hud.image(solid(RED), 40)
        hud.bar(0.25, color=(0, 1, 0))
    picture = blank.read()
    assert count(picture[100:140, 33:73], RED) == 1600
    green = np.flatnonzero(picture[120, :, 1] > 150)
    assert (green.min(), len(green)) == (33 + 40 + 10 + 2, 200 / 4)


def test_a_slider_follows_a_drag_that_leaves_it(blank):
    stage = Stage(blank, lambda hud: hud.slider("Hour", 3, 0, 24, step=1))
    assert stage.frame(cursor=(MARGIN + 81, 45)) == 3
    assert stage.frame(mouse_left=1) == 12
    assert stage.frame(cursor=(310, 200)) == 24
    assert stage.hud.hovered
    stage.frame(mouse_left=0)
    assert (stage.frame(), stage.hud.hovered) == (3, False)


def test_an_area_says_where_it_is_held(blank):
    stage = Stage(blank, lambda hud: hud.area(100, lambda box: None))
    assert stage.frame(cursor=(MARGIN + 25, MARGIN + 50)) is None
    assert stage.tap("mouse_left") == (0.25, 0.5)


def test_keys_move_through_a_panel_with_focus(blank):
    def widgets(hud):
        with hud.panel(focus=True):
            hud.button("No", enabled=False)
            return hud.slider("Music", 0.5), hud.toggle("Fog", False)

    stage = Stage(blank, widgets)
    assert stage.tap("right") == (0.55, False)
    stage.tap("down")
    assert stage.tap("enter") == (0.5, True)
    assert stage.tap("mouse_left", (60, 140)) == (0.5, True)
    stage.frame(0.3, s=1)
    assert stage.camera.center == (16, 16)


@pytest.mark.parametrize(
    ("controls", "picked"),
    [
        ("enter", "Play"),
        ("down space", "Load"),
        ("up enter", "Quit"),
        ("pad_down left_stick_down pad_a", "Quit"),
        ("escape", "Back"),
    ],
)
def test_a_menu_takes_keys_and_a_gamepad(blank, controls, picked):
    stage = Stage(blank, lambda hud: hud.menu("Menu", ["Play", "Load", "Quit"], cancel="Back"))
    for control in controls.split():
        stage.tap(control)
    stage.frame()
    assert list(filter(None, stage.results)) == [picked]
    assert stage.world_clicks == 0


def test_a_held_key_repeats(blank):
    stage = Stage(blank, lambda hud: hud.menu("Menu", list("abcd")))
    stage.frame(0.3, down=1)
    stage.frame(0.2)
    stage.frame(0)
    stage.frame(down=0)
    assert stage.tap("enter") == "c"


def test_the_press_that_opens_a_dialogue_does_not_answer_it(blank):
    lines = []

    def widgets(hud):
        if lines and (answer := hud.dialogue(lines[0], ["Yes", "No"])):
            return lines.pop(0), answer

    stage = Stage(blank, widgets)
    lines += "First?", "Second?"
    assert stage.tap("enter") is None
    assert stage.tap("enter") == ("First?", "Yes")
    stage.frame()
    assert stage.tap("mouse_left", (160, SIZE[1] - 2 * MARGIN - 10)) == ("Second?", "No")
    stage.frame()
    assert not (stage.hud.focused or stage.hud.hovered or stage.world_clicks)


def test_a_tooltip_waits_and_a_toast_goes(blank):
    stage = Stage(blank, lambda hud: hud.button("Go", tooltip="Sets off"))
    stage.frame(0.4, cursor=(30, 30))
    assert at(blank.read(), (30, 75)) == GREY
    stage.frame()
    assert at(blank.read(), (30, 75)) != GREY
    stage.hud.toast("Saved", 1)
    seen = []
    for _ in range(4):
        stage.frame(0.4)
        seen.append(at(blank.read(), (160, MARGIN + 3)) != GREY)
    assert seen == [True, True, True, False]


def test_a_shader_error_shows_until_it_is_mended(tmp_path):
    with iso.Renderer(SIZE, shaders=tmp_path) as renderer:
        stage = Stage(renderer, lambda hud: None)
        (own := tmp_path / "terrain.glsl").write_text("broken")
        for broken in True, False:
            renderer.reload_shaders()
            stage.frame()
            assert (at(renderer.read(), (2, 2)) != GREY) == broken
            own.unlink(missing_ok=True)


def test_a_theme_restyles_the_widgets(blank):
    hud = iso.Hud(blank)
    hud.theme = iso.Theme(text=[1, 0, 0], text_size=60, margin=100)
    hud.label("H")
    picture = blank.read()
    assert count(picture[100:, 100:], RED) == count(picture, RED) > 300


def test_every_widget(pictures):
    with iso.Renderer((640, 480)) as renderer:
        renderer.framebuffer.clear(0.3, 0.45, 0.2, 1)
        hud = iso.Hud(renderer)
        with hud.panel(), hud.row():
            hud.image(solid((60, 90, 160)), 48, frame=True)
            with hud.column(gap=2):
                hud.label("Aldric", title=True)
                hud.bar(0.7, "70 / 100")
        hud.label("Find the lever")
        with hud.panel("top-right", "Options", width=230):
            hud.slider("Music", 0.6)
            hud.toggle("Fog of war", True)
            with hud.row():
                hud.button("Save")
                hud.button("Load", enabled=False)
        hud.dialogue("They came at dusk. " * 6, ["I will go.", "Not today."], speaker="The miller")
        hud.finish()
        pictures.check(renderer.read())


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda hud: hud.panel("middle").__enter__(), "no anchor is called 'middle'"),
        (lambda hud: hud.label(5), "must be a string"),
        (lambda hud: hud.bar("full"), "share must be a number"),
        (lambda hud: hud.slider("a", 1, 5, 5), "above its low"),
        (lambda hud: hud.menu("a", "Play"), "list of strings"),
        (lambda hud: hud.area(9, None), "must be a function"),
        (lambda hud: hud.toast("a", color=(9, 9, 9)), "from 0 to 1"),
        (lambda hud: iso.Theme(accent="gold"), "accent must be"),
        (lambda hud: setattr(hud, "theme", {}), "of type Theme"),
    ],
)
def test_a_mistake_is_named(blank, mistake, cause):
    with pytest.raises(iso.Error, match=cause):
        mistake(iso.Hud(blank))


def test_a_menu_in_a_real_window():
    with desktop(dpi=192) as desk:
        script, pipe = Path(__file__).with_name("menu_game.py"), subprocess.PIPE
        game = desk.start(sys.executable, script, stdout=pipe, stderr=pipe, text=True)
        window = desk.window("Menu")
        eventually(lambda: count(desk.screen(), RED) == 20 * 20)
        desk.do("mousemove", "--window", window, 320, 330, "click", 1)
        assert next_line(game.stdout) == "Load\n"
        desk.do("key", "Escape")
        assert game.communicate(timeout=PATIENCE) == ("Quit\n", "")
        assert game.returncode == 0


def test_the_keys_move_about_a_grid_and_the_wheel_and_keys_scroll_a_tall_panel(blank):
    def grid(hud):
        clicked = []
        with hud.panel("top-left", focus=True):
            for row in range(12):
                with hud.row():
                    clicked += [(row, n) for n in range(3) if hud.button(f"{row:02}{n}")]
        return clicked

    stage = Stage(blank, grid)
    for key in "right", "right", "right", "down", "left":
        stage.tap(key)
    assert stage.tap("enter") == [(1, 1)]
    bottom = 50, SIZE[1] - 50
    ((first, _),) = stage.tap("mouse_left", bottom)
    stage.input.scroll = -100
    stage.frame()
    assert stage.tap("mouse_left", bottom) == [(11, 0)] and first < 6
    for _ in range(11):
        stage.tap("up")
        stage.frame()
    assert stage.tap("mouse_left", bottom) == [(first, 0)]


def test_a_click_lands_where_it_was_made_however_slow_the_frame(blank):
    stage = Stage(blank, lambda hud: [hud.button(name) for name in ("Save", "Delete")])
    for cursor, down in ((40, 30), 1), ((40, 30), 0), ((40, 80), 1), ((40, 80), 0), ((300, 200), 0):
        stage.input.feed_cursor(cursor)
        stage.input.feed("mouse_left", down)
    clicks = [stage.frame() for _ in range(4)]
    assert [each for each in clicks if any(each)] == [[True, False], [False, True]]
    assert stage.input.cursor == (300, 200)


@pytest.mark.parametrize(
    ("change", "second"), [("remove", ["bone"]), ("rename", ["tail!"]), ("disable", [])]
)
def test_the_keys_stay_in_their_place_when_the_chosen_button_changes(blank, change, second):
    bag, picked = ["sword", "tail", "bone"], []

    def widgets(hud):
        with hud.panel(focus=True):
            for name in list(bag):
                if hud.button(name, enabled=not (change == "disable" and picked)):
                    picked.append(name)
                    bag[1:2] = {"remove": [], "rename": [f"{name}!"], "disable": [name]}[change]

    stage = Stage(blank, widgets)
    for key in "down", "enter", "enter":
        stage.tap(key)
        stage.frame()
    assert picked == ["tail", *second] and stage.hud.focused


def test_a_panel_under_another_scrolls_in_the_room_that_is_left(blank):
    gold = iter(range(99))

    def widgets(hud):
        with hud.panel():
            above = hud.button("Above")
        with hud.panel(title=f"{next(gold)} gold", focus=True):
            return ["above"] * above + [n for n in range(4) if hud.button(str(n))]

    stage = Stage(blank, widgets)
    before = blank.read()[:70]
    for key in "up", "x", "x":
        stage.tap(key)
    np.testing.assert_array_equal(blank.read()[:70], before)
    assert stage.tap("mouse_left", (60, SIZE[1] - 52)) == [3]
    assert stage.tap("mouse_left", (60, 50)) == ["above"]


def test_a_long_label_in_a_row_wraps_and_leaves_room_for_the_rest(blank):
    boxes = []

    def widgets(hud):
        with hud.row(width=280):
            hud.label("The ancient and very heavy sword of the seven kings")
            hud.label("40 gold")
            hud.area(40, boxes.append)

    Stage(blank, widgets)
    left, top, width, _ = boxes[-1]
    assert left + width <= MARGIN + 280 and top < MARGIN + 20


@pytest.mark.parametrize("widget", ["slider", "toggle"])
@pytest.mark.parametrize("key", [None, "own"])
def test_the_mouse_keeps_hold_of_a_widget_whose_text_changes(blank, widget, key):
    frames = iter(range(99))
    stage = Stage(blank, lambda hud: getattr(hud, widget)(f"Frame {next(frames)}", False, key=key))
    stage.frame(cursor=(MARGIN + 81, 45) if widget == "slider" else (30, 30), mouse_left=1)
    assert stage.frame(mouse_left=widget == "slider")
