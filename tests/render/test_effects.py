import numpy as np
import pytest

import isolume as iso
from helpers import BLUE, GREEN, GREY, RED, SIZE, at, count, pixel_of, plain_world, solid, stand

MIDDLE = 16, 16


def changed(picture, other):
    return (abs(picture.astype(int) - other).max(axis=2) > 8).sum()


@pytest.mark.parametrize("style", ["fire", "smoke", "sparks", "magic", "rain"])
def test_particles_are_a_function_of_time_alone(draw, renderer, style):
    world = plain_world()
    bare, _ = draw(world), world.add(iso.Effect(MIDDLE, style=style, size=2))
    first = draw(world)
    world.advance(0.25)
    assert changed(first, bare) > 100 and changed(draw(world), first) > 100
    assert renderer.stats.uploaded_bytes == 0
    world._clock.ticks = 4096 * 60 * 50
    assert changed(draw(world), first) == 0


def test_effects_ride_on_units_follow_flags_and_burst_once(draw):
    world = plain_world()
    unit = stand(world, (15, 17), width=1, height=1)
    world.add(iso.Effect((17, 15), flag=1))
    bare = draw(world)
    world.flags.set((17, 15), 1)
    assert (
        changed(draw(world)[:, 160:], bare[:, 160:])
        > 100
        > changed(draw(world)[:, :160], bare[:, :160])
    )
    world.flags.set((17, 15), 1, False)
    world.units.attach(unit, iso.Effect())
    assert changed(draw(world)[:, :160], bare[:, :160]) > 100
    world.units.detach(unit)
    world.burst(iso.Effect(style="sparks"), MIDDLE)
    world.advance(0.2)
    assert changed(draw(world), bare) > 20
    world.advance(0.85)
    assert changed(draw(world), bare) == 0


def test_a_swimmer_sinks_in_and_leaves_a_wake(draw):
    world = plain_world()
    world.map.fluid[:] = iso.Fluid.WATER
    world.advance(0.3)
    bare, _ = draw(world), stand(world, MIDDLE, swims=True)
    picture = draw(world)
    assert 16 * 20 < count(picture, RED) < 16 * 36
    assert changed(picture[:, 170:], bare[:, 170:]) > 20


def test_trees_sway_at_the_top_and_not_at_the_foot(draw):
    world = plain_world()
    world.map.scenery.add(world.art.sprite(solid(GREEN, 20, 100), sway=1), MIDDLE)
    first = draw(world)
    world.advance(1.3)
    second = draw(world)
    assert changed(first[20:40], second[20:40]) > 40 > 8 > changed(first[118:], second[118:])


def test_marks_lie_under_units_and_last_one_frame(draw, renderer):
    world, marks = plain_world(), renderer.marks
    stand(world, MIDDLE)
    marks.circle(MIDDLE, 1, (0, 1, 0), width=0.3)
    marks.line([(13, 15), (13, 17)], (0, 0, 1), width=0.3)
    marks.box((17.5, 15, 1, 2), (0, 0, 0, 0.5))
    marks.decal(iso.Sprite.load(solid(BLUE)), (16, 18.5))
    picture = draw(world)
    points = (16.85, 16), (16.4, 16.3), (13, 16), (18, 16.8), (16.3, 18.2)
    assert [at(picture, pixel_of(p, MIDDLE)) for p in points] == [
        GREEN,
        GREY,
        BLUE,
        (50, 50, 50),
        BLUE,
    ]
    assert count(picture, RED) == 16 * 40
    assert count(draw(world), GREEN) == 0


def test_a_preview_shows_a_ghost_that_changes_nothing(draw, renderer):
    world = plain_world()
    hut = iso.Sprite.load(solid(BLUE, 20, 80), footprint=(2, 2))
    stand(world, (19, 16))
    assert renderer.marks.preview(world, hut, (16.2, 15.9))
    picture = draw(world)
    assert (
        150 < at(picture, (160, 60))[2] < 230
        and at(picture, pixel_of((16.7, 15.5), MIDDLE))[1] > 150
    )
    assert renderer.pick((160, 60)).kind == "tile" and world.walkable().all()
    assert not renderer.marks.preview(world, hut, (19, 16))
    draw(world)


def test_a_games_own_pass_runs_over_the_picture_and_reloads(tmp_path):
    source = '#include "lib/post.glsl"\nuniform vec3 tint;\n'
    source += "vec4 effect(vec2 uv) {{ return vec4({}, 1.0); }}"
    (path := tmp_path / "own.glsl").write_text(source.format("texture(picture, uv).rgb * tint"))
    with iso.Renderer(SIZE, shaders=tmp_path) as renderer:
        world, renderer.post["own.glsl"] = plain_world(), {"tint": (2, 1, 0)}
        renderer.draw(world, iso.Camera(MIDDLE))
        assert at(renderer.read(), (9, 9)) == (200, 100, 0)
        path.write_text(source.format("tint.bgr"))
        renderer.reload_shaders()
        renderer.draw(world, iso.Camera(MIDDLE))
        assert at(renderer.read(), (9, 9)) == (0, 255, 255)


@pytest.mark.parametrize("rise", [0, 0.2, -0.2])
def test_a_large_mark_follows_the_ground(draw, renderer, rise):
    world, (y, x) = plain_world(), np.indices((32, 32))
    world.map.height = 0.7 + rise * np.hypot(x - 15.5, y - 15.5).clip(0, 5)
    renderer.marks.circle((16, 16), 2.2, (1, 0, 0), width=0.4)
    renderer.marks.line([(13, 16), (19, 16)], (1, 0, 0), width=0.4)
    picture = draw(world)
    ring = [(16 + 2 * np.cos(turn), 16 + 2 * np.sin(turn)) for turn in range(7)]
    for place in *ring, (16, 16):
        assert at(picture, pixel_of((*place, world.map.height_at(place)), (16, 16))) == RED


def test_boxes_that_tile_a_slope_tint_it_once(draw, renderer):
    world, (y, x) = plain_world(color=(200, 200, 200)), np.indices((32, 32))
    world.map.height[:] = 1 - 0.3 * abs(x - 16).clip(0, 4)
    bare = draw(world)[60:180, :, 1] + 1.0
    renderer.marks.box(np.c_[x.ravel(), y.ravel(), np.ones((1024, 2))], (1, 0, 0, 0.5))
    assert (abs(draw(world)[60:180, :, 1] / bare - 0.5) > 0.15).mean() < 0.005
