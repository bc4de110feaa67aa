"""Run `pytest`. After changing how the game looks, run `pytest --renew-pictures`."""

from game import ENEMY, PLAYER, Tactics, new_world


def test_opening(play, pictures):
    pictures.check(play(Tactics).picture())


def test_a_soldier_climbs_the_stairs_and_the_goblins_answer(play):
    test = play(Tactics, (960, 540))
    units, soldier = test.game.world.units, test.game.selected
    test.game.world.teleport(soldier, (15.5, 15.5))
    test.click(test.pixel_of((15.5, 11.5), floor=1))
    test.run(2, draw=False)
    assert units.floor[soldier] == 1 and units["actions"][soldier] == 1

    health = units.health[units.of_team(PLAYER)].sum()
    test.press("space")
    test.run(16, draw=False)
    assert not test.game.sequences and units.health[units.of_team(PLAYER)].sum() < health


def test_walls_give_cover_or_stop_a_shot():
    game = Tactics(world := new_world())  # a test of the rules alone needs no picture
    soldier, goblin = world.units.of_team(PLAYER)[0], world.units.of_team(ENEMY)[0]
    world.teleport(soldier, (10.5, 16.5))
    chances = []
    for place in (10.5, 11.5), (10.5, 13.5), (7.5, 9.5):  # in the open, in cover, out of sight
        world.teleport(goblin, place)
        chances.append(game.aim_at(soldier, goblin)[0])
    assert chances[0] > chances[1] > chances[2] == 0
