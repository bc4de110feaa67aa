"""Each unit's and piece of scenery's own look, in pictures that can be worked out by hand."""

import numpy as np
import pytest

import isolume as iso
from helpers import BLUE, GREEN, GREY, RED, RISE, WHITE, at, count, pixel_of, plain_world, solid

MIDDLE = 16, 16
CHEST = pixel_of((*MIDDLE, 0.5), MIDDLE)
YELLOW = 255, 255, 0


def strip(*colors, width=16, height=40, **options):
    """A sprite with a frame of each colour."""
    pixels = np.hstack([solid(color, width, height) for color in colors])
    return iso.Sprite.load(pixels, frame_size=(width, height), **options)


def place(world, what, sprite):
    """Return the columns that hold a new unit or piece of scenery, and its id."""
    if what == "scenery":
        return world.map.scenery, world.map.scenery.add(sprite, MIDDLE)
    kind = iso.UnitKind(sprite=sprite, radius=0, building=what == "building")
    return world.units, world.units.spawn(kind, MIDDLE)


@pytest.mark.parametrize("what", ["unit", "scenery", "building"])
def test_each_look_shows_and_goes_again(draw, renderer, what):
    world = plain_world()
    things, id = place(world, what, strip((200, 100, 40), footprint=(2, 2)))
    plain = draw(world)
    things.tint[id] = 0.5, 2, 1
    assert at(draw(world), CHEST) == pytest.approx((100, 200, 40), abs=1)
    things.tint[id], things.opacity[id] = 1, 0.25
    assert at(draw(world), CHEST) == pytest.approx((125, 100, 85), abs=1)
    assert renderer.pick(CHEST).id == id
    things.opacity[id] = 0
    assert at(draw(world), CHEST) == GREY and renderer.pick(CHEST).kind == "tile"
    things.opacity[id], things.scale[id] = 1, 2
    assert count(draw(world), (200, 100, 40)) == 32 * 80
    assert renderer.pick((CHEST[0] + 14, CHEST[1] - 55)).id == id
    things.scale[id], things.lift[id] = 1, 2
    high = CHEST[0], CHEST[1] - 2 * RISE
    assert (at(picture := draw(world), high), at(picture, CHEST)) == ((200, 100, 40), GREY)
    assert renderer.pick(high).id == id
    things.lift[id], things.outline[id] = 0, (1, 1, 0, 1)
    picture = draw(world)
    assert count(picture, (200, 100, 40)) == 16 * 40
    assert at(picture, (CHEST[0] + 9, CHEST[1])) == YELLOW
    assert at(picture, (CHEST[0] + 10, CHEST[1])) == GREY
    things.outline[id] = 0
    assert (draw(world) == plain).all()


def test_a_look_belongs_to_its_unit_and_not_to_the_row(draw):
    world = plain_world()
    units, id = place(world, "unit", strip(WHITE))
    units.tint[id] = 1, 0, 0
    assert at(draw(world), CHEST) == RED
    units.remove(id)
    place(world, "unit", strip(WHITE))
    assert at(draw(world), CHEST) == WHITE


def test_points_are_tinted_and_a_giant_far_outside_the_view_shows(draw):
    world = plain_world(64)
    units, id = place(world, "unit", strip(WHITE))
    units.tint[id] = 0, 0, 1
    assert count(draw(world, zoom=0.06), BLUE)
    units.position[id], units.scale[id] = (30, 30), 15
    assert at(draw(world), CHEST) == BLUE


def test_a_shadow_follows_the_look(renderer):
    renderer.quality = iso.Quality(light_step=2, shadows=True)
    world = plain_world(color=WHITE)
    world.hour = 9
    units, id = place(world, "unit", strip(RED))

    def shadow():
        renderer.draw(world, iso.Camera(MIDDLE, 0.7))
        green = renderer.read()[..., 1].astype(int)
        return np.count_nonzero((green > 20) & (green < green[2, 2] - 12))

    plain = shadow()
    units.scale[id] = 2
    assert shadow() > 2.5 * plain > 100
    units.scale[id] = 1
    units.equip(id, "cloak", strip(RED, width=48))
    assert shadow() > 1.5 * plain
    units.opacity[id] = 0
    assert shadow() == 0


@pytest.mark.parametrize("what", ["unit", "scenery"])
def test_animation_speed_goes_on_from_the_frame_that_is_shown(draw, what):
    world, run = plain_world(), iso.Animation([0, 1, 2], fps=1, loop=False)
    sprite = strip(RED, GREEN, BLUE, animations={"idle": iso.Animation([2]), "run": run})
    things, id = place(world, what, sprite)
    world.advance(5000)
    things.play(id, "run")
    world.advance(0.9)
    things.animation_speed[id] = 0
    world.advance(9)
    assert at(draw(world), CHEST) == RED
    things.animation_speed[id] = 4
    world.advance(0.1)
    assert at(draw(world), CHEST) == GREEN
    world.advance(0.2)
    assert at(draw(world), CHEST) == BLUE


def test_gear_is_layered_by_facing_and_plays_the_wearers_animation(draw, renderer):
    world, names = plain_world(), {"idle": iso.Animation([0]), "wave": iso.Animation([1])}
    units, id = place(world, "unit", strip(WHITE, WHITE, animations=names))
    rows = np.vstack([np.hstack([solid(RED, 60, 30), solid(GREEN, 60, 30)])] * 2)
    reordered = dict(reversed(names.items()))
    cloak = iso.Sprite.load(
        rows, frame_size=(60, 30), facings=2, animations=reordered, z_index=[-1, 2]
    )
    units.equip(id, "cloak", cloak)
    units.equip(id, "belt", belt := strip(BLUE, width=30, height=10))
    aside, low = (CHEST[0] + 27, CHEST[1]), (CHEST[0], CHEST[1] + 14)
    assert [at(draw(world), each) for each in (CHEST, aside, low)] == [WHITE, RED, BLUE]
    assert renderer.pick(aside).id == id
    units.heading[id] += np.pi
    units.play(id, "wave")
    assert [at(draw(world), each) for each in (CHEST, aside, low)] == [GREEN] * 3
    units.outline[id] = 1, 1, 0, 1
    assert at(draw(world), (CHEST[0] + 9, CHEST[1])) == GREEN
    units.equip(id, "cloak", None)
    assert at(draw(world), aside) == GREY and units.equipped(id) == {"belt": belt}


@pytest.mark.parametrize("what", ["unit", "scenery"])
def test_set_sprite_keeps_the_id(draw, renderer, what):
    world = plain_world()
    things, id = place(world, what, strip(RED))
    assert at(draw(world), CHEST) == RED
    things.set_sprite(id, strip(GREEN))
    assert at(draw(world), CHEST) == GREEN and renderer.pick(CHEST).id == id


@pytest.mark.parametrize("stays", [False, True])
def test_only_a_body_that_stays_is_picked(draw, renderer, stays):
    world, names = plain_world(), {"idle": iso.Animation([0]), "death": iso.Animation([1])}
    kind = iso.UnitKind(sprite=strip(RED, WHITE, animations=names), body_stays=stays)
    id = world.units.spawn(kind, MIDDLE)
    world.units.tint[id] = 0, 1, 0
    world.units.damage(id, 1000)
    world.advance(1)
    assert at(draw(world), CHEST) == GREEN
    hit = renderer.pick(CHEST)
    assert hit.kind == ("body" if stays else "tile")
    world.advance(10)
    assert at(draw(world), CHEST) == (GREEN if stays else GREY)
    if stays:
        assert world.bodies.unit[hit.id] == id
        world.bodies.remove(hit.id)
        assert at(draw(world), CHEST) == GREY


def test_a_games_own_effect_is_fed_by_its_column(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/sprite_effect.glsl").write_text(
        "vec4 sprite_effect(vec4 color, vec2 at, vec3 values) {"
        " return at.y > values.y ? vec4(0.0) : vec4(values.x, 0.0, 0.0, 1.0); }"
    )
    world = plain_world()
    units, id = place(world, "unit", strip(WHITE))
    with iso.Renderer((320, 240), shaders=tmp_path, quality="low") as renderer:

        def chest():
            renderer.draw(world, iso.Camera(MIDDLE))
            return at(renderer.read(), CHEST), renderer.pick(CHEST).kind

        renderer.effect_columns = "heat", "cut"
        assert chest() == (WHITE, "unit")
        heat, cut = units.add_column("heat"), units.add_column("cut", np.float32)
        assert chest() == (WHITE, "unit")
        heat[id], cut[id] = 0.2, 0.6
        assert chest() == ((51, 0, 0), "unit")
        cut[id] = 0.4
        assert chest() == (GREY, "tile")
        with pytest.raises(iso.Error, match="number of effect_columns"):
            renderer.effect_columns = tuple("abcd")
