"""Every way into and out of a trigger's area."""

import pytest

import isolume as iso
from logged import GHOST, names, rules

AREA = 4, 4, 4, 4


@pytest.fixture
def world():
    """Unit 0 stands on a plate that holds flag 0 set."""
    world = iso.World(32, 32, rules=rules)
    world.levels.add("cellar", iso.World(32, 32))
    world.add(iso.Trigger(AREA, on="leave", name="leave", script="log"))
    world.add(iso.Trigger(AREA, on="leave", name="another team", team=1, script="log"))
    world.add(iso.Switch(AREA, on="enter", does="set"))
    world.add(iso.Switch(AREA, on="leave", does="clear"))
    world.units.spawn(GHOST, [(6, 6), (9, 9)])
    world.tick()
    return world


WAYS_OUT = {
    "walking": lambda world: world.units.move_to(0, (12, 6)),
    "position": lambda world: world.units.position.__setitem__(0, (20, 20)),
    "teleport": lambda world: world.teleport(0, (20, 20)),
    "level": lambda world: world.teleport([0, 1], (6, 6), "cellar"),
    "position, then level": lambda world: (WAYS_OUT["position"](world), WAYS_OUT["level"](world)),
    "death": lambda world: world.units.damage([0, 1], 100),
}


@pytest.mark.parametrize("way", WAYS_OUT)
def test_each_way_out_leaves_once_and_lets_a_plate_go(world, way):
    assert world.flags.get(AREA, 0)
    replay = iso.Replay(world)
    WAYS_OUT[way](world)
    world.advance(2)
    assert [(name, *ids) for name, _, *ids in world.data["log"]] == [("leave", 0)]
    assert world.events["trigger"].units.tolist() == [0, 0] and not world.flags.get(AREA, 0)
    assert iso.fingerprint(replay.play()) == iso.fingerprint(world)


def test_removal_lets_a_plate_go_with_no_script_or_event(world):
    world.units.remove(0)
    world.tick()
    assert not world.flags.get(AREA, 0) and not names(world) and "trigger" not in world.events


def test_the_dead_are_still_units_when_a_game_hears_that_they_left(world):
    replay, heard = iso.Replay(world), []
    world.units.damage(0, 100)
    world._tick_for(lambda event: heard.append((event.name, world.units.alive(event.units).all())))
    assert heard[-3:] == [("died", True), ("trigger", True), ("trigger", True)]
    assert not world.units.alive(0)
    assert iso.fingerprint(replay.play()) == iso.fingerprint(world)


def test_a_unit_that_is_saved_from_death_has_not_left(world):
    world.units.damage(0, 100)
    world._tick_for(lambda event: world.units.health.__setitem__(0, 1))
    world.tick()
    assert world.flags.get(AREA, 0) and not names(world)


def test_a_refused_teleport_is_no_leaving(world):
    world.levels["cellar"].map.nav[:] = iso.Nav.NO_TELEPORT
    assert world.teleport(0, (6, 6), "cellar") == -1
    world.tick()
    assert not names(world)


def test_a_leave_script_may_change_or_remove_those_who_go_to_another_level():
    world = iso.World(32, 32)
    world.levels.add("cellar", cellar := iso.World(32, 32))

    @world.rules.script
    def toll(world, event):
        world.units.damage(event.units, 30)
        world.units.remove(event.units[0])

    world.add(iso.Trigger(AREA, on="leave", script="toll"))
    world.add(iso.Teleport(AREA, on="leave", to=(1, 1)))
    ids = world.units.spawn(GHOST, [(5, 5), (6, 6)])
    world.tick()
    first, second = world.teleport(ids, (9, 9), "cellar")
    assert first == -1 and cellar.units.health[second] == 70
    world.tick()
    assert "teleported" not in world.events


def test_the_first_trigger_of_a_level_sees_the_very_next_arrival_or_jump(world):
    cellar = world.levels["cellar"]
    native = cellar.units.spawn(GHOST, (6, 6))
    cellar.advance(0.1)
    for on in "enter", "leave":
        cellar.add(iso.Trigger(AREA, on=on, name=on, script="log"))
    arrived, cellar.units.position[native] = world.teleport(1, (5, 5), "cellar"), (20, 20)
    cellar.tick()
    assert world.data["log"] == [("enter", 7, arrived), ("leave", 7, native)]


def test_a_change_of_triggers_sets_off_none_and_the_next_move_meets_the_new_ones(world):
    world.replace(1, iso.Trigger((8, 8, 2, 2), on="leave", name="moved", script="log"))
    world.remove(4)
    world.tick()
    assert not names(world)
    world.units.position[:] = 20, 20
    world.tick()
    assert world.data["log"] == [("moved", 3, 1)] and world.flags.get(AREA, 0)
