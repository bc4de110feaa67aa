import copy
import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import isolume as iso
from isolume.art import builtin


def test_a_world_plays_with_built_in_sprites_and_reads_none_of_their_files():
    code = """
import sys, isolume as iso
sys.addaudithook(lambda event, given: "sprites/" in str(given) and print(given))
world = iso.World(8, 8)
world.units.spawn(iso.UnitKind(sprite="ogre"), (1, 1))
world.map.scenery.add("house", (4, 4))
world.art._pixels_tall(iso.Sprite.load("ogre"))
iso.fingerprint(world)
"""
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (ran.stdout, ran.stderr) == ("", "")


def test_the_manifest_describes_each_sheet():
    for name, entry in builtin._manifest()["sprites"].items():
        facings, frames, height, width, _ = iso.Sprite.load(name)._shape
        with Image.open(builtin._path(entry["file"])) as image:
            assert (image.mode, image.size) == ("P", (frames * width, facings * height)), name


@pytest.mark.parametrize("name", ["sconce", "door"])
def test_a_built_in_sprite_equals_its_file_loaded_as_any_other(name):
    sprite, entry = iso.Sprite.load(name), builtin._manifest()["sprites"][name]
    glow = entry.get("glow") and builtin._path(entry["glow"])
    options = {key: entry[key] for key in ("frame_size", "pivot", "facings")}
    plain = iso.Sprite.load(builtin._path(entry["file"]), glow=glow, **options)
    for each in pickle.loads(pickle.dumps(sprite)), copy.copy(sprite), sprite, replace(sprite):
        assert np.array_equal(each.cells, plain.cells) and np.array_equal(each.glow, plain.glow)
        assert each._pixels_above_pivot == plain._pixels_above_pivot
        assert not each.cells.flags.writeable
