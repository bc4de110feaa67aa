import pytest

import isolume as iso
from isolume.demo import siege_map
from isolume.demo.siege import FIRST_WAVE, STARTING_WOOD, Siege


def fight(game, seconds):
    while not game.outcome and game.world.time < seconds:
        game.world.advance(1)
    return game.outcome


def test_the_town_kills_a_small_horde():
    game = Siege(40)
    units = game.world.units
    units["wave"][:] = 0
    fight(game, FIRST_WAVE + 18)
    for _ in range(4):  # the soldiers sally through the gate
        if len(horde := units.of_team(siege_map.HORDE)):
            units.attack_move(units.of_kind(siege_map.SOLDIER), units.position[horde[0]])
        fight(game, game.world.time + 12)
    assert game.outcome == "won"
    assert not len(game.world.units.of_team(siege_map.HORDE))


def test_a_horde_breaks_into_a_town_with_no_defenders_and_the_game_starts_again(play):
    test = play(game := Siege(240), (640, 400))
    units = game.world.units
    units["wave"][:] = 0
    town = units.of_team(siege_map.TOWN)
    units.remove(town[units.footprint[town][:, 0] == 0])
    units.health[units.of_kind(siege_map.TOWER)] = 100
    assert fight(game, 120) == "lost"
    test.run(0.1)
    test.click(test.widget("Fight again"))
    assert not game.outcome and game.world.time < 1


def test_the_buttons_cost_wood(play):
    test = play(game := Siege(10), (640, 400))
    before = len(game.world.units.of_kind(siege_map.SOLDIER))
    test.run(0.1)
    test.click(test.widget("Soldier (10)"))
    assert len(game.world.units.of_kind(siege_map.SOLDIER)) == before + 1
    assert game.world.data["wood"] == STARTING_WOOD - 10


def test_escape_cancels_a_palisade_and_then_opens_and_closes_the_menu(play):
    test, paused = play(game := Siege(10), (640, 400)), []
    test.run(0.1)
    test.click(test.widget("Palisade (4)"))
    for _ in range(3):
        test.press("escape")
        test.run(0.1)
        paused.append(game.paused)
    assert paused == [False, True, False] and game.orders.pending is None


def test_a_horde_past_the_limit_is_refused():
    with pytest.raises(iso.Error, match="100,000"):
        Siege(100_001)
