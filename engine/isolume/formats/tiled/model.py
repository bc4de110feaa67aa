"""What a Tiled file says. The names are those of its JSON form, into which XML is turned."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

Count = Annotated[int, Meta(ge=0, le=1 << 32)]
Side = Annotated[int, Meta(ge=0, le=32768)]
Whole = Annotated[int, Meta(ge=-(1 << 24), le=1 << 24)]
Number = Annotated[float, Meta(ge=-1e7, le=1e7)]
Share = Annotated[float, Meta(ge=0, le=1)]
Color = Annotated[str, Meta(pattern=r"^(#?([0-9a-fA-F]{6}|[0-9a-fA-F]{8}))?$")]


class Property(Struct):
    name: str
    type: str = "string"
    value: Any = ""


class Described(Struct, kw_only=True):
    name: str = ""
    type: str = ""
    class_: str = field(default="", name="class")
    properties: list[Property] = []


class Point(Struct):
    x: Number = 0
    y: Number = 0


class Object(Described):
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
    data: Any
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
    data: Any = None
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


class Tileset(Described, kw_only=True):
    firstgid: Annotated[int, Meta(ge=1, le=1 << 40)]
    tilewidth: Side = 0
    tileheight: Side = 0
    spacing: Side = 0
    margin: Side = 0
    image: str = ""
    transparentcolor: Color = ""
    tileoffset: Point = field(default_factory=Point)
    objectalignment: Alignment = "unspecified"
    tilerendersize: Literal["tile", "grid"] = "tile"
    fillmode: Literal["stretch", "preserve-aspect-fit"] = "stretch"
    tiles: list[Tile] = []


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


def rgba(color: str) -> tuple[float, ...]:
    """Tiled's #AARRGGBB or #RRGGBB, as channels from 0 to 1. No colour is white."""
    alpha, *channels = bytes.fromhex(color.lstrip("#").rjust(8, "f"))
    return tuple(channel / 255 for channel in (*channels, alpha))
