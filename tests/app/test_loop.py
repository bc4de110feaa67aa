import pytest

import isolume as iso
from helpers import plain_world, stand
from isolume.app.loop import Loop, as_game


class Counter(iso.Game):
    def setup(self):
        self.world = plain_world()
        self.input.bind("jump", "space", "pad_a")
        self.ticks = self.jumps_in_ticks = self.jumps_in_frames = 0

    def update(self, seconds):
        self.jumps_in_frames += self.input.pressed("jump")

    def tick(self):
        self.ticks += 1
        self.jumps_in_ticks += self.input.pressed("jump")


@pytest.fixture
def loop(renderer):
    return Loop(as_game(Counter), renderer, now=lambda: 0)


@pytest.mark.parametrize("fps", [3, 60, 500])
def test_the_game_keeps_its_speed_and_sees_each_press_once(loop, fps):
    game = loop.game
    unit = stand(game.world, (1, 1), speed=2)
    game.world.units.follow(unit, (30, 1))
    game.input.feed("space", 1)
    game.input.feed("space", 1)  # a key's repeat
    game.input.feed("space", 0)
    for _ in range(2 * fps):
        loop.step(1 / fps, shown=False)
    assert (game.ticks, game.jumps_in_ticks, game.jumps_in_frames) == (120, 1, 1)
    assert game.world.units.position[unit][0] == pytest.approx(5)


def test_a_long_stall_is_clamped(loop):
    loop.step(3600)
    loop.step(1 / 60)
    assert loop.game.ticks == 31


def test_slow_ticks_do_not_pile_up(renderer):
    game = Counter()
    loop = Loop(game, renderer, now=lambda: game.ticks * 0.1)
    for _ in range(5):
        loop.step(0.4)
    assert game.ticks == 15


def test_pause_and_time_scale(loop):
    game = loop.game
    game.time_scale = 0.5
    loop.step(0.2)
    game.input.feed("p", 1)
    game.input.feed("space", 1)
    loop.step(0.2)
    assert (game.paused, game.ticks, game.jumps_in_frames) == (True, 6, 1)
    game.paused = False
    loop.step(0.2)
    assert (game.ticks, game.jumps_in_ticks) == (12, 0)


def test_a_bare_world_is_shown_from_its_middle_and_can_be_panned(renderer):
    loop = Loop(as_game(plain_world()), renderer)
    assert loop.game.camera.center == (16, 16)
    loop.game.input.feed("s", 1)
    loop.step(0.1)
    assert loop.game.camera.center == pytest.approx((16 + 90 / 32,) * 2)


def test_actions_can_be_rebound():
    input = iso.Input()
    input.bind("up", "i")
    input.feed("w", 1)
    assert not input.held("up")
    input.feed("i", 1)
    input.feed("d", 1)
    assert input.direction() == pytest.approx((0.5**0.5, -(0.5**0.5)))
    with pytest.raises(iso.Error, match="did you mean 'space'"):
        input.bind("jump", "spce")
    with pytest.raises(iso.Error, match="no action is called 'jump'"):
        input.held("jump")


def test_a_gamepad_has_buttons_and_sticks_with_a_dead_zone():
    input = iso.Input()
    input._feed_gamepad([1] + [0] * 14, [0.6, 0.1, 0, -1, -1, -1])
    assert input.direction() == pytest.approx((0.5, 0))
    assert input.pressed("confirm")
    assert input.held("zoom_in")


def test_a_game_with_no_world_is_told_so(renderer):
    with pytest.raises(iso.Error, match=r"set self\.world in setup"):
        Loop(iso.Game(), renderer)


def test_a_game_hears_of_the_dead_while_they_are_still_units(renderer, tmp_path):
    class Mourner(iso.Game):
        def hear(self, event):
            if event.name == "died":
                units = self.world.units
                self.heard = units["bounty"][event.units].tolist(), self.world.hero in event.units
                units.health[spared] = 5
                units.spawn(units.kinds[0], (3, 3))
                iso.save(self.world, tmp_path / "auto.world")

    world = plain_world()
    world.hero, spared = ids = stand(world, [(1, 1), (2, 2)])
    world.units.add_column("bounty", int)[ids] = 7, 8
    world.units.damage(ids, 1000)
    replay, game = iso.Replay(world), Mourner(world)
    Loop(game, renderer).step(1 / 60, shown=False)
    assert game.heard == ([7, 8], True)
    assert world.units.alive(ids).tolist() == [False, True]
    loaded = iso.load(tmp_path / "auto.world")
    for each in world, loaded:
        each.tick()
    assert "died" not in loaded.events
    assert iso.fingerprint(loaded) == iso.fingerprint(world) == iso.fingerprint(replay.play())


def test_a_game_starts_from_its_own_camera_or_else_where_its_eyes_can_see(renderer):
    world = plain_world()
    world.hero, world.eyes = stand(world, (2, 3)), 0
    assert Loop(iso.Game(world), renderer).game.camera.center == (2, 3)
    assert Loop(iso.Game(world, iso.Camera((9, 9))), renderer).game.camera.center == (9, 9)


def test_a_game_saves_in_the_users_folder_for_its_title(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    game = iso.Game(world := iso.World(4, 4))
    with pytest.raises(iso.Error, match="give the game a title"):
        game.save()
    game.title = "Keep: the siege"
    with pytest.raises(iso.Error, match="no saved game called 'quick'"):
        game.load()
    with pytest.raises(iso.Error, match="cannot be the name"):
        game.save("../elsewhere")
    game.save()
    world.advance(1)
    game.load()
    assert (game.world.time, game.world.rules) == (0, world.rules)
    assert (tmp_path / "Keep the siege/quick.world").exists()


def test_a_playtest_loads_what_its_own_game_saved_before_it_and_leaves_that_alone(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    game = type("Titled", (iso.Game,), {"title": "Earlier"})(iso.World(8, 8))
    game.world.data["gold"] = 1
    game.save()
    with iso.Playtest(game, (32, 32)):
        game.load()
        game.world.data["gold"] += 1
        game.save()
        game.load()
        assert game.world.data["gold"] == 2
    assert iso.load(iso.user_file("Earlier", "quick.world")).data["gold"] == 1


def test_the_game_follows_a_hero_who_changes_level_before_a_new_world_ticks(play):
    player, world = play(iso.Game(iso.World(4, 4))), iso.World(4, 4)
    world.levels.add("cellar", iso.World(4, 4))
    world.hero = world.units.spawn(iso.UnitKind(), (1, 1))
    player.game.world = world
    world.teleport(world.hero, (2, 2), "cellar")
    player.run(0.05)
    assert player.game.world.name == "cellar"
