from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

import isolume as iso
from helpers import BLUE, GREEN, RED, WHITE, at, count, moonlit, plain_world, solid, stand
from isolume.render.flat import flat_picture
from isolume.render.gpu.outline import BOX, outline


def diamond(color):
    y, x = np.indices((32, 64)) + 0.5
    return solid(color, 64, 32) * (abs(x - 32) / 2 + abs(y - 16) < 16)[..., None]


def floored(side=32):
    world = iso.World(side, side)
    world.map.ground[:] = iso.NO_GROUND
    world.map.add_image_layer("floor").tile[:] = world.art.tile(diamond(WHITE))
    return world


def test_wide_art_is_painted_in_tileds_order_across_regions_and_pages():
    random, world = np.random.default_rng(0), iso.World(36, 36)
    world.map.ground[:] = iso.NO_GROUND
    arts = [solid(random.integers(256, size=3), 200, 90, alpha) for alpha in (255, 255, 128, 255)]
    numbers = np.array([0, *(world.art.tile(art, (-60, 7)) for art in arts)])
    expected = Image.new("RGBA", (2800, 1500))
    for _ in range(2):
        picks = random.integers(1, 5, (36, 36)) * (random.random((36, 36)) < 0.4)
        world.map.add_image_layer().tile[:] = numbers[picks]
        for y, x in sorted(np.argwhere(picks).tolist(), key=lambda cell: (sum(cell), cell[1])):
            corner = 1200 + (x - y) * 32, 100 + (x + y) * 16
            expected.alpha_composite(Image.fromarray(arts[picks[y, x] - 1]), corner)
    expected, actual = (
        np.array(p.crop(p.getbbox()).convert("RGBa"), int) for p in (expected, flat_picture(world))
    )
    assert abs(actual - expected).max() <= 2


@pytest.mark.parametrize("zoom", [0.13, 0.31, 0.5, 0.83, 1, 1.37, 2, 3.3])
def test_diamonds_show_no_seams(draw, zoom):
    assert draw(floored(128), (64.3, 63.8), zoom)[..., :3].min() >= 250


@pytest.mark.parametrize(
    ("place", "upright", "shown"),
    [((15.6, 15.6), None, 0), ((17.2, 17.2), None, 640), ((15.6, 15.6), False, 640)],
)
def test_units_pass_behind_art_that_rises(draw, place, upright, shown):
    world = floored()
    trees = world.map.add_image_layer("trees")
    trees.tile[16, 16], trees.upright = world.art.tile(solid(GREEN, 64, 128)), upright
    stand(world, place)
    assert count(draw(world), RED) == shown


def test_units_walk_over_rugs_and_over_a_thick_floor(draw):
    world = iso.World(32, 32)
    world.map.add_image_layer().tile[:] = world.art.tile(solid(GREEN, 64, 64))
    world.map.add_image_layer().tile[:] = world.art.tile(diamond(BLUE))
    stand(world, (16.1, 16.1))
    assert count(draw(world), RED) == 640


def block():
    picture = Image.new("RGBA", (64, 64))
    ImageDraw.Draw(picture).polygon(
        [(0, 16), (32, 0), (64, 16), (64, 48), (32, 64), (0, 48)], GREEN
    )
    return picture


@pytest.mark.parametrize(
    ("cells", "walls", "shown"),
    [
        (np.s_[12:20, 12:20], np.s_[:0], 640),  # an area is a floor
        (np.s_[16, 12:20], np.s_[:0], 0),  # a line is a wall
        (np.s_[16, 12:20], np.s_[0], 640),  # unless the map says that units walk on it
        (np.s_[12:20, 12:20], np.s_[12:20], 0),
    ],
)
def test_blocks_that_units_walk_on_do_not_bury_them(draw, cells, walls, shown):
    world = floored()
    world.map.add_image_layer().tile[cells] = world.art.tile(block())
    stand(world, (16.5, 16.5))
    draw(world)
    world.map.nav[walls] = iso.Nav.IMPASSABLE
    assert count(draw(world), RED) == pytest.approx(shown, abs=80 * (not shown))


@pytest.mark.parametrize("upright", [None, True])
@pytest.mark.parametrize(("place", "shown"), [((15.4, 15.4), 0), ((17.3, 17.3), 640)])
def test_a_picture_in_slices_hides_what_the_whole_would(draw, upright, place, shown):
    world = floored()
    house = world.map.add_image_layer()
    house.tile[range(13, 17), range(13, 17)], house.upright = (
        world.art.tile(solid(GREEN, 64, 32)),
        upright,
    )
    stand(world, place)
    assert count(draw(world), RED) == shown


@pytest.mark.parametrize(
    ("upright", "blocks", "shown"), [(None, 1, 0), (None, 0, 640), (True, 0, 0)]
)
def test_slices_on_square_cells_stand_up_if_their_foot_blocks_the_way(draw, upright, blocks, shown):
    world = plain_world(projection=iso.Projection.TOP_DOWN)
    world.map.add_image_layer()
    tree = world.map.add_image_layer()
    tree.tile[14:17, 15:18], tree.upright = world.art.tile(solid(GREEN, 64)), upright
    world.map.nav[16, 16] = iso.Nav.IMPASSABLE * blocks
    stand(world, (15.5, 15.5))
    assert count(draw(world), RED) == shown


def test_a_tile_with_soft_art_above_it_shows_no_seams(draw):
    world, art = floored(64), np.vstack([solid(WHITE, 64, 32, alpha=40), diamond(WHITE)])
    art[:32, :16] = art[:32, 48:] = art[:12] = 0
    world.map.image_layers[0].tile[:] = world.art.tile(art)
    assert all(draw(world, (32, 32), zoom)[..., :3].min() >= 243 for zoom in (0.6, 1.3))


def test_an_edit_uploads_only_the_pages_that_it_touches(renderer, draw):
    world = floored(256)
    blue = world.art.tile(diamond(BLUE))
    draw(world, (20, 20))
    world.map.image_layers[0].tile[200, 200] = blue
    draw(world, (20, 20))
    assert renderer.stats.uploaded_bytes == 0
    world.map.image_layers[0].tile[20, 20] = blue
    assert count(draw(world, (20, 20)), BLUE) == 64 * 16
    assert renderer.stats.uploaded_bytes < 40_000


def test_image_layers_take_tint_opacity_and_light(draw):
    world = plain_world(color=(0, 0, 0))
    layer = world.map.add_image_layer()
    layer.tile[:] = world.art.tile(diamond(WHITE))
    layer.tint, layer.opacity = (1, 0.5, 0), 0.5
    assert at(draw(world), (160, 136)) == (128, 64, 0)
    world.map.light[15:18, 15:18] = -1
    np.testing.assert_allclose(at(draw(world), (160, 136)), moonlit((128, 64, 0)), atol=2)
    layer.visible = False
    assert at(draw(world), (160, 136)) == (0, 0, 0)


def test_parallax_slows_a_layer(draw):
    world = plain_world()
    layer = world.map.add_image_layer()
    layer.tile[16, 16] = world.art.tile(solid(BLUE, 10))
    layer.parallax, layer.parallax_center = (0.5, 1), (16, 16)
    lefts = [np.argwhere(draw(world, c)[..., 2] == 255)[0, 1] for c in [(16, 16), (17, 15)]]
    assert lefts == [128, 96]


def test_ready_drawn_art_fixes_the_angle(draw):
    world = floored()
    stand(world, (18, 16))
    assert np.array_equal(draw(world, turns=1), draw(world))


@given(st.integers(0, 999), st.sampled_from([1, 0.7, 0.3, 2.5]))
def test_a_tiles_outline_cuts_nothing_off(draw, seed, zoom):
    random, picture = np.random.default_rng(seed), Image.new("RGBA", (96, 64))
    corners = random.integers(0, (97, 65), (4, 2))
    ImageDraw.Draw(picture).polygon(corners.ravel().tolist(), (255, 0, 0, 200))

    def drawn():
        world = plain_world()
        world.map.add_image_layer("").tile[15:17, 15] = world.art.tile(picture)
        return draw(world, zoom=zoom)

    with mock.patch("isolume.render.gpu.atlas.outline", lambda pixels: np.array(BOX)):
        whole = drawn()
    np.testing.assert_allclose(drawn(), whole, atol=3)


def test_a_diamond_is_drawn_as_a_diamond():
    y, x = np.indices((32, 64)) + 0.5
    pixels = solid(RED, 64, 32) * (abs(x - 32) + 2 * abs(y - 16) <= 32)[..., None]
    corners = sorted(outline(pixels).reshape(4, 2).round(1).tolist())
    np.testing.assert_allclose(corners, [(0, 0.5), (0.5, 0), (0.5, 1), (1, 0.5)], atol=0.11)


def test_from_afar_the_tiles_drawn_follow_the_picture_and_leave_no_gaps(draw, renderer):
    drawn = []
    for side in 512, 2048:
        world = iso.World(side, side)
        world.map.ground[:] = iso.NO_GROUND
        layer = world.map.add_image_layer("")
        layer.tile[:] = world.art.tile(solid(RED, 64, 32))
        layer.tile[:, side // 2 :] = world.art.tile(solid(BLUE, 64, 32))
        picture = draw(world, (side / 2, side / 2), 8 / side)
        assert (
            count(picture[100:140, 100:220], RED) + count(picture[100:140, 100:220], BLUE) == 4800
        )
        assert (at(picture, (140, 110)), at(picture, (180, 130))) == (RED, BLUE)
        drawn.append(renderer.stats.instances)
    assert drawn[1] < 1.1 * drawn[0] < 512**2 / 4
