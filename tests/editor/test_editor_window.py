import json
import subprocess
import sys
from pathlib import Path

import isolume as iso
from desktop import desktop
from waiting import PATIENCE, eventually

PROBE = Path(__file__).parents[1] / "editor_probe.py"


def test_building_a_room_with_a_door_and_a_lever_by_hand(tmp_path):
    camera = iso.Camera(iso.starting_place(iso.World(64, 64)))
    camera._fit(iso.Projection.TWO_TO_ONE, (890, 600))

    def state(key):
        assert editor.poll() is None
        file = tmp_path / "state.json"
        return file.exists() and json.loads(file.read_text())[key]

    def do(*words):
        desk.do(*words)
        frames = state("frames")
        eventually(lambda: state("frames") > frames + 2)

    def point(x, y, *then):
        do("mousemove", "--window", window, int(x), int(y), *then)

    def at(x, y, *then, z=0):
        point(*camera.to_screen((x + 0.5, y + 0.5), z), *then)

    def click(name):
        point(*eventually(lambda: state("places").get(name)), "click", 1)

    with desktop() as desk:
        desk.env["XDG_DATA_HOME"] = str(tmp_path)
        editor = desk.start(sys.executable, PROBE, "room.world", cwd=tmp_path)
        window = desk.window("Isolume editor")
        eventually(lambda: state("frames"))
        click("Walls")
        do("key", "r")
        at(30, 30, "mousedown", 1)
        at(34, 34, "mouseup", 1)
        do("key", "p")
        click("Door")
        at(32, 34, "click", 1, z=2)
        click("Lever")
        at(31, 31, "click", 1)  # in another region than the door

        at(31, 32, "key", "F5")
        eventually(lambda: state("playing"))
        do("key", "f")
        eventually(lambda: state("flags") == 1)
        do("key", "Escape")
        eventually(lambda: not state("playing"))
        assert state("flags") == 0

        do("key", "alt+F4")
        click("Cancel")
        do("key", "ctrl+s")
        eventually(lambda: not state("changed"))
        desk.do("key", "alt+F4")
        assert editor.wait(PATIENCE) == 0

    world, inside, outside = iso.load(tmp_path / "room.world"), (31.5, 32.5), (32.5, 37.5)
    assert (world.map.wall > 0).sum() == 15
    assert iso.check(world) == []
    assert world.find_path(inside, outside) is None
    hero = world.units.spawn(iso.UnitKind(), inside)
    assert world.use(hero) is not None
    world.units.move_to(hero, outside)
    world.advance(5)
    assert abs(world.units.position[hero] - outside).max() < 0.5


def test_without_the_extra_the_command_says_how_to_get_it():
    code = "import sys; sys.modules['imgui_bundle'] = None; import isolume.cli.main as c; c.main()"
    result = subprocess.run([sys.executable, "-c", code, "edit"], capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr.count("\n") == 1 and 'pip install ".[editor]"' in result.stderr
