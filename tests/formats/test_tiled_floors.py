import numpy as np
import pytest
from PIL import Image, ImageDraw

import isolume as iso
from isolume.render.flat import flat_picture
from tiled_maps import layer, objects, properties, save, thing, tileset_of, tmx

FULL = np.ones((4, 6), int)
DECK = np.pad([[2, 2, 2]], ((1, 2), (2, 1)))
RISE = iso.Projection(64, 32)._rise


def load(folder, *layers, **given):
    return iso.load(tmx(folder, *layers, **{"width": 6, "height": 4} | given))


def on_floor(world, number):
    y, x = np.indices(world.map.shape) + 0.5
    return world.map.floors[number].exists(np.dstack([x, y]))


@pytest.mark.parametrize(
    ("given", "offset", "height"),
    [
        ({"floor": 1}, 0, 2),
        ({"floor": "1"}, -24, 3),
        ({"height": 2.5}, 0, 2.5),
        ({"floor": 1, "height": 1.0}, -8, 1),
    ],
)
def test_a_layer_with_a_floor_or_a_height_becomes_a_floor(tmp_path, given, offset, height):
    world = load(tmp_path, layer(FULL), layer(DECK, properties(**given), offsety=offset))
    assert np.array_equal(on_floor(world, 1), DECK > 0) and not world.map.height.any()
    assert world.map.floors[1].height_at((3.5, 1.5)) == height
    assert (world.map.image_layers[1].floor, world.map.image_layers[1].offset) == (1, (0, 0))


@pytest.mark.parametrize(
    "given", [{"height": 1.0}, {"height": 3.0, "floor": 0}, {"height": 3.0, "cliff": "cliff"}]
)
def test_a_low_layer_or_one_with_cliffs_raises_the_ground(tmp_path, given):
    world = load(tmp_path, layer(FULL), layer(DECK, properties(**given)))
    assert len(world.map.floors) == 1 and world.map.height[1, 3] == given["height"]


@pytest.mark.parametrize("value", ["stone", True, 99, -1])
def test_a_floor_property_that_names_no_floor_is_left_to_the_game(tmp_path, value):
    world = load(tmp_path, layer(FULL), layer(DECK, properties(floor=value), name="deck"))
    assert len(world.map.floors) == 1 and world.map.layer_properties["deck"] == {"floor": value}


def test_a_group_puts_its_stairs_and_things_on_its_floor(tmp_path):
    stairs = [("Terrain", properties(height=each)) for each in (0.5, 1.0, 1.5)]
    rows = np.pad([[1, 2, 3, 4, 4]], ((1, 2), (1, 0)))
    things = objects(
        thing(1, "Lamp", (4, 1, 1, 1)),
        thing(2, "Unit", (5, 1, 1, 1)),
        thing(3, "", (4, 1, 1, 1), name="spot"),
        thing(4, "Lamp", (1, 3, 1, 1), floor=0),
    )
    group = f'<group name="upstairs">{properties(floor=1)}{layer(rows)}{things}</group>'
    world = load(tmp_path, layer(FULL * 5), group, tileset=tileset_of(*stairs))
    assert [world.features[id].floor for id in (1, 3, 4)] == [1, 1, 0]
    assert world.units.z[:].tolist() == [2]
    assert world.find_path((0.5, 3.5), (5.5, 1.5), goal_floor=1) is not None


def blocks(folder, side, *layers):
    block = Image.new("RGBA", (64, 32 + side))
    draw = ImageDraw.Draw(block)
    draw.polygon(
        [(0, 16), (32, 0), (63, 16), (63, 15 + side), (32, 31 + side), (0, 15 + side)], fill="gray"
    )
    draw.polygon([(0, 16), (32, 0), (63, 16), (32, 32)], fill="green")
    save(folder / "block.png", block)
    tileset = f'<tileset firstgid="1" tilewidth="64" tileheight="{32 + side}">'
    tileset += '<image source="block.png"/></tileset>'
    return load(
        folder, *layers, tileset=tileset, orientation="isometric", tilewidth=64, tileheight=32
    )


@pytest.mark.parametrize("side", [16, 32, 64])
def test_a_stack_of_block_layers_becomes_floors_and_looks_the_same(tmp_path, side):
    top = np.pad([[1]], ((1, 2), (3, 2)))
    stack = layer(FULL), layer(DECK // 2, offsety=-side), layer(top, offsety=-2 * side)
    world = blocks(tmp_path, side, *stack)
    heights = [floor.height[1, 3] for floor in world.map.floors]
    assert heights == pytest.approx(np.arange(1, 4) * side / RISE)
    assert np.array_equal(world.walkable(), DECK == 0)
    assert np.array_equal(world.walkable(floor=1), (DECK > 0) & (top == 0))
    assert (world.find_path((0.5, 1.5), (3.5, 1.5), goal_floor=2) is not None) == (side == 16)
    assert not world.line_of_sight((0.5, 1.5, heights[0] + 0.1), (5.5, 1.5, heights[0] + 0.1))
    pictures_only = blocks(tmp_path, side, properties(isolume=False), *stack)
    assert len(pictures_only.map.floors) == 1
    ours, tileds = (np.array(flat_picture(x), int) for x in (world, pictures_only))
    assert ours.shape == tileds.shape and (abs(ours - tileds) > 8).any(axis=2).mean() < 0.01


def test_blocks_that_lie_under_the_ground_make_no_floor(tmp_path):
    world = blocks(tmp_path, 32, layer(FULL, offsety=16), layer(FULL))
    assert len(world.map.floors) == 1 and world.walkable().all()


def test_a_teleport_or_a_link_leads_to_the_floor_of_the_object_that_it_names(tmp_path):
    leading = objects(
        thing(1, "Teleport", (0, 0, 1, 1), to=("object", 9)),
        thing(2, "Teleport", (1, 0, 1, 1), level=("file", "map.tmx"), entrance="top"),
        thing(3, "Link", (2, 2, 1, 1), to=("object", 9)),
        thing(4, "Teleport", (3, 0, 1, 1), to=("object", 9), to_floor=0),
        thing(5, "Teleport", (4, 0, 1, 1), to="2.5, 1.5"),
    )
    above = objects(properties(floor=1), thing(9, "", (2, 1, 1, 1), name="top"))
    world = load(tmp_path, layer(FULL), leading, layer(DECK, properties(floor=1)), above)
    assert {world.features[id].to for id in range(1, 6)} == {(2.5, 1.5)}
    assert [world.features[id].to_floor for id in range(1, 6)] == [1, 1, 1, 0, 0]
