"""A game's own passes, textures and overlays."""

import numpy as np
import pytest
from PIL import Image

import isolume as iso
from helpers import (
    BLUE,
    GREEN,
    GREY,
    RED,
    SIZE,
    at,
    count,
    moonlit,
    pixel_of,
    plain_world,
    solid,
    stand,
)

CENTER = 16, 16
POST = '#include "lib/post.glsl"\n#include "lib/scene.glsl"\n'
SHADERS = {
    "slab.glsl": """#include "lib/scene.glsl"
#ifdef VERTEX
in vec3 in_position;
void main() { gl_Position = map_to_clip(in_position + vec3(quad_corner(gl_VertexID) * 2.0, 0.0)); }
#else
uniform sampler2D paint;
out vec4 color;
void main() { color = vec4(apply_light(texture(paint, vec2(0.5)).rgb, vec2(16.0)), 1.0); }
#endif""",
    "where.glsl": POST
    + "vec4 effect(vec2 uv) { return vec4(scene_position(uv) * 8.0 / 255.0, 1.0); }",
    "namesakes.glsl": """#include "lib/post.glsl"
uniform vec3 glow;
uniform float area;
vec4 effect(vec2 uv) { return vec4(glow * area, 1.0); }""",
    "look_up.glsl": POST
    + """uniform sampler2D grid;
vec4 effect(vec2 uv) { return vec4(texelFetch(grid, ivec2(scene_position(uv)), 0).rgb, 1.0); }""",
}


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shaders")
    for name, text in SHADERS.items():
        (folder / name).write_text(text)
    with iso.Renderer(SIZE, shaders=folder, quality=iso.Quality(shadows=False)) as renderer:
        yield renderer


@pytest.fixture
def own(shared):
    yield shared
    shared.post.clear()
    for name in {"slab", "broken"} & {*shared.passes}:
        shared.remove_pass(name)


def shown(renderer, world, zoom=1):
    renderer.draw(world, iso.Camera(CENTER, zoom))
    assert renderer.ctx.error == "GL_NO_ERROR"
    return renderer.read()


def test_a_pass_shares_the_camera_the_depth_and_the_light_and_leaves_the_rest_alone(own):
    world = plain_world()
    world.map.wall[15, 16] = 0.5
    hero = stand(world, (15.5, 15.5))
    before = shown(own, world)

    def slab(frame):
        frame.draw("slab.glsl", {"position": [(15, 15, 0.1)]}, {"paint": solid(GREEN)})

    own.add_pass(slab, after="terrain")
    picture = shown(own, world)
    assert own.passes[1:3] == ("terrain", "slab")
    assert at(picture, pixel_of((15.5, 16.5, 0.1), CENTER)) == GREEN
    assert count(picture, RED) == count(before, RED) > 0
    changed = (picture != before).any(axis=2)
    assert not changed[pixel_of((16.9, 15.9, 0.5), CENTER)[::-1]] and changed.sum() < 4 * 32 * 32
    assert own.pick(pixel_of((15.5, 16.5), CENTER)).tile == (15, 16)
    world.hour, world.hero = 0, hero  # so that it is drawn around him too
    assert at(shown(own, world), pixel_of((15.5, 16.5), CENTER)) == pytest.approx(
        moonlit(GREEN), abs=3
    )
    own.remove_pass("slab")
    world.hour, world.hero = 12, None
    assert np.array_equal(shown(own, world), before)


def test_a_post_pass_knows_where_each_pixel_is(own):
    world = plain_world()
    world.map.height[17:, 17:] = 2
    own.post["where.glsl"] = {}
    picture = shown(own, world)
    for place in (14.5, 16, 0), (19, 18, 2):
        assert at(picture, pixel_of(place, CENTER)) == pytest.approx(np.multiply(place, 8), abs=1)


def test_a_games_uniform_may_have_the_name_of_one_of_the_engines(own):
    own.post["namesakes.glsl"] = {"glow": (0, 2, 0), "area": 0.5}
    assert at(shown(own, plain_world()), (5, 5)) == (0, 255, 0)


def test_a_post_pass_takes_pictures_arrays_and_layers_and_sees_them_change(own, tmp_path):
    world, texels, pixel = plain_world(), solid(BLUE, 32), pixel_of((15.5, 17.5), CENTER)
    layer = world.map.add_layer("heat")
    Image.fromarray(solid(GREEN, 32)).save(tmp_path / "a.png")
    for grid, before in (tmp_path / "a.png", GREEN), (texels, BLUE), (layer, (0, 0, 0)):
        own.post["look_up.glsl"] = {"grid": grid}
        assert at(shown(own, world), pixel) == before
        shown(own, world)
        assert own.stats.uploaded_bytes == 0
    texels[17, 15], layer[17, 15] = (*RED, 255), 1
    for grid in layer, texels:
        own.post["look_up.glsl"] = {"grid": grid}
        assert at(shown(own, world), pixel) == RED


@pytest.mark.parametrize(
    ("instances", "uniforms", "cause"),
    [
        (None, {}, "has the input in_position"),
        ({"position": np.zeros((2, 3)), "size": [1]}, {}, "one length"),
        ({"position": np.zeros((2, 5))}, {}, "1 to 4 numbers"),
        ({"position": np.zeros((2, 3))}, {"paint": 1.0}, "paint is a texture"),
    ],
)
def test_a_pass_that_does_not_fit_its_shader_is_an_error(own, instances, uniforms, cause):
    @own.add_pass
    def broken(frame):
        frame.draw("slab.glsl", instances, uniforms)

    with pytest.raises(iso.Error, match=cause):
        shown(own, plain_world())


@pytest.mark.parametrize("zoom", [1, 0.1])
def test_an_overlay_colours_hills_water_and_ready_drawn_ground_but_not_units(own, zoom):
    world = plain_world()
    owner = world.map.add_layer("owner", np.uint8)
    world.map.height[10:15, 10:15], world.map.fluid[17:22, 17:22] = 1, iso.Fluid.WATER
    world.map.ground[17:22, 10:15] = iso.NO_GROUND
    world.map.add_image_layer()
    owner[10:15, 10:15], owner[17:22, 17:22], owner[17:22, 10:15] = 1, 2, 2
    stand(world, (19.5, 18.5))
    own.marks.overlay(owner, [(0, 0, 0, 0), (0, 1, 0, 1), (0, 0, 1, 1)])
    picture = shown(own, world, zoom)
    places = {(13.5, 13.5, 1): GREEN, (18.5, 19.5, -0.25): BLUE, (13.5, 17.8): BLUE, (18, 14): GREY}
    assert {place: at(picture, pixel_of(place, CENTER, zoom)) for place in places} == places
    assert count(picture, RED) > 0 and count(shown(own, world, zoom), GREEN) == 0


def test_an_overlay_blends_floats_uploads_what_changed_and_keeps_out_of_the_fog(own):
    world, colors = plain_world(color=(0, 0, 0)), [(0, 0, 0, 0), (1, 0, 0, 1)]
    smog = world.map.add_layer("smog", default=5, range=(0, 10))
    for smog[16, 16] in 5, 10:
        own.marks.overlay(smog, colors)
        picture = shown(own, world)
    assert own.stats.uploaded_bytes == 16 * 16 * 4
    reds = [at(picture, pixel_of(place, CENTER))[0] for place in ((15.5, 16.5), (16.5, 16.5))]
    assert reds == pytest.approx([128, 255], abs=1)
    world.eyes, world.sight_mode = 0, "fog"
    own.marks.overlay(smog, colors)
    assert not shown(own, world)[..., :3].any()
    with pytest.raises(iso.Error, match="a whole layer"):
        own.marks.overlay(smog[:4], colors)
