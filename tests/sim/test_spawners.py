from dataclasses import replace

import pytest

import isolume as iso
from isolume.formats.world.document import build, describe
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


ORDERS = {
    "move_to": lambda units, id: units.move_to(id, (35, 10)),
    "queued move_to": lambda units, id: units.move_to(id, (35, 10), queue=True),
    "short move_to": lambda units, id: units.move_to(id, (12, 10)),
    "follow": lambda units, id: units.follow(id, (35, 10)),
    "chase": lambda units, id: units.chase(id, units.spawn(GHOST, (35, 10))),
    "steer": lambda units, id: units.steer(id, (1, 0)),
    "stop": lambda units, id: units.stop(id),
}
ENDS = {"short move_to": (12, 10), "steer": (39.7, 10), "stop": (10.8, 10)}


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("behaviour", ["wander", "patrol"])
def test_the_end_of_a_talk_does_not_replace_an_order(world, behaviour, order):
    hero = world.units.spawn(GHOST, (10, 10))
    (unit,) = world.spawned_by(world.add(iso.Npc((10.8, 10), behaviour=behaviour, route=[(5, 5)])))
    world.use(hero)
    world.advance(1)
    ORDERS[order](world.units, unit)
    world = build(describe(world), rules)
    world.advance(12)
    assert world.units.position[unit] == pytest.approx(ENDS.get(order, (35, 10)), abs=0.6)
    assert (unit in world.events["arrived"].units) == (order not in ("steer", "stop"))


@pytest.mark.parametrize("behaviour", ["wander", "patrol"])
def test_neither_a_talk_nor_new_words_drop_an_order_that_is_under_way(world, behaviour):
    hero = world.units.spawn(GHOST, (10, 10))
    id = world.add(npc := iso.Npc((10.8, 10), behaviour=behaviour, route=[(5, 5)]))
    (unit,) = world.spawned_by(id)
    world.units.move_to(unit, (35, 10), queue=True)
    assert world.use(hero) == id
    world.replace(id, replace(npc, says="I must go."))
    world.advance(12)
    assert world.events["arrived"].units == [unit]
    assert world.units.position[unit] == pytest.approx((35, 10))
    world.replace(id, npc)
    world.advance(6)
    assert world.units.position[unit][0] < 34


@pytest.mark.parametrize("order", ["move_to", "queued move_to", "follow"])
def test_a_spawners_unit_carries_out_an_order_and_stays(world, order):
    id = world.add(iso.Spawner((8, 8, 2, 2), density=1, cap=1))
    world.tick()
    ORDERS[order](world.units, unit := world.spawned_by(id)[0])
    world.advance(15)
    assert world.events["arrived"].units == [unit]
    assert world.units.position[unit] == pytest.approx((35, 10))
