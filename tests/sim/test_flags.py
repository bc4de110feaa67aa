import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import isolume as iso
from logged import GHOST, Raise, rules


@pytest.fixture
def world():
    return iso.World(40, 40, rules=rules)


def flagged_map():
    world = iso.World(40, 20, rules=rules)
    world.map.wall[4, :], world.map.occluder[4, :] = 3, True
    world.map.scenery.add("door", (6.5, 8.5), occludes=True)
    for action in (
        iso.WallUp((2, 2, 20, 4), flag=2, height=1),
        iso.WallDown((4, 3, 4, 4), flag=0),
        Raise((0, 0, 9, 9), flag=1),
        Raise((3, 3, 2, 2), flag=3, by=2),
        iso.ChangeScenery((6, 8, 1, 1), flag=0),
        iso.PlaceScenery((10, 10, 1, 1), flag=1, sprite="rock", occludes=True),
    ):
        world.add(action)
    return world


def looks(world):
    table = world.map.scenery._table
    scenery = sorted(
        zip(
            *(table[name][table.living_rows()].tolist() for name in ("position", "flag_clip")),
            strict=True,
        )
    )
    return [
        each.tolist() for each in (world.map.live("wall"), world.map._opaque(), world.walkable())
    ], scenery


@given(st.lists(st.tuples(st.sampled_from([3, 17]), st.integers(0, 3)), max_size=12))
def test_any_order_of_flag_changes_gives_the_same_map(changes):
    world, direct, untouched = flagged_map(), flagged_map(), flagged_map()
    for index, (x, flag) in enumerate(changes):
        world.flags.toggle((x, 3), flag)
        world.map.wall[5, index] = direct.map.wall[5, index] = untouched.map.wall[5, index] = 0.5
    for x in range(2):
        direct.flags.set_byte((x, 0), world.flags.bytes[0, x])
    assert looks(world) == looks(direct)
    np.testing.assert_array_equal(world.map.wall, untouched.map.wall)
    for x in range(2):
        world.flags.set_byte((x, 0), 0)
    assert looks(world) == looks(untouched)


def test_a_lever_opens_a_room_on_the_same_tick(world):
    world.map.wall[20], world.map.occluder[20] = 2, True
    world.add(iso.WallDown((30, 20, 1, 1), flag=3))
    lever = world.add(iso.Switch((4, 4, 1, 1), flag=3, target=(30, 20, 1, 1)))
    far, near = world.units.spawn(GHOST, [(9, 4), (5.5, 4)])
    assert world.use(far) is None and not world.revealed()[30, 5]
    assert world.use(near) == lever
    assert world.revealed().all() and world.find_path((5, 5), (5, 30)) is not None
    world.tick()
    assert world.events["flag"].data == {"region": [1, 1], "flag": 3, "on": True}
    assert 1.9 < world.map._wall_lag.values[20, 30] < 2
    world.advance(1)
    assert not world.map._wall_lag.values.any()


def test_a_wall_that_rises_on_a_unit_puts_it_out(world):
    unit = world.units.spawn(iso.UnitKind(), (5.2, 5.5))
    world.advance(0.1)
    world.map.wall[5, 5] = 1
    world.tick()
    assert world.units.position[unit].tolist() == [4.5, 5.5]
