"""Centring the camera on high ground, and a selection box while the camera moves."""

import pickle

import numpy as np
import pytest

import isolume as iso
from helpers import SIZE, plain_world, stand

MIDDLE = pytest.approx(np.divide(SIZE, 2), abs=1)


def plateau():
    world = plain_world()
    world.map.height[10:, 10:] = 6
    return world


def test_the_first_view_a_group_and_the_minimap_centre_on_high_ground(play):
    class Battle(iso.Game):
        def draw(self):
            super().draw()
            self.hud.minimap(self.world, self.camera, 128)

    test = play(Battle(world := plateau()), SIZE)
    assert test.pixel_of((16, 16)) == MIDDLE
    test.game.orders = iso.MouseOrders(edge_scroll=False)
    for place in (4, 4), (25, 20):
        test.game.orders.groups[1] = stand(world, [place])
        test.press("1")
        test.press("1")
        assert test.pixel_of(place) == MIDDLE
    for pixel, place in ((80, 24), (4, 4)), ((80, 64), (24, 24)):
        test.click(pixel)
        assert test.pixel_of(place) == MIDDLE


def test_following_minds_the_ground_of_the_present_world_unless_given_a_height(play):
    test = play(plain_world(), SIZE)
    camera, test.game.world = test.game.camera, plateau()
    camera.follow((20, 20), 10)
    assert test.pixel_of((20, 20)) == MIDDLE
    camera.follow((20, 20), 10, z=0)
    assert camera.to_screen((20, 20)) == MIDDLE
    assert pickle.loads(pickle.dumps(camera)).center == camera.center


def test_the_camera_goes_with_the_hero_to_high_ground_on_another_level(play):
    world = plain_world()
    world.levels.add("hills", plateau())
    world.hero = stand(world, (2, 2))
    test = play(world, SIZE)
    world.teleport(world.hero, (20, 20), "hills")
    test.run(0.1)
    assert test.game.camera.elevation == 6 and test.pixel_of((20, 20)) == MIDDLE


def test_an_assigned_center_keeps_the_assigned_elevation(play):
    camera = play(plateau(), SIZE).game.camera
    camera.pan((5, 5))
    assert camera.elevation == 6
    camera.center = 4, 4
    assert camera.elevation == 0
    camera.elevation = 2
    camera.center_on((20, 20))
    camera.center = 4, 4
    assert camera.elevation == 2


@pytest.mark.parametrize(
    "move",
    [
        lambda camera: camera.pan((900, 0)),
        lambda camera: camera.zoom_at((160, 120), 3),
        lambda camera: camera.center_on((20, 12)),
        lambda camera: camera.turn(2),
    ],
    ids=["pan", "zoom", "follow", "turn"],
)
def test_the_corner_of_a_selection_box_stays_on_the_ground(play, move):
    test = play(world := plateau(), SIZE)
    game = test.game
    game.orders = iso.MouseOrders(edge_scroll=False)
    stand(world, [(15, 17), (17, 15), (12, 20)])
    test.point(test.pixel_of((13, 16.5)))
    test.hold("mouse_left")
    test.run(1 / 30)
    move(game.camera)
    test.point(test.pixel_of((19, 15.5)))
    test.run(1 / 30)
    test.release("mouse_left")
    test.run(1 / 30)
    assert game.orders.selected.tolist() == [0, 1]


def test_the_ground_at_a_pixel_is_found_behind_what_stands_on_a_hill(play):
    world = iso.World(32, 32)
    world.map.height[:] = 3
    tower = world.map.scenery.add("tower", (16, 16))
    test = play(world, SIZE)
    pixel = test.pixel_of((14.5, 14.5))
    hit = test.game.ground_at(pixel)
    assert test.renderer.pick(pixel).id == tower
    assert (hit.kind, hit.tile) == ("tile", (14, 14))
    assert hit.point == pytest.approx((14.5, 14.5, 3), abs=0.02)
