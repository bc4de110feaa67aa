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


def test_projectiles_have_ids_that_their_events_give():
    world = iso.World(20, 20)
    target, shots = world.units.spawn(HERO, (10, 5), team=1), world.projectiles
    hit, missed, gone = shots.launch((2, 5), [(10, 5), (2, 12), (9, 9)], owner=[7, 8, 9])
    world.advance(0.25)
    assert shots.position[hit] == pytest.approx((5, 5)) and shots.z[hit] == pytest.approx(0.6)
    shots.remove(gone)
    assert shots.exists([hit, gone]).tolist() == [True, False] and shots.owner[missed] == 8
    world.advance(1)
    assert (world.events["hit"].projectiles, world.events["hit"].units) == ([hit], [target])
    assert world.events["landed"].projectiles == [missed]


@pytest.mark.parametrize("radius", [0, 0.3, 0.9])
def test_a_knock_back_goes_its_distance_minds_walls_and_keeps_orders(radius):
    world, kind = iso.World(24, 24), iso.UnitKind(radius=radius)
    world.map.wall[10:, 8] = 2
    units = world.units
    free, walled, walker = ids = units.spawn(kind, [(5, 3), (5, 13), (5, 19)])
    units.move_to(walker, (2, 19))
    units.knock_back(ids, units.position[ids] - (1, 0), 6, seconds=0.2)
    world.advance(0.25)
    assert units.position[free] == pytest.approx((11, 3), abs=1e-3)
    assert 6.9 < units.position[walled, 0] <= 8 - radius + 1e-3
    world.advance(3)
    assert world.events["arrived"].units == [walker] and not units.velocity(ids).any()


def test_effects_count_down_and_change_speed_and_health(tmp_path):
    world = iso.World(40, 8)
    units = world.units
    ids = units.spawn(iso.UnitKind(speed=4, radius=0), [(1, y) for y in range(1, 5)])
    units.move_to(ids, units.position[ids] + (30, 0))
    units.stun[ids[1]], units.slow[ids[2]], units.poison[ids[3]] = 1, 1, 1.5
    units.slow_factor[ids[2]], units.poison_damage[ids[3]] = 0.25, 10
    world.advance(0.5)
    iso.save(world, tmp_path / "a.world")
    loaded = iso.load(tmp_path / "a.world")
    for each in world, loaded:
        each.advance(1.5)
    assert iso.fingerprint(loaded) == iso.fingerprint(world)
    assert units.position[ids, 0] == pytest.approx([9, 5, 6, 9], abs=0.01)
    assert units.health[ids] == pytest.approx([100, 100, 100, 85])
    assert units.speed[ids].tolist() == [4] * 4 and not units.slow[:].any()
