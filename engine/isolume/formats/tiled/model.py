"""What a Tiled file says. The names are those of its JSON form, into which XML is turned."""

from bisect import bisect_right
from operator import attrgetter
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta, Struct, field

from isolume.core.arrays import Array
from isolume.core.errors import Error

GID_MASK = (1 << 28) - 1
"""The bits of a global tile id that are not flips."""

Count = Annotated[int, Meta(ge=0, lt=1 << 32)]
Side = Annotated[int, Meta(ge=0, le=32768)]
Whole = Annotated[int, Meta(ge=-(1 << 24), le=1 << 24)]
Number = Annotated[float, Meta(ge=-1e7, le=1e7)]
Share = Annotated[float, Meta(ge=0, le=1)]
Color = Annotated[str, Meta(pattern=r"^(#?([0-9a-fA-F]{6}|[0-9a-fA-F]{8}))?\Z")]
Cells = str | list[Any]
"""Checked as they are decoded."""


class Property(Struct, gc=False):
    name: str
    type: str = "string"
    value: Any = ""


class Described(Struct, kw_only=True):
    name: str = ""
    type: str = ""
    class_: str = field(default="", name="class")
    """Wherever the file has it. An object with none has that of its template or its tile."""
    properties: tuple[Property, ...] = ()


class Point(Struct, gc=False):
    x: Number = 0
    y: Number = 0


class Object(Described, gc=False):
    id: Count = 0
    x: Number = 0
    y: Number = 0
    width: Number = 0
    height: Number = 0
    rotation: Number = 0
    opacity: Share = 1
    gid: Count = 0
    visible: bool = True
    ellipse: bool = False
    capsule: bool = False
    point: bool = False
    polygon: list[Point] | None = None
    polyline: list[Point] | None = None
    text: dict[str, Any] | None = None


class Chunk(Struct, kw_only=True):
    data: Cells
    x: Whole = 0
    y: Whole = 0
    width: Count
    height: Count


class Layer(Described):
    """Its `type` is tilelayer, objectgroup, imagelayer or group."""

    visible: bool = True
    opacity: Share = 1
    offsetx: Number = 0
    offsety: Number = 0
    parallaxx: Number = 1
    parallaxy: Number = 1
    tintcolor: Color = ""
    mode: str = "normal"
    x: Whole = 0
    y: Whole = 0
    width: Count = 0
    height: Count = 0
    data: Cells = ""
    chunks: list[Chunk] = []
    encoding: Literal["csv", "base64"] = "csv"
    compression: Literal["", "zlib", "gzip", "zstd"] = ""
    objects: list[Object] = []
    draworder: Literal["topdown", "index"] = "topdown"
    image: str = ""
    transparentcolor: Color = ""
    repeatx: bool = False
    repeaty: bool = False
    layers: list["Layer"] = []


class Frame(Struct):
    tileid: Count
    duration: Annotated[int, Meta(ge=0, le=1_000_000)]


class Tile(Described, kw_only=True):
    id: Count
    image: str = ""
    x: Side = 0
    y: Side = 0
    width: Side = 0
    height: Side = 0
    animation: list[Frame] = []
    objectgroup: Layer | None = None


Alignment = Literal[
    "unspecified", "topleft", "top", "topright", "left", "center", "right", "bottomleft", "bottom",
    "bottomright",
]  # fmt: skip


class TileGrid(Struct):
    """The cell that a tile's collision shapes are measured in, if it is isometric."""

    orientation: str = "orthogonal"
    width: Side = 0
    height: Side = 0


class Tileset(Described, kw_only=True):
    firstgid: int = 1
    tilewidth: Side = 0
    tileheight: Side = 0
    spacing: Side = 0
    margin: Side = 0
    image: str = ""
    transparentcolor: Color = ""
    tileoffset: Point = field(default_factory=Point)
    grid: TileGrid = field(default_factory=TileGrid)
    objectalignment: Alignment = "unspecified"
    tilerendersize: Literal["tile", "grid"] = "tile"
    fillmode: Literal["stretch", "preserve-aspect-fit"] = "stretch"
    tiles: list[Tile] = []
    is_missing: bool = False
    """Not Tiled's: it stands in for a file that could not be read."""


class TiledMap(Described, kw_only=True):
    orientation: str
    width: Count
    height: Count
    tilewidth: Side
    tileheight: Side
    infinite: bool = False
    renderorder: Literal["right-down", "right-up", "left-down", "left-up"] = "right-down"
    staggeraxis: Literal["x", "y"] = "y"
    staggerindex: Literal["odd", "even"] = "odd"
    parallaxoriginx: Number = 0
    parallaxoriginy: Number = 0
    backgroundcolor: Color = ""
    tilesets: list[Tileset] = []
    layers: list[Layer] = []


class TileIndex:
    def __init__(self, tilesets: list[Tileset]) -> None:
        self._sets = sorted(tilesets, key=lambda tileset: tileset.firstgid)
        self._first_gids = [tileset.firstgid for tileset in self._sets]
        self._described: dict[int, dict[int, Tile]] = {}

    def find(self, gid: int) -> tuple[Tileset, Tile]:
        gid &= GID_MASK
        index = bisect_right(self._first_gids, gid) - 1
        if index < 0:
            raise Error(f"tile id {gid} is in no tileset")
        tileset = self._sets[index]
        return tileset, self.described(tileset, gid - tileset.firstgid)

    def described(self, tileset: Tileset, local_id: int) -> Tile:
        if tileset.firstgid not in self._described:
            self._described[tileset.firstgid] = {tile.id: tile for tile in tileset.tiles}
        return self._described[tileset.firstgid].get(local_id) or Tile(id=local_id)


def numbers_of(objects: list[Object], *names: str) -> Array:
    """[object, name]."""
    return np.array([np.fromiter(map(attrgetter(name), objects), float) for name in names]).T


def rgba(color: str) -> tuple[float, ...]:
    """Tiled's #AARRGGBB or #RRGGBB, as channels from 0 to 1. No colour is white."""
    alpha, *channels = bytes.fromhex(color.lstrip("#").rjust(8, "f"))
    return tuple(channel / 255 for channel in (*channels, alpha))
