from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import isolume as iso
from isolume.editor import stencils, things
from isolume.editor.brushes import template
from isolume.editor.copies import copy_of
from isolume.editor.edits import Edits
from isolume.editor.things import Scenery, Unit
from isolume.editor.trial import Trial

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
]


def level():
    world = iso.World(24, 20)
    for name in SPRITES:  # art is numbered once used, and stays so
        world.art.clip(world.art.sprite(name))
    for number, make in enumerate(THINGS):
        things.add(world, make(2 + number, 14 - number))
    world.flags.set((1, 1), 0)
    world.advance(0.3)
    return world


def state(world):
    """With what follows from it, which no file holds."""
    map = world.map
    derived = [map.scenery.cover.values, map.scenery.screen.values, map.scenery.deck.values]
    derived += [world.walkable(), *map_layers(world)]
    return iso.fingerprint(world), [each.tobytes() for each in derived]


def map_layers(world):
    return [world.map.live(name) for name in world.map.layers]


tiles = st.tuples(st.integers(-2, 25), st.integers(-2, 25))
steps = st.tuples(
    st.sampled_from(
        "line rectangle fill place place move change delete flag hour paste resize undo".split()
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
    refs = things.within(world, (0, 0, 99, 99))
    refs = refs[number % max(len(refs), 1) :][:2]
    inside = tuple(np.clip(start, 0, np.subtract(world.map.size, 1)).tolist())
    if name == "line":
        edits.paint(stencils.line(start, end, 1 + number % 5), paint)
    elif name == "rectangle":
        edits.paint(stencils.rectangle(start, end, number % 2), paint)
    elif name == "fill":
        edits.paint(stencils.flood(np.asarray(edits.layer(layer)), world.map.wall, inside), paint)
    elif name == "place":
        edits.place(THINGS[number % len(THINGS)](*inside))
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
        edits.paste(edits.copy(marked, things.within(world, marked.box)), end)
    elif name == "resize":
        edits.resize((18 + end[0], 18 + end[1]), (number % 3 - 1, number % 2))
    elif name == "undo":
        edits.undo()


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
    edits.place(iso.Teleport((3, 3, 1, 1), to=(30, 30)))
    pasted = edits.paste(edits.copy(marked, things.within(world, marked.box)), (12, 22))
    assert [things.read(world, ref).to for ref in pasted] == [(14.5, 24.5), (30, 30)]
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
    before, play = state(world), Trial(world, (20.2, 3.7), iso.Camera())
    assert play.world.units.position[play.world.hero].tolist() == [20.5, 3.5]
    for _ in range(5):
        play.advance(0.1, (0, 1), use=True)
    assert play.world.units.position[play.world.hero][1] > 4
    assert state(world) == before


def test_every_kind_of_feature_has_a_template_that_can_be_placed():
    edits = Edits(world := iso.World(8, 8))
    for kind in world.rules.features.values():
        edits.place(template(kind))
    assert [type(each) for each in world.features.values()] == list(world.rules.features.values())
