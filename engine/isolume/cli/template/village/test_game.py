"""Run `pytest`. After changing how the game looks, run `pytest --renew-pictures`."""

from game import GOBLIN, GOBLINS_TO_WIN, Village


def test_opening(play, pictures):
    pictures.check(play(Village).picture())


def test_striking_goblins_wins(play):
    test = play(Village)
    world = test.game.world
    beside_the_hero = world.units.position[world.hero] + (0.8, 0)
    world.units.spawn(GOBLIN, [beside_the_hero] * GOBLINS_TO_WIN, team=1)
    for _ in range(4):
        test.run(0.3)
        test.press("j")
    assert test.game.won
