import resource

import numpy as np
import pytest

import isolume as iso


@pytest.fixture
def world():
    return iso.World(40, 36)


def lay(world, floor, tiles, height):
    floor.ground[tiles], floor.height[tiles] = world.art.texture("planks"), height


def test_a_new_floor_has_the_maps_layers_and_is_empty(world):
    world.map.add_layer("owner", np.int8, 3)
    upper = world.map.add_floor()
    world.map.add_layer("heat", default=0.5)
    assert world.map.floors == (world.map, upper) and upper.number == 1
    assert upper.layers.keys() == world.map.layers.keys()
    assert (upper.ground == iso.NO_GROUND).all() and upper.ground.shape == (36, 40)
    for name in upper.layers.keys() - {"ground"}:
        assert np.array_equal(upper[name], world.map[name]), name
    assert not upper.exists((3, 3)) and world.map.exists((3, 3))


def test_an_upper_layer_reads_and_assigns_as_a_numpy_array_does(world):
    upper, plain = world.map.add_floor(), np.ones((36, 40), np.float32)
    random = np.random.default_rng(1)
    mask = random.random(plain.shape) < 0.002
    for layer in upper.speed, plain:
        layer[3, 4] = 2
        layer[20:30][:, 18:22] = 0.5
        layer[33:, 30:] *= 3
        layer[mask] = 4
        layer[[1, 35], [39, 0]] = 0.25
        np.add.at(layer, (0, 0), 1)
        layer[layer == 0.5] = 1.5
    assert np.array_equal(upper.speed, plain) and np.array_equal(upper.live("speed"), plain)
    assert upper.speed.max() == 4 and upper.speed[0, 20] == 1
    upper.speed /= 2
    assert np.array_equal(upper.speed, plain / 2)
    with pytest.raises(ValueError, match="read-only"):
        upper.speed.T[0] = 1
    with pytest.raises(iso.Error, match="speed runs from"):
        upper.speed[0, 0] = 9
    with pytest.raises(iso.Error, match="indexed"):
        upper.speed[99, 0] = 1


def test_a_tile_exists_where_it_has_ground_an_image_or_a_deck(world):
    upper = world.map.add_floor()
    upper.height[:] = 2
    upper.ground[1, 1] = 0
    world.map.add_image_layer(floor=1).tile[20, 20] = world.art.tile(np.full((8, 8, 4), 255, "u1"))
    world.map.scenery.add("bridge", (35, 5), z=3, floor=1)
    points = [(1.5, 1.5), (20.5, 20.5), (35, 5), (2.5, 1.5)]
    assert upper.exists(points).tolist() == [True, True, True, False]
    assert upper.height_at(points) == pytest.approx([2, 2, 3.1, 0])
    upper.ground[1, 1] = iso.NO_GROUND
    assert not upper.exists(points[0])


def test_a_ramp_reaches_from_one_floor_to_the_next_without_a_gap(world):
    first, second = world.map.add_floor(), world.map.add_floor()
    lay(world, first, np.s_[8:11, 4:8], [0.5, 1, 1.5, 2])
    lay(world, second, np.s_[8:11, 8:20], 2.5)
    x = np.linspace(4, 7.999, 50)
    for y in 8.1, 9.5:
        heights = first.height_at(np.c_[x, np.full(50, y)])
        assert heights[[0, -1]] == pytest.approx([0, 2.5], abs=0.01)
        assert np.diff(heights).min() > 0 and np.diff(heights).max() < 0.07


def test_upper_floors_of_a_large_map_take_little_memory():
    def resident():
        with open("/proc/self/statm") as file:  # noqa: PTH123
            return int(file.read().split()[1]) * resource.getpagesize()

    small, world = iso.World(8, 8), iso.World(2048, 2048)
    for each in small, world:
        lay(each, each.map.add_floor(), np.s_[1:5, 1:5], 2)
        each.map.floors[1].height_at((2, 2))
    before = resident()
    for height in range(4, 18, 2):
        lay(world, floor := world.map.add_floor(), np.s_[100:120, 100:120], height)
        assert floor.height_at((110, 110)) == height
    assert resident() - before < 24e6  # one whole floor is 170 MB


def test_flags_act_on_their_own_floor(world):
    upper = world.map.add_floor()
    lay(world, upper, np.s_[:8, :8], 2)
    world.add(iso.WallUp((2, 2, 1, 1), floor=1))
    world.add(iso.PlaceScenery((4, 4, 1, 1), floor=1))
    world.flags.set((2, 2), 0)
    assert upper.live("wall")[2, 2] == 2 and not world.map.live("wall").any()
    assert world.map.scenery.floor[:].tolist() == [1]
    world.flags.set((2, 2), 0, False)
    assert not upper.live("wall").any() and not len(world.map.scenery)


def test_floors_are_saved(world, tmp_path):
    world.map.add_floor()
    lay(world, upper := world.map.add_floor(), np.s_[30:, 20:], 3)
    upper.speed[31, 22] = 2
    world.map.add_image_layer("roof", floor=2)
    world.add(iso.Lamp((22, 31), floor=2))
    iso.save(world, tmp_path / "a.world")
    loaded = iso.load(tmp_path / "a.world")
    assert iso.fingerprint(loaded) == iso.fingerprint(world)
    for name, layer in upper.layers.items():
        assert np.array_equal(loaded.map.floors[2][name], layer), name
    assert loaded.map.image_layers[0].floor == 2
    assert loaded.map.floors[2].height_at((22, 31)) == 3


@pytest.mark.parametrize(
    "call",
    [
        lambda world: world.map.floors[2],
        lambda world: world.add(iso.Lamp((1, 1), floor=2)),
        lambda world: world.map.scenery.add("oak", (1, 1), floor=2),
        lambda world: world.map.add_image_layer(floor=2),
    ],
)
def test_a_floor_that_does_not_exist_is_named(world, call):
    world.map.add_floor()
    with pytest.raises(iso.Error, match="no floor 2"):
        call(world)


def test_the_number_of_floors_is_limited(world):
    for _ in range(15):
        world.map.add_floor()
    with pytest.raises(iso.Error, match="at most 16 floors"):
        world.map.add_floor()
