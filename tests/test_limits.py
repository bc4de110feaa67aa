"""Input past a limit is refused before it takes much memory."""

import tracemalloc

import numpy as np
import pytest

import isolume as iso
from busy import GHOST

MANY = np.full((10_000, 2), 4.0)


def add_layers(map, count):
    map.image_layers.extend([map.add_image_layer()] * (count - 1))


@pytest.mark.parametrize(
    ("call", "limit"),
    [
        (lambda world: world.units.around(MANY, 9), "67,108,864"),
        (lambda world: world.units.patrol(world.units.ids, MANY), "16,777,216"),
        (lambda world: [world.map.add_floor() for _ in range(16)], "16 floors"),
        (lambda world: [world.units.equip(0, str(n), GHOST.sprite) for n in range(9)], "slot '8'"),
        (lambda world: [add_layers(world.map, n) for n in (1024, 1)], "limit of 1024"),
    ],
)
def test_past_a_limit_a_call_is_refused_in_little_memory(call, limit):
    world = iso.World(8, 8)
    world.units.spawn(GHOST, MANY)
    world.units.around(MANY[:1], 1)
    tracemalloc.start()
    try:
        with pytest.raises(iso.Error, match=limit):
            call(world)
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()


def test_removing_a_gate_leaves_those_that_overlap_it_in_any_region():
    world = iso.World(40, 40)
    gates = [world.add(iso.Gate(area, team=1)) for area in ((10, 10, 99, 99), (30, 14, 1, 4))]
    world.remove(gates[0])
    assert np.argwhere(~world.walkable(team=0)).tolist() == [[y, 30] for y in range(14, 18)]


@pytest.mark.parametrize(
    "call",
    [
        lambda: iso.Quality(wind="yes"),
        lambda: iso.Particles(color=np.array(1)),
        lambda: iso.Model.load("a.glb", hide=np.array(1)),
        lambda: iso.World(1, 1).map.add_layer("a", range=[[1, 1], [1]]),
    ],
)
def test_odd_options_get_a_plain_error(call):
    with pytest.raises(iso.Error):
        call()


def test_shots_from_no_points_to_one_are_none():
    assert not len(iso.World(4, 4).projectiles.launch([], (1, 1), sprite=GHOST.sprite))
