"""Small Tiled maps, written as XML or JSON, over a sheet of numbered colours."""

import json
from importlib.resources import files
from pathlib import Path
from typing import Literal

import numpy as np
from PIL import Image

import isolume as iso
from helpers import solid

EXAMPLE = Path(str(files("isolume.assets") / "level"))
TILESET = '<tileset firstgid="1" name="t" tilewidth="8" tileheight="8">{}</tileset>'
IMAGE = '<image source="tiles.png"/>'
JSON_TILESET = {"name": "t", "tilewidth": 8, "tileheight": 8, "image": "tiles.png"}


rules = iso.Rules()
rules.kind("wolf")


@rules.feature
class Trap(iso.Trigger):
    blade: Literal["axe", "saw"] = "axe"
    sweep: tuple[float, float] = (1, 2)


def color(gid):
    return gid * 30, 255 - gid * 30, 7


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.asarray(pixels, np.uint8)).save(path)
    return path


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text if isinstance(text, str) else json.dumps(text), "utf-8")
    return path


def save_tiles(folder):
    """Tiles 1 to 8, four to a row."""
    rows = [np.hstack([solid(color(gid)) for gid in range(n, n + 4)]) for n in (1, 5)]
    return save(folder / "tiles.png", np.vstack(rows))


def attributes(values):
    return " ".join(f'{name}="{value}"' for name, value in values.items())


def csv(rows):
    return "\n" + ",\n".join(",".join(map(str, row)) for row in rows) + "\n"


def layer(rows, inside="", data=None, **given):
    given = {"name": "ground", "width": len(rows[0]), "height": len(rows)} | given
    data = data or f'<data encoding="csv">{csv(rows)}</data>'
    return f"<layer {attributes(given)}>{inside}{data}</layer>"


def objects(*each, **given):
    inside = "".join(o if isinstance(o, str) else f"<object {attributes(o)}/>" for o in each)
    return f"<objectgroup {attributes({'name': 'things'} | given)}>{inside}</objectgroup>"


def _head(given):
    usual = {"orientation": "orthogonal", "width": 3, "height": 2, "tilewidth": 8, "tileheight": 8}
    return usual | given


def tmx(folder, *layers, tileset=None, **given):
    save_tiles(folder)
    tileset = TILESET.format(IMAGE) if tileset is None else tileset
    text = f"<map {attributes(_head(given))}>{tileset}{''.join(layers)}</map>"
    return write(folder / "map.tmx", text)


def tmj(folder, *layers, **given):
    save_tiles(folder)
    parts = {"tilesets": [JSON_TILESET | {"firstgid": 1}], "layers": layers}
    return write(folder / "map.tmj", parts | _head(given))


def json_layer(rows, **given):
    size = {"width": len(rows[0]), "height": len(rows)}
    return {"type": "tilelayer", "data": np.ravel(rows).tolist()} | size | given


def shown_gids(world, index=0):
    """The tile that each cell of an image layer shows, told by its colour."""
    art = world.art
    reds = [0, *(art._clips[tile.clip].sprite.cells[0, 0, 0, 0, 0] for tile in art._tiles[1:])]
    return (np.array(reds)[world.map.image_layers[index].tile] // 30).tolist()


def properties(**values):
    """A (type, value) pair gives a type that Python lacks."""
    kinds = {bool: "bool", int: "int", float: "float", str: "string"}
    pairs = {k: v if isinstance(v, tuple) else (kinds[type(v)], v) for k, v in values.items()}
    each = (
        f'<property name="{k}" type="{t}" value="{str(v).lower() if t == "bool" else v}"/>'
        for k, (t, v) in pairs.items()
    )
    return f"<properties>{''.join(each)}</properties>"


def thing(id, kind, box, /, inside="", name="", gid=0, **values):
    """An object whose box is in tiles of 8 pixels."""
    given = dict(zip(("x", "y", "width", "height"), np.multiply(box, 8), strict=False))
    given |= {"id": id, "name": name} | ({"type": kind} if kind else {}) | {"gid": gid}
    return f"<object {attributes(given)}>{properties(**values)}{inside}</object>"


def tileset_of(*tiles):
    """Each tile, from gid 1 on, is its class and what is inside it."""
    each = (f'<tile id="{n}" type="{kind}">{text}</tile>' for n, (kind, text) in enumerate(tiles))
    return TILESET.format(IMAGE + "".join(each))
