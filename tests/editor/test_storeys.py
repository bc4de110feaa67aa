"""Editing floors, ramps and roofs, by the gestures that the mouse makes."""

from dataclasses import replace

import numpy as np
import pytest

import isolume as iso
from isolume.editor import things
from isolume.editor.brushes import Door
from isolume.editor.copies import copy_of
from isolume.editor.edits import Edits
from isolume.editor.play_mode import PlayMode
from isolume.editor.things import Scenery
from isolume.editor.units import Unit
from isolume.editor.viewport import Viewport
from isolume.editor.workbench import Pointer, Workbench

INSIDE, OUTSIDE = (12.5, 14.5), (3.5, 3.5)


def drag(bench, tool, start, end=None, erase=False, floors=(None, None)):
    bench.set_tool(tool)
    first, last = (
        Pointer((x + 0.5, y + 0.5), erase, floor=floor)
        for (x, y), floor in zip((start, end or start), floors, strict=True)
    )
    bench.press(first)
    bench.drag(last)
    bench.release(last)
    bench.edits.commit()


def place(bench, thing, tile):
    bench.hold(thing)
    drag(bench, "place", tile)


def walls(bench):
    bench.set_brush(bench.brushes["wall"])
    drag(bench, "rectangle", (10, 10), (18, 16))


def house(side=40):
    """Two storeys with a door and a stair. The upper one is chosen."""
    bench = Workbench(Edits(iso.World(side, side)))
    walls(bench)
    place(bench, Door(), (14, 16))
    bench.add_floor()
    drag(bench, "fill", (12, 12))
    drag(bench, "ramp", (11, 11), (15, 11))
    walls(bench)
    return bench


def test_a_unit_walks_up_a_house_that_was_built_saved_and_resized():
    bench = house()
    bench.add_floor()
    drag(bench, "roof", (10, 10), (18, 16))
    _, upper, roof = bench.world.map.floors
    assert upper.height[11, 11:16].tolist() == [2, 1.5, 1, 0.5, 2]
    assert roof.height[10:17, 10].tolist() == [4, 4.5, 5, 5.5, 5, 4.5, 4]
    assert upper.wall[13, 10] == 3.25, "the gable is closed"
    bench.edits.resize((60, 50), (1, 0))
    world = copy_of(bench.world)
    assert iso.check(world) == [] and not world.walkable(floor=2).any()
    world.flags.set((30, 16), 0)
    unit = world.units.spawn(iso.UnitKind(speed=8), OUTSIDE)
    world.units.move_to(unit, np.add(INSIDE, (16, 0)), floor=1)
    world.advance(8)
    assert (world.units.floor[unit], world.units.z[unit]) == (1, 2)


def test_undo_takes_a_floor_away_and_a_new_one_starts_empty():
    bench = house()
    world = bench.world
    built, upstairs = iso.fingerprint(world), world.walkable(floor=1)
    eyes = (*INSIDE, 1), (*INSIDE, 3)
    assert upstairs.any() and not world.line_of_sight(*eyes)
    for _ in range(4):
        bench.step(False)
    assert (len(world.map.floors), bench.floor) == (1, 0)
    bench.step(True)
    assert not world.walkable(floor=1).any() and world.line_of_sight(*eyes)
    bench.set_floor(0)
    for _ in range(3):
        bench.step(True)
    assert bench.floor == 1 and iso.fingerprint(world) == built
    assert (world.walkable(floor=1) == upstairs).all()


def test_an_upper_floor_is_written_only_where_it_has_tiles():
    bench = house(256)
    upper = bench.world.map.floors[1]
    bench.set_brush(bench.brushes["speed"])
    drag(bench, "rectangle", (0, 0), (255, 255))
    assert (upper.speed == 1.5).sum() == 9 * 7
    drag(bench, "select", (0, 0), (255, 255))
    bench.copy()
    bench.set_brush(bench.painter.floor_brush)
    drag(bench, "rectangle", (0, 0), (255, 255), erase=True)
    assert not upper.wall.any() and not upper.exists(INSIDE)
    bench.step(False)
    assert upper.exists(INSIDE)
    assert np.count_nonzero(upper.speed.store.values) == 4 * 16 * 16
    assert max(old.size for step in bench.edits.done for *_, old in step.tiles) == 9 * 7


def test_things_are_placed_selected_and_pasted_on_the_chosen_floor():
    bench = house()
    world = bench.world
    for thing, tile in (Scenery(), (12, 14)), (Unit(), (13, 14)), (iso.Lamp(), (14, 14)):
        place(bench, thing, tile)
    with pytest.raises(iso.Error, match="floor 1 has no tile there"):
        place(bench, Scenery(), (3, 3))
    drag(bench, "select", (9, 9), (19, 17))
    assert [things.read(world, ref).floor for ref in bench.selection] == [1, 1, 1]
    bench.copy()
    bench.add_floor()
    bench.start_pasting()
    drag(bench, "paste", (14, 13))
    assert (
        world.map.floors[2].height[10:17, 10:19] - world.map.floors[1].height[10:17, 10:19] == 2
    ).all()
    assert len(things.within(world, (0, 0, 40, 40), 2)) == 3 and iso.check(world) == []


def test_a_ladder_leads_over_the_edge_and_both_ends_move():
    bench = Workbench(Edits(iso.World(40, 40)))
    bench.add_floor()
    drag(bench, "rectangle", (20, 20), (24, 24))
    place(bench, iso.Link(), (24, 22))
    bench.edits.move(bench.selection, (0, 1))
    bench.edits.resize((60, 60), (1, 1))
    (link,) = bench.world.features.values()
    assert (link.at, link.floor, link.to, link.to_floor) == ((40.5, 39.5), 1, (41.5, 39.5), 0)


def test_a_ramp_joins_the_ground_to_a_deck_or_says_how_long_it_must_be():
    bench = Workbench(Edits(iso.World(40, 40)))
    bench.add_floor()
    bench.painter.height, bench.ramp.width = 3, 2
    drag(bench, "rectangle", (20, 20), (24, 24))
    with pytest.raises(iso.Error, match="at least 6 tiles apart"):
        drag(bench, "ramp", (22, 29), (22, 24), floors=(0, 1))
    drag(bench, "ramp", (22, 34), (21, 24), floors=(0, 1))
    assert np.allclose(bench.world.map.floors[1].height[25:34, 22:24].T, np.arange(2.7, 0.1, -0.3))
    assert bench.world.find_path(OUTSIDE, (22.5, 22.5), floor=0, goal_floor=1) is not None


def test_the_cursor_is_at_the_floors_height_and_play_starts_there():
    bench, camera = house(), iso.Camera((14, 14))
    viewport = Viewport(bench.world, camera, floor=1, height=bench.painter.height)
    for point, z in (INSIDE, 2), ((25.5, 25.5), 2):
        found, height = viewport.under(camera.to_screen(point, z))
        assert np.allclose((*found, height), (*point, z), atol=0.1)
    for point, floor in (INSIDE, 1), (OUTSIDE, 0):
        world = PlayMode(bench.world, point, camera, 1).world
        assert world.units.floor[world.hero] == floor


def test_a_finding_and_the_start_know_their_floor():
    bench = house()
    place(bench, iso.Marker(name="start"), (10, 12))
    (finding,) = iso.check(bench.world)
    assert finding.floor == iso.starting_floor(bench.world) == 1
    assert "(10.5, 12.5, floor 1)" in str(finding)


def test_undo_forgets_a_lamp_that_a_unit_carried():
    edits = Edits(iso.World(8, 8))
    edits.place(replace(Unit((2, 2)), lamp=iso.Lamp()))
    edits.undo()
    assert edits.world._unit_store.attachments == []
