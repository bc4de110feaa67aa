import numpy as np
import pytest

import isolume as iso
from helpers import BLUE, RED, count, plain_world, solid

SPEAR, BOW = (iso.UnitKind(sprite=iso.Sprite.load(solid(color, 16, 40))) for color in (RED, BLUE))


class Battle(iso.Game):
    def setup(self):
        self.world, self.orders = plain_world(), iso.MouseOrders()
        self.world.units.spawn(SPEAR, [(14, 16), (16, 14), (2, 2)])
        self.world.units.spawn(BOW, [(16, 16), (18, 18)], team=[0, 1])

    def draw(self):
        super().draw()
        self.hud.health_bars(self.world, self.camera)
        with self.hud.panel("bottom-right"):
            self.clicked = self.hud.minimap(self.world, self.camera, 128)


@pytest.fixture
def test(play):
    return play(Battle)


def on(test, unit):
    return test.pixel_of(test.game.world.units.position[unit], 0.5)


def selected(test):
    return sorted(test.game.orders.selected.tolist())


def test_click_shift_click_double_click_and_box(test):
    bare = test.picture()
    test.click(on(test, 0))
    assert selected(test) == [0] and (test.picture() != bare).any()
    test.hold("left_shift")
    for unit in 3, 4, 0:
        test.click(on(test, unit))
    assert selected(test) == [3]
    test.release("left_shift")
    test.run(1)
    for _ in range(2):
        test.click(on(test, 1))
    assert selected(test) == [0, 1], "those of its kind that are on screen"
    test.drag((300, 100), (420, 300))
    assert selected(test) == [1, 3]
    test.click((600, 320))  # on the minimap's panel
    assert selected(test) == [1, 3]
    test.click((50, 50))
    assert selected(test) == []


def test_right_click_moves_shift_queues_and_an_enemy_is_chased(test):
    units = test.game.world.units
    test.click(on(test, 0))
    test.click(test.pixel_of((13, 18)), "mouse_right")
    test.hold("left_shift")
    test.click(test.pixel_of((12, 14)), "mouse_right")
    test.release("left_shift")
    test.run(0.6)
    assert units.position[0, 1] > 17.5
    test.run(2)
    np.testing.assert_allclose(units.position[0], (12, 14), atol=0.05)
    test.click(on(test, 4), "mouse_right")
    test.run(4)
    assert np.hypot(*(units.position[0] - units.position[4])) < 1


def test_control_groups_outlive_their_dead_and_find_the_camera(test):
    test.game.orders.selected = [0, 2]
    test.press("left_control", "4")
    test.click(on(test, 3))
    test.game.world.units.remove(0)
    test.press("4")
    assert selected(test) == [2] and test.game.camera.center == (16, 16)
    test.press("4")
    assert test.game.camera.center == (2, 2)


def test_the_edge_scrolls_only_while_the_cursor_is_in_the_window(test):
    test.point((639, 100))
    test.run(0.1)
    x, y = center = test.game.camera.center
    assert x - 16 == pytest.approx(16 - y) and x > 17
    test.game.input.cursor_inside = False
    test.run(0.1)
    assert test.game.camera.center == center


def test_the_minimap_shows_fog_hides_enemies_and_takes_clicks(test):
    world, corner = test.game.world, np.s_[264:328, 480:608]
    world.art.team_colors[1] = 1, 0, 0
    world.units.position[4] = 27, 27
    test.run(0.2)
    before = test.picture()[corner]
    world.eyes, world.sight_mode = 0, "fog"
    after = test.picture()[corner]
    assert count(before, (255, 50, 50)) > 0 == count(after, (255, 50, 50))
    assert count(after, (0, 0, 0)) > count(before, (0, 0, 0)) + 500
    test.point((576, 296))
    test.hold("mouse_left")
    test.run(0.1)
    np.testing.assert_allclose(test.game.camera.center, (24, 8), atol=0.6)


def test_health_bars_show_the_hurt_in_one_draw(test):
    world = test.game.world
    green = 102, 217, 77
    world.units.damage(0, 25)
    three_quarters = count(test.picture(), green)
    world.units.damage(0, 50)
    assert three_quarters == 3 * count(test.picture(), green) > 0
    crowd = world.units.spawn(SPEAR, np.random.default_rng(0).uniform(12, 20, (300, 2)))
    for _ in "drawn afresh", "kept":
        test.picture()
    calls = test.renderer.stats.draw_calls
    world.units.damage(crowd, 5)
    test.picture()
    assert test.renderer.stats.draw_calls == calls


def test_f3_steps_through_its_views_and_back(test):
    world = test.game.world
    world.map.occluder[12, 18], world.map.nav[14, 18] = True, iso.Nav.SLOW
    world.units.move_to(0, (25, 16))
    test.run(0.1)
    test.game.paused, pictures = True, [test.picture()[:250, 260:]]
    for _ in range(6):
        test.press("f3")
        pictures.append(test.picture()[:250, 260:])
    assert [(each != pictures[0]).any() for each in pictures[1:]] == [False, *[True] * 4, False]


def test_a_box_takes_buildings_only_if_it_holds_nothing_else(test):
    kind = iso.UnitKind(sprite=SPEAR.sprite, building=True)
    hall = test.game.world.units.spawn(kind, (13.5, 18.5))
    test.run(0.1)
    test.drag((100, 60), (520, 300))
    assert selected(test) == [0, 1, 3]
    x, y = on(test, hall)
    test.drag((x - 9, y - 9), (x + 9, y + 9))
    assert selected(test) == [hall]


def test_a_click_that_the_game_consumes_gives_no_order(test):
    test.click(on(test, 0))
    test.game.update = lambda seconds: test.game.input.consume("order")
    test.click(test.pixel_of((12, 16)), "mouse_right")
    assert not test.game.world.units.moving(0)


def test_on_high_ground_the_camera_turns_about_its_middle_and_orders_reach_the_dark(test):
    world = test.game.world
    world.map.height[:] = 3.5
    test.run(0.1)
    middle = test.renderer.pick((320, 180)).point
    test.press("e")
    assert test.game.camera.turns == 1
    assert test.renderer.pick((320, 180)).point == pytest.approx(middle, abs=0.1)
    world.sight_mode, world.eyes, world.units.sight = "fog", 0, 1
    test.game.orders.selected = np.array([0])
    test.run(0.5)
    test.click(test.pixel_of((22, 19)), "mouse_right")
    assert world.units.route(0)[-1] == pytest.approx((22, 19), abs=0.1)


def test_the_player_cannot_lose_the_map(test):
    test.game.world.map.height[20:22, 20:22] = 12
    test.point((0, 180))
    test.run(5, draw=False)
    assert test.game.camera.center == pytest.approx((0, 32), abs=0.1)
    test.point((320, 180))
    test.hold("minus")
    test.run(5, draw=False)
    assert test.game.camera.zoom == pytest.approx(640 / 4 / (32 * 64))


def test_the_minimap_shows_a_building_only_once_it_is_seen(test):
    world = test.game.world
    world.eyes, world.units.sight = 0, 3
    test.run(0.5)
    before = test.picture()
    kind = iso.UnitKind(sprite=iso.Sprite.load(solid(RED), footprint=(3, 3)), building=True)
    hall = world.units.spawn(kind, (28, 28), team=1)
    test.run(0.5)
    assert (test.picture() == before).all()
    world.units.team[hall], world.units.sight[hall] = 0, 0
    test.run(0.5)
    assert (test.picture() != before).any()


def test_dragging_with_the_right_button_shows_a_line_and_sends_units_to_it(test):
    units, ids = test.game.world.units, np.array([0, 1, 3])
    test.game.orders.selected = ids
    test.game.world.units.speed[ids] = 0
    test.point(test.pixel_of((12, 18)))
    test.hold("mouse_right")
    test.run(1)
    before = test.picture()
    test.point(test.pixel_of((12, 15)))
    test.run(0.1)
    assert (test.picture() != before).any(axis=2).sum() > 100
    test.release("mouse_right")
    test.game.world.units.speed[ids] = 3
    test.run(5)
    np.testing.assert_allclose(units.position[ids, 0], 12, atol=0.1)
    np.testing.assert_allclose(np.sort(units.position[ids, 1]), (15.78, 16.5, 17.22), atol=0.1)
    np.testing.assert_allclose(units.heading[ids], np.pi, atol=0.05)


SWORD = iso.UnitKind(sprite=SPEAR.sprite, sight=2, speed=6, weapon=iso.Weapon(damage=100))


@pytest.fixture
def swordsman(test):
    units = test.game.world.units
    units.remove(units.ids[:4])
    test.game.orders.selected = units.spawn(SWORD, [(12, 16)])
    test.run(0.1)
    return test.game.orders.selected[0]


def test_a_right_click_attacks_and_queues_with_waypoints_shown(test, swordsman):
    units, bare = test.game.world.units, test.picture()
    test.game.paused = True
    test.click(test.pixel_of((14, 12)), "mouse_right")
    test.hold("left_shift")
    test.click(on(test, 4), "mouse_right")
    test.release("left_shift")
    test.run(1)
    assert units.waypoints(swordsman)[:, :2] == pytest.approx(
        np.array([(14, 12), (18, 18)]), abs=0.1
    )
    x, y = test.pixel_of((16, 15)).astype(int)
    assert (test.picture() != bare)[y - 2 : y + 2, x - 2 : x + 2].any()
    test.game.paused = False
    test.run(3, draw=False)
    assert not units.alive(4)


@pytest.mark.parametrize("on_minimap", [False, True])
def test_keys_give_attack_move_patrol_hold_and_stop(test, swordsman, on_minimap):
    units, minimap = test.game.world.units, test.game.hud._minimaps[test.game.world]
    units.position[4], box = (14, 17), minimap.shown[1]
    place = np.add(box[:2], np.divide(box[2:], 2)) if on_minimap else test.pixel_of((16, 16))
    test.press("r")
    test.click(place, "mouse_right" if on_minimap else "mouse_left")
    test.run(2, draw=False)
    assert not units.alive(4) and units.position[swordsman] == pytest.approx((16, 16), abs=0.5)
    assert selected(test) == [swordsman] and test.game.orders.pending is None
    test.press("t")
    test.click(test.pixel_of((13, 16)))
    test.run(3, draw=False)
    assert units.moving(swordsman)
    test.press("x")
    assert not units.moving(swordsman)
    test.press("h")
    assert units._table["holding"][units._table.rows(swordsman)]


def test_an_aimed_order_takes_an_enemy_or_the_minimap_and_a_right_click_cancels_it(test, swordsman):
    game, units = test.game, test.game.world.units
    box, center = game.hud._minimaps[game.world].shown[1], game.camera.center
    test.press("r")
    test.click(test.pixel_of((16, 16)), "mouse_right")
    assert game.orders.pending is None and not units.moving(swordsman)
    test.press("r")
    test.click(np.add(box[:2], np.multiply(box[2:], (0.5, 0.8))))
    assert units.moving(swordsman) and game.camera.center == center
    test.press("r")
    test.click(np.subtract(test.pixel_of(units.position[4]), (0, 6)))
    assert units.quarry(swordsman) == 4


def test_shift_queues_one_waypoint_for_a_line_and_repeats_an_aimed_order_while_held(
    test, swordsman
):
    units = test.game.world.units
    units.speed[swordsman] = 0.01
    test.click(test.pixel_of((10, 20)), "mouse_right")
    test.hold("left_shift")
    test.drag(test.pixel_of((14, 18)), test.pixel_of((18, 14)), "mouse_right")
    test.click(test.pixel_of((12, 12)), "mouse_right")
    test.press("r")
    for place in (15, 12), (18, 12):
        test.click(test.pixel_of(place))
    test.release("left_shift")
    test.run(0.05)
    wanted = [[10, 20], [16, 16], [12, 12], [15, 12], [18, 12]]
    assert units.waypoints(swordsman)[:, :2].round().tolist() == wanted
    assert test.game.orders.pending is None


def test_what_the_player_cannot_afford_is_red_and_is_not_built(test):
    world, orders = test.game.world, test.game.orders
    orders.affordable = lambda game, kind: 2 if kind.wall else 0
    orders.pending = iso.UnitKind(sprite="cottage", building=True)
    test.click(test.pixel_of((16, 12)))
    assert orders.pending and not world.units.of_kind(orders.pending).size
    orders.pending = iso.UnitKind(wall=1)
    test.point(test.pixel_of((12.5, 18.5)))
    test.hold("mouse_left")
    test.run(0.05)
    test.point(test.pixel_of((15.5, 18.5)))
    picture = test.picture().astype(int)
    tiles = (test.pixel_of((x + 0.5, 18.5)) for x in range(12, 16))
    assert [np.subtract(*picture[int(y), int(x), :2]) > 0 for x, y in tiles] == [0, 0, 1, 1]
    test.release("mouse_left")
    test.run(0.05)
    assert np.argwhere(world.map.wall == 1).tolist() == [[18, 12], [18, 13]]


def test_walls_are_dragged_out_and_picked_and_a_building_gets_a_rally_point(test, swordsman):
    world, orders = test.game.world, test.game.orders
    orders.pending = wall = iso.UnitKind(wall=1)
    test.drag(test.pixel_of((12.5, 18.5)), test.pixel_of((15.5, 20.5)))
    assert len(world.units.of_kind(wall)) == (world.map.wall == 1).sum() == 6
    hit = test.renderer.pick(test.pixel_of((15.5, 20.5), 1))
    assert (hit.kind, hit.tile) == ("unit", (15, 20)) and orders.pending is None
    orders.pending = hall = iso.UnitKind(sprite="cottage", building=True)
    test.click(test.pixel_of((16, 12)))
    orders.selected = world.units.of_kind(hall)
    test.click(test.pixel_of((19, 15)), "mouse_right")
    assert world.units.waypoints(orders.selected[0])[0] == pytest.approx((19, 15, 0), abs=0.1)
