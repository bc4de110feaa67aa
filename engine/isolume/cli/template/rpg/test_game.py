"""Run `pytest`. After changing how the game looks, run `pytest --renew-pictures`."""

from game import CHIEF, Quest


def test_opening(play, pictures):
    pictures.check(play(Quest).picture())


def use(test, name):
    """Put the hero beside a chest or a person, and press F."""
    world = test.game.world
    x, y = world.features[world.features.named(name)].center
    world.teleport(world.hero, (x, y + 0.9))
    test.press("f")


def test_gear_from_a_chest_is_worn_and_saved(play):
    test = play(Quest)
    use(test, "Inn chest")
    test.drag(test.widget("Inn chest", 0), test.widget("worn", 0))
    test.press("f5")
    test.click(test.widget("worn", 0))
    assert not test.game.world.units.equipped(test.game.world.hero)
    test.press("f9")
    assert test.game.world.units.equipped(test.game.world.hero) == {"head": "hero_helmet"}


def test_striking_the_ogre_down_wins(play):
    test = play(Quest)
    world = test.game.world
    (ogre,) = world.units.of_kind(CHIEF)
    world.units.health[ogre] = 10
    world.teleport(ogre, world.units.position[world.hero] + (0, 1))
    test.hold("j")
    test.run(1, draw=False)
    use(test, "Maren")
    assert world.data["won"]
