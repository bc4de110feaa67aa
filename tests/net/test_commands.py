"""`isolume serve` and `isolume play --join`, as real processes."""

import os
import re
import signal
import subprocess
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pytest

import isolume as iso
from desktop import desktop
from parties import field
from waiting import PATIENCE, eventually, next_line

ISOLUME = sys.executable, "-m", "isolume"
PLAYER = """
import sys, time
import isolume as iso
from isolume.demo.kinds import rules

def until(condition):
    while not condition():
        time.sleep(1 / 60)
        client.world.tick()

with iso.Client(sys.argv[1], rules, key=sys.argv[2]) as client:
    world = client.world
    wall = lambda: float(world.map.live("wall")[36, 60])
    world.units.move_to(world.hero, (63.5, 38.4) if sys.argv[2] == "puller" else (57.5, 40.5))
    until(lambda: world.units.position[world.hero][0] > 48)
    print(wall(), flush=True)
    sys.stdin.readline()
    if sys.argv[2] == "puller":
        until(lambda: world.usable(world.hero) == world.features.named("lever"))
        world.use(world.hero)
    until(lambda: wall() == 0)
    print(wall(), "moderngl" in sys.modules)
"""


@pytest.fixture
def start(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))

    def start(*command):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        env = os.environ | {"DISPLAY": ""}
        child = subprocess.Popen(list(map(str, command)), text=True, env=env, **pipes)
        stack.enter_context(child)
        stack.callback(child.kill)
        return child

    with ExitStack() as stack:
        yield start


def test_one_pulls_the_lever_one_sees_the_wall_fall_and_one_finds_it_down(start, tmp_path):
    from isolume.demo import valley

    world, level, save = valley.build(), tmp_path / "valley.world", tmp_path / "game.world"
    world.replace(world.features.named("start"), iso.Marker((58.5, 40.5), name="start"))
    iso.save(world, level)
    untouched = level.read_bytes()
    server = start(*ISOLUME, "serve", level, "--port", 0, "--save", save)
    url = next_line(server.stdout).strip()
    players = [start(sys.executable, "-c", PLAYER, url, key) for key in ("watcher", "puller")]
    assert all(float(next_line(each.stdout)) > 0 for each in players)
    for each in players:
        print(file=each.stdin, flush=True)
    assert [each.communicate(timeout=PATIENCE)[0] for each in players] == ["0.0 False\n"] * 2
    late = start(sys.executable, "-c", PLAYER, url, "late")
    assert late.communicate("\n", timeout=PATIENCE)[0] == "0.0\n0.0 False\n"

    server.send_signal(signal.SIGTERM)
    assert server.wait(PATIENCE) == 0
    assert iso.load(save, world.rules).map.live("wall")[36, 60] == 0
    assert level.read_bytes() == untouched
    refused = start(*ISOLUME, "serve", save, "--port", 0, "--save", save)
    assert "is the level itself" in refused.communicate(timeout=PATIENCE)[1]


def test_a_server_carries_on_after_a_crash(start, party, tmp_path):
    save = tmp_path / "game.world"
    script = (
        "import sys, isolume as iso; "
        "server = iso.Server(iso.World(32, 32), port=0, save=sys.argv[1], save_every=0.1); "
        "print(server.url, flush=True); server.run()"
    )
    server = start(sys.executable, "-c", script, save)
    with iso.Client(next_line(server.stdout).strip(), key="key") as client:
        client.world.units.move_to(hero := client.world.hero, (17, 17))
        eventually(lambda: iso.load(save).units.position[:].round().tolist() == [[17, 17]])
        server.kill()
        server.wait()
    world = party.open(field(), save=save).join().world
    assert (world.hero, world.units.position[hero].round().tolist()) == (hero, [17, 17])


def test_two_windows_play_the_demo_together(party):
    from isolume.demo import valley

    world = party.open(valley.build()).world
    with desktop() as desk:
        for _ in range(2):
            desk.start(
                *ISOLUME, "play", "--join", party.server.url, "--size", "240x160", "--fps", 15
            )
        party.until(lambda: len(party.server.players) == 2)

        def windows():
            found = desk.do("search", "--onlyvisible", "--name", "Dawn").split()
            return len(found) == 2 and found

        heroes, steered = world.units.ids[world.units["player"][:] > 0], set()
        for window in party.meanwhile(lambda: eventually(windows)):
            party.meanwhile(partial(desk.focus, window))
            desk.do("keydown", "s")
            party.until(lambda: world.units.moving(heroes).any())
            steered |= set(heroes[world.units.moving(heroes)])
            desk.do("keyup", "s")
            party.until(lambda: ~world.units.moving(heroes))
        assert steered == set(heroes)


def test_the_manual_runs(start, tmp_path, monkeypatch):
    text = (Path(__file__).parents[2] / "docs" / "network.md").read_text()
    monkeypatch.chdir(tmp_path)
    child = start(sys.executable, "-c", "\n".join(re.findall(r"```python\n(.*?)```", text, re.S)))
    assert child.communicate(timeout=PATIENCE) == ("player 1 says hello\n", "")
