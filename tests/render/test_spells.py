"""A game's own particles, beams, and what projectiles carry."""

import dataclasses

import numpy as np
import pytest

import isolume as iso
from helpers import BLACK, GREEN, RED, at, pixel_of, plain_world, solid
from tiled_maps import layer, objects, thing, tmx

MIDDLE = 16, 16
DOT = iso.Particles(rate=1, speed=0, size=0.5, color=(1, 0, 0), additive=True)


def middle_of(picture, channel=0):
    """Return the (right, down) of the middle of what is drawn in one channel."""
    weights = picture[..., channel].astype(float)
    return [np.average(axis + 0.5, weights=weights) for axis in np.indices(weights.shape)[::-1]]


def test_a_particle_flies_and_changes_as_its_record_says(draw):
    world, colors = plain_world(color=BLACK), [(1, 0, 0), (0, 1, 0), (0, 0, 1)]
    style = dataclasses.replace(
        DOT, rate=0.5, life=2, speed=2, direction=(3, 0, 4), spread=0, gravity=1, color=colors
    )
    world.burst(iso.Effect(style=dataclasses.replace(style, wind=(0, 2))), MIDDLE)
    world.advance(1)
    picture, expected = draw(world), pixel_of((17.2, 17, 1.1), MIDDLE)
    assert middle_of(picture, 1) == pytest.approx(expected, abs=1.2)
    assert at(picture, expected) == pytest.approx(GREEN, abs=12)
    world.advance(1.3)
    assert not draw(world)[..., :3].any() and not len(world._remains.bursts)


def test_blended_particles_are_lit_and_additive_ones_are_not(draw):
    reds = []
    for additive in False, True:
        world = plain_world(color=BLACK)
        world.hour = 0
        world.add(iso.Effect(MIDDLE, style=dataclasses.replace(DOT, additive=additive), height=1))
        reds.append(draw(world)[..., 0].max())
    assert 40 < reds[0] < 100 and reds[1] > 240


def test_a_picture_is_drawn_saved_and_hidden_by_a_wall(draw, tmp_path):
    world = plain_world(color=BLACK)
    style = dataclasses.replace(DOT, picture=iso.Sprite.load(solid(GREEN)), color=(1, 1, 1), size=1)
    world.add(iso.Effect(MIDDLE, style=style, height=1))
    before = iso.fingerprint(world)
    assert (draw(world)[..., 1] > 250).sum() == pytest.approx(32 * 32, rel=0.1)
    assert iso.fingerprint(world) == before
    iso.save(world, tmp_path / "a.world")
    assert (draw(iso.load(tmp_path / "a.world")) == draw(world)).all()
    world.map.wall[17, 14:20], world.map.wall_texture[:] = 4, world.art.texture(solid(BLACK))
    assert not draw(world)[..., 1].any()


def test_a_hundred_thousand_particles_are_one_draw_and_no_upload(draw, renderer):
    world = plain_world(color=BLACK)
    draw(world)
    calls = renderer.stats.draw_calls
    world.add(iso.Effect(MIDDLE, style=dataclasses.replace(DOT, rate=100_000, radius=3, size=0)))
    draw(world)
    world.tick()
    assert (draw(world)[..., 0] > 0).sum() > 20_000
    assert renderer.stats.draw_calls <= calls + 1 and renderer.stats.uploaded_bytes == 0


@pytest.mark.parametrize(
    "bad",
    [
        *({"life": 0}, {"spread": 200}, {"speed": (1, 2, 3)}, {"direction": (0, 0, 0)}),
        *({"size": [1] * 17}, {"color": (2, 0, 0)}, {"color": [(1, 1), 3]}, {"rate": 1e6}),
    ],
    ids=str,
)
def test_a_bad_field_is_refused_by_name(bad):
    with pytest.raises(iso.Error, match=next(iter(bad))):
        iso.Particles(**bad)


def test_a_beam_joins_its_ends_and_fades(draw):
    world = plain_world(color=BLACK)
    world.beam((14, 16, 1), (18, 16, 2), (1, 0, 0), seconds=0.5)
    picture = draw(world)
    assert middle_of(picture) == pytest.approx(pixel_of((16, 16, 1.5), MIDDLE), abs=1.5)
    assert at(picture, pixel_of((17.6, 16, 1.9), MIDDLE))[0] > 128
    world.advance(0.8)
    assert not draw(world)[..., :3].any() and not len(world._remains.beams)


def test_a_projectile_carries_an_effect_a_lamp_and_a_trail(draw):
    def picture(ground, **carried):
        world = plain_world(color=ground)
        world.hour = 0
        id = world.projectiles.launch((12, 16), (30, 16), sprite=None, speed=8, **carried)
        world.advance(0.5 + 1 / 60)
        shown = draw(world)
        world.projectiles.remove(id)
        assert not (draw(world)[..., 0] > 100).any()
        return shown

    x, y = pixel_of((*MIDDLE, 0.6), MIDDLE)
    assert middle_of(picture(BLACK, trail=(1, 0, 0))) == pytest.approx((x - 16, y - 8), abs=5)
    sparks = iso.Effect(style=dataclasses.replace(DOT, rate=200, life=0.25, size=0.1))
    assert middle_of(picture(BLACK, effect=sparks)) == pytest.approx((x - 32, y - 16), abs=4)
    lit = picture(RED, lamp=iso.Lamp(color=(1, 1, 1), radius=3, flicker=0))
    assert at(lit, pixel_of(MIDDLE, MIDDLE))[0] > 2 * at(lit, (3, 3))[0]


@pytest.mark.parametrize("kind", ["Trigger", "coin", "Scenery"])
def test_a_tiled_objects_art_is_picked_by_id_and_goes_with_its_feature(tmp_path, renderer, kind):
    things = thing(7, kind, (1, 2, 1, 1), name="coin", gid=3), thing(8, "", (2, 1, 1, 1), gid=4)
    world = iso.load(tmx(tmp_path, layer(np.ones((2, 3), int)), objects(*things)))
    camera = iso.Camera((1.5, 1), zoom=8)

    def features():
        renderer.draw(world, camera)
        return [renderer.pick(camera.to_screen(at)).feature for at in [(1.5, 1.5), (2.5, 0.5)]]

    assert features() == [7, None]
    before = renderer.read()
    world.remove(7)
    assert features() == [None, None]
    assert (renderer.read() != before).any(axis=2).sum() == pytest.approx(64 * 64, rel=0.1)
