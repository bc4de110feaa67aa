import subprocess
import sys

import fontpkg
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import isolume as iso
from helpers import BLUE, RED, count
from isolume.render.canvas import bidi, sheet
from isolume.render.canvas.layout import lay_out

ARABIC, SERIF = fontpkg.path("Noto Sans Arabic"), fontpkg.path("Marcellus")
# Noto Sans, in ems, from its tables.
CAP_HEIGHT, ASCENT, LINE, DIGIT = 0.714, 1.069, 1.362, 0.572


def ink(picture):
    """(left, top, right, bottom) of what is at least half covered."""
    rows, columns = np.nonzero(picture[..., :3].max(axis=2) > 127)
    return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1


def shot(renderer, *arguments, **options):
    renderer.framebuffer.clear(alpha=1)
    renderer.canvas.text(*arguments, **options)
    return renderer.read()


def glyphs(text, font=None, width=None):
    lines = lay_out(text, font or iso.Font(), width)
    faces = (font or iso.Font())._faces
    return [[(faces.index(face), id) for face, id, *_ in line.glyphs] for line in lines]


@pytest.mark.parametrize("size", [11, 16, 40, 150])
def test_letters_have_the_fonts_height_and_sharp_edges(blank, size):
    picture = shot(blank, "H", (10, 5), size=size)
    left, top, right, bottom = ink(picture)
    assert (bottom, bottom - top) == pytest.approx((5 + ASCENT * size, CAP_HEIGHT * size), abs=1.3)
    across = picture[top + 1, : (left + right) // 2, 0]
    assert ((across > 0) & (across < 255)).sum() <= 2
    assert blank.canvas.measure("12\n3", size=size) == pytest.approx(
        (2 * DIGIT * size, 2 * LINE * size), abs=1
    )


def test_a_dense_screen_gets_larger_glyphs_rather_than_stretched_ones(blank):
    large = shot(blank, "Sharp text", (20, 40), size=32, outline=2, width=100)
    blank.pixel_ratio = 2
    assert (shot(blank, "Sharp text", (10, 20), size=16, outline=1, width=50) == large).all()


def test_text_is_kerned_and_shaped(blank):
    pair, *alone = (blank.canvas.measure(text, size=100)[0] for text in ("AV", "A", "V"))
    assert pair < sum(alone) - 3
    assert len(glyphs("fi")[0]) == 1
    assert glyphs("e\u0301") == glyphs("é")
    assert glyphs("a कि")[0][2:] == glyphs("कि")[0]


def test_each_character_comes_from_the_first_font_that_has_it():
    faces = [face for face, _ in glyphs("aدЖ", iso.Font(SERIF, ARABIC))[0]]
    assert faces == [0, 1, 2]
    assert glyphs("ب") == [[(0, 0)]]


def test_arabic_joins_and_runs_from_the_right(blank):
    font = iso.Font(ARABIC)
    (alef,), (dal,), (one, two) = (glyphs(text, font)[0] for text in ("ا", "د", "12"))
    assert glyphs("اد12", font) == [[one, two, dal, alef]]
    assert glyphs("سس", font)[0] != 2 * glyphs("س", font)[0]
    assert ink(shot(blank, "سلام", (0, 0), font=font, width=300))[2] == pytest.approx(300, abs=3)


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("car is THE CAR in arabic", "car is RAC EHT in arabic"),
        ("CAR IS the car IN ENGLISH", "HSILGNE NI the car SI RAC"),
        ("he said IT IS 123, 456, OK.", "he said KO ,456 ,123 SI TI."),
        ("AB 3.5% CD!", "!DC 3.5% BA"),
        ("AB book(s)", "book(s) BA"),
        ("ab (CD) ef", "ab (DC) ef"),
    ],
)
def test_mixed_directions(written, shown):
    """Capitals stand for Hebrew."""
    text = "".join(chr(0x5D0 + ord(each) - 65) if each.isupper() else each for each in written)
    order = bidi.visual_order(bidi.levels(text, bidi.is_right_to_left(text)))
    assert "".join(written[index] for index in order) == shown


@pytest.mark.parametrize(
    ("text", "digits", "lines"),
    [
        ("11 22 33 44", 5, "11 22|33 44"),
        ("11   22", 3, "11|22"),
        ("1 2345678", 3.1, "1|234|567|8"),
        ("12-34", 3, "12-|34"),
        ("1\u00a02 3", 3, "1\u00a02|3"),
        ("1\r\n\n2\n", 9, "1||2|"),
        ("12", 0, "1|2"),
        ("一二三。四", 3.5, "一二|三。四"),
    ],
)
def test_wrapping(text, digits, lines):
    assert glyphs(text, width=digits * DIGIT) == [glyphs(line)[0] for line in lines.split("|")]


@given(st.text(st.characters() | st.sampled_from("אب1 ()[\u202e\u2067\ud800")), st.floats(0, 20))
def test_any_string_is_laid_out_and_keeps_its_lines(text, width):
    assert len(lay_out(text, iso.Font(ARABIC), width)) >= text.count("\n") + 1


def test_markup_is_shown_as_it_is():
    text = "<b>&amp;{0}[i]%s"
    assert glyphs(text)[0] == [glyphs(each)[0][0] for each in text]
    assert glyphs("\u202eabc")[0][1:] == glyphs("abc")[0]


def test_anchors_and_alignment(blank):
    width, height = blank.canvas.measure("HH")
    usual = shot(blank, "HH", (100, 100))
    assert (shot(blank, "HH", (100 + width, 100 + height), anchor="bottom-right") == usual).all()
    for align, middle in ("left", 100 + width / 2), ("center", 200), ("right", 300 - width / 2):
        left, _, right, _ = ink(shot(blank, "HH", (100, 0), width=200, align=align))
        assert (left + right) / 2 == pytest.approx(middle, abs=1)


def test_an_outline_surrounds_the_letters_and_covers_none(blank):
    plain = shot(blank, "HIH", (20, 20), (1, 0, 0), size=60)
    outlined = shot(blank, "HIH", (20, 20), (1, 0, 0), size=60, outline=12, outline_color=(0, 0, 1))
    assert count(outlined, RED) == count(plain, RED) > 0 < count(outlined, BLUE)
    assert np.subtract(ink(outlined), ink(plain)) == pytest.approx([-12, -12, 12, 12], abs=1)
    assert not shot(blank, "H", (20, 20), (1, 1, 1, 0), outline=2, outline_color=(1, 1, 1))[
        ..., 0
    ].any()


def test_labels_are_the_same_as_text_one_by_one(blank):
    texts, colors = ["Ann", 12, "Ann", "far", "edge"], np.random.default_rng(1).random((5, 4))
    points = [(50, 50), (60.6, 55), (200, 100), (5000, 0), (-5, 200)]
    blank.canvas.labels(texts, points, colors, outline=1)
    together = blank.read()
    blank.framebuffer.clear(alpha=1)
    for text, point, color in zip(texts, points, colors, strict=True):
        blank.canvas.text(str(text), point, color, outline=1, anchor="center")
    assert (blank.read() == together).all()
    assert together[190:210, :20, :3].any()


def test_text_seen_before_uploads_only_its_quads(blank):
    shot(blank, "abc", (0, 0))
    before = blank.stats.uploaded_bytes
    shot(blank, "abc", (7, 9), (1, 0, 0))
    assert blank.stats.uploaded_bytes - before < 3 * 100


def test_a_full_sheet_starts_again_and_loses_nothing(blank, monkeypatch):
    def write(renderer):
        renderer.framebuffer.clear(alpha=1)
        for size in range(40, 70):
            renderer.canvas.text("ABC", (size * 7 - 280, size * 5 - 200), size=size)
            renderer.canvas.image("hero", (0, 180, 60, 60))
        return renderer.read()

    monkeypatch.setattr(sheet, "FIRST_SIDE", 64)
    monkeypatch.setattr(sheet, "LARGEST_SIDE", 256)
    with iso.Renderer(blank.size) as small:
        assert abs(write(small).astype(int) - write(blank)).max() <= 2
        assert small.stats.draw_calls > 3
        assert small.canvas._sheet.side == 256
        with pytest.raises(iso.Error, match="make it smaller"):
            small.canvas.text("W", (0, 0), size=400)


def test_a_specimen(blank, pictures):
    canvas, font = blank.canvas, iso.Font(SERIF, ARABIC)
    for y, size in (4, 9), (18, 12), (36, 16):
        canvas.text("AVATAR office Ångström Привет नमस्ते", (8, y), size=size)
    canvas.text(
        "مرحبا بالعالم (Isolume 3.1) نص يلتف على سطرين.", (8, 62), font=font, width=150, size=17
    )
    canvas.text("Wrapped, and centred on its point", (245, 62), font=font, width=130, anchor="top")
    gold, red = (1, 0.8, 0.3), (0.6, 0.1, 0)
    canvas.text(
        "Victory", (8, 140), gold, size=64, font=iso.Font(weight=800), outline=4, outline_color=red
    )
    pictures.check(blank.read())


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda c: iso.Font("gone.ttf"), "gone.ttf: No such file"),
        (lambda c: iso.Font(__file__), "not a TTF or OTF"),
        (lambda c: iso.Font(12), "path of a TTF"),
        (lambda c: c.text(12, (0, 0)), "must be a string"),
        (lambda c: c.text("a", (0, 0), colour=1), "no text option is called 'colour'"),
        (lambda c: c.text("a", (0, 0), anchor="centre"), "did you mean 'center'"),
        (lambda c: c.text("a", (0, 0), size=0), "size must be"),
        (lambda c: c.text("a", (0, 0), font="a.ttf"), "of type Font"),
        (lambda c: c.labels(["a", "b"], [(0, 0)]), "2 labels for 1 points"),
    ],
)
def test_a_mistake_is_named(blank, mistake, cause):
    with pytest.raises(iso.Error, match=cause):
        mistake(blank.canvas)


def test_a_game_with_no_text_or_sound_loads_none_of_their_libraries():
    script = (
        "import sys, isolume as iso; from isolume.app.loop import Loop;"
        "Loop(iso.Game(iso.World(4, 4)), iso.Renderer((8, 8))).step(0.1);"
        "print(*{'freetype', 'uharfbuzz', 'fontpkg', 'miniaudio', 'moderngl'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "moderngl\n"


def test_a_letter_and_its_accents_come_from_a_font_that_has_them_all():
    font = iso.Theme()._fonts()[1]
    assert font._choose("u\u031b\u0309a") == [len(font._faces) - 1] * 3 + [0]
