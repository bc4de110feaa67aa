"""Loading a Tiled map into a world, beside pytiled-parser only parsing it."""

import base64
import gzip
import json
import tempfile
import zlib
from pathlib import Path

import numpy as np
import pytiled_parser
import zstandard
from PIL import Image

import isolume as iso
from benchmarks.timing import alone, header, milliseconds, row

SIDE, LAYERS, TILES, OBJECTS, CHUNK = 1024, 3, 256, 100_000, 16
PACKERS = {"": bytes, "zlib": zlib.compress, "gzip": gzip.compress, "zstd": zstandard.compress}
MAP = {
    "version": "1.10",
    "tiledversion": "1.11.0",
    "orientation": "isometric",
    "renderorder": "right-down",
    "width": SIDE,
    "height": SIDE,
    "tilewidth": 64,
    "tileheight": 32,
    "nextlayerid": LAYERS + 1,
    "nextobjectid": OBJECTS + 1,
}
TILESET = (
    f'<tileset name="t" tilewidth="64" tileheight="32" tilecount="{TILES}" columns="16">'
    '<image source="tiles.png" width="1024" height="512"/></tileset>'
)


def _cells() -> np.ndarray:
    """A full floor, and layers above it that are a third full."""
    random = np.random.default_rng(1)
    cells = random.integers(1, TILES + 1, (LAYERS, SIDE, SIDE), np.uint32)
    cells[1:] *= random.random(cells[1:].shape) < 1 / 3
    return cells


def _attributes(values: dict) -> str:
    return " ".join(f'{name}="{value}"' for name, value in values.items())


def _tmx(body: str, infinite: bool = False) -> str:
    start = f'<map {_attributes(MAP)} infinite="{int(infinite)}">'
    return f'{start}<tileset firstgid="1" source="tiles.tsx"/>{body}</map>'


def _tmj(layers: list[dict]) -> str:
    usual = {"name": "layer", "x": 0, "y": 0, "opacity": 1, "visible": True}
    layers = [usual | {"id": n + 1} | layer for n, layer in enumerate(layers)]
    tilesets = [{"firstgid": 1, "source": "tiles.tsx"}]
    return json.dumps(MAP | {"infinite": False, "tilesets": tilesets, "layers": layers})


def _text(cells: np.ndarray, compression: str | None) -> str:
    if compression is None:
        return ",\n".join(",".join(map(str, line)) for line in cells.tolist())
    return base64.b64encode(PACKERS[compression](cells.astype("<u4").tobytes())).decode()


def _tile_map(compression: str | None = None, infinite: bool = False) -> str:
    """With no compression, not even "", it is CSV."""
    form = {"encoding": "csv" if compression is None else "base64"}
    form |= {"compression": compression} if compression else {}
    layers = []
    for number, cells in enumerate(_cells(), 1):
        if infinite:
            data = "".join(
                f'<chunk x="{x}" y="{y}" width="{CHUNK}" height="{CHUNK}">'
                f"{_text(cells[y : y + CHUNK, x : x + CHUNK], compression)}</chunk>"
                for y in range(0, SIDE, CHUNK)
                for x in range(0, SIDE, CHUNK)
            )
        else:
            data = _text(cells, compression)
        layers.append(
            f'<layer id="{number}" name="layer" width="{SIDE}" height="{SIDE}">'
            f"<data {_attributes(form)}>{data}</data></layer>"
        )
    return _tmx("".join(layers), infinite)


def _objects() -> list[dict]:
    """Tile objects, and a rectangle in every four."""
    places = np.random.default_rng(1).uniform(0, SIDE * 32, (OBJECTS, 2)).round(2).tolist()
    usual = {"name": "", "type": "", "width": 64, "height": 32, "rotation": 0}
    return [
        usual | {"id": n + 1, "x": x, "y": y} | ({"gid": n % TILES + 1} if n % 4 else {})
        for n, (x, y) in enumerate(places)
    ]


def _maps() -> dict[str, tuple[str, str]]:
    size = {"type": "tilelayer", "width": SIDE, "height": SIDE}
    objects = _objects()
    elements = "".join(f"<object {_attributes(each)}/>\n" for each in objects)
    shown = [each | {"visible": True} for each in objects]
    return {
        "TMX, CSV": (".tmx", _tile_map()),
        **{f"TMX, base64 {name}".strip(): (".tmx", _tile_map(name)) for name in PACKERS},
        "TMX, CSV, infinite": (".tmx", _tile_map(infinite=True)),
        "JSON, arrays": (".tmj", _tmj([size | {"data": c.ravel().tolist()} for c in _cells()])),
        f"TMX, {OBJECTS:,} objects": (
            ".tmx",
            _tmx(f'<objectgroup id="1" name="things">{elements}</objectgroup>'),
        ),
        f"JSON, {OBJECTS:,} objects": (
            ".tmj",
            _tmj([{"type": "objectgroup", "draworder": "topdown", "objects": shown}]),
        ),
    }


def write_maps(folder: Path) -> dict[str, Path]:
    pixels = np.random.default_rng(1).integers(256, size=(64, 128, 4), dtype=np.uint8)
    Image.fromarray(pixels.repeat(8, 0).repeat(8, 1)).save(folder / "tiles.png")
    (folder / "tiles.tsx").write_text(TILESET)
    paths = {}
    for number, (name, (suffix, text)) in enumerate(_maps().items()):
        paths[name] = folder / f"{number}{suffix}"
        paths[name].write_text(text)
    return paths


def _ours(path: Path) -> float:
    return milliseconds(lambda: iso.load(path), 5, 1)


def _theirs(path: Path) -> float:
    return milliseconds(lambda: pytiled_parser.parse_map(path), 3, 1)


def run() -> None:
    header(f"{SIDE}² map, {LAYERS} layers", "Isolume, ms", "pytiled-parser, ms", "Times faster")
    with tempfile.TemporaryDirectory() as folder:
        for name, path in write_maps(Path(folder)).items():
            ours = alone(_ours, path)
            try:
                theirs = alone(_theirs, path)
            except ValueError:  # it reads zstd only with a package of its own choice
                row(name, ours, "not read", "")
            else:
                row(name, ours, theirs, theirs / ours)
