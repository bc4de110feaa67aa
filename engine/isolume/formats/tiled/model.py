"""The records of a Tiled file. The names are those of its JSON form, into which XML is turned."""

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
"""A layer's data as the file has it. It is checked when it is decoded."""


class Property(Struct, gc=False):
    """One custom property, with its value already converted by `plain_value`."""

    name: str
    type: str = "string"
    value: Any = ""


class Described(Struct, kw_only=True):
    """The base of everything in Tiled that has a name, a class and custom properties."""

    name: str = ""
    type: str = ""
    class_: str = field(default="", name="class")
    """Its class. An object with none takes that of its template or its tile."""
    properties: tuple[Property, ...] = ()


class Point(Struct, gc=False):
    """A corner of a polygon or polyline, or an offset, in pixels."""

    x: Number = 0
    y: Number = 0


class Object(Described, gc=False):
    """A shape, tile or text on an object layer.

    Lengths are in pixels, and `rotation` in degrees.
    """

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
    """A rectangle of a tile layer's cells."""

    data: Cells
    x: Whole = 0
    y: Whole = 0
    width: Count
    height: Count


class Layer(Described):
    """A layer of any `type`: tilelayer, objectgroup, imagelayer or group."""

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
    """One frame of a tile's animation. `duration` is in milliseconds."""

    tileid: Count
    duration: Annotated[int, Meta(ge=0, le=1_000_000)]


class Tile(Described, kw_only=True):
    """What a tileset says about one of its tiles. `objectgroup` holds its collision shapes."""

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
    """A set of tiles, which are cut from one image or have an image each."""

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
    """Whether it stands in for a file that could not be read. This field is not Tiled's."""


class TiledMap(Described, kw_only=True):
    """A whole map. `width` and `height` are in cells, and the size of a tile is in pixels."""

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
    """Finds the tileset and the tile for a global tile id."""

    def __init__(self, tilesets: list[Tileset]) -> None:
        self._sets = sorted(tilesets, key=lambda tileset: tileset.firstgid)
        self._first_gids = [tileset.firstgid for tileset in self._sets]
        self._described: dict[int, dict[int, Tile]] = {}

    def find(self, gid: int) -> tuple[Tileset, Tile]:
        """Return the tileset and tile of a global id, ignoring its flip bits, by binary search."""
        gid &= GID_MASK
        index = bisect_right(self._first_gids, gid) - 1
        if index < 0:
            raise Error(f"tile id {gid} is in no tileset")
        tileset = self._sets[index]
        return tileset, self.described(tileset, gid - tileset.firstgid)

    def described(self, tileset: Tileset, local_id: int) -> Tile:
        """Return what a tileset says about one of its tiles, or a blank tile if it says nothing."""
        if tileset.firstgid not in self._described:
            self._described[tileset.firstgid] = {tile.id: tile for tile in tileset.tiles}
        return self._described[tileset.firstgid].get(local_id) or Tile(id=local_id)


def numbers_of(objects: list[Object], *names: str) -> Array:
    """Return the named attributes of objects as floats, indexed [object, name]."""
    return np.array([np.fromiter(map(attrgetter(name), objects), float) for name in names]).T


def rgba(color: str) -> tuple[float, ...]:
    """Convert Tiled's #AARRGGBB or #RRGGBB to RGBA from 0 to 1. An empty string is white."""
    alpha, *channels = bytes.fromhex(color.lstrip("#").rjust(8, "f"))
    return tuple(channel / 255 for channel in (*channels, alpha))
