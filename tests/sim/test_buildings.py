import numpy as np
import pytest

import isolume as iso
from helpers import GREEN, RED, solid

MAN = iso.UnitKind(sprite=iso.Sprite.load(solid(RED)), sight=5)
HALL = iso.UnitKind(sprite=iso.Sprite.load(solid(GREEN), footprint=(3, 2)), building=True)
SIDES = np.array([(10, 20), (30, 20), (20.5, 10), (20.5, 30)])


@pytest.fixture
def world():
    return iso.World(64, 64)


def blocked(world):
    y, x = np.nonzero(~world.walkable())
    return (x.min(), y.min(), x.max() + 1, y.max() + 1) if len(x) else None


def test_it_blocks_its_tiles_as_it_moves_and_turns_until_it_falls(world, tmp_path):
    units = world.units
    hall = units.spawn(HALL, (20.3, 20.2))
    assert units.position[hall].tolist() == [20.5, 20] and blocked(world) == (19, 19, 22, 21)
    assert len(world.find_path((15, 20), (25, 20))) > 2
    assert world.can_build(HALL.sprite, [(22.5, 20), (23.5, 20)]).tolist() == [False, True]
    units.heading[hall] += np.pi / 2
    units.position[hall] = 0, 0
    assert blocked(world) == (0, 0, 2, 3) and units.footprint[hall].tolist() == [2, 3]
    iso.save(world, tmp_path / "a.world")
    assert blocked(iso.load(tmp_path / "a.world")) == (0, 0, 2, 3)
    units.damage(hall, 100)
    world.tick()
    assert blocked(world) is None


def test_it_takes_no_order_to_move_and_those_with_it_do(world):
    units = world.units
    both = [units.spawn(HALL, (20.5, 20)), units.spawn(MAN, (20.5, 20))]
    other, heading = units.spawn(MAN, (40, 40)), units.heading[both[0]]
    assert units.move_to(both, (30, 30)).tolist() == [False, True]
    assert not units.move_to(both[0], (30, 30))
    for order in (
        lambda: units.patrol(both, [(5, 5), (9, 9)]),
        lambda: units.follow(both, [[(5, 5)], [(9, 9)]]),
        lambda: units.steer(both, [(1, 0), (0, 1)]),
        lambda: units.chase(both, other),
        lambda: units.wander(both, pause=0),
    ):
        order()
        world.advance(0.1)
        assert units.moving(both).tolist() == [False, True]
    assert (*units.position[both[0]], units.heading[both[0]]) == (20.5, 20, heading)


@pytest.mark.parametrize("radius", [0, 0.3, 1.2])
def test_chasers_come_up_to_the_side_that_they_are_on(world, radius):
    units = world.units
    hall = units.spawn(HALL, (20.5, 20), team=1)
    men = units.spawn(iso.UnitKind(sprite=MAN.sprite, radius=radius), [*SIDES, (9, 9)])
    units.chase(men[:4], hall)
    world.advance(5)
    assert (units.gap(men[:4], hall) <= 0.2).all() and not units.moving(men).any()
    assert (abs(units.position[men[:4]] - SIDES).min(axis=1) < 0.01).all()
    units.remove(men[:4])
    units.chase(men[4], hall, reach=0)
    world.advance(7)
    assert units.gap(hall, men[4]) <= 0.1


def test_a_crowd_surrounds_it(world):
    hall = world.units.spawn(HALL, (20.5, 20), team=1)
    men = world.units.spawn(MAN, world.random.uniform(8, 12, (30, 2)))
    world.units.chase(men, hall)
    world.advance(25)
    assert (world.units.gap(men, hall) < 0.35).sum() >= 20


def test_a_chaser_goes_round_to_a_side_that_is_open(world):
    hall = world.units.spawn(HALL, (20.5, 20), team=1)
    world.map.wall[17:22, 17:23] = 2
    world.map.wall[18, 19], world.map.wall[19:21, 19:23] = 0, 0  # a pocket, and the east side
    world.units.chase(man := world.units.spawn(MAN, (10, 18)), hall)
    world.advance(25)
    assert world.units.gap(man, hall) <= 0.3


def test_turning_it_all_the_way_round_brings_it_back(world):
    hall, sizes = world.units.spawn(HALL, (20.5, 20)), []
    for heading in np.arange(1, 5) * np.pi / 2:
        world.units.heading[hall] = heading
        sizes += [world.units.footprint[hall].tolist()]
    assert sizes == [[2, 3], [3, 2]] * 2 and world.units.position[hall].tolist() == [20.5, 20]


def test_it_can_be_an_npc_but_not_be_spawned(world):
    shop = world.add(iso.Npc((20.5, 20), kind=HALL, says="Wares"))
    assert world.use(world.units.spawn(MAN, (18.5, 20))) == shop and not iso.check(world)
    assert blocked(world) == (19, 19, 22, 21)
    with pytest.raises(iso.Error, match="cannot make buildings"):
        world.add(iso.Spawner((0, 0, 9, 9), kind=HALL))


def test_those_sent_to_a_tree_stop_on_their_own_side(world):
    world.map.scenery.add(MAN.sprite, (20.5, 20.5), footprint=(1, 1))
    for start in SIDES:
        world.units.move_to(man := world.units.spawn(MAN, start), (20.5, 20.5))
        world.advance(4)
        assert np.hypot(*(world.units.position[man] - start)) < 10


def test_an_arrow_strikes_its_corner(world):
    hall = world.units.spawn(HALL, (20.5, 20), team=1)
    world.projectiles.launch([(10, 19.1), (10, 18.2)], [(30, 19.1), (30, 18.2)], sprite=MAN.sprite)
    world.advance(3)
    assert world.events["hit"].units.tolist() == [hall] and len(world.events["landed"].units) == 1


def test_a_watched_team_loses_a_quarry_in_the_fog_but_not_a_building(world):
    units = world.units
    world.watch(0)
    hunter, hare = units.spawn(MAN, [(10, 10), (13, 10)], team=[0, 1])
    hall, units.speed[hare] = units.spawn(HALL, (7.5, 10), team=1), 9
    units.chase(hunter, hare)
    units.move_to(hare, (60, 10))
    world.advance(10)
    assert units.quarry(hunter) == -1 and hunter in world.events["blocked"].units
    assert 14 < units.position[hunter][0] < 19
    units.chase(hunter, hall)
    units.chase(hare, hunter)  # its team is not watched
    world.advance(8)
    assert units.quarry([hunter, hare]).tolist() == [hall, hunter]
    assert units.gap([hall, hare], hunter).max() < 0.35


def test_a_column_holds_any_id_by_default(world):
    units = world.units
    units.remove(units.spawn(MAN, SIDES))
    ids = units.spawn(MAN, SIDES)
    units.add_column("friend")[ids] = ids
    assert units["friend"][ids].tolist() == ids.tolist()


@pytest.mark.parametrize("crowd", [0, 100])
def test_queries_reach_its_footprint(world, crowd):
    units = world.units
    keep = iso.UnitKind(sprite=iso.Sprite.load(solid(GREEN), footprint=(12, 2)), building=True)
    hall, man = units.spawn(keep, (20, 20), team=1), units.spawn(MAN, (27, 20))
    units.spawn(MAN, np.tile((30.5, 20), (crowd, 1)), team=1)
    assert units.nearest_enemy([man] * 3, [0.9, 1, 9]).tolist() == [-1, hall, hall]
    assert units.around([(27, 20), (27, 22)], 1.2, team=1)[1].tolist() == [hall]
    assert units.in_radius((27, 20), 1.2, team=1).tolist() == [hall]
    assert not len(units.in_radius((27, 22), 1.2, team=1))
