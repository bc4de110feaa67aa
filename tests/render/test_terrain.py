import numpy as np
import pytest

import isolume as iso
from helpers import (
    BLACK,
    BLUE,
    GREEN,
    GREY,
    NIGHT,
    RED,
    WHITE,
    at,
    count,
    pixel_of,
    plain_world,
    solid,
)
from isolume.render.passes import terrain

MIDDLE = 16, 16


def quartered(side=16):
    return np.array([[RED, GREEN], [BLUE, WHITE]], np.uint8).repeat(side, 0).repeat(side, 1)


def test_a_tile_is_a_diamond_of_64_by_32(draw):
    world = plain_world()
    world.map.ground[16, 17] = world.art.texture(solid(RED))
    rows, columns = np.nonzero((draw(world)[..., :3] == RED).all(axis=2))
    assert len(rows) == pytest.approx(64 * 32 / 2, abs=8)
    assert (columns.mean() + 0.5, rows.mean() + 0.5) == pytest.approx((192, 152), abs=0.1)


@pytest.mark.parametrize("zoom", [1, 0.3])
@pytest.mark.parametrize(("rotation", "first"), [*enumerate([RED, BLUE, WHITE, GREEN])])
def test_textures_turn_clockwise(draw, rotation, first, zoom):
    world = plain_world()
    world.map.ground[:], world.map.rotation[:] = world.art.texture(quartered(), span=4), rotation
    assert at(draw(world, zoom=zoom), pixel_of((17, 17), MIDDLE, zoom)) == first


@pytest.mark.parametrize("layer", ["wall", "height"])
def test_a_raised_tile_shows_its_top_and_two_faces(draw, layer):
    world = plain_world()
    getattr(world.map, layer)[16, 16] = 2
    world.map.wall_texture[:] = world.map.cliff[:] = world.art.texture(solid(RED))
    picture = draw(world)
    assert at(picture, pixel_of((16.5, 16.5, 2), MIDDLE)) == (RED if layer == "wall" else GREY)
    left, right = (at(picture, pixel_of(p, MIDDLE)) for p in [(16.5, 17, 1), (17, 16.5, 1)])
    assert 255 > left[0] > right[0] > 100
    assert left[1:] == right[1:] == (0, 0)
    assert at(picture, pixel_of((16, 16, 2.1), MIDDLE)) == GREY


def test_a_pit_is_black(draw):
    world = plain_world()
    world.map.height[12:20, 12:20] = -1.5
    assert at(draw(world), pixel_of((16, 16, -1.5), MIDDLE)) == BLACK


def test_a_fluid_lies_a_quarter_of_a_tile_down(renderer, draw):
    world = plain_world()
    world.map.fluid[10:22, 10:22] = world.art.fluid(iso.FluidStyle(GREEN_1 := (0, 1, 0), GREEN_1))
    red, green, _ = np.median(draw(world)[100:140, 140:180, :3], axis=(0, 1))
    assert (red, green > 200) == (0, True)
    assert renderer.pick((160, 120)).point[2] == pytest.approx(-0.25, abs=0.01)


def test_a_fluid_with_no_ground_has_no_dark_sides(renderer, draw):
    world = plain_world()
    world.map.ground[:] = iso.NO_GROUND
    world.map.fluid[14:18, 14:18] = world.art.fluid(iso.FluidStyle((0, 1, 0), (0, 1, 0)))
    renderer.background = 0, 1, 0, 1
    picture = draw(world)
    renderer.background = 0, 0, 0, 1
    assert picture[..., 1].min() > 190 and draw(world)[120, 160, 1] > 190


@pytest.mark.parametrize("fluid", [iso.Fluid.WATER, iso.Fluid.LAVA, iso.Fluid.ACID])
def test_fluids_move_with_time_and_do_not_jump_when_it_wraps(draw, renderer, fluid):
    world = plain_world()
    world.map.fluid[:] = fluid
    pictures = []
    for tick in 4096 * 60 - 1, 4096 * 60, 4096 * 60 + 120:
        world._clock.ticks = tick
        pictures.append(draw(world).astype(int))
        assert tick < 4096 * 60 or renderer.stats.uploaded_bytes == 0
    one_tick, two_seconds = abs(np.diff(pictures, axis=0)).mean(axis=(1, 2, 3))
    assert two_seconds > max(5 * one_tick, 1)


@pytest.mark.parametrize(
    ("hour", "setting", "light"),
    [(12, 0, 1), (0, 0, NIGHT), (12, -1, NIGHT), (0, 1, 1), (12, -0.5, (1 + NIGHT) / 2)],
)
@pytest.mark.parametrize("everywhere", [True, False])
def test_the_hour_and_the_light_setting(draw, hour, setting, light, everywhere):
    world = plain_world(128, WHITE)
    world.hour = hour
    world.map.light[np.s_[:, :] if everywhere else np.s_[78:82, 78:82]] = setting
    np.testing.assert_allclose(at(draw(world, (80, 80)), (160, 120)), 255 * light, atol=2)


@pytest.mark.parametrize("hour", [6.2, 17.8])
def test_twilight_is_warm(draw, hour):
    world = plain_world(color=WHITE)
    world.hour = hour
    red, green, blue = at(draw(world), (160, 120))
    assert red > green > blue > 100


def test_daylight_stops_at_a_dungeons_wall(draw):
    world = plain_world(color=WHITE)
    world.map.wall[15], world.map.light[16:] = 1, -1
    np.testing.assert_allclose(at(draw(world), pixel_of((16, 16.2), MIDDLE)), 255 * NIGHT, atol=2)


@pytest.mark.parametrize("zoom", [0.043, 0.11, 0.26, 0.37, 0.77, 1, 1.9, 5.3])
@pytest.mark.parametrize("turns", [0, 3])
def test_there_are_no_cracks(draw, zoom, turns):
    random, world = np.random.default_rng(0), plain_world(400, WHITE)
    world.map.cliff[:] = world.map.wall_texture[:] = world.map.ground[0, 0]
    world.map.height[:] = (
        random.choice([0, 0, 0, 0.3, 0.7, 2], (100, 100)).repeat(4, 0).repeat(4, 1)
    )
    world.map.wall[:] = random.random((400, 400)) < 0.02
    for center in random.uniform(195, 205, (3, 2)):
        assert draw(world, center, zoom, turns)[..., :3].min() > 100


@pytest.mark.parametrize("zoom", [0.2, 0.7, 1.3])
@pytest.mark.parametrize("side", [256, 4096])
def test_panning_moves_pixels_and_does_not_resample_them(renderer, zoom, side):
    world, camera = iso.World(side, side), iso.Camera((side - 64.2, side - 63.9), zoom)
    renderer.draw(world, camera)
    before = renderer.read().astype(int)
    camera.pan((40, 3))
    renderer.draw(world, camera)
    assert abs(renderer.read()[:-3, :-40] - before[3:, 40:]).max() <= 2


@pytest.mark.parametrize("zoom", [0.08, 0.3, 0.45])
def test_a_fine_pattern_is_its_mean_from_afar(draw, zoom):
    world = plain_world(256)
    checks = np.indices((64, 64, 3))[:2].sum(axis=0) % 2 * 255
    world.map.ground[:] = world.art.texture(checks)
    assert abs(draw(world, (128, 128), zoom)[..., :3].astype(int) - 128).max() <= 2


@pytest.mark.parametrize(("smooth", "least", "most"), [(None, 0.95, 1), (True, 0, 0.1)])
def test_pixel_art_stays_crisp(draw, smooth, least, most):
    world = plain_world()
    world.map.ground[:] = world.art.texture(quartered(1), smooth=smooth)
    picture = draw(world, zoom=4.3)
    assert least <= sum(count(picture, c) for c in (RED, GREEN, BLUE, WHITE)) / 320 / 240 <= most


@pytest.mark.parametrize("zoom", [1, 0.1])
def test_only_what_changed_is_uploaded(renderer, draw, zoom):
    world = plain_world(512)
    red = world.art.texture(solid(RED))
    world.map.rotation[:] = np.random.default_rng(0).integers(4, size=(512, 512))
    draw(world, (128, 128), zoom)
    draw(world, (128, 128), zoom)
    assert renderer.stats.uploaded_bytes == 0
    world.map.height[500, 500] = 1
    draw(world, (128, 128), zoom)
    assert renderer.stats.uploaded_bytes == 0
    world.map.ground[128:131, 128:131] = red
    assert at(draw(world, (128, 128), zoom), pixel_of((129.5, 129.5), (128, 128), zoom)) == RED
    assert 0 < renderer.stats.uploaded_bytes <= 16 * 16 * 64


@pytest.mark.parametrize("zoom", [1, 0.3, 0.06])
def test_after_any_edits_the_picture_is_that_of_a_fresh_renderer(draw, renderer, zoom):
    renderer.quality = "high"
    random, world = np.random.default_rng(1), iso.World(140, 140)
    values = {"height": [-2, 0.4, 1.5], "wall": [0, 2], "fluid": [0, 1, 2], "light": [-1, 0.5]}
    values |= {"ground": [-1, world.art.texture("sand")], "rotation": [1], "cliff": [0]}
    for _ in range(40):
        name = random.choice(list(values))
        (top, left), (tall, wide) = random.integers(58, 68, 2), random.integers(1, 5, 2)
        getattr(world.map, name)[top : top + tall, left : left + wide] = random.choice(values[name])
        picture = draw(world, (64, 64), zoom)
    with iso.Renderer((320, 240), quality=renderer.quality) as fresh:
        fresh.draw(world, iso.Camera((64, 64), zoom))
        assert np.array_equal(fresh.read(), picture)


def test_a_frame_costs_what_is_on_screen(renderer, draw):
    costs = []
    for side in 256, 2048:
        world = plain_world(side)
        world.map.rotation[:] = np.arange(side) % 4
        draw(world, (128, 128))
        costs.append(vars(renderer.stats).copy())
    assert costs[0] == costs[1]
    draw(world, (1024, 1024), 1 / 256)
    assert renderer.stats.instances < 320 * 240 / 16


def test_the_floor_does_not_show_through_the_rim_of_a_ridge_beside_the_unknown(draw):
    world = plain_world()
    world.map.ground[:18] = world.art.texture(solid(RED))
    world.map.ground[18:] = world.map.cliff[:] = world.art.texture(solid(BLUE))
    world.map.height[18], world.map.occluder[18:] = 2, True
    world.units.spawn(iso.UnitKind(), (2, 2))
    world.eyes = 0
    column = draw(world)[:, 60:200, :3].astype(int)
    below_the_rim = np.maximum.accumulate(column[..., 2] > 200)
    assert below_the_rim.any() and column[..., 0][below_the_rim].max() < 60


def test_a_sea_with_no_ground_under_it_fades_into_the_background(draw):
    world = plain_world()
    world.map.fluid[:], world.map.ground[:], world.map.background = 1, iso.NO_GROUND, (1, 0, 0)
    picture = draw(world, (30, 16))
    reds = [at(picture, pixel_of((x, 16, -0.25), (30, 16)))[0] for x in (28, 30.5, 31.9)]
    assert reds[0] < 100 < reds[1] < 200 and reds[2] > 240


def test_from_afar_painting_needs_no_new_mesh_but_a_hole_does(draw, monkeypatch):
    world, meshed, build_mesh = plain_world(64), [], terrain.build_mesh
    monkeypatch.setattr(terrain, "build_mesh", lambda *x: meshed.append(x) or build_mesh(*x))
    draw(world, (32, 32), 0.1)
    for ground, color, meshes in (world.art.texture(solid(RED)), RED, 0), (-1, BLACK, 1):
        meshed.clear()
        world.map.ground[26:38, 26:38] = ground
        assert at(draw(world, (32, 32), 0.1), (160, 120)) == color and len(meshed) == meshes
