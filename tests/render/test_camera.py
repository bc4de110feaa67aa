import numpy as np
import pytest

import isolume as iso
from helpers import BLUE, RED, at, pixel_of, plain_world, solid, stand

MIDDLE = 16, 16


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("name", ["TWO_TO_ONE", "TRUE_ISOMETRIC", "THREE_FOUR_FIVE", "TOP_DOWN"])
def test_drawing_picking_and_the_camera_agree(renderer, name, turns):
    world = plain_world(projection=getattr(iso.Projection, name))
    world.map.height[17, 15], world.map.ground[17, 15] = 1, world.art.texture(solid(RED))
    camera = iso.Camera(MIDDLE, 0.6, turns)
    renderer.draw(world, camera)
    pixel = camera.to_screen((15.5, 17.5), z=1)
    assert at(renderer.read(), pixel) == RED
    hit = renderer.pick(pixel)
    assert (hit.kind, hit.tile) == ("tile", (15, 17))
    assert hit.point == pytest.approx((15.5, 17.5, 1), abs=0.06)
    np.testing.assert_allclose(camera.to_world(pixel, z=1), (15.5, 17.5))


def test_zooming_keeps_the_place_under_the_cursor():
    camera = iso.Camera((40, 30), turns=1)
    before = camera.to_world((100, 650))
    camera.zoom_at((100, 650), 3)
    assert camera.zoom == 3
    np.testing.assert_allclose(camera.to_world((100, 650)), before, atol=0.04)


def test_following_is_the_same_at_any_frame_rate():
    slow, fast = iso.Camera(), iso.Camera()
    slow.follow((10, 4), 0.2, z=2)
    for _ in range(20):
        fast.follow((10, 4), 0.01, z=2)
    assert 5 < slow.center[0] < 10
    assert (*slow.center, slow.elevation) == pytest.approx((*fast.center, fast.elevation))


def test_a_direction_on_screen_turns_with_the_camera():
    np.testing.assert_allclose(iso.Camera().ground_direction((0, 1)), [0.5**0.5] * 2)
    np.testing.assert_allclose(iso.Camera(turns=2).ground_direction((0, 1)), [-(0.5**0.5)] * 2)


@pytest.mark.parametrize("options", [{"zoom": 0}, {"center": (np.nan, 0)}, {"turns": 0.5}])
def test_a_bad_camera_is_refused(options):
    with pytest.raises(iso.Error, match=next(iter(options))):
        iso.Camera(**options)


def test_pick_gives_what_is_really_seen(renderer, draw):
    world = plain_world()
    world.map.wall[16, 13] = 3
    stand(world, (12.6, 15.6))  # wholly behind the wall
    frame = solid(BLUE, 60, 90)
    frame[10:-10, 10:-10] = 0
    window = world.map.scenery.add(world.art.sprite(frame), (18, 17))
    world.units.remove(stand(world, (1, 1)))
    unit = stand(world, (17.5, 16.5))
    draw(world)

    def found(*point):
        hit = renderer.pick(pixel_of(point, MIDDLE))
        return hit.kind, hit.id, hit.tile

    assert found(12.6, 15.6, 0.5) == ("wall", None, (13, 16))
    assert found(17.5, 16.5, 0.5) == ("unit", unit, (17, 16))
    assert found(18, 17, 0.1) == ("scenery", window, (18, 17))
    assert found(16.8, 15.3) == ("tile", None, (16, 15))
    assert renderer.pick((-1, 5)) is None
    draw(world, (-20, -20))
    assert renderer.pick((5, 5)) is None


def test_pick_finds_point_sprites_and_the_cell_of_upright_art(renderer, draw):
    world = plain_world()
    layer = world.map.add_image_layer()
    layer.tile[20, 12] = world.art.tile(solid(BLUE, 64, 200), upright=True)
    unit = stand(world, MIDDLE)
    draw(world, zoom=0.125)
    assert renderer.pick((160, 118)).id == unit
    assert renderer.pick(pixel_of((12.5, 20.5, 4), MIDDLE, 0.125)).tile == (12, 20)
