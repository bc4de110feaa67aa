from dataclasses import field, replace
from enum import Enum
from typing import Annotated

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import Meta

import isolume as iso
from helpers import RED, solid
from isolume.editor import stencils, things
from isolume.editor.brushes import Door, Lever, template
from isolume.editor.copies import copy_of
from isolume.editor.edits import Edits
from isolume.editor.play_mode import PlayMode
from isolume.editor.storey_tools import RampTool, RoofTool
from isolume.editor.things import Ref, Scenery, TileObject
from isolume.editor.units import Unit
from isolume.editor.workbench import Pointer, Workbench

SPRITES = "oak", "door", "bridge", "barrel", "soldier", "villager", "goblin"
VALUES = {
    "ground": [-1, 1, 2],
    "rotation": [1, 3],
    "height": [-2, 0.5, 3],
    "fluid": [0, 1, 2],
    "wall": [0, 2],
    "occluder": [False, True],
    "nav": [0, 2, 17],
    "light": [-1, 0.5],
}
THINGS = [
    lambda x, y: Scenery((x, y), sprite="door", occludes=True),
    lambda x, y: Scenery((x, y), sprite="bridge", turns=1),
    lambda x, y: Unit((x, y), hero=x > y, team=2),
    lambda x, y: iso.Lamp((x, y)),
    lambda x, y: iso.Npc((x, y), behaviour="wander"),
    lambda x, y: iso.Npc((x, y), behaviour="patrol", route=[(y, x)]),
    lambda x, y: iso.Spawner((x, y, 3, 3)),
    lambda x, y: iso.Teleport((x, y, 1, 1), to=(y, x)),
    lambda x, y: iso.WallUp((x, y, 5, 2), flag=1),
    lambda x, y: iso.PlaceScenery((x, y, 1, 1)),
    lambda x, y: iso.ChangeScenery((x, y, 9, 9)),
    lambda x, y: Unit((x, y), health=5, columns={"gold": x}, lamp=iso.Lamp()),
    lambda x, y: TileObject((x, y), tile=1),
]


def level():
    world = iso.World(24, 20)
    for name in SPRITES:  # art is numbered once used, and stays so
        world.art._clip(world.art.sprite(name))
    world.units.add_column("gold", np.int16)
    world.map.add_image_layer()
    world.art.tile(solid(RED))
    for number, make in enumerate(THINGS):
        things.add(world, make(2 + number, 14 - number))
    world.flags.set((1, 1), 0)
    world.advance(0.3)
    return world


def state(world):
    """With what follows from it, which no file holds."""
    map = world.map
    derived = [
        map._cover.values,
        map._opaque_cover.values,
        map._deck.values,
    ]
    derived += [world.walkable(floor=each.number) for each in map.floors] + map_layers(world)
    return iso.fingerprint(world), [each.tobytes() for each in derived]


def map_layers(world):
    return [world.map.live(name) for name in world.map.layers]


tiles = st.tuples(st.integers(-2, 25), st.integers(-2, 25))
steps = st.tuples(
    st.sampled_from(
        "line rectangle fill place place move change delete flag hour paste resize undo "
        "add_floor go roof ramp".split()
    ),
    tiles,
    tiles,
    st.integers(0, 1000),
    st.booleans(),
)


def apply(edits, name, start, end, number):
    world = edits.world
    layer = list(VALUES)[number % len(VALUES)]
    paint = {layer: VALUES[layer][number // 8 % len(VALUES[layer])]}
    refs = things.within(world, (0, 0, 99, 99), edits.floor)
    refs = refs[number % max(len(refs), 1) :][:2]
    inside = tuple(np.clip(start, 0, np.subtract(world.map.size, 1)).tolist())
    if name == "line":
        edits.paint(stencils.line(start, end, 1 + number % 5), paint)
    elif name == "rectangle":
        edits.paint(stencils.rectangle(start, end, number % 2), paint)
    elif name == "fill":
        edits.paint(stencils.flood(np.asarray(edits.layer(layer)), world.map.wall, inside), paint)
    elif name == "place":
        edits.place(replace(THINGS[number % len(THINGS)](*inside), floor=edits.floor))
    elif name == "move":
        edits.move(refs, (start[0] / 4, -end[1] / 4))
    elif name == "change" and refs:
        thing = things.read(world, refs[0])
        changes = {"kind": "goblin", "sprite": "oak", "flag": 1}
        edits.change(
            refs[0], replace(thing, **{k: changes[k] for k in changes if k in vars(thing)})
        )
    elif name == "delete":
        edits.delete(refs)
    elif name == "flag":
        edits.set_flag((inside[0] // 16, inside[1] // 16), number % 2, number % 3 > 0)
    elif name == "hour":
        edits.set_hour(number / 7)
    elif name == "paste":
        marked = stencils.rectangle(start, end)
        edits.paste(edits.copy(marked, things.within(world, marked.box, edits.floor)), end)
    elif name == "resize":
        edits.resize((18 + end[0], 18 + end[1]), (number % 3 - 1, number % 2))
    elif name == "undo":
        edits.undo()
    elif name == "add_floor":
        edits.add_floor()
    elif name == "go":
        edits.floor = number % len(world.map.floors)
    elif name == "roof" and edits.floor:
        RoofTool(texture=1).build(edits, stencils.rectangle(inside, end), 2)
    elif name == "ramp":
        RampTool(texture=1).build(edits, start, end, (0, edits.floor))


@settings(max_examples=15)
@given(st.lists(steps, min_size=8, max_size=20))
def test_undoing_everything_gives_the_first_world_and_redoing_the_last(steps):
    edits = Edits(level())
    first = state(edits.world)
    for *step, ends_step in steps:
        before = state(edits.world)
        try:
            apply(edits, *step)
        except iso.Error:
            assert state(edits.world) == before
        if ends_step:
            edits.commit()
    edits.commit()
    last, count = state(edits.world), len(edits.done)
    assert state(copy_of(edits.world))[1] == last[1]
    for _ in range(2):
        for _ in range(count):
            edits.undo()
        assert state(edits.world) == first
        for _ in range(count):
            edits.redo()
        assert state(edits.world) == last


def test_a_stroke_is_one_step_and_one_that_changes_nothing_is_none():
    edits = Edits(iso.World(2048, 2048))
    for x in range(10):
        edits.paint(stencils.line((x, 3), (x + 1, 3)), {"wall": 2})
    edits.commit()
    edits.paint(stencils.line((2, 3), (4, 3)), {"wall": 2})
    edits.delete([])
    edits.commit()
    (step,) = edits.done
    assert sum(values.size for *_, values in step.tiles) == 20
    edits.undo()
    assert not edits.world.map.wall.any()


def test_a_fill_stops_at_a_wall_drawn_aslant():
    edits = Edits(iso.World(8, 8))
    edits.paint(stencils.line((7, 0), (0, 7)), {"wall": 2})
    map = edits.world.map
    edits.paint(stencils.flood(np.asarray(map.light), map.wall, (0, 0)), {"light": -1})
    assert map.light[2, 2] == -1
    assert not map.light[5:, 5:].any() and not map.light[map.wall > 0].any()


def test_pasting_brings_every_layer_and_keeps_links_within_what_was_copied():
    edits = Edits(world := iso.World(40, 40))
    marked = stencils.rectangle((2, 2), (5, 5))
    edits.paint(marked, {name: values[-1] for name, values in VALUES.items()})
    edits.place(iso.Teleport((2, 2, 1, 1), to=(4.5, 4.5)))
    edits.place(iso.Teleport((3, 3, 1, 1), to=(6, 3)))
    pasted = edits.paste(edits.copy(marked, things.within(world, marked.box)), (12, 22))
    assert [things.read(world, ref).to for ref in pasted] == [(14.5, 24.5), (6, 3)]
    assert all((layer[22:26, 12:16] == layer[2:6, 2:6]).all() for layer in map_layers(world))


def test_resizing_moves_everything_and_keeps_ids_flags_and_other_levels():
    edits = Edits(old := level())
    old.map.height[3, 4], old.data["gold"], old.map.properties["music"] = 2, 5, "rain"
    old.levels.add("cellar", cellar := iso.World(8, 8))
    stairs = cellar.add(iso.Teleport((1, 1, 1, 1), to=(3, 3), level="main"))
    edits.resize((64, 40), (1, 0))
    new = copy_of(edits.world)
    assert new.map.size == (64, 40) and new.map.height[3, 20] == 2 and new.data == {"gold": 5}
    assert new.map.properties == {"music": "rain"}
    assert new.flags.get((17, 1), 0) and not new.flags.get((1, 1), 0)
    assert {id: each.center for id, each in new.features.items()} == {
        id: (each.center[0] + 16, each.center[1]) for id, each in old.features.items()
    }
    assert (len(new.units), len(new.map.scenery)) == (len(old.units), len(old.map.scenery))
    assert new.levels["cellar"].features[stairs].to == (19, 3)
    new.advance(1)
    with pytest.raises(iso.Error, match="width and height"):
        edits.resize((0, 5))


def test_playing_leaves_the_world_exactly_as_it_was():
    world = level()
    before, play = state(world), PlayMode(world, (20.2, 3.7), iso.Camera())
    assert play.world.units.position[play.world.hero].tolist() == [20.5, 3.5]
    for _ in range(5):
        play.advance(0.1, (0, 1), use=True)
    assert play.world.units.position[play.world.hero][1] > 4
    assert state(world) == before


def test_every_kind_of_feature_has_a_template_that_can_be_placed():
    edits = Edits(world := iso.World(8, 8))

    @world.rules.feature
    class Statue(iso.Spot):
        look: iso.Sprite
        plaque: Annotated[str, Meta(min_length=1)]
        stone: Enum("Stone", {"SLATE": "slate"})

    for kind in world.rules.features.values():
        edits.place(replace(template(kind), name="one"))
    assert [type(each) for each in world.features.values()] == list(world.rules.features.values())


def click(bench, thing, point):
    bench.hold(thing)
    bench.press(Pointer(point))
    bench.release(Pointer(point))


def opens(world, lever, door):
    world = copy_of(world)
    world.use(world.units.spawn(iso.UnitKind(), np.add(lever, (0.5, 1.4))))
    return world.walkable()[door[::-1]]


@pytest.mark.parametrize("order", [1, -1])
def test_a_door_and_its_lever_work_in_either_order_and_wherever_they_are_dragged(order):
    bench = Workbench(edits := Edits(world := iso.World(64, 32)))
    for kit, point in [(Lever(), (15.5, 5.5)), (Door(), (17.5, 5.5))][::order]:
        click(bench, kit, point)
    assert opens(world, (15, 5), (17, 5))
    door = [ref for ref in things.within(world, (17, 5, 18, 6)) if ref.home == "scenery"]
    edits.move(door, (20, 0))
    assert opens(world, (15, 5), (37, 5))
    edits.move(things.within(world, (0, 0, 64, 32)), (16, 20))
    assert opens(world, (31, 25), (53, 25)) and not iso.check(world)


def test_a_marked_group_is_dragged_with_its_links():
    bench = Workbench(Edits(world := iso.World(32, 32)))
    port = world.add(iso.Teleport((2, 2, 1, 1), to=(5.5, 5.5)))
    guard = world.add(iso.Npc((3, 3), behaviour="patrol", route=((4, 4), (20, 20))))
    bench.set_tool("select")
    bench.press(Pointer((1, 1)))
    bench.release(Pointer((6, 6)))
    bench.press(Pointer((2, 2), over=Ref("feature", port)))
    for x in 7, 12:
        bench.drag(Pointer((x, 2)))
    assert world.features[port].to == (15.5, 5.5)
    assert world.features[guard].route == ((14, 4), (20, 20))


def test_turned_scenery_stays_on_whole_tiles_and_comes_full_circle():
    bench = Workbench(Edits(world := iso.World(24, 24)))
    click(bench, Scenery(sprite="house"), (12.5, 12.2))
    bench.selection, places = things.within(world, (0, 0, 24, 24)), []
    for _ in range(5):
        places += [things.read(world, bench.selection[0]).at]
        assert places[-1] == tuple(np.argwhere(~world.walkable()).mean(axis=0)[::-1] + 0.5)
        bench.turn()
    assert places[4] == places[0]


def test_resizing_keeps_the_art_of_features_and_the_units_of_npcs():
    edits = Edits(world := iso.World(24, 24))
    for x in 3, 20:
        chest = world.map.scenery.add("chest", (x + 0.5, 3.5))
        world.map.scenery.feature[chest] = world.add(iso.Trigger((x, 3, 1, 1)))
    world.hero = world.spawned_by(world.add(iso.Npc((9, 9), behaviour="wander")))[0]
    world.units.equip(world.hero, "hand", "rock")
    edits.resize((32, 24), (1, 0))
    new = copy_of(edits.world)
    assert new.map.scenery.position[new.map.scenery.of_feature(1)].tolist() == [[19.5, 3.5]]
    assert len(new.map.scenery) == 1 and new.units.ids.tolist() == [new.hero] == [world.hero]
    assert new.units.equipped(new.hero) == {"hand": "rock"}
    new.advance(8)
    assert 0 < np.hypot(*(new.units.position[new.hero] - (25, 9))) < 4


def test_a_unit_keeps_its_state_through_a_paste_a_change_of_kind_and_a_resize():
    edits = Edits(world := iso.World(24, 24))
    world.units.add_column("gold", np.int16)
    world.add(iso.Npc((9, 9)))
    ref = edits.place(Unit((3, 3)))
    world.units.health, world.units.speed, world.units["gold"] = 7, 1.5, 9
    world.units.attach(world.units.ids, iso.Lamp())
    edits.paste(edits.copy(stencils.rectangle((3, 3), (3, 3)), [ref]), (5, 5))
    edits.change(ref, replace(things.read(world, ref), kind="goblin"))
    edits.resize((40, 40), (1, 0))
    found = [things.read(edits.world, Ref("unit", id)) for id in edits.world.units.ids]
    kept = [(each.health, each.columns, each.lamp) for each in found]
    assert kept == [(7, {"gold": 9, "speed": 1.5}, iso.Lamp())] * 3


def test_cropping_clips_areas_moves_every_kind_of_place_and_refuses_to_cut_a_link():
    edits = Edits(world := iso.World(64, 64))

    @world.rules.feature
    class Parade(iso.Spot):
        stops: list[iso.Point] | None = None
        stands: dict[str, tuple[iso.Area, ...]] = field(default_factory=dict)

    world.add(iso.Heal((15, 20, 40, 40)))
    world.add(Parade((20, 2), stops=[(30, 3)], stands={"east": ((40, 4, 2, 2),)}))
    world.add(iso.Teleport((20, 5, 1, 1), to=(60, 6), level="main"))
    with pytest.raises(iso.Error, match=r"'to' of the Teleport at \(20.5, 5.5\)"):
        edits.resize((48, 64))
    edits.resize((48, 64), (-1, 0))
    assert dict(edits.world.features) == {
        1: iso.Heal((0, 20, 39, 40)),
        2: Parade((4, 2), stops=[(14, 3)], stands={"east": ((24, 4, 2, 2),)}),
        3: iso.Teleport((4, 5, 1, 1), to=(44, 6), level="main"),
    }


def test_what_is_copied_on_one_level_looks_the_same_on_another():
    edits = Edits(world := iso.World(8, 8))
    world.levels.add("cellar", cellar := iso.World(8, 8))
    cellar.art.texture("dirt")
    world.map.ground[1, 1] = world.art.texture(solid(RED))
    clipboard = edits.copy(stencils.rectangle((0, 0), (2, 2)))
    edits.visit("cellar")
    edits.paste(clipboard, (3, 3))
    assert cellar.map.ground[4, 3:5].tolist() == [0, cellar.art.texture(solid(RED))]


def test_the_games_hero_plays_on_whichever_level_is_tried():
    world, ogre = iso.World(8, 8), iso.UnitKind(sprite="goblin", flies=True)
    world.levels.add("cellar", cellar := iso.World(8, 8))
    world.hero, cellar.hour = world.units.spawn(ogre, (2, 2), team=2), 3
    played = PlayMode(cellar, (5, 5), iso.Camera()).world
    assert (played.name, played.units.kinds, played.eyes, played.hour) == ("cellar", [ogre], 2, 3)


def test_painting_a_collision_layer_blocks_walking():
    world = iso.World(8, 8)
    world.map.add_image_layer("Collision")
    bench = Workbench(Edits(world))
    bench.set_brush(bench.brushes["image 0"])
    for erase in False, True:
        bench.press(Pointer((2, 2), erase))
        assert world.walkable()[2, 2] == erase


def test_scenery_keeps_its_looks_when_moved_and_a_copy_goes_with_no_feature():
    edits = Edits(world := iso.World(9, 9))
    scenery, marker = world.map.scenery, world.add(iso.Marker())
    id = int(scenery.add("oak", (2, 2)))
    scenery.tint[id], scenery.scale[id], scenery.feature[id] = (1, 0.5, 0), 2, marker
    moved = edits.move([Ref("scenery", id)], (1, 1))
    edits.paste(edits.copy(stencils.rectangle((3, 3), (3, 3)), moved), (6, 6))
    assert scenery.tint[:].tolist() == [[1, 0.5, 0]] * 2 and scenery.scale[:].tolist() == [2, 2]
    assert scenery.position[scenery.of_feature(marker)].tolist() == [[3, 3]]
