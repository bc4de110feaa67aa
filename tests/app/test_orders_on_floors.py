"""Mouse orders, health bars and the minimap, on a map with a bridge."""

import numpy as np
import pytest

import isolume as iso
from isolume.net.players import Player, Players
from isolume.ui.health_bars import FRIENDLY
from isolume.ui.minimap import Minimap
from storeys import bridge_world

ABOVE, BELOW, BESIDE = range(3)


class Bridge(iso.Game):
    def setup(self):
        self.world, self.orders = bridge_world(), iso.MouseOrders(edge_scroll=False)
        places = [(17.5, 16), (19.5, 14.4), (22, 21)]
        self.world.units.spawn(iso.UnitKind(speed=12), places, floor=[1, 0, 0])
        self.camera.center, self.camera.zoom = (19, 15), 0.7

    def draw(self):
        super().draw()
        self.hud.health_bars(self.world, self.camera)
        with self.hud.panel("bottom-right"):
            self.hud.minimap(self.world, self.camera, 160)


@pytest.fixture
def test(play):
    return play(Bridge)


def test_a_box_leaves_out_what_a_floor_hides_and_the_keys_choose_the_floor(test):
    for key, floor, taken in ("page_up", None, [ABOVE, BESIDE]), ("page_down", 0, [BELOW, BESIDE]):
        test.press(key)
        test.picture()
        test.drag((100, 20), (450, 340))
        assert (test.game.camera.floor, sorted(test.game.orders.selected)) == (floor, taken)


def test_clicks_and_lines_go_to_the_floor_that_is_seen(test):
    units, test.game.orders.selected = test.game.world.units, [ABOVE, BESIDE]
    test.drag(test.pixel_of((20, 16), 2.5), test.pixel_of((24, 16), 2.5), "mouse_right")
    test.run(6, draw=False)
    assert (units.floor[[ABOVE, BESIDE]] == 1).all()
    assert np.allclose(units.position[[ABOVE, BESIDE]].mean(axis=0), (22, 16), atol=0.4)
    test.game.orders.selected = [BELOW]
    test.click(test.pixel_of((16, 16), 2.5), "mouse_right")
    test.run(4, draw=False)
    assert np.allclose([*units.position[BELOW], units.z[BELOW]], (16, 16, 2.5), atol=0.2)


def test_a_right_click_on_the_minimap_orders_to_the_floor_that_it_shows(test):
    game = test.game
    game.orders.selected = [BESIDE]
    for game.camera.floor, floor in (None, 1), (0, 0):
        test.picture()
        _, box = game.hud._minimaps[game.world].shown
        test.click(np.add(box[:2], np.divide(box[2:], 2)), "mouse_right")
        test.run(5, draw=False)
        assert game.world.units.floor[BESIDE] == floor
        assert np.allclose(game.world.units.position[BESIDE], (20, 16), atol=0.5)


def test_a_health_bar_is_over_a_unit_on_a_deck_and_none_is_under_it(test):
    units, green = test.game.world.units, np.round(np.multiply(FRIENDLY, 255))

    def bar_rows():
        return np.nonzero((abs(test.picture()[:250, :, :3] - green) <= 1).all(axis=2))[0]

    units.damage(BELOW, 10)
    assert not len(bar_rows())
    units.damage(ABOVE, 10)
    assert 15 < test.pixel_of(units.position[ABOVE], 2.5)[1] - bar_rows().mean() < 50


def test_the_minimap_shows_a_deck_only_once_it_is_known():
    world = bridge_world()
    minimap = Minimap(world)
    assert (minimap.picture(world)[16, 20] != minimap.picture(world, 0)[16, 20]).any()
    world.eyes, world.sight_mode = 0, "fog"
    world.units.spawn(iso.UnitKind(sight=3), (20, 16), floor=1)
    assert minimap.picture(world)[16, 22].any() and not minimap.picture(world, 0)[16, 22].any()


def test_a_player_joins_on_the_floor_of_the_start():
    world = bridge_world()
    world.add(iso.Marker((20, 16), name="start", floor=1))
    Players(world).equip(Player(1, "Ann", "", world.name))
    assert world.units.floor[world.units.ids].tolist() == [1]


def test_heights_and_pixels_are_found_on_any_floor(test):
    world, places = test.game.world, [(17.5, 15.5)] * 2
    deck = world.map.floors[1].height_at(places[0])
    assert deck > 1 and world.map.height_at(places, floor=[1, 0]).tolist() == [deck, 0]
    hit = test.renderer.pick(test.pixel_of((19.5, 16.5), floor=1))
    assert (hit.tile, hit.floor) == ((19, 16), 1)
    with pytest.raises(iso.Error, match="no floor 5"):
        test.pixel_of(places[0], floor=5)


def test_a_wall_that_is_dragged_past_the_end_of_a_deck_stays_straight(play):
    world = iso.World(32, 32)
    deck, game = world.map.add_floor(), iso.Game(world, iso.Camera((16, 16), 0.4))
    deck.ground[14:18, 10:22], deck.height[14:18, 10:22] = 0, 2.5
    game.orders, test = iso.MouseOrders(), play(game, (640, 400))
    game.orders.pending = iso.UnitKind(wall=1)
    test.drag(*(game.camera.to_screen((x, 15.5), 2.5) for x in (12.5, 25.5)))
    assert world.units.position[:].tolist() == [[x + 0.5, 15.5] for x in range(12, 22)]
    assert (world.units.floor[:] == 1).all()
