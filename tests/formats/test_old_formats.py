"""What released versions wrote. The files in `worlds` are never written again."""

import hashlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import busy
import isolume as iso
from frozen_game import facts, rules
from isolume.formats.world import database

FOLDER = Path(__file__).parent / "worlds"
FORMATS = range(1, database.FORMAT + 1)
RELEASED = {
    "format-1-in-play.world": "26702a62331b19ef",
    "format-1.world": "138e196e23331cd7",
    "1/save.world": "bbb64abff175efd5",
    "1/replay.world": "7ed5b58817663271",
}


@pytest.fixture(params=FORMATS)
def frozen(request, tmp_path):
    return Path(shutil.copytree(FOLDER / str(request.param), tmp_path / str(request.param)))


def expected(frozen, moment):
    return json.loads((frozen / "facts.json").read_text())[moment]


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_file_is_as_it_was_written(name):
    assert hashlib.sha256((FOLDER / name).read_bytes()).hexdigest()[:16] == RELEASED[name]


def test_a_save_opens_whole_and_is_saved_over_in_the_present_format(frozen):
    world = iso.load(path := frozen / "save.world", rules)
    assert facts(world) == expected(frozen, "start")
    iso.save(world, path)
    assert int.from_bytes(path.read_bytes()[60:64]) == database.FORMAT
    assert iso.fingerprint(iso.load(path, rules)) == iso.fingerprint(world)


def test_a_save_plays_on(frozen, draw):
    world = iso.load(frozen / "save.world", rules)
    army = world.units.of_team(0)[2:17]
    world.advance(30)
    once = dict.fromkeys(["trigger", "cue", "played", "hit", "landed", "arrived"], 1)
    assert world.data["tally"] == once | {"timer": 41}
    assert np.hypot(*(world.units.position[army[:12]] - (34, 16)).T).max() < 3
    assert np.allclose(world.units.position[army[12:]], [(30, 20), (32, 22), (34, 24)], atol=0.5)
    assert len(np.unique(draw(world, (40, 20)).reshape(-1, 4), axis=0)) > 100


def test_a_replay_plays_to_its_end_and_says_if_another_version_recorded_it(frozen, capsys):
    replay = iso.Replay.load(frozen / "replay.world", rules)
    ending, right = facts(replay.play()), expected(frozen, "end")
    for game in ending, right:  # just where units have walked to is not promised
        del game["explored"]
        for name in "position", "heading", "moving":
            del game["main"][name]
    assert ending == right
    assert ("another version" in capsys.readouterr().err) == (not replay.exact)
    assert not replay.exact or frozen.name == str(database.FORMAT)


def test_the_first_sample_of_format_1_opens_and_plays(tmp_path):
    world = iso.load(shutil.copy(FOLDER / "format-1.world", tmp_path), busy.rules)
    assert (world.time, len(world.units), list(world.levels)) == (3, 56, ["main", "cellar"])
    assert world.units["gold"][4].tolist() == [9, 9]
    before = world.data["volleys"]
    world.advance(0.7)
    assert world.data["volleys"] == before + 4
