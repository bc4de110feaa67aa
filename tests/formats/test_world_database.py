"""The file on disk: damage, kills, races and full disks."""

import gc
import os
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
import pytest

import isolume as iso
from busy import SPRITE, busy_world, rules
from isolume.core.garbage import collector_paused
from isolume.formats.world import database
from isolume.formats.world.document import describe
from waiting import PATIENCE, in_background, next_line


def test_saving_again_writes_only_what_changed(tmp_path):
    world, path = iso.World(512, 512), tmp_path / "a.world"
    world.map.scenery.add(SPRITE, np.random.default_rng(0).uniform(0, 512, (1000, 2)))
    assert database.write(describe(world), path) > 32
    assert database.write(describe(world), path) == 0
    world.map.wall[300, 300] = 1
    assert database.write(describe(world), path) == 1
    iso.save(iso.World(8, 8), path)
    assert iso.load(path).map.size == (8, 8)
    assert path.stat().st_size < 60_000


def run_sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.executescript(statement)


DISGUISED_TRIGGER = """PRAGMA writable_schema = ON; INSERT INTO sqlite_master VALUES ('trigger',
'sqlite_stat9', 'game', 0, 'CREATE TRIGGER sqlite_stat9 INSERT ON game BEGIN SELECT 1; END')"""


@pytest.mark.parametrize(
    ("spoil", "cause", "is_kept"),
    [
        (lambda path: path.write_text("my notes"), "not an Isolume world", True),
        (lambda path: run_sql(path, "PRAGMA application_id = 7"), "not an Isolume world", True),
        (lambda path: run_sql(path, "PRAGMA user_version = 99"), "format 99, from a newer", True),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "cut short", False),
        (
            lambda path: path.write_bytes(path.read_bytes().replace(b"TABLE", b"\xc4ABLE")),
            "damaged",
            False,
        ),
        (lambda path: run_sql(path, "CREATE VIEW v AS SELECT 1"), "not those of a world", False),
        (lambda path: run_sql(path, DISGUISED_TRIGGER), "not those of a world", False),
        (lambda path: run_sql(path, "UPDATE region SET data = x'0102'"), "damaged", False),
        (lambda path: run_sql(path, "DELETE FROM thing WHERE name = 'units'"), "missing", False),
    ],
)
def test_bad_files_are_named_and_only_damaged_worlds_are_saved_over(
    tmp_path, spoil, cause, is_kept
):
    iso.save(world := busy_world(), path := tmp_path / "bad.world")
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(iso.Error, match=f"bad.world: .*{cause}"):
        iso.load(path, rules)
    if is_kept:
        with pytest.raises(iso.Error, match="not overwritten"):
            iso.save(world, path)
        assert path.read_bytes() == before
    else:
        iso.save(world, path)
        assert iso.fingerprint(iso.load(path, rules)) == iso.fingerprint(world)


def test_a_journal_that_names_another_file_is_not_played(tmp_path):
    iso.save(iso.World(8, 8), path := tmp_path / "a.world")
    (notes := tmp_path / "notes.txt").write_text("mine")
    name, magic = bytes(notes), database.JOURNAL_MAGIC
    ending = bytes(4) + name + len(name).to_bytes(4) + sum(name).to_bytes(4) + magic
    Path(f"{path}-journal").write_bytes(magic.ljust(512, b"\0") + ending)
    with pytest.raises(iso.Error, match="journal is not from a save"):
        iso.load(path)
    iso.save(iso.World(9, 9), path)
    assert (iso.load(path).map.size, notes.read_text()) == ((9, 9), "mine")


def test_saving_over_a_damaged_free_list_gives_a_sound_file(tmp_path):
    iso.save(world := busy_world(), path := tmp_path / "a.world")
    data = bytearray(path.read_bytes())
    data[32:40] = (len(data) // 4096).to_bytes(4) + (1).to_bytes(
        4
    )  # its last page, which is in use
    path.write_bytes(data)
    with pytest.raises(iso.Error, match="pages do not fit"):
        iso.load(path, rules)
    iso.save(world, path)
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


SAVER = """
import sys, numpy as np, isolume as iso
world = iso.World(400, 400)
for turn in range(1, 10**6):
    world.map.light[:], world.data["turn"] = np.random.default_rng(turn).random((400, 400)), turn
    iso.save(world, sys.argv[1])
    print(flush=True)
"""


def assert_whole(path):
    world = iso.load(path)
    expected = np.random.default_rng(world.data["turn"]).random((400, 400)).astype("f4")
    np.testing.assert_array_equal(world.map.light, expected)


def test_a_save_that_is_killed_leaves_a_whole_world(tmp_path):
    path = tmp_path / "a.world"
    with (
        subprocess.Popen([sys.executable, "-c", SAVER, path], stdout=subprocess.PIPE) as saver,
        ExitStack() as stack,
    ):
        stack.callback(saver.kill)  # or a failure would wait for it for ever
        next_line(saver.stdout)
        # What a stopped process has left on disk is what a killed one would have.
        in_mid_save = 0
        while in_mid_save < 5:
            time.sleep(0.003)
            saver.send_signal(signal.SIGSTOP)
            time.sleep(0.002)
            copy = Path(
                shutil.copytree(tmp_path, tmp_path.with_name(f"{tmp_path.name}-{time.time_ns()}"))
            )
            saver.send_signal(signal.SIGCONT)
            in_mid_save += (copy / "a.world-journal").exists()
            assert_whole(copy / "a.world")
    assert_whole(path)


def test_the_next_save_clears_away_a_first_one_that_was_killed(tmp_path):
    path = tmp_path / f"[{'城' * 75}].world"
    dying = f"import os, pathlib; pathlib.Path.replace = lambda *_: os._exit(9)\n{SAVER}"
    subprocess.run([sys.executable, "-c", dying, path], timeout=PATIENCE)
    assert [each.suffix for each in tmp_path.iterdir()] == [".draft"]
    iso.save(iso.World(8, 8), path)
    assert list(tmp_path.iterdir()) == [path]


def test_two_first_saves_at_once_both_succeed(tmp_path, monkeypatch):
    path, update = tmp_path / "a.world", database._update
    rival = "import sys, isolume as iso; iso.save(iso.World(4, 4), sys.argv[1])"

    def overtaken(*arguments):
        if not path.exists():
            subprocess.run([sys.executable, "-c", rival, path], check=True, timeout=PATIENCE)
        return update(*arguments)

    monkeypatch.setattr(database, "_update", overtaken)
    iso.save(iso.World(8, 8), path)
    assert (iso.load(path).map.size, list(tmp_path.iterdir())) == ((8, 8), [path])


def test_a_world_that_a_database_browser_has_analysed_still_opens(tmp_path):
    iso.save(iso.World(8, 8), path := tmp_path / "a.world")
    run_sql(path, "ANALYZE; VACUUM")
    assert iso.load(path).map.size == (8, 8)


def test_a_full_disk_leaves_the_old_world(tmp_path):
    iso.save(old := iso.World(400, 400), path := tmp_path / "a.world")
    room = path.stat().st_size + 50_000

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    for target in path, tmp_path / "new.world":
        saver = subprocess.run(
            [sys.executable, "-c", SAVER, target], preexec_fn=limit, capture_output=True, text=True
        )
        assert f"{target.name}: disk" in saver.stderr or "is full" in saver.stderr
    assert iso.fingerprint(iso.load(path)) == iso.fingerprint(old)
    assert [each.name for each in tmp_path.iterdir()] == ["a.world"]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_waits_for_a_save_and_its_child_can_load_and_collect(tmp_path, monkeypatch):
    iso.save(world := iso.World(8, 8), tmp_path / "a.world")
    saving, forking, write = threading.Event(), threading.Event(), database._write

    def slow_write(*arguments):
        saving.set()
        forking.wait(0.3)
        return write(*arguments)

    monkeypatch.setattr(database, "_write", slow_write)
    saver = in_background(lambda: collector_paused()(iso.save)(world, tmp_path / "b.world"))
    assert saving.wait(PATIENCE)
    if not (child := os.fork()):
        signal.alarm(20)
        os._exit(not (iso.load(tmp_path / "a.world").map.size == (8, 8) and gc.isenabled()))
    saver.result()
    assert os.waitpid(child, 0)[1] == 0
