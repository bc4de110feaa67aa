"""Run `pytest`. After changing how the game looks, run `pytest --renew-pictures`."""

from game import BARRACKS, ENEMY, HALL, OGRE, PLAYER, SOLDIER, WALL, Skirmish, new_world


def test_opening(play, pictures):
    pictures.check(play(Skirmish).picture())


def test_building_and_training_cost_gold(play):
    test = play(Skirmish, (960, 540))
    game, units = test.game, test.game.world.units
    gold = game.gold
    test.click(test.widget("wall"))
    test.drag(test.pixel_of((13.5, 38.5)), test.pixel_of((16.5, 38.5)))
    test.click(test.widget("barracks"))
    test.click(test.pixel_of((17, 42)))
    game.orders.selected = units.of_kind(BARRACKS, PLAYER)
    test.click(test.pixel_of((20, 40)), "mouse_right")
    test.click(test.widget("soldier"))
    assert len(units.of_kind(WALL)) == 4 and game.gold == gold - 4 * 5 - 120 - 50

    game.world.advance(12)
    assert units.of_kind(SOLDIER, PLAYER)[0] in units.in_radius((20, 40), 1)
    assert game.gold > gold - 4 * 5 - 120 - 50  # the workers have been mining


def test_destroying_the_red_hall_wins():
    game = Skirmish(new_world())  # a test of the rules alone needs no picture
    units = game.world.units
    ogres = units.spawn(OGRE, [(40, 16), (42, 16), (44, 16), (46, 15)], PLAYER)
    units.attack(ogres, units.of_kind(HALL, ENEMY)[0])
    game.world.advance(30)
    assert game.outcome() == "Victory"
