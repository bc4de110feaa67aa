import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import isolume as iso

SHAPE = 21, 37
TILES = np.indices(SHAPE).reshape(2, -1)[::-1].T + 0.5
clutter = st.sampled_from([0, 0.05, 0.2, 0.45])


def cluttered(seed, share):
    random, world = np.random.default_rng(seed), iso.World(*SHAPE[::-1])
    world.map.occluder[:] = random.random(SHAPE) < share
    return random, world


def viewer(world, places, sight=12, team=0):
    return world.units.spawn(iso.UnitKind(radius=0, sight=sight), places, team)


@given(st.integers(0, 999), clutter, st.floats(0, 45))
def test_sight_is_symmetric_and_agrees_with_the_test_of_pairs(seed, share, reach):
    random, world = cluttered(seed, share)
    places, reach = random.choice(TILES, 16), float(np.float32(reach))
    viewer(world, places, reach, np.arange(16))
    masks = np.array([world.visible(team) for team in range(16)])
    x, y = places.astype(int).T
    np.testing.assert_array_equal(masks[:, y, x], masks[:, y, x].T)
    for place, mask in zip(places, masks, strict=True):
        in_range = np.square(TILES - place).sum(axis=1) <= np.float32(reach) ** 2
        np.testing.assert_array_equal(mask.ravel(), world.line_of_sight(place, TILES) & in_range)


def grown(mask, diagonally):
    padded = np.pad(mask, 1)
    shifts = [(j, i) for j in range(3) for i in range(3) if diagonally or 1 in (j, i)]
    return np.any([padded[j : j + SHAPE[0], i : i + SHAPE[1]] for j, i in shifts], axis=0)


@given(st.integers(0, 999), clutter)
def test_rooms_match_a_flood_fill_and_sight_a_fresh_cast_as_things_change(seed, share):
    random, world = cluttered(seed, share)
    ids = viewer(world, random.choice(TILES, 6), 7)
    for _ in range(4):
        world.map.occluder[tuple(random.integers(SHAPE, size=(8, 2)).T)] ^= True
        world.units.position[ids[:2]] = random.choice(TILES, 2)
        tiles = tuple(world.units.position[ids].astype(int).T[::-1])
        world.map.occluder[tiles] = False
        clear, filled = ~np.array(world.map.occluder), np.zeros(SHAPE, bool)
        filled[tiles] = True
        while (more := grown(filled, False) & clear).sum() > filled.sum():
            filled = more
        np.testing.assert_array_equal(world.revealed(), filled | grown(filled, True) & ~clear)
        fresh = iso.World(*SHAPE[::-1])
        fresh.map.occluder[:] = ~clear
        viewer(fresh, world.units.position[ids], 7)
        np.testing.assert_array_equal(world.visible(), fresh.visible())


@given(st.integers(0, 999), st.sampled_from([0, 0.002, 0.1]), st.sampled_from([8, len(TILES)]))
def test_sight_equals_a_fresh_cast_as_viewers_step_change_and_leave(seed, share, spread):
    random, world = cluttered(seed, share)
    units = world.units
    places = random.choice(TILES[:spread], 12)
    viewer(world, places, random.uniform(0, 9), random.integers(2, size=12))
    for change in random.integers(6, size=12):
        ids, one = units.ids, random.choice(units.ids)
        steps = random.integers(-1, 2, (len(ids), 2)) * (change > 1)
        units.position[ids] = (units.position[ids] + steps).clip(0, SHAPE[::-1])
        if change == 0:
            units.sight[one] = random.uniform(0, 9)
        elif change == 1:
            units.team[one] = 1 - units.team[one]
        elif change == 2 and len(ids) > 1:
            units.remove(one)
        elif change == 3 and len(ids) < 50:
            viewer(world, units.position[ids], units.sight[one], units.team[ids])
        fresh, ids = cluttered(seed, share)[1], units.ids
        copies = viewer(fresh, units.position[ids], 1, units.team[ids])
        fresh.units.sight[copies] = units.sight[ids]
        np.testing.assert_array_equal(world.visible(), fresh.visible())
    units.remove(units.ids)
    assert not world._visibility.counts(0).any()


def test_nothing_leaks_through_a_diagonal_gap_and_a_fence_hides_nothing():
    world = iso.World(20, 20)
    world.map.occluder[:] = np.eye(20, dtype=bool)[::-1]
    world.map.wall[5, :8] = 1
    viewer(world, (3.5, 3.5), 40)
    beyond = np.add(*np.indices((20, 20))) > 19
    assert not (world.visible() | world.revealed())[beyond].any()
    assert world.visible()[:9, :9].all()


def test_fog_remembers_and_allies_share_what_they_see():
    world = iso.World(64, 16)
    scout, world.eyes = viewer(world, (4, 8), 3), 0
    stranger = viewer(world, (30.5, 8.5), 2, team=1)
    viewer(world, (60, 8), 2, team=2)
    world.units.follow(scout, (40, 8))
    world.advance(13)
    assert world.events["sighted"].units.tolist() == [stranger]
    assert np.flatnonzero(world.explored()[8]).tolist() == list(range(1, 44))
    assert np.flatnonzero(world.visible()[8]).tolist() == list(range(37, 44))
    world.teams.set(0, 2, "allied", share_sight=False)
    assert not world.visible()[8, 60]
    world.teams.set(0, 2, "allied")
    world.tick()
    world.teams.set(0, 2, "neutral")
    assert world.explored()[8, 60] and not world.visible()[8, 60]


@pytest.mark.parametrize(
    "call",
    [
        lambda w: w.visible(16),
        lambda w: w.line_of_sight((1, 1), (99, 1)),
        lambda w: setattr(w, "sight_mode", "x"),
    ],
)
def test_bad_questions_are_refused(call):
    with pytest.raises(iso.Error):
        call(iso.World(8, 8))
