import pytest

import isolume as iso
from logged import GHOST, rules


@pytest.fixture
def world():
    return iso.World(40, 40, rules=rules)


def test_a_spawner_keeps_its_density_out_of_sight_and_after_a_delay(world):
    world.map.fluid[:10] = iso.Fluid.WATER
    world.units.spawn(iso.UnitKind(sight=8), (10, 15))
    world.eyes = 0
    spawner = world.add(iso.Spawner((0, 0, 20, 20), kind=GHOST, density=0.1, delay=2, roam=0))
    world.tick()
    x, y = world.units.position[swarm := world.spawned_by(spawner)].astype(int).T
    assert len(swarm) == 20 and (y >= 10).all() and not world.visible()[y, x].any()
    world.units.damage(swarm[:5], 100)
    world.advance(1.9)
    assert len(world.spawned_by(spawner)) == 15
    world.advance(0.7)
    assert len(world.spawned_by(spawner)) == 20


@pytest.mark.parametrize(
    ("options", "wall", "count"),
    [({"density": 0}, 0, 0), ({}, 1, 0), ({"cap": 7}, 0, 7), ({"flag": 2}, 0, 0)],
)
def test_a_spawner_minds_its_limits(world, options, wall, count):
    world.map.wall[:] = wall
    world.add(iso.Spawner((0, 0, 2, 2), **{"density": 16} | options))
    world.advance(1)
    assert len(world.units) == count


def test_an_npc_patrols_and_stops_to_be_spoken_to_but_not_through_a_wall(world):
    npc = world.add(iso.Npc((5, 5), behaviour="patrol", route=[(15, 5)], says="Hello", name="Ada"))
    hero, (ada,) = world.units.spawn(GHOST, (8, 7.5)), world.spawned_by(npc)
    world.advance(1)
    world.map.occluder[6] = True
    assert world.usable(hero, 3) is None
    world.map.occluder[6] = False
    assert world.use(hero, 3) == npc
    world.advance(2)
    assert world.events["spoke"].data["says"] == "Hello" and not world.units.moving(ada)
    world.advance(3)
    assert world.units.moving(ada)
    world.remove(npc)
    assert world.units.ids == [hero]


def test_an_npc_that_stands_holds_its_place_and_keeps_its_unit_as_its_words_change():
    world = iso.World(16, 16)
    (unit,) = world.spawned_by(npc := world.add(iso.Npc((8.5, 8.5))))
    world.units.steer(world.units.spawn(iso.UnitKind(), (7, 8.5)), (1, 0))
    world.advance(2)
    world.replace(npc, iso.Npc((8.5, 8.5), says="Mind where you go."))
    assert world.units.position[unit] == pytest.approx((8.5, 8.5), abs=0.01)
