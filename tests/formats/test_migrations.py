"""A file of format 1, saved in the middle of things, plays on as it did when it was written."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import isolume as iso
from isolume.formats.world import database

rules = iso.Rules()


@rules.script
def note(world, event):
    world.data.setdefault("log", []).append((world._clock.ticks, event.data["n"]))


@pytest.fixture
def path(tmp_path):
    """Two shots in flight, a timed animation, a talking NPC, a spent trigger, waits and timers."""
    return shutil.copy(Path(__file__).parent / "worlds" / "format-1-in-play.world", tmp_path)


def test_all_that_was_under_way_ends_at_the_same_tick(path):
    world, seen = iso.load(path, rules), []
    assert world.units.health[0] == world.units.max_health[0] == 33.3
    assert list(world._triggers.spent) == [2]
    for _ in range(420):
        world.tick()
        seen += [(world._clock.ticks, event.name) for event in world.events]
    assert seen == [(30, "cue"), (48, "played"), (116, "hit"), (210, "landed")]
    timers = [(60, 0), (60, 2), (120, 1), (120, 3), (240, 3), (360, 3)]
    assert world.data["log"] == [(30, n) for n in range(4)] + timers
    assert world.units.position[2] == pytest.approx((10.8, 11.45), abs=0.06)  # one stride


def test_saving_over_it_makes_it_a_file_of_the_present_format(path):
    iso.save(world := iso.load(path, rules), path)
    with closing(sqlite3.connect(path)) as file:
        assert file.execute("PRAGMA user_version").fetchone() == (database.FORMAT,)
    assert iso.fingerprint(iso.load(path, rules)) == iso.fingerprint(world)
