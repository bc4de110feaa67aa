import numpy as np
import pytest

import isolume as iso
from busy import SOLDIER, busy_world, rules, volley
from helpers import GREEN, solid
from isolume.maps.journal import Call


def test_a_replay_ends_in_the_same_state_whatever_the_frame_rate_was(tmp_path):
    world, random = busy_world(), np.random.default_rng(5)
    world.advance(0.5)
    replay, units = iso.Replay(world), world.units
    for turn in range(40):
        some, place = random.choice(units.ids, 10), random.uniform(1, 39, 2)
        [
            lambda: units.move_to(some, place, queue=turn % 3 == 0),  # noqa: B023
            lambda: units.damage(some, world.random.uniform(0, 60)),  # noqa: B023
            lambda: units.spawn(SOLDIER, place, team=1),  # noqa: B023
            lambda: units["gold"].__setitem__(some, turn),  # noqa: B023
            lambda: world.flags.toggle((20, 10), 1),
            lambda: world.map.wall.__setitem__((int(place[1]), 9), 1),  # noqa: B023
            lambda: world.map.ground.fill(world.art.texture(solid(GREEN, turn))),  # noqa: B023
            lambda: world.after(0.1, volley, {"by": turn}),  # noqa: B023
            lambda: world.data.update(turn=turn),  # noqa: B023
            lambda: setattr(world, "hour", turn),  # noqa: B023
        ][turn % 10]()
        place[:] = 0  # what was recorded is a copy
        world.advance(random.uniform(0, 0.3))
    replay.stop()
    expected, ticks = iso.fingerprint(world), world.clock.ticks - 30
    world.tick()
    assert iso.fingerprint(replay.play()) == expected
    assert len(list(replay.ticks())) == ticks + 2
    replay.save(path := tmp_path / "match.world")
    assert iso.fingerprint(iso.Replay.load(path, rules).play()) == expected
    assert iso.load(path, rules).time == 0.5


def test_a_replay_can_name_only_recorded_calls():
    world = iso.World(4, 4)
    with pytest.raises(iso.Error, match="not a call"):
        world.map.journal.repeat(Call("main", "world", "__setattr__", ["x", 1], {}))


def test_a_use_whose_script_raises_is_replayed_and_a_refused_call_is_not(tmp_path):
    own = iso.Rules()

    @own.script
    def jam(world, event):
        world.units.damage(event.units, 1)
        raise ZeroDivisionError

    world = iso.World(4, 4, rules=own)
    world.add(iso.Trigger((0, 0, 2, 2), on="use", script="jam"))
    hero, replay = world.units.spawn(SOLDIER, (1, 1)), iso.Replay(world)
    with pytest.raises(ZeroDivisionError):
        world.use(hero)
    with pytest.raises(iso.Error):
        world.use(object())
    replay.save(path := tmp_path / "jam.world")
    assert iso.fingerprint(iso.Replay.load(path, own).play()) == iso.fingerprint(world)


def test_a_replay_has_writes_across_actions_column_types_and_data_that_scripts_change(tmp_path):
    @(own := iso.Rules()).script
    def take(world, event):
        world.data["got"] = event.data["loot"].pop()

    replay = iso.Replay(world := iso.World(48, 16, rules=own))
    world.add(iso.WallDown((20, 8, 1, 1)))
    world.flags.set((20, 8), 0)
    world.map.wall[8] = 2
    world.units.add_column("morale", np.float32, 0.1)
    world.after(0.1, take, {"loot": [1, 2]}, repeat=True)
    world.advance(0.5)
    replay.save(tmp_path / "a.world")
    played = iso.Replay.load(tmp_path / "a.world", own).play()
    assert iso.fingerprint(played) == iso.fingerprint(world)


def test_a_replay_has_image_layers_colours_and_the_names_of_levels(tmp_path):
    world, inn = iso.World(40, 8), iso.World(8, 8)
    world.levels.add("inn", inn)
    replay = iso.Replay(world)
    layer = world.map.add_image_layer("roofs")
    layer.tile[2, 10:30] = tile = world.art.tile(solid(GREEN), flip="h")
    layer.remove(layer.place(tile, [(3, 3), (4, 4)])[0])
    layer.opacity, world.map.background, world.art.team_colors[2] = 0.5, (0, 0, 1), (1, 0, 0)
    world.levels.rename(world, "street")
    world.levels.rename(inn, "main")
    world.units.spawn(SOLDIER, (2, 2))
    world.levels.current = inn
    replay.save(tmp_path / "a.world")
    played = iso.Replay.load(tmp_path / "a.world").play()
    assert iso.fingerprint(played) == iso.fingerprint(inn)
