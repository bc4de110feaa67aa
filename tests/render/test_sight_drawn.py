import numpy as np
import pytest

import isolume as iso
from fogged import Line
from helpers import BLACK, BLUE, RED, at, count, pixel_of, plain_world, solid, stand

MIDDLE = 16, 16
WHOLE = 16 * 40


@pytest.fixture
def rooms():
    """A low wall down x = 16, with a door that flag 0 opens, and a viewer west of it."""
    world = plain_world()
    world.map.wall[:, 16], world.map.occluder[:, 16] = 0.1, True
    world.add(iso.WallDown((16, 16, 1, 1)))
    stand(world, (14.5, 16.5), BLUE)
    world.eyes = 0
    return world


def test_a_closed_room_is_black_whatever_is_in_it_and_nothing_there_is_picked(
    rooms, draw, renderer
):
    rooms.hour = 0
    empty = draw(rooms)
    rooms.map.fluid[14:16, 18:20] = iso.Fluid.LAVA
    rooms.map.scenery.add("torch", (17.5, 16.5))
    rooms.add(iso.Lamp((18, 17)))
    rooms.add(iso.Effect((18, 17)))
    rooms.burst(iso.Effect(), (18, 17))
    rooms.units.attach(stand(rooms, (17.5, 18), team=1), iso.Lamp())
    rooms.projectiles.launch((18, 18), (18, 28), team=1)
    rooms._clock.fraction = 0.5
    np.testing.assert_allclose(draw(rooms), empty, atol=6)
    assert (
        at(empty, pixel_of((18, 17), MIDDLE))
        == BLACK
        != at(empty, pixel_of((16.3, 17, 0.1), MIDDLE))
    )
    assert [renderer.pick(pixel_of(p, MIDDLE)) for p in ((17.5, 18, 0.1), (17.5, 16.5, 0.1))] == [
        None
    ] * 2
    assert renderer.units_in().tolist() == [0]
    rooms.flags.set(MIDDLE, 0)
    assert at(draw(rooms), pixel_of((18, 17), MIDDLE)) != BLACK


def test_an_actor_fades_in_only_once_it_is_in_direct_sight(rooms, draw):
    rooms.flags.set(MIDDLE, 0)
    rooms.advance(1)
    before, monster = draw(rooms), stand(rooms, (17.5, 18.5), team=1)
    np.testing.assert_array_equal(draw(rooms), before)
    rooms.units.position[monster] = 18.5, 16.5
    reds = [
        (rooms.advance(0.1), at(draw(rooms), pixel_of((18.5, 16.5, 0.5), MIDDLE)))[1][0]
        for _ in range(3)
    ]
    np.testing.assert_allclose(reds, [152, 203, 255], atol=3)


def test_a_hidden_units_torch_does_not_give_it_away(rooms, draw):
    rooms.hour = 0
    before = draw(rooms)
    rooms.units.sight[0] = 1
    rooms.units.attach(stand(rooms, (14.5, 13.5), team=1), iso.Lamp())
    np.testing.assert_allclose(draw(rooms), before, atol=2)


def test_fog_is_black_dim_or_clear_with_soft_edges(draw):
    world = plain_world()
    scout = stand(world, (10.5, 16.5), width=1, height=1, sight=3)
    world.eyes, world.sight_mode = 0, "fog"
    world.tick()
    world.units.position[scout] = 16.5, 16.5
    picture = draw(world, zoom=0.4)
    line = [at(picture, pixel_of((x, 16.5), MIDDLE, 0.4))[0] for x in np.arange(10.5, 23, 0.25)]
    assert (line[0], line[22], line[-1]) == (45, 100, 0)
    assert len(set(line[24:])) > 4


@pytest.mark.parametrize("cover", ["wall", "scenery", "tile"])
def test_cover_fades_for_the_hero_and_friends_show_as_silhouettes(draw, renderer, cover):
    world = plain_world()
    world.art.team_colors[2] = 0, 1, 0
    world.map.wall_texture[:] = world.art.texture(solid((0, 0, 0)))
    if cover == "wall":
        world.map.wall[17, 10:26] = 6
    elif cover == "scenery":
        world.map.scenery.add(world.art.sprite(solid(BLACK, 320, 200)), (17, 17))
    else:
        world.map.add_image_layer().tile[17, 17] = world.art.tile(
            solid(BLACK, 320, 200), (-128, 0), upright=True
        )
    hero, _, _ = (
        stand(world, place, team=team)
        for place, team in [(MIDDLE, 2), ((17.7, 14.3), 2), ((14.3, 16.7), 1)]
    )
    chests = [pixel_of((*place, 0.7), MIDDLE) for place in world.units.position[:]]
    assert count(draw(world), RED) == 0
    world.hero = hero
    own, friend, enemy = (at(draw(world), pixel) for pixel in chests)
    assert own[0] > 180 and friend[1] > 2 * friend[0] > 0 and enemy == BLACK
    assert [renderer.pick(chest).kind == "unit" for chest in chests] == [True, False, False]


def test_a_wall_is_seen_to_sink(rooms, draw):
    rooms.eyes, rooms.map.wall[16, 16] = None, 3
    rooms.map.wall_texture[16, 16] = rooms.art.texture(solid(RED))
    rooms.flags.set(MIDDLE, 0)
    sizes = [
        ((draw(rooms)[..., 1] == 0) & (draw(rooms)[..., 2] == 0)).sum()
        for _ in range(4)
        if not rooms.advance(0.26)
    ]
    assert sizes[0] > sizes[1] > sizes[2] > sizes[3] == 0


def draw_without(draw, world, sprite, **view):
    """With the sprite's art loaded, as the tallest art sets the size of the light map."""
    id = world.map.scenery.add(sprite, MIDDLE)
    draw(world, **view)
    world.map.scenery.remove(id)
    return draw(world, **view)


def test_hidden_scenery_throws_no_shadow_into_view(rooms, draw, renderer):
    renderer.quality, rooms.hour = "high", 17
    rooms.units.position[0] = 20.5, 12.5
    sprite = rooms.art.sprite(solid(RED, 40, 120))
    empty = draw_without(draw, rooms, sprite)
    rooms.map.scenery.add(sprite, (14.5, 16.5))
    np.testing.assert_array_equal(draw(rooms), empty)
    rooms.eyes = None
    assert (draw(rooms)[..., 1] < 0.8 * empty[..., 1])[:, 130:].sum() > 100


HALL = iso.UnitKind(sprite=iso.Sprite.load(solid(RED, 64, 90), footprint=(2, 2)), building=True)


def test_a_building_is_drawn_as_scenery_picked_as_a_unit_and_kept_once_seen(draw, renderer):
    world, twin = plain_world(), plain_world()
    hall = world.units.spawn(HALL, MIDDLE, team=1)
    twin.map.scenery.add(HALL.sprite, MIDDLE)
    for each in world, twin:
        each.eyes = 0
        stand(each, (14.7, 14.7), BLUE, sight=4)
        stand(each, (17.3, 16.2), BLUE, sight=0)
    np.testing.assert_array_equal(draw(twin), draw(world))
    hit = renderer.pick(pixel := pixel_of((16, 16, 2), MIDDLE))
    assert (hit.kind, hit.id) == ("unit", hall) and hall in renderer.units_in()

    world.sight_mode = "fog"
    world.tick()
    world.units.position[world.units.of_team(0)[0]] = 2, 2
    unseen = world.units.spawn(HALL, (18, 14), team=1)
    world.advance(1)
    assert at(draw(world), pixel) == pytest.approx((115, 0, 0), abs=3)
    assert renderer.pick(pixel).id == hall and not {hall, unseen} & set(renderer.units_in())


def test_what_is_at_the_edge_of_sight_is_dim_and_not_black(draw):
    world = plain_world()
    world.sight_mode, world.eyes = "fog", 0
    stand(world, (16.5, 10.5), BLUE, sight=6)
    stand(world, (16.5, 16.9), team=1)
    assert at(draw(world), pixel_of((16.5, 16.9, 0.5), MIDDLE))[0] > 100


def test_a_preview_tells_nothing_of_what_is_out_of_sight(renderer):
    world = plain_world()
    world.eyes = 0
    stand(world, (4, 4), sight=6)
    stand(world, (20, 20), team=1)
    fits = [renderer.marks.preview(world, HALL.sprite, at) for at in ((6, 6), (20, 20), (26, 26))]
    renderer.marks._clear()
    assert fits == [True, False, False]


def test_a_unit_that_shows_through_the_heros_cover_is_picked(draw, renderer):
    world = plain_world()
    world.map.wall[17] = 3
    world.hero, goblin = stand(world, (15.5, 16), BLUE), stand(world, (16.2, 16), team=1)
    draw(world)
    assert renderer.pick(pixel_of((16.2, 16, 0.5), MIDDLE)).id == goblin
    assert renderer.pick(pixel_of((14.8, 16.2, 0.5), MIDDLE)).kind == "wall"


@pytest.mark.parametrize(("lamp", "is_lit"), [((16.5, 18.5), True), ((16.5, 14.5), False)])
def test_a_ready_drawn_wall_is_lit_from_before_it(draw, lamp, is_lit):
    world = plain_world()
    art = world.art.tile(solid(RED, 64, 80), upright=True)
    world.map.add_image_layer().tile[16], world.map.occluder[16], world.hour = art, True, 0
    dark = at(draw(world), pixel := pixel_of((16.5, 16.5, 0.5), MIDDLE))
    world.add(iso.Lamp(lamp))
    assert (at(draw(world), pixel)[0] > dark[0] + 60) == is_lit


def test_the_background_shows_around_a_fogged_map_and_not_through_what_is_hidden(draw):
    world = plain_world()
    viewer = stand(world, (16.5, 16.5), BLUE)
    world.units.sight[viewer], world.sight_mode, world.eyes = 3, "fog", 0
    world.map.background = 0, 1, 0
    level = draw(world, zoom=0.15)
    assert at(level, (2, 2)) == (0, 255, 0) and at(level, (80, 120)) == (0, 0, 0)
    world.map.height[4:10, 20:28] = 3
    np.testing.assert_allclose(draw(world, zoom=0.15), level.astype(int), atol=1)


def test_a_wall_casts_its_shadow_only_once_it_has_been_seen(draw, renderer):
    world, renderer.quality = plain_world(), "high"
    viewer = stand(world, (16.5, 16.5), BLUE)
    world.units.sight[viewer], world.sight_mode, world.eyes, world.hour = 4, "fog", 0, 16.5
    clear = draw(world)
    world.map.wall[8:24, 8] = 4
    np.testing.assert_allclose(draw(world), clear.astype(int), atol=1)  # the light's maps grow
    world.units.sight[viewer], beside = 12, pixel_of((13.7, 17), MIDDLE)
    assert sum(at(draw(world), beside)) < 0.8 * sum(at(clear, beside))


HOUSE = iso.Sprite.load(solid(RED, 60, 60), footprint=(3, 3))


@pytest.mark.parametrize("turns", range(4))
def test_a_house_shows_from_any_side_that_is_seen_and_not_through_a_wall(
    rooms, draw, renderer, turns
):
    empty = draw_without(draw, rooms, HOUSE, turns=turns)
    rooms.build(HOUSE, (18.5, 14.5))
    np.testing.assert_array_equal(draw(rooms, turns=turns), empty)
    world = plain_world()
    house, viewer = world.build(HOUSE, (16.5, 16.5)), stand(world, (12.5, 16.5), BLUE)
    world.units.sight[viewer], world.sight_mode, world.eyes = 3, "fog", 0
    y, x = np.nonzero(draw(world, turns=turns)[..., 0] > 200)
    assert len(x) > 3000 and renderer.pick((x.mean(), y.mean())).id == house


def test_tall_hidden_scenery_stays_hidden_below_the_picture(draw):
    world, (y, x) = plain_world(), np.indices((32, 32))
    world.map.occluder[(x + y) // 2 == 20], world.eyes = True, 0
    stand(world, (2, 2), BLUE)
    world.map.scenery.add(iso.Sprite.load(solid(RED, 40, 800)), (26, 26))
    assert draw(world, center=(6, 6))[..., 0].max() <= 100


def plateau(layer):
    """It is seen from a flier over one corner and from the ground behind it."""
    world = plain_world()
    world.map.background, world.sight_mode = (0, 0, 1), "fog"
    world.map[layer][14:30, 14:30] = 2
    world.hero = stand(world, (15.5, 15.5), sight=3, flies=True, eye_height=3)
    world.units.add_column("player", np.int32, replicated=True)[world.hero] = 1
    stand(world, (10.5, 15.5), sight=3)
    world.eyes = 0
    world.tick()
    return world


@pytest.mark.parametrize("layer", ["height", "wall"])
def test_what_the_fog_cuts_through_has_a_black_face_for_a_client_too(draw, layer):
    world = plateau(layer)
    line = Line(world)
    line.send()
    line.replica.world.eyes = 0
    for each in world, line.replica.world:
        picture = draw(each)
        assert picture[20:60, 150:170, 1].mean() > 40  # its top
        assert picture[120:148, 100:, :3].max() <= 2  # its face
        assert not (
            picture[120:, :, 2] > picture[120:, :, 0].astype(int) + 9
        ).any()  # no background


def test_units_are_hidden_as_soon_as_eyes_are_named(draw):
    stand(world := plain_world(), MIDDLE, team=1)
    assert count(draw(world), RED)
    world.eyes = 0
    assert not draw(world)[..., :3].any()
