import numpy as np
import pytest

import isolume as iso
from bot import Bot
from isolume.demo import party, screens, valley
from isolume.demo.adventure import Adventure, game_for
from isolume.demo.game import Explorer, add_armies, explore
from isolume.demo.kinds import GOBLIN, GUARD, HERO, HORDE, rules


@pytest.fixture
def bot(play):
    return Bot(play(game_for(valley.build()), (480, 360), fps=10, quality="low"))


def test_the_game_can_be_won(bot):
    assert iso.check(bot.game.world) == []
    bot.gather_squad()
    assert len(party.squad(bot.game.world)) == 8
    bot.hold_village()
    assert bot.stage == "wards"
    bot.break_wards()
    bot.clear_dungeon()
    bot.test.run(2.5)
    world = bot.game.world
    assert (bot.stage, bot.game.menu, world.name) == ("won", screens.ending, "dungeon")
    assert world.units.max_health[world.hero] > HERO.health
    assert len(world.units.equipped(world.hero)) == 4
    bot.test.press("enter")
    assert bot.stage == "elder"


def test_the_game_is_lost_if_the_village_is_left_to_its_fate(bot):
    bot.gather_squad()
    bot.walk((31, 41))
    bot.walk((70, 41))
    while bot.stage == "siege":
        bot.wait(2)
    bot.test.run(2.5)
    assert (bot.stage, bot.game.menu) == ("lost", screens.ending)
    bot.test.press("enter")
    assert (bot.stage, len(party.squad(bot.game.world))) == ("siege", 8)
    assert not bot.game.may_quit()


def test_the_lever_opens_a_dark_keep_whose_monsters_show_only_in_direct_sight(bot):
    world = bot.game.world
    bot.walk((60.5, 37.6))
    assert not world.revealed()[30, 60]
    bot.use("lever")
    monsters = world.spawned_by(world.features.named("keep"))
    assert world.revealed()[23:36, 54:67].all() and len(monsters) > 4
    hidden = monsters[~world.sees(0, world.units.position[monsters])]
    assert len(hidden) > 3 and not np.isin(hidden, bot.test.renderer.units_in()).any()
    world.units.stun[monsters] = 10
    world.units.position[[world.hero, *hidden[:2]]] = (60.5, 31), (62, 31.5), (60.5, 27)
    bot.test.run(1)  # the terrace fades
    assert np.isin(hidden[:2], bot.test.renderer.units_in()).tolist() == [True, False]


def test_saving_loading_settings_and_quitting(bot, play):
    game, press = bot.game, bot.test.press
    assert game.may_quit()
    bot.use("Elder")
    assert not game.may_quit() and game.menu is screens.confirm_quit
    bot.test.run(0.1)
    press("escape")
    press("f5")
    saved = bot.place
    bot.use("Captain")
    press("f9")
    assert (
        np.allclose(bot.place, saved, atol=0.05)
        and not len(party.squad(game.world))
        and game.may_quit()
    )
    for key in "escape", "down", "down", "down", "enter", *"e down down left escape".split():
        press(key)
    assert game.paused and game.audio.effects_volume < 1
    assert play(Adventure(valley.build())).game.audio.effects_volume == game.audio.effects_volume
    for key in "down", "down", "enter":  # the menu is still on Settings
        press(key)
    assert not game.running


def test_a_gamepad_and_a_mouse_play_too(bot):
    start = bot.place
    bot.test.hold("left_stick_down")
    bot.test.run(0.3)
    bot.test.release("left_stick_down")
    bot.test.run(0.5)
    assert (bot.place > start).all()
    bot.walk((30, 42))
    bot.test.run(1)
    bot.test.click(bot.test.pixel_of((27.6, 41.4), 0.6), "mouse_right")
    bot.test.run(4)
    assert bot.stage == "squad"


@pytest.mark.parametrize("key", ["f", "escape", "space"])
def test_any_likely_key_ends_a_speech_and_does_nothing_else(bot, key):
    bot.walk((27.6, 41.4), near=1.15)
    bot.test.press("f")
    bot.test.run(0.2)
    assert bot.game.speech
    bot.test.press(key)
    bot.test.run(0.2)
    assert not (bot.game.speech or bot.game.paused or bot.game.world.units["sweep_wait"][:].any())


def test_the_hero_speaks_only_to_whom_he_was_sent(bot):
    bot.walk((29.5, 41.5))
    bot.test.run(1)
    bot.test.click(bot.test.pixel_of((26.5, 42.5), 0.4), "mouse_right")  # the well, by the elder
    bot.test.run(3)
    assert np.hypot(*(bot.place - (26.5, 42.5))) < 1.5 and bot.stage == "elder"


def test_any_map_gets_a_walk_and_exactly_the_armies_asked_for():
    world = iso.World(9, 9)
    world.map.wall[4] = 1
    add_armies(world, 500)
    world.advance(3)
    assert type(game_for(world)) is Explorer and len(world.units) == 500
    assert world.walkable()[tuple(world.units.position[:].astype(int).T[::-1])].all()


def test_the_sweep_is_ready_as_soon_in_the_dungeon():
    world = valley.build()
    world.advance(10)
    world.emit("player.sweep", world.hero)
    world.tick()
    world.teleport(world.hero, (5, 5), "dungeon")
    (dungeon := world.levels.current).advance(party.SWEEP_EVERY)
    dungeon.emit("player.sweep", dungeon.hero)
    dungeon.advance(0.1)
    assert "swept" in dungeon.events


def test_the_high_bridge_is_crossed_and_passed_under_and_the_terrace_is_climbed():
    world = valley.build()
    over = world.find_path((28.5, 27.5), (43.5, 27.5), smooth=False, floor=0)
    under = world.find_path((40.5, 29.5), (40.5, 25.5), smooth=False, floor=0)
    assert over[:, 2].max() == 1 and under[:, 2].max() == 0
    assert np.ptp(over[:, 1]) < 1 and np.ptp(under[:, 0]) < 3
    assert world.units.move_to(world.hero, (60.5, 34.5), floor=1)


def test_a_hero_strikes_where_he_stands_and_the_flash_of_a_wound_passes():
    world = valley.build()
    units, start = world.units, world.units.position[world.hero]
    goblin = units.spawn(GOBLIN, np.add(start, (1, 0)), HORDE)
    while units.health[goblin] == GOBLIN.health and world.time < 2:
        world.tick()
    assert units.tint[goblin][0] > 2
    world.advance(3)
    assert not units.alive(goblin) and units.tint[world.hero].tolist() == [1, 1, 1]
    assert np.allclose(units.position[world.hero], start, atol=0.2)


def test_the_squad_follows_the_hero_and_halts_to_fight():
    world = valley.build()
    units = world.units
    guards = units.spawn(GUARD, [(31, 40.5), (31, 41.5), (30, 41)])
    units.move_to(world.hero, (56, 41))
    world.advance(9)
    assert units.position[guards][:, 0].min() > 50
    goblin = units.spawn(GOBLIN, (50, 43), HORDE)
    world.advance(4)
    assert not units.alive(goblin)


def test_goblins_on_any_other_map_leave_the_hero_alone(tmp_path):
    world = iso.World(9, 9, rules=rules)
    world.units.spawn(GOBLIN, (4, 4), HORDE)
    iso.save(world, tmp_path / "a.world")
    (world := explore(tmp_path / "a.world", rules)).advance(4)
    assert world.units.health[world.hero] == HERO.health
