"""Upper floors: what is on each, what fades for the hero, and what they do to light."""

import numpy as np
import pytest

import isolume as iso
from helpers import (
    BLACK,
    BLUE,
    GREEN,
    GREY,
    RED,
    WHITE,
    at,
    count,
    pixel_of,
    plain_world,
    solid,
    stand,
)

MIDDLE = 16, 16
DECK = np.s_[15:20, 15:20]


def lay(world, tiles=DECK, height=2, color=GREEN, floor=None):
    floor = floor or world.map.add_floor()
    floor.ground[tiles], floor.height[tiles] = world.art.texture(solid(color)), height
    return floor


def stand_on(world, floor, place, color=RED, **options):
    unit = stand(world, place, color, **options)
    world.units.floor[unit] = floor
    return unit


def color_at(picture, *point):
    return at(picture, pixel_of(point, MIDDLE))


def hue(color):
    return tuple(255 * int(channel > max(color) / 2) for channel in color)


@pytest.mark.parametrize("turns", range(4))
def test_a_slab_has_a_top_and_a_thin_edge_from_every_side(draw, renderer, turns):
    world = plain_world()
    lay(world, np.s_[14:18, 14:18], 1.5)
    picture = draw(world, turns=turns)
    column = [renderer.pick((180, y)) for y in range(110, 140)]
    heights = [hit.point[2] for hit in column if hit.floor]
    assert max(heights) == pytest.approx(1.5, abs=0.02) and min(heights) == pytest.approx(
        1.3, abs=0.03
    )
    assert at(picture, (160, 66)) == GREEN and column[-1].floor == 0


def test_everything_stands_on_its_own_floor_and_is_picked_there(draw, renderer):
    world = plain_world()
    deck = lay(world)
    deck.wall[15, 19], deck.wall_texture[15, 19] = 0.5, world.art.texture(solid(WHITE))
    deck.fluid[19, 15] = world.art.fluid(iso.FluidStyle((0, 0, 1), (0, 0, 1)))
    world.map.add_image_layer(floor=1).tile[19, 19] = world.art.tile(solid(BLACK, 20, 20), (22, -6))
    above, below = stand_on(world, 1, (17.5, 17.5)), stand(world, (15.6, 15.6), BLUE, height=20)
    crate = world.map.scenery.add(world.art.sprite(solid(BLUE, 20)), (16.5, 18.5), floor=1)
    renderer.marks.circle((18.5, 17), 0.3, (1, 0, 0), floor=1)
    picture = draw(world)
    found = {
        (17.5, 17.5, 2.5): (RED, "unit", above),
        (16.5, 18.5, 2.3): (BLUE, "scenery", crate),
        (19.5, 15.5, 2.5): (WHITE, "wall", None),
        (15.5, 19.5, 2): (BLUE, "tile", None),
        (18.5, 17, 2): (RED, "tile", None),
        (19.5, 19.5, 2): (BLACK, "tile", None),
    }
    for point, (color, kind, id) in found.items():
        hit = renderer.pick(pixel_of(point, MIDDLE))
        assert (hue(color_at(picture, *point)), hit.kind, hit.id, hit.floor) == (color, kind, id, 1)
    assert color_at(picture, 15.6, 15.6, 0.3) == GREEN and below in renderer.units_in()


def test_an_overlay_tints_the_floor_that_its_layer_is_of(draw, renderer):
    world = plain_world()
    deck, _ = lay(world), world.map.add_layer("heat", default=1)
    renderer.marks.overlay(deck["heat"], [(0, 0, 0, 0), (1, 0, 0, 1)])
    picture = draw(world)
    assert color_at(picture, 17, 17, 2) == RED and at(picture, (10, 230)) == GREY


def test_the_building_over_the_hero_fades_with_what_is_on_it_and_no_other(draw, renderer):
    world = plain_world()
    storey, roof = lay(world), lay(world, np.s_[15:17, 15:17], 3.5, BLUE)
    lay(world, np.s_[14:17, 21], color=WHITE, floor=storey)
    guest, world.hero = stand_on(world, 1, (18.5, 18.5)), stand(world, (30, 30), width=1, height=1)
    world.add(iso.Effect((18, 16), floor=1))
    outside = draw(world)
    world.units.position[world.hero] = 19.5, 15.5
    shares = []
    for _ in range(4):
        world.advance(0.1)
        inside = draw(world)
        shares.append(count(inside, GREEN) / count(outside, GREEN))
    assert 0.8 > shares[0] > shares[1] > 0.15 and shares[3] == 0
    assert (
        count(inside, BLUE) == count(inside, RED) == 0
        and np.ptp(inside[30:80, 200:240, :3], axis=2).max() < 30
    )
    assert renderer.pick(pixel_of((21.5, 16.8, 2), MIDDLE)).floor == 1
    assert (
        renderer.pick(pixel_of((17, 17, 2), MIDDLE)).floor == 0 and guest not in renderer.units_in()
    )

    world.units.position[world.hero], world.units.floor[world.hero] = (16.5, 16.5), storey.number
    upstairs = draw(world)
    assert count(upstairs, RED) > 600 and count(upstairs, BLUE) == 0 < count(outside, BLUE)
    world.units.position[world.hero] = 19.5, 19.5
    assert color_at(draw(world), 16.5, 16.5, roof.height[16, 16]) == BLUE


def test_the_camera_shows_floors_up_to_one(renderer):
    world, camera = plain_world(), iso.Camera(MIDDLE)
    lay(world, height=1.5), lay(world, np.s_[15:17, 15:17], 3, BLUE)
    unit = stand_on(world, 1, (18.5, 18.5))
    for camera.floor, seen in (None, 2), (1, 1), (0, 0), (7, 2):
        renderer.draw(world, camera)
        assert [count(renderer.read(), c) > 0 for c in (GREEN, RED, BLUE)] == [
            seen > 0,
            seen > 0,
            seen > 1,
        ]
        assert (unit in renderer.units_in()) == (seen > 0)
        assert renderer.pick(pixel_of((17, 19, 1.5), MIDDLE)).floor == min(seen, 1)
    with pytest.raises(iso.Error, match="floor"):
        camera.floor = -1
    renderer.marks.circle(MIDDLE, 1, floor=3)
    with pytest.raises(iso.Error, match="no floor 3"):
        renderer.draw(world, camera)


@pytest.mark.parametrize("quality", ["low", "medium"])
def test_a_roof_keeps_out_sun_and_rain(renderer, quality):
    renderer.quality, world, camera = quality, plain_world(color=WHITE), iso.Camera(MIDDLE, floor=0)
    lay(world, np.s_[8:24, 4:17], color=WHITE)
    renderer.draw(world, camera)
    dry = renderer.read()
    assert color_at(dry, 14, 16)[0] < 130 and color_at(dry, 19.5, 15.5) == WHITE
    world.map.ground[:] = world.art.texture(solid(BLACK))
    world.add(iso.Effect((12, 12), style="rain", size=3.5))
    renderer.draw(world, iso.Camera((12, 12), floor=0))
    assert not renderer.read()[..., :3].any()
    world.map.floors[1].ground[8:24, 4:17] = iso.NO_GROUND
    renderer.draw(world, iso.Camera((12, 12), floor=0))
    assert renderer.read()[..., :3].any()


@pytest.mark.parametrize("floor", [0, 1])
def test_a_lamp_does_not_shine_through_a_floor_but_over_its_edge(renderer, floor):
    world = plain_world(color=WHITE)
    world.hour, _ = 0, lay(world, np.s_[12:18, 12:18], color=WHITE)

    def reds():
        for top, point in (0, (16, 16, 0)), (1, (16, 16, 2)), (1, (19.3, 17.5, 0)):
            renderer.draw(world, iso.Camera(MIDDLE, floor=top))
            yield color_at(renderer.read(), *point)[0]

    dark = np.array([*reds()])
    world.add(iso.Lamp((17.7, 16.5), radius=8, flicker=1, floor=floor))
    below, above, beside = [*reds()] - dark
    assert (below, above)[floor] > 60 and (below, above)[1 - floor] == 0 and beside > 20


def test_a_wall_that_ends_in_a_floor_does_not_show_through_it(draw):
    world = plain_world()
    lay(world)
    world.map.wall[DECK], world.map.wall_texture[:] = 2, world.art.texture(solid(RED))
    picture = draw(world)
    assert hue(color_at(picture, 17, 20, 1.9)) == color_at(picture, 17, 17, 2) == GREEN
    assert hue(color_at(picture, 17, 20, 1.6)) == RED


def test_a_hill_that_covers_the_hero_fades(draw):
    world = plain_world()
    world.map.height[17:19, 10:26] = 4
    hero, chest = stand(world, MIDDLE), pixel_of((16, 16, 0.6), MIDDLE)
    assert at(draw(world), chest)[0] < 150
    world.hero = hero
    assert at(draw(world), chest)[0] > 200


def test_a_hidden_hill_does_not_lie_over_ground_that_is_seen(draw, renderer):
    world = plain_world()
    world.sight_mode, world.eyes = "fog", 0
    stand(world, (14.5, 14.5), BLUE, sight=4)
    level = draw(world)
    world.map.height[19:23, 19:23] = 4
    np.testing.assert_allclose(draw(world), level, atol=3)
    assert renderer.pick(pixel_of((16, 16), MIDDLE)).tile == (16, 16)


def test_floors_may_be_added_while_a_world_is_shown(draw, renderer):
    world = plain_world()
    draw(world)
    lay(world)
    assert renderer.pick((160, 100)) is None  # the last picture is of another map
    assert count(draw(world), GREEN) > 20_000


def test_stairs_stay_up_to_their_landing_unless_the_hero_is_under_them(draw, renderer):
    world = plain_world()
    storey = lay(world, np.s_[12:20, 12:20], 2.4)
    storey.height[18, 15:20] = np.arange(5, 0, -1) * 0.4
    world.hero = stand(world, (18.5, 13.5), width=1, height=1)

    def floors_seen():
        draw(world)
        points = (16.5, 18.5, 1.6), (14.5, 18.5, 2.4), (15.5, 17.5, 2.4)
        return [renderer.pick(pixel_of(point, MIDDLE)).floor for point in points]

    assert floors_seen() == [1, 1, 0]
    world.units.position[world.hero] = 15.5, 18.5
    assert floors_seen() == [0, 0, 0]


@pytest.mark.parametrize("mode", ["rooms", "fog"])
def test_each_floor_has_its_own_fog_and_a_storey_shows_from_the_street(renderer, mode):
    world, camera = plain_world(), iso.Camera(MIDDLE, floor=1)
    storey, _ = lay(world, np.s_[14:19, 14:19]), lay(world, np.s_[14:19, 14:19], 4)
    storey.wall[14:19, 14:19], storey.occluder[14:19, 14:19] = 0.5, True
    storey.wall[15:18, 15:18], storey.occluder[15:18, 15:18] = 0, False
    storey.wall_texture[:], world.sight_mode, world.eyes = world.art.texture(solid(RED)), mode, 0
    scout = stand(world, (22.5, 22.5), BLUE, sight=14)

    def seen():
        renderer.draw(world, camera)
        points = (16.2, 16.2, 2), (16.5, 19, 2.25), (16.5, 16.5, 0)
        return [hue(color_at(renderer.read(), *point)) for point in points]

    room, outer_wall, _ = seen()
    assert room != GREEN and outer_wall == RED
    world.units.position[scout], world.units.floor[scout] = (17.5, 15.5), 1
    assert seen()[:2] == [GREEN, RED]


def test_no_sun_falls_on_the_top_of_a_wall_that_ends_at_a_roof(draw, renderer):
    world, renderer.quality = plain_world(), "medium"
    roof, world.map.wall[16, 12:21] = world.map.add_floor(), 2
    roof.ground[15:18, 11:22], roof.height[15:18, 11:22] = 0, 2.2
    renderer.draw(world, iso.Camera((16.5, 16.5), elevation=2, floor=0))
    covered = sum(at(renderer.read(), (160, 120)))
    roof.ground[:] = iso.NO_GROUND
    renderer.draw(world, iso.Camera((16.5, 16.5), elevation=2, floor=0))
    assert covered < 0.7 * sum(at(renderer.read(), (160, 120)))
