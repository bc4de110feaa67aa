"""Each press belongs to the game or to the HUD, and never to both."""

from collections import Counter

import pytest

import isolume as iso
from helpers import SIZE, plain_world

ACTIONS = "click", "order", "drag", "confirm", "cancel", "down", "jump", "use"
CLOSE = 160, 142


class Unguarded(iso.Game):
    """Counts all that its hooks see. `widget` is drawn until it returns something."""

    widget = answer = None

    def setup(self):
        self.world, self.seen = plain_world(), Counter()
        self.input.bind("jump", "space", "pad_a")

    def note(self, hook):
        for action in ACTIONS:
            for question in "pressed", "held", "released":
                self.seen[hook, question, action] += getattr(self.input, question)(action)
        self.seen[hook, "scroll"] += self.input.scroll

    def update(self, seconds):
        self.note("update")
        super().update(seconds)

    def tick(self):
        self.note("tick")

    def draw(self):
        super().draw()
        if self.widget and (answer := self.widget(self.hud)):
            self.widget, self.answer = None, answer


def menu(hud):
    return hud.menu("Spells", ["Close"], cancel="Back")


def dialogue(hud):
    return hud.dialogue("Pay the toll?", ["Pay", "Leave", "Attack", "Ask"])


@pytest.fixture
def test(play):
    return play(Unguarded, SIZE, quality="low")


def frames(test, count):
    for _ in range(count):
        test.run(1 / 30)


def show(test, widget):
    test.game.widget = widget
    frames(test, 1)


@pytest.mark.parametrize("time_scale", [0.1, 1, 5])
def test_the_press_that_closes_a_menu_never_reaches_the_game(test, time_scale):
    test.game.time_scale = time_scale
    test.point(CLOSE)
    for control in "mouse_left", "enter", "space", "pad_a", "escape", "pad_b":
        show(test, menu)
        test.hold(control)
        frames(test, 3)
        test.release(control)
        frames(test, 6)
        assert test.game.widget is None
    assert not +test.game.seen


def test_the_other_buttons_and_the_wheel_stay_on_the_hud(test):
    show(test, menu)
    for button in "mouse_right", "mouse_middle":
        test.drag((20, 20), (90, 90), button)
    test.game.input.scroll += 2
    frames(test, 2)
    assert not +test.game.seen
    assert (test.game.camera.center, test.game.camera.zoom) == ((16, 16), 1)


@pytest.mark.parametrize("time_scale", [0.1, 5])
def test_each_hook_sees_the_games_own_input_once(test, time_scale):
    test.game.time_scale = time_scale
    show(test, dialogue)
    test.click((2, 2))
    test.press("f")
    test.game.input.scroll += 2
    frames(test, 6)
    for hook in "update", "tick":
        seen = [test.game.seen[hook, "pressed", action] for action in ("click", "use")]
        assert (seen, test.game.seen[hook, "scroll"]) == ([1, 1], 2)


@pytest.mark.parametrize("control", ["s", "pad_down", "left_stick_down"])
def test_a_key_held_from_walking_rests_during_a_dialogue(test, control):
    test.hold(control)
    frames(test, 2)
    show(test, dialogue)
    center = test.game.camera.center
    frames(test, 16)
    assert test.game.camera.center == center
    test.press("enter")
    frames(test, 1)
    assert test.game.answer == "Pay" and test.game.camera.center != center


def test_a_key_held_in_one_menu_moves_neither_the_next_nor_the_game(test):
    show(test, menu)
    test.hold("s")
    frames(test, 2)
    show(test, dialogue)
    frames(test, 16)
    test.press("enter")
    frames(test, 2)
    assert test.game.answer == "Pay" and not +test.game.seen


def test_a_key_that_goes_down_as_a_menu_goes_walks(test):
    show(test, menu)
    test.click(CLOSE)
    test.hold("s")
    frames(test, 2)
    assert test.game.camera.center[1] > 16


def test_draw_sees_a_click_on_a_widget_of_its_own(test):
    show(test, lambda hud: hud.cover((0, 0, 50, 50)) or hud.input.pressed("click"))
    test.click((20, 20))
    assert test.game.answer and not +test.game.seen


def test_the_wheel_scrolls_only_the_group_under_the_cursor(test):
    def columns(hud):
        for anchor in "top-left", "top-right":
            with hud.column(anchor):
                hud.area(20, lambda box: tops.append(box[1]))
                hud.label("line\n" * 30)

    tops = []
    show(test, columns)
    test.point((20, 150))
    test.game.input.scroll -= 1
    frames(test, 1)
    assert tops == [16, 16, 16 - 48, 16] and test.game.camera.zoom == 1


def test_the_edge_scrolls_neither_in_a_drag_nor_without_the_focus(test):
    game, edge = test.game, (SIZE[0] - 1, 45)
    game.orders = iso.MouseOrders()
    grabbed = game.camera.to_world((100, 45))
    test.point((100, 45))
    test.hold("mouse_middle")
    test.point(edge)
    frames(test, 5)
    assert test.pixel_of(grabbed) == pytest.approx(edge, abs=1)

    test.release("mouse_middle")
    test.point((100, 45))
    center = game.camera.center
    game.input.window_focused = False
    show(test, lambda hud: hud.slider("Hour", 0) is None)
    game.input.window_focused = True
    test.hold("mouse_left")
    test.point(edge)
    frames(test, 5)
    game.input.window_focused = False
    test.release("mouse_left")
    frames(test, 3)
    assert game.camera.center == center
    game.input.window_focused = True
    frames(test, 1)
    assert game.camera.center != center
