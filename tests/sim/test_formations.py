import math

import numpy as np
import pytest

import isolume as iso

SOLDIER = iso.UnitKind()


def squad(world, count=36, at=(8, 17), kind=SOLDIER):
    side = math.isqrt(count)
    return world.units.spawn(kind, [(at[0] + n // side, at[1] + n % side) for n in range(count)])


def extent(world, ids, heading=0.0):
    """Depth and width, in places."""
    cos, sin = math.cos(heading), math.sin(heading)
    return np.ptp(world.units.position[ids] @ [[cos, -sin], [sin, cos]], axis=0) / 0.72 + 1


def until(world, happened, seconds=90):
    while not happened():
        assert world.time < seconds
        world.advance(0.1)


def arrive(world, ids):
    world.advance(80)
    assert sorted(world.events["arrived"].units) == sorted(ids)


@pytest.mark.parametrize("kind", [SOLDIER, iso.UnitKind(radius=0)])
@pytest.mark.parametrize(
    ("formation", "width", "size"),
    [
        ("box", None, (6, 6)),
        ("line", None, (2, 18)),
        ("wedge", None, (6, 11)),
        ("box", 2.16, (9, 4)),
    ],
)
def test_a_formation_holds_on_the_march(kind, formation, width, size):
    world = iso.World(100, 40)
    ids = squad(world, kind=kind)
    world.units.move_to(ids, (85, 19.5), formation=formation, width=width)
    world.advance(7)
    for _ in range(14):
        world.advance(1)
        np.testing.assert_allclose(extent(world, ids), size, atol=0.7)
        assert abs(world.units.velocity(ids) - (3, 0)).max() < 0.3
    arrive(world, ids)
    np.testing.assert_allclose(extent(world, ids), size, atol=0.7)


def test_a_formation_of_many_kinds_goes_at_the_pace_of_its_slowest():
    world = iso.World(100, 40)
    cart = iso.UnitKind(speed=1.5, radius=0.6, turn_rate=120, acceleration=4)
    ids = np.r_[squad(world, 8, kind=iso.UnitKind(speed=6)), world.units.spawn(cart, (6, 18))]
    world.units.move_to(ids, (70, 18), formation="box")
    world.advance(20)
    assert abs(world.units.velocity(ids) - (1.5, 0)).max() < 0.2
    assert np.ptp(world.units.position[ids], axis=0).max() < 3.5
    arrive(world, ids)


def test_a_line_wheels_round_a_corner():
    world = iso.World(70, 80)
    world.map.wall[30:, :40] = 2
    ids = squad(world, 12, (8, 20))
    world.units.move_to(ids, (46, 72), formation="line")
    world.advance(6)
    files = world.units.position[ids, 1].argsort()
    until(world, lambda: world.units.position[ids, 1].mean() > 52)
    np.testing.assert_allclose(extent(world, ids, world.units.heading[ids[0]]), (1, 12), atol=1)
    np.testing.assert_array_equal((-world.units.position[ids, 0]).argsort(), files)


def test_a_box_narrows_for_a_bridge_and_forms_again():
    world = iso.World(110, 40)
    world.map.fluid[:, 37:43] = iso.Fluid.WATER
    world.map.scenery.add("bridge", (40, 20))
    ids = squad(world, 64, (8, 16))
    world.units.move_to(ids, (100, 20), formation="box")
    until(world, lambda: world.units.position[ids, 0].mean() > 40)
    assert extent(world, ids)[0] > 14
    until(world, lambda: world.units.position[ids, 0].mean() > 75, 45)
    np.testing.assert_allclose(extent(world, ids), (8, 8), atol=0.7)
    arrive(world, ids)


@pytest.mark.parametrize("seed", range(4))
def test_a_box_flows_round_trees_and_people(seed):
    world, random = iso.World(100, 40), np.random.default_rng(seed)
    world.map.wall[:, 22:70] = random.random((40, 48)) < 0.05
    world.add(iso.Npc((75, 20)))
    ids = squad(world)
    world.units.move_to(ids, (90, 20), formation="box")
    while world.units.moving(ids).all():
        world.advance(0.5)
        assert extent(world, ids).max() < 15 and world.time < 60
    world.advance(10)
    np.testing.assert_allclose(extent(world, ids, world.units.heading[ids[0]]), (6, 6), atol=0.3)


@pytest.mark.parametrize("facing", [0, 1.2, math.pi])
def test_a_formation_ends_with_its_facing(facing):
    world = iso.World(60, 40)
    ids = squad(world, 12)
    world.units.move_to(ids, (40, 20), formation="line", facing=facing)
    arrive(world, ids)
    np.testing.assert_allclose(extent(world, ids, facing), (1, 12), atol=0.2)
    np.testing.assert_allclose(world.units.heading[ids], facing, atol=1e-5)


def test_paths_to_places_do_not_cross():
    world = iso.World(60, 40)
    ids = np.random.default_rng(0).permutation(squad(world))
    before = world.units.position[ids]
    world.units.move_to(ids, (45, 19.5), formation="box")
    arrive(world, ids)
    np.testing.assert_allclose(
        world.units.position[ids] - (45, 19.5), (before - (10.5, 19.5)) * 0.72, atol=0.1
    )


def test_queued_marches_and_patrols_keep_their_shape():
    world = iso.World(70, 70)
    ids = squad(world, 16)
    world.units.patrol(ids, [(50, 20), (50, 55)], formation="box")
    for reached in (lambda y: y > 38, lambda y: y > 54, lambda y: y < 38):
        until(world, lambda reached=reached: reached(world.units.position[ids, 1].mean()))
        np.testing.assert_allclose(extent(world, ids), (4, 4), atol=1)
    world.units.stop(ids)
    world.advance(1)
    assert not world._movement.groups.marches


def test_ranks_close_when_members_fall_and_a_march_is_saved(tmp_path):
    world = iso.World(100, 40)
    ids = squad(world)
    world.units.move_to(ids, (85, 19.5), formation="box", facing=1)
    world.units.escort(squad(world, 4, (2, 2)), ids[1])
    world.advance(4)
    world.units.remove(ids[16:])
    iso.save(world, tmp_path / "march.world")
    loaded = iso.load(tmp_path / "march.world")
    for each in world, loaded:
        each.advance(10)
    assert iso.fingerprint(loaded) == iso.fingerprint(world)
    assert extent(world, ids[:16]).max() < 5.5


def test_a_party_follows_its_leader_through_a_door_and_stands_when_he_does():
    world = iso.World(60, 40)
    world.map.wall[:, 30], world.map.wall[8, 30] = 2, 0
    hero, party = world.units.spawn(SOLDIER, (14, 19)), squad(world, 4)
    world.units.escort(party, hero, width=0)
    world.units.move_to(hero, (50, 30))
    for _ in range(30):
        world.advance(1)
    gaps = np.sort(world.units.gap(party, hero))
    assert gaps[0] < 1 and gaps[-1] < 4 and not world.units.moving(party).any()
    world.teleport(hero, (50, 5))
    world.advance(15)
    assert world.units.gap(party, hero).max() < 4
    world.units.remove(hero)
    world.advance(0.5)
    assert sorted(world.events["blocked"].units) == party.tolist()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"formation": "circle"}, "formation"),
        ({"formation": "box", "width": -1}, "width"),
        ({"formation": "box", "facing": np.nan}, "facing"),
        ({"facing": "north"}, "facing"),
        ({"width": 3}, "round"),
    ],
)
def test_a_bad_formation_is_refused_with_its_cause(options, cause):
    world = iso.World(30, 30)
    with pytest.raises(iso.Error, match=cause):
        world.units.move_to(squad(world, 4), (5, 5), **options)


@pytest.mark.parametrize(("formation", "count"), [("crowd", 1), ("crowd", 12), ("box", 6)])
@pytest.mark.parametrize("radius", [0, 0.4])
def test_vehicles_turn_to_their_facing_at_their_own_rate(formation, count, radius):
    units = (world := iso.World(40, 40)).units
    cart = iso.UnitKind(turn_rate=90, radius=radius)
    ids = units.spawn(cart, np.indices((4, 3)).reshape(2, -1).T[:count] * 1.2 + 5)
    units.move_to(ids, (25, 6), formation=formation, facing=3)
    for _ in range(1200):
        before = units.heading[ids]
        world.tick()
        assert (np.cos(units.heading[ids] - before) >= np.cos(np.radians(1.5)) - 1e-7).all()
    np.testing.assert_allclose(units.heading[ids], 3, atol=1e-5)
    assert not units.moving(ids).any()


def test_a_stun_holds_a_vehicles_last_turn_and_face_ends_it():
    units = (world := iso.World(16, 16)).units
    stunned, faced = units.spawn(iso.UnitKind(turn_rate=30), [(5, 5), (5, 9)])
    units.heading[:] = 0
    units.move_to([stunned, faced], [(8, 5), (8, 9)], facing=3)
    world.advance(1.2)
    units.stun[stunned], heading = 9, units.heading[stunned]
    units.face(faced, (8, 15))
    world.advance(5)
    assert units.heading[stunned] == heading and units.heading[faced] == pytest.approx(np.pi / 2)
