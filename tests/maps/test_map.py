import numpy as np
import pytest
from PIL import Image

import isolume as iso
from helpers import RED, solid


@pytest.mark.parametrize(
    ("projection", "along_x", "along_y"),
    [
        (iso.Projection.TWO_TO_ONE, (32, 16), (-32, 16)),
        (iso.Projection.TRUE_ISOMETRIC, (32, 32 * np.tan(np.pi / 6)), (-32, 32 / 3**0.5)),
        (iso.Projection.THREE_FOUR_FIVE, (0.8 * 40, 0.6 * 40), (-32, 24)),
        (iso.Projection.TOP_DOWN, (64, 0), (0, 64)),
        (iso.Projection(50, 18), (25, 9), (-25, 9)),
    ],
)
def test_projection_presets(projection, along_x, along_y):
    up = 0, -np.hypot(*along_y)
    np.testing.assert_allclose(projection._matrix()[:, :2], [along_x, along_y, up], atol=1e-9)
    np.testing.assert_allclose(projection._matrix(turns=1)[0, :2], along_y, atol=1e-9)


def test_small_steps_are_slopes_and_large_ones_cliffs():
    map = iso.World(12, 4).map
    map.height[:, 3:], map.height[:, 8:] = 0.5, 3
    heights = map.height_at([(x, 2) for x in (1.5, 2.5, 3, 3.5, 7.99, 8.01)])
    np.testing.assert_allclose(heights, [0, 0.125, 0.25, 0.375, 0.5, 3])


def test_what_blocks_walking():
    world = iso.World(16, 1)
    map = world.map
    map.wall[0, 1], map.height[0, 2], map.nav[0, 3] = 1, -1.5, iso.Nav.IMPASSABLE
    map.fluid[0, 4:6], map.height[0, 5] = iso.Fluid.WATER, 0.25
    map.nav[0, 6], map.occluder[0, 7] = iso.Nav.SWIM, True
    house = map.scenery.add(world.art.sprite(solid(RED)), (10, 0.5), footprint=(2, 1))
    assert np.flatnonzero(~world.walkable()).tolist() == [1, 2, 3, 4, 6, 9, 10]
    map.scenery.remove(house)
    assert world.walkable()[0, 9:].all()


def test_a_deck_carries_units_over_water():
    world = iso.World(16, 16)
    world.map.fluid[:, 6:10] = iso.Fluid.WATER
    first, _ = world.map.scenery.add("bridge", [(8, 8), (8, 9)])
    assert np.flatnonzero(world.walkable()[:, 8]).tolist() == [7, 8, 9]
    assert world.map.height_at((8, 8)) == pytest.approx(0.1)
    world.map.scenery.remove(first)
    assert np.flatnonzero(world.walkable()[:, 8]).tolist() == [8, 9]


def test_one_picture_gets_one_number_from_any_source(tmp_path):
    art = iso.World(1, 1).art
    Image.fromarray(solid(RED)).convert("P").save(path := tmp_path / "é red.png")
    assert art.texture(path) == art.texture(str(path)) == art.texture(solid(RED)[..., :3])
    assert art.texture(path) != art.texture("sand")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda art: art.texture("gras"), "did you mean 'grass'"),
        (lambda art: art.texture("none.png"), "none.png: No such file"),
        (lambda art: art.texture(np.zeros((4, 4))), "height, width, 3 or 4"),
        (lambda art: art.sprite(solid(RED), frame_size=(3, 8)), "does not divide"),
        (lambda art: art.sprite(solid(RED), animations={"a": iso.Animation([1])}), "frame 1"),
        (lambda art: art.sprite(solid(RED), colour=1), "colour"),
        (lambda art: art.tile(solid(RED), flip="x"), "letters"),
        (lambda art: art.fluid(iso.FluidStyle((2, 0, 0), (0, 0, 0))), "from 0 to 1"),
    ],
)
def test_bad_art_is_refused(call, cause):
    with pytest.raises(iso.Error, match=cause):
        call(iso.World(1, 1).art)
