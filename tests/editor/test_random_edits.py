"""Random gestures in the editor, on a game that random play has made."""

import contextlib

import numpy as np
import pytest

import isolume as iso
from busy import rules
from isolume.editor.brushes import Door, Lever
from isolume.editor.copies import copy_of
from isolume.editor.project import Project
from isolume.editor.session import Session
from isolume.editor.storage import Backup
from isolume.editor.things import Scenery, within
from isolume.editor.units import Unit
from isolume.editor.workbench import Pointer
from monkey import BRIDGE, HOUSE, ROBOT, Monkey, small_game
from test_stress import SEEDS, assert_sane, attempt

TOOLS = "select", "brush", "line", "rectangle", "fill", "eyedropper", "ramp", "roof"
KINDS = Door, Lever, Unit, iso.Link, iso.Gate, iso.Npc, iso.Lamp, iso.WallUp, iso.PlaceScenery
WALL = iso.UnitKind(wall=1, wall_texture="rock")
TOWER = iso.UnitKind(sprite=ROBOT, building=True, weapon=iso.Weapon())


def state(game):
    """The fingerprint, and what follows from the state and is in no file."""
    derived = [
        each.tobytes()
        for world in game.levels.values()
        for floor in world.map.floors
        for each in (
            *(floor._cover.read(), floor._opaque_cover.read(), floor._deck.read()),
            *(floor.live("wall"), world.walkable(floor=floor.number)),
            world.visible(floor=floor.number),
        )
    ]
    return iso.fingerprint(game.levels["main"]), derived


def gesture(monkey, session):
    bench, one = session.bench, monkey.one
    world = bench.world

    def drag():
        refs = within(world, (0, 0, 99, 99), bench.floor)
        keys = {
            "erase": one(False, False, True),
            "snap": one(True, False),
            "over": one(None, *refs),
        }
        first, *rest = (Pointer(tuple(x), **keys) for x in (monkey.points(world, 3) - 0.2).tolist())
        bench.press(first)
        for pointer in rest:
            bench.drag(pointer)
        bench.release(rest[-1])

    def play():
        session.play()
        session.playing.world.advance(0.2)
        session.stop()

    size = np.maximum(np.add(world.map.size, (one(-2, 16), one(0, 3))), 1).tolist()
    return one(
        *[drag] * 10,
        *[lambda: bench.set_tool(one(*TOOLS))] * 3,
        lambda: bench.set_brush(one(bench.painter.floor_brush, *bench.brushes_here)),
        lambda: bench.set_brush(bench.painter.floor_brush),
        lambda: bench.hold(Scenery(sprite=one(ROBOT, HOUSE, BRIDGE), occludes=one(True, False))),
        lambda: bench.hold_new(one(*KINDS)),
        lambda: bench.hold(one(Unit(kind=WALL), iso.Npc(kind=WALL), Unit(kind=TOWER))),
        lambda: bench.set_floor(monkey.floor(world)),
        lambda: (bench.copy(), bench.start_pasting(one(True, False))),
        *[lambda: bench.step(one(False, False, True))] * 2,
        one(bench.turn, bench.delete, bench.cancel),
        one(bench.add_floor, play, lambda: session.go_to(one(*world.levels))),
        one(bench.turn, bench.delete, lambda: bench.edits.resize(size, (one(0, 1), 0))),
    )


@pytest.mark.parametrize("seed", [*SEEDS[8:], 12, 310])
def test_random_edits_undo_redo_save_and_open(seed, tmp_path):
    monkey, game, path = Monkey(seed), small_game(seed), tmp_path / "a.world"
    for _ in range(monkey.one(0, 80)):
        attempt(game, *monkey.one(*monkey.calls(game)))
        game.tick()
    for world in game.levels.values():  # art is numbered once it is used, and undo leaves that
        for name in "dirt", "rock", "planks", "shingles":
            world.art.texture(name)
        for each in ROBOT, HOUSE, BRIDGE, "door", "lever", "barrel", "oak", "villager", "soldier":
            world.art._clip(world.art.sprite(each))
        for kind in rules.kinds["soldier"], WALL:
            world.art._clip(kind.sprite)
    iso.save(game, path)
    project = Project.at(path, rules, Backup(tmp_path))
    session, edits = Session(project), project.edits
    first = state(edits.world)
    for _ in range(150):
        with contextlib.suppress(iso.Error):
            gesture(monkey, session)()
        session.update(0)
    project.save(path)
    last, steps = state(edits.world), len(edits.done)
    assert state(copy_of(edits.world)) == last
    for _ in range(steps):
        edits.undo()
    assert state(edits.world) == first
    for _ in range(steps):
        edits.redo()
    assert state(edits.world) == last and not project.changed
    project.open(path)
    assert state(project.edits.world) == last
    for world in project.edits.world.levels.values():
        world.advance(0.5)
        assert_sane(world)
