"""Looks and gear are state: they are checked, saved, replayed and carried between levels."""

import numpy as np
import pytest

import isolume as iso

HERO = iso.UnitKind(sprite="hero")


def dress(world, id):
    units = world.units
    units.tint[id], units.opacity[id], units.scale[id], units.lift[id] = (2, 1, 0), 0.5, 1.5, 0.75
    units.outline[id], units.animation_speed[id] = (1, 1, 0, 1), 2
    units.set_sprite(id, "goblin")
    units.equip(id, "pack", "barrel")


def assert_dressed(world, id):
    units = world.units
    assert units.tint[id].tolist() == [2, 1, 0] and units.outline[id].tolist() == [1, 1, 0, 1]
    columns = units.opacity, units.scale, units.lift, units.animation_speed
    assert [column[id] for column in columns] == [0.5, 1.5, 0.75, 2]
    assert world.art._source_of(units._table["walk_clip"][units._table.rows(id)]) == "goblin"
    assert units.equipped(id) == {"pack": "barrel"}


def test_looks_are_saved_replayed_and_carried(tmp_path):
    world, cave = iso.World(8, 8), iso.World(8, 8)
    world.levels.add("cave", cave)
    cave.units.equip(cave.units.spawn(iso.UnitKind(sprite="ogre"), (1, 1)), "club", "rock")
    replay = iso.Replay(world)
    plain, id = world.units.spawn(HERO, [(2, 2), (4, 4)])
    dress(world, id)
    tree = world.map.scenery.add("chest", (6, 6))
    world.map.scenery.tint[tree] = 0.5
    world.map.scenery.play(tree, "open")
    world.tick()
    iso.save(world, tmp_path / "a.world")
    for each in iso.load(tmp_path / "a.world"), replay.play():
        assert_dressed(each, id)
        assert iso.fingerprint(each) == iso.fingerprint(world)
        assert each.units.tint[plain].tolist() == [1, 1, 1] and not each.units.equipped(plain)
        assert each.map.scenery.tint[tree].tolist() == [0.5] * 3
    assert_dressed(cave, world.teleport(id, (3, 3), "cave"))


def test_a_look_that_is_not_used_takes_no_memory():
    world = iso.World(8, 8)
    ids, before = world.units.spawn(HERO, np.full((100, 2), 2.0)), iso.fingerprint(world)
    world.units.tint[ids] = 1
    assert world.units.scale[ids].tolist() == [1] * 100
    assert not world.units._table.uses("tint", "scale")
    world.units.tint[ids[3]] = 2
    world.units.tint[ids[3]] = 1
    assert iso.fingerprint(world) == before


@pytest.mark.parametrize(("speed", "ticks"), [(1, 30), (2, 15), (0.5, 60)])
def test_animation_speed_times_the_events(speed, ticks):
    world = iso.World(8, 8)
    sprite = iso.Sprite.load(
        np.full((8, 40, 4), 255, np.uint8),
        frame_size=(8, 8),
        animations={"idle": iso.Animation([0]), "blow": iso.Animation(range(5), 10, False)},
    )
    id = world.units.spawn(iso.UnitKind(sprite=sprite), (2, 2))
    world.advance(3)
    world.units.play(id, "blow", once=True)
    world.units.animation_speed[id] = 0
    world.advance(2)
    assert "played" not in world.events
    world.units.animation_speed[id] = speed
    world.advance((ticks - 0.5) / 60)
    assert "played" not in world.events
    world.tick()
    assert "played" in world.events


def test_bad_looks_are_refused_by_name():
    world = iso.World(8, 8)
    id = world.units.spawn(HERO, (2, 2))
    for name, value in ("tint", -1), ("opacity", 2), ("scale", np.nan), ("outline", (1, 1)):
        with pytest.raises(iso.Error, match=name):
            getattr(world.units, name)[id] = value
    for slot in "abcdefgh":
        world.units.equip(id, slot, "rock")
    with pytest.raises(iso.Error, match="no room for the slot 'i'"):
        world.units.equip(id, "i", "rock")
    with pytest.raises(iso.Error, match="z_index has 3 numbers"):
        iso.Sprite.load(np.zeros((8, 8, 4), np.uint8), z_index=[1, 2, 3])
