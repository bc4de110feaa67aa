import gc
import itertools
import os
import subprocess
import sys
import weakref
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import isolume as iso
from glb import Gltf, block, everything, robot
from helpers import BLUE, GREEN, GREY, RED, SIZE, at, count, moonlit, pixel_of, plain_world, stand
from isolume.render.models import impostors

MIDDLE, FRONT = (16, 16), np.pi / 4
BAKED = {"model_triangles": 0}


@pytest.fixture
def load(tmp_path):
    return lambda file, **options: iso.Model.load(file.write(tmp_path / "a.glb"), **options)


@pytest.fixture(params=["live", "baked"])
def way(request, renderer, _same_quality_on_every_device):
    """Runs a test with meshes, and again with the sprites that stand for them."""
    renderer.quality = replace(renderer.quality, **BAKED if request.param == "baked" else {})


def spawn(world, model, place=MIDDLE, team=0, **kind):
    return world.units.spawn(iso.UnitKind(sprite=model, radius=0, **kind), place, team)


def pixel(left=0, up=0, ahead=0, zoom=2):
    """Where a point of a model is, if that stands in the middle and looks at the viewer."""
    return pixel_of((*(MIDDLE + np.array([ahead + left, ahead - left]) / 2**0.5), up), MIDDLE, zoom)


def center_of(picture, color):
    return np.argwhere((picture[..., :3] == color).all(axis=2)).mean(axis=0)[::-1]


def test_it_stands_on_its_origin_faces_its_heading_and_plays_its_clips(load, draw, way):
    world = plain_world()
    unit = spawn(world, load(robot(), once="Raise"))
    picture = draw(world, zoom=2)
    assert at(picture, pixel(0, 1.1, 0.7)) == BLUE and at(picture, pixel(0, 0.1, 0.3)) == RED
    assert at(picture, pixel(0.42, 0.6)) == GREEN and at(picture, pixel(-0.42, 0.6)) == GREY
    world.units.play(unit, "Raise")
    for seconds, hand in (0.5, (0.4 + 0.5, 1.2 - 0.5)), (3, (1.1, 1.2)):
        world.advance(seconds)
        assert at(draw(world, zoom=2), pixel(*hand)) == GREEN
    world.units.heading[unit] = FRONT + np.pi / 2
    assert at(draw(world, zoom=2), pixel(-0.6, 1.1)) == BLUE
    assert at(draw(world, zoom=2, turns=3), pixel(0, 1.1, 0.7)) == BLUE


def test_a_live_model_faces_any_direction(load, draw):
    world = plain_world()
    unit, seen = spawn(world, load(robot())), []
    for world.units.heading[unit] in FRONT + np.arange(5) * 0.05:
        seen.append(center_of(draw(world, zoom=2), BLUE)[0])
    assert (np.diff(seen) < -1).all()


def test_skins_and_morph_targets_on_the_gpu_match_the_reader(load, draw):
    world, model = plain_world(), load(everything(), once="animation_0")
    world.units.play(spawn(world, model), "animation_0")
    world.advance(2)
    picture = draw(world, zoom=1.5)
    assert at(picture, pixel(-0.3, 1.2, zoom=1.5)) != GREY
    assert at(picture, pixel(0.3, 0.8, zoom=1.5)) == GREY


def test_a_change_of_clip_is_blended_and_over_within_a_quarter_second(load, draw):
    world = plain_world()
    unit, arm = spawn(world, load(robot())), lambda: center_of(draw(world, zoom=2), GREEN)[0]
    path = [arm()]
    world.units.play(unit, "Up")
    for _ in range(15):
        world.advance(1 / 60)
        path.append(arm())
    assert path[-1] - path[0] > 25 and np.diff(path).max() < 6
    world.advance(1)
    assert arm() == path[-1]
    world.units.play(unit, "Idle")  # and with no frame drawn in between
    world.advance(0.25)
    assert arm() == path[0]


def test_a_blend_outlasts_a_pick_but_is_over_when_time_stands_still(load, draw, renderer):
    world = plain_world()
    unit, arm = spawn(world, load(robot())), lambda: center_of(draw(world, zoom=2), GREEN)[0]
    world.units.play(unit, "Up")
    world.advance(1)
    raised = arm()
    world.units.play(unit, "Idle")
    for _ in range(2):
        world.advance(1 / 60)
        renderer.pick((160, 120))
        assert 0 < raised - arm() < 10
    assert raised - arm() > 25


@pytest.mark.parametrize("hour", [9, 17, 23])
def test_nothing_jumps_when_it_becomes_a_sprite(load, draw, renderer, hour):
    world = plain_world()
    model = load(robot(lit=True), team_color="paint")
    world.hour, unit = hour, spawn(world, model, team=2)
    world.map.scenery.add(model, (15, 17))
    world.add(iso.Lamp((17.5, 16)))
    world.units.heading[unit], world.units.tint[unit] = FRONT + np.pi / 8, (1, 0.8, 0.6)
    live = draw(world).astype(int)
    renderer.quality = replace(renderer.quality, **BAKED)
    baked = draw(world).astype(int)
    world.units.remove(unit), world.map.scenery.remove(world.map.scenery.ids)
    shapes = [abs(each - draw(world)).max(axis=2) > 12 for each in (live, baked)]
    assert (live != baked).any() and (shapes[0] & shapes[1]).sum() > 0.85 * shapes[1].sum() > 1500
    assert np.percentile(abs(live - baked).max(axis=2)[shapes[0]], 70) <= 3


def test_far_models_are_sprites_and_then_points(load, draw, renderer):
    world = plain_world()
    spawn(world, load(block()), world.random.uniform(14, 18, (50, 2)))
    for zoom, is_live in (1, True), (0.4, False), (0.1, False):
        assert count(draw(world, zoom=zoom), RED) > 10
        assert bool(renderer._scenes[world]._sprites.models._batches) == is_live
        assert renderer.pick(np.argwhere(renderer.read()[..., 0] == 255)[5, ::-1]).kind == "unit"


def test_it_shares_depth_with_walls_sprites_and_other_models(load, draw, renderer, way):
    world = plain_world()
    red, blue = spawn(world, load(block())), spawn(world, load(block((0, 0, 1))), (15.4, 15.4))
    sprite = stand(world, (16.5, 16.5), GREEN, 8, 30)
    stand(world, (15.7, 15.7), GREEN, 8, 30)
    picture = draw(world)
    for up, color, id in (0.2, GREEN, sprite), (1, RED, red), (2, BLUE, blue):
        spot = pixel(0, up, zoom=1)
        assert at(picture, spot) == color and renderer.pick(spot).id == id
    world.map.wall[17, 15:19] = 2
    assert count(draw(world), RED) < 0.6 * count(picture, RED)
    hidden = at(draw(world, zoom=2), pixel(0, 0.5))
    world.hero = int(spawn(world, load(block()), (2, 2)))
    assert at(draw(world, zoom=2), pixel(0, 0.5))[2] > hidden[2] + 30  # his ally's silhouette


def test_night_fog_and_team_colour(load, draw, renderer, way):
    world = plain_world()
    spawn(world, load(block((0.9, 1, 0.2)), team_color="block"), team=1)
    team = world.art.team_colors[1] * 255
    assert at(draw(world, zoom=2), pixel(0, 0.7)) == pytest.approx(team, abs=1)
    world.hour = 0
    assert at(draw(world, zoom=2), pixel(0, 0.7)) == pytest.approx(moonlit(team), abs=3)
    world.hour, world.eyes = 12, 0
    world.advance(1 / 60)
    assert draw(world, zoom=2)[..., :3].max() == 0 and renderer.pick(pixel(0, 0.7)) is None


def test_looks(load, draw, renderer, way):
    world = plain_world()
    unit, units = spawn(world, load(block((1, 1, 1)))), world.units
    units.tint[unit], units.opacity[unit] = (1, 0, 0), 0.5
    assert at(draw(world, zoom=2), pixel(0, 0.7)) == pytest.approx((178, 50, 50), abs=2)
    assert renderer.pick(pixel(0, 0.7)).id == unit
    units.opacity[unit] = 1
    area = count(draw(world, zoom=2), RED)
    units.scale[unit], units.lift[unit], units.outline[unit] = 0.5, 0.5, (0, 0, 1, 1)
    picture = draw(world, zoom=2)
    assert count(picture, RED) == pytest.approx(area / 4, rel=0.2)
    assert at(picture, pixel(0, 0.2)) == GREY and at(picture, pixel(0, 0.9)) == RED
    assert at(picture, np.add(pixel(0.125, 0.9), (1, 0))) == BLUE


def test_a_frozen_clip_and_a_dissolve(load, draw, renderer, monkeypatch):
    world = plain_world()
    unit = spawn(world, load(robot()))
    world.units.play(unit, "Raise")
    world.advance(0.5)
    world.units.animation_speed[unit] = 0
    whole = draw(world, zoom=2)
    world.advance(0.3)
    assert (draw(world, zoom=2) == whole).all()
    world.units.add_column("burnt", "f4")
    world.units["burnt"][unit] = 0.5
    monkeypatch.setattr(renderer, "effect_columns", "burnt")
    assert 0.1 < count(draw(world, zoom=2), RED) / count(whole, RED) < 0.8


def test_a_sprite_shows_through_a_translucent_model_or_hides_it(load, draw):
    world = plain_world()
    world.units.opacity[spawn(world, load(block()))] = 0.5
    stand(world, (16.5, 16.5), GREEN, 8, 30), stand(world, (15.5, 15.5), BLUE, 8, 30)
    picture = draw(world, zoom=2)
    assert at(picture, pixel(0, 0.2)) == GREEN
    assert at(picture, pixel(0, 1)) == pytest.approx((128, 0, 127), abs=2)


def test_units_and_scenery_cast_shadows(load, draw, renderer, way):
    renderer.quality = replace(renderer.quality, shadows=True)
    for place in spawn, lambda world, model: world.map.scenery.add(model, MIDDLE):
        world = plain_world()
        place(world, load(block()))
        picture = draw(world, zoom=2)
        assert at(picture, pixel(0.6))[0] < 70 and at(picture, pixel(-0.6)) == GREY


def test_gear_rides_on_a_bone_at_its_own_scale(load, draw, renderer, way):
    world = plain_world()
    torch = load(block((1, 1, 0), (-1, -3, -1), (1, 0, 1)), scale=0.1)
    unit = spawn(world, load(robot(), slots={"weapon": "hand"}))
    world.units.equip(unit, "weapon", torch)
    assert world.units.equipped(unit) == {"weapon": torch}
    assert at(draw(world, zoom=2), pixel(0.42, 0.2)) == (255, 255, 0)
    world.units.play(unit, "Up")
    world.advance(0.3)
    picture = draw(world, zoom=2)
    assert at(picture, pixel(1.4, 1.2)) == (255, 255, 0) and at(picture, pixel(1.6, 1.2)) == GREY
    assert renderer.pick(pixel(1.4, 1.2)).id == unit
    world.units.set_sprite(unit, load(robot(), scale=0.5, slots={"weapon": "hand"}))
    assert at(draw(world, zoom=2), pixel(0.8, 0.6)) == (255, 255, 0)
    world.units.play(unit, None)
    world.units.heading[unit] = FRONT - np.pi / 2
    world.advance(0.3)
    assert at(draw(world, zoom=2), pixel(0, 0.3)) == RED  # the body hides it


def test_scenery_buildings_and_previews_stand_square_on_their_tiles(load, draw, renderer, way):
    model = load(block(low=(-1.5, 0, -0.5), high=(1.5, 0.2, 0.5)))
    along_x, along_y = (
        pixel_of((*place, 0.2), (16.5, 16.5)) for place in ((17.8, 16.5), (16.5, 17.8))
    )
    for how in "scenery", "building", "preview":
        world = plain_world()
        if how == "preview":
            assert renderer.marks.preview(world, model, (16.5, 16.5))
        elif how == "scenery":
            world.map.scenery.add(model, (16.5, 16.5))
        else:
            spawn(world, model, (16.5, 16.5), building=True)
        picture = draw(world, (16.5, 16.5))
        assert at(picture, along_x)[0] > 180 and at(picture, along_y) == GREY
        assert world.can_build(model, (16.5, 17.5))
        assert world.can_build(model, (18.5, 16.5)) == (how == "preview")
    world.map.scenery.add(model, (16.5, 16.5), turns=1)
    assert at(draw(world, (16.5, 16.5)), along_y) == RED


def test_the_ground_hides_the_roots_of_scenery(load, draw, way):
    world = plain_world()
    world.map.scenery.add(load(block(low=(-0.25, -1, -0.25))), MIDDLE)
    picture = draw(world, zoom=2)
    assert at(picture, pixel(0, 0)) == RED and at(picture, pixel(0, -0.6)) == GREY


def test_the_kept_picture_follows_scenery_between_mesh_and_sprite(load, draw, renderer):
    renderer.quality = iso.Quality(model_triangles=1000)
    world, model = plain_world(), load(robot(lit=True))
    world.map.scenery.add(model, MIDDLE)
    live = draw(world)
    crowd = spawn(world, model, np.full((9, 2), (14, 18)))
    baked = draw(world)
    assert (baked[:, 120:] != live[:, 120:]).any()
    draw(plain_world())
    assert (draw(world) == baked).all()
    world.units.remove(crowd)
    assert (draw(world) == live).all()


def test_projectiles_and_bodies(load, draw):
    world = plain_world()
    unit = spawn(world, load(robot(), animations={"death": "Raise"}))
    world.units.health[unit] = 0
    world.advance(1.5)
    world.projectiles.launch(
        (15, 16.5), (15.1, 30), speed=1, sprite=load(block((1, 1, 0)), scale=0.5)
    )
    world.advance(1 / 60)
    picture = draw(world, zoom=2)
    assert not len(world.units) and at(picture, pixel(1.1, 1.2)) == GREEN
    assert count(picture, (255, 255, 0)) > 100


def quad(draw, load, make, hour=12, heading=FRONT, **attributes):
    """The colours of the top left, top right and bottom left of a quad with one material."""
    file, world = Gltf(), plain_world()
    make(file)
    file.node(mesh=file.quad(0, {name: file.accessor(x) for name, x in attributes.items()}))
    world.hour, world.units.heading[spawn(world, load(file))] = hour, heading
    picture = draw(world, zoom=2)
    return [at(picture, pixel(*each)) for each in ((-0.25, 0.75), (0.25, 0.75), (-0.25, 0.25))]


def test_materials(load, draw, way):
    texels = [[(*RED, 255), (*GREEN, 51)], [(*BLUE, 255), (0, 0, 0, 255)]]

    def textured(moved=(), sampler=(), **more):
        extensions = {"extensions": {"KHR_texture_transform": dict(moved)}}
        return lambda file: file.material(
            texture=file.texture(texels, magFilter=9728, **dict(sampler)) | extensions, **more
        )

    assert quad(draw, load, textured()) == [RED, GREEN, BLUE]
    assert quad(draw, load, textured(alphaMode="MASK")) == [RED, GREY, BLUE]
    assert quad(draw, load, textured(alphaMode="BLEND"))[1] == pytest.approx((80, 131, 80), abs=2)
    assert quad(draw, load, textured({"offset": [0.5, 0]}))[:2] == [GREEN, RED]
    assert quad(draw, load, textured({"offset": [1, 0]}, {"wrapS": 33648}))[:2] == [GREEN, RED]
    assert quad(draw, load, textured({"rotation": np.pi / 2}))[::2] == [BLUE, (0, 0, 0)]
    assert quad(draw, load, textured(), heading=FRONT + np.pi) == [GREY] * 3
    assert quad(draw, load, textured(doubleSided=True), heading=FRONT + np.pi)[:2] == [GREEN, RED]
    linear = quad(draw, load, lambda file: file.material((0.5, 1, 1)), COLOR_0=[(1, 0.214, 0)] * 4)
    assert linear[0] == pytest.approx((188, 127, 0), abs=1)


def test_normal_and_emissive_textures(load, draw, way):
    def bumpy(file):
        left, right, up = (38, 128, 218), (218, 128, 218), (128, 218, 218)
        file.material(
            lit=True, normalTexture=file.texture([[left, right], [up, up]], magFilter=9728)
        )

    left, right, up = (each[0] for each in quad(draw, load, bumpy))
    flat = quad(draw, load, lambda file: file.material(lit=True))[0][0]
    assert min(left, up) > flat + 30 and right < flat - 30

    def glowing(file):
        texture = file.texture([[RED, (0, 0, 0)]], magFilter=9728)
        file.material((0, 0, 0), emissiveTexture=texture, emissiveFactor=[1, 1, 1])

    bright, dark, _ = quad(draw, load, glowing, hour=0)
    assert bright[0] > 190 and dark == (0, 0, 0)


def test_high_quality_smooths_the_edges_of_meshes(load, draw, renderer):
    world = plain_world()
    world.units.heading[spawn(world, load(block()))] = 0.3
    colors = []
    for samples in 1, 4:
        renderer.quality = replace(renderer.quality, samples=samples)
        colors.append(len(np.unique(draw(world, zoom=2)[..., 0])))
    assert colors[0] == 2 and colors[1] >= 4


def test_a_window_bakes_a_little_in_each_frame_and_shows_something_meanwhile(
    load, draw, renderer, monkeypatch
):
    world, renderer.quality = plain_world(), iso.Quality(shadows=False, **BAKED)
    world.units.play(spawn(world, load(robot(), scale=0.99, animations={"idle": "Up"})), "Walk")
    monkeypatch.setattr(renderer, "_loading_seconds", 2.5)
    monkeypatch.setattr(impostors, "time", SimpleNamespace(perf_counter=itertools.count().__next__))
    pictures = [(draw(world), renderer.stats.draw_calls) for _ in range(12)]
    assert max(calls for _, calls in pictures[1:]) < 20 < sum(calls for _, calls in pictures) / 2
    raised = [at(picture, pixel(1, 1.2, zoom=1)) == GREEN for picture, _ in pictures]
    assert raised[0] and not raised[-1] and count(pictures[-1][0], RED)


def test_baked_sprites_keep_to_their_budget_and_reuse_its_room(load):
    with iso.Renderer(
        SIZE, quality=iso.Quality(baked_megabytes=1, shadows=False, **BAKED)
    ) as renderer:
        world, used = plain_world(), []
        unit, cache = spawn(world, load(block())), renderer._scenes.models.impostors
        for shade in range(8):
            world.units.set_sprite(unit, load(block((shade % 2, 1, 0)), scale=1 - shade / 100))
            renderer.draw(world, iso.Camera(MIDDLE, 4 if shade == 7 else 1))
            assert at(renderer.read(), pixel(0, 0.5, zoom=1)) == (shade % 2 * 255, 255, 0)
            assert cache.bytes <= 1 << 20
            used.append(cache._pictures.atlas._bottom)
        assert used[6] < 1.5 * used[2]


def test_icons_portraits_and_baked_sprites(load, blank):
    model = load(robot())
    blank.canvas.image(model, (0, 0, 100, 100))
    blank.canvas.image(iso.Icon(model, facing=4), (100, 0, 100, 100))
    blank.canvas.image(iso.Icon(model, portrait=True), (200, 0, 100, 100))
    front, back, head = (blank.read()[:100, x : x + 100] for x in (0, 100, 200))
    assert count(head, BLUE) > 2 * count(front, BLUE) > 100 and count(back, BLUE) < count(
        front, BLUE
    )
    assert center_of(back, GREEN)[0] < 50 < center_of(front, GREEN)[0]
    sprite = blank.bake(model, facings=4, fps=10)
    assert {name: len(each.frames) for name, each in sprite.animations.items()} == {
        "idle": 1,
        "walk": 4,
    }
    assert sprite.cells.shape[:2] == (4, 5) and sprite.footprint == model.footprint
    assert center_of(sprite.cells[1, 0], BLUE)[0] < sprite.pivot[0] - 30
    for refused in (
        lambda: blank.marks.decal(model, MIDDLE),
        lambda: iso.World(4, 4).art.tile(model),
    ):
        with pytest.raises(iso.Error, match=r"renderer\.bake"):
            refused()
    with pytest.raises(iso.Error, match="did you mean 'walk'"):
        blank.bake(model, "wakl")


def test_a_dropped_model_leaves_the_gpu(load, draw, renderer):
    world, model = plain_world(), load(block(), scale=0.9)
    spawn(world, model), draw(world)
    mesh = weakref.ref(renderer._baker.mesh(model))
    del world, model
    draw(plain_world()), gc.collect(), gc.collect()
    assert mesh() is None


STARTING = """
import sys, isolume as iso
from isolume.core.kernels import KERNELS
from isolume.render import picking
from isolume.render.warm_up import Traits, warm_up_shaders

picking.decode = lambda *_: None  # with no drawing, a pixel holds anything
world, renderer = iso.World(32, 32), iso.Renderer((96, 96), quality="medium")
world.hero, world.eyes = int(world.units.spawn(iso.UnitKind(), (16, 16))), 0
renderer.draw(world, iso.Camera((16, 16)))
iso.fingerprint(world)
print([name for name in sys.modules if name.startswith("isolume") and "models" in name])

block, robot = map(iso.Model.load, sys.argv[1:])
world.map.scenery.add(block, (17, 17))
world.units.spawn(iso.UnitKind(sprite=robot), [(15, 15), (16, 15)], [0, 1])
world.advance(0.1)
warm_up_shaders(renderer, [Traits.of(world, renderer.quality)])
compiled = lambda: {*renderer._shaders._programs, *((k, len(k.signatures)) for k in KERNELS)}
before = compiled()
for step in range(12):
    world.advance(0.05)
    renderer.quality = iso.Quality(most_units=400 * (step % 2), specks=12)
    renderer.draw(world, iso.Camera((16, 16), 2 ** (1 - step // 2)))
    renderer.pick((48, 40))
print([*compiled() - before])
"""


def test_a_game_imports_nothing_for_models_until_it_has_one_and_then_warms_all_up(tmp_path):
    paths = block().write(tmp_path / "a.glb"), robot().write(tmp_path / "b.glb")
    command, quick = [sys.executable, "-c", STARTING, *paths], os.environ | {"GALLIUM_NOOP": "1"}
    ran = subprocess.run(command, capture_output=True, text=True, env=quick)
    assert ran.stdout == "[]\n[]\n", ran.stderr
