"""Text in spans, nine-slice pictures, and picture files that change."""

import numpy as np
import pytest
from PIL import Image

import isolume as iso
from helpers import BLUE, GREEN, RED, WHITE, count, solid
from isolume.render.canvas import strips
from isolume.render.canvas.layout import Paragraph, lay_out


def shot(renderer, text, **options):
    renderer.framebuffer.clear(alpha=1)
    renderer.canvas.text(text, (10, 10), size=40, **options)
    return renderer.read()


def test_spans_lie_where_the_plain_text_would(blank):
    parts = ["AV [b]A", iso.Span("V\nTo", (1, 0, 0)), " {x} and more"]
    plain, spans = (shot(blank, text, width=200) for text in ("AV [b]AV\nTo {x} and more", parts))
    np.testing.assert_array_equal(plain[..., 0], spans[..., 0])
    assert count(spans, RED) + count(spans, WHITE) == count(plain, WHITE) > count(spans, RED) > 200


def test_a_span_has_its_own_weight_and_icon(blank):
    bold = shot(blank, iso.Span("HH", weight=800))
    np.testing.assert_array_equal(bold, shot(blank, "HH", font=iso.Font(weight=800)))
    text = ["H", iso.Span("H", icon=solid(GREEN))]
    assert count(shot(blank, text, shadow=2), GREEN) == 52 * 52
    assert blank.canvas.measure(text, size=40)[0] == blank.canvas.measure("HH", size=40)[0] + 52
    assert not count(shot(blank, text, reveal=1), GREEN)


def test_what_is_revealed_stays_in_its_place(blank):
    whole, part = (shot(blank, "HH HHHHHH", width=200, align="center", reveal=n) for n in (None, 4))
    assert count(part, WHITE) == pytest.approx(count(whole, WHITE) * 3 / 8, rel=0.05)
    assert (part <= whole).all()


@pytest.mark.parametrize("closing", "。、」』）】〉》！？…")
def test_a_line_never_starts_with_closing_punctuation(closing):
    lines = lay_out(f"一二三{closing}四", iso.Font(), 3.2 * 0.6)
    assert 3 not in [line.glyphs[0][2] for line in lines]


def test_the_edges_of_characters_run_the_way_of_their_script():
    edges = Paragraph("fi אב", iso.Font()).character_edges()
    assert edges[0][0] == 0 < edges[0][1] == edges[1][0] < edges[1][1]
    assert edges[3][0] > edges[3][1] == pytest.approx(edges[4][0]) and edges[4][1] == edges[2][1]


@pytest.mark.parametrize("tile", [False, True])
def test_a_nine_slice_keeps_its_corners(blank, tile):
    frame = solid(RED, 6)
    frame[:2, :2], frame[2:4, 2], frame[2:4, 3] = (*WHITE, 255), (*GREEN, 255), (*BLUE, 255)
    blank.canvas.image(iso.NineSlice(frame, 2, scale=2, tile=tile), (10, 10, 48, 28))
    picture = blank.read()
    assert count(picture[10:14, 10:14], WHITE) == count(picture, WHITE) == 16
    assert count(picture, RED) == 48 * 28 - 40 * 20 - 16
    assert np.count_nonzero(np.diff(picture[20, 14:54, 1] > 127)) == (19 if tile else 1)


@pytest.mark.parametrize("files", [1, 40])
def test_a_picture_file_that_changes_is_shown_anew(blank, tmp_path, files):
    def shown():
        for _ in range(1 + files // 10):
            for number, path in enumerate(paths):
                blank.canvas.image(path, (number * 4, 0, 4, 4))
            picture = blank.read()
        return [count(picture, color) // 16 for color in (RED, BLUE)]

    paths = [tmp_path / f"{number}.png" for number in range(files)]
    for path in paths:
        Image.fromarray(solid(RED)).save(path)
    assert shown() == [files, 0]
    paths[-1].write_bytes(b"half")
    assert shown() == [files, 0]
    for path in paths:
        Image.fromarray(solid(BLUE, 4)).save(path)
    assert shown() == [0, files]
    paths[0].unlink()
    assert shown() == [0, files]


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda canvas: iso.Span(5), "a span's text must be"),
        (lambda canvas: iso.Span("a", "red"), "color must be"),
        (lambda canvas: iso.Span("a", weight=0), "weight must be"),
        (lambda canvas: canvas.text(["a", 5], (0, 0)), "got int"),
        (lambda canvas: canvas.text("a", (0, 0), reveal=-1), "reveal must be"),
        (lambda canvas: iso.NineSlice("a.png", (1, 2)), "border has shape"),
        (lambda canvas: canvas.image(iso.NineSlice(solid(RED), 4), (0, 0, 9, 9)), "no middle"),
    ],
)
def test_a_mistake_is_named(blank, mistake, cause):
    with pytest.raises(iso.Error, match=cause):
        mistake(blank.canvas)


@pytest.mark.parametrize("pages", [1, 32])
def test_text_that_stays_takes_fewer_quads_and_looks_exactly_the_same(monkeypatch, pages):
    def frame():
        renderer.framebuffer.clear(0.2, 0.3, 0.4, 1)
        before, canvas = renderer.stats.instances, renderer.canvas
        for n, options in enumerate(
            [{}, {"outline": 1.5}, {"shadow": 1}, {"size": 44}, {"size": 9}]
        ):
            text = ["Wavy fjords, ", iso.Span("AVATAR", (1, 0, 0, 0.6)), " e\u0301 yj_T " * 9]
            canvas.text(text, (5, 45 * n), (1, 1, 1, 0.8), width=700, **options)
        canvas.labels([f"Soldier {n}" for n in range(99)], places, colors, size=14)
        return renderer.read(), renderer.stats.instances - before

    monkeypatch.setattr(strips, "MAX_PAGES", pages)
    monkeypatch.setattr(strips, "BATCHES_BETWEEN_RESETS", 3)
    random = np.random.default_rng(1)
    places, colors = random.uniform(0, 300, (99, 2)), random.random((99, 4))
    with iso.Renderer((720, 300)) as renderer:
        renderer.canvas._merges_glyphs = True
        pictures, quads = zip(*(frame() for _ in range(9)), strict=True)
    assert all((picture == pictures[0]).all() for picture in pictures)
    assert min(quads) < quads[0] * (0.35 if pages > 1 else 0.9)
