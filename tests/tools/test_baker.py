"""The art baker, and the art that it has put in assets/."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from baker.bake import bake
from baker.catalog import EIGHT_WAYS, SPRITES
from baker.mesh import Material
from baker.models.palette import TEAM_CLOTH
from baker.quantize import quantize_sprite
from baker.shapes import ball, drum
from baker.sheet import Sprite, render_sheet
from baker.textures import TEXTURES

ASSETS = Path(__file__).parents[2] / "assets"
MANIFEST = json.loads((ASSETS / "art.json").read_text())


def load(section, name, key="file"):
    with Image.open(ASSETS / MANIFEST[section][name][key]) as image:
        return np.array(image.convert("RGBA"))[
            ..., : 4 if (section, key) == ("sprites", "file") else 3
        ]


def sheet_of(model, headings=(0,)):
    return render_sheet(Sprite(lambda _: model, headings), np.random.default_rng(0))


def solid_centres(model, headings):
    """Where the middle of the solid pixels lies in each row, measured from the pivot."""
    sheet = sheet_of(model, headings)
    rows = np.split(sheet.pixels[..., 3] == 255, len(headings))
    return np.array([np.argwhere(row).mean(0)[::-1] + 0.5 - sheet.entry["pivot"] for row in rows])


def test_a_bake_repeats_exactly_whatever_was_baked_before(tmp_path):
    bake("barrel", tmp_path / "second")
    first, second = (bake("rock", tmp_path / folder) for folder in ("first", "second"))
    assert [path.name for path in first] == ["rock.png", "rock.png", "rock.normals.png"]
    assert [path.read_bytes() for path in first] == [path.read_bytes() for path in second]
    manifest = json.loads((tmp_path / "second" / "art.json").read_text())
    assert manifest["sprites"] == {name: MANIFEST["sprites"][name] for name in ("barrel", "rock")}


@pytest.mark.parametrize(("x", "y", "z"), [(0, 0, 0.2), (1, 0, 0.2), (0, 1, 0.2), (-0.5, 0.25, 2)])
def test_a_point_lands_where_the_projection_says(x, y, z):
    (centre,) = solid_centres(ball(0.1, Material(0x808080)).at(x, y, z), (0,))
    assert centre == pytest.approx([(x - y) * 64, (x + y) * 32 - z * 71.55], abs=0.5)


def test_facings_start_toward_the_viewer_and_turn_to_the_left_of_the_screen():
    nose = ball(0.1, Material(0x808080)).at(1, 0, 0.2)
    offsets = solid_centres(nose, EIGHT_WAYS) + np.array([0, 0.2 * 71.55])
    compass = [(0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1)]
    assert np.array_equal(np.sign(np.round(offsets / 10)), compass)


@pytest.mark.parametrize("team", [False, True])
def test_only_team_paint_reads_as_team_paint(team):
    red, blue = (TEAM_CLOTH,) * 2 if team else (Material(0xFF0000), Material(0x0000FF))
    # Where red meets blue, plain averaging would make magenta.
    sheet = sheet_of(ball(0.3, red).at(0.1, 0, 0.3) + ball(0.3, blue).at(0, 0.1, 0.3))
    r, g, b, alpha = np.moveaxis(quantize_sprite(sheet.pixels), -1, 0)
    marked = np.minimum(r, b) > g
    assert sheet.entry.get("team_color", False) == team
    assert (marked[alpha == 255] == team).all()
    assert np.array_equal(r[marked], b[marked])


def test_the_shadow_lies_evenly_round_the_foot():
    sheet = sheet_of(drum(0.2, 0, 2, Material(0x808080)))
    x, y = sheet.entry["pivot"]
    alpha = sheet.pixels[..., 3]
    offsets = np.nonzero(alpha)[1] + 0.5 - x
    assert offsets.mean() == pytest.approx(0, abs=0.2)
    assert abs(offsets).max() < 30
    assert 0 < alpha[y + 12, x] < 80


def test_light_spills_on_what_is_near_and_no_further():
    post = drum(0.2, 0, 2, Material(0x808080))
    assert not sheet_of(post).glow.any()
    sheet = sheet_of(post + drum(0.21, 1.5, 1.8, Material(0x808080, 0, emission=0xFF8000)))
    x, y = sheet.entry["pivot"]
    lamp, beside, foot = (sheet.glow[y + 9 - round(z * 71.55), x] for z in (1.65, 1.43, 0.2))
    assert lamp.tolist() == [255, 128, 0]
    assert 0 < beside[0] < 128
    assert not foot.any()


def test_the_normals_of_a_ball_point_away_from_its_middle():
    sheet = sheet_of(ball(0.4, Material(0x808080)).at(z=0.5))
    x, y = np.divide(sheet.entry["pivot"], 2).astype(int) - (0, 18)
    left, right, top = sheet.normals[y, x - 15], sheet.normals[y, x + 15], sheet.normals[y - 12, x]
    assert left[0] < 50 and right[0] > 200 and top[1] > 230


def test_the_manifest_lists_exactly_the_recipes_and_the_files():
    assert set(MANIFEST["textures"]) == set(TEXTURES)
    assert set(MANIFEST["sprites"]) == set(SPRITES)
    entries = [entry for section in MANIFEST.values() for entry in section.values()]
    keys = "file", "glow", "normals"
    listed = {ASSETS / entry[key] for entry in entries for key in keys if key in entry}
    assert listed == {path for section in MANIFEST for path in (ASSETS / section).iterdir()}


@pytest.mark.parametrize("name", TEXTURES)
@pytest.mark.parametrize("axis", [0, 1])
def test_a_texture_is_no_rougher_across_its_edge_than_inside(name, axis):
    pixels = load("textures", name).astype(float)
    assert pixels.shape == (256, 256, 3)
    steps = abs(pixels - np.roll(pixels, 1, axis)).mean((1 - axis, 2))
    assert steps[0] <= 1.1 * steps[1:].max()


@pytest.mark.parametrize("name", SPRITES)
def test_a_sheet_agrees_with_its_manifest_entry(name):
    entry, pixels = MANIFEST["sprites"][name], load("sprites", name)
    width, height = entry["frame_size"]
    frames = [f for cycle in entry.get("animations", {}).values() for f in cycle["frames"]] or [0]
    assert frames == list(range(len(frames)))
    assert pixels.shape == (height * entry["facings"], width * len(frames), 4)
    assert all(value % 4 == 0 for value in entry["frame_size"] + entry["pivot"])

    alpha = pixels[..., 3].reshape(entry["facings"], height, len(frames), width)
    filled = (alpha.max((1, 3)) == 255).mean()
    assert filled == 1 or ("z_index" in entry and filled > 0.9), "a cell is empty"
    assert not alpha[:, [0, -1]].any() and not alpha[..., [0, -1]].any(), "a frame is cut off"
    assert not pixels[..., :3].any(where=pixels[..., 3:] == 0)
    team_paint = np.minimum(pixels[..., 0], pixels[..., 2]) > pixels[..., 1]
    assert team_paint.any() == entry.get("team_color", False)


@pytest.mark.parametrize("name", [name for name in SPRITES if "glow" in MANIFEST["sprites"][name]])
def test_a_glow_map_lies_within_its_sheet(name):
    pixels, glow = load("sprites", name), load("sprites", name, "glow")
    assert glow.shape == (*pixels.shape[:2], 3)
    assert glow.any()
    assert not glow[pixels[..., 3] == 0].any()


@pytest.mark.parametrize("name", ["goblin", "ogre"])
def test_a_dead_monster_gives_no_light(name):
    entry = MANIFEST["sprites"][name]
    first = entry["animations"]["death"]["frames"][0]
    assert not load("sprites", name, "glow")[:, first * entry["frame_size"][0] :].any()
