import shutil
from contextlib import nullcontext
from importlib.resources import files

import numpy as np
import pytest
from PIL import Image

import isolume as iso
from helpers import BLACK, BLUE, GREEN, GREY, RED, WHITE, at, count, plain_world, solid

QUARTERS = np.array([[RED, GREEN], [BLUE, WHITE]], np.uint8)


def area(picture):
    return picture[..., 0].sum() / 255


@pytest.mark.parametrize("ratio", [1, 1.5, 2])
def test_a_rect_covers_whole_pixels_at_any_pixel_ratio(blank, ratio):
    blank.pixel_ratio = ratio
    blank.canvas.rect((10.1, 20, 30, 40), (1, 0, 0))
    expected = np.zeros((240, 320), int)
    expected[int(20 * ratio) : int(60 * ratio), int(10 * ratio) : int(40 * ratio)] = 255
    assert (blank.read()[..., 0] == expected).all()
    assert blank.canvas.size == (320 / ratio, 240 / ratio)


def test_later_calls_blend_over_earlier_ones(blank):
    blank.canvas.rect((0, 0, 20, 20), (1, 0, 0))
    blank.canvas.rect((10, 0, 20, 20), (0, 0, 1, 0.2))
    picture = blank.read()
    assert [at(picture, (x, 5)) for x in (5, 15, 25)] == [RED, (204, 0, 51), (0, 0, 51)]
    assert (blank.read() == picture).all()


def test_borders_gradients_and_blur(blank):
    canvas = blank.canvas
    canvas.rect((10, 10, 30, 20), (0, 1, 0), border=2, border_color=(0, 0, 1))
    canvas.rect((50, 0, 10, 100), (0, 0, 0), bottom_color=(1, 0, 0))
    canvas.rect((100, 100, 100, 100), (1, 0, 0), blur=10)
    picture = blank.read()
    assert (count(picture, GREEN), count(picture, BLUE)) == (26 * 16, 30 * 20 - 26 * 16)
    assert picture[:100, 55, 0] == pytest.approx((np.arange(100) + 0.5) * 2.55, abs=1)
    assert picture[150, [88, 99, 100, 111], 0] == pytest.approx([0, 118, 137, 255], abs=2)


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        (lambda c: c.circle((100.3, 90), 30), np.pi * 30**2),
        (
            lambda c: c.circle((100, 90), 30, (0, 0, 0, 0), border=4, border_color=(1, 1, 1)),
            np.pi * (30**2 - 26**2),
        ),
        (lambda c: c.rect((9, 9, 80, 50), radius=20), 80 * 50 - (4 - np.pi) * 20**2),
        (lambda c: c.line([(20, 20), (140, 110)], width=8), 150 * 8 + np.pi * 4**2),
        (lambda c: c.line([(20, 20), (140, 110)]), 151),
        (lambda c: c.line([(9, 9), (9, 9)], width=16), np.pi * 8**2),
        (lambda c: c.image(solid(WHITE), [(100, 20), (180, 60), (20, 60)]), 160 * 80 / 2),
    ],
)
def test_smooth_shapes_have_their_true_area(blank, shape, expected):
    shape(blank.canvas)
    assert area(blank.read()) == pytest.approx(expected, rel=0.01)


def test_lines_are_paths_or_segments(blank):
    blank.canvas.line([(10, 10), (90, 10), (90, 90)], (1, 0, 0), 4, closed=True)
    segments = [[(100, 10), (200, 10)], [(100, 50), (200, 50)]]
    blank.canvas.line(segments, [(0, 1, 0), (0, 0, 1)], [2, 6])
    picture = blank.read()
    assert {at(picture, pixel) for pixel in [(50, 10), (90, 50), (50, 50)]} == {RED}
    column = picture[:, 150:151]
    assert (count(column, GREEN), count(column, BLUE), count(column, BLACK)) == (2, 6, 232)


def test_thousands_of_shapes_are_one_draw_and_all_that_follows_is_another(blank):
    canvas, colors = blank.canvas, np.random.default_rng(1).integers(0, 256, (60, 80, 3))
    y, x = np.mgrid[:120:2, :160:2]
    canvas.rect(np.stack([x, y, x * 0 + 2, x * 0 + 2], axis=2), colors / 255)
    canvas.text("Hail", (200, 10))
    canvas.image("hero", (200, 50, 40, 40))
    canvas.circle([(200, 200), (220, 200)], [3, 4])
    before = blank.stats.draw_calls
    assert (blank.read()[:120, :160, :3] == colors.repeat(2, 0).repeat(2, 1)).all()
    assert blank.stats.draw_calls == before + 2


@pytest.mark.parametrize("clip", [(0, 0, 320, 240), (30, 20, 200, 100)])
@pytest.mark.parametrize("shape", ["discs", "squares", "bars", "faint bars"])
def test_many_shapes_in_one_call_look_as_they_do_in_several(blank, shape, clip):
    random = np.random.default_rng(2)
    places = random.uniform((-12, -12), (332, 252), (1200, 2)).round(0 if shape != "discs" else 2)
    sizes = random.integers(0, 16, (1200, 1)) * (2 if "bars" in shape else 1, 1)
    colors = random.uniform(0, 1, (1200, 3 if shape == "bars" else 4))

    def draw(calls):
        blank.framebuffer.clear(0, 0, 0, 1)
        blank.canvas.rect((100, 100, 50, 50), (1, 0, 0), radius=9, border=2)
        with blank.canvas.clip(clip) if clip[0] else nullcontext():
            for part in np.split(np.arange(1200), calls):
                if shape == "discs":
                    blank.canvas.circle(places[part], sizes[part, 0] / 2, colors[part])
                else:
                    blank.canvas.rect(np.c_[places, sizes][part], colors[part])
        blank.canvas.circle((120, 120), 9, (0, 1, 0, 0.5))
        return blank.read().astype(int)

    assert abs(draw(1) - draw(2)).max() <= 2 and draw(1)[20:120, 30:230, :3].std() > 40


def test_a_line_of_any_size_and_slant_covers_each_pixel_by_its_distance(blank):
    random, (y, x) = np.random.default_rng(3), np.mgrid[:240, :320] + 0.5
    for _ in range(40):
        start, width = random.uniform(100, 140, 2), random.choice([0.5, 1, 2, 5, 12])
        step = random.normal(0, random.choice([0.5, 8, 60]), 2)
        blank.framebuffer.clear(0, 0, 0, 1)
        blank.canvas.line([start, start + step], width=width)
        offsets = np.stack([x, y], axis=2) - start
        nearest = (offsets @ step / (step @ step)).clip(0, 1)[..., None] * step
        cover = (width / 2 + 0.5 - np.linalg.norm(offsets - nearest, axis=2)).clip(0, 1)
        assert abs(blank.read()[..., 0] - cover * 255).max() <= 4


def test_round_shapes_look_the_same_beside_one_that_has_a_border(blank):
    def draw(border):
        blank.framebuffer.clear(0.1, 0.2, 0.3, 1)
        blank.canvas.circle((20.3, 20.6), 9.5, (1, 0.5, 0, 0.7))
        blank.canvas.line([(5, 50), (60, 8.5)], width=1.5)
        blank.canvas.rect((100, 70, 20, 20), radius=3, border=border)
        return blank.read()[:60, :80].astype(int)

    assert abs(draw(0) - draw(2)).max() <= 1 and draw(0).std() > 50


def test_empty_shapes_draw_nothing(blank):
    canvas = blank.canvas
    canvas.rect([])
    canvas.rect([(5, 5, 0, 9), (5, 5, -9, 9)], radius=2, border=1, border_color=(1, 1, 1))
    canvas.circle([], 3)
    canvas.circle((5, 5), 0)
    canvas.line([(5, 5)])
    canvas.line([])
    canvas.text("", (5, 5))
    canvas.labels([], [])
    canvas.image("hero", (5, 5, 0, 0))
    assert area(blank.read()) == 0


def test_clips_nest_and_end(blank):
    canvas = blank.canvas
    with canvas.clip((10, 20, 50, 50)), canvas.clip((30, -5, 100, 40)):
        canvas.rect((0, 0, 320, 240), (1, 0, 0))
    canvas.rect((200, 200, 4, 4), (0, 1, 0))
    picture = blank.read()
    assert count(picture, RED) == count(picture[20:35, 30:60], RED) == 30 * 15
    assert count(picture, GREEN) == 16


def test_the_canvas_lies_over_the_world_until_the_next_frame(blank, tmp_path):
    world, camera = plain_world(), iso.Camera((16, 16))
    blank.canvas.rect((0, 0, 320, 240), (0, 0, 1))
    blank.draw(world, camera)
    blank.canvas.rect((0, 0, 10, 10), (1, 0, 0))
    assert blank.pick((5, 5)).kind == "tile"
    blank.save(tmp_path / "shot.png")
    saved = np.array(Image.open(tmp_path / "shot.png"))
    assert (count(saved, RED), count(saved, GREY)) == (100, 320 * 240 - 100)
    blank.draw(world, camera)
    assert count(blank.read(), RED) == 0


def test_the_picture_can_be_cleared_after_a_pick(blank, draw):
    draw(plain_world())
    blank.pick((5, 5))
    blank.framebuffer.clear()
    assert not blank.read().any()


def test_two_renderers_keep_their_own_canvases(blank):
    with iso.Renderer((8, 8)) as other:
        blank.canvas.image(solid(RED), (0, 0, 8, 8))
        other.canvas.image(solid(GREEN), (0, 0, 8, 8))
        assert (count(blank.read(), RED), count(other.read(), GREEN)) == (64, 64)


def test_an_image_is_upright_in_a_box_or_on_a_parallelogram(blank, tmp_path):
    Image.fromarray(QUARTERS).save(tmp_path / "art.png")
    blank.canvas.image(tmp_path / "art.png", (0, 0, 40, 20))
    blank.canvas.image(QUARTERS, (50, 0, 40, 20), fit=True, smooth=False)
    blank.canvas.image(QUARTERS, [(100, 100), (180, 140), (20, 140)], smooth=False)
    picture = blank.read()[..., :3]
    assert (picture[:20, :40] == QUARTERS.repeat(10, 0).repeat(20, 1)).all()
    assert (picture[:20, 60:80] == QUARTERS.repeat(10, 0).repeat(10, 1)).all()
    diamond = [(100, 120), (140, 140), (60, 140), (100, 160), (30, 110)]
    assert [at(picture, pixel) for pixel in diamond] == [RED, GREEN, BLUE, WHITE, BLACK]


def test_a_shrunken_image_is_averaged(blank):
    stripes = np.zeros((64, 5000, 3), np.uint8)
    stripes[:, ::4] = 255
    blank.canvas.image(stripes, (0, 0, 70, 9))
    assert blank.read()[:9, :70, 0] == pytest.approx(64, abs=4)


def test_an_array_may_change_between_calls_without_filling_the_sheet(blank):
    pixels, side = solid(BLACK, 300), blank.canvas._sheet.side
    for frame in range(40):
        for x in 0, 1:
            pixels[..., 0] = 2 * frame + x
            blank.canvas.image(pixels, (160 * x, 0, 300, 300))
        assert blank.read()[5, [5, 200], 0].tolist() == [2 * frame, 2 * frame + 1]
    assert blank.canvas._sheet.side <= max(side, 2048)


def test_an_icon_is_a_frame_cut_to_its_figure_in_its_teams_colour(blank):
    sheet = np.zeros((16, 32, 4), np.uint8)
    sheet[4:12, 6:10], sheet[4:12, 22:26] = (*GREY, 255), (255, 0, 255, 255)
    walk = {"walk": iso.Animation([0, 1], fps=10)}
    sprite = plain_world().art.sprite(sheet, frame_size=(16, 16), animations=walk, team_color=True)
    blank.canvas.image(sprite, (0, 0, 40, 40))
    blank.canvas.image(
        iso.Icon(sprite, "walk", seconds=0.35, team_color=(0, 1, 0)), (50, 0, 40, 40)
    )
    picture = blank.read()
    assert count(picture[:40, 10:30], GREY) == count(picture[:40, 60:80], GREEN) == 800


def test_an_icon_takes_a_path(blank, tmp_path):
    Image.new("RGB", (8, 8), RED).save(path := tmp_path / "gem.png")
    blank.canvas.image(iso.Icon(path), (0, 0, 40, 40))
    assert count(blank.read(), RED) == 1600


def test_the_canvas_shader_reloads(tmp_path):
    shutil.copy(files("isolume.shaders") / "canvas.glsl", own := tmp_path / "canvas.glsl")
    with iso.Renderer((4, 4), shaders=tmp_path) as renderer:
        for color in RED, BLUE:
            renderer.canvas.rect((0, 0, 4, 4), (1, 0, 0))
            assert count(renderer.read(), color) == 16
            own.write_text(own.read_text().replace("color = fill;", "color = fill.bgra;"))
            renderer.reload_shaders()


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda c: c.rect((1, 2, 3)), "left, top, width, height"),
        (lambda c: c.rect((1, 2, 3, np.nan)), "finite"),
        (lambda c: c.rect((1, 2, 3, 4), (255, 0, 0)), "from 0 to 1, got 255"),
        (lambda c: c.rect((1, 2, 3, 4), "red"), "color must be numbers"),
        (lambda c: c.circle(np.ones((3, 2)), [1, 2]), "radius has shape"),
        (lambda c: c.line((1, 2)), "several"),
        (lambda c: c.line([(1, 2), (3, 4)], width=-1), "not negative"),
        (lambda c: c.image("gone.png", (0, 0, 9, 9)), "gone.png: No such file"),
        (lambda c: c.image("heor", (0, 0, 9, 9)), "did you mean 'hero'"),
        (lambda c: c.image(iso.Icon("hero", "wlak"), (0, 0, 9, 9)), "did you mean 'walk'"),
        (lambda c: c.image("hero", (0, 0)), "an image's place"),
        (lambda c: c.image(None, (0, 0, 9, 9)), "an image must be"),
    ],
)
def test_a_mistake_is_named(blank, mistake, cause):
    with pytest.raises(iso.Error, match=cause):
        mistake(blank.canvas)


def test_a_gradient_shows_with_no_other_shape(blank):
    blank.canvas.rect((0, 0, 10, 100), (1, 0, 0), bottom_color=(0, 0, 1))
    assert blank.read()[[0, 50, 99], 5, 0].tolist() == pytest.approx([254, 126, 1], abs=2)
