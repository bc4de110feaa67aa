import numpy as np
import pytest

import isolume as iso
from logged import GHOST, names, rules


@pytest.fixture
def world():
    return iso.World(40, 40, rules=rules)


@pytest.mark.parametrize("speed", [3, 9000])
@pytest.mark.parametrize("radius", [0, 0.3])
def test_no_speed_skips_a_trigger_even_at_a_corner(world, speed, radius):
    for on in "enter", "stay", "leave":
        world.add(iso.Trigger((30, 2, 0.5, 0.5), on=on, name=on, script="log"))
    world.add(iso.Trigger((15, 15, 4, 4), name="on the chord", script="log"))
    world.add(iso.Trigger((30, 2, 1, 1), name="another team", team=1, script="log"))
    unit = world.units.spawn(iso.UnitKind(speed=speed, radius=radius), (2, 2.2))
    world.units.follow(unit, [(30.2, 2.2), (30.2, 30)])
    world.advance(20)
    assert list(dict.fromkeys(names(world))) == ["enter", "stay", "leave"]
    assert names(world).count("enter") == names(world).count("leave") == 1


def test_teleports_that_point_at_each_other_do_not_loop(world):
    world.add(iso.Teleport((5, 5, 1, 1), to=(20.5, 20.5)))
    world.add(iso.Teleport((20, 20, 1, 1), to=(5.5, 5.5)))
    world.add(iso.Trigger((10, 10, 4, 4), name="between", script="log"))
    unit = world.units.spawn(GHOST, (3, 5.5))
    world.units.follow(unit, (9, 5.5))
    world.advance(3)
    assert world.units.position[unit].tolist() == [20.5, 20.5]
    assert len(world.events["teleported"].units) == 1 and not names(world)
    world.units.follow(unit, [(22, 20.5), (20.5, 20.5)])
    world.advance(3)
    assert world.units.position[unit].tolist() == [5.5, 5.5]
    world.map.nav[30, 30] = iso.Nav.NO_TELEPORT | iso.Nav.NO_SPELLS
    assert world.teleport(unit, (30, 30)) == -1
    assert world.map.allows([(30, 30), (1, 1)], iso.Nav.NO_SPELLS).tolist() == [False, True]


def test_a_shrine_heals_by_the_second_and_a_trigger_can_fire_once(world):
    world.add(iso.Heal((0, 0, 5, 5), amount=10))
    world.add(iso.Trigger((0, 0, 5, 5), on="stay", once=True, script="log"))
    ids = world.units.spawn(GHOST, [(1, 1), (2, 2), (9, 9)])
    world.units.damage(ids, [50, 5, 50])
    world.advance(2)
    np.testing.assert_allclose(world.units.health[ids], [70, 100, 50], atol=1e-3)
    assert len(names(world)) == 1


def test_a_trigger_waits_for_its_flag_and_a_switch_for_the_one_that_it_needs(world):
    world.add(iso.Heal((0, 0, 2, 2), amount=-60, flag=1))
    lever = world.add(iso.Switch((0, 0, 2, 2), flag=1, needs=2))
    unit = world.units.spawn(GHOST, (1, 1))
    world.tick()
    assert world.use(unit) is None and world.units.health[unit] == 100
    world.flags.set((0, 0), 2)
    assert world.use(unit) == lever
    world.tick()
    assert world.units.health[unit] == 99


@pytest.mark.parametrize("speed", [3, 100, 3000])
@pytest.mark.parametrize("is_refused", [False, True])
def test_a_unit_meets_what_lies_before_a_teleport_and_not_what_lies_beyond(speed, is_refused):
    world = iso.World(64, 8)
    world.add(iso.Teleport((12, 4, 1, 1), to=(50, 1)))
    world.add(iso.Heal((11, 4, 1, 1), on="enter", amount=-20))
    world.add(iso.Teleport((10, 4, 1, 1), to=(2, 2)))
    world.add(iso.Heal((9, 4, 1, 1), on="enter", amount=-1))
    world.map.nav[2, 2] = iso.Nav.NO_TELEPORT * is_refused
    unit = world.units.spawn(iso.UnitKind(speed=speed), (4.9, 4.5))
    world.units.move_to(unit, (40, 4.5))
    world.advance(4)
    ending = (*world.units.position[unit], world.units.health[unit])
    assert ending == ((50, 1, 79) if is_refused else (2, 2, 99))


def test_a_unit_that_a_script_takes_away_does_not_meet_what_lies_beyond():
    world = iso.World(64, 8)

    @world.rules.script
    def trapdoor(world, event):
        world.teleport(event.units, (2, 2))

    world.add(iso.Heal((11, 4, 1, 1), on="enter", amount=-20))
    world.add(iso.Trigger((10, 4, 1, 1), script="trapdoor"))
    world.add(iso.Heal((10, 4, 1, 1), on="enter", amount=-1))
    world.units.move_to(unit := world.units.spawn(iso.UnitKind(speed=3000), (4.9, 4.5)), (40, 4.5))
    world.advance(1)
    assert (*world.units.position[unit], world.units.health[unit]) == (2, 2, 99)


def test_those_who_enter_in_one_tick_are_one_batch_whatever_they_crossed(world):
    world.add(iso.Trigger((10, 0, 1, 9), script="log", name="gate", once=True))
    world.add(iso.Trigger((8, 0, 1, 3), script="log", name="mat"))
    runners = world.units.spawn(iso.UnitKind(speed=3000, radius=0), [(5, 2), (5, 6)])
    world.units.follow(runners, [[(20, 2)], [(20, 6)]])
    world.tick()
    assert world.data["log"] == [("mat", 1, 0), ("gate", 1, 0, 1)]
