"""Every example, played offscreen. With --renew-pictures this writes examples/pictures too."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import isolume as iso

FOLDER = Path(__file__).parents[1] / "examples"
EXAMPLES = sorted(FOLDER.glob("*.py"))


def color_at(test, place):
    x, y = test.pixel_of(place).astype(int)
    return test.picture()[y - 4 : y + 4, x - 4 : x + 4, :3].mean(axis=(0, 1))


def walk(test, world):
    test.run(1.2)
    ((x, y),) = world.units.position[:]
    assert x > 6
    assert color_at(test, (x + 1, y + 1)).sum() > 1.3 * color_at(test, (11, 11)).sum()


def terrain(test, world):
    red, _, blue = color_at(test, (35, 23))
    assert blue > 1.5 * red
    assert world.map.height_at((25, 25)) > 1.5


def light(test, world):
    test.run(1)
    assert world.hour == pytest.approx(21.8, abs=0.05)
    assert color_at(test, (5.5, 5.5)).argmax() == 2
    assert color_at(test, (4.5, 12.5)).argmax() == 1


def paths(test, world):
    test.click(test.pixel_of((11, 13)))
    test.run(0.8)
    route = world.units.route(test.game.hero)
    assert route[-1] == pytest.approx((11, 13), abs=0.1)
    assert route[:, 0].min() < 4


def crowd(test, world):
    test.run(6)
    x, y = world.units.position[:].astype(int).T
    assert (x > 68).sum() > 100
    assert not world.map.fluid[y, x].any()


def march(test, world):
    test.run(4)
    x, y = world.units.position[:].T
    assert x.min() < 20 and x.max() > 24
    assert np.ptp(y[abs(x - 22.5) < 0.5]) < 1.5 < np.ptp(y) / 2


def fog(test, world):
    test.hold("right", "down")
    test.run(2)
    test.release("right", "down")
    test.run(0.5)
    assert world.explored()[20, 6]
    assert not world.visible()[20, 6]


def lever(test, world):
    assert world.find_path((6, 9), (6, 2)) is None
    test.press("f")
    test.run(2)
    assert world.find_path((6, 9), (6, 2)) is not None


def orders(test, world):
    test.drag(test.pixel_of((11, 21), above=2), test.pixel_of((22, 21)))
    test.click(test.pixel_of((23, 20)), "mouse_right")
    test.run(4)
    assert len(test.game.orders.selected) == 16
    assert world.units.position[:].mean(axis=0) == pytest.approx((23, 20), abs=2)


def archers(test, world):
    test.run(4.3)
    assert world.data["slain"] > 0
    assert len(world.projectiles) > 0


def building(test, world):
    for place in (12, 12), (19, 12.5):
        assert world.can_build("cottage", place)
        test.click(test.pixel_of(place))
        assert not world.can_build("cottage", place)
    test.press("r")
    test.point(test.pixel_of((19, 20)))
    test.run(3)


def sprite(test, world):
    before = world.units.position[:].copy()
    test.run(2)
    assert world.units.kinds[0].sprite.cells.shape[1] == 8
    assert (world.units.position[:] != before).any(axis=1).mean() > 0.3


def tiled(test, world):
    test.run(1)
    assert "crypt" in world.levels
    assert len(world.features.of(iso.Npc)) == 3


def hud(test, world):
    test.run(0.1)
    before = len(world.units.of_team(0))
    test.press("enter")
    test.run(1)
    assert (test.game.gold, len(world.units.of_team(0))) == (20, before + 1)


def shader(test, world):
    test.point((440, 230))
    picture = test.picture().astype(int)
    inside, outside = picture[150:300, 380:500], picture[:, 700:]
    assert (outside[..., 0] >= outside[..., 1]).all()
    assert (inside[..., 0] < inside[..., 1]).mean() > 0.05


def kernel(test, world):
    before = world.units.position[:] - 20
    test.run(3)
    after = world.units.position[:] - 20
    assert np.hypot(*after.T) == pytest.approx(np.hypot(*before.T))
    assert np.hypot(*(after - before).T).min() > 1


def territory(test, world):
    test.run(12)
    y, x = np.argwhere(world.map["owner"] == 2)[0]
    assert color_at(test, (x + 0.5, y + 0.5)).argmax() == 0
    assert (world.map["owner"] == 1).sum() > 30


def mist(test, world):
    misty = test.picture().astype(int)
    test.renderer.remove_pass("mist")
    gained = (misty - test.picture())[..., 2]
    test.game.setup()
    hollow, hill = (test.pixel_of(place).astype(int)[::-1] for place in ((28.5, 21), (20.5, 27.5)))
    assert gained[*hollow] > 20 and gained[*hill] == 0


def bridge(test, world):
    test.run(7)
    units = world.units
    crossing = (abs(units.position[:] - 18) < 3).all(axis=1)
    assert set(units.floor[:][crossing & (units.team[:] == 1)]) == {1}
    assert set(units.floor[:][units.team[:] == 0]) == {0} and (crossing & (units.z[:] == 0)).any()


def inn(test, world):
    def click(x, y, z, seconds):
        test.click(test.game.camera.to_screen((x, y), z))
        test.run(seconds)
        return world.units.floor[world.hero], *world.units.position[world.hero].round()

    assert test.renderer.pick(test.pixel_of((12, 12), above=2)).floor == 2
    assert click(12, 16.8, 0, 2) == (0, 12, 17)
    assert click(15.3, 10.2, 2, 6) == (1, 15, 10)
    assert click(12, 13, 2, 4) == (1, 12, 13)


def shop(test, world):
    """tests/app/test_shop_example.py plays it to its end."""
    test.type("Wren\n")
    world.data["bag"][:3] = "sword", "potion", "potion"
    test.game.screen = test.game.shopping
    test.click(test.widget("wares", 0))
    assert (world.data["name"], world.data["gold"]) == ("Wren", 10)
    test.point(test.widget("bag", 1))
    test.run(0.5)


def gear(test, world):
    test.run(1.4)
    last = test.game.heroes[-1]
    test.point(test.pixel_of(world.units.position[last], above=0.6))
    test.run(0.1)
    assert len(world.units.equipped(last)) == 4 and world.units.outline[last, 3] == 1


def spells(test, world):
    foes = test.game.foes
    test.press("1")
    test.run(1, draw=False)
    assert (world.units.health[foes] == 455).any()
    for key, seconds in ("3", 0.1), ("1", 0.2), ("2", 0.15):
        test.press(key)
        test.run(seconds)
    assert (world.units.slow[foes] > 0).any() and world.units.health[foes[3]] <= 480


def cutscene(test, world):
    test.press("escape")
    test.run(0.6)
    test.run(0.1)  # the choices come once the text is typed
    assert test.game.camera.center == (16, 10) and test.renderer.fade == 0
    test.press("enter")
    test.run(3, draw=False)
    assert len(test.game.sequences) == 1 and world.units.position[test.game.ogre, 0] > 17.1


def models(test, world):
    test.run(1.5)
    walker = world.units.ids[np.hypot(*(world.units.position[:] - 24).T).argmin()]
    test.picture()
    assert test.renderer.pick(test.pixel_of(world.units.position[walker], above=0.9)).kind == "unit"
    assert world.units.moving(world.units.ids).mean() > 0.2


PLAYS = walk, terrain, light, paths, crowd, fog, lever, orders, archers, building, sprite, tiled
PLAYS += hud, shader, kernel, territory, mist, march
PLAYS += bridge, inn, shop, gear, spells, cutscene, models


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_example(path, play, monkeypatch, request):
    renew, started = request.config.option.renew_pictures, []
    quality = "high" if renew else "medium"
    monkeypatch.setattr(
        iso, "run", lambda game, **_: started.append(play(game, (960, 540), quality=quality))
    )
    runpy.run_path(str(path), run_name="__main__")
    (test,) = started
    try:
        {each.__name__: each for each in PLAYS}[path.stem[3:]](test, test.game.world)
    finally:
        if renew:
            picture = Image.fromarray(test.picture()).convert("RGB")
            picture.save(FOLDER / "pictures" / f"{path.stem}.webp", quality=62, method=6)


def test_examples_are_short_and_listed_with_their_pictures():
    links = re.findall(r"\]\((.+?)\)", (FOLDER / "README.md").read_text())
    assert len(EXAMPLES[0].read_text().splitlines()) <= 10
    for path in EXAMPLES:
        picture = f"pictures/{path.stem}.webp"
        assert len(path.read_text().splitlines()) < (200 if path.stem == "21_shop" else 60)
        assert not re.search(r"(from|import) isolume\.", path.read_text())
        assert {path.name, picture} <= set(links)
        assert (FOLDER / picture).stat().st_size < 100_000
