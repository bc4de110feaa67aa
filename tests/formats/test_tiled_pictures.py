import base64

import numpy as np
import pytest
from PIL import Image

import isolume as iso
from helpers import BLUE, RED, solid
from isolume.render.flat import flat_picture
from tiled_maps import IMAGE, TILESET, color, layer, objects, save, tmx

ART = np.dstack([np.random.default_rng(0).integers(256, size=(6, 4, 3)), np.full((6, 4), 255)])
FLOOR = layer([[1] * 4] * 4)
H, V, D = 1 << 31, 1 << 30, 1 << 29


def picture(path):
    return np.array(flat_picture(iso.load(path)))


def over_floor(folder, *layers, more="", inside="", tile="", **given):
    """A 32x32 floor under these layers, in which tile 100 is ART."""
    save(folder / "art.png", ART)
    art = f'{inside}<tile id="0" {tile}><image source="art.png"/></tile>'
    tilesets = f'{TILESET.format(IMAGE)}<tileset firstgid="100" {more}>{art}</tileset>'
    return picture(tmx(folder, FLOOR, *layers, tileset=tilesets, width=4, height=4, **given))


def floor_with(art, left, top):
    expected = solid(color(1), 32)
    expected[top : top + len(art), left : left + art.shape[1]] = art
    return expected


def one_tile(gid, **given):
    return layer([[0] * 4, [0, gid, 0, 0], [0] * 4, [0] * 4], **given)


def doubled(art):
    return art.repeat(2, 0).repeat(2, 1)


@pytest.mark.parametrize("flips", range(8))
def test_flips_swap_the_axes_first_and_keep_the_bottom_left(tmp_path, flips):
    bits, art = flips << 29, ART
    art = art.swapaxes(0, 1) if bits & D else art
    art = art[:: -1 if bits & V else 1, :: -1 if bits & H else 1]
    assert np.array_equal(
        over_floor(tmp_path, one_tile(100 | bits)), floor_with(art, 8, 16 - len(art))
    )


def test_offsets_add_up_and_half_a_pixel_goes_right_and_down(tmp_path):
    moved = one_tile(100, offsetx=1.5, offsety=-0.5)
    shown = over_floor(tmp_path, moved, inside='<tileoffset x="3" y="-2"/>')
    assert np.array_equal(shown, floor_with(ART, 13, 8))


def test_a_sub_rectangle_drawn_at_the_size_of_the_grid(tmp_path):
    part, grid = 'x="1" y="2" width="2" height="4"', 'tilerendersize="grid"'
    art, fit = ART[2:, 1:3], f'{grid} fillmode="preserve-aspect-fit"'
    for gid, more, expected in [
        (100, "", floor_with(art, 8, 12)),
        (100, grid, floor_with(doubled(art).repeat(2, 1), 8, 8)),
        (100, fit, floor_with(doubled(art), 10, 8)),
        (100 | D, fit, floor_with(doubled(art).swapaxes(0, 1), 8, 10)),
    ]:
        assert np.array_equal(over_floor(tmp_path, one_tile(gid), more=more, tile=part), expected)


@pytest.mark.parametrize(
    ("alignment", "given", "art", "corner"),
    [
        ("unspecified", {}, ART, (16, 10)),
        ("topleft", {}, ART, (16, 16)),
        ("center", {}, ART, (14, 13)),
        ("right", {"gid": 100 | H}, ART[:, ::-1], (12, 13)),
        ("bottom", {"width": 8, "height": 12}, doubled(ART), (12, 4)),
        ("unspecified", {"rotation": 90}, np.rot90(ART, -1), (16, 16)),
        ("top", {"rotation": -180}, np.rot90(ART, 2), (14, 10)),
        ("top", {"visible": 0}, ART[:0], (0, 0)),
    ],
)
def test_tile_objects(tmp_path, alignment, given, art, corner):
    things = objects({"gid": 100, "x": 16, "y": 16} | given)
    more = f'objectalignment="{alignment}" tilerendersize="grid"'
    assert np.array_equal(over_floor(tmp_path, things, more=more), floor_with(art, *corner))


@pytest.mark.parametrize(("order", "on_top"), [("topdown", 2), ("index", 3)])
def test_objects_are_painted_down_the_screen_or_as_listed(tmp_path, order, on_top):
    things = objects({"gid": 2, "x": 8, "y": 17}, {"gid": 3, "x": 8, "y": 16}, draworder=order)
    assert tuple(over_floor(tmp_path, things)[12, 12, :3]) == color(on_top)


@pytest.mark.parametrize(
    ("order", "on_top"), [("right-down", 4), ("left-down", 3), ("right-up", 2), ("left-up", 1)]
)
def test_render_order(tmp_path, order, on_top):
    small = {"width": 2, "tilewidth": 4, "tileheight": 4}
    path = tmx(tmp_path, layer([[1, 2], [3, 4]]), renderorder=order, **small)
    assert tuple(picture(path)[6, 6, :3]) == color(on_top)


def test_an_isometric_object_stands_on_its_place_along_the_axes(tmp_path):
    shape = {"orientation": "isometric", "width": 2, "tilewidth": 16}
    things = objects({"gid": 2, "x": 16, "y": 8})
    shown = picture(tmx(tmp_path, layer([[1, 0], [0, 0]]), things, **shape))
    expected = np.zeros((12, 20, 4))
    expected[:8, :8], expected[4:, 12:] = solid(color(1)), solid(color(2))
    assert np.array_equal(shown, expected)


def test_margin_spacing_and_transparent_colour(tmp_path):
    sheet = solid(BLUE, 21, 12)
    sheet[2:10, 2:10], sheet[2:10, 11:19] = solid(color(1)), solid(color(2))
    sheet[4, 12] = (*RED, 255)
    save(tmp_path / "gaps.png", sheet)
    tileset = TILESET.format('<image source="gaps.png" trans="ff0000"/>')
    tileset = tileset.replace("name", 'margin="2" spacing="1" name')
    expected = np.hstack([solid(color(2)), solid(color(1))])
    expected[2, 1] = 0
    assert np.array_equal(picture(tmx(tmp_path, layer([[2, 1]]), tileset=tileset)), expected)


def test_tint_and_opacity(tmp_path):
    things = objects({"gid": 4, "x": 16, "y": 16, "opacity": 0.5}, {"gid": 4, "x": 24, "y": 16})
    shown = over_floor(tmp_path, one_tile(4, tintcolor="#00ff00", opacity=0.5), things)
    under, over = np.array(color(1)), np.array(color(4))
    expected = [(under + over * (0, 1, 0)) / 2, (under + over) / 2, over]
    np.testing.assert_allclose(shown[12, [12, 20, 28], :3], expected, atol=1.5)


def test_image_layers_are_placed_embedded_and_repeated(tmp_path):
    encoded = base64.b64encode(save(tmp_path / "art.png", ART).read_bytes()).decode()
    file = '<image source="art.png"/>'
    embedded = f'<image format="png"><data encoding="base64">{encoded}</data></image>'
    for settings, image in [('offsetx="5" offsety="3"', file), ('x="5" y="3"', embedded)]:
        shown = over_floor(tmp_path, f"<imagelayer {settings}>{image}</imagelayer>")
        assert np.array_equal(shown, floor_with(ART, 5, 3))
    shown = over_floor(tmp_path, f'<imagelayer offsety="3" repeatx="1">{file}</imagelayer>')
    left = shown[0, :, 3].argmax()
    assert np.array_equal(shown[:, left : left + 32], floor_with(np.tile(ART, (1, 8, 1)), 0, 3))


def test_a_photographs_orientation_is_ignored_as_in_tiled(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(ART.astype(np.uint8)).save(tmp_path / "photo.png", exif=exif)
    shown = over_floor(tmp_path, '<imagelayer><image source="photo.png"/></imagelayer>')
    assert np.array_equal(shown, floor_with(ART, 0, 0))


@pytest.mark.parametrize(
    ("second", "gids"), [(200, [2, 3, 3, 4, 2]), (0, [2, 3, 3, 3, 3])], ids=["loops", "stops"]
)
def test_animated_tiles(tmp_path, draw, second, gids):
    turns = (1, 100), (2, second), (3, 100)
    frames = "".join(f'<frame tileid="{tile}" duration="{time}"/>' for tile, time in turns)
    tileset = TILESET.format(f'{IMAGE}<tile id="0"><animation>{frames}</animation></tile>')
    world, seen = iso.load(tmx(tmp_path, layer([[1]]), tileset=tileset)), []
    world.advance(0.05)
    for _ in gids:
        seen.append(tuple(draw(world, (0.5, 0.5), flat=True)[120, 160, :3]))
        world.advance(0.1)
    assert seen == [color(gid) for gid in gids]


@pytest.mark.parametrize(
    ("cell", "art", "drop", "expected"),
    [
        ((33, 16), (33, 16), 0, [(50, 16), (66, 24)]),
        ((33, 16), (32, 16), 0, [(51, 16), (67, 24)]),
        ((33, 16), (40, 48), 0, [(50, -16), (67, -8)]),
        ((33, 17), (33, 17), 0, [(50, 18), (66, 26)]),
        ((33, 17), (33, 34), 0, [(50, 1), (67, 9)]),
        ((32, 17), (32, 17), 5, [(48, 22), (64, 31)]),
    ],
)
def test_an_odd_isometric_tile_size_lands_on_tileds_pixels(tmp_path, cell, art, drop, expected):
    """`expected` is where tmxrasterizer 1.8 puts the top left of cells (1, 1) and (2, 1)."""
    sheet = np.zeros((art[1], 2 * art[0], 4))
    sheet[-1, 0], sheet[-1, art[0]] = (*color(1), 255), (*color(2), 255)
    save(tmp_path / "dots.png", sheet)
    save(tmp_path / "origin.png", solid(color(3), 1))
    tileset = (
        f'<tileset firstgid="1" tilewidth="{art[0]}" tileheight="{art[1]}">'
        f'<tileoffset x="0" y="{drop}"/><image source="dots.png"/></tileset>'
    )
    layers = layer([[0] * 4, [0, 1, 2, 0], [0] * 4, [0] * 4])
    layers += '<imagelayer><image source="origin.png"/></imagelayer>'
    shape = {"width": 4, "height": 4, "tilewidth": cell[0], "tileheight": cell[1]}
    shown = picture(tmx(tmp_path, layers, tileset=tileset, orientation="isometric", **shape))
    *dots, origin = (np.argwhere((shown[..., :3] == color(n)).all(2))[0, ::-1] for n in (1, 2, 3))
    assert [tuple(dot - origin - (0, art[1] - 1)) for dot in dots] == expected
