import numpy as np
import pytest
from PIL import Image, ImageDraw

import isolume as iso
from helpers import BLUE, GREEN, NIGHT, RED, WHITE, at, pixel_of, plain_world, solid, stand
from isolume.render.lighting.lamp_rays import start_casting

MIDDLE = 16, 16


@pytest.fixture(params=["medium", "high"])
def look(request, renderer, draw):
    renderer.quality = request.param

    def look(world, *points, zoom=0.5):
        picture = draw(world, zoom=zoom)
        return np.squeeze([at(picture, pixel_of(point, MIDDLE, zoom)) for point in points]).astype(
            int
        )

    return look


def white_world(hour=0):
    world = plain_world(color=WHITE)
    world.map.wall_texture[:] = world.map.cliff[:] = world.map.ground[0, 0]
    world.hour = hour
    return world


@pytest.mark.parametrize("caster", ["wall", "height", "scenery", "unit"])
@pytest.mark.parametrize(("hour", "falls_to"), [(8, (0, -1)), (12, (0.7, -0.7)), (17, (1, -0.1))])
def test_shadows_fall_away_from_the_sun(look, caster, hour, falls_to):
    world, clear = white_world(hour), white_world(hour)
    sprite = world.art.sprite(solid((255, 255, 255), 44, 110, alpha=250))
    if caster == "scenery":
        world.map.scenery.add(sprite, (16.5, 16.5))
    elif caster == "unit":
        world.units.spawn(iso.UnitKind(sprite=sprite), (16.5, 16.5))
    else:
        getattr(world.map, caster)[16, 16] = 3
    points = 16.5 + np.outer((1.6, -1.6), falls_to)
    shaded, sunny = look(world, *points) / look(clear, *points)
    assert shaded[0] < 0.7 and shaded[2] > shaded[0], "shadows are darker, and bluer"
    np.testing.assert_allclose(sunny, 1, atol=0.01)


def test_a_units_shadow_does_not_run_all_the_way_up_a_wall(look):
    world = white_world(7.5)
    world.map.wall[15, 10:22] = 3
    points = (16.5, 16, 0.05), (16.5, 16, 2.5)
    before = look(world, *points)
    stand(world, (16.5, 17), width=64, height=40)
    foot, top = look(world, *points) / before
    assert foot[0] < 0.8 and (top == 1).all()


def test_a_wall_does_not_shadow_itself_and_its_foot_is_darker(look):
    world = white_world(12)
    world.map.wall[10:22, 16] = 2
    top, foot, away = look(world, (16.5, 16, 2), (16.5, 22.1), (16.5, 23.5), zoom=0.4)
    assert top.min() == away.min() == 255 and foot.max() < 245


@pytest.mark.parametrize("carried", [False, True])
@pytest.mark.parametrize("radius", [5, 32])
def test_a_torch_lights_the_near_face_and_never_the_room_behind(look, draw, carried, radius):
    world = white_world()
    y, x = np.indices((32, 32))
    world.map.occluder[:] = wall = (x == 14) | (x + y == 27)  # one that touches only at corners
    world.map.wall[wall] = 0.6
    behind = [(13.8, y, 0) for y in (15, 19)] + [(12, 16), (16.1, 10.3), (15.2, 10.4)]
    points = [(15, 16, 0.3), (17, 18), *behind]
    before, lamp = (
        look(world, *points),
        iso.Lamp((16.2, 15.5), color=(1, 0, 0), radius=radius, flicker=0),
    )
    if carried:
        world.units.attach(stand(world, lamp.at, width=1, height=1), lamp)
    else:
        world.add(lamp)
    gained = look(world, *points) - before
    assert gained[0, 0] > 60 and gained[1, 0] > 15
    assert abs(gained[2:]).max() <= 1 and abs(gained[:, 1:]).max() <= 2
    world.map.occluder[:] = False
    assert (look(world, *points) - before)[4, 0] > 2


def test_lamps_flicker_follow_their_flags_and_number_thousands(look, renderer):
    world = white_world()
    world.map.occluder[12, 12] = True
    dark, _ = look(world, MIDDLE), world.add(iso.Lamp((16, 17), flag=2, flicker=1, brightness=0.4))
    np.testing.assert_array_equal(look(world, MIDDLE), dark)
    world.flags.set(MIDDLE, 2)
    reds = [(world.advance(0.1), look(world, MIDDLE))[1][0] for _ in range(4)]
    assert min(reds) > dark[0] + 10 and len(set(reds)) > 2
    for place in np.random.default_rng(0).uniform(11, 14, (1500, 2)):
        world.add(iso.Lamp(place, radius=3, color=(0, 1, 0)))
    assert look(world, (13.5, 13.5))[1] == 255 and renderer.stats.draw_calls < 20


@pytest.mark.parametrize("setting", [-1, 1])
def test_a_fixed_setting_ignores_the_hour_under_every_effect(draw, renderer, setting):
    renderer.quality = "high"
    world = iso.World(32, 32)
    world.map.light[:], world.map.wall[13, 13:17], world.map.height[17:, 18:] = setting, 2, 0.4
    world.map.fluid[16:18, 13:15], world.map.fluid[18:20, 15:17] = iso.Fluid.LAVA, iso.Fluid.WATER
    world.map.scenery.add("cottage", (18, 15))
    world.add(iso.Lamp((15, 15)))
    world.add(iso.Effect((16, 16), style="smoke"))
    world.hero, world.eyes = stand(world, MIDDLE), 0
    pictures = []
    for world.hour in 0, 6.5, 12, 18:
        pictures.append(draw(world, zoom=0.6).astype(int))
    assert np.ptp(pictures, axis=0).max() <= 1
    world.map.light[:] = 0
    assert abs(draw(world, zoom=0.6) - pictures[0]).mean() > 8


def test_lava_lights_its_banks_but_not_beyond_a_wall(look):
    world = white_world()
    world.map.light[:] = -1
    world.map.fluid[15:18, 15:18], world.map.occluder[:, 19] = iso.Fluid.LAVA, True
    bank, beyond = look(world, (16.5, 13.6), (20.5, 16.5))
    assert bank[0] > 150 and bank[0] > bank[2]
    np.testing.assert_allclose(beyond, 255 * NIGHT, atol=2)


def test_a_glow_map_shines_at_night_and_a_normal_map_faces_the_light(draw):
    world, glow, normals = white_world(), solid((0, 0, 0), 40), solid((40, 128, 220), 40)
    glow[:10], normals[:, 20:, 0] = (*GREEN, 255), 215
    world.map.scenery.add(
        world.art.sprite(solid((80, 80, 80), 40), glow=glow, normals=normals), MIDDLE
    )
    world.add(iso.Lamp((17.5, 14.5), color=(1, 0, 0), flicker=0, radius=4))
    picture = draw(world)
    assert at(picture, (150, 84))[1] > at(picture, (150, 110))[1] + 120
    assert at(picture, (170, 110))[0] > at(picture, (150, 110))[0] + 10
    world.hour = 12  # the sun is on the left
    picture = draw(world)
    assert at(picture, (150, 110))[1] > at(picture, (170, 110))[1] + 10


def test_painted_textures_blend_and_pixel_art_does_not(draw):
    for smooth in True, False:
        world = plain_world()
        world.map.ground[:], world.map.ground[:, 16:] = (
            world.art.texture(solid(c), smooth=smooth) for c in (RED, BLUE)
        )
        picture = draw(world)
        assert ((picture[..., 0] > 30) & (picture[..., 2] > 30)).any() == smooth
        assert [at(picture, pixel_of((x, 16.5), MIDDLE)) for x in (15.5, 16.5)] == [RED, BLUE]


def test_a_channel_one_tile_wide_shows_its_fluid(draw):
    world = plain_world()
    world.map.fluid[:, 16] = iso.Fluid.LAVA
    red, _, blue = draw(world)[..., :3].astype(int).transpose(2, 0, 1)
    assert (red > blue + 150).sum() > 500


def test_lamps_that_meet_do_not_bleach_the_ground(draw):
    world = iso.World(32, 32)
    world.map.ground[:], world.hour = world.art.texture(np.full((4, 4, 3), 160)), 0
    for _ in range(30):
        world.add(iso.Lamp((16, 16)))
    assert 200 < draw(world)[..., :3].max() < 250


def test_a_units_shadow_does_not_climb_ready_drawn_art_or_show_on_a_roof(look):
    world = white_world(15)
    world.map.wall[13:16, 13] = 1.2
    world.map.add_image_layer("floor")
    world.map.add_image_layer().tile[16, 16] = world.art.tile(solid(WHITE, 64, 224))
    roof = world.map.add_image_layer()
    roof.tile[13:16, 13:16], roof.offset, roof.upright = (
        world.art.tile(solid(WHITE, 64, 33)),
        (0, -59),
        True,
    )
    points = (16.5, 16.5, 4.5), (14.5, 14.2, 1.65), (13.9, 14.5, 1.65)
    bare, unit = look(world, *points), stand(world, MIDDLE, WHITE, width=40)
    for angle in range(6):
        world.units.position[unit] = 16.5 + 0.9 * np.cos(angle), 16.5 + 0.9 * np.sin(angle)
        np.testing.assert_array_equal(look(world, *points), bare)
    assert np.ptp(bare) <= 8


@pytest.mark.parametrize("turns", [0, 1])
def test_long_scenery_casts_the_shadow_of_a_wall_of_its_size(look, turns):
    picture, pixels = Image.new("RGBA", (224, 152)), []
    ImageDraw.Draw(picture).polygon(
        [(32, 0), (224, 96), (224, 136), (192, 152), (0, 56), (0, 16)], WHITE
    )
    picture = picture.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if turns else picture
    wall, built = white_world(7 + 10 * turns), white_world(7 + 10 * turns)
    wall.map.wall[np.s_[13:19, 16] if turns else np.s_[16, 13:19]] = 1.1
    sprite = iso.Sprite.load(picture, footprint=(1, 6) if turns else (6, 1), pivot=(112, 96))
    built.map.scenery.add(sprite, (16.5, 16) if turns else (16, 16.5))
    across = (17.6, 18.2, 20, 14) if turns else (14.5, 12, 17.8, 18.6)
    points = [(a, b) if turns else (b, a) for a in across for b in (14.5, 16, 17.5)]
    for world in wall, built:
        pixels.append(look(world, *points)[:, 0] < 0.8 * look(world, (22, 19))[0])
    assert pixels[0].any() and (pixels[0] == pixels[1]).all()


@pytest.mark.parametrize("thing", ["wall", "scenery", "tile"])
def test_a_torch_lights_the_near_end_of_a_large_thing_and_fades_up_it(look, thing):
    world = white_world()
    if thing == "wall":
        world.map.wall[15, 12:20] = 6
    elif thing == "scenery":
        art = iso.Sprite.load(solid(WHITE, 288, 360), pivot=(144, 288), footprint=(8, 1))
        world.map.scenery.add(art, (16, 15.5))
    else:
        world.map.add_image_layer().tile[15, 12:20] = world.art.tile(
            solid(WHITE, 64, 260), upright=True
        )
    points = (18.5, 16, 1), (18.5, 16, 3), (18.5, 16, 5.5), (12.5, 16, 1)
    dark, _ = look(world, *points), world.add(iso.Lamp((18.5, 17), radius=5, flicker=0))
    low, middle, top, far = (look(world, *points) - dark)[:, 0]
    assert low > 80 and low > 1.5 * middle > 30 and top < 6 and far < 6


def test_the_built_in_art_faces_a_lamp_at_high_quality(draw, renderer):
    world = white_world()
    world.map.scenery.add("tower", MIDDLE)
    world.add(iso.Lamp((18.5, 14.5), flicker=0))
    gains = []
    for renderer.quality in iso.Quality(), iso.Quality(built_in_normals=True):
        gains.append(draw(world)[90:115, :, 0].mean(axis=0))
    assert (
        (gains[1] / gains[0])[180:190].mean() > 1.1 > 0.95 > (gains[1] / gains[0])[130:140].mean()
    )


@pytest.mark.parametrize("share", [0.03, 0.5])
def test_a_lamps_rays_end_just_inside_the_first_occluder_that_they_meet(share):
    random, map = np.random.default_rng(0), iso.World(24, 24).map
    map.occluder[:] = occluder = random.random((24, 24)) < share
    lamps = np.c_[random.uniform(7, 17, (20, 2)), np.tile((6, 144, 0), (20, 1))]
    ((is_occluded, fans),) = start_casting(map, lamps).finish()
    turns = np.arange(144) / 36
    ways = np.c_[abs(turns - 2) - 1, np.where(turns <= 2, 1 - abs(turns - 1), abs(turns - 3) - 1)]
    steps = ways[:, None] / np.hypot(*ways.T)[:, None, None] * np.linspace(0, 6, 3001)[:, None]
    lengths = np.full((20, 144), 6.0)
    lengths[is_occluded] = fans[:, :144, 0] / 255 * 6
    for place, found in zip(lamps[:, :2], lengths, strict=True):
        tiles = (place + steps).astype(int)
        hits = occluder[tiles[..., 1], tiles[..., 0]] & (tiles != place // 1).any(axis=2)
        inside = found - np.where(hits.any(axis=1), hits.argmax(axis=1) / 500, 6)
        assert ((inside < -0.03) | (inside > 0.31)).sum() <= 1  # the steps may miss a corner
