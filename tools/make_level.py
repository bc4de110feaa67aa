"""Writes the example level, assets/level: two Tiled maps, their tilesets and their project.

python tools/make_level.py
"""

from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

import numpy as np
from PIL import Image

import isolume as iso
from isolume.art import builtin
from isolume.art.sprite import built_in_sprite

FOLDER = Path(__file__).parents[1] / "assets" / "level"
WIDE, TALL = 64, 32
CELL, PIVOT = (256, 256), (128, 208)
"""Of the pictures of things, which Tiled shows and the engine replaces with its own sprites."""

TERRAIN: dict[str, dict[str, Any]] = {
    **{name: {"ground": name} for name in builtin.names("textures")},
    "water": {"ground": "sand", "fluid": "water", "height": -0.5},
    "deep water": {"ground": "sand", "fluid": "water", "height": -1.0},
    "lava": {"ground": "basalt", "fluid": "lava"},
    "wall": {"wall": 1.5, "wall_texture": "darkbrick"},
    "stockade": {"wall": 1.1, "wall_texture": "palisade"},
}
FLUID_COLORS = {"water": "#3894a0", "deep water": "#1c5280", "lava": "#f2590f"}
ACTORS = "villager", "soldier"
THINGS = [
    *"oak oak2 pine bush flowers tuft reeds rock boulder stump cottage house tower well".split(),
    *"haystack fence barrel chest bones pillar shrine crystal brazier torch portal".split(),
    *("bridge", "door", "lever", *ACTORS),
]
OCCLUDERS = "cottage", "house", "tower", "door"
TILES = [*TERRAIN, *(f"{name} " for name in THINGS)]
"""A thing's name ends in a space here, since "rock" is a terrain too."""


def node(parent: Element, tag: str, values: dict[str, Any] | None = None, **given: Any) -> Element:
    """`values` are its properties. A (type, value) pair names a type that Python lacks."""
    element = SubElement(parent, tag, {key: str(value) for key, value in given.items()})
    if values:
        properties = SubElement(element, "properties")
        for name, value in sorted(values.items()):
            kind, value = value if isinstance(value, tuple) else (type(value).__name__, value)
            text = str(value).lower() if kind == "bool" else value
            node(properties, "property", name=name, type=kind.replace("str", "string"), value=text)
    return element


def write(root: Element, name: str) -> None:
    indent(root, " ")
    ElementTree(root).write(FOLDER / name, "UTF-8", xml_declaration=True)


def swatch(name: str) -> Image.Image:
    texture = TERRAIN[name].get("wall_texture") or TERRAIN[name]["ground"]
    picture = Image.fromarray(builtin.texture(texture)[0]).resize((2 * WIDE, 2 * TALL))
    if name in FLUID_COLORS:
        picture = Image.new("RGBA", (WIDE, TALL), FLUID_COLORS[name])
    y, x = np.indices((TALL, WIDE)) + 0.5
    picture = picture.crop((0, 0, WIDE, TALL))
    picture.putalpha(Image.fromarray(abs(x / WIDE - 0.5) + abs(y / TALL - 0.5) <= 0.5))
    return picture


def portrait(name: str) -> Image.Image:
    sprite, picture = built_in_sprite(name), Image.new("RGBA", CELL)
    scale, frame = WIDE / (sprite.tile_width or WIDE), Image.fromarray(sprite.cells[0, 0])
    corner = np.rint(PIVOT - np.multiply(sprite.pivot, scale)).astype(int).tolist()
    picture.paste(frame.resize([round(side * scale) for side in frame.size]), corner)
    return picture


def write_tileset(name: str, pictures: list[Image.Image], tiles: list[tuple[str, Any]]) -> None:
    (wide, tall), columns = pictures[0].size, 5
    sheet = Image.new("RGBA", (wide * columns, tall * -(-len(pictures) // columns)))
    for index, picture in enumerate(pictures):
        sheet.paste(picture, (index % columns * wide, index // columns * tall))
    sheet.quantize(256).save(FOLDER / f"{name}.png", optimize=True)
    size = {"tilewidth": wide, "tileheight": tall, "tilecount": len(tiles), "columns": columns}
    root = node(Element("file"), "tileset", version="1.10", name=name, **size)
    if wide > WIDE:  # puts the pivot on the centre of a cell
        root.set("objectalignment", "bottomleft")
        node(root, "tileoffset", x=WIDE // 2 - PIVOT[0], y=tall - PIVOT[1] - TALL // 2)
    node(root, "image", source=f"{name}.png", width=sheet.width, height=sheet.height)
    for id, (kind, values) in enumerate(tiles):
        node(root, "tile", values, id=id, type=kind)
    write(root, f"{name}.tsx")


class Map:
    def __init__(self, side: int, **values: Any) -> None:
        self.side, self.count = side, 0
        self.y, self.x = np.indices((side, side)) + 0.5
        size = {"width": side, "height": side, "tilewidth": WIDE, "tileheight": TALL}
        self.root = node(
            Element("file"), "map", values, version="1.10", orientation="isometric", **size
        )
        self.root.set("class", "Level")
        node(self.root, "tileset", firstgid=1, source="terrain.tsx")
        node(self.root, "tileset", firstgid=1 + len(TERRAIN), source="things.tsx")

    def tiles(self, name: str, *strokes: tuple[str, Any]) -> None:
        """Each stroke is a tile's name and an index of the cells to paint with it."""
        gids = np.zeros((self.side, self.side), int)
        for tile, cells in strokes:
            gids[cells] = 1 + TILES.index(tile)
        layer = self.layer("layer", name, width=self.side, height=self.side)
        rows = ",\n".join(",".join(map(str, row)) for row in gids.tolist())
        node(layer, "data", encoding="csv").text = f"\n{rows}\n"

    def layer(self, tag: str, name: str, **given: Any) -> Element:
        self.last = node(self.root, tag, id=len(self.root), name=name, **given)
        return self.last

    def object(
        self, kind: str, place: Any, name: str = "", /, mark: str = "", **values: Any
    ) -> Any:
        """`place` is a point or a box, in tiles. Returns a reference to it."""
        self.count += 1
        box = dict(zip(("x", "y", "width", "height"), np.multiply(place, TALL), strict=False))
        given = {key: value for key, value in (("name", name), ("type", kind)) if value}
        given |= {key: f"{value:g}" for key, value in box.items()}
        element = node(self.last, "object", values, id=self.count, **given)
        if mark or len(place) == 2:
            node(element, mark or "point")
        return "object", self.count

    def thing(self, tile: str, x: float, y: float, name: str = "", **values: Any) -> None:
        """It is anchored at the bottom left of the box around a cell centred on (x, y)."""
        self.object("", (x, y + 1, *np.divide(CELL, TALL)), name, **values)
        self.last[-1].set("gid", str(1 + TILES.index(f"{tile} ")))

    def patrol(self, points: list[tuple[float, float]], name: str, **values: Any) -> None:
        self.object("Npc", points[0], name, "polyline", **values)
        steps = (np.subtract(points, points[0]) * TALL).tolist()
        self.last[-1][-1].set("points", " ".join(f"{x:g},{y:g}" for x, y in steps))

    def save(self, name: str) -> None:
        self.root.set("nextobjectid", str(self.count + 1))
        self.root.set("nextlayerid", str(len(self.root) + 1))
        write(self.root, name)


def village() -> None:
    map, random = Map(40, hour=16.0, day_length=300.0), np.random.default_rng(4)
    x, y = map.x, map.y
    river = abs(x - 28 - 2 * np.sin((y - 21) / 5) ** 3)
    road = (abs(y - 21) < 1) & (x > 12) | (abs(x - 16) < 1) & (y > 8) & (y < 31)
    square, hill = np.hypot(x - 16, y - 21) < 3.6, np.hypot(x - 12, (y - 6) * 1.3) < 7.5
    meadow = np.sin(x / 3.1 + 1) + np.sin(y / 2.7 + x / 7) > 0.6
    map.tiles(
        "ground",
        *(("grass", ...), ("meadow", meadow), ("sand", river < 3), ("dirt", road)),
        *(("cobble", square), ("flagstone", np.s_[4:9, 13:19]), ("dirt", np.s_[26:30, 8:13])),
        *(("water", river < 2), ("deep water", river < 1)),
    )
    map.layer("objectgroup", "hills", color="#e0a030")
    map.object("Terrain", (4.5, 0.2, 15, 11.5), mark="ellipse", height=1.5)
    for step, height in enumerate((1.1, 0.7, 0.35)):
        map.object("Terrain", (15, 10 + step, 2, 1), height=height)

    houses = ("house", 11.5, 17), ("cottage", 20, 17), ("cottage", 11, 24), ("house", 20.5, 26)
    free = (river > 3) & ~road & (np.hypot(x - 16, y - 22) > 8.5) & (np.hypot(x - 14, y - 7) > 5)
    free[25:31, 7:14] = free[27:34, 32:38] = False
    luck, wild = random.random(x.shape), np.hypot(x - 19, y - 21) / 20
    trees = free & (luck < 0.2 * wild**2) & (abs(y - 21) > 2.5)
    bare = (river > 2.5) & ~(road | square | trees)
    bare[4:9, 13:19] = bare[26:30, 8:13] = False
    map.tiles(
        "plants",
        *(("oak ", trees), ("oak2 ", trees & meadow), ("pine ", trees & (hill | (y < 11)))),
        *(("tuft ", bare & (luck > 0.88)), ("flowers ", bare & meadow & (luck > 0.8))),
        *(("bush ", free & (luck > 0.98)), ("rock ", free & (abs(luck - 0.5) < 0.008))),
        ("reeds ", (abs(river - 2.3) < 0.4) & ~road & (luck > 0.6)),
        *(("fence ", np.s_[30, 8:13]), ("pillar ", np.s_[4:9:4, 13:19:5])),
    )
    map.layer("objectgroup", "buildings")
    for thing in (
        *houses,
        *(("bridge", 28, 21), ("well", 16.5, 21.5), ("tower", 9, 6), ("portal", 16, 6.5)),
        *(("haystack", 9.5, 28.5), ("haystack", 11.5, 27.5), ("barrel", 13.5, 17.5)),
        *(("barrel", 18.5, 26.5), ("boulder", 22.5, 11.5), ("stump", 22.5, 30.5)),
    ):
        map.thing(*thing)
    for place in (24.5, 19.5), (31.5, 22.5), (13.5, 19.5), (18.5, 23.5), (17.5, 13.5):
        map.thing("torch", *place)
        map.object("Lamp", place)
    map.layer("objectgroup", "play")
    map.object("", (18, 19.5), "start")
    map.object("", (16, 8.8), "hilltop")
    map.object("Teleport", (15.5, 6, 1, 1), "to the crypt", level=("file", "crypt.tmx"))
    map.object("Effect", (16, 6.5), style="magic")
    map.thing("villager", 14.5, 22.5, "elder", says="The portal on the hill leads to a crypt.")
    map.thing("villager", 16, 28, "farmer", behaviour="wander")
    map.patrol([(21, 20.6), (35, 20.6)], "guard", kind="soldier")
    map.object("Spawner", (32, 26, 7, 10), "goblin wood", density=0.06)
    map.save("village.tmx")


def crypt() -> None:
    map = Map(16, light=-1.0, ground="basalt")
    walls = np.ones((16, 16), bool)
    walls[1:7, 1:15] = walls[8:15, 1:15] = walls[7, 8] = False
    map.tiles("ground", ("flagstone", np.s_[1:15, 1:15]), ("lava", np.s_[2:5, 11:14]))
    map.tiles("walls", ("wall", walls))
    map.tiles("things", ("pillar ", np.s_[10:13:2, 7:14:6]), ("door ", (7, 8)), ("bones ", (4, 6)))
    map.layer("objectgroup", "play")
    for thing in ("portal", 3, 11.5), ("lever", 10.5, 8.5), ("chest", 3.5, 2.5):
        map.thing(*thing)
    for place in (6.5, 8.5), (10.5, 11.5), (2.5, 8.5):
        map.thing("brazier", *place)
        map.object("Lamp", place)
    map.thing("shrine", 8.5, 2.5)
    map.object("Heal", (7, 1, 3, 3))
    map.object("Lamp", (8.5, 3.5), color=("color", "#ff70b0ff"), flicker=0.0)
    map.object("", (5, 11.5), "start")
    map.object("Teleport", (2.5, 11, 1, 1), level=("file", "village.tmx"), entrance="hilltop")
    map.object("Switch", (10, 8, 1, 1), target=map.object("ChangeScenery", (8, 7, 1, 1), "door"))
    map.object("ChangeScenery", (10, 8, 1, 1), "lever", animation="on", blocks=True)
    map.save("crypt.tmx")


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    terrain = [("Terrain", values) for values in TERRAIN.values()]
    write_tileset("terrain", [swatch(name) for name in TERRAIN], terrain)
    things = [
        ("Npc", {"kind": name})
        if name in ACTORS
        else ("Scenery", {"sprite": name} | ({"occludes": True} if name in OCCLUDERS else {}))
        for name in THINGS
    ]
    write_tileset("things", [portrait(name) for name in THINGS], things)
    village()
    crypt()
    (FOLDER / "isolume.tiled-project").write_text(iso.tiled_project())


if __name__ == "__main__":
    main()
