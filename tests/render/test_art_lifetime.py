"""Who owns art, and for how long."""

import os

import moderngl
import numpy as np
import pytest
from PIL import Image

import isolume as iso
from helpers import BLUE, GREEN, RED, SIZE, at, count, plain_world, solid, stand
from isolume.render import scenes
from isolume.render.gpu import pictures

CAMERA = (16, 16)


@pytest.fixture
def own():
    with iso.Renderer(SIZE, quality=iso.Quality(light_step=4, shadows=False)) as renderer:
        yield renderer


def shown(renderer, world):
    renderer.draw(world, iso.Camera(CAMERA))
    return renderer.read()


def pages(renderer):
    atlas = renderer._scenes._art.atlas
    return len(atlas._pages)


def test_worlds_share_art_that_has_the_same_content(own):
    for first in True, False:
        world = plain_world()
        stand(world, CAMERA, width=200, height=200)
        assert count(shown(own, world), RED) > 1000
        assert (own.stats.uploaded_bytes > 200 * 200 * 4) == first


def test_worlds_and_art_that_are_no_longer_drawn_leave_the_gpu(own, monkeypatch):
    monkeypatch.setattr(scenes, "RECENT_DRAWS", 2)
    monkeypatch.setattr(pictures, "SPARE_TEXELS", 1 << 20)
    kept, worlds = plain_world(), []
    stand(kept, CAMERA, GREEN)
    for shade in range(16):
        worlds.append(plain_world())  # the game keeps them all
        stand(worlds[-1], CAMERA, (255, shade, 0), 700, 700)
        assert count(shown(own, worlds[-1]), (255, shade, 0)) > 1000
        assert count(shown(own, kept), GREEN) == 16 * 40
    assert len(own._scenes) == 2 and pages(own) == 1


def test_marks_leave_the_world_as_it_was_and_their_art_does_not_pile_up(own):
    world = plain_world()
    before = iso.fingerprint(world)
    for shade in range(150):
        own.marks.decal(iso.Sprite.load(solid((0, shade, 255))), CAMERA)
        assert at(shown(own, world), (160, 120)) == (0, shade, 255)
    assert len(own._scenes[world].assets.reach) < 70
    own.marks.preview(world, "cottage", (14, 14))
    shown(own, world)
    assert iso.fingerprint(world) == before
    stand(world, (18, 18))
    own.marks.decal(iso.Sprite.load(solid(BLUE)), CAMERA)
    picture = shown(own, world)
    assert (at(picture, (160, 120)), count(picture, RED)) == (BLUE, 16 * 40)


def test_art_that_the_gpu_refuses_is_an_error_and_other_worlds_still_draw(
    own, monkeypatch, gl_errors
):
    make = moderngl.Context.texture_array

    def one_page_at_most(ctx, size, components):
        return make(ctx, size if size[2] == 1 else (1 << 20, 1, 1), components)

    monkeypatch.setattr(moderngl.Context, "texture_array", one_page_at_most)
    small, large = plain_world(), plain_world()
    stand(small, CAMERA)
    for color in RED, GREEN:
        stand(large, CAMERA, color, 1500, 1500)
    with pytest.raises(iso.Error, match=r"MB, and this GPU has no room"):
        shown(own, large)
    assert gl_errors()
    assert count(shown(own, small), RED) == 16 * 40


def test_a_path_is_one_sprite_until_its_file_changes(tmp_path):
    world, path = iso.World(8, 8), tmp_path / "a.png"
    Image.fromarray(solid(RED)).save(path)
    for age in None, (1, 1):
        os.utime(path, age)
        for _ in range(3):
            world.units.spawn(iso.UnitKind(sprite=str(path)), (1, 1))
            world.map.scenery.add(str(path), (2, 2))
            world.projectiles.launch((1, 1), (2, 2), sprite=str(path))
    assert len(world.art._clips) == 1 and iso.Sprite.load(path) is iso.Sprite.load(path)
    for color in GREEN, BLUE:
        Image.fromarray(solid(color)).save(path)
        assert np.array_equal(iso.Sprite.load(path).cells[0, 0], solid(color))


def test_a_picture_that_cannot_be_written_leaves_the_old_file(own, tmp_path):
    (path := tmp_path / "a.jpg").write_text("the old picture")
    with pytest.raises(iso.Error, match="cannot write"):
        own.save(path)  # it is transparent, which a JPEG cannot be
    assert [each.read_text() for each in tmp_path.iterdir()] == ["the old picture"]


def test_a_window_loads_a_new_sprite_over_several_frames_and_offscreen_at_once(monkeypatch):
    world, camera = plain_world(), iso.Camera((16, 16))
    with iso.Renderer(SIZE, quality="low") as offscreen:
        window = iso.Renderer(SIZE, quality="low", context=(offscreen.ctx, offscreen.ctx.__enter__))
        monkeypatch.setattr(window, "_loading_seconds", 0)  # one frame of the sprite each time
        for each in offscreen, window:
            each.draw(world, camera)
        bare = window.read()
        sheet = iso.Sprite.load(solid((255, 0, 0), 20, 160), facings=8)
        world.units.spawn(iso.UnitKind(sprite=sheet), (16, 16))
        offscreen.draw(world, camera)
        whole, shown = offscreen.read(), []
        for _ in range(9):
            window.draw(world, camera)
            shown.append(window.read())
        assert (whole != bare).any()
        assert all((each == bare).all() for each in shown[:8]) and (shown[8] == whole).all()


def test_an_atlas_that_grows_keeps_its_pictures_and_uploads_only_the_new(own):
    world, camera = iso.World(8, 8), iso.Camera((4, 4))
    own.draw(world, camera)
    for color in RED, GREEN, BLUE:  # each fills a page or more
        world.map.scenery.add(iso.Sprite.load(solid(color, 1500)), (4, 4))
        own.draw(world, camera)
        assert own.stats.uploaded_bytes < 16 << 20
    world.map.scenery.remove(world.map.scenery.ids[1:])
    own.draw(world, camera)
    assert count(own.read(), RED) > 1000 and own.ctx.error == "GL_NO_ERROR"
