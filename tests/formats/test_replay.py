import numpy as np
import pytest

import isolume as iso
from busy import SOLDIER, busy_world, rules, volley
from helpers import GREEN, solid
from isolume.core.journal import Command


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
    expected, ticks = iso.fingerprint(world), world._clock.ticks - 30
    world.tick()
    assert iso.fingerprint(replay.play()) == expected
    assert len(list(replay.ticks())) == ticks + 2
    replay.save(path := tmp_path / "match.world")
    assert iso.fingerprint(iso.Replay.load(path, rules).play()) == expected
    assert iso.load(path, rules).time == 0.5


@pytest.mark.parametrize(("name", "target"), [("__setattr__", "world"), ("SetHour", "units")])
def test_a_replay_can_name_only_commands(name, target):
    with pytest.raises(iso.Error, match="not a command"):
        iso.World(4, 4)._journal.repeat(Command(name, {"hour": 1}, target))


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


def test_watching_a_replay_writes_no_file(tmp_path):
    seen = []

    @(own := iso.Rules()).script
    def checkpoint(world, event):
        seen.append(world.replaying)
        iso.save(world, tmp_path / "slot.world")
        other.save(tmp_path / "other.world")

    other, replay = iso.Replay(iso.World(2, 2)), iso.Replay(world := iso.World(4, 4, rules=own))
    world.after(0, checkpoint)
    world.tick()
    for path in list(tmp_path.iterdir()):
        path.unlink()
    for shown in replay.ticks():
        iso.save(shown, tmp_path / "viewer.world")
    assert seen == [False, True]
    assert [path.name for path in tmp_path.iterdir()] == ["viewer.world"]


@pytest.mark.parametrize("seed", range(4))
def test_a_replay_has_any_rearranging_of_image_layers_and_plain_data(seed, tmp_path):
    world, random = iso.World(20, 8), np.random.default_rng(seed)
    map, tile, spare = world.map, world.art.tile(solid(GREEN)), []
    for name in "abc":
        map.add_image_layer(name)
    del map.image_layers[0]
    replay = iso.Replay(world)
    for step in range(60):
        layers = [*map.image_layers, *spare]
        layer, action = layers[random.integers(len(layers))], random.integers(9)
        if action == 0:
            map.add_image_layer(str(step))
        elif action == 1 and map.image_layers:
            spare.append(map.image_layers.pop(0))
        elif action == 2 and spare:
            map.image_layers.insert(1, spare.pop())
        elif action == 3:
            map.image_layers.reverse()
        elif action == 4:
            layer.tile[step % 8, step % 20], layer.opacity = tile, step / 60
        elif action == 5:
            layer.place(tile, (step / 4, 1))
        elif action == 6:
            world.data[step] = map.properties.setdefault("shared", [])
        elif action == 7:
            map.tile_properties[step], map.layer_properties["a"] = {"cost": step}, {"n": step}
        else:
            world.tick()
    replay.save(tmp_path / "a.world")
    again = iso.Replay.load(tmp_path / "a.world")
    assert iso.fingerprint(again.play()) == iso.fingerprint(world)
    assert again.exact


@pytest.mark.parametrize(
    "change",
    [
        lambda data, n: data.update(count=n),
        lambda data, n: data["log"].append(data["log"].pop(0)),
        lambda data, n: data["items"].update({f"i{n}": data["items"].pop(f"i{n}")}),
    ],
)
def test_a_replay_grows_by_what_changed_and_not_by_all_the_data(change):
    world = iso.World(4, 4)
    noise = world.random.random(5000).tolist()
    world.data.update(items={f"i{n}": [x] for n, x in enumerate(noise)}, log=noise, count=0)
    replay = iso.Replay(world)
    for n in range(1, 6):
        change(world.data, n)
        world.tick()
    patches = [each.fields for each in replay._commands if each.name == "Assign"]
    first, *later = [len(each["patch"]) for each in patches if each["part"] == "data"]
    assert first > 30_000 and len(later) == 4 and max(later) < 100
    assert replay.play().data == world.data


@pytest.mark.parametrize(("wound", "cause"), [(2, "ended differently"), (100, "now fails")])
def test_a_replay_that_goes_differently_says_so_and_plays_to_its_end(wound, cause, capsys):
    wounds = [1, 1, wound]

    @(own := iso.Rules()).script
    def trap(world, event):
        world.units.damage(world.units.ids, wounds.pop(0))

    replay = iso.Replay(world := iso.World(4, 4, rules=own))
    unit = world.units.spawn(SOLDIER, (1, 1))
    world.after(0, trap)
    world.advance(0.1)
    world.units.face(unit, (2, 2))
    world.advance(0.1)
    replay.stop()
    assert replay.play().time == 0.2 and replay.exact and not capsys.readouterr().err
    assert replay.play().time == 0.2 and not replay.exact
    assert cause in capsys.readouterr().err
