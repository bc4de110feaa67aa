"""Item slots: using them, and moving items among them."""

import numpy as np
import pytest
from PIL import Image

import isolume as iso
from helpers import BLUE, GREEN, RED, at, count, solid
from stage import click, keys

ICONS = {"red": solid(RED), "green": solid(GREEN)}


def two_panels(game, hud):
    for name, anchor in ("chest", "right"), ("bag", "left"):
        with hud.panel(anchor, focus=True):
            slots = [item and iso.Slot(ICONS[item]) for item in game.items[name]]
            used = hud.slots(name, slots, 2, accepts=lambda drop: drop.target_index != 3)
        if used is not None:
            game.results.append((name, used))
    return hud.dropped


@pytest.fixture
def test(stage):
    return stage(two_panels, items={"bag": ["red", "green", None], "chest": [None] * 4})


def test_the_mouse_uses_and_drags_items(test):
    sword = test.widget("bag", 0)
    click(test, "bag", 1)
    click(test, "bag", 2)
    for target in ("chest", 2), ("chest", 3), ("bag", 2):
        test.drag(sword, test.widget(*target))
    test.drag(sword, (320, 20))
    test.drag(test.widget("bag", 2), test.widget("chest", 0))
    assert test.game.results == [
        ("bag", 1),
        ("bag", 0, "chest", 2),
        ("bag", 0, "bag", 2),
        ("bag", 0, None, None),
    ]
    assert not test.game.seen


def test_a_drag_shows_its_item_and_can_be_given_up(test):
    sword = test.widget("bag", 0)
    for ending in "escape", "back":
        test.point(sword)
        test.hold("mouse_left")
        test.run(0.03)
        test.point((320, 100))
        assert at(test.picture(), (320, 100)) == RED
        keys(test, "escape") if ending == "escape" else test.point(sword)
        test.release("mouse_left")
        test.run(0.03)
        assert at(test.picture(), (320, 100)) != RED
    assert not test.game.results and not test.game.seen


def test_a_drag_within_one_slow_frame_still_lands(test):
    start, end = test.widget("bag", 1), test.widget("chest", 0)
    test.point(start)
    test.hold("mouse_left")
    test.point(end)
    test.release("mouse_left")
    test.run(0.07)
    assert test.game.results == [("bag", 1, "chest", 0)]


def test_a_gamepad_carries_an_item_to_another_panel(test):
    keys(test, "pad_right pad_a pad_x pad_right pad_right pad_a")
    keys(test, "pad_left pad_left pad_x pad_down pad_b pad_a")
    assert test.game.results == [("bag", 1), ("bag", 1, "chest", 1)]
    assert not test.game.seen


def test_an_item_that_goes_while_it_is_carried_is_not_dropped(test):
    keys(test, "g down")
    test.game.items["bag"] = []
    keys(test, "right enter")
    assert not test.game.results


def test_a_hotbar_takes_its_keys_unless_a_slot_cools_down_or_a_menu_is_open(stage):
    def hotbar(game, hud):
        icon = ICONS["red"]
        slots = [iso.Slot(icon), iso.Slot(icon, cooldown=0.5), iso.Slot(icon, enabled=False), None]
        used = hud.hotbar("spells", [*slots, iso.Slot(icon)])
        if game.paused:
            hud.menu("Paused", ["Stay"])
        return used

    test = stage(hotbar)
    keys(test, "1 2 3 4 5")
    for index in range(5):
        click(test, "spells", index)
    picture, (x, y) = test.picture(), test.widget("spells", 1)
    assert at(picture, (x + 8, y - 5)) == RED and at(picture, (x + 8, y + 5))[0] < 100
    keys(test, "p 1")
    assert test.game.results == [0, 4, 0, 4]


def test_a_tall_grid_scrolls_to_the_focus_and_with_the_wheel(stage):
    def grid(game, hud):
        with hud.panel(focus=True):
            return hud.slots("bag", [iso.Slot("chest", n) for n in range(200)], 10, rows=3)

    test = stage(grid)
    keys(test, "down " * 5 + "right")
    click(test, "bag", 51)
    with pytest.raises(iso.Error, match="not in view"):
        test.widget("bag", 0)
    test.scroll(-99)
    click(test, "bag", 199)
    assert test.game.results == [51, 199]


@pytest.mark.parametrize("change", ["array", "file", "count", "atlas"])
def test_kept_slots_show_what_has_changed(stage, tmp_path, change):
    pixels, path = solid(RED), tmp_path / "icon.png"
    Image.fromarray(pixels).save(path)
    icon = pixels if change == "array" else path
    test = stage(lambda game, hud: hud.slots("bag", [iso.Slot(icon, game.n)]), n=None)
    before = test.picture()
    if change == "atlas":
        for side in range(900, 905):
            test.renderer.canvas.image(solid(GREEN, side), (0, 0, side, side))
        assert test.renderer.canvas._sheet.side > 1024
        np.testing.assert_array_equal(test.picture(), before)
    elif change == "count":
        test.game.n = 88
        assert 0 < count(test.picture(), RED) < count(before, RED)
    else:
        pixels[:] = solid(BLUE)
        Image.fromarray(solid(BLUE, 16)).save(path)
        assert count(test.picture(), BLUE) == count(before, RED) == 40 * 40


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda hud: hud.slots("a", ["chest"]), "a Slot or None, got str"),
        (lambda hud: hud.slots("a", [0]), "a Slot or None, got int"),
        (lambda hud: hud.slots("a", 5), "items must be a list"),
        (lambda hud: hud.slots(None, []), "name must be"),
        (lambda hud: hud.slots("a", [], 0), "columns must be"),
        (lambda hud: hud.slots("a", [], accepts=1), "accepts must be"),
        (lambda hud: hud.slots("a", [iso.Slot("chest", 1.5)]), "count must be"),
        (lambda hud: hud.slots("a", [iso.Slot("chest", [1])]), "count must be"),
        (lambda hud: hud.slots("a", [iso.Slot("chest", cooldown=2)]), "cooldown must be"),
        (lambda hud: hud.slots("a", [iso.Slot("chets")]), "did you mean 'chest'"),
        (lambda hud: hud.hotbar("a", [None], ["fire"]), "no action is called 'fire'"),
    ],
)
def test_a_mistake_is_named(blank, mistake, cause):
    with pytest.raises(iso.Error, match=cause):
        mistake(iso.Hud(blank))
