"""The example of a whole HUD, played to its end by mouse and by gamepad."""

import runpy
from pathlib import Path

import pytest

import isolume as iso

EXAMPLE = Path(__file__).parents[2] / "examples/21_shop.py"


@pytest.fixture
def test(play, monkeypatch):
    started = []
    monkeypatch.setattr(
        iso, "run", lambda game: started.append(play(game, (800, 450), quality="low"))
    )
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    return started[0]


def pad(test, buttons):
    for name in buttons.split():
        test.hold(name := f"pad_{name}" if "_" not in name else name)
        test.release(name)
        test.run(1 / 30)


def goblins_health(test):
    units = test.game.world.units
    return sorted(units.health[units.of_team(1)].tolist())


def test_by_mouse(test):
    def click(*widget):
        test.click(test.widget(*widget))

    game = test.game
    test.type("Wren")
    click("Begin")
    test.run(0.1)
    test.click(test.pixel_of((19.5, 18.5), above=0.7))
    test.run(1.5)
    test.run(0.1)
    click("Show me your wares.")
    click("wares", 0)
    click("wares", 1)
    test.drag(test.widget("bag", 1), test.widget("weapon", 0))
    test.drag(test.widget("bag", 0), test.widget("weapon", 0))
    data = game.world.data
    assert (data["weapon"], data["bag"][:2], data["gold"]) == (["sword"], [None, "potion"], 5)
    for name in "Close", "Menu", "Save", "Resume":
        click(name)
    click("spells", 0)
    test.run(1.5)
    assert goblins_health(test) == [30, 60]
    test.click(test.pixel_of((23.8, 19.6)))
    test.run(2.5)
    assert "strikes for 20." in data["log"]
    for name in "Menu", "Load", "slot 1":
        click(name)
    assert goblins_health(test) == [60, 60] and game.world.data["name"] == "Wren"


def test_by_gamepad(test):
    game = test.game
    pad(test, "a right a right a up up right right right a")
    assert game.world.data["name"] == "We"
    test.run(0.07)
    pad(test, "y")
    test.run(0.07)
    pad(test, "a")
    test.run(0.07)
    pad(test, "a")
    test.run(0.07)
    pad(test, "a right")
    assert game.hud.focus == "bag"
    pad(test, "up up x down down down a b")
    assert game.world.data["weapon"] == ["sword"]
    test.run(0.07)
    pad(test, "start down a b")
    test.run(0.07)
    pad(test, "right_trigger")
    test.run(1.5)
    assert goblins_health(test) == [30, 60]
    pad(test, "start down down a")
    test.run(0.07)
    pad(test, "a")
    assert goblins_health(test) == [60, 60] and game.world.data["weapon"] == ["sword"]
