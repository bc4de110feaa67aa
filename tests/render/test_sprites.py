import numpy as np
import pytest

import isolume as iso
from helpers import (
    BLUE,
    GREEN,
    GREY,
    RED,
    WHITE,
    at,
    count,
    moonlit,
    pixel_of,
    plain_world,
    solid,
    stand,
)

MIDDLE = 16, 16
WHOLE = 16 * 40


def test_a_unit_stands_on_its_place_pixel_for_pixel(draw):
    world = plain_world()
    stand(world, (17, 16))
    picture = draw(world)
    assert count(picture, RED) == count(picture[96:136, 184:200], RED) == WHOLE


def test_a_unit_stands_on_raised_ground(draw):
    world = plain_world()
    world.map.height[14:18, 14:18] = 2
    stand(world, MIDDLE)
    assert count(draw(world)[8:48, 152:168], RED) == WHOLE


@pytest.mark.parametrize("zoom", [1, 0.5, 0.15])
@pytest.mark.parametrize(("turns", "front"), [(0, RED), (2, BLUE)])
def test_the_nearer_unit_is_in_front(draw, zoom, turns, front):
    world = plain_world()
    stand(world, (16.1, 16.1), RED)
    stand(world, (15.9, 15.9), BLUE)
    assert at(draw(world, zoom=zoom, turns=turns), (160, 120 - 20 * zoom)) == front


@pytest.mark.parametrize("as_scenery", [True, False])
@pytest.mark.parametrize("x", [14.6, 16, 17.4])
@pytest.mark.parametrize(("y", "shown"), [(15.6, 0), (17.3, WHOLE)])
def test_a_long_wall_hides_just_those_behind_it(draw, as_scenery, x, y, shown):
    world = plain_world()
    if as_scenery:
        art = world.art.sprite(solid(BLUE, 160, 200), pivot=(80, 160))
        world.map.scenery.add(art, (16, 16.5), footprint=(4, 1))
    else:
        world.map.wall[16, 14:18] = 3
    stand(world, (x - 0.3 * (not shown) * (x > 17), y))
    assert count(draw(world), RED) == shown


def test_units_walk_on_flat_scenery_and_on_decks(draw):
    for options in {"height": 0}, {"deck": 0.2}:
        world = plain_world()
        art = world.art.sprite(solid(BLUE, 256, 140), pivot=(128, 76), footprint=(4, 4), **options)
        world.map.scenery.add(art, MIDDLE)
        stand(world, [(14.5, 14.5), (17.5, 17)])
        picture = draw(world)
        assert count(picture, RED) == 2 * WHOLE
        assert count(picture, BLUE) > 250 * 140 - 2 * WHOLE


def test_translucent_scenery_tints_only_what_is_behind_it(draw):
    world = plain_world()
    world.map.scenery.add(world.art.sprite(solid(BLUE, 200, 100, alpha=153)), MIDDLE)
    stand(world, [(14, 15.5), (17, 15.5)])
    picture = draw(world)
    assert at(picture, pixel_of((14, 15.5, 0.5), MIDDLE)) == (102, 0, 153)
    assert at(picture, pixel_of((17, 15.5, 0.5), MIDDLE)) == RED


def test_art_below_the_pivot_lies_on_the_ground(draw):
    world = plain_world()
    world.units.spawn(iso.UnitKind(sprite=world.art.sprite(solid(RED, 60), pivot=(30, 20))), MIDDLE)
    assert count(draw(world), RED) == 60 * 60


@pytest.mark.parametrize("thing", ["wall", "height", "scenery", "unit", "tile"])
def test_a_tall_thing_shows_though_its_base_is_far_off_screen(draw, thing):
    world = plain_world(128)
    tall, red = solid(RED, 40, 2000), world.art.texture(solid(RED))
    world.map.wall_texture[:] = world.map.cliff[:] = red
    if thing == "scenery":
        world.map.scenery.add(world.art.sprite(tall), (60, 60))
    elif thing == "unit":
        stand(world, (60, 60), RED, 40, 2000)
    elif thing == "tile":
        world.map.add_image_layer().tile[60, 60] = world.art.tile(tall)
    else:
        getattr(world.map, thing)[60, 60] = 60
    assert at(draw(world), (150, 120))[1:] == (0, 0)


def test_drawing_interpolates_between_ticks_and_leaves_no_ghost(draw):
    world = plain_world(tick_rate=1)
    unit = stand(world, MIDDLE, speed=2)
    world.units.follow(unit, (30, 16))
    for seconds, x in (1, 16), (0.25, 16.5), (0.5, 17.5):
        world.advance(seconds)
        picture, (right, down) = draw(world), pixel_of((x, 16), MIDDLE)
        assert (
            count(picture, RED)
            == count(picture[down - 40 : down, right - 8 : right + 8], RED)
            == WHOLE
        )


def coded_sheet(facings, frames):
    """Red tells the facing, and green the frame."""
    facing, frame = np.indices((facings, frames))
    return np.dstack([facing * 10, frame * 10, frame * 0]).repeat(16, 0).repeat(16, 1)


@pytest.mark.parametrize(
    ("goal", "facing"), [((30, 30), 0), ((2, 30), 2), ((16, 2), 5), ((30, 16), 7)]
)
@pytest.mark.parametrize("turns", [0, 1])
def test_facings_go_clockwise_from_the_viewer(draw, goal, facing, turns):
    world = plain_world()
    unit = world.units.spawn(
        iso.UnitKind(sprite=world.art.sprite(coded_sheet(8, 1), facings=8)), MIDDLE
    )
    world.units.follow(unit, goal)
    assert at(draw(world, turns=turns), (160, 112))[0] == (facing + 2 * turns) % 8 * 10


@pytest.mark.parametrize("days", [0, 30])
def test_named_animations_run_at_their_own_rate(renderer, draw, days):
    world, Animation = plain_world(), iso.Animation
    world._clock.ticks = days * 24 * 3600 * 60
    animations = {"idle": Animation([0]), "walk": Animation([1]), "spin": Animation([2, 3], fps=4)}
    animations["fall"] = Animation([4, 5], fps=2, loop=False)
    sprite = world.art.sprite(coded_sheet(1, 6), frame_size=(16, 16), animations=animations)
    unit = world.units.spawn(iso.UnitKind(sprite=sprite, speed=0.01), MIDDLE)

    def frames(times):
        found = []
        for _ in range(times):
            world.advance(0.25)
            found.append(at(draw(world), (160, 112))[1] // 10)
        return found

    assert frames(1) == [0]
    world.units.play(unit, "spin")
    assert frames(4) == [3, 2, 3, 2]
    assert renderer.stats.uploaded_bytes == 0
    world.units.play(unit, "fall")
    assert frames(5) == [4, 5, 5, 5, 5]
    world.units.play(unit, None)
    world.units.follow(unit, (20, 20))
    assert frames(1) == [1]


def test_magenta_takes_the_teams_colour_and_sprites_take_the_light(draw):
    world = plain_world()
    world.art.team_colors[3] = 1, 0.5, 0
    sprite = world.art.sprite(solid((200, 0, 200), 20), team_color=True)
    world.units.spawn(iso.UnitKind(sprite=sprite), MIDDLE, team=3)
    assert at(draw(world), (160, 110)) == (200, 100, 0)
    world.map.light[15:17, 15:17] = -1
    np.testing.assert_allclose(at(draw(world), (160, 110)), moonlit((200, 100, 0)), atol=2)


def test_painted_art_is_smooth_and_pixel_art_crisp(draw):
    noise = np.random.default_rng(0).integers(256, size=(10, 10, 3))
    for pixels, crisp in (noise, False), (noise // 128 * 255, True):
        world = plain_world()
        world.map.scenery.add(world.art.sprite(pixels), MIDDLE)
        shown = draw(world, zoom=8)[40:120, 120:200, :3]
        assert np.array_equal(shown, pixels.repeat(8, 0).repeat(8, 1)) == crisp


def test_the_smallest_unit_is_still_a_pixel(draw):
    world = plain_world()
    stand(world, MIDDLE)
    assert count(draw(world, zoom=1 / 100), RED) == 1


def test_more_art_than_one_texture_holds(draw):
    world = plain_world()
    for shade in range(14):  # added between frames, so that the atlas grows under way
        pixels = solid((shade * 10, 0, 7), 1000)
        pixels[1:, 20:-1, 3] = pixels[:-20, :, 3] = 0
        pixels[0, -1, 3] = 255
        world.map.scenery.add(world.art.sprite(pixels, pivot=(20 * (7 - shade), 1000)), MIDDLE)
        picture = draw(world)
    assert [at(picture, (30 + 20 * n, 110)) for n in range(14)] == [
        (n * 10, 0, 7) for n in range(14)
    ]


@pytest.mark.parametrize("width", [5000, 20000])
def test_one_picture_wider_than_any_texture(draw, width):
    world = plain_world()
    stand(world, (18, 18), GREEN)
    draw(world)
    strip = np.hstack([solid(WHITE, width // 2, 30), solid(BLUE, width // 2, 30)])
    world.map.scenery.add(world.art.sprite(strip), MIDDLE)
    picture = draw(world)
    assert [at(picture, p) for p in [(9, 100), (310, 100), (160, 170), (9, 9)]] == [
        WHITE,
        BLUE,
        GREEN,
        GREY,
    ]


def test_a_flier_shows_over_a_roof_and_is_found_where_it_is_drawn(draw, renderer):
    world = plain_world()
    world.map.scenery.add(iso.Sprite.load(solid(BLUE, 120, 120), footprint=(3, 3)), (16, 16))
    kind = iso.UnitKind(sprite=iso.Sprite.load(solid(RED, 16, 60)), flies=True)
    flier = world.units.spawn(kind, (15.8, 15.8), team=1)
    y, x = np.nonzero((draw(world)[..., :3] == RED).all(axis=2))
    assert len(x) == 16 * 60
    assert renderer.pick((x.mean(), y.mean())).point[:2] == pytest.approx((16, 16), abs=0.2)
    assert renderer.units_in((x.min(), y.min()), (x.max(), y.min() + 5)).tolist() == [flier]
